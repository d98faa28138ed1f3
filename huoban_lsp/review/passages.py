"""Nested lines of text, from which `explain` writes plain text and Markdown alike."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from huoban_lsp import markdown
from huoban_lsp.wording import with_label


class Passage(NamedTuple):
    """`text` is worded as a message is, with users' text between backticks."""

    text: str
    parts: Sequence["Passage"] = ()


def labelled(label: str, value: str) -> list[Passage]:
    """One "label: value" line, or none if the value is empty."""
    return [Passage(with_label(label, value))] if value else []


def indented(passages: Sequence[Passage], depth: int = 0) -> Iterator[tuple[int, str]]:
    for text, parts in passages:
        yield depth, text
        yield from indented(parts, depth + 1)


def as_markdown(sections: Sequence[Passage]) -> str:
    """Each section with parts is a heading over a list, and any other is a paragraph."""
    blocks: list[str] = []
    for text, parts in sections:
        items = (f"{'  ' * depth}- {markdown.message(line)}" for depth, line in indented(parts))
        blocks += ("### " if parts else "") + markdown.message(text), "\n".join(items)
    return markdown.paragraphs(*blocks)
