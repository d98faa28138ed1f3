"""`huoban-lsp check`."""

import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from huoban_lsp.cli import formats
from huoban_lsp.cli.formats import FixRecord, Report
from huoban_lsp.cli.load import Checked, Loader, insist_complete, insist_found, try_rewrite
from huoban_lsp.cli.object_names import is_object_name
from huoban_lsp.cli.terminal import emit, relative
from huoban_lsp.findings import Finding, Refusal, Severity
from huoban_lsp.i18n import _, join, ngettext
from huoban_lsp.project.document import File
from huoban_lsp.project.source import MAX_BYTES, Source, from_bytes, from_text
from huoban_lsp.rules import digests, records, references
from huoban_lsp.text import encode_like
from huoban_lsp.wording import code, printable
from huoban_lsp.workspace import disk
from huoban_lsp.workspace.paths import real_path
from huoban_lsp.workspace.scope import Scope
from huoban_lsp.workspace.workspace import Workspace

# Most runs fix nothing, so what makes edits is imported only where it is needed.
if TYPE_CHECKING:
    from huoban_lsp.edits.autofix import Autofix
    from huoban_lsp.edits.proof import Change

_DEPEND_ON_THE_ROOT = (
    references.UNKNOWN_OBJECT,
    digests.MISSING_FILE,
    records.MISSING_REGISTRY_SOURCE,
)


class _Shown(NamedTuple):
    """A finding, as plain data. `output` is None if `--fix` or `--diff` is to work on its file."""

    root: str
    path: str
    rule: str
    severity: Severity | None
    is_fixable: bool
    output: formats.Rendered


class _Pass(NamedTuple):
    """One check of all the files."""

    workspace: Workspace
    files: Checked
    shown: list[_Shown]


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
    found = _check(paths, stdin, options, will_fix=options.fix or options.diff)

    is_text = options.output_format in ("full", "concise") and not (
        options.diff or (options.fix and stdin)
    )
    for note in _skipped(found.workspace, paths, stdin):
        print(printable(note), file=sys.stdout if is_text else sys.stderr)

    to_fix = {shown.path for shown in found.shown if shown.output is None}
    changes = _changes([(s, source) for s, source in found.files if source.file.path in to_fix])
    if options.diff:
        from huoban_lsp.cli import patches

        patches.write_changes(changes)
        if _fails(found.shown, options) and not changes:
            print(_("Nothing can be fixed, but `check` has more to report."), file=sys.stderr)
        insist_complete(found.workspace)
        return int(bool(changes) or _fails(found.shown, options))
    is_saved = True
    if options.fix and stdin:
        # Standard output is the fixed file, so only the status tells of what is left.
        text = changes[0].text if changes else stdin.file.text
        emit(encode_like(text, raw) if changes else raw + sys.stdin.buffer.read())
        stdin = from_text(stdin.file.path, text) if changes else stdin
    elif options.fix:
        is_saved = _save(changes)
    if to_fix:
        del found, changes
        found = _check(paths, stdin, options, will_fix=False)

    if not (options.fix and stdin):
        formats.write(options.output_format, [shown.output for shown in found.shown])
        if options.output_format in ("full", "concise"):
            _summarise(found.shown, len(found.files), len(found.workspace.gaps()))
    insist_complete(found.workspace)
    return int(_fails(found.shown, options)) if is_saved else 2


def _check(paths: list[str], stdin: Source | None, options: Namespace, *, will_fix: bool) -> _Pass:
    def describe(scope: Scope, source: Source) -> list[_Shown]:
        file, findings = source.file, scope.results.findings(source)
        if will_fix and any(finding.safe for finding in findings):
            return [
                _Shown(scope.root, file.path, f.rule, f.severity, False, None) for f in findings
            ]
        return _shown(_reports(scope, source, findings, options), options) if findings else []

    with Loader([path for path in paths if path != "-"], cached=options.cache) as loader:
        loader.read(stdin)
        workspace = loader.workspace
        files = workspace.checked_files()
        insist_found(workspace, paths, files)
        shown = [each for of_file in loader.describe(files, describe) for each in of_file]
    return _Pass(workspace, files, _shown(_settings_reports(workspace), options) + shown)


def _reports(
    scope: Scope, source: Source, findings: list[Finding], options: Namespace
) -> list[Report]:
    """The findings come from the cache, so the checker is asked again only for their fixes."""
    file, project, results = source.file, scope.project, scope.results

    def find_fixable() -> list[bool]:
        return list(map(_autofix(scope, source).fixes, scope.checker.findings(file.path)))

    fixable, fixes = [False] * len(findings), [list[FixRecord]()] * len(findings)
    if any(finding.safe for finding in findings):
        fixable = results.answer("fixable", file, find_fixable)
    if options.output_format == "json":
        from huoban_lsp.cli.fix_records import fix_records

        fixes = fix_records(scope, source)
    return [Report(project, file, *row) for row in zip(findings, fixable, fixes, strict=True)]


def _shown(reports: list[Report], options: Namespace) -> list[_Shown]:
    return [
        _Shown(
            report.project.root,
            report.file.path,
            report.finding.rule,
            report.finding.severity,
            report.is_fixable,
            formats.render(options.output_format, report),
        )
        for report in reports
    ]


def _fails(found: list[_Shown], options: Namespace) -> bool:
    levels = {shown.severity for shown in found}
    return Severity.ERROR in levels or (options.error_on_warning and Severity.WARNING in levels)


def _skipped(workspace: Workspace, paths: list[str], stdin: Source | None) -> Iterator[str]:
    """A line for each named file that has nothing to check."""
    for path in dict.fromkeys(path for path in paths if not is_object_name(path)):
        real = stdin.file.path if stdin and path == "-" else real_path(path)
        if not (disk.is_dir(real) or workspace.files.source(real) or real in workspace.gaps()):
            message = _("Skipped {path}: no document in it has Huoban's `apiVersion`.")
            yield message.format(path=code(relative(real)))


def _settings_reports(workspace: Workspace) -> list[Report]:
    return [
        Report(scope.project, File(scope.settings_path, scope.settings.text, is_json=False), f)
        for scope in workspace.scopes.values()
        for f in scope.settings_findings()
    ]


def _autofix(scope: Scope, source: Source) -> "Autofix":
    from huoban_lsp.edits.autofix import Autofix

    return Autofix(scope.checker, source)


def _changes(checked: Checked) -> "list[Change]":
    changes = (_autofix(scope, source).change for scope, source in checked)
    return [change for change in changes if change.edits]


def _save(changes: "list[Change]") -> bool:
    """False if a file could not be saved."""
    count = sum(map(try_rewrite, changes))
    if count:
        message = ngettext("Fixed {count} file.", "Fixed {count} files.", count)
        print(message.format(count=count), file=sys.stderr)
    return count == len(changes)


def _summarise(found: list[_Shown], files: int, gaps: int) -> None:
    counts = Counter(shown.severity for shown in found)
    for root in dict.fromkeys(shown.root for shown in found if shown.rule in _DEPEND_ON_THE_ROOT):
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
    if fixable := sum(shown.is_fixable for shown in found):
        print(_("--fix can fix {count} of them.").format(count=fixable))
