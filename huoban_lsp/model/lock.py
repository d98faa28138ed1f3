"""The edits that bring a Run's digests up to date."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from huoban_lsp.i18n import _
from huoban_lsp.model.digests import SNAPSHOT_KEYS, Pinned, digest, pinned_inputs, snapshot_digest
from huoban_lsp.model.document import Document
from huoban_lsp.model.project import NoDigest, Project
from huoban_lsp.model.resolve import flow_of
from huoban_lsp.syntax.parse import parse
from huoban_lsp.syntax.tree import MAX_NODES, MapNode
from huoban_lsp.text import Edit, Span, apply_edits
from huoban_lsp.wording import code


class Refusal(Exception):
    """A request that cannot be met, with the reason for the user."""


class Lock(NamedTuple):
    edits: list[Edit]
    unread: list[Pinned]  # inputs that keep their hash, because they cannot be read


def lock(project: Project, run: Document) -> Lock:
    flow = _lockable_flow(project, run)
    writer, spec = run.file.writer, run.spec
    edits: list[Edit] = []
    unread: list[Pinned] = []
    inputs = dict(spec["inputBindings"].data or {})
    for pinned in pinned_inputs(project, run):
        binding = pinned.binding
        if isinstance(pinned.digest, NoDigest) or pinned.target is run:
            unread.append(pinned)
        else:
            edits += writer.set_fields(spec["inputBindings"], binding, {"hash": pinned.digest})
            inputs[binding.label.text] = {**binding.data, "hash": pinned.digest}
    snapshot = {key: snapshot_digest(key, run, flow) for key in SNAPSHOT_KEYS}
    snapshot["inputBindingHash"] = digest(inputs)

    old = spec["snapshot"]
    if list(old.fields) == list(snapshot):
        edits += writer.set_fields(spec, old, snapshot)
    elif old.fields and old.anchor is None:
        edits += writer.rewrite(spec, old, snapshot)
    else:
        edits += writer.set_fields(run.root, spec, {"snapshot": snapshot})
    edits = list(dict.fromkeys(edits))
    if edits and run.tree.aliases:
        written = insist_only(run, edits, [("spec", "snapshot"), ("spec", "inputBindings")])["spec"]
        if written["snapshot"] != snapshot or (
            digest(written.get("inputBindings", {})) != snapshot["inputBindingHash"]
        ):
            raise _entangled(run)
    return Lock(edits, unread)


def insist_only(run: Document, edits: list[Edit], places: Sequence[tuple[str, ...]]) -> Any:
    """Refuse edits that reach, through an alias, beyond these places. Returns the new data."""
    start, end = run.tree.start, run.tree.end
    moved = (Edit(edit.start - start, edit.end - start, edit.text) for edit in edits)
    text = apply_edits(run.file.text[start:end], moved)
    tree = parse(text, Span(0, len(text)), is_json=run.file.is_json, node_budget=MAX_NODES)
    before, after = (digest(_without(root.data, places)) for root in (run.root, tree.root))
    if tree.damage or before != after:
        raise _entangled(run)
    return tree.root.data


def _without(data: Any, places: Sequence[tuple[str, ...]]) -> Any:
    """A mapping on the way to a place counts as absent when it has nothing else."""
    if not (places and isinstance(data, dict)):
        return data
    rest = {}
    for key, value in data.items():
        below = [place[1:] for place in places if place[0] == key]
        if () not in below and ((value := _without(value, below)) or not below):
            rest[key] = value
    return rest


def _entangled(run: Document) -> Refusal:
    message = _("{run} shares what would change with another place. Write out its aliases first.")
    return Refusal(message.format(run=code(run)))


def _lockable_flow(project: Project, run: Document) -> Document:
    if run.is_finished:
        raise Refusal(_("{run} is finished, and its record stays as it is.").format(run=code(run)))
    flow = flow_of(project, run)
    if flow is None:
        message = _("The Flow of {run} does not resolve, in the project at {root}.")
        raise Refusal(message.format(run=code(run), root=project.root))
    inputs = run.spec["inputBindings"]
    for document in (run, flow):
        if document.tree.damage or (inputs and not isinstance(inputs, MapNode)):
            message = _("{object} cannot be read whole. Fix its errors first.")
            raise Refusal(message.format(object=code(document)))
    return flow
