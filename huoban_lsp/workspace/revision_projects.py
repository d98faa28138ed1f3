"""Finds and reads the projects of a Git revision, with the same scan as for the working tree."""

from collections.abc import Iterable, Iterator

from huoban_lsp.i18n import _
from huoban_lsp.project.source import MAX_BYTES, Source, from_bytes
from huoban_lsp.steps import Steps
from huoban_lsp.workspace import disk, settings
from huoban_lsp.workspace.disk import Watch, contains
from huoban_lsp.workspace.files import Files
from huoban_lsp.workspace.finder import Finder
from huoban_lsp.workspace.git_tree import GitTree
from huoban_lsp.workspace.revision import Revision
from huoban_lsp.workspace.scope import Scope, exclusions


class PastFiles(Files):
    """A file that has not changed is not parsed again: both sides share its documents.

    `parsed` keeps the others, for as long as the caller compares with the same commit.
    """

    def __init__(
        self, revision: GitTree, present: Files, scopes: Iterable[Scope], parsed: dict[str, Source]
    ) -> None:
        super().__init__(revision)
        self.present_scopes = {scope.root: scope for scope in scopes}
        self.revision, self._present, self._parsed = revision, present, parsed

    def source(self, path: str) -> Source | None:
        revision = self.revision
        if not revision.is_stored(path):
            source = self._present.source(path)
            if path in self._present.failures:
                self.failures[path] = self._present.failures[path]
            return source
        if not revision.is_file(path):
            return None
        now = self._present.source(path)
        if path not in self._parsed:
            if now and revision.holds(path, now.file.text.encode(errors="replace")):
                return now
            self._parsed[path] = from_bytes(path, revision.read(path)[: MAX_BYTES + 1])
        if self._parsed[path].documents:
            return self._parsed[path]
        # Only a file that is still there, and is not Huoban's, is safe to pass over unread.
        if (now or not disk.exists(path)) and revision.is_filtered(path):
            self.failures[path] = _(
                "Git stores it through a filter that is not run here, so its text is unknown."
            )
        return None


def scan_past(files: PastFiles, root: str) -> Steps[Scope]:
    revision = files.revision
    scope = Scope(root, files, (), set(), lambda _path: False)
    if root in files.present_scopes:
        scope.start_from(files.present_scopes[root])
    yield from scope.scan(())
    # A registry source may have ignored files too. No commit has those, so take them from the disk.
    exclude = exclusions(root, scope.settings)
    for top in filter(revision.is_stored, scope.registry_sources):
        finder = Finder(top, exclude, Watch(), one_project=False, storage=revision.working_tree)
        for entry in finder.walk():
            yield
            if entry and not revision.is_stored(entry.path):
                membership = scope.borrowed_from(entry.path, [top])
                scope.project.put(entry.path, files.source(entry.path), membership)
    return scope


def past_scopes(files: PastFiles, folder: str, root_now: str) -> Steps[list[Scope]]:
    """The project around a folder, and those inside it."""
    marked = settings.marked_root(folder, files.revision)
    pending = [marked if marked and contains(files.revision.top, marked) else root_now]
    found: list[Scope] = []
    for root in pending:
        scope = yield from scan_past(files, root)
        found.append(scope)
        nested = (inner for finder in scope.finders for inner in sorted(finder.nested))
        pending += (inner for inner in nested if contains(folder, inner))
    return found


def abandoned_roots(revision: Revision) -> Iterator[str]:
    """The roots of the revision's projects that are no longer there, and may have moved."""
    pending = [revision.top]
    for folder in pending:
        for entry in revision.entries(folder):
            if entry.name == settings.FILE_NAME and not revision.later.exists(entry.path):
                yield folder
            elif entry.is_dir(follow_symlinks=False) and not revision.is_submodule(entry.path):
                pending.append(entry.path)
