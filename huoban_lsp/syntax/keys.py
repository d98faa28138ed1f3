"""Handles keys that are repeated or are not text. In JavaScript every key becomes a string."""

import json
import math
from copy import copy
from decimal import Decimal
from typing import Any

from huoban_lsp.findings import Finding
from huoban_lsp.i18n import _
from huoban_lsp.patterns import regex
from huoban_lsp.syntax.tree import BLOCK, ListNode, MapNode, Node, Tree
from huoban_lsp.text import Span

# Node names a collection by writing it out, in a layout that is sure only for a short, bare one.
_MAX_NAME = 60
_MAX_SOURCE = 1024
_NOT_BARE = regex(r"""[#&*!|>"']|\n[ \t\r]*+\n""")
_BARE_TEXT = regex(r"\w[\w ./-]*")
_COMMENT = regex(r"\s*+#")


class Keys:
    """Adds such entries to their mappings, and sets `are_unusual` once there has been one."""

    def __init__(self, tree: Tree) -> None:
        self.are_unusual = False
        self._tree = tree
        self._meanings: dict[Node, Any] = {}

    def add(self, mapping: MapNode, key: Node, value: Node) -> bool:
        """Adds an entry. False if the key has no name, or marks a line that recovery removed."""
        tree = self._tree
        if type(key.data) is not str:
            if any(span.start <= key.start <= span.end for span in tree.damage):
                self.are_unusual |= value.start < value.end or type(key) is not Node
                return False
            name = _scalar_name(key.data) if type(key) is Node else _collection_name(key, tree.text)
            if name is None:
                message = _("A key must be text.")
                tree.problems.append(Finding("syntax-error", key.start, key.end, message))
                tree.add_damage(Span(key.start, value.end))
                return False
            key = self._named(key, name)
        self.are_unusual = True
        earlier = mapping[key.data].key
        if earlier and self._are_equal(earlier, key):
            tree.repeat(mapping, key, value)
        else:
            value.key = key
            mapping.fields.pop(key.data, None)
            mapping.fields[key.data], mapping.data[key.data] = value, value.data
        return True

    def _named(self, key: Node, name: str) -> Node:
        """A copy of the key with a string as data. Aliases of the key keep its original value."""
        is_scalar = type(key) is Node
        named = copy(key) if is_scalar else Node(key.start, key.end, None, "")
        named.data, self._meanings[named] = name, key.data if is_scalar else key
        return named

    def _are_equal(self, one: Node, other: Node) -> bool:
        """Whether Node sees a duplicate. To it `1` and `"1"` differ, as does any alias."""
        is_same = self._meanings.get(one, one.data) == self._meanings.get(other, other.data)
        return bool(is_same) and not (one.anchor or other.anchor)


def _scalar_name(value: bool | float | None) -> str:
    if value is None:
        return ""
    if isinstance(value, bool) or not math.isfinite(value):
        return json.dumps(value)
    digits = Decimal(repr(value)).normalize()
    return format(digits, "f" if value == 0 or 1e-6 <= abs(value) < 1e21 else "e")


def _collection_name(key: Node, text: str) -> str | None:
    """The string that Node makes of a collection used as a key. None for `{{name}}` too."""
    if key.end - key.start > _MAX_SOURCE or _NOT_BARE.search(text, key.start, key.end):
        return None
    if key.style is BLOCK and _COMMENT.match(text, key.end):
        return None
    name = _write(key, text)
    return name if name and len(name) <= _MAX_NAME else None


def _write(node: Node, text: str) -> str | None:
    if isinstance(node, ListNode):
        opener, closer, parts = "[", "]", [_write(item, text) for item in node.items]
    elif isinstance(node, MapNode):
        opener, closer = "{", "}"
        parts = [_write_entry(value, text) for value in node.fields.values()]
    else:
        source = text[node.start : node.end]
        is_as_written = node.data == source or json.dumps(node.data) == source
        return source if is_as_written and _BARE_TEXT.fullmatch(source) else None
    if None in parts:
        return None
    return f"{opener} {', '.join(filter(None, parts))} {closer}" if parts else opener + closer


def _write_entry(value: Node, text: str) -> str | None:
    key = value.label
    name, written = "" if key.start == key.end else _write(key, text), _write(value, text)
    return None if name is None or written is None else f"{name}: {written}"
