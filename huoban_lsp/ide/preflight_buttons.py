"""The buttons and links that the Preflight page shows under each check that did not pass."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from functools import cache, cached_property, partial
from itertools import islice
from typing import NamedTuple

from huoban_lsp.edits import proof
from huoban_lsp.edits.lock import lock
from huoban_lsp.findings import Finding, Fix, Refusal
from huoban_lsp.i18n import _
from huoban_lsp.ide.command_ids import CommandId
from huoban_lsp.preflight import presentation, remedies
from huoban_lsp.preflight.presentation import Link
from huoban_lsp.preflight.readiness import FALSE
from huoban_lsp.preflight.result import Check, Preflight
from huoban_lsp.project import names
from huoban_lsp.project.document import Document, Place
from huoban_lsp.project.index import Project
from huoban_lsp.project.resolve import flow_of, is_record, objects_named
from huoban_lsp.protocol.digests import covered
from huoban_lsp.protocol.placeholders import unfilled
from huoban_lsp.protocol.redaction import Redactor
from huoban_lsp.rules import bindings, digests, providers, references
from huoban_lsp.rules.checker import Checker
from huoban_lsp.wording import code

# A fix is tried before it is offered, which costs a parse.
_MOST_CHECKS, _MOST_FIXES = 20, 3
_ON_THIS_MACHINE = ("PathMissing", "PathAccessDenied", "ExecutableMissing", "ProjectIncomplete")


class Button(NamedTuple):
    """MEND_RUN has the `fix`, and the `document` that it edits. ASK_LIVE has its `hosts`."""

    title: str
    command: CommandId
    document: Document | None = None
    fix: Fix | None = None
    hosts: Sequence[str] = ()

    @property
    def key(self) -> str:
        """Identifies a fix. It changes when the text moves, and quotes none of that text."""
        edits = tuple(edit[:3] for edit in self.fix.edits) if self.fix else ()
        return f"{self.title} {self.document} {hash(edits)}"


class Help(NamedTuple):
    """`places` are further links. `obstacle` says why the Run cannot be locked."""

    buttons: list[Button]
    places: list[Link]
    obstacle: str = ""


def lock_title(run: Document) -> str:
    return _("Re-lock this Run") if "snapshot" in run.spec else _("Lock this Run")


def would_lock(project: Project, result: Preflight) -> bool:
    """Whether locking would change the Run. Raises the Refusal that locking would meet."""
    if project.is_borrowed(result.run) or not any(map(_is_about_a_hash, result.checks)):
        return False
    return bool(lock(project, result.run).change.edits)


def first_placeholder(project: Project, run: Document) -> Place | None:
    """The first one, in the Run or else in its Flow, that keeps the Run from being locked."""
    documents = filter(None, [run, flow_of(project, run, any_generation=True)])
    return next((Place(owner, node) for owner in documents for node in unfilled(owner)), None)


def help_by_check(checker: Checker, result: Preflight) -> dict[str, Help]:
    """By the id of each check that a page shows, the gravest first."""
    finder = _HelpFinder(checker, result)
    failures = islice(presentation.failures(result), _MOST_CHECKS)
    return {failure.check.id: finder.help_for(failure.check) for failure in failures}


def _is_about_a_hash(check: Check) -> bool:
    reason = check.readiness.reason
    return reason.startswith("Snapshot") or (check.type == "inputBinding" and check.status == FALSE)


class _HelpFinder:
    def __init__(self, checker: Checker, result: Preflight) -> None:
        self.checker, self.project, self.result = checker, checker.project, result
        self.run = result.run
        self.flow = flow_of(self.project, self.run)
        self._redactor = cache(partial(Redactor, self.project))

    def help_for(self, check: Check) -> Help:
        reason = check.readiness.reason
        if reason == "SnapshotMissing":
            return self._locking
        if reason == "SnapshotMismatch":
            parts = covered(remedies.snapshot_key(check), self.run, self.flow)
            places = [Link(owner, node.label.start) for owner, node in parts if node]
            return self._locking._replace(places=places)
        if reason in _ON_THIS_MACHINE or remedies.depends_on_environment(check):
            return Help(list(self._machine_buttons(check)), [])
        owner, cause = next(self._causes(check), (check.owner, None))
        if cause is None:
            return Help([], [])
        if owner is self.run and cause.rule == digests.HASH_MISMATCH:
            return self._locking
        buttons = list(islice(self._fix_buttons(owner, cause), _MOST_FIXES))
        return Help(buttons, [] if owner is check.owner else [Link(owner, cause.start)])

    @cached_property
    def _locking(self) -> Help:
        try:
            wanted = would_lock(self.project, self.result)
        except Refusal as refusal:
            placeholder = first_placeholder(self.project, self.run)
            places = [Link(placeholder.document, placeholder.node.start)] if placeholder else []
            return Help([], places, str(refusal))
        return Help([Button(lock_title(self.run), CommandId.LOCK_RUN)] if wanted else [], [])

    def _machine_buttons(self, check: Check) -> Iterator[Button]:
        # The command line reads files, so it cannot check a Run that was never saved.
        if remedies.depends_on_environment(check) and os.path.isabs(self.run.file.path):
            yield Button(_("Run Preflight in the terminal"), CommandId.RUN_IN_TERMINAL)
        if check.readiness.reason in _ON_THIS_MACHINE:
            yield Button(_("Check again"), CommandId.LOOK_AGAIN)

    def _causes(self, check: Check) -> Iterator[tuple[Document, Finding]]:
        """The findings that may be behind a check, the likeliest first."""
        owner, outcome = check.owner, check.readiness
        if outcome.reason == "RequirementNeedsReview":
            review = providers.REQUIREMENT_NEEDS_REVIEW
            found = (f for f in self.checker.unfiltered(owner) if f.rule == review)
            yield from ((owner, f) for f in found if self._is_in_entry(check, f.start))
            return
        near = sorted(self.checker.unfiltered(owner), key=lambda f: abs(f.start - check.offset))
        yield from ((owner, finding) for finding in near if self._restates(check, finding))
        for name in owner.names:
            if name.sort == names.OBJECT and self._is_in_entry(check, name.node.start):
                broken = self.project.hiding(name.kinds, name.text)
                for target in [*objects_named(self.project, name), *broken]:
                    yield from ((target, error) for error in self.checker.errors(target))

    def _restates(self, check: Check, error: Finding) -> bool:
        reason, message = check.readiness.reason, check.readiness.message
        if reason == "MissingCapability":
            return error.rule == bindings.MISSING_CAPABILITY and error.start == check.offset
        if reason == "BindingMissing" and error.rule == references.UNKNOWN_ROLE and self.flow:
            # A misspelt role is reported where it is written, with the role that was meant.
            needs = (need for need in self.flow.as_flow.needs if need.id in check.part[:2])
            return any(code(need.role.text) in error.message for need in needs)
        said = self._redactor(check.owner).message(error.message, check.offset)
        return said.startswith(message)

    def _is_in_entry(self, check: Check, offset: int) -> bool:
        """Whether `offset` is in the outermost node that begins where the check points."""
        trail = check.owner.tree.trail(check.offset)
        starting = (node for node in trail if node.start == check.offset and not node.key)
        keyed = (node for node in trail[::-1] if check.offset in (node.start, node.label.start))
        entry = next(starting, None) or next(keyed, trail[-1])
        return check.offset <= offset <= entry.end

    def _fix_buttons(self, owner: Document, finding: Finding) -> Iterator[Button]:
        if finding.fixes and not (
            self.project.is_borrowed(owner) or is_record(self.project, owner)
        ):
            for fix in finding.fixes():
                with contextlib.suppress(Refusal):
                    proof.approve_fix([owner], fix)
                    # The name of a file that is on disk is no inline value.
                    names_a_file = finding.rule == digests.MISSING_FILE and not fix.create
                    redacted = self._redactor(owner).message(fix.title, finding.start)
                    title = fix.title if names_a_file else redacted
                    yield Button(title, CommandId.MEND_RUN, owner, fix)
