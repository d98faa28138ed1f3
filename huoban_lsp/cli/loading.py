"""Reads the projects of the paths on a command line, with the cache and on every core."""

import errno
import os
from collections.abc import Callable, Sequence
from typing import Any, Self, TypeVar

from huoban_lsp.cli.parallel import Team
from huoban_lsp.cli.terminal import Progress, relative
from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _
from huoban_lsp.model.document import Document, File
from huoban_lsp.model.source import Source
from huoban_lsp.model.summary import OF_FLOW, entries
from huoban_lsp.wording import code
from huoban_lsp.workspace.cache import Cache, Entries, user_folder
from huoban_lsp.workspace.cached_files import CachedFiles
from huoban_lsp.workspace.clean_files import CleanFiles
from huoban_lsp.workspace.paths import real_path
from huoban_lsp.workspace.scope import Scope
from huoban_lsp.workspace.settings import FILE_NAME
from huoban_lsp.workspace.workspace import Workspace

Checked = list[tuple[Scope, Source]]
T = TypeVar("T")

# A document, in any process: the digest of its file, and its number.
_Address = tuple[str, int]


class Loader:
    """All its work must be done within its `with` block, in which it may be several processes."""

    def __init__(self, paths: Sequence[str], *, cached: bool) -> None:
        for path in paths:
            _insist_readable(path)
        real = [real_path(path) for path in paths]
        folders = list(filter(os.path.isdir, real))
        self._named = [path for path in real if path not in folders]
        self._cache = Cache(user_folder(folders) if cached else None)
        self._team = Team[tuple[Entries, dict[_Address, Any]]]()
        self._files = CachedFiles(self._cache, self._read_all)
        self._progress = Progress()
        self.workspace = Workspace([real_path(os.getcwd()), *folders], folders, self._files)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self._team.disband()
        self._progress.clear()
        self._cache.save(self._files.digests_by_root())

    def read(self, stdin: Source | None = None) -> None:
        workspace = self.workspace
        if stdin:
            workspace.open(stdin)
        by_root: dict[str, list[str]] = {}
        for path in self._named:
            by_root.setdefault(workspace.root_of(path), []).append(path)
        for root, paths in by_root.items():
            self._files.read_ahead(root, paths)
        for path in self._named:
            workspace.name(path)
        workspace.settle()
        for scope in workspace.scopes.values():
            if error := scope.settings_error:
                line = error.lines.position(error.span.start)[0] + 1
                raise Refusal(f"{relative(os.path.join(scope.root, FILE_NAME))}:{line}: {error}")

    def _read_all(self, paths: list[str]) -> None:
        if not paths:
            return
        for done, path in enumerate(self._team.share_of(paths)):
            self._files.source(path)
            self.workspace.release_trees()
            if self._progress.is_due():
                count = done * self._team.size
                self._progress.show(_("Reading files: {count}").format(count=count))
        self._swap({})

    def _swap(self, results: dict[_Address, T], *, is_last: bool = False) -> None:
        """Afterwards the cache, and `results`, also have what the other processes found."""
        for news, found in self._team.swap((self._cache.take_news(), results), is_last=is_last):
            self._cache.merge(news)
            results |= found

    def for_each(
        self, documents: list[tuple[Scope, Document]], work: Callable[[Scope, Document], T]
    ) -> list[T]:
        """`work` may be done in any process, so it must change nothing and return plain data."""
        results: dict[_Address, T] = {}
        for scope, document in self._team.share_of(documents):
            result = work(scope, document)
            if document.file.digest and (self._team.is_first or not scope.checker.crashed):
                results[document.file.digest, document.number] = result
            self.workspace.release_trees()
        self._swap(results, is_last=True)
        self._team.disband()
        return [
            results[key] if (key := (d.file.digest, d.number)) in results else work(scope, d)
            for scope, d in documents
        ]

    def not_clean(self, checked: Checked, *, even_if_silenced: bool = False) -> Checked:
        """Those that may have a finding. Most files have none, and only that can be passed on."""
        clean = {
            scope: CleanFiles(scope, self._cache, even_if_silenced=even_if_silenced)
            for scope in self.workspace.scopes.values()
        }
        unknown = [
            (scope, source) for scope, source in checked if not clean[scope].has(source.file)
        ]
        found_clean: set[File] = set()
        for done, (scope, source) in enumerate(sorted(self._team.share_of(unknown), key=_by_flow)):
            if clean[scope].check(source.file):
                found_clean.add(source.file)
            self.workspace.release_trees()
            if self._progress.is_due():
                message = _("Checking files: {count} of {total}")
                count = done * self._team.size
                self._progress.show(message.format(count=count, total=len(unknown)))
        self._swap({}, is_last=True)
        return [
            (scope, source)
            for scope, source in unknown
            if not (source.file in found_clean or clean[scope].has(source.file))
        ]


def _by_flow(file: tuple[Scope, Source]) -> str:
    """Runs are checked beside their Flow, while its tree is at hand."""
    scope, source = file
    name = dict(entries(source.documents[0])).get(OF_FLOW, "")
    return next(iter(scope.project.indexed("Flow", name)), source).file.path


def _insist_readable(path: str) -> None:
    if not (os.path.isfile(path) or os.path.isdir(path)):
        os.stat(path)
        raise Refusal(_("{path} is not a regular file.").format(path=code(path)))
    if not os.access(path, os.R_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), path)
