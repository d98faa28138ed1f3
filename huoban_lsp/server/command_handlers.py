"""Handlers of the server's commands, which work in any editor."""

import os

import attrs
from lsprotocol import types as lsp

from huoban_lsp import markdown
from huoban_lsp.edits import new_run, proof
from huoban_lsp.edits.lock import left_behind, lock
from huoban_lsp.edits.migration import migrate
from huoban_lsp.edits.proof import Change
from huoban_lsp.findings import Fix, Refusal
from huoban_lsp.i18n import _, sentences
from huoban_lsp.ide import actions
from huoban_lsp.ide.command_ids import CommandId
from huoban_lsp.ide.preflight_buttons import first_placeholder, help_by_check
from huoban_lsp.project.document import Document, Place
from huoban_lsp.project.index import Standing
from huoban_lsp.protocol.damaged_runs import require_readable
from huoban_lsp.server import code_actions, commands, views
from huoban_lsp.server.commands import ObjectArguments
from huoban_lsp.server.connection import Json
from huoban_lsp.server.preflight_displays import Display, answer
from huoban_lsp.server.routes import command
from huoban_lsp.server.session import Session
from huoban_lsp.server.views import Subject
from huoban_lsp.wording import code, codes, printable

EDITED = "huoban/edited"
LOCKED = "huoban/locked"

_MOST_TOLD = 5


@attrs.define
class FixArguments(ObjectArguments):
    key: str = ""


@attrs.frozen
class ActionArguments:
    """`namesakes` is how many actions with the same title came before this one."""

    uri: str
    range: lsp.Range
    title: str
    namesakes: int


@attrs.frozen
class LocationsArguments:
    uri: str
    position: lsp.Position
    locations: list[lsp.Location]


def _subject(session: Session, kind: str, arguments: ObjectArguments) -> Subject:
    """The one object that a command is for, as it is on disk and in the buffers now."""
    here, name = session.here_to_edit(arguments.uri, arguments.position), arguments.name
    found = commands.objects_at(here, [kind], name) if here else []
    if here and len(found) == 1:
        # The command may be run again later, when another object is at its position.
        arguments.name = found[0].name or None
        return Subject(here.checker, found[0])
    if found:
        message = _("This file holds {objects}. Put the cursor in one of them.")
        raise Refusal(message.format(objects=codes(found)))
    raise Refusal(
        _("This file holds no {object}.").format(object=code(f"{kind}/{name}") if name else kind)
    )


@command(CommandId.SHOW_PREFLIGHT, ObjectArguments)
def _show_preflight(session: Session, arguments: ObjectArguments) -> Json:
    run = _subject(session, "Run", arguments)
    found = views.preflight_of(session, run, has_buttons=False)
    show_page(session, found["markdown"], "preflight.md")
    return found


@command(CommandId.LOCK_RUN, ObjectArguments)
def _lock_run(session: Session, arguments: ObjectArguments) -> None:
    checker, run = _subject(session, "Run", arguments)
    if not run.as_run.is_finished and (placeholder := first_placeholder(checker.project, run)):
        _lead_to_placeholder(session, run, placeholder)
        return

    def announce() -> None:
        if commands.is_our_extension(session):
            session.connection.protocol.notify(LOCKED, {})

    result = lock(checker.project, run)
    if result.change.edits:
        session.edits.apply(session.client.edit([result.change]), announce)
    stale = [line for _run, line in left_behind(checker.project, [result])]
    if left := [*result.complaints, *stale[:_MOST_TOLD]]:
        session.say(sentences(*left), is_warning=True)
    elif not result.change.edits:
        session.say(_("{run} is up to date.").format(run=code(run)))


def _lead_to_placeholder(session: Session, run: Document, placeholder: Place) -> None:
    where = session.client.location(placeholder)
    place = f"{os.path.basename(placeholder.document.file.path)}:{where.range.start.line + 1}"
    message = _("{run} cannot be locked, since {place} has a placeholder that is not filled in.")
    message = message.format(run=code(run), place=code(place))
    if not session.client.can("window.show_document.support"):
        raise Refusal(message)
    choices = [_("Go to the placeholder")]
    session.choose(message, choices, lambda _choice: _show(session, where.uri, where.range))


@command(CommandId.MEND_RUN, FixArguments)
def _mend_run(session: Session, arguments: FixArguments) -> None:
    """A button of the Preflight page. Its fix is found again, so that it fits today's text."""
    checker, run = _subject(session, "Run", arguments)
    if not run.as_run.is_finished:
        for offer in help_by_check(checker, answer(session, checker, run, Display.PAGE)).values():
            for button in offer.buttons:
                if button.document and button.fix and button.key == arguments.key:
                    _apply_fix(session, button.document, button.fix)
                    return
    raise Refusal(_("That fix no longer applies."))


@command(CommandId.APPLY_ACTION, ActionArguments)
def _apply_action(session: Session, arguments: ActionArguments) -> None:
    """A code action, for a client that takes only commands. It is computed again."""
    file = lsp.TextDocumentIdentifier(arguments.uri)
    params = lsp.CodeActionParams(file, arguments.range, lsp.CodeActionContext([]))
    found = code_actions.code_actions(session, params) or []
    for index, action in enumerate(action for action in found if action.title == arguments.title):
        if index == arguments.namesakes and action.edit:
            session.edits.apply(action.edit)
            return
    raise Refusal(_("That fix no longer applies."))


@command(CommandId.CREATE_RUN, ObjectArguments)
def _create_run(session: Session, arguments: ObjectArguments) -> None:
    checker, flow = _subject(session, "Flow", arguments)
    fix = new_run.create_run(checker.project, flow, in_new_file=session.client.creates_files)
    if fix is None:
        raise Refusal(_("This editor cannot create the file for a Run. Create it by hand."))
    _apply_fix(session, flow, fix)


@command(CommandId.RELOCK_RUNS, ObjectArguments)
def _relock_runs(session: Session, arguments: ObjectArguments) -> None:
    checker, flow = _subject(session, "Flow", arguments)
    _apply_and_tell(session, *actions.lock_all(checker.project, flow, update=False))


@command(CommandId.UPDATE_RUNS, ObjectArguments)
def _update_runs(session: Session, arguments: ObjectArguments) -> None:
    checker, flow = _subject(session, "Flow", arguments)
    _apply_and_tell(session, *actions.lock_all(checker.project, flow, update=True))


@command(CommandId.MIGRATE, ObjectArguments)
def _migrate(session: Session, arguments: ObjectArguments) -> None:
    here = session.here_to_edit(arguments.uri)
    if here is None:
        raise Refusal(_("Part of the project could not be read or checked."))
    project = here.project
    require_readable(project, project.gaps)
    # Like the command line, this leaves an ignored file alone unless it is the one asked about.
    paths = project.paths_of(Standing.OWN)
    paths += [here.file.path] if project.standing(here.file.path) is Standing.NAMED else []
    result = migrate(here.checker, paths)
    left = [f"{os.path.basename(file.path)}: {finding.message}" for file, finding in result.left]
    _apply_and_tell(session, result.changes, left)


def _apply_and_tell(session: Session, changes: list[Change], left: list[str]) -> None:
    """`left` is what must be done by hand. It is cut short, since diagnostics show it too."""
    if changes:
        session.edits.apply(session.client.edit(changes))
    if left:
        more = ["…"] if len(left) > _MOST_TOLD else []
        session.say(sentences(*left[:_MOST_TOLD], *more), is_warning=True)


def _apply_fix(session: Session, document: Document, fix: Fix) -> None:
    """Sends the fix's edit, and then shows the place that it changed."""
    client, file = session.client, document.file
    edit = client.edit([proof.approve_fix([document], fix)], fix.create)
    if fix.create:
        uri, selection = client.uri(fix.create.path), None
    else:
        start = min(change.start for change in fix.edits)
        uri, selection = client.uri(file.path), client.range(file, start, start)
    session.edits.apply(edit, lambda: _show(session, uri, selection))


def _show(session: Session, uri: str, selection: lsp.Range | None = None) -> None:
    # The extension keeps the file from covering a view, and tidies up a new one.
    if commands.is_our_extension(session):
        session.connection.protocol.notify(EDITED, {"uri": uri, "range": selection})
    elif session.client.can("window.show_document.support"):
        params = lsp.ShowDocumentParams(uri, take_focus=True, selection=selection)
        session.connection.window_show_document(params)


@command(CommandId.SHOW_LOCATIONS, LocationsArguments)
def _show_locations(session: Session, arguments: LocationsArguments) -> None:
    choices = {
        f"{session.client.path(at.uri)}:{at.range.start.line + 1}": at
        for at in arguments.locations[:30]
    }

    def go(title: str) -> None:
        _show(session, choices[title].uri, choices[title].range)

    if choices and not session.client.can("window.show_document.support"):
        session.say("\n".join(map(printable, choices)))
    elif len(choices) == 1:
        go(next(iter(choices)))
    elif choices:
        session.choose(_("Go to"), choices, go)


def show_page(session: Session, page: str, name: str) -> None:
    """LSP can show only files, so the page goes into a private folder that ends with the server."""
    if not session.client.can("window.show_document.support"):
        session.say(markdown.unmarked(page))
        return
    import tempfile

    folder = session.cleanups.enter_context(tempfile.TemporaryDirectory(prefix="huoban-lsp-"))
    path = os.path.join(folder, name)
    with open(path, "w", encoding="utf-8") as file:
        file.write(page)
    _show(session, session.client.uri(path))
