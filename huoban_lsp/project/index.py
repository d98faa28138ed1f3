"""Indexes a project's objects, and records each look-up.

Every look-up adds a key to `reads`, and every change returns the keys that it touched. That is
all that the checker needs to know which findings an edit can alter.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from contextlib import contextmanager
from enum import Enum, auto
from typing import Any, NamedTuple, Protocol, TypeVar

from huoban_lsp.project import summary
from huoban_lsp.project.broken_documents import BrokenDocuments
from huoban_lsp.project.document import Document
from huoban_lsp.project.names import CAPABILITY
from huoban_lsp.project.outline import SUBJECT_KIND, field
from huoban_lsp.project.source import Source
from huoban_lsp.schema.catalog import kinds

# A group of the index; a group and a name; REPORTED and a file; or a question, a root and a path.
Key = tuple[str, ...]
REPORTED = "reported"
# Stands for a look-up that no key describes. What was made with one is never cached.
UNTRACKED = ("untracked",)
DISK_QUESTIONS = ("digest", "exists", "is_lost", "source_hash", "covered_files")

_T = TypeVar("_T")
_MOST_CONFLICTS = 10


class NoDigest(Enum):
    MISSING = auto()
    NOT_A_FILE = auto()
    UNREADABLE = auto()
    OUTSIDE = auto()


class Standing(Enum):
    """How a file comes to be in a project. An own object wins over any other of its name."""

    OWN = auto()
    NAMED = auto()  # ignored or untitled, but named or opened, and so checked
    BORROWED = auto()  # from a registry source: for look-up only, with no findings and no edits


class Membership(NamedTuple):
    """With `kinds`, only those objects of the file are taken.

    A file that is in a registry source has a `source_root`, where its relative paths start.
    """

    standing: Standing = Standing.OWN
    kinds: frozenset[str] | None = None
    source_root: str | None = None


OWN = Membership()


class CoveredFile(NamedTuple):
    """A file of a source. `name` counts from the source's folder or, after a slash, from the root.

    `hash` is empty if the file cannot be read. A stored review has no `path` and no `lines`.
    """

    name: str
    hash: str
    mode: str
    path: str = ""
    lines: int = 0


class Disk(Protocol):
    """The files that documents name. Paths are as written: relative ones start at the root."""

    def digest(self, path: str) -> str | NoDigest: ...

    def exists(self, path: str) -> bool: ...

    def is_remote(self, path: str) -> bool:
        """Whether it leads to another machine or to a device, and so is never looked at."""

    def is_lost(self, path: str) -> bool:
        """Whether nothing is at a path that every checkout of the project should have."""

    def source_hash(self, path: str) -> str | None:
        """Outside the project, only a Markdown file is read."""

    def covered_files(self, path: str) -> list[CoveredFile]:
        """The files that a review of this source covers, its main file first. Empty if absent."""

    def markdown(self, path: str) -> str | None:
        """The text of a Markdown file that is in the project, and that Git keeps."""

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
        self.groups: dict[str, dict[str, dict[Document, None]]] = defaultdict(dict)
        self._sorted_names: dict[str, dict[str, None]] = {}

    def names(self, group: str) -> Collection[str]:
        if group not in self._sorted_names:
            self._sorted_names[group] = dict.fromkeys(sorted(self.groups.get(group, ())))
        return self._sorted_names[group].keys()

    def get(self, group: str, name: str) -> Collection[Document]:
        return self.groups[group].get(name, ())

    def add(self, group: str, name: str, document: Document) -> bool:
        """True for the first under this name."""
        documents = self.groups[group].setdefault(name, {})
        documents[document] = None
        self._sorted_names.pop(group, None)
        return len(documents) == 1

    def remove(self, group: str, name: str, document: Document) -> bool:
        """True for the last under this name."""
        documents = self.groups[group][name]
        del documents[document]
        self._sorted_names.pop(group, None)
        if not documents:
            del self.groups[group][name]
        return not documents


class Project:
    """`is_checked` tells the files whose findings are reported. `gaps` could not be read."""

    def __init__(
        self, root: str, disk: Disk, is_checked: Callable[[str], bool] = lambda _path: True
    ) -> None:
        self.is_checked = is_checked
        self.runner_capabilities: Collection[str] = ()
        # The files that an editor has open. Some may not be on disk, or may hold no object.
        self.open_paths: Collection[str] = ()
        self.gaps: dict[str, str] = {}
        self.root = root
        self._disk = disk
        self.sources: dict[str, Source] = {}
        self._memberships: dict[str, Membership] = {}
        self.reads: set[Key] = set()
        self._index = _Index()
        self._objects: dict[tuple[str, str], list[Document]] = {}
        self._derived: dict[Hashable, tuple[Any, set[Key]]] = {}
        self._disk_keys: dict[str, set[Key]] = {}

    @property
    def disk(self) -> Disk:
        """A rule must use `path_exists` and its like instead."""
        self.reads.add(UNTRACKED)
        return self._disk

    @contextmanager
    def recording(self) -> Iterator[set[Key]]:
        """Collects the keys of the look-ups in a block, apart from those outside it."""
        outer, self.reads = self.reads, set()
        try:
            yield self.reads
        finally:
            self.reads = outer

    def put(self, path: str, source: Source | None, membership: Membership = OWN) -> set[Key]:
        """Add, replace or, with None, remove a file."""
        self.forget_derived()
        if source and membership.kinds is not None:
            wanted = [doc for doc in source.documents if doc.kind in membership.kinds]
            source = source._replace(documents=wanted)
        touched: set[Key] = set()
        # The names that have come or gone.
        flipped: set[Key] = set()
        if before := self.sources.pop(path, None):
            del self._memberships[path]
            self._enter(before, self._index.remove, touched, flipped)
        if source and source.documents:
            self.sources[path], self._memberships[path] = source, membership
            self._enter(source, self._index.add, touched, flipped)
        for entry in flipped:
            touched.update((entry, entry[:1]))
        return touched

    def _enter(
        self,
        source: Source,
        change: Callable[[str, str, Document], bool],
        touched: set[Key],
        flipped: set[Key],
    ) -> None:
        for document in source.documents:
            for entry in summary.entries(document):
                if change(entry[0], entry[1], document):
                    flipped ^= {entry}
                if entry[0] != CAPABILITY:
                    touched.add(entry)
                    self._objects.pop(entry, None)

    def keys_of_paths(self, paths: Iterable[str]) -> list[Key]:
        """The keys that a change to these files touches. Paths are as documents write them."""
        return [key for path in paths for key in self._disk_keys.get(path, ())]

    def indexed(self, group: str, name: str) -> Collection[Document]:
        """Own or borrowed, in no order, and with no record of the look-up."""
        return self._index.get(group, name)

    def derived(self, key: Hashable, make: Callable[[], _T]) -> _T:
        """Caches a value that many documents need, until any file changes."""
        if key not in self._derived:
            with self.recording() as reads:
                self._derived[key] = make(), reads
        made: _T
        made, reads = self._derived[key]
        self.reads.update(reads)
        return made

    def forget_derived(self) -> None:
        self._derived.clear()

    def documents(self) -> Iterator[Document]:
        self.reads.add(UNTRACKED)
        for source in self.sources.values():
            yield from source.documents

    def with_no_files(self) -> "Project":
        return Project(self.root, self._disk, self.is_checked)

    def copy(self) -> "Project":
        """A copy whose files can be replaced without changing this project."""
        other = self.with_no_files()
        other.take_files_of(self)
        return other

    def take_files_of(self, other: "Project") -> None:
        """For an empty project. It is much quicker than to `put` each file."""
        self.sources, self._memberships = dict(other.sources), dict(other._memberships)
        for group, names in other._index.groups.items():
            self._index.groups[group] = {name: found.copy() for name, found in names.items()}

    def membership(self, path: str) -> Membership:
        return self._memberships.get(path, OWN)

    def standing(self, path: str) -> Standing | None:
        membership = self._memberships.get(path)
        return membership.standing if membership else None

    def documents_of(self, standing: Standing) -> list[Document]:
        return [d for path in self.paths_of(standing) for d in self.sources[path].documents]

    def paths_of(self, standing: Standing) -> list[str]:
        return [path for path, how in self._memberships.items() if how.standing is standing]

    def is_borrowed(self, document: Document) -> bool:
        return self.standing(document.file.path) is Standing.BORROWED

    def is_own(self, document: Document) -> bool:
        return self.standing(document.file.path) is Standing.OWN

    def is_reported(self, document: Document) -> bool:
        """Whether the user is shown its findings."""
        self.reads.add((REPORTED, document.file.path))
        return not self.is_borrowed(document) and self.is_checked(document.file.path)

    def root_of(self, document: Document) -> str:
        """Where its relative paths start."""
        return self._source_root(document) or self.root

    def _source_root(self, document: Document) -> str | None:
        return self.membership(document.file.path).source_root

    def objects(self, kind: str, name: str) -> list[Document]:
        """Several results mean duplicates in the project, or registry sources that disagree."""
        if kind not in kinds():
            return []
        found = self._get(kind, name)
        if len(found) < 2:
            return found
        if (kind, name) not in self._objects:
            own = list(filter(self.is_own, found))
            self._objects[kind, name] = own or self._conflicting(found) or found[:1]
        return self._objects[kind, name]

    def _conflicting(self, found: list[Document]) -> list[Document]:
        distinct: list[Document] = []
        for document in filter(self._source_root, found):
            if len(distinct) == _MOST_CONFLICTS:
                break
            definition = document.generation, document.spec.data
            if all(definition != (other.generation, other.spec.data) for other in distinct):
                distinct.append(document)
        return distinct if len(distinct) > 1 else []

    def names(self, kind: str) -> Collection[str]:
        """Sorted, so that no message depends on the order in which files were read or edited."""
        self.reads.add((kind,))
        return self._index.names(kind)

    def of_kind(self, kind: str) -> list[Document]:
        return [document for name in self.names(kind) for document in self.objects(kind, name)]

    def is_provided(self, capability: str) -> bool:
        self.reads.add((CAPABILITY, capability))
        return bool(self._index.get(CAPABILITY, capability))

    def capabilities(self) -> Collection[str]:
        return self.names(CAPABILITY)

    def providers(self, capability: str) -> Iterator[Document]:
        """A rule must use `is_provided` instead."""
        self.reads.add(UNTRACKED)
        for document in self._index.get(CAPABILITY, capability):
            if self.is_in_use(document):
                yield document

    def is_in_use(self, document: Document) -> bool:
        """False if another object of the same name takes precedence."""
        return self.is_own(document) or document in self.objects(document.kind, document.name)

    def trusts_of(self, subject: Document) -> list[Document]:
        trusts = self._get(summary.TRUSTED, subject.name)
        return [trust for trust in trusts if field(trust, SUBJECT_KIND) == subject.kind]

    def runs_of(self, flow: Document) -> list[Document]:
        return self._get(summary.OF_FLOW, flow.name)

    def records_of(self, run: Document) -> list[Document]:
        return self._get(summary.OF_RUN, run.name)

    def file_digest(self, owner: Document, path: str) -> str | NoDigest:
        return self._disk_to_ask("digest", owner, path).digest(path)

    def path_exists(self, owner: Document, path: str) -> bool:
        return self._disk_to_ask("exists", owner, path).exists(path)

    def is_path_lost(self, owner: Document, path: str) -> bool:
        return self._disk_to_ask("is_lost", owner, path).is_lost(path)

    def source_hash(self, owner: Document, path: str) -> str | None:
        return self._disk_to_ask("source_hash", owner, path).source_hash(path)

    def covered_files(self, owner: Document, path: str) -> list[CoveredFile]:
        return self._disk_to_ask("covered_files", owner, path).covered_files(path)

    def ask_disk(self, question: str, root: str, path: str) -> object:
        """Repeats the look-up that a key describes."""
        return getattr(self._disk_at(root, question, path), question)(path)

    def _disk_to_ask(self, question: str, owner: Document, path: str) -> Disk:
        """`question` is the name of the method that is about to be called."""
        return self._disk_at(self.root_of(owner), question, path)

    def _disk_at(self, root: str, question: str, path: str) -> Disk:
        key = question, root, path
        self.reads.add(key)
        self._disk_keys.setdefault(path, set()).add(key)
        return self._disk.at(root)

    def remote_registries(self) -> list[Document]:
        return self._get(summary.REMOTE, "")

    def damaged_objects(self) -> list[Document]:
        return self._get(summary.DAMAGED, "")

    def hiding(self, wanted: Collection[str], name: str) -> Iterator[Document]:
        """The broken documents that could be the object that `name` fails to find."""
        return self._broken().hiding(wanted, name)

    def hiding_capability(self, capability: str) -> Iterator[Document]:
        return self._broken().hiding_capability(capability)

    def _broken(self) -> BrokenDocuments:
        documents = self._get(summary.BROKEN, "")
        return self.derived(BrokenDocuments, lambda: BrokenDocuments(documents))

    def _get(self, group: str, name: str) -> list[Document]:
        self.reads.add((group, name))
        found = self._index.get(group, name)
        if len(found) < 2:
            return list(found)
        return self.derived((_Index, group, name), lambda: sorted(found, key=_place_in_project))


def _place_in_project(document: Document) -> tuple[str, int]:
    return document.file.path, document.number
