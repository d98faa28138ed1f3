"""What has changed under a folder since a revision, for the command line and the editor."""

import os
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import NamedTuple

from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _
from huoban_lsp.project.document import Document
from huoban_lsp.project.index import Project, Standing
from huoban_lsp.project.source import Source
from huoban_lsp.review.check_settings import settings_changes
from huoban_lsp.review.compare import ProjectComparison
from huoban_lsp.review.differences import HIDDEN, REMOVED, REVIEW, WIDENS, Difference, in_order
from huoban_lsp.review.readability import was_broken
from huoban_lsp.steps import Steps
from huoban_lsp.workspace import git
from huoban_lsp.workspace.checkout import Checkout
from huoban_lsp.workspace.disk import Watch, contains
from huoban_lsp.workspace.files import Files
from huoban_lsp.workspace.finder import Finder
from huoban_lsp.workspace.project_disk import ProjectDisk
from huoban_lsp.workspace.revision import Revision
from huoban_lsp.workspace.revision_names import find_commits
from huoban_lsp.workspace.revision_projects import (
    PastFiles,
    abandoned_roots,
    past_scopes,
    scan_past,
)
from huoban_lsp.workspace.scope import Scope, exclusions
from huoban_lsp.workspace.settings import FILE_NAME, Settings
from huoban_lsp.workspace.workspace import Workspace

# By the top of each repository: a commit's id, and those of its files that had to be parsed.
ParsedFiles = dict[str, tuple[str, dict[str, Source]]]


class Comparison(NamedTuple):
    """`without_history` are files in use that Git does not keep, and so were not compared.

    `roots` are those of the projects that were.
    """

    differences: list[Difference]
    without_history: list[str]
    roots: list[str]


class _Later(NamedTuple):
    """The later side. Of its `scopes`, those in `compared` are under the folder in question."""

    files: Files
    scopes: list[Scope]
    compared: list[Scope]


def changes_since(
    workspace: Workspace,
    folder: str,
    name: str,
    show_path: Callable[[str], str],
    parsed: ParsedFiles,
) -> Steps[Comparison]:
    """Works a step at a time, while the workspace stays as it is. Refuses what it cannot read."""
    result = Comparison([], [], [])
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
        with closing(_checkout_around(first.root)) as checkout:
            revision = Revision(checkout, *find_commits(checkout.repository(checkout.top), name))
            if not revision.has_history(first.root):
                if first.root != root:
                    continue
                message = _("Git ignores {path}, so there is nothing to compare with.")
                raise Refusal(message.format(path=first.root))
            # A repository that is merely kept inside this one has a history of its own.
            scopes = [first, *(scope for scope in pending if revision.has_history(scope.root))]
            pending = [scope for scope in pending if scope not in scopes]
            top = folder if first.root == root else first.root
            later = _Later(workspace.files, list(workspace.scopes.values()), scopes)
            if not (revision.later is checkout and checkout.is_as_on_disk):
                later = yield from _scan_later(revision, workspace.files, top, first.root)
            files = PastFiles(revision, later.files, later.scopes, _parsed_for(parsed, revision))
            for old, new in (yield from _projects(revision, files, top, later.compared)):
                if new and new.settings_error:
                    raise Refusal(f"{show_path(new.settings_path)}: {new.settings_error}")
                projects = [s.project if s else Project("", ProjectDisk("")) for s in (old, new)]
                comparison = ProjectComparison(projects[0], projects[1], revision)
                yield from comparison.run(show_path)
                result.differences.extend(_differences(later, comparison, old, new))
                result.without_history.extend(comparison.files.without_history())
                result.roots.extend(project.root for project in projects if project.root)
    differences, unseen, roots = result
    return Comparison(in_order(differences), sorted(set(unseen)), roots)


def _scan_later(revision: Revision, present: Files, folder: str, root: str) -> Steps[_Later]:
    """For a later side that is not what the workspace has read from the disk."""
    files = PastFiles(revision.later, present, (), {})
    scopes = yield from past_scopes(files, folder, root)
    return _Later(files, scopes, [scope for scope in scopes if revision.has_history(scope.root)])


def _checkout_around(root: str) -> Checkout:
    top = git.top_of(root)
    if top is None:
        message = _("{path} is not in a Git repository, so there is nothing to compare with.")
        raise Refusal(message.format(path=root))
    return Checkout(top)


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
) -> Steps[list[tuple[Scope | None, Scope | None]]]:
    """Each project before and after: by its root or, if that moved, by its objects' names."""
    past = yield from past_scopes(files, folder, scopes[0].root)
    by_root = {scope.root: scope for scope in past if _has_objects(scope)}
    present = {scope.root: scope for scope in scopes if _has_objects(scope)}
    spare = [scope for root, scope in by_root.items() if root not in present]
    if not present.keys() <= by_root.keys():
        for root in sorted(set(abandoned_roots(revision)) - by_root.keys() - present.keys()):
            spare.append((yield from scan_past(files, root)))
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
    later: _Later, comparison: ProjectComparison, old: Scope | None, new: Scope | None
) -> Iterator[Difference]:
    """Those of the objects, and those of the settings and of what the scan now passes over."""
    ledger = comparison.ledger
    hidden: set[str] = set()
    message = _(
        "Still there, but now passed over by `exclude` or by Git's rules, so it is not checked."
    )
    for document in _hidden_documents(later, old, new) if old else ():
        entry = ledger.add(WIDENS, _("not checked"), message, document)
        entry.change, entry.old_text = HIDDEN, None
        hidden.add(entry.subject)
    for entries in ledger.entries.values():
        for entry in entries:
            if entry.subject not in hidden or (entry.verdict is WIDENS and entry.change != REMOVED):
                yield entry
    if old and new and old.settings_error:
        words = was_broken(str(old.settings_error))
        yield Difference(REVIEW, *words, FILE_NAME, new.settings_path, 1)
    elif new:
        before = old.settings if old else Settings()
        yield from settings_changes(before, new.settings, new.settings_path, comparison.files)


def _hidden_documents(later: _Later, old: Scope, new: Scope | None) -> Iterator[Document]:
    """Those that are still there and would have been read before, but are passed over now."""
    paths = [p for p in old.project.paths_of(Standing.OWN) if not (new and new.is_found(p))]
    scope = new or next((each for each in later.scopes if each.root == old.root), None)
    storage = later.files.storage
    if scope and scope.settings.exclude != old.settings.exclude:
        patterns = exclusions(scope.root, old.settings)
        found = Finder(scope.root, patterns, Watch(), one_project=True, storage=storage).walk()
        paths += (entry.path for entry in found if entry)
    for path in dict.fromkeys(paths):
        if not any(other.is_found(path) for other in later.scopes):
            source = None if storage.is_link(path) else later.files.source(path)
            yield from source.documents if source else ()
