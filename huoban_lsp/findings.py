"""What a check reports, and how it can be put right."""

from collections.abc import Callable, Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple

from huoban_lsp.text import Edit


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    HINT = "hint"


class Related(NamedTuple):
    """Another place that a finding involves."""

    path: str
    start: int
    end: int
    message: str


class NewFile(NamedTuple):
    """`data` is what `text` is meant to read as."""

    path: str
    text: str
    data: object


class Fix(NamedTuple):
    """Edits of the finding's own file, or a file to create.

    `moved` is the old and the new full path of something that has moved. The fix then updates
    every path to it in the project, of which `edits` are the part in this document.
    """

    title: str
    edits: Sequence[Edit] = ()
    create: NewFile | None = None
    moved: tuple[str, str] | None = None


Fixes = Callable[[], Iterable[Fix]]


class Finding(NamedTuple):
    """A `severity` of None is the rule's own. `fixes` come best first, and are built on demand.

    `safe` says that the first fix is the only possible meaning, so `--fix` may apply it.
    """

    rule: str
    start: int
    end: int
    message: str
    severity: Severity | None = None
    related: Sequence[Related] = ()
    fixes: Fixes | None = None
    safe: bool = False


class Refusal(Exception):
    """A request that cannot be met, with one or more reasons for the user."""

    def __str__(self) -> str:
        return "\n".join(self.args)
