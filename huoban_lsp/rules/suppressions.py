"""`# huoban-lsp: ignore[rule-a, rule-b]`: on a line, or alone on the line above a node."""

import re
from collections.abc import Iterator, Set
from typing import NamedTuple

from huoban_lsp.findings import Finding, Fix, Severity
from huoban_lsp.i18n import N_, _, sentences
from huoban_lsp.model.document import Document, File
from huoban_lsp.rules.declaration import RULES, RUN, Example, rule
from huoban_lsp.syntax.lines import Line, line_at, lines_below
from huoban_lsp.syntax.tree import Node
from huoban_lsp.text import Edit, Span, next_line
from huoban_lsp.wording import advice, code, nearest

UNUSED_SUPPRESSION = rule(
    "unused-suppression",
    Severity.HINT,
    what=N_("An `ignore` comment that silences nothing."),
    why=N_("It would hide a real mistake later, or its rule id is misspelt."),
    example=Example(RUN, "mode: dryRun", "mode: dryRun # huoban-lsp: ignore[invalid-value]"),
)

_COMMENT = re.compile(r"(?<!\S)#[ \t]*huoban-lsp:[ \t]*ignore\[([^\]\r\n]*)\]")
_ID = re.compile(r"[^\s,]+")


class Suppression(NamedTuple):
    """One rule id in one comment."""

    rule: str
    span: Span
    comment: re.Match[str]
    covers: range

    def silences(self, finding: Finding) -> bool:
        return finding.rule == self.rule and finding.start in self.covers


def suppressions(document: Document) -> list[Suppression]:
    text, tree = document.file.text, document.tree
    if text.find("huoban-lsp:", tree.start, tree.end) < 0:
        return []
    found: list[Suppression] = []
    for comment in _COMMENT.finditer(text, tree.start, tree.end):
        if not _is_in_scalar(document, comment.start()):
            covers = _reach(text, line_at(text, comment.start()))
            for id in _ID.finditer(text, *comment.span(1)):
                found.append(Suppression(id[0], Span(*id.span()), comment, covers))
    return found


def _is_in_scalar(document: Document, offset: int) -> bool:
    node = document.tree.trail(offset)[-1]
    on_header = node.style in ("|", ">") and offset <= line_at(document.file.text, node.start).end
    return type(node) is Node and node.start <= offset < node.end and not on_header


def _reach(text: str, line: Line) -> range:
    if not line.is_blank:
        return range(line.start, line.end + 1)
    below = (other for other in lines_below(text, line) if other.content != "---")
    first = last = next(below, line)
    for other in below:
        nested = other.indent > first.indent
        if not (nested or (other.indent == first.indent and other.is_item and not first.is_item)):
            break
        last = other
    return range(first.start, last.end + 1)


def unused(file: File, idle: list[Suppression], off: Set[str]) -> Iterator[Finding]:
    for suppression in idle:
        id = suppression.rule
        if id in RULES:
            message = _("{rule} reports nothing here.").format(rule=code(id))
        else:
            message = _("There is no rule {rule}.").format(rule=code(id))
            message = sentences(message, advice(nearest(id, RULES), ()))
        if id not in off:
            fixes = [Fix(_("Remove {value}").format(value=code(id)), [_removal(file, suppression)])]
            yield Finding(UNUSED_SUPPRESSION, *suppression.span, message, fixes=fixes.copy)


def _removal(file: File, suppression: Suppression) -> Edit:
    comment, text = suppression.comment, file.text
    if others := [id for id in _ID.findall(comment[1]) if id != suppression.rule]:
        return Edit(*comment.span(1), ", ".join(others))
    line = line_at(text, comment.start())
    before = text[line.start : comment.start()].rstrip()
    if before:
        return Edit(line.start + len(before), line.end, "")
    return Edit(line.start, next_line(text, line.end), "")


def suppress(document: Document, finding: Finding) -> Fix | None:
    """JSON has no comments, and a comment cannot go inside a scalar of several lines."""
    text = document.file.text
    line = line_at(text, finding.start)
    if document.file.is_json or finding.rule == UNUSED_SUPPRESSION or document.tree.damage:
        return None
    if _is_in_scalar(document, line.end):
        return None
    title = _("Ignore {rule} on this line").format(rule=code(finding.rule))
    for suppression in suppressions(document):
        if line.start <= suppression.span.start <= line.end:
            end = suppression.comment.end(1)
            return Fix(title, [Edit(end, end, f", {finding.rule}")])
    return Fix(title, [Edit(line.end, line.end, f" # huoban-lsp: ignore[{finding.rule}]")])
