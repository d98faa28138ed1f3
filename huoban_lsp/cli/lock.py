"""`huoban-lsp lock`."""

import contextlib
import sys
from argparse import Namespace
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter

from huoban_lsp.cli.load import load, try_rewrite
from huoban_lsp.cli.runs import Row, choose, print_table
from huoban_lsp.cli.terminal import DIM, GREEN, RED, relative
from huoban_lsp.edits import lock as locking
from huoban_lsp.edits import proof
from huoban_lsp.edits.proof import Change
from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _
from huoban_lsp.project.document import Document
from huoban_lsp.project.resolve import flow_of, follow
from huoban_lsp.protocol.unbound import still_unbound
from huoban_lsp.wording import code, codes, printable
from huoban_lsp.workspace.scope import Scope
from huoban_lsp.workspace.workspace import Workspace

_MOST_ROUNDS = 10


class _Job:
    """One Run, which is read again each time that its file is written."""

    def __init__(self, scope: Scope, run: Document) -> None:
        self.scope = scope
        self.path = run.file.path
        self._index = run.number
        self.changed: dict[str, None] = {}
        self.moves: list[str] = []
        self.complaints: list[str] = []
        self.is_finished = False
        self.pins: list[Document] = []
        self.is_refused = self.is_written = self.is_unwritable = False

    def look(self) -> None:
        """Note what decides the order of the jobs, so that not all the trees are needed at once."""
        run, project = self.run, self.scope.project
        references = (binding["objectRef"] for binding in run.spec["inputBindings"].children)
        pinned = (follow(project, node, any_generation=True) for node in references)
        self.pins = [other for other in pinned if other and other is not run]
        self.is_finished = run.as_run.is_finished

    @property
    def run(self) -> Document:
        return self.scope.project.sources[self.path].documents[self._index]


def lock(options: Namespace) -> int:
    """Status 1 if a Run was refused or an input could not be read. The others are still locked."""
    workspace = load(options.paths, cached=options.cache)
    chosen = choose(workspace, options.paths, options.name)
    jobs = [_Job(scope, run) for scope, run in chosen.runs]
    for job in jobs:
        job.look()
        workspace.release_trees()
    live = jobs if chosen.is_single else [job for job in jobs if not job.is_finished]
    batches, moved = _in_batches(live)
    for batch in batches:
        _lock(workspace, batch, options)
        workspace.release_trees()
    # These pin each other, or such a Run. Unless one of the circle is refused, they never settle.
    circling = moved
    for _round in range(min(len(circling) + 1, _MOST_ROUNDS)):
        moved = [job for job in circling if _lock(workspace, [job], options)]
        if not moved:
            break
    for job in moved:
        job.is_refused = True
        job.complaints.append(_("Its inputs pin Runs in a circle, so no hash can be right."))

    for job in live:
        where = printable(relative(job.path))
        for line in _account(job, options, in_full=chosen.is_single):
            print(f"{where}: {printable(line)}")
        sys.stdout.flush()
        for line in job.complaints:
            print(f"{where}: {printable(line)}", file=sys.stderr)
        workspace.release_trees()
    if not chosen.is_single:
        print_table(_row(job) for job in jobs)
    if any(job.is_unwritable for job in live):
        return 2
    is_stale = options.check and any(job.changed or job.moves for job in live)
    return int(is_stale or not chosen.is_whole or any(job.complaints for job in live))


def _in_batches(jobs: list[_Job]) -> tuple[list[list[_Job]], list[_Job]]:
    """Each batch is in one file, and comes after the Runs that it pins. Then those left over."""
    by_run = {job.run: job for job in jobs}
    order = TopologicalSorter[_Job]()
    for job in jobs:
        order.add(job, *(by_run[other] for other in job.pins if other in by_run))
    with contextlib.suppress(CycleError):
        order.prepare()
    batches: list[list[_Job]] = []
    while ready := order.get_ready():
        order.done(*ready)
        by_file: dict[str, list[_Job]] = {}
        for job in ready:
            by_file.setdefault(job.path, []).append(job)
        batches += by_file.values()
    placed = {job for batch in batches for job in batch}
    return batches, [job for job in jobs if job not in placed]


def _lock(workspace: Workspace, jobs: list[_Job], options: Namespace) -> bool:
    """Of Runs in one file. Whether it was written."""
    found = {job: _work_out(job, options) for job in jobs if not job.is_unwritable}
    changes = {job: change for job, change in found.items() if change and change.edits}
    if options.check or not changes:
        return False
    [change] = proof.combine(changes.values())
    is_written = try_rewrite(change)
    for job in changes:
        job.is_written |= is_written
        job.is_unwritable = not is_written
    if is_written:
        workspace.report([change.file.path])
        workspace.settle()
    return is_written


def _work_out(job: _Job, options: Namespace) -> Change | None:
    try:
        result = locking.lock(job.scope.project, job.run, update=options.update)
    except Refusal as refusal:
        job.is_refused, job.complaints = True, [str(refusal)]
        return None
    job.complaints = result.complaints
    job.changed.update(dict.fromkeys(result.changed))
    message = _("{object}: generation {old} to {new}.")
    for old in result.moved:
        generations = {"old": old.pinned.data, "new": old.target.generation}
        job.moves.append(message.format(object=code(old.target), **generations))
    return result.change


def _account(job: _Job, options: Namespace, *, in_full: bool) -> Iterator[str]:
    """What there is to say of a Run. Without `in_full`, a table gives the result."""
    run = job.run
    if job.is_refused or job.is_unwritable:
        return
    if options.check and job.changed:
        if "snapshot" in run.spec:
            yield _("{run} is stale: {fields}.").format(run=code(run), fields=codes(job.changed))
        else:
            yield _("{run} is not locked.").format(run=code(run))
    elif job.is_written and (in_full or options.update):
        yield _("Locked {run}.").format(run=code(run))
    elif in_full and not (job.moves or job.complaints):
        yield _("{run} is up to date.").format(run=code(run))
    yield from job.moves
    if options.update and job.is_written and job.changed:
        yield _("New hashes: {fields}.").format(fields=codes(job.changed))
    if options.update and (flow := flow_of(job.scope.project, run, any_generation=True)):
        yield from still_unbound(run, flow)


def _row(job: _Job) -> Row:
    run = job.run
    if job.is_finished:
        return Row(run, _("finished, passed over"), DIM)
    if job.is_refused or job.is_unwritable:
        return Row(run, _("not locked"), RED)
    if job.complaints:
        return Row(run, _("needs a person"), RED)
    if job.is_written:
        return Row(run, _("locked"), GREEN)
    if job.changed or job.moves:
        return Row(run, _("stale") if "snapshot" in run.spec else _("not locked"), RED)
    return Row(run, _("up to date"), GREEN)
