"""Tells which Runs an edit leaves stale. Evidence and the hashes of files are not carried along."""

import os
from collections.abc import Iterator, Sequence

from huoban_lsp.edits.pins import is_editable
from huoban_lsp.edits.proof import Change
from huoban_lsp.i18n import _
from huoban_lsp.project import outline
from huoban_lsp.project.document import Document
from huoban_lsp.project.index import Project
from huoban_lsp.protocol.digests import TODAY
from huoban_lsp.text import Cover, Span
from huoban_lsp.wording import code


def left_stale(project: Project, changes: Sequence[Change]) -> list[str]:
    return [*_stale_evidence(project, changes), *_stale_inputs(project, changes)]


def has_current_evidence(run: Document) -> bool:
    """Whether its `spec` is the one that its Preflight saw."""
    evidence = run.root["status"]["preflight"]["snapshotHash"]
    return bool(evidence) and evidence.text == TODAY.digest(run, run.spec)


def _stale_inputs(project: Project, changes: Sequence[Change]) -> Iterator[str]:
    """A sentence for each unfinished Run that has one of the edited files as an input."""
    message = _("{run} has {path} as an input, and that file changes. Lock the Run again.")
    edited = {change.file.path for change in changes if change.edits}
    for run in project.of_kind("Run") if edited else ():
        for path, _use in outline.paths(run):
            is_edited = os.path.normpath(os.path.join(project.root, path.text)) in edited
            if is_edited and is_editable(project, run):
                yield message.format(run=code(run), path=code(path.text))


def _stale_evidence(project: Project, changes: Sequence[Change]) -> Iterator[str]:
    """A sentence for each Run whose evidence is right now, and whose `spec` these changes edit."""
    message = _("{run} changes, so its Preflight evidence turns stale. Run Preflight again.")
    for change in changes:
        edits = Cover(Span(edit.start, edit.end) for edit in change.edits)
        for run in project.sources[change.file.path].documents:
            # Through an alias, `spec` can be edited from above it.
            start = run.tree.start if run.tree.aliases else run.spec.start
            if edits.touches(start, run.spec.end) and has_current_evidence(run):
                yield message.format(run=code(run))
