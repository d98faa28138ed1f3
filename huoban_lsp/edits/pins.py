"""Runs that pin other objects by hash, and the order in which their hashes can be worked out."""

from collections.abc import Callable, Collection, Iterable, Iterator

from huoban_lsp.project.document import Document
from huoban_lsp.project.index import Project
from huoban_lsp.project.resolve import follow


def may_pin(run: Document) -> bool:
    """A search of the text spares most Runs a parse. Only an escape could hide the key."""
    return "objectRef" in run.file.text or "\\" in run.file.text


def pinned_objects(project: Project, run: Document) -> list[Document]:
    bindings = run.spec["inputBindings"].children if may_pin(run) else ()
    pinned = (follow(project, binding["objectRef"], any_generation=True) for binding in bindings)
    return [other for other in pinned if other and other is not run]


def in_pin_order(
    runs: Collection[Document], pins: Callable[[Document], Iterable[Document]]
) -> Iterator[tuple[Document, bool]]:
    """Each Run after those that it pins, and whether it is in a circle, which has no such order."""
    waiting = set(runs)
    # A chain in which each Run pins the next, with the pins of each that are not followed yet.
    chain: dict[Document, Iterator[Document]] = {}
    for first in runs:
        if first in waiting:
            chain[first] = iter(pins(first))
        while chain:
            last = next(reversed(chain))
            waiting.discard(last)
            pinned = next(chain[last], None)
            if pinned is None:
                yield chain.popitem()[0], False
            elif pinned in waiting:
                chain[pinned] = iter(pins(pinned))
            else:
                while pinned in chain:
                    yield chain.popitem()[0], True
