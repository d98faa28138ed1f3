"""How a rule describes itself, and how a check is registered and reports."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from huoban_lsp.findings import Finding, Fix, Fixes, Related, Severity
from huoban_lsp.project.document import Document
from huoban_lsp.project.index import Project
from huoban_lsp.project.resolve import flow_of, is_record
from huoban_lsp.protocol.plan import Plan
from huoban_lsp.protocol.staleness import is_stale_hash
from huoban_lsp.syntax.layout import token
from huoban_lsp.syntax.tree import Node
from huoban_lsp.wording import change_to


class Example(NamedTuple):
    """`good` is an excerpt of a file in examples/newsroom. A test puts `bad` in its place.

    `borrowed` are the files of registry sources that `bad` needs.
    """

    file: str
    good: str
    bad: str
    borrowed: Sequence[str] = ()


class Rule(NamedTuple):
    """One documented kind of finding.

    Unless `for_preflight` is set, Preflight ignores the rule's findings and checks the fact itself.
    With `is_noted`, Preflight lists the rule's warnings and hints.
    """

    id: str
    severity: Severity
    what: str
    why: str
    example: Example
    for_preflight: bool
    is_noted: bool


RULES: dict[str, Rule] = {}

# The files that most examples come from.
FLOW = "flows/publish-article.yaml"
RUN = "runs/harbour-feature.yaml"
FINISHED_RUN = "runs/ferry-timetable.yaml"


def rule(
    id: str,
    severity: Severity,
    *,
    what: str,
    why: str,
    example: Example,
    for_preflight: bool = True,
    is_noted: bool = False,
) -> str:
    RULES[id] = Rule(id, severity, what, why, example, for_preflight, is_noted)
    return id


class Context:
    """One document under check. With `as_live`, a record is checked as if it were not one.

    `errors_of` gives the errors that are shown for a document, from the checks that are not
    `late`. `shows_schema_error` tells whether a syntax or schema error is shown for one.
    """

    def __init__(
        self,
        project: Project,
        document: Document,
        errors_of: Callable[[Document], Sequence[Finding]],
        shows_schema_error: Callable[[Document], bool],
        *,
        as_live: bool = False,
    ) -> None:
        self.project = project
        self.document = document
        self.spec = document.spec
        self.errors_of = errors_of
        self.shows_schema_error = shows_schema_error
        self.is_record = not as_live and is_record(project, document)
        self.findings: list[Finding] = []

    @cached_property
    def flow(self) -> Document | None:
        """The Flow to check against: none for a record, or at another generation."""
        return None if self.is_record else flow_of(self.project, self.document)

    @cached_property
    def recorded_plan(self) -> Plan | None:
        """The plan that a Run's status speaks of, or None if today's Flow may be another.

        A finished Run needs a snapshot to show that. A draft is taken to mean today's Flow.
        """
        run, plan = self.document, Plan(self.project, self.document)
        if not (plan.flow and plan.flow.is_well_formed and run.is_well_formed):
            return None
        needs_proof = "snapshot" in run.spec or run.as_run.is_finished
        return None if needs_proof and is_stale_hash(run, plan.flow, "flowSpecHash") else plan

    def report(
        self,
        rule: str,
        node: Node,
        message: str,
        *,
        severity: Severity | None = None,
        related: Sequence[Related] = (),
        fixes: Fixes | None = None,
    ) -> None:
        span = token(node, self.document.file.text)
        self.findings.append(Finding(rule, *span, message, severity, related, fixes))

    def respellings(self, node: Node, texts: Iterable[str | None]) -> list[Fix]:
        writer = self.document.file.writer
        return [Fix(change_to(text), [writer.respell(node, text)]) for text in texts if text]


CheckFunction = Callable[[Context], None]


class _Registered(NamedTuple):
    function: CheckFunction
    kinds: tuple[str, ...]
    late: bool
    last: bool


_CHECKS: list[_Registered] = []


def check(
    *kinds: str, late: bool = False, last: bool = False
) -> Callable[[CheckFunction], CheckFunction]:
    """Run on documents of these kinds, or on all. Only a `late` check may ask for `errors_of`.

    A `last` check runs after the others, and may drop their findings.
    """

    def register(function: CheckFunction) -> CheckFunction:
        _CHECKS.append(_Registered(function, kinds, late, last))
        return function

    return register


@cache
def checks_for(kind: str, *, late: bool) -> list[CheckFunction]:
    fitting = (c for c in _CHECKS if c.late == late and (not c.kinds or kind in c.kinds))
    return [entry.function for entry in sorted(fitting, key=lambda entry: entry.last)]
