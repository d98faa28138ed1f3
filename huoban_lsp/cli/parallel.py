"""Shares the checking of a large project among the machine's cores."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")

_LEAST_SHARE = 500
_MOST_PROCESSES = 4


def sift(items: Sequence[T], is_clean: Callable[[T], bool]) -> Iterator[tuple[int, T]]:
    """Each item with its index, less those that a forked process has found clean.

    A finding refers to the whole project and cannot be sent back, but most files have none. The
    caller works on the first share meanwhile, and on whatever a process that died left undone.
    """
    count = min(os.cpu_count() or 1, _MOST_PROCESSES, len(items) // _LEAST_SHARE)
    size = -(-len(items) // max(1, count)) if hasattr(os, "fork") else len(items)
    starts = range(size, len(items), size or 1)
    answers = [_start(items[start : start + size], is_clean) for start in starts]
    yield from enumerate(items[:size])
    for start, answer in zip(starts, answers, strict=True):
        clean = answer().ljust(size, b"\0")
        share = enumerate(items[start : start + size], start)
        yield from ((index, item) for index, item in share if not clean[index - start])


def _start(share: Sequence[T], is_clean: Callable[[T], bool]) -> Callable[[], bytes]:
    """Returns what waits for the answer: a byte for each item."""
    reader, writer = os.pipe()
    try:
        pid = os.fork()
    except OSError:
        pid = None
    if pid == 0:
        try:
            os.close(reader)
            # Whatever goes wrong here is met again, and reported, by the parent.
            os.close(2)
            with open(writer, "wb") as pipe:
                pipe.write(bytes(map(is_clean, share)))
        finally:
            os._exit(0)
    os.close(writer)

    def wait() -> bytes:
        with open(reader, "rb") as pipe:
            answer = pipe.read()
        if pid:
            os.waitpid(pid, 0)
        return answer

    return wait
