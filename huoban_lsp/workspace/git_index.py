"""Reads which paths Git tracks from its index. dulwich cannot read a split or a sparse one.

The format is in Git's manual, as `gitformat-index`.
"""

import contextlib
import errno
import os
import struct
from bisect import bisect_left
from functools import cached_property

from huoban_lsp.workspace import disk

_SPLIT, _SPARSE = b"link", b"sdir"
_HEADER = struct.Struct(">4sLL")
_EXTENSION = struct.Struct(">4sL")
_STAT_BYTES = 40
_HAS_MORE_FLAGS = 0x40


class GitIndex:
    """`folder` holds the index, and `objects` the repository's objects."""

    def __init__(self, folder: str, objects: str, hashing: str) -> None:
        self._folder, self._objects, self._hashing = folder, objects, hashing
        self._id_bytes = 32 if hashing == "sha256" else 20
        self._sparse_names: dict[bytes, list[bytes] | None] = {}

    def has(self, name: bytes, *, is_folder: bool) -> bool:
        """Raises `OSError` if that cannot be told."""
        # Most ignored paths are not tracked, and a search of the bytes is quicker than a parse.
        if self._spells_out_every_name and name not in self._raw:
            return False
        names = self._names
        at = bisect_left(names, name) - 1 if names else -1
        # A sparse index has one entry, ending in a slash, for a whole folder.
        if names and at >= 0 and names[at].endswith(b"/") and name.startswith(names[at]):
            names = self._names_under(names[at])
        if names is None:
            raise OSError(errno.EIO, os.strerror(errno.EIO), self._folder)
        return _first_from(names, name) == name or (
            is_folder and _first_from(names, name + b"/").startswith(name + b"/")
        )

    @cached_property
    def _raw(self) -> bytes:
        path = os.path.join(self._folder, "index")
        return disk.read_all(path) if disk.exists(path) else b""

    @cached_property
    def _spells_out_every_name(self) -> bool:
        # An extension's name is followed by its size, which starts with a zero byte.
        is_whole = not any(mark + b"\0" in self._raw for mark in (_SPLIT, _SPARSE))
        is_uncompressed = self._raw.startswith((b"DIRC\0\0\0\2", b"DIRC\0\0\0\3"))
        return not self._raw or (is_whole and is_uncompressed)

    @cached_property
    def _ids(self) -> dict[bytes, bytes]:
        """The id of each entry, by its name."""
        from dulwich.bitmap import EWAHBitmap

        entries, extensions = _parse(self._raw, self._id_bytes)
        link = extensions.get(_SPLIT, b"")
        if any(base_id := link[: self._id_bytes]):
            # A split index holds only what differs from a shared one.
            raw = disk.read_all(os.path.join(self._folder, f"sharedindex.{base_id.hex()}"))
            shared = _parse(raw, self._id_bytes)[0]
            deleted = EWAHBitmap(link[self._id_bytes :], max_bit_count=len(shared))
            entries += (entry for number, entry in enumerate(shared) if number not in deleted)
        return dict(entries)

    @cached_property
    def _names(self) -> list[bytes] | None:
        """Sorted. None if the index cannot be read."""
        with contextlib.suppress(OSError, ValueError, IndexError, struct.error):
            return sorted(self._ids)
        return None

    def _names_under(self, folder: bytes) -> list[bytes] | None:
        """Those in the tree that a sparse entry stands for. None if it cannot be read."""
        from dulwich.object_format import get_object_format
        from dulwich.object_store import DiskObjectStore, iter_tree_contents
        from dulwich.objects import RawObjectID, sha_to_hex

        if folder not in self._sparse_names:
            self._sparse_names[folder] = None
            if disk.remote_link_in_git(self._objects) is None:
                store = DiskObjectStore(
                    self._objects, object_format=get_object_format(self._hashing)
                )
                # dulwich has no one error for an object that is missing or damaged.
                with contextlib.suppress(Exception), contextlib.closing(store):
                    tree = iter_tree_contents(store, sha_to_hex(RawObjectID(self._ids[folder])))
                    self._sparse_names[folder] = sorted(folder + entry.path for entry in tree)
        return self._sparse_names[folder]


def _first_from(names: list[bytes], name: bytes) -> bytes:
    at = bisect_left(names, name)
    return names[at] if at < len(names) else b""


def _parse(raw: bytes, id_bytes: int) -> tuple[list[tuple[bytes, bytes]], dict[bytes, bytes]]:
    """The name and id of each entry, and the extensions by name."""
    mark, version, count = _HEADER.unpack_from(raw)
    if mark != b"DIRC" or version not in (2, 3, 4):
        raise ValueError("not an index that we know")
    entries, name, start = [], b"", _HEADER.size
    for _entry in range(count):
        flags = start + _STAT_BYTES + id_bytes
        at = flags + (4 if raw[flags] & _HAS_MORE_FLAGS else 2)
        prefix = b""
        if version == 4:
            # A number comes first: how many bytes to drop from the end of the previous name.
            dropped = raw[at] & 0x7F
            while raw[at] & 0x80:
                at += 1
                dropped = (dropped + 1) << 7 | raw[at] & 0x7F
            prefix, at = name[: len(name) - dropped], at + 1
        end = raw.index(0, at)
        name = prefix + raw[at:end]
        entries.append((name, raw[flags - id_bytes : flags]))
        # Before version 4, zero bytes pad an entry to a multiple of eight.
        start = end + (1 if version == 4 else 8 - (end - start) % 8)
    extensions = {}
    while start < len(raw) - id_bytes:
        mark, size = _EXTENSION.unpack_from(raw, start)
        start += _EXTENSION.size + size
        extensions[mark] = raw[start - size : start]
    return entries, extensions
