"""Code actions: quick fixes, fix-all, and what can be done with a Flow or a Run."""

from itertools import takewhile
from typing import NamedTuple

from huoban_lsp.findings import Finding, Fix
from huoban_lsp.ide.rename import Change
from huoban_lsp.model.digests import stale_keys
from huoban_lsp.model.document import Document
from huoban_lsp.model.lock import Refusal, lock
from huoban_lsp.model.project import Project
from huoban_lsp.model.resolve import flow_of, is_record
from huoban_lsp.model.source import Source
from huoban_lsp.rules.autofix import fixed_text
from huoban_lsp.rules.checker import Checker
from huoban_lsp.rules.suppressions import suppress
from huoban_lsp.text import Edit, Lines, Span, line_end, line_start

_MOST_FINDINGS = 20


class QuickFix(NamedTuple):
    finding: Finding
    fix: Fix
    is_preferred: bool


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
    fixes: dict[object, QuickFix] = {}
    for finding in findings:
        for index, fix in enumerate(finding.fixes() if finding.fixes else ()):
            fixes.setdefault((fix.title, *fix.edits), QuickFix(finding, fix, index == 0))
    for finding in findings:
        if silence := suppress(document, finding):
            fixes.setdefault((silence.title, *silence.edits), QuickFix(finding, silence, False))
    return list(fixes.values())


def fix_all(checker: Checker, source: Source) -> list[Edit]:
    """What `check --fix` does. A safe fix stays within its line, so each line is one edit."""
    old, new = source.file.lines, Lines(fixed_text(checker, source))
    edits: list[Edit] = []
    for number, start in enumerate(old.starts if new.text != old.text else ()):
        before, after = old.line(number), new.line(number)
        if before != after:
            pairs = zip(before, after, strict=False)
            same = sum(takewhile(bool, (a == b for a, b in pairs)))
            edits.append(Edit(start + same, start + len(before), after[same:]))
    return edits


def live_runs(project: Project, flow: Document) -> list[Document]:
    """The unfinished Runs of the project that resolve to this Flow."""
    runs = (run for run in project.runs_of(flow) if not project.is_borrowed(run))
    return [run for run in runs if not run.is_finished and flow_of(project, run) is flow]


def outdated_runs(project: Project, flow: Document) -> list[Document]:
    return [run for run in live_runs(project, flow) if stale_keys(run, flow)]


def relock(project: Project, runs: list[Document]) -> Change:
    """Runs that cannot be locked are passed over."""
    change: Change = {}
    for run in runs:
        try:
            edits = lock(project, run).edits
        except Refusal:
            continue
        if edits:
            change.setdefault(run.file, []).extend(edits)
    return change
