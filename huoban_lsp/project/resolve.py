"""The one resolver: from a name or a reference to what it means."""

import os
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from huoban_lsp.project.document import PROVIDER_KEYS, Document, Place
from huoban_lsp.project.index import Project
from huoban_lsp.project.names import CAPABILITY, FLOW_SORTS, OBJECT, PATH, Name
from huoban_lsp.project.outline import SHARED_SORTS, Mention, is_final, mentions
from huoban_lsp.project.path_uses import is_local_path
from huoban_lsp.project.source import Source
from huoban_lsp.project.summary import OF_RUN, entry
from huoban_lsp.schema.catalog import ENVELOPE
from huoban_lsp.syntax.tree import Node


class Symbol(NamedTuple):
    """The identity of a name, equal for its definition and all its uses.

    `owner` is the document that a local name belongs to. `within` is an object's kind, or an
    output's stage. The `text` of a path is its full one.
    """

    sort: str
    text: str
    owner: Document | None = None
    within: str = ""


def follow(
    project: Project, reference: Node, kind: str = "", *, any_generation: bool = False
) -> Document | None:
    """The one object that a reference, or a bare name, stands for."""
    data = reference.data
    if type(data) is not dict:
        data = {"name": data}
    stated, name = data.get("kind", kind), data.get("name")
    if type(name) is not str or type(stated) is not str or kind not in ("", stated):
        return None
    found = project.objects(stated, name)
    if len(found) != 1:
        return None
    is_pinned = "generation" in data and not any_generation
    return None if is_pinned and data["generation"] != found[0].generation else found[0]


def run_of(project: Project, record: Document) -> Document | None:
    holder = record.root if record.kind == ENVELOPE else record.spec
    is_record = record.kind in ("Checkpoint", "Artifact", ENVELOPE)
    return follow(project, holder["runRef"], "Run", any_generation=True) if is_record else None


def flow_of(
    project: Project, document: Document, *, any_generation: bool = False
) -> Document | None:
    """The Flow whose stages, roles, inputs and handlers this document speaks of."""
    if document.kind == "Flow":
        return document
    run = document if document.kind == "Run" else run_of(project, document)
    return run and follow(project, run.spec["flowRef"], "Flow", any_generation=any_generation)


def is_record(project: Project, document: Document) -> bool:
    """Whether it is a finished Run, belongs to one, or is a Preflight report. None is edited."""
    name = entry(document, OF_RUN)
    runs = project.objects("Run", name) if name else []
    return is_final(document) or (len(runs) == 1 and is_final(runs[0]))


def targets(binding: Node) -> Iterator[tuple[Node, str, Node]]:
    """Of a binding and then of its fallback: the mapping, the provider's kind, and its name."""
    for holder in (binding, binding["fallback"]):
        for key, name in holder.fields.items():
            if key in PROVIDER_KEYS and name.text:
                yield holder, PROVIDER_KEYS[key], name


def binding_to(provider: Document) -> dict[str, str]:
    return {key: provider.name for key, kind in PROVIDER_KEYS.items() if kind == provider.kind}


def capable(project: Project, capabilities: list[str], kinds: Iterable[str]) -> Iterator[Document]:
    """The providers of these kinds that have every capability."""
    for kind in kinds:
        pool = project.providers(capabilities[0]) if capabilities else project.of_kind(kind)
        for provider in pool:
            if provider.kind == kind and provider.name:
                if all(
                    capability in provider.as_provider.capabilities for capability in capabilities
                ):
                    yield provider


def objects_named(project: Project, name: Name | Mention) -> list[Document]:
    if len(name.kinds) == 1:
        return project.objects(name.kinds[0], name.text)
    return [found for kind in name.kinds for found in project.objects(kind, name.text)]


def symbol_of(project: Project, document: Document, name: Name) -> Symbol | None:
    if name.sort == PATH and not (name.text and is_local_path(document, name.parent)):
        return None
    if name.sort in SHARED_SORTS:
        return _shared_symbol(project, document, name)
    in_flow = name.sort in FLOW_SORTS
    owner = flow_of(project, document, any_generation=True) if in_flow else document
    return Symbol(name.sort, name.text, owner, name.within) if owner else None


def _shared_symbol(project: Project, document: Document, name: Name | Mention) -> Symbol:
    if name.sort == PATH:
        return Symbol(PATH, os.path.normpath(os.path.join(project.root_of(document), name.text)))
    if name.sort == CAPABILITY:
        return Symbol(CAPABILITY, name.text)
    if name.defines:
        return Symbol(OBJECT, name.text, within=document.kind)
    found = objects_named(project, name)
    return Symbol(OBJECT, name.text, within=found[0].kind if found else name.kinds[0])


def definitions(project: Project, symbol: Symbol) -> list[Place]:
    if symbol.sort == OBJECT:
        return [Place(d, d.name_node) for d in project.objects(symbol.within, symbol.text)]
    if symbol.sort == PATH:
        return []
    owners = [symbol.owner] if symbol.owner else project.providers(symbol.text)
    return [
        Place(owner, name.node)
        for owner in owners
        for name in owner.definitions(symbol.sort, symbol.within).get(symbol.text, ())
    ]


def occurrences(
    project: Project, symbol: Symbol, among: Iterable[Document] | None = None
) -> Iterator[tuple[Document, Name]]:
    """Every definition and use of a symbol."""
    text, sort = symbol.text, symbol.sort
    if among is None and symbol.owner:
        runs = project.runs_of(symbol.owner) if sort in FLOW_SORTS else []
        records = dict.fromkeys(record for run in runs for record in project.records_of(run))
        among = [symbol.owner, *runs, *records]
    if among is None:
        among = dict.fromkeys(document for document, _mention in mentioned(project, symbol))
    for document in among:
        for name in document.names:
            if name.sort == sort and (name.text == text or sort == PATH):
                if symbol_of(project, document, name) == symbol:
                    yield document, name


def mentioned(project: Project, symbol: Symbol) -> list[tuple[Document, Mention]]:
    """Where an object, a capability or a path is written. The editor parses nothing for this."""
    return all_mentioned(project, [symbol])[symbol]


def all_mentioned(
    project: Project, symbols: Collection[Symbol]
) -> dict[Symbol, list[tuple[Document, Mention]]]:
    found: dict[Symbol, list[tuple[Document, Mention]]] = {symbol: [] for symbol in symbols}
    words = {symbol.text for symbol in symbols}
    # A path has many spellings.
    any_text = any(symbol.sort == PATH for symbol in symbols)
    for source in project.sources.values() if any_text else _likely(project, words):
        for document in source.documents:
            for mention in mentions(document, None if any_text else words):
                if mention.sort in SHARED_SORTS:
                    if (symbol := _shared_symbol(project, document, mention)) in found:
                        found[symbol].append((document, mention))
    return found


def _likely(project: Project, words: Collection[str]) -> Iterable[Source]:
    """The files that may hold the words. A file with an escape may spell one in another way."""
    sources = project.sources.values()
    if len(words) > 1:
        return sources
    [word] = words
    return (source for source in sources if word in source.file.text or "\\" in source.file.text)
