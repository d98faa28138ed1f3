"""The present text of each file: an open buffer if there is one, else the disk."""

import sys

from huoban_lsp.model.source import Source, from_bytes
from huoban_lsp.workspace import disk


class Files:
    def __init__(self) -> None:
        self.buffers: dict[str, Source] = {}
        self.crashes = 0
        self._read: dict[str, tuple[disk.Signature, Source | None]] = {}

    def source(self, path: str) -> Source | None:
        """None for a file that is missing, unreadable, or has no Huoban document."""
        if path in self.buffers:
            return self.buffers[path] if self.buffers[path].documents else None
        found = disk.signature(path)
        if found is None or not disk.is_regular(found):
            self.forget(path)
            return None
        if path not in self._read or self._read[path][0] != found:
            try:
                source = from_bytes(path, disk.read(path, found[2]))
            except OSError:
                return None
            except Exception:
                # One file must not end the scan of all the others.
                self.crashes += 1
                print(f"Reading failed on {path}", file=sys.stderr)
                sys.excepthook(*sys.exc_info())
                return None
            self._read[path] = found, source if source.documents else None
        return self._read[path][1]

    def forget(self, path: str) -> None:
        self._read.pop(path, None)
