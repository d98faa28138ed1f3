"""Finds the file that a Trust reviewed, or that a Profile was copied from."""

from typing import NamedTuple

from huoban_lsp.project.document import Document, Place
from huoban_lsp.project.index import Project
from huoban_lsp.project.path_uses import is_local_path
from huoban_lsp.project.resolve import follow
from huoban_lsp.protocol.source_hash import IMPORTED_FROM, SOURCE_HASH
from huoban_lsp.syntax.tree import Node


class SourceFile(NamedTuple):
    """`path` is as it is written, and `hash` is the file's today."""

    path: str
    hash: str


def recorded_hash(document: Document) -> Node:
    return document.root["metadata"]["annotations"][SOURCE_HASH]


def source_paths(project: Project, document: Document) -> list[Place]:
    """Where a Profile or a Trust names its source. A Trust falls back on its Adapter's."""
    places = [Place(document, document.root["metadata"]["labels"][IMPORTED_FROM])]
    if document.kind == "Trust":
        source = document.spec["source"]
        places = [Place(document, source["path"])] if is_local_path(document, source) else []
        if subject := follow(project, document.spec["subjectRef"], "Adapter", any_generation=True):
            places.append(Place(subject, subject.spec["source"]["path"]))
    return [Place(owner, node) for owner, node in places if node.text and owner.is_sound(node)]


def source_file(project: Project, document: Document) -> SourceFile | None:
    """For a Trust, its Adapter's source comes first, since that is what runs."""
    for owner, node in reversed(source_paths(project, document)):
        # A skill may be named by its folder.
        for path in (node.text, f"{node.text.rstrip('/')}/SKILL.md"):
            if hash := project.source_hash(owner, path):
                return SourceFile(path, hash)
    return None
