"""Completion in an empty document: a skeleton of each kind."""

import re

from huoban_lsp.i18n import _
from huoban_lsp.ide import starters
from huoban_lsp.ide.suggestions import Completions, Item, Trigger
from huoban_lsp.patterns import regex
from huoban_lsp.project.document import File
from huoban_lsp.project.index import Project
from huoban_lsp.project.source import Source
from huoban_lsp.schema import documentation
from huoban_lsp.schema.catalog import API_VERSION
from huoban_lsp.schema.shape import definition
from huoban_lsp.syntax.lines import line_at
from huoban_lsp.syntax.parse import NO_CONTENT, split
from huoban_lsp.text import BOM, Span

# Typing this in an empty file lists the skeletons.
_KEYWORD = "huoban"
_IN_BRACES = regex(r'\s*\{\s*+("[A-Za-z]*"?|[A-Za-z]*)\s*\}\s*')


def start_document(
    project: Project | None, source: Source, offset: int, trigger: Trigger
) -> Completions | None:
    """In a file with no Huoban document, the list needs Ctrl+Space or the keyword."""
    found = _starters(project, source, offset)
    if found is None:
        return None
    typed = source.file.text[found.span.start : offset].strip('"')
    found = found._replace(typed=typed)
    if typed.lower().startswith(_KEYWORD):
        return found if found.value else found._replace(items=list(map(_by_keyword, found.items)))
    return found if trigger is not Trigger.TYPING or (typed and source.documents) else None


def _by_keyword(item: Item) -> Item:
    return item._replace(word=_KEYWORD + item.word)


def _starters(project: Project | None, source: Source, offset: int) -> Completions | None:
    file, line = source.file, line_at(source.file.text, offset)
    text = file.text
    start, end = int(text.startswith(BOM)), len(text)
    if source.documents:
        spans = (s for s in split(text, is_json=file.is_json) if s.start <= offset <= s.end)
        start, end = max(spans, default=Span(0, 0))
    if braces := _IN_BRACES.fullmatch(text, start, end):
        return _fill_braces(project, file, Span(*braces.span(1)), offset)
    word = Span(max(start, line.start), line.end)
    around = (start, word.start), (min(word.end, end), end)
    if not all(NO_CONTENT.fullmatch(text, *span) for span in around):
        return None
    typed = text[word.start : word.end]
    if version := re.fullmatch(r"apiVersion:( *)(\S*)", typed):
        if offset < word.start + version.start(2) or not API_VERSION.startswith(version[2]):
            return None
        item = Item(API_VERSION, API_VERSION, "constant", ("" if version[1] else " ") + API_VERSION)
        span = Span(word.start + version.start(2), word.end)
        return Completions(span, [item], value=definition("ApiVersion"))
    if not re.fullmatch("[A-Za-z]*", typed):
        return None
    items = [
        _item(starter, file.writer.document(starter.data).rstrip())
        for starter in starters.objects(file.writer, [project] if project else [])
    ]
    if not file.is_json:
        items.append(
            Item("apiVersion", "apiVersion", "key", f"apiVersion: {API_VERSION}", API_VERSION)
        )
    return Completions(word, items)


def _fill_braces(project: Project | None, file: File, word: Span, at: int) -> Completions | None:
    if word.start == word.end and file.text.find("{") < at <= file.text.rfind("}"):
        word = Span(at, at)
    if not word.start <= at <= word.end:
        return None
    writer, items = file.writer, []
    is_spread = line_at(file.text, at).first == word.start
    for starter in starters.objects(writer, [project] if project else []):
        whole = writer.json(starter.data, "") if file.is_json else writer.inline(starter.data)
        inside = whole[1:-1]
        items.append(_item(starter, inside.strip() if is_spread else inside))
    return Completions(word, items)


def _item(starter: starters.Starter, text: str) -> Item:
    kind = starter.kind
    detail = _("New Huoban {kind}").format(kind=kind)
    return Item(kind, kind, "skeleton", text, detail, documentation.of_kind(kind), starter.variant)
