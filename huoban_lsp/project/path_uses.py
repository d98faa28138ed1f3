"""Which of a document's paths are on this machine, and how it uses each."""

from collections.abc import Iterator

from huoban_lsp.project.document import Document
from huoban_lsp.project.names import PATH
from huoban_lsp.syntax.tree import Node

# An agent follows a skill, or runs a program, wherever that leads. It is given a text, with the
# files that this imports by `@path`. It may read or write in a folder. A Registry lends objects.
FOLLOWED, GIVEN, READ, WRITTEN, LENT = "followed", "given", "read", "written", "lent"


def is_local_path(document: Document, holder: Node) -> bool:
    """False for the `path` of a Trust's source that has a `url`, since that path is remote."""
    return document.kind != "Trust" or holder["type"].text == "local" or "url" not in holder


def path_uses(document: Document) -> Iterator[tuple[str, Node]]:
    for name in document.names:
        if name.sort == PATH and name.text and is_local_path(document, name.parent):
            yield from ((use, name.node) for use in _uses(document, name.parent))
    for requirement in document.spec["requirements"]:
        program = requirement["target"]["name"]
        if requirement["type"].text == "executable" and "/" in program.text:
            yield FOLLOWED, program


def _uses(document: Document, holder: Node) -> list[str]:
    access = {entry.text for entry in holder["access"]}
    written = [WRITTEN] if access - {"read", "execute"} else []
    if holder is document.spec["source"] or "execute" in access:
        return [FOLLOWED, *written]
    if "read" in access:
        return [READ, *written]
    return written or [LENT if document.kind == "Registry" else GIVEN]
