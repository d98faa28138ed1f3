"""The edits that bring a Run's digests up to date."""

from typing import NamedTuple

from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _
from huoban_lsp.model import gate
from huoban_lsp.model.digests import SNAPSHOT_KEYS, Pinned, digest, pinned_inputs, snapshot_digest
from huoban_lsp.model.document import Document
from huoban_lsp.model.gate import Change
from huoban_lsp.model.placeholders import unfilled
from huoban_lsp.model.project import NoDigest, Project
from huoban_lsp.model.resolve import flow_of
from huoban_lsp.syntax.tree import MapNode
from huoban_lsp.text import Edit
from huoban_lsp.wording import code


class Lock(NamedTuple):
    change: Change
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
    elif old.data == snapshot:
        # Right, but not in the protocol's order.
        edits.append(writer.replace(spec, old, snapshot))
    else:
        edits += writer.set_fields(run.root, spec, {"snapshot": snapshot})
    return Lock(gate.approve([run], edits), unread)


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
        if unfilled(document):
            message = _("{object} has a placeholder that is not filled in.")
            raise Refusal(message.format(object=code(document)))
    return flow
