"""The front matter of a Markdown file. It is often not valid YAML, and is read all the same."""

import re
from typing import Any

from huoban_lsp.patterns import regex
from huoban_lsp.syntax.parse import parse
from huoban_lsp.text import Span

_BLOCK = regex(r"\s*+---[ \t]*\n(.*?)^(?:---+|\.\.\.)[ \t]*$\n?", re.DOTALL | re.MULTILINE)
_UNCLOSED = regex(r"\s*+---[ \t]*\n(.*?)(?:\n\n|\Z)", re.DOTALL)
# A key, then its line and those under it that are indented, empty or items of a list.
_ENTRY = regex(
    r"""^([ \t]*+)["']?([\w-]+)["']?[ \t]*[:：](?=(.*(?:\n(?:\1[ \t-].*|$))*))""",
    re.MULTILINE,
)


def unify_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def split_front_matter(text: str) -> tuple[str, str]:
    """The front matter with its fences, and the rest. Lines must end with LF."""
    block = _BLOCK.match(text)
    # A rule at the top and another further down have Markdown between them.
    is_front_matter = block and (not block[1].strip() or _ENTRY.match(block[1].lstrip("\n")))
    end = block.end() if block and is_front_matter else 0
    return text[:end], text[end:]


def front_matter_fields(text: str) -> dict[str, Any]:
    """Where the YAML is not valid, each value is the text after its key."""
    block = _BLOCK.match(text) or _UNCLOSED.match(text)
    if not block:
        return {}
    tree = parse(block[1], Span(0, len(block[1])), is_json=False)
    if not tree.problems and isinstance(tree.root.data, dict):
        return tree.root.data
    fields: dict[str, Any] = {}
    for _indent, key, value in sorted(_ENTRY.findall(block[1]), key=lambda entry: len(entry[0])):
        fields.setdefault(key, re.sub(r"[ \t]#.*", "", value).strip().strip("\"'"))
    return fields
