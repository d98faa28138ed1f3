"""Puts users' text into Markdown so that it stays text."""

import re
from collections.abc import Iterable

from huoban_lsp.i18n import _, join
from huoban_lsp.patterns import regex
from huoban_lsp.wording import first_few, printable

_MOST = 20
_MARKUP = regex(r"\\(?P<escaped>.)|(?P<code>(?P<fence>`+).+?(?<!`)(?P=fence)(?!`))|\*\*")
_WITH_LINKS = regex(rf"{_MARKUP.pattern}|\[[\w./-]+\]\((?P<address>https:[^\s)]*)\)")
_ALL_MARKUP = regex(
    rf"""{_MARKUP.pattern}
    | \[(?P<label>(?:\\.|[^\\\]])*)\]\((?P<target>[^\s)]*)\)
    | ^(?:\|\ ---\ )+\|\n  # the rule under a table's header
    | ^(?:\#+|>|\|)\  | \ \|$  # headings, quotations and a table's sides
    """,
    re.MULTILINE | re.VERBOSE,
)


def escape(text: str) -> str:
    return re.sub(r"[\\`*_{}\[\]()<>#+!|~&$:@-]|(?<=www)\.", r"\\\g<0>", printable(text))


def tick(value: object) -> str:
    text = printable(str(value)) or " "
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def fenced(text: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def ticks(values: Iterable[object]) -> str:
    return some([tick(value) for value in values])


def some(parts: list[str]) -> str:
    """The first few of a list."""
    return join(first_few(parts, _MOST))


def fact(label: str, value: str) -> str:
    return _("**{label}:** {value}").format(label=label, value=value) if value else ""


def table(header: list[str], rows: Iterable[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def plain(text: str) -> str:
    """Our own Markdown as text for a terminal. Code keeps its backticks, and a link its address."""
    return _WITH_LINKS.sub(lambda m: m["escaped"] or m["code"] or m["address"] or "", text)


def unmarked(text: str) -> str:
    """Markdown that we wrote, for an editor that shows plain text. A web link keeps its address."""

    def shown(found: re.Match[str]) -> str:
        if fence := found["fence"]:
            # `tick` pads what it gives a longer fence.
            edge = len(fence) + (len(fence) > 1)
            return found["code"][edge:-edge]
        if target := found["target"]:
            return target if target.startswith("https:") else unmarked(found["label"])
        return found["escaped"] or ""

    return _ALL_MARKUP.sub(shown, text)


def cell(text: str) -> str:
    """Users' text in a table, where even code cannot hold a bar."""
    return escape(text) if "|" in text else tick(text)


def message(text: str) -> str:
    """A message, whose own backticks mark code, for a cell of a table."""
    parts = text.split("`")
    return "".join(
        tick(part) if index % 2 and "|" not in part and part.strip() else escape(part)
        for index, part in enumerate(parts)
    )
