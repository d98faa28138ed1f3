"""Finds the words in a text that may be paths: in prose, in Markdown links and in code."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from huoban_lsp.patterns import regex

# A leading variable stands for a folder that is tried anyway, such as the skill's own.
_VARIABLE = regex(r"(?:\$\{?\w+\}?|\{\w+\})(?=/)")
_WORD_PATTERNS = (
    regex(r"[\w./%+@-]+"),
    # Chinese puts no space between a word and a path.
    regex(r"[\w./%+@-]+", re.ASCII),
)
# A pattern that opens with a look-behind is tried at every character, so these open with a sign.
_QUOTED = regex(r"[`\"'<(]([^`\"'<>()\n]{1,200}+)(?=[`\"'>)])")
_LINK = regex(r"\((?<=\]\()([^\s()#]+)")
_IMPORT = regex(r"@(?<!\S@)(\S*\w)")
# In Chinese text a path ends with its suffix, and may start after any character that is not ASCII.
_UP_TO_A_SUFFIX = regex(r".{1,200}?\.[A-Za-z0-9]++(?![\x00-\x7f])")
_AFTER_CHINESE = regex(r"(?<=[^\x00-\x7f])(?=[^./])")


def path_like_words(text: str) -> set[str]:
    text = text.replace("\\", "/")
    text = _VARIABLE.sub(" ", text) if "$" in text or "}/" in text else text
    # Most of a text is prose, which is quicker to drop than to search.
    likely = " ".join(_path_like(set(text.split())))
    patterns = _WORD_PATTERNS[:1] if likely.isascii() else _WORD_PATTERNS
    found = [word for pattern in patterns for word in pattern.findall(likely)]
    words = {word.lstrip("@") for word in _path_like({*found, *_QUOTED.findall(text)})}
    words.update([word.rstrip(".") for word in words if word.endswith(".")])
    # Markdown's emphasis.
    words.update([word.strip("_") for word in words if word.endswith("_")])
    words.update([path for word in words if not word.isascii() for path in _within_chinese(word)])
    return {unquote(word) if "%" in word else word for word in words} | links(text)


def _within_chinese(word: str) -> Iterator[str]:
    """Such as `文档/规范.md`, in `请先阅读文档/规范.md再开始`."""
    for piece in _UP_TO_A_SUFFIX.findall(word):
        yield piece
        yield from (piece[start.start() :] for start in _AFTER_CHINESE.finditer(piece))


def _path_like(words: set[str]) -> list[str]:
    return [word for word in words if "/" in word or ("." in word and "." in word.rstrip("."))]


def links(text: str) -> set[str]:
    """The targets of Markdown links."""
    return set(map(unquote, _LINK.findall(text)))


def imports(text: str) -> set[str]:
    """The files that an agent puts into the text, each written as `@path`."""
    return set(_IMPORT.findall(text))


def steps_of(word: str) -> list[str]:
    """The names along a path, whichever folder it is counted from."""
    return [step for step in word.split("/") if step not in ("", ".") and word.isprintable()]
