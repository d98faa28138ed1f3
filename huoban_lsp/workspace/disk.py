"""The one way to read, list or look at a project's files. `saving.py` writes them.

No function here follows a link to another machine or to a device: see `shares.py`. A path that a
project's file names must first go through `locate`, and one that the user typed through `typed`.
"""

import contextlib
import errno
import mmap
import os
import re
import stat
import sys
from collections.abc import Iterator
from io import BufferedReader

from huoban_lsp import shares
from huoban_lsp.i18n import _
from huoban_lsp.project.source import MAX_BYTES
from huoban_lsp.workspace import paths

NOWHERE = shares.NOWHERE
locate = shares.locate

Signature = tuple[int, int, int, int, int]

# Without O_NONBLOCK, opening a named pipe waits for a writer.
_READ_FLAGS = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)


def has_shares() -> bool:
    return shares.HAS_SHARES


def is_remote(start: str, written: str = "") -> bool:
    """Whether a path leads to another machine or to a device."""
    return locate(start, written) == NOWHERE


def remote_link_error(link: str) -> OSError:
    return OSError(errno.EACCES, _("it is a link to another machine or to a device"), link)


def resolve(path: str) -> str:
    """The real path, or `NOWHERE`."""
    return paths.real_path(shares.local(path))


def typed(path: str) -> str:
    """A path that the user typed is read wherever it leads, so its links are followed here."""
    return paths.real_path(path) if is_remote(path) else path


def contains(folder: str, path: str) -> bool:
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def folders_up(folder: str, top: str) -> Iterator[str]:
    """Those above a folder, as far as `top`."""
    while folder != top and contains(top, folder):
        folder = os.path.dirname(folder)
        yield folder


def is_absence(error: OSError) -> bool:
    """Whether the error means that the path does not exist, not that it cannot be read."""
    return error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG, errno.EINVAL)


def status(path: str) -> os.stat_result:
    return os.stat(shares.local(path))


def signature(path: str) -> Signature | None:
    """Changes when the file does. It starts with the file's mode."""
    try:
        found = status(path)
    except (OSError, ValueError):
        return None
    return found.st_mode, found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


def is_regular(found: Signature | None) -> bool:
    return found is not None and stat.S_ISREG(found[0])


def allows(path: str, mode: int) -> bool:
    return os.access(shares.local(path), mode)


def exists(path: str) -> bool:
    return os.path.exists(shares.local(path))


def is_file(path: str) -> bool:
    return os.path.isfile(shares.local(path))


def is_dir(path: str) -> bool:
    return os.path.isdir(shares.local(path))


def is_link(path: str) -> bool:
    """A junction counts as a link."""
    return paths.is_link(_in_local_folder(path))


def is_alias(path: str) -> bool:
    """Whether this is only another name for a file: a link, or a variant of its spelling."""
    is_away = shares.local(path) == NOWHERE
    return is_away or paths.is_link(path) or paths.stored_spelling(path) != path


def is_listed(path: str) -> bool:
    """Like `exists`, but true for a broken link too."""
    return os.path.lexists(_in_local_folder(path))


def _in_local_folder(path: str) -> str:
    """Guards only the path's folder, for calls that do not follow a final link."""
    folder, name = os.path.split(path)
    return os.path.join(shares.local(folder), name)


def entries(folder: str) -> list[os.DirEntry[str]]:
    """An entry's own methods follow links with no guard, unless given `follow_symlinks=False`."""
    with os.scandir(shares.local(folder)) as listing:
        return list(listing)


def open_file(path: str) -> BufferedReader:
    return open(shares.local(path), "rb")


def read(path: str, limit: int = MAX_BYTES + 1) -> bytes:
    """At most `limit` bytes of a regular file, in half the system calls that `open` makes."""
    file = os.open(shares.local(path), _READ_FLAGS)
    try:
        found = os.fstat(file)
        if not stat.S_ISREG(found.st_mode):
            raise OSError(errno.EINVAL, os.strerror(errno.EINVAL), path)
        # `os.read` allocates the whole requested size, which is slow on Windows.
        raw = os.read(file, min(found.st_size + 1, limit))
        if len(raw) not in (found.st_size, limit):
            with open(file, "rb", closefd=False) as rest:
                raw = (raw + rest.read())[:limit]
        return raw
    finally:
        os.close(file)


def read_all(path: str) -> bytes:
    return read(path, sys.maxsize)


def read_link(path: str) -> str:
    return os.readlink(_in_local_folder(path))


def can_read(path: str) -> bool:
    """On Windows another program's lock makes this false, and changes no signature."""
    with contextlib.suppress(OSError), open_file(path):
        return True
    return False


def finds(path: str, pattern: re.Pattern[bytes]) -> bool:
    """Searches a file of any size, which must not be empty."""
    with open_file(path) as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return pattern.search(content) is not None


def remote_link_in_git(top: str) -> str | None:
    """The first link or `alternates` file in a folder of Git's that leads to another machine.

    Git and dulwich open these files by themselves, so ask this before they do.
    """
    if not has_shares():
        return None
    if is_remote(top):
        return top
    folders, seen = [top], set()
    for folder in folders:
        if not is_dir(folder) or (real := resolve(folder)) in seen:
            continue
        seen.add(real)
        for entry in entries(folder):
            if (entry.is_symlink() or paths.is_junction(entry)) and is_remote(entry.path):
                return entry.path
            if entry.is_dir():
                folders.append(entry.path)
            elif entry.name.lower() == "alternates":
                lines = os.fsdecode(read_all(entry.path)).splitlines()
                folders += (locate(os.path.dirname(folder), line.strip()) for line in lines)
                if NOWHERE in folders:
                    return entry.path
    return None


class Watch:
    """Remembers each path's signature from the first look, to tell later whether it changed."""

    def __init__(self) -> None:
        self.signatures: dict[str, Signature | None] = {}

    def see(self, path: str) -> Signature | None:
        if path not in self.signatures:
            self.signatures[path] = signature(path)
        return self.signatures[path]

    def is_file(self, path: str) -> bool:
        return is_regular(self.see(path))

    def has_changed(self) -> bool:
        return any(signature(path) != seen for path, seen in self.signatures.items())
