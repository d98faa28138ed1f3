"""Keeps credentials and inline input values out of messages.

A message quotes users' text between backticks, and only there. In a broken document a secret can
turn up as a key or as any value, so near one a quotation stays only if it is known to be harmless.
"""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import takewhile

from huoban_lsp.patterns import regex
from huoban_lsp.project.document import Document, File
from huoban_lsp.project.index import Project
from huoban_lsp.project.resolve import flow_of
from huoban_lsp.protocol.credentials import CREDENTIAL, URL
from huoban_lsp.protocol.urls import HIDDEN, redact_url
from huoban_lsp.schema import catalog
from huoban_lsp.schema.shape import definition
from huoban_lsp.syntax.tree import Node
from huoban_lsp.text import Cover, Edit, Span, line_end, line_start, next_line
from huoban_lsp.wording import LONGEST_QUOTATION, code, nearest

_QUOTATION = regex(r"`([^`]*)`")
_WORD = regex(r"\w+")
_URL_LIKE = regex(r"://|\S@\S|[?#&;/][^\s?#&;/=]*+=")
# An address or a variable's name as it is written, whatever YAML made of it.
_SECRET_TEXT = regex(
    r"""(?:\b(?:url|serverUrl|uri|repository|env)["']?[ \t]*[:：]?[ \t]*"""
    r"""(?:[&!]\S*+[ \t]+)*+["']?"""  # an anchor or a tag
    r"""|://"""
    r"""|(?<![^\s"])[^\s"@:]*+:[^\s"@]*+@"""  # a name and password
    r""")[^\s"]*"""
)
# A URL or a digest whole, or else a word up to a colon.
_TOKEN = regex(r"""(?:[A-Za-z]++://|sha256:)[^\s"',\[\]{}]*|[^\s"',\[\]{}:：]+""")
_DIGEST = regex(r"sha256:[0-9a-f]*")
_INLINE_VALUES = regex(r"\b(?:inputBindings|value)\b")


def quotations(message: str) -> list[str]:
    return _QUOTATION.findall(message)


def may_show_a_secret(file: File, start: int, end: int) -> bool:
    """Whether a `Redactor` may hide a part of a line of valid YAML. This parses nothing."""
    signs = _SECRET_TEXT, _URL_LIKE, CREDENTIAL
    return end > _first_inline_value(file) or any(s.search(file.text, start, end) for s in signs)


@lru_cache(maxsize=1)
def _first_inline_value(file: File) -> int:
    found = _INLINE_VALUES.search(file.text)
    return found.end() if found else len(file.text)


class Redactor:
    """Redacts the messages about one document."""

    def __init__(self, project: Project, document: Document) -> None:
        self._project = project
        self._document = document

    def message(self, message: str, offset: int) -> str:
        """A message about the text at `offset`."""
        quoted = quotations(message)
        return _QUOTATION.sub(lambda match: f"`{self.text(match[1], offset, quoted)}`", message)

    def text(self, text: str, offset: int, beside: list[str] | None = None) -> str:
        """`beside` is what else the message quotes, such as the word that was meant."""
        if text in catalog.vocabulary() or text in ("http://", "https://"):
            return text
        if _URL_LIKE.search(text):
            # An `@` in the part that was cut off would make all of this a name and password.
            return redact_url(text[:-1] + "#@" if len(text) >= LONGEST_QUOTATION else text)
        if self._is_near_a_secret(offset) and not self._is_harmless(text, beside or []):
            return HIDDEN
        return CREDENTIAL.sub(HIDDEN, text)

    def excerpt(self, start: int, end: int, message: str) -> str:
        """A part of a line, with a `*` for each character of what a message would not repeat."""
        quoted = quotations(message)

        def masked(token: re.Match[str]) -> str:
            if token[0] in quoted or _DIGEST.fullmatch(token[0]):
                return token[0]
            at = start + token.start()
            shown = self.text(token[0], at, quoted)
            if self._strays.touches(at, at) and not self._is_harmless(token[0], quoted):
                shown = ""
            same = takewhile(lambda pair: pair[0] == pair[1], zip(token[0], shown, strict=False))
            return token[0][: len(list(same))].ljust(len(token[0]), "*")

        return _TOKEN.sub(masked, self._document.file.text[start:end])

    def repeats_a_secret(self, edit: Edit) -> bool:
        """Whether an edit writes again what it overwrites, as quoting a value does."""
        old = self._document.file.text[edit.start : edit.end]
        words = set(_WORD.findall(old)) & set(_WORD.findall(edit.text))
        touched = self._secrets.touches(edit.start, edit.end)
        return touched and not all(map(self._is_known, words))

    def _is_near_a_secret(self, offset: int) -> bool:
        return self._secrets.touches(offset, offset)

    @cached_property
    def _strays(self) -> Cover:
        """Where a syntax error may have put a part of a secret: in a Run, or next to a URL."""
        tree, text = self._document.tree, self._document.file.text
        if not tree.problems:
            return Cover([])
        if self._document.kind in ("Run", "") and _INLINE_VALUES.search(text, tree.start, tree.end):
            return Cover([Span(tree.start, tree.end)])
        return Cover(
            Span(
                line_start(text, max(0, line_start(text, url.start()) - 2)),
                line_end(text, next_line(text, url.end())),
            )
            for url in URL.finditer(text, tree.start, tree.end)
        )

    @cached_property
    def _secrets(self) -> Cover:
        tree = self._document.tree
        spans = [Span(*m.span()) for m in _SECRET_TEXT.finditer(tree.text, tree.start, tree.end)]
        if self._document.kind in ("Run", ""):
            marks = [m.start() for m in _INLINE_VALUES.finditer(tree.text, tree.start, tree.end)]
            if marks:
                after = (start for start in self._sections() if start > marks[-1])
                spans.append(Span(marks[0], min(after, default=tree.end + 1) - 1))
        return Cover(spans)

    def _sections(self) -> Iterator[int]:
        """Where each field that the root or `spec` should have begins."""
        document = self._document
        root = document.root, document.shape
        for holder, shape in (root, (document.spec, document.shape.child("spec"))):
            yield from (f.label.start for key, f in holder.fields.items() if key in shape.fields)

    def _is_harmless(self, text: str, beside: list[str]) -> bool:
        if self._is_known(text):
            return True
        known = [other for other in beside if other != text and self._is_known(other)]
        meant = nearest(text, known)
        return meant is not None and abs(len(meant) - len(text)) <= 2

    def _is_known(self, text: str) -> bool:
        kind, _slash, name = text.partition("/")
        if self._project.objects(kind, name) or text in self._in_place:
            return True
        if any(self._project.objects(other, text) for other in catalog.kinds()):
            return True
        return all(
            word in catalog.vocabulary() or word in self._flow_words for word in _WORD.findall(text)
        )

    @cached_property
    def _flow_words(self) -> set[str]:
        """A Run's Flow says what its inputs are called, and what they take."""
        flow = flow_of(self._project, self._document, any_generation=True)
        if flow is None or flow is self._document:
            return set()
        return flow.as_flow.words_for_runs

    @cached_property
    def _in_place(self) -> set[str]:
        """The names, paths and media types that stand, each on one line, where they belong."""
        document = self._document
        nodes = [name.node for name in document.names if name.node.key or name.parent.items]
        types = definition("InputBinding").fields["type"]
        for binding in document.spec["inputBindings"].fields.values():
            if types.accepts(binding["type"].data):
                nodes += binding.label, binding["mediaType"], binding["objectRef"]["kind"]
        nodes += (entry["target"]["env"] for entry in document.spec["requirements"])
        return {code(node.text)[1:-1] for node in nodes if self._is_whole(node)}

    def _is_whole(self, node: Node) -> bool:
        written = self._document.file.text[node.start : node.end]
        return self._document.is_sound(node) and len(written.splitlines()) == 1
