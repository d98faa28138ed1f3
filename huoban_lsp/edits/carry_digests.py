"""Keeps the digests that were right before an edit right after it."""

from collections.abc import Collection, Iterator

from huoban_lsp.edits.pins import in_pin_order, is_editable, pinned_objects, with_dependants
from huoban_lsp.patterns import regex
from huoban_lsp.project.document import Document
from huoban_lsp.project.index import Project
from huoban_lsp.project.outline import is_well_formed
from huoban_lsp.project.resolve import flow_of, follow
from huoban_lsp.project.summary import OF_FLOW
from huoban_lsp.protocol.damaged_runs import damaged_naming, damaged_runs, may_pin
from huoban_lsp.protocol.digests import (
    SNAPSHOT_KEYS,
    TODAY,
    Draft,
    Pinned,
    covered,
    pinned_inputs,
    snapshot_digest,
)
from huoban_lsp.syntax.tree import Node

_DIGEST = regex(r"sha256:[0-9a-f]{64}")


def carry_digests(project: Project, draft: Draft, before: Project | None = None) -> None:
    """Adds the new digests to `draft`.

    The edit is what `draft` holds already, and whatever `project` has that differs from `before`.
    """
    carrier = _Carrier(project, draft, before or project)
    runs = _holders(project, [*draft.changes, *carrier.old])
    # Only pins that were right are followed, and those cannot form a circle.
    for run, _is_in_circle in in_pin_order(runs, carrier.rightly_pinned):
        carrier.carry_inputs(run)
        carrier.carry_snapshot(run)


def _holders(project: Project, changed: Collection[Document]) -> list[Document]:
    """The unfinished Runs whose digests may cover these documents, or cover such a Run."""
    users = (run for flow in changed if flow.kind == "Flow" for run in project.runs_of(flow))
    found = with_dependants(project, [*changed, *users])
    return [run for run in found if run.kind == "Run" and is_editable(project, run)]


class _Carrier:
    """`old` maps each document of a rewritten file to its earlier version."""

    def __init__(self, project: Project, draft: Draft, before: Project) -> None:
        self.project, self.draft, self.before = project, draft, before
        self.old = {
            new: old
            for path, source in (project.sources.items() if before is not project else ())
            if source.file is not before.sources[path].file
            for new, old in zip(source.documents, before.sources[path].documents, strict=True)
        }

    def rightly_pinned(self, run: Document) -> list[Document]:
        return [pinned.target for pinned in self._right_pins(run) if pinned.target]

    def _right_pins(self, run: Document) -> Iterator[Pinned]:
        """The object inputs whose hashes were right, with their new digests."""
        if may_pin(run) and pinned_objects(self.project, run):
            old = pinned_inputs(self.before, self.old.get(run, run))
            right = {p.binding.label.text for p in old if p.binding["hash"].text == p.digest}
            for pinned in pinned_inputs(self.project, run, self.draft):
                if pinned.target and pinned.binding.label.text in right:
                    yield pinned

    def carry_inputs(self, run: Document) -> None:
        for pinned in self._right_pins(run):
            self._update(run, pinned.binding["hash"], pinned.digest, pinned.binding)

    def carry_snapshot(self, run: Document) -> None:
        old_run = self.old.get(run, run)
        old_flow = flow_of(self.before, old_run, any_generation=True)
        flow = flow_of(self.project, run, any_generation=True)
        for key in SNAPSHOT_KEYS if "snapshot" in run.spec else ():
            parts = covered(key, run, flow)
            if not any(part.document in self.old or self.draft.may_touch(*part) for part in parts):
                continue
            # The reference lists may have been hashed with the Flow's, or without.
            bases: list[tuple[Document | None, Document | None]] = []
            bases += [(old_flow, flow)] if old_flow and flow else []
            bases += [(None, None)] if key != "flowSpecHash" else []
            written = run.spec["snapshot"][key]
            # A migration may have renamed the key.
            was = (old_run.spec["snapshot"][key] or written).text
            for old_basis, basis in bases:
                if was == snapshot_digest(key, old_run, old_basis):
                    self._update(run, written, snapshot_digest(key, run, basis, self.draft), key)
                    break

    def _update(self, run: Document, node: Node, digest: object, place: object) -> None:
        if node and isinstance(digest, str) and digest != node.data:
            self.draft.change(run, node, digest, place)


def obstacles(project: Project, changed: Collection[Document]) -> list[str]:
    """The unreadable files that keep the digests of an edit of these documents from being carried.

    Such a file may hold a digest of what changes, or be part of what that digest covers.
    """
    naming = {run: None for other in changed for run in damaged_naming(project, other.name)}
    found = [run for run in naming if "sha256" in run.file.text]
    found += filter(_is_cut_short, damaged_runs(project))
    holders = _holders(project, changed)
    if any(document.is_damaged for document in project.documents()):
        for run in holders:
            found += (d for d in pinned_objects(project, run) if d.is_damaged and d in changed)
            flow = flow_of(project, run, any_generation=True) if "snapshot" in run.spec else None
            if flow and flow.is_damaged and (flow in changed or run in changed):
                found.append(flow)
    mistyped = [run for run in _mistyped_runs(project, holders) if "sha256" in run.file.text]
    loose = _loose_hashes(project)
    if mistyped or loose:
        old = {TODAY.digest(document, document.spec) for document in (*changed, *holders)}
        found += (run for run, hash in loose if hash in old)
        for run in mistyped:
            own = TODAY.digest(run, run.spec)
            held = _DIGEST.findall(run.file.text, run.tree.start, run.tree.end)
            found += [run] if any(digest in old and digest != own for digest in held) else []
    return list(dict.fromkeys([*project.gaps, *(document.file.path for document in found)]))


def _mistyped_runs(project: Project, holders: list[Document]) -> list[Document]:
    """Those whose kind, Flow or snapshot cannot be made out, so that no digest is carried there."""
    found = [document for document in project.documents() if not document.kind]
    found += (run for run in holders if not ("snapshot" in run.spec or run.is_well_formed))
    for name in project.names(OF_FLOW):
        found += project.indexed(OF_FLOW, name) if len(project.objects("Flow", name)) != 1 else ()
    return [run for run in found if is_editable(project, run)]


def _loose_hashes(project: Project) -> list[tuple[Document, str]]:
    """The digests that a Run holds where none is carried, as beside a mistyped `objectRef`."""
    found: list[tuple[Document, str]] = []
    for run in project.of_kind("Run"):
        if (may_pin(run) or not is_well_formed(run)) and is_editable(project, run):
            pins = run.spec["inputBindings"].children
            placed = [
                *(p["hash"] for p in pins if follow(project, p["objectRef"], any_generation=True)),
                run.spec["snapshot"]["flowSpecHash"],
                run.root["status"]["preflight"]["snapshotHash"],
            ]
            held = set(_DIGEST.findall(run.file.text, run.tree.start, run.tree.end))
            found += ((run, digest) for digest in held - {node.text for node in placed})
    return found


def _is_cut_short(document: Document) -> bool:
    """Whether the file is too large or badly encoded, so that its text cannot be searched."""
    return any(p.rule in ("limit-exceeded", "invalid-encoding") for p in document.tree.problems)
