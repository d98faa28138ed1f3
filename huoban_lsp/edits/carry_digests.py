"""Carries the digests that were right before an edit along with it."""

from huoban_lsp.project.document import Document
from huoban_lsp.project.index import Project
from huoban_lsp.project.resolve import flow_of
from huoban_lsp.protocol.digests import (
    SNAPSHOT_KEYS,
    Draft,
    covered,
    pinned_inputs,
    snapshot_digest,
)
from huoban_lsp.syntax.tree import Node


def carry_digests(project: Project, draft: Draft) -> None:
    """A new digest changes its Run's `spec`, which another Run may pin, so this goes round.

    It ends, because only digests that were right are carried, and those cannot form a circle.
    """
    changed = set(draft.changes)
    users = {run for flow in changed if flow.kind == "Flow" for run in project.runs_of(flow)}
    runs = [
        run
        for run in project.of_kind("Run")
        if run in changed or run in users or _may_pin_objects(run)
        if project.is_own(run) and not run.as_run.is_finished
    ]
    pinning = list(filter(_pins_objects, runs))
    pending = [run for run in runs if run in changed or run in users]
    pending += pinning
    while pending:
        moved = [run for run in dict.fromkeys(pending) if _carry(project, draft, run)]
        pending = pinning if moved else []


def _carry(project: Project, draft: Draft, run: Document) -> bool:
    moved = False

    def update(node: Node, digest: object, place: object) -> None:
        nonlocal moved
        if isinstance(digest, str) and digest != node.data:
            moved |= draft.data(run, node) != digest
            draft.change(run, node, digest, place)

    before = pinned_inputs(project, run) if _pins_objects(run) else ()
    for old, new in zip(before, pinned_inputs(project, run, draft), strict=False):
        if old.binding["hash"].text == old.digest:
            update(old.binding["hash"], new.digest, old.binding)
    flow = flow_of(project, run, any_generation=True)
    for key in SNAPSHOT_KEYS if "snapshot" in run.spec else ():
        if any(draft.may_touch(*place) for place in covered(key, run, flow)):
            written = run.spec["snapshot"][key]
            # The reference lists may have been hashed with or without the Flow's.
            for basis in (flow,) if key == "flowSpecHash" else (flow, None):
                if written.text == snapshot_digest(key, run, basis):
                    update(written, snapshot_digest(key, run, basis, draft), key)
                    break
    return moved


def _may_pin_objects(run: Document) -> bool:
    """This spares most Runs a parse."""
    return "objectRef" in run.file.text or "\\" in run.file.text


def _pins_objects(run: Document) -> bool:
    return any("objectRef" in binding for binding in run.spec["inputBindings"].fields.values())
