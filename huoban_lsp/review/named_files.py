"""Compares the files that objects name, with the files that those link to or name in turn."""

import os
from collections.abc import Iterator
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

from huoban_lsp.patterns import regex
from huoban_lsp.project import outline
from huoban_lsp.project.document import Document
from huoban_lsp.project.path_uses import FOLLOWED, GIVEN, READ, WRITTEN
from huoban_lsp.protocol import programs
from huoban_lsp.protocol.path_words import imports, path_like_words, steps_of
from huoban_lsp.protocol.skill_files import is_for_people, may_be_a_program
from huoban_lsp.protocol.source_hash import is_skill
from huoban_lsp.review.file_pairs import FilePairs, Paths
from huoban_lsp.review.read_inputs import ReadInputs
from huoban_lsp.review.sides import Side
from huoban_lsp.steps import Steps
from huoban_lsp.syntax.tree import Node
from huoban_lsp.text import decode
from huoban_lsp.workspace import disk
from huoban_lsp.workspace.disk import contains
from huoban_lsp.workspace.revision import Revision

_NO_DATA = regex(r"(?:\s|#.*|---|\.\.\.)*+")


class _Pending(NamedTuple):
    """`is_followed`: the names in its files lead on. `is_text`: even objects count as text."""

    paths: Paths
    is_followed: bool
    is_text: bool = False


class How(Enum):
    """How a file differs."""

    CONTENT = auto()
    MODE = auto()
    PLACE = auto()


# By the full path of each.
ChangedFiles = dict[str, How]


def named_paths(side: Side, document: Document) -> list[tuple[Node, str]]:
    """Each path with its use. A Trust leaves its Adapter's source to the Adapter."""
    if not (found := outline.paths(document)):
        return []
    owners = side.owners(document) if document.kind == "Trust" else []
    wrapped = [outline.field(owner, outline.SOURCE_PATH) for owner in owners]
    return [
        (node, use) for node, use in found if node.text not in wrapped and "\0" not in node.text
    ]


def _located(old_root: str, new_root: str, was: str, now: str) -> Paths:
    return Paths(disk.locate(old_root, was), disk.locate(new_root, now))


class NamedFiles:
    def __init__(self, old: Side, new: Side, revision: Revision) -> None:
        self._sides, self._revision = (old, new), revision
        self.pairs = FilePairs(revision)
        self._storages = self.pairs.storages
        self._inputs = ReadInputs(old, new, self.pairs)
        self._roots = Paths(old.project.root, new.project.root)
        self._changes: dict[tuple[Paths, str], ChangedFiles] = {}
        self._above = cache(self._folders_above)
        self._located = cache(_located)

    def without_history(self) -> list[str]:
        """The borrowed objects, skills and programs that Git does not keep."""
        side = self._sides[1]
        paths = {
            document.file.path for document in side.documents if not side.project.is_own(document)
        }
        paths.update(self.pairs.real(start).new for start, use in self._changes if use == FOLLOWED)
        return [path for path in paths - {disk.NOWHERE} if not self._revision.has_history(path)]

    def locate(
        self, was: str, now: str, old: Document | None = None, new: Document | None = None
    ) -> Paths:
        """Counting from the roots of these documents, or else of the two projects."""
        before, after = (side.project for side in self._sides)
        roots = (before.root_of(old), after.root_of(new)) if old and new else self._roots
        return self._located(*roots, was, now)

    def changes(self, paths: Paths, use: str) -> Steps[ChangedFiles]:
        """A file has the path that it has now, unless it is gone."""
        if (paths, use) not in self._changes:
            self._changes[paths, use] = yield from self._compare(paths, use)
        return self._changes[paths, use]

    def is_move(self, paths: Paths) -> bool:
        """Whether one path is gone, and the other is new. Their content is not looked at."""
        if "\0" in "".join(paths):
            return False
        paths = self.pairs.real(paths)
        found = [storage.exists(path) for storage in self._storages for path in paths]
        if found == [True, False, False, True] and self.pairs.have_history(paths):
            self._inputs.moves[paths.new] = paths.old
            return True
        return False

    def _compare(self, start: Paths, use: str) -> Steps[ChangedFiles]:
        real = self.pairs.real(start)
        home = real.parents if self.pairs.is_file(real) else real
        pending = [_Pending(start, is_followed=True, is_text=use == GIVEN)]
        changed: ChangedFiles = {}
        seen: set[_Pending] = set()
        searched: set[Paths] = set()
        listed: set[tuple[Paths, bool]] = set()
        for written, is_followed, is_text in pending:
            yield
            paths = self.pairs.real(written)
            # A link that stays inside a written folder adds nothing to it.
            stays = use == WRITTEN and written != start and contains(real.new, paths.new)
            if not stays and self._leads_elsewhere(written, paths, use):
                changed[written.new] = How.PLACE
                continue
            if (step := _Pending(paths, is_followed, is_text)) in seen:
                continue
            seen.add(step)
            leads_on = is_followed and use == FOLLOWED
            if leads_on and is_skill(written.new):
                pending += (_Pending(file.parents, is_followed=True) for file in (written, paths))
            if not self.pairs.have_history(paths):
                continue
            if not self.pairs.is_file(paths):
                # A link to a folder around it, on one side only, would lead on without end.
                if (there := (self.pairs.existing(paths), leads_on)) in listed:
                    continue
                listed.add(there)
                files = [paths.joined(name) for name in self.pairs.listing(paths)]
                if use == READ:
                    files = [
                        file for file in files if not self._inputs.is_left_to_its_run(file, real)
                    ]
                pending += (_Pending(file, leads_on) for file in files)
            elif use == WRITTEN or paths in searched or (not is_text and self._are_objects(paths)):
                continue
            elif (content := self.pairs.same_content(paths)) is None:
                is_there = self._storages[1].is_file(paths.new)
                changed[paths.new if is_there else paths.old] = How.CONTENT
            elif self.pairs.has_other_mode(paths):
                changed[paths.new] = How.MODE
            elif is_followed and use in (FOLLOWED, GIVEN):
                searched.add(paths)
                pending += self._named_in(content, paths, home, use)
        return changed

    def _leads_elsewhere(self, written: Paths, real: Paths, use: str) -> bool:
        """The place counts where something is written, and where there is no content to compare."""
        if real.old == real.new:
            return False
        if not self.pairs.have_history(real):
            # An ignored file may have moved with its folder.
            return real != written or self._storages[0].exists(real.old)
        is_inside = all(map(contains, self._roots, real))
        if is_inside and len(set(map(os.path.relpath, real, self._roots))) == 1:
            return False
        return use == WRITTEN or (real != written and not any(self.pairs.existing(real)))

    def _holds_project(self, paths: Paths) -> bool:
        return all(map(contains, paths, self._roots))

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

    def _folders_above(self, folder: Paths) -> list[Paths]:
        """In the repository. After a move to another depth, those that the two sides share."""
        old, new = (list(disk.folders_up(path, self._revision.top)) for path in folder)
        if len(old) == len(new):
            return list(map(Paths, old, new))
        moved = self._roots if self._roots.old != self._roots.new else ()
        shared = (path for path in new if path in old)
        return [Paths(path, path) for path in shared if not any(contains(r, path) for r in moved)]

    def _named_in(self, content: bytes, file: Paths, home: Paths, use: str) -> Iterator[_Pending]:
        """What a text names, from its folder or the skill's, one above those, or the project root.

        The files of a folder that is only named are compared, but not searched for more names.
        """
        text = decode(content, "replace")
        # A binary file names nothing.
        if "\0" in text[:8000]:
            return
        words = _leading_words(text, file.new) if use == FOLLOWED else imports(text)
        named = list(filter(None, map(steps_of, words)))
        bases = dict.fromkeys([file.parents, home, self._roots], named)
        further = [steps for steps in named if not is_for_people(steps[0])]
        for base in (*self._above(file.parents), *self._above(home)) if use == FOLLOWED else ():
            bases.setdefault(base, further)
        for base, candidates in bases.items():
            listed = {os.pardir, *self.pairs.listing(base)}
            for steps in sorted(steps for steps in candidates if steps[0] in listed):
                paths = self.pairs.real(base.joined(os.path.join(*steps)))
                if not (self._holds_project(paths) or all(map(contains, paths, home))):
                    is_file = self.pairs.is_file(paths)
                    yield _Pending(paths, is_followed=is_file, is_text=is_file)
                    if use == FOLLOWED and not is_file and "SKILL.md" in self.pairs.listing(paths):
                        yield _Pending(paths.joined("SKILL.md"), is_followed=True)


def _leading_words(text: str, path: str) -> set[str]:
    """The paths in a skill's file, and the files that it runs or loads."""
    words = path_like_words(text)
    words |= programs.in_working_folders(text, filter(may_be_a_program, words))
    return words | programs.implied_files(text, path)
