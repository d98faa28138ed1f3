"""Keeps tables of text for each project, in the user's cache folder.

Each entry is under the digest of a file's path and content. A table's file that is missing,
damaged or written by another build counts as empty.
"""

import contextlib
import hashlib
import json
import os
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache

import huoban_lsp
from huoban_lsp.schema import catalog
from huoban_lsp.steps import Steps, finish
from huoban_lsp.workspace import disk, git
from huoban_lsp.workspace.paths import real_path

MOST_BYTES = 200 * 1024 * 1024
MOST_PROJECTS = 100
_SUFFIX = ".cache"
# A line is read or written in one step of the server's background work.
_ENTRIES_A_LINE = 1000

# By table, and then by the digest of a file.
Entries = dict[str, dict[str, str]]


def user_folder(targets: Iterable[str]) -> str | None:
    """The cache folder. None if it is inside one of the folders to be checked."""
    named = (os.environ.get(name, "") for name in ("XDG_CACHE_HOME", "LOCALAPPDATA"))
    base = next(filter(os.path.isabs, named), os.path.expanduser("~/.cache"))
    folder = real_path(os.path.join(base, "huoban-lsp"))
    return None if any(_is_in_checkout(folder, target) for target in targets) else folder


def _is_in_checkout(folder: str, root: str) -> bool:
    """A cache inside a checkout is not used: a commit could forge it to hide findings."""
    return disk.contains(git.top_of(root) or root, folder)


class Cache:
    """With no `folder`, it is empty at first and is not saved.

    `paths` has the files of each open project, by its root.
    """

    def __init__(self, folder: str | None = None) -> None:
        self.folder = folder
        self.paths: dict[str, set[str]] = {}
        self._entries: Entries = defaultdict(dict)
        # For each table: the roots whose file has been read, the digests whose entry is new, and
        # how many of those the other processes have.
        self._loaded: dict[str, set[str]] = defaultdict(set)
        self._changed: dict[str, list[str]] = defaultdict(list)
        self._shared: dict[str, int] = defaultdict(int)

    def table(self, name: str) -> dict[str, str]:
        if len(self._loaded[name]) < len(self.paths):
            finish(self.load(name))
        return self._entries[name]

    def put(self, table: str, digest: str, value: str) -> None:
        if self._entries[table].get(digest) != value:
            self._entries[table][digest] = value
            self._changed[table].append(digest)

    def take_news(self) -> Entries:
        """The entries added since the last call, to send to the other processes."""
        news = {
            table: {digest: self._entries[table][digest] for digest in new[self._shared[table] :]}
            for table, new in self._changed.items()
        }
        self._shared |= {table: len(new) for table, new in self._changed.items()}
        return news

    def merge(self, news: Entries) -> None:
        """Call `take_news` first."""
        for table, entries in news.items():
            self._entries[table] |= entries
            self._changed[table] += entries
            self._shared[table] += len(entries)

    def load(self, table: str) -> Steps[None]:
        """Reads a table for each open project. An entry that is here already stays."""
        entries = self._entries[table]
        for root in self.paths.keys() - self._loaded[table]:
            for stored in _read(self._path(root, table)):
                for digest in stored.keys() & entries.keys():
                    del stored[digest]
                entries |= stored
                yield
            self._loaded[table].add(root)

    def save(self, digest_of: Mapping[str, str]) -> Steps[None]:
        """Writes the entries of the files that are there now, a step at a time."""
        has_grown = False
        for root, paths in self.paths.items():
            digests = [digest_of[path] for path in paths if path in digest_of]
            for table, changed in self._changed.items():
                # With fewer changes, writing the file costs more than redoing the work.
                is_worth_it = len(set(changed).intersection(digests)) > len(digests) // 500
                if is_worth_it and (path := self._path(root, table)):
                    yield from self.load(table)
                    with contextlib.suppress(OSError):
                        yield from _write(path, self._entries[table], digests)
                    has_grown = True
        if self.folder and has_grown:
            with contextlib.suppress(OSError):
                _drop_oldest(self.folder)

    def _path(self, root: str, table: str) -> str | None:
        if not (self.folder and root) or _is_in_checkout(self.folder, root):
            return None
        project = hashlib.sha256(_build() + os.fsencode(root)).hexdigest()[:32]
        return os.path.join(self.folder, f"{project}.{table}{_SUFFIX}")


def _checksum(path: str, line: bytes) -> bytes:
    checksum = hashlib.sha256(os.fsencode(os.path.basename(path)))
    checksum.update(line)
    return checksum.hexdigest().encode() + b"\n"


def _read(path: str | None) -> Iterator[dict[str, str]]:
    """Each line of JSON comes after a line with its checksum."""
    if path and os.path.isfile(path):
        with contextlib.suppress(OSError), open(path, "rb", buffering=1 << 20) as file:
            while file.readline(100) == _checksum(path, line := file.readline(MOST_BYTES)):
                yield json.loads(line)


def _write(path: str, entries: dict[str, str], digests: Sequence[str]) -> Steps[None]:
    """A half-written line fails its checksum, so no `fsync` is needed."""
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    temporary = f"{path}.{os.urandom(6).hex()}{_SUFFIX}"
    try:
        with open(temporary, "xb") as file:
            for start in range(0, len(digests), _ENTRIES_A_LINE):
                some = digests[start : start + _ENTRIES_A_LINE]
                kept = {digest: entries[digest] for digest in some if digest in entries}
                line = json.dumps(kept, separators=(",", ":")).encode() + b"\n"
                file.writelines((_checksum(path, line), line))
                yield
        os.replace(temporary, path)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.remove(temporary)


def _drop_oldest(folder: str) -> None:
    with os.scandir(folder) as listing:
        files = [(entry.stat(), entry) for entry in listing if entry.name.endswith(_SUFFIX)]
    files.sort(key=lambda file: file[0].st_mtime_ns, reverse=True)
    size, projects = 0, set[str]()
    for status, entry in files:
        size += status.st_size
        project = entry.name.partition(".")[0]
        if size > MOST_BYTES or (project not in projects and len(projects) >= MOST_PROJECTS):
            os.remove(entry.path)
        else:
            projects.add(project)


@cache
def _build() -> bytes:
    """A digest of our code and schemas, and of the versions of Python and every library."""
    build = hashlib.sha256(sys.version.encode())
    for folder in filter(os.path.isdir, sys.path):
        with contextlib.suppress(OSError):
            libraries = sorted(name for name in os.listdir(folder) if name.endswith(".dist-info"))
            build.update(os.fsencode(" ".join(libraries)))
    for path in _own_files():
        with open(path, "rb", buffering=0) as file:
            build.update(file.read())
    return build.digest()


def _own_files() -> Iterator[str]:
    if getattr(sys, "frozen", False):
        yield sys.executable
    for top, suffix in (os.path.dirname(huoban_lsp.__file__), ".py"), (catalog.folder(), ".json"):
        for folder, folders, names in os.walk(top):
            folders[:] = sorted(name for name in folders if name != "__pycache__")
            ours = (name for name in sorted(names) if name.endswith(suffix))
            yield from (os.path.join(folder, name) for name in ours)
