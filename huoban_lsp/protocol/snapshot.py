"""What locking writes into one Run: its input hashes, its snapshot and, if asked, generations."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _, sentences
from huoban_lsp.project import names
from huoban_lsp.project.document import Document
from huoban_lsp.project.index import NoDigest, Project
from huoban_lsp.project.resolve import flow_of, objects_named
from huoban_lsp.protocol.damaged_runs import damaged_naming, may_pin, require_readable
from huoban_lsp.protocol.digests import (
    SNAPSHOT_KEYS,
    Draft,
    digest,
    pinned_inputs,
    snapshot_digest,
)
from huoban_lsp.protocol.placeholders import is_unfilled, unfilled
from huoban_lsp.syntax.tree import MapNode, Node
from huoban_lsp.text import Edit
from huoban_lsp.wording import code


class OldGeneration(NamedTuple):
    """A reference that asks for another generation than its object is at."""

    reference: Node
    target: Document

    @property
    def pinned(self) -> Node:
        return self.reference["generation"]

    @property
    def advice(self) -> str:
        message = _("{object} is at generation {actual}, not {pinned}.").format(
            object=code(self.target), actual=self.target.generation, pinned=self.pinned.data
        )
        return sentences(message, _("Review the change, then lock with --update."))

    @property
    def move(self) -> str:
        return _("{object}: generation {old} to {new}.").format(
            object=code(self.target), old=self.pinned.data, new=self.target.generation
        )


class NewSnapshot(NamedTuple):
    """`spec` is the Run's after the `edits`, which are not proved yet.

    `changed` names the hashes that change. `moves` has a sentence for each reference that moves,
    and `complaints` one for each input and reference that stays out of date.
    """

    edits: list[Edit]
    spec: dict[str, Any]
    changed: list[str]
    moves: list[str]
    complaints: list[str]


def old_generations(project: Project, run: Document) -> Iterator[OldGeneration]:
    """The outdated references in the Run's `spec`. Those in its status are history."""
    for name in run.names:
        pinned = name.reference["generation"]
        if name.sort == names.OBJECT and not name.marks and run.is_sound(pinned):
            found = objects_named(project, name)
            if len(found) == 1 and found[0].generation not in (None, pinned.data):
                yield OldGeneration(name.reference, found[0])


def new_snapshot(
    project: Project, run: Document, *, update: bool = False, locked: Mapping[Document, str] = {}
) -> NewSnapshot:
    """With `update`, references first move to the generations that their objects are at.

    `locked` has the new digest of each Run that is locked together with this one.
    """
    old = list(old_generations(project, run))
    flow = lockable_flow(project, run, [] if update else old)
    writer, spec, draft = run.file.writer, run.spec, Draft()
    edits: list[Edit] = []
    for moved in old if update else ():
        draft.change(run, moved.pinned, moved.target.generation, moved.reference)
        edits.append(writer.replace(moved.reference, moved.pinned, moved.target.generation))

    complaints = [] if update else [reference.advice for reference in old]
    behind = {moved.reference for moved in old}
    changed: list[str] = []
    inputs = dict(draft.data(run, spec["inputBindings"]) or {})
    for binding, _subject, found, target in pinned_inputs(project, run, any_generation=update):
        name, hash = binding.label.text, locked.get(target, found) if target else found
        if isinstance(hash, NoDigest) or target is run:
            if behind.isdisjoint(binding.children):
                message = _("The input {name} cannot be read, and keeps its hash.")
                complaints.append(message.format(name=code(name)))
        elif binding["hash"].data != hash:
            edits += writer.set_fields(spec["inputBindings"], binding, {"hash": hash})
            inputs[name] = {**inputs[name], "hash": hash}
            changed.append(f"inputBindings.{name}.hash")
    snapshot = {key: snapshot_digest(key, run, flow, draft) for key in SNAPSHOT_KEYS}
    snapshot["inputBindingHash"] = digest(inputs)

    written = spec["snapshot"]
    changed += (key for key in SNAPSHOT_KEYS if written[key].data != snapshot[key])
    changed += (key for key in written.fields if key not in snapshot)
    if list(written.fields) == list(snapshot):
        edits += writer.set_fields(spec, written, snapshot)
    elif written:
        # Written anew, in the protocol's order.
        edits.append(writer.replace(spec, written, snapshot))
    else:
        edits += writer.set_fields(run.root, spec, {"snapshot": snapshot})
    if edits:
        pinning = filter(may_pin, damaged_naming(project, run.name))
        require_readable(project, [other.file.path for other in pinning])
    new_spec = {**draft.data(run, spec), "snapshot": snapshot}
    if inputs:
        new_spec["inputBindings"] = inputs
    moves = [moved.move for moved in old] if update else []
    return NewSnapshot(edits, new_spec, changed, moves, complaints)


def lockable_flow(project: Project, run: Document, behind: list[OldGeneration]) -> Document:
    """The Run's Flow, or a refusal. `behind` are the references that will not be moved."""
    if run.as_run.is_finished:
        raise Refusal(_("{run} is finished, and its record stays as it is.").format(run=code(run)))
    for moved in behind:
        if moved.reference is run.spec["flowRef"]:
            raise Refusal(moved.advice)
    flow = flow_of(project, run, any_generation=True)
    if flow is None:
        message = _("The Flow of {run} does not resolve, in the project at {root}.")
        raise Refusal(message.format(run=code(run), root=project.root))
    inputs, pinned = run.spec["inputBindings"], run.spec["flowRef"]["generation"]
    is_unreadable = (inputs and not isinstance(inputs, MapNode)) or (
        pinned and not run.is_sound(pinned)
    )
    for document in (run, flow):
        if document.tree.damage or is_unreadable or (pinned and document.generation is None):
            message = _("{object} cannot be read whole. Fix its errors first.")
            raise Refusal(message.format(object=code(document)))
        if is_unfilled(document):
            line = document.file.lines.position(unfilled(document)[0].start)[0] + 1
            message = _("{object} has a placeholder that is not filled in, on line {line}.")
            raise Refusal(message.format(object=code(document), line=line))
    return flow
