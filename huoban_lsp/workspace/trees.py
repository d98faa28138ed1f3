"""Limits the memory that syntax trees take: drops the oldest, and parses them again on demand.

Sizes are in characters of text. A tree takes about 25 bytes for each.
"""

from collections import Counter, OrderedDict

from huoban_lsp.project.document import File
from huoban_lsp.project.source import Source, from_text
from huoban_lsp.syntax.tree import Tree

# A project up to this size keeps every tree. A larger one keeps the latest few.
ROOM_FOR_ALL = 4_500_000
ROOM_FOR_SOME = 1_000_000
# Freeing this much takes about 15 ms.
RELEASED_AT_ONCE = 400_000
# A file this large keeps its tree once it has been parsed twice, since many others may need it.
_LARGE = 10_000
_PARSES_OF_A_LARGE_FILE = 2
# One file this large exceeds the limit by itself, so the latest is always kept.
_HUGE = 1_000_000


class Trees:
    def __init__(self) -> None:
        self._sources: dict[str, Source] = {}
        # The size of each file whose trees may be released, the oldest first.
        self._held: OrderedDict[str, int] = OrderedDict()
        self._size = 0
        self._huge: Source | None = None
        self._room = ROOM_FOR_ALL
        self._parses: Counter[str] = Counter()
        self._parser = self._parse

    def add(self, source: Source) -> None:
        """Start managing the trees of a file, parsed or not."""
        file = source.file
        if file.path in self._sources:
            self.remove(file.path)
        if source.documents:
            self._sources[file.path], file.parse = source, self._parser
            if file.trees and not any(tree.damage for tree in file.trees):
                self._hold(source)

    def remove(self, path: str) -> None:
        self._sources.pop(path, None)
        self._size -= self._held.pop(path, 0)
        if self._huge and self._huge.file.path == path:
            self._huge = None

    def _parse(self, file: File) -> list[Tree]:
        if len(file.text) > _LARGE:
            self._parses[file.path] += 1
        source = self._sources.get(file.path)
        if source and source.file is file and self._parses[file.path] < _PARSES_OF_A_LARGE_FILE:
            self._hold(source)
        return [document.tree for document in from_text(file.path, file.text).documents]

    def _hold(self, source: Source) -> None:
        queued: Source | None = source
        if len(source.file.text) > _HUGE:
            queued, self._huge = self._huge, source
        if queued:
            self._held[queued.file.path] = len(queued.file.text)
            self._size += len(queued.file.text)

    def release_some(self) -> bool:
        """Drop some trees. False if they all fit within the limit."""
        if self._size <= self._room:
            return False
        self._room = ROOM_FOR_SOME
        goal = self._size - RELEASED_AT_ONCE
        while self._held and self._size > goal:
            path, size = self._held.popitem(last=False)
            self._size -= size
            self._sources[path].file.trees = None
            for document in self._sources[path].documents:
                document.forget_tree()
        return True
