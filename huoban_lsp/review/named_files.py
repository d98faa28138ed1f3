"""Compares the files that objects name, with the files that those link to or name in turn."""

import os
import re
from collections.abc import Generator, Iterator
from functools import cache
from typing import NamedTuple
from urllib.parse import unquote

from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _
from huoban_lsp.project import names
from huoban_lsp.project.document import Document
from huoban_lsp.project.resolve import is_local_path, is_record
from huoban_lsp.protocol.requirements import Resource, dependency
from huoban_lsp.review.sides import Side
from huoban_lsp.syntax.tree import Node
from huoban_lsp.text import decode
from huoban_lsp.wording import code
from huoban_lsp.workspace import disk
from huoban_lsp.workspace.disk import Watch, contains
from huoban_lsp.workspace.finder import Finder
from huoban_lsp.workspace.revision import Revision
from huoban_lsp.workspace.storage import Storage

# How an object uses a path. An agent follows a skill, or runs a program, wherever that leads. It
# is given a text, with the files that this imports by `@path`. It may read or write in a folder.
FOLLOWED, GIVEN, READ, WRITTEN = "followed", "given", "read", "written"

# A leading variable stands for a folder that is tried anyway, such as the skill's own.
_VARIABLE = re.compile(r"(?:\$\{?\w+\}?|\{\w+\})(?=/)")
_WORD_PATTERNS = (
    re.compile(r"[\w./%+@-]+"),
    # Chinese puts no space between a word and a path.
    re.compile(r"[\w./%+@-]+", re.ASCII),
    re.compile(r"(?<=[`\"'<(])[^`\"'<>()\n]{1,200}(?=[`\"'>)])"),
)
_LINK = re.compile(r"(?<=\]\()[^\s()#]+")
_IMPORT = re.compile(r"(?<!\S)@(\S+)")
_NO_DATA = re.compile(r"(?:\s|#.*|---|\.\.\.)*+")
_MOST_SEARCHED = 1_000_000


class NamedPath(NamedTuple):
    node: Node
    use: str


class Paths(NamedTuple):
    """A file or folder: its full path in the revision, and in the working tree."""

    old: str
    new: str

    def joined(self, name: str) -> "Paths":
        return Paths(*(disk.locate(folder, name) for folder in self))

    @property
    def parents(self) -> "Paths":
        return Paths(*map(os.path.dirname, self))


def named_paths(side: Side, document: Document) -> list[NamedPath]:
    """Records are left out, and so are Registries, whose sources are compared as objects."""
    if document.kind == "Registry" or is_record(side.project, document):
        return []
    found = [
        NamedPath(name.node, _use(document, name.parent))
        for name in document.names
        if name.sort == names.PATH and name.text and is_local_path(document, name.parent)
    ]
    for requirement in document.spec["requirements"]:
        resource, program, _version = dependency(requirement)
        if resource is Resource.PROGRAM and "/" in program.text:
            found.append(NamedPath(program, FOLLOWED))
    return [path for path in found if "\0" not in path.node.text]


def _use(document: Document, holder: Node) -> str:
    access = [entry.text for entry in holder["access"]]
    if holder is document.spec["source"] or "execute" in access:
        return FOLLOWED
    return READ if "read" in access else WRITTEN if access else GIVEN


class NamedFiles:
    """`without_history` collects the skills and programs that Git does not keep."""

    def __init__(self, old: Side, new: Side, revision: Revision) -> None:
        self._sides, self._revision = (old, new), revision
        self._storages: tuple[Storage, Storage] = revision, revision.working_tree
        self._roots = Paths(old.project.root, new.project.root)
        self._changes: dict[tuple[Paths, str], list[str]] = {}
        self._listing = cache(_listing)
        self._inputs = cache(self._pinned_files)
        self.without_history: list[str] = []

    def locate(self, old: Document, new: Document, was: str, now: str) -> Paths:
        before, after = (side.project for side in self._sides)
        return Paths(disk.locate(before.root_of(old), was), disk.locate(after.root_of(new), now))

    def changes(self, paths: Paths, use: str) -> Generator[None, None, list[str]]:
        """The full path of each file that differs, as it is now unless it is gone."""
        if (paths, use) not in self._changes:
            self._changes[paths, use] = yield from self._compare(paths, use)
        return self._changes[paths, use]

    def is_move(self, paths: Paths) -> bool:
        """Whether one path is gone, and the other is new. Their content is not looked at."""
        revision, now = self._storages
        if "\0" in "".join(paths):
            return False
        paths = self._real(paths)
        if not all(map(self._revision.has_history, paths)):
            return False
        was_there = revision.exists(paths.old) and not revision.exists(paths.new)
        return was_there and now.exists(paths.new) and not self._files_in(1, paths.old)

    def _compare(self, start: Paths, use: str) -> Generator[None, None, list[str]]:
        real = self._real(start)
        if use == FOLLOWED and real.old == real.new != disk.NOWHERE:
            self.without_history += [] if self._revision.has_history(real.new) else [real.new]
        is_skill = use == FOLLOWED and os.path.basename(start.new).lower() == "skill.md"
        home = real.parents if self._is_file(real) else real
        # Each path, with whether the names in its files are followed.
        pending = [(start, True)]
        if is_skill and not self._holds_project(home):
            pending.append((home, True))
        elif use != FOLLOWED and self._holds_project(real):
            return []
        changed: dict[str, None] = {}
        seen: set[tuple[Paths, bool]] = set()
        for written, is_followed in pending:
            yield
            paths = self._real(written)
            if (paths, is_followed) in seen:
                continue
            seen.add((paths, is_followed))
            if not all(map(self._revision.has_history, paths)):
                changed |= {} if paths.old == paths.new else {written.new: None}
            elif not self._is_file(paths):
                inside = {*self._files_in(0, paths.old), *self._files_in(1, paths.new)}
                files = [paths.joined(name) for name in sorted(inside)]
                if use == READ:
                    files = [file for file in files if self._inputs().isdisjoint(file)]
                pending += ((file, is_followed and use == FOLLOWED) for file in files)
            elif self._are_objects(paths):
                continue
            elif (content := self._same_content(paths)) is None:
                changed[paths.new if self._storages[1].is_file(paths.new) else paths.old] = None
            elif is_followed and use in (FOLLOWED, GIVEN):
                pending += self._named_in(content, paths, home, use)
        return list(changed)

    def _real(self, paths: Paths) -> Paths:
        return Paths(self._storages[0].real_path(paths.old), self._storages[1].real_path(paths.new))

    def _is_file(self, paths: Paths) -> bool:
        return self._storages[0].is_file(paths.old) or self._storages[1].is_file(paths.new)

    def _holds_project(self, paths: Paths) -> bool:
        return all(map(contains, paths, self._roots))

    def _files_in(self, side: int, folder: str) -> list[str]:
        """The names of the files and links that Git keeps under a folder. For a file, it is "."."""
        storage = self._storages[side]
        if storage.is_file(folder):
            return [os.curdir]
        finder = Finder(folder, (), Watch(), one_project=False, storage=storage, suffixes=("",))
        found = [os.path.relpath(entry.path, folder) for entry in finder.walk() if entry]
        for error in finder.unreadable.values():
            raise error
        return found

    def _same_content(self, paths: Paths) -> bytes | None:
        """The content of a file that is the same on both sides, line ends aside."""
        revision, now = self._revision, self._storages[1]
        if revision.is_left_out(paths.new):
            raise Refusal(
                _("{path} is left out by a sparse checkout.").format(path=code(paths.new))
            )
        if not (revision.is_file(paths.old) and now.is_file(paths.new)):
            return None
        content = now.read(paths.new)
        if revision.holds(paths.old, content):
            return content
        old, new = (text.replace(b"\r\n", b"\n") for text in (revision.read(paths.old), content))
        return content if old == new else None

    def _are_objects(self, paths: Paths) -> bool:
        """Whether a file holds only the project's own objects, which are compared by meaning."""
        for side, storage, path in zip(self._sides, self._storages, paths, strict=True):
            if source := side.project.sources.get(path):
                trees = [d.tree for d in source.documents if d in side.documents]
                starts = [0, *(tree.end for tree in trees)]
                ends = [*(tree.start for tree in trees), len(source.file.text)]
                gaps = zip(starts, ends, strict=True)
                if not all(_NO_DATA.fullmatch(source.file.text, *gap) for gap in gaps):
                    return False
            elif storage.is_file(path):
                return False
        return True

    def _pinned_files(self) -> set[str]:
        """The inputs of Runs and the content of Artifacts, which are judged with those."""
        return {
            os.path.normpath(os.path.join(side.project.root_of(document), name.text))
            for side in self._sides
            for document in side.documents
            if document.kind in ("Run", "Artifact")
            for name in document.names
            if name.sort == names.PATH
        }

    def _named_in(
        self, content: bytes, file: Paths, home: Paths, use: str
    ) -> Iterator[tuple[Paths, bool]]:
        """What a text names, from its own folder, the skill's folder or the project root.

        The files of a folder that is only named are compared, but not searched for more names.
        """
        text = decode(content[:_MOST_SEARCHED], "replace")
        words = _path_like_words(text) if use == FOLLOWED else set(_IMPORT.findall(text))
        for base in dict.fromkeys((file.parents, home, self._roots)):
            listed = {os.pardir, *self._listing(self._storages[0], base.old)}
            listed.update(self._listing(self._storages[1], base.new))
            for word in sorted(words):
                steps = [step for step in word.split("/") if step not in ("", os.curdir)]
                if steps and steps[0] in listed and word.isprintable():
                    paths = self._real(base.joined(os.path.join(*steps)))
                    if not (self._holds_project(paths) or all(map(contains, paths, home))):
                        yield paths, self._is_file(paths)


def _listing(storage: Storage, folder: str) -> list[str]:
    return [entry.name for entry in storage.entries(folder)] if storage.exists(folder) else []


def _path_like_words(text: str) -> set[str]:
    text = _VARIABLE.sub(" ", text.replace("\\", "/"))
    words = {word for pattern in _WORD_PATTERNS for word in pattern.findall(text)}
    words = {word.lstrip("@") for word in words}
    words |= {word.rstrip(".") for word in words}
    found = {word for word in words if "/" in word or "." in word.rstrip(".")}
    return {unquote(word) for word in found.union(_LINK.findall(text))}
