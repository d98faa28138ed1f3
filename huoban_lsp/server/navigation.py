"""Hover, definitions, references, highlights, links, symbols and inlay hints."""

from collections.abc import Iterator
from typing import Any

from lsprotocol import types as lsp

from huoban_lsp.ide import annotations, navigation, symbols
from huoban_lsp.ide.hover import hover
from huoban_lsp.project.document import File
from huoban_lsp.server.client import Client
from huoban_lsp.server.routes import route
from huoban_lsp.server.session import Session

# Only kinds from the protocol's first version, which every client has.
_KINDS = {
    "object": lsp.SymbolKind.Class,
    "stage": lsp.SymbolKind.Method,
    "handler": lsp.SymbolKind.Function,
    "role": lsp.SymbolKind.Property,
    "input": lsp.SymbolKind.Variable,
    "output": lsp.SymbolKind.Field,
    "capability": lsp.SymbolKind.Interface,
    "requirement": lsp.SymbolKind.Package,
    "checkpoint": lsp.SymbolKind.Boolean,
    "other": lsp.SymbolKind.Constant,
}


@route(lsp.TEXT_DOCUMENT_HOVER)
def on_hover(session: Session, params: lsp.HoverParams) -> lsp.Hover | None:
    here, client = session.here(params.text_document.uri, params.position), session.client
    found = here and here.document and hover(here.project, here.document, here.offset)
    if not (here and found):
        return None
    text, node = found
    contents = client.markup("text_document.hover.content_format", text)
    return lsp.Hover(contents, client.range(here.file, node.start, node.end))


@route(lsp.TEXT_DOCUMENT_DEFINITION)
def on_definition(session: Session, params: lsp.DefinitionParams) -> list[lsp.Location] | None:
    here = session.here(params.text_document.uri, params.position)
    if not (here and here.document):
        return None
    places = navigation.definitions(here.project, here.document, here.offset)
    return [session.client.location(place) for place in places]


@route(lsp.TEXT_DOCUMENT_REFERENCES)
def on_references(session: Session, params: lsp.ReferenceParams) -> list[lsp.Location] | None:
    here = session.here(params.text_document.uri, params.position, fully=True)
    if not (here and here.document):
        return None
    every = params.context.include_declaration
    places = navigation.references(here.project, here.document, here.offset, with_definitions=every)
    return [session.client.location(place) for place in places]


@route(lsp.TEXT_DOCUMENT_DOCUMENT_HIGHLIGHT)
def on_highlight(
    session: Session, params: lsp.DocumentHighlightParams
) -> list[lsp.DocumentHighlight] | None:
    here = session.here(params.text_document.uri, params.position)
    return here and [
        lsp.DocumentHighlight(
            session.client.range(here.file, name.node.start, name.node.end),
            lsp.DocumentHighlightKind.Write if name.defines else lsp.DocumentHighlightKind.Read,
        )
        for name in navigation.highlights(here.project, here.source, here.offset)
    ]


@route(lsp.TEXT_DOCUMENT_DOCUMENT_LINK)
def on_links(session: Session, params: lsp.DocumentLinkParams) -> list[lsp.DocumentLink] | None:
    here, client = session.here(params.text_document.uri), session.client
    return here and [
        lsp.DocumentLink(client.range(here.file, node.start, node.end), client.uri(target))
        for document in here.source.documents
        for node, target in navigation.links(here.project, document)
    ]


@route(lsp.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
def on_outline(session: Session, params: lsp.DocumentSymbolParams) -> list[Any] | None:
    here, client = session.here(params.text_document.uri), session.client
    if not here:
        return None
    entries = [entry for entry in map(symbols.outline, here.source.documents) if entry]
    if client.can("text_document.document_symbol.hierarchical_document_symbol_support"):
        return [_nested(client, here.file, entry) for entry in entries]
    return [symbol for entry in entries for symbol in _flat(client, here.file, entry, None)]


def _nested(client: Client, file: File, entry: symbols.Entry) -> lsp.DocumentSymbol:
    return lsp.DocumentSymbol(
        name=entry.name,
        detail=entry.detail,
        kind=_KINDS[entry.sort],
        range=client.range(file, *entry.span),
        selection_range=client.range(file, entry.focus.start, entry.focus.end),
        children=[_nested(client, file, child) for child in entry.children],
    )


def _flat(
    client: Client, file: File, entry: symbols.Entry, container: str | None
) -> Iterator[lsp.SymbolInformation]:
    location = lsp.Location(client.uri(file.path), client.range(file, *entry.span))
    yield lsp.SymbolInformation(location, entry.name, _KINDS[entry.sort], container_name=container)
    for child in entry.children:
        yield from _flat(client, file, child, entry.name)


@route(lsp.WORKSPACE_SYMBOL)
def on_search(session: Session, params: lsp.WorkspaceSymbolParams) -> list[lsp.SymbolInformation]:
    session.catch_up()
    projects = (scope.project for scope in session.workspace.scopes.values())
    return [
        lsp.SymbolInformation(
            session.client.location(name.place(document)),
            name.text,
            _KINDS[name.sort],
            container_name=document.kind if name.sort == "object" else str(document),
        )
        for document, name in symbols.search(projects, params.query)
    ]


@route(lsp.TEXT_DOCUMENT_INLAY_HINT)
def on_inlay_hints(session: Session, params: lsp.InlayHintParams) -> list[lsp.InlayHint] | None:
    here, client = session.here(params.text_document.uri), session.client
    if not here:
        return None
    start, end = client.span(here.file, params.range)
    return [
        lsp.InlayHint(
            client.position(here.file, offset), label, lsp.InlayHintKind.Type, padding_left=True
        )
        for document in here.source.documents
        for offset, label in annotations.role_hints(here.project, document)
        if start <= offset <= end
    ]
