"""Collects the texts that an agent would read or run when it follows a skill."""

import os
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from huoban_lsp.importing.discovery import walk
from huoban_lsp.patterns import regex
from huoban_lsp.protocol.front_matter import unify_line_ends
from huoban_lsp.protocol.skill_files import SCRIPT_NAME, SCRIPT_SUFFIXES, is_prose
from huoban_lsp.protocol.source_hash import is_markdown, is_skill
from huoban_lsp.text import decode
from huoban_lsp.workspace import disk

_SCRIPT_FOLDERS = ("scripts", "bin", "hooks")
_PROGRAM_MARKS = (b"#!", b"\x7fELF", b"\xcf\xfa\xed\xfe")
# These are written for people. An agent reads them only if the skill names them.
_FOR_PEOPLE = ("readme", "changelog", "license", "contributing")
# How the names of files end. Each starts with a literal, which makes the search quick.
_NAME_ENDS = (
    regex(rf"\.(?:md|txt|{SCRIPT_SUFFIXES})(?![a-zA-Z0-9_(])"),
    regex(r"/(?:(?<=\./)|(?<=bin/)|(?<=scripts/))[\w-]++(?!/|\.\w)"),
)
_NAME_BACKWARDS = regex(r"[\w./\\-]+@?")
# Chinese puts no space before a path, and a variable stands for a folder that is tried anyway.
_BEFORE_NAME = regex(r"^(?:@|[^\x00-\x7f]+|[A-Z_]+/)")
_DISALLOWED = regex(r"disallowed(?<=\ndisallowed)[-_]?[Tt]ools:.*")
_LONGEST_NAME = 200
_MOST_BYTES = 4 * 1024 * 1024


class SkillText(NamedTuple):
    """`text` is None for what cannot be read: a compiled program, or a file past the limit."""

    path: str
    text: str | None
    is_prose: bool = False


def skill_texts(main: str, root: str, is_kept: Callable[[str], bool]) -> Iterator[SkillText]:
    """The main file first. Then a skill's other files, and the project's files that those name.

    `is_kept` gets a real path. What it refuses may be private, and is not read.
    """
    home, room = os.path.dirname(main), _MOST_BYTES
    text = _DISALLOWED.sub("", _decoded(disk.read(main)), count=1)
    first = SkillText(main, text, is_prose=True)
    yield first
    errors: list[OSError] = []
    own = [entry.path for entry in walk(home, errors.append)] if is_skill(main) else []
    yield from (SkillText(error.filename, None) for error in errors)
    top = root if disk.contains(root, home) else os.path.dirname(home)
    pending = sorted(filter(_is_read, own), key=is_prose)
    pending += _named_paths(first, home, top)
    seen, real_folder = {main}, cache(disk.resolve)
    for path in pending:
        if path in seen:
            continue
        seen.add(path)
        if not disk.is_file(path):
            continue
        folder, name = os.path.split(path)
        if not is_kept(os.path.join(real_folder(folder), name)):
            continue
        if disk.is_link(path) and not is_kept(disk.resolve(path)):
            yield SkillText(path, None)
            continue
        try:
            raw = disk.read(path, room + 1)
        except OSError:
            yield SkillText(path, None)
            continue
        room -= len(raw)
        is_binary = b"\0" in raw and not raw.startswith((BOM_UTF16_LE, BOM_UTF16_BE))
        found = SkillText(path, None if room < 0 or is_binary else _decoded(raw), is_prose(path))
        yield found
        if room < 0:
            return
        # A file of another skill is read, but not all that it leads to.
        if disk.contains(home, path) or not found.is_prose:
            pending += _named_paths(found, home, top, needs_folder=found.is_prose)


def is_script(path: str) -> bool:
    name = os.path.basename(path).lower()
    return "." not in name or SCRIPT_NAME.search(name) is not None


def _decoded(raw: bytes) -> str:
    """Bytes that cannot be decoded do no harm, since no file is copied from here."""
    return unify_line_ends(decode(raw, "replace")).replace("\xa0", " ")


def _is_read(path: str) -> bool:
    folder, name = os.path.split(path.lower())
    if name.startswith(_FOR_PEOPLE) and not SCRIPT_NAME.search(name):
        return False
    if is_markdown(name) or SCRIPT_NAME.search(name):
        return True
    try:
        is_placed = "." not in name and os.path.basename(folder) in _SCRIPT_FOLDERS
        return is_placed or (disk.is_file(path) and disk.read(path, 4).startswith(_PROGRAM_MARKS))
    except OSError:
        return True


def _named_paths(file: SkillText, home: str, top: str, *, needs_folder: bool = False) -> list[str]:
    """A name counts from its file's folder, or from the skill's folder or one above that."""
    text, written = file.text or "", set()
    for end in (match.end() for pattern in _NAME_ENDS for match in pattern.finditer(text)):
        if found := _NAME_BACKWARDS.match(text[max(0, end - _LONGEST_NAME) : end][::-1]):
            written.add(found[0][::-1].replace("\\", "/"))
    bases = [os.path.dirname(file.path), home]
    while bases[-1] != top and disk.contains(top, bases[-1]):
        bases.append(os.path.dirname(bases[-1]))
    paths = set()
    for word in (word for word in written if "/" in word or not needs_folder):
        # A bare `README.md` is the user's file, and no part of the skill.
        is_anywhere = "/" in word or word.startswith("@") or is_script(word)
        for name in {word.lstrip("@"), _BEFORE_NAME.sub("", word)}:
            for base in bases if is_anywhere else bases[:1]:
                paths.add(os.path.normpath(f"{base}/{name}"))
    return sorted(path for path in paths if disk.contains(top, path))
