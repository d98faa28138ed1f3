"""A review as Markdown, for the command line and the editor."""

from collections.abc import Callable, Iterator

from huoban_lsp import markdown
from huoban_lsp.protocol.credentials import without_tokens
from huoban_lsp.protocol.review_state import state_word
from huoban_lsp.review.review_text import ReviewItem, facts, sections
from huoban_lsp.review.source_review import SourceReview
from huoban_lsp.wording import printable

# Gives the Markdown for the file that an item is about.
PlaceOf = Callable[[ReviewItem], str]


def page(
    review: SourceReview, place_of: PlaceOf, buttons: str = "", *, shows_changes: bool = True
) -> str:
    """Without `shows_changes`, a changed file is only listed."""
    title = f"## {markdown.tick(review.subject)} · {state_word(review.state)}"
    parts = [title, *map(markdown.message, facts(review)), buttons]
    for section in sections(review):
        items = [item if shows_changes else item._replace(verbatim=()) for item in section.parts]
        lines = (line for item in items for line in _lines(item, place_of, ""))
        parts += f"#### {section.text}", "\n".join(lines), "\n".join(_fenced(section, ""))
    return markdown.paragraphs(*parts)


def shown_line(line: str) -> str:
    """A line of a source, with every character that could hide or reorder text made visible."""
    return printable(without_tokens(line).replace("\t", "    "))


def _lines(item: ReviewItem, place_of: PlaceOf, indent: str) -> Iterator[str]:
    words = [place_of(item) if item.path else "", markdown.message(item.text)]
    yield f"{indent}- " + " ".join(filter(None, words))
    yield from _fenced(item, indent + "  ")
    for part in item.parts:
        yield from _lines(part, place_of, indent + "  ")


def _fenced(item: ReviewItem, indent: str) -> Iterator[str]:
    if lines := list(map(shown_line, item.verbatim)):
        block = markdown.fenced("\n".join(lines), "diff" if item.diff else "json")
        yield from (indent + line for line in block.split("\n"))
