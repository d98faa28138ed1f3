"""Writes the text that a completion inserts, in block style, flow style or JSON."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from huoban_lsp.i18n import _
from huoban_lsp.ide import candidates, snippets, starters
from huoban_lsp.ide.candidates import Candidate, Spot
from huoban_lsp.ide.snippets import STOP
from huoban_lsp.schema.shape import Shape
from huoban_lsp.syntax.cursor import Cursor, Step
from huoban_lsp.syntax.scalars import quote
from huoban_lsp.syntax.tree import ABSENT


class Offer(NamedTuple):
    """`write` takes the candidate's value. With `leads_on`, another list may follow its text."""

    candidate: Candidate
    write: Callable[[Any], str]
    leads_on: bool = False


class Inserter:
    """Writes text that starts at `column`. In a block list, each offer starts a new item."""

    def __init__(self, spot: Spot, cursor: Cursor, column: int, *, new_lines: bool) -> None:
        file = spot.document.file
        self.writer = file.writer
        self.quote = file.text[cursor.word.start : cursor.word.end][:1]
        self.start_column = self.column = column
        self.dash = ""
        if spot.shape.type == "array" and not cursor.a_value and not cursor.in_flow:
            self.dash, self.column = "- ", column + 2
            spot = Spot(spot.project, spot.document, [*spot.path, Step(None, ABSENT)], spot.typed)
            # The items below are this one's siblings.
            cursor = cursor._replace(has_nested=False)
        self.spot = spot
        self.cursor = cursor
        self.new_lines = new_lines and not cursor.has_nested

    @property
    def writes_a_scalar(self) -> bool:
        return self.spot.shape.type not in ("object", "array") and not self.cursor.has_colon

    def offers(self) -> Iterator[Offer]:
        spot, cursor = self.spot, self.cursor
        if any(shape.forbidden for shape in spot.shapes):
            return
        if spot.shape.type == "object":
            if not cursor.a_value:
                yield from sorted(self._keys(), key=lambda offer: not offer.candidate.is_needed)
            is_new = not (spot.node.fields or cursor.has_colon or cursor.has_nested)
            if is_new and spot.keys[-1:] == [None] and cursor.a_value == cursor.in_flow:
                yield from self._items()
        elif self.writes_a_scalar:
            items = [item for item in spot.parent if item is not spot.node]
            siblings = {item.data for item in items if not item.style or item.text}
            # A Registry names folders, so there a folder is the whole value.
            enters_folders = spot.document.kind != "Registry"
            for candidate in candidates.values(spot):
                if candidate.value not in siblings:
                    leads_on = enters_folders and candidate.category == "folder"
                    yield Offer(candidate, self._value, leads_on)

    def _keys(self) -> Iterator[Offer]:
        shape, node, word = self.spot.shape, self.spot.node, self.cursor.word
        present = {key for key, field in node.fields.items() if field.label.start != word.start}
        for candidate in candidates.chosen_keys(self.spot):
            if candidate.value not in present:
                yield self._key_offer(candidate, shape.others)
        if not present.isdisjoint(shape.alternatives):
            if shape.get("oneOf") or "uses" in shape.alternatives:
                present.update(shape.alternatives)
        needed = candidates.needed_fields(self.spot)
        for key, field in shape.current_fields.items():
            if key not in present:
                explain = partial(_field_note, field, key in shape.required)
                yield self._key_offer(Candidate(key, "key", explain, key in needed), field)
                is_block = not (self.cursor.in_flow or self.cursor.has_colon or self.dash)
                if is_block and self.new_lines and key in needed and _may_be_empty(field):
                    empty = f"{key}: []"
                    yield Offer(Candidate(empty, "empty", explain, True), str)

    def _key_offer(self, candidate: Candidate, shape: Shape) -> Offer:
        value = shape.item if shape.type == "array" else shape
        leads_on = not (self.cursor.has_colon or candidates.is_free_text(value))
        if shape.type in ("object", "array") and not self.cursor.in_flow:
            has_keys = bool(shape.fields or (shape.keys.uses and self.spot.flow))
            leads_on = leads_on and self.new_lines and (has_keys or shape.type == "array")
        return Offer(candidate, partial(self._key, shape), leads_on)

    def _items(self) -> Iterator[Offer]:
        shape = self.spot.shape
        for label, build in starters.items(shape, self.writer):
            explain = partial(_skeleton_note, shape)
            yield Offer(Candidate(label, "skeleton", explain), partial(self._item, build))
        # Between a list's brackets, a key needs braces around it.
        if self.cursor.in_flow:
            for key in candidates.needed_fields(self.spot)[:1]:
                explain = partial(_field_note, shape.fields[key], key in shape.required)
                write = partial(self._braced_key, shape.fields[key], key)
                yield Offer(Candidate(f"{{{key}}}", "item", explain), write, leads_on=True)

    def _scalar(self, value: Any) -> str:
        if isinstance(value, str) and self.quote in ("'", '"'):
            return quote(value, '"' if self.writer.is_json else self.quote)
        return self.writer.inline(value)

    def _value(self, value: Any) -> str:
        return self.dash + self._scalar(value)

    def _key(self, shape: Shape, key: str) -> str:
        text, writer = self.dash + self._scalar(key), self.writer
        if self.cursor.has_colon:
            return text
        if self.cursor.in_flow:
            empty = {"object": f"{{{STOP}}}", "array": f"[{STOP}]"}.get(shape.type)
            if not empty and writer.is_json:
                blank: Any = {"boolean": True, "integer": 1}.get(shape.type, "")
                empty = snippets.slots(writer)(shape, blank).text
            return f"{text}: {empty or STOP}"
        if shape.type not in ("object", "array"):
            return text + ": "
        if not self.new_lines:
            return text + ":"
        is_list = shape.type == "array"
        indent = " " * (self.column + writer.steps[is_list])
        return f"{text}:{writer.newline}{indent}{'- ' * is_list}"

    def _braced_key(self, shape: Shape, key: str, _label: str) -> str:
        return f"{{{self._key(shape, key)}{STOP}}}"

    def _item(self, build: Callable[[], Any], _label: str) -> str:
        if self.cursor.in_flow:
            return self.writer.inline(build())
        return self.dash + self.writer.block(build(), self.column)


def _may_be_empty(shape: Shape) -> bool:
    return shape.type == "array" and not shape.get("minItems")


def _field_note(shape: Shape, required: bool) -> tuple[str, str]:
    return _("required") if required else "", shape.description


def _skeleton_note(shape: Shape) -> tuple[str, str]:
    return _("with its required fields"), shape.description
