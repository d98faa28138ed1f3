"""Finds the placeholders that a skeleton or a fix wrote, and that nobody has filled in."""

from weakref import WeakKeyDictionary

from huoban_lsp.project.document import Document
from huoban_lsp.protocol.digests import file_path
from huoban_lsp.schema.skeleton import MARKS, is_placeholder
from huoban_lsp.syntax.tree import Node


def placeholders(document: Document) -> list[Node]:
    """Keys and values, in the order of the text. An alias of one does not count again."""
    tree = document.tree
    if all(tree.text.find(mark, tree.start, tree.end) < 0 for mark in MARKS):
        return []
    found: set[Node] = set()
    pending = [document.root]
    while pending:
        node = pending.pop()
        for token in filter(None, (node.key, node)):
            if is_placeholder(token.text):
                found.add(token.origin)
        if node.anchor is None:
            pending += node.children
    return sorted(found, key=lambda node: node.start)


# Each Run of a Flow asks about that Flow.
_IS_UNFILLED: WeakKeyDictionary[Document, bool] = WeakKeyDictionary()


def is_unfilled(document: Document) -> bool:
    if document not in _IS_UNFILLED:
        _IS_UNFILLED[document] = bool(unfilled(document))
    return _IS_UNFILLED[document]


def unfilled(document: Document) -> list[Node]:
    """The placeholders that the author must fill in. Locking fills in a Run's hashes."""
    found = placeholders(document)
    if not found or document.kind != "Run":
        return found
    hashes = set(document.spec["snapshot"].children)
    for binding in document.spec["inputBindings"].children:
        if file_path(binding) or "objectRef" in binding or "artifactRef" in binding:
            hashes.add(binding["hash"])
    return [node for node in found if node not in hashes]
