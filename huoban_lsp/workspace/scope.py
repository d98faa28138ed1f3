"""One project on disk: its settings, which files are in it, and its checker."""

import contextlib
import os
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from huoban_lsp.model.project import Project, Standing, file_key
from huoban_lsp.model.source import Source
from huoban_lsp.rules.checker import Checker
from huoban_lsp.workspace import settings
from huoban_lsp.workspace.disk import ProjectDisk
from huoban_lsp.workspace.files import Files
from huoban_lsp.workspace.finder import Finder, patterns
from huoban_lsp.workspace.settings import Settings, SettingsError

MAX_CANDIDATES = 100_000

Kinds = frozenset[str] | None


class _Entry(NamedTuple):
    source: Source
    standing: Standing
    kinds: Kinds


class Scope:
    """`guests` are checked even if a scan would pass them over. Changed findings go to `stale`.

    A `root` of "" is a project of unsaved files alone.
    """

    def __init__(self, root: str, files: Files, guests: Collection[str], stale: set[str]) -> None:
        self.root = root
        self.disk = ProjectDisk(root)
        self.project = Project(root, self.disk)
        self.checker = Checker(self.project, {})
        self.settings = Settings()
        self.settings_error: SettingsError | None = None
        self.is_ready = False
        self.is_truncated = False
        self._files, self._guests, self._stale = files, guests, stale
        self._entries: dict[str, _Entry] = {}
        self._shelves: dict[str, Kinds] = {}
        self._link_targets: set[str] = set()
        self.links: set[str] = set()
        self._own: list[Finder] = []
        self._annexes: list[Finder] = []
        self._lenders: list[Finder] = []
        self._configure()

    def _configure(self) -> None:
        self.settings, self.settings_error = Settings(), None
        try:
            self.settings = settings.load(self.root) if self.root else Settings()
        except SettingsError as error:
            self.settings_error = error
        self._stale.add(os.path.join(self.root, settings.FILE_NAME))
        if self.settings.rules != self.checker.levels:
            self.checker.levels = self.settings.rules
            self._stale |= self.checker.invalidate((), self._entries)
        self._exclude = patterns(self.root, self.settings.exclude)
        self._own = [Finder(self.root, self._exclude, one_project=True)] if self.root else []

    @property
    def finders(self) -> list[Finder]:
        return self._own + self._annexes + self._lenders

    def is_found(self, path: str) -> bool:
        """Whether a file would be checked without being named."""
        standing = self.project.standing.get(path)
        return standing is Standing.OWN or (standing is Standing.GUEST and self._is_annexed(path))

    def _is_annexed(self, path: str) -> bool:
        return any(finder.admits(path) for finder in self._annexes)

    def scan(self, targets: Iterable[str]) -> Iterator[None]:
        """Bring everything up to date, a file at each step. Unchanged files are not read again.

        A target that the project passes over is searched all the same, and its files are guests.
        """
        self._configure()
        passed_over = (top for top in targets if not self._own[0].searches(top))
        self._annexes = [Finder(top, self._exclude, one_project=True) for top in passed_over]
        self.is_truncated = False
        self.refresh_named_files(())
        seen: set[str] = set()
        links: set[str] = set()
        for finder in self._own + self._annexes:
            yield from self._walk(finder, seen, links)
        self._follow(links)
        # Only the Registries that are still there say where else to look.
        for path in [*self._entries, *self._guests, *self._files.buffers, *self._link_targets]:
            if path not in seen:
                self.sync(path)
        self._shelves = self._wanted_shelves()
        self._lenders = [Finder(top, self._exclude, one_project=False) for top in self._shelves]
        own = set(seen)
        for finder in self._lenders:
            yield from self._walk(finder, seen, links)
        self._follow(links)
        for path in [*self._entries, *filter(os.path.isfile, self._shelves), *self._link_targets]:
            if path not in own:
                self.sync(path)
                yield
        if not self.is_ready:
            self.is_ready = True
            self._stale.update(self._entries)

    def _walk(self, finder: Finder, seen: set[str], links: set[str]) -> Iterator[None]:
        for entry in finder.walk():
            if len(seen) >= MAX_CANDIDATES and entry and entry.path not in seen:
                self.is_truncated = True
                return
            if entry and entry.is_symlink():
                links.add(entry.path)
            elif entry and entry.path not in seen:
                seen.add(entry.path)
                self.sync(entry.path, is_own=finder in self._own)
            yield

    def _follow(self, links: set[str]) -> None:
        self.links, self._link_targets = links, set(map(os.path.realpath, links))

    def _wanted_shelves(self) -> dict[str, Kinds]:
        """The folders and files to borrow objects from, with the kinds to take from each."""
        wanted: list[tuple[str, Kinds]] = [(path, None) for path in self.settings.registry_paths]
        for registry in self.project.of_kind("Registry"):
            if not self.project.is_borrowed(registry):
                listed = registry.spec["index"]["includeKinds"]
                kinds = frozenset(kind.text for kind in listed) if listed else None
                sources = (s for s in registry.spec["sources"] if s["type"].text == "local")
                wanted += [(source["path"].text, kinds) for source in sources]
        shelves: dict[str, Kinds] = {}
        for path, kinds in wanted:
            with contextlib.suppress(ValueError):  # a character that no file name can hold
                if top := path and os.path.realpath(self.disk.locate(path)):
                    shelves[top] = _union([kinds, shelves.get(top, kinds)])
        return shelves

    def has_new_shelves(self) -> bool:
        return self._wanted_shelves() != self._shelves

    def sync(self, path: str, *, is_own: bool = False) -> bool:
        """Take in, update or drop one file. True if it has, or had, a Registry."""
        standing, kinds = (Standing.OWN, None) if is_own else self._standing(path)
        source = standing and self._files.source(path)
        old = self._entries.get(path)
        new = _Entry(source, standing, kinds) if source and standing else None
        if old == new:
            return False
        if new:
            self._entries[path] = new
            touched = self.project.put(path, *new)
        else:
            del self._entries[path]
            touched = self.project.put(path, None)
        self._stale |= self.checker.invalidate(touched, [path])
        return any(d.kind == "Registry" for e in (old, new) if e for d in e.source.documents)

    def _standing(self, path: str) -> tuple[Standing | None, Kinds]:
        if os.path.islink(path):
            return None, None
        if self._own and self._own[0].admits(path):
            return Standing.OWN, None
        if path in self._guests or self._is_annexed(path):
            return Standing.GUEST, None
        if path in self._link_targets:
            return Standing.BORROWED, None
        shelves = [self._shelves[f.top] for f in self._lenders if f.admits(path)]
        return (Standing.BORROWED, _union(shelves)) if shelves else (None, None)

    def refresh_named_files(self, reported: Collection[str]) -> None:
        self._stale |= self.checker.invalidate(map(file_key, self.disk.refresh(reported)))


def _union(choices: list[Kinds]) -> Kinds:
    return None if None in choices else frozenset().union(*filter(None, choices))
