"""Tells which of the files that a skill names are instructions or programs for an agent."""

import os
import re
from collections.abc import Iterator

from huoban_lsp.protocol.source_hash import is_markdown

SCRIPT_SUFFIXES = (
    "sh|bash|zsh|fish|ps1|psm1|bat|cmd|vbs|py|ipynb|[cm]?[jt]s|rb|pl|php|lua|r|jl|go|rs|java|kt"
    "|swift|cs|applescript|scpt|exe|jar"
)
SCRIPT_NAME = re.compile(rf"(?:^makefile|^justfile|^hooks\.json|\.(?:{SCRIPT_SUFFIXES}))$")

# Each task runner, with the files that define its tasks. "make" and "just" are also words, so they
# count only where a command can start. A pattern opens with a literal, which makes it quick.
_AS_COMMAND = r"{0}(?:(?<![^\n`]{0})|(?<=[$&; ] {0})|(?<=[Rr]un {0}))(?: (?!sure)|`|\r?\n)"
_TASK_FILES = {
    re.compile(_AS_COMMAND.format("make")): ("Makefile", "makefile", "GNUmakefile"),
    re.compile(_AS_COMMAND.format("just")): ("justfile", "Justfile"),
    **{
        re.compile(f"{runner} (?:run|test|start)"): ("package.json",)
        for runner in ("npm", "yarn", "bun")
    },
}
_RUN_MODULE = re.compile(r"python[\d.]* -m ([\w.]+)")
_IMPORT = re.compile(r"\b(?:import|from) +\.*([\w.]+)(?: import \(?(\w+))?")
# A text that the agent is told to write is the skill's output.
_OUTPUT = re.compile(
    r"(?:\b(?:edit|update|create|(?:write|save|append)(?: it| them| the \w+)? (?:in)?to) "
    r"|写入|保存到|更新|编辑|创建)[ `*]*[\w./-]+\.(?:md|txt)(?![a-z])",
    re.IGNORECASE,
)


def is_prose(path: str) -> bool:
    return is_markdown(path) or path.lower().endswith(".txt")


def has_script_name(path: str) -> bool:
    return SCRIPT_NAME.search(os.path.basename(path).lower()) is not None


def without_outputs(text: str) -> str:
    return _OUTPUT.sub(" ", text)


def implied_programs(text: str) -> Iterator[str]:
    """The files that a command such as `make` or `python -m` runs without naming them."""
    for command, files in _TASK_FILES.items():
        yield from files if command.search(text) else ()
    for module in _RUN_MODULE.findall(text):
        yield from _module_files(module, "__main__")


def imported_modules(python: str) -> Iterator[str]:
    for module, member in _IMPORT.findall(python):
        yield from _module_files(module, member)


def _module_files(module: str, member: str) -> list[str]:
    path = module.rstrip(".").replace(".", "/")
    return [f"{path}.py", f"{path}/__init__.py", f"{path}/{member}.py"]
