"""What has changed under a folder since a revision, for the command line and the editor."""

import os
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from typing import NamedTuple

from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _
from huoban_lsp.project.document import Document
from huoban_lsp.project.index import Project, Standing
from huoban_lsp.project.source import Source
from huoban_lsp.review.check_settings import settings_changes
from huoban_lsp.review.compare import ProjectComparison
from huoban_lsp.review.differences import (
    CHANGED,
    HIDDEN,
    REMOVED,
    Difference,
    DiffVerdict,
    Ledger,
    in_order,
    line_of,
    place_of_object,
    subject_of,
)
from huoban_lsp.review.named_files import NamedFiles, Paths
from huoban_lsp.review.readability import was_broken
from huoban_lsp.workspace import git
from huoban_lsp.workspace.disk import Watch, contains
from huoban_lsp.workspace.finder import Finder
from huoban_lsp.workspace.past import PastFiles, abandoned_roots, past_scopes, scan_past
from huoban_lsp.workspace.project_disk import ProjectDisk
from huoban_lsp.workspace.revision import Revision
from huoban_lsp.workspace.scope import Scope, exclusions
from huoban_lsp.workspace.settings import FILE_NAME, Settings
from huoban_lsp.workspace.storage import WORKING_TREE
from huoban_lsp.workspace.workspace import Workspace

# By the top of each repository: a commit's id, and those of its files that had to be parsed.
ParsedFiles = dict[str, tuple[bytes, dict[str, Source]]]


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
    root = workspace.root_of(os.path.join(folder, FILE_NAME))
    pending = [
        scope
        for _root, scope in sorted(workspace.scopes.items())
        if scope.root == root or (contains(folder, scope.root) and _has_objects(scope))
    ]
    # A folder that only holds projects need not be in a repository itself.
    if len(pending) > 1 and not _has_objects(pending[0]) and not git.top_of(pending[0].root):
        del pending[0]
    while pending:
        first = pending.pop(0)
        with closing(_revision_around(first.root, name)) as revision:
            if not revision.has_history(first.root):
                if first.root != root:
                    continue
                message = _("Git ignores {path}, so there is nothing to compare with.")
                raise Refusal(message.format(path=first.root))
            # A repository that is merely kept inside this one has a history of its own.
            scopes = [first, *(scope for scope in pending if revision.has_history(scope.root))]
            pending = [scope for scope in pending if scope not in scopes]
            files = PastFiles(revision, workspace.files, _parsed_for(parsed, revision))
            projects = _RepositoryProjects(workspace, revision, files, show_path, result)
            yield from projects.compare(folder if first.root == root else first.root, scopes)
    return Comparison(
        in_order(result.differences), sorted(set(result.without_history)), result.revision_texts
    )


def _revision_around(root: str, name: str) -> Revision:
    top = git.top_of(root)
    if top is None:
        message = _("{path} is not in a Git repository, so there is nothing to compare with.")
        raise Refusal(message.format(path=root))
    return Revision(top, name)


def _parsed_for(parsed: ParsedFiles, revision: Revision) -> dict[str, Source]:
    if revision.top not in parsed or parsed[revision.top][0] != revision.commit_id:
        parsed[revision.top] = revision.commit_id, {}
    return parsed[revision.top][1]


def _has_objects(scope: Scope) -> bool:
    return any(map(scope.project.is_own, scope.project.documents()))


def _own_names(scope: Scope) -> set[str]:
    return {str(d) for d in scope.project.documents() if scope.project.is_own(d)}


class _RepositoryProjects:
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

    def compare(self, folder: str, scopes: list[Scope]) -> Iterator[None]:
        revision = self._revision
        past = yield from past_scopes(revision, self._files, folder, scopes[0].root)
        past, scopes = list(filter(_has_objects, past)), list(filter(_has_objects, scopes))
        roots = {scope.root for scope in past}
        elsewhere: list[Scope] = []
        if any(scope.root not in roots for scope in scopes):
            for root in sorted(set(abandoned_roots(revision)) - roots):
                elsewhere.append((yield from scan_past(revision, self._files, root)))
        for old, new in _paired(past, elsewhere, scopes):
            yield from self._compare_project(old, new)

    def _compare_project(self, old: Scope | None, new: Scope | None) -> Iterator[None]:
        result, revision = self._result, self._revision
        projects = [s.project if s else Project("", ProjectDisk("")) for s in (old, new)]
        comparison = ProjectComparison(projects[0], projects[1], revision)
        yield from comparison.run(self._show_path)
        ledger, files, after = comparison.ledger, comparison.files, comparison.ledger.pairing.new
        hidden = [_hidden(ledger, d) for d in self._hidden_documents(old, new)] if old else []
        subjects = {difference.subject for difference in hidden}
        result.differences.extend(hidden)
        for document in ledger.entries:
            yield
            for difference in ledger.differences(document):
                if difference.verdict is DiffVerdict.WIDENS or difference.subject not in subjects:
                    result.differences.append(difference)
                    if difference.change == REMOVED:
                        result.revision_texts[difference.path] = document.file.text
        if new:
            result.differences.extend(_settings_changes(old, new, files))
        paths = {d.file.path for d in after.documents if not after.project.is_own(d)}
        result.without_history.extend(path for path in paths if not revision.has_history(path))
        result.without_history.extend(files.without_history)

    def _hidden_documents(self, old: Scope, new: Scope | None) -> Iterator[Document]:
        """Those that are on disk and would have been read before, but are passed over now."""
        workspace = self._workspace
        paths = [
            path
            for path in old.project.sources
            if old.project.standing(path) is Standing.OWN and not (new and new.is_found(path))
        ]
        scope = new or workspace.scopes.get(old.root)
        if scope and scope.settings.exclude != old.settings.exclude:
            patterns = exclusions(scope.root, old.settings)
            found = Finder(scope.root, patterns, Watch(), one_project=True).walk()
            paths += (entry.path for entry in found if entry)
        for path in dict.fromkeys(paths):
            if not any(other.is_found(path) for other in workspace.scopes.values()):
                source = None if WORKING_TREE.is_link(path) else workspace.files.source(path)
                yield from source.documents if source else ()


def _hidden(ledger: Ledger, document: Document) -> Difference:
    message = _(
        "Still there, but now passed over by `exclude` or by Git's rules, so it is not checked."
    )
    before = ledger.pairing.old.project.objects(document.kind, document.name)
    affects = tuple(run for old in before for run in ledger.runs_affected(old))
    subject, path, line = (
        subject_of(document),
        document.file.path,
        line_of(place_of_object(document)),
    )
    return Difference(
        subject, HIDDEN, DiffVerdict.WIDENS, _("not checked"), message, path, line, affects
    )


def _settings_changes(old: Scope | None, new: Scope, files: NamedFiles) -> Iterator[Difference]:
    def is_move(was: str, now: str) -> bool:
        return bool(old and files.is_move(Paths(old.disk.locate(was), new.disk.locate(now))))

    if old and old.settings_error:
        what, message = was_broken(str(old.settings_error))
        yield Difference(
            FILE_NAME, CHANGED, DiffVerdict.REVIEW, what, message, new.settings_path, 1
        )
    else:
        before = old.settings if old else Settings()
        yield from settings_changes(before, new.settings, new.settings_path, is_move)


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
