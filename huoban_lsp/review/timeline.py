"""The order in which a Flow's stages, checkpoints and lifecycle events come."""

from collections.abc import Collection
from itertools import product
from typing import NamedTuple

from huoban_lsp.project.document import Document
from huoban_lsp.project.views import Need
from huoban_lsp.syntax.tree import Node


class Firing(NamedTuple):
    """An event and its handlers. Those have no order, so they are sorted by id."""

    event: str
    handlers: list[Need]
    stage: str = ""


class Pause(NamedTuple):
    """A checkpoint. `side` is `before` or `after` its stage, or "" if it has no place."""

    node: Node
    side: str
    firings: list[Firing]


Moment = Need | Firing | Pause


class Timeline(NamedTuple):
    success: list[Moment]
    failure: list[Moment]
    cancellation: list[Moment]
    unplaced: list[Moment]


def longest_hold(handler: Need) -> int | None:
    """The seconds for which a required handler can hold its Run, back-off aside."""
    timeout, attempts = (
        handler.node["timeoutSeconds"].data,
        handler.node["retry"]["maxAttempts"].data,
    )
    is_known = type(timeout) is int and type(attempts) is int
    return timeout * attempts if is_known and not handler.optional else None


def timeline(flow: Document) -> Timeline:
    handlers = sorted(
        (need for need in flow.as_flow.needs if need.is_handler), key=lambda need: need.id
    )
    stages = [need for need in flow.as_flow.needs if not need.is_handler]

    # Under each event and stage, the numbers of its handlers. Under None are those with no `match`.
    numbers: dict[tuple[str, str | None], list[int]] = {}
    for number, handler in enumerate(handlers):
        event = handler.node["on"].text
        selected = flow.as_flow.selected_stages(handler.node) if event.startswith("stage.") else ()
        ids: Collection[str | None] = selected or [None]
        for id in ids:
            numbers.setdefault((event, id), []).append(number)

    def firing(event: str, stage: str | None = None) -> list[Firing]:
        fired = sorted(n for id in {stage, None} for n in numbers.get((event, id), ()))
        return [Firing(event, [handlers[n] for n in fired], stage or "")] if fired else []

    at_checkpoints = firing("checkpoint.requested") + firing("checkpoint.resolved")

    placed_at: dict[tuple[str, str], list[Pause]] = {}
    for node, side in product(flow.spec["checkpoints"], ("before", "after")):
        if isinstance(id := node[side].data, str):
            placed_at.setdefault((side, id), []).append(Pause(node, side, at_checkpoints))

    def pauses(side: str, stage: str) -> list[Pause]:
        return placed_at.get((side, stage), [])

    success: list[Moment] = [*firing("run.ready"), *firing("run.started")]
    for stage in stages:
        success += *pauses("before", stage.id), *firing("stage.started", stage.id), stage
        success += *firing("stage.succeeded", stage.id), *pauses("after", stage.id)
    placed = {moment.node for moment in success if isinstance(moment, Pause)}
    others = [node for node in flow.spec["checkpoints"] if node not in placed]
    unplaced: list[Moment] = [Pause(node, "", at_checkpoints) for node in others]
    finalizing = firing("run.finalizing")
    failed = [found for stage in stages for found in firing("stage.failed", stage.id)]
    return Timeline(
        [*success, *finalizing, *firing("run.succeeded")],
        [*failed, *finalizing, *firing("run.failed")],
        [*finalizing, *firing("run.cancelled")],
        # A provider or a Policy can ask for a Checkpoint that the Flow does not declare.
        unplaced if flow.spec["checkpoints"].items else [*at_checkpoints],
    )
