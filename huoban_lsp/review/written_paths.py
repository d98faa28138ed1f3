"""Finds what has moved to where a provider or a Profile writes, so that a Run can rewrite it."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping

from huoban_lsp.project.document import Document
from huoban_lsp.protocol.source_hash import is_skill
from huoban_lsp.review.file_pairs import FilePairs, Paths
from huoban_lsp.workspace.disk import contains


class WrittenPaths:
    def __init__(self, writers: Mapping[Paths, Document], pairs: FilePairs) -> None:
        self._pairs = pairs
        self._writers = {pairs.real(paths): writer for paths, writer in writers.items()}
        # Each written path under its place now, and under each folder above that.
        self._at: dict[str, list[Paths]] = defaultdict(list)
        self._below: dict[str, list[Paths]] = defaultdict(list)
        for written in self._writers:
            self._at[written.new].append(written)
            for folder in _folders_above(written.new):
                self._below[folder].append(written)

    def new_writer_of(self, moved: Paths) -> Document | None:
        """An object that writes to it, around it or in it now, and did not before."""
        moved = self._pairs.real(moved)
        moved = moved.parents if is_skill(moved.new) else moved
        around = (w for path in (moved.new, *_folders_above(moved.new)) for w in self._at[path])
        for written in (*around, *self._below[moved.new]):
            if not (contains(written.old, moved.old) or contains(moved.old, written.old)):
                return self._writers[written]
        return None


def _folders_above(path: str) -> Iterator[str]:
    while (folder := os.path.dirname(path)) != path:
        yield (path := folder)
