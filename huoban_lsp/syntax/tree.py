"""The nodes of a parsed document, and the problems met on the way.

Nodes do not point to their parents, so a replaced tree is freed without the cycle collector.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from huoban_lsp.findings import Finding
from huoban_lsp.i18n import _
from huoban_lsp.patterns import regex
from huoban_lsp.text import Lines, Span, words_in

MAX_DEPTH = 100
MAX_NODES = 1_000_000

MAX_BYTES = 10 * 1024 * 1024
_MOST_DAMAGE = 300
# In more text than this a name is looked up among the words, since a search for each would not do.
_MOST_SEARCHED = 20_000

BLOCK = "block"
FLOW = "flow"

_VALUE = regex(r": [^\r\n,\]}]*+")
_NOTHING_BETWEEN = regex(r"(?:[\s,]|#[^\r\n]*+)*+")


class Node:
    """A scalar, and the base of the two collections. `data` is the node as plain JSON data.

    `style` is "" for a plain scalar, its first character for any other, or BLOCK or FLOW. A
    mapping's value knows its `key`. An alias has a span of its own, shares the children of its
    `anchor`, and is otherwise the same. Indexing never fails: what is not there is ABSENT.
    """

    __slots__ = ("anchor", "data", "end", "key", "start", "style")

    fields: Mapping[str, Node] = {}
    items: Sequence[Node] = ()

    def __init__(self, start: int, end: int, data: Any, style: str) -> None:
        self.start = start
        self.end = end
        self.data = data
        self.style = style
        self.key: Node | None = None
        self.anchor: Node | None = None

    def __getitem__(self, key: str) -> Node:
        return self.fields.get(key, ABSENT)

    def __contains__(self, key: str) -> bool:
        return key in self.fields

    def __iter__(self) -> Iterator[Node]:
        return iter(self.items)

    @property
    def text(self) -> str:
        """The value if it is a string, else ""."""
        return self.data if type(self.data) is str else ""

    @property
    def origin(self) -> Node:
        """Where the value is written out."""
        return self.anchor or self

    @property
    def label(self) -> Node:
        """The token that stands for this node: its key, or else its first key, or itself."""
        return self.key or next((field.key for field in self.fields.values()), None) or self

    @property
    def children(self) -> Sequence[Node]:
        return self.items or list(self.fields.values())


class MapNode(Node):
    __slots__ = ("fields",)
    fields: dict[str, Node]


class ListNode(Node):
    __slots__ = ("items",)
    items: list[Node]


class _Absent(Node):
    def __bool__(self) -> bool:
        return False


ABSENT: Node = _Absent(0, 0, None, "")


class Unreadable(Exception):
    """The document cannot be read at all. `problem` says why."""

    def __init__(self, problem: Finding) -> None:
        self.problem = problem


def too_deep(offset: int) -> Unreadable:
    message = _("Nesting is deeper than the limit of {limit} levels.").format(limit=MAX_DEPTH)
    return Unreadable(Finding("limit-exceeded", offset, offset + 1, message))


def too_many_nodes(offset: int) -> Unreadable:
    message = _("With aliases expanded, this file has more than the limit of {limit} nodes.")
    return Unreadable(
        Finding("limit-exceeded", offset, offset + 1, message.format(limit=f"{MAX_NODES:,}"))
    )


def too_many_bytes(offset: int) -> Unreadable:
    message = _("With aliases expanded, this file is larger than the limit of 10 MB.")
    return Unreadable(Finding("limit-exceeded", offset, offset + 1, message))


@lru_cache(maxsize=1)
def _lines(text: str) -> Lines:
    """Cached, because the documents of a file share its text."""
    return Lines(text)


class Tree:
    """One document of a file. `damage` is the text that was left out of `root`, or guessed at.

    `is_misaligned` says that an indent or a bracket is wrong. Which one cannot be known, so
    any entry may have ended up in the wrong collection. `parsed_text` is what the parser saw after
    recovery, kept only while the nodes can be reused for the next edit. `alias_bytes` is how much
    longer the text would be with its aliases written out.
    """

    __slots__ = (
        "_doubtful_words",
        "_ordered",
        "_words",
        "alias_bytes",
        "aliases",
        "damage",
        "end",
        "is_misaligned",
        "parsed_text",
        "problems",
        "root",
        "size",
        "start",
        "text",
    )

    def __init__(self, text: str, start: int, end: int) -> None:
        self.text = text
        self.start = start
        self.end = end
        self.root = ABSENT
        self.size = 0
        self.alias_bytes = 0
        self.parsed_text: str | None = None
        self.is_misaligned = False
        self.problems: list[Finding] = []
        self.damage: list[Span] = []
        self.aliases: list[Node] = []
        # These are filled on demand, once the tree is whole.
        self._ordered: dict[Node, list[Node]] | None = None
        self._words: set[str] | None = None
        self._doubtful_words: set[str] | None = None

    def give_up(self, problem: Finding) -> None:
        self.root = ABSENT
        self.problems = [problem]
        self.damage = [Span(self.start, self.end)]
        self.aliases = []

    def repeat(self, mapping: Node, key: Node, value: Node) -> None:
        """Drops an entry with a duplicate key. Several in a row get one finding."""
        recent = (
            span for span in self.damage[:50] + self.damage[-1:] if span.start > mapping.start
        )
        in_a_run = any(s.end <= key.start and self._adjoins(s.end, key.start) for s in recent)
        if not (in_a_run or self.is_misaligned):
            # The key is not quoted: it may be part of a private value.
            line = _lines(self.text).position(mapping[key.data].label.start)[0] + 1
            message = _("This key is already in this mapping, on line {line}.").format(line=line)
            self.problems.append(Finding("duplicate-key", key.start, key.end, message))
        self.add_damage(Span(key.start, value.end))

    def add_damage(self, span: Span) -> None:
        """Records unparsed text. Past a limit, gives up the document with its first problem."""
        self.damage.append(span)
        if len(self.damage) > _MOST_DAMAGE and self.problems:
            raise Unreadable(self.problems[0])

    def overlaps_damage(self, node: Node) -> bool:
        return any(span.start < node.end and node.start < span.end for span in self.damage)

    def may_be_incomplete(self, node: Node) -> bool:
        """Whether damaged text lies in this node or straight after it."""
        return self.is_misaligned or any(
            node.start <= span.end
            and (span.start <= node.end or self._adjoins(node.end, span.start))
            for span in self.damage
        )

    @property
    def doubtful_spans(self) -> list[Span]:
        """The spans that may hold a name which is missing from the tree, or misplaced in it."""
        if not self.is_misaligned:
            return self.damage
        values = _VALUE.finditer(self.text, self.start, self.end)
        return [*self.damage, *(Span(*value.span()) for value in values)]

    def damage_holds(self, text: str) -> bool:
        """Whether `text` is in a damaged or misplaced part. This searches the text every time."""
        if self.is_misaligned and self.text.find(f": {text}", self.start, self.end) >= 0:
            return True
        return any(self.text.find(text, *span) >= 0 for span in self.damage)

    def damage_mentions(self, name: str) -> bool:
        """Like `damage_holds`, but for a whole name, and indexed for many calls."""
        spans = [Span(self.start, self.end)] if self.is_misaligned else self.damage
        if sum(end - start for start, end in spans) <= _MOST_SEARCHED:
            return self.damage_holds(name)
        if self._doubtful_words is None:
            self._doubtful_words = words_in(self.text, self.doubtful_spans)
        return words_in(name) <= self._doubtful_words

    def mentions(self, name: str) -> bool:
        """Whether a name is anywhere in the document's text."""
        if self.end - self.start <= _MOST_SEARCHED:
            return self.text.find(name, self.start, self.end) >= 0
        if self._words is None:
            self._words = words_in(self.text, [Span(self.start, self.end)])
        return words_in(name) <= self._words

    def trail(self, offset: int) -> list[Node]:
        """The nodes from the root down to the one whose text, or key, touches `offset`."""
        trail = [self.root]
        while trail[-1].anchor is None:
            children = self._children_near(trail[-1], offset)
            inside = [c for c in children if offset <= c.end and _entry_start(c) <= offset]
            if not inside:
                break
            trail.append(inside[-1])
        return trail

    def _children_near(self, node: Node, offset: int) -> Sequence[Node]:
        if len(node.items or node.fields) <= 50:
            return node.children
        self._ordered = self._ordered or {}
        if node not in self._ordered:
            # A merge key brings in fields from elsewhere in the text.
            self._ordered[node] = sorted(node.children, key=_entry_start)
        at = bisect_right(self._ordered[node], offset, key=_entry_start)
        return self._ordered[node][max(0, at - 1) : at]

    def _adjoins(self, end: int, start: int) -> bool:
        return bool(_NOTHING_BETWEEN.fullmatch(self.text, end, start))


def _entry_start(child: Node) -> int:
    return (child.key or child).start
