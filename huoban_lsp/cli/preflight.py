"""`huoban-lsp preflight`."""

import sys
from argparse import Namespace
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from huoban_lsp.cli import preflight_text
from huoban_lsp.cli.load import Loader, insist_complete
from huoban_lsp.cli.runs import Chosen, RunRow, choose, print_table
from huoban_lsp.cli.terminal import DIM, Progress, emit_json, relative
from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _, ngettext
from huoban_lsp.preflight import walk
from huoban_lsp.preflight.readiness import Answer, Remote
from huoban_lsp.preflight.result import Preflight
from huoban_lsp.project.document import Document
from huoban_lsp.project.index import Project
from huoban_lsp.review.review_subjects import open_reviews
from huoban_lsp.wording import code
from huoban_lsp.workspace.scope import Scope


class _Outcome(NamedTuple):
    """All that is shown of a Preflight, as plain data: `record` for JSON, or else `lines`."""

    passes: bool
    remotes: Sequence[Remote]
    verdict: str
    colour: str
    record: dict[str, Any] | None = None
    lines: Sequence[str] = ()


def preflight(options: Namespace) -> int:
    if options.out and not options.report:
        raise Refusal(_("--out needs --report, since the Run's status names the report."))
    at = _time(options.at) if options.at is not None else None
    answers: dict[Remote, Answer] = {}

    def result_of(scope: Scope, run: Document) -> Preflight:
        return walk.preflight(
            scope.checker,
            run,
            stage=options.stage,
            runner_capabilities=options.runner_capability,
            at=at,
            answers=answers,
        )

    def outcome_of(scope: Scope, run: Document) -> _Outcome:
        if run.as_run.is_finished and not chosen.is_single:
            return _Outcome(True, (), _("finished, passed over"), DIM)
        return _outcome(scope.project, result_of(scope, run), options, is_single=chosen.is_single)

    with Loader(options.paths, cached=options.cache) as loader:
        loader.read()
        chosen = choose(loader.workspace, options.paths, options.name)
        if not chosen.is_single and (options.report or options.stage is not None):
            raise Refusal(_("--stage, --report and --out take one Run. Name its file."))
        outcomes = loader.for_each(chosen.runs, outcome_of)
    insist_complete(loader.workspace)
    remotes = [remote for outcome in outcomes for remote in outcome.remotes]
    if options.live and remotes:
        asked = _ask(remotes)
        # They were asked for this very result, so none has lapsed, however long the others took.
        at = at or min(answer.at for answer in asked.values())
        answers = {remote: answer._replace(at=at) for remote, answer in asked.items()}
        outcomes = [outcome_of(scope, run) for scope, run in chosen.runs]
    if options.report:
        from huoban_lsp.cli import preflight_files

        scope, run = chosen.runs[0]
        result = result_of(scope, run)
        preflight_files.save(scope.project, result, options.report, options.out)
        outcomes = [_outcome(scope.project, result, options, is_single=True)]
    _show(outcomes, chosen, options)
    return 0 if chosen.is_whole and all(outcome.passes for outcome in outcomes) else 1


def _ask(remotes: list[Remote]) -> dict[Remote, Answer]:
    from threading import Event

    count = len({remote.url for remote in remotes})
    message = ngettext("Asking {count} address…", "Asking {count} addresses…", count)
    print(message.format(count=count), file=sys.stderr, flush=True)
    progress = Progress()

    def show(done: int, total: int) -> None:
        if progress.is_due():
            progress.show(_("Answered: {count} of {total}").format(count=done, total=total))

    from huoban_lsp.preflight import live

    answers = live.ask(remotes, show, Event())
    progress.clear()
    return answers


def _outcome(
    project: Project, result: Preflight, options: Namespace, *, is_single: bool
) -> _Outcome:
    run, passes = result.run, result.passes
    reviews = open_reviews(project, run)
    verdict = preflight_text.conclusion(result, reviews)
    outcome = _Outcome(passes, result.remotes, verdict, preflight_text.colour(result))
    if options.output_format == "json":
        which = {} if is_single else {"name": run.name, "path": relative(run.file.path)}
        return outcome._replace(record=which | result.record())
    if is_single or options.all or not passes:
        lines = preflight_text.lines(result, reviews, show_all=options.all)
        return outcome._replace(lines=list(lines))
    return outcome


def _show(outcomes: list[_Outcome], chosen: Chosen, options: Namespace) -> None:
    if options.output_format == "json":
        records = [outcome.record for outcome in outcomes if outcome.record]
        emit_json(records[0] if chosen.is_single else records)
        return
    for outcome in outcomes:
        if outcome.lines:
            print(*outcome.lines, sep="\n", end="\n" if chosen.is_single else "\n\n")
    if not chosen.is_single:
        pairs = zip(chosen.runs, outcomes, strict=True)
        print_table(
            RunRow(run, outcome.verdict, outcome.colour) for (_scope, run), outcome in pairs
        )


def _time(text: str) -> datetime:
    try:
        time = datetime.fromisoformat(text)
        return (time if time.tzinfo else time.replace(tzinfo=UTC)).astimezone(UTC)
    except (ValueError, OverflowError):
        message = _("{value} is not a time such as 2026-07-22T09:00:00Z.")
        raise Refusal(message.format(value=code(text))) from None
