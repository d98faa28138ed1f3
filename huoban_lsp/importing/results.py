"""The result for each source of an import, and the summary of them all."""

from collections import Counter
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from huoban_lsp.findings import NewFile
from huoban_lsp.i18n import _, join, ngettext
from huoban_lsp.importing.objects import Data, Wrapped


class ServerTools(NamedTuple):
    """The tools of one MCP server. `shown` is its URL with no secret in it.

    `caution` says what becomes of the parts that may be secret.
    """

    shown: str
    tools: list[Wrapped]
    problems: list[str]
    caution: str = ""


class SourceStatus(Enum):
    NEW = auto()
    KNOWN = auto()
    NOTED = auto()  # nothing is made, and nothing is wrong
    EXCLUDED = auto()
    FAILED = auto()


class Created(NamedTuple):
    file: NewFile
    data: Data

    @property
    def kind(self) -> str:
        return str(self.data["kind"])

    def __str__(self) -> str:
        return f"{self.kind}/{self.data['metadata']['name']}"


class SourceResult(NamedTuple):
    """`source` is a full path, or names a server or a tool. `created` belong together."""

    source: str
    status: SourceStatus
    note: str = ""
    created: Sequence[Created] = ()


def summary(results: Sequence[SourceResult], *, is_done: bool = True) -> Iterator[str]:
    """What was made, and what needs review."""
    kinds = Counter(made.kind for result in results for made in result.created)
    statuses = Counter(result.status for result in results)
    adapters, trusts, profiles = kinds["Adapter"], kinds["Trust"], kinds["Profile"]
    known, failed = statuses[SourceStatus.KNOWN], statuses[SourceStatus.FAILED]
    counted = [
        (adapters, ngettext("{count} Adapter", "{count} Adapters", adapters)),
        (trusts, ngettext("{count} Trust", "{count} Trusts", trusts)),
        (profiles, ngettext("{count} Profile", "{count} Profiles", profiles)),
    ]
    if objects := join(text.format(count=count) for count, text in counted if count):
        message = _("Made {objects}.") if is_done else _("Would make {objects}.")
        yield message.format(objects=objects)
    else:
        yield _("Made nothing.")
    if known:
        yield ngettext(
            "{count} source was imported before.", "{count} sources were imported before.", known
        ).format(count=known)
    if excluded := statuses[SourceStatus.EXCLUDED]:
        yield ngettext(
            "{count} source is left out by `exclude`.",
            "{count} sources are left out by `exclude`.",
            excluded,
        ).format(count=excluded)
    if failed:
        yield ngettext(
            "{count} source could not be imported.",
            "{count} sources could not be imported.",
            failed,
        ).format(count=failed)
    if is_done and profiles:
        yield _("To review: each Profile's layers were chosen by keywords.")
    if is_done and adapters:
        yield _(
            "To review: each Adapter's capability and side effects are guesses, "
            "and its Trust is `unknown`."
        )
