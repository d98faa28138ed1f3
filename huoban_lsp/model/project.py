"""The objects that can name each other, indexed, with a record of who looked at what.

Every look-up adds a key to `reads`, and every change returns the keys that it touched. That is
all that the checker needs to know which findings an edit can alter.
"""

from collections.abc import Callable, Collection, Hashable, Iterator
from enum import Enum, auto
from typing import NamedTuple, Protocol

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
    NAMED = auto()  # ignored or unsaved, but named or opened, and so checked
    BORROWED = auto()  # from a registry source: for look-up only, with no findings and no edits


class Membership(NamedTuple):
    """With `kinds`, only those objects of the file are taken.

    A file that is in a registry source has a `source_root`, where its relative paths start.
    """

    standing: Standing = Standing.OWN
    kinds: frozenset[str] | None = None
    source_root: str | None = None


_OWN = Membership()


class Disk(Protocol):
    """The files that documents name. Paths are as written: relative ones start at the root."""

    def digest(self, path: str) -> str | NoDigest: ...

    def exists(self, path: str) -> bool: ...

    def is_lost(self, path: str) -> bool:
        """Whether nothing is at a path that every checkout of the project should have."""

    def source_hash(self, path: str) -> str | None:
        """Outside the project, only a Markdown file is read."""

    def markdown(self, path: str) -> str | None:
        """The text of a Markdown file of the project."""

    def real_folder(self, folder: str) -> str:
        """With its links resolved."""

    def file_at(self, path: str) -> str | None:
        """The full path, if a file is there."""

    def at(self, root: str) -> "Disk":
        """The same disk, for paths that start at another root."""

    def listing(self, folder: str) -> list[str]:
        """The names in a folder of the project, with a slash after each folder."""


class _Index:
    """Documents under a group and a name."""

    def __init__(self) -> None:
        self.groups: dict[str, dict[str, dict[Document, None]]] = {}

    def get(self, group: str, name: str) -> Collection[Document]:
        return self.groups.get(group, {}).get(name, ())

    def add(self, group: str, name: str, document: Document) -> None:
        self.groups.setdefault(group, {}).setdefault(name, {})[document] = None

    def remove(self, group: str, name: str, document: Document) -> None:
        documents = self.groups[group][name]
        del documents[document]
        if not documents:
            del self.groups[group][name]


# Besides a group for each kind, by name:
_TRUSTED = "trusted"  # Trusts, by their subject's name
_OF_FLOW = "of flow"  # Runs, by their Flow's name
_OF_RUN = "of run"  # Checkpoints, Artifacts and envelopes, by their Run's name
_BROKEN = "broken"  # documents too broken to say what they define, all under ""


class Project:
    """`is_checked` tells the files whose findings are reported. `gaps` could not be read."""

    def __init__(
        self, root: str, disk: Disk, is_checked: Callable[[str], bool] = lambda _path: True
    ) -> None:
        self.is_checked = is_checked
        self.runner_capabilities: Collection[str] = ()
        self.gaps: dict[str, str] = {}
        self.root = root
        self.disk = disk
        self.sources: dict[str, Source] = {}
        self._memberships: dict[str, Membership] = {}
        self.reads: set[Key] = set()
        self._index = _Index()
        self._objects: dict[tuple[str, str], list[Document]] = {}
        self._entries: dict[str, list[tuple[str, str, Document]]] = {}

    def put(self, path: str, source: Source | None, membership: Membership = _OWN) -> set[Key]:
        """Add, replace or, with None, remove a file."""
        index = self._index
        documents = source.documents if source else []
        if membership.kinds is not None:
            documents = [document for document in documents if document.kind in membership.kinds]
        old = self._entries.pop(path, [])
        new = [(*entry, document) for document in documents for entry in _entries(document)]
        existed = {(group, name): bool(index.get(group, name)) for group, name, _d in old + new}
        for entry in old:
            index.remove(*entry)
        for entry in new:
            index.add(*entry)
        self.sources.pop(path, None)
        self._memberships.pop(path, None)
        if source and documents:
            self.sources[path] = source._replace(documents=documents)
            self._entries[path] = new
            self._memberships[path] = membership

        touched: set[Key] = set()
        for (group, name), was_there in existed.items():
            self._objects.pop((group, name), None)
            if was_there != bool(index.get(group, name)):
                touched.update((group, (group, name)))
            elif group != CAPABILITY:
                touched.add((group, name))
        return touched

    def documents(self) -> Iterator[Document]:
        for source in self.sources.values():
            yield from source.documents

    def copy(self) -> "Project":
        """One that can be edited without touching this one."""
        other = Project(self.root, self.disk, self.is_checked)
        for path, source in self.sources.items():
            other.put(path, source, self._memberships[path])
        return other

    def membership(self, path: str) -> Membership:
        return self._memberships.get(path, _OWN)

    def standing(self, path: str) -> Standing | None:
        membership = self._memberships.get(path)
        return membership.standing if membership else None

    def is_borrowed(self, document: Document) -> bool:
        return self.standing(document.file.path) is Standing.BORROWED

    def is_own(self, document: Document) -> bool:
        return self.standing(document.file.path) is Standing.OWN

    def is_reported(self, document: Document) -> bool:
        """Whether anyone is shown its findings."""
        return not self.is_borrowed(document) and self.is_checked(document.file.path)

    def root_of(self, document: Document) -> str:
        """Where its relative paths start."""
        return self._source_root(document) or self.root

    def _source_root(self, document: Document) -> str | None:
        return self.membership(document.file.path).source_root

    def objects(self, kind: str, name: str) -> list[Document]:
        """More than one are own duplicates, or definitions that registry sources disagree on."""
        key = kind, name
        self.reads.add(key)
        if (found := self._objects.get(key)) is None:
            found = self._get(kind, name) if kind in kinds() else []
            if found:
                found = list(filter(self.is_own, found)) or self._conflicting(found) or found[:1]
                self._objects[key] = found
        return found

    def _conflicting(self, found: list[Document]) -> list[Document]:
        distinct: list[Document] = []
        for document in filter(self._source_root, found):
            definition = document.generation, document.spec.data
            if all(definition != (other.generation, other.spec.data) for other in distinct):
                distinct.append(document)
        return distinct if len(distinct) > 1 else []

    def names(self, kind: str) -> Collection[str]:
        self.reads.add(kind)
        return self._index.groups.get(kind, {}).keys()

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

    def file_digest(self, owner: Document, path: str) -> str | NoDigest:
        self.reads.add(file_key(path))
        return self.disk.at(self.root_of(owner)).digest(path)

    def path_exists(self, owner: Document, path: str) -> bool:
        self.reads.add(file_key(path))
        return self.disk.at(self.root_of(owner)).exists(path)

    def is_path_lost(self, owner: Document, path: str) -> bool:
        self.reads.add(file_key(path))
        return self.disk.at(self.root_of(owner)).is_lost(path)

    def source_hash(self, owner: Document, path: str) -> str | None:
        self.reads.add(file_key(path))
        return self.disk.at(self.root_of(owner)).source_hash(path)

    def hiding(self, wanted: Collection[str], name: str) -> Iterator[Document]:
        """The broken documents that could be the object that `name` fails to find."""
        for document in self._get(_BROKEN, ""):
            if document.kind not in wanted:
                hides = not document.kind and document.name == name
            elif document.name and not document.tree.overlaps_damage(document.name_node):
                hides = not _is_named(document) and bool(nearest(document.name, [name], 0.6))
            else:
                hides = True
            if hides or (_may_hold_others(document) and document.tree.damage_mentions(name)):
                yield document

    def hiding_capability(self, capability: str) -> Iterator[Document]:
        for document in self._get(_BROKEN, ""):
            tree = document.tree
            if document.kind in ("", *PROVIDER_KEYS.values()) and (
                tree.text.find(capability, tree.start, tree.end) >= 0
                or CAPABILITY in document.verdict.partial
            ):
                yield document

    def _get(self, group: str, name: str) -> list[Document]:
        self.reads.add((group, name))
        found = list(self._index.get(group, name))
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
        entries.add((_BROKEN, ""))
    if kind in PROVIDER_KEYS.values():
        entries.update((CAPABILITY, capability) for capability in document.as_provider.capabilities)
        if document.tree.damage or CAPABILITY in document.verdict.partial:
            entries.add((_BROKEN, ""))
    elif kind == "Trust":
        entries.add((_TRUSTED, spec["subjectRef"]["name"].text))
    elif kind == "Run":
        entries.add((_OF_FLOW, spec["flowRef"]["name"].text))
    elif kind in ("Checkpoint", "Artifact"):
        entries.add((_OF_RUN, spec["runRef"]["name"].text))
    return entries
