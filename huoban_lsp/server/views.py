"""The requests behind the Flow preview and the Preflight view."""

import os
import sys
from collections.abc import Collection
from dataclasses import asdict
from typing import NamedTuple

import attrs
from lsprotocol import types as lsp

from huoban_lsp.ide import bookmarks, preflight_page
from huoban_lsp.ide.bookmarks import Bookmark
from huoban_lsp.ide.command_ids import CommandId
from huoban_lsp.ide.preflight_buttons import Button, help_by_check
from huoban_lsp.preflight import presentation
from huoban_lsp.project.document import Document
from huoban_lsp.project.resolve import flow_of
from huoban_lsp.rules.checker import Checker
from huoban_lsp.server import commands
from huoban_lsp.server.connection import Json
from huoban_lsp.server.preflight_displays import Display, answer
from huoban_lsp.server.routes import route
from huoban_lsp.server.session import Here, Session


class Subject(NamedTuple):
    checker: Checker
    document: Document


@attrs.frozen
class ViewParams:
    text_document: lsp.TextDocumentIdentifier
    position: lsp.Position | None = None
    bookmark: Bookmark | None = None
    width: int | None = None


@route("huoban/preflight", ViewParams)
def on_preflight(session: Session, params: ViewParams) -> Json | None:
    subject = subject_at(session, params, ["Run"])
    return subject and preflight_of(session, subject, has_buttons=True)


def preflight_of(session: Session, subject: Subject, *, has_buttons: bool) -> Json:
    checker, run = subject
    actions: list[lsp.Command] = []

    def button_link(button: Button) -> str | None:
        if not has_buttons:
            return None
        actions.append(_command(session, subject, button))
        return f"action:{len(actions) - 1}"

    statuses: list[str] = []
    if run.as_run.is_finished:
        verdict, text = presentation.finished(), preflight_page.record_page(run)
    else:
        result = answer(session, checker, run, Display.PAGE)
        verdict = presentation.verdict(result)
        text = preflight_page.page(
            result, session.client.uri, help_by_check(checker, result), button_link
        )
        statuses = preflight_page.statuses(result)
    return {
        "title": f"{run.name} · {verdict}",
        "markdown": text,
        "statuses": statuses,
        "actions": actions,
        "bookmark": bookmark_of(session, subject),
    }


def _command(session: Session, subject: Subject, button: Button) -> lsp.Command:
    run, title, name = subject.document, button.title, button.command
    if name is CommandId.RUN_IN_TERMINAL:
        return lsp.Command(title, name, arguments=_command_line(subject))
    if name is CommandId.LOOK_AGAIN:
        return lsp.Command(title, name, arguments=[])
    more = [button.key] if button.fix else [button.hosts] if button.hosts else []
    return commands.command(session, title, name, run, run.name, *more)


def own_command(*arguments: str) -> list[str]:
    """The words that run this same program."""
    # Without -P, Python would import modules from the project's folder.
    module = [] if getattr(sys, "frozen", False) else ["-P", "-m", "huoban_lsp"]
    return [sys.executable, *module, *arguments]


def _command_line(subject: Subject) -> list[object]:
    """The folder to start in, and the words that run this same program's `preflight` there."""
    project, run = subject.checker.project, subject.document
    words = own_command("preflight", run.file.path)
    if sum(d.kind == "Run" for d in project.sources[run.file.path].documents) > 1:
        words.append(f"--name={run.name}")
    return [project.root, words]


@route("huoban/graph", ViewParams)
def on_graph(session: Session, params: ViewParams) -> Json | None:
    from huoban_lsp.graph import build, gaps, svg

    if not (subject := subject_at(session, params, ["Flow", "Run"])):
        return None
    (checker, document), client = subject, session.client
    graph: Json = {"title": str(document), "svg": "", "targets": []}
    if flow_of(checker.project, document, any_generation=True):
        is_live = document.kind == "Run" and not document.as_run.is_finished
        result = answer(session, checker, document, Display.PICTURE) if is_live else None
        picture, places = build.build(checker, document, result)
        graph["svg"] = svg.render(picture, params.width or None)
        graph["targets"] = [client.location(place) for place in places]
    if gap := gaps.gap(checker, document):
        file, offset = gap.where.document.file, gap.where.offset
        where = lsp.Location(client.uri(file.path), client.range(file, offset, offset))
        graph["notice"] = {"message": gap.message, "location": where}
    return {**graph, "bookmark": bookmark_of(session, subject)}


def bookmark_of(session: Session, subject: Subject) -> Json:
    path = subject.document.file.path
    mark = bookmarks.bookmark(subject.checker.project.sources[path], subject.document)
    return {"uri": session.client.uri(path), "name": mark.name, **asdict(mark)}


def subject_at(session: Session, params: ViewParams, kinds: Collection[str]) -> Subject | None:
    """The object of an earlier answer's `bookmark` or, without one, the one at the position."""
    here = session.here(params.text_document.uri, params.position, fully=True)
    if not (mark := params.bookmark):
        found = commands.objects_at(here, kinds) if here else []
        return Subject(here.checker, found[0]) if here and found else None
    if mark.kind not in kinds:
        return None
    return _in_file(here, mark) or _elsewhere(session, params.text_document.uri, mark)


def _in_file(here: Here | None, mark: Bookmark) -> Subject | None:
    document = here and bookmarks.in_file(here.source, mark)
    return Subject(here.checker, document) if here and document else None


def _elsewhere(session: Session, uri: str, mark: Bookmark) -> Subject | None:
    """A file stays in its project, but an untitled one may have been saved in any."""
    workspace, path = session.workspace, session.client.path(uri) or ""
    scopes = [workspace.scope_of(path)] if os.path.isabs(path) else workspace.scopes.values()
    found = [
        Subject(scope.checker, document)
        for scope in filter(None, scopes)
        for document in bookmarks.elsewhere(scope.project, mark)
    ]
    # Of several objects with this name, take the one whose file was opened last.
    opened = {path: order for order, path in enumerate(session.texts)}
    return max(found, key=lambda each: opened.get(each.document.file.path, -1), default=None)
