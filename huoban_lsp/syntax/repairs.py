"""Gives a finding about syntax its one fix."""

from collections.abc import Iterable, Sequence

from huoban_lsp.findings import Finding, Fix
from huoban_lsp.syntax.intent import REPAIR
from huoban_lsp.text import Edit


def with_repair(
    finding: Finding, title: str, edits: Iterable[Edit], *, safe: bool = False
) -> Finding:
    fix = Fix(title, [edit._replace(intent=REPAIR) for edit in edits])
    return finding._replace(fixes=(lambda: [fix]) if fix.edits else None, safe=safe)


def repair_of(finding: Finding) -> Sequence[Edit]:
    return next(iter(finding.fixes())).edits if finding.fixes else ()


def moved(finding: Finding, by: int) -> Finding:
    """Shifts a finding and its fix, when they were found in an excerpt of the file."""
    for fix in finding.fixes() if finding.fixes else ():
        edits = (Edit(edit.start + by, edit.end + by, edit.text) for edit in fix.edits)
        finding = with_repair(finding, fix.title, edits, safe=finding.safe)
    return finding._replace(start=finding.start + by, end=finding.end + by)
