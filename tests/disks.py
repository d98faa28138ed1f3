"""Disks that this machine lacks, made by standing between the product and the real one."""

import builtins
import contextlib
import errno
import io
import os
import re
import stat
import unicodedata
from functools import partial
from types import SimpleNamespace

from huoban_lsp import shares

# Both spellings of a share, and the namespaces of devices.
_AWAY = re.compile(r"[\\/]{2}|[\\/]\?\?[\\/]")
_CALLS = {
    os: ["stat", "lstat", "readlink", "scandir", "listdir", "access", "open"],
    os.path: ["realpath", "exists", "isfile", "isdir", "lexists", "islink"],
    builtins: ["open"],
    io: ["open"],
}
_NOT_FOLLOWING = ("lstat", "readlink", "lexists", "islink")
_QUESTIONS = ("access", "exists", "isfile", "isdir", "lexists", "islink")
_LSTAT, _LISTDIR = os.lstat, os.listdir

# What each disk takes for the same name.
LOOSE_DISKS = {
    "case": str.lower,
    "form": partial(unicodedata.normalize, "NFD"),
    "both": lambda name: unicodedata.normalize("NFD", name).lower(),
}


def _intercept(patch, call):
    """`call` gets the name of each function that takes a path, the function, and its arguments."""
    for module, names in _CALLS.items():
        for name in names:
            patch.setattr(module, name, partial(call, name, getattr(module, name)))


class Hosts:
    """Windows' rules for shares, on any system. No call that would reach one is made.

    Each such call is a line in the file `log`. `links` are the paths of links that lead to a host.
    """

    def __init__(self, patch, log, links=()):
        self.log, self.links = log, list(links)
        patch.setattr(shares, "HAS_SHARES", True)
        _intercept(patch, self._call)

    @property
    def reached(self):
        with open(self.log, "a+", encoding="utf-8") as file:
            file.seek(0)
            return file.read().splitlines()

    @property
    def in_another_process(self):
        """Python code that does the same there."""
        return _code(f"Hosts(patch, {self.log!r}, {self.links!r})")

    def link(self, path, target):
        """Not for Windows, which looks at a link's target as it makes it."""
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        os.symlink(target, path)
        self.links.append(os.path.abspath(path))

    def _stops(self, name, path, follows):
        # The test's own pipes to a server are devices too.
        if isinstance(path, int) or path == os.devnull or "python-pipe-" in os.fsdecode(path):
            return False
        full = os.path.abspath(path := os.fsdecode(path))
        is_away = _AWAY.match(path) or _AWAY.match(full)
        if not is_away and (links := [link for link in self.links if full.startswith(link)]):
            is_away = any(
                (full.startswith(link + os.sep) or (follows and full == link)) and _is_link(link)
                for link in links
            )
        if is_away:
            with open(self.log, "a", encoding="utf-8") as file:
                print(name, ascii(path), file=file)
        return bool(is_away)

    def _call(self, name, function, path=".", *more, **options):
        follows = name not in _NOT_FOLLOWING and options.get("follow_symlinks", True)
        if not self._stops(name, path, follows):
            result = function(path, *more, **options)
            return _Listing(result, path, self._stops) if name == "scandir" else result
        if name == "realpath":
            return os.path.abspath(path)
        if name in _QUESTIONS:
            return False
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)


def _is_link(path):
    with contextlib.suppress(OSError):
        return stat.S_ISLNK(_LSTAT(path).st_mode)
    return False


def loosen(patch, disk):
    """As on macOS: any spelling finds a file, and `realpath` keeps the one that it was given."""
    same = LOOSE_DISKS[disk]

    def stored(path):
        with contextlib.suppress(OSError, ValueError):
            _LSTAT(path)
            return path
        folder, name = os.path.split(path)
        if not name:
            return path
        folder = stored(folder)
        with contextlib.suppress(OSError, ValueError):
            name = next((other for other in _LISTDIR(folder) if same(other) == same(name)), name)
        return os.path.join(folder, name)

    def call(name, function, path=".", *more, **options):
        if name == "realpath" or not isinstance(path, str | os.PathLike) or "dir_fd" in options:
            return function(path, *more, **options)
        result = function(stored(os.path.abspath(path)), *more, **options)
        return _Listing(result, path, lambda *_call: False) if name == "scandir" else result

    _intercept(patch, call)
    return _code(f"loosen(patch, {disk!r})")


def mark_as_junction(patch, name):
    def status(entry, **options):
        found = entry._entry.stat(**options)
        return SimpleNamespace(st_reparse_tag=0xA0000003) if entry.name == name else found

    scandir = os.scandir
    patch.setattr(os, "scandir", lambda path: _Listing(scandir(path), path, lambda *_call: False))
    patch.setattr(_Entry, "stat", status, raising=False)


def _code(call):
    """Another process undoes nothing, so the built-in `setattr` does for its patching."""
    repository = os.path.dirname(os.path.dirname(__file__))
    return (
        f"import sys; sys.path.append({repository!r})\n"
        f"import builtins as patch; from tests import disks; disks.{call}"
    )


class _Listing(contextlib.AbstractContextManager):
    def __init__(self, entries, folder, stops):
        with entries:
            self._entries = iter([_Entry(entry, folder, stops) for entry in entries])

    def __iter__(self):
        return self

    def __next__(self):
        return next(self._entries)

    def __exit__(self, *_failure):
        pass


class _Entry:
    """An entry of a listing follows a link by itself."""

    def __init__(self, entry, folder, stops):
        self._entry, self._stops = entry, stops
        self.path = entry.path if isinstance(folder, int) else os.path.join(folder, entry.name)

    def __fspath__(self):
        return self.path

    def __getattr__(self, name):
        found = getattr(self._entry, name)
        if name not in ("is_dir", "is_file", "stat"):
            return found
        return lambda follow_symlinks=True: (
            not self._stops(name, self.path, follow_symlinks)
            and found(follow_symlinks=follow_symlinks)
        )
