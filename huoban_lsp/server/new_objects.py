"""The requests behind an editor's commands for a new object, a first Flow and a new Run."""

import os
from collections.abc import Iterator
from itertools import chain, count

import attrs

from huoban_lsp.edits import proof
from huoban_lsp.edits.new_flow import flow_of_capabilities
from huoban_lsp.edits.new_object import name_problem
from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _, join
from huoban_lsp.ide import snippets, starters
from huoban_lsp.project.document import Place
from huoban_lsp.schema.catalog import description, target
from huoban_lsp.schema.shape import definition
from huoban_lsp.server.connection import Json
from huoban_lsp.server.routes import route
from huoban_lsp.server.session import Session
from huoban_lsp.syntax.edit import Writer
from huoban_lsp.wording import plain
from huoban_lsp.workspace import disk
from huoban_lsp.workspace.scope import Scope

_FIRST_FLOW = "first-flow"


@attrs.frozen
class NewObjectParams:
    """`near` is a file or a folder of the project that gets the object."""

    near: str | None = None
    kind: str = ""
    variant: str = ""
    name: str = ""


@attrs.frozen
class FirstFlowParams:
    near: str | None = None
    capabilities: list[str] = attrs.Factory(list)


def scope_near(session: Session, uri: str | None) -> Scope | None:
    """The refreshed scope of a file or a folder, or else of the first workspace folder."""
    workspace = session.workspace
    session.parse_buffers()
    workspace.refresh()
    path = (uri and session.client.path(uri, follow_link=False)) or ""
    # `scope_of` takes a file, and a folder may be a project's root.
    scope = workspace.scope_of(os.path.join(path, "") if disk.is_dir(path) else path)
    return scope or workspace.scope_of("")


@route("huoban/skeletons", NewObjectParams)
def on_skeletons(session: Session, params: NewObjectParams) -> list[Json]:
    about = target("Kind")["x-values"]
    return [
        {"kind": kind, "variant": variant, "detail": plain(description(about[kind]))}
        for kind, variant, _data in _starters(scope_near(session, params.near))
    ]


@route("huoban/nameProblem", NewObjectParams)
def on_name_problem(session: Session, params: NewObjectParams) -> str:
    """Why a new object cannot have this name. Empty if it can."""
    return plain(_name_problem(scope_near(session, params.near), params))


@route("huoban/newObject", NewObjectParams)
def on_new_object(session: Session, params: NewObjectParams) -> Json:
    """A skeleton, and a free file for it. With no folder open there is no file."""
    scope = scope_near(session, params.near)
    if problem := _name_problem(scope, params):
        raise Refusal(problem)
    for kind, variant, data in _starters(scope):
        if (kind, variant) == (params.kind, params.variant):
            data["metadata"]["name"] = params.name
            path = free_path(scope, kind, params.name) if scope and scope.root else None
            return {
                "uri": path and session.client.uri(path),
                "snippet": snippets.as_snippet(Writer("", is_json=False).document(data)),
            }
    raise Refusal(_("That choice no longer applies."))


@route("huoban/capabilities", FirstFlowParams)
def on_capabilities(session: Session, params: FirstFlowParams) -> list[Json]:
    """The capabilities that have a provider."""
    if not (scope := scope_near(session, params.near)):
        return []
    project = scope.project
    providers = {name: sorted(map(str, project.providers(name))) for name in project.capabilities()}
    valid = filter(definition("Capability").accepts, sorted(providers))
    return [{"name": name, "providers": join(providers[name])} for name in valid if providers[name]]


@route("huoban/firstFlow", FirstFlowParams)
def on_first_flow(session: Session, params: FirstFlowParams) -> Json:
    """The file to create for a Flow of these capabilities. It has nothing left to fill in."""
    scope = scope_near(session, params.near)
    if not (scope and scope.root):
        raise Refusal(_("Open a folder first."))
    names = chain([_FIRST_FLOW], (f"flow-{number}" for number in count(2)))
    name = next(name for name in names if not scope.project.objects("Flow", name))
    data = flow_of_capabilities(name, params.capabilities)
    file = proof.new_file(free_path(scope, "Flow", name), data)
    return {"uri": session.client.uri(file.path), "text": file.text}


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


def _starters(scope: Scope | None) -> Iterator[starters.Starter]:
    return starters.objects(Writer("", is_json=False), [scope.project] if scope else [])


def _name_problem(scope: Scope | None, params: NewObjectParams) -> str:
    return name_problem(scope.project if scope else None, params.kind, params.name)


def free_path(scope: Scope, kind: str, name: str) -> str:
    from huoban_lsp.importing.destination import Destination

    return Destination(scope).path_for(kind, name)
