"""What a picture shows, for both the SVG and the Mermaid drawing. Any string may be a user's."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from huoban_lsp.i18n import _, ngettext
from huoban_lsp.patterns import regex

Kind = Literal["input", "stage", "checkpoint", "handler", "terminal", "heading"]
Tone = Literal["detail", "provider", "fallback", "prose"]

DOT = " · "
# What XML cannot hold, and the controls that would reorder the text around them.
_UNSHOWABLE = regex(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


@dataclass(slots=True, eq=False)
class Vertex:
    """A box in a drawing: a part of the Flow, the start, the end or a heading."""

    kind: Kind
    title: str
    aside: str = ""  # shown beside the title
    lines: list[tuple[Tone, str]] = field(default_factory=list)
    target: int | None = None  # an index into the list of places that comes with the picture
    links: dict[Tone, int] = field(default_factory=dict)  # the targets of lines
    errors: int = 0
    warnings: int = 0
    readiness: str = ""  # in an unfinished Run: "True", "False" or "Unknown"
    optional: bool = False  # for a handler: best effort
    number: int = 0  # a stage's, from 1
    outputs: list[str] = field(default_factory=list)  # a stage's
    event: str = ""  # a handler's
    handlers: list["Vertex"] = field(default_factory=list)  # those attached here


class DataFlow(NamedTuple):
    """Data into a stage, from an input or an earlier stage. None is a source that is not found."""

    source: Vertex | None
    to: Vertex
    label: str


@dataclass(slots=True)
class Picture:
    title: str
    subtitle: str
    readiness: str
    inputs: list[Vertex]
    start: Vertex
    every_stage: Vertex  # holds the stage handlers that have no `match`
    stages: list[Vertex]
    steps: list[Vertex]  # the stages, with the checkpoints among them
    end: Vertex
    unattached: Vertex  # holds the handlers whose event has no place in this Flow
    unplaced: list[Vertex]  # the checkpoints that name no stage
    data: list[DataFlow]


def verdict(readiness: str) -> str:
    if readiness == "True":
        return _("ready")
    # Not "blocked": an optional input or a best-effort handler blocks nothing.
    return _("not ready") if readiness == "False" else readiness and _("unknown")


def findings(vertex: Vertex) -> dict[str, str]:
    """The counts in words, by severity, the worst first."""
    counts = {}
    if count := vertex.errors:
        counts["errors"] = ngettext("{count} error", "{count} errors", count).format(count=count)
    if count := vertex.warnings:
        words = ngettext("{count} warning", "{count} warnings", count)
        counts["warnings"] = words.format(count=count)
    return counts


def dotted(*phrases: str) -> str:
    return DOT.join(filter(None, phrases))


def one_line(text: str) -> str:
    """The text with its white space collapsed, and U+FFFD for what cannot be shown."""
    text = " ".join(text.split())
    return text if text.isprintable() else _UNSHOWABLE.sub("\ufffd", text)
