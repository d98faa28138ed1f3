"""All the open projects, kept up to date as files and buffers change.

Changes are only noted when they arrive. `step` does the disk work a little at a time, so that a
server can answer requests in between and never works through a state that has been overtaken.
"""

import os
import traceback
from collections.abc import Iterable, Iterator
from itertools import islice

from huoban_lsp.project.source import Source
from huoban_lsp.workspace import disk
from huoban_lsp.workspace.disk import Signature, Watch, contains, signature
from huoban_lsp.workspace.files import Files, crash_message
from huoban_lsp.workspace.git import IGNORE_FILE
from huoban_lsp.workspace.scope import Scope
from huoban_lsp.workspace.settings import FILE_NAME, marked_root

_PATHS_PER_POLL = 2000


class Workspace:
    """Paths are real ones, with links resolved. An unsaved file has a name that is not absolute.

    `folders` are the default roots, and `targets` the folders whose files are all to be
    checked. `stale` collects the files whose findings may have changed; the caller empties it.

    A named or open file that its project passes over must not change the findings of the project's
    own files. So `scopes` leave it out, and it is checked in a second, wider scope of that root.
    So is an own file that is named on the same command line, since it may use that file's objects.
    """

    def __init__(
        self,
        folders: Iterable[str],
        targets: Iterable[str] | None = None,
        files: Files | None = None,
    ) -> None:
        self.files = files or Files()
        self.scopes: dict[str, Scope] = {}
        self._wider: dict[str, Scope] = {}
        self.stale: set[str] = set()
        self._named: set[str] = set()
        self._named_by_root: dict[str, set[str]] = {}
        self._roots: dict[str, str] = {}
        self._markers = Watch()
        self._unseen: Iterator[tuple[str, Signature | None, bool]] = iter(())
        self._has_crashed = False
        self._reached: set[str] = set()  # the roots that the targets lead to
        self._reported: set[str] = set()
        self._scan: Iterator[None] | None = None
        self._batch: Iterator[None] | None = None
        self.set_folders(folders, targets)

    def set_folders(self, folders: Iterable[str], targets: Iterable[str] | None = None) -> None:
        self.folders = list(folders)
        self._set_targets(self.folders if targets is None else list(targets))
        self.rescan()

    def drop_target(self, target: str) -> None:
        """Its files are no longer all checked. A sole project stays as it was scanned."""
        self._set_targets([other for other in self.targets if other != target])
        if list(self.scopes) != [target] or self.targets:
            self.rescan()

    def _set_targets(self, targets: list[str]) -> None:
        self.targets = targets
        self._in_targets = tuple(os.path.join(target, "") for target in targets)
        for scope in self.all_scopes():
            scope.recheck()

    def rescan(self) -> None:
        self._roots.clear()
        self._markers, self._unseen = Watch(), iter(())
        self._scan = self._scan_all()

    @property
    def is_scanning(self) -> bool:
        return self._scan is not None

    @property
    def is_busy(self) -> bool:
        return bool(self._scan or self._batch or self._reported)

    @property
    def is_large(self) -> bool:
        return len(self.files.signatures) > _PATHS_PER_POLL

    def step(self) -> None:
        if self._reported and not self._batch:
            self._batch, self._reported = self._apply(self._reported), set()
        work = self._batch or self._scan
        if work is None:
            return
        try:
            next(work)
            return
        except StopIteration:
            pass
        except Exception:
            traceback.print_exc()
            self._note_crash()
        if work is self._batch:
            self._batch = None
        elif work is self._scan:
            self._scan = None

    def _note_crash(self) -> None:
        self._has_crashed = True
        self.stale.update(self.folders)
        for scope in self.all_scopes():
            scope.note_crash()

    def gaps(self) -> dict[str, str]:
        """Each file or folder that could not be read or checked, and why."""
        found = {path: why for path, why in self.files.failures.items() if path in self._named}
        for scope in self.all_scopes():
            found |= scope.gaps()
        if self._has_crashed and not found:
            return dict.fromkeys(self.folders or [os.curdir], crash_message())
        return found

    def settle(self) -> None:
        while self.is_busy:
            self.step()

    def release_trees(self) -> bool:
        """Free some memory, if too much is held. The caller must hold no node and no finding."""
        if not self.files.trees.release_some():
            return False
        for scope in self.all_scopes():
            scope.checker.forget_findings()
            scope.project.forget_derived()
            scope.version += 1
        return True

    def refresh(self) -> None:
        """Apply every change on disk, reported or not."""
        self.settle()
        self._notice(self._known_paths())
        self.settle()

    def poll(self) -> None:
        """Checks a batch of paths for unreported changes. Repeated calls cover them all."""
        some = list(islice(self._unseen, _PATHS_PER_POLL))
        if not some:
            self._unseen = iter(self._known_paths())
            some = list(islice(self._unseen, _PATHS_PER_POLL))
        self._notice(some)

    def _known_paths(self) -> list[tuple[str, Signature | None, bool]]:
        """Each path, its last signature, and whether a change to it needs a new scan."""
        scopes = self.all_scopes()
        layouts = [self._markers.signatures, *(scope.layout.signatures for scope in scopes)]
        contents = [self.files.signatures, *(scope.disk.signatures() for scope in scopes)]
        return [
            (path, seen, is_layout)
            for tables, is_layout in ((layouts, True), (contents, False))
            for table in tables
            for path, seen in table.items()
        ]

    def _notice(self, paths: Iterable[tuple[str, Signature | None, bool]]) -> None:
        self.report(self.files.readable_again())
        for scope in self.all_scopes():
            self.report(scope.disk.released())
        for path, seen, is_layout in paths:
            if signature(path) == seen:
                continue
            if is_layout:
                self.rescan()
            else:
                self.report([os.path.normpath(path)])

    def root_of(self, path: str) -> str:
        if not os.path.isabs(path):
            return self._root_of_folder(self.folders[0]) if self.folders else ""
        return self._root_of_folder(os.path.dirname(path))

    def _root_of_folder(self, folder: str) -> str:
        if folder not in self._roots:
            around = (top for top in self.folders if contains(top, folder))
            marked = marked_root(folder, self._markers)
            self._roots[folder] = marked or min(around, key=len, default=folder)
        return self._roots[folder]

    def scope_of(self, path: str) -> Scope | None:
        root = self.root_of(path)
        if root in self._wider and path in self._named_by_root[root]:
            if path not in self.files.buffers or self._is_passed_over(root, path):
                return self._wider[root]
        return self.scopes.get(root)

    def widest_scope(self, root: str) -> Scope:
        """For an edit that should also reach the open files that the project passes over."""
        return self._wider.get(root) or self.scopes[root]

    def all_scopes(self) -> list[Scope]:
        """With the wider ones, and so with some files twice."""
        return [*self.scopes.values(), *self._wider.values()]

    def _is_passed_over(self, root: str, path: str) -> bool:
        return path in self._named_by_root[root] and not self.scopes[root].is_found(path)

    def is_checked(self, path: str) -> bool:
        scope = self.scope_of(path)
        return path in self._named or (scope is not None and self._is_in_target(scope, path))

    def _is_in_target(self, scope: Scope, path: str) -> bool:
        return (
            path.startswith(self._in_targets)
            and scope.root in self._reached
            and scope.is_found(path)
        )

    def checked_files(self) -> list[tuple[Scope, Source]]:
        """In the order of their paths."""
        scopes = self.all_scopes()
        found = {
            path: (scope, source)
            for scope in scopes
            for path, source in scope.project.sources.items()
            if len(scopes) == 1 or self.scope_of(path) is scope
            if path in self._named or self._is_in_target(scope, path)
        }
        return [found[path] for path in sorted(found)]

    def name(self, path: str) -> None:
        """Checks this file, even if the scan does not find it."""
        self._named.add(path)
        self.stale.add(path)
        root, source = self.root_of(path), self.files.source(path)
        if source:
            self._named_by_root.setdefault(root, set()).add(path)
            if root not in self.scopes:
                self._scope(root)
                self.rescan()
        self._sync(path)
        if source and root not in self._wider and self._is_passed_over(root, path):
            self._wider_scope(root).sync(path)
            self.rescan()

    def open(self, source: Source) -> None:
        """Use a buffer's text in place of the file's. Call it again after each edit."""
        self.files.open(source)
        self.name(source.file.path)

    def close(self, path: str) -> None:
        self.files.close(path)
        self._named.discard(path)
        self._named_by_root.get(self.root_of(path), set()).discard(path)
        self.stale.add(path)
        self._sync(path)
        if self.root_of(path) not in self._reached:
            self.rescan()

    def report(self, paths: Iterable[str]) -> None:
        """Note files or folders that were created, changed or deleted."""
        self._reported.update(paths)

    def _apply(self, paths: set[str]) -> Iterator[None]:
        for path in paths:
            self.files.forget(path)
            if self._is_structural(path):
                self.rescan()
            if path in self._named:
                self.name(path)
            else:
                self._sync(path)
            yield
        for scope in self.all_scopes():
            scope.refresh_named_files(paths)

    def _is_structural(self, path: str) -> bool:
        """Whether a change here can alter which files belong to which project."""
        if disk.is_remote(path):
            return True
        folder, name = os.path.split(path)
        finders = [finder for scope in self.all_scopes() for finder in scope.finders]
        if name in (FILE_NAME, IGNORE_FILE):
            return any(contains(folder, named) for named in self._named) or any(
                f.searches(folder) or f.has_searched(folder) or contains(folder, f.top)
                for f in finders
            )
        if any(finder.has_searched(path) or contains(path, finder.top) for finder in finders):
            return True
        if any(finder.depends_on_files and contains(finder.top, path) for finder in finders):
            return path not in self.files.buffers
        if any(path in scope.links for scope in self.all_scopes()):
            return True
        if disk.is_link(path):
            return any(finder.admits(path) for finder in finders)
        return disk.is_dir(path) and any(f.searches(path) or path in f.nested for f in finders)

    def _sync(self, path: str) -> None:
        for scope in self.all_scopes():
            if scope.sync(path) and scope.has_new_sources():
                self.rescan()

    def _scope(self, root: str) -> Scope:
        if root not in self.scopes:
            self._named_by_root.setdefault(root, set())
            self.scopes[root] = Scope(root, self.files, (), self.stale, self.is_checked)
        return self.scopes[root]

    def _wider_scope(self, root: str) -> Scope:
        if root not in self._wider:
            named = self._named_by_root[root]
            self._wider[root] = Scope(root, self.files, named, self.stale, self.is_checked)
        return self._wider[root]

    def _scan_root(self, root: str, targets: list[str]) -> Iterator[None]:
        yield from self._scope(root).scan(targets)
        if any(self._is_passed_over(root, path) for path in self._named_by_root[root]):
            yield from self._wider_scope(root).scan(targets)
        else:
            self._drop(self._wider.pop(root, None))

    def _drop(self, scope: Scope | None) -> None:
        if scope:
            self.stale.update(scope.project.sources, scope.gaps(), [scope.settings_path])

    def _scan_all(self) -> Iterator[None]:
        self._has_crashed = False
        for named in self._named_by_root.values():
            named.clear()
        for path in filter(self.files.source, self._named):
            self._named_by_root.setdefault(self.root_of(path), set()).add(path)
        pending = [self._root_of_folder(target) for target in self.targets]
        reached: set[str] = set()
        while pending:
            if (root := pending.pop()) not in reached:
                reached.add(root)
                targets = [t for t in self.targets if self._root_of_folder(t) == root]
                yield from self._scan_root(root, targets)
                finders = self.scopes[root].finders
                for nested in (folder for finder in finders for folder in finder.nested):
                    if any(contains(t, nested) or contains(nested, t) for t in self.targets):
                        pending.append(nested)
        # Of any other project, only the named files are checked. More may be named meanwhile.
        done = set(reached)
        while others := {root for root, named in self._named_by_root.items() if named} - done:
            done.add(min(others))
            yield from self._scan_root(min(others), [])
        for scope in self.all_scopes():
            if scope.root in reached ^ self._reached:
                scope.recheck()
        self._reached = reached
        for root in self.scopes.keys() - done:
            self._drop(self._wider.pop(root, None))
            self._drop(self.scopes.pop(root))
