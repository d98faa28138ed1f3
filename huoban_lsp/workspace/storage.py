"""Where a scan finds its files. `revision.py` puts a commit in the working tree's place."""

import os
from typing import Protocol

from huoban_lsp import shares
from huoban_lsp.workspace import git, paths
from huoban_lsp.workspace.disk import Watch
from huoban_lsp.workspace.git import Rules


class FolderEntry(Protocol):
    """The part of `os.DirEntry` that a scan uses."""

    @property
    def name(self) -> str: ...

    @property
    def path(self) -> str: ...

    def is_dir(self, *, follow_symlinks: bool) -> bool: ...

    def is_symlink(self) -> bool: ...


class Storage:
    """The working tree."""

    def entries(self, folder: str) -> list[FolderEntry]:
        with os.scandir(shares.local(folder)) as listing:
            # A junction is a link to a folder, though it is listed as a folder.
            return [entry for entry in listing if not paths.is_junction(entry)]

    def exists(self, path: str) -> bool:
        # A scan asks this of every folder, and `os.path.exists` is slow to say no.
        return os.access(shares.local(path), os.F_OK)

    def is_file(self, path: str) -> bool:
        return os.path.isfile(shares.local(path))

    def seen_by(self, watch: Watch) -> Watch:
        """What to ask whether a file is here, so that `watch` learns of changes."""
        return watch

    def is_link(self, path: str) -> bool:
        """Whether this is only another name for a file, as is a spelling that is not stored."""
        if not os.path.isabs(path):
            return False
        is_remote = shares.local(path) == shares.NOWHERE
        return is_remote or paths.is_link(path) or paths.stored_spelling(path) != path

    def real_path(self, path: str) -> str:
        return paths.real_path(shares.local(path))

    def read(self, path: str) -> bytes:
        with open(shares.local(path), "rb") as file:
            return file.read()

    def rules_of(self, top: str, watch: Watch) -> Rules:
        return git.rules_of(top, watch)

    def rules_inside(self, outer: Rules, folder: str, watch: Watch) -> Rules:
        return outer.inside(folder, watch)


class SettledTree(Storage):
    """The working tree, for as long as it does not change: Git's files are read only once."""

    def __init__(self) -> None:
        self._rules: dict[str, Rules] = {}

    def rules_of(self, top: str, watch: Watch) -> Rules:
        if top not in self._rules:
            if git.top_of(top) in (None, top):
                self._rules[top] = git.rules_of(top, watch)
            else:
                self._rules[top] = self.rules_of(os.path.dirname(top), watch).inside(top, watch)
        return self._rules[top]


WORKING_TREE = Storage()
