"""Reads each file once for a command, and parses it only if the cache has no summary of it."""

import contextlib
import hashlib
import os
from collections.abc import Callable, Sequence

from huoban_lsp.project import source as sources
from huoban_lsp.project.document import File
from huoban_lsp.project.source import MAX_BYTES, Source, is_json_path
from huoban_lsp.project.summary import from_summary, summarise
from huoban_lsp.text import decode
from huoban_lsp.workspace import disk
from huoban_lsp.workspace.cache import SUMMARY, Cache
from huoban_lsp.workspace.files import Files


class CachedFiles(Files):
    """`read_all` has `source` called for each of these files, here or in another process."""

    def __init__(self, cache: Cache, read_all: Callable[[list[str]], None]) -> None:
        super().__init__()
        self._cache, self._read_all = cache, read_all
        self._summaries = cache.entries[SUMMARY]
        self._digests: dict[str, str] = {}
        self._paths_by_root: dict[str, list[str]] = {}

    def source(self, path: str) -> Source | None:
        if path in self._read and path not in self.buffers:
            return self._read[path]
        return super().source(path)

    def read_ahead(self, root: str, paths: Sequence[str]) -> None:
        self._cache.open(root)
        self._paths_by_root.setdefault(root, []).extend(paths)
        unread = [path for path in paths if path not in self._read and path not in self.buffers]
        unknown = sorted(path for path in unread if not self._read_if_known(path))
        self._read_all(unknown)
        for path in unknown:
            if path not in self._read:
                self._read_if_known(path)

    def digests_by_root(self) -> dict[str, list[str]]:
        return {
            root: [self._digests[path] for path in paths if path in self._digests]
            for root, paths in self._paths_by_root.items()
        }

    def _read_if_known(self, path: str) -> bool:
        if self._summaries:
            # `source` reports a file that cannot be read.
            with contextlib.suppress(OSError):
                raw = disk.read(path)
                if len(raw) <= MAX_BYTES and (source := self._known(path, raw, _digest(path, raw))):
                    self._read[path] = source if source.documents else None
        return path in self._read

    def _source_of(self, path: str, raw: bytes) -> Source:
        digest = _digest(path, raw)
        if known := self._known(path, raw, digest):
            return known
        source = sources.from_bytes(path, raw)
        self.trees.add(source)
        # Past the limit, `raw` is only the start of the file.
        if len(raw) <= MAX_BYTES:
            source.file.digest = self._digests[path] = digest
            if (summary := summarise(source)) is not None:
                self._cache.put(SUMMARY, digest, summary)
        return source

    def _known(self, path: str, raw: bytes, digest: str) -> Source | None:
        summary = self._summaries.get(digest)
        if summary is None:
            return None
        file = File(path, decode(raw) if summary else "", is_json=is_json_path(path))
        file.digest = self._digests[path] = digest
        source = from_summary(file, summary)
        self.trees.add(source)
        return source


def _digest(path: str, raw: bytes) -> str:
    return hashlib.sha256(os.fsencode(path) + b"\0" + raw).hexdigest()[:32]
