"""Finds the skills and the agents' rule files under a folder."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

from huoban_lsp.protocol.source_hash import is_markdown
from huoban_lsp.workspace import disk, git
from huoban_lsp.workspace.disk import contains
from huoban_lsp.workspace.paths import is_junction, real_path
from huoban_lsp.workspace.private_files import KeptFiles

_RULE_FILES = ("agents.md", "claude.md", ".cursorrules")
_SKIPPED = (git.GIT, "node_modules", "__pycache__", "__MACOSX")
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")


class Discovered(NamedTuple):
    """`ignored` are the files that Git ignores, which may be private."""

    files: list[str]
    ignored: list[str]
    errors: list[OSError]


def is_skill(path: str) -> bool:
    return os.path.basename(path).lower() == "skill.md"


def discover(top: str) -> Discovered:
    """The nearest come first."""
    found, kept = Discovered([], [], []), KeptFiles(top)
    for entry in walk(top, found.errors.append):
        if _is_wanted(entry.path):
            (found.files if entry.path in kept else found.ignored).append(entry.path)
    return found


def walk(top: str, on_error: Callable[[OSError], None]) -> Iterator[os.DirEntry[str]]:
    """All but the folders. Links come last, so that a file is first met under its own name."""
    folders, links = deque([top]), deque[os.DirEntry[str]]()
    seen: set[tuple[int, int]] = set()
    while folders or links:
        if not folders:
            link = links.popleft()
            if disk.is_remote(link.path):
                on_error(disk.remote_link_error(link.path))
            elif not disk.is_dir(link.path):
                yield link
            # A link to a folder above would lead to everything beside `top`.
            elif not _leads_up(link.path, top):
                folders.append(link.path)
            continue
        folder = folders.popleft()
        try:
            status = disk.status(folder)
            if (status.st_dev, status.st_ino) in seen:
                continue
            seen.add((status.st_dev, status.st_ino))
            entries = sorted(disk.entries(folder), key=lambda entry: entry.name)
        except OSError as error:
            on_error(error)
            continue
        if folder != top and any(entry.name in _ENVIRONMENT_MARKS for entry in entries):
            continue
        for entry in entries:
            # macOS writes a `._` file beside each one that it copies to another system.
            if entry.name in _SKIPPED or entry.name.startswith("._"):
                continue
            if entry.is_symlink() or is_junction(entry):
                links.append(entry)
            elif entry.is_dir():
                folders.append(entry.path)
            else:
                yield entry


def _leads_up(link: str, top: str) -> bool:
    return contains(real_path(link), real_path(top))


def _is_wanted(path: str) -> bool:
    name = os.path.basename(path).lower()
    is_cursors = f"{os.sep}.cursor{os.sep}rules{os.sep}" in path and is_markdown(name)
    return is_skill(name) or name in _RULE_FILES or name.endswith(".mdc") or is_cursors
