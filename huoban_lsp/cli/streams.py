"""Sets up standard output and standard error."""

import io
import sys
from functools import cache
from typing import TextIO

_ENABLE_VIRTUAL_TERMINAL_PROCESSING = 0x4


def prepare_output() -> None:
    """Uses a terminal's own encoding, and UTF-8 for a file or a pipe."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def takes_escapes(stream: TextIO) -> bool:
    """Whether it is a terminal that acts on escape sequences, such as those for colours."""
    return stream.isatty() and _turn_on_escapes(stream)


@cache
def _turn_on_escapes(terminal: TextIO) -> bool:
    """Asks a Windows console to act on escape sequences, which it otherwise prints."""
    if sys.platform != "win32":
        return True
    import ctypes
    import msvcrt
    from ctypes import wintypes

    kernel, mode = ctypes.windll.kernel32, wintypes.DWORD()
    console = wintypes.HANDLE(msvcrt.get_osfhandle(terminal.fileno()))
    return bool(
        kernel.GetConsoleMode(console, ctypes.byref(mode))
        and kernel.SetConsoleMode(console, mode.value | _ENABLE_VIRTUAL_TERMINAL_PROCESSING)
    )
