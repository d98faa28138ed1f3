"""The tokens of YAML 1.2, as patterns, and the text that each style of scalar stands for."""

import re

from huoban_lsp.patterns import regex
from huoban_lsp.syntax.scalars import join_surrogates

# `\s` will not do: to YAML a full-width or no-break space is text.
BREAK = r"(?:\r\n?+|\n)"
SEPARATED = r"(?![^ \t\r\n])"
SEPARATED_IN_FLOW = r"(?![^ \t\r\n,\[\]{}])"
NAME = r"[^ \t\r\n,\[\]{}]++"
DOUBLE_QUOTED = r'"(?:[^"\\]++|\\[\s\S])*+"'
SINGLE_QUOTED = r"'(?:[^']++|'')*+'"


def _plain(stops: str) -> tuple[str, str]:
    """Where a plain scalar may start, and one line of it. `stops` end it, as a space does."""
    safe = rf"[^ \t\r\n{stops}]"
    start = rf"""(?=[^-?:,\[\]{{}}#&*!|>'"%@` \t\r\n]|[-?:]{safe})"""
    word = rf"(?!#)(?:[^ \t\r\n:{stops}]++|:(?={safe}))++"
    return start, rf"{word}(?:[ \t]++{word})*+"


PLAIN_START, PLAIN_LINE = _plain("")
FLOW_PLAIN_START, FLOW_PLAIN_LINE = _plain(r",\[\]{}")

LINE_BREAK = regex(BREAK)
# YAML allows none of these, but Node takes them for text.
CONTROL = regex("[\x00-\x08\x0b\x0c\x0e-\x1f]")
# Among lines that end in LF, Node takes this for text.
LONE_RETURN = regex(r"\r(?!\n)")

_ESCAPES = dict(
    zip('0abtnvfre "/\\N_LP\t', '\0\a\b\t\n\v\f\r\x1b "/\\\x85\xa0\u2028\u2029\t', strict=True)
)
_BREAKS = rf"(?<![ \t])[ \t]*+(?:{BREAK}[ \t]*+)++"
_FOLD = regex(_BREAKS)
_ESCAPE_OR_FOLD = regex(
    rf"\\(?:(?P<code>x[0-9a-fA-F]{{2}}|u[0-9a-fA-F]{{4}}|U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{{4}})"
    rf"|(?P<joint>{BREAK}[ \t]*+)|(?P<letter>.))"
    rf"|(?P<breaks>[ \t]*+(?:{BREAK}[ \t]*+)++)|[ \t]++"
)


class BadEscape(Exception):
    def __init__(self, offset: int) -> None:
        self.offset = offset


def fold(source: str) -> str:
    """One line break reads as a space. Of several in a row, all but the first are kept."""
    if "\n" not in source and "\r" not in source:
        return source
    return _FOLD.sub(lambda match: _fold_breaks(match[0]), source)


def _fold_breaks(breaks: str) -> str:
    return "\n" * (len(LINE_BREAK.findall(breaks)) - 1) or " "


def unquote(source: str) -> str:
    """The value of a quoted scalar, given with its quotes."""
    if source[0] == "'":
        return fold(source[1:-1]).replace("''", "'")
    if "\\" not in source:
        return fold(source[1:-1])
    return join_surrogates(_ESCAPE_OR_FOLD.sub(_unescape, source)[1:-1])


def _unescape(match: re.Match[str]) -> str:
    if match["code"]:
        return chr(int(match["code"][1:], 16))
    if match["joint"]:
        return ""
    if match["breaks"]:
        return _fold_breaks(match[0])
    if not match["letter"]:
        return match[0]
    if match["letter"] not in _ESCAPES:
        raise BadEscape(match.start())
    return _ESCAPES[match["letter"]]


def block_text(lines: list[str], indent: int, header: str) -> str:
    """The value of a block scalar. The last of `lines` is what follows the last line break."""
    filled = [number for number, line in enumerate(lines) if line.strip(" ")]
    if not filled:
        return "\n" * max(len(lines) - 1, 1) if "+" in header and lines != [""] else ""
    # Node takes a last line of spaces for text only if it is deeper than the first line of text.
    first = lines[filled[0]]
    depth = indent if "+" in header else len(first) - len(first.lstrip(" "))
    end = len(lines)
    while end > filled[-1] + 1 and len(lines[end - 1]) <= depth:
        end -= 1
    content = [line[indent:] for line in lines[:end]]
    text = "\n".join(content) if header[0] == "|" else _fold_block(content)
    if "+" in header:
        return text + "\n" * max(len(lines) - end, 1)
    return text if "-" in header else text + "\n"


def _fold_block(lines: list[str]) -> str:
    """Only the breaks between two lines that start with no space are folded."""
    parts: list[str] = []
    breaks, after_text = 0, False
    for line in lines:
        if line:
            is_text = line[0] not in " \t"
            parts += ("\n" * (breaks - 1) or " ") if after_text and is_text else "\n" * breaks, line
            breaks, after_text = 0, is_text
        breaks += 1
    return "".join(parts)
