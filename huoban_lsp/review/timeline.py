"""The order in which a Flow's stages, checkpoints and lifecycle events come."""

from collections.abc import Iterator
from typing import NamedTuple

from huoban_lsp.model.document import Document
from huoban_lsp.model.views import Need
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

    def firing(event: str, stage: str | None = None) -> list[Firing]:
        on_event = [handler for handler in handlers if handler.node["on"].text == event]
        fired = [handler for handler in on_event if stage is None or handler.fires_on(stage)]
        return [Firing(event, fired, stage or "")] if fired else []

    at_checkpoints = firing("checkpoint.requested") + firing("checkpoint.resolved")

    def pauses(side: str, stage: str) -> Iterator[Pause]:
        found = (node for node in flow.spec["checkpoints"] if node[side].data == stage)
        return (Pause(node, side, at_checkpoints) for node in found)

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
