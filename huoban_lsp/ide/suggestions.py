"""What completion answers with."""

from enum import Enum, auto
from typing import NamedTuple

from huoban_lsp.text import Edit, Span


class Item(NamedTuple):
    """`text` is indented for its place, and may have the cursor marks of `snippets`.

    `note` tells apart items with one label. To reach its place, the line first loses `outdent`
    spaces. `leads_on` says that another list may follow, and `is_needed` that the mapping is
    incomplete without this key.
    """

    label: str
    category: str
    text: str
    detail: str = ""
    documentation: str = ""
    note: str = ""
    outdent: int = 0
    leads_on: bool = False
    is_needed: bool = False

    @property
    def word(self) -> str:
        """What one types to find it: the label, less any dash or braces that start an item."""
        if self.category == "item":
            return self.label.strip("{}")
        return self.label.removeprefix("- ") if self.text.lstrip().startswith("- ") else self.label


class Choice(Enum):
    """What the word at the cursor is."""

    KEY = auto()
    LISTED = auto()  # one of the values that are offered
    TEXT = auto()  # any text, for which they are examples
    NAME = auto()  # a name that is valid as it is typed, and may be a new one
    PART_OF_NAME = auto()  # too little of one to be valid yet


class Completions(NamedTuple):
    """Best first. Each item replaces `span`, after any `extra` edit further up.

    `typed` is the word up to the cursor, without quotes. A placeholder counts as nothing typed.
    `lacking_indent` is how many spaces a new line is short of the unfinished entry above it.
    """

    span: Span
    items: list[Item]
    is_incomplete: bool = False
    extra: Edit | None = None
    typed: str = ""
    choice: Choice = Choice.KEY
    lacking_indent: int = 0
