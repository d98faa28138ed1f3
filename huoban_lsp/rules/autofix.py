"""Applies the fixes that have one possible meaning, until none is left."""

from huoban_lsp.model.document import File
from huoban_lsp.model.project import Project
from huoban_lsp.model.resolve import is_record
from huoban_lsp.model.source import Source, from_text
from huoban_lsp.rules.checker import Checker
from huoban_lsp.text import Edit, apply_edits

_MOST_ROUNDS = 100


def fixed_text(checker: Checker, source: Source) -> str:
    """One fix can uncover another, so the file is checked again, in a project of its own.

    Safe fixes depend on nothing outside the file, except that records are never edited.
    """
    file = source.file
    edits = _safe_edits(checker, file)
    records = [is_record(checker.project, document) for document in source.documents]
    for _round in range(_MOST_ROUNDS):
        if not edits:
            break
        trial = from_text(file.path, apply_edits(file.text, edits), is_json=file.is_json)
        project = Project(checker.project.root, checker.project.disk)
        project.put(file.path, trial)
        file = trial.file
        kept = [d.tree for d, record in zip(trial.documents, records, strict=False) if record]
        edits = _safe_edits(Checker(project, checker.levels), file)
        edits = [e for e in edits if not any(tree.start <= e.start < tree.end for tree in kept)]
    return file.text


def _safe_edits(checker: Checker, file: File) -> list[Edit]:
    edits: list[Edit] = []
    for finding in checker.findings(file.path):
        if finding.safe and finding.fixes:
            for edit in next(iter(finding.fixes())).edits:
                if not edits or edits[-1].end < edit.start:
                    edits.append(edit)
    return edits
