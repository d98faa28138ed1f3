"""Code actions: quick fixes, fix-all, and what can be done with a Flow or a Run."""

import contextlib
from typing import NamedTuple

from huoban_lsp.edits import proof
from huoban_lsp.edits.lock import left_behind, lock_runs
from huoban_lsp.edits.moves import changes_of_fix
from huoban_lsp.edits.pins import with_dependants
from huoban_lsp.edits.proof import Change
from huoban_lsp.findings import Finding, Fix, Refusal
from huoban_lsp.i18n import ngettext, sentences
from huoban_lsp.project.document import Document
from huoban_lsp.project.index import Project
from huoban_lsp.project.resolve import flow_of, is_record
from huoban_lsp.protocol.snapshot import old_generations
from huoban_lsp.protocol.staleness import staleness
from huoban_lsp.protocol.unbound import still_unbound
from huoban_lsp.rules.checker import Checker
from huoban_lsp.rules.suppressions import suppress
from huoban_lsp.text import Span, line_end, line_start
from huoban_lsp.wording import code

_MOST_FINDINGS = 20


class QuickFix(NamedTuple):
    """`change` is of the finding's own file."""

    finding: Finding
    fix: Fix
    change: Change
    is_preferred: bool = False
    is_suppression: bool = False

    def changes(self, project: Project) -> list[Change]:
        return changes_of_fix(project, self.fix, self.change)


def quick_fixes(checker: Checker, document: Document, span: Span) -> list[QuickFix]:
    """For the findings in a span or, failing any, on its line. Suppressions come last."""
    text, shown = document.file.text, checker.shown(document)
    line = Span(line_start(text, span.start), line_end(text, span.end))
    touched = (
        [f for f in shown if f.start <= end and start <= f.end] for start, end in (span, line)
    )
    findings = next(filter(None, touched), [])[:_MOST_FINDINGS]
    if is_record(checker.project, document):
        return []
    offered: dict[object, QuickFix] = {}

    for finding in findings:
        for index, (fix, change) in enumerate(proof.passing_fixes(document, finding)):
            key = (fix.title, *(edit[:3] for edit in change.edits))
            offered.setdefault(key, QuickFix(finding, fix, change, is_preferred=index == 0))
    for finding in findings:
        with contextlib.suppress(Refusal):
            if silence := suppress(document, finding):
                change = proof.approve_fix([document], silence)
                key = (silence.title, *(edit[:3] for edit in change.edits))
                offered.setdefault(key, QuickFix(finding, silence, change, is_suppression=True))
    return list(offered.values())


def live_runs(project: Project, flow: Document) -> list[Document]:
    """The unfinished Runs of the project that resolve to this Flow."""
    runs = (run for run in project.runs_of(flow) if not project.is_borrowed(run))
    return [run for run in runs if not run.as_run.is_finished and flow_of(project, run) is flow]


def outdated_runs(project: Project, flow: Document) -> list[Document]:
    """The Runs that locking would change: the stale, the unlocked, and those that pin them."""
    live = live_runs(project, flow)
    stale = [r for r in live if "snapshot" not in r.spec or staleness(project, r).needs_lock]
    return with_dependants(project, stale, among=set(live))


def relock(project: Project, runs: list[Document]) -> list[Change]:
    """Runs that cannot be locked are passed over."""
    return proof.combine(result.change for result in lock_runs(dict.fromkeys(runs, project)))


def runs_to_update(project: Project, flow: Document) -> list[Document]:
    """The Flow's unfinished Runs that ask for another generation of it, or of anything else."""
    runs = (run for run in project.runs_of(flow) if not project.is_borrowed(run))
    return [r for r in runs if not r.as_run.is_finished and any(old_generations(project, r))]


def update_title(runs: list[Document]) -> str:
    return ngettext(
        "Update {count} Run to today's generations",
        "Update {count} Runs to today's generations",
        len(runs),
    ).format(count=len(runs))


def lock_all(project: Project, flow: Document, *, update: bool) -> tuple[list[Change], list[str]]:
    """What `lock` does with the Flow's Runs, and a line on each that still needs a person."""
    if update:
        live = set(live_runs(project, flow))
        runs = with_dependants(project, runs_to_update(project, flow), among=live)
    else:
        runs = outdated_runs(project, flow)
    results = list(lock_runs(dict.fromkeys(runs, project), update=update))
    left: list[str] = []
    for result in results:
        unbound = [] if result.is_refused else still_unbound(result.run, flow)
        if lacks := [*result.complaints, *unbound]:
            left.append(f"{code(result.run)}: {sentences(*lacks)}")
    left += (line for _run, line in left_behind(project, results))
    return proof.combine(result.change for result in results), left
