"""The guard that keeps a project's paths from reaching network shares and devices on Windows.

On Windows, a mere look at `//host/share` contacts that host, and offers it the user's credentials.
So a path from a project's files goes through `locate`, and one that may pass a link through
`local`. Both give `NOWHERE` in place of a remote path, which makes any later use of it harmless.
The share that a path starts from is not remote: the user opened it.

Only `workspace/disk.py` and `workspace/paths.py` use this. Other code goes through `disk.py`.
"""

import os
import re
import time
from functools import lru_cache

from huoban_lsp.patterns import regex

# Elsewhere, only a mount leads to another machine, and no project can make one.
HAS_SHARES = os.name == "nt"
# No file on Windows can have this name.
NOWHERE = os.path.abspath("/<remote>")

_SHARE_OR_DEVICE = regex(r"(?://|/\?\?/)[^/]*/?[^/]*")
_LONG_FORM = regex(r"^[\\/]{2}\?[\\/](?:(?=[a-z]:[\\/])|(UNC[\\/]))", re.IGNORECASE)
_MOUNTED_VOLUME = regex(r"\\\\\?\\Volume\{[-0-9a-f]+\}\\", re.IGNORECASE)
_MOST_LINKS = 64  # Windows itself gives up sooner
_SHORT_PATH = 240
# A scan asks about every file of a folder in turn, so a folder's answer is reused for this long.
_MOMENT_SECONDS = 0.05

# By the drive or share of a real path: the shares that the user opened to get there.
_other_names: dict[str, set[str]] = {}


def locate(start: str, written: str) -> str:
    """The full path for one that a file names, counting from the folder `start`."""
    if not HAS_SHARES:
        return os.path.join(start, written)
    path = _joined(start, written)
    return NOWHERE if path is None else local(path)


def local(path: str) -> str:
    """The path itself, unless a link on the way leads to another share or to a device."""
    if not HAS_SHARES:
        return path
    full = os.path.normpath(path) if os.path.isabs(path) else os.path.abspath(path)
    folder, name = os.path.split(full)
    real = _real_folder(folder, time.monotonic() // _MOMENT_SECONDS)
    return path if real and _follow(real, [name]) else NOWHERE


def note_real_path(opened: str, real: str) -> None:
    """One share can be an alias of another, as in DFS. Both count as opened by the user."""
    if share := _share(short_form(opened)):
        _other_names.setdefault(_drive(real), set()).add(share)


def short_form(path: str) -> str:
    r"""`\\?\C:\a` as `C:\a`, and `\\?\UNC\host\share` as `\\host\share`."""
    return _LONG_FORM.sub(lambda prefix: os.sep * 2 if prefix[1] else "", path)


def _joined(start: str, written: str) -> str | None:
    """None if that is on another share than `start`. The disk is not looked at."""
    start, written = short_form(os.path.abspath(start)), short_form(written)
    # Only the full path shows that a name such as `COM1` is a device.
    path = os.path.abspath(os.path.join(start, written))
    near = {"", _share(start), *_other_names.get(_drive(start), ())}
    return path if {_share(written), _share(path)} <= near else None


def _drive(path: str) -> str:
    return os.path.normcase(os.path.splitdrive(path)[0])


def _share(path: str) -> str:
    found = _SHARE_OR_DEVICE.match(path.replace("\\", "/"))
    # Not `str.lower`, to which some letters of different hosts are the same.
    return os.fsdecode(os.fsencode(found[0]).lower()) if found else ""


@lru_cache(maxsize=64)
def _real_folder(folder: str, _moment: float) -> str | None:
    return _follow(*_split(folder))


def _follow(real: str, names: list[str]) -> str | None:
    """Reads each link on the way before anything follows it. None if one is remote."""
    pending, links = names[::-1], 0
    while pending and links < _MOST_LINKS:
        step = real.rstrip(os.sep) + os.sep + pending.pop()
        if _share(os.path.abspath(step)) != _share(real):
            return None
        try:
            target = os.readlink(_long_form(step) if len(step) > _SHORT_PATH else step)
        except FileNotFoundError:
            return step
        except (OSError, ValueError):  # not a link
            real = step
            continue
        path = target if _MOUNTED_VOLUME.fullmatch(target) else _joined(real, target)
        if path is None:
            return None
        real, names = _split(path)
        pending += names[::-1]
        links += 1
    return real


def _split(path: str) -> tuple[str, list[str]]:
    drive, rest = os.path.splitdrive(path)
    return drive + os.sep, [name for name in rest.split(os.sep) if name]


def _long_form(path: str) -> str:
    """Through a link, Windows reaches places that it refuses to name in the short form."""
    if path.startswith("\\\\?\\") or not os.path.splitdrive(path)[0]:
        return path
    return "\\\\?\\" + ("UNC" + path[1:] if path.startswith("\\\\") else path)
