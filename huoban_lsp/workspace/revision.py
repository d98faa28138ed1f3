"""A Git revision, seen at the paths of its working tree.

What Git does not keep, because it is ignored or outside the repository, has no history. It is
answered from the disk, and so is the same before and after.
"""

import errno
import hashlib
import os
import stat
from functools import cached_property
from typing import NamedTuple

from dulwich.index import Index, IndexEntry
from dulwich.objects import S_ISGITLINK, Blob, Commit, ObjectID, Tree
from dulwich.repo import Repo

from huoban_lsp import shares
from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _
from huoban_lsp.wording import code
from huoban_lsp.workspace import git, paths
from huoban_lsp.workspace.commits import find_commit, open_repository, reading
from huoban_lsp.workspace.disk import Watch, contains
from huoban_lsp.workspace.git import Rules
from huoban_lsp.workspace.storage import FolderEntry, SettledTree, Storage

_MOST_LINKS = 40
_SPARSE_PATTERNS = "info", "sparse-checkout"


class _Item(NamedTuple):
    """An entry of a tree. `repository` holds its object."""

    name: str
    path: str
    mode: int
    id: ObjectID
    repository: Repo

    def is_dir(self, *, follow_symlinks: bool = False) -> bool:
        return stat.S_ISDIR(self.mode) or S_ISGITLINK(self.mode)

    def is_symlink(self) -> bool:
        return stat.S_ISLNK(self.mode)


class _Unchanging(Watch):
    """A commit needs no watching."""

    def __init__(self, storage: Storage) -> None:
        super().__init__()
        self._storage = storage

    def is_file(self, path: str) -> bool:
        return self._storage.is_file(path)


class Revision(Storage):
    """`name` is as the user gave it. Close it when done: on Windows, open packs hold up Git."""

    def __init__(self, top: str, name: str) -> None:
        self.top, self.name = top, name
        self._repository = open_repository(top)
        self._opened = [self._repository]
        self._folders: dict[str, dict[str, _Item]] = {}
        self.working_tree = SettledTree()
        try:
            commit = find_commit(self._repository, name)
        except Refusal:
            self.close()
            raise
        self.commit_id = commit.id
        self._root = _Item("", top, stat.S_IFDIR, commit.tree, self._repository)

    def close(self) -> None:
        for repository in self._opened:
            repository.close()

    def has_history(self, path: str) -> bool:
        """Whether the revision has the path or, if it is new, a commit would."""
        if not contains(self.top, path):
            return False
        return self._item(path) is not None or not _is_on_disk(path) or self._is_kept(path)

    def entries(self, folder: str) -> list[FolderEntry]:
        if not self.has_history(folder):
            return super().entries(folder)
        return list(self._items(folder).values())

    def exists(self, path: str) -> bool:
        return self._item(path) is not None if self.has_history(path) else super().exists(path)

    def is_file(self, path: str) -> bool:
        path = self.real_path(path) if self.is_link(path) else path
        if not self.has_history(path):
            return super().is_file(path)
        item = self._item(path)
        return item is not None and stat.S_ISREG(item.mode)

    def seen_by(self, watch: Watch) -> Watch:
        return _Unchanging(self)

    def is_link(self, path: str) -> bool:
        if item := self._item(path):
            return item.is_symlink()
        return paths.is_link(_in_local_folder(path)) and not self.has_history(path)

    def real_path(self, path: str) -> str:
        drive, rest = os.path.splitdrive(path)
        real, pending = drive + os.sep, _steps(rest)
        links = 0
        while pending and links <= _MOST_LINKS:
            step = os.path.normpath(os.path.join(real, pending.pop()))
            if not self.is_link(step):
                real = step
            elif item := self._item(step):
                target = os.fsdecode(self._blob(item))
                real = drive + os.sep if target.startswith("/") else real
                pending += _steps(target)
                links += 1
            else:
                real = super().real_path(step)
        return real

    def read(self, path: str) -> bytes:
        path = self.real_path(path) if self.is_link(path) else path
        if not self.has_history(path):
            return super().read(path)
        item = self._item(path)
        if item is None or item.is_dir():
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
        return self._blob(item)

    def holds(self, path: str, content: bytes) -> bool:
        """Whether a file has this content, which is told from its id without reading it."""
        item = self._item(path)
        if item is None:
            return False
        hashing = hashlib.sha1 if len(item.id) == 40 else hashlib.sha256
        found = hashing(b"blob %d\0%b" % (len(content), content), usedforsecurity=False)
        return found.hexdigest().encode() == item.id

    def rules_of(self, top: str, watch: Watch) -> Rules:
        """All that a commit holds is tracked, so no pattern rules it out."""
        return Rules() if self.has_history(top) else super().rules_of(top, watch)

    def rules_inside(self, outer: Rules, folder: str, watch: Watch) -> Rules:
        return outer if self.has_history(folder) else super().rules_inside(outer, folder, watch)

    def is_submodule(self, path: str) -> bool:
        item = self._item(path)
        return item is not None and S_ISGITLINK(item.mode)

    def is_left_out(self, path: str) -> bool:
        """Whether a sparse checkout keeps a tracked file off the disk."""
        if not os.path.exists(os.path.join(self._repository.controldir(), *_SPARSE_PATTERNS)):
            return False
        while path != self.top and contains(self.top, path) and not _is_on_disk(path):
            # A sparse index has one entry, ending in a slash, for a whole folder.
            entries = self._indexed(path), self._indexed(path + os.sep)
            if any(entry and entry.skip_worktree for entry in entries):
                return True
            path = os.path.dirname(path)
        return False

    def _is_kept(self, path: str) -> bool:
        rules = self.working_tree.rules_of(os.path.dirname(path), Watch())
        if not rules.keeps(path, is_folder=os.path.isdir(shares.local(path))):
            return False
        # A repository inside this one is part of it only as a submodule.
        tops = [git.top_of(path)]
        while (inner := tops[-1]) and inner != self.top:
            tops.append(git.top_of(os.path.dirname(inner)))
        return len(tops) == 1 or self._indexed(tops[-2] or path) is not None

    @cached_property
    def _index(self) -> dict[bytes, IndexEntry]:
        index = Index(self._repository.index_path(), object_format=self._repository.object_format)
        return {name: entry for name, entry in index.items() if isinstance(entry, IndexEntry)}

    def _indexed(self, path: str) -> IndexEntry | None:
        return self._index.get(git.relative_name(self.top, path))

    def _item(self, path: str) -> _Item | None:
        if path == self.top:
            return self._root
        folder, name = os.path.split(path)
        is_inside = folder in self._folders or contains(self.top, path)
        return self._items(folder).get(name) if is_inside else None

    def _items(self, folder: str) -> dict[str, _Item]:
        if folder not in self._folders:
            item = self._item(folder)
            if item and S_ISGITLINK(item.mode):
                item = self._submodule(item)
            self._folders[folder] = self._children(item) if item and item.is_dir() else {}
        return self._folders[folder]

    def _children(self, folder: _Item) -> dict[str, _Item]:
        with reading(folder.path):
            tree = folder.repository.object_store[folder.id]
            assert isinstance(tree, Tree)
            listed = [(os.fsdecode(name), mode, id) for name, mode, id in tree.iteritems()]
        return {
            name: _Item(name, os.path.join(folder.path, name), mode, id, folder.repository)
            for name, mode, id in listed
            # Git checks out no name that would lead out of its folder.
            if name not in (os.curdir, os.pardir) and os.path.basename(name) == name
        }

    def _submodule(self, link: _Item) -> _Item | None:
        """Its tree at the commit that the revision pins. None if it is empty on both sides."""
        name = os.path.relpath(link.path, link.repository.path)
        stored = shares.local(os.path.join(link.repository.controldir(), "modules", name))
        if git.is_top(link.path):
            repository = open_repository(link.path)
        elif (entry := self._indexed(link.path)) is None and os.path.isdir(stored):
            repository = open_repository(stored)
        elif link.repository is not self._repository or (entry and entry.sha == link.id):
            return None
        else:
            message = _("The submodule {path} has changed, but is not checked out.")
            raise Refusal(message.format(path=code(os.path.relpath(link.path, self.top))))
        self._opened.append(repository)
        with reading(link.path):
            commit = repository.object_store[link.id]
            assert isinstance(commit, Commit)
        return link._replace(mode=stat.S_IFDIR, id=commit.tree, repository=repository)

    def _blob(self, item: _Item) -> bytes:
        with reading(item.path):
            blob = item.repository.object_store[item.id]
            assert isinstance(blob, Blob)
            return blob.data


def _in_local_folder(path: str) -> str:
    """For a look at a link itself, which may lead anywhere."""
    folder, name = os.path.split(path)
    return os.path.join(shares.local(folder), name)


def _is_on_disk(path: str) -> bool:
    return os.path.lexists(_in_local_folder(path))


def _steps(path: str) -> list[str]:
    """Last first."""
    return [step for step in reversed(path.replace(os.sep, "/").split("/")) if step]
