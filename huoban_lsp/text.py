"""Offsets, lines, columns and encodings. An offset counts code points from the start of a file."""

import json
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from io import StringIO
from itertools import accumulate
from typing import NamedTuple

from huoban_lsp.patterns import regex

BOM = "\ufeff"

# Codec and bytes per unit of each way to count columns, by its name in LSP.
_UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}

_COMPARED_LINES = 400
_CONTEXT = 3
# A search for a line break looks this far, and then further. A file may lack either sort of break.
_NEAR = 500
# A longer line is not encoded again for each position in it.
_BLOCK = 1000
_WORD = regex(r"[\w-]+")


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


def _line_starts(lines: Iterable[str]) -> "array[int]":
    """The offset of each line, and of the end. An array takes a tenth of a list's memory."""
    return array("I", accumulate(map(len, lines), initial=0))


def _changed_lines(before: list[str], after: list[str]) -> Iterator[tuple[int, int, int, int]]:
    """The first and the last number, before and after, of each run of lines that differ."""
    if len(before) == len(after):
        yield from ((n, n + 1, n, n + 1) for n, line in enumerate(before) if line != after[n])
        return
    from difflib import SequenceMatcher

    # The matcher's time is the square of its input, so it gets a part at a time.
    old = new = 0
    while old < len(before) or new < len(after):
        parts = before[old : old + _COMPARED_LINES], after[new : new + _COMPARED_LINES]
        steps = SequenceMatcher(None, *parts).get_opcodes()
        is_last = old + _COMPARED_LINES >= len(before) and new + _COMPARED_LINES >= len(after)
        if not is_last:
            # What follows the last match may match lines of the next part.
            steps = steps[:-1] if len(steps) > 1 and steps[-1][0] != "equal" else steps
        for tag, first, last, new_first, new_last in steps:
            if tag != "equal":
                yield old + first, old + last, new + new_first, new + new_last
        old, new = old + steps[-1][2], new + steps[-1][4]


def unified_hunks(before: list[str], after: list[str]) -> Iterator[str]:
    """What `difflib.unified_diff` gives under its two headers, in time that does not outgrow it."""
    hunks: list[list[list[int]]] = []
    for first, last, new_first, new_last in _changed_lines(before, after):
        gap = first - hunks[-1][-1][1] if hunks else None
        if gap == 0:
            hunks[-1][-1][1::2] = last, new_last
        elif gap is not None and gap <= 2 * _CONTEXT:
            hunks[-1].append([first, last, new_first, new_last])
        else:
            hunks.append([[first, last, new_first, new_last]])
    for runs in hunks:
        above, below = min(_CONTEXT, runs[0][0]), min(_CONTEXT, len(before) - runs[-1][1])
        done, end = runs[0][0] - above, runs[-1][1] + below
        yield f"@@ -{_range(done, end)} +{_range(runs[0][2] - above, runs[-1][3] + below)} @@\n"
        for first, last, new_first, new_last in runs:
            yield from (" " + line for line in before[done:first])
            yield from ("-" + line for line in before[first:last])
            yield from ("+" + line for line in after[new_first:new_last])
            done = last
        yield from (" " + line for line in before[done:end])


def _range(first: int, last: int) -> str:
    count = last - first
    return str(last) if count == 1 else f"{first + bool(count)},{count}"


def differences(old: str, new: str) -> list[Edit]:
    """Edits that turn one text into another, and leave alone the lines that both have."""
    before, after = (list(StringIO(text, newline="")) for text in (old, new))
    starts = _line_starts(before)
    edits: list[Edit] = []
    for first, last, new_first, new_last in _changed_lines(before, after):
        was, text = old[starts[first] : starts[last]], "".join(after[new_first:new_last])
        head, length = 0, len(was.rstrip("\r\n"))
        while head < length and was[head] == text[head : head + 1]:
            head += 1
        # A line break that both end with stays, so an edit of one line keeps within it.
        tail = min(len(t) - len(t.rstrip("\r\n")) for t in (was[head:], text[head:]))
        tail = tail if was[len(was) - tail :] == text[len(text) - tail :] else 0
        edits.append(Edit(starts[first] + head, starts[last] - tail, text[head : len(text) - tail]))
    return edits


class Shift:
    """Tells where an offset will be after edits that do not overlap."""

    def __init__(self, edits: Iterable[Edit]) -> None:
        ordered = sorted(edits, key=lambda edit: edit[:2])
        self._starts = [edit.start for edit in ordered]
        growth = (len(edit.text) - (edit.end - edit.start) for edit in ordered)
        self._growth = list(accumulate(growth, initial=0))

    def __call__(self, offset: int) -> int:
        return offset + self._growth[bisect_left(self._starts, offset)]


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
    """The words in the spans, or in the whole text. A hyphen does not end a word."""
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
    reach = _NEAR
    while True:
        limit = offset - reach if offset > reach else 0
        start = text.rfind("\n", limit, offset) + 1
        start = text.rfind("\r", start or limit, offset) + 1 or start
        if start or not limit:
            break
        reach *= 8
    return 1 if start == 0 and offset and text.startswith(BOM) else start


def line_end(text: str, offset: int, limit: int | None = None) -> int:
    """The offset of the line break at or after `offset`, or else `limit` or the text's end."""
    limit, reach = len(text) if limit is None else limit, _NEAR
    while True:
        stop = offset + reach if offset + reach < limit else limit
        end = text.find("\n", offset, stop)
        carriage_return = text.find("\r", offset, stop if end < 0 else end)
        if carriage_return >= 0 or end >= 0:
            return end if carriage_return < 0 else carriage_return
        if stop == limit:
            return limit
        reach *= 8


def next_line(text: str, offset: int) -> int:
    end = line_end(text, offset)
    return min(len(text), end + (2 if text.startswith("\r\n", end) else 1))


def column(text: str, offset: int) -> int:
    return offset - line_start(text, offset)


def newline(text: str) -> str:
    """The line break that this text uses."""
    return text[line_end(text, 0) : next_line(text, 0)] or "\n"


def _count_units(text: str, encoding: str) -> int:
    codec, size = _UNITS[encoding]
    return len(text.encode(codec, "surrogatepass")) // size


class Lines:
    """Converts between offsets and zero-based positions. Only LF, CRLF and CR end a line."""

    __slots__ = ("_last_line", "_units", "starts", "text")

    def __init__(self, text: str) -> None:
        self.text = text
        self.starts = _line_starts(StringIO(text, newline=""))
        if text and text[-1] not in "\r\n":
            self.starts.pop()
        self._last_line = -1, ""
        # By encoding, the units before each block of the text.
        self._units: dict[str, list[int]] = {}

    def line(self, number: int) -> str:
        """The text of a line. The latest is cached, since a file may be one very long line."""
        if self._last_line[0] != number:
            start = self.starts[number]
            self._last_line = number, self.text[start : line_end(self.text, start)]
        return self._last_line[1]

    def position(self, offset: int, encoding: str = "utf-32") -> tuple[int, int]:
        number = bisect_right(self.starts, offset) - 1
        start = self.starts[number]
        if encoding == "utf-32" or self.text.isascii():
            return number, offset - start
        if offset - start <= _BLOCK:
            return number, _count_units(self.text[start:offset], encoding)
        return number, self._units_before(offset, encoding) - self._units_before(start, encoding)

    def _units_before(self, offset: int, encoding: str) -> int:
        text = self.text
        if encoding not in self._units:
            blocks = (text[at : at + _BLOCK] for at in range(0, len(text), _BLOCK))
            counts = (_count_units(block, encoding) for block in blocks)
            self._units[encoding] = list(accumulate(counts, initial=0))
        whole = min(offset, len(text)) // _BLOCK
        return self._units[encoding][whole] + _count_units(text[whole * _BLOCK : offset], encoding)

    def offset(self, number: int, character: int, encoding: str = "utf-32") -> int:
        """A position past the end of its line, or of the text, means that end."""
        if number >= len(self.starts):
            return len(self.text)
        codec, size = _UNITS[encoding]
        units = self.line(number).encode(codec, "replace")[: character * size]
        return self.starts[number] + len(units.decode(codec, "ignore"))
