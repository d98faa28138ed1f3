"""Finds the files that a command runs, or a program loads, with no path of theirs in the text.

Each result is a path that may exist. The caller tries it from the folders that it may count from.
"""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import accumulate, product

from huoban_lsp.patterns import regex
from huoban_lsp.protocol.front_matter import unify_line_ends
from huoban_lsp.protocol.skill_files import is_prose

_MAKEFILES = ("Makefile", "makefile", "GNUmakefile")
_PACKAGE = ("package.json",)
_OPTIONS = r"(?: -\S+(?: [^\s-]\S*)?){0,9}"
# Each of these opens with a literal, which makes the search quick.
_SURE_TASKS = {
    regex(r"MAKE[)}]"): _MAKEFILES,
    **{
        regex(rf"{name}{_OPTIONS} (?:run|test|start)\b"): _PACKAGE
        for name in ("npm", "yarn", "bun")
    },
}
# These are also words, or may only install. They count where a command can start.
_PROSE = "sure|it|an?|the|this|that|them|your?|or|and|is"
_NO_SCRIPT = f"{_PROSE}|add|install|i|remove|dlx|create"
_POSSIBLE_TASKS = {
    regex(rf"{name}(?=[\s`\"';&|)]|\Z)(?! (?:{no_task})(?![\w:-]))"): files
    for name, no_task, files in (
        ("make", _PROSE, _MAKEFILES),
        ("just", _PROSE, ("justfile", "Justfile", ".justfile")),
        *((rf"{name}(?= )", _NO_SCRIPT, _PACKAGE) for name in ("pnpm", "yarn", "bun")),
    )
}
_LEADS = r"^[ \t@+>$-]*|`|(?:&&|[$;]|\|\|) |\b(?:[Rr]un|sudo) |[运運执執]行 ?|\bcommand\W{1,5}"
_LEADS_IN_CODE = r"[\"'(&;|{:=] *|\b(?:exec|then|do|time) "
_BEFORE_IN_PROSE, _BEFORE_IN_CODE = (
    regex(rf"(?:{leads})(?:\w+=\S* +)*\Z", re.MULTILINE)
    for leads in (_LEADS, f"{_LEADS}|{_LEADS_IN_CODE}")
)
_LONGEST_LEAD = 120
_RUN_MODULE = regex(r" -m[ \t]+([\w.]+)")
_WORKING_FOLDERS = [
    regex(rf"{sign}[ =]+[\"']?([\w.][\w./-]*)")
    for sign in (r"cd(?<!\wcd)", "pushd", " -(?:C|-prefix|-dir|-directory|-cwd)")
]
_MOST_FOLDERS = 50
_LONGEST_MODULE = 255

_PYTHON_IMPORT = regex(
    r"from[ \t]+(?P<dots>\.{0,50}+)(?P<package>[\w.]*+)[ \t]+import\b[ \t]*"
    r"(?P<members>\((?:#.*|[^()#])*+|[^\n;#]*)"
    r"|import(?:[ \t]+|_module\([\"']|__\([\"'])(?P<modules>[\w., \t]+)"
)
_LISTED_NAME = regex(r"(?:^|[,(])\s*([\w.]+)")
_EXPORTS = regex(r"__all__[^=\n]{0,40}=\s*+[(\[]((?:#.*|[^()\[\]#])*+)")
_QUOTED_NAME = regex(r"[\"'](\w+)[\"']")
_COMMENT = regex("#.*")
_COMMENT_LINE = regex(r"\n[ \t]*#.*")
_QUOTED_MODULE = regex(r"(?:from|import|require(?:_relative)?)\s*+\(?\s*+[\"'`]([^\"'`\s]+)")
_JAVASCRIPT = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")
_INTERPRETER = regex(r"#!.*?(python|\buv\b|ruby|node|bun|deno|tsx)")
_SUFFIX_OF = {"python": ".py", "uv": ".py", "ruby": ".rb"}


def implied_files(text: str, path: str) -> set[str]:
    """Those behind a command such as `make` or `python -m`, and a program's modules."""
    found = set(_task_files(text, _BEFORE_IN_PROSE if is_prose(path) else _BEFORE_IN_CODE))
    for module in _RUN_MODULE.findall(text):
        found.update(_python_files(module, ["__main__"]))
    found |= in_working_folders(text, found) if found else set()
    return found | set(_modules(text, path))


def _task_files(text: str, lead: re.Pattern[str]) -> Iterator[str]:
    for command, files in _SURE_TASKS.items():
        yield from files if command.search(text) else ()
    for command, files in _POSSIBLE_TASKS.items():
        starts = (found.start() for found in command.finditer(text))
        if any(lead.search(text, max(0, at - _LONGEST_LEAD), at) for at in starts):
            yield from files


def in_working_folders(text: str, words: Iterable[str]) -> set[str]:
    """The words as paths under each folder that a command in the text goes to, as with `cd`."""
    folders = dict.fromkeys(found for sign in _WORKING_FOLDERS for found in sign.findall(text))
    pairs = product(list(folders)[:_MOST_FOLDERS], words) if folders else ()
    return {f"./{folder}/{word}" for folder, word in pairs}


def _modules(text: str, path: str) -> Iterator[str]:
    suffix = os.path.splitext(path)[1].lower()
    if interpreter := _INTERPRETER.match(text, 0, 200):
        suffix = _SUFFIX_OF.get(interpreter[1], ".js")
    if suffix == ".py":
        yield from _python_modules(text)
    elif suffix == ".rb":
        yield from (name + suffix for name in _QUOTED_MODULE.findall(text))
    elif suffix in _JAVASCRIPT:
        for name in _QUOTED_MODULE.findall(text):
            yield from _javascript_files(name)


def _python_modules(text: str) -> Iterator[str]:
    text = _COMMENT_LINE.sub("", "\n" + unify_line_ends(text)).replace("\\\n", " ")
    # A package's `__all__` names the modules that `import *` loads.
    for listed in _EXPORTS.findall(text):
        yield from _python_files("", _QUOTED_NAME.findall(listed), "./")
    for found in _PYTHON_IMPORT.finditer(text):
        if found["modules"]:
            for module in _LISTED_NAME.findall(found["modules"]):
                yield from _python_files(module, [])
        else:
            members = _LISTED_NAME.findall(_COMMENT.sub("", found["members"]))
            up = "./" + "../" * (len(found["dots"]) - 1) if found["dots"] else ""
            yield from _python_files(found["package"], members, up)


def _python_files(module: str, members: list[str], start: str = "") -> list[str]:
    """Python runs the `__init__.py` of each package on the way. A member may be a module too."""
    steps = [step + "/" for step in module[:_LONGEST_MODULE].split(".") if step]
    folders = list(accumulate(steps, initial=start))
    modules = [folders[-1] + member for member in members]
    modules += [folders[-1].rstrip("/")] if steps else []
    packages = [*filter(None, folders), *(f"{name}/" for name in modules)]
    files = [*(f"{name}.py" for name in modules), *(f"{name}__init__.py" for name in packages)]
    # An installed project often has its packages in `src`.
    return files if start else [*files, *(f"src/{file}" for file in files)]


def _javascript_files(name: str) -> list[str]:
    """TypeScript imports `a.ts` by the name `a.js`."""
    stem, suffix = os.path.splitext(name)
    stems = [stem] if suffix in _JAVASCRIPT else [name, f"{name}/index"]
    files = [stem + suffix for stem in stems for suffix in _JAVASCRIPT]
    return [*files, f"{name}/package.json"]
