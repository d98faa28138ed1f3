"""The files of a Git commit.

A path that is ignored, or outside the repository, has no history. It is read from the disk, so it
is the same before and after.
"""

import contextlib
import os
import re
import stat

from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _
from huoban_lsp.patterns import regex
from huoban_lsp.wording import code
from huoban_lsp.workspace import disk, git
from huoban_lsp.workspace.checkout import Checkout
from huoban_lsp.workspace.disk import Watch, contains
from huoban_lsp.workspace.git_program import GitFailure
from huoban_lsp.workspace.git_tree import SUBMODULE_MODE, GitItem, GitTree, read_object
from huoban_lsp.workspace.storage import FolderEntry

_LEADS_AWAY = regex(r"[/\\:]" if os.name == "nt" else "/")


class Revision(GitTree):
    """`later` is what it is compared with: another commit, or else the checkout."""

    def __init__(self, checkout: Checkout, commit: str, later: str | None = None) -> None:
        super().__init__(checkout.top, checkout.working_tree)
        self.commit_id, self._checkout = commit, checkout
        self.later: GitTree = checkout
        self._other_side: GitTree = checkout
        if later:
            other = self.later = self._other_side = Revision(checkout, later)
            other._other_side = self
        self._repository = checkout.repository(self.top)
        self._folders: dict[str, dict[str, GitItem]] = {}
        root = GitItem("", self.top, stat.S_IFDIR, commit + "^{tree}", self._repository)
        self._seen = {self.top: root}
        self._entry = re.compile(rb"([0-7]+) ([^\0]+)\0(.{%d})" % (len(commit) // 2), re.DOTALL)

    def has_history(self, path: str) -> bool:
        """Whether either side has the path in Git or, if the path is new, Git would commit it."""
        if path in self._seen:
            return True
        if not contains(self.top, path):
            return False
        is_tracked = self.item(path) or self._other_side.item(path)
        return bool(is_tracked) or not disk.is_listed(path) or self._is_kept(path)

    is_stored = has_history

    def entries(self, folder: str) -> list[FolderEntry]:
        if not self.has_history(folder):
            return super().entries(folder)
        items = self._items(folder).values()
        # Whoever lists a folder is likely to go into its subfolders.
        inner = [i for i in items if stat.S_ISDIR(i.mode) and i.path not in self._folders]
        trees = inner[0].repository.read_objects([i.id for i in inner], "tree") if inner else []
        for item, tree in zip(inner, trees, strict=False):
            self._folders[item.path] = self._children(item, tree.content)
        return list(items)

    def is_submodule(self, path: str) -> bool:
        item = self.item(path)
        return item is not None and item.mode == SUBMODULE_MODE

    def _is_kept(self, path: str) -> bool:
        rules = self.working_tree.rules_of(os.path.dirname(path), Watch())
        if not rules.keeps(path, is_folder=disk.is_dir(path)):
            return False
        # A repository inside this one is part of it only as a submodule.
        tops = [git.top_of(path)]
        while (inner := tops[-1]) and inner != self.top:
            tops.append(git.top_of(os.path.dirname(inner)))
        return len(tops) == 1 or self._checkout.staged(tops[-2] or path) is not None

    def item(self, path: str) -> GitItem | None:
        if found := self._seen.get(path):
            return found
        folder, name = os.path.split(path)
        is_inside = folder in self._folders or contains(self.top, path)
        return self._items(folder).get(name) if is_inside else None

    def _items(self, folder: str) -> dict[str, GitItem]:
        if folder not in self._folders:
            item = self.item(folder)
            if item and item.mode == SUBMODULE_MODE:
                item = self._submodule(item)
            self._folders[folder] = (
                self._children(item, read_object(item, "tree")) if item and item.is_dir() else {}
            )
        return self._folders[folder]

    def _children(self, folder: GitItem, tree: bytes) -> dict[str, GitItem]:
        items, prefix = {}, os.path.join(folder.path, "")
        for mode, raw_name, id in self._entry.findall(tree):
            name = os.fsdecode(raw_name)
            # Git checks out no name that would lead out of its folder.
            if name not in (os.curdir, os.pardir) and not _LEADS_AWAY.search(name):
                item = GitItem(name, prefix + name, int(mode, 8), id.hex(), folder.repository)
                items[name] = self._seen[item.path] = item
        return items

    def _submodule(self, link: GitItem) -> GitItem | None:
        """Its tree at the commit that the revision pins. None if it is empty on both sides."""
        entry = self._checkout.staged(link.path)
        if git.is_top(link.path):
            top = link.path
        elif entry is None and (stored := self._stored_at(link)):
            top = stored
        elif link.repository is not self._repository or (entry and entry.id == link.id):
            return None
        else:
            message = _("The submodule {path} has changed, but is not checked out.")
            raise Refusal(message.format(path=code(os.path.relpath(link.path, self.top))))
        repository = self._checkout.repository(top)
        return link._replace(mode=stat.S_IFDIR, id=link.id + "^{tree}", repository=repository)

    def _stored_at(self, link: GitItem) -> str | None:
        """Where Git still keeps a submodule that was removed or moved: under its name."""
        outer = link.repository
        listing = self.item(os.path.join(outer.top, ".gitmodules"))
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
