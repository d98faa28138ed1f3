"""Builds nodes from a YAML parser's events. This loop runs on every keystroke."""

import re
from collections.abc import Callable, Iterable
from copy import copy
from sys import intern
from typing import Any

from ruamel.yaml import events as yaml

from huoban_lsp.i18n import _
from huoban_lsp.syntax.scalars import SPECIAL_STARTS, resolve
from huoban_lsp.syntax.tree import (
    BLOCK,
    FLOW,
    MAX_DEPTH,
    ListNode,
    MapNode,
    Node,
    Problem,
    Tree,
    Unreadable,
    too_deep,
    too_many_nodes,
)
from huoban_lsp.text import Span

_PROPERTIES = re.compile(r"(?:[&!][^\s,\[\]{}]*+(?:\s|#[^\r\n]*+)*+)*+")
_BLOCK_HEADER = re.compile(
    _PROPERTIES.pattern + r"[|>](?P<indicators>[-+0-9]*+)[^\r\n]*+(?P<blank>\r?\n ++\Z)?"
)
_TYPED_TAGS = frozenset(f"tag:yaml.org,2002:{name}" for name in ("int", "float", "bool", "null"))


def compose(
    tree: Tree,
    events: Iterable[Any],
    restore: Callable[[str], str] | None,
    node_budget: int,
    max_depth: int = MAX_DEPTH,
) -> bool:
    """Fill `tree`. `restore` brings back the characters that were hidden from the parser.

    True if each node depends on its own text alone: there was no anchor and no problem.
    """
    known = len(tree.problems), len(tree.damage)
    base, text = tree.start, tree.text
    scalar_event, mapping_event = yaml.ScalarEvent, yaml.MappingStartEvent
    sequence_event, mapping_end = yaml.SequenceStartEvent, yaml.MappingEndEvent
    sequence_end = yaml.SequenceEndEvent
    anchors = _Anchors(tree)

    # The open collection, its pending key and its last node, under a list that takes the root.
    top = ListNode(base, base, [], BLOCK)
    top.items = []
    parent: Any = top
    fields: dict[str, Node] | None = None
    key: Node | None = None
    stack: list[tuple[Any, Node | None, str | None, int]] = []
    last_end = size = 0
    node: Any

    for event in events:
        kind = type(event)
        if kind is scalar_event:
            size += 1
            value, style = event.value, event.style or ""
            if restore:
                value = restore(value)
            if (style == "|" or style == ">") and not value.endswith("\n"):
                value = _end_last_line(value, tree, base + event.start_mark.index)
            node = Node(base + event.start_mark.index, base + event.end_mark.index, value, style)
            if fields is not None and key is None:
                node.data = intern(value)
                # Nearly half of all events are plain keys, which need nothing more.
                if not (style or event.anchor) and event.ctag is None:
                    key = node
                    continue
            elif not style and value[:1] in SPECIAL_STARTS:
                node.data = resolve(value)
            elif style == "|" or style == ">":
                node.end = node.start + len(text[node.start : node.end].rstrip(" \t\r\n"))
            if event.anchor or event.ctag is not None:
                _skip_properties(node, text)
                if event.ctag is not None and (fields is None or key is not None):
                    node.data = resolve(value) if str(event.tag) in _TYPED_TAGS else value
                anchors.define(event.anchor, node, 1)
        elif kind is mapping_event or kind is sequence_event:
            start = base + event.start_mark.index
            if len(stack) >= max_depth:
                raise too_deep(start)
            stack.append((parent, key, event.anchor, size))
            size += 1
            style, key = FLOW if event.flow_style else BLOCK, None
            if kind is mapping_event:
                parent = MapNode(start, len(text), {}, style)
                parent.fields = fields = {}
            else:
                parent = ListNode(start, len(text), [], style)
                parent.items, fields = [], None
            if event.anchor or event.ctag is not None:
                _skip_properties(parent, text)
                anchors.define(event.anchor, parent, None)
            continue
        elif kind is mapping_end or kind is sequence_end:
            node = parent
            # The parser ends a block collection at the next token, past any comments.
            node.end = base + event.end_mark.index if node.style is FLOW else last_end
            parent, key, anchor, size_before = stack.pop()
            if fields and "<<" in fields:
                _merge(tree, node)
            if anchor:
                anchors.close(anchor, node, size - size_before)
            fields = parent.fields if type(parent) is MapNode else None
        elif kind is yaml.AliasEvent:
            span = Span(base + event.start_mark.index, base + event.end_mark.index)
            node, alias_size = anchors.use(event.anchor, span, len(stack))
            size += alias_size
        else:
            continue

        last_end = node.end
        if size > node_budget:
            raise too_many_nodes(node.start)
        if fields is None:
            parent.items.append(node)
            parent.data.append(node.data)
        elif key is None:
            key = node
        else:
            name = key.data
            if type(name) is not str or key.start == key.end:
                _drop_entry(tree, key, node)
                # A hole is not a node, and the parser puts its empty value at the next token.
                if node.start == node.end:
                    last_end, size = key.end, size - 2
            elif name in fields:
                tree.repeat(parent, key, node)
            else:
                node.key = key
                fields[name] = node
                parent.data[name] = node.data
            key = None

    tree.size = size
    if top.items:
        tree.root = top.items[0]
    return not anchors.known and known == (len(tree.problems), len(tree.damage))


def _end_last_line(value: str, tree: Tree, start: int) -> str:
    """In a block scalar the end of the file ends a line, as a line break would."""
    header = _BLOCK_HEADER.match(tree.text, start, tree.end)
    if not header or "-" in header["indicators"]:
        return value
    keeps_a_blank_line = "+" in header["indicators"] and header["blank"]
    return value + "\n" if value or keeps_a_blank_line else value


def _skip_properties(node: Node, text: str) -> None:
    if match := _PROPERTIES.match(text, node.start, node.end):
        node.start = match.end()


def _drop_entry(tree: Tree, key: Node, value: Node) -> None:
    """An entry whose key is no text: either a hole left by recovery, or a mistake."""
    if not any(span.start <= key.start <= span.end for span in tree.damage):
        start = key.start - (key.start == key.end)
        tree.problems.append(Problem("syntax-error", start, key.end, _("A key must be text.")))
        tree.add_damage(Span(start, value.end))


def _merge(tree: Tree, mapping: MapNode) -> None:
    merged = mapping.fields["<<"]
    key = merged.label
    sources = merged.items or [merged]
    if key.style:
        return
    del mapping.fields["<<"], mapping.data["<<"]
    if all(isinstance(source, MapNode) for source in sources):
        message = _("YAML 1.2 has no merge key. It is applied here; other Huoban tools may not.")
        tree.problems.append(Problem("merge-key", key.start, key.end, message))
    elif not tree.overlaps_damage(merged):
        message = _("A merge key takes a mapping, or a list of mappings.")
        tree.problems.append(Problem("syntax-error", key.start, key.end, message))
        tree.add_damage(Span(key.start, merged.end))
    for source in sources:
        for name, value in source.fields.items():
            mapping.data[name] = mapping.fields.setdefault(name, value).data


class _Anchors:
    """Each anchor's node, with its size once expanded; None while the node is still open."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.known: dict[str, tuple[Node, int | None]] = {}
        self.heights: dict[Node, int] = {}

    def define(self, name: str | None, node: Node, size: int | None) -> None:
        if name:
            self.known[name] = node, size

    def close(self, name: str, node: Node, size: int) -> None:
        if self.known[name][0] is node:
            self.known[name] = node, size

    def use(self, name: str, span: Span, depth: int) -> tuple[Node, int]:
        if name not in self.known:
            if not self.tree.damage_mentions(f"&{name}"):
                message = _("No anchor of this name is defined above. If this is text, quote it.")
                self.tree.problems.append(Problem("syntax-error", *span, message))
            self.tree.add_damage(span)
            return Node(*span, None, ""), 1
        anchor, size = self.known[name]
        if size is None:
            message = _("This alias is inside its own anchor. Alias cycles are not allowed.")
            raise Unreadable(Problem("limit-exceeded", *span, message))
        if depth + self._height(anchor) > MAX_DEPTH:
            raise too_deep(span.start)
        alias = copy(anchor)
        alias.start, alias.end, alias.key, alias.anchor = *span, None, anchor
        self.tree.aliases.append(alias)
        return alias, size

    def _height(self, node: Node) -> int:
        node = node.origin
        if type(node) is Node:
            return 0
        if node not in self.heights:
            self.heights[node] = 1 + max(map(self._height, node.children), default=0)
        return self.heights[node]
