"""Minimal text edits that write JSON data into a document in the document's own style.

Each edit carries its intent, for `edits/proof.py` to check.
"""

import re
from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Any

from huoban_lsp.patterns import regex
from huoban_lsp.syntax import layout
from huoban_lsp.syntax.intent import (
    AddChildren,
    AddDocument,
    RemoveChild,
    SetValue,
    as_data,
    is_same_data,
)
from huoban_lsp.syntax.intent import Raw as Raw
from huoban_lsp.syntax.lines import line_at
from huoban_lsp.syntax.scalars import needs_quotes, quote, spell
from huoban_lsp.syntax.tree import BLOCK, FLOW, ListNode, MapNode, Node
from huoban_lsp.text import Edit, Span, column, line_end, line_start, newline, next_line

_NESTED = regex(r"^( *)[^\s#-][^\r\n]*:[ ]*\r?\n(?=( *)(- )?[^\s#])", re.MULTILINE)
_DASH = regex(r"[\r\n] *-")
_REMARK = regex(r"([ \t]*,)?([ \t]+#[^\r\n]*)")
_TAG = regex(r"(?<!\S)!\S*\s*")


class Writer:
    """Writes into one file. Edits of a mapping or list apply to where it is written out."""

    def __init__(self, text: str, *, is_json: bool) -> None:
        self.text = text
        self.is_json = is_json

    @cached_property
    def newline(self) -> str:
        return newline(self.text)

    @cached_property
    def _json_step(self) -> str:
        return "\t" if "\n\t" in self.text else " " * self.steps[0]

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
        inner = indent + self._json_step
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
        return Edit(end, end, gap + "---" + self.newline + self.document(value), AddDocument(value))

    def respell(self, node: Node, text: str) -> Edit:
        """Give a scalar or a key another string, in the same quotes."""
        style = node.style if node.anchor is None else ""
        is_one_line = bool(node.text) and self.text.endswith(node.text, 0, node.end)
        if style in ("|", ">") and is_one_line and not needs_quotes(text):
            return Edit(node.end - len(node.text), node.end, text, SetValue(node, text))
        # Single quotes are what a name gets when it needs some, and loses when it no longer does.
        if self.is_json or style == '"' or (style == "'" and not needs_quotes(node.text)):
            spelling = quote(text, style or '"')
        else:
            spelling = quote(text, "'") if needs_quotes(text) else text
        return self._in_place(node, text, spelling)

    def replace(self, parent: Node, node: Node, value: Any) -> Edit:
        """Put `value` in the place of `node`, a child of `parent`."""
        if isinstance(value, str) and type(node) is Node:
            return self.respell(node, value)
        value = _spelled_as(value, layout.spellings(self.text, node))
        start = layout.properties_start(self.text, node)
        has_anchor = "&" in self.text[start : node.start]
        if has_anchor and (wrapped := self._wrap(node, start, value)):
            return wrapped
        is_nested = bool(value) and isinstance(value, dict | list)
        is_block = node.style == BLOCK and node.anchor is None
        if is_block and is_nested and (node.key is None or type(value) is type(node.data)):
            text = self.block(value, self._column(node))
            return self._over(node, Edit(node.start, node.end, text, SetValue(node, value)))
        in_flow = parent.style == FLOW or (node.style == FLOW and node.data)
        if not is_block and (in_flow or has_anchor or not is_nested):
            return self._in_place(node, value, self._flow(value, node.start, self._spreads(node)))
        if node.key is None:
            text = self.block(value, column(self.text, start))
            text = " " + self.inline(value) if start == node.end else text
            return self._over(node, Edit(start, node.end, text, SetValue(node, value)))
        # The new value takes the lines under the key, and a comment stays on the key's line.
        end = node.end if is_block else line_end(self.text, node.end)
        text = self.text[node.end : end].rstrip()
        text += self.after_colon(value, column(self.text, node.key.start))
        edit = Edit(layout.colon_end(self.text, node.key), end, text, SetValue(node, value))
        return self._over(node, edit)

    def _in_place(self, node: Node, value: Any, spelling: str) -> Edit:
        """An anchor stays. So does a tag, if a string is put for a string."""
        start = node.start
        if not (isinstance(node.data, str) and isinstance(value, str)):
            start = layout.properties_start(self.text, node)
        properties = _TAG.sub("", self.text[start : node.start])
        gap = " " * (node.start == node.end and (start == node.start or bool(properties)))
        edit = Edit(start, node.end, properties + gap + spelling, SetValue(node, value))
        if not (layout.is_block_scalar(node) or spelling.startswith("|")):
            return self._over(node, edit)
        # The only place for a block scalar's comment is its first line.
        end = layout.last_line_end(self.text, node)
        first, line_break, rest = edit.text.partition(self.newline)
        first = " ".join([first, *layout.comments(self.text, Span(start, end), node)])
        return edit._replace(end=end, text=first + line_break + rest)

    def _wrap(self, node: Node, start: int, value: Any) -> Edit | None:
        """If `value` only puts a collection around a scalar, the anchor goes inside with it."""
        written = Raw(self.text[start : node.end])
        if type(node) is not Node or layout.is_block_scalar(node):
            return None
        if value == [node.data]:
            text = self.inline([written])
        elif isinstance(value, dict) and list(value.values()) == [node.data]:
            text = self.inline(dict.fromkeys(value, written))
        else:
            return None
        return Edit(start, node.end, text, SetValue(node, value, moves_anchor=True))

    def _over(self, node: Node, edit: Edit) -> Edit:
        """An edit that overwrites `node`, made to keep the comments in it."""
        if layout.is_block_scalar(layout.last_leaf(node)):
            edit = edit._replace(end=layout.last_line_end(self.text, node))
        comments = layout.comments(self.text, Span(edit.start, node.end), node)
        return self._keeping(comments, edit, in_flow=node.style == FLOW)

    def _keeping(self, comments: list[str], edit: Edit, *, in_flow: bool) -> Edit:
        """Put comments that an edit would take away above it, or in flow style before it."""
        if not comments:
            return edit
        line = line_at(self.text, edit.start)
        if in_flow:
            gap = self.newline + " " * (line.body_column + 2)
            return edit._replace(text="".join(f" {c}{gap}" for c in comments) + edit.text)
        start = min(line.first, edit.start)
        above = "".join(comment + self.newline + " " * line.indent for comment in comments)
        return edit._replace(start=start, text=above + self.text[start : edit.start] + edit.text)

    def update(self, parent: Node, node: Node, value: Any) -> list[Edit]:
        """Give `node` this value by editing only the parts that differ."""
        if is_same_data(node.data, as_data(value)):
            return []
        # An alias, and a mapping with a merge key, have children that are written elsewhere.
        own = self._own(node) if not node.anchor else []
        is_written_here = len(own) == len(node.children)
        pairs: list[tuple[Node, Any]] = []
        added: Any = None
        if is_written_here and isinstance(node, MapNode) and isinstance(value, dict):
            pairs = [(field, value[key]) for key, field in node.fields.items() if key in value]
            added = {key: item for key, item in value.items() if key not in node}
        elif is_written_here and isinstance(node, ListNode) and isinstance(value, list):
            staying = _staying(own, value)
            pairs, added = list(zip(staying, value, strict=False)), value[len(staying) :]
        if not pairs:
            return [self.replace(parent, node, value)]
        edits = [edit for child, item in pairs for edit in self.update(node, child, item)]
        return edits + self.revise(parent, node, set(own).difference(dict(pairs)), added)

    def revise(self, parent: Node, node: Node, removed: Collection[Node], added: Any) -> list[Edit]:
        """Remove some children of a mapping or a list, and add others after those that stay."""
        siblings = self._own(node)
        if all(child in removed for child in siblings):
            return [self.replace(parent, node, added)] if removed or added else []
        edits: list[Edit] = []
        kept = None
        for index, child in enumerate(siblings):
            if child in removed:
                edits.append(self._remove(node, siblings, index, kept))
            else:
                kept = child
        return [*edits, self._extend(node.origin, added, kept)] if added else edits

    def set_fields(self, parent: Node, mapping: Node, values: Mapping[str, Any]) -> list[Edit]:
        """Update the fields that `mapping` has, and add the others. It may be null so far."""
        if not isinstance(mapping, MapNode) or not mapping.fields:
            return [self.replace(parent, mapping, dict(values))]
        own = {field.label.text: field for field in self._own(mapping)}
        edits = [
            edit
            for key, value in values.items()
            if key in own
            for edit in self.update(mapping, own[key], value)
        ]
        if added := {key: value for key, value in values.items() if key not in own}:
            edits.append(self._extend(mapping.origin, added))
        return edits

    def prepend(self, mapping: Node, values: dict[str, Any]) -> Edit:
        """Add fields before all those that a mapping has."""
        if mapping.style == BLOCK:
            at = self._column(mapping)
            start = line_start(self.text, mapping.start) + at
            text = self.block(values, at) + self.newline + " " * at
        else:
            start = self._entry_start(mapping.children[0])
            spread = line_start(self.text, start) > mapping.start
            text = (
                self.inline(values)[1:-1]
                + ","
                + (self.newline + self._indent(start) if spread else " ")
            )
        return Edit(start, start, text, AddChildren(mapping, values))

    def append(self, parent: Node, sequence: Node, items: list[Any]) -> Edit:
        if not isinstance(sequence, ListNode) or not sequence.items:
            return self.replace(parent, sequence, items)
        return self._extend(sequence.origin, items)

    def remove(self, parent: Node, node: Node) -> Edit:
        """Take out one of several children, with its separator. Its comments stay."""
        siblings = self._own(parent)
        index = siblings.index(node)
        return self._remove(parent, siblings, index, siblings[index - 1] if index else None)

    def _remove(self, parent: Node, siblings: list[Node], index: int, kept: Node | None) -> Edit:
        """`kept` is the nearest earlier sibling that is not removed too."""
        text, node = self.text, siblings[index]
        start, intent = self._entry_start(node), RemoveChild(node)

        def comments(first: int, last: int) -> list[str]:
            before = layout.comments(text, Span(first, start))
            return before + layout.comments(
                text, Span(node.key.end if node.key else start, last), node
            )

        if parent.style == FLOW and kept:
            edit = Edit(siblings[index - 1].end, node.end, "", intent)
            return self._keeping(comments(edit.start, edit.end), edit, in_flow=True)
        follows_dash = node.key and not kept and line_at(text, siblings[0].label.start).is_item
        if parent.style == FLOW or follows_dash:
            end = self._entry_start(siblings[index + 1]) if index + 1 < len(siblings) else node.end
            edit = Edit(start, end, "", intent)
            return self._keeping(comments(start, end), edit, in_flow=parent.style == FLOW)
        previous = siblings[index - 1] if index else None
        first = line_start(text, start if node.key else self._dash(parent, previous))
        end = layout.last_line_end(text, node)
        lines = [self._indent(line_end(text, first)) + c for c in comments(first, end)]
        if kept and layout.owns_blank_lines(text, kept) and not lines:
            # Blank lines that were left behind would join that value.
            end = layout.after_blank_lines(text, node.end)
            if end == len(text):
                return Edit(first, end, "", intent)
        if kept is None:
            comment_lines = "".join(line + self.newline for line in lines)
            return Edit(first, next_line(text, end), comment_lines, intent)
        first -= 2 if text.endswith("\r\n", 0, first) else 1
        return Edit(first, end, "".join(self.newline + c for c in lines), intent)

    def _entry_start(self, child: Node) -> int:
        return layout.properties_start(self.text, child.key or child)

    def _dash(self, sequence: Node, previous: Node | None) -> int:
        """Where the dash of the item after `previous` is, in a block list."""
        found = previous and _DASH.search(self.text, previous.end)
        return found.end() - 1 if found else sequence.origin.start

    def _column(self, collection: Node) -> int:
        """Where the entries of a block collection start, before any anchor of the first key."""
        at = column(self.text, collection.start)
        return min(at, line_at(self.text, collection.start).body_column)

    def _own(self, collection: Node) -> list[Node]:
        """The children, less those that a merge key brought in."""
        inside = collection.origin
        return [child for child in inside.children if inside.start <= child.start <= inside.end]

    def _extend(self, collection: Node, added: Any, last: Node | None = None) -> Edit:
        """After the child `last`, or else at the end."""
        intent = AddChildren(collection, added)
        if collection.style == BLOCK:
            at = self._column(collection)
            end = layout.last_line_end(self.text, last or collection)
            return Edit(end, end, self.newline + " " * at + self.block(added, at), intent)
        last = last or next(reversed(self._own(collection)), None)
        if last is None:
            inside = collection.start + 1
            return Edit(inside, inside, self.inline(added)[1:-1] + ", ", intent)
        start = (last.key or last).start
        spread = line_end(self.text, collection.start, start) < start
        gap = "," + (self.newline + self._indent(start) if spread else " ")
        if isinstance(added, dict):
            parts = [f"{self.inline(k)}: {self._flow(v, start, spread)}" for k, v in added.items()]
        else:
            parts = [self._flow(item, start, spread) for item in added]
        remark = _REMARK.match(self.text, last.end)
        if not remark or last is not self._own(collection)[-1]:
            return Edit(last.end, last.end, gap + gap.join(parts), intent)
        # The comment stays beside the item that it is about.
        indent = self._indent(start) + " " * (0 if spread else self.steps[0])
        text = "," + remark[2] + self.newline + indent + gap.join(parts) + (remark[1] or "").strip()
        return Edit(last.end, remark.end(), text, intent)

    def _flow(self, value: Any, offset: int, spread: bool) -> str:
        if self.is_json and spread:
            return self.json(value, self._indent(offset))
        return self.inline(value)

    def _spreads(self, node: Node) -> bool:
        return line_end(self.text, node.start, node.end) < node.end

    def _indent(self, offset: int) -> str:
        line = self.text[line_start(self.text, offset) : offset]
        return line[: len(line) - len(line.lstrip())]


def _staying(items: list[Node], values: list[Any]) -> list[Node]:
    """The items that take the first values. One that goes from the middle moves no other."""
    data = list(map(as_data, values))
    kept: list[Node] = []
    for item in items:
        if len(kept) < len(data) and is_same_data(item.data, data[len(kept)]):
            kept.append(item)
    in_place = sum(is_same_data(item.data, new) for item, new in zip(items, data, strict=False))
    return kept if len(kept) > in_place else items


def _spelled_as(value: Any, spellings: dict[tuple[str, str], str]) -> Any:
    """`value`, with the old text for each of its parts that has one in `spellings`."""

    def part(key: str, item: Any) -> Any:
        data = as_data(item)
        text = spellings.get((key, repr(data)))
        return Raw(text, data) if text else _spelled_as(item, spellings)

    if spellings and isinstance(value, dict):
        return {key: part(key, item) for key, item in value.items()}
    return [part("", item) for item in value] if spellings and isinstance(value, list) else value
