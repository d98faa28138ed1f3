"""Tells a Helm or Jinja template from a file that only has braces in its text."""

import re
from collections.abc import Iterable

from huoban_lsp.model.document import Document
from huoban_lsp.syntax.lines import line_at
from huoban_lsp.syntax.tree import MapNode, Node
from huoban_lsp.text import Span

_TAG = re.compile(r"\{\{(?!\{)[^\r\n]{0,300}?\}\}|\{%[^\r\n]{0,300}?%\}")
# A statement, or an expression that is more than a name.
_PROGRAM = re.compile(r"\{%|\{\{(?:-|\s*[.$]|\s*\w+\s+[.$\"]|.*\|)")
# A prompt has placeholders of its own.
_PROSE_KEYS = ("value", "content", "description", "reason", "summary", "message", "data")


def template_tag(documents: Iterable[Document]) -> Span | None:
    """A tag that stands where YAML or the schema cannot take it for text."""
    for document in documents:
        tree, text = document.tree, document.file.text
        spans = [Span(problem.start, problem.end) for problem in tree.problems if not problem.safe]
        suspects = [*document.verdict.faulty, *(name.node for name in document.names)]
        spans += [Span(n.start, n.end) for n in suspects if not n.style or _is_tag(text, n)]
        for start, end in sorted(spans):
            if tag := _tag_on_line(text, start, end):
                return tag
    return None


def _tag_on_line(text: str, start: int, end: int) -> Span | None:
    line = line_at(text, start)
    if line.entry and line.entry["key"].strip(" \"'") in _PROSE_KEYS:
        return None
    # The line of a flow mapping or of JSON may be the whole file.
    for tag in _TAG.finditer(text, max(line.start, start - 300), min(line.end, end + 300)):
        before = text[line.start : tag.start()]
        in_text = before.count('"') % 2 or before.count("'") % 2 or "#" in before
        is_whole = not before.strip() or before.endswith((": ", "- ", "[", ", "))
        if not in_text and tag.start() <= end and (is_whole or _PROGRAM.match(tag[0])):
            return Span(*tag.span())
    return None


def _is_tag(text: str, node: Node) -> bool:
    return isinstance(node, MapNode) and text.startswith(("{{", "{%"), node.start)
