"""Finds the skills, subagents, commands, rule files and agents' settings under a folder."""

import os
import re
from collections import deque
from collections.abc import Callable, Iterator
from enum import Enum, auto

from huoban_lsp.patterns import regex
from huoban_lsp.workspace import disk, git
from huoban_lsp.workspace.disk import contains
from huoban_lsp.workspace.finder import ENVIRONMENT_MARKS
from huoban_lsp.workspace.paths import is_junction, real_path

_SKIPPED = (git.GIT, "node_modules", "__pycache__", "__MACOSX")


class AgentFile(Enum):
    SKILL = auto()
    PROMPT = auto()  # a subagent or a command: one file, which becomes an Adapter
    RULES = auto()
    SETTINGS = auto()  # nothing is made of these, but the user is told what they hold


# How the paths end, in small letters. `*` may stand for several folders. The extension looks for
# the same files, in `sources.ts`.
_PATHS = {
    AgentFile.SKILL: "skill.md",
    AgentFile.PROMPT: """.claude/agents/*.md .claude/commands/*.md .codex/prompts/*.md
        .cursor/agents/*.md .cursor/commands/*.md .gemini/agents/*.md .github/agents/*.md
        .github/chatmodes/*.md .github/prompts/*.md .opencode/agent/*.md .opencode/agents/*.md
        .opencode/command/*.md .opencode/commands/*.md .windsurf/workflows/*.md""",
    AgentFile.RULES: """agents.md agents.override.md claude.md claude.local.md gemini.md qwen.md
        *.mdc .cursorrules .windsurfrules .clinerules .clinerules/*.md .claude/rules/*.md
        .cursor/rules/*.md .github/copilot-instructions.md .github/instructions/*.md
        .kiro/steering/*.md .roo/rules*.md .trae/rules/*.md .windsurf/rules/*.md""",
    AgentFile.SETTINGS: """.mcp.json mcp.json hooks.json .claude/settings.json .gemini/settings.json
        .github/hooks/*.json opencode.json .codex/config.toml .codex/agents/*.toml
        .gemini/commands/*.toml .claude-plugin/plugin.json""",
}
_PATTERNS = {
    source: regex(
        "/(?:{})$".format("|".join(re.escape(p).replace(r"\*", ".*") for p in paths.split()))
    )
    for source, paths in _PATHS.items()
}
_SUFFIXES = tuple({path.rpartition(".")[2] for paths in _PATHS.values() for path in paths.split()})
_IN_PLUGIN = regex(r"(.*)[/\\](?:agents|commands)[/\\].*\.md")


def source_at(path: str) -> AgentFile | None:
    """What a file is to an agent, going by its full path."""
    lowered = path.lower().replace(os.sep, "/")
    if not lowered.endswith(_SUFFIXES) or lowered.endswith("/readme.md"):
        return None
    for source, pattern in _PATTERNS.items():
        if pattern.search(lowered):
            return source
    plugin = _IN_PLUGIN.fullmatch(path)
    is_plugin = plugin and disk.is_dir(os.path.join(plugin[1], ".claude-plugin"))
    return AgentFile.PROMPT if is_plugin else None


def is_wrapped(path: str) -> bool:
    """Whether a file becomes an Adapter, and not a Profile."""
    return source_at(path) in (AgentFile.SKILL, AgentFile.PROMPT)


def walk(top: str, on_error: Callable[[OSError], None]) -> Iterator[os.DirEntry[str]]:
    """All but the folders. Links come last, so that a file is first met under its own name."""
    folders, links = deque([top]), deque[os.DirEntry[str]]()
    seen: set[tuple[int, int]] = set()
    while folders or links:
        if not folders:
            link = links.popleft()
            if disk.is_remote(link.path):
                on_error(disk.remote_link_error(link.path))
            elif not disk.is_dir(link.path):
                yield link
            # A link to a folder above would lead to everything beside `top`.
            elif not _leads_up(link.path, top):
                folders.append(link.path)
            continue
        folder = folders.popleft()
        try:
            status = disk.status(folder)
            if (status.st_dev, status.st_ino) in seen:
                continue
            seen.add((status.st_dev, status.st_ino))
            entries = sorted(disk.entries(folder), key=lambda entry: entry.name)
        except OSError as error:
            on_error(error)
            continue
        if folder != top and any(entry.name in ENVIRONMENT_MARKS for entry in entries):
            continue
        for entry in entries:
            # macOS writes a `._` file beside each one that it copies to another system.
            if entry.name in _SKIPPED or entry.name.startswith("._"):
                continue
            if entry.is_symlink() or is_junction(entry):
                links.append(entry)
            elif entry.is_dir():
                folders.append(entry.path)
            else:
                yield entry


def _leads_up(link: str, top: str) -> bool:
    return contains(real_path(link), real_path(top))
