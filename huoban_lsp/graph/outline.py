"""What both drawings share: the order of a picture's parts, their words, and where handlers go."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Literal

from huoban_lsp.graph.picture import Checkpoint, Handler, Input, Part, Picture, Stage, Work
from huoban_lsp.i18n import _, ngettext
from huoban_lsp.protocol.events import When, rank, when_of

Kind = Literal["input", "stage", "checkpoint", "handler", "terminal", "heading"]
Tone = Literal["detail", "provider", "fallback", "prose"]

DOT = " · "

# What XML cannot hold, and the controls that would reorder the text around them.
_UNSHOWABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


@dataclass(slots=True, eq=False)
class Vertex:
    """A box in a drawing: a part, the start, the end or a heading."""

    kind: Kind
    title: str
    part: Part | None = None
    aside: str = ""  # shown beside the title
    lines: list[tuple[Tone, str]] = field(default_factory=list)
    readiness: str = ""
    optional: bool = False  # for a handler: best effort
    number: int = 0  # a stage's, from 1
    event: str = ""  # a handler's
    handlers: list["Vertex"] = field(default_factory=list)  # those attached here


@dataclass(slots=True)
class Outline:
    inputs: list[Vertex]
    start: Vertex
    every_stage: Vertex  # holds the stage handlers that have no `match`
    stages: list[Vertex]
    steps: list[Vertex]  # the stages, with the checkpoints among them
    end: Vertex
    unattached: Vertex  # holds the handlers whose event has no place in this Flow
    unplaced: list[Vertex]  # the checkpoints that name no stage


def outline(picture: Picture) -> Outline:
    stages = [_stage(stage, number) for number, stage in enumerate(picture.stages, 1)]
    after: dict[int, list[Vertex]] = defaultdict(list)
    before: dict[int, list[Vertex]] = defaultdict(list)
    unplaced = []
    for checkpoint in picture.checkpoints:
        node = _checkpoint(checkpoint, picture.stages)
        if checkpoint.after is not None:
            after[checkpoint.after].append(node)
        elif checkpoint.before is not None:
            before[checkpoint.before].append(node)
        else:
            unplaced.append(node)
    result = Outline(
        inputs=[_input(flow_input) for flow_input in picture.inputs],
        start=Vertex("terminal", _("Start")),
        every_stage=Vertex("heading", _("Every stage")),
        stages=stages,
        steps=[step for i, stage in enumerate(stages) for step in (*before[i], stage, *after[i])],
        end=Vertex("terminal", _("End")),
        unattached=Vertex("heading", _("Not attached")),
        unplaced=unplaced,
    )
    checkpoints = [step for step in result.steps if step.kind == "checkpoint"] + unplaced
    for handler in sorted(picture.handlers, key=lambda each: rank(each.event)):
        node = _handler(handler)
        for anchor in _anchors(handler, result, checkpoints) or [result.unattached]:
            anchor.handlers.append(node)
    return result


def _anchors(handler: Handler, outline: Outline, checkpoints: list[Vertex]) -> list[Vertex]:
    when = when_of(handler.event)
    if when is When.START:
        return [outline.start]
    if when is When.END:
        return [outline.end]
    if when is When.CHECKPOINT:
        return checkpoints
    if when is None or not outline.stages:
        return []
    if handler.stages is None:
        return [outline.every_stage]
    return [outline.stages[index] for index in sorted(set(handler.stages))]


def _input(part: Input) -> Vertex:
    aside = dotted(part.type, _("required") if part.required else _("optional"))
    return Vertex("input", part.name, part, aside, [], part.readiness, not part.required)


def _stage(part: Stage, number: int) -> Vertex:
    return Vertex("stage", part.id, part, "", _work(part), part.readiness, number=number)


def _handler(part: Handler) -> Vertex:
    when = dotted(part.event, _("required") if part.required else _("best effort"))
    lines: list[tuple[Tone, str]] = [("detail", when), *_work(part)]
    optional = not part.required
    return Vertex("handler", part.id, part, "", lines, part.readiness, optional, event=part.event)


def _checkpoint(part: Checkpoint, stages: list[Stage]) -> Vertex:
    where = dotted(
        "" if part.after is None else _("after {stage}").format(stage=stages[part.after].id),
        "" if part.before is None else _("before {stage}").format(stage=stages[part.before].id),
    )
    aside = _("required") if part.required else _("optional")
    lines = _present(("prose", part.reason), ("detail", where))
    return Vertex("checkpoint", part.type, part, aside, lines, optional=not part.required)


def _work(part: Work) -> list[tuple[Tone, str]]:
    return _present(
        ("detail", dotted(part.capability, part.role and _("role {name}").format(name=part.role))),
        ("provider", part.provider),
        ("fallback", part.fallback and _("fallback {provider}").format(provider=part.fallback)),
    )


def _present(*lines: tuple[Tone, str]) -> list[tuple[Tone, str]]:
    return [line for line in lines if line[1]]


def heading(picture: Picture) -> tuple[str, str]:
    """The picture's title, and the line under it."""
    flow = _("Flow {name}").format(name=picture.flow)
    if not picture.run:
        return flow, ""
    mode = picture.mode and _("mode {mode}").format(mode=picture.mode)
    return _("Run {name}").format(name=picture.run), dotted(flow, mode)


def verdict(readiness: str) -> str:
    if readiness == "True":
        return _("ready")
    # Not "blocked": an optional input or a best-effort handler blocks nothing.
    return _("not ready") if readiness == "False" else readiness and _("unknown")


def findings(part: Part | None) -> dict[str, str]:
    """The counts in words, by severity, the worst first."""
    counts = {}
    if part and (count := part.errors):
        counts["errors"] = ngettext("{count} error", "{count} errors", count).format(count=count)
    if part and (count := part.warnings):
        words = ngettext("{count} warning", "{count} warnings", count)
        counts["warnings"] = words.format(count=count)
    return counts


def dotted(*phrases: str) -> str:
    return DOT.join(filter(None, phrases))


def one_line(text: str) -> str:
    """The text with its white space collapsed, and U+FFFD for what cannot be shown."""
    text = " ".join(text.split())
    return text if text.isprintable() else _UNSHOWABLE.sub("\ufffd", text)
