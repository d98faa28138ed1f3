"""Turns the plan of a Flow or a Run into a picture."""

from bisect import bisect_left, bisect_right
from itertools import groupby
from typing import TypedDict

from huoban_lsp.findings import Refusal, Severity
from huoban_lsp.graph.picture import Checkpoint, DataFlow, Handler, Input, Picture, Stage, Work
from huoban_lsp.i18n import _
from huoban_lsp.preflight.readiness import gate
from huoban_lsp.preflight.result import Preflight
from huoban_lsp.preflight.walk import preflight
from huoban_lsp.project.document import Document, Place
from huoban_lsp.protocol.plan import Plan
from huoban_lsp.protocol.steps import outputs, reads
from huoban_lsp.rules.checker import Checker
from huoban_lsp.syntax.tree import ABSENT, Node
from huoban_lsp.wording import code


class _Marks(TypedDict):
    target: int
    errors: int
    warnings: int


def build(
    checker: Checker, document: Document, result: Preflight | None = None
) -> tuple[Picture, list[Place]]:
    """The picture, and the place of each part's `target`. Pass a Run's Preflight to reuse it."""
    plan = Plan(checker.project, document, any_generation=True)
    flow, steps = plan.flow, plan.steps
    if flow is None:
        message = _("The Flow of {run} does not resolve, in the project at {root}.")
        raise Refusal(message.format(run=code(document), root=checker.project.root))
    run = document if document is not flow else None
    places: list[Place] = []
    offsets = {
        (owner, severity): [f.start for f in checker.shown(owner) if f.severity is severity]
        for owner in {flow, document}
        for severity in (Severity.ERROR, Severity.WARNING)
    }

    def count(severity: Severity, owner: Document, part: Node) -> int:
        found = offsets[owner, severity]
        return bisect_right(found, part.end) - bisect_left(found, part.label.start) if part else 0

    def target(owner: Document, node: Node) -> int:
        places.append(Place(owner, node))
        return len(places) - 1

    def marks(node: Node, key: str, binding: Node = ABSENT) -> _Marks:
        errors, warnings = (
            count(severity, flow, node) + count(severity, document, binding)
            for severity in (Severity.ERROR, Severity.WARNING)
        )
        return {
            "target": target(flow, node[key] or node.label),
            "errors": errors,
            "warnings": warnings,
        }

    spec = run.spec if run else ABSENT
    picture = Picture(flow=flow.name)
    for node in flow.spec["inputs"]:
        name, required = node["name"].text, node["required"].data is True
        marked = marks(node, "name", spec["inputBindings"][name])
        picture.inputs.append(Input(name=name, type=node["type"].text, required=required, **marked))
    inputs = {entry.name: index for index, entry in enumerate(picture.inputs)}

    for need in steps.stages + steps.handlers:
        marked = marks(need.node, "id", spec["bindings"][need.role.text])
        work: Work
        if need.is_handler:
            work = Handler(id=need.id, event=need.event, required=not need.optional, **marked)
            if "match" in need.node:
                work.stages = [steps.numbers[stage] for stage in steps.selected_by(need) or ()]
            picture.handlers.append(work)
        else:
            work = Stage(id=need.id, outputs=[output.name for output in outputs(need)], **marked)
            picture.stages.append(work)
        work.capability, work.role = need.capability.text, need.role.text
        if (uses := need.node["uses"]).text:
            work.provider, work.provider_target = uses.text, target(flow, uses)
        for bound in plan.bound_to(need.role.text):
            if bound.is_fallback:
                work.fallback, work.fallback_target = str(bound), target(*bound.place)
            else:
                work.provider, work.provider_target = str(bound), target(*bound.place)

    for to, stage in enumerate(steps.stages):
        for _entry, datum in reads(stage):
            data = DataFlow(to=to, label=datum.name)
            if datum.stage is None:
                data.from_input = inputs.get(datum.name)
            elif (maker := steps.stage(datum.stage)) and steps.numbers[maker] < to:
                data.from_stage = steps.numbers[maker]
            picture.data.append(data)

    for node, pauses in groupby(steps.pauses, lambda pause: pause.node):
        sides = {pause.side: steps.numbers[pause.stage] for pause in pauses if pause.stage}
        picture.checkpoints.append(
            Checkpoint(
                type=node["type"].text,
                reason=node["reason"].text,
                required=node["required"].data is True,
                after=sides.get("after"),
                before=sides.get("before"),
                **marks(node, "type"),
            )
        )
    if run:
        picture.run, picture.mode = run.name, run.as_run.mode
        if not run.as_run.is_finished:
            _add_readiness(picture, result or preflight(checker, run))
    return picture, places


def _add_readiness(picture: Picture, result: Preflight) -> None:
    picture.readiness = result.readiness
    best_effort = {handler.id for handler in picture.handlers if not handler.required}
    statuses: dict[object, set[str]] = {}
    for check in result.checks:
        stage, handler, optional = check.part
        if not optional or handler in best_effort:
            key: object = check.id if check.type == "inputBinding" else (stage, handler)
            statuses.setdefault(key, set()).add(check.status)
    parts: list[tuple[Work | Input, object]] = [
        *((entry, f"input.{entry.name}") for entry in picture.inputs),
        *((entry, (entry.id, None)) for entry in picture.stages),
        *((entry, (None, entry.id)) for entry in picture.handlers),
    ]
    for part, key in parts:
        part.readiness = gate(statuses[key]) if key in statuses else ""
