"""Fit text to a width in pixels. The font is monospaced, so wcwidth can stand in for it."""

from functools import lru_cache
from math import ceil

from wcwidth import wcwidth

from huoban_lsp.graph.picture import one_line

_CELL = 0.61  # in ems: the widest of the usual monospaced fonts, rounded up


def width(text: str, size: int) -> int:
    text = one_line(text)
    return ceil((len(text) if text.isascii() else sum(map(_cells, text))) * size * _CELL)


def fit(text: str, size: int, room: int) -> str:
    """One line, which ends in an ellipsis if the text is too long."""
    text, cells = one_line(text), int(room / size / _CELL)
    if _reach(text, cells) == len(text):
        return text
    return text[: _reach(text, cells - 1)].rstrip() + "…"


def wrap(text: str, size: int, room: int, limit: int) -> list[str]:
    """At most `limit` lines, broken at a space, a slash or a wide character where possible."""
    text, lines = one_line(text), list[str]()
    while len(lines) < limit - 1 and (end := _reach(text, int(room / size / _CELL))) < len(text):
        end = next((i for i in range(end, 0, -1) if _breaks_between(text[i - 1], text[i])), end)
        lines.append(text[:end].rstrip())
        text = text[end:].lstrip()
    return [*lines, fit(text, size, room)]


def _breaks_between(before: str, after: str) -> bool:
    return before == "/" or after == " " or (_cells(after) == 2 and after.isalpha())


def _reach(text: str, cells: int) -> int:
    """How many characters fit in so many cells."""
    if text.isascii():
        return max(0, min(len(text), cells))
    for index, character in enumerate(text):
        cells -= _cells(character)
        if cells < 0:
            return index
    return len(text)


@lru_cache(maxsize=8192)
def _cells(character: str) -> int:
    # U+FE0F has no width of its own, but turns the symbol before it into a wide emoji.
    return 1 if character == "\ufe0f" else max(0, wcwidth(character))
