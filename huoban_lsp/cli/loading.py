"""Reads the projects of the paths on a command line, with the cache and on every core."""

import errno
import os
from collections.abc import Callable, Sequence
from typing import Any, Self, TypeVar

from huoban_lsp.cli.object_names import find_objects, is_object_name
from huoban_lsp.cli.parallel import Team
from huoban_lsp.cli.terminal import Progress, relative
from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _
from huoban_lsp.project.document import Document
from huoban_lsp.project.source import Source
from huoban_lsp.project.summary import OF_FLOW, entries
from huoban_lsp.wording import code
from huoban_lsp.workspace import disk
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
_Item = tuple[Scope, Document]


class Loader:
    """Use it only within its `with` block, in which it may be several processes.

    An argument of the form `Kind/name` stands for the file that holds that object.
    """

    def __init__(self, arguments: Sequence[str], *, cached: bool) -> None:
        self._object_names = dict.fromkeys(filter(is_object_name, arguments))
        paths = [argument for argument in arguments if argument not in self._object_names]
        for path in paths:
            _insist_readable(disk.typed(path))
        real = [real_path(path) for path in paths]
        folders = list(filter(disk.is_dir, real))
        self._named = [path for path in real if path not in folders]
        self._folders, here = folders, real_path(os.getcwd())
        targets = [*folders, here] if self._object_names else folders
        self._cache = Cache(user_folder(targets) if cached else None)
        self._team = Team[tuple[Entries, dict[_Address, Any]]]()
        self._files = CachedFiles(self._cache, self._read_all)
        self._progress = Progress()
        self.workspace = Workspace([here, *folders], targets, self._files)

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
        if self._object_names:
            self._name_files_of_objects()

    def _name_files_of_objects(self) -> None:
        """The current folder was scanned only to find them, and is not checked."""
        workspace = self.workspace
        for argument in self._object_names:
            scope, documents = find_objects(workspace, argument)
            for document in documents:
                if scope.project.is_borrowed(document):
                    message = _("{object} is not this project's own. It is borrowed from {path}.")
                    path = code(relative(document.file.path))
                    raise Refusal(message.format(object=code(document), path=path))
                workspace.name(document.file.path)
        workspace.set_folders(workspace.folders, self._folders)
        workspace.settle()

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

    def for_each(self, items: list[_Item], work: Callable[[Scope, Document], T]) -> list[T]:
        """`work` may be done in any process, so it must change nothing and return plain data.

        This is the team's last job.
        """
        own: dict[Document, T] = {}
        for scope, document in sorted(self._team.share_of(items), key=_by_flow):
            own[document] = work(scope, document)
            self.workspace.release_trees()
            if self._progress.is_due():
                message, count = _("Checking files: {count} of {total}"), len(own) * self._team.size
                self._progress.show(message.format(count=count, total=len(items)))
        # The first process must meet a crash itself, to report it.
        has_crashed = any(scope.checker.crashed for scope in self.workspace.all_scopes())
        results = {_address(d): own[d] for d in own if d.file.digest and not has_crashed}
        self._swap(results, is_last=True)
        self._team.disband()
        for scope, document in items:
            if document not in own:
                address = _address(document)
                own[document] = results[address] if address in results else work(scope, document)
                self.workspace.release_trees()
        return [own[document] for _scope, document in items]

    def describe_faults(
        self,
        checked: Checked,
        describe: Callable[[Scope, Source], list[T]],
        *,
        even_if_silenced: bool = False,
    ) -> list[T]:
        """What `describe` says of the files that are not clean. It is work as for `for_each`."""
        clean = {
            scope: CleanFiles(scope, self._cache, even_if_silenced=even_if_silenced)
            for scope in self.workspace.all_scopes()
        }

        def work(scope: Scope, first: Document) -> list[T]:
            is_clean = clean[scope].check(first.file)
            return [] if is_clean else describe(scope, scope.project.sources[first.file.path])

        unknown = [
            (scope, source.documents[0])
            for scope, source in checked
            if not clean[scope].has(source.file)
        ]
        return [entry for described in self.for_each(unknown, work) for entry in described]


def _address(document: Document) -> _Address:
    return document.file.digest, document.number


def _by_flow(item: _Item) -> str:
    """Runs are worked on beside their Flow, while its tree is at hand."""
    scope, document = item
    name = dict(entries(document)).get(OF_FLOW, "")
    return next(iter(scope.project.indexed("Flow", name)), document).file.path


def _insist_readable(path: str) -> None:
    if path.replace("-", "").isalnum() and not disk.exists(path):
        message = _("There is no file or folder {path}. For an object, write `Kind/name`.")
        raise Refusal(message.format(path=code(path)))
    if not (disk.is_file(path) or disk.is_dir(path)):
        disk.status(path)
        raise Refusal(_("{path} is not a regular file.").format(path=code(path)))
    if not disk.allows(path, os.R_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), path)
