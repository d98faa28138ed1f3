"""Rewrites a project's earlier forms as today's, and carries along the digests that were right."""

import contextlib
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from huoban_lsp.edits import proof
from huoban_lsp.edits.autofix import reread
from huoban_lsp.edits.carry_digests import carry_digests, obstacles
from huoban_lsp.edits.proof import Change
from huoban_lsp.findings import Finding, Fix, Refusal, Severity
from huoban_lsp.project.document import Document, File
from huoban_lsp.project.index import Project
from huoban_lsp.project.resolve import is_record
from huoban_lsp.project.source import Source
from huoban_lsp.protocol.damaged_runs import damaged_runs, require_readable
from huoban_lsp.protocol.digests import Draft
from huoban_lsp.rules.checker import Checker
from huoban_lsp.rules.revisions import SUPERSEDED_FORM
from huoban_lsp.schema.violations import old_spellings
from huoban_lsp.syntax.intent import RemoveChild

_MOST_ROUNDS = 100


class Migration(NamedTuple):
    """`left` is what needs a person, in the files as they will be, which `project` holds."""

    changes: list[Change]
    project: Project
    left: list[tuple[File, Finding]]


def is_earlier_form(file: File, finding: Finding) -> bool:
    written = file.text[finding.start : finding.end].strip("\"'")
    is_hook = finding.rule == "unknown-event" and written in old_spellings.HOOKS
    return is_hook or finding.rule in (SUPERSEDED_FORM, old_spellings.RULE)


def may_have_earlier_forms(checker: Checker, source: Source) -> bool:
    """Text that could not be parsed may hide one."""
    found = (finding for document in source.documents for finding in checker.unfiltered(document))
    is_damaged = any(document.is_damaged for document in source.documents)
    return is_damaged or any(is_earlier_form(source.file, finding) for finding in found)


def migrate(checker: Checker, paths: Collection[str]) -> Migration:
    return migrate_projects({checker: paths})[0]


def migrate_projects(paths: Mapping[Checker, Collection[str]]) -> list[Migration]:
    """The forms in these files are rewritten. Digests follow in the whole of each project.

    One project may borrow a file from another, so all of them take each step together.
    """
    works: list[_Work] = []
    for checker in paths:
        works.append(_Work(checker, works))
    found = {w: [path for path in paths[w.original] if any(w.earlier_forms(path))] for w in works}
    # A Run's new hash of an Artifact is that of the Artifact's new `spec`.
    for runs in (False, True):
        for work in works:
            work.rewrite(found[work], runs=runs)
    for work in works:
        work.require_readable()
    # A new digest in one project changes a Run that another may pin.
    for _round in range(_MOST_ROUNDS if len(works) > 1 else 1):
        moved = [work.carry_digests() for work in works]
        if not any(moved):
            break
    return [Migration(w.changes(), w.project, list(w.left(paths[w.original]))) for w in works]


class _Work:
    """A copy of one project that is edited in steps, each of them proved. `works` has them all."""

    def __init__(self, checker: Checker, works: list["_Work"]) -> None:
        self.original = checker
        self.project = checker.project.copy()
        self._works = works
        self._checker = Checker(self.project, checker.levels)
        self._steps: dict[str, list[Change]] = {}
        # With the files that are borrowed, and changed by another project.
        self._changed: set[str] = set()

    def changes(self) -> list[Change]:
        return [proof.in_sequence(steps) for steps in self._steps.values()]

    def earlier_forms(self, path: str) -> Iterator[tuple[Document, Finding]]:
        """A rule that is turned off or ignored hides nothing from a migration that is asked for."""
        for document in self.project.sources[path].documents:
            if not is_record(self.project, document):
                for finding in self._checker.unfiltered(document):
                    if is_earlier_form(document.file, finding):
                        yield document, finding

    def rewrite(self, paths: list[str], *, runs: bool) -> None:
        for _round in range(_MOST_ROUNDS):
            changes = [c for path in paths if (c := self._rewriting(path, runs=runs)).edits]
            self._apply(changes)
            paths = [change.file.path for change in changes]

    def _rewriting(self, path: str, *, runs: bool) -> Change:
        fixes = [
            fix.edits
            for document, finding in self.earlier_forms(path)
            if (document.kind == "Run") == runs and (fix := _mechanical_fix(finding))
        ]
        return proof.approve_most(self.project.sources[path].documents, fixes)[0]

    def require_readable(self) -> None:
        """Once a form is rewritten, a later migration cannot tell which digests were right."""
        project = self.original.project
        changed = {
            document for path in self._changed for document in project.sources[path].documents
        }
        if changed:
            damaged = [run.file.path for run in damaged_runs(project)]
            require_readable(project, dict.fromkeys([*damaged, *obstacles(project, changed)]))

    def carry_digests(self) -> bool:
        """Whether any changed. A digest that cannot be edited is left stale, for a person."""
        draft = Draft()
        if self._changed:
            carry_digests(self.project, draft, before=self.original.project)
        changes: list[Change] = []
        for run in draft.changes:
            with contextlib.suppress(Refusal):
                changes.append(proof.approve([run], draft.edits(run)))
        self._apply(proof.combine(changes))
        return bool(changes)

    def _apply(self, changes: list[Change]) -> None:
        for change in changes:
            self._steps.setdefault(change.file.path, []).append(change)
            source = reread(change.file, change.text)
            for work in self._works:
                work._put(source)

    def _put(self, source: Source) -> None:
        if (path := source.file.path) in self.project.sources:
            self._changed.add(path)
            touched = self.project.put(path, source, self.project.membership(path))
            self._checker.invalidate(touched, [path])

    def left(self, paths: Collection[str]) -> Iterator[tuple[File, Finding]]:
        """The earlier forms that remain or may be hidden, and the findings that are new."""
        asked = set(paths)
        for path in dict.fromkeys([*paths, *self._steps, *self._runs()]):
            file, documents = self.project.sources[path]
            for document in documents if path in asked else ():
                problems = document.tree.problems if document.is_damaged else []
                yield from ((file, p._replace(severity=Severity.ERROR)) for p in problems[:1])
            known = {(f.rule, f.message) for f in self.original.findings(path)}
            for finding in self._checker.findings(path):
                is_new = (finding.rule, finding.message) not in known
                if (is_new and finding.severity != Severity.HINT) or (
                    path in asked and is_earlier_form(file, finding)
                ):
                    yield file, finding

    def _runs(self) -> Iterator[str]:
        runs = self.project.of_kind("Run") if self._changed else []
        return (run.file.path for run in runs if not self.project.is_borrowed(run))


def _mechanical_fix(finding: Finding) -> Fix | None:
    """The one replacement, unless it is a guess, or would throw away content or its address."""
    is_certain = finding.rule in (SUPERSEDED_FORM, old_spellings.RULE)
    fixes = list(finding.fixes()) if is_certain and finding.fixes else []
    if len(fixes) != 1:
        return None
    removed = (e.intent.node for e in fixes[0].edits if isinstance(e.intent, RemoveChild))
    return fixes[0] if all(node.label.text == "sourcePath" for node in removed) else None
