"""The output formats of `check`."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from huoban_lsp.cli import terminal
from huoban_lsp.cli.terminal import paint, relative, width
from huoban_lsp.findings import Finding, Severity
from huoban_lsp.i18n import _
from huoban_lsp.patterns import regex
from huoban_lsp.project.document import Document, File
from huoban_lsp.project.index import Project
from huoban_lsp.protocol.redaction import Redactor, may_show_a_secret
from huoban_lsp.wording import printable

_CONTROL = regex(r"[\x00-\x1f\x7f-\x9f]")
_EXCERPT = 120
_LONGEST_SECRET = 500
_COLOURS = {"error": terminal.RED, "warning": terminal.YELLOW, "hint": terminal.CYAN}

# A finding as plain data: its record for the formats that are JSON, or else its text.
Rendered = Any
# A title and edits, with full paths.
FixRecord = dict[str, Any]


class Report(NamedTuple):
    project: Project
    file: File
    finding: Finding
    is_fixable: bool = False
    fixes: Sequence[FixRecord] = ()

    def record(self) -> dict[str, Any]:
        finding = self.finding
        related = [
            {**_place(self.project.sources[path].file, start, end), "message": message}
            for path, start, end, message in finding.related
        ]
        return {
            **_place(self.file, finding.start, finding.end),
            "severity": str(finding.severity),
            "rule": finding.rule,
            "message": finding.message,
            "related": related,
            "fixable": self.is_fixable,
        }


def lines_and_columns(file: File, start: int, end: int) -> dict[str, int]:
    (line, column), (end_line, end_column) = file.lines.position(start), file.lines.position(end)
    numbers = line + 1, column + 1, end_line + 1, end_column + 1
    return dict(zip(("line", "column", "endLine", "endColumn"), numbers, strict=True))


def _place(file: File, start: int, end: int) -> dict[str, Any]:
    return {"path": relative(file.path), **lines_and_columns(file, start, end)}


def render(format: str, report: Report) -> Rendered:
    record = report.record()
    if format == "json":
        return record | {"fixes": list(map(_with_relative_paths, report.fixes))}
    if format == "sarif":
        return record
    if format == "github":
        return _github(record)
    return "\n".join(_full(report, record)) if format == "full" else concise(record)


def _with_relative_paths(fix: FixRecord) -> FixRecord:
    return fix | {"edits": [edit | {"path": relative(edit["path"])} for edit in fix["edits"]]}


def write(format: str, rendered: list[Rendered]) -> None:
    if format == "json":
        terminal.emit_json(rendered)
    elif format == "sarif":
        from huoban_lsp.cli import sarif

        terminal.emit_json(sarif.log(rendered))
    elif format == "github":
        terminal.emit("".join(rendered))
    else:
        print(*rendered, sep="\n", end="\n" if rendered else "")


def _location(record: dict[str, Any]) -> str:
    return f"{printable(record['path'])}:{record['line']}:{record['column']}"


def _heading(record: dict[str, Any]) -> str:
    labels = {Severity.ERROR: _("error"), Severity.WARNING: _("warning"), Severity.HINT: _("hint")}
    return paint(f"{labels[record['severity']]}[{record['rule']}]", _COLOURS[record["severity"]])


def concise(record: dict[str, Any]) -> str:
    return f"{_location(record)}: {_heading(record)} {printable(record['message'])}"


def _full(report: Report, record: dict[str, Any]) -> Iterator[str]:
    line, start = report.file.lines.line(record["line"] - 1), record["column"] - 1
    end = record["endColumn"] - 1 if record["endLine"] == record["line"] else len(line)
    first = max(0, start - _EXCERPT // 2) if len(line) > _EXCERPT else 0
    last = first + _EXCERPT
    # A secret may begin before the part that is shown.
    lead, offset = max(0, first - _LONGEST_SECRET), report.file.lines.starts[record["line"] - 1]
    masked = _masked(report, offset + lead, offset + min(last, len(line)))
    line = line[:lead] + masked + line[last:]
    before, marked, after = (
        printable(part.replace("\t", "    "))
        for part in (line[first:start], line[start : min(end, last)], line[end:last])
    )
    before, after = "…" * bool(first) + before, after + "…" * (len(line) > last)
    number = str(record["line"])
    margin = " " * len(number)
    carets = paint("^" * max(1, width(marked)), _COLOURS[record["severity"]])
    yield f"{_heading(record)}: {paint(printable(record['message']), terminal.BOLD)}"
    yield f"{margin}{paint('-->', terminal.BLUE)} {_location(record)}"
    yield paint(f"{margin} |", terminal.BLUE)
    yield f"{paint(f'{number} |', terminal.BLUE)} {before}{marked}{after}"
    yield f"{paint(f'{margin} |', terminal.BLUE)} {' ' * width(before)}{carets}"
    for other in record["related"]:
        note = f"{printable(other['message'])}: {_location(other)}"
        yield f"{paint(f'{margin} =', terminal.BLUE)} {note}"
    yield ""


def _masked(report: Report, start: int, end: int) -> str:
    file, source = report.file, report.project.sources.get(report.file.path)
    may_be_broken = report.finding.rule == "syntax-error" or report.project.damaged_objects()
    if not (source and (may_be_broken or may_show_a_secret(file, start, end))):
        return file.text[start:end]
    number = bisect_right(source.documents, start, key=lambda document: document.tree.start)
    redactor = _redactor(report.project, source.documents[max(0, number - 1)])
    return redactor.excerpt(start, end, report.finding.message)


@lru_cache(maxsize=1)
def _redactor(project: Project, document: Document) -> Redactor:
    return Redactor(project, document)


def annotation(level: str, properties: dict[str, object], message: str) -> str:
    """A line that GitHub Actions shows beside the code."""

    def escape(value: object, reserved: str) -> str:
        text = str(value).translate({ord(c): f"%{ord(c):02X}" for c in "%\r\n" + reserved})
        # GitHub has no escape for these. All else stays, so that a path still names its file.
        return _CONTROL.sub(lambda found: printable(found[0]), text)

    listed = ",".join(f"{key}={escape(value, ':,')}" for key, value in properties.items())
    return f"::{level} {listed}::{escape(message, '')}\n"


def _github(record: dict[str, Any]) -> str:
    properties = {
        "title": f"huoban-lsp ({record['rule']})",
        "file": record["path"],
        "line": record["line"],
        "col": record["column"],
        "endLine": record["endLine"],
        "endColumn": record["endColumn"],
    }
    if record["line"] != record["endLine"]:
        # GitHub takes columns only for an annotation within one line.
        del properties["col"], properties["endColumn"]
    return annotation(record["severity"].replace("hint", "notice"), properties, record["message"])
