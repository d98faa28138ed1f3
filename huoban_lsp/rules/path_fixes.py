"""What a path that leads nowhere may have been meant for."""

import posixpath
from collections.abc import Iterator
from itertools import islice

from huoban_lsp.findings import Fix, NewFile
from huoban_lsp.i18n import _
from huoban_lsp.model.project import Disk
from huoban_lsp.rules.declaration import Context
from huoban_lsp.syntax.tree import Node
from huoban_lsp.wording import code, nearest

_MOST_FOLDERS = 200
_MOST_GUESSES = 5


def fixes(cx: Context, path: Node, pinned: str) -> Iterator[Fix]:
    """`pinned` is the hash that the file should have."""
    disk = cx.project.disk
    written = path.text.replace("\\", "/")
    name, suffix = posixpath.basename(written), posixpath.splitext(written)[1]
    files = list(project_files(disk))
    guesses = [other for other in files if posixpath.basename(other).lower() == name.lower()]
    guesses += filter(None, [nearest(written, files)])
    alike = [other for other in files if posixpath.splitext(other)[1] == suffix]
    guesses += (other for other in alike if posixpath.dirname(other) == posixpath.dirname(written))
    guesses = list(islice(dict.fromkeys(guesses), 4 * _MOST_GUESSES))
    guesses.sort(key=lambda other: disk.digest(other) != pinned)
    yield from cx.respellings(path, guesses[:_MOST_GUESSES])
    if name and cx.project.root and not disk.exists(written):
        new = NewFile(posixpath.normpath(posixpath.join(cx.project.root, written)), "", None)
        yield Fix(_("Create the file {path}").format(path=code(written)), create=new)


def project_files(disk: Disk) -> Iterator[str]:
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
