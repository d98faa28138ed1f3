"""Tells which files of a folder that a Requirement reads are inputs, with an entry of their own."""

import os
from functools import cache

from huoban_lsp.project import names, outline
from huoban_lsp.project.resolve import is_record
from huoban_lsp.protocol.source_hash import file_hash
from huoban_lsp.review.file_pairs import FilePairs, Paths
from huoban_lsp.review.sides import Side
from huoban_lsp.workspace.disk import contains


class ReadInputs:
    """The caller fills `moves` with the earlier path of each moved file, by its path now."""

    def __init__(self, old: Side, new: Side, pairs: FilePairs) -> None:
        self._sides, self._storages = (old, new), pairs.storages
        self.moves: dict[str, str] = {}
        self._inputs = cache(self._pinned_files)
        self._gone_inputs = cache(self._hashes_of_gone_inputs)

    def is_left_to_its_run(self, file: Paths, folder: Paths) -> bool:
        """Whether it is an input that goes, is new, or moves within a folder that is read."""
        old, new = self._sides
        had, has = self._storages[0].exists(file.old), self._storages[1].exists(file.new)
        if had or not has:
            return had and not has and file.old in self._inputs(old)
        if file.new in self._inputs(new):
            return contains(folder.old, self.moves.get(file.new, folder.old))
        # A finished Run goes on naming the old path.
        gone, now = self._gone_inputs(folder), self._storages[1]
        return bool(gone) and now.is_file(file.new) and file_hash(now.read(file.new)) in gone

    def _hashes_of_gone_inputs(self, folder: Paths) -> set[str]:
        before, now = self._storages
        return {
            file_hash(before.read(path))
            for path in self._inputs(self._sides[0])
            if contains(folder.old, path) and before.is_file(path) and not now.exists(path)
        }

    def _pinned_files(self, side: Side) -> set[str]:
        """The inputs of Runs and the content of Artifacts. A record accounts for no new file."""
        return {
            os.path.normpath(os.path.join(side.project.root_of(document), name.text))
            for document in side.documents
            if document.kind in ("Run", "Artifact")
            if side is self._sides[0] or not is_record(side.project, document)
            for name in outline.mentions(document)
            if name.sort == names.PATH
        }
