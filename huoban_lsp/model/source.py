"""Picks the Huoban documents out of a file. Everything else in it is left alone."""

import re
from itertools import islice
from typing import NamedTuple

from huoban_lsp.i18n import _
from huoban_lsp.model.document import Document, File
from huoban_lsp.schema.catalog import ENVELOPE, kinds
from huoban_lsp.syntax.parse import NO_CONTENT, parse, split
from huoban_lsp.syntax.tree import MAX_NODES, MapNode, Node, Problem, Tree
from huoban_lsp.text import Span, decode, line_end, line_start
from huoban_lsp.wording import nearest

SUFFIXES = (".yaml", ".yml", ".json")
MAX_BYTES = 10 * 1024 * 1024

_ENVELOPE_SUFFIXES = tuple(f".lifecycle-event{suffix}" for suffix in SUFFIXES)
_KEY = r"""["']?{}["']?[ \t]*[:：][ \t\u3000\xa0]*"""
_BRACED = re.compile(NO_CONTENT.pattern + r"\{(?![{%#])")
_TEMPLATE_TAG = re.compile(r"\{\{[^\r\n]*?\}\}|\{%[^\r\n]*?%\}")


class Source(NamedTuple):
    file: File
    documents: list[Document]

    def document_at(self, offset: int) -> Document | None:
        inside = (d for d in reversed(self.documents) if d.tree.start <= offset <= d.tree.end)
        return next(inside, None)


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
        return _refuse(path, text, Problem("invalid-encoding", at, at + 1, message))


def from_text(
    path: str, text: str, *, is_json: bool = False, previous: Source | None = None
) -> Source:
    """`previous` is the file before an edit. Its nodes are reused, so it must then be dropped."""
    if len(text) > MAX_BYTES // 4 and len(text.encode(errors="replace")) > MAX_BYTES:
        return _refuse(path, text, _too_large())
    file = File(path, text, is_json=is_json or path.lower().endswith(".json"))
    documents: list[Document] = []
    if _may_be_huoban(path, text, Span(0, len(text))):
        budget = MAX_NODES
        old = [document.tree for document in previous.documents] if previous else []
        for span in split(text, is_json=file.is_json):
            if budget > 0 and _may_be_huoban(path, text, span):
                before = old[len(documents)] if len(documents) < len(old) else None
                tree = parse(text, span, is_json=file.is_json, node_budget=budget, previous=before)
                budget -= tree.size
                if (kind := _kind_of(path, tree)) is not None:
                    documents.append(Document(file, tree, kind))
    if documents and ("{{" in text or "{%" in text) and (tag := _template_tag(documents)):
        message = _("This file is a Helm or Jinja template. Check the rendered output instead.")
        return _refuse(path, text, Problem("template-file", *tag, message))
    return Source(file, documents)


def _too_large() -> Problem:
    return Problem("limit-exceeded", 0, 1, _("This file is larger than the limit of 10 MB."))


def _refuse(path: str, text: str, problem: Problem) -> Source:
    """A file that gets one finding and no more, if it is Huoban's at all."""
    file = File(path, text, is_json=path.lower().endswith(".json"))
    tree = Tree(text, 0, len(text))
    tree.give_up(problem)
    if not _may_be_huoban(path, text, Span(0, len(text))) or _kind_of(path, tree) is None:
        return Source(file, [])
    return Source(file, [Document(file, tree, "")])


def _may_be_huoban(path: str, text: str, span: Span) -> bool:
    return (
        text.find("huoban.dev", *span) >= 0
        or text.find("occurredAt", *span) >= 0
        or path.endswith(_ENVELOPE_SUFFIXES)
    )


def _kind_of(path: str, tree: Tree) -> str | None:
    """None for a document that is not Huoban's, and "" for one of unknown kind."""
    root = tree.root
    version = root["apiVersion"]
    # A slip in the key, or in the syntax of its line, does not make the document a stranger's.
    if version.text.startswith("huoban.dev/") or (
        not version
        and any(
            field.text.startswith("huoban.dev/") and nearest(key, ["apiVersion"])
            for key, field in root.fields.items()
        )
    ):
        return _known(root["kind"].text)
    broken = bool(tree.damage) or isinstance(root.data, str)
    if broken and _mentions(tree, "apiVersion", r"""["']?huoban\.dev/"""):
        return _known(root["kind"].text)
    if version or "kind" in root:
        return None
    if "occurredAt" in root and "runRef" in root:
        return ENVELOPE
    if broken and _mentions(tree, "apiVersion"):
        return None
    if path.endswith(_ENVELOPE_SUFFIXES) and (broken or root.data is not None):
        return ENVELOPE
    found = broken and _mentions(tree, "occurredAt") and _mentions(tree, "runRef")
    return ENVELOPE if found else None


def _known(kind: str) -> str:
    return kind if kind in kinds() else ""


def _mentions(tree: Tree, key: str, value: str = "") -> bool:
    """Whether the text has `key` where a top-level one could be."""
    text, start = tree.text, tree.start
    braced = _BRACED.match(text, start, tree.end)
    for match in islice(re.compile(_KEY.format(key) + value).finditer(text, start, tree.end), 100):
        before = text[start : match.start()]
        if braced:
            top_level = sum(map(before.count, "{[")) - sum(map(before.count, "}]")) == 1
        else:
            top_level = before.endswith(("\r", "\n")) or bool(NO_CONTENT.fullmatch(before))
        if top_level:
            return True
    return False


def _template_tag(documents: list[Document]) -> Span | None:
    """A tag that stands where YAML or the schema cannot take it for text."""
    for document in documents:
        tree, text = document.tree, document.file.text
        spans = [Span(problem.start, problem.end) for problem in tree.problems if not problem.safe]
        suspects = [*document.verdict.faulty, *(name.node for name in document.names)]
        spans += [Span(n.start, n.end) for n in suspects if not n.style or _is_tag(text, n)]
        for start, end in sorted(spans):
            line = Span(line_start(text, start), line_end(text, start))
            for tag in _TEMPLATE_TAG.finditer(text, *line):
                before = text[line.start : tag.start()]
                in_text = before.count('"') % 2 or before.count("'") % 2 or "#" in before
                if not in_text and tag.start() <= end:
                    return Span(*tag.span())
    return None


def _is_tag(text: str, node: Node) -> bool:
    return isinstance(node, MapNode) and text.startswith(("{{", "{%"), node.start)
