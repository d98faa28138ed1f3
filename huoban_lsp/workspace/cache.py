"""Caches each project's file summaries and clean results, in the user's cache folder.

Each entry is under the digest of a file's path and content, so none can be out of date. A cache
file that is missing, damaged or written by another build counts as empty.
"""

import contextlib
import hashlib
import json
import os
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cache

import huoban_lsp
from huoban_lsp.schema import catalog
from huoban_lsp.workspace import disk, git
from huoban_lsp.workspace.paths import real_path

MOST_BYTES = 200 * 1024 * 1024
MOST_PROJECTS = 100
_SUFFIX = ".cache"

SUMMARY = "summaries"
CLEAN = "clean"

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
    """With no `folder`, it is empty at first and is not saved."""

    def __init__(self, folder: str | None) -> None:
        self.entries: Entries = {SUMMARY: {}, CLEAN: {}}
        self._folder = folder
        self._news: Entries = {SUMMARY: {}, CLEAN: {}}
        self._changed: set[str] = set()
        self._opened: set[str] = set()

    def put(self, table: str, digest: str, value: str) -> None:
        self.entries[table][digest] = self._news[table][digest] = value
        self._changed.add(digest)

    def take_news(self) -> Entries:
        """The entries added since the last call, to send to another process."""
        news, self._news = self._news, {SUMMARY: {}, CLEAN: {}}
        return news

    def merge(self, news: Entries) -> None:
        for table, entries in news.items():
            self.entries[table] |= entries
            self._changed.update(entries)

    def open(self, root: str) -> None:
        """Loads a project's cache file."""
        if root not in self._opened:
            self._opened.add(root)
            path = self._path(root)
            if path and os.path.isfile(path):
                with contextlib.suppress(OSError), open(path, "rb") as file:
                    checksum, content = (
                        file.readline(100),
                        file.read(min(os.path.getsize(path), MOST_BYTES)),
                    )
                    if checksum == _checksum(content):
                        for table, entries in json.loads(content).items():
                            self.entries[table] |= entries

    def save(self, projects: Mapping[str, Collection[str]]) -> None:
        """`projects` has, by root, the digests of the files that are there now."""
        for root, digests in projects.items():
            # With fewer changes, writing the file costs more than redoing the work.
            is_worth_it = len(self._changed.intersection(digests)) > len(digests) // 500
            if is_worth_it and (path := self._path(root)):
                kept = {
                    table: {digest: entries[digest] for digest in digests if digest in entries}
                    for table, entries in self.entries.items()
                }
                with contextlib.suppress(OSError):
                    _write(path, json.dumps(kept, separators=(",", ":")).encode())
        if self._folder and self._changed:
            with contextlib.suppress(OSError):
                _drop_oldest(self._folder)

    def _path(self, root: str) -> str | None:
        if not (self._folder and root) or _is_in_checkout(self._folder, root):
            return None
        name = hashlib.sha256(_build() + os.fsencode(root)).hexdigest()[:32]
        return os.path.join(self._folder, f"{name}{_SUFFIX}")


def _checksum(content: bytes) -> bytes:
    checksum = hashlib.sha256(_build())
    checksum.update(content)
    return checksum.hexdigest().encode() + b"\n"


def _write(path: str, content: bytes) -> None:
    """A half-written file fails its checksum, so no `fsync` is needed."""
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    temporary = f"{path}.{os.urandom(6).hex()}{_SUFFIX}"
    try:
        with open(temporary, "xb") as file:
            file.writelines((_checksum(content), content))
        os.replace(temporary, path)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.remove(temporary)


def _drop_oldest(folder: str) -> None:
    with os.scandir(folder) as listing:
        files = [(entry.stat(), entry.path) for entry in listing if entry.name.endswith(_SUFFIX)]
    files.sort(key=lambda file: file[0].st_mtime_ns, reverse=True)
    size = 0
    for count, (status, path) in enumerate(files):
        size += status.st_size
        if size > MOST_BYTES or count >= MOST_PROJECTS:
            os.remove(path)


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
