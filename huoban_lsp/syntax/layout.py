"""The text around nodes that an edit must keep: comments, anchors, tags and blank lines."""

from collections.abc import Iterator

from huoban_lsp.patterns import regex
from huoban_lsp.syntax.tree import BLOCK, Node
from huoban_lsp.text import Span, line_end, line_start, next_line

_LONGEST_PROPERTIES = 1000
_COLON = regex(r"\s*:")
_COMMENT = regex(r"(?<!\S)#[^\r\n]*")
_PROPERTIES = regex(r"(?:(?<![^\s\[{,])[&!][^\s,\[\]{}]*+\s*+)+\Z")
_BLANK_LINES = regex(r"(?:(?>\r\n|\r|\n)(?:[ \t]*+(?=[\r\n])|[ \t]++\Z))*")


def token(node: Node, text: str) -> Span:
    """The part of a node to underline: at most its first line, and never nothing."""
    if node.start == node.end:
        if node.key:
            return token(node.key, text)
        # An empty key has only the colon after it, and an empty item only the dash before it.
        at = node.start if text.startswith(":", node.start) else max(0, node.start - 1)
        return Span(at, min(len(text), at + 1))
    if node.style == BLOCK and node.anchor is None and node.label is not node:
        return token(node.label, text)
    return Span(node.start, line_end(text, node.start, node.end))


def colon_end(text: str, key: Node) -> int:
    colon = _COLON.match(text, key.end)
    return colon.end() if colon else key.end


def properties_start(text: str, node: Node) -> int:
    """Where a node begins, counting any anchor and tag before it."""
    limit = max(colon_end(text, node.key) if node.key else 0, node.start - _LONGEST_PROPERTIES)
    # What looks like an anchor on an earlier line may be the end of a comment.
    if node.key is None or "#" in text[limit : node.start]:
        limit += line_start(text[limit : node.start], node.start - limit)
    found = _PROPERTIES.search(text[limit : node.start])
    return limit + found.start() if found else node.start


def written(text: str, node: Node) -> str:
    """A node's text, with its anchor and tag."""
    return text[properties_start(text, node) : node.end]


def spellings(text: str, collection: Node) -> dict[tuple[str, str], str]:
    """How each alias and one-line scalar in a collection is written, by its key and its `repr`."""
    found: dict[tuple[str, str], str] = {}
    for child in () if collection.anchor else collection.children:
        if not (child.anchor or type(child) is Node):
            found.update(spellings(text, child))
        elif child.start < child.end and (spelling := written(text, child)).isprintable():
            found[child.key.text if child.key else "", repr(child.data)] = spelling
    return found


def is_block_scalar(node: Node) -> bool:
    return node.anchor is None and node.style in ("|", ">")


def last_leaf(node: Node) -> Node:
    """The node that a block collection ends with."""
    while node.style == BLOCK and node.anchor is None:
        ending = [child for child in node.children if child.end == node.end]
        if not ending:
            break
        node = ending[-1]
    return node


def owns_blank_lines(text: str, node: Node) -> bool:
    """Whether blank lines after a node are part of a value, as they are after `|+`."""
    leaf = last_leaf(node)
    if not is_block_scalar(leaf):
        return False
    return "+" in text[leaf.start : leaf.start + 3] or leaf.text.rstrip("\n")[-1:].isspace()


def after_blank_lines(text: str, offset: int) -> int:
    """The end of the last blank line below the line of `offset`, or else of that line."""
    blank = _BLANK_LINES.match(text, line_end(text, offset))
    assert blank
    return blank.end()


def last_line_end(text: str, node: Node) -> int:
    """The end of the last line that belongs to a node."""
    if owns_blank_lines(text, node):
        return after_blank_lines(text, node.end)
    return line_end(text, node.end)


def comments(text: str, span: Span, node: Node | None = None) -> list[str]:
    """The comments in a span. Any scalar in the span must be `node` or lie inside it."""
    if text.find("#", *span) < 0:
        return []
    found: list[str] = []
    start = span.start
    for scalar in sorted(_scalars(text, node) if node else ()):
        if span.start <= scalar.start <= span.end:
            found += _COMMENT.findall(text, start, scalar.start)
            start = scalar.end
    return found + _COMMENT.findall(text, start, span.end)


def _scalars(text: str, node: Node) -> Iterator[Span]:
    if is_block_scalar(node):
        yield Span(min(node.end, next_line(text, node.start)), node.end)
    elif node.anchor or type(node) is Node:
        yield Span(node.start, node.end)
    else:
        for child in node.children:
            if child.key:
                yield Span(child.key.start, child.key.end)
            yield from _scalars(text, child)
