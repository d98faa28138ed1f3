"""Looks at a file or a folder on both sides of a comparison at once."""

import os
from functools import cache
from typing import NamedTuple

from huoban_lsp.protocol.source_hash import file_hash
from huoban_lsp.workspace import disk
from huoban_lsp.workspace.git_tree import GitTree
from huoban_lsp.workspace.revision import Revision


class Paths(NamedTuple):
    """A file or folder: its full path in the revision, and in the working tree."""

    old: str
    new: str

    def joined(self, name: str) -> "Paths":
        return Paths(*(disk.locate(folder, name) for folder in self))

    @property
    def parents(self) -> "Paths":
        return Paths(*map(os.path.dirname, self))


class FilePairs:
    """Reads the files of the earlier side from `revision`, and the others from its `later`."""

    def __init__(self, revision: Revision) -> None:
        self._revision = revision
        self.storages: tuple[GitTree, GitTree] = revision, revision.later
        self.listing = cache(self._names_in)
        self.real = cache(self._resolved)

    def have_history(self, paths: Paths) -> bool:
        return all(map(self._revision.has_history, paths))

    def existing(self, paths: Paths) -> Paths:
        """With "" for a side that has nothing there."""
        sides = zip(self.storages, paths, strict=True)
        return Paths(*(path if storage.exists(path) else "" for storage, path in sides))

    def _resolved(self, paths: Paths) -> Paths:
        return Paths(self.storages[0].real_path(paths.old), self.storages[1].real_path(paths.new))

    def is_file(self, paths: Paths) -> bool:
        return self.storages[0].is_file(paths.old) or self.storages[1].is_file(paths.new)

    def _names_in(self, folder: Paths) -> list[str]:
        """On either side. Unlike a scan, this passes over no folder that Git could keep."""
        found: set[str] = set()
        for storage, path in zip(self.storages, folder, strict=True):
            try:
                found.update(entry.name for entry in storage.entries(path))
            except OSError as error:
                if not disk.is_absence(error):
                    raise
        return sorted(found - {".git"})

    def same_content(self, paths: Paths) -> bytes | None:
        """The content of a file that is the same on both sides, line ends aside."""
        revision, now = self.storages
        if not (revision.is_file(paths.old) and now.is_file(paths.new)):
            return None
        content = now.read(paths.new)
        is_same = revision.holds(paths.old, content)
        is_same = is_same or file_hash(revision.read(paths.old)) == file_hash(content)
        return content if is_same else None

    def has_other_mode(self, paths: Paths) -> bool:
        old, new = self.storages
        return {old.is_executable(paths.old), new.is_executable(paths.new)} == {True, False}
