"""Picks the Huoban documents out of a file. Everything else in it is left alone."""

from bisect import bisect_right
from typing import NamedTuple

from huoban_lsp.findings import Finding
from huoban_lsp.i18n import _
from huoban_lsp.patterns import regex
from huoban_lsp.project.document import Document, File
from huoban_lsp.project.recognition import SUFFIXES as SUFFIXES
from huoban_lsp.project.recognition import kind_of, listed_objects, may_be_huoban
from huoban_lsp.project.templates import template_tag
from huoban_lsp.schema.catalog import ENVELOPE
from huoban_lsp.syntax.layout import token
from huoban_lsp.syntax.parse import parse, split
from huoban_lsp.syntax.tree import MAX_BYTES as MAX_BYTES
from huoban_lsp.syntax.tree import MAX_NODES, Tree
from huoban_lsp.text import Span, decode

# The line that makes a YAML file Huoban's, for one that is too large to read.
HEADER = regex(rb"""\napiVersion: *["']?huoban\.dev/""")
_SURROGATE = regex("[\ud800-\udfff]")


class Source(NamedTuple):
    file: File
    documents: list[Document]

    def document_at(self, offset: int) -> Document | None:
        count = bisect_right(self.documents, offset, key=lambda document: document.tree.start)
        last = self.documents[count - 1] if count else None
        return last if last and offset <= last.tree.end else None


def from_bytes(path: str, raw: bytes) -> Source:
    """`raw` need not go further than one byte past the size limit."""
    if len(raw) > MAX_BYTES:
        return _refuse(path, decode(raw[: MAX_BYTES // 2], "replace"), _too_large())
    try:
        return from_text(path, decode(raw))
    except UnicodeDecodeError:
        text = decode(raw, "replace")
        at = text.find("\ufffd")
        message = _("This file is not valid UTF-8 or UTF-16. Save it as UTF-8.")
        return _refuse(path, text, Finding("invalid-encoding", at, at + 1, message))


def from_text(
    path: str, text: str, *, is_json: bool = False, previous: Source | None = None
) -> Source:
    """`previous` is the file before an edit. Its nodes are reused, so it must then be dropped."""
    try:
        room = MAX_BYTES - len(text if text.isascii() else text.encode())
    except UnicodeEncodeError:
        # Only a buffer can hold half a surrogate pair, which an editor saves as U+FFFD.
        return from_text(path, _SURROGATE.sub("\ufffd", text), is_json=is_json, previous=previous)
    if room < 0:
        return _refuse(path, text, _too_large())
    file = File(path, text, is_json=is_json or is_json_path(path))
    found: list[tuple[Tree, str]] = []
    if may_be_huoban(path, text, Span(0, len(text))):
        budget = MAX_NODES
        old = [document.tree for document in previous.documents] if previous else []
        for span in split(text, is_json=file.is_json):
            if may_be_huoban(path, text, span):
                before = old[len(found)] if len(found) < len(old) else None
                tree = parse(
                    text,
                    span,
                    is_json=file.is_json,
                    node_budget=budget,
                    alias_budget=room,
                    previous=before,
                )
                budget, room = budget - tree.size, room - tree.alias_bytes
                if listed := listed_objects(tree.root):
                    message = _("Write one object in each document, not a list of them.")
                    tree.give_up(Finding("object-list", *token(listed[0].label, text), message))
                    found.append((tree, ""))
                elif (kind := kind_of(path, tree)) is not None:
                    found.append((tree, kind))
    source = _source(file, found)
    if found and ("{{" in text or "{%" in text) and (tag := template_tag(source.documents)):
        message = _("This file is a Helm or Jinja template. Render it first, or exclude it.")
        return _refuse(path, text, Finding("template-file", *tag, message))
    return source


def is_json_path(path: str) -> bool:
    return path.lower().endswith(".json")


def _source(file: File, found: list[tuple[Tree, str]]) -> Source:
    """`found` are the trees, each with its kind."""
    file.trees = [tree for tree, _kind in found]
    documents = [
        Document(file, number, kind, "" if kind == ENVELOPE else tree.root["metadata"]["name"].text)
        for number, (tree, kind) in enumerate(found)
    ]
    return Source(file, documents)


def too_large(file: File) -> Source:
    """For a file whose Huoban documents lie past what was read of it."""
    tree = Tree(file.text, 0, len(file.text))
    tree.give_up(_too_large())
    return _source(file, [(tree, "")])


def _too_large() -> Finding:
    return Finding("limit-exceeded", 0, 1, _("This file is larger than the limit of 10 MB."))


def _refuse(path: str, text: str, problem: Finding) -> Source:
    """A file that gets one finding and no more, if it is Huoban's at all."""
    file = File(path, text, is_json=is_json_path(path))
    tree = Tree(text, 0, len(text))
    tree.give_up(problem)
    if not may_be_huoban(path, text, Span(0, len(text))) or kind_of(path, tree) is None:
        return _source(file, [])
    return _source(file, [(tree, "")])
