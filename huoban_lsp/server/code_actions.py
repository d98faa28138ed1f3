"""Code actions: quick fixes, fix all, and the actions on a whole object."""

import contextlib
import os
from collections.abc import Iterator, Sequence

from lsprotocol import types as lsp

from huoban_lsp.edits import new_run, proof
from huoban_lsp.edits.autofix import Autofix
from huoban_lsp.edits.derive_policy import derived_policy
from huoban_lsp.edits.migration import is_earlier_form
from huoban_lsp.findings import Fix, Refusal
from huoban_lsp.i18n import _, ngettext
from huoban_lsp.ide import actions, preflight_buttons
from huoban_lsp.ide.command_ids import CommandId
from huoban_lsp.project.document import Document
from huoban_lsp.project.resolve import is_record
from huoban_lsp.rules.sources import SOURCE_CHANGED
from huoban_lsp.server import commands, imports, lenses
from huoban_lsp.server.diagnostics import diagnostic
from huoban_lsp.server.new_objects import free_path
from huoban_lsp.server.routes import route
from huoban_lsp.server.session import Here, Session
from huoban_lsp.text import Span
from huoban_lsp.wording import code
from huoban_lsp.workspace import disk

QUICK_FIX = lsp.CodeActionKind.QuickFix
FIX_ALL = lsp.CodeActionKind.SourceFixAll
REFACTOR = lsp.CodeActionKind.Refactor

# Editors ask for actions at every move of the cursor. For more Runs, the edits wait for a click.
_MOST_EAGER_RUNS = 20


@route(lsp.TEXT_DOCUMENT_CODE_ACTION, options=lsp.CodeActionOptions([QUICK_FIX, REFACTOR, FIX_ALL]))
def on_code_actions(
    session: Session, params: lsp.CodeActionParams
) -> Sequence[lsp.CodeAction | lsp.Command] | None:
    client, found = session.client, code_actions(session, params)
    if found is None:
        return None
    # Editors ask again after a change.
    found = [action for action in found if not action.edit or session.edits.fits(action.edit)]
    if not client.applies_edits:
        # An action with no edit has a command that would send one.
        return [action for action in found if action.edit and client.takes_actions]
    if client.takes_actions:
        return found
    place = [params.text_document.uri, params.range]
    listed = []
    for index, action in enumerate(found):
        namesakes = sum(earlier.title == action.title for earlier in found[:index])
        arguments = [*place, action.title, namesakes]
        apply = lsp.Command(action.title, CommandId.APPLY_ACTION, arguments=arguments)
        listed.append(action.command if action.command and not action.edit else apply)
    return listed


def code_actions(session: Session, params: lsp.CodeActionParams) -> list[lsp.CodeAction] | None:
    """Editors ask at each cursor move, so a large project is reread only if there is an edit."""
    here = session.here(params.text_document.uri)
    if here and session.is_ready and session.workspace.is_large:
        found = _actions(session, here, params)
        if not any(map(_changes_a_file, found)):
            return found
    if here and session.is_ready:
        here = session.here_to_edit(params.text_document.uri)
    return _actions(session, here, params) if here else None


def _changes_a_file(action: lsp.CodeAction) -> bool:
    """An action that creates a file changes no other but the open one."""
    steps = action.edit and action.edit.document_changes
    return action.edit is not None and not (steps and isinstance(steps[0], lsp.CreateFile))


def _actions(session: Session, here: Here, params: lsp.CodeActionParams) -> list[lsp.CodeAction]:
    client = session.client
    # Until the first scan ends, a fix could be for a name that is only not read yet.
    is_ready = session.is_ready
    only = params.context.only

    def is_wanted(kind: str) -> bool:
        return not only or any(f"{kind}.".startswith(f"{asked}.") for asked in only)

    span = client.span(here.file, params.range)
    found: list[lsp.CodeAction] = []
    for document in here.source.documents if is_ready and is_wanted(QUICK_FIX.value) else ():
        if document.tree.start <= span.end and span.start <= document.tree.end:
            found += _quick_fixes(session, here, document, span)
    at_cursor = here.source.document_at(span.start)
    if at_cursor and is_ready and is_wanted(REFACTOR.value):
        offered = {action.title for action in found}
        found += (a for a in _object_actions(session, here, at_cursor) if a.title not in offered)
    if is_wanted(FIX_ALL.value) and (change := Autofix(here.checker, here.source).change).edits:
        title = _("Fix all that has one possible meaning")
        found.append(lsp.CodeAction(title, FIX_ALL, edit=client.edit([change])))
    return found


def _showing(session: Session, fix: Fix) -> lsp.Command | None:
    """Has the extension open the file that a fix creates, after its edit."""
    if not (fix.create and commands.is_our_extension(session)):
        return None
    # No arguments: VS Code may drop an action's arguments while it applies the edit.
    return lsp.Command(fix.title, CommandId.SHOW_NEW_FILE)


def _quick_fixes(
    session: Session, here: Here, document: Document, span: Span
) -> Iterator[lsp.CodeAction]:
    """Every way to mend a finding comes before the ways to ignore it."""
    offered = actions.quick_fixes(here.checker, document, span)
    usable = [quick for quick in offered if session.client.creates_files or not quick.fix.create]
    yield from (_action(session, here, quick) for quick in usable if not quick.is_suppression)
    yield from imports.provider_actions(session, here, document, span)
    changed = next((q.finding for q in offered if q.finding.rule == SOURCE_CHANGED), None)
    if changed and (review := lenses.review_command(session, here, document)):
        shown = [diagnostic(session.client, here.project, here.file, changed)]
        yield lsp.CodeAction(review.title, QUICK_FIX, diagnostics=shown, command=review)
    if earlier := next((q.finding for q in offered if is_earlier_form(here.file, q.finding)), None):
        title = _("Migrate the whole project")
        command = commands.command(session, title, CommandId.MIGRATE, document)
        # VS Code lists an action with no diagnostic after all those that have one.
        shown = [diagnostic(session.client, here.project, here.file, earlier)]
        yield lsp.CodeAction(title, QUICK_FIX, diagnostics=shown, command=command)
    yield from (_action(session, here, quick) for quick in usable if quick.is_suppression)


def _action(session: Session, here: Here, quick: actions.QuickFix) -> lsp.CodeAction:
    client, fix = session.client, quick.fix
    edit = client.edit(quick.changes(here.project), fix.create)
    action = lsp.CodeAction(fix.title, QUICK_FIX, edit=edit, command=_showing(session, fix))
    action.diagnostics = [diagnostic(client, here.project, here.file, quick.finding)]
    if quick.is_preferred and client.can("text_document.code_action.is_preferred_support"):
        action.is_preferred = True
    return action


def _object_actions(session: Session, here: Here, document: Document) -> Iterator[lsp.CodeAction]:
    client, project = session.client, here.project
    if document.kind == "Run" and not is_record(project, document):
        if changes := actions.relock(project, [document]):
            yield lsp.CodeAction(
                preflight_buttons.lock_title(document), REFACTOR, edit=client.edit(changes)
            )
    if review := lenses.review_command(session, here, document):
        yield lsp.CodeAction(review.title, REFACTOR, command=review)
    if document.kind == "Profile" and project.root and client.creates_files:
        for new in _profile_fixes(session, here, document):
            edit = client.edit([], new.create)
            yield lsp.CodeAction(new.title, REFACTOR, edit=edit, command=_showing(session, new))
    if document.kind != "Flow":
        return
    if fix := new_run.create_run(project, document, in_new_file=client.creates_files):
        with contextlib.suppress(Refusal):
            edit = client.edit([proof.approve_fix([document], fix)], fix.create)
            yield lsp.CodeAction(fix.title, REFACTOR, edit=edit, command=_showing(session, fix))
    if behind := actions.runs_to_update(project, document):
        title = actions.update_title(behind)
        command = commands.command(session, title, CommandId.UPDATE_RUNS, document, document.name)
        yield lsp.CodeAction(title, REFACTOR, command=command)
    if outdated := actions.outdated_runs(project, document):
        title = ngettext(
            "Re-lock {count} unfinished Run of this Flow",
            "Re-lock {count} unfinished Runs of this Flow",
            len(outdated),
        ).format(count=len(outdated))
        if len(outdated) > _MOST_EAGER_RUNS:
            command = commands.command(
                session, title, CommandId.RELOCK_RUNS, document, document.name
            )
            yield lsp.CodeAction(title, REFACTOR, command=command)
        elif changes := actions.relock(project, outdated):
            yield lsp.CodeAction(title, REFACTOR, edit=client.edit(changes))


def _profile_fixes(session: Session, here: Here, profile: Document) -> Iterator[Fix]:
    """What `derive policy` and `export` write, unless the project has it already."""
    project, scope = here.project, session.workspace.scope_of(profile.file.path)
    with contextlib.suppress(Refusal):
        policy = derived_policy(profile)
        name = policy["metadata"]["name"]
        if scope and not project.objects("Policy", name):
            title = _("Derive a Policy from {profile}").format(profile=code(profile))
            yield Fix(title, create=proof.new_file(free_path(scope, "Policy", name), policy))
    path = os.path.join(project.root, "AGENTS.md")
    if not disk.is_listed(path):
        # This brings in markdown-it, which is slow to import.
        from huoban_lsp.edits.export_profile import exported

        with contextlib.suppress(Refusal):
            title = _("Export {profile} to AGENTS.md").format(profile=code(profile))
            yield Fix(title, create=exported(profile, path))
