"""Takes a bad line out of block YAML, keeping every offset, so that the rest can be parsed.

A half-typed entry becomes `?`, an entry with no key, which holds its mapping and list item open.
A line that belongs nowhere is blanked. Either way the lines nested under it go too.
"""

import re
from collections.abc import Callable, Iterator
from itertools import islice, takewhile
from typing import NamedTuple

from ruamel.yaml.error import MarkedYAMLError

from huoban_lsp.patterns import regex
from huoban_lsp.syntax.causes import explain, has_open_bracket, has_open_quote
from huoban_lsp.syntax.lines import Line, Prose, line_at, lines_above, lines_below
from huoban_lsp.text import Span

_LOOK_AHEAD = 2000
_LOOK_BACK = 200
# The first quote or bracket of a line, and the rest of that line.
_OPENER = regex(r"""["'\[{][^\r\n]*+""")


class ParserError(NamedTuple):
    """A parser's error: where it stopped, where the construct began, and its words."""

    offset: int
    context: int
    complaint: str

    @classmethod
    def of(cls, error: MarkedYAMLError) -> "ParserError":
        stop = error.problem_mark or error.context_mark
        complaint = f"{error.context}: {error.problem}"
        return cls(stop.index, (error.context_mark or stop).index, complaint)


class Repair(NamedTuple):
    text: str
    line: Line
    damage: Span


def repair(text: str, failure: ParserError, probe: Callable[[str], ParserError | None]) -> Repair:
    """Of the likely repairs, the first that takes the parser furthest."""
    best, furthest = None, -1
    for line in dict.fromkeys(_suspects(text, failure)):
        for attempt in _repairs(text, line):
            horizon = line_at(text, min(len(text), failure.offset + _LOOK_AHEAD)).start
            horizon = horizon if failure.offset < horizon < len(text) - 200 else len(text)
            again = probe(attempt.text[: min(horizon, failure.offset + 10 * _LOOK_AHEAD)])
            if again is None or _is_another_mistake(again, failure, attempt):
                return attempt
            if again.offset > furthest:
                best, furthest = attempt, again.offset
    assert best
    return best


def _is_another_mistake(again: ParserError, failure: ParserError, attempt: Repair) -> bool:
    """Whether the parser now stops at a later line that is plainly bad in itself."""
    below = islice(lines_below(attempt.text, attempt.line), _LOOK_BACK)
    passed = list(takewhile(lambda line: line.start <= again.offset, below))
    is_elsewhere = again.offset != failure.offset and again.offset >= attempt.damage.end
    return is_elsewhere and (
        "simple key" in again.complaint
        or any(map(has_open_quote, passed))
        or any(explain(attempt.text, line, again.complaint) for line in passed[-1:])
    )


def blank(text: str, line: Line) -> Repair:
    end = _end_of_nested(text, line, line.indent)
    # An over-indented line would have continued the value above it, which is in doubt too.
    above = next(lines_above(text, line), None)
    doubtful = above and above.entry and above.value and above.body_column < line.indent
    start = above.body + len(above.content) - 1 if above and doubtful else line.first
    return Repair(_overwrite(text, line.first, end, ""), line, Span(start, end))


def _suspects(text: str, failure: ParserError) -> Iterator[Line]:
    last = max(0, len(text.rstrip()) - 1)
    line, context = (line_at(text, min(at, last)) for at in (failure.offset, failure.context))
    start = line.start
    # Twice as many, since these include blank lines.
    for _line in range(2 * _LOOK_BACK):
        start = text.rfind("\n", 0, max(0, start - 1)) + 1
    prose = Prose(text, start, line.start)
    # An open quote or bracket swallows the lines after it, and the error comes later.
    found = (line_at(text, match.start()) for match in _OPENER.finditer(text, start, line.start))
    opening = [up for up in found if up.start not in prose][::-1]
    yield from islice(filter(has_open_quote, opening), 1)
    yield from islice(filter(has_open_bracket, opening), 2)

    def above() -> Iterator[Line]:
        return (up for up in islice(lines_above(text, line), _LOOK_BACK) if up.start not in prose)

    if re.search("simple key|quoted|flow", failure.complaint):
        yield context
    if "mapping values" in failure.complaint:
        # A word with no colon runs on over the following lines, up to the next colon.
        run = list(takewhile(lambda up: not up.entry, above()))
        yield from run[-1:] + run[:1]
    yield line
    yield from islice(above(), 1)


def _repairs(text: str, line: Line) -> Iterator[Repair]:
    above = next(lines_above(text, line), None)
    continues_a_value = (
        above is not None
        and bool(above.value)
        and line.indent > (above.body_column if above.entry else above.indent)
    )
    if line.content and not continues_a_value:
        end = _end_of_nested(text, line, line.body_column, with_items=True)
        yield Repair(_overwrite(text, line.body, end, "?"), line, Span(line.body, end))
    yield blank(text, line)


def _end_of_nested(text: str, line: Line, column: int, *, with_items: bool = False) -> int:
    end = line.end
    for below in lines_below(text, line):
        belongs = below.content.startswith(("]", "}")) or (with_items and below.is_item)
        if below.indent < column or (below.indent == column and not belongs):
            break
        end = below.end
    return end


def _overwrite(text: str, start: int, end: int, mark: str) -> str:
    spaces = re.sub(r"[^\r\n]+", lambda run: " " * len(run[0]), text[start + len(mark) : end])
    return text[:start] + mark + spaces + text[end:]
