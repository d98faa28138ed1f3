"""Answers the rules' questions about the files that a project's documents name."""

import contextlib
import hashlib
import os
from collections.abc import Collection

from huoban_lsp.project.index import CoveredFile, NoDigest
from huoban_lsp.project.source import MAX_BYTES
from huoban_lsp.protocol.source_hash import is_markdown, source_hash
from huoban_lsp.text import decode
from huoban_lsp.workspace import disk, git
from huoban_lsp.workspace.covered_files import SourceScan
from huoban_lsp.workspace.disk import Signature, Watch, contains, is_regular, signature
from huoban_lsp.workspace.private_files import KeptFiles, is_shared


class ProjectDisk:
    """Paths are as written in the documents. An answer is kept until `refresh` sees a change."""

    def __init__(self, root: str) -> None:
        self.root = root
        self.watched: dict[str, Signature | None] = {}
        self._digests: dict[str, str | NoDigest] = {}
        self._source_hashes: dict[str, str | None] = {}
        # For each missing path, the files that decided whether Git ignores it.
        self._ignore_files: dict[str, Watch] = {}
        # For each source, its files and all the paths that were looked at to find them.
        self.sources: dict[str, tuple[list[CoveredFile], Watch]] = {}
        self._kept: KeptFiles | None = None
        self._others: dict[str, ProjectDisk] = {}

    def at(self, root: str) -> "ProjectDisk":
        if root != self.root and root not in self._others:
            self._others[root] = ProjectDisk(root)
        return self._others.get(root, self)

    def signatures(self) -> dict[str, Signature | None]:
        """The signature of every path that was asked about, here or under another root."""
        found = {self.locate(path): seen for path, seen in self.watched.items()}
        for watch in self._ignore_files.values():
            found |= watch.signatures
        for _files, watch in self.sources.values():
            found |= watch.signatures
        found |= self._kept.watch.signatures if self._kept else {}
        for other in self._others.values():
            found |= other.signatures()
        return found

    def locate(self, path: str) -> str:
        return disk.locate(self.root, path)

    def is_remote(self, path: str) -> bool:
        return disk.is_remote(self.root, path)

    def exists(self, path: str) -> bool:
        if path not in self.watched:
            self.watched[path] = signature(self.locate(path))
        return self.watched[path] is not None

    def is_lost(self, path: str) -> bool:
        if self.exists(path) or path.startswith("~") or (real := self._inside(path)) is None:
            return False
        try:
            disk.status(real)
        except (OSError, ValueError) as error:
            if isinstance(error, ValueError) or not disk.is_absence(error):
                return False
        watch = self._ignore_files.setdefault(path, Watch())
        return git.would_keep(self.root, real, watch)

    def source_hash(self, path: str) -> str | None:
        if path not in self._source_hashes:
            self._source_hashes[path] = None
            if self.exists(path) and is_regular(self.watched[path]):
                real = disk.resolve(self.locate(path))
                if self._inside(path) or is_markdown(real):
                    with contextlib.suppress(OSError), disk.open_file(real) as file:
                        self._source_hashes[path] = source_hash(file)
        return self._source_hashes[path]

    def covered_files(self, path: str) -> list[CoveredFile]:
        if path not in self.sources:
            self.sources[path] = self._scan(path) if self.exists(path) else ([], Watch())
        return self.sources[path][0]

    def _scan(self, path: str) -> tuple[list[CoveredFile], Watch]:
        start = self.locate(path)
        if disk.is_dir(start):
            # A skill may be named by its folder.
            start = os.path.join(start, "SKILL.md")
        if not (self._inside(start) or (disk.is_file(start) and is_markdown(disk.resolve(start)))):
            return [], Watch()
        if self._kept is None:
            self._kept = KeptFiles(git.top_of(self.root) or self.root)
            # The repository around the project may ignore all of it.
            if os.path.join(self.root, "SKILL.md") not in self._kept:
                self._kept = KeptFiles(self.root)
        scan = SourceScan(self.root, start, self._kept)
        return scan.files(), scan.watch

    def markdown(self, path: str) -> str | None:
        real = self._inside(path)
        if real and is_markdown(real) and is_shared(self.root, real):
            with contextlib.suppress(OSError, UnicodeDecodeError):
                raw = disk.read(real)
                return decode(raw) if len(raw) <= MAX_BYTES else None
        return None

    def real_folder(self, folder: str) -> str:
        with contextlib.suppress(ValueError):  # a character that no file name can hold
            return folder if self.is_remote(folder) else disk.resolve(folder)
        return folder

    def file_at(self, path: str) -> str | None:
        target = os.path.normpath(self.locate(path))
        return target if self.root and disk.is_file(target) else None

    def digest(self, path: str) -> str | NoDigest:
        if path not in self._digests:
            self._digests[path] = self._hash(path)
        return self._digests[path]

    def _hash(self, path: str) -> str | NoDigest:
        exists = self.exists(path)
        real = self._inside(path)
        if real is None:
            return NoDigest.OUTSIDE
        if not is_regular(self.watched[path]):
            return NoDigest.NOT_A_FILE if exists else NoDigest.MISSING
        try:
            with disk.open_file(real) as file:
                return "sha256:" + hashlib.file_digest(file, "sha256").hexdigest()
        except OSError:
            return NoDigest.UNREADABLE

    def _inside(self, path: str) -> str | None:
        if self.is_remote(path):
            return None
        try:
            real = disk.resolve(self.locate(path))
        except ValueError:  # a character that no file name can hold
            real = os.path.abspath(self.locate(path))
        return real if self.root and contains(self.root, real) else None

    def listing(self, folder: str) -> list[str]:
        real = self._inside(folder)
        if real is None:
            return []
        with contextlib.suppress(OSError, ValueError):
            here = (
                e for e in disk.entries(real) if not (e.is_symlink() and disk.is_remote(e.path))
            )
            return sorted(entry.name + "/" * entry.is_dir() for entry in here)
        return []

    def released(self) -> list[str]:
        """The full paths of the files that could not be hashed, and now can."""
        failed = (path for path, found in self._digests.items() if found is NoDigest.UNREADABLE)
        paths = [os.path.normpath(p) for p in map(self.locate, failed) if disk.can_read(p)]
        return paths + [path for other in self._others.values() for path in other.released()]

    def refresh(self, reported: Collection[str]) -> list[str]:
        """Forget and return the paths that have changed, or were `reported` to have."""
        if self._kept and self._kept.watch.has_changed():
            self._kept = None
        changed = [
            path
            for path, known in self.watched.items()
            if signature(self.locate(path)) != known
            or os.path.normpath(self.locate(path)) in reported
            or (path in self._ignore_files and self._ignore_files[path].has_changed())
            or (path in self.sources and self._has_source_changed(path, reported))
        ]
        for path in changed:
            self.sources.pop(path, None)
            del self.watched[path]
            self._digests.pop(path, None)
            self._source_hashes.pop(path, None)
            self._ignore_files.pop(path, None)
        return changed + [
            path for other in self._others.values() for path in other.refresh(reported)
        ]

    def _has_source_changed(self, path: str, reported: Collection[str]) -> bool:
        files, watch = self.sources[path]
        is_reported = any(file.path in reported for file in files)
        return bool(files and not self._kept) or is_reported or watch.has_changed()
