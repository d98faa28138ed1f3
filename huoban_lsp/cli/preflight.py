"""`huoban-lsp preflight`."""

import sys
from argparse import Namespace
from collections.abc import Mapping
from datetime import UTC, datetime

from huoban_lsp.cli import preflight_text
from huoban_lsp.cli.load import insist_complete, load
from huoban_lsp.cli.runs import Chosen, Row, choose, print_table
from huoban_lsp.cli.terminal import DIM, GREEN, RED, Progress, emit_json, relative
from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _, ngettext
from huoban_lsp.preflight import presentation, walk
from huoban_lsp.preflight.readiness import Answer, Remote
from huoban_lsp.preflight.result import Preflight
from huoban_lsp.wording import code


def preflight(options: Namespace) -> int:
    if options.out and not options.report:
        raise Refusal(_("--out needs --report, since the Run's status names the report."))
    at = _time(options.at) if options.at is not None else None
    workspace = load(options.paths, cached=options.cache)
    chosen = choose(workspace, options.paths, options.name)
    if not chosen.is_single and (options.report or options.stage is not None):
        raise Refusal(_("--stage, --report and --out take one Run. Name its file."))
    runs = [
        (scope, run) for scope, run in chosen.runs if chosen.is_single or not run.as_run.is_finished
    ]

    def check_all(answers: Mapping[Remote, Answer]) -> list[Preflight]:
        return [
            walk.preflight(
                scope.checker,
                run,
                stage=options.stage,
                runner_capabilities=options.runner_capability,
                at=at,
                answers=answers,
            )
            for scope, run in runs
        ]

    results = check_all({})
    insist_complete(workspace)
    remotes = [remote for result in results for remote in result.remotes]
    if options.live and remotes:
        answers = _ask(remotes)
        # They were asked for this very result, so none has lapsed, however long the others took.
        at = at or min(answer.at for answer in answers.values())
        results = check_all({remote: a._replace(at=at) for remote, a in answers.items()})
    if options.report:
        from huoban_lsp.cli import preflight_files

        preflight_files.save(runs[0][0].project, results[0], options.report, options.out)
    _show(results, chosen, options)
    return 0 if chosen.is_whole and all(result.passes for result in results) else 1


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


def _show(results: list[Preflight], chosen: Chosen, options: Namespace) -> None:
    if options.output_format == "json":
        records = [
            {"name": result.run.name, "path": relative(result.run.file.path), **result.record()}
            for result in results
        ]
        emit_json(results[0].record() if chosen.is_single else records)
        return
    for result in results:
        if chosen.is_single or options.all or not result.passes:
            print(*preflight_text.lines(result, fold=not options.all), sep="\n")
            print(end="" if chosen.is_single else "\n")
    if not chosen.is_single:
        rows = {result.run: _row(result) for result in results}
        passed_over = _("finished, passed over")
        print_table(rows.get(run, Row(run, passed_over, DIM)) for _scope, run in chosen.runs)


def _row(result: Preflight) -> Row:
    message = _("{verdict}; {mode} passes") if result.passes else _("{verdict}; {mode} fails")
    text = message.format(verdict=presentation.verdict(result), mode=result.run.as_run.mode)
    return Row(result.run, text, GREEN if result.passes else RED)


def _time(text: str) -> datetime:
    try:
        time = datetime.fromisoformat(text)
        return (time if time.tzinfo else time.replace(tzinfo=UTC)).astimezone(UTC)
    except (ValueError, OverflowError):
        message = _("{value} is not a time such as 2026-07-22T09:00:00Z.")
        raise Refusal(message.format(value=code(text))) from None
