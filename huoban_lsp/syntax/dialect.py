"""Closes the gaps between the C parser, which reads YAML 1.1, and YAML 1.2.

A character that it would misread is swapped for a private-use one, and swapped back in the value.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any

from _ruamel_yaml import CParser
from ruamel.yaml import YAML

from huoban_lsp.syntax.lines import Prose
from huoban_lsp.syntax.recovery import Failure
from huoban_lsp.syntax.scalars import join_surrogates
from huoban_lsp.text import Edit, apply_edits

# Line breaks in 1.1 only, and characters that 1.2 allows inside quotes.
_MISREAD = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff\ud800-\udfff]")
# In 1.1 these end a plain scalar in flow style, as in `{url: http://a?b}`.
_INSIDE_PLAIN = re.compile(
    r"""(?<!["'\]}])(?<!["'] ):(?=[^\s,\[\]{}])|(?<=[^\s,\[{])\?|(?<=[^\s,\[{:-] )\?"""
)
# In 1.1 a tab cannot stand on an empty line, before a comment or after a dash.
_SEPARATING_TABS = re.compile(r"(?<![^\r\n])(?: *+\t[ \t]*+(?![^\r\n#])|[ -]*?-[ ]*+\t[ \t]*+)")
_SURROGATE_ESCAPE = re.compile("[dD][89a-fA-F]")


class Dialect:
    """A document's text as the parser sees it."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.pure = False
        self._hidden: dict[str, str] = {}
        if not text.isascii() or "\x7f" in text:
            self._hide(_MISREAD)

    def events(self, start: int = 0, end: int | None = None) -> Iterator[Any]:
        if self.pure:
            events: Iterator[Any] = YAML(typ="safe", pure=True).parse(self.text[start:end])
            return events
        return iter(CParser(self.text[start:end]).get_event, None)

    def restorer(self) -> Callable[[str], str] | None:
        if not (self._hidden or self.pure):
            return None
        table = {ord(stand_in): original for original, stand_in in self._hidden.items()}
        return lambda value: value if value.isascii() else join_surrogates(value.translate(table))

    def tolerate(self, failure: Failure) -> bool:
        """If this failure may be valid YAML 1.2, arrange for the next attempt to get past it."""
        text, offset, complaint = self.text, failure.offset, failure.complaint
        found = text[offset : offset + 1]
        if found in (":", "?") and ("plain scalar" in complaint or "flow" in complaint):
            return self._hide(_INSIDE_PLAIN) or (
                found == ":" and self._purify("plain" in complaint)
            )
        if found == "\t" and "block scalar" not in complaint:
            prose = Prose(text, 0, len(text))
            tabs = (m for m in _SEPARATING_TABS.finditer(text) if m.start() not in prose)
            self.text = apply_edits(text, (Edit(*m.span(), m[0].replace("\t", " ")) for m in tabs))
            return self.text[offset] != found
        return self._purify(
            ("block scalar" in complaint and found == "\t")
            or ("alphabetic" in complaint and bool(found.strip()))
            or ("escape code" in complaint and bool(_SURROGATE_ESCAPE.match(text, offset)))
        )

    def _purify(self, needed: bool) -> bool:
        """The pure parser knows 1.2, and is fifteen times as slow."""
        first_time = needed and not self.pure
        self.pure |= needed
        return first_time

    def _hide(self, pattern: re.Pattern[str]) -> bool:
        def stand_in(match: re.Match[str]) -> str:
            if match[0] not in self._hidden:
                self._hidden[match[0]] = next(
                    character
                    for character in map(chr, range(0x100000 + 32 * len(self._hidden), 0x10FFFE))
                    if character not in self.text and character not in self._hidden.values()
                )
            return self._hidden[match[0]]

        self.text, count = pattern.subn(stand_in, self.text)
        return count > 0
