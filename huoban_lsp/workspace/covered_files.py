"""Lists and hashes the files that the review of a source covers.

They are all that Git keeps in a skill's folder, what its symbolic links lead to, the files that its
text links to or imports, and the instructions and programs that any of those name. Data and output
that it only mentions are left out. `diff` compares those too, in `review/named_files.py`.
"""

import hashlib
import os
import stat
import unicodedata
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from huoban_lsp.patterns import regex
from huoban_lsp.project.index import CoveredFile
from huoban_lsp.project.source import SUFFIXES
from huoban_lsp.protocol import path_words, programs, skill_files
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
from huoban_lsp.workspace.paths import stored_spelling
from huoban_lsp.workspace.private_files import KeptFiles

_MOST_HELD = 1_000_000
# Only a line with one of these can name a covered file. Each is quick to search for.
_SUFFIX = rf"\.(?:md[cx]?|MD|markdown|txt|R|{skill_files.SCRIPT_SUFFIXES})(?![a-zA-Z])"
_SIGNS = [regex(sign) for sign in (_SUFFIX, r"\.[/\\]", r"\]\(", "@")]
_SIGNS += (regex(rf"{folder}[/\\]") for folder in ("scripts", "bin", "hooks", "tools"))
_OBJECT = regex(rb"""apiVersion["']?\s*:\s*["']?huoban\.dev/""")


class _Pending(NamedTuple):
    """`path` has no link before its last name. `base` is the folder that its name counts from."""

    path: str
    base: str
    is_own: bool


class SourceScan:
    """Reads the source whose main file is `start`. `watch` gets every path that was looked at."""

    def __init__(self, root: str, start: str, kept: KeptFiles) -> None:
        watch = self.watch = Watch()
        self._has = cache(lambda folder, name: watch.see(disk.locate(folder, name)))
        self._root, self._shared = root, kept
        self._start = _with_real_folder(start)
        self._home = os.path.dirname(self._start)
        self._pending = [_Pending(self._start, self._home, is_own=True)]
        self._folders: list[str] = []
        # Each folder that a path may count from, with the one that the file's name counts from.
        self._bases = {self._home: self._home}
        for folder in (*disk.folders_up(self._home, kept.top), root):
            self._bases.setdefault(folder, root if contains(folder, root) else self._home)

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
        """Git may ignore the whole skill. Then the patterns that do so are set aside."""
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
        """Only the source's own links cover any kind of file, or a folder."""
        lines = "\n".join(set(_telling_lines(text)))
        is_prose = skill_files.is_prose(file.path) or file.path == self._start
        linked = programs.implied_files(text, file.path)
        linked |= path_words.imports(lines) if is_prose or file.is_own else set()
        linked |= path_words.links(lines) if file.is_own else set()
        not_written = cache(lambda: path_words.path_like_words(skill_files.without_outputs(lines)))
        words = path_words.path_like_words(lines)
        words |= programs.in_working_folders(text, filter(skill_files.may_be_a_program, words))
        folders = self._folders_for(file)
        for word in sorted(words | linked):
            steps = path_words.steps_of(word)
            # A catalogue may name every skill, and each of those has a review of its own.
            if not steps or "://" in word or (is_skill(word) and not file.is_own):
                continue
            is_linked = word in linked or (file.is_own and os.pardir in steps[:-1])
            is_text = (
                is_prose and skill_files.is_prose(word) and not skill_files.is_for_people(word)
            )
            if is_linked or is_text or skill_files.may_be_a_program(word):
                for path, base in self._places(steps, folders):
                    is_wanted = is_linked or (is_text and word in not_written())
                    self._add_named(path, base, is_wanted=is_wanted)

    def _places(self, steps: list[str], folders: dict[str, str]) -> Iterator[tuple[str, str]]:
        for folder, base in folders.items():
            if self._has(folder, steps[0]):
                path = os.path.normpath(disk.locate(folder, os.path.join(*steps)))
                if not self._is_inside(path) and contains(self._shared.top, path):
                    yield path, base

    def _folders_for(self, file: _Pending) -> dict[str, str]:
        """A name counts from its file's folder or the source's, or from one above those."""
        own = os.path.dirname(file.path)
        # A module's imports count from the folder of the program that was started.
        above = disk.folders_up(own, self._shared.top) if file.path.endswith(".py") else ()
        return dict.fromkeys([own, *above], file.base) | self._bases

    def _add_named(self, path: str, base: str, *, is_wanted: bool) -> None:
        """What is not wanted in any case is added if it is a script."""
        if not self.watch.see(path):
            return
        # On a disk that ignores case, `Makefile` and `makefile` are one file.
        path = stored_spelling(_with_real_folder(path))
        if not disk.is_dir(path):
            if path in self._shared and (is_wanted or self._is_script(path)):
                self._pending.append(_Pending(path, base, is_own=False))
        elif is_wanted and not any(
            contains(disk.resolve(path), f) for f in (self._home, self._root)
        ):
            self._add_folder(disk.resolve(path), self._shared, base, is_own=False)

    def _is_script(self, path: str) -> bool:
        name = path.removeprefix(self._shared.top).replace(os.sep, "/")
        return skill_files.has_script_path(name) or (
            disk.is_file(path) and disk.read(path, 2) == b"#!"
        )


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
