"""A Flow's inputs, and what a Run may bind to them."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from huoban_lsp.project.index import Project
from huoban_lsp.project.views import FlowInput, input_type
from huoban_lsp.protocol.digests import TODAY
from huoban_lsp.schema.shape import ANYTHING, definition
from huoban_lsp.schema.skeleton import FILL_IN, Slot, no_slot, skeleton
from huoban_lsp.syntax.scalars import is_rounded
from huoban_lsp.syntax.tree import Node


def binding_for(project: Project, declared: Node, slot: Slot | None = None) -> Any:
    """A binding that fits a Flow input, for its author to fill in."""
    shape, slot = definition("InputBinding"), slot or no_slot
    given: dict[str, Any] = {"type": input_type(declared)}

    def first_of(values: list[str]) -> Any:
        return slot(ANYTHING, values[0]) if len(values) > 1 else values[0]

    if given["type"] == "content":
        given["contentRef"] = skeleton(
            definition("InputContentRef"), slot=slot, given={"type": "url"}
        )
        if media_types := [entry.text for entry in declared["mediaTypes"]]:
            given["mediaType"] = first_of(media_types)
    elif given["type"] == "objectRef":
        kinds = FlowInput(declared).object_kinds or ["Artifact"]
        found = (t for kind in kinds for n in project.names(kind) for t in project.objects(kind, n))
        match list(islice(found, 2)):
            case [sole]:
                given["objectRef"] = {"kind": sole.kind, "name": sole.name}
                given["hash"] = TODAY.digest(sole, sole.spec)
            case _:
                kind = first_of(sorted(kinds, key=lambda kind: not project.names(kind)))
                given["objectRef"] = {"kind": kind, "name": slot(ANYTHING, FILL_IN)}
    return skeleton(shape, slot=slot, given=given)


def rounded_numbers(text: str, value: Node) -> Iterator[Node]:
    """The numbers in an inline value that are too large for a digest, or a runner, to keep."""
    if type(value.data) is float and abs(value.data) >= 2**53:
        if is_rounded(text[value.origin.start : value.origin.end]):
            yield value
    for child in value.children:
        yield from rounded_numbers(text, child)
