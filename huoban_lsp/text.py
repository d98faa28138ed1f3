"""Offsets, lines, columns and encodings. An offset counts code points from the start of a file."""

import json
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from io import StringIO
from itertools import accumulate
from typing import NamedTuple

BOM = "\ufeff"

# Codec and bytes per unit of each way to count columns, by its name in LSP.
_UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}

_WORD = re.compile(r"[\w-]+")


class Span(NamedTuple):
    start: int
    end: int


class Edit(NamedTuple):
    """`intent` is what the edit means to change in the data. With None, that is nothing."""

    start: int
    end: int
    text: str
    intent: object = None


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """Apply edits that do not overlap. Insertions at one offset keep their order."""
    parts: list[str] = []
    done = 0
    for edit in sorted(edits, key=lambda edit: edit[:2]):
        parts += text[done : edit.start], edit.text
        done = edit.end
    return "".join(parts) + text[done:]


def differences(old: str, new: str) -> list[Edit]:
    """Edits that turn one text into another, and leave alone the lines that both have."""
    from difflib import SequenceMatcher

    before, after = (list(StringIO(text, newline="")) for text in (old, new))
    starts = list(accumulate(map(len, before), initial=0))
    if len(before) == len(after):
        runs = [(n, n + 1, n, n + 1) for n, line in enumerate(before) if line != after[n]]
    else:
        runs = [c[1:] for c in SequenceMatcher(a=before, b=after).get_opcodes() if c[0] != "equal"]
    edits: list[Edit] = []
    for first, last, new_first, new_last in runs:
        was, text = old[starts[first] : starts[last]], "".join(after[new_first:new_last])
        head = 0
        while head < len(was.rstrip("\r\n")) and was[head] == text[head : head + 1]:
            head += 1
        # A line break that both end with stays, so an edit of one line keeps within it.
        tail = min(len(t) - len(t.rstrip("\r\n")) for t in (was[head:], text[head:]))
        tail = tail if was[len(was) - tail :] == text[len(text) - tail :] else 0
        edits.append(Edit(starts[first] + head, starts[last] - tail, text[head : len(text) - tail]))
    return edits


class Shift:
    """Tells where an offset will be after edits that do not overlap."""

    def __init__(self, edits: Iterable[Edit]) -> None:
        self._edits = sorted(edits, key=lambda edit: edit[:2])
        self._starts = [edit.start for edit in self._edits]
        growth = (len(edit.text) - (edit.end - edit.start) for edit in self._edits)
        self._growth = list(accumulate(growth, initial=0))

    def __call__(self, offset: int) -> int:
        return offset + self._growth[bisect_left(self._starts, offset)]

    def touches(self, span: Span) -> bool:
        count = bisect_right(self._starts, span.end)
        return count > 0 and self._edits[count - 1].end >= span.start


class Cover:
    """Tells at once whether any of many spans touches a place. Both ends of a span count."""

    def __init__(self, spans: Iterable[Span]) -> None:
        ordered = sorted(spans)
        self._starts = [span.start for span in ordered]
        self._furthest = list(accumulate((span.end for span in ordered), max))

    def touches(self, start: int, end: int) -> bool:
        count = bisect_right(self._starts, end)
        return count > 0 and self._furthest[count - 1] >= start


def words_in(text: str, spans: Iterable[Span] | None = None) -> set[str]:
    """A hyphen does not end a word."""
    spans = [Span(0, len(text))] if spans is None else spans
    return {word[0] for span in spans for word in _WORD.finditer(text, *span)}


def decode(raw: bytes, errors: str = "strict") -> str:
    """UTF-8, UTF-16 or UTF-32, told apart as YAML 1.2 and JSON do, less the byte order mark."""
    return raw.decode(json.detect_encoding(raw), errors)


def encode_like(text: str, raw: bytes) -> bytes:
    """Encode `text` as `raw` is encoded: same codec, byte order and byte order mark."""
    for codec in ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be"):
        if raw.startswith(BOM.encode(codec)):
            return (BOM + text).encode(codec)
    return text.encode(json.detect_encoding(raw))


def line_start(text: str, offset: int) -> int:
    start = text.rfind("\n", 0, offset) + 1
    start = max(start, text.rfind("\r", start, offset) + 1)
    return 1 if start == 0 and offset and text.startswith(BOM) else start


def line_end(text: str, offset: int) -> int:
    """The offset of the line break at or after `offset`, or of the end of the text."""
    end = text.find("\n", offset)
    end = len(text) if end < 0 else end
    carriage_return = text.find("\r", offset, end)
    return end if carriage_return < 0 else carriage_return


def next_line(text: str, offset: int) -> int:
    end = line_end(text, offset)
    return min(len(text), end + (2 if text.startswith("\r\n", end) else 1))


def column(text: str, offset: int) -> int:
    return offset - line_start(text, offset)


def newline(text: str) -> str:
    """The line break that this text uses."""
    return text[line_end(text, 0) : next_line(text, 0)] or "\n"


class Lines:
    """Converts between offsets and zero-based positions. Only LF, CRLF and CR end a line."""

    __slots__ = ("starts", "text")

    def __init__(self, text: str) -> None:
        self.text = text
        self.starts = list(accumulate(map(len, StringIO(text, newline="")), initial=0))
        if text and text[-1] not in "\r\n":
            self.starts.pop()

    def line(self, number: int) -> str:
        start = self.starts[number]
        return self.text[start : line_end(self.text, start)]

    def position(self, offset: int, encoding: str = "utf-32") -> tuple[int, int]:
        number = bisect_right(self.starts, offset) - 1
        if encoding == "utf-32":
            return number, offset - self.starts[number]
        codec, size = _UNITS[encoding]
        before = self.text[self.starts[number] : offset]
        return number, len(before.encode(codec, "surrogatepass")) // size

    def offset(self, number: int, character: int, encoding: str = "utf-32") -> int:
        """A position past the end of its line, or of the text, means that end."""
        if number >= len(self.starts):
            return len(self.text)
        codec, size = _UNITS[encoding]
        units = self.line(number).encode(codec, "replace")[: character * size]
        return self.starts[number] + len(units.decode(codec, "ignore"))
