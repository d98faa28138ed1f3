"""Shares the parsing and checking of a large project among the machine's cores.

Every process of a team goes through the same steps. At each list of work it takes its own part,
and then they swap what they have found, keyed on the content of files. So one that dies or falls
out of step only leaves work for the first, which alone reports.
"""

import contextlib
import os
import signal
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Generic, TypeVar

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

T = TypeVar("T")
News = TypeVar("News")

_LEAST_SHARE = 200
_MOST_PROCESSES = 4


class Team(Generic[News]):
    """It is one process until the first long list, and must then be disbanded."""

    def __init__(self) -> None:
        self.size = 1
        self._number = 0
        self._others: dict[int, Connection] = {}
        self._first: Connection | None = None

    def disband(self) -> None:
        """Only the first process returns from this."""
        if self._first:
            os._exit(0)
        for pid, connection in self._others.items():
            connection.close()
            # If we were started with SIGCHLD ignored, one that has ended is gone already.
            with contextlib.suppress(ProcessLookupError, ChildProcessError):
                os.kill(pid, signal.SIGTERM)
                os.waitpid(pid, 0)
        self._others = {}

    def share_of(self, items: Sequence[T]) -> Sequence[T]:
        """Neighbours stay together, and a process gets much the same files to parse and check."""
        if self.size == 1:
            self._grow(min(os.cpu_count() or 1, _MOST_PROCESSES, len(items) // _LEAST_SHARE))
        count = len(items)
        return items[count * self._number // self.size : count * (self._number + 1) // self.size]

    def swap(self, own: News, *, is_last: bool = False) -> list[News]:
        """What all have found. After the last swap only the first process has use for that."""
        news = [own]
        if self._first:
            try:
                self._first.send(news[0])
                news = [] if is_last else self._first.recv()
            except (OSError, EOFError):
                os._exit(0)
        for connection in self._others.values():
            with contextlib.suppress(OSError, EOFError):
                news.append(connection.recv())
        for connection in () if is_last else self._others.values():
            with contextlib.suppress(OSError):
                connection.send(news)
        return news

    def _grow(self, size: int) -> None:
        if sys.platform == "win32":
            return
        if size < 2:
            return
        from multiprocessing.connection import Pipe

        self.size = size
        for number in range(1, size):
            try:
                ours, theirs = Pipe()
                pid = os.fork()
            except OSError:
                return
            if pid == 0:
                for connection in (ours, *self._others.values()):
                    connection.close()
                self._number, self._first, self._others = number, theirs, {}
                # Whatever goes wrong here is met again, and reported, by the first process.
                os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
                return
            theirs.close()
            self._others[pid] = ours
