"""Minimal text edits that write JSON data into a document in the document's own style."""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

from huoban_lsp.syntax.lines import line_at
from huoban_lsp.syntax.scalars import needs_quotes, quote, spell
from huoban_lsp.syntax.tree import BLOCK, FLOW, ListNode, MapNode, Node
from huoban_lsp.text import Edit, column, line_end, line_start, newline, next_line

_NESTED = re.compile(r"^( *)[^\s#-][^\r\n]*:[ ]*\r?\n(?=( *)(- )?[^\s#])", re.MULTILINE)
_COLON = re.compile(r"\s*:")


class Raw(NamedTuple):
    """Text that is written as it is, where a scalar would go, and the data that it reads as."""

    text: str
    data: Any = None


class Writer:
    """Writes into one file. Edits of a mapping or list apply to where it is written out."""

    def __init__(self, text: str, *, is_json: bool) -> None:
        self.text = text
        self.is_json = is_json
        self.newline = newline(text)

    @cached_property
    def steps(self) -> tuple[int, int]:
        """How far this file indents a mapping, and a list, under its key."""
        if self.is_json:
            indented = re.search(r"\n( +)", self.text)
            return (len(indented[1]),) * 2 if indented else (2, 2)
        found: dict[bool, int] = {}
        for match in _NESTED.finditer(self.text, 0, 20_000):
            step, is_list = len(match[2]) - len(match[1]), bool(match[3])
            if step >= (0 if is_list else 1):
                found.setdefault(is_list, step)
        return found.get(False, 2), found.get(True, found.get(False, 2))

    def inline(self, value: Any) -> str:
        if isinstance(value, Raw):
            return value.text
        if isinstance(value, dict):
            return "{" + ", ".join(self._inline_entry(*entry) for entry in value.items()) + "}"
        if isinstance(value, list):
            return "[" + ", ".join(map(self.inline, value)) + "]"
        return spell(value, is_json=self.is_json)

    def _inline_entry(self, key: str, value: Any) -> str:
        return f"{self.inline(key)}: {self.inline(value)}"

    def block(self, value: Any, at: int) -> str:
        """`value` in block style, for a first line that starts in column `at`."""
        if not (value and isinstance(value, dict | list)):
            return self.inline(value)
        if isinstance(value, dict):
            lines = [f"{self.inline(key)}:{self.after_colon(v, at)}" for key, v in value.items()]
        else:
            lines = [f"- {self.block(item, at + 2)}" for item in value]
        return (self.newline + " " * at).join(lines)

    def after_colon(self, value: Any, at: int) -> str:
        """What follows the colon of a block key in column `at`."""
        if not (value and isinstance(value, dict | list)):
            return " " + self.inline(value)
        at += self.steps[isinstance(value, list)]
        return self.newline + " " * at + self.block(value, at)

    def json(self, value: Any, indent: str) -> str:
        """`value` as JSON over several lines, for a first line that starts with `indent`."""
        if not (value and isinstance(value, dict | list)):
            return self.inline(value)
        inner = indent + ("\t" if "\n\t" in self.text else " " * self.steps[0])
        if isinstance(value, dict):
            parts = [f"{self.inline(key)}: {self.json(v, inner)}" for key, v in value.items()]
        else:
            parts = [self.json(item, inner) for item in value]
        opener, closer = "{}" if isinstance(value, dict) else "[]"
        body = ("," + self.newline + inner).join(parts)
        return opener + self.newline + inner + body + self.newline + indent + closer

    def document(self, value: Any) -> str:
        return (self.json(value, "") if self.is_json else self.block(value, 0)) + self.newline

    def append_document(self, value: Any) -> Edit:
        gap = "" if self.text.endswith(("\r", "\n")) else self.newline
        end = len(self.text)
        return Edit(end, end, gap + "---" + self.newline + self.document(value))

    def respell(self, node: Node, text: str) -> Edit:
        """Give a scalar or a key another string, in the same quotes."""
        style = node.style if node.anchor is None else ""
        if style in ("|", ">") and not needs_quotes(text) and node.text.count("\n") == 0:
            return Edit(node.end - len(node.text), node.end, text)
        # Single quotes are what a name gets when it needs some, and loses when it no longer does.
        if self.is_json or style == '"' or (style == "'" and not needs_quotes(node.text)):
            spelling = quote(text, style or '"')
        else:
            spelling = quote(text, "'") if needs_quotes(text) else text
        return Edit(node.start, node.end, " " * (node.start == node.end) + spelling)

    def replace(self, parent: Node, node: Node, value: Any) -> Edit:
        """Put `value` in the place of `node`, a child of `parent`."""
        if isinstance(value, str) and type(node) is Node and node.style != "'":
            return self.respell(node, value)
        if parent.style == FLOW or (node.style == FLOW and node.data):
            text = self._flow(value, node.start, self._spreads(node))
            return Edit(node.start, node.end, " " * (node.start == node.end) + text)
        if node.key is None:
            return Edit(node.start, node.end, self.block(value, column(self.text, node.start)))
        if node.style == BLOCK and node.anchor is None and type(value) is type(node.data) and value:
            return Edit(node.start, node.end, self.block(value, column(self.text, node.start)))
        start, end = self.colon_end(node.key), node.end
        comment = ""
        if node.style != BLOCK and isinstance(value, dict | list):
            end = line_end(self.text, node.end)
            comment = self.text[node.end : end].rstrip()
        text = self.after_colon(value, column(self.text, node.key.start))
        return Edit(start, end, comment + text if value else text + comment)

    def set_fields(self, parent: Node, mapping: Node, values: Mapping[str, Any]) -> list[Edit]:
        """Replace the fields that `mapping` has, and add the others. It may be null so far."""
        if not isinstance(mapping, MapNode) or not mapping.fields:
            return [self.replace(parent, mapping, dict(values))]
        own = {field.label.text: field for field in self._own(mapping)}
        edits = [
            self.replace(mapping, own[key], value)
            for key, value in values.items()
            if key in own and own[key].data != value
        ]
        if added := {key: value for key, value in values.items() if key not in own}:
            edits.append(self._extend(mapping.origin, added))
        return edits

    def rewrite(self, parent: Node, mapping: Node, values: Mapping[str, Any]) -> list[Edit]:
        """Make `mapping` exactly `values`, in their order. The comments in it stay."""
        edit = self.replace(parent, mapping, dict(values))
        gap = self.newline + " " * column(self.text, mapping.start)
        comments = re.findall(r"(?<=\s)#[^\r\n]*", self.text[mapping.start : mapping.end])
        return [edit._replace(text="".join(comment + gap for comment in comments) + edit.text)]

    def append(self, parent: Node, sequence: Node, items: list[Any]) -> Edit:
        if not isinstance(sequence, ListNode) or not sequence.items:
            return self.replace(parent, sequence, items)
        return self._extend(sequence.origin, items)

    def remove(self, parent: Node, node: Node) -> Edit:
        """Take out one of several children, with the separator before it if there is one."""
        siblings = self._own(parent)
        index = siblings.index(node)
        start = (node.key or node).start
        if parent.style == FLOW and index:
            return Edit(siblings[index - 1].end, node.end, "")
        if parent.style == FLOW or (node.key and line_at(self.text, start).is_item):
            after = siblings[1:2]
            return Edit(start, (after[0].key or after[0]).start if after else node.end, "")
        if not node.key:
            start = self.text.rfind("-", 0, start)
        if index:
            start = line_start(self.text, start)
            before = 2 if self.text.endswith("\r\n", 0, start) else 1
            return Edit(start - before, line_end(self.text, node.end), "")
        return Edit(line_start(self.text, start), next_line(self.text, node.end), "")

    def colon_end(self, key: Node) -> int:
        colon = _COLON.match(self.text, key.end)
        return colon.end() if colon else key.end

    def _own(self, collection: Node) -> list[Node]:
        """The children, less those that a merge key brought in."""
        inside = collection.origin
        return [child for child in inside.children if inside.start <= child.start <= inside.end]

    def _extend(self, collection: Node, added: Any) -> Edit:
        if collection.style == BLOCK:
            at = column(self.text, collection.start)
            end = line_end(self.text, collection.end)
            return Edit(end, end, self.newline + " " * at + self.block(added, at))
        last = next(reversed(self._own(collection)), None)
        if last is None:
            return Edit(collection.start + 1, collection.start + 1, self.inline(added)[1:-1] + ", ")
        start = (last.key or last).start
        spread = line_start(self.text, start) > collection.start
        gap = "," + (self.newline + self._indent(start) if spread else " ")
        if isinstance(added, dict):
            parts = [f"{self.inline(k)}: {self._flow(v, start, spread)}" for k, v in added.items()]
        else:
            parts = [self._flow(item, start, spread) for item in added]
        return Edit(last.end, last.end, gap + gap.join(parts))

    def _flow(self, value: Any, offset: int, spread: bool) -> str:
        if self.is_json and spread:
            return self.json(value, self._indent(offset))
        return self.inline(value)

    def _spreads(self, node: Node) -> bool:
        return line_end(self.text, node.start) < node.end

    def _indent(self, offset: int) -> str:
        line = self.text[line_start(self.text, offset) : offset]
        return line[: len(line) - len(line.lstrip())]
