"""Applies the fixes that have one possible meaning, until none is left."""

from collections.abc import Iterator
from itertools import filterfalse
from typing import NamedTuple

from huoban_lsp.edits import proof
from huoban_lsp.edits.proof import Change
from huoban_lsp.edits.syntax_repairs import is_structure, may_be_structure, syntax_errors
from huoban_lsp.findings import Finding
from huoban_lsp.project.document import Document, File
from huoban_lsp.project.resolve import is_record
from huoban_lsp.project.source import Source, from_text
from huoban_lsp.rules.checker import Checker
from huoban_lsp.rules.suppressions import suppressions
from huoban_lsp.schema.validate import validate
from huoban_lsp.syntax.causes import trailing_commas, wide_colons
from huoban_lsp.syntax.intent import REPAIR
from huoban_lsp.text import Edit, Shift, apply_edits, differences

_MOST_ROUNDS = 100
_MOST_ATTEMPTS = 10
# A round costs a parse, so it takes in more violations than a report has use for.
_MOST_VIOLATIONS = 50_000

# A finding as it is known from round to round: its line, rule and message.
_Mark = tuple[int, str, str]


class _SafeFix(NamedTuple):
    mark: _Mark
    edit: Edit


class Autofix:
    """What `--fix` makes of one file.

    One fix can uncover another, so this goes in rounds, and each round is proved. A safe fix
    is one edit within one line, and depends on nothing outside the file.
    """

    def __init__(self, checker: Checker, source: Source) -> None:
        self._checker = checker
        self._original = source
        self._fixed: set[_Mark] = set()
        steps: list[Change] = []
        for _round in range(_MOST_ROUNDS):
            step = self._repair_syntax(source) or self._fix_values(source)
            if step is None:
                break
            steps.append(step)
            source = reread(source.file, step.text)
        self.change = proof.in_sequence(steps) if steps else Change(source.file, [])

    def fixes(self, finding: Finding) -> bool:
        return finding.safe and _mark(self._original.file, finding) in self._fixed

    def _safe_fixes(self, source: Source, *, repairs: bool) -> Iterator[_SafeFix]:
        checker = self._checker
        if source is not self._original:
            checker = Checker(checker.project.with_no_files(), checker.levels)
            checker.project.put(source.file.path, source)
        for document in source.documents:
            if is_record(self._checker.project, document):
                continue
            found = [finding for finding in checker.shown(document) if finding.safe]
            if repairs and found:
                found = [*_unreported_repairs(document), *found]
            for finding in found:
                # An aliased value is wrong in several places, and its edit comes once for each.
                for edit in next(iter(finding.fixes())).edits if finding.fixes else ():
                    if (edit.intent is REPAIR) == repairs:
                        if not repairs or may_be_structure(document.file, edit):
                            yield _SafeFix(_mark(source.file, finding), edit)
        if checker is not self._checker:
            # A fix refers to its checker. With the collector off, each round's tree would stay.
            checker.forget_findings()

    def _fix_values(self, source: Source) -> Change | None:
        by_finding: dict[tuple[_Mark, int], list[Edit]] = {}
        for mark, edit in self._safe_fixes(source, repairs=False):
            by_finding.setdefault((mark, edit.start), []).append(edit)
        if not by_finding:
            return None
        change, passed = proof.approve_most(source.documents, list(by_finding.values()))
        marks = [mark for mark, _start in by_finding]
        self._fixed.update(marks[number] for number in passed)
        return change if passed else None

    def _repair_syntax(self, source: Source) -> Change | None:
        """A bad line hides those under it, so repairs are tried to the end and judged together."""
        barred: set[int] = set()
        for _attempt in range(_MOST_ATTEMPTS):
            trial, made = self._try_repairs(source, barred)
            if not made:
                return None
            doubtful = {mark[0] for mark, offset in made if not self._is_proven(trial, offset)}
            if not doubtful:
                break
            barred |= doubtful
        else:
            return None
        if len(syntax_errors(trial.documents)) >= len(syntax_errors(source.documents)):
            return None
        edits = [e._replace(intent=REPAIR) for e in differences(source.file.text, trial.file.text)]
        change, passed = proof.approve_most(source.documents, [edits])
        self._fixed.update(mark for mark, _offset in made if passed)
        return change if passed else None

    def _try_repairs(
        self, source: Source, barred: set[int]
    ) -> tuple[Source, list[tuple[_Mark, int]]]:
        """The file with every repair but those on the `barred` lines, and where each now is."""
        made: list[tuple[_Mark, int]] = []
        for _round in range(_MOST_ROUNDS):
            found = self._safe_fixes(source, repairs=True)
            by_start = {fix.edit.start: fix for fix in found if fix.mark[0] not in barred}
            if not by_start:
                break
            edits = [fix.edit for fix in by_start.values()]
            made += ((fix.mark, fix.edit.start) for fix in by_start.values())
            shift = Shift(edits)
            made = [(mark, shift(offset)) for mark, offset in made]
            source = reread(source.file, apply_edits(source.file.text, edits))
        return source, made

    def _is_proven(self, trial: Source, offset: int) -> bool:
        document = trial.document_at(offset)
        if document is None or is_record(self._checker.project, document):
            return False
        return is_structure(document, offset)


def _unreported_repairs(document: Document) -> Iterator[Finding]:
    """Likely mistakes past the point where the parser stopped reporting them."""
    tree = document.tree
    if document.file.is_json:
        yield from trailing_commas(tree.text)
    elif not document.root:
        found = wide_colons(tree.text, tree.start, tree.end)
        yield from filterfalse(suppressions(document).silence, found)


def _mark(file: File, finding: Finding) -> _Mark:
    return file.lines.position(finding.start)[0], finding.rule, finding.message


def reread(file: File, text: str) -> Source:
    """Parses and validates a file's new text, with no limit that a round of fixes would meet."""
    source = from_text(file.path, text, is_json=file.is_json)
    for document in source.documents:
        document.verdict = validate(
            document.tree,
            document.shape,
            document.kind,
            is_json=file.is_json,
            most=_MOST_VIOLATIONS,
        )
    return source
