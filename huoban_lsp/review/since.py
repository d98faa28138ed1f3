"""What has changed under a folder since a revision, for the command line and the editor."""

import os
from collections.abc import Callable, Generator, Iterator
from typing import NamedTuple

from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _
from huoban_lsp.model.document import Document, Place
from huoban_lsp.model.project import Project
from huoban_lsp.model.source import Source
from huoban_lsp.review.compare import compare
from huoban_lsp.review.differences import HIDDEN, REMOVED, Difference, Ledger, in_order, line_of
from huoban_lsp.review.readability import insist_readable
from huoban_lsp.review.sides import Sides
from huoban_lsp.review.source_risks import WrappedSources
from huoban_lsp.wording import code
from huoban_lsp.workspace import git
from huoban_lsp.workspace.disk import ProjectDisk, Watch, contains
from huoban_lsp.workspace.finder import Finder
from huoban_lsp.workspace.past import PastFiles, abandoned_roots, past_scopes, scan_past
from huoban_lsp.workspace.revision import Revision
from huoban_lsp.workspace.scope import Scope, exclusions
from huoban_lsp.workspace.workspace import Workspace

# The files of a commit that had to be parsed, by the repository's top and the commit's id.
ParsedFiles = dict[tuple[str, bytes], dict[str, Source]]


class Comparison(NamedTuple):
    """`without_history` are files in use that Git does not keep, and so were not compared.

    `revision_texts` has the text, in the revision, of each file that an object was removed from.
    """

    differences: list[Difference]
    without_history: list[str]
    revision_texts: dict[str, str]


def changes_since(
    workspace: Workspace,
    folder: str,
    name: str,
    show_path: Callable[[str], str],
    parsed: ParsedFiles,
) -> Generator[None, None, Comparison]:
    """Works a step at a time, while the workspace stays as it is. Refuses what it cannot read."""
    result = Comparison([], [], {})
    root = workspace.root_of(os.path.join(folder, "file"))
    pending = [
        scope
        for scope in workspace.scopes.values()
        if scope.root == root or (contains(folder, scope.root) and _own_names(scope))
    ]
    pending.sort(key=lambda scope: scope.root)
    while pending:
        top = git.top_of(pending[0].root)
        if top is None:
            if _own_names(pending[0]) or len(pending) == 1:
                message = _(
                    "{path} is not in a Git repository, so there is nothing to compare with."
                )
                raise Refusal(message.format(path=code(pending[0].root)))
            del pending[0]
            continue
        revision = Revision(top, name)
        try:
            # A repository that is merely kept inside this one has a history of its own.
            scopes = [s for s in pending if s is pending[0] or revision.has_history(s.root)]
            pending = [scope for scope in pending if scope not in scopes]
            for key in [key for key in parsed if key[0] == top and key[1] != revision.commit_id]:
                del parsed[key]
            files = PastFiles(
                revision, workspace.files, parsed.setdefault((top, revision.commit_id), {})
            )
            start = folder if scopes[0].root == root else scopes[0].root
            yield from _Repository(workspace, revision, files, show_path, result).run(start, scopes)
        finally:
            revision.close()
    return Comparison(
        in_order(result.differences), sorted(set(result.without_history)), result.revision_texts
    )


def _own_names(scope: Scope) -> set[str]:
    return {str(d) for d in scope.project.documents() if scope.project.is_own(d)}


class _Repository:
    """Compares the projects of one repository, and adds to `result`."""

    def __init__(
        self,
        workspace: Workspace,
        revision: Revision,
        files: PastFiles,
        show_path: Callable[[str], str],
        result: Comparison,
    ) -> None:
        self._workspace, self._revision, self._files = workspace, revision, files
        self._show_path, self._result = show_path, result

    def run(self, folder: str, scopes: list[Scope]) -> Iterator[None]:
        revision = self._revision
        past = yield from past_scopes(revision, self._files, folder, scopes[0].root)
        past, scopes = list(filter(_own_names, past)), list(filter(_own_names, scopes))
        roots = {scope.root for scope in past}
        elsewhere: list[Scope] = []
        if any(scope.root not in roots for scope in scopes):
            for root in sorted(set(abandoned_roots(revision)) - roots):
                elsewhere.append((yield from scan_past(self._files, root, revision.name)))
        for old, new in _paired(past, elsewhere, scopes):
            yield from self._compare(old, new)

    def _compare(self, old: Scope | None, new: Scope | None) -> Iterator[None]:
        result, revision = self._result, self._revision
        before, after = (s.project if s else Project("", ProjectDisk("")) for s in (old, new))
        if old:
            self._share_unversioned(old, after)
        sides = Sides(before, after)
        yield
        yield from insist_readable(sides, revision, self._show_path)
        ledger = Ledger(sides)
        sources = WrappedSources(ledger, revision)
        yield from compare(ledger, sources)
        hidden = (
            [_hidden(sides, document) for document in self._hidden_documents(old, new)]
            if old
            else []
        )
        subjects = {difference.subject for difference in hidden}
        result.differences.extend(hidden)
        for difference in ledger.differences:
            if difference.change != REMOVED:
                result.differences.append(difference)
            elif difference.is_risk or difference.subject not in subjects:
                result.differences.append(difference)
                result.revision_texts[difference.path] = before.sources[difference.path].file.text
        paths = {document.file.path for document in sides.new_objects if not after.is_own(document)}
        result.without_history.extend(path for path in paths if not revision.has_history(path))
        result.without_history.extend(sources.without_history)

    def _share_unversioned(self, old: Scope, now: Project) -> None:
        """An ignored file in a registry source that Git keeps in part is in no tree of Git's."""
        tops = [finder.top for finder in old.finders[1:]]
        for path, source in now.sources.items():
            if path not in old.project.sources and now.is_borrowed(source.documents[0]):
                if any(contains(top, path) for top in tops) and not self._revision.has_history(
                    path
                ):
                    old.project.put(path, source, now.membership(path))

    def _hidden_documents(self, old: Scope, new: Scope | None) -> Iterator[Document]:
        """Those that are on disk and would have been read before, but are passed over now."""
        workspace = self._workspace
        paths = [p for p, s in old.project.sources.items() if old.project.is_own(s.documents[0])]
        scope = new or workspace.scopes.get(old.root)
        if scope and scope.settings.exclude != old.settings.exclude:
            patterns = exclusions(scope.root, old.settings)
            found = Finder(scope.root, patterns, Watch(), one_project=True).walk()
            paths += (entry.path for entry in found if entry)
        for path in dict.fromkeys(paths):
            if not any(other.is_found(path) for other in workspace.scopes.values()):
                source = None if os.path.islink(path) else workspace.files.source(path)
                yield from source.documents if source else ()


def _hidden(sides: Sides, document: Document) -> Difference:
    message = _(
        "Still there, but now passed over by `exclude` or by Git's rules, so it is not checked."
    )
    before = sides.old.project.objects(document.kind, document.name)
    affects = tuple(run for old in before for run in sides.runs_reaching(old))
    path, line = document.file.path, line_of(Place(document, document.name_node))
    subject = str(document) if document.kind and document.name else code(os.path.basename(path))
    return Difference(subject, HIDDEN, True, message, path, line, affects)


def _paired(
    past: list[Scope], elsewhere: list[Scope], present: list[Scope]
) -> Iterator[tuple[Scope | None, Scope | None]]:
    """By their roots or, where a root has moved, by the objects that they have in common."""
    roots = {scope.root for scope in present}
    by_root = {scope.root: scope for scope in past}
    spare = [scope for scope in past + elsewhere if scope.root not in roots]
    for new in present:
        old = by_root.get(new.root)
        if old is None:
            names = _own_names(new)
            shared = {scope: len(names & _own_names(scope)) for scope in spare}
            if any(shared.values()):
                old = max(shared, key=shared.__getitem__)
                spare.remove(old)
        yield old, new
    yield from ((old, None) for old in spare if old in past)
