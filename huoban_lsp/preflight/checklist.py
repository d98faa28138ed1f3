"""Collects a Preflight's checks, and makes sure that every error in its objects fails one."""

from bisect import bisect
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import NamedTuple

from huoban_lsp.findings import Finding
from huoban_lsp.i18n import _
from huoban_lsp.preflight.readiness import FALSE, TRUE, Outcome
from huoban_lsp.preflight.result import Beneficiary, Check, Note
from huoban_lsp.project.document import Document
from huoban_lsp.project.resolve import follow
from huoban_lsp.protocol.redaction import Redactor
from huoban_lsp.rules import flows, providers
from huoban_lsp.rules.checker import Checker
from huoban_lsp.rules.declaration import RULES
from huoban_lsp.rules.syntax_and_schema import SYNTAX_AND_SCHEMA_RULES
from huoban_lsp.syntax.tree import Node
from huoban_lsp.wording import code

RESOLVED = Outcome(TRUE, "Resolved")
WHOLE_RUN = Beneficiary()

# Upstream's reason codes, where it has published them. Any other code is the rule's id.
PUBLISHED_REASONS = {
    flows.REQUIRES_WITH_USES: "AmbiguousStageBinding",
    flows.MISSING_ROLE: "BindingMissing",
    providers.MISSING_SOURCE_REQUIREMENT: "SourceRequirementMissing",
}


def failure(error: Finding) -> Outcome:
    reason = PUBLISHED_REASONS.get(error.rule) or error.rule.title().replace("-", "")
    return Outcome(FALSE, reason, error.message, is_invalid=error.rule in SYNTAX_AND_SCHEMA_RULES)


class _OtherErrors(NamedTuple):
    """At the end, becomes one failed check for each error of a document that no check covers."""

    id: str
    document: Document
    part: Beneficiary


class _Numbering:
    """Makes ids unique by adding a number to each repeat."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()

    def next(self, id: str) -> str:
        self._counts[id] += 1
        return f"{id}.{self._counts[id]}" if self._counts[id] > 1 else id


def _in_upstreams_words(id: str) -> str:
    return "lifecycle" + id.removeprefix("handler") if id.startswith("handler.") else id


class Checklist:
    def __init__(self, checker: Checker) -> None:
        self.project = checker.project
        self._checker = checker
        self._entries: list[Check | _OtherErrors] = []
        self._errors: dict[Document, list[Finding]] = {}
        self._own_errors: dict[Document, list[Finding]] = {}
        # Where each error starts, and its number, in the order of the text.
        self._starts: dict[Document, list[tuple[int, int]]] = {}
        self._covered: set[tuple[Document, int, str]] = set()

    def add(
        self,
        id: str,
        owner: Document,
        offset: int,
        part: Beneficiary,
        resolution: Outcome,
        readiness: Outcome | None = None,
        *,
        type: str = "objectRef",
    ) -> None:
        readiness = readiness if readiness and resolution.status == TRUE else resolution
        self._entries.append(Check(id, type, part, owner, offset, resolution, readiness))

    def append(self, check: Check) -> None:
        self._entries.append(check)

    def add_other_errors(self, id: str, document: Document, part: Beneficiary) -> None:
        """Report the errors that no other check covers, once every check has been added."""
        self._entries.append(_OtherErrors(id, document, part))

    def errors(self, document: Document) -> list[Finding]:
        if document not in self._errors:
            self._errors[document] = self._checker.errors(document)
        return self._errors[document]

    def own_errors(self, document: Document) -> list[Finding]:
        """Only its syntax and schema errors, for an object whose references are not followed."""
        if document not in self._own_errors:
            errors = self.errors(document)
            self._own_errors[document] = [e for e in errors if e.rule in SYNTAX_AND_SCHEMA_RULES]
        return self._own_errors[document]

    def cover(
        self, document: Document, node: Node, only: Callable[[Finding], bool] | None = None
    ) -> list[Finding]:
        """The errors inside a node. They now count as covered by a check."""
        errors = self.errors(document)
        if document not in self._starts:
            self._starts[document] = sorted((e.start, number) for number, e in enumerate(errors))
        starts = self._starts[document]
        first, last = (bisect(starts, (offset,)) for offset in (node.label.start, node.end + 1))
        numbers = sorted(number for _start, number in starts[first:last]) if node else []
        inside = (errors[number] for number in numbers)
        found = list(filter(only, inside))
        self._covered.update((document, error.start, error.rule) for error in found)
        return found

    def resolution(self, document: Document, node: Node) -> Outcome:
        errors = self.cover(document, node)
        return failure(errors[0]) if errors else RESOLVED

    def find(self, owner: Document, reference: Node, kind: str) -> tuple[Document | None, Outcome]:
        """Follow a reference. A broken target fails here, even where the rules stay silent."""
        project = self.project
        target = follow(project, reference, kind)
        outcome = self.resolution(owner, reference)
        if target or outcome.is_invalid:
            return target, outcome
        kind, name = kind or reference["kind"].text, reference.text or reference["name"].text
        is_repeated = any(map(project.is_own, project.objects(kind, name)[1:2]))
        is_at_fault = is_repeated or any(project.hiding([kind], name))
        if is_at_fault or outcome.status == TRUE:
            message = _("{object} is missing, broken, defined twice or at another generation.")
            message = message.format(object=code(f"{kind}/{name}"))
            outcome = Outcome(FALSE, "ObjectUnresolved", message, is_invalid=is_at_fault)
        return None, outcome

    @property
    def is_complete(self) -> bool:
        """Whether every file was read, and no rule crashed on those that were asked about."""
        asked = (document.file.path for document in self._errors)
        return not self.project.gaps and self._checker.crashed.isdisjoint(asked)

    def notes(self) -> list[Note]:
        """The findings that block nothing, but are worth knowing before a Run starts."""
        reached = {
            entry.document: None for entry in self._entries if isinstance(entry, _OtherErrors)
        }
        return [
            Note(document, finding.start, finding.rule, finding.message)
            for document in reached
            for finding in self._checker.unfiltered(document)
            if RULES[finding.rule].is_noted
        ]

    def finish(self) -> list[Check]:
        """All the checks, with unique ids and redacted messages."""
        checks: list[Check] = []
        ids, record_ids = _Numbering(), _Numbering()
        redactor_of = cache(partial(Redactor, self.project))
        for check in self._all_checks():
            redactor = redactor_of(check.owner)
            resolution, readiness = (
                outcome._replace(message=redactor.message(outcome.message, check.offset))
                if outcome.message
                else outcome
                for outcome in (check.resolution, check.readiness)
            )
            # Upstream validates every object before it asks whether anything is optional.
            is_optional = check.part.optional and not resolution.is_invalid
            checks.append(
                check._replace(
                    id=ids.next(check.id),
                    record_id=record_ids.next(check.record_id or _in_upstreams_words(check.id)),
                    part=check.part._replace(optional=is_optional),
                    resolution=resolution,
                    readiness=readiness,
                )
            )
        return checks

    def _all_checks(self) -> Iterator[Check]:
        for entry in self._entries:
            if isinstance(entry, Check):
                yield entry
                continue
            for error in self.errors(entry.document):
                if (entry.document, error.start, error.rule) not in self._covered:
                    id, outcome = f"{entry.id}.{error.rule}", failure(error)
                    yield Check(
                        id, "objectRef", entry.part, entry.document, error.start, outcome, outcome
                    )
