"""Files that are read from Git's objects, under the same paths as those of the working tree."""

import contextlib
import errno
import hashlib
import os
import re
import stat
from functools import cache
from typing import NamedTuple

from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _
from huoban_lsp.patterns import regex
from huoban_lsp.protocol.source_hash import is_binary
from huoban_lsp.workspace import disk, git
from huoban_lsp.workspace.disk import Watch
from huoban_lsp.workspace.git import Rules
from huoban_lsp.workspace.git_program import Git
from huoban_lsp.workspace.storage import Storage

SUBMODULE_MODE = 0o160000
_MOST_LINKS = 40
_NANOSECONDS = 10**9
_EXPANDED_IDENT = regex(rb"\$Id: [0-9a-f]+ \$")
_LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:%b\nsize %d\n"


class GitItem(NamedTuple):
    """An entry of a tree. `repository` holds its object."""

    name: str
    path: str
    mode: int
    id: str
    repository: Git

    def is_dir(self, *, follow_symlinks: bool = False) -> bool:
        return stat.S_ISDIR(self.mode) or self.mode == SUBMODULE_MODE

    def is_symlink(self) -> bool:
        return stat.S_ISLNK(self.mode)


class GitTree(Storage):
    """A `Revision` or a `Checkout`. What it does not store is read from `working_tree`."""

    def __init__(self, top: str, working_tree: Storage) -> None:
        self.top, self.working_tree = top, working_tree
        self._is_link_on_the_way = cache(self.is_link)

    def item(self, path: str) -> GitItem | None:
        raise NotImplementedError

    def is_stored(self, path: str) -> bool:
        """Whether Git, and not the disk, says what is at a path."""
        return self.item(path) is not None

    def exists(self, path: str) -> bool:
        return self.item(path) is not None if self.is_stored(path) else super().exists(path)

    def is_file(self, path: str) -> bool:
        if (item := self.item(path)) and stat.S_ISREG(item.mode):
            return True
        path = self.real_path(path) if self.is_link(path) else path
        if not self.is_stored(path):
            return super().is_file(path)
        item = self.item(path)
        return item is not None and stat.S_ISREG(item.mode)

    def seen_by(self, watch: Watch) -> Storage:
        return self

    def note(self, folder: str, watch: Watch) -> None:
        """No one follows the changes to a side of a comparison."""

    def for_one_scan(self) -> Storage:
        return self

    def is_link(self, path: str) -> bool:
        if item := self.item(path):
            return item.is_symlink()
        return disk.is_link(path) and not self.is_stored(path)

    def real_path(self, path: str) -> str:
        drive, rest = os.path.splitdrive(path)
        real, pending = drive + os.sep, _steps(rest)
        links = 0
        while pending and links <= _MOST_LINKS:
            step = os.path.normpath(os.path.join(real, pending.pop()))
            if not self._is_link_on_the_way(step):
                real = step
            elif item := self.item(step):
                target = os.fsdecode(self._content(item))
                real = drive + os.sep if target.startswith("/") else real
                pending += _steps(target)
                links += 1
            else:
                real = super().real_path(step)
        # A link that goes round in a circle leads to nothing but itself.
        return real if links <= _MOST_LINKS else os.path.normpath(path)

    def read(self, path: str) -> bytes:
        path = self.real_path(path) if self.is_link(path) else path
        if not self.is_stored(path):
            return super().read(path)
        item = self.item(path)
        if item is None or item.is_dir():
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
        return self._content(item)

    def holds(self, path: str, content: bytes) -> bool:
        """Whether `content`, read from the working tree, is what the revision has at `path`."""
        item = self.item(path)
        if item is None or item.is_dir():
            return False
        # For attributes, Git looks in each folder on the way to the file.
        return _is_blob(content, item.id) or (
            not disk.is_remote(path) and _was_converted(item, content)
        )

    def is_filtered(self, path: str) -> bool:
        """Whether Git stores the file through a filter, such as git-crypt or LFS."""
        item = self.item(path)
        if item is None or disk.is_remote(path):
            return False
        return item.repository.attributes(path, "filter") != [""]

    def rules_of(self, top: str, watch: Watch) -> Rules:
        """Everything in a commit is tracked, so no ignore pattern applies."""
        return Rules() if self.is_stored(top) else self.working_tree.rules_of(top, watch)

    def rules_inside(self, outer: Rules, folder: str) -> Rules:
        return Rules() if self.is_stored(folder) else super().rules_inside(outer, folder)

    def with_own_rules(self, rules: Rules, folder: str, watch: Watch) -> Rules:
        return rules if self.is_stored(folder) else super().with_own_rules(rules, folder, watch)

    def is_executable(self, path: str) -> bool | None:
        """None if that is not known."""
        item = self.item(path)
        return bool(item.mode & stat.S_IXUSR) if item else None

    def _content(self, item: GitItem) -> bytes:
        return read_object(item, "blob")


def read_object(item: GitItem, kind: str) -> bytes:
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
    return _has_id(content, id) or (
        not is_binary(content) and _has_id(content.replace(b"\r\n", b"\n"), id)
    )


def _has_id(content: bytes, id: str) -> bool:
    hashing = hashlib.sha1 if len(id) == 40 else hashlib.sha256
    return (
        hashing(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest() == id
    )


def _was_converted(item: GitItem, content: bytes) -> bool:
    """Whether a checkout of the item gave this content. No filter is run."""
    encoding, ident, filter = item.repository.attributes(
        item.path, "working-tree-encoding", "ident", "filter"
    )
    if filter == "lfs":
        content = _LFS_POINTER % (hashlib.sha256(content).hexdigest().encode(), len(content))
    elif filter:
        return _is_untouched(item) and disk.read_all(item.path) == content
    if encoding:
        with contextlib.suppress(LookupError, ValueError):
            # Git's `UTF-16LE-BOM` is `UTF-16` to Python, which reads the mark.
            content = content.decode(re.sub("(?i)[LB]E-BOM$", "", encoding)).encode()
    return _is_blob(_EXPANDED_IDENT.sub(b"$Id$", content) if ident else content, item.id)


def _is_untouched(item: GitItem) -> bool:
    """Whether the index has the item, with the times and the size that its file has now.

    Times in whole seconds would hide an edit that came soon after the checkout.
    """
    found = disk.signature(item.path)
    if found is None:
        return False
    _mode, _inode, size, modified, changed = found
    name = os.fsdecode(git.relative_name(item.repository.top, item.path))
    entry = item.repository.run("ls-files", "-z", "--stage", "--debug", "--", f":(literal){name}")
    times = (*divmod(changed, _NANOSECONDS), *divmod(modified, _NANOSECONDS))
    expected = rb"\d+ %b 0\t[^\0]+\0\s+ctime: %d:%d\s+mtime: %d:%d\s[^\0]+size: %d\s"
    is_fine_grained = modified % _NANOSECONDS != 0
    return is_fine_grained and bool(re.match(expected % (item.id.encode(), *times, size), entry))


def _steps(path: str) -> list[str]:
    """The names in a path, last first."""
    return [step for step in reversed(path.replace(os.sep, "/").split("/")) if step]
