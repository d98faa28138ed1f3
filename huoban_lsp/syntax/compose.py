"""Builds nodes from a YAML parser's events. This loop runs on every keystroke."""

from bisect import bisect_left
from copy import copy
from sys import intern
from typing import Any

from ruamel.yaml import events as yaml

from huoban_lsp.findings import Finding
from huoban_lsp.i18n import _
from huoban_lsp.patterns import regex
from huoban_lsp.syntax import c_parser_limits, tags
from huoban_lsp.syntax.dialect import Dialect
from huoban_lsp.syntax.keys import Keys
from huoban_lsp.syntax.repairs import moved
from huoban_lsp.syntax.scalars import NUMBER_STARTS, WORDS, resolve
from huoban_lsp.syntax.tree import (
    BLOCK,
    FLOW,
    MAX_BYTES,
    MAX_DEPTH,
    ListNode,
    MapNode,
    Node,
    Tree,
    Unreadable,
    too_deep,
    too_many_bytes,
    too_many_nodes,
)
from huoban_lsp.text import Span

_PROPERTIES = regex(r"(?:(?:!<[^>]*+>|[&!][^ \t\r\n,\[\]{}]*+)(?:[ \t\r\n]|#[^\r\n]*+)*+)*+")
_STRIPS = regex(r"[|>][1-9]?-")


def compose(
    tree: Tree,
    dialect: Dialect,
    node_budget: int,
    max_depth: int = MAX_DEPTH,
    offset: int = 0,
    *,
    alias_budget: int = MAX_BYTES,
) -> bool:
    """Fill `tree`, whose text is at `offset` in `dialect`. Raises Doubt, or the parser's error.

    True if each node depends on its own text alone: there was no anchor, no key of another type
    than text, and no problem.
    """
    events = dialect.events(offset, offset + tree.end - tree.start)
    restore, is_exact = dialect.restorer(), dialect.exact
    known = len(tree.problems), len(tree.damage)
    base, text = tree.start, tree.text
    scalar_event, mapping_event = yaml.ScalarEvent, yaml.MappingStartEvent
    sequence_event, mapping_end = yaml.SequenceStartEvent, yaml.MappingEndEvent
    sequence_end = yaml.SequenceEndEvent
    anchors, keys = _Anchors(tree), Keys(tree)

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
            node = Node(base + event.start_mark.index, base + event.end_mark.index, value, style)
            if style or event.anchor or event.ctag is not None:
                _finish_scalar(node, event, text, parent, is_exact=is_exact)
                anchors.define(event.anchor, node, 1)
            elif value in WORDS or value[0] in NUMBER_STARTS:
                node.data = resolve(value)
                # With `? key` and no colon, the parser puts the empty value at the next token.
                if not value and key and parent.style is BLOCK and text[node.start - 1] != ":":
                    node.start = node.end = key.end
            elif fields is not None and key is None:
                # Nearly half of all events are plain keys, which need nothing more.
                node.data = intern(value)
                key = node
                continue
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
                _skip_properties(parent, event, text, is_exact=is_exact)
                anchors.define(event.anchor, parent, None)
            continue
        elif kind is mapping_end or kind is sequence_end:
            node = parent
            # The parser ends a block collection at the next token, past any comments.
            node.end = base + event.end_mark.index if node.style is FLOW else last_end
            parent, key, anchor, size_before = stack.pop()
            if node.style is FLOW and not is_exact:
                c_parser_limits.check_inline(text, node, parent)
            if fields and "<<" in fields:
                _merge(tree, node)
            if anchor:
                anchors.close(anchor, node, size - size_before)
            fields = parent.fields if type(parent) is MapNode else None
        elif kind is yaml.AliasEvent:
            span = Span(base + event.start_mark.index, base + event.end_mark.index)
            if not is_exact:
                c_parser_limits.check_name(text, span.start)
            node, alias_size = anchors.use(event.anchor, span, len(stack))
            size += alias_size
            if anchors.added_bytes > alias_budget and size <= node_budget:
                raise too_many_bytes(span.start)
        else:
            if kind is Finding:
                tree.problems.append(moved(event, base))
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
            if type(name) is not str or name in fields:
                if not keys.add(parent, key, node) and node.start == node.end:
                    # A hole is not a node.
                    last_end, size = key.end, size - 2
            else:
                node.key = key
                fields[name] = node
                parent.data[name] = node.data
            key = None

    tree.size, tree.alias_bytes = size, anchors.added_bytes
    if top.items:
        tree.root = top.items[0]
    is_plain = not (anchors.known or keys.are_unusual)
    return is_plain and known == (len(tree.problems), len(tree.damage))


def _finish_scalar(node: Node, event: Any, text: str, parent: Node, *, is_exact: bool) -> None:
    """Completes a scalar with a style, an anchor or a tag, checking the C parser's reading."""
    if event.anchor or event.ctag is not None:
        _skip_properties(node, event, text, is_exact=is_exact)
        if event.ctag in tags.TYPED or (event.ctag is None and not node.style):
            node.data = resolve(node.data)
    if node.style in ("|", ">"):
        if not is_exact:
            c_parser_limits.check_block_scalar(text, node, node.data)
            # The end of the file ends a line, as a line break would.
            if node.data[-1:] not in ("", "\n") and not _STRIPS.match(text, node.start):
                node.data += "\n"
        node.end = node.start + len(text[node.start : node.end].rstrip(" \t\r\n"))
    elif node.style and not is_exact:
        c_parser_limits.check_inline(text, node, parent)


def _skip_properties(node: Node, event: Any, text: str, *, is_exact: bool) -> None:
    if not is_exact:
        if event.ctag is not None:
            raise c_parser_limits.Doubt
        c_parser_limits.check_name(text, node.start)
    if match := _PROPERTIES.match(text, node.start, node.end):
        node.start = match.end()


def _merge(tree: Tree, mapping: MapNode) -> None:
    merged = mapping.fields["<<"]
    key = merged.label
    sources = merged.items or [merged]
    is_merge = all(isinstance(source, MapNode) for source in sources)
    if key.style or not (is_merge or tree.overlaps_damage(merged)):
        return
    del mapping.fields["<<"], mapping.data["<<"]
    if is_merge:
        message = _("YAML 1.2 has no merge key. It is applied here; other Huoban tools may not.")
        tree.problems.append(Finding("merge-key", key.start, key.end, message))
    for source in sources:
        for name, value in source.fields.items():
            mapping.data[name] = mapping.fields.setdefault(name, value).data


class _Anchors:
    """Each anchor's node, with its size once expanded; None while the node is still open."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.known: dict[str, tuple[Node, int | None]] = {}
        self.heights: dict[Node, int] = {}
        self.lengths: dict[Node, int] = {}
        # The bytes that the aliases add to the text: none, after the first, after the second…
        self.totals = [0]

    @property
    def added_bytes(self) -> int:
        return self.totals[-1]

    def define(self, name: str | None, node: Node, size: int | None) -> None:
        if name:
            self.known[name] = node, size

    def close(self, name: str, node: Node, size: int) -> None:
        if self.known[name][0] is node:
            self.known[name] = node, size

    def use(self, name: str, span: Span, depth: int) -> tuple[Node, int]:
        if name not in self.known:
            if not self.tree.damage_holds(f"&{name}"):
                message = _("No anchor of this name is defined above. If this is text, quote it.")
                self.tree.problems.append(Finding("syntax-error", *span, message))
            self.tree.add_damage(span)
            return Node(*span, None, ""), 1
        anchor, size = self.known[name]
        if size is None:
            message = _("This alias is inside its own anchor. Alias cycles are not allowed.")
            raise Unreadable(Finding("limit-exceeded", *span, message))
        if depth + self._height(anchor) > MAX_DEPTH:
            raise too_deep(span.start)
        alias = copy(anchor)
        alias.start, alias.end, alias.key, alias.anchor = *span, None, anchor
        self.totals.append(self.added_bytes + self._length(anchor) - (span.end - span.start))
        self.tree.aliases.append(alias)
        return alias, size

    def _length(self, anchor: Node) -> int:
        """The bytes of its text, with the aliases in it written out."""
        if anchor not in self.lengths:
            first, last = (
                bisect_left(self.tree.aliases, offset, key=lambda alias: alias.start)
                for offset in (anchor.start, anchor.end)
            )
            written = self.tree.text[anchor.start : anchor.end].encode(errors="replace")
            self.lengths[anchor] = len(written) + self.totals[last] - self.totals[first]
        return self.lengths[anchor]

    def _height(self, node: Node) -> int:
        node = node.origin
        if type(node) is Node:
            return 0
        if node not in self.heights:
            self.heights[node] = 1 + max(map(self._height, node.children), default=0)
        return self.heights[node]
