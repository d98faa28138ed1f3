"""The canonical spelling of a path: links resolved, and each name as its folder lists it."""

import os
import stat
import sys
import time
import unicodedata
from functools import lru_cache

from huoban_lsp import shares

# File times are coarse: a folder that changed this recently may change again with the same time.
_SETTLED_SECONDS = 2
_JUNCTION_TAG = 0xA0000003

# Folders known to be case-sensitive. The names of their files need no checking.
_case_sensitive_folders: set[str] = set()


def real_path(path: str) -> str:
    """Follows any link, even to another machine. For a project's paths, use `disk.resolve`."""
    if sys.platform == "win32":
        if "\0" in path:
            raise ValueError("embedded null character")  # as other systems do
        # Windows gives the stored spelling itself.
        real = shares.short_form(os.path.realpath(path))
        shares.note_real_path(os.path.abspath(path), real)
        return real
    return stored_spelling(os.path.realpath(path))


def stored_spelling(path: str) -> str:
    """Each name as its folder lists it. Many disks also take another case, or Unicode form."""
    if sys.platform == "win32":
        real = real_path(shares.local(path))
        return real if folded(real) == folded(path) else path
    parent, last = folder, name = os.path.split(path)
    if parent in _case_sensitive_folders and len(_forms(last)) == 1:
        return path
    steps: list[tuple[str, str]] = []
    while name:
        steps.insert(0, (folder, name))
        folder, name = os.path.split(folder)
    if not any(_has_another_spelling(*step) for step in steps):
        if _swap_case(last) != last and os.path.lexists(path):
            _case_sensitive_folders.add(parent)
        return path
    for _written_folder, name in steps:
        folder = os.path.join(folder, _stored_name(folder, name))
    return folder


def is_link(path: str) -> bool:
    """A junction counts as a link."""
    try:
        status = os.lstat(path)
    except (OSError, ValueError):
        return False
    return stat.S_ISLNK(status.st_mode) or _has_junction_tag(status)


def is_junction(entry: os.DirEntry[str]) -> bool:
    """Python has this from 3.12. On Windows it needs no system call."""
    return shares.HAS_SHARES and _has_junction_tag(entry.stat(follow_symlinks=False))


def _has_junction_tag(status: os.stat_result) -> bool:
    return getattr(status, "st_reparse_tag", None) == _JUNCTION_TAG


def _stored_name(folder: str, name: str) -> str:
    try:
        os.lstat(os.path.join(folder, name))
        alike = _listing(folder).get(folded(name), [name])
    except (OSError, ValueError):
        return name
    return min(alike, key=lambda other: (other != name, _decomposed(other) != _decomposed(name)))


def _has_another_spelling(folder: str, name: str) -> bool:
    others = {_swap_case(name), *_forms(name)} - {name}
    return any(os.path.lexists(os.path.join(folder, other)) for other in others)


def _swap_case(name: str) -> str:
    """Disks do not agree on letters such as `ß`, which are two in upper case."""
    return "".join(c.swapcase() if len(c.swapcase()) == 1 else c for c in name)


def _forms(name: str) -> set[str]:
    return {name, unicodedata.normalize("NFC", name), _decomposed(name)}


def _decomposed(name: str) -> str:
    return unicodedata.normalize("NFD", name)


def folded(name: str) -> str:
    """A key that is equal for names which differ only in case or Unicode form."""
    return _decomposed(name).casefold()


def _listing(folder: str) -> dict[str, list[str]]:
    status = os.stat(folder)
    if time.time() - status.st_mtime < _SETTLED_SECONDS:
        return _list(folder)
    return _remembered(folder, (status.st_ino, status.st_mtime_ns, status.st_ctime_ns))


@lru_cache(maxsize=256)
def _remembered(folder: str, _version: tuple[int, int, int]) -> dict[str, list[str]]:
    return _list(folder)


def _list(folder: str) -> dict[str, list[str]]:
    spellings: dict[str, list[str]] = {}
    for name in os.listdir(folder):
        spellings.setdefault(folded(name), []).append(name)
    return spellings
