"""Lists and hashes the files that the review of a source covers.

They are all that Git keeps in a skill's folder, what its symbolic links lead to, the files that its
text links to or imports, and the scripts that it names. The files that it only works on are left
out. `diff` compares those too, in `review/named_files.py`.
"""

import hashlib
import os
import re
import stat
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from huoban_lsp.project.index import CoveredFile
from huoban_lsp.project.source import SUFFIXES
from huoban_lsp.protocol import path_words
from huoban_lsp.protocol.source_hash import (
    ANY_MODE,
    EXECUTABLE,
    LINK,
    PLAIN,
    file_hash,
    is_binary,
    is_markdown,
    is_skill,
    source_hash,
)
from huoban_lsp.text import decode
from huoban_lsp.wording import printable
from huoban_lsp.workspace import disk, settings
from huoban_lsp.workspace.disk import Watch, contains
from huoban_lsp.workspace.private_files import KeptFiles

_MOST_HELD = 1_000_000
_SHELL_OR_PYTHON = r"\.(?:sh|bash|zsh|fish|ps1|bat|cmd|py)\b"
_SCRIPT = re.compile(rf"{_SHELL_OR_PYTHON}$|(?:^|/)(?:scripts|bin|hooks|tools)/.*[^/]$")
# Only a line with one of these can name a covered file. Each is quick to search for.
_SIGNS = [re.compile(sign) for sign in (_SHELL_OR_PYTHON, r"\.[/\\]", r"\]\(", "@")]
_SIGNS += (re.compile(rf"{folder}[/\\]") for folder in ("scripts", "bin", "hooks", "tools"))
_OBJECT = re.compile(rb"""apiVersion["']?\s*:\s*["']?huoban\.dev/""")


class _Pending(NamedTuple):
    """`path` has no link before its last name. `base` is the folder that its name counts from."""

    path: str
    base: str
    is_own: bool


class SourceScan:
    """Reads the source whose main file is `start`. `watch` gets every path that was looked at."""

    def __init__(self, root: str, start: str, kept: KeptFiles) -> None:
        self.watch = Watch()
        self._root, self._shared = root, kept
        self._start = _with_real_folder(start)
        self._home = os.path.dirname(self._start)
        self._pending = [_Pending(self._start, self._home, is_own=True)]
        self._folders: list[str] = []

    def files(self) -> list[CoveredFile]:
        """The main file comes first."""
        found: dict[str, CoveredFile] = {}
        seen: set[str] = set()
        for pending in self._pending:
            if pending.path not in seen:
                seen.add(pending.path)
                if file := self._read(pending):
                    # Two names may differ only in their Unicode form.
                    while file.name in found:
                        file = file._replace(name=file.name + "'")
                    found[file.name] = file
        main = {self._start, disk.resolve(self._start)}
        return sorted(found.values(), key=lambda file: (file.path not in main, file.name))

    def _read(self, pending: _Pending) -> CoveredFile | None:
        path, name = pending.path, self._name(pending)
        try:
            seen = self.watch.see(path)
            if disk.is_link(path):
                target = disk.read_link(path).replace(os.sep, "/")
                self._follow_link(pending)
                return CoveredFile(name, file_hash(os.fsencode(_composed(target))), LINK, path, 1)
            if pending.is_own and is_skill(path):
                self._add_skill_folder(path)
            if not (seen and disk.is_regular(seen)):
                return None
            mode = EXECUTABLE if seen[0] & stat.S_IXUSR else PLAIN
            mode = mode if self._shared.has_modes else ANY_MODE
            content = disk.read(path, _MOST_HELD)
            if self._is_projects_own(path, content):
                return None
            hash = file_hash(content) if len(content) < _MOST_HELD else _large_hash(path, content)
            is_text = is_markdown(path) or not is_binary(content)
            text = decode(content, "replace") if is_text else ""
            self._follow_names(pending, text)
        except OSError as error:
            return CoveredFile(name, "", ANY_MODE, error.filename or path)
        return CoveredFile(name, hash, mode, path, len(text.splitlines()))

    def _name(self, pending: _Pending) -> str:
        """A name that stays the same when the source is moved."""
        if pending.path == self._start and not is_skill(self._start):
            return os.curdir
        name = pending.path.removeprefix(pending.base.rstrip(os.sep) + os.sep)
        if (
            name == pending.path
            and os.path.splitdrive(name)[0] == os.path.splitdrive(pending.base)[0]
        ):
            name = os.path.relpath(name, pending.base)
        mark = "" if pending.base == self._home else "/"
        return mark + printable(_composed(name.replace(os.sep, "/")))

    def _is_projects_own(self, path: str, content: bytes) -> bool:
        """A skill's folder may hold the whole project, whose objects are no part of the skill."""
        if not (contains(self._home, self._root) and path != self._start):
            return False
        is_object = path.lower().endswith(SUFFIXES) and _OBJECT.search(content) is not None
        return is_object or path == os.path.join(self._root, settings.FILE_NAME)

    def _add_skill_folder(self, main: str) -> None:
        """If Git does not keep the skill at all, only its own ignore files count."""
        folder = os.path.dirname(main)
        if not self._is_inside(main):
            self._folders.append(folder)
            kept = self._shared if main in self._shared else KeptFiles.of_source(main, self.watch)
            self._add_folder(folder, kept, self._home, is_own=True)

    def _add_folder(self, folder: str, kept: KeptFiles, base: str, *, is_own: bool) -> None:
        self._pending += (_Pending(path, base, is_own) for path in kept.under(folder, self.watch))

    def _is_inside(self, path: str) -> bool:
        return any(contains(folder, path) for folder in self._folders)

    def _follow_link(self, link: _Pending) -> None:
        """Outside the repository only Markdown is read, so that no link leads to a private file."""
        real = disk.resolve(link.path)
        if link.is_own and is_skill(link.path):
            self._add_skill_folder(link.path)
        if not self.watch.see(real):
            return
        if disk.is_dir(real):
            self._add_folder(real, self._shared, link.base, is_own=link.is_own)
        elif link.path == self._start or real in self._shared or self._is_outside_prose(real):
            # Only the main file may lead on to another skill's folder outside the repository.
            is_own = link.is_own and (link.path == self._start or real in self._shared)
            self._pending.append(_Pending(real, link.base, is_own))

    def _is_outside_prose(self, path: str) -> bool:
        return is_markdown(path) and not contains(self._shared.top, path)

    def _follow_names(self, file: _Pending, text: str) -> None:
        """From a file outside the source, only scripts are followed."""
        text = "\n".join(_telling_lines(text))
        if not text:
            return
        linked = path_words.links(text) | path_words.imports(text) if file.is_own else set()
        bases = dict.fromkeys((os.path.dirname(file.path), self._home, self._root))
        for word in sorted(path_words.path_like_words(text) | linked):
            steps = path_words.steps_of(word)
            is_script = _SCRIPT.search(word) or word.startswith("./")
            is_linked = word in linked or (file.is_own and os.pardir in steps[:-1])
            for base in bases if steps and (is_script or is_linked) and "://" not in word else ():
                written = disk.locate(base, os.path.join(*steps))
                name_base = {self._root: self._root, self._home: self._home}.get(base, file.base)
                self._add_named(os.path.normpath(written), name_base, is_linked=is_linked)

    def _add_named(self, path: str, base: str, *, is_linked: bool) -> None:
        if self._is_inside(path) or not contains(self._shared.top, path):
            return
        if not self.watch.see(path):
            return
        path = _with_real_folder(path)
        if not disk.is_dir(path):
            if path in self._shared and (is_linked or self._is_script(path)):
                self._pending.append(_Pending(path, base, is_own=False))
        elif is_linked and not any(
            contains(disk.resolve(path), f) for f in (self._home, self._root)
        ):
            self._add_folder(disk.resolve(path), self._shared, base, is_own=False)

    def _is_script(self, path: str) -> bool:
        name = path.removeprefix(self._shared.top).replace(os.sep, "/")
        return bool(_SCRIPT.search(name)) or (disk.is_file(path) and disk.read(path, 2) == b"#!")


def _telling_lines(text: str) -> Iterator[str]:
    starts: set[int] = set()
    for sign in _SIGNS:
        end = 0
        while found := sign.search(text, end):
            start = text.rfind("\n", 0, found.start()) + 1
            end = text.find("\n", found.end()) % (len(text) + 1)
            if start not in starts:
                starts.add(start)
                yield text[start:end]


def _large_hash(path: str, beginning: bytes) -> str:
    with disk.open_file(path) as file:
        if is_binary(beginning):
            return "sha256:" + hashlib.file_digest(file, "sha256").hexdigest()
        return source_hash(file)


def _with_real_folder(path: str) -> str:
    folder, name = os.path.split(path)
    return os.path.join(disk.resolve(folder), name)


def _composed(name: str) -> str:
    """macOS may check a name out in the other Unicode form."""
    return unicodedata.normalize("NFC", name)
