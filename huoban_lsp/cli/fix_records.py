"""The fixes of a file's findings as plain data, for JSON output."""

from collections.abc import Iterator
from functools import cache, partial
from typing import Any

from huoban_lsp.cli.formats import FixRecord, lines_and_columns
from huoban_lsp.edits import proof
from huoban_lsp.edits.moves import changes_of_fix
from huoban_lsp.findings import Finding
from huoban_lsp.project.document import File
from huoban_lsp.project.source import Source
from huoban_lsp.protocol.redaction import Redactor, quotations
from huoban_lsp.rules import path_fixes
from huoban_lsp.workspace.scope import Scope


def fix_records(scope: Scope, source: Source) -> list[list[FixRecord]]:
    """Those of each finding. A fix that would repeat a secret is left out."""
    return scope.results.answer("fixes", source.file, partial(_records, scope, source), _users_text)


def _records(scope: Scope, source: Source) -> list[list[FixRecord]]:
    project, findings = scope.project, scope.checker.findings(source.file.path)
    allowance, redactor_of = proof.Allowance(source.file), cache(partial(Redactor, project))
    path_fixes.hold_files(project)

    def records(finding: Finding) -> Iterator[FixRecord]:
        document = source.document_at(finding.start)
        for fix, change in allowance.passing_fixes(document, finding) if document else ():
            redactor = redactor_of(document)
            if any(map(redactor.repeats_a_secret, change.edits)):
                continue
            edits = [
                _edit(edited, edit.start, edit.end, edit.text)
                for edited, own in changes_of_fix(project, fix, change)
                for edit in own
            ]
            if new := fix.create:
                empty = File(new.path, "", is_json=False)
                edits.append(_edit(empty, 0, 0, new.text) | {"create": True})
            yield {"title": redactor.message(fix.title, finding.start), "edits": edits}

    return [list(records(finding)) for finding in findings]


def _edit(file: File, start: int, end: int, text: str) -> dict[str, Any]:
    return {"path": file.path, **lines_and_columns(file, start, end), "text": text}


def _users_text(fixes: list[list[FixRecord]]) -> Iterator[str]:
    for of_finding in fixes:
        for fix in of_finding:
            yield from quotations(fix["title"])
            yield from (edit["text"] for edit in fix["edits"])
