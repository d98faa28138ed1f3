"""Which of a document's paths are on this machine, and how it uses each."""

from collections.abc import Iterator

from huoban_lsp.project.document import Document
from huoban_lsp.project.names import PATH
from huoban_lsp.syntax.tree import Node

# An agent follows a skill, or runs a program, wherever that leads. It is given a text, with the
# files that this imports by `@path`. It may read or write in a folder.
FOLLOWED, GIVEN, READ, WRITTEN = "followed", "given", "read", "written"


def is_local_path(document: Document, holder: Node) -> bool:
    """False for the `path` of a Trust's source that has a `url`, since that path is remote."""
    return document.kind != "Trust" or holder["type"].text == "local" or "url" not in holder


def path_uses(document: Document) -> Iterator[tuple[str, Node]]:
    for name in document.names:
        if name.sort == PATH and name.text and is_local_path(document, name.parent):
            yield _use(document, name.parent), name.node
    for requirement in document.spec["requirements"]:
        program = requirement["target"]["name"]
        if requirement["type"].text == "executable" and "/" in program.text:
            yield FOLLOWED, program


def _use(document: Document, holder: Node) -> str:
    access = [entry.text for entry in holder["access"]]
    if holder is document.spec["source"] or "execute" in access:
        return FOLLOWED
    if "read" in access:
        return READ
    # What a Registry's sources hold is compared as objects.
    return WRITTEN if access or document.kind == "Registry" else GIVEN
