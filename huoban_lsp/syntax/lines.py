"""Block YAML seen as indented lines, for text that a parser cannot or did not read."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from huoban_lsp.patterns import regex
from huoban_lsp.text import line_end, line_start, next_line

QUOTED = r""" "(?:[^"\\]|\\.)*+" | '(?:[^']|'')*+' """
_LEAD = regex(r"( *)((?:-(?: +|$))*+)")
_ENTRY = regex(
    rf"""(?P<key>{QUOTED}|[^\s"'\[{{\#](?:[^:\#]|:(?=[^ \t])|(?<=\S)\#)*+)
         [ ]*+:(?:[ \t]++|$)(?:[&!]\S*+[ \t]*+)*+""",
    re.VERBOSE,
)
_BLOCK_SCALAR_HEADER = regex(r"[|>][-+0-9]*+[ \t]*+(?:#[^\r\n]*+)?(?![^\r\n])")


class Line(NamedTuple):
    """One line's offsets: indentation ends at `first`, list dashes at `body`, and text at `end`."""

    start: int
    first: int
    body: int
    end: int
    content: str

    @property
    def indent(self) -> int:
        return self.first - self.start

    @property
    def body_column(self) -> int:
        return self.body - self.start

    @property
    def is_item(self) -> bool:
        return self.body > self.first

    @property
    def is_blank(self) -> bool:
        return not self.is_item and self.content.lstrip(" \t")[:1] in ("", "#")

    @property
    def entry(self) -> re.Match[str] | None:
        """Matches `key: ` with any anchor or tag after it, at the start of `content`."""
        return _ENTRY.match(self.content)

    @property
    def value(self) -> str:
        """What follows the dashes and the key, unless that is only a comment."""
        entry = self.entry
        value = self.content[entry.end() :] if entry else self.content
        return "" if value.startswith("#") else value


def line_at(text: str, offset: int) -> Line:
    start, end = line_start(text, offset), line_end(text, offset)
    lead = _LEAD.match(text, start, end)
    assert lead
    return Line(start, lead.end(1), lead.end(), end, text[lead.end() : end].rstrip(" \t"))


def lines_above(text: str, line: Line) -> Iterator[Line]:
    """The lines of the document that are not blank, nearest first."""
    while line.start > 0 and text[line.start - 1] in "\r\n":
        line = line_at(text, line.start - (2 if text.endswith("\r\n", 0, line.start) else 1))
        if line.indent == 0 and line.content == "---":
            return
        if not line.is_blank:
            yield line


def lines_below(text: str, line: Line) -> Iterator[Line]:
    while line.end < len(text):
        line = line_at(text, next_line(text, line.end))
        if not line.is_blank:
            yield line


class Prose:
    """The offsets, from `start` to `end`, that are in the text of a block scalar."""

    def __init__(self, text: str, start: int, end: int) -> None:
        self._edges: list[int] = []
        for mark in _BLOCK_SCALAR_HEADER.finditer(text, start, end):
            header = line_at(text, mark.start())
            if mark.start() not in self and header.value.startswith(("|", ">")):
                at = header.body_column if header.entry else header.indent
                ends = (line.start for line in lines_below(text, header) if line.indent <= at)
                self._edges += header.end, next(ends, len(text) + 1)

    def __contains__(self, offset: int) -> bool:
        return bisect_right(self._edges, offset) % 2 == 1
