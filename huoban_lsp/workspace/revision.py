"""The files of a Git revision, under the same paths as those of the working tree.

A path that is ignored, or outside the repository, has no history. It is read from the disk, so it
is the same before and after.
"""

import contextlib
import errno
import hashlib
import os
import re
import stat
from functools import cached_property
from typing import NamedTuple

from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _
from huoban_lsp.wording import code
from huoban_lsp.workspace import disk, git
from huoban_lsp.workspace.disk import Watch, contains
from huoban_lsp.workspace.git import Rules
from huoban_lsp.workspace.git_program import Git, GitFailure
from huoban_lsp.workspace.revision_names import find_commit
from huoban_lsp.workspace.storage import FolderEntry, Storage, UnchangingTree

_MOST_LINKS = 40
_SUBMODULE_MODE = 0o160000
_SKIP_WORKTREE = b"S"
_EXPANDED_IDENT = re.compile(rb"\$Id: [0-9a-f]+ \$")
_LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:%b\nsize %d\n"


class _Item(NamedTuple):
    """An entry of a tree. `repository` holds its object."""

    name: str
    path: str
    mode: int
    id: str
    repository: Git

    def is_dir(self, *, follow_symlinks: bool = False) -> bool:
        return stat.S_ISDIR(self.mode) or self.mode == _SUBMODULE_MODE

    def is_symlink(self) -> bool:
        return stat.S_ISLNK(self.mode)


class _Staged(NamedTuple):
    """An entry of the index."""

    id: str
    is_left_out: bool


class Revision(Storage):
    """`name` is as the user gave it. Close it when done, to end Git's processes."""

    def __init__(self, top: str, name: str) -> None:
        self.top, self.name = top, name
        self._repository = Git(top)
        self._opened = [self._repository]
        self._folders: dict[str, dict[str, _Item]] = {}
        self._checks_out_links: dict[Git, bool] = {}
        self.working_tree = UnchangingTree()
        try:
            commit = find_commit(self._repository, name)
        except Refusal:
            self.close()
            raise
        self.commit_id = commit.encode()
        self._root = _Item("", top, stat.S_IFDIR, commit + "^{tree}", self._repository)

    def close(self) -> None:
        for repository in self._opened:
            repository.close()

    def has_history(self, path: str) -> bool:
        """Whether the revision has the path or, if the path is new, Git would commit it."""
        if not contains(self.top, path):
            return False
        return self._item(path) is not None or not disk.is_listed(path) or self._is_kept(path)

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

    def seen_by(self, watch: Watch) -> Storage:
        return self

    def is_link(self, path: str) -> bool:
        if item := self._item(path):
            return item.is_symlink()
        return disk.is_link(path) and not self.has_history(path)

    def real_path(self, path: str) -> str:
        drive, rest = os.path.splitdrive(path)
        real, pending = drive + os.sep, _steps(rest)
        links = 0
        while pending and links <= _MOST_LINKS:
            step = os.path.normpath(os.path.join(real, pending.pop()))
            if not self.is_link(step):
                real = step
            elif item := self._item(step):
                target = os.fsdecode(_content(item, "blob"))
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
        return _content(item, "blob")

    def holds(self, path: str, content: bytes) -> bool:
        """Whether `content`, read from the working tree, is what the revision has at `path`."""
        item = self._item(path)
        if item is None or item.is_dir():
            return False
        # For attributes, Git looks in each folder on the way to the file.
        return _is_blob(content, item.id) or (
            not disk.is_remote(path) and _is_blob(_as_stored(item, content), item.id)
        )

    def is_filtered(self, path: str) -> bool:
        """Whether Git stores the file through a filter, such as git-crypt or LFS."""
        item = self._item(path)
        if item is None or disk.is_remote(path):
            return False
        return item.repository.attributes(path, "filter") != [""]

    def rules_of(self, top: str, watch: Watch) -> Rules:
        """Everything in a commit is tracked, so no ignore pattern applies."""
        return Rules() if self.has_history(top) else super().rules_of(top, watch)

    def rules_inside(self, outer: Rules, folder: str, watch: Watch) -> Rules:
        return outer if self.has_history(folder) else super().rules_inside(outer, folder, watch)

    def is_submodule(self, path: str) -> bool:
        item = self._item(path)
        return item is not None and item.mode == _SUBMODULE_MODE

    def is_left_out(self, path: str) -> bool:
        """Whether a sparse checkout keeps a tracked file off the disk."""
        patterns = os.path.join(git.own_folder(self.top, Watch()), "info", "sparse-checkout")
        if disk.is_listed(path) or not disk.exists(patterns) or not contains(self.top, path):
            return False
        return git.relative_name(self.top, path) in self._left_out

    def _is_kept(self, path: str) -> bool:
        rules = self.working_tree.rules_of(os.path.dirname(path), Watch())
        if not rules.keeps(path, is_folder=disk.is_dir(path)):
            return False
        # A repository inside this one is part of it only as a submodule.
        tops = [git.top_of(path)]
        while (inner := tops[-1]) and inner != self.top:
            tops.append(git.top_of(os.path.dirname(inner)))
        return len(tops) == 1 or self._indexed(tops[-2] or path) is not None

    @cached_property
    def _index(self) -> dict[bytes, _Staged]:
        index = {}
        for line in self._repository.run("ls-files", "-z", "-t", "--stage").split(b"\0")[:-1]:
            fields, name = line.split(b"\t", 1)
            tag, _mode, id, _stage = fields.split()
            index[name] = _Staged(id.decode(), tag == _SKIP_WORKTREE)
        return index

    @cached_property
    def _left_out(self) -> set[bytes]:
        """The files that a sparse checkout leaves out, and the folders above them."""
        names = set()
        for name, entry in self._index.items():
            while entry.is_left_out and name and name not in names:
                names.add(name)
                name = name.rpartition(b"/")[0]
        return names

    def _indexed(self, path: str) -> _Staged | None:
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
            if item and item.mode == _SUBMODULE_MODE:
                item = self._submodule(item)
            self._folders[folder] = self._children(item) if item and item.is_dir() else {}
        return self._folders[folder]

    def _children(self, folder: _Item) -> dict[str, _Item]:
        id_bytes = len(self.commit_id) // 2
        entry = re.compile(rb"([0-7]+) ([^\0]+)\0(.{%d})" % id_bytes, re.DOTALL)
        items = {}
        for mode, raw_name, id in entry.findall(_content(folder, "tree")):
            name = os.fsdecode(raw_name)
            # Git checks out no name that would lead out of its folder.
            if name not in (os.curdir, os.pardir) and os.path.basename(name) == name:
                path = os.path.join(folder.path, name)
                item = _Item(name, path, int(mode, 8), id.hex(), folder.repository)
                items[name] = (
                    item._replace(mode=stat.S_IFREG) if self._is_plain_link(item) else item
                )
        return items

    def _is_plain_link(self, item: _Item) -> bool:
        """With `core.symlinks=false`, Git checks a link out as a file that holds its target."""
        if not item.is_symlink() or disk.is_link(item.path):
            return False
        if item.repository not in self._checks_out_links:
            value = item.repository.run("config", "--type=bool", "--default=true", "core.symlinks")
            self._checks_out_links[item.repository] = value.strip() == b"true"
        return not self._checks_out_links[item.repository]

    def _submodule(self, link: _Item) -> _Item | None:
        """Its tree at the commit that the revision pins. None if it is empty on both sides."""
        if git.is_top(link.path):
            top = link.path
        elif (entry := self._indexed(link.path)) is None and (stored := self._stored_at(link)):
            top = stored
        elif link.repository is not self._repository or (entry and entry.id == link.id):
            return None
        else:
            message = _("The submodule {path} has changed, but is not checked out.")
            raise Refusal(message.format(path=code(os.path.relpath(link.path, self.top))))
        self._opened.append(Git(top))
        return link._replace(mode=stat.S_IFDIR, id=link.id + "^{tree}", repository=self._opened[-1])

    def _stored_at(self, link: _Item) -> str | None:
        """Where Git still keeps a submodule that was removed or moved: under its name."""
        outer = link.repository
        listing = self._item(os.path.join(outer.top, ".gitmodules"))
        if listing is None:
            return None
        modules = os.path.join(git.own_folder(outer.top, Watch()), "modules")
        suffix = b".path\n" + git.relative_name(outer.top, link.path)
        with contextlib.suppress(GitFailure):
            settings = outer.run("config", "--blob", listing.id, "--no-includes", "--list", "-z")
            for setting in settings.split(b"\0"):
                if setting.endswith(suffix):
                    name = setting.removesuffix(suffix).removeprefix(b"submodule.")
                    folder = os.path.normpath(disk.locate(modules, os.fsdecode(name)))
                    if contains(os.path.normpath(modules), folder) and disk.is_dir(folder):
                        return folder
        return None


def _content(item: _Item, kind: str) -> bytes:
    found = item.repository.read_object(item.id, kind)
    if found is None:
        message = _(
            "Git's copy of {path} is missing or damaged. In a partial or shallow clone, fetch the "
            "revision in full."
        )
        raise Refusal(message.format(path=item.path))
    return found.content


def _is_blob(content: bytes, id: str) -> bool:
    """A checkout may have changed the line ends."""
    return _has_id(content, id) or _has_id(content.replace(b"\r\n", b"\n"), id)


def _has_id(content: bytes, id: str) -> bool:
    hashing = hashlib.sha1 if len(id) == 40 else hashlib.sha256
    return (
        hashing(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest() == id
    )


def _as_stored(item: _Item, content: bytes) -> bytes:
    """Undoes what a checkout does to a file, but for line ends. No filter is run."""
    encoding, ident, filter = item.repository.attributes(
        item.path, "working-tree-encoding", "ident", "filter"
    )
    if filter == "lfs":
        return _LFS_POINTER % (hashlib.sha256(content).hexdigest().encode(), len(content))
    if encoding:
        with contextlib.suppress(LookupError, ValueError):
            # Git's `UTF-16LE-BOM` is `UTF-16` to Python, which reads the mark.
            content = content.decode(re.sub("(?i)[LB]E-BOM$", "", encoding)).encode()
    return _EXPANDED_IDENT.sub(b"$Id$", content) if ident else content


def _steps(path: str) -> list[str]:
    """The names in a path, last first."""
    return [step for step in reversed(path.replace(os.sep, "/").split("/")) if step]
