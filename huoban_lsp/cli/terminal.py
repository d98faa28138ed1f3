"""What a terminal needs: colour, display widths, progress, and output that is a file's content."""

import os
import sys
import time
from collections.abc import Iterator, Sequence

from huoban_lsp.wording import printable

RED, GREEN, YELLOW, BLUE, CYAN, BOLD, DIM = "1;31", "32", "1;33", "1;34", "1;36", "1", "2"


def paint(text: str, style: str) -> str:
    wanted = sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
    if (wanted or os.environ.get("FORCE_COLOR")) and not os.environ.get("NO_COLOR"):
        return f"\x1b[{style}m{text}\x1b[0m"
    return text


def width(text: str) -> int:
    if text.isascii():
        return len(text)
    from wcwidth import wcswidth

    return max(0, wcswidth(text))


def columns(rows: Sequence[Sequence[str]]) -> Iterator[list[str]]:
    """Cells padded to line up, except the last of each row."""
    rows = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(width, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield [c + " " * (w - width(c)) for c, w in zip(row[:-1], widths, strict=False)] + [row[-1]]


def relative(path: str) -> str:
    """As seen from the current folder, where there is a way."""
    here = os.getcwd().rstrip(os.sep) + os.sep
    if path.startswith(here):
        path = path[len(here) :]
    elif os.path.splitdrive(path)[0] == os.path.splitdrive(here)[0]:
        path = os.path.relpath(path)
    return path.replace(os.sep, "/")


def emit(content: str | bytes) -> None:
    """Write data, not messages: UTF-8 with its own line ends, whatever the console's encoding."""
    sys.stdout.flush()
    sys.stdout.buffer.write(
        content.encode(errors="backslashreplace") if isinstance(content, str) else content
    )


class Progress:
    """A counter on a terminal's stderr, which appears only once the work has taken a second."""

    def __init__(self) -> None:
        self._due = time.monotonic() + 1 if sys.stderr.isatty() else None
        self._shown = False

    def is_due(self) -> bool:
        return self._due is not None and time.monotonic() >= self._due

    def show(self, text: str) -> None:
        print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)
        self._due, self._shown = time.monotonic() + 0.1, True

    def clear(self) -> None:
        if self._shown:
            self.show("")
