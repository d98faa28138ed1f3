"""Detects text that the C parser accepts, but may read differently from Node.

That parser reads YAML 1.1, and is lax about indentation and comments. The patterns here match text
that both read alike. For anything else `syntax/reader.py` reads the document again.
"""

import re
from functools import cache

from huoban_lsp.patterns import regex
from huoban_lsp.syntax.tokens import BREAK, LINE_BREAK, SINGLE_QUOTED
from huoban_lsp.syntax.tree import BLOCK, Node
from huoban_lsp.text import column

_LOOK_BACK = 80
_END_OF_NAME = r"(?![^ \t\r\n,\]}])"
_NAME = regex(rf"[&*][-0-9A-Za-z_]++{_END_OF_NAME}")
# Node folds a blank line after an escaped line break. Only the C parser knows `\'`.
_QUOTED = rf""""(?:[^"\\]++|\\(?!'|{BREAK}[ \t]*+[\r\n])[\s\S])*+"|{SINGLE_QUOTED}"""
_WORD = r"(?:[^ \t\r\n,\[\]{}:]++|:(?=[^ \t\r\n,\[\]{}]))++"
# Most values pass this quicker test: one line, with no mark that could mean something.
_SIMPLE_INLINE = regex(r"(?:[^-?:#\\\t\r\n]++|: |-\b)*+[\r\n:]?")
_INLINE = regex(
    rf"""(?:[\[{{, \r\n]++
        | (?![-?:][ \t\r\n,\[\]{{}}]|[?:#&*!"'\t]){_WORD}(?:[ \r\n]++(?!\#){_WORD})*+
        | :[ \r\n]
        | (?:[\]}}]|{_QUOTED}):?
        | (?<=[ \r\n])\#[^\r\n]*+
        | {_NAME.pattern}
    )*+""",
    re.VERBOSE,
)
_HEADER = regex(rf"[|>][-+0-9]*+(?:[ \t]++#[^\r\n]*+|[ \t]*+)(?:{BREAK}|\Z)")
_COMMENT = regex(r"[ \r\n]*+#")


class Doubt(Exception):
    """The C parser's reading of this document cannot be trusted."""


def check_name(text: str, start: int) -> None:
    """Checks the name of an anchor or an alias, which the C parser ends at punctuation."""
    if not _NAME.match(text, start):
        raise Doubt


def check_inline(text: str, node: Node, parent: Node) -> None:
    """Checks a quoted scalar, or a flow collection with all that is in it."""
    start, end = node.start, node.end
    if parent.style is not BLOCK or _SIMPLE_INLINE.fullmatch(text, start, end + 1):
        return
    if not _INLINE.fullmatch(text, start, end) or text.startswith("#", end):
        raise Doubt
    is_root = parent.start == parent.end
    if (
        not is_root
        and LINE_BREAK.search(text, start, end)
        and _shallow_line(column(text, parent.start)).search(text, start, end)
    ):
        raise Doubt


@cache
def _shallow_line(parent: int) -> re.Pattern[str]:
    """A line that is no deeper than its parent, but for a last bracket in the parent's column."""
    return re.compile(rf"[\r\n](?! {{{parent}}}[\]}}]\Z) {{0,{parent}}}+[^ \r\n]")


def check_block_scalar(text: str, node: Node, value: str) -> None:
    header = _HEADER.match(text, node.start)
    lines = value.rstrip("\n")
    ends_in_spaces = lines.endswith(" ") and not lines.rpartition("\n")[2].strip(" ")
    starts_line = text[max(0, node.start - _LOOK_BACK) : node.start].rstrip(" \t")[-1:] in "\r\n"
    if not header or starts_line or ends_in_spaces:
        raise Doubt
    if not lines and ("+" in header[0] or _COMMENT.match(text, header.end())):
        raise Doubt
