"""Reads and writes the comment `# huoban-lsp: ignore[rule-a, rule-b]`.

It covers its own line or, when it stands alone, the node below it.
"""

import re
from collections.abc import Iterable, Iterator, Set
from functools import cache, partial
from typing import NamedTuple
from weakref import WeakKeyDictionary

from huoban_lsp.findings import Finding, Fix, Severity
from huoban_lsp.i18n import N_, _, sentences
from huoban_lsp.patterns import regex
from huoban_lsp.project.document import Document, File
from huoban_lsp.rules.declaration import RULES, RUN, Example, rule
from huoban_lsp.syntax.lines import Line, line_at, lines_below
from huoban_lsp.syntax.tree import Node
from huoban_lsp.text import Cover, Edit, Span, line_end, next_line
from huoban_lsp.wording import Words, advice, code, nearest

UNUSED_SUPPRESSION = rule(
    "unused-suppression",
    Severity.HINT,
    what=N_("An `ignore` comment that silences nothing."),
    why=N_("It would hide a real mistake later, or its rule id is misspelt."),
    example=Example(RUN, "mode: dryRun", "mode: dryRun # huoban-lsp: ignore[invalid-value]"),
)

_COMMENT = regex(r"(?<!\S)#[ \t]*huoban-lsp:[ \t]*ignore\[((?:(?!huoban-lsp:)[^\]\r\n])*+)\]")
_ID = regex(r"[^\s,]+")


class Suppression(NamedTuple):
    """One rule id in one comment."""

    rule: str
    span: Span
    comment: re.Match[str]
    covers: range


class Silencers(list[Suppression]):
    """A document's suppressions, in the order of the text."""

    def __init__(self, found: Iterable[Suppression] = ()) -> None:
        super().__init__(found)
        self._covers = _by_rule((s.rule, Span(s.covers.start, s.covers.stop - 1)) for s in self)

    def silence(self, finding: Finding) -> bool:
        cover = self._covers.get(finding.rule)
        return cover is not None and cover.touches(finding.start, finding.start)

    def idle(self, findings: Iterable[Finding]) -> list[Suppression]:
        """The suppressions that silence none of the findings."""
        starts = _by_rule((f.rule, Span(f.start, f.start)) for f in findings) if self else {}
        return [
            s
            for s in self
            if not (s.rule in starts and starts[s.rule].touches(s.covers.start, s.covers.stop - 1))
        ]


def _by_rule(entries: Iterable[tuple[str, Span]]) -> dict[str, Cover]:
    spans: dict[str, list[Span]] = {}
    for id, span in entries:
        spans.setdefault(id, []).append(span)
    return {id: Cover(own) for id, own in spans.items()}


_NONE = Silencers()
# Each Run of a Flow may ask for the Flow's.
_KNOWN: WeakKeyDictionary[Document, Silencers] = WeakKeyDictionary()


def suppressions(document: Document) -> Silencers:
    if document not in _KNOWN:
        if document.file.text.find("huoban-lsp:", document.tree.start, document.tree.end) < 0:
            return _NONE
        _KNOWN[document] = Silencers(_read(document))
    return _KNOWN[document]


def _read(document: Document) -> Iterator[Suppression]:
    text, tree = document.file.text, document.tree
    line, below = None, range(0)
    for comment in _COMMENT.finditer(text, tree.start, tree.end):
        if _is_in_scalar(document, comment.start()):
            continue
        if line is None or comment.start() > line.end:
            line = line_at(text, comment.start())
            # Comments in a row are all about the node under the last.
            if line.is_blank and line.start >= below.start:
                below = _node_below(text, line)
            covers = below if line.is_blank and below else range(line.start, line.end + 1)
        for id in _ID.finditer(text, *comment.span(1)):
            yield Suppression(id[0], Span(*id.span()), comment, covers)


def _is_in_scalar(document: Document, offset: int) -> bool:
    node = document.tree.trail(offset)[-1]
    if not (type(node) is Node and node.start <= offset < node.end):
        return False
    return node.style not in ("|", ">") or offset > line_end(document.file.text, node.start)


def _node_below(text: str, line: Line) -> range:
    """The range of the node under a line. With no node, an empty range at the end of the text."""
    below = (other for other in lines_below(text, line) if other.content != "---")
    if (first := next(below, None)) is None:
        return range(len(text), len(text))
    last = first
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
            message = sentences(message, advice(nearest(id, _rule_ids()), ()))
        if id not in off:
            fixes = partial(_removing, file, suppression)
            yield Finding(UNUSED_SUPPRESSION, *suppression.span, message, fixes=fixes)


@cache
def _rule_ids() -> Words:
    return Words(RULES)


def _removing(file: File, suppression: Suppression) -> list[Fix]:
    title = _("Remove {value}").format(value=code(suppression.rule))
    return [Fix(title, [_removal(file, suppression)])]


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
    """A fix that adds the comment. None in JSON, or inside a scalar of several lines."""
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
