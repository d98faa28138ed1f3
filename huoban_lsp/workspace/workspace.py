"""All the projects in view, and what must be done after a change.

Changes are only noted when they arrive. `step` does the disk work a little at a time, so that a
server can answer requests in between and never works through a state that has been overtaken.
"""

import os
from collections.abc import Iterable, Iterator

from huoban_lsp.model.source import Source
from huoban_lsp.workspace.disk import contains
from huoban_lsp.workspace.files import Files
from huoban_lsp.workspace.finder import IGNORE_FILE
from huoban_lsp.workspace.scope import Scope
from huoban_lsp.workspace.settings import FILE_NAME


class Workspace:
    """Paths are real ones, with links resolved. An unsaved file has a name that is not absolute.

    `folders` are the roots of last resort, and `targets` the folders whose files are all to be
    checked. `stale` collects the files whose findings may have changed; the caller empties it.
    """

    def __init__(self, folders: Iterable[str], targets: Iterable[str] | None = None) -> None:
        self.files = Files()
        self.scopes: dict[str, Scope] = {}
        self.stale: set[str] = set()
        self._named: set[str] = set()
        self._guests: dict[str, set[str]] = {}
        self._roots: dict[str, str | None] = {}
        self._reached: set[str] = set()  # the roots that the targets lead to
        self._reported: set[str] = set()
        self._scan: Iterator[None] | None = None
        self._batch: Iterator[None] | None = None
        self.set_folders(folders, targets)

    def set_folders(self, folders: Iterable[str], targets: Iterable[str] | None = None) -> None:
        self.folders = list(folders)
        self.targets = self.folders if targets is None else list(targets)
        self.rescan()

    def rescan(self) -> None:
        self._roots.clear()
        self._scan = self._scan_all()

    @property
    def is_scanning(self) -> bool:
        return self._scan is not None

    @property
    def is_busy(self) -> bool:
        return bool(self._scan or self._batch or self._reported)

    def step(self) -> None:
        if self._reported and not self._batch:
            self._batch, self._reported = self._apply(self._reported), set()
        if self._batch:
            if next(self._batch, True):
                self._batch = None
        elif (scan := self._scan) and next(scan, True) and scan is self._scan:
            self._scan = None

    def settle(self) -> None:
        while self.is_busy:
            self.step()

    def refresh(self) -> None:
        """Take in all that has changed on disk, reported or not."""
        self.rescan()
        self.settle()

    def root_of(self, path: str) -> str:
        if not os.path.isabs(path):
            return self._root_of_folder(self.folders[0]) if self.folders else ""
        return self._root_of_folder(os.path.dirname(path))

    def _root_of_folder(self, folder: str) -> str:
        around = (top for top in self.folders if contains(top, folder))
        return self._marked_root(folder) or min(around, key=len, default=folder)

    def _marked_root(self, folder: str) -> str | None:
        if folder not in self._roots:
            parent = os.path.dirname(folder)
            if os.path.isfile(os.path.join(folder, FILE_NAME)):
                self._roots[folder] = folder
            else:
                self._roots[folder] = self._marked_root(parent) if parent != folder else None
        return self._roots[folder]

    def scope_of(self, path: str) -> Scope | None:
        return self.scopes.get(self.root_of(path))

    def is_checked(self, path: str) -> bool:
        if path in self._named:
            return True
        scope = self.scope_of(path)
        is_found = scope is not None and scope.root in self._reached and scope.is_found(path)
        return is_found and any(contains(target, path) for target in self.targets)

    def name(self, path: str) -> None:
        """Have a file checked, wherever it is."""
        self._named.add(path)
        self.stale.add(path)
        if self.files.source(path):
            root = self.root_of(path)
            self._guests.setdefault(root, set()).add(path)
            if root not in self.scopes:
                self._scope(root)
                self.rescan()
        self._sync(path)

    def open(self, source: Source) -> None:
        """Put a buffer's text, or its new text, over the disk's."""
        self.files.buffers[source.file.path] = source
        self.name(source.file.path)

    def close(self, path: str) -> None:
        self.files.buffers.pop(path, None)
        self.files.forget(path)
        self._named.discard(path)
        self._guests.get(self.root_of(path), set()).discard(path)
        self.stale.add(path)
        self._sync(path)
        if self.root_of(path) not in self._reached:
            self.rescan()

    def report(self, paths: Iterable[str]) -> None:
        """Files or folders that were created, changed or deleted."""
        self._reported.update(paths)

    def _apply(self, paths: set[str]) -> Iterator[None]:
        for path in paths:
            self.files.forget(path)
            if self._is_structural(path):
                self.rescan()
            self._sync(path)
            yield
        for scope in self.scopes.values():
            scope.refresh_named_files(paths)

    def _is_structural(self, path: str) -> bool:
        """Whether a change here can alter which files belong to which project."""
        folder, name = os.path.split(path)
        finders = [finder for scope in self.scopes.values() for finder in scope.finders]
        if name in (FILE_NAME, IGNORE_FILE):
            return any(
                f.searches(folder) or f.has_searched(folder) or contains(folder, f.top)
                for f in finders
            )
        if any(finder.has_searched(path) or contains(path, finder.top) for finder in finders):
            return True
        if any(path in scope.links for scope in self.scopes.values()):
            return True
        if os.path.islink(path):
            return any(finder.admits(path) for finder in finders)
        return os.path.isdir(path) and any(f.searches(path) or path in f.nested for f in finders)

    def _sync(self, path: str) -> None:
        for scope in self.scopes.values():
            if scope.sync(path) and scope.has_new_shelves():
                self.rescan()

    def _scope(self, root: str) -> Scope:
        if root not in self.scopes:
            guests = self._guests.setdefault(root, set())
            self.scopes[root] = Scope(root, self.files, guests, self.stale)
        return self.scopes[root]

    def _scan_all(self) -> Iterator[None]:
        for guests in self._guests.values():
            guests.clear()
        for path in filter(self.files.source, self._named):
            self._guests.setdefault(self.root_of(path), set()).add(path)
        pending = [self._root_of_folder(target) for target in self.targets]
        reached: set[str] = set()
        while pending:
            if (root := pending.pop()) not in reached:
                reached.add(root)
                scope = self._scope(root)
                yield from scope.scan([t for t in self.targets if self._root_of_folder(t) == root])
                for nested in (folder for finder in scope.finders for folder in finder.nested):
                    if any(contains(t, nested) or contains(nested, t) for t in self.targets):
                        pending.append(nested)
        # Of any other project, only the named files are checked.
        done = reached | {root for root, guests in self._guests.items() if guests}
        for root in sorted(done - reached):
            yield from self._scope(root).scan(())
        for root in (reached ^ self._reached) & self.scopes.keys():
            self.stale.update(self.scopes[root].project.sources)
        self._reached = reached
        for root in self.scopes.keys() - done:
            self.stale.update(self.scopes.pop(root).project.sources)
            self.stale.add(os.path.join(root, FILE_NAME))
