"""Lenses, their commands, and the pictures and pages that a client can ask for."""

import os
from collections.abc import Collection
from typing import Any

from lsprotocol import types as lsp

from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _
from huoban_lsp.ide import actions, annotations, new_run
from huoban_lsp.ide.preflight_page import page
from huoban_lsp.model import gate
from huoban_lsp.model.document import Document, Place
from huoban_lsp.model.resolve import flow_of
from huoban_lsp.runs import details
from huoban_lsp.runs.preflight import preflight
from huoban_lsp.server.routes import route
from huoban_lsp.server.session import Here, Session
from huoban_lsp.server.wire import Json

SHOW_PREFLIGHT = "huoban.showPreflight"
SHOW_LOCATIONS = "huoban.showLocations"
CREATE_RUN = "huoban.createRun"
RELOCK_RUNS = "huoban.relockRuns"
COMMANDS = [SHOW_PREFLIGHT, SHOW_LOCATIONS, CREATE_RUN, RELOCK_RUNS]


def command(session: Session, title: str, name: str, document: Document, *more: Any) -> lsp.Command:
    where = session.client.location(Place(document, document.name_node))
    return lsp.Command(title, name, arguments=[where.uri, where.range.start, *more])


def _object(here: Here | None, kinds: Collection[str]) -> Document | None:
    """The object at the position or, failing that, the file's first of these kinds."""
    documents = [here.document, *here.source.documents] if here else []
    return next((d for d in documents if d and d.kind in kinds), None)


@route(lsp.TEXT_DOCUMENT_CODE_LENS)
def on_lenses(session: Session, params: Json) -> list[lsp.CodeLens] | None:
    here, client = session.here(params), session.client
    if not (here and session.is_ready):
        return None
    lenses = []
    for document in here.source.documents:
        if lens := annotations.lens(here.checker, document):
            if lens.places is None:
                action = command(session, lens.title, SHOW_PREFLIGHT, document)
            else:
                places = [client.location(place) for place in lens.places]
                action = command(session, lens.title, SHOW_LOCATIONS, document, places)
            top = document.root.label
            lenses.append(lsp.CodeLens(client.range(here.file, top.start, top.end), action))
    return lenses


@route("huoban/preflight")
def on_preflight(session: Session, params: Json) -> Json | None:
    here = session.here(params, fully=True)
    if not (here and (run := _object(here, ["Run"]))):
        return None
    result = preflight(here.checker, run)
    return {
        "title": f"{run.name} · {details.verdict(result)}",
        "markdown": page(result, session.client.uri),
    }


@route("huoban/graph")
def on_graph(session: Session, params: Json) -> Json | None:
    from huoban_lsp.runs.graph import build, svg

    here = session.here(params)
    document = _object(here, ["Flow", "Run"])
    if not (here and document and flow_of(here.project, document, any_generation=True)):
        return None
    picture, places = build.build(here.checker, document)
    targets = [session.client.location(place) for place in places]
    return {"title": str(document), "svg": svg.render(picture), "targets": targets}


@route("huoban/flows")
def on_flows(session: Session, _params: Json) -> list[Json]:
    session.catch_up(fully=True)
    projects = (scope.project for scope in session.workspace.scopes.values())
    flows = {flow: None for p in projects for flow in p.of_kind("Flow") if not p.is_borrowed(flow)}
    return [
        {"name": flow.name, "uri": where.uri, "position": where.range.start}
        for flow in sorted(flows, key=lambda flow: flow.name)
        for where in [session.client.location(Place(flow, flow.name_node))]
    ]


@route(lsp.WORKSPACE_EXECUTE_COMMAND)
def on_command(session: Session, params: Json) -> Json | None:
    name = params["command"]
    if name not in COMMANDS:
        raise Refusal(_("There is no command {name}.").format(name=name))
    uri, position, *more = params["arguments"]
    at = {"textDocument": {"uri": uri}, "position": position}
    if name == SHOW_LOCATIONS:
        _show_locations(session, more[0])
    elif name == SHOW_PREFLIGHT:
        found: Json | None = on_preflight(session, at)
        if found:
            _show_page(session, found)
        return found
    else:
        here = session.here_to_edit(at)
        if here and (flow := _object(here, ["Flow"])):
            (_create_run if name == CREATE_RUN else _relock_runs)(session, here, flow)
    return None


def _apply(session: Session, edit: lsp.WorkspaceEdit, then_show: str | None = None) -> None:
    def applied(answer: Json | None) -> None:
        if answer and answer.get("applied") and then_show:
            _show(session, then_show)

    session.wire.send_request(lsp.WORKSPACE_APPLY_EDIT, lsp.ApplyWorkspaceEditParams(edit), applied)


def _create_run(session: Session, here: Here, flow: Document) -> None:
    client = session.client
    if fix := new_run.create_run(here.project, flow, in_new_file=client.creates_files):
        edit = client.edit([gate.approve_fix([flow], fix)], fix.create)
        _apply(session, edit, client.uri(fix.create.path if fix.create else here.file.path))


def _relock_runs(session: Session, here: Here, flow: Document) -> None:
    changes = actions.relock(here.project, actions.live_runs(here.project, flow))
    _apply(session, session.client.edit(changes))


def _show(session: Session, uri: str, selection: Json | None = None) -> None:
    if session.client.can("window.showDocument.support"):
        params = {"uri": uri, "takeFocus": True, **({"selection": selection} if selection else {})}
        session.wire.send_request(lsp.WINDOW_SHOW_DOCUMENT, params)


def _show_locations(session: Session, locations: list[Json]) -> None:
    choices = {
        f"{session.client.path(at['uri'])}:{at['range']['start']['line'] + 1}": at
        for at in locations[:30]
    }

    def go(answer: Json | None) -> None:
        if at := choices.get((answer or {}).get("title", "")):
            _show(session, at["uri"], at["range"])

    if len(choices) == 1:
        go({"title": next(iter(choices))})
    elif choices:
        items = [lsp.MessageActionItem(title) for title in choices]
        params = lsp.ShowMessageRequestParams(lsp.MessageType.Info, _("Go to"), items)
        session.wire.send_request(lsp.WINDOW_SHOW_MESSAGE_REQUEST, params, go)


def _show_page(session: Session, found: Json) -> None:
    """LSP can show only files, so the page goes into a private folder that ends with the server."""
    if not session.client.can("window.showDocument.support"):
        params = lsp.ShowMessageParams(lsp.MessageType.Info, found["markdown"])
        session.wire.notify(lsp.WINDOW_SHOW_MESSAGE, params)
        return
    import tempfile

    folder = session.cleanups.enter_context(tempfile.TemporaryDirectory(prefix="huoban-lsp-"))
    path = os.path.join(folder, "preflight.md")
    with open(path, "w", encoding="utf-8") as file:
        file.write(found["markdown"])
    _show(session, session.client.uri(path))
