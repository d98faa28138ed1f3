"""Finds the broken documents that could be hiding a name that nothing else defines."""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property
from itertools import islice

from huoban_lsp.project.document import PROVIDER_KEYS, Document
from huoban_lsp.project.names import CAPABILITY
from huoban_lsp.schema.shape import definition
from huoban_lsp.text import Span, words_in
from huoban_lsp.wording import Words, letters, nearest

# Each kind of look-up tries at most this many documents for one name.
_MOST_TRIED = 50


def is_broken(document: Document) -> bool:
    """Whether it is too broken to say what it defines."""
    if _may_hold_others(document) or not _is_named(document):
        return True
    is_provider = document.kind in PROVIDER_KEYS.values()
    return is_provider and (bool(document.tree.damage) or CAPABILITY in document.verdict.partial)


class BrokenDocuments:
    """An index of a project's broken documents."""

    def __init__(self, documents: Iterable[Document]) -> None:
        self._kindless: dict[str, list[Document]] = {}
        self._nameless: dict[str, list[Document]] = {}
        # By kind, and then by the letters and digits of the name.
        self._misnamed: dict[str, dict[str, list[Document]]] = {}
        self._providers: list[Document] = []
        holders: list[Document] = []
        for document in documents:
            kind, name = document.kind, document.name
            if not kind:
                self._kindless.setdefault(name, []).append(document)
            elif not name or document.tree.overlaps_damage(document.name_node):
                self._nameless.setdefault(kind, []).append(document)
            elif not _is_named(document):
                self._misnamed.setdefault(kind, {}).setdefault(letters(name), []).append(document)
            if _may_hold_others(document):
                holders.append(document)
            if kind in ("", *PROVIDER_KEYS.values()):
                self._providers.append(document)
        self._spellings = {kind: Words(names) for kind, names in self._misnamed.items()}
        self._holders = _ByWord(holders, lambda document: document.tree.doubtful_spans)
        self._provider_texts = _ByWord(self._providers, _whole)

    def hiding(self, wanted: Collection[str], name: str) -> Iterator[Document]:
        """Those that could be the object that `name` fails to find."""
        yield from self._kindless.get(name, [])[:_MOST_TRIED]
        for kind in wanted:
            yield from self._nameless.get(kind, [])[:_MOST_TRIED]
            for document in islice(self._misnamed_like(kind, name), _MOST_TRIED):
                if nearest(document.name, [name], 0.6):
                    yield document
        yield from (d for d in self._holders.likely(name) if d.tree.damage_mentions(name))

    def hiding_capability(self, capability: str) -> Iterator[Document]:
        yield from self._with_unread_capabilities
        for document in self._provider_texts.likely(capability):
            if document.tree.mentions(capability):
                yield document

    def _misnamed_like(self, kind: str, name: str) -> Iterator[Document]:
        """Those with the same letters come first."""
        if kind in self._misnamed:
            own = letters(name)
            for spelling in dict.fromkeys([own, *self._spellings[kind].around(own)]):
                yield from self._misnamed[kind].get(spelling, ())

    @cached_property
    def _with_unread_capabilities(self) -> list[Document]:
        found = (document for document in self._providers if CAPABILITY in document.verdict.partial)
        return list(islice(found, _MOST_TRIED))


class _ByWord:
    """An index of documents by the words in some spans of each."""

    def __init__(self, documents: list[Document], spans: Callable[[Document], list[Span]]) -> None:
        self._documents = documents
        self._spans = spans

    def likely(self, name: str) -> list[Document]:
        """All the documents if they are few, or else those with the name's rarest word."""
        found = self._documents
        if len(found) > _MOST_TRIED:
            having = (self._table.get(word, []) for word in sorted(words_in(name)))
            found = min(having, key=len, default=found)
        return found[:_MOST_TRIED]

    @cached_property
    def _table(self) -> dict[str, list[Document]]:
        table: dict[str, list[Document]] = {}
        for document in self._documents:
            for word in words_in(document.file.text, self._spans(document)):
                table.setdefault(word, []).append(document)
        return table


def _whole(document: Document) -> list[Span]:
    return [Span(document.tree.start, document.tree.end)]


def _is_named(document: Document) -> bool:
    is_valid = definition("Name").accepts(document.name)
    return is_valid and not document.tree.overlaps_damage(document.name_node)


def _may_hold_others(document: Document) -> bool:
    """Whether it may contain other objects that were not parsed, as when a `---` is missing."""
    return not document.kind or document.tree.damage_holds("metadata")
