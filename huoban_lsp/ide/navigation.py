"""Definitions, references, highlights and links."""

from collections.abc import Iterator

from huoban_lsp.project import names, resolve
from huoban_lsp.project.document import Document, Place
from huoban_lsp.project.index import Project
from huoban_lsp.project.names import Name
from huoban_lsp.project.resolve import Symbol
from huoban_lsp.project.source import Source
from huoban_lsp.syntax.tree import Node


def symbol_at(project: Project, document: Document, offset: int) -> Symbol | None:
    name = document.name_at(offset)
    return resolve.symbol_of(project, document, name) if name else None


def definitions(project: Project, document: Document, offset: int) -> list[Place]:
    symbol = symbol_at(project, document, offset)
    found = resolve.definitions(project, symbol) if symbol else []
    aliases = (alias for alias in document.tree.aliases if alias.start <= offset <= alias.end)
    return _in_order(found or [Place(document, alias.origin) for alias in aliases])


def references(
    project: Project, document: Document, offset: int, *, with_definitions: bool
) -> list[Place]:
    symbol = symbol_at(project, document, offset)
    return uses(project, symbol, with_definitions=with_definitions) if symbol else []


def uses(project: Project, symbol: Symbol, *, with_definitions: bool = False) -> list[Place]:
    if symbol.sort in (names.OBJECT, names.CAPABILITY):
        mentioned = resolve.mentioned(project, symbol)
        return _in_order([m.place(d) for d, m in mentioned if with_definitions or not m.defines])
    found = resolve.occurrences(project, symbol)
    # Each stage that names a role both defines it and uses it.
    every = with_definitions or symbol.sort == names.ROLE
    return _in_order([Place(d, name.node) for d, name in found if every or not name.defines])


def highlights(project: Project, source: Source, offset: int) -> list[Name]:
    document = source.document_at(offset)
    symbol = document and symbol_at(project, document, offset)
    found = resolve.occurrences(project, symbol, source.documents) if symbol else ()
    return [name for _document, name in found]


def links(project: Project, document: Document) -> Iterator[tuple[Node, str]]:
    """Each path that leads to a file, and that file."""
    disk = project.disk.at(project.root_of(document))
    for name in document.names:
        if name.sort == names.PATH and (target := disk.file_at(name.text)):
            yield name.node, target


def _in_order(places: list[Place]) -> list[Place]:
    found = {(place.document.file.path, place.node.start): place for place in places}
    return [found[key] for key in sorted(found)]
