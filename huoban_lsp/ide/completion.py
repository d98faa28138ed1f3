"""Completion: chooses what fits at the cursor, and spells it as the file would."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from huoban_lsp.i18n import _
from huoban_lsp.ide import candidates, manual, snippets
from huoban_lsp.ide.candidates import Candidate, Spot
from huoban_lsp.ide.snippets import STOP
from huoban_lsp.model.document import Document, File
from huoban_lsp.model.project import Project
from huoban_lsp.model.source import Source
from huoban_lsp.schema.catalog import API_VERSION
from huoban_lsp.schema.shape import Shape
from huoban_lsp.syntax.cursor import Cursor, Step, locate
from huoban_lsp.syntax.lines import line_at
from huoban_lsp.syntax.parse import NO_CONTENT, split
from huoban_lsp.syntax.scalars import quote, spell
from huoban_lsp.syntax.tree import ABSENT
from huoban_lsp.text import Edit, Span, column

MOST = 100


class Item(NamedTuple):
    """`text` is indented for its place, and may have the cursor marks of `snippets`."""

    label: str
    category: str
    text: str
    detail: str = ""
    documentation: str = ""


class Completions(NamedTuple):
    """Best first. Each item replaces `span`, after any `extra` edit further up."""

    span: Span
    items: list[Item]
    is_incomplete: bool = False
    extra: Edit | None = None


class _Offer(NamedTuple):
    candidate: Candidate
    write: Callable[[], str]


def complete(
    project: Project | None, source: Source, offset: int, *, new_lines: bool = True
) -> Completions | None:
    """Without `new_lines`, a key is not followed by the line for its first child."""
    document = source.document_at(offset)
    if document is None or project is None:
        return _start_document(source.file, offset)
    cursor = locate(document.tree, offset)
    if cursor is None:
        return None
    typed = document.file.text[cursor.word.start : offset].strip("\"'")
    offers: dict[str, _Offer] = {}
    for offer in _Speller(project, document, cursor, typed, new_lines).offers():
        value = offer.candidate.value
        offers.setdefault(value if isinstance(value, str) else spell(value), offer)
    labels = [label for label in offers if label and label.isprintable()]
    is_long = len(labels) > MOST
    if is_long:
        labels = rank(typed, labels)[:MOST]

    before, after, extra = cursor.before, cursor.after, None
    if cursor.comma_at == cursor.word.start:
        before = ", "
    elif cursor.comma_at is not None:
        extra = Edit(cursor.comma_at, cursor.comma_at, ",")
    items = [
        Item(label, candidate.category, before + write() + after, *candidate.explain())
        for label in labels
        for candidate, write in [offers[label]]
    ]
    is_path = any(item.category in ("file", "folder") for item in items)
    return Completions(cursor.word, items, is_long or is_path, extra)


def rank(typed: str, labels: list[str]) -> list[str]:
    """Those that start with the text, then that contain it, then that have its letters in order."""
    typed = typed.lower()
    in_order = re.compile("".join(f"[^{c}]*+{c}" for c in map(re.escape, typed[:100])))
    matching = (label for label in labels if in_order.match(label.lower()))
    return sorted(matching, key=lambda x: (not x.lower().startswith(typed), typed not in x.lower()))


def _start_document(file: File, offset: int) -> Completions | None:
    """In a document with nothing but the word being typed, offer each kind."""
    text, line = file.text, line_at(file.text, offset)
    spans = (span for span in split(text, is_json=file.is_json) if span.start <= offset <= span.end)
    start, end = max(spans, default=Span(0, 0))
    around = (start, max(start, line.start)), (min(line.end, end), end)
    if not all(NO_CONTENT.fullmatch(text, *span) for span in around):
        return None
    typed = text[line.start : line.end]
    if version := re.fullmatch(r"apiVersion:( *)(\S*)", typed):
        if offset < line.start + version.start(2) or not API_VERSION.startswith(version[2]):
            return None
        item = Item(API_VERSION, "constant", ("" if version[1] else " ") + API_VERSION)
        return Completions(Span(line.start + version.start(2), line.end), [item])
    if not re.fullmatch("[A-Za-z]*", typed):
        return None
    items = [
        Item(
            kind,
            "skeleton",
            skeleton,
            _("New Huoban {kind}").format(kind=kind),
            manual.of_kind(kind),
        )
        for kind, skeleton in snippets.objects(file.writer)
    ]
    if not file.is_json:
        items.append(Item("apiVersion", "key", f"apiVersion: {API_VERSION}", API_VERSION))
    return Completions(Span(line.start, line.end), items)


class _Speller:
    """Writes each candidate for the cursor's place: block style, flow style or JSON."""

    def __init__(
        self, project: Project, document: Document, cursor: Cursor, typed: str, new_lines: bool
    ) -> None:
        self.writer = document.file.writer
        text = document.file.text
        self.quote = text[cursor.word.start : cursor.word.end][:1]
        self.column = column(text, cursor.word.start) + len(cursor.before)
        self.spot = Spot(project, document, cursor.path, typed)
        self.dash = ""
        if self.spot.shape.type == "array" and not cursor.a_value and not cursor.in_flow:
            self.dash, self.column = "- ", self.column + 2
            self.spot = Spot(project, document, [*cursor.path, Step(None, ABSENT)], typed)
            # The items below are this one's siblings.
            cursor = cursor._replace(has_nested=False)
        self.cursor = cursor
        self.new_lines = new_lines and not cursor.has_nested

    def offers(self) -> Iterator[_Offer]:
        spot, cursor = self.spot, self.cursor
        if any(shape.forbidden for shape in spot.shapes):
            return
        if spot.shape.type == "object":
            if not cursor.a_value:
                yield from self._keys()
            is_new = not (spot.node.fields or cursor.has_colon or cursor.has_nested)
            if is_new and spot.keys[-1:] == [None] and cursor.a_value == cursor.in_flow:
                for label, build in snippets.items(spot.shape, self.writer):
                    explain = partial(_skeleton_note, spot.shape)
                    yield _Offer(Candidate(label, "skeleton", explain), partial(self._item, build))
        elif spot.shape.type != "array" and not cursor.has_colon:
            siblings = [item.data for item in spot.parent if item is not spot.node]
            for candidate in candidates.values(spot):
                if candidate.value not in siblings:
                    yield _Offer(candidate, partial(self._value, candidate.value))

    def _keys(self) -> Iterator[_Offer]:
        shape, node, word = self.spot.shape, self.spot.node, self.cursor.word
        present = {key for key, field in node.fields.items() if field.label.start != word.start}
        for candidate in candidates.chosen_keys(self.spot):
            if candidate.value not in present:
                yield _Offer(candidate, partial(self._key, candidate.value, shape.others))
        wanted = [*shape.required, *shape.get("x-expects", ())]
        if present.isdisjoint(shape.alternatives):
            wanted += shape.alternatives
        elif shape.get("oneOf") or "uses" in shape.alternatives:
            present.update(shape.alternatives)
        for key in sorted(shape.current_fields, key=lambda key: key not in wanted):
            if key not in present:
                field = shape.fields[key]
                explain = partial(_field_note, field, key in shape.required)
                yield _Offer(Candidate(key, "key", explain), partial(self._key, key, field))

    def _scalar(self, value: Any) -> str:
        if isinstance(value, str) and self.quote in ("'", '"'):
            return quote(value, '"' if self.writer.is_json else self.quote)
        return self.writer.inline(value)

    def _value(self, value: Any) -> str:
        return self.dash + self._scalar(value)

    def _key(self, key: str, shape: Shape) -> str:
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

    def _item(self, build: Callable[[], Any]) -> str:
        if self.cursor.in_flow:
            return self.writer.inline(build())
        return self.dash + self.writer.block(build(), self.column)


def _field_note(shape: Shape, required: bool) -> tuple[str, str]:
    return _("required") if required else "", shape.description


def _skeleton_note(shape: Shape) -> tuple[str, str]:
    return _("with its required fields"), shape.description
