"""Where a cursor is in a document, whether or not its line can be parsed."""

import re
from itertools import islice
from typing import NamedTuple

from huoban_lsp.patterns import regex
from huoban_lsp.syntax.brackets import BracketReader
from huoban_lsp.syntax.lines import QUOTED, Line, line_at, lines_below
from huoban_lsp.syntax.tree import ABSENT, BLOCK, FLOW, ListNode, MapNode, Node, Tree, Unreadable
from huoban_lsp.text import Span, column

_TIGHT_ENTRY = regex(r"(?P<key>[A-Za-z]+):(?!/)")
_BLOCK_WORD = regex(rf"{QUOTED}|(?:[^\s\#]|(?<=\S)\#|[ ]+(?=[^\s\#]))*", re.VERBOSE)
_WORD_BEFORE = regex(r"""["']?[^\s,:{}\[\]"']*\Z""")
_WORD_AFTER = regex(r"""[^\s,:{}\[\]"']*""")
_COMMENT = regex(rf"""(?:{QUOTED}|[^\#]|(?<=\S)\#)*+\#""", re.VERBOSE)
_TO_LINE_END = regex(r"#[^\r\n]*")
_NEXT = regex(r"(?:\s|#[^\r\n]*+)*+(.?)")


class Step(NamedTuple):
    """Into a field, or with no key into an item. The node is ABSENT if it is not written yet."""

    key: str | None
    node: Node


class Cursor(NamedTuple):
    """`path` leads from the root to a place, and `word` is the text that is being typed there.

    Unless it is `a_value`, the word may also be a key of a mapping at that place. `before` and
    `after` are the punctuation that a whole entry needs around it here.
    """

    path: list[Step]
    word: Span
    a_value: bool
    in_flow: bool = False
    has_colon: bool = False
    has_nested: bool = False
    before: str = ""
    after: str = ""
    comma_at: int | None = None


def locate(tree: Tree, offset: int) -> Cursor | None:
    """The cursor's place in the document. None in a comment or prose, or where nothing can go."""
    text = tree.text
    line = line_at(text, offset)
    if _COMMENT.match(text, line.start, offset):
        return None
    if tree.root.style == FLOW:
        return _in_flow(tree, [Step(None, tree.root)], offset) if offset > tree.root.start else None
    # Brackets that opened on an earlier line may have been taken out by recovery.
    earlier = (s for s in tree.damage if s.start < line.start and offset <= s.end)
    if damage := next(earlier, None):
        line = line_at(text, damage.start)
    elif line.is_blank or offset < line.first:
        if not line.is_blank:
            return None
        line = Line(line.start, offset, offset, line.end, "")
    path = _descend(tree, line)
    if path is None:
        return None
    if path[-1].node.style == FLOW and path[-1].node.start < line.start:
        return _in_flow(tree, path, offset) if offset < path[-1].node.end else None
    for _dash in range(text.count("-", line.first, line.body)):
        later = (item for item in path[-1].node if item.start >= line.first)
        items = (item for item in islice(later, 1) if _entry_start(text, item) < line.end)
        path.append(Step(None, next(items, ABSENT)))
    return _on_line(tree, path, line, offset) if offset >= line.body else None


def _descend(tree: Tree, line: Line) -> list[Step] | None:
    """Follow the indentation down to the collection that the line is an entry of."""
    text = tree.text
    path = [Step(None, tree.root)]
    while (node := path[-1].node).style == BLOCK and node.anchor is None:
        at = column(text, node.start)
        if at > line.indent:
            return None
        if at == line.indent and (isinstance(node, ListNode) or not line.is_item):
            return path
        if (child := child_above(text, node, line)) is None:
            return None
        path.append(Step(child.key.text if child.key else None, child))
    is_prose = node.start < min(node.end, line.start) and node.style != FLOW
    return None if is_prose else path


def child_above(text: str, collection: Node, line: Line) -> Node | None:
    """The last entry of a block collection that starts above the line."""
    above = (
        child
        for child in reversed(collection.children)
        if collection.start <= _entry_start(text, child) < line.start
    )
    return next(above, None)


def _entry_start(text: str, child: Node) -> int:
    return child.key.start if child.key else text.rfind("-", 0, child.start)


def _on_line(tree: Tree, path: list[Step], line: Line, offset: int) -> Cursor | None:
    text, start = tree.text, line.body
    entry = line.entry or _TIGHT_ENTRY.match(line.content)
    if entry:
        key = entry["key"].rstrip()
        if offset <= start + len(key):
            return Cursor(path, Span(start, start + len(key)), a_value=False, has_colon=True)
        if offset <= text.index(":", start + len(key)):
            return None
        name = key[1:-1] if key[0] in "\"'" else key
        path.append(Step(name, path[-1].node[name]))
        start += entry.end()
    if text.startswith(("[", "{"), start):
        return _in_brackets(tree, path, line, start, offset) if offset > start else None
    word = _BLOCK_WORD.match(text, start, line.end)
    assert word
    if not word[0] and offset <= line.end:
        span = Span(offset, offset)
    elif word.start() <= offset <= word.end():
        span = Span(*word.span())
    else:
        return None
    below = next(lines_below(text, line), None)
    at = span.start - line.start
    nested = below is not None and (below.indent > at or (below.indent == at and below.is_item))
    before = " " if span.start > line.first and text[span.start - 1] in ":-" else ""
    after = " " if text.startswith("#", span.end) else ""
    return Cursor(path, span, bool(entry), has_nested=nested, before=before, after=after)


def _in_brackets(
    tree: Tree, path: list[Step], line: Line, start: int, offset: int
) -> Cursor | None:
    node = path[-1].node
    if node.start != start or node.style != FLOW:
        end = max((s.end for s in tree.damage if s.start <= start <= s.end), default=line.end)
        try:
            node = BracketReader(Tree(tree.text, start, max(end, offset)), start).root
        except Unreadable:
            return None
        path[-1] = path[-1]._replace(node=node)
    return _in_flow(tree, path, offset) if _holds(tree.text, node, offset) else None


def _is_open(text: str, node: Node) -> bool:
    closer = "}" if isinstance(node, MapNode) else "]"
    last = node.children[-1:]
    shared = bool(last) and last[0].style == FLOW and last[0].end == node.end
    return shared or text[node.end - 1] != closer


def _holds(text: str, node: Node, offset: int) -> bool:
    if node.style != FLOW or node.anchor or offset <= node.start:
        return False
    return offset < node.end or (offset == node.end and _is_open(text, node))


def _in_flow(tree: Tree, path: list[Step], offset: int) -> Cursor | None:
    text = tree.text
    while child := next((c for c in path[-1].node.children if _holds(text, c, offset)), None):
        path.append(Step(child.key.text if child.key else None, child))
    holder = path[-1].node
    if not _holds(text, holder, offset):
        return None
    word = _flow_word(tree, holder, offset)
    gap_start, gap = _gap_before(text, holder, word)
    previous = gap_start + len(gap.rstrip()) - 1
    match = _NEXT.match(text, word.end)
    following = match[1] if match else ""
    is_value = text[previous] == ":" and isinstance(holder, MapNode)
    if is_value:
        fields = (field for field in reversed(holder.children) if field.label.end <= previous)
        if (field := next(fields, None)) is None:
            return None
        if following == ":" and "\n" in text[previous : word.start]:
            is_value = False
        else:
            path.append(Step(field.label.text, field))
    elif isinstance(holder, ListNode):
        touched = (item for item in holder if item.start <= offset <= item.end)
        path.append(Step(None, next(touched, ABSENT)))

    after = "" if following in (",", "}", "]", ":") else ","
    if closers := _closers(text, path, word):
        after = closers + (after if path[0].node.style == FLOW else "")
    last = max((c.end for c in holder.children if c.end <= word.start), default=None)
    lacks_comma = not is_value and last is not None and "," not in gap
    return Cursor(
        path,
        word,
        a_value=is_value or isinstance(holder, ListNode),
        in_flow=True,
        has_colon=following == ":",
        before=" " if previous + 1 == word.start and is_value else "",
        after=after,
        comma_at=last if lacks_comma else None,
    )


def _gap_before(text: str, holder: Node, word: Span) -> tuple[int, str]:
    """Where the last key or value before the word ends, and the text since, less its comments."""
    tokens = (node for child in holder.children for node in (child.key or child, child))
    ends = (node.end for node in tokens if node.start < node.end <= word.start)
    start = max(ends, default=holder.start + 1)
    return start, _TO_LINE_END.sub(lambda comment: " " * len(comment[0]), text[start : word.start])


def _closers(text: str, path: list[Step], word: Span) -> str:
    """The brackets that a line being typed has opened and that nothing closes."""
    line = line_at(text, word.start)
    nodes = [step.node for step in path if step.node.style == FLOW and step.node.start < word.start]
    if text[word.end : line.end].strip() or not _is_open(text, nodes[0]):
        return ""
    opened = (node for node in reversed(nodes) if node.start >= line.start)
    return "".join("}" if isinstance(node, MapNode) else "]" for node in opened)


def _flow_word(tree: Tree, holder: Node, offset: int) -> Span:
    text, line = tree.text, line_at(tree.text, offset)
    for child in holder.children:
        for node in (child.key or child, child):
            whole = (
                type(node) is Node and line.start <= node.start <= offset <= node.end <= line.end
            )
            # An open quote runs on to the next one, and then no delimiter follows.
            if whole and node.start < node.end and text[node.end : node.end + 1] in " \r\n,:}]":
                return Span(node.start, node.end)
    before = _WORD_BEFORE.search(text, max(line.start, offset - 200), offset)
    after = _WORD_AFTER.match(text, offset, line.end)
    assert before and after
    start, end = before.start(), after.end()
    if text[start : start + 1] in ("'", '"') and start < offset:
        if start > line.start and text[start - 1] not in " \t,:{[":
            start = text.rfind(text[start], line.start, start)
            return Span(max(start, line.start), offset)
        end += text.startswith(text[start], end)
    return Span(start, end)
