"""The present text of each file: a buffer or else the disk, parsed only if the cache lacks it."""

import contextlib
import hashlib
import os
import traceback
from collections.abc import Sequence

from huoban_lsp.i18n import _
from huoban_lsp.patterns import regex
from huoban_lsp.project import outline
from huoban_lsp.project import source as sources
from huoban_lsp.project.document import File
from huoban_lsp.project.source import MAX_BYTES, Source, is_json_path
from huoban_lsp.project.summary import from_summary, summarise
from huoban_lsp.steps import Steps
from huoban_lsp.text import decode, newline
from huoban_lsp.workspace import disk
from huoban_lsp.workspace.cache import Cache
from huoban_lsp.workspace.storage import WORKING_TREE, Storage
from huoban_lsp.workspace.trees import Trees

SUMMARIES = "summaries"
OUTLINES = "outlines"

_LINE_END = regex(r"\r\n?|\n")


def cannot_read(error: OSError) -> str:
    return _("It cannot be read, so it is not checked: {reason}. Allow it, or exclude it.").format(
        reason=error.strerror or error
    )


def crash_message() -> str:
    return _("huoban-lsp failed here, so the result is incomplete. Please report this.")


class Files:
    """`failures` has the reason for each file that exists but could not be read.

    `tables` are read from the cache as a project is first scanned. With OUTLINES among them, every
    document has its outline.
    """

    # Whether changes on disk are followed.
    is_watched = True

    def __init__(self, storage: Storage = WORKING_TREE) -> None:
        self.storage = storage
        self.cache = Cache()
        self.tables = [SUMMARIES]
        self._closed_roots: set[str] = set()
        self._digests: dict[str, str] = {}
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

    def read_ahead(self, root: str, paths: Sequence[str]) -> Steps[None]:
        """Opens a project's cache for these files, which will be asked for next."""
        if root not in self._closed_roots:
            self.cache.paths.setdefault(root, set()).update(paths)
            for table in self.tables:
                yield from self.cache.load(table)

    def close_cache(self) -> Steps[None]:
        """Saves it a step at a time, and frees its memory. No project's is opened twice."""
        self._closed_roots.update(self.cache.paths)
        full, self.cache = self.cache, Cache(self.cache.folder)
        return full.save(self._digests)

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
        if known := self._from_cache(path, raw):
            return known
        source = sources.from_bytes(path, raw)
        self.trees.add(source)
        # Past the limit, `raw` is only the start of the file.
        if len(raw) <= MAX_BYTES:
            source.file.digest = self._digests[path] = _digest(path, raw)
            if self.cache.paths and (summary := summarise(source)) is not None:
                self.cache.put(SUMMARIES, source.file.digest, summary)
        if OUTLINES in self.tables:
            for document in source.documents:
                outline.pack(document)
            self.keep_outlines(source)
        return source

    def _from_cache(self, path: str, raw: bytes) -> Source | None:
        summaries = self.cache.table(SUMMARIES)
        if not summaries or (summary := summaries.get(digest := _digest(path, raw))) is None:
            return None
        file = File(path, decode(raw) if summary else "", is_json=is_json_path(path))
        file.digest = self._digests[path] = digest
        source = from_summary(file, summary)
        if summary and OUTLINES in self.tables:
            if (packed := self.cache.table(OUTLINES).get(digest)) is None:
                return None
            for document, line in zip(source.documents, packed.split("\n"), strict=True):
                document.outline = line
        self.trees.add(source)
        return source

    def has_summary(self, file: File) -> bool:
        return file.digest in self.cache.table(SUMMARIES)

    def keep_outlines(self, source: Source) -> None:
        """Call it while the file has its trees, to spare a later run the parse."""
        if source.documents and self.has_summary(source.file):
            packed = "\n".join(map(outline.pack, source.documents))
            self.cache.put(OUTLINES, source.file.digest, packed)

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
        file = source.file
        if file.path not in self.buffers:
            self.forget(file.path)
        self.buffers[file.path] = source
        # An unedited buffer gets the digest of its file, so the results that read it still hold.
        raw = file.text.encode()
        is_whole = not any(document.is_damaged for document in source.documents)
        is_read_alike = (
            file.is_json == is_json_path(file.path) and decode(raw, "replace") == file.text
        )
        if is_whole and is_read_alike:
            file.digest = _digest(file.path, raw)
            self._digests.setdefault(file.path, file.digest)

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


def _digest(path: str, raw: bytes) -> str:
    return hashlib.sha256(os.fsencode(path) + b"\0" + raw).hexdigest()[:32]
