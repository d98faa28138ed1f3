"""Import in the editor. The core of it is loaded only when it is first used."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from lsprotocol import types as lsp

from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _, sentences
from huoban_lsp.project.document import Document
from huoban_lsp.rules.references import UNPROVIDED_CAPABILITY
from huoban_lsp.server import commands
from huoban_lsp.server.connection import Json
from huoban_lsp.server.diagnostics import diagnostic
from huoban_lsp.server.routes import route
from huoban_lsp.server.session import Here, Session
from huoban_lsp.text import Span, line_end, line_start
from huoban_lsp.wording import code, printable
from huoban_lsp.workspace.scope import Scope

if TYPE_CHECKING:
    from huoban_lsp.importing.importer import Importer

IMPORT_PATH = "huoban.importPath"
IMPORT_PROVIDER = "huoban.importProvider"

_MOST_CHOICES = 30


def provider_actions(
    session: Session, here: Here, document: Document, span: Span
) -> Iterator[lsp.CodeAction]:
    """For each capability on the lines of `span` that nothing provides."""
    text, client = here.file.text, session.client
    start, end = line_start(text, span.start), line_end(text, span.end)
    for finding in here.checker.shown(document) if here.project.root else ():
        if finding.rule == UNPROVIDED_CAPABILITY and start <= finding.start <= end:
            if name := document.name_at(finding.start):
                title = _("Import a skill that provides {capability}…")
                title = title.format(capability=code(name.text))
                yield lsp.CodeAction(
                    title,
                    lsp.CodeActionKind.QuickFix,
                    diagnostics=[diagnostic(client, here.project, here.file, finding)],
                    command=commands.command(session, title, IMPORT_PROVIDER, document, name.text),
                )


@route("huoban/importable")
def on_importable(session: Session, params: Json) -> list[str]:
    """The sources in the project of `near` that are not imported. With a `capability`, skills."""
    scope = _scope(session, params["near"])
    found = _importer(scope, None).not_imported(skills_only=bool(params.get("capability")))
    return [session.client.uri(path) for path in found]


@route("huoban/import")
def on_import(session: Session, params: Json) -> Json:
    """The files to create in the project of `near`. Nothing is written here."""
    from huoban_lsp.importing.results import summary

    client, scope = session.client, _scope(session, params["near"])
    importer = _importer(scope, params.get("capability"))
    for uri in params["sources"]:
        path = client.path(uri, follow_link=False)
        if not (path and os.path.isabs(path)):
            raise Refusal(_("Save the file first."))
        importer.add_path(path)
    results = importer.results
    files = [made.file for result in results for made in result.created]
    return {
        "files": [{"uri": client.uri(file.path), "text": file.text} for file in files],
        "summary": sentences(*summary(results)),
        "notes": [printable(f"{_shown(scope, r.source)}: {r.note}") for r in results if r.note],
    }


def import_path(session: Session, uri: str) -> None:
    """A command for editors that have no code of ours."""
    _create(session, on_import(session, {"near": uri, "sources": [uri]}))


def import_provider(session: Session, uri: str, _position: Json, capability: str) -> None:
    """LSP has no file dialog, so the choice is among the project's own skills."""
    scope = _scope(session, uri)
    found = _importer(scope, None).not_imported(skills_only=True)
    choices = {_shown(scope, path): session.client.uri(path) for path in found[:_MOST_CHOICES]}
    if not choices:
        raise Refusal(_("The project has no SKILL.md that is not imported yet."))

    def chosen(title: str) -> None:
        params = {"near": uri, "sources": [choices[title]], "capability": capability}
        try:
            _create(session, on_import(session, params))
        except Refusal as refusal:
            session.say(str(refusal), is_warning=True)

    question = _("Which skill provides {capability}?").format(capability=code(capability))
    session.choose(question, choices, chosen)


def _scope(session: Session, uri: str) -> Scope:
    """That of a file or a folder, as it is on disk and in the buffers now."""
    workspace = session.workspace
    session.parse_buffers()
    workspace.refresh()
    path = session.client.path(uri, follow_link=False) or ""
    # `scope_of` takes a file, and a folder may be a project's root.
    scope = workspace.scope_of(os.path.join(path, "") if os.path.isdir(path) else path)
    scope = scope or workspace.scope_of("")
    if not (scope and scope.root):
        raise Refusal(_("Open a folder to import into."))
    for gap, why in scope.gaps().items():
        raise Refusal(printable(f"{_shown(scope, gap)}: {why}"))
    return scope


def _importer(scope: Scope, capability: str | None) -> "Importer":
    from huoban_lsp.importing.destination import Destination
    from huoban_lsp.importing.importer import Importer

    return Importer(scope.project, Destination(scope), capability)


def _shown(scope: Scope, path: str) -> str:
    return path.removeprefix(scope.root + os.sep).replace(os.sep, "/")


def _create(session: Session, planned: Json) -> None:
    def done(reply: Json | None) -> None:
        if reply and reply.get("applied"):
            notes = planned["notes"][:_MOST_CHOICES]
            session.say("\n".join([planned["summary"], *notes]), is_warning=bool(notes))

    if not planned["files"]:
        done({"applied": True})
        return
    if not (session.client.creates_files and session.client.can("workspace.applyEdit")):
        raise Refusal(_("This editor cannot create files. Run `huoban-lsp import` instead."))
    start = lsp.Range(lsp.Position(0, 0), lsp.Position(0, 0))
    steps: list[Any] = []
    for file in planned["files"]:
        document = {"uri": file["uri"], "version": None}
        steps.append(lsp.CreateFile(file["uri"]))
        steps.append({"textDocument": document, "edits": [lsp.TextEdit(start, file["text"])]})
    edit = lsp.ApplyWorkspaceEditParams(lsp.WorkspaceEdit(document_changes=steps))
    session.connection.send_request(lsp.WORKSPACE_APPLY_EDIT, edit, done)
