"""The nodes of a parsed document, and the problems met on the way.

Nodes do not point to their parents, so a replaced tree is freed without the cycle collector.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from huoban_lsp.findings import Finding
from huoban_lsp.i18n import _
from huoban_lsp.text import Span

MAX_DEPTH = 100
MAX_NODES = 1_000_000

_MOST_DAMAGE = 300

BLOCK = "block"
FLOW = "flow"

_NOTHING_BETWEEN = re.compile(r"(?:[\s,]|#[^\r\n]*+)*+")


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
    """Nothing of a document can be trusted, and one problem says why."""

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


class Tree:
    """One document of a file. `damage` is the text that was left out of `root`, or guessed at.

    `is_misaligned` says that an indent or a bracket is wrong. Which one cannot be known, so
    any entry may have ended up in the wrong collection. `parsed_text` is what the parser saw after
    recovery, kept only while the nodes can be reused for the next edit.
    """

    __slots__ = (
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
        self.parsed_text: str | None = None
        self.is_misaligned = False
        self.problems: list[Finding] = []
        self.damage: list[Span] = []
        self.aliases: list[Node] = []

    def give_up(self, problem: Finding) -> None:
        self.root = ABSENT
        self.problems = [problem]
        self.damage = [Span(self.start, self.end)]
        self.aliases = []

    def repeat(self, mapping: Node, key: Node, value: Node) -> None:
        """Drop an entry whose key the mapping has. A run of them is one lost `-` or `---`."""
        recent = (
            span for span in self.damage[:50] + self.damage[-1:] if span.start > mapping.start
        )
        in_a_run = any(s.end <= key.start and self._adjoins(s.end, key.start) for s in recent)
        if not (in_a_run or self.is_misaligned):
            # The key is not quoted: it may be part of a private value.
            line = self.text.count("\n", 0, mapping[key.data].label.start) + 1
            message = _("This key is already in this mapping, on line {line}.").format(line=line)
            self.problems.append(Finding("duplicate-key", key.start, key.end, message))
        self.add_damage(Span(key.start, value.end))

    def add_damage(self, span: Span) -> None:
        """With so much wrong, the first problem is all that is worth saying."""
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

    def damage_mentions(self, word: str) -> bool:
        """Whether `word` may be a value that did not reach its place in the tree."""
        if self.is_misaligned and self.text.find(f": {word}", self.start, self.end) >= 0:
            return True
        return any(self.text.find(word, *span) >= 0 for span in self.damage)

    def trail(self, offset: int) -> list[Node]:
        """The nodes from the root down to the one whose text, or key, touches `offset`."""
        trail = [self.root]
        while trail[-1].anchor is None:
            children = trail[-1].children
            # They are in the order of the text, unless a merge key brought some in.
            if len(children) > 50 and not self.aliases:
                at = bisect_right(children, offset, key=lambda child: (child.key or child).start)
                children = children[max(0, at - 1) : at]
            inside = [c for c in children if offset <= c.end and (c.key or c).start <= offset]
            if not inside:
                break
            trail.append(inside[-1])
        return trail

    def _adjoins(self, end: int, start: int) -> bool:
        return bool(_NOTHING_BETWEEN.fullmatch(self.text, end, start))
