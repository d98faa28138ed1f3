"""Loads the projects of a command line, with the cache and on every core, and saves edits."""

import errno
import os
from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING, Any, Self, TypeVar

from huoban_lsp.cli.object_names import defined_twice, find_objects, is_object_name
from huoban_lsp.cli.parallel import ProcessPool
from huoban_lsp.cli.terminal import Progress, complain, relative
from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _, sentences
from huoban_lsp.project.document import Document
from huoban_lsp.project.source import Source
from huoban_lsp.project.summary import OF_FLOW, entry
from huoban_lsp.steps import Steps, finish
from huoban_lsp.text import decode, encode_like
from huoban_lsp.wording import code, codes
from huoban_lsp.workspace import disk
from huoban_lsp.workspace.cache import Cache, Entries, user_folder
from huoban_lsp.workspace.files import OUTLINES, SUMMARIES, Files
from huoban_lsp.workspace.paths import real_path
from huoban_lsp.workspace.saving import Write, save
from huoban_lsp.workspace.scope import Scope
from huoban_lsp.workspace.settings import FILE_NAME
from huoban_lsp.workspace.workspace import Workspace

if TYPE_CHECKING:
    from huoban_lsp.edits.proof import Change

Checked = list[tuple[Scope, Source]]
T = TypeVar("T")

# A document, in any process: the digest of its file, and its number.
_Address = tuple[str, int]
_Item = tuple[Scope, Document]


class _FilesInBulk(Files):
    """Reads each file once. `parse_all` gets those that the cache lacks."""

    is_watched = False

    def __init__(self, parse_all: Callable[[list[str]], None]) -> None:
        super().__init__()
        self._parse_all = parse_all

    def source(self, path: str) -> Source | None:
        if path in self._read and path not in self.buffers:
            return self._read[path]
        return super().source(path)

    def read_ahead(self, root: str, paths: Sequence[str]) -> Steps[None]:
        yield from super().read_ahead(root, paths)
        unknown = self._read_known([path for path in paths if path not in self.buffers])
        if unknown:
            self._parse_all(sorted(unknown))
            # Other processes have parsed some, and the cache has their summaries now.
            self._read_known(unknown)

    def _read_known(self, paths: list[str]) -> list[str]:
        """Returns the files that are still unread. `source` reports one that cannot be read."""
        for path in paths if self.cache.table(SUMMARIES) else ():
            if path not in self._read:
                try:
                    source = self._from_cache(path, disk.read(path))
                except OSError:
                    continue
                if source:
                    self._read[path] = source if source.documents else None
        return [path for path in paths if path not in self._read]


class Loader:
    """Use it only in a `with` block, inside which it may fork.

    An argument of the form `Kind/name` stands for the file that holds that object. Ask for
    `outlines` if most documents' will be needed.
    """

    def __init__(self, arguments: Sequence[str], *, cached: bool, outlines: bool = False) -> None:
        self._object_names = dict.fromkeys(filter(is_object_name, arguments))
        paths = [argument for argument in arguments if argument not in self._object_names]
        for path in paths:
            _insist_readable(disk.typed(path))
        real = [real_path(path) for path in paths]
        folders = list(filter(disk.is_dir, real))
        self._named = [path for path in real if path not in folders]
        here = real_path(os.getcwd())
        self._searched = [here] if self._object_names and here not in folders else []
        targets = folders + self._searched
        self._pool = ProcessPool[tuple[Entries, dict[_Address, Any]]]()
        self._files = _FilesInBulk(self._parse_all)
        self._files.cache = self._cache = Cache(user_folder(targets) if cached else None)
        self._files.tables += [OUTLINES] if outlines else []
        self._progress = Progress()
        self.workspace = Workspace([here, *folders], targets, self._files)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self._pool.close()
        self._progress.clear()
        finish(self._files.close_cache())

    def read(self, stdin: Source | None = None) -> None:
        workspace = self.workspace
        if stdin:
            workspace.open(stdin)
        by_root: dict[str, list[str]] = {}
        for path in self._named:
            by_root.setdefault(workspace.root_of(path), []).append(path)
        for root, paths in by_root.items():
            finish(self._files.read_ahead(root, paths))
        for path in self._named:
            workspace.name(path)
        workspace.settle()
        for scope in workspace.scopes.values():
            if error := scope.settings_error:
                line = error.lines.position(error.span.start)[0] + 1
                raise Refusal(f"{relative(os.path.join(scope.root, FILE_NAME))}:{line}: {error}")
        if self._object_names:
            self._name_files_of_objects()

    def work_alone(self) -> None:
        """Ends the other processes. Without it, they too run the rest of the `with` block."""
        self._pool.close()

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
        for folder in self._searched:
            workspace.drop_target(folder)
        workspace.settle()

    def _parse_all(self, paths: list[str]) -> None:
        for done, path in enumerate(self._pool.share_of(paths)):
            self._files.source(path)
            self.workspace.release_trees()
            if self._progress.is_due():
                count = done * self._pool.size
                self._progress.show(_("Reading files: {count}").format(count=count))
        self._exchange({})

    def _exchange(self, results: dict[_Address, T], *, is_last: bool = False) -> None:
        """Afterwards the cache, and `results`, also have what the other processes found."""
        for news, found in self._pool.exchange((self._cache.take_news(), results), is_last=is_last):
            self._cache.merge(news)
            results |= found

    def for_each(self, items: list[_Item], work: Callable[[Scope, Document], T]) -> list[T]:
        """`work` may be done in any process, so it must change nothing and return plain data.

        The other processes end here, so call it only once.
        """
        own: dict[Document, T] = {}
        for scope, document in sorted(self._pool.share_of(items), key=_by_flow):
            own[document] = work(scope, document)
            self.workspace.release_trees()
            if self._progress.is_due():
                message, count = _("Checking files: {count} of {total}"), len(own) * self._pool.size
                self._progress.show(message.format(count=count, total=len(items)))
        # After a crash the results are dropped, so that the first process hits it and reports it.
        has_crashed = any(scope.checker.crashed for scope in self.workspace.all_scopes())
        results = {_address(d): own[d] for d in own if d.file.digest and not has_crashed}
        self._exchange(results, is_last=True)
        self.work_alone()
        for scope, document in items:
            if document not in own:
                address = _address(document)
                own[document] = results[address] if address in results else work(scope, document)
                self.workspace.release_trees()
        return [own[document] for _scope, document in items]

    def describe(self, files: Checked, work: Callable[[Scope, Source], T]) -> list[T]:
        """`for_each`, for whole files. What the checker found in each is dropped afterwards."""

        def work_on_file(scope: Scope, first: Document) -> T:
            result = work(scope, scope.project.sources[first.file.path])
            scope.checker.forget(first.file.path)
            return result

        return self.for_each(
            [(scope, source.documents[0]) for scope, source in files], work_on_file
        )


def _address(document: Document) -> _Address:
    return document.file.digest, document.number


def _by_flow(item: _Item) -> str:
    """A key that sorts Runs next to their Flow, so that its tree is parsed once."""
    scope, document = item
    if document.kind != "Run":
        return document.file.path
    name = entry(document, OF_FLOW)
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


def load(paths: Sequence[str], *, cached: bool = False, outlines: bool = False) -> Workspace:
    with Loader(paths, cached=cached, outlines=outlines) as loader:
        loader.read()
    return loader.workspace


def insist_complete(workspace: Workspace) -> None:
    """Refuses if a file could not be read or a rule crashed, since the result would be partial."""
    gaps = [f"{relative(path)}: {why}" for path, why in sorted(workspace.gaps().items())]
    if gaps:
        raise Refusal(*gaps)


def insist_found(workspace: Workspace, paths: Sequence[str], checked: Checked) -> None:
    """A folder with nothing to check is likely the wrong folder."""
    for folder in (path for path in paths if disk.is_dir(disk.typed(path))):
        real = real_path(folder)
        if not any(disk.contains(real, source.file.path) for _scope, source in checked):
            insist_complete(workspace)
            raise Refusal(_("There is no Huoban document in {path}.").format(path=code(folder)))


def load_object(
    argument: str, kinds: Collection[str], name: str | None, *, cached: bool
) -> tuple[Scope, Document]:
    """For a command that only reads the object, which may therefore be a borrowed one."""
    workspace = load([os.curdir if is_object_name(argument) else argument], cached=cached)
    return one_object(workspace, argument, kinds, name)


def one_object(
    workspace: Workspace, argument: str, kinds: Collection[str], name: str | None
) -> tuple[Scope, Document]:
    """The object that `Kind/name` names, or the only one of these kinds in a file."""
    insist_complete(workspace)
    wanted = " / ".join(kinds) + (f" {code(name)}" if name else "")
    if is_object_name(argument):
        home, (document, *others) = find_objects(workspace, argument)
        if others:
            raise defined_twice([document, *others])
        if document.kind not in kinds or name not in (None, document.name):
            message = _("This command takes a {wanted}, not {object}.")
            raise Refusal(message.format(wanted=wanted, object=code(document)))
        return home, document
    real = real_path(argument)
    scope = workspace.scope_of(real)
    source = scope and scope.project.sources.get(real)
    documents = source.documents if source else []
    found = [d for d in documents if d.kind in kinds and name in (None, d.name)]
    if scope and found:
        return scope, _only(argument, found)
    message = _("{path} holds no {object}.").format(path=code(argument), object=wanted)
    unknown = [d for d in documents if not d.kind]
    causes = [f.message for d in unknown for f in d.tree.problems or d.verdict.findings]
    raise Refusal(sentences(message, *causes[:1]))


def _only(path: str, found: list[Document]) -> Document:
    if len(found) > 1:
        message = _("{path} holds {objects}. Choose one with --name.")
        if len({document.name for document in found}) == 1:
            # A Run may share the name of its Flow, and its picture shows both.
            if len(runs := [document for document in found if document.kind == "Run"]) == 1:
                return runs[0]
            message = _("{path} holds {objects}. Give each a name of its own.")
        raise Refusal(message.format(path=code(path), objects=codes(found)))
    return found[0]


def as_write(change: "Change") -> Write:
    """A file's new text in the encoding that it has. Refuses if the file has changed meanwhile."""
    path = change.file.path
    raw = disk.read(path)
    if decode(raw, "replace") != change.file.text:
        raise Refusal(
            _("{path} changed while it was being read.").format(path=code(relative(path)))
        )
    return Write(path, encode_like(change.text, raw), raw)


def rewrite(*changes: "Change") -> None:
    """Saves all of these files, or none."""
    save([as_write(change) for change in changes])


def try_rewrite(*changes: "Change") -> bool:
    """The same, but a failure is reported, so that the command can go on with other files."""
    try:
        rewrite(*changes)
    except (OSError, Refusal) as error:
        complain(error)
        return False
    return True
