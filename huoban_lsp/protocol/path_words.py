"""Finds the words in a text that may be paths: in prose, in Markdown links and in code."""

import re
from urllib.parse import unquote

# A leading variable stands for a folder that is tried anyway, such as the skill's own.
_VARIABLE = re.compile(r"(?:\$\{?\w+\}?|\{\w+\})(?=/)")
_WORD_PATTERNS = (
    re.compile(r"[\w./%+@-]+"),
    # Chinese puts no space between a word and a path.
    re.compile(r"[\w./%+@-]+", re.ASCII),
)
# A pattern that opens with a look-behind is tried at every character, so these open with a sign.
_QUOTED = re.compile(r"[`\"'<(]([^`\"'<>()\n]{1,200}+)(?=[`\"'>)])")
_LINK = re.compile(r"\((?<=\]\()([^\s()#]+)")
_IMPORT = re.compile(r"@(?<!\S@)(\S*\w)")
_PROGRAMS = (".py", ".js", ".mjs", ".cjs", ".ts", ".rb")
_LOADING = re.compile(
    r"^[ \t]*(?:import|from|\} from)\b.*|\brequire(?:_relative)?\b.*", re.MULTILINE
)


def path_like_words(text: str) -> set[str]:
    text = _VARIABLE.sub(" ", text.replace("\\", "/"))
    # Most of a text is prose, which is quicker to drop than to search.
    likely = " ".join(_path_like(set(text.split())))
    patterns = _WORD_PATTERNS[:1] if likely.isascii() else _WORD_PATTERNS
    found = [word for pattern in patterns for word in pattern.findall(likely)]
    words = {word.lstrip("@") for word in _path_like({*found, *_QUOTED.findall(text)})}
    words.update([word.rstrip(".") for word in words if word.endswith(".")])
    return {unquote(word) if "%" in word else word for word in words} | links(text)


def _path_like(words: set[str]) -> list[str]:
    return [word for word in words if "/" in word or ("." in word and "." in word.rstrip("."))]


def links(text: str) -> set[str]:
    """The targets of Markdown links."""
    return set(map(unquote, _LINK.findall(text)))


def imports(text: str) -> set[str]:
    """The files that an agent puts into the text, each written as `@path`."""
    return set(_IMPORT.findall(text))


def modules(text: str, suffix: str) -> set[str]:
    """The files and folders that a program with this suffix may load by a module's name."""
    lines = _LOADING.findall(text) if suffix in _PROGRAMS else ()
    words = {word for line in lines for word in _WORD_PATTERNS[0].findall(line)}
    names = {word if "/" in word else word.strip(".").replace(".", "/") for word in words}
    return names | {name + suffix for name in names}


def steps_of(word: str) -> list[str]:
    """The names along a path, whichever folder it is counted from."""
    return [step for step in word.split("/") if step not in ("", ".") and word.isprintable()]
