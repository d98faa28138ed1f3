"""Block YAML seen as indented lines, for text that a parser cannot or did not read."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from huoban_lsp.text import line_end, line_start, next_line

QUOTED = r""" "(?:[^"\\]|\\.)*+" | '(?:[^']|'')*+' """
_LEAD = re.compile(r"( *)((?:-(?: +|$))*)")
_ENTRY = re.compile(
    rf"""(?P<key>{QUOTED}|[^\s"'\[{{\#](?:[^:\#]|:(?=[^ \t])|(?<=\S)\#)*+)
         [ ]*+:(?:[ \t]++|$)(?:[&!]\S*+[ \t]*+)*+""",
    re.VERBOSE,
)
_BLOCK_SCALAR_HEADER = re.compile(r"(?<= )[|>][-+0-9]*+[ \t]*+(?:#[^\r\n]*+)?(?=[\r\n])")


class Line(NamedTuple):
    """`start`, then spaces up to `first`, then any list dashes up to `body`, up to `end`."""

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


def outside_block_scalars(text: str, matches: Iterable[re.Match[str]]) -> Iterator[re.Match[str]]:
    """Those of `matches`, which are in order, that start on a line of YAML and not of prose."""
    headers = _BLOCK_SCALAR_HEADER.finditer(text)
    prose = range(0)
    for match in matches:
        while prose.stop <= match.start():
            if header := next(headers, None):
                if header.start() >= prose.stop:
                    prose = _prose_after(text, line_at(text, header.start()))
            else:
                prose = range(len(text) + 1, len(text) + 1)
        if match.start() not in prose:
            yield match


def _prose_after(text: str, header: Line) -> range:
    at = header.body_column if header.entry else header.indent
    ends = (line.start for line in lines_below(text, header) if line.indent <= at)
    return range(header.end, next(ends, len(text) + 1))
