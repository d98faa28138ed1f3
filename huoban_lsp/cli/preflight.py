"""`huoban-lsp preflight`."""

from argparse import Namespace
from datetime import UTC, datetime

from huoban_lsp.cli import preflight_files, preflight_text
from huoban_lsp.cli.load import candidates, insist_complete, load, only
from huoban_lsp.cli.terminal import emit_json
from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _
from huoban_lsp.runs import preflight as protocol
from huoban_lsp.wording import code


def preflight(options: Namespace) -> int:
    if options.out and not options.report:
        raise Refusal(_("--out needs --report, since the Run's status names the report."))
    at = _time(options.at) if options.at is not None else None
    workspace = load([options.file])
    scope, found = candidates(workspace, options.file, ["Run"], options.name)
    result = protocol.preflight(
        scope.checker,
        only(options.file, found),
        stage=options.stage,
        runner_capabilities=options.runner_capability,
        at=at,
    )
    insist_complete(workspace)
    if options.report:
        preflight_files.save(scope.project, result, options.report, options.out)
    if options.output_format == "json":
        emit_json({"conditions": result.conditions(), "checks": result.check_records()})
    else:
        print(*preflight_text.lines(result, fold=not options.all), sep="\n")
    return 0 if result.passes else 1


def _time(text: str) -> datetime:
    try:
        time = datetime.fromisoformat(text)
        return (time if time.tzinfo else time.replace(tzinfo=UTC)).astimezone(UTC)
    except (ValueError, OverflowError):
        message = _("{value} is not a time such as 2026-07-22T09:00:00Z.")
        raise Refusal(message.format(value=code(text))) from None
