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
from huoban_lsp.review.differences import HIDDEN, REVIEW, WIDENS, Difference, in_order
from huoban_lsp.review.readability import was_broken
from huoban_lsp.workspace import git
from huoban_lsp.workspace.disk import Watch, contains
from huoban_lsp.workspace.finder import Finder
from huoban_lsp.workspace.project_disk import ProjectDisk
from huoban_lsp.workspace.revision import Revision
from huoban_lsp.workspace.revision_projects import (
    PastFiles,
    abandoned_roots,
    past_scopes,
    scan_past,
)
from huoban_lsp.workspace.scope import Scope, exclusions
from huoban_lsp.workspace.settings import FILE_NAME, Settings
from huoban_lsp.workspace.storage import WORKING_TREE
from huoban_lsp.workspace.workspace import Workspace

# By the top of each repository: a commit's id, and those of its files that had to be parsed.
ParsedFiles = dict[str, tuple[bytes, dict[str, Source]]]


class Comparison(NamedTuple):
    """`without_history` are files in use that Git does not keep, and so were not compared."""

    differences: list[Difference]
    without_history: list[str]


def changes_since(
    workspace: Workspace,
    folder: str,
    name: str,
    show_path: Callable[[str], str],
    parsed: ParsedFiles,
) -> Generator[None, None, Comparison]:
    """Works a step at a time, while the workspace stays as it is. Refuses what it cannot read."""
    result = Comparison([], [])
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
            top = folder if first.root == root else first.root
            for old, new in (yield from _projects(revision, files, top, scopes)):
                projects = [s.project if s else Project("", ProjectDisk("")) for s in (old, new)]
                comparison = ProjectComparison(projects[0], projects[1], revision)
                yield from comparison.run(show_path)
                result.differences.extend(_differences(workspace, comparison, old, new))
                result.without_history.extend(comparison.files.without_history())
    return Comparison(in_order(result.differences), sorted(set(result.without_history)))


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


def _projects(
    revision: Revision, files: PastFiles, folder: str, scopes: list[Scope]
) -> Generator[None, None, list[tuple[Scope | None, Scope | None]]]:
    """Each project before and after: by its root or, if that moved, by its objects' names."""
    past = yield from past_scopes(revision, files, folder, scopes[0].root)
    by_root = {scope.root: scope for scope in past if _has_objects(scope)}
    present = {scope.root: scope for scope in scopes if _has_objects(scope)}
    spare = [scope for root, scope in by_root.items() if root not in present]
    if not present.keys() <= by_root.keys():
        for root in sorted(set(abandoned_roots(revision)) - by_root.keys() - present.keys()):
            spare.append((yield from scan_past(revision, files, root)))
    pairs: list[tuple[Scope | None, Scope | None]] = []
    for root, new in present.items():
        old = by_root.get(root)
        if old is None:
            names = _own_names(new)
            shared = {scope: len(names & _own_names(scope)) for scope in spare}
            if any(shared.values()):
                old = max(shared, key=shared.__getitem__)
                spare.remove(old)
        pairs.append((old, new))
    return pairs + [(old, None) for old in spare if old.root in by_root]


def _differences(
    workspace: Workspace, comparison: ProjectComparison, old: Scope | None, new: Scope | None
) -> Iterator[Difference]:
    """Those of the objects, and those of the settings and of what the scan now passes over."""
    ledger = comparison.ledger
    hidden: set[str] = set()
    message = _(
        "Still there, but now passed over by `exclude` or by Git's rules, so it is not checked."
    )
    for document in _hidden_documents(workspace, old, new) if old else ():
        entry = ledger.add(WIDENS, _("not checked"), message, document)
        entry.change, entry.old_text = HIDDEN, None
        hidden.add(entry.subject)
    for entries in ledger.entries.values():
        yield from (e for e in entries if e.verdict is WIDENS or e.subject not in hidden)
    if old and new and old.settings_error:
        words = was_broken(str(old.settings_error))
        yield Difference(REVIEW, *words, FILE_NAME, new.settings_path, 1)
    elif new:
        before = old.settings if old else Settings()
        yield from settings_changes(before, new.settings, new.settings_path, comparison.files)


def _hidden_documents(workspace: Workspace, old: Scope, new: Scope | None) -> Iterator[Document]:
    """Those that are on disk and would have been read before, but are passed over now."""
    paths = [p for p in old.project.paths_of(Standing.OWN) if not (new and new.is_found(p))]
    scope = new or workspace.scopes.get(old.root)
    if scope and scope.settings.exclude != old.settings.exclude:
        patterns = exclusions(scope.root, old.settings)
        found = Finder(scope.root, patterns, Watch(), one_project=True).walk()
        paths += (entry.path for entry in found if entry)
    for path in dict.fromkeys(paths):
        if not any(other.is_found(path) for other in workspace.scopes.values()):
            source = None if WORKING_TREE.is_link(path) else workspace.files.source(path)
            yield from source.documents if source else ()
