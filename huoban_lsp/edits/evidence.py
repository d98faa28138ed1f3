"""Tells which Runs lose their Preflight evidence to an edit. Evidence is never carried along."""

from collections.abc import Iterable, Iterator

from huoban_lsp.edits.proof import Change
from huoban_lsp.i18n import _
from huoban_lsp.project.index import Project
from huoban_lsp.protocol.digests import TODAY
from huoban_lsp.text import Cover, Span
from huoban_lsp.wording import code


def stale_evidence(project: Project, changes: Iterable[Change]) -> Iterator[str]:
    """A sentence for each Run whose evidence is right now, and whose `spec` these changes edit."""
    message = _("{run} changes, so its Preflight evidence turns stale. Run Preflight again.")
    for change in changes:
        edits = Cover(Span(edit.start, edit.end) for edit in change.edits)
        for run in project.sources[change.file.path].documents:
            evidence = run.root["status"]["preflight"]["snapshotHash"]
            # Through an alias, `spec` can be edited from above it.
            start = run.tree.start if run.tree.aliases else run.spec.start
            if evidence and edits.touches(start, run.spec.end):
                if evidence.text == TODAY.digest(run, run.spec):
                    yield message.format(run=code(run))
