"""The values and names that are valid at a place, from the schema and the local registry."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from huoban_lsp.i18n import _, join
from huoban_lsp.project import names
from huoban_lsp.project.document import PROVIDER_KEYS, Document
from huoban_lsp.project.index import NoDigest, Project
from huoban_lsp.project.outline import mentions
from huoban_lsp.project.resolve import capable, flow_of, follow, is_record
from huoban_lsp.project.views import FlowInput
from huoban_lsp.protocol.digests import SNAPSHOT_KEYS, TODAY, file_path, snapshot_digest
from huoban_lsp.protocol.placeholders import unfilled
from huoban_lsp.review import name_summaries
from huoban_lsp.schema import catalog, documentation
from huoban_lsp.schema.shape import Shape, header
from huoban_lsp.schema.skeleton import is_placeholder
from huoban_lsp.schema.walk import ShapedNode, along
from huoban_lsp.syntax.cursor import Step
from huoban_lsp.syntax.tree import ABSENT


class Candidate(NamedTuple):
    """`explain` gives a line of detail and Markdown, and is called only for those that are sent.

    A key `is_needed` when its mapping is incomplete without it.
    """

    value: Any
    category: str
    explain: Callable[[], tuple[str, str]] = lambda: ("", "")
    is_needed: bool = False


class Spot:
    """A path into a document, with the shape at each step."""

    def __init__(self, project: Project, document: Document, path: list[Step], typed: str) -> None:
        self.project = project
        self.document = document
        self.path = path
        self.typed = typed
        self.keys = [step.key for step in path[1:]]
        place = ShapedNode.root(document.root, document.shape)
        for step in path[1:]:
            place = place.step(*step)
        self.shapes = [outer.shape for outer in reversed(place.outwards)]
        self.shape = header().fields["kind"] if self.keys == ["kind"] else self.shapes[-1]
        self.node = path[-1].node
        self.parent = path[-2].node if len(path) > 1 else ABSENT
        self.flow = flow_of(project, document, any_generation=True)

    @property
    def reference(self) -> Shape | None:
        """The `{kind, name, generation}` that this place is a field of."""
        outer = self.shapes[-2] if len(self.shapes) > 1 else self.shape
        return outer if outer.uses == names.OBJECT and outer.type == "object" else None

    def entry_of(self, key: str) -> str | None:
        """The role, or input, that this place is under in `bindings` or `inputBindings`."""
        return self.keys[2] if self.keys[:2] == ["spec", key] and len(self.keys) > 2 else None


def is_free_text(shape: Shape) -> bool:
    """Whether the author makes the value up, so that what is offered is only a reminder."""
    is_new_name = shape.defines not in (None, names.CAPABILITY)
    return is_new_name or (shape.type == "string" and bool(shape.get("examples")))


def choices(spot: Spot) -> list[str]:
    """Every value of an enumeration, or every name that resolves, whether it is offered or not.

    Empty for the rest: a capability or a path may be one that the project does not have yet.
    """
    shape = spot.shape
    if kinds := _kinds_named(spot):
        return [name for kind in kinds for name in spot.project.names(kind)]
    if spot.flow and shape.uses in names.FLOW_SORTS:
        return list(_definitions(spot, spot.flow, shape.uses))
    if shape.type == "boolean":
        return ["true", "True", "TRUE", "false", "False", "FALSE"]
    return [str(value) for part in shape.parts for value in part.get("enum", ())]


def values(spot: Spot) -> Iterator[Candidate]:
    shape = spot.shape
    sort = shape.uses or shape.defines
    if (contract := _from_input_contract(spot)) is not None:
        yield from (_constant(shape, value) for value in contract)
    elif kinds := _kinds_named(spot):
        yield from _objects(spot, kinds)
    elif spot.reference:
        yield from _reference_field(spot, spot.reference)
    elif sort == names.CAPABILITY:
        yield from _capabilities(spot)
    elif spot.flow and (shape.uses or sort == names.ROLE):
        yield from _flow_names(spot, spot.flow, sort or "")
    elif shape.get("x-path"):
        folder = spot.typed[: spot.typed.rfind("/") + 1]
        for entry in spot.project.disk.listing(folder):
            if not entry.startswith(".") or spot.typed[len(folder) :].startswith("."):
                yield Candidate(folder + entry, "folder" if entry.endswith("/") else "file")
    elif shape.get("$ref", "").endswith("/Digest"):
        yield from (Candidate(found, "constant") for found in _digests(spot) if type(found) is str)
    else:
        constants = [True, False] if shape.type == "boolean" else _enumerated(spot)
        yield from (_constant(shape, value) for value in constants or shape.get("examples", ()))


def _enumerated(spot: Spot) -> list[Any]:
    """The enumeration's values, less any that would forbid a field that holds a placeholder."""
    waiting = [key for key, field in spot.parent.fields.items() if is_placeholder(field.text)]
    if not waiting or not spot.shape.values:
        return spot.shape.values
    outer = along(spot.document.shape, [step.node for step in spot.path[:-1]]).base

    def keeps(value: Any) -> bool:
        chosen = outer.narrow({**spot.parent.data, spot.keys[-1]: value})
        return not any(chosen.child(key).forbidden for key in waiting)

    return list(filter(keeps, spot.shape.values))


def _digests(spot: Spot) -> Iterator[str | NoDigest]:
    """The hash that belongs here today. Like locking, this leaves a record as it is."""
    project, document, key = spot.project, spot.document, spot.keys[-1]
    if is_record(project, document):
        return
    if key == "hash" and (path := file_path(spot.parent)):
        yield project.file_digest(document, path.text)
    elif key == "hash":
        target = follow(project, spot.parent["objectRef"])
        if target and target is not document and not target.tree.damage:
            yield TODAY.digest(target, target.spec)
    elif key in SNAPSHOT_KEYS and (flow := flow_of(project, document)):
        if not any(part.tree.damage or unfilled(part) for part in (document, flow)):
            yield snapshot_digest(key, document, flow)


def _constant(shape: Shape, value: Any) -> Candidate:
    return Candidate(value, "constant", lambda: ("", documentation.of_value(value, shape)))


def declared_input(flow: Document | None, name: str | None) -> FlowInput:
    found = flow.as_flow.inputs.get(name) if flow and name is not None else None
    return found or FlowInput(ABSENT)


def _from_input_contract(spot: Spot) -> list[str] | None:
    declared = declared_input(spot.flow, spot.entry_of("inputBindings"))
    match spot.keys[3:]:
        case ["type"] if declared.type in spot.shape.values:
            return [declared.type]
        case ["mediaType"]:
            return declared.media_types or None
        case ["objectRef", "kind"]:
            return declared.object_kinds or None
    return None


def _allowed_kinds(spot: Spot, reference: Shape) -> list[str]:
    contract = declared_input(spot.flow, spot.entry_of("inputBindings")).object_kinds
    return reference.kinds or contract or list(catalog.kinds())


def _likely_kinds(spot: Spot, reference: Shape) -> list[str]:
    stated, allowed = spot.parent["kind"].text, _allowed_kinds(spot, reference)
    return [stated] if stated in allowed else allowed


def _kinds_named(spot: Spot) -> list[str]:
    """If this place holds an object's name, the kinds that the object may have."""
    if spot.reference:
        return _likely_kinds(spot, spot.reference) if spot.keys[-1] == "name" else []
    return spot.shape.kinds if spot.shape.uses == names.OBJECT else []


def _reference_field(spot: Spot, reference: Shape) -> Iterator[Candidate]:
    if spot.keys[-1] == "kind":
        for kind in _allowed_kinds(spot, reference):
            yield _constant(header().fields["kind"], kind)
    elif spot.keys[-1] == "generation":
        kind = _likely_kinds(spot, reference)[0]
        target = follow(spot.project, spot.parent, kind, any_generation=True)
        if target and target.generation:
            yield Candidate(target.generation, "constant")


def _objects(spot: Spot, kinds: list[str]) -> Iterator[Candidate]:
    role = spot.entry_of("bindings")
    needed = spot.flow.as_flow.capabilities_of(role) if spot.flow and role is not None else []
    # Leave out objects that this list of references already names.
    holder = spot.path[-3].node if len(spot.path) > 2 else ABSENT
    listed = {entry["name"].text for entry in holder if entry is not spot.parent}

    def explain(target: Document) -> tuple[str, str]:
        detail = " · ".join(filter(None, (target.kind, join(target.as_provider.capabilities))))
        return detail, name_summaries.of_object(spot.project, target)

    found = capable(spot.project, needed, kinds)
    if spot.keys[:2] == ["spec", "trustRef"]:
        found = filter(spot.project.is_in_use, spot.project.trusts_of(spot.document))
    for target in sorted(found, key=lambda target: target.name):
        if target is not spot.document and target.name not in listed:
            yield Candidate(target.name, "object", partial(explain, target))


def _capabilities(spot: Spot) -> Iterator[Candidate]:
    project = spot.project
    known = set(project.capabilities())
    if spot.document.kind in PROVIDER_KEYS.values():
        # The word being typed is itself provided, by this document.
        if all(provider is spot.document for provider in project.providers(spot.typed)):
            known.discard(spot.typed)
        for flow in project.of_kind("Flow"):
            known.update(m.text for m in mentions(flow) if m.sort == names.CAPABILITY)

    def explain(capability: str) -> tuple[str, str]:
        providers = [str(provider) for provider in islice(project.providers(capability), 6)]
        shown = join([*sorted(providers[:5]), *("…" for _more in providers[5:])])
        return shown or _("nothing in the local registry"), ""

    for capability in sorted(known):
        if spot.shape.accepts(capability):
            yield Candidate(capability, "capability", partial(explain, capability))


def _definitions(spot: Spot, flow: Document, sort: str) -> dict[str, list[names.Name]]:
    return flow.definitions(sort, spot.parent["stage"].text if sort == names.OUTPUT else "")


def _flow_names(spot: Spot, flow: Document, sort: str) -> Iterator[Candidate]:
    # The stage that the cursor is in, for what must come from an earlier one.
    limit = spot.path[3].node.start if spot.shape.get("x-earlier") else None
    for text, found in _definitions(spot, flow, sort).items():
        name = found[0]
        if limit is not None and name.parent.start >= limit:
            break
        if any(other.node is not spot.node for other in found):
            holder = name.parent
            detail = (
                holder["requires"]["capability"] or holder["capability"] or holder["artifactType"]
            )
            detail = detail or holder["type"]
            yield Candidate(text, "name", partial(_detail, detail.text))


def _detail(text: str) -> tuple[str, str]:
    return text, ""


def chosen_keys(spot: Spot) -> Iterator[Candidate]:
    """The keys of a mapping of roles or of inputs."""
    flow = spot.flow
    if flow and spot.shape.keys.uses == names.ROLE:
        for role in flow.as_flow.roles:
            explain = partial(_detail, join(flow.as_flow.capabilities_of(role)))
            yield Candidate(role, "name", explain, role not in flow.as_flow.optional_roles)
    elif flow and spot.shape.keys.uses == names.INPUT:
        for name, declared in flow.as_flow.inputs.items():
            explain = partial(_detail, declared.node["type"].text)
            yield Candidate(name, "name", explain, declared.is_required)


def needed_fields(spot: Spot) -> list[str]:
    """The fields that the schema requires here, and those that a Run's Flow requires."""
    shape, flow = spot.shape, spot.flow
    needed = [*shape.required, *shape.get("x-expects", ())]
    if not any(key in spot.node for key in shape.alternatives):
        needed += _served(spot, shape.alternatives) or shape.alternatives
    if flow and spot.document.kind == "Run" and spot.keys == ["spec"]:
        needed += ["bindings"] * bool(flow.as_flow.roles)
        needed += ["inputBindings"] * bool(flow.as_flow.required_inputs)
    if len(spot.keys) == 3 and declared_input(flow, spot.entry_of("inputBindings")).media_types:
        needed.append("mediaType")
    return needed


def _served(spot: Spot, keys: list[str]) -> list[str]:
    """Of `skillRef` and `adapterRef`, those for which the role has a provider."""
    role = spot.entry_of("bindings")
    if not spot.flow or role is None:
        return []
    wanted = spot.flow.as_flow.capabilities_of(role)
    return [key for key in keys if any(capable(spot.project, wanted, [PROVIDER_KEYS[key]]))]
