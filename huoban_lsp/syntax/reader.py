"""Reads one document of YAML 1.2 as Node's `yaml` does, and gives the events of the C parser.

It is the slower of the two, so it reads only what the C parser refuses or may misread.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any

from ruamel.yaml import events as yaml
from ruamel.yaml.error import MarkedYAMLError

from huoban_lsp.findings import Finding
from huoban_lsp.patterns import regex
from huoban_lsp.syntax import causes, tags, version_1_1
from huoban_lsp.syntax.scanner import IN_BLOCK, IN_FLOW, Mark, Properties, Scanner, Surroundings
from huoban_lsp.syntax.tokens import BREAK, LINE_BREAK, PLAIN_LINE, PLAIN_START, SEPARATED
from huoban_lsp.syntax.tree import MAX_DEPTH
from huoban_lsp.text import Edit

Events = Iterator[Any]

_TAB_ON_NEXT_LINE = regex(r"[^\r\n]*+\r?\n(( *+)\t[ \t]*+)[\r\n]")
# The commonest entry: a word, a colon, and perhaps a plain value that has the line to itself.
_SIMPLE_ENTRY = regex(
    rf"(?P<key>\w[-\w./]{{0,99}}+):{SEPARATED}"
    rf"(?: (?P<value>{PLAIN_START}{PLAIN_LINE})(?={BREAK}(?P<indent> *+)[^ \t\r\n]))?"
)
_END_MARKER = regex(r"\.\.\.(?<![^\r\n]...)[ \t]")


def read(text: str, restore: Callable[[str], str] | None = None) -> Events:
    """The events, and then a Finding for each slip that did not stop the reading.

    `restore` brings back hidden characters, for a repair that writes a value out.
    """
    return _Reader(text, restore).document()


def is_valid_up_to(text: str, stop: int) -> bool:
    """Whether the reading gets past the offset `stop`, with no bracket or quote run on too far."""
    reader = _Reader(text)
    try:
        for event in reader.document():
            if type(event) is Finding or event.start_mark.index > stop:
                break
    except MarkedYAMLError as error:
        if error.problem_mark.index <= stop:
            return False
    return not any(start <= stop for start in reader.shallow_lines)


class _Reader(Scanner):
    def __init__(self, text: str, restore: Callable[[str], str] | None = None) -> None:
        super().__init__(text)
        self._restore = restore or str
        self._depth = 0
        self._in_flow = False

    def document(self) -> Events:
        # Where it ends a document, `split` has taken it out.
        if stray_end := _END_MARKER.search(self.text):
            self.at = stray_end.start()
            raise self.error("text after a document end marker")
        has_directives = self.directives()
        marker = self.text[self.at : self.at + 4].rstrip(" \t\r\n")
        if marker == "---" and self.at == self.line_start:
            self.at += 3
        elif has_directives:
            raise self.error("expected a document start")
        elif not self.char:
            return
        yield from self._block_node(-1)
        self.skip()
        if self.char:
            raise self.error("expected the end of the document")
        yield from self.problems

    def _block_node(self, parent: int, *, compact: bool = False, in_map: bool = False) -> Events:
        """If `compact`, a block collection may start on the present line, as in `- a: b`."""
        start, properties = self.at, None
        while True:
            self.skip()
            indicator = self.indicator(IN_BLOCK)
            # A list may stand in the same column as its key.
            least = parent if in_map and indicator == "-" else parent + 1
            if not self.char or (self.starts_line and self.indent < least):
                if in_map:
                    self._check_line_after_key(properties.end if properties else start, parent)
                yield self._empty(start, properties)
                return
            if self.starts_line or (compact and not properties):
                is_collection = bool(indicator) or self.is_at_key(IN_BLOCK)
                # Node allows no tab before an anchor or a tag either, but after a colon.
                is_property = self.char in "&!" and (self.starts_line or not in_map)
                if self.follows_tab and (is_collection or is_property):
                    raise self._tab_error()
                if is_collection:
                    yield from self._block_collection(properties, is_mapping=indicator != "-")
                    return
            if self.char not in "&!":
                break
            properties = self.add_property(properties)
        if self.char in "|>":
            start, style = self.at, self.char
            yield self._scalar(start, self.block_scalar(parent), style, properties)
            return
        yield from self._content(parent, IN_BLOCK, properties)
        if self.shallow_lines:
            self.problems.append(causes.shallow_lines(self.text, self.shallow_lines, parent))
            self.shallow_lines = []

    def _check_line_after_key(self, end: int, column: int) -> None:
        """Between a key with no value and the next key, Node takes a lone tab for indentation."""
        blank = _TAB_ON_NEXT_LINE.match(self.text, end)
        if blank and len(blank[2]) <= column and self.char and self.indent == column:
            self.problems.append(causes.filled_blank_line(*blank.span(1)))

    def _block_collection(self, properties: Properties | None, *, is_mapping: bool) -> Events:
        start, column = self.at, self.at - self.line_start
        yield self._open(properties, is_mapping=is_mapping, is_flow=False)
        while True:
            if not is_mapping:
                self.at += 1
                yield from self._block_node(column, compact=True)
            elif simple := _SIMPLE_ENTRY.match(self.text, self.at):
                yield from self._simple_entry(simple, column)
            else:
                yield from self._block_entry(column)
            self.skip()
            if not self.char:
                break
            if self.starts_line and self.follows_tab:
                raise self._tab_error()
            indicator = self.indicator(IN_BLOCK)
            if not self.starts_line or self.indent > column:
                what = "mapping values are not allowed" if indicator == ":" else "expected an entry"
                raise self.error(what, start)
            if self.indent < column or not (is_mapping or indicator == "-"):
                break
        yield self._close(is_mapping=is_mapping)

    def _tab_error(self) -> Exception:
        self.at = self.text.index("\t", self.line_start)
        return self.error("tab in indentation")

    def _simple_entry(self, entry: re.Match[str], column: int) -> Events:
        """What `_block_entry` would give, in fewer steps."""
        yield self._scalar(entry.start(), entry["key"], "", None, entry.end("key"))
        if entry["value"] and len(entry["indent"]) <= column:
            self.at = entry.end()
            yield self._scalar(entry.start("value"), entry["value"], "", None)
        else:
            self.at = entry.end("key") + 1
            yield from self._block_node(column, in_map=True)

    def _block_entry(self, column: int) -> Events:
        indicator = self.indicator(IN_BLOCK)
        if indicator == "?":
            self.at += 1
            yield from self._block_node(column, compact=True, in_map=True)
            self.skip()
            is_aligned = self.starts_line and self.indent == column and not self.follows_tab
            if not (is_aligned and self.indicator(IN_BLOCK) == ":"):
                yield self._empty(self.at, None)
                return
        elif self.is_at_key(IN_BLOCK):
            yield from self._inline_node(column, IN_BLOCK)
            self.skip()
        else:
            raise self.error("expected a simple key and a colon")
        self.at += 1
        yield from self._block_node(column, compact=indicator == "?", in_map=True)

    def _inline_node(self, parent: int, context: Surroundings) -> Events:
        """A key, or any node between brackets. It may be empty."""
        properties = None
        while self.char in ("&", "!"):
            properties = self.add_property(properties)
            self._skip_in_flow(parent)
        if self.char in ("", ",", "]", "}") or self.indicator(context) == ":":
            yield self._empty(self.at, properties)
        else:
            yield from self._content(parent, context, properties)

    def _content(self, parent: int, context: Surroundings, properties: Properties | None) -> Events:
        start, char = self.at, self.char
        if char in "[{":
            yield from self._flow_collection(parent, properties)
        elif char in "\"'":
            yield self._scalar(start, self.quoted(parent), char, properties)
        elif char == "*" and not properties:
            yield yaml.AliasEvent(self.alias(), Mark(start), Mark(self.at))
        else:
            yield self._scalar(start, self.plain(parent, context), "", properties)

    def _flow_collection(self, parent: int, properties: Properties | None) -> Events:
        start, is_mapping = self.at, self.char == "{"
        closer = "}" if is_mapping else "]"
        is_outermost = not self._in_flow
        self._in_flow = True
        yield self._open(properties, is_mapping=is_mapping, is_flow=True)
        self.at += 1
        self._skip_in_flow(parent)
        while self.char != closer:
            if self.char in ("", ",", "]", "}"):
                raise self.error("expected a node in flow", start)
            if is_mapping:
                yield from self._flow_entry(parent)
            elif self.indicator(IN_FLOW) == "?" or self.is_at_key(IN_FLOW):
                yield self._open(None, is_mapping=True, is_flow=True)
                yield from self._flow_entry(parent)
                self._skip_in_flow(parent)
                yield self._close(is_mapping=True)
            else:
                yield from self._inline_node(parent, IN_FLOW)
            self._skip_in_flow(parent)
            if self.char == ",":
                self.at += 1
                self._skip_in_flow(parent)
            elif self.char != closer:
                raise self.error("expected a comma or a closing bracket in flow", start)
        # Node lets the last bracket stand in the column of the key, as JSON is laid out.
        if is_outermost and self.starts_line and self.indent == parent:
            self.shallow_lines = [at for at in self.shallow_lines if at != self.line_start]
        self._in_flow = not is_outermost
        self.at += 1
        yield self._close(is_mapping=is_mapping)

    def _flow_entry(self, parent: int) -> Events:
        if self.indicator(IN_FLOW) == "?":
            self.at += 1
            self._skip_in_flow(parent)
        yield from self._inline_node(parent, IN_FLOW)
        # After a quote or a bracket, as in JSON, a colon needs no space.
        is_closed = self.text[self.at - 1] in "\"']}"
        self._skip_in_flow(parent)
        if self.char == ":" and (is_closed or self.indicator(IN_FLOW)):
            self.at += 1
            self._skip_in_flow(parent)
            yield from self._inline_node(parent, IN_FLOW)
        else:
            yield self._empty(self.at, None)

    def _skip_in_flow(self, parent: int) -> None:
        before = self.at
        self.skip()
        if self.line_start > before and self.indent <= parent:
            self.shallow_lines.append(self.line_start)

    def _empty(self, at: int, properties: Properties | None) -> Any:
        end = properties.end if properties else at
        return self._scalar(end, "", "", properties, end)

    def _scalar(
        self,
        start: int,
        value: str,
        style: str,
        properties: Properties | None,
        end: int | None = None,
    ) -> Any:
        end = self.at if end is None else end
        first, last, anchor, tag = properties or (start, start, None, None)
        name = tag.name if tag else None
        if tag and not tag.fits_scalar(value):
            name, quoting = "!", None
            if not style and tag.end == last and not LINE_BREAK.search(self.text, last, start):
                quoting = Edit(tag.start, end, self._restore(self.text[tag.start : start] + value))
            self.problems.append(tags.unknown(tag, quoting))
        elif self.version == "1.1" and not (tag or style):
            respelt = version_1_1.respell(value)
            name, value = ("!", value) if respelt is None else (None, respelt)
        return yaml.ScalarEvent(anchor, name, None, value, Mark(first), Mark(end), style)

    def _open(self, properties: Properties | None, *, is_mapping: bool, is_flow: bool) -> Any:
        # Building stops at the limit. This is for those who only look for an error.
        if self._depth > MAX_DEPTH:
            raise self.error("nested too deeply")
        self._depth += 1
        start, _end, anchor, tag = properties or (self.at, self.at, None, None)
        if tag and not tag.fits_collection(is_mapping=is_mapping):
            self.problems.append(tags.unknown(tag))
        event = yaml.MappingStartEvent if is_mapping else yaml.SequenceStartEvent
        return event(anchor, tag.name if tag else None, None, Mark(start), Mark(self.at), is_flow)

    def _close(self, *, is_mapping: bool) -> Any:
        self._depth -= 1
        event = yaml.MappingEndEvent if is_mapping else yaml.SequenceEndEvent
        return event(Mark(self.at), Mark(self.at))
