"""`huoban-lsp preflight`."""

import json
import os
from argparse import Namespace
from datetime import UTC, datetime

from huoban_lsp.cli import terminal
from huoban_lsp.cli.load import candidates, load, only, rewrite
from huoban_lsp.cli.terminal import columns, paint, relative
from huoban_lsp.i18n import _
from huoban_lsp.model.document import Document
from huoban_lsp.model.lock import Refusal
from huoban_lsp.model.source import from_bytes
from huoban_lsp.runs import details
from huoban_lsp.runs import preflight as protocol
from huoban_lsp.runs.evidence import Preflight
from huoban_lsp.runs.readiness import FALSE, TRUE, UNKNOWN
from huoban_lsp.syntax.edit import Writer
from huoban_lsp.text import apply_edits
from huoban_lsp.wording import code, printable
from huoban_lsp.workspace import disk

_COLOURS = {TRUE: terminal.GREEN, FALSE: terminal.RED, UNKNOWN: terminal.YELLOW}


def preflight(options: Namespace) -> int:
    if options.out and not options.report:
        raise Refusal(_("--out needs --report, since the Run's status names the report."))
    at = _time(options.at) if options.at else None
    scope, found = candidates(load([options.file]), options.file, ["Run"], options.name)
    result = protocol.preflight(
        scope.checker,
        only(options.file, found),
        stage=options.stage,
        runner_capabilities=options.runner_capability,
        at=at,
    )
    if scope.checker.crashes:
        raise Refusal(_("A rule failed, so the result is incomplete. Please report this."))
    if options.report:
        _save(result, options.report, options.out)
    if options.output_format == "json":
        data = {"conditions": result.conditions(), "checks": result.check_records()}
        terminal.emit(json.dumps(data, ensure_ascii=False, indent=2) + "\n")
    else:
        _print(result)
    return 0 if result.passes else 1


def _time(text: str) -> datetime:
    try:
        time = datetime.fromisoformat(text)
        return (time if time.tzinfo else time.replace(tzinfo=UTC)).astimezone(UTC)
    except (ValueError, OverflowError):
        message = _("{value} is not a time such as 2026-07-22T09:00:00Z.")
        raise Refusal(message.format(value=code(text))) from None


def _save(result: Preflight, report: str, out: str | None) -> None:
    run, file = result.run, result.run.file
    if out and run.is_finished:
        raise Refusal(_("{run} is finished, and its record stays as it is.").format(run=code(run)))
    if not run.name or (out and not run.is_well_formed):
        raise Refusal(
            _("{object} cannot be read whole. Fix its errors first.").format(object=code(run))
        )
    if out and os.path.realpath(out) == os.path.realpath(report):
        raise Refusal(_("--out and --report must be different files."))
    if out and out.lower().endswith(".json") and not file.is_json:
        raise Refusal(_("--out keeps the Run's own text, which is not JSON."))
    _protect(report, {f"Artifact/{result.report_name}"})
    if out and os.path.realpath(out) != file.path:
        _protect(out, {str(document) for document in _documents(file.path)})
    writer = Writer("", is_json=report.lower().endswith(".json"))
    disk.replace(report, writer.document(result.report()).encode())
    if out:
        rewrite(file.path, file.text, apply_edits(file.text, result.status_edits()), to=out)


def _documents(path: str) -> list[Document]:
    return from_bytes(path, disk.read(path)).documents if os.path.isfile(path) else []


def _protect(path: str, replaceable: set[str]) -> None:
    """A slip in a file name must not cost the user an object. Old reports may go."""
    for document in _documents(path):
        if str(document) not in replaceable and not document.is_report:
            message = _("{path} holds {object}, which would be lost.")
            raise Refusal(message.format(path=code(path), object=code(document)))


def _print(result: Preflight) -> None:
    verdict = paint(details.verdict(result), _COLOURS[result.readiness])
    print(f"{paint(printable(str(result.run)), terminal.BOLD)}  {verdict}")
    print("\n".join(map(printable, details.summary(result))))
    for table in details.tables(result):
        print("\n" + paint(table.title, terminal.BOLD))
        rows = [[_cell(cell) for cell in row] for row in table.rows]
        header, *lines = columns([table.header, *rows])
        print(paint("  " + "  ".join(header), terminal.DIM))
        for cells in lines:
            print(("  " + "  ".join(map(_painted, cells))).rstrip())


def _cell(cell: details.Cell) -> str:
    return cell if isinstance(cell, str) else f"{relative(cell.document.file.path)}:{cell.line}"


def _painted(cell: str) -> str:
    for status, mark in details.MARKS.items():
        if cell.rstrip() == f"{mark} {status}":
            return paint(cell, _COLOURS[status])
    return cell
