"""Closes the gaps between the C parser, which reads YAML 1.1, and YAML 1.2 as Node reads it.

A character that it would misread is swapped for a private-use one, and swapped back in the value.
Where that is not enough, the document goes to `syntax/reader.py`. Few do, so that module is
imported where it is needed: compiling its patterns would slow every start.
"""

import re
from collections.abc import Callable, Iterator
from heapq import merge
from itertools import groupby, islice
from typing import Any

from ruamel.yaml.cyaml import CParser  # type: ignore[attr-defined]
from ruamel.yaml.error import MarkedYAMLError

from huoban_lsp.patterns import regex
from huoban_lsp.syntax.lines import Line, line_at, lines_above, lines_below
from huoban_lsp.syntax.recovery import ParserError
from huoban_lsp.syntax.tokens import CONTROL, LONE_RETURN
from huoban_lsp.text import line_end

# Line breaks in 1.1 only, and characters that 1.2 allows inside quotes.
_MISREAD = regex("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff\ud800-\udfff]")
# In 1.1 these end a plain scalar in flow style, as in `{url: http://a?b}`.
_INSIDE_PLAIN = regex(r"[:?](?<=[\w/].)(?:(?<=\?)|(?=[^\s,\[\]{}]))")
_CONTROL_BYTES = bytes(code for code in range(32) if CONTROL.match(chr(code)))
_DIRECTIVE = regex(r"(?:[ \t\r\n]|#[^\r\n]*+)*+%")
_PRIVATE_USE = regex("[\U00100000-\U0010fffd]|\\\\U0010[0-9a-fA-F]{4}")

_LOOK_BACK = 200
_MAX_EXCERPTS = 6
# Each costs another pass of the C parser, so past this many the reader is quicker.
_MAX_RESPACED = 8


class Dialect:
    """A document's text as the parser sees it. If `exact`, our own reader parses it."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.has_directives = bool(_DIRECTIVE.match(text))
        self.exact = self.has_directives
        self._hidden: dict[str, str] = {}
        self._respaced = 0
        if not text.isascii() or "\x7f" in text:
            self._hide(_MISREAD)
        if _has_control_character(text):
            self._hide(CONTROL)
        if "\r" in text and "\n" in text:
            self._hide(LONE_RETURN)

    def events(self, start: int = 0, end: int | None = None) -> Iterator[Any]:
        text = self.text[start:end]
        if self.exact:
            from huoban_lsp.syntax import reader

            return reader.read(text, self.restorer())
        return iter(CParser(text).get_event, None)

    def restorer(self) -> Callable[[str], str] | None:
        if not self._hidden:
            return None
        table = {ord(stand_in): original for original, stand_in in self._hidden.items()}
        return lambda value: value if value.isascii() else value.translate(table)

    def probe(self, text: str) -> ParserError | None:
        """The text's first error, if any. With no nodes to build, this is eight times as fast."""
        try:
            if self.exact:
                from huoban_lsp.syntax import reader

                for _event in reader.read(text):
                    pass
            else:
                CParser(text).raw_parse()
        except MarkedYAMLError as error:
            return ParserError.of(error)
        return None

    def become_exact(self) -> None:
        self.exact = True
        for character in ":?":
            if character in self._hidden:
                self.text = self.text.replace(self._hidden[character], character)

    def tolerate(self, failure: ParserError) -> bool:
        """Whether only the C parser fails here. If so, the next attempt works around it."""
        if self.exact:
            return False
        in_flow = "plain scalar" in failure.complaint or "flow" in failure.complaint
        if (
            in_flow
            and self.text.startswith((":", "?"), failure.offset)
            and self._hide(_INSIDE_PLAIN)
        ):
            return True
        from huoban_lsp.syntax import reader

        # It is a real mistake if the reader stops on that line too.
        start = self._start_of_excerpt(failure)
        stop = line_end(self.text, failure.offset)
        if not reader.is_valid_up_to(self.text[start:], stop - start):
            return False
        if not self._respace(failure):
            self.become_exact()
        return True

    def _respace(self, failure: ParserError) -> bool:
        """Put spaces for the tabs of a blank line or a comment that is between two entries."""
        text, line = self.text, line_at(self.text, failure.offset)
        if not line.is_blank or "block scalar" in failure.complaint:
            return False
        if self._respaced == _MAX_RESPACED or not text.startswith("\t", failure.offset):
            return False
        # Node may object to the tab inside a value, or in place of one.
        above, below = next(lines_above(text, line), None), next(lines_below(text, line), None)
        if below and not (below.entry or below.is_item):
            return False
        if above and not above.value and not (below and below.indent > above.body_column):
            return False
        self._respaced += 1
        spaced = text[line.start : line.end].replace("\t", " ")
        self.text = text[: line.start] + spaced + text[line.end :]
        return True

    def _start_of_excerpt(self, failure: ParserError) -> int:
        """A line near the failure from which the C parser fails alike, so that less is reread."""
        text, end = self.text, line_end(self.text, failure.offset)
        line, context = line_at(text, failure.offset), line_at(text, failure.context)
        enclosing = (_enclosing_lines(text, start) for start in dict.fromkeys([line, context]))
        nearest_first = groupby(merge(*enclosing, [context], reverse=True))
        for above in islice((up for up, _same in nearest_first if up != line), _MAX_EXCERPTS):
            again = self.probe(text[above.start : end + 2])
            if again is None or again.complaint != failure.complaint:
                continue
            if above.start + again.offset == failure.offset:
                return above.start if self._is_outside_brackets(above.start) else 0
        return 0

    def _is_outside_brackets(self, offset: int) -> bool:
        before = self.text[:offset]
        is_balanced = all(before.count(left) == before.count(right) for left, right in ("[]", "{}"))
        return is_balanced or self.probe(before) is None

    def _hide(self, pattern: re.Pattern[str]) -> bool:
        found = sorted(set(pattern.findall(self.text)) - self._hidden.keys())
        if found:
            taken = {_code_of(match) for match in _PRIVATE_USE.findall(self.text)}
            taken.update(map(ord, self._hidden.values()))
            free = (chr(code) for code in range(0x100000, 0x110000) if code not in taken)
            self._hidden.update(zip(found, free, strict=False))
        before = self.text
        self.text = pattern.sub(lambda match: self._hidden.get(match[0], match[0]), before)
        return self.text != before


def _has_control_character(text: str) -> bool:
    """Uses `bytes.translate`, which is several times as fast as a pattern."""
    raw = text.encode("ascii", "ignore")
    return len(raw.translate(None, _CONTROL_BYTES)) < len(raw)


def _enclosing_lines(text: str, line: Line) -> Iterator[Line]:
    """The entry or item before this one, and then those that it is nested in."""
    indent = line.indent + 1
    for above in islice(lines_above(text, line), _LOOK_BACK):
        # A list in the column of a key is the value of the key before.
        is_nested = above.indent == line.indent and above.is_item and not line.is_item
        if above.indent < indent and not is_nested:
            indent = above.indent
            yield above


def _code_of(character_or_escape: str) -> int:
    is_escape = len(character_or_escape) > 1
    return int(character_or_escape[2:], 16) if is_escape else ord(character_or_escape)
