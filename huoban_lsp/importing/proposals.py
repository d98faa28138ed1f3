"""Proposes the side effects and Requirements of a skill, a subagent, a command or an MCP tool."""

import os
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from huoban_lsp.importing import side_effects
from huoban_lsp.importing.discovery import walk
from huoban_lsp.importing.naming import slug
from huoban_lsp.protocol.front_matter import front_matter_fields, unify_line_ends
from huoban_lsp.text import decode
from huoban_lsp.workspace import disk

_SCRIPT_NAME = re.compile(
    r"(?:makefile|\.(?:(?:ba|z|fi)?sh|psm?1|bat|cmd|vbs|py|ipynb|[cm]?[jt]s|rb|pl|php|lua|r|jl|go"
    r"|rs|java|kt|swift|cs|applescript|scpt|exe|jar))$"
)
_SCRIPT_FOLDERS = ("scripts", "bin")
_PROSE_SUFFIXES = (".md", ".txt", ".json", ".yaml", ".yml", ".toml", ".xml", ".xsd", ".gitkeep")
# Code past this is not read. Like all that cannot be read, it counts as able to do anything.
_MOST_BYTES = 4 * 1024 * 1024
_SHELL = r" ?(?i:bash|sh|shell|zsh|console|powershell|pwsh|bat|cmd)\b"
# Fenced blocks, and the commands whose output an agent puts into the text. Each starts with a
# literal, which makes the search quick.
_COMMANDS = (
    re.compile(rf"```{_SHELL}(.*?)(?:```|\Z)", re.DOTALL),
    re.compile(rf"~~~{_SHELL}(.*?)(?:~~~|\Z)", re.DOTALL),
    re.compile(r"!`(?<!\S!`)([^`\n]+)`"),
)


class Evidence(NamedTuple):
    """One place that suggests a side effect. `sign` is the few words that do, and holds no secret.

    `path` is absolute, and `line` counts from 1. For an MCP tool they are "" and 0.
    """

    effect: str
    path: str
    line: int
    sign: str


class Proposal(NamedTuple):
    """What a source seems to do and to need. `requirements` are entries for `spec.requirements`."""

    name: str
    description: str
    evidence: list[Evidence]
    requirements: list[dict[str, Any]]

    @property
    def effects(self) -> list[str]:
        return side_effects.in_order({each.effect for each in self.evidence})


def propose(path: str, root: str) -> Proposal:
    """For a skill's folder or its SKILL.md, a subagent or a command, in the project at `root`."""
    if disk.is_dir(path):
        path = os.path.join(path, "SKILL.md")
    text = unify_line_ends(decode(disk.read(path), "replace"))
    fields = {re.sub("[-_]", "", k.lower()): v for k, v in front_matter_fields(text).items()}
    folder = os.path.dirname(path)
    tools = " ".join(_texts([fields.get("allowedtools"), fields.get("tools")]))
    effects = side_effects.of_allowed_tools(tools) or set(side_effects.WRITE)
    effects |= side_effects.READ | _of_scripts(folder)
    if commands := [found for pattern in _COMMANDS for found in pattern.findall(text)]:
        effects |= side_effects.of_code("\n".join(commands))
    evidence = [Evidence(effect, path, 1, "") for effect in side_effects.in_order(effects)]
    return Proposal(_name(fields.get("name"), os.path.basename(folder)), "", evidence, [])


def propose_for_tool(tool: dict[str, Any], url: str) -> Proposal:
    """For an entry of the `tools/list` that the MCP server at `url` gave."""
    name, annotations = tool["name"], tool.get("annotations")
    stated = annotations.items() if isinstance(annotations, dict) else ()
    hints = {key: value for key, value in stated if isinstance(value, bool)}
    effects = side_effects.of_remote_tool(
        name,
        read_only=hints.get("readOnlyHint"),
        destructive=hints.get("destructiveHint"),
        open_world=hints.get("openWorldHint"),
    )
    evidence = [Evidence(effect, "", 0, "") for effect in side_effects.in_order(effects)]
    return Proposal(slug(name) or "tool", "", evidence, [])


def _name(written: object, folder: str) -> str:
    """A folder's name in English says more than the sounds of a name in another script."""
    name = str(written) if type(written) in (str, int) else ""
    choices = [text for text in (name.partition("\n")[0], folder) if "\ufffd" not in text]
    choices.sort(key=lambda text: not text.isascii())
    return next(filter(None, map(slug, choices)), "skill")


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        value = [[key, item] for key, item in value.items()]
    if isinstance(value, list):
        yield from (text for item in value for text in _texts(item))
    elif isinstance(value, str):
        yield value


def _of_scripts(folder: str) -> set[str]:
    effects: set[str] = set()
    errors: list[OSError] = []
    room = _MOST_BYTES
    for entry in walk(folder, errors.append):
        try:
            if not _is_script(entry):
                continue
            raw = disk.read(entry.path, room)
        except OSError as error:
            errors.append(error)
            continue
        room -= len(raw)
        code = decode(raw, "replace")
        is_compiled = b"\0" in raw
        effects |= side_effects.SHELL if is_compiled or not room else side_effects.of_code(code)
        if not room:
            break
    return effects | side_effects.SHELL if errors else effects


def _is_script(entry: os.DirEntry[str]) -> bool:
    name = entry.name.lower()
    if name.endswith(_PROSE_SUFFIXES) or not disk.is_file(entry.path):
        return False
    if _SCRIPT_NAME.search(name):
        return True
    if os.path.basename(os.path.dirname(entry.path)) in _SCRIPT_FOLDERS and name[0] != ".":
        return True
    return disk.read(entry.path, 4).startswith((b"#!", b"\x7fELF"))
