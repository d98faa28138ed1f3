"""Locks Runs, each after those that it pins, for the command line and the editor."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from huoban_lsp.edits import proof
from huoban_lsp.edits.carry_digests import damaged_naming, require_readable
from huoban_lsp.edits.pins import in_pin_order, may_pin, pinned_objects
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

    No node is held between two results, so the caller may release trees.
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
            result, spec = _lock(runs[run], run, update, locked)
        except Refusal as refusal:
            yield Lock(run, Change(run.file, []), complaints=[str(refusal)], is_refused=True)
            continue
        if run in pinned:
            locked[run] = digest(spec)
        yield result._replace(is_chained=run in pinned or bool(pins[run]))


def lock(project: Project, run: Document, *, update: bool = False) -> Lock:
    """One Run alone. Raises Refusal if it cannot be locked."""
    [result] = lock_runs({run: project}, update=update)
    if result.is_refused:
        raise Refusal(*result.complaints)
    return result


def _lock(
    project: Project, run: Document, update: bool, locked: Mapping[Document, str]
) -> tuple[Lock, object]:
    """The result, and the Run's new `spec`."""
    new = new_snapshot(project, run, update=update, locked=locked)
    if new.edits:
        pinning = filter(may_pin, damaged_naming(project, run.name))
        require_readable(project, [other.file.path for other in pinning])
    change = proof.approve([run], new.edits)
    return Lock(run, change, new.changed, new.moves, new.complaints), new.spec


def _is_lockable(project: Project, run: Document, update: bool) -> bool:
    try:
        lockable_flow(project, run, [] if update else list(old_generations(project, run)))
    except Refusal:
        return False
    return True


def with_dependants(
    project: Project, runs: Collection[Document], among: Collection[Document]
) -> list[Document]:
    """`runs`, and those of `among` that pin them, directly or through each other."""
    pinning: dict[Document, list[Document]] = {}
    for run in among:
        for pinned in pinned_objects(project, run):
            pinning.setdefault(pinned, []).append(run)
    found = list(runs)
    for run in found:
        found += pinning.pop(run, ())
    return list(dict.fromkeys(found))


def left_behind(project: Project, results: Collection[Lock]) -> Iterator[tuple[Document, str]]:
    """The Runs that were not asked for, and pin one that changes. Each comes with a sentence."""
    asked = {result.run for result in results}
    changed = {result.run for result in results if result.changed or result.moves}
    message = _("{run} pins {other}, which has changed. Review it, then lock it too.")
    for run in project.of_kind("Run") if changed else ():
        if run not in asked and project.is_own(run):
            for other in filter(changed.__contains__, pinned_objects(project, run)):
                if not run.as_run.is_finished:
                    yield run, message.format(run=code(run), other=code(other))
