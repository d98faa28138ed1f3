"""Finds the files under a folder that may be Huoban's."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from huoban_lsp.project.source import SUFFIXES
from huoban_lsp.workspace import disk, git
from huoban_lsp.workspace.disk import Watch
from huoban_lsp.workspace.git import Patterns, Rules
from huoban_lsp.workspace.settings import FILE_NAME
from huoban_lsp.workspace.storage import WORKING_TREE, FolderEntry, Storage

_SKIPPED = (git.GIT, "node_modules")
ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
_MARKS = (*ENVIRONMENT_MARKS, FILE_NAME)
_SPECIAL = {*_MARKS, git.GIT, git.IGNORE_FILE}
_ANY_FILE = "huoban-lsp-any-file.yaml"


class _Folder(NamedTuple):
    git: Rules
    exclude: Rules


class Finder:
    """Walks `top`, past what Git ignores or `exclude` matches. Follows no link to a folder.

    The user named `top`, so outer patterns that would ignore all of it do not apply.
    With `one_project`, a folder that has its own settings is put in `nested`, not searched.
    """

    def __init__(
        self,
        top: str,
        exclude: Sequence[Patterns],
        watch: Watch,
        *,
        one_project: bool,
        storage: Storage = WORKING_TREE,
    ) -> None:
        self.top = top
        self.nested: set[str] = set()
        self.unreadable: dict[str, OSError] = {}
        self._one_project = one_project
        self._watch, self._storage = watch, storage
        # The entries of the folders that have been entered, and not yet walked.
        self._listed: dict[str, list[FolderEntry]] = {}
        watch.see(top)
        inherited = _Folder(storage.rules_of(top, watch), _exclusions(top, exclude))
        # The rules of each folder seen, or None if it is not searched.
        self._folders: dict[str, _Folder | None] = {top: inherited}

        any_file = os.path.join(top, _ANY_FILE)
        by_git, by_exclude = (rules.ignores(any_file, is_folder=False) for rules in inherited)
        by_exclude = by_exclude and all(patterns.base != top for patterns in exclude)
        # With a pattern such as `top/*`, only a walk shows whether every file is ignored.
        self.depends_on_files = by_git or by_exclude
        self.sets_patterns_aside = self.depends_on_files and (
            inherited.git.is_ignored or not any(self.walk())
        )
        if self.sets_patterns_aside:
            own = Rules().with_own(top, watch) if by_git else inherited.git
            self._folders = {top: _Folder(own, Rules() if by_exclude else inherited.exclude)}

    def walk(self) -> Iterator[FolderEntry | None]:
        """Each candidate, and None now and then so that a caller can do other work."""
        pending = [self.top]
        while pending:
            yield None
            folder = pending.pop()
            for entry in self._entries(folder):
                if entry.is_dir(follow_symlinks=False):
                    if self.searches(entry.path):
                        pending.append(entry.path)
                elif self._is_candidate(folder, entry.path):
                    if entry.is_symlink() and disk.is_remote(entry.path):
                        self.unreadable[entry.path] = disk.remote_link_error(entry.path)
                    else:
                        yield entry
        for rules in filter(None, self._folders.values()):
            if rules.git.repository:
                self.unreadable |= rules.git.repository.take_undecided()

    def _entries(self, folder: str) -> list[FolderEntry]:
        self._storage.note(folder, self._watch)
        try:
            entries = self._listed.pop(folder, None) or self._storage.entries(folder)
            return sorted(entries, key=attrgetter("name"))
        except OSError as error:
            if not disk.is_absence(error):
                self.unreadable[folder] = error
            return []

    def admits(self, path: str) -> bool:
        folder = os.path.dirname(path)
        return path == self.top or (self.searches(folder) and self._is_candidate(folder, path))

    def has_searched(self, folder: str) -> bool:
        return self._folders.get(folder) is not None or folder in self.nested

    def searches(self, folder: str) -> bool:
        if folder not in self._folders:
            if not disk.contains(self.top, folder):
                return False
            self._folders[folder] = self._enter(folder)
        return self._folders[folder] is not None

    def _enter(self, folder: str) -> _Folder | None:
        parent, name = os.path.split(folder)
        outer = self._folders[parent] if self.searches(parent) else None
        if outer is None or name in _SKIPPED or not _keeps(outer, folder, is_folder=True):
            return None
        self._storage.note(folder, self._watch)
        # In most folders, one listing saves five looks. The disk may ignore the case of a name.
        with contextlib.suppress(OSError):
            entries = self._storage.entries(folder)
            if _SPECIAL.isdisjoint([entry.name.casefold() for entry in entries]):
                self._listed[folder] = entries
                return _Folder(self._storage.rules_inside(outer.git, folder), outer.exclude)
        marks = [mark for mark in _MARKS if self._storage.exists(folder + os.sep + mark)]
        if any(mark in ENVIRONMENT_MARKS for mark in marks):
            return None
        if marks and self._one_project and self._storage.is_file(os.path.join(folder, FILE_NAME)):
            self.nested.add(folder)
            return None
        rules = self._storage.rules_inside(outer.git, folder)
        return _Folder(self._storage.with_own_rules(rules, folder, self._watch), outer.exclude)

    def _is_candidate(self, folder: str, path: str) -> bool:
        rules = self._folders[folder]
        assert rules
        return path.lower().endswith(SUFFIXES) and _keeps(rules, path, is_folder=False)


def _keeps(folder: _Folder, path: str, *, is_folder: bool) -> bool:
    if folder.exclude.ignores(path, is_folder=is_folder):
        return False
    return folder.git.keeps(path, is_folder=is_folder)


def _exclusions(top: str, exclude: Sequence[Patterns]) -> Rules:
    """The `exclude` patterns that apply to `top`. Outside the project, none does."""
    files = [patterns for patterns in exclude if disk.contains(patterns.base, top)]
    folder = top
    while files and folder != files[0].base:
        if git.ignores(files, folder, is_folder=True):
            return Rules(is_ignored=True)
        folder = os.path.dirname(folder)
    return Rules(files=files)
