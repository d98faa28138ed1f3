"""Locks Runs, each after those that it pins, for the command line and the editor."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from huoban_lsp.edits import proof
from huoban_lsp.edits.pins import in_pin_order, pinned_objects, pinning_runs
from huoban_lsp.edits.proof import Change
from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _
from huoban_lsp.project.document import Document
from huoban_lsp.project.index import Project
from huoban_lsp.protocol.digests import digest
from huoban_lsp.protocol.snapshot import lockable_flow, new_snapshot, old_generations
from huoban_lsp.wording import code


class Lock(NamedTuple):
    """What locking does to one Run. See `NewSnapshot` for `changed`, `moves` and `complaints`.

    A refused Run has no edits, and its one complaint is the reason. `is_chained` says that the Run
    pins another of those that are locked, or is pinned by one, so they must be saved together.
    """

    run: Document
    change: Change
    changed: Sequence[str] = ()
    moves: Sequence[str] = ()
    complaints: Sequence[str] = ()
    is_refused: bool = False
    is_chained: bool = False


def lock_runs(runs: Mapping[Document, Project], *, update: bool = False) -> Iterator[Lock]:
    """Each Run comes with its project, and may pin one that it borrows from another.

    No node is used again after a result, so the caller may release trees.
    """
    pins = {run: [p for p in pinned_objects(runs[run], run) if p in runs] for run in runs}
    pinned = set[Document]().union(*pins.values())
    locked: dict[Document, str] = {}

    def waits_for(run: Document) -> list[Document]:
        """A Run that is refused stays as it is, and so breaks any circle that it is in."""
        return pins[run] if pins[run] and _is_lockable(runs[run], run, update) else []

    for run, is_in_circle in in_pin_order(runs, waits_for):
        try:
            if is_in_circle:
                raise Refusal(_("Its inputs pin Runs in a circle, so no hash can be right."))
            new = new_snapshot(runs[run], run, update=update, locked=locked)
            change = proof.approve([run], new.edits)
        except Refusal as refusal:
            yield Lock(run, Change(run.file, []), complaints=[str(refusal)], is_refused=True)
            continue
        if run in pinned:
            locked[run] = digest(new.spec)
        is_chained = run in pinned or bool(pins[run])
        yield Lock(run, change, new.changed, new.moves, new.complaints, is_chained=is_chained)


def lock(project: Project, run: Document, *, update: bool = False) -> Lock:
    """One Run alone. Raises Refusal if it cannot be locked."""
    [result] = lock_runs({run: project}, update=update)
    if result.is_refused:
        raise Refusal(*result.complaints)
    return result


def _is_lockable(project: Project, run: Document, update: bool) -> bool:
    try:
        lockable_flow(project, run, [] if update else list(old_generations(project, run)))
    except Refusal:
        return False
    return True


def left_behind(project: Project, results: Collection[Lock]) -> Iterator[tuple[Document, str]]:
    """The Runs that were not asked for, and pin one that changes. Each comes with a sentence."""
    asked = {result.run for result in results}
    message = _("{run} pins {other}, which has changed. Review it, then lock it too.")
    for other in (result.run for result in results if result.changed or result.moves):
        for run in pinning_runs(project, other):
            if run not in asked and project.is_own(run):
                yield run, message.format(run=code(run), other=code(other))
