"""Carries out the server's commands. They need no code in the editor."""

import inspect
import os
from collections.abc import Callable
from typing import Any

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcInvalidParams

from huoban_lsp import markdown
from huoban_lsp.edits import new_run, proof
from huoban_lsp.edits.lock import lock
from huoban_lsp.edits.proof import Change
from huoban_lsp.findings import Fix, Refusal
from huoban_lsp.i18n import _, sentences
from huoban_lsp.ide import actions
from huoban_lsp.ide.offers import offers
from huoban_lsp.project.document import Document
from huoban_lsp.project.index import Standing
from huoban_lsp.rules.migration import migrate
from huoban_lsp.server import commands, editing, importing, parameters, views
from huoban_lsp.server.answers import Display, answer
from huoban_lsp.server.connection import Json
from huoban_lsp.server.routes import route
from huoban_lsp.server.session import Session
from huoban_lsp.server.views import Subject
from huoban_lsp.wording import code, codes, printable

EDITED = "huoban/edited"

_MOST_TOLD = 5


@route(lsp.WORKSPACE_EXECUTE_COMMAND)
def on_command(session: Session, params: Json) -> Any:
    name = params["command"]
    if name not in HANDLERS:
        raise JsonRpcInvalidParams(_("There is no command {name}.").format(name=name))
    arguments = params.get("arguments")
    if not (arguments and isinstance(arguments[0], str)):
        message = _("The command {name} needs the URI of a file.")
        raise JsonRpcInvalidParams(message.format(name=name))
    try:
        named = inspect.signature(HANDLERS[name]).bind(session, *arguments).arguments
    except TypeError as error:
        raise JsonRpcInvalidParams(f"{name}: {error}") from None
    parameters.require(dict(named), parameters.ARGUMENTS, "arguments")
    return HANDLERS[name](session, *arguments)


def _subject(
    session: Session, kind: str, uri: str, position: Json | None, name: str | None
) -> Subject:
    """The one object that a command is for, as it is on disk and in the buffers now."""
    here = session.here_to_edit({"textDocument": {"uri": uri}, "position": position})
    found = commands.objects_at(here, [kind], name) if here else []
    if here and len(found) == 1:
        return Subject(here.checker, found[0])
    if found:
        message = _("This file holds {objects}. Put the cursor in one of them.")
        raise Refusal(message.format(objects=codes(found)))
    raise Refusal(
        _("This file holds no {object}.").format(object=code(f"{kind}/{name}") if name else kind)
    )


def _show_preflight(
    session: Session, uri: str, position: Json | None = None, name: str | None = None
) -> Json:
    run = _subject(session, "Run", uri, position, name)
    found = views.preflight_of(session, run, has_buttons=False)
    _show_page(session, found["markdown"])
    return found


def _lock_run(
    session: Session, uri: str, position: Json | None = None, name: str | None = None
) -> None:
    checker, run = _subject(session, "Run", uri, position, name)
    result = lock(checker.project, run)
    if result.change.edits:
        _apply(session, session.client.edit([result.change]))
    if result.complaints:
        session.say(sentences(*result.complaints), is_warning=True)
    elif not result.change.edits:
        session.say(_("{run} is up to date.").format(run=code(run)))


def _mend_run(session: Session, uri: str, position: Json, name: str, key: str) -> None:
    """A button of the Preflight page. Its fix is found again, so that it fits today's text."""
    checker, run = _subject(session, "Run", uri, position, name)
    if not run.as_run.is_finished:
        for offer in offers(checker, answer(session, checker, run, Display.PAGE)).values():
            for button in offer.buttons:
                if button.document and button.fix and button.key == key:
                    _apply_fix(session, button.document, button.fix)
                    return
    raise Refusal(_("That fix no longer applies."))


def _apply_action(session: Session, uri: str, span: Json, title: str, namesakes: int) -> None:
    """A code action, for a client that takes only commands. It too is found again.

    `namesakes` is how many actions with the same title came before it.
    """
    found = editing.code_actions(session, {"textDocument": {"uri": uri}, "range": span}) or []
    for index, action in enumerate(action for action in found if action.title == title):
        if index == namesakes and action.edit:
            _apply(session, action.edit)
            return
    raise Refusal(_("That fix no longer applies."))


def _create_run(
    session: Session, uri: str, position: Json | None = None, name: str | None = None
) -> None:
    checker, flow = _subject(session, "Flow", uri, position, name)
    fix = new_run.create_run(checker.project, flow, in_new_file=session.client.creates_files)
    if fix is None:
        raise Refusal(_("This editor cannot create the file for a Run. Create it by hand."))
    _apply_fix(session, flow, fix)


def _relock_runs(
    session: Session, uri: str, position: Json | None = None, name: str | None = None
) -> None:
    checker, flow = _subject(session, "Flow", uri, position, name)
    changes = actions.relock(checker.project, actions.live_runs(checker.project, flow))
    _apply(session, session.client.edit(changes))


def _update_runs(
    session: Session, uri: str, position: Json | None = None, name: str | None = None
) -> None:
    checker, flow = _subject(session, "Flow", uri, position, name)
    _apply_and_tell(session, *actions.update(checker.project, flow))


def _migrate(session: Session, uri: str, *_place: object) -> None:
    here = session.here_to_edit({"textDocument": {"uri": uri}})
    if here is None or here.project.gaps:
        raise Refusal(_("Part of the project could not be read or checked."))
    project = here.project
    paths = [path for path in project.sources if project.standing(path) is not Standing.BORROWED]
    result = migrate(here.checker, paths)
    left = [f"{os.path.basename(file.path)}: {finding.message}" for file, finding in result.left]
    _apply_and_tell(session, result.changes, left)


def _apply_and_tell(session: Session, changes: list[Change], left: list[str]) -> None:
    """`left` is what still needs a person. Problems has all of it."""
    if changes:
        _apply(session, session.client.edit(changes))
    if left:
        more = ["…"] if len(left) > _MOST_TOLD else []
        session.say(sentences(*left[:_MOST_TOLD], *more), is_warning=True)


def _apply_fix(session: Session, document: Document, fix: Fix) -> None:
    """Shows the result too."""
    client, file = session.client, document.file
    edit = client.edit([proof.approve_fix([document], fix)], fix.create)
    if fix.create:
        uri, selection = client.uri(fix.create.path), None
    else:
        start = min(change.start for change in fix.edits)
        uri, selection = client.uri(file.path), client.range(file, start, start)

    def show() -> None:
        # The extension keeps the file from covering a view, and tidies up a new one.
        if commands.is_our_extension(session):
            session.connection.notify(EDITED, {"uri": uri, "range": selection})
        else:
            _show(session, uri, selection)

    _apply(session, edit, show)


def _apply(
    session: Session, edit: lsp.WorkspaceEdit, then: Callable[[], None] = lambda: None
) -> None:
    if not session.client.applies_edits:
        raise Refusal(_("This editor takes no edits from a command. Use the code action instead."))

    def applied(reply: Json | None) -> None:
        if reply and reply.get("applied"):
            then()

    session.connection.send_request(
        lsp.WORKSPACE_APPLY_EDIT, lsp.ApplyWorkspaceEditParams(edit), applied
    )


def _show(session: Session, uri: str, selection: Json | lsp.Range | None = None) -> None:
    if session.client.can("window.showDocument.support"):
        params = {"uri": uri, "takeFocus": True, **({"selection": selection} if selection else {})}
        session.connection.send_request(lsp.WINDOW_SHOW_DOCUMENT, params)


def _show_locations(session: Session, _uri: str, _position: Json, locations: list[Json]) -> None:
    choices = {
        f"{session.client.path(at['uri'])}:{at['range']['start']['line'] + 1}": at
        for at in locations[:30]
    }

    def go(title: str) -> None:
        _show(session, choices[title]["uri"], choices[title]["range"])

    if choices and not session.client.can("window.showDocument.support"):
        session.say("\n".join(map(printable, choices)))
    elif len(choices) == 1:
        go(next(iter(choices)))
    elif choices:
        session.choose(_("Go to"), choices, go)


def _show_page(session: Session, page: str) -> None:
    """LSP can show only files, so the page goes into a private folder that ends with the server."""
    if not session.client.can("window.showDocument.support"):
        session.say(markdown.unmarked(page))
        return
    import tempfile

    folder = session.cleanups.enter_context(tempfile.TemporaryDirectory(prefix="huoban-lsp-"))
    path = os.path.join(folder, "preflight.md")
    with open(path, "w", encoding="utf-8") as file:
        file.write(page)
    _show(session, session.client.uri(path))


HANDLERS: dict[str, Callable[..., Any]] = {
    commands.SHOW_PREFLIGHT: _show_preflight,
    commands.SHOW_LOCATIONS: _show_locations,
    commands.CREATE_RUN: _create_run,
    commands.LOCK_RUN: _lock_run,
    commands.RELOCK_RUNS: _relock_runs,
    commands.UPDATE_RUNS: _update_runs,
    commands.MIGRATE: _migrate,
    commands.MEND_RUN: _mend_run,
    commands.APPLY_ACTION: _apply_action,
    importing.IMPORT_PATH: importing.import_path,
    importing.IMPORT_PROVIDER: importing.import_provider,
}
