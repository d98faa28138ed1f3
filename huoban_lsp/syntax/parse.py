"""Splits a file into documents and parses each, so that a broken one does not hide the rest."""

import json
import re
from collections.abc import Iterator

from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError

from huoban_lsp.i18n import _
from huoban_lsp.syntax import causes, recovery
from huoban_lsp.syntax.brackets import BracketReader
from huoban_lsp.syntax.compose import compose
from huoban_lsp.syntax.dialect import Dialect
from huoban_lsp.syntax.lines import line_at
from huoban_lsp.syntax.recovery import Failure
from huoban_lsp.syntax.splice import splice
from huoban_lsp.syntax.tree import MAX_NODES, Problem, Tree, Unreadable
from huoban_lsp.text import BOM, Span, line_end, line_start

NO_CONTENT = re.compile(r"(?:\s|---|#[^\r\n]*+)*+")

_MARKER = re.compile(r"(?:---|\.\.\.)(?=\s|\Z)")
_PREAMBLE = re.compile(r"(?:\s|#[^\r\n]*+|%[A-Z][^\r\n]*+)*+")
_OPENS_WITH_BRACE = re.compile(_PREAMBLE.pattern + r"(?:---\s++)?(?=\{(?!\{))")
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f]")

# Recovery stops after this many bad lines, or when it has parsed this many characters in all.
_MAX_PROBLEMS = 50
_MAX_WORK = 40_000_000
# Past this size a build that fails costs more than a probe before every build.
_PROBE_FIRST = 10_000
# A probe does not stop at the nesting limit, and its time is quadratic in the depth.
_MAX_PROBED_BRACKETS = 10_000


def split(text: str, *, is_json: bool) -> Iterator[Span]:
    start = 1 if text.startswith(BOM) else 0
    if not is_json and ("---" in text or "..." in text):
        for marker in _MARKER.finditer(text):
            at = marker.start()
            if at > start and text[at - 1] not in "\r\n":
                continue
            if marker[0] == "...":
                yield Span(start, at)
                start = marker.end()
            elif not _PREAMBLE.fullmatch(text, start, at):
                yield Span(start, at)
                start = at
    yield Span(start, len(text))


def parse(
    text: str,
    span: Span,
    *,
    is_json: bool,
    node_budget: int = MAX_NODES,
    previous: Tree | None = None,
) -> Tree:
    """`previous` is the document before an edit. It must not be used afterwards."""
    tree = Tree(text, *span)
    try:
        if is_json:
            _parse_json(tree)
        else:
            _parse_yaml(tree, node_budget, previous)
    except Unreadable as error:
        tree.give_up(error.problem)
    except ReaderError:
        # Every other character that the parser refuses has been hidden from it.
        at = next(_CONTROL.finditer(text, *span)).start()
        message = _("YAML does not allow the control character U+{code:04X}.")
        tree.give_up(Problem("syntax-error", at, at + 1, message.format(code=ord(text[at]))))
    return tree


def _parse_json(tree: Tree) -> None:
    reader = BracketReader(tree, tree.start)
    try:
        json.loads(tree.text[tree.start :], parse_int=float)
    except json.JSONDecodeError as error:
        _refuse_foreign_marks(tree)
        _salvage(tree, reader, causes.explain_json(tree.text, tree.start + error.pos, error.msg))
    else:
        tree.root = reader.root


def _salvage(tree: Tree, reader: BracketReader, problem: Problem) -> None:
    """Keep a broken document that is all in brackets. Unless they pair up, all is in doubt."""
    tree.root = reader.root
    tree.problems = [problem]
    tree.is_misaligned = not reader.balanced
    doubt = Span(problem.start, problem.end) if reader.balanced else Span(tree.start, tree.end)
    tree.add_damage(doubt)


def _parse_yaml(tree: Tree, node_budget: int, previous: Tree | None) -> None:
    base, text = tree.start, tree.text
    dialect = Dialect(text[base : tree.end])
    size = len(dialect.text)
    problems: list[Problem] = []
    damage: list[Span] = []

    def accept(repair: recovery.Repair, problem: Problem | None) -> None:
        dialect.text = repair.text
        problems.extend(filter(None, [problem]))
        damage.append(Span(base + repair.damage.start, base + repair.damage.end))

    def unindent(problem: Problem) -> None:
        # The width that was meant is unknown. One such line can be spared; many cannot.
        if len(problem.repair) > 1:
            raise Unreadable(problem)
        tree.is_misaligned = True
        accept(recovery.blank(dialect.text, line_at(dialect.text, problem.start - base)), problem)

    if (
        not dialect.text.isascii()
        and any(space in dialect.text for space in causes.WIDE_SPACES)
        and (problem := causes.bad_indentation(text, base, tree.end, tabs=False))
    ):
        unindent(problem)

    for attempt in range(max(3, min(2000, _MAX_WORK // (size + 1)))):
        tree.problems, tree.damage, tree.aliases = problems[:], damage[:], []
        if previous and splice(tree, dialect, previous, node_budget):
            return None
        failure = None
        if (attempt or size > _PROBE_FIRST) and not dialect.pure and _can_probe(dialect.text):
            failure = recovery.probe(dialect.text)
        if failure is None:
            try:
                if compose(tree, dialect.events(), dialect.restorer(), node_budget):
                    tree.parsed_text = None if dialect.pure else dialect.text
                return None
            except MarkedYAMLError as error:
                failure = Failure.of(error)
        failure = failure._replace(offset=min(failure.offset, size))
        if dialect.tolerate(failure):
            continue
        _refuse_foreign_marks(tree)
        if opening := _OPENS_WITH_BRACE.match(text, base, tree.end):
            return _parse_broken_flow(tree, opening.end(), base + failure.offset)
        if dialect.text.startswith("\t", failure.offset) and (
            problem := causes.bad_indentation(text, base, tree.end, tabs=True)
        ):
            unindent(problem)
            continue
        repair = recovery.repair(dialect.text, failure)
        line = line_at(text, base + repair.line.start)
        stuck = repair.text == dialect.text
        problem = causes.explain(text, line, failure.complaint)
        # One slip in indentation can put many later lines out of step.
        if not (problem or tree.is_misaligned):
            problem, tree.is_misaligned = causes.misalignment(line), True
        accept(repair, problem)
        if stuck or len(damage) >= _MAX_PROBLEMS:
            break
    fallback = Problem("syntax-error", base, line_end(text, base), _("This is not valid YAML."))
    tree.give_up(fallback)
    tree.problems = problems or tree.problems
    return None


def _can_probe(text: str) -> bool:
    return text.count("[") + text.count("{") < _MAX_PROBED_BRACKETS


def _refuse_foreign_marks(tree: Tree) -> None:
    """Marks that come in sets, left by other tools: one finding says more than one for each."""
    for mark, message in (
        ("<<<<<<< ", _("This file has an unresolved merge conflict.")),
        ("```", _("This is a Markdown code fence. Remove it, and the one that pairs with it.")),
    ):
        start = tree.text.find(mark, tree.start, tree.end)
        if start >= 0 and start == line_start(tree.text, start):
            raise Unreadable(Problem("syntax-error", start, line_end(tree.text, start), message))


def _parse_broken_flow(tree: Tree, start: int, offset: int) -> None:
    tree.damage, tree.aliases = [], []
    end = start + len(tree.text[start : min(tree.end, offset + 1)].rstrip())
    message = _("A comma or a closing bracket is missing or out of place here.")
    problem = Problem("syntax-error", end - 1, end, message)
    _salvage(tree, BracketReader(tree, start), problem)
