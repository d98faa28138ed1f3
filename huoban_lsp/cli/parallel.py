"""Shares the parsing and checking of a large project among the machine's cores.

The processes are forks, and all run the same code. Each takes its part of a list of work, and then
they exchange results, keyed on the content of files. Only the first process prints, and it redoes
any work whose result is missing, so a process that dies loses nothing.
"""

import contextlib
import os
import pickle
import signal
import sys
from collections.abc import Sequence
from typing import Any, Generic, TypeVar

T = TypeVar("T")
Results = TypeVar("Results")

_LEAST_SHARE = 200
_MOST_PROCESSES = 4
_STRETCHES = 4
_ENDED = OSError, EOFError, pickle.UnpicklingError


class _Link:
    """One end of a pair of pipes. `multiprocessing` has the like, but is slow to import."""

    def __init__(self, incoming: int, outgoing: int) -> None:
        self._incoming, self._outgoing = os.fdopen(incoming, "rb"), os.fdopen(outgoing, "wb")

    def send(self, value: object) -> None:
        self._outgoing.write(pickle.dumps(value))
        self._outgoing.flush()

    def receive(self) -> Any:
        return pickle.load(self._incoming)

    def close(self) -> None:
        self._incoming.close()
        with contextlib.suppress(OSError):
            self._outgoing.close()


class ProcessPool(Generic[Results]):
    """Forks when `share_of` first gets a long list. Call `close` afterwards."""

    def __init__(self) -> None:
        self.size = 1
        self._number = 0
        self._others: dict[int, _Link] = {}
        self._first: _Link | None = None

    def close(self) -> None:
        """Ends the forked processes. Only the first process returns from this."""
        if self._first:
            os._exit(0)
        for pid, link in self._others.items():
            link.close()
            # If we were started with SIGCHLD ignored, one that has ended is gone already.
            with contextlib.suppress(ProcessLookupError, ChildProcessError):
                os.kill(pid, signal.SIGTERM)
                os.waitpid(pid, 0)
        self._others = {}

    def share_of(self, items: Sequence[T]) -> Sequence[T]:
        """Neighbours stay together, and a process gets much the same files to parse and check.

        It gets several stretches, since one folder may hold all the files that are slow to check.
        """
        if self.size == 1:
            self._grow(min(os.cpu_count() or 1, _MOST_PROCESSES, len(items) // _LEAST_SHARE))
        count = self.size * _STRETCHES
        ends = [len(items) * number // count for number in range(count + 1)]
        own = range(self._number, count, self.size)
        return [item for number in own for item in items[ends[number] : ends[number + 1]]]

    def exchange(self, own: Results, *, is_last: bool = False) -> list[Results]:
        """The other processes' results. With `is_last`, only the first process gets them."""
        results: dict[int, Results] = {}
        if self._first:
            try:
                self._first.send(own)
                return [] if is_last else self._first.receive()
            except _ENDED:
                os._exit(0)
        for pid, link in self._others.items():
            with contextlib.suppress(*_ENDED):
                results[pid] = link.receive()
        for pid, link in () if is_last else self._others.items():
            with contextlib.suppress(OSError):
                link.send([own, *(results[other] for other in results if other != pid)])
        return list(results.values())

    def _grow(self, size: int) -> None:
        if sys.platform == "win32":
            return
        if size < 2:
            return
        self.size = size
        for number in range(1, size):
            try:
                up, down = os.pipe(), os.pipe()
                ours, theirs = _Link(up[0], down[1]), _Link(down[0], up[1])
                pid = os.fork()
            except OSError:
                return
            if pid == 0:
                for link in (ours, *self._others.values()):
                    link.close()
                self._number, self._first, self._others = number, theirs, {}
                # Whatever goes wrong here is met again, and reported, by the first process.
                os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
                return
            theirs.close()
            self._others[pid] = ours
