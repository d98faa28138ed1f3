"""Walks a document and its schema together."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from huoban_lsp.schema.shape import Shape
from huoban_lsp.syntax.tree import ABSENT, Node
from huoban_lsp.wording import code


class ShapedNode(NamedTuple):
    """`base` is the shape of the node's place, and `shape` is that, narrowed by its data."""

    node: Node
    base: Shape
    shape: Shape
    outer: ShapedNode | None

    @classmethod
    def root(cls, node: Node, shape: Shape) -> ShapedNode:
        return cls(node, shape, shape.narrow(node.data), None)

    def child(self, node: Node) -> ShapedNode:
        return self.step(node.key.text if node.key else None, node)

    def step(self, key: str | None, node: Node) -> ShapedNode:
        """Into a field, or with no key into an item. The node need not be written yet."""
        base = self.shape.child(key)
        return ShapedNode(node, base, base.narrow(node.data), self)

    @property
    def parent(self) -> Node:
        return self.outer.node if self.outer else ABSENT

    @property
    def outwards(self) -> list[ShapedNode]:
        return [self, *self.outer.outwards] if self.outer else [self]

    @property
    def key(self) -> str:
        """The nearest key: that of the node, or of the list that it is in."""
        return self.node.key.text if self.node.key else self.outer.key if self.outer else ""

    @property
    def route(self) -> str:
        """The keys from the root, such as `spec.stages.inputs`."""
        keys = (place.node.key for place in reversed(self.outwards))
        return ".".join(key.text for key in keys if key)

    @property
    def absent_fields(self) -> list[str]:
        return [key for key in self.shape.current_fields if key not in self.node]

    @property
    def private(self) -> bool:
        """Whether the text here may be a secret, which no message repeats."""
        return any(place.shape.get("x-private") for place in self.outwards) or (
            self.route.startswith("spec.inputBindings") and self.node.key is None
        )

    @property
    def shown(self) -> str:
        return "" if self.private else code(self.node.data)


def along(shape: Shape, trail: Sequence[Node]) -> ShapedNode:
    """The last node of a trail from the root."""
    place = ShapedNode.root(trail[0], shape)
    for node in trail[1:]:
        place = place.child(node)
    return place
