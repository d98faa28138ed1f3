"""The block collections that a new line could continue, whatever its indentation is now."""

from typing import NamedTuple

from huoban_lsp.patterns import regex
from huoban_lsp.syntax.cursor import Step, child_above
from huoban_lsp.syntax.lines import Line, line_at, lines_below
from huoban_lsp.syntax.tree import BLOCK, ListNode, Node, Tree
from huoban_lsp.text import Span, column

_BARE_WORD = regex(r"""[^\s:#"'{\[]*""")


class Level(NamedTuple):
    """A collection, and the column of its entries.

    An `is_empty` one is the value of a `key:` or a dash just above, and `column` is then that of
    the key or the dash. With `has_nested`, the lines below would become a new entry's children.
    """

    path: list[Step]
    column: int
    is_empty: bool = False
    has_nested: bool = False


def new_line(tree: Tree, offset: int) -> tuple[Span, list[Level]] | None:
    """For a line with at most one word: that word, and the levels from the innermost out."""
    text = tree.text
    line = line_at(text, offset)
    if line.is_item or not _BARE_WORD.fullmatch(line.content):
        return None
    word = Span(line.first, line.first + len(line.content))
    if not line.content and offset <= line.first:
        word = Span(offset, offset)
    if not word.start <= offset <= word.end or _is_in_damage(tree, line, offset):
        return None
    below = next(lines_below(text, line), None)
    levels: list[Level] = []
    path = [Step(None, tree.root)]
    while (node := path[-1].node).style == BLOCK and node.anchor is None:
        at = column(text, node.start)
        levels.insert(0, Level(path, at, has_nested=_is_nested(below, node, at)))
        if (child := child_above(text, node, line)) is None:
            return word, levels
        path = [*path, Step(child.key.text if child.key else None, child)]
    if not levels:
        return None
    at = levels[0].column
    if node.start == node.end or node.start >= line.start:
        if node.start > line.end:
            return None
        has_nested = _is_nested(below, node, max(at + 1, word.start - line.start))
        levels.insert(0, Level(path, at, is_empty=True, has_nested=has_nested))
    elif node.style in ("|", ">"):
        if word.start - line.start > at:
            return None
    elif node.end > line.start:
        return None
    return word, levels


def _is_in_damage(tree: Tree, line: Line, offset: int) -> bool:
    """Such as between brackets that opened on an earlier line."""
    return any(span.start < line.start and offset <= span.end for span in tree.damage)


def _is_nested(below: Line | None, collection: Node, at: int) -> bool:
    if below is None or below.indent != at:
        return below is not None and below.indent > at
    return below.is_item and not isinstance(collection, ListNode)
