"""Proposes the side effects and Requirements of a skill, a subagent, a command or an MCP tool."""

import os
import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from huoban_lsp.importing import sign_search, signs
from huoban_lsp.importing.naming import slug
from huoban_lsp.importing.sign_search import Kind
from huoban_lsp.importing.skill_texts import SkillText, is_script, skill_texts
from huoban_lsp.patterns import regex
from huoban_lsp.protocol.credentials import without_secrets
from huoban_lsp.protocol.front_matter import front_matter_fields
from huoban_lsp.protocol.source_hash import is_skill
from huoban_lsp.protocol.urls import echoes_secret, redact_url
from huoban_lsp.schema.shape import definition
from huoban_lsp.text import Lines
from huoban_lsp.workspace import disk
from huoban_lsp.workspace.disk import Watch
from huoban_lsp.workspace.private_files import KeptFiles, is_shared

FRESHNESS = {"maxAgeSeconds": 300}

_LONGEST_DESCRIPTION = 1024
# A program that cannot be read may do all that needs no account of the user's at some service.
_NEED_AN_ACCOUNT = ("sendMessage", "spendMoney")

_TOOL = regex(r"([^\s,，、;()\[\]\"']+)(?:[ ]?\(([^)]*)\)?)?")
_TOOLS = {tool: effect for effect, tools in signs.AGENT_TOOLS.items() for tool in tools.split()}
_TOOLS_KEY = regex(r"^[ \t\"']*(?:allowed[-_]?)?tools\b", re.IGNORECASE | re.MULTILINE)
_SUFFIX = regex(r"(?:\.(?:agent|prompt|chatmode))?\.md$")
_WORD = regex(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")

# Blocks of code, what an agent runs by itself as it loads the file, a hook, and a named command.
_RUNS = regex(
    r"(?:```|~~~) ?(?:!|(?:bash|sh|shell|zsh|console|powershell|pwsh|bat|cmd|python|py|r)$)"
    r"|!`(?<![^\s(：]!`)(?=[^`\s])|type\"?: ?\"?command\b"
    r"|(?:[Rr]un |[Ee]xecute |[运運执執]行 ?)`(?=[^`/])",
    re.MULTILINE,
)
_PROGRAMS = set(signs.PROGRAMS.split())
_COMMAND = regex(r"[\n`|&(\[][ \t\"'$]*+(?:sudo )?([a-zR][\w-]+)(?= [\w\"'$<.~/{-]|[\"'],)")
_INTERPRETER = regex(r"#!\S*/(?:env +(?:-S +)?)?([\w-]+)")

_SECRET_SUFFIX = regex(r"_(?:KEY|APIKEY|TOKEN|SECRET|PASSWORD|CREDENTIALS|PAT)(?![A-Za-z0-9_])")
_VARIABLE_START = regex(
    r"""(?P<read>\$(?:env:|\{)?|env\.|export |[(\[] ?["'])?"""
    r"(?<![A-Za-z0-9_])(?P<stem>[A-Z][A-Z0-9_]*)$"
)
_LONGEST_VARIABLE = 80
_EXAMPLE_VARIABLE = regex("(?:^|_)(?:YOUR|MY|EXAMPLE|XXX|PUBLIC|PRIMARY|FOREIGN|CACHE)_")
# A script stops if one of these is not set.
_NEEDED_VARIABLES = (
    regex(r"""environ\[["']([A-Z][A-Z0-9_]*)["']\](?! ?=[^=])"""),
    regex(r"\$\{([A-Z][A-Z0-9_]*):?\?"),
)
_ALWAYS_SET = ("HOME", "PATH", "PWD", "USER")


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
        found = {each.effect for each in self.evidence}
        return [effect for effect in definition("SideEffect").values if effect in found]


def propose(
    path: str, root: str, *, is_brief: bool = False, shared: Callable[[str], bool] | None = None
) -> Proposal:
    """For a skill's folder or its SKILL.md, a subagent or a command, in the project at `root`.

    `is_brief` stops looking for an effect once it is found, which is much quicker. `shared` is
    `is_shared` for this root, from a caller that asks about many files.
    """
    path = os.path.join(path, "SKILL.md") if disk.is_dir(path) else path
    real = disk.resolve(path)
    # A link to a SKILL.md has the skill's other files beside its target.
    main = real if disk.is_link(path) and is_skill(real) else path
    reading = _Reading(main, is_brief)
    shared = shared or partial(is_shared, root)
    is_kept = shared(real)
    # As in a review, a skill that Git does not keep is read all the same.
    files = skill_texts(
        main, root, shared if is_kept else KeptFiles.of_source(real, Watch()).__contains__
    )
    first = next(files)
    fields = front_matter_fields(first.text or "")
    fields = {re.sub("[-_]", "", key.lower()): value for key, value in fields.items()}
    reading.add("readFile", first, 0, os.path.basename(main))
    reading.read(first)
    reading.read_tools(first, " ".join(_texts([fields.get("allowedtools"), fields.get("tools")])))
    for file in files:
        reading.read(file)

    is_private = disk.contains(root, path) and not is_kept
    description = "" if is_private else _description(fields.get("description"))
    own_name = os.path.dirname(main) if is_skill(main) else path
    name = _name(fields.get("name"), _SUFFIX.sub("", os.path.basename(own_name)))
    return Proposal(name, description, reading.evidence(), reading.requirements())


def propose_for_tool(tool: dict[str, Any], url: str) -> Proposal:
    """For an entry of the `tools/list` that the MCP server at `url` gave."""
    hints = tool.get("annotations")
    found = _of_remote_tool(tool["name"], hints if isinstance(hints, dict) else {})
    evidence = [Evidence(effect, "", 0, sign) for effect, sign in found]
    description = _description(tool.get("description"))
    if echoes_secret(description, url, redact_url(url)):
        description = ""
    return Proposal(slug(tool["name"]) or "tool", description, evidence, [])


class _Reading:
    """Gathers what the files of one source suggest."""

    def __init__(self, main: str, is_brief: bool) -> None:
        self._main = main
        self._found: dict[tuple[str, str, int], tuple[bool, Evidence]] = {}
        self._effects: set[str] = set()
        self._skipped = self._effects if is_brief else set()
        self._lines: dict[str, Lines] = {}
        self._programs: set[str] = set()
        self._variables: set[str] = set()

    def evidence(self) -> list[Evidence]:
        """Commands and calls come before phrases, and before what only follows from them."""
        files = {path: n for n, path in enumerate(dict.fromkeys(key[1] for key in self._found))}
        found = sorted(self._found.values(), key=lambda f: (f[0], files[f[1].path], f[1].line))
        return [evidence for _is_weak, evidence in found]

    def requirements(self) -> list[dict[str, Any]]:
        marks = {"optional": True, "origin": "inferred", "reviewStatus": "needsReview"}
        found = {}
        for name in sorted(self._programs):
            found[f"program-{slug(name)}"] = {"type": "executable", "target": {"name": name}}
        for name in sorted(self._variables):
            entry = {"type": "credential", "target": {"env": name}}
            found[slug(f"env-{name}")] = entry | {"freshness": dict(FRESHNESS)}
        return [{"id": id} | entry | marks for id, entry in found.items()]

    def add(self, effect: str, file: SkillText, offset: int, sign: str, weak: bool = False) -> None:
        if effect in self._skipped:
            return
        self._effects.add(effect)
        if file.path not in self._lines:
            self._lines[file.path] = Lines(file.text or "")
        line = max(1, bisect_right(self._lines[file.path].starts, offset))
        found = weak, Evidence(effect, file.path, line, sign)
        self._found[effect, file.path, line] = min(
            found, self._found.get((effect, file.path, line), found)
        )
        for implied in signs.IMPLIED.get(effect, ()):
            self.add(implied, file, offset, sign, weak=True)

    def read(self, file: SkillText) -> None:
        if file.text is None:
            for effect in definition("SideEffect").values:
                if effect not in _NEED_AN_ACCOUNT:
                    self.add(effect, file, 0, "?", weak=True)
            return
        is_main = file.path == self._main
        for sign, offset, words in sign_search.search(
            file.text, self._skipped, is_prose=file.is_prose, is_main=is_main
        ):
            self.add(sign.effect, file, offset, words, weak=sign.kind is Kind.PHRASE)
            if sign.kind is Kind.COMMAND:
                self.add("executeCommand", file, offset, words)
        self._read_variables(file, file.text)
        if is_main or not file.is_prose:
            self._read_programs(file, file.text)
        if file.is_prose and "executeCommand" not in self._skipped:
            for match in _RUNS.finditer(file.text):
                self.add(
                    "executeCommand",
                    file,
                    match.start(),
                    match[0].lstrip("`~ ").removesuffix(" `"),
                    weak=True,
                )
        elif not file.is_prose and is_script(file.path):
            self.add("executeCommand", file, 0, os.path.basename(file.path), weak=True)

    def read_tools(self, file: SkillText, tools: str) -> None:
        """`allowed-tools` approves tools in advance, and takes none away."""
        key = _TOOLS_KEY.search(file.text or "") if tools else None
        for name, limit in _TOOL.findall(tools):
            if name.lower().startswith("mcp_"):
                found = _of_remote_tool(name, {})
            elif effect := _TOOLS.get(name.lower()):
                found = [(effect, name)]
                for command in limit.split(",") if effect == "executeCommand" else ():
                    fitting = sign_search.allowed_by(command)
                    found += ((gained, f"allowed-tools → {words}") for gained, words in fitting)
            else:
                unknown = ("executeCommand", "networkAccess") if name.strip("-|>") else ()
                found = [(effect, "allowed-tools") for effect in unknown]
            for effect, sign in found:
                self.add(effect, file, key.start() if key else 0, sign)

    def _read_programs(self, file: SkillText, text: str) -> None:
        first_line = _INTERPRETER.match(text)
        for match in filter(None, [first_line, *_COMMAND.finditer(text)]):
            if match[1] not in _PROGRAMS:
                continue
            if match is first_line or not sign_search.is_comment(text, match.start(1)):
                self._programs.add(match[1])
                self.add("executeCommand", file, match.start(1), match[1])

    def _read_variables(self, file: SkillText, text: str) -> None:
        for suffix in _SECRET_SUFFIX.finditer(text):
            end = suffix.start()
            start = _VARIABLE_START.search(text, max(0, end - _LONGEST_VARIABLE), end)
            if not start or _EXAMPLE_VARIABLE.search(name := start["stem"] + suffix[0]):
                continue
            is_read = start["read"] and not sign_search.is_comment(text, end)
            if is_read or file.path == self._main:
                self.add("accessSecret", file, end, without_secrets(name))
                if file.path == self._main or not file.is_prose:
                    self._need_variable(name)
        for pattern in () if file.is_prose else _NEEDED_VARIABLES:
            for name in pattern.findall(text):
                self._need_variable(name)

    def _need_variable(self, name: str) -> None:
        if name not in _ALWAYS_SET and without_secrets(name) == name:
            self._variables.add(name)


def _of_remote_tool(name: str, hints: dict[str, Any]) -> list[tuple[str, str]]:
    """Each effect with its sign. A hint that is not given has MCP's default, the worse case."""
    words = f" {' '.join(_WORD.findall(name)).lower()} "
    found = [("networkAccess", "MCP")]
    for sign in sign_search.entries(signs.TOOL_NAMES, Kind.PHRASE):
        phrases = (f"{sign.first} {word}".strip() for word in sign.rest.split("|"))
        found += ((sign.effect, phrase) for phrase in phrases if f" {phrase} " in words)
    if hints.get("readOnlyHint") is not True or hints.get("destructiveHint") is True:
        found.append(("writeFile", "readOnlyHint"))
        if hints.get("destructiveHint") is not False:
            found.append(("deleteFile", "destructiveHint"))
        if hints.get("openWorldHint") is not False:
            found += ("sendMessage", "openWorldHint"), ("publishRemote", "openWorldHint")
    return found


def _description(written: object) -> str:
    """On one line, with nothing that a terminal or an editor would take for a control code."""
    text = written[: 4 * _LONGEST_DESCRIPTION] if isinstance(written, str) else ""
    # Where the front matter is not valid YAML, the mark of a block is still there.
    words = re.sub(r"^[|>][+-]?\s", "", text).split()
    text = without_secrets("".join(filter(str.isprintable, " ".join(words))))
    return text if len(text) <= _LONGEST_DESCRIPTION else text[: _LONGEST_DESCRIPTION - 1] + "…"


def _name(written: object, folder: str) -> str:
    """A folder's name in English says more than the sounds of a name in another script."""
    name = str(written) if type(written) in (str, int) else ""
    choices = [text for text in (name.partition("\n")[0], folder) if "\ufffd" not in text]
    choices.sort(key=lambda text: not text.isascii())
    return next(filter(None, map(slug, choices)), "skill")


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        # OpenCode lists the tools that are switched off too.
        value = [[key, item] for key, item in value.items() if item not in (False, "false")]
    if isinstance(value, list):
        yield from (text for item in value for text in _texts(item))
    elif isinstance(value, str):
        yield value
