"""The values and names that are valid at a place, from the schema and the local registry."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from huoban_lsp.i18n import _, join
from huoban_lsp.ide import cards, manual
from huoban_lsp.model import names
from huoban_lsp.model.document import PROVIDER_KEYS, Document
from huoban_lsp.model.inputs import input_type, object_kinds
from huoban_lsp.model.project import Project
from huoban_lsp.model.resolve import capable, flow_of, follow
from huoban_lsp.schema import catalog
from huoban_lsp.schema.shape import Shape, header
from huoban_lsp.syntax.cursor import Step
from huoban_lsp.syntax.tree import ABSENT, Node


class Candidate(NamedTuple):
    """`explain` gives a line of detail and Markdown, and is called only for those that are sent."""

    value: Any
    category: str
    explain: Callable[[], tuple[str, str]] = lambda: ("", "")


class Spot:
    """A path into a document, with the shape at each step."""

    def __init__(self, project: Project, document: Document, path: list[Step], typed: str) -> None:
        self.project = project
        self.document = document
        self.path = path
        self.typed = typed
        self.keys = [step.key for step in path[1:]]
        self.shapes = [document.shape.narrow(document.root.data)]
        for step in path[1:]:
            self.shapes.append(self.shapes[-1].child(step.key).narrow(step.node.data))
        self.shape = header().fields["kind"] if self.keys == ["kind"] else self.shapes[-1]
        self.node = path[-1].node
        self.parent = path[-2].node if len(path) > 1 else ABSENT
        self.flow = flow_of(project, document, any_generation=True)

    def entry_of(self, key: str) -> str | None:
        """The role, or input, that this place is under in `bindings` or `inputBindings`."""
        return self.keys[2] if self.keys[:2] == ["spec", key] and len(self.keys) > 2 else None


def values(spot: Spot) -> Iterator[Candidate]:
    shape = spot.shape
    outer = spot.shapes[-2] if len(spot.shapes) > 1 else shape
    sort = shape.uses or shape.defines
    if (contract := _from_input_contract(spot)) is not None:
        yield from (_constant(shape, value) for value in contract)
    elif outer.uses == names.OBJECT and outer.type == "object":
        yield from _reference_field(spot, outer)
    elif shape.uses == names.OBJECT:
        yield from _objects(spot, shape.kinds)
    elif sort == names.CAPABILITY:
        yield from _capabilities(spot)
    elif spot.flow and (shape.uses or sort == names.ROLE):
        yield from _flow_names(spot, spot.flow, sort or "")
    elif shape.get("x-path"):
        folder = spot.typed[: spot.typed.rfind("/") + 1]
        for entry in spot.project.disk.listing(folder):
            if not entry.startswith(".") or spot.typed[len(folder) :].startswith("."):
                yield Candidate(folder + entry, "folder" if entry.endswith("/") else "file")
    else:
        constants = [True, False] if shape.type == "boolean" else shape.values
        yield from (_constant(shape, value) for value in constants or shape.get("examples", ()))


def _constant(shape: Shape, value: Any) -> Candidate:
    return Candidate(value, "constant", lambda: ("", manual.of_value(value, shape)))


def declared_input(flow: Document | None, name: str | None) -> Node:
    found = flow.definitions(names.INPUT).get(name) if flow and name is not None else None
    return found[0].parent if found else ABSENT


def _from_input_contract(spot: Spot) -> list[str] | None:
    declared = declared_input(spot.flow, spot.entry_of("inputBindings"))
    match spot.keys[3:]:
        case ["type"] if input_type(declared) in spot.shape.values:
            return [input_type(declared)]
        case ["mediaType"]:
            return [entry.text for entry in declared["mediaTypes"]] or None
        case ["objectRef", "kind"]:
            return object_kinds(declared) or None
    return None


def _reference_field(spot: Spot, reference: Shape) -> Iterator[Candidate]:
    stated = spot.parent["kind"].text
    contract = object_kinds(declared_input(spot.flow, spot.entry_of("inputBindings")))
    kinds = reference.kinds or contract or list(catalog.kinds())
    if spot.keys[-1] == "kind":
        yield from (_constant(header().fields["kind"], kind) for kind in kinds)
        return
    kinds = [stated] if stated in kinds else kinds
    if spot.keys[-1] == "name":
        yield from _objects(spot, kinds)
    elif spot.keys[-1] == "generation":
        target = follow(spot.project, spot.parent, kinds[0], any_generation=True)
        if target and target.generation:
            yield Candidate(target.generation, "constant")


def _objects(spot: Spot, kinds: list[str]) -> Iterator[Candidate]:
    role = spot.entry_of("bindings")
    needed = spot.flow.capabilities_of(role) if spot.flow and role is not None else []
    # A list of references has no use for one that it has already.
    holder = spot.path[-3].node if len(spot.path) > 2 else ABSENT
    listed = {entry["name"].text for entry in holder if entry is not spot.parent}

    def explain(target: Document) -> tuple[str, str]:
        detail = " · ".join(filter(None, (target.kind, join(target.capabilities))))
        return detail, cards.of_object(spot.project, target)

    found = capable(spot.project, needed, kinds)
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
            known.update(*map(flow.capabilities_of, flow.roles))

    def explain(capability: str) -> tuple[str, str]:
        providers = [str(provider) for provider in islice(project.providers(capability), 6)]
        shown = join([*sorted(providers[:5]), *("…" for _more in providers[5:])])
        return shown or _("nothing in the local registry"), ""

    for capability in sorted(known):
        if spot.shape.accepts(capability):
            yield Candidate(capability, "capability", partial(explain, capability))


def _flow_names(spot: Spot, flow: Document, sort: str) -> Iterator[Candidate]:
    within = spot.parent["stage"].text if sort == names.OUTPUT else ""
    # The stage that the cursor is in, for what must come from an earlier one.
    limit = spot.path[3].node.start if spot.shape.get("x-earlier") else None
    for text, found in flow.definitions(sort, within).items():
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
    """The keys of a mapping of roles or of inputs, the required ones first."""
    flow = spot.flow
    if flow and spot.shape.keys.uses == names.ROLE:
        for role in sorted(flow.roles, key=lambda role: all(n.optional for n in flow.roles[role])):
            yield Candidate(role, "name", partial(_detail, join(flow.capabilities_of(role))))
    elif flow and spot.shape.keys.uses == names.INPUT:
        declared = [found[0].parent for found in flow.definitions(names.INPUT).values()]
        for entry in sorted(declared, key=lambda entry: entry["required"].data is not True):
            yield Candidate(entry["name"].text, "name", partial(_detail, entry["type"].text))
