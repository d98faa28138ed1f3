"""The types of a completion request and of its answer."""

from collections.abc import Collection
from enum import Enum, auto
from typing import NamedTuple

from huoban_lsp.schema.shape import Shape
from huoban_lsp.text import Edit, Span

# A longer list is ranked by what is typed, and cut.
MOST = 100


class Trigger(Enum):
    """Why the editor wants a list."""

    ASKED = auto()  # Ctrl+Space
    NARROWING = auto()  # a key was typed while a list was open
    TYPING = auto()  # a key was typed, and the list would open by itself


class Item(NamedTuple):
    """`text` is indented for its place, and may have the cursor marks of `snippets`.

    `word` is what one types to find the item, and `note` tells apart items with one label. To
    reach its place, the line first loses `outdent` spaces. With `leads_on`, another list follows.
    """

    label: str
    word: str
    category: str
    text: str
    detail: str = ""
    documentation: str = ""
    note: str = ""
    outdent: int = 0
    leads_on: bool = False


class Completions(NamedTuple):
    """Best first. Each item replaces `span`, after any `extra` edit further up.

    `typed` is the word up to the cursor, without quotes. A placeholder counts as nothing typed.
    `value` is the word's shape if a line can end with it, which is not so of a key or in quotes.
    `choices` has every valid value, offered or not. It is empty if the author may make one up.
    """

    span: Span
    items: list[Item]
    is_incomplete: bool = False
    extra: Edit | None = None
    typed: str = ""
    value: Shape | None = None
    choices: Collection[str] = ()

    @property
    def known_values(self) -> set[str]:
        """The texts that leave nothing to complete. A folder needs no slash."""
        texts = [item.text.strip("\"'") for item in self.items]
        return {*self.choices, *texts, *(text.removesuffix("/") for text in texts)}
