"""`huoban-lsp lock`."""

import sys
from argparse import Namespace
from collections.abc import Iterator

from huoban_lsp.cli.load import load, try_rewrite
from huoban_lsp.cli.runs import RunRow, choose, print_table
from huoban_lsp.cli.terminal import DIM, GREEN, RED, relative
from huoban_lsp.edits import proof
from huoban_lsp.edits.lock import Lock, left_behind, lock_runs
from huoban_lsp.i18n import _
from huoban_lsp.project.document import Document
from huoban_lsp.project.index import Project
from huoban_lsp.project.resolve import flow_of
from huoban_lsp.protocol.unbound import still_unbound
from huoban_lsp.wording import code, codes, printable


def lock(options: Namespace) -> int:
    """Status 1 if a Run was refused or an input could not be read. The others are still locked."""
    workspace = load(options.paths, cached=options.cache)
    # CI runs a bare `lock --check`, and many projects commit no Run.
    is_bare_check = options.check and options.paths == ["."] and not options.name
    chosen = choose(workspace, options.paths, options.name, needs_run=not is_bare_check)
    if chosen.is_whole and not chosen.runs:
        print(_("There is no Run to check."))
    runs: dict[Document, Project] = {}
    for scope, run in chosen.runs:
        if chosen.is_single or not run.as_run.is_finished:
            runs[run] = scope.project
        workspace.release_trees()
    results: dict[Document, Lock] = {}
    for result in lock_runs(runs, update=options.update):
        results[result.run] = result
        workspace.release_trees()
    unsaved = set() if options.check else _save(list(results.values()))

    for run, project in runs.items():
        if not (results[run].is_refused or run in unsaved):
            for line in _account(project, results[run], options, in_full=chosen.is_single):
                print(_located(run, line))
        sys.stdout.flush()
        for line in results[run].complaints:
            print(_located(run, line), file=sys.stderr)
        workspace.release_trees()
    saved = [result for run, result in results.items() if not (options.check or run in unsaved)]
    for scope in workspace.scopes.values():
        for other, line in left_behind(scope.project, saved):
            print(_located(other, line), file=sys.stderr)
    if not chosen.is_single:
        print_table(
            _row(run, results.get(run), is_unsaved=run in unsaved, is_check=options.check)
            for _scope, run in chosen.runs
        )
    if unsaved:
        return 2
    is_stale = options.check and any(r.changed or r.moves for r in results.values())
    return int(is_stale or not chosen.is_whole or any(r.complaints for r in results.values()))


def _save(results: list[Lock]) -> set[Document]:
    """The files of Runs that pin each other are saved together. Returns the Runs not saved."""
    edited = [result for result in results if result.change.edits]
    chained = {result.run.file for result in edited if result.is_chained}
    groups: dict[object, list[Lock]] = {}
    for result in edited:
        file = result.run.file
        groups.setdefault(None if file in chained else file, []).append(result)
    unsaved: set[Document] = set()
    for group in groups.values():
        if not try_rewrite(*proof.combine(result.change for result in group)):
            unsaved.update(result.run for result in group)
    return unsaved


def _located(run: Document, line: str) -> str:
    return printable(f"{relative(run.file.path)}: {line}")


def _account(project: Project, result: Lock, options: Namespace, *, in_full: bool) -> Iterator[str]:
    """The lines to print about a Run. Without `in_full`, a table gives the result."""
    run, changed = result.run, result.changed
    is_written = bool(result.change.edits) and not options.check
    if options.check and changed:
        if "snapshot" in run.spec:
            yield _("{run} is stale: {fields}.").format(run=code(run), fields=codes(changed))
        else:
            yield _("{run} is not locked.").format(run=code(run))
    elif is_written and (in_full or options.update):
        yield _("Locked {run}.").format(run=code(run))
    elif in_full and not (result.moves or result.complaints):
        yield _("{run} is up to date.").format(run=code(run))
    yield from result.moves
    if options.update and is_written and changed:
        yield _("New hashes: {fields}.").format(fields=codes(changed))
    if options.update and (flow := flow_of(project, run, any_generation=True)):
        yield from still_unbound(run, flow)


def _row(run: Document, result: Lock | None, *, is_unsaved: bool, is_check: bool) -> RunRow:
    if result is None:
        return RunRow(run, _("finished, passed over"), DIM)
    if result.is_refused or is_unsaved:
        return RunRow(run, _("not locked"), RED)
    if result.complaints:
        return RunRow(run, _("needs a person"), RED)
    if result.change.edits and not is_check:
        return RunRow(run, _("locked"), GREEN)
    if result.changed or result.moves:
        return RunRow(run, _("stale") if "snapshot" in run.spec else _("not locked"), RED)
    return RunRow(run, _("up to date"), GREEN)
