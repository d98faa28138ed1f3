"""The outline of a document, and search over all that a project defines."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from huoban_lsp.i18n import _
from huoban_lsp.ide.completion import rank
from huoban_lsp.project import names
from huoban_lsp.project.document import Document
from huoban_lsp.project.index import Project
from huoban_lsp.project.outline import Mention, defined_texts, mentions
from huoban_lsp.project.resolve import targets
from huoban_lsp.schema.catalog import ENVELOPE
from huoban_lsp.syntax.tree import Node
from huoban_lsp.text import Span

MOST = 200


class Entry(NamedTuple):
    name: str
    detail: str
    sort: str
    span: Span
    focus: Node
    children: Sequence["Entry"] = ()


def _entry(
    sort: str, node: Node, focus: Node, detail: str = "", children: Iterable[Entry] = ()
) -> Entry:
    start = (node.key or node).start
    if not (focus and start <= focus.start and focus.end <= node.end):
        focus = node.key or Node(start, start, focus.data, "")
    name = focus.text.strip() or _("(unnamed)")
    inside = [child for child in children if start <= child.span.start <= node.end]
    inside.sort(key=lambda child: child.span)
    return Entry(name, detail, sort, Span(start, node.end), focus, inside)


def outline(document: Document) -> Entry | None:
    root = document.root
    if not root.fields:
        return None
    if document.kind == ENVELOPE:
        return _entry(names.HANDLER, root, root["id"], root["type"].text)
    return _entry(names.OBJECT, root, document.name_node, document.kind, _parts(document))


def _parts(document: Document) -> Iterator[Entry]:
    spec = document.spec

    def listed(key: str, sort: str, label: str, focus: str, detail: str) -> Iterator[Entry]:
        for node in spec[key]:
            yield _entry(sort, node, node[focus], f"{label} · {node[detail].text}".strip(" ·"))

    for need in document.as_flow.needs:
        node = need.node
        if need.is_handler:
            yield _entry(names.HANDLER, node, node["id"], f"handler · {node['on'].text}")
        else:
            outputs = (_entry(names.OUTPUT, o, o["name"], "output") for o in node["outputs"])
            detail = f"stage · {need.capability.text or node['uses'].text}"
            yield _entry(names.STAGE, node, node["id"], detail, outputs)
    for binding in spec["bindings"].fields.values():
        bound = " → ".join(f"{kind}/{name.text}" for _holder, kind, name in targets(binding))
        yield _entry(names.ROLE, binding, binding.label, f"role · {bound}")
    for binding in spec["inputBindings"].fields.values():
        yield _entry(names.INPUT, binding, binding.label, f"input · {binding['type'].text}")
    for node in spec["capabilities"]:
        yield _entry(names.CAPABILITY, node, node, "capability")
    for node in spec["checkpoints"]:
        sides = (f"{side} {node[side].text}" for side in ("after", "before") if node[side])
        yield _entry("checkpoint", node, node["type"], " · ".join(("checkpoint", *sides)))
    yield from listed("inputs", names.INPUT, "input", "name", "type")
    yield from listed("outputs", names.OUTPUT, "output", "name", "artifactType")
    yield from listed("requirements", names.REQUIREMENT, "Requirement", "id", "type")
    yield from listed("layers", "other", "layer", "name", "")
    yield from listed("rules", "other", "rule", "effect", "")
    yield from listed("sources", "other", "source", "type", "path")


def search(projects: Iterable[Project], query: str) -> list[tuple[Document, Mention]]:
    found: dict[str, list[Document]] = {}
    for document in dict.fromkeys(d for project in projects for d in project.documents()):
        for text in defined_texts(document):
            found.setdefault(text, []).append(document)
    best = rank(query, sorted(filter(str.strip, found)))
    pairs = (
        (document, mention)
        for text in best
        for document in found[text]
        for mention in mentions(document, [text])
        if mention.is_first
    )
    return list(islice(pairs, MOST))
