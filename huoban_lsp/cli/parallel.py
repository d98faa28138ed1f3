"""Shares the parsing and checking of a large project among the machine's cores.

The processes are forks, and all run the same code. Each takes its part of a list of work, and then
they exchange results, keyed on the content of files. Only the first process prints, and it redoes
any work whose result is missing, so a process that dies loses nothing.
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
Results = TypeVar("Results")

_LEAST_SHARE = 200
_MOST_PROCESSES = 4


class ProcessPool(Generic[Results]):
    """Forks when `share_of` first gets a long list. Call `close` afterwards."""

    def __init__(self) -> None:
        self.size = 1
        self._number = 0
        self._others: dict[int, Connection] = {}
        self._first: Connection | None = None

    def close(self) -> None:
        """Ends the forked processes. Only the first process returns from this."""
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

    def exchange(self, own: Results, *, is_last: bool = False) -> list[Results]:
        """Every process's results. With `is_last`, only the first process gets them."""
        results = [own]
        if self._first:
            try:
                self._first.send(results[0])
                results = [] if is_last else self._first.recv()
            except (OSError, EOFError):
                os._exit(0)
        for connection in self._others.values():
            with contextlib.suppress(OSError, EOFError):
                results.append(connection.recv())
        for connection in () if is_last else self._others.values():
            with contextlib.suppress(OSError):
                connection.send(results)
        return results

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
