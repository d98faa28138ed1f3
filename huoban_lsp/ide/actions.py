"""Code actions: quick fixes, fix-all, and what can be done with a Flow or a Run."""

import os
from itertools import count, islice, takewhile
from typing import Any, NamedTuple

from huoban_lsp.findings import Finding, Fix, NewFile
from huoban_lsp.i18n import _
from huoban_lsp.ide.rename import Change
from huoban_lsp.model import names
from huoban_lsp.model.digests import stale_keys
from huoban_lsp.model.document import PROVIDER_KEYS, Document
from huoban_lsp.model.inputs import binding_for
from huoban_lsp.model.lock import Refusal, lock
from huoban_lsp.model.project import Project
from huoban_lsp.model.resolve import binding_to, capable, flow_of, is_record
from huoban_lsp.model.source import Source
from huoban_lsp.rules.autofix import fixed_text
from huoban_lsp.rules.checker import Checker
from huoban_lsp.rules.suppressions import suppress
from huoban_lsp.schema.catalog import API_VERSION
from huoban_lsp.syntax.edit import Raw, Writer
from huoban_lsp.text import Edit, Lines, Span, line_end, line_start
from huoban_lsp.wording import code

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


def create_run(project: Project, flow: Document, *, in_new_file: bool) -> Fix | None:
    """A Run with every role and required input laid out, beside the project's other Runs."""
    if not flow.name or (flow.file.is_json and not in_new_file):
        return None
    others = (
        run.file.path
        for run in project.runs_of(flow) or project.of_kind("Run")
        if project.is_own(run)
    )
    folder = os.path.dirname(next(others, flow.file.path if project.is_own(flow) else ""))
    for number in count(1):
        name = f"{flow.name}-{number:03}"
        path = os.path.join(folder or project.root, f"{os.path.basename(name)}.yaml")
        if not (project.objects("Run", name) or os.path.lexists(path) or path in project.sources):
            break
    spec: dict[str, Any] = {"flowRef": {"name": flow.name}, "mode": "dryRun"}
    if "generation" in flow.root["metadata"] and flow.generation:
        spec["flowRef"]["generation"] = flow.generation
    if flow.roles:
        spec["bindings"] = {role: _binding(project, flow, role) for role in flow.roles}
    for text, found in flow.definitions(names.INPUT).items():
        declared = found[0].parent
        if declared["required"].data is True and flow.is_sound(declared["type"]):
            spec.setdefault("inputBindings", {})[text] = binding_for(project, declared)
    run = {"apiVersion": API_VERSION, "kind": "Run", "metadata": {"name": name}, "spec": spec}
    title = _("Create a Run for {flow}").format(flow=code(flow))
    if in_new_file and project.root:
        writer = Writer(flow.file.text if not flow.file.is_json else "", is_json=False)
        return Fix(title, create=NewFile(path, writer.document(run)))
    return Fix(title, [flow.file.writer.append_document(run)])


def _binding(project: Project, flow: Document, role: str) -> dict[str, Any]:
    """The sole provider, or an empty value that completion fills."""
    providers = list(
        islice(capable(project, flow.capabilities_of(role), PROVIDER_KEYS.values()), 2)
    )
    if len(providers) == 1:
        return binding_to(providers[0])
    return dict.fromkeys(binding_to(providers[0]) if providers else ["skillRef"], Raw(""))
