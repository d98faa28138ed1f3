"""Tells which of the files that a skill names are instructions or programs for an agent."""

import os
import re

from huoban_lsp.patterns import regex
from huoban_lsp.protocol.source_hash import is_markdown

SCRIPT_SUFFIXES = (
    "sh|bash|zsh|fish|ps1|psm1|bat|cmd|vbs|py|ipynb|[cm]?[jt]s|[jt]sx|rb|pl|php|lua|r|jl|go|rs|java|kt"
    "|swift|cs|applescript|scpt|exe|jar|mk|just"
)
SCRIPT_NAME = regex(rf"(?:^makefile|^\.?justfile|^hooks\.json|\.(?:{SCRIPT_SUFFIXES}))$")

_IN_SCRIPT_FOLDER = regex(r"(?:^|/)(?:scripts|bin|hooks|tools)/.*[^/]$")
_FOR_PEOPLE = regex(r"[./]*(?:readme|changelog|licen[cs]e)[^/]*", re.IGNORECASE)
# A text that the agent is told to write is the skill's output.
_OUTPUT = regex(
    r"(?<!never )(?<!not )(?<!n't )(?<!不要|不得|禁止|切勿)"
    r"(?:\b(?:edit|update|create(?: a(?: new)? file(?: named| called)?)?"
    r"|(?:write|save|append)(?: it| them| (?:the|your) \w+)? (?:in)?to) "
    r"|写入|寫入|保存到|儲存到|更新|编辑|編輯|创建|建立)"
    r"[ `*]*[A-Za-z0-9_./-]+\.(?:md|txt)(?![a-z])",
    re.IGNORECASE,
)


def is_prose(path: str) -> bool:
    return is_markdown(path) or path.lower().endswith(".txt")


def is_for_people(word: str) -> bool:
    """A mention of the repository's own README, changelog or licence is no instruction."""
    return _FOR_PEOPLE.fullmatch(word) is not None


def has_script_name(path: str) -> bool:
    return SCRIPT_NAME.search(os.path.basename(path).lower()) is not None


def has_script_path(path: str) -> bool:
    return has_script_name(path) or _IN_SCRIPT_FOLDER.search(path) is not None


def may_be_a_program(word: str) -> bool:
    return word.startswith("./") or has_script_path(word)


def without_outputs(text: str) -> str:
    return _OUTPUT.sub(" ", text)
