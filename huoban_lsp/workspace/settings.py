"""Reads `huoban-lsp.toml`."""

import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from huoban_lsp.findings import Severity
from huoban_lsp.i18n import _, sentences
from huoban_lsp.rules.checker import OFF
from huoban_lsp.rules.declaration import RULES
from huoban_lsp.text import Lines, Span, decode, line_end
from huoban_lsp.wording import advice, code, nearest
from huoban_lsp.workspace import disk
from huoban_lsp.workspace.storage import WORKING_TREE, Storage

FILE_NAME = "huoban-lsp.toml"

_LISTS = ("exclude", "registry-paths", "runner-capabilities")
_LEVELS = (*Severity, OFF)


class Settings(NamedTuple):
    exclude: Sequence[str] = ()
    registry_paths: Sequence[str] = ()
    runner_capabilities: Sequence[str] = ()
    rules: Mapping[str, str] = {}
    text: str = ""

    def place_of(self, value: str) -> Span:
        """Where a string is written or, if it is spelt with escapes, its key."""
        quoted = rf"""^[^#\n]*?(["']{re.escape(value)}["'])"""
        entry = max(0, self.text.find("registry-paths"))
        found = re.search(quoted, self.text[entry:], re.MULTILINE)
        start, end = found.span(1) if found else (0, len("registry-paths"))
        return Span(entry + start, entry + end)


class SettingsError(Exception):
    """`span` is the text at fault."""

    def __init__(self, message: str, lines: Lines, span: Span) -> None:
        super().__init__(message)
        self.lines, self.span = lines, span


def marked_root(folder: str, files: disk.Watch | Storage = WORKING_TREE) -> str | None:
    """The nearest folder, from this one up, that holds a settings file."""
    while not files.is_file(os.path.join(folder, FILE_NAME)):
        parent = os.path.dirname(folder)
        if parent == folder:
            return None
        folder = parent
    return folder


def load(root: str, storage: Storage = WORKING_TREE) -> Settings:
    path = os.path.join(root, FILE_NAME)
    if not storage.is_file(path):
        return Settings()
    import tomllib

    text = ""
    try:
        text = decode(storage.read(path))
        table = tomllib.loads(text)
    except (OSError, ValueError, RecursionError) as error:
        lines, place = Lines(text), re.search(r"at line (\d+), column (\d+)", str(error))
        at = lines.offset(int(place[1]) - 1, int(place[2]) - 1) if place else len(text.rstrip())
        message = _("It cannot be read as TOML: {reason}").format(reason=error)
        if isinstance(error, UnicodeError):
            message = _("This file is not valid UTF-8 or UTF-16. Save it as UTF-8.")
        raise SettingsError(message, lines, Span(at, line_end(text, at))) from error
    for message, key in _complaints(table):
        found = re.search(rf"^[^#\n]*?(?<![\w-])({re.escape(key)})(?![\w-])", text, re.MULTILINE)
        raise SettingsError(message, Lines(text), Span(*found.span(1) if found else (0, 0)))
    exclude, registry_paths, capabilities = (table.get(key, []) for key in _LISTS)
    return Settings(exclude, registry_paths, capabilities, table.get("rules", {}), text)


def _complaints(table: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """What is wrong, and with which key."""
    for key, value in table.items():
        if key in _LISTS:
            if not (isinstance(value, list) and all(isinstance(entry, str) for entry in value)):
                yield _("{field} must be a list of strings.").format(field=code(key)), key
        elif key != "rules":
            yield _unknown(_("Unknown setting {value}."), key, (*_LISTS, "rules")), key
        elif not isinstance(value, dict):
            yield _("`rules` must be a table."), key
        else:
            for rule, level in value.items():
                if rule in _LISTS:
                    yield _("{field} must come before `[rules]`.").format(field=code(rule)), rule
                elif rule not in RULES:
                    yield _unknown(_("There is no rule {value}."), rule, RULES), rule
                elif level not in _LEVELS:
                    yield _unknown(_("{value} is not a level."), str(level), _LEVELS), rule


def _unknown(complaint: str, word: str, allowed: Collection[str]) -> str:
    return sentences(complaint.format(value=code(word)), advice(nearest(word, allowed), allowed))
