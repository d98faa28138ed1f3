"""Finds the files under a folder that may be Huoban's."""

import contextlib
import os
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from huoban_lsp.model.source import SUFFIXES
from huoban_lsp.text import decode
from huoban_lsp.workspace import disk
from huoban_lsp.workspace.settings import FILE_NAME

IGNORE_FILE = ".gitignore"

_SKIPPED = (".git", "node_modules")
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")


class Patterns(NamedTuple):
    """Git's ignore patterns, relative to `base`. `verdict` is None when none applies."""

    base: str
    verdict: Callable[[str], bool | None]

    def ignores(self, path: str) -> bool | None:
        return self.verdict(path[len(self.base.rstrip(os.sep)) + 1 :])


def patterns(base: str, lines: Sequence[str]) -> list[Patterns]:
    return [Patterns(base, _compile(tuple(lines)))] if lines else []


@lru_cache(maxsize=256)
def _compile(lines: tuple[str, ...]) -> Callable[[str], bool | None]:
    from pathspec import GitIgnoreSpec

    try:
        spec = GitIgnoreSpec.from_lines(lines)
    except ValueError:
        # Git passes over a pattern that it cannot read.
        usable = [line for line in lines if len(lines) > 1 and _compile((line,)) is not _never]
        return _compile(tuple(usable)) if usable else _never
    return lambda path: spec.check_file(path).include


def _never(_path: str) -> None:
    return None


def _ignore_file(folder: str) -> list[Patterns]:
    path = os.path.join(folder, IGNORE_FILE)
    with contextlib.suppress(OSError):
        if found := os.path.isfile(path) and disk.read(path):
            return patterns(folder, decode(found, "replace").splitlines())
    return []


def _inherited(top: str) -> list[Patterns]:
    """The ignore files between the repository's root and `top`."""
    found: list[Patterns] = []
    folder = top
    while not os.path.exists(os.path.join(folder, ".git")):
        if folder == (folder := os.path.dirname(folder)):
            return []
        found = _ignore_file(folder) + found
    return found


class Finder:
    """Walks `top`, which is searched even if it is itself ignored. Follows no folder link.

    With `one_project`, a folder that has its own settings is put in `nested`, not searched.
    """

    def __init__(self, top: str, exclude: Sequence[Patterns] = (), *, one_project: bool) -> None:
        self.top = top
        self.nested: set[str] = set()
        self._one_project = one_project

        def applies(candidate: Patterns) -> bool:
            return disk.contains(candidate.base, top) and not candidate.ignores(top + "/")

        self._exclude = list(filter(applies, exclude))
        # The ignore patterns in force in each folder seen, or None if it is not searched.
        self._folders: dict[str, list[Patterns] | None] = {
            top: [*filter(applies, _inherited(top)), *_ignore_file(top)]
        }

    def walk(self) -> Iterator[os.DirEntry[str] | None]:
        """Each candidate, and None now and then so that a caller can do other work."""
        pending = [self.top]
        while pending:
            yield None
            folder = pending.pop()
            try:
                with os.scandir(folder) as listing:
                    entries = sorted(listing, key=lambda entry: entry.name)
            except OSError:
                continue
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    if self.searches(entry.path):
                        pending.append(entry.path)
                elif self._is_candidate(folder, entry.path):
                    yield entry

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

    def _enter(self, folder: str) -> list[Patterns] | None:
        parent, name = os.path.split(folder)
        if name in _SKIPPED or not self.searches(parent) or self._ignores(parent, folder + "/"):
            return None
        if any(os.path.exists(os.path.join(folder, mark)) for mark in _ENVIRONMENT_MARKS):
            return None
        if self._one_project and os.path.isfile(os.path.join(folder, FILE_NAME)):
            self.nested.add(folder)
            return None
        return (self._folders[parent] or []) + _ignore_file(folder)

    def _is_candidate(self, folder: str, path: str) -> bool:
        return path.lower().endswith(SUFFIXES) and not self._ignores(folder, path)

    def _ignores(self, folder: str, path: str) -> bool:
        if self._exclude and any(exclude.ignores(path) for exclude in self._exclude):
            return True
        for candidate in reversed(self._folders[folder] or ()):
            if (verdict := candidate.ignores(path)) is not None:
                return verdict
        return False
