"""Finds the names that a document defines and uses, as the schemas' annotations direct."""

from __future__ import annotations

from functools import cache

from huoban_lsp.schema.shape import Shape
from huoban_lsp.syntax.tree import ABSENT, MapNode, Node

OBJECT = "object"
CAPABILITY = "capability"
STAGE = "stage"
OUTPUT = "output"
INPUT = "input"
ROLE = "role"
HANDLER = "handler"
REQUIREMENT = "requirement"
PATH = "path"

# Names of these sorts belong to a Flow.
FLOW_SORTS = frozenset({STAGE, OUTPUT, INPUT, ROLE, HANDLER})


class Name:
    """One place where a name is written.

    `parent` holds `node`; for a reference such as `{name, generation}` it is that mapping.
    `stage` is the id of the stage that this name is in, or that an output is asked of. `marks`
    has the annotations `x-lenient` and `x-evidence` of any enclosing place.
    """

    __slots__ = ("defines", "marks", "node", "parent", "shape", "sort", "stage", "text")

    def __init__(
        self, node: Node, parent: Node, shape: Shape, stage: Name | None, marks: frozenset[str]
    ) -> None:
        self.node = node
        self.parent = parent
        self.shape = shape
        self.stage = stage
        self.marks = marks
        self.text: str = node.data
        self.defines = shape.defines is not None
        self.sort: str = shape.defines or shape.uses or PATH

    @property
    def reference(self) -> Node:
        """The mapping that this name is the `name` of, if it is one."""
        return self.parent if self.shape.type == "object" else ABSENT

    @property
    def kinds(self) -> list[str]:
        """The kinds of object that a use may name."""
        kinds: list[str] = self.shape.kinds or [self.reference["kind"].text]
        return kinds

    @property
    def within(self) -> str:
        """An output's name is unique only within its stage."""
        return self.stage.text if self.stage and self.sort == OUTPUT else ""


@cache
def _plan(shape: Shape) -> tuple[bool, frozenset[str], list[tuple[str, Shape, bool]]]:
    """Whether a name is here, the marks here, and the fields that lead to names."""
    is_name = bool(shape.defines or shape.uses or shape.get("x-path"))
    marks = frozenset(mark for mark in ("x-lenient", "x-evidence") if shape.get(mark))
    fields = [
        (key, field, STAGE in (field.defines, field.uses))
        for key, field in shape.fields.items()
        if field.has_names and not field.forbidden
    ]
    return is_name, marks, fields


def collect(root: Node, shape: Shape) -> list[Name]:
    names: list[Name] = []
    _visit(names, root, ABSENT, shape, None, frozenset())
    return names


def _visit(
    names: list[Name],
    node: Node,
    parent: Node,
    shape: Shape,
    stage: Name | None,
    marks: frozenset[str],
) -> Name | None:
    """Returns the name that `node` itself is, if any."""
    if shape.branches_have_names:
        shape = shape.narrow(node.data)
    is_name, own_marks, fields = _plan(shape)
    if own_marks:
        marks |= own_marks
    if is_name:
        if shape.type == "object":
            node, parent = node["name"], node
        if type(node.data) is not str:
            return None
        names.append(Name(node, parent, shape, stage, marks))
        return names[-1]
    if type(node) is not MapNode:
        for item in node.items if shape.item.has_names else ():
            _visit(names, item, node, shape.item, stage, marks)
    elif fields:
        children = node.fields
        for key, field, is_stage in fields:
            name = (
                _visit(names, children[key], node, field, stage, marks) if key in children else None
            )
            if is_stage:
                stage = name
    elif shape.keys.has_names:
        for child in node.fields.values():
            _visit(names, child.label, node, shape.keys, stage, marks)
            _visit(names, child, node, shape.others, stage, marks)
    return None
