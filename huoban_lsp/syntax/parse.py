"""Splits a file into documents and parses each, so that a broken one does not hide the rest."""

import json
from collections.abc import Iterator

from ruamel.yaml.error import MarkedYAMLError

from huoban_lsp.findings import Finding
from huoban_lsp.i18n import _
from huoban_lsp.patterns import regex
from huoban_lsp.syntax import causes, recovery
from huoban_lsp.syntax.brackets import BracketReader
from huoban_lsp.syntax.c_parser_limits import Doubt
from huoban_lsp.syntax.compose import compose
from huoban_lsp.syntax.dialect import Dialect
from huoban_lsp.syntax.lines import line_at
from huoban_lsp.syntax.recovery import ParserError
from huoban_lsp.syntax.repairs import repair_of
from huoban_lsp.syntax.splice import splice
from huoban_lsp.syntax.tree import MAX_BYTES, MAX_NODES, Tree, Unreadable
from huoban_lsp.text import BOM, Span, line_end, line_start

NO_CONTENT = regex(r"(?:\s|---|#[^\r\n]*+)*+")

_MARKER = regex(r"---(?![^ \t\r\n])|\.\.\.(?=[ \t]++#|[ \t]*+(?![^\r\n]))")
_PREAMBLE = regex(r"(?:\s|#[^\r\n]*+|%[^\r\n]*+)*+")
_OPENS_WITH_BRACE = regex(_PREAMBLE.pattern + r"(?:---\s++)?(?=\{(?!\{))")

# Recovery stops after this many bad lines, or when it has parsed this many characters in all.
_MAX_PROBLEMS = 50
_MAX_WORK = 40_000_000
# A character counts this many times when the C parser cannot be used.
_EXACT_COST = 20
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
    alias_budget: int = MAX_BYTES,
    previous: Tree | None = None,
) -> Tree:
    """Parses one document. `alias_budget` is the bytes that its aliases may add.

    `previous` is the document before an edit. Its nodes are reused, so do not use it afterwards.
    """
    tree = Tree(text, *span)
    try:
        if is_json:
            _parse_json(tree)
        else:
            _parse_yaml(_Draft(tree, node_budget, alias_budget, previous))
    except Unreadable as error:
        tree.give_up(error.problem)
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


def _salvage(tree: Tree, reader: BracketReader, problem: Finding) -> None:
    """Keeps the nodes of a broken document in brackets. If those do not pair up, all is damage."""
    tree.root = reader.root
    tree.problems = [problem]
    tree.is_misaligned = not reader.balanced
    doubt = Span(problem.start, problem.end) if reader.balanced else Span(tree.start, tree.end)
    tree.add_damage(doubt)


def _parse_yaml(draft: "_Draft") -> None:
    """Read the document. While that fails, take out the bad line and read it again."""
    tree = draft.tree
    draft.take_out_wide_indentation()
    while failure := draft.read():
        _refuse_foreign_marks(tree)
        if opening := _OPENS_WITH_BRACE.match(tree.text, tree.start, tree.end):
            _parse_broken_flow(tree, opening.end(), tree.start + failure.offset)
            return
        has_changed = draft.take_out_tab(failure) or draft.take_out_line(failure)
        if not has_changed or draft.is_exhausted():
            draft.give_up()
            return


class _Draft:
    """A document's text with the bad lines found so far taken out, and what was wrong with them."""

    def __init__(
        self, tree: Tree, node_budget: int, alias_budget: int, previous: Tree | None
    ) -> None:
        self.tree = tree
        self.node_budget = node_budget
        self.alias_budget = alias_budget
        self.previous = previous
        self.dialect = Dialect(tree.text[tree.start : tree.end])
        self.problems: list[Finding] = []
        self.damage: list[Span] = []

    def read(self) -> ParserError | None:
        """Fill the tree, or say where the text is not valid."""
        while True:
            try:
                failure = self._build()
            except Doubt:
                self.dialect.become_exact()
                continue
            if failure is None or not self.dialect.tolerate(failure):
                return failure

    def _build(self) -> ParserError | None:
        tree, dialect = self.tree, self.dialect
        tree.problems, tree.damage, tree.aliases = self.problems[:], self.damage[:], []
        if self.previous and splice(tree, dialect, self.previous, self.node_budget):
            return None
        failure = dialect.probe(dialect.text) if self._should_probe() else None
        if failure is None:
            try:
                is_reusable = compose(
                    tree, dialect, self.node_budget, alias_budget=self.alias_budget
                )
            except MarkedYAMLError as error:
                failure = ParserError.of(error)
            else:
                if is_reusable and not dialect.has_directives:
                    tree.parsed_text = dialect.text
                return None
        return failure._replace(offset=min(failure.offset, len(dialect.text)))

    def _should_probe(self) -> bool:
        text = self.dialect.text
        is_worth_it = bool(self.damage) or len(text) > _PROBE_FIRST
        return is_worth_it and not self.dialect.exact and _can_probe(text)

    def take_out_wide_indentation(self) -> None:
        text = self.dialect.text
        if not text.isascii() and any(space in text for space in causes.WIDE_SPACES):
            self._take_out_indentation(tabs=False)

    def take_out_tab(self, failure: ParserError) -> bool:
        is_at_tab = self.dialect.text.startswith("\t", failure.offset)
        return is_at_tab and self._take_out_indentation(tabs=True)

    def _take_out_indentation(self, *, tabs: bool) -> bool:
        tree, text = self.tree, self.dialect.text
        problem = causes.bad_indentation(tree.text, tree.start, tree.end, tabs=tabs)
        if problem is None or problem in self.problems:
            return False
        # The width that was meant is unknown. One such line can be spared; many cannot.
        if len(repair_of(problem)) > 1:
            raise Unreadable(problem)
        tree.is_misaligned = True
        return self._accept(
            recovery.blank(text, line_at(text, problem.start - tree.start)), problem
        )

    def take_out_line(self, failure: ParserError) -> bool:
        tree = self.tree
        repair = recovery.repair(self.dialect.text, failure, self.dialect.probe)
        line = line_at(tree.text, tree.start + repair.line.start)
        problem = causes.explain(tree.text, line, failure.complaint)
        # One slip in indentation can put many later lines out of step.
        if not (problem or tree.is_misaligned):
            problem, tree.is_misaligned = causes.misalignment(line), True
        return self._accept(repair, problem)

    def _accept(self, repair: recovery.Repair, problem: Finding | None) -> bool:
        """False if the repair changes nothing."""
        base, has_changed = self.tree.start, repair.text != self.dialect.text
        self.dialect.text = repair.text
        if problem:
            self.problems.append(problem)
        self.damage.append(Span(base + repair.damage.start, base + repair.damage.end))
        return has_changed

    def is_exhausted(self) -> bool:
        repairs = len(self.damage)
        work = repairs * len(self.dialect.text) * (_EXACT_COST if self.dialect.exact else 1)
        return repairs >= _MAX_PROBLEMS or (repairs >= 3 and work > _MAX_WORK)

    def give_up(self) -> None:
        tree = self.tree
        end = line_end(tree.text, tree.start)
        tree.give_up(Finding("syntax-error", tree.start, end, _("This is not valid YAML.")))
        tree.problems = self.problems or tree.problems


def _can_probe(text: str) -> bool:
    return text.count("[") + text.count("{") < _MAX_PROBED_BRACKETS


def _refuse_foreign_marks(tree: Tree) -> None:
    """Reports merge conflict markers or Markdown fences once, in place of an error for each."""
    for mark, message in (
        ("<<<<<<< ", _("This file has an unresolved merge conflict.")),
        ("```", _("This is a Markdown code fence. Remove it, and the one that pairs with it.")),
    ):
        start = tree.text.find(mark, tree.start, tree.end)
        if start >= 0 and start == line_start(tree.text, start):
            raise Unreadable(Finding("syntax-error", start, line_end(tree.text, start), message))


def _parse_broken_flow(tree: Tree, start: int, offset: int) -> None:
    tree.damage, tree.aliases = [], []
    end = start + len(tree.text[start : min(tree.end, offset + 1)].rstrip())
    message = _("A comma or a closing bracket is missing or out of place here.")
    problem = Finding("syntax-error", end - 1, end, message)
    _salvage(tree, BracketReader(tree, start), problem)
