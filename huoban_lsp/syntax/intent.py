"""What an edit means to change in a document's data, and the data that would follow."""

import json
from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

from huoban_lsp.syntax.tree import ListNode, MapNode, Node


class Raw(NamedTuple):
    """Text that is written as it is, where a scalar would go, and the data that it reads as."""

    text: str
    data: Any = None


class SetValue(NamedTuple):
    """Of a key, this is its new name. With `moves_anchor`, aliases keep the old value."""

    node: Node
    value: Any
    moves_anchor: bool = False


class AddChildren(NamedTuple):
    """Entries for a mapping, or items for a list."""

    node: Node
    added: Any


class RemoveChild(NamedTuple):
    node: Node


class AddDocument(NamedTuple):
    value: Any


class RepairSyntax:
    """The text was misread or not read, so there is no data to compare with."""


REPAIR = RepairSyntax()


def as_data(value: Any) -> Any:
    """`value` as it will be read back."""
    if isinstance(value, Raw):
        return value.data
    if isinstance(value, dict):
        return {key: as_data(item) for key, item in value.items()}
    if isinstance(value, list):
        return [as_data(item) for item in value]
    return value


def is_same_data(one: Any, other: Any) -> bool:
    """Python's own `==` takes `true` for 1, and no NaN for another."""
    return json.dumps(one, sort_keys=True) == json.dumps(other, sort_keys=True)


class Intended:
    """The data of `root` once some intents are met.

    Aliases make one node stand in several places. An intent is stated once for each place that it
    is meant for, and `spilling` are the nodes of those that would reach more.
    """

    def __init__(self, root: Node, intents: Iterable[object]) -> None:
        self._values: dict[Node, SetValue] = {}
        self._added: dict[Node, list[Any]] = {}
        self._removed: set[Node] = set()
        self._stated: Counter[tuple[type, Node]] = Counter()
        self._reached: Counter[tuple[type, Node]] = Counter()
        for intent in intents:
            if isinstance(intent, SetValue | AddChildren | RemoveChild):
                self._note(intent)
        self.data = self._data(root)
        self.spilling = {node for _sort, node in self._reached - self._stated}

    def _note(self, intent: SetValue | AddChildren | RemoveChild) -> None:
        self._stated[type(intent), intent.node] += 1
        if isinstance(intent, SetValue):
            self._values[intent.node] = intent
        elif isinstance(intent, RemoveChild):
            self._removed.add(intent.node)
        elif intent.added not in self._added.setdefault(intent.node, []):
            self._added[intent.node].append(intent.added)

    def _data(self, node: Node) -> Any:
        if intent := self._new_value(node):
            return as_data(intent.value)
        if isinstance(node, MapNode):
            entries = {}
            for name, field in node.fields.items():
                if self._stays(field):
                    renamed = self._new_value(field.label)
                    entries[renamed.value if renamed else name] = self._data(field)
            for added in self._additions(node):
                entries.update(added)
            return entries
        if isinstance(node, ListNode):
            items = [self._data(item) for item in node.items if self._stays(item)]
            return items + [item for added in self._additions(node) for item in added]
        return node.data

    def _new_value(self, node: Node) -> SetValue | None:
        intent = self._values.get(node) or self._values.get(node.origin)
        if intent is None or (intent.moves_anchor and intent.node is not node):
            return None
        self._reached[SetValue, intent.node] += 1
        return intent

    def _stays(self, child: Node) -> bool:
        if child in self._removed:
            self._reached[RemoveChild, child] += 1
        return child not in self._removed

    def _additions(self, collection: Node) -> list[Any]:
        additions = self._added.get(collection.origin, [])
        self._reached[AddChildren, collection.origin] += len(additions)
        return [as_data(added) for added in additions]
