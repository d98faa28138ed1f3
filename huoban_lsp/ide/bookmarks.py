"""Finds an object again after edits, though its lines, its name or its file may have changed."""

from dataclasses import dataclass

from huoban_lsp.project.document import Document
from huoban_lsp.project.index import Project
from huoban_lsp.project.source import Source


@dataclass(frozen=True)
class Bookmark:
    """`names` are those of its file's objects of its kind, in order. `place` picks its own."""

    kind: str
    names: list[str]
    place: int

    @property
    def name(self) -> str:
        return self.names[self.place]


def bookmark(source: Source, document: Document) -> Bookmark:
    peers = _of_kind(source, document.kind)
    return Bookmark(document.kind, [peer.name for peer in peers], peers.index(document))


def in_file(source: Source, mark: Bookmark) -> Document | None:
    peers = _of_kind(source, mark.kind)
    names, place = [peer.name for peer in peers], mark.place
    # If the other names are unchanged, the object at this index was only renamed.
    if len(names) == len(mark.names) and _without(names, place) == _without(mark.names, place):
        return peers[place]
    namesakes = [index for index, name in enumerate(names) if name == mark.name]
    return peers[min(namesakes, key=lambda index: abs(index - place))] if namesakes else None


def elsewhere(project: Project, mark: Bookmark) -> list[Document]:
    """The project's objects of that kind and name, for when its file no longer has it."""
    return [d for d in project.objects(mark.kind, mark.name) if not project.is_borrowed(d)]


def _of_kind(source: Source, kind: str) -> list[Document]:
    return [document for document in source.documents if document.kind == kind]


def _without(names: list[str], place: int) -> list[str]:
    return names[:place] + names[place + 1 :]
