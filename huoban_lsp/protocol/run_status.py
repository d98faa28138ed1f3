"""What a runner has recorded in a `status`: conditions, and how far a Run has come."""

from collections.abc import Iterator
from typing import NamedTuple

from huoban_lsp.project.document import Document
from huoban_lsp.protocol.plan import Plan
from huoban_lsp.syntax.tree import ABSENT, Node


class Point(NamedTuple):
    """A place in a Run: the number of a stage, and whether its work has begun."""

    stage: int
    has_begun: bool = False


START = Point(0)


class FurthestPoint(NamedTuple):
    """The furthest point that a Run surely reached, and the node of its status that shows it."""

    point: Point
    evidence: Node


def condition(document: Document, type: str) -> Node:
    """The `status` of a condition, if it can be read."""
    for entry in document.root["status"]["conditions"]:
        if entry["type"].text == type and document.is_sound(entry["status"]):
            return entry["status"]
    return ABSENT


def _stated(document: Document, phases: tuple[str, ...], type: str) -> Node:
    """The `phase` if it is one of these, or else the condition if it is True."""
    phase, state = document.root["status"]["phase"], condition(document, type)
    if phase.text in phases:
        return phase
    return state if state.text == "True" else ABSENT


def success(run: Document) -> Node:
    """Where a Run says that it succeeded, unless it also says that it did not."""
    if _stated(run, ("Failed", "Cancelled"), "RunFailed"):
        return ABSENT
    return _stated(run, ("Completed", "Succeeded"), "RunCompleted")


def approval(document: Document) -> Node:
    return _stated(document, ("Approved",), "CheckpointApproved")


def rejection(document: Document) -> Node:
    """Where a Checkpoint, or a Run's summary of one, says that it was rejected and not approved."""
    return ABSENT if approval(document) else _stated(document, ("Rejected",), "CheckpointRejected")


def failed_checks(report: Node) -> list[Node]:
    """In the `data` of a Preflight report, each `status` of a required check that is not True."""
    return [
        entry[half]["status"]
        for entry in report["checks"]
        for half in ("resolution", "readiness")
        if entry["optional"].data is False and entry[half]["status"].text != "True"
    ]


def furthest(plan: Plan) -> FurthestPoint:
    """A Run that succeeded is one stage past the last."""
    steps = plan.steps
    if ending := success(plan.subject):
        return FurthestPoint(Point(len(steps.stages)), ending)
    found = [FurthestPoint(START, ABSENT)]
    for name, has_begun in _stages_named(plan):
        if stage := steps.stage(name.text):
            found.append(FurthestPoint(Point(steps.numbers[stage], has_begun), name))
    return max(found, key=lambda each: each.point)


def _stages_named(plan: Plan) -> Iterator[tuple[Node, bool]]:
    """Each stage id in a Run's status, and whether it shows that the stage's work has begun.

    A stage may fail before it begins, and a handler's side effect may be listed under a stage.
    """
    status = plan.subject.root["status"]
    yield status["currentStage"], False
    for invocation in status["lifecycleInvocations"]:
        yield invocation["stage"], invocation["eventType"].text == "stage.succeeded"
    of_handlers = {
        effect
        for handler in plan.steps.handlers
        for provider in plan.providers_of(handler)
        for effect in plan.provision(provider).side_effects
    }
    for effect in status["observedSideEffects"]:
        yield effect["stage"], effect["type"].text not in of_handlers
