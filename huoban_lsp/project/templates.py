"""Tells a Helm or Jinja template from a file that only has braces in its text."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator

from huoban_lsp.patterns import regex
from huoban_lsp.project.document import Document
from huoban_lsp.syntax.lines import Line, line_at
from huoban_lsp.syntax.tree import MapNode, Node
from huoban_lsp.text import Span

_REACH = 300
_TAG = regex(r"\{\{(?!\{)[^\r\n]{0,300}?\}\}|\{%[^\r\n]{0,300}?%\}")
# A statement, or an expression that is more than a name.
_PROGRAM = regex(r"\{%|\{\{(?:-|\s*[.$]|\s*\w+\s+[.$\"]|.*\|)")
# A prompt has placeholders of its own.
_PROSE_KEYS = ("value", "content", "description", "reason", "summary", "message", "data")


def template_tag(documents: Iterable[Document]) -> Span | None:
    """A tag that stands where YAML or the schema cannot take it for text."""
    for document in documents:
        tree, text = document.tree, document.file.text
        spans = [Span(problem.start, problem.end) for problem in tree.problems if not problem.safe]
        suspects = [*document.verdict.faulty, *(name.node for name in document.names)]
        spans += [Span(n.start, n.end) for n in suspects if not n.style or _is_tag(text, n)]
        line = None
        for start, end in sorted(set(spans)):
            if line is None or start > line.end:
                line = _TaggedLine(text, start)
            if tag := line.tag_near(start, end):
                return tag
    return None


class _TaggedLine:
    """The template tags of a line, outside strings. In JSON one line may be the whole file."""

    def __init__(self, text: str, offset: int) -> None:
        line = line_at(text, offset)
        self.end = line.end
        is_prose = line.entry and line.entry["key"].strip(" \"'") in _PROSE_KEYS
        self._tags = [] if is_prose else list(_tags(text, line))

    def tag_near(self, start: int, end: int) -> Span | None:
        at = bisect_left(self._tags, start - _REACH, key=lambda tag: tag.start)
        return next((tag for tag in self._tags[at : at + 1] if tag.start <= end), None)


def _tags(text: str, line: Line) -> Iterator[Span]:
    done, doubles, singles = line.start, 0, 0
    first = line.end - len(text[line.start : line.end].lstrip())
    for tag in _TAG.finditer(text, line.start, line.end):
        between, done = text[done : tag.start()], tag.start()
        if "#" in between:
            return
        doubles, singles = doubles + between.count('"'), singles + between.count("'")
        is_whole = done == first or text.endswith((": ", "- ", "[", ", "), line.start, done)
        if not (doubles % 2 or singles % 2) and (is_whole or _PROGRAM.match(tag[0])):
            yield Span(*tag.span())


def _is_tag(text: str, node: Node) -> bool:
    return isinstance(node, MapNode) and text.startswith(("{{", "{%"), node.start)
