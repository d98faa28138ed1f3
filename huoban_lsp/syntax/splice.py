"""Builds a document's nodes from those of its previous text, parsing only the list items edited.

The result is exactly that of a whole parse. Where that is not certain, the caller parses it all.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable

from ruamel.yaml.error import MarkedYAMLError

from huoban_lsp.syntax.c_parser_limits import Doubt
from huoban_lsp.syntax.compose import compose
from huoban_lsp.syntax.dialect import Dialect
from huoban_lsp.syntax.lines import line_at, lines_below
from huoban_lsp.syntax.tree import BLOCK, MAX_DEPTH, ListNode, MapNode, Node, Tree, Unreadable
from huoban_lsp.text import Span, column


def splice(tree: Tree, dialect: Dialect, old: Tree, node_budget: int) -> bool:
    """Fills `tree` from `old`, if it can. On success the nodes of `old` have moved to `tree`."""
    if old.parsed_text is None or dialect.has_directives or old.size > node_budget:
        return False
    texts = (
        (old.text[old.start : old.end], tree.text[tree.start : tree.end]),
        (old.parsed_text, dialect.text),
    )
    changes = [_changed(*pair) for pair in texts if pair[0] != pair[1]]
    if changes and tree.start != old.start:
        return False
    if changes:
        change = Span(min(span.start for span in changes), max(span.end for span in changes))
        if not _replace_items(tree, dialect, old, change, node_budget):
            return False
    else:
        _shift([old.root] if old.root else [], tree.start - old.start)
        tree.size = old.size
    tree.root, tree.parsed_text, old.parsed_text = old.root, dialect.text, None
    return True


def _changed(old: str, new: str) -> Span:
    """The part of `old` between what the two have in common at either end."""
    most = min(len(old), len(new))
    head = bisect_left(range(most), True, key=lambda n: not old.startswith(new[: n + 1]))
    tail = bisect_left(range(most - head), True, key=lambda n: not old.endswith(new[-n - 1 :]))
    return Span(head, len(old) - tail)


def _replace_items(tree: Tree, dialect: Dialect, old: Tree, change: Span, node_budget: int) -> bool:
    """Reparses the changed items. Offsets, except in nodes, count from the document's start."""
    text, base = old.parsed_text or "", old.start
    trail = [old.root]
    while isinstance(trail[-1], MapNode) and trail[-1].style == BLOCK:
        before = [f for f in trail[-1].fields.values() if f.label.end <= base + change.start]
        if not before:
            return False
        trail.append(before[-1])
    sequence = trail[-1]
    if not isinstance(sequence, ListNode) or sequence.style != BLOCK:
        return False

    # One more item on each side: an edit of a dash joins or splits its neighbours.
    items, indent = sequence.items, column(text, sequence.start - base)
    first = max(0, bisect_right(items, base + change.start, key=lambda item: item.start) - 2)
    last = bisect_right(items, base + change.end, key=lambda item: item.start) + 1
    edges = [
        line_at(text, text.rfind("-", 0, items[i].start - base))
        for i in (first, last)
        if i < len(items)
    ]
    if any(
        line.indent != indent
        or line.body - line.first != 2
        or not line.content
        or line.content[0] == "#"
        for line in edges
    ):
        return False
    after = edges[1:] or lines_below(text, line_at(text, sequence.end - base))
    start, end = edges[0].start, next((line.start for line in after), len(text))
    if change.start < start or (change.end >= end and end < len(text)):
        return False

    growth = len(dialect.text) - len(text)
    part = Tree(tree.text, tree.start + start, tree.start + end + growth)
    part.damage = tree.damage[:]
    size = old.size - _shift(items[first:last], 0) - 1
    try:
        is_plain = compose(part, dialect, node_budget - size, MAX_DEPTH + 1 - len(trail), start)
    except (MarkedYAMLError, Doubt, Unreadable):
        return False
    new = part.root
    if not (is_plain and isinstance(new, ListNode) and new.style == BLOCK):
        return False
    if column(dialect.text, new.start - tree.start) != indent:
        return False

    old_end = sequence.end
    new_end = old_end + growth if last < len(items) else new.end
    _shift(items[last:], growth)
    items[first:last], sequence.data[first:last] = new.items, new.data
    if first == 0:
        sequence.start = new.start
    for node in trail:
        _shift((f for f in node.fields.values() if f.label.start >= base + end), growth)
        node.end = new_end if node.end == old_end else node.end + growth
    tree.size = size + part.size
    return True


def _shift(nodes: Iterable[Node], by: int) -> int:
    """Move nodes, with their keys and all inside them. Returns how many there are."""
    pending, keys = list(nodes), 0
    for node in pending:
        node.start += by
        node.end += by
        if (key := node.key) is not None:
            key.start += by
            key.end += by
            keys += 1
        if type(node) is not Node:
            pending += node.items or node.fields.values()
    return len(pending) + keys
