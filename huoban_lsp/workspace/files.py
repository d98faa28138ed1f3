"""The present text of each file: an open buffer if there is one, else the disk."""

import contextlib
import os
import re
import traceback
from collections.abc import Sequence

from huoban_lsp.i18n import _
from huoban_lsp.project import source as sources
from huoban_lsp.project.source import MAX_BYTES, Source
from huoban_lsp.project.summary import pack_mentions
from huoban_lsp.text import decode, newline
from huoban_lsp.workspace import disk
from huoban_lsp.workspace.storage import WORKING_TREE, Storage
from huoban_lsp.workspace.trees import Trees

_LINE_END = re.compile(r"\r\n?|\n")


def cannot_read(error: OSError) -> str:
    return _("It cannot be read, so it is not checked: {reason}. Allow it, or exclude it.").format(
        reason=error.strerror or error
    )


def crash_message() -> str:
    return _("huoban-lsp failed here, so the result is incomplete. Please report this.")


class Files:
    """`failures` has the reason for each file that exists but could not be read."""

    def __init__(self, storage: Storage = WORKING_TREE) -> None:
        self.storage = storage
        self.buffers: dict[str, Source] = {}
        self.failures: dict[str, str] = {}
        # Each file's signature when it was last read.
        self.signatures: dict[str, disk.Signature | None] = {}
        self._read: dict[str, Source | None] = {}
        # Of each open file: its text on disk, and the last text of its buffer that was on disk.
        self._on_disk: dict[str, str] = {}
        self._unedited: dict[str, str] = {}
        # Files that another program may have locked. Their signature stays when it unlocks them.
        self._denied: set[str] = set()
        self.trees = Trees()

    def read_ahead(self, root: str, paths: Sequence[str]) -> None:
        """A hint that these files will be asked for next. `CachedFiles` reads them in bulk."""

    def source(self, path: str) -> Source | None:
        """None for a file that is missing, unreadable, or has no Huoban document."""
        if buffer := self.buffers.get(path):
            return None if self._is_deleted_and_unedited(buffer) or not buffer.documents else buffer
        found = disk.signature(path)
        if path not in self._read or self.signatures[path] != found:
            self.failures.pop(path, None)
            self._denied.discard(path)
            self.signatures[path], self._read[path] = found, self._load(path, found)
        source = self._read[path]
        if found is None and path not in self.failures:
            self.forget(path)
        return source

    def _load(self, path: str, found: disk.Signature | None) -> Source | None:
        try:
            if found is None:
                # The error tells a missing file from one that we may not look at.
                disk.status(path)
            if found is None or not disk.is_regular(found):
                return None
            source = self._source_of(path, disk.read(path))
            if found[2] > MAX_BYTES and not source.documents and disk.finds(path, sources.HEADER):
                source = sources.too_large(source.file)
        except OSError as error:
            if not disk.is_absence(error):
                self.failures[path] = cannot_read(error)
            if isinstance(error, PermissionError):
                self._denied.add(path)
            return None
        except Exception:
            # One file must not end the scan of all the others.
            traceback.print_exc()
            self.failures[path] = crash_message()
            return None
        return source if source.documents else None

    def _source_of(self, path: str, raw: bytes) -> Source:
        source = sources.from_bytes(path, raw)
        for document in source.documents:
            # The editor searches these, and must not have to parse the whole project for it.
            pack_mentions(document)
        self.trees.add(source)
        return source

    def _is_deleted_and_unedited(self, buffer: Source) -> bool:
        path, text = buffer.file.path, buffer.file.text
        if not os.path.isabs(path):
            return False
        found = disk.signature(path)
        if path not in self.signatures or self.signatures[path] != found:
            self.signatures[path] = found
            self._on_disk.pop(path, None)
            if disk.is_regular(found):
                with contextlib.suppress(OSError):
                    # An editor makes mixed line ends all alike.
                    saved = decode(disk.read(path), "replace")
                    self._on_disk[path] = _LINE_END.sub(newline(text), saved)
        if self._on_disk.get(path) == text:
            self._unedited[path] = text
        return found is None and self._unedited.get(path) == text

    def readable_again(self) -> list[str]:
        return list(filter(disk.can_read, self._denied))

    def open(self, source: Source) -> None:
        if source.file.path not in self.buffers:
            self.forget(source.file.path)
        self.buffers[source.file.path] = source

    def close(self, path: str) -> None:
        self.buffers.pop(path, None)
        self._on_disk.pop(path, None)
        self._unedited.pop(path, None)
        self.forget(path)

    def forget(self, path: str) -> None:
        self._read.pop(path, None)
        self.trees.remove(path)
        self._denied.discard(path)
        self.signatures.pop(path, None)
        self.failures.pop(path, None)
