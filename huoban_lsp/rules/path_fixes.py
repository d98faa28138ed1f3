"""Guesses which file a missing path was meant to name."""

import os
import posixpath
from collections.abc import Collection, Iterator
from itertools import islice
from weakref import WeakKeyDictionary

from huoban_lsp.findings import Fix, NewFile
from huoban_lsp.i18n import _
from huoban_lsp.project.index import Disk, Project
from huoban_lsp.rules.declaration import Context
from huoban_lsp.syntax.tree import Node
from huoban_lsp.wording import Words, code, is_slip, nearest

_MOST_FOLDERS = 200
_MOST_GUESSES = 5


class ProjectFiles:
    """The paths of a project's files, the nearest to the root first, and arranged for guessing."""

    def __init__(self, disk: Disk) -> None:
        self.paths = Words(_walk(disk))
        by_name: dict[str, list[str]] = {}
        self._by_ending: dict[tuple[str, str], list[str]] = {}
        self._by_folder: dict[tuple[str, str], list[str]] = {}
        for path in self.paths:
            by_name.setdefault(_ending(path)[1], []).append(path)
            self._by_ending.setdefault(_ending(path), []).append(path)
            self._by_folder.setdefault(_folder_and_suffix(path), []).append(path)
        self._by_name = {name: Words(paths) for name, paths in by_name.items()}

    def namesakes(self, name: str) -> Collection[str]:
        """The files with this name, in any letter case."""
        return self._by_name.get(name.lower(), ())

    def ending_like(self, path: str) -> list[str]:
        """The files with the same name and the same folder name as this path."""
        return self._by_ending.get(_ending(path), [])

    def beside(self, path: str) -> list[str]:
        """The files in the same folder, with the same suffix."""
        return self._by_folder.get(_folder_and_suffix(path), [])


_HELD: WeakKeyDictionary[Project, ProjectFiles | None] = WeakKeyDictionary()


def hold_files(project: Project) -> None:
    """From now on the folders are listed only once. For a command that asks for every fix."""
    _HELD.setdefault(project, None)


def project_files(project: Project) -> ProjectFiles:
    # Asked for even if the files are held, so that the project records an untracked look-up.
    disk = project.disk
    files = _HELD.get(project) or ProjectFiles(disk)
    if project in _HELD:
        _HELD[project] = files
    return files


def _ending(path: str) -> tuple[str, str]:
    folder, name = posixpath.split(path.lower())
    return posixpath.basename(folder), name


def _folder_and_suffix(path: str) -> tuple[str, str]:
    return posixpath.dirname(path), posixpath.splitext(path)[1]


def fixes(cx: Context, path: Node, pinned: str) -> Iterator[Fix]:
    """`pinned` is the hash that the file should have.

    The same file elsewhere, or under a mistyped name, comes first. Any other file is another
    input, so it comes after creating the missing one.
    """
    disk, files = cx.project.disk, project_files(cx.project)
    written = path.text.replace("\\", "/")
    name, most = posixpath.basename(written), 4 * _MOST_GUESSES
    guesses = list(islice(files.namesakes(name), most))
    guesses += filter(None, [nearest(written, files.paths)])
    guesses += files.beside(written)[: 2 * most]
    guesses = list(islice(dict.fromkeys(guesses), most))
    guesses.sort(key=lambda other: disk.digest(other) != pinned)
    del guesses[_MOST_GUESSES:]
    same = [other for other in guesses if disk.digest(other) == pinned or is_slip(written, other)]
    yield from cx.respellings(path, same)
    if name and cx.project.root and not disk.exists(written):
        new = NewFile(os.path.normpath(os.path.join(cx.project.root, written)), "", None)
        yield Fix(_("Create the file {path}").format(path=code(written)), create=new)
    yield from cx.respellings(path, [other for other in guesses if other not in same])


def _walk(disk: Disk) -> Iterator[str]:
    """The nearest to the root first."""
    folders = [""]
    for folder in islice(folders, _MOST_FOLDERS):
        for entry in disk.listing(folder):
            if entry.startswith(".") or entry == "node_modules/":
                continue
            if entry.endswith("/"):
                folders.append(folder + entry)
            else:
                yield folder + entry
