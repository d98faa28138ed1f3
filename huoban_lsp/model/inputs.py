"""A Flow's inputs, and what a Run may bind to them."""

from typing import Any

from huoban_lsp.model.digests import TODAY
from huoban_lsp.model.project import Project
from huoban_lsp.schema.shape import definition
from huoban_lsp.schema.skeleton import Slot, skeleton
from huoban_lsp.syntax.tree import Node

# The input types of 15 July 2026, and those that replaced them a week later.
REPLACED_TYPES = {"file": "content", "artifactRef": "objectRef"}


def input_type(node: Node) -> str:
    """The type of an input or an input binding, in the latest revision's terms."""
    return REPLACED_TYPES.get(node["type"].text, node["type"].text)


def object_kinds(declared: Node) -> list[str]:
    if declared["type"].text == "artifactRef":
        return ["Artifact"]
    return [kind.text for kind in declared["objectKinds"]]


def binding_for(project: Project, declared: Node, slot: Slot | None = None) -> Any:
    """A binding that fits a Flow input, for its author to fill in."""
    shape = definition("InputBinding")
    given: dict[str, Any] = {"type": input_type(declared)}
    if given["type"] == "text":
        given["value"] = slot(shape, "") if slot else ""
    elif given["type"] == "content":
        given["contentRef"] = skeleton(
            definition("InputContentRef"), slot=slot, given={"type": "url"}
        )
        if declared["mediaTypes"].items:
            given["mediaType"] = declared["mediaTypes"].items[0].text
    elif given["type"] == "objectRef":
        kind = (object_kinds(declared) or ["Artifact"])[0]
        target = min(project.of_kind(kind), key=lambda found: found.name, default=None)
        given["objectRef"] = {"kind": kind, "name": target.name if target else "name"}
        if target:
            given["hash"] = TODAY.digest(target, target.spec)
    return skeleton(shape, slot=slot, given=given)
