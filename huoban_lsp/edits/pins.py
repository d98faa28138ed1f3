"""Runs that pin other objects by hash, and the order in which their hashes can be worked out."""

from collections.abc import Callable, Collection, Container, Iterable, Iterator

from huoban_lsp.project.document import Document
from huoban_lsp.project.index import Project
from huoban_lsp.project.resolve import follow
from huoban_lsp.protocol.damaged_runs import may_pin


def pinned_objects(project: Project, run: Document) -> list[Document]:
    bindings = run.spec["inputBindings"].children if may_pin(run) else ()
    pinned = (follow(project, binding["objectRef"], any_generation=True) for binding in bindings)
    return [other for other in pinned if other and other is not run]


def pinning_runs(project: Project, pinned: Document) -> list[Document]:
    """The unfinished Runs that pin an object, less those that are borrowed."""

    def by_pinned() -> dict[Document, list[Document]]:
        table: dict[Document, list[Document]] = {}
        for run in project.documents():
            if run.kind == "Run" and may_pin(run) and is_editable(project, run):
                for other in dict.fromkeys(pinned_objects(project, run)):
                    table.setdefault(other, []).append(run)
        return table

    return project.derived(pinning_runs, by_pinned).get(pinned, [])


def is_editable(project: Project, run: Document) -> bool:
    return not (project.is_borrowed(run) or run.as_run.is_finished)


def with_dependants(
    project: Project, documents: Iterable[Document], among: Container[Document] | None = None
) -> list[Document]:
    """`documents`, and the Runs that pin them, directly or through each other."""
    found = list(dict.fromkeys(documents))
    seen = set(found)
    for document in found:
        runs = (run for run in pinning_runs(project, document) if among is None or run in among)
        new = [run for run in runs if run not in seen]
        found += new
        seen.update(new)
    return found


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
