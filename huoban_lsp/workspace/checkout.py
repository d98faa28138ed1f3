"""The working tree as Git would commit it, where the disk alone does not show that.

A sparse checkout leaves files out. With `core.symlinks=false` a link is a plain file, and with
`core.fileMode=false` only the index knows which files are executable.
"""

import os
import stat
from functools import cache, cached_property
from typing import NamedTuple

from huoban_lsp.patterns import regex
from huoban_lsp.workspace import disk, git
from huoban_lsp.workspace.disk import contains
from huoban_lsp.workspace.git_program import Git
from huoban_lsp.workspace.git_tree import GitItem, GitTree
from huoban_lsp.workspace.private_files import KeptFiles
from huoban_lsp.workspace.storage import FolderEntry, UnchangingTree

# An entry of `git ls-files -z -t --stage`. The tag `S` marks one that a sparse checkout leaves out.
_ENTRY = regex(rb"\0(.) (\d+) (\w+) \d\t([^\0]+)")
_LEFT_OUT_OR_LINK = regex(rb"\0(?=S 100|. 120000)(.) (\d+) (\w+) \d\t([^\0]+)")


class Staged(NamedTuple):
    """An entry of the index."""

    mode: int
    id: str


class Checkout(GitTree):
    """Close it when done, to end Git's processes."""

    def __init__(self, top: str) -> None:
        super().__init__(top, UnchangingTree())
        self._repositories: dict[str, Git] = {}
        self._top_of = cache(self._working_tree_around)
        self._listing = cache(self._list_index)
        self._index = cache(self._parse_index)
        self._items = cache(self._find_items)

    def repository(self, top: str) -> Git:
        """This one, or a submodule."""
        if top not in self._repositories:
            self._repositories[top] = Git(top)
        return self._repositories[top]

    def close(self) -> None:
        for repository in self._repositories.values():
            repository.close()

    @property
    def is_as_on_disk(self) -> bool:
        return not self._items(self.top)

    def staged(self, path: str) -> Staged | None:
        top = self._top_of(os.path.dirname(path))
        return self._index(top).get(git.relative_name(top, path)) if top else None

    def item(self, path: str) -> GitItem | None:
        folder, name = os.path.split(path)
        return self._items_in(folder).get(name)

    def entries(self, folder: str) -> list[FolderEntry]:
        items = self._items_in(folder)
        on_disk = [] if self.is_stored(folder) else super().entries(folder)
        return [*(entry for entry in on_disk if entry.name not in items), *items.values()]

    def real_path(self, path: str) -> str:
        # The disk also knows how a name is spelt, where case does not matter.
        return disk.resolve(super().real_path(path))

    def is_executable(self, path: str) -> bool | None:
        if self._has_modes and not self.is_stored(path):
            return bool(disk.status(path).st_mode & stat.S_IXUSR)
        entry = self.staged(path)
        return bool(entry.mode & stat.S_IXUSR) if entry else None

    def _content(self, item: GitItem) -> bytes:
        return disk.read_all(item.path) if disk.is_listed(item.path) else super()._content(item)

    @cached_property
    def _has_modes(self) -> bool:
        return KeptFiles(self.top).has_modes

    def _working_tree_around(self, folder: str) -> str | None:
        """The top of this repository, or of a submodule. None for any other folder."""
        top = git.top_of(folder) if contains(self.top, folder) else None
        return top if top and (top == self.top or self.staged(top)) else None

    def _items_in(self, folder: str) -> dict[str, GitItem]:
        top = self._top_of(folder)
        return self._items(top).get(folder, {}) if top else {}

    def _list_index(self, top: str) -> bytes:
        return b"\0" + self.repository(top).run("ls-files", "-z", "-t", "--stage")

    def _parse_index(self, top: str) -> dict[bytes, Staged]:
        entries = _ENTRY.findall(self._listing(top))
        return {name: Staged(int(mode, 8), id.decode()) for _tag, mode, id, name in entries}

    def _find_items(self, top: str) -> dict[str, dict[str, GitItem]]:
        """By folder: what is left out, and the links that are plain files."""
        repository, is_folder = self.repository(top), cache(disk.is_dir)
        setting = cache(repository.run)
        asked = "config", "--type=bool", "--default=true", "core.symlinks"
        found: dict[str, dict[str, GitItem]] = {}
        for tag, mode, id, name in _LEFT_OUT_OR_LINK.findall(self._listing(top)):
            path = os.path.normpath(os.path.join(top, os.fsdecode(name)))
            folder, base = os.path.split(path)
            item = GitItem(base, path, int(mode, 8), id.decode(), repository)
            if is_folder(folder) and disk.is_listed(path):
                is_plain = item.is_symlink() and not disk.is_link(path) and disk.is_file(path)
                if is_plain and setting(*asked).strip() == b"false":
                    found.setdefault(folder, {})[base] = item
            elif tag == b"S":
                found.setdefault(folder, {})[base] = item
                while not is_folder(folder):
                    parent, base = os.path.split(folder)
                    item = GitItem(base, folder, stat.S_IFDIR, "", repository)
                    found.setdefault(parent, {})[base] = item
                    folder = parent
        return found
