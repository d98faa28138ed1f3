"""Completion: finds what can be written at the cursor, and whether a list should open."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from huoban_lsp.ide.candidates import Spot, choices, is_free_text
from huoban_lsp.ide.first_line import start_document
from huoban_lsp.ide.insert_text import Inserter, Offer
from huoban_lsp.ide.suggestions import MOST, Completions, Item, Trigger
from huoban_lsp.project.document import Document
from huoban_lsp.project.index import Project
from huoban_lsp.project.source import Source
from huoban_lsp.schema.shape import ANYTHING, Shape
from huoban_lsp.schema.skeleton import is_placeholder
from huoban_lsp.syntax.cursor import Cursor, locate
from huoban_lsp.syntax.levels import Level, new_line
from huoban_lsp.syntax.scalars import spell
from huoban_lsp.syntax.tree import ListNode
from huoban_lsp.text import Edit, Span, column


class _Placed(NamedTuple):
    word: str
    offer: Offer
    inserter: Inserter


def complete(
    project: Project | None,
    source: Source,
    offset: int,
    trigger: Trigger = Trigger.ASKED,
    *,
    new_lines: bool = True,
    outward: bool = False,
) -> Completions | None:
    """Without `new_lines`, a key is not followed by the line for its first child.

    With `outward`, a new line also gets what belongs further left than it is indented.
    """
    document = source.document_at(offset)
    if document is None or project is None:
        found = start_document(project, source, offset, trigger)
    else:
        found = _in_document(project, document, offset, trigger, new_lines, outward)
    # A value that is typed out ends the list. Longer ones that start with it wait for a letter.
    if found and trigger is not Trigger.ASKED and found.typed in found.known_values:
        return None
    return found


def _in_document(
    project: Project,
    document: Document,
    offset: int,
    trigger: Trigger,
    new_lines: bool,
    outward: bool,
) -> Completions | None:
    text = document.file.text
    value: Shape | None = None
    valid: list[str] = []
    if fresh := new_line(document.tree, offset):
        word, levels = fresh
        typed = _typed(text, word, offset)
        inserters = list(_on_new_line(project, document, word, levels, typed, new_lines, outward))
        may_be_text = _may_be_text(inserters, levels[0], column(text, word.start))
        value = ANYTHING if may_be_text else None
        opens = typed[:1].isalnum() and not may_be_text
    elif cursor := locate(document.tree, offset):
        typed = _typed(text, cursor.word, offset)
        at = column(text, cursor.word.start) + len(cursor.before)
        inserter = Inserter(
            Spot(project, document, cursor.path, typed), cursor, at, new_lines=new_lines
        )
        inserters = [inserter]
        if inserter.writes_a_scalar:
            valid = choices(inserter.spot)
            value = None if _is_in_quotes(text, cursor.word, offset) else inserter.spot.shape
        opens = _opens_by_itself(text, inserter, offset)
    else:
        return None
    if not inserters or (trigger is Trigger.TYPING and not opens):
        return None
    return _gather(text, inserters, typed)._replace(value=value, choices=valid)


def _may_be_text(inserters: list[Inserter], inner: Level, indent: int) -> bool:
    """Whether a word on a line of its own could be the value of the key above, or continue it."""
    below_key = (s for s in inserters if inner.is_empty and s.cursor.path is inner.path)
    starts_a_collection = any(s.dash or not s.writes_a_scalar for s in below_key)
    return indent > inner.column and not starts_a_collection


def _is_in_quotes(text: str, word: Span, offset: int) -> bool:
    written = text[word.start : offset]
    return written.startswith(("'", '"')) and not written[1:].endswith(written[0])


def _opens_by_itself(text: str, inserter: Inserter, offset: int) -> bool:
    """A key needs its first letter or quote. A value may also follow `: ` or `- ` at once.

    Not so a bracket or a comma, since many lines end with one.
    """
    word = inserter.cursor.word
    written = text[word.start : offset]
    if written.startswith(("'", '"')) and not _is_in_quotes(text, word, offset):
        return False
    if not inserter.writes_a_scalar:
        return bool(written)
    is_begun = bool(written) or text.endswith((": ", "- "), 0, offset)
    return is_begun and not is_free_text(inserter.spot.shape)


def rank(typed: str, labels: list[str]) -> list[str]:
    """The labels that match: by prefix first, then by substring, then by letters in order."""
    if not typed:
        return labels
    typed = typed.lower()
    in_order = re.compile("".join(f"[^{c}]*+{c}" for c in map(re.escape, typed[:100])))
    matching = (label for label in labels if in_order.match(label.lower()))
    return sorted(matching, key=lambda x: (not x.lower().startswith(typed), typed not in x.lower()))


def _typed(text: str, word: Span, offset: int) -> str:
    is_unfilled = is_placeholder(text[word.start : word.end].strip("\"'"))
    return "" if is_unfilled else text[word.start : offset].strip("\"'")


def _on_new_line(
    project: Project,
    document: Document,
    word: Span,
    levels: list[Level],
    typed: str,
    new_lines: bool,
    outward: bool,
) -> Iterator[Inserter]:
    """An inserter for each level that the line could belong to, since its indent may be wrong."""
    indent = column(document.file.text, word.start)
    under_dash = [level.path for level in levels if level.column == indent and _is_list(level)]
    for level in levels:
        at = level.column
        if level.is_empty:
            is_near = indent >= at or level.path[:-2] in under_dash
        elif at == indent:
            is_near = not (level.has_nested and _is_list(level))
        else:
            is_near = outward if at < indent else level.path[:-1] in under_dash
            is_near = is_near and not level.has_nested
        if not is_near:
            continue
        spot = Spot(project, document, level.path, typed)
        if level.is_empty and indent > at:
            at = indent
        elif level.is_empty and spot.shape.type in ("object", "array"):
            is_item = level.path[-1].key is None
            at += 2 if is_item else document.file.writer.steps[spot.shape.type == "array"]
        elif level.is_empty:
            continue
        cursor = Cursor(level.path, word, a_value=False, has_nested=level.has_nested)
        yield Inserter(spot, cursor, at, new_lines=new_lines)
        # To go further out would leave the key above without a value.
        outward = outward and not level.is_empty


def _is_list(level: Level) -> bool:
    return isinstance(level.path[-1].node, ListNode)


def _gather(text: str, inserters: list[Inserter], typed: str) -> Completions:
    cursor = inserters[0].cursor
    indent = column(text, cursor.word.start) + len(cursor.before)
    placed: list[_Placed] = []
    is_long = False
    for inserter, offers in _offers(inserters, indent):
        words = list(offers)
        if len(words) > MOST:
            is_long, words = True, rank(typed, words)[:MOST]
        elif inserter.start_column < indent:
            matching = set(rank(typed, words))
            words = [word for word in words if word in matching]
        placed += (_Placed(w, offers[w], inserter) for w in words if not is_placeholder(w))
    if len(inserters) > 1:
        placed.sort(key=lambda entry: not _is_needed(entry))

    before, extra = cursor.before, None
    if cursor.comma_at == cursor.word.start:
        before = ", "
    elif cursor.comma_at is not None:
        extra = Edit(cursor.comma_at, cursor.comma_at, ",")
    items = []
    for entry in placed:
        word, (candidate, write, leads_on), inserter = entry
        shift = inserter.start_column - indent
        items.append(
            Item(
                inserter.dash + word,
                word.strip("{}") if candidate.category == "item" else word,
                candidate.category,
                " " * shift + before + write(candidate.value) + cursor.after,
                *candidate.explain(),
                note=_route(inserter.spot) if len(inserters) > 1 else "",
                outdent=max(0, -shift),
                leads_on=leads_on,
            )
        )
    is_path = any(item.category in ("file", "folder") for item in items)
    return Completions(cursor.word, items, is_long or is_path, extra, typed)


def _offers(inserters: list[Inserter], indent: int) -> Iterator[tuple[Inserter, dict[str, Offer]]]:
    """Each level's offers. A key that the list item above lacks is not offered as a new item."""
    above: dict[str, Offer] = {}
    for inserter in inserters:
        offers: dict[str, Offer] = {}
        for offer in inserter.offers():
            value = offer.candidate.value
            word = value if isinstance(value, str) else spell(value)
            if word and word.isprintable():
                offers.setdefault(word, offer)
        if inserter.dash:
            keys = [word for word, offer in offers.items() if offer.candidate.category == "key"]
            # For an outer list, offer only the first key as the start of a new item.
            for key in keys[1:] if inserter.start_column < indent else above.keys() & keys:
                del offers[key]
        yield inserter, offers
        above = offers


def _is_needed(entry: _Placed) -> bool:
    """Whether the key is required. A key that would start one more list item is not."""
    starts_another = entry.inserter.dash and entry.inserter.spot.parent.items
    return entry.offer.candidate.is_needed and not starts_another


def _route(spot: Spot) -> str:
    return ".".join(filter(None, spot.keys)) or spot.document.kind
