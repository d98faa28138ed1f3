"""`huoban-lsp check`."""

import os
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator

from huoban_lsp.cli import formats
from huoban_lsp.cli.formats import Report
from huoban_lsp.cli.load import insist_complete, insist_found, try_rewrite
from huoban_lsp.cli.loading import Checked, Loader
from huoban_lsp.cli.terminal import Progress, emit, relative
from huoban_lsp.findings import Refusal, Severity
from huoban_lsp.i18n import _, join, ngettext
from huoban_lsp.model.document import File
from huoban_lsp.model.gate import Change
from huoban_lsp.model.source import MAX_BYTES, Source, from_bytes, from_text
from huoban_lsp.rules import digests, records, references
from huoban_lsp.rules.autofix import Autofix
from huoban_lsp.text import encode_like
from huoban_lsp.wording import code, printable
from huoban_lsp.workspace.paths import real_path
from huoban_lsp.workspace.workspace import Workspace

_DEPEND_ON_THE_ROOT = (
    references.UNKNOWN_OBJECT,
    digests.MISSING_FILE,
    records.MISSING_REGISTRY_SOURCE,
)


def check(options: Namespace) -> int:
    paths = options.paths or (["-"] if options.stdin_filename else ["."])
    stdin, raw = None, b""
    if "-" in paths:
        if options.fix and len(paths) > 1:
            raise Refusal(_("--fix prints the fixed standard input, so it takes no other path."))
        raw = sys.stdin.buffer.read(MAX_BYTES + 1)
        stdin = from_bytes(real_path(options.stdin_filename or "-"), raw)
    elif options.stdin_filename:
        raise Refusal(_("--stdin-filename needs the path `-`."))
    workspace, count, checked = _load(paths, stdin, options)

    is_text = options.output_format in ("full", "concise") and not (
        options.diff or (options.fix and stdin)
    )
    for note in _skipped(workspace, paths, stdin):
        print(printable(note), file=sys.stdout if is_text else sys.stderr)

    if options.diff:
        changes = _changes(checked)
        formats.write_diff(changes)
        reports = _settings_reports(workspace) + _reports(checked)
        if _fails(reports, options) and not changes:
            print(_("Nothing can be fixed, but `check` has more to report."), file=sys.stderr)
        insist_complete(workspace)
        return int(bool(changes) or _fails(reports, options))
    is_saved = True
    if options.fix and stdin:
        # Standard output is the fixed file, so only the status tells of what is left.
        text = stdin.file.text
        for scope, source in checked:
            if source.file is stdin.file:
                text = Autofix(scope.checker, source).change.text
        emit(raw + sys.stdin.buffer.read() if text == stdin.file.text else encode_like(text, raw))
        if text != stdin.file.text:
            workspace, count, checked = _load(paths, from_text(stdin.file.path, text), options)
    elif options.fix and (changes := _changes(checked)):
        is_saved = _save(changes)
        workspace, count, checked = _load(paths, None, options)

    reports = _settings_reports(workspace) + _reports(checked)
    if not (options.fix and stdin):
        formats.write(options.output_format, reports)
        if options.output_format in ("full", "concise"):
            _summarise(reports, count, len(workspace.gaps()))
    insist_complete(workspace)
    return int(_fails(reports, options)) if is_saved else 2


def _load(
    paths: list[str], stdin: Source | None, options: Namespace
) -> tuple[Workspace, int, Checked]:
    """With the number of files that are checked, and those of them that may have a finding."""
    with Loader([path for path in paths if path != "-"], cached=options.cache) as loader:
        loader.read(stdin)
        checked = loader.workspace.checked_files()
        insist_found(loader.workspace, paths, checked)
        return loader.workspace, len(checked), loader.not_clean(checked)


def _fails(reports: list[Report], options: Namespace) -> bool:
    found = {report.finding.severity for report in reports}
    return Severity.ERROR in found or (options.error_on_warning and Severity.WARNING in found)


def _skipped(workspace: Workspace, paths: list[str], stdin: Source | None) -> Iterator[str]:
    """A line for each named file that has nothing to check."""
    for path in dict.fromkeys(paths):
        real = stdin.file.path if stdin and path == "-" else real_path(path)
        if not (os.path.isdir(real) or workspace.files.source(real) or real in workspace.gaps()):
            message = _("Skipped {path}: no document in it has Huoban's `apiVersion`.")
            yield message.format(path=code(relative(real)))


def _settings_reports(workspace: Workspace) -> list[Report]:
    return [
        Report(
            scope.project,
            File(scope.settings_path, scope.settings.text, is_json=False),
            finding,
            False,
        )
        for scope in workspace.scopes.values()
        for finding in scope.settings_findings()
    ]


def _reports(checked: Checked) -> list[Report]:
    progress = Progress()
    reports: list[Report] = []
    for done, (scope, source) in enumerate(checked):
        findings = scope.checker.findings(source.file.path)
        autofix = Autofix(scope.checker, source) if any(f.safe for f in findings) else None
        for finding in findings:
            is_fixable = autofix is not None and autofix.fixes(finding)
            reports.append(Report(scope.project, source.file, finding, is_fixable))
        if progress.is_due():
            progress.show(
                _("Checking files: {count} of {total}").format(count=done, total=len(checked))
            )
    progress.clear()
    return reports


def _changes(checked: Checked) -> list[Change]:
    changes = (Autofix(scope.checker, source).change for scope, source in checked)
    return [change for change in changes if change.edits]


def _save(changes: list[Change]) -> bool:
    """False if a file could not be saved."""
    count = sum(map(try_rewrite, changes))
    if count:
        message = ngettext("Fixed {count} file.", "Fixed {count} files.", count)
        print(message.format(count=count), file=sys.stderr)
    return count == len(changes)


def _summarise(reports: list[Report], files: int, gaps: int) -> None:
    counts = Counter(report.finding.severity for report in reports)
    unresolved = (r for r in reports if r.finding.rule in _DEPEND_ON_THE_ROOT)
    for root in dict.fromkeys(report.project.root for report in unresolved):
        message = _("Names and paths were looked up in the project at {root}.")
        print(message.format(root=printable(root)))
    errors, warnings, hints = (counts[severity] for severity in Severity)
    parts = [
        ngettext("{count} error", "{count} errors", errors).format(count=errors) if errors else "",
        ngettext("{count} warning", "{count} warnings", warnings).format(count=warnings)
        if warnings
        else "",
        ngettext("{count} hint", "{count} hints", hints).format(count=hints) if hints else "",
        ngettext("{count} path not checked", "{count} paths not checked", gaps).format(count=gaps)
        if gaps
        else "",
    ]
    message = ngettext("Checked {count} file: {result}.", "Checked {count} files: {result}.", files)
    print(message.format(count=files, result=join(filter(None, parts)) or _("no problems")))
    if fixable := sum(report.is_fixable for report in reports):
        print(_("--fix can fix {count} of them.").format(count=fixable))
