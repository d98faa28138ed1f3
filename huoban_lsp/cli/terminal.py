"""Terminal output: colour, display widths, wrapping, progress, and raw data."""

import json
import os
import sys
import textwrap
import time
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import islice
from typing import TextIO

from huoban_lsp.cli.streams import takes_escapes
from huoban_lsp.patterns import regex
from huoban_lsp.wording import printable
from huoban_lsp.workspace.paths import real_path

RED, GREEN, YELLOW, BLUE, CYAN, BOLD, DIM = "1;31", "32", "1;33", "1;34", "1;36", "1", "2"

_WIDEST = 100


def paint(text: str, style: str) -> str:
    return f"\x1b[{style}m{text}\x1b[0m" if _wants_colour(sys.stdout) else text


@lru_cache(maxsize=1)
def _wants_colour(stream: TextIO) -> bool:
    wanted = takes_escapes(stream) and os.environ.get("TERM") != "dumb"
    return bool(wanted or os.environ.get("FORCE_COLOR")) and not os.environ.get("NO_COLOR")


def width(text: str) -> int:
    """The cells that a text takes. Plain text avoids wcwidth, which takes 25 ms to import."""
    if _is_plain(text):
        return len(text)
    import wcwidth

    return wcwidth.width(text)


def pad(text: str, size: int) -> str:
    return text + " " * (size - width(text))


_OWN_MARKS = regex("[✓✗…·×→]")


def _is_plain(text: str) -> bool:
    """Whether each character is one cell wide: ASCII, or one of our own marks."""
    return text.isprintable() and (text.isascii() or _OWN_MARKS.sub("", text).isascii())


def columns(rows: Sequence[Sequence[str]]) -> Iterator[list[str]]:
    """Cells padded to line up, except the last of each row."""
    rows = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(width, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield [*map(pad, row[:-1], widths), row[-1]]


def room() -> int:
    """The width to wrap at. A file or a pipe gets the maximum."""
    return _room_in(sys.stdout)


@lru_cache(maxsize=1)
def _room_in(stream: TextIO) -> int:
    try:
        return max(60, min(_WIDEST, os.get_terminal_size(stream.fileno()).columns or _WIDEST))
    except (OSError, ValueError):
        return _WIDEST


def wrap(lead: str, text: str) -> list[str]:
    """`text` after `lead`, and under itself when a line is full."""
    indent, text = width(lead), printable(text)
    size = max(20, room() - indent)
    if _is_plain(text) and len(text) <= size:
        lines = [text]
    elif _is_plain(text):
        lines = textwrap.wrap(text, size, break_long_words=False, break_on_hyphens=False)
    else:
        import wcwidth

        lines = wcwidth.wrap(text, size, break_long_words=False, break_on_hyphens=False)
    first, *rest = lines or [""]
    # GitHub Actions takes a line that starts with `::` for a command.
    rest = ["\\" + line if line.startswith("::") else line for line in rest]
    return [(lead + first).rstrip(), *(" " * indent + line for line in rest)]


def can_show(text: str) -> bool:
    return text.encode(sys.stdout.encoding, "replace").decode(sys.stdout.encoding) == text


def relative(path: str) -> str:
    """The path from the current folder, or the whole path if it is on another drive."""
    here = _real_folder(os.getcwd())
    if path.startswith(here):
        path = path[len(here) :]
    elif os.path.splitdrive(path)[0] == os.path.splitdrive(here)[0]:
        path = os.path.relpath(path, here)
    return path.replace(os.sep, "/")


@cache
def _real_folder(folder: str) -> str:
    """The folder's real spelling. Windows keeps the current folder as it was typed."""
    return real_path(folder).rstrip(os.sep) + os.sep


def complain(error: Exception) -> None:
    reasons = error.args
    if isinstance(error, OSError):
        reasons = (": ".join(map(str, filter(None, (error.filename, error.strerror or error)))),)
    for reason in reasons:
        print(f"huoban-lsp: {printable(reason)}", file=sys.stderr)


def emit(content: str | bytes) -> None:
    """Write data, not messages: UTF-8 with its own line ends, whatever the console's encoding."""
    sys.stdout.flush()
    sys.stdout.buffer.write(
        content.encode(errors="backslashreplace") if isinstance(content, str) else content
    )


def emit_json(data: object) -> None:
    """Writes JSON. Non-ASCII text is escaped where the reader may not take it for UTF-8."""
    # PowerShell reads a pipe in the console's code page.
    plain = sys.stdout.encoding.lower() != "utf-8" or os.name == "nt"
    # Written as it comes: a list of all the chunks takes many times the memory of the text.
    chunks = json.JSONEncoder(ensure_ascii=plain, indent=2).iterencode(data)
    while part := "".join(islice(chunks, 50_000)):
        emit(part)
    emit("\n")


class Progress:
    """A counter on a terminal's stderr, which appears only once the work has taken a second."""

    def __init__(self) -> None:
        self._due = time.monotonic() + 1 if takes_escapes(sys.stderr) else None
        self._shown = False

    def is_due(self) -> bool:
        return self._due is not None and time.monotonic() >= self._due

    def show(self, text: str) -> None:
        print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)
        self._due, self._shown = time.monotonic() + 0.1, True

    def clear(self) -> None:
        if self._shown:
            self.show("")
