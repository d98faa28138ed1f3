"""`huoban-lsp review`."""

import contextlib
import os
import re
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from huoban_lsp import markdown
from huoban_lsp.cli.load import Loader, as_write, insist_complete, insist_found
from huoban_lsp.cli.review_output import record, show_list, show_reviews
from huoban_lsp.cli.terminal import emit, emit_json, relative, wrap
from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _, sentences
from huoban_lsp.importing.destination import Destination
from huoban_lsp.project.document import Document
from huoban_lsp.protocol import review_state
from huoban_lsp.review import review_subjects, review_text
from huoban_lsp.review.accept import accept, checked_sign_off
from huoban_lsp.review.readability import UnreadFiles, fault_of
from huoban_lsp.review.source_review import SourceReview
from huoban_lsp.schema.shape import definition
from huoban_lsp.wording import advice, code, nearest, printable
from huoban_lsp.workspace import disk
from huoban_lsp.workspace.old_versions import OldVersions
from huoban_lsp.workspace.paths import real_path
from huoban_lsp.workspace.saving import Write, save
from huoban_lsp.workspace.scope import Scope
from huoban_lsp.workspace.workspace import Workspace

Subjects = dict[Document, Scope]


def review(options: Namespace) -> int:
    """Status 1 if a Flow or an unfinished Run could use something that awaits review."""
    _check_options(options)
    paths = [word for word in options.subjects if disk.exists(disk.typed(word))]
    folders = [os.curdir, *_outside(paths)]
    with Loader(folders, cached=options.cache, outlines=not options.subjects) as loader:
        loader.read()
        workspace = loader.workspace
        insist_complete(workspace)
        if not any(scope.project.sources for scope in workspace.scopes.values()):
            insist_found(workspace, [os.curdir], [])
        scopes = [scope for _root, scope in sorted(workspace.scopes.items())]
        in_use = review_subjects.UsedObjects(scope.project for scope in scopes)
        subjects = _all_subjects(scopes, in_use)
        if options.subjects:
            subjects = _chosen(workspace, subjects, options.subjects)
        else:
            subjects = _without_reviewed(loader, subjects)
    tools, failures = _ask(subjects) if options.live else ({}, [])
    with contextlib.closing(OldVersions()) as history:
        reviews = [SourceReview(s.project, d, history, tools.get(d)) for d, s in subjects.items()]
        if options.accept:
            _insist_none(failures)
            return _accept(workspace, reviews, options)
        if options.output_format == "json":
            shown = (each for each in reviews if options.subjects or each.awaits_person)
            emit_json([record(each, in_use) for each in shown])
        elif options.subjects:
            show_reviews(reviews, options.output_format)
        else:
            show_list(reviews, in_use, options.output_format, shows_all=options.all)
    if history.obstacle:
        print(printable(history.obstacle), file=sys.stderr)
    _insist_none(failures)
    if not options.subjects:
        _insist_readable(scopes)
    return int(any(each.awaits_person and each.subject in in_use for each in reviews))


def _check_options(options: Namespace) -> None:
    if not options.accept and (options.level, options.reviewer, options.effects) != (None,) * 3:
        raise Refusal(_("--level, --reviewer and --effects need --accept."))
    if options.accept and not options.subjects:
        raise Refusal(_("--accept needs the subjects that you have reviewed."))


def _outside(paths: Sequence[str]) -> list[str]:
    """The folders of those that the current folder does not hold."""
    folders = (path if disk.is_dir(disk.typed(path)) else os.path.dirname(path) for path in paths)
    here = real_path(os.curdir)
    return [f for f in folders if f and not disk.contains(here, real_path(f))]


def _all_subjects(scopes: list[Scope], in_use: review_subjects.UsedObjects) -> Subjects:
    subjects: Subjects = {}
    for scope in scopes:
        for subject in review_subjects.subjects(scope.project, in_use):
            if subject not in subjects or scope.project.is_own(subject):
                subjects[subject] = scope
    return subjects


def _without_reviewed(loader: Loader, subjects: Subjects) -> Subjects:
    """Reads the sources on every core. An MCP tool stays, since only its server can tell."""

    def is_reviewed(scope: Scope, subject: Document) -> bool:
        state = review_state.state_of(scope.project, subject)
        return state is review_state.ReviewState.REVIEWED and not review_state.is_tool(subject)

    items = [(scope, subject) for subject, scope in subjects.items()]
    pairs = zip(items, loader.for_each(items, is_reviewed), strict=True)
    return {subject: scope for (scope, subject), is_done in pairs if not is_done}


def _chosen(workspace: Workspace, subjects: Subjects, words: Sequence[str]) -> Subjects:
    chosen: Subjects = {}
    for word in words:
        is_path = disk.exists(disk.typed(word))
        found = dict(_at_path(subjects, word) if is_path else _named(workspace, word))
        if not found:
            message = _("There is nothing to review at {subject}.").format(subject=code(word))
            raise Refusal(sentences(message, advice(nearest(word, list(map(str, subjects))), ())))
        if len(found) > 1 and not is_path:
            places = (f"{d} ({relative(d.file.path)})" for d in found)
            message = _("{subject} could be any of these, so name its file: {objects}")
            raise Refusal(message.format(subject=code(word), objects=", ".join(places)))
        chosen |= found
    return chosen


def _named(workspace: Workspace, word: str) -> Iterator[tuple[Document, Scope]]:
    """`Kind/name`, or a name alone. A Trust stands for its subject."""
    kind, _slash, name = word.rpartition("/")
    for scope in workspace.scopes.values():
        project = scope.project
        for known in definition("Kind").values:
            for document in (
                project.objects(known, name) if kind.lower() in ("", known.lower()) else ()
            ):
                if subject := review_subjects.subject_of(project, document):
                    yield subject, scope


def _at_path(subjects: Subjects, word: str) -> Iterator[tuple[Document, Scope]]:
    """The subjects whose objects, Trusts or sources are in a file or a folder."""
    real = real_path(word)
    for subject, scope in subjects.items():
        project = scope.project
        owners = [subject, *review_state.trusts_of(project, subject)]
        main = review_state.files_of(project, subject)[:1]
        paths = [*(owner.file.path for owner in owners), *(real_path(f.path) for f in main)]
        if any(disk.contains(real, path) for path in paths):
            yield subject, scope


def _ask(subjects: Subjects) -> tuple[dict[Document, dict[str, Any]], list[str]]:
    adapters = [s for s in subjects if review_state.is_tool(s) and s.is_well_formed]
    if not adapters:
        return {}, []
    from huoban_lsp.review.live_tools import ask_for_tools

    return ask_for_tools(adapters)


def _insist_none(failures: list[str]) -> None:
    if failures:
        raise Refusal(*failures)


def _insist_readable(scopes: list[Scope]) -> None:
    """A broken document may be, or may use, something that awaits review."""
    message = _("{place} cannot be read in full, so this may be incomplete: {reason}")
    found = []
    for project in (scope.project for scope in scopes):
        for document in filter(project.is_own, project.documents()):
            if (fault := fault_of(project, document)) and not document.as_run.is_finished:
                place = f"{relative(document.file.path)}:{fault.line}"
                found.append((message.format(place=place, reason=fault.reason), place, fault.line))
    if found:
        raise UnreadFiles(found)


def _accept(workspace: Workspace, reviews: list[SourceReview], options: Namespace) -> int:
    effects = None if options.effects is None else re.findall(r"[^\s,，]+", options.effects)
    is_asked = (options.level, options.reviewer, effects) != (None,) * 3
    wanted = [each for each in reviews if is_asked or each.has_something_to_record]
    roots = {each.project.root for each in wanted}
    if len(roots) > 1:
        raise Refusal(_("These subjects are in several projects. Accept those of one at a time."))
    lines = [
        _("{object} is reviewed already.").format(object=code(each.subject))
        for each in reviews
        if each not in wanted
    ]
    for root in roots:
        sign_off = checked_sign_off(wanted, options.reviewer, options.level, effects)
        lines += (review_text.recorded(each, sign_off) for each in wanted)
        accepted = accept(wanted, sign_off, partial(Destination, workspace.scopes[root]))
        writes = [Write(file.path, file.text.encode()) for file in accepted.new_files]
        writes += map(as_write, accepted.changes)
        save(writes)
        lines += accepted.notes
        lines.append(
            _("Commit this with the source, so that the next review can show what changed.")
        )
    if options.output_format == "json":
        emit_json(_records_now(workspace, reviews))
    elif options.output_format == "markdown":
        emit(markdown.paragraphs(*map(markdown.message, lines)) + "\n")
    else:
        print(*(row for line in lines for row in wrap("", line)), sep="\n")
    return 0


def _records_now(workspace: Workspace, reviews: list[SourceReview]) -> list[dict[str, object]]:
    workspace.rescan()
    workspace.refresh()
    projects = {each.project for each in reviews}
    in_use = review_subjects.UsedObjects(projects)
    return [
        record(SourceReview(old.project, subject, old.history, old.tool), in_use)
        for old in reviews
        for subject in old.project.objects(old.subject.kind, old.subject.name)
    ]
