"""Finds the names that a document defines and uses, as the schemas' annotations direct."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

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
    `key` is the field that it is in. `stage` is the id of the stage that this name is in, or that
    an output is asked of. `marks` has the `x-lenient` and `x-evidence` of any enclosing place.
    """

    __slots__ = ("defines", "key", "marks", "node", "parent", "shape", "sort", "stage", "text")

    def __init__(
        self,
        node: Node,
        parent: Node,
        key: str,
        shape: Shape,
        stage: Name | None,
        marks: frozenset[str],
    ) -> None:
        self.node = node
        self.parent = parent
        self.key = key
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


class _Plan(NamedTuple):
    """What to look for at one place. `fields` lead to names, a stage's id before the others."""

    is_name: bool
    marks: frozenset[str]
    fields: list[tuple[str, Shape]]


@cache
def _plan(shape: Shape) -> _Plan:
    is_name = bool(shape.defines or shape.uses or shape.get("x-path"))
    marks = frozenset(mark for mark in ("x-lenient", "x-evidence") if shape.get(mark))
    fields = [(key, f) for key, f in shape.fields.items() if f.has_names and not f.forbidden]
    fields.sort(key=lambda entry: (entry[1].defines != STAGE, entry[1].uses != STAGE))
    return _Plan(is_name, marks, fields)


def collect(root: Node, shape: Shape) -> list[Name]:
    """This runs on every document, so it goes only where the schema has names."""
    names: list[Name] = []
    _visit(names, root, ABSENT, "", shape, None, frozenset())
    return names


def _visit(
    names: list[Name],
    node: Node,
    parent: Node,
    key: str,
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
        names.append(Name(node, parent, key, shape, stage, marks))
        return names[-1]
    if type(node) is not MapNode:
        for item in node.items if shape.item.has_names else ():
            _visit(names, item, node, key, shape.item, stage, marks)
    elif fields:
        # An output that is used belongs to the stage named beside it.
        beside = None
        for key, field in fields:
            child = node.fields.get(key)
            around = beside if field.uses == OUTPUT else stage
            name = _visit(names, child, node, key, field, around, marks) if child else None
            if field.defines == STAGE:
                stage = name
            elif field.uses == STAGE:
                beside = name
    elif shape.keys.has_names:
        for child in node.fields.values():
            _visit(names, child.label, node, key, shape.keys, stage, marks)
            _visit(names, child, node, key, shape.others, stage, marks)
    return None
