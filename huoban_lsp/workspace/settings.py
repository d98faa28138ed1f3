"""Reads `huoban-lsp.toml`."""

import os
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from huoban_lsp.findings import Severity
from huoban_lsp.i18n import _, sentences
from huoban_lsp.rules.checker import OFF
from huoban_lsp.rules.registry import RULES
from huoban_lsp.text import decode
from huoban_lsp.wording import advice, code, nearest

FILE_NAME = "huoban-lsp.toml"


class Settings(NamedTuple):
    exclude: Sequence[str] = ()
    registry_paths: Sequence[str] = ()
    rules: Mapping[str, str] = {}


class SettingsError(Exception):
    """`word` is the text at fault, if there is one to point at."""

    def __init__(self, message: str, word: str = "") -> None:
        super().__init__(message)
        self.word = word


def load(root: str) -> Settings:
    path = os.path.join(root, FILE_NAME)
    if not os.path.isfile(path):
        return Settings()
    import tomllib

    try:
        with open(path, "rb") as file:
            table = tomllib.loads(decode(file.read()))
    except (OSError, ValueError) as error:
        raise SettingsError(
            _("It cannot be read as TOML: {reason}").format(reason=error)
        ) from error
    for key in table:
        _expect(key, ("exclude", "registry-paths", "rules"), _("Unknown setting {value}."))
    rules = table.get("rules", {})
    if not isinstance(rules, dict):
        raise SettingsError(_("`rules` must be a table."), "rules")
    for rule, level in rules.items():
        _expect(rule, RULES, _("There is no rule {value}."))
        _expect(str(level), (*Severity, OFF), _("{value} is not a level."))
    return Settings(_strings(table, "exclude"), _strings(table, "registry-paths"), rules)


def _expect(word: str, allowed: Collection[str], complaint: str) -> None:
    if word not in allowed:
        hint = advice(nearest(word, allowed), allowed)
        raise SettingsError(sentences(complaint.format(value=code(word)), hint), word)


def _strings(table: dict[str, Any], key: str) -> list[str]:
    value = table.get(key, [])
    if not (isinstance(value, list) and all(isinstance(entry, str) for entry in value)):
        raise SettingsError(_("{field} must be a list of strings.").format(field=code(key)), key)
    return value
