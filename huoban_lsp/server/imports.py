"""Import of skills and rule files. The importer is loaded only when it is first used."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import attrs
from lsprotocol import types as lsp

from huoban_lsp.findings import NewFile, Refusal
from huoban_lsp.i18n import _, sentences
from huoban_lsp.project.document import Document
from huoban_lsp.rules.capabilities import UNPROVIDED_CAPABILITY
from huoban_lsp.server import commands
from huoban_lsp.server.commands import ObjectArguments
from huoban_lsp.server.connection import Json
from huoban_lsp.server.diagnostics import diagnostic
from huoban_lsp.server.edit_queue import Job
from huoban_lsp.server.new_objects import scope_near
from huoban_lsp.server.routes import command, route
from huoban_lsp.server.session import Here, Session
from huoban_lsp.text import Span, line_end, line_start
from huoban_lsp.wording import code, plain, printable
from huoban_lsp.workspace.scope import Scope

if TYPE_CHECKING:
    from huoban_lsp.importing.importer import Importer

IMPORT_PATH = "huoban.importPath"
IMPORT_PROVIDER = "huoban.importProvider"

_MOST_CHOICES = 30


@attrs.frozen
class ImportParams:
    """`near` is a file or a folder of the project to import into."""

    near: str
    sources: list[str] = attrs.Factory(list)
    capability: str | None = None


@attrs.frozen
class ProviderArguments:
    uri: str
    position: lsp.Position
    capability: str


class _Plan(NamedTuple):
    files: list[NewFile]
    summary: str
    notes: list[str]
    has_flow: bool


def provider_actions(
    session: Session, here: Here, document: Document, span: Span
) -> Iterator[lsp.CodeAction]:
    """An import action for each capability on the lines of `span` that nothing provides."""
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


@route("huoban/importable", ImportParams)
def on_importable(session: Session, params: ImportParams) -> list[str]:
    """The sources in the project of `near` that are not imported. With a `capability`, skills."""
    scope = _scope(session, params.near)
    found = _importer(scope, None).not_imported(skills_only=bool(params.capability))
    return [session.client.uri(path) for path in found]


@route("huoban/import", ImportParams)
def on_import(session: Session, params: ImportParams) -> Json:
    """The files to create in the project of `near`. Nothing is written here."""
    plan = _plan(session, params)
    files = [{"uri": session.client.uri(file.path), "text": file.text} for file in plan.files]
    return {
        "files": files,
        "summary": plain(plan.summary),
        "notes": plan.notes,
        "hasFlow": plan.has_flow,
    }


def _plan(session: Session, params: ImportParams) -> _Plan:
    from huoban_lsp.importing.results import summary

    client, scope = session.client, _scope(session, params.near)
    importer = _importer(scope, params.capability)
    for uri in params.sources:
        path = client.path(uri, follow_link=False)
        if not (path and os.path.isabs(path)):
            raise Refusal(_("Save the file first."))
        importer.add_path(path)
    results = importer.results
    files = [made.file for result in results for made in result.created]
    notes = [printable(f"{_shown(scope, r.source)}: {r.note}") for r in results if r.note]
    return _Plan(files, sentences(*summary(results)), notes, bool(scope.project.names("Flow")))


@command(IMPORT_PATH, ObjectArguments)
def import_path(session: Session, arguments: ObjectArguments) -> None:
    """For editors that do not have our extension."""
    _create(session, _plan(session, ImportParams(arguments.uri, [arguments.uri])))


@command(IMPORT_PROVIDER, ProviderArguments)
def import_provider(session: Session, arguments: ProviderArguments) -> None:
    """LSP has no file dialog, so the choice is among the project's own skills."""
    uri, capability = arguments.uri, arguments.capability
    scope = _scope(session, uri)
    found = _importer(scope, None).not_imported(skills_only=True)
    choices = {_shown(scope, path): session.client.uri(path) for path in found[:_MOST_CHOICES]}
    if not choices:
        raise Refusal(_("The project has no SKILL.md that is not imported yet."))

    def chosen(title: str) -> None:
        params = ImportParams(uri, [choices[title]], capability)
        job = Job(params, lambda: _create(session, _plan(session, params)))
        session.edits.run_and_report(job)

    question = _("Which skill provides {capability}?").format(capability=code(capability))
    session.choose(question, choices, chosen)


def _scope(session: Session, uri: str) -> Scope:
    """The scope of a file or a folder. Refuses one that could not be read completely."""
    scope = scope_near(session, uri)
    if not (scope and scope.root):
        raise Refusal(_("Open a folder to import into."))
    scope.require_settings()
    for gap, why in scope.gaps().items():
        raise Refusal(printable(f"{_shown(scope, gap)}: {why}"))
    return scope


def _importer(scope: Scope, capability: str | None) -> "Importer":
    from huoban_lsp.importing.destination import Destination
    from huoban_lsp.importing.importer import Importer

    return Importer(scope.project, Destination(scope), capability)


def _shown(scope: Scope, path: str) -> str:
    return path.removeprefix(scope.root + os.sep).replace(os.sep, "/")


def _create(session: Session, plan: _Plan) -> None:
    def report() -> None:
        notes = plan.notes[:_MOST_CHOICES]
        session.say("\n".join([plan.summary, *notes]), is_warning=bool(notes))

    if not plan.files:
        report()
    elif session.client.creates_files and session.client.applies_edits:
        session.edits.apply(session.client.edit([], *plan.files), report)
    else:
        raise Refusal(_("This editor cannot create files. Run `huoban-lsp import` instead."))
