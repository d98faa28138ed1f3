"""The objects that can name each other, indexed, with a record of who looked at what.

Every look-up adds a key to `reads`, and every change returns the keys that it touched. That is
all that the checker needs to know which findings an edit can alter.
"""

from collections.abc import Collection, Hashable, Iterator
from enum import Enum, auto
from typing import Protocol

from huoban_lsp.model.document import PROVIDER_KEYS, Document
from huoban_lsp.model.names import CAPABILITY
from huoban_lsp.model.source import Source
from huoban_lsp.schema.catalog import ENVELOPE, kinds
from huoban_lsp.schema.shape import definition
from huoban_lsp.wording import nearest

Key = Hashable


class NoDigest(Enum):
    MISSING = auto()
    NOT_A_FILE = auto()
    UNREADABLE = auto()
    OUTSIDE = auto()


class Standing(Enum):
    """How a file comes to be in a project. An own object wins over any other of its name."""

    OWN = auto()
    GUEST = auto()  # ignored or unsaved, but named or opened, and so checked
    BORROWED = auto()  # from a registry source: for look-up only, with no findings and no edits


class Disk(Protocol):
    """The files that documents name. Paths are as written: relative ones start at the root."""

    def digest(self, path: str) -> str | NoDigest: ...

    def exists(self, path: str) -> bool: ...

    def listing(self, folder: str) -> list[str]:
        """The names in a folder of the project, with a slash after each folder."""


class _Index:
    """Documents under a shelf and a name."""

    def __init__(self) -> None:
        self.shelves: dict[str, dict[str, dict[Document, None]]] = {}

    def get(self, shelf: str, name: str) -> Collection[Document]:
        return self.shelves.get(shelf, {}).get(name, ())

    def add(self, shelf: str, name: str, document: Document) -> None:
        self.shelves.setdefault(shelf, {}).setdefault(name, {})[document] = None

    def remove(self, shelf: str, name: str, document: Document) -> None:
        documents = self.shelves[shelf][name]
        del documents[document]
        if not documents:
            del self.shelves[shelf][name]


# Besides a shelf for each kind, by name:
_TRUSTED = "trusted"  # Trusts, by their subject's name
_OF_FLOW = "of flow"  # Runs, by their Flow's name
_OF_RUN = "of run"  # Checkpoints, Artifacts and envelopes, by their Run's name
_OBSCURE = "obscure"  # documents too broken to say what they define, all under ""


class Project:
    def __init__(self, root: str, disk: Disk) -> None:
        self.root = root
        self.disk = disk
        self.sources: dict[str, Source] = {}
        self.standing: dict[str, Standing] = {}
        self.reads: set[Key] = set()
        self._index = _Index()
        self._objects: dict[tuple[str, str], list[Document]] = {}
        self._entries: dict[str, list[tuple[str, str, Document]]] = {}

    def put(
        self,
        path: str,
        source: Source | None,
        standing: Standing = Standing.OWN,
        only_kinds: Collection[str] | None = None,
    ) -> set[Key]:
        """Add, replace or, with None, remove a file."""
        index = self._index
        documents = source.documents if source else []
        if only_kinds is not None:
            documents = [document for document in documents if document.kind in only_kinds]
        old = self._entries.pop(path, [])
        new = [(*entry, document) for document in documents for entry in _entries(document)]
        existed = {(shelf, name): bool(index.get(shelf, name)) for shelf, name, _d in old + new}
        for entry in old:
            index.remove(*entry)
        for entry in new:
            index.add(*entry)
        self.sources.pop(path, None)
        self.standing.pop(path, None)
        if source and documents:
            self.sources[path] = source._replace(documents=documents)
            self._entries[path] = new
            self.standing[path] = standing

        touched: set[Key] = set()
        for (shelf, name), was_there in existed.items():
            self._objects.pop((shelf, name), None)
            if was_there != bool(index.get(shelf, name)):
                touched.update((shelf, (shelf, name)))
            elif shelf != CAPABILITY:
                touched.add((shelf, name))
        return touched

    def documents(self) -> Iterator[Document]:
        for source in self.sources.values():
            yield from source.documents

    def is_borrowed(self, document: Document) -> bool:
        return self.standing.get(document.file.path) is Standing.BORROWED

    def is_own(self, document: Document) -> bool:
        return self.standing.get(document.file.path) is Standing.OWN

    def objects(self, kind: str, name: str) -> list[Document]:
        """More than one is a duplicate. If none is own, the first by path stands for all."""
        key = kind, name
        self.reads.add(key)
        if (found := self._objects.get(key)) is None:
            found = self._get(kind, name) if kind in kinds() else []
            if found:
                found = self._objects[key] = list(filter(self.is_own, found)) or found[:1]
        return found

    def names(self, kind: str) -> Collection[str]:
        self.reads.add(kind)
        return self._index.shelves.get(kind, {}).keys()

    def of_kind(self, kind: str) -> list[Document]:
        return [document for name in self.names(kind) for document in self.objects(kind, name)]

    def is_provided(self, capability: str) -> bool:
        self.reads.add((CAPABILITY, capability))
        return bool(self._index.get(CAPABILITY, capability))

    def capabilities(self) -> Collection[str]:
        return self.names(CAPABILITY)

    def providers(self, capability: str) -> Iterator[Document]:
        """For the editor. A rule must not depend on who provides, only on whether."""
        for document in self._index.get(CAPABILITY, capability):
            if self.is_own(document) or document in self.objects(document.kind, document.name):
                yield document

    def trusts_of(self, subject: Document) -> list[Document]:
        trusts = self._get(_TRUSTED, subject.name)
        return [trust for trust in trusts if trust.spec["subjectRef"]["kind"].text == subject.kind]

    def runs_of(self, flow: Document) -> list[Document]:
        return self._get(_OF_FLOW, flow.name)

    def records_of(self, run: Document) -> list[Document]:
        return self._get(_OF_RUN, run.name)

    def file_digest(self, path: str) -> str | NoDigest:
        self.reads.add(file_key(path))
        return self.disk.digest(path)

    def path_exists(self, path: str) -> bool:
        self.reads.add(file_key(path))
        return self.disk.exists(path)

    def may_hide(self, wanted: Collection[str], name: str) -> bool:
        """Whether a broken document could be the object that `name` fails to find."""
        for document in self._obscure():
            if document.kind not in wanted:
                hides = not document.kind and document.name == name
            elif document.name and not document.tree.overlaps_damage(document.name_node):
                hides = not _is_named(document) and bool(nearest(document.name, [name], 0.6))
            else:
                hides = True
            if hides or (_may_hold_others(document) and document.tree.damage_mentions(name)):
                return True
        return False

    def may_hide_capability(self, capability: str) -> bool:
        return any(
            document.file.text.find(capability, document.tree.start, document.tree.end) >= 0
            or CAPABILITY in document.verdict.partial
            for document in self._obscure()
            if document.kind in ("", *PROVIDER_KEYS.values())
        )

    def _obscure(self) -> list[Document]:
        """A borrowed one has no finding of its own, so it can excuse none."""
        return [document for document in self._get(_OBSCURE, "") if not self.is_borrowed(document)]

    def _get(self, shelf: str, name: str) -> list[Document]:
        self.reads.add((shelf, name))
        found = list(self._index.get(shelf, name))
        if len(found) > 1:
            found.sort(key=lambda document: (document.file.path, document.tree.start))
        return found


def file_key(path: str) -> Key:
    return "file", path


def _is_named(document: Document) -> bool:
    name = document.name
    return definition("Name").accepts(name) and not document.tree.overlaps_damage(
        document.name_node
    )


def _may_hold_others(document: Document) -> bool:
    """Whether whole objects may be lost in it, as when a `---` is missing."""
    return not document.kind or document.tree.damage_mentions("metadata")


def _entries(document: Document) -> set[tuple[str, str]]:
    kind, spec = document.kind, document.spec
    if kind == ENVELOPE:
        return {(_OF_RUN, document.root["runRef"]["name"].text)}
    entries = {(kind, document.name)} if kind and document.name else set()
    if _may_hold_others(document) or not _is_named(document):
        entries.add((_OBSCURE, ""))
    if kind in PROVIDER_KEYS.values():
        entries.update((CAPABILITY, capability) for capability in document.capabilities)
        if document.tree.damage or CAPABILITY in document.verdict.partial:
            entries.add((_OBSCURE, ""))
    elif kind == "Trust":
        entries.add((_TRUSTED, spec["subjectRef"]["name"].text))
    elif kind == "Run":
        entries.add((_OF_FLOW, spec["flowRef"]["name"].text))
    elif kind in ("Checkpoint", "Artifact"):
        entries.add((_OF_RUN, spec["runRef"]["name"].text))
    return entries
