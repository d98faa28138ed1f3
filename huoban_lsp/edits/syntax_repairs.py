"""Judges a repair of broken syntax, which has no earlier data to be compared with."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from huoban_lsp.patterns import regex
from huoban_lsp.project.document import Document, File
from huoban_lsp.project.source import from_text
from huoban_lsp.schema import catalog
from huoban_lsp.schema.shape import Shape
from huoban_lsp.schema.walk import along
from huoban_lsp.syntax.layout import is_block_scalar, last_leaf
from huoban_lsp.syntax.tree import MapNode, Node
from huoban_lsp.text import Cover, Edit, Shift, Span, line_end, line_start

_MAPPING_AHEAD = regex(r"\s*?(?:[{#&*!\r\n]|\Z)")
_LONGEST_KEY = 50
_LAST_WORD = regex(r"""(\w++)["']?\Z""")
_SYNTAX_RULES = ("syntax-error", "full-width-punctuation")


def syntax_errors(documents: Iterable[Document]) -> list[int]:
    """The offset of each syntax error. Some parse as valid YAML, and only the schema finds them."""
    starts: list[int] = []
    for document in documents:
        starts += (problem.start for problem in document.tree.problems)
        starts += (f.start for f in document.verdict.findings if f.rule in _SYNTAX_RULES)
    return starts


def is_sound_repair(document: Document, edits: Sequence[Edit], text: str) -> bool:
    """Whether the mistake is gone, no comment is, and the other lines read as before.

    `text` is the document's new text, and the offsets of `edits` count from its start.
    """
    file, tree = document.file, document.tree
    if text.count("#") < tree.text.count("#", tree.start, tree.end):
        return False
    after = from_text(file.path, text, is_json=file.is_json).documents
    shift = Shift(edits)
    lines = {line_start(text, shift(edit.start)) for edit in edits}
    left = syntax_errors(after)
    is_fewer = len(left) < len(syntax_errors([document]))
    # Mending a line can uncover mistakes in those under it.
    if not after or not (is_fewer or lines.isdisjoint(line_start(text, at) for at in left)):
        return False

    repaired = Cover(Span(start, line_end(text, start)) for start in lines)
    # Inside an edit, an offset has no place to be shifted to.
    old = tree.text[tree.start : tree.end]
    rewritten = Cover(Span(edit.start, line_end(old, edit.start, edit.end)) for edit in edits)
    now = {node.start: node.data for other in after for node in _leaves(other.root)}
    for node in _leaves(tree.root):
        start, end = node.start - tree.start, node.end - tree.start
        span = Span(shift(start), shift(end))
        is_repaired = rewritten.touches(start, end) or repaired.touches(*span)
        if not (is_repaired or tree.overlaps_damage(node) or node.start == node.end):
            if repr(now.get(span.start)) != repr(node.data):
                return False
    return True


def _leaves(node: Node) -> Iterator[Node]:
    """Keys, scalars and aliases."""
    if node.anchor or type(node) is Node:
        yield node
        return
    for child in node.children:
        if child.key:
            yield child.key
        yield from _leaves(child)


def may_be_structure(file: File, edit: Edit) -> bool:
    """What `is_structure` needs of a repaired colon that can be told without a parse."""
    if file.is_json or _MAPPING_AHEAD.match(file.text, edit.end):
        return True
    key = _LAST_WORD.search(file.text, max(0, edit.start - _LONGEST_KEY), edit.start)
    return key is not None and key[1].lower() in _known_words()


@cache
def _known_words() -> set[str]:
    return {word.lower() for word in catalog.vocabulary()}


def is_structure(document: Document, offset: int) -> bool:
    """Whether the punctuation repaired at `offset` has turned out to be syntax, and not prose."""
    trail = document.tree.trail(offset)
    node = trail[-1]
    if document.file.is_json:
        return type(node) is not Node or not node.start < offset < node.end
    if node.key is None or node.key.end != offset or document.tree.overlaps_damage(node.key):
        return False
    mapping = trail[-2]
    shape = along(document.shape, trail[:-1]).shape
    if shape.keys.uses:
        return isinstance(node, MapNode)
    field = next(
        (s for key, s in shape.fields.items() if key.lower() == node.key.text.lower()), None
    )
    if field is None:
        return False
    # A line of a block scalar that lost its indent can look like a field.
    above = [other for other in mapping.children if other.end <= node.key.start]
    follows_prose = bool(above) and is_block_scalar(last_leaf(above[-1]))
    return not follows_prose or _is_no_sentence(field, node)


def _is_no_sentence(field: Shape, node: Node) -> bool:
    return field.accepts(node.data) and (bool(field.values) or not isinstance(node.data, str))
