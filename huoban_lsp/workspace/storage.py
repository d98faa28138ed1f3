"""What a scan reads from: the working tree here, or a commit in `revision.py`."""

import os
from functools import cache
from typing import Protocol

from huoban_lsp.workspace import disk, git, paths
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
        # A junction is a link to a folder, though it is listed as a folder.
        return [entry for entry in disk.entries(folder) if not paths.is_junction(entry)]

    def exists(self, path: str) -> bool:
        # A scan asks this of every folder, and `exists` is slower to say no.
        return disk.allows(path, os.F_OK)

    def is_file(self, path: str) -> bool:
        return disk.is_file(path)

    def seen_by(self, watch: Watch) -> "Watch | Storage":
        """An `is_file` that also records in `watch` whatever may change."""
        return watch

    def is_link(self, path: str) -> bool:
        return os.path.isabs(path) and disk.is_alias(path)

    def real_path(self, path: str) -> str:
        return disk.resolve(path)

    def read(self, path: str) -> bytes:
        return disk.read_all(path)

    def note(self, folder: str, watch: Watch) -> None:
        """Records in `watch` a folder that may change."""
        watch.see(folder)

    def for_one_scan(self) -> "Storage":
        """A project may have hundreds of registry sources, and each needs Git's rules."""
        return UnchangingTree()

    def rules_of(self, top: str, watch: Watch) -> Rules:
        return git.rules_of(top, watch)

    def rules_inside(self, outer: Rules, folder: str) -> Rules:
        return outer.inherited_by(folder)

    def with_own_rules(self, rules: Rules, folder: str, watch: Watch) -> Rules:
        return rules.with_own(folder, watch)


class UnchangingTree(Storage):
    """A working tree that is assumed not to change, so Git's files are read only once."""

    def __init__(self) -> None:
        self._rules: dict[str, Rules] = {}
        self._is_in_repository = cache(git.top_of)

    def rules_of(self, top: str, watch: Watch) -> Rules:
        if top not in self._rules:
            parent = os.path.dirname(top)
            if parent == top or git.is_top(top) or not self._is_in_repository(parent):
                self._rules[top] = git.rules_of(top, watch)
            else:
                watch.see(os.path.join(top, git.IGNORE_FILE))
                self._rules[top] = self.rules_of(parent, watch).inside(top, watch)
        return self._rules[top]


WORKING_TREE = Storage()
