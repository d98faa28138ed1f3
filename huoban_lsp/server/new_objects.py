"""The requests behind an editor's commands for a new Run and a new object."""

import os
from itertools import count

import attrs
from lsprotocol import types as lsp

from huoban_lsp.ide import snippets, starters
from huoban_lsp.project.document import Place
from huoban_lsp.schema.catalog import description, target
from huoban_lsp.server.connection import Json
from huoban_lsp.server.routes import route
from huoban_lsp.server.session import Session
from huoban_lsp.syntax.edit import Writer
from huoban_lsp.workspace import disk
from huoban_lsp.workspace.disk import contains


@route("huoban/skeletons")
def on_skeletons(session: Session, _params: object) -> list[Json]:
    session.catch_up()
    about, writer = target("Kind")["x-values"], Writer("", is_json=False)
    projects = [scope.project for scope in session.workspace.scopes.values()]
    return [
        {
            "kind": kind,
            "detail": " · ".join(filter(None, (variant, description(about[kind])))),
            "snippet": snippets.as_snippet(writer.document(data)),
        }
        for kind, variant, data in starters.objects(writer, projects)
    ]


@route("huoban/flows")
def on_flows(session: Session, _params: object) -> list[Json]:
    session.catch_up(fully=True)
    projects = (scope.project for scope in session.workspace.scopes.values())
    flows = {flow: None for p in projects for flow in p.of_kind("Flow") if not p.is_borrowed(flow)}
    return [
        {"name": flow.name, "uri": where.uri, "position": where.range.start}
        for flow in sorted(flows, key=lambda flow: flow.name)
        for where in [session.client.location(Place(flow, flow.name_node))]
    ]


@attrs.frozen
class NewFileParams:
    text_document: lsp.TextDocumentIdentifier
    kind: str


@route("huoban/newFile", NewFileParams)
def on_new_file(session: Session, params: NewFileParams) -> str | None:
    """A free file for a new object in the project of `textDocument`.

    None where an untitled file will do: that belongs to the project of the first folder.
    """
    workspace = session.workspace
    root = workspace.root_of(session.client.path(params.text_document.uri) or "")
    if root == workspace.root_of("") or not any(contains(top, root) for top in workspace.folders):
        return None
    stem = os.path.basename(params.kind).lower()
    names = (f"{stem}-{number}.yaml" if number > 1 else f"{stem}.yaml" for number in count(1))
    paths = (os.path.join(root, name) for name in names)
    free = next(path for path in paths if not (disk.is_listed(path) or path in session.texts))
    return session.client.uri(free)
