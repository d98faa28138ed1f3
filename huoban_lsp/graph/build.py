"""Turns the plan of a Flow or a Run into a picture."""

from bisect import bisect_left, bisect_right
from itertools import groupby

from huoban_lsp.findings import Refusal, Severity
from huoban_lsp.graph.picture import DataFlow, Kind, Picture, Tone, Vertex, dotted
from huoban_lsp.i18n import _
from huoban_lsp.preflight.readiness import gate
from huoban_lsp.preflight.result import Preflight
from huoban_lsp.preflight.walk import preflight
from huoban_lsp.project.document import Document, Place
from huoban_lsp.project.views import Need
from huoban_lsp.protocol.events import Ending, When, rank, when_of
from huoban_lsp.protocol.plan import Plan
from huoban_lsp.protocol.steps import Pause, Steps, outputs, reads
from huoban_lsp.rules.checker import Checker
from huoban_lsp.syntax.tree import ABSENT, Node
from huoban_lsp.wording import code


def build(
    checker: Checker, document: Document, result: Preflight | None = None
) -> tuple[Picture, list[Place]]:
    """The picture, and the place of each `target` in it. Pass a Run's Preflight to reuse it."""
    plan = Plan(checker.project, document, any_generation=True)
    flow, steps = plan.flow, plan.steps
    if flow is None:
        message = _("The Flow of {run} does not resolve, in the project at {root}.")
        raise Refusal(message.format(run=code(document), root=checker.project.root))
    title, subtitle = _("Flow {name}").format(name=flow.name), ""
    if document is not flow:
        subtitle = dotted(title, _("mode {mode}").format(mode=document.as_run.mode))
        title = _("Run {name}").format(name=document.name)
        result = None if document.as_run.is_finished else result or preflight(checker, document)

    boxes = _Boxes(checker, plan, flow, result)
    inputs = list(map(boxes.input, flow.spec["inputs"]))
    work = {need: boxes.work(need) for need in steps.stages + steps.handlers}
    checkpoints: dict[object, Vertex] = {}
    for _node, group in groupby(steps.pauses, lambda pause: pause.node):
        # A checkpoint that has two places is drawn once, after its stage.
        pauses = sorted(group, key=lambda pause: pause.side != "after")
        checkpoints[pauses[0]] = boxes.checkpoint(pauses)
    drawn: dict[object, Vertex] = {**checkpoints, **{need: work[need] for need in steps.stages}}
    path = (moment for moment in steps.path_to(Ending.SUCCESS) if isinstance(moment, Need | Pause))
    picture = Picture(
        title=title,
        subtitle=subtitle,
        readiness=result.readiness if result else "",
        inputs=inputs,
        start=Vertex("terminal", _("Start")),
        every_stage=Vertex("heading", _("Every stage")),
        stages=[work[stage] for stage in steps.stages],
        steps=[drawn[moment] for moment in path if moment in drawn],
        end=Vertex("terminal", _("End")),
        unattached=Vertex("heading", _("Not attached")),
        unplaced=[checkpoints[pause] for pause in steps.pauses if not pause.stage],
        data=_data(steps, inputs, work),
    )
    anchors = {
        When.START: [picture.start],
        When.CHECKPOINT: list(checkpoints.values()),
        When.END: [picture.end],
    }
    for handler in sorted(steps.handlers, key=lambda handler: rank(handler.event)):
        when, selected = when_of(handler.event), steps.selected_by(handler)
        stages = [picture.every_stage] if selected is None else [work[s] for s in selected]
        found = anchors.get(when, stages if steps.stages else []) if when else []
        for anchor in found or [picture.unattached]:
            anchor.handlers.append(work[handler])
    return picture, boxes.places


def _data(steps: Steps, inputs: list[Vertex], work: dict[Need, Vertex]) -> list[DataFlow]:
    by_name = {entry.title: entry for entry in inputs}
    found = []
    for stage in steps.stages:
        for _entry, datum in reads(stage):
            source = None
            if datum.stage is None:
                source = by_name.get(datum.name)
            elif (maker := steps.stage(datum.stage)) and work[maker].number < work[stage].number:
                source = work[maker]
            found.append(DataFlow(source, work[stage], datum.name))
    return found


class _Boxes:
    """Makes the box of each part of a Flow. `places` collects the targets of the boxes."""

    def __init__(
        self, checker: Checker, plan: Plan, flow: Document, result: Preflight | None
    ) -> None:
        self.places: list[Place] = []
        self._plan, self._flow = plan, flow
        self._run_spec = ABSENT if plan.subject is flow else plan.subject.spec
        self._offsets = {
            (owner, severity): [f.start for f in checker.shown(owner) if f.severity is severity]
            for owner in {flow, plan.subject}
            for severity in (Severity.ERROR, Severity.WARNING)
        }
        best_effort = {handler.id for handler in plan.steps.handlers if handler.optional}
        # By the id of an input's check, or else by the stage and the handler.
        self._statuses: dict[object, set[str]] = {}
        for check in result.checks if result else ():
            stage, handler, optional = check.part
            if not optional or handler in best_effort:
                key: object = check.id if check.type == "inputBinding" else (stage, handler)
                self._statuses.setdefault(key, set()).add(check.status)

    def input(self, node: Node) -> Vertex:
        box = self._box("input", node, "name", self._run_spec["inputBindings"][node["name"].text])
        box.optional = node["required"].data is not True
        box.aside = dotted(node["type"].text, _("optional") if box.optional else _("required"))
        box.readiness = self._readiness(f"input.{box.title}")
        return box

    def work(self, need: Need) -> Vertex:
        role = need.role.text
        kind: Kind = "handler" if need.is_handler else "stage"
        box = self._box(kind, need.node, "id", self._run_spec["bindings"][role])
        box.readiness = self._readiness((None, need.id) if need.is_handler else (need.id, None))
        if need.is_handler:
            box.event, box.optional = need.event, need.optional
            delivery = _("best effort") if need.optional else _("required")
            box.lines.append(("detail", dotted(need.event, delivery)))
        else:
            box.number = self._plan.steps.numbers[need] + 1
            box.outputs = [output.name for output in outputs(need)]
        lines: dict[Tone, str] = {
            "detail": dotted(need.capability.text, role and _("role {name}").format(name=role)),
            "provider": need.node["uses"].text,
        }
        if lines["provider"]:
            box.links["provider"] = self._target(self._flow, need.node["uses"])
        for bound in self._plan.bound_to(role):
            tone: Tone = "fallback" if bound.is_fallback else "provider"
            wording = _("fallback {provider}") if bound.is_fallback else "{provider}"
            lines[tone] = wording.format(provider=bound)
            box.links[tone] = self._target(*bound.place)
        box.lines += (line for line in lines.items() if line[1])
        return box

    def checkpoint(self, pauses: list[Pause]) -> Vertex:
        """`pauses` are the places of one checkpoint."""
        box = self._box("checkpoint", pauses[0].node, "type")
        box.optional = not pauses[0].is_required
        box.aside = _("optional") if box.optional else _("required")
        sides = {"after": _("after {stage}"), "before": _("before {stage}")}
        where = dotted(*(sides[p.side].format(stage=p.stage.id) for p in pauses if p.stage))
        lines: dict[Tone, str] = {"prose": pauses[0].node["reason"].text, "detail": where}
        box.lines += (line for line in lines.items() if line[1])
        return box

    def _box(self, kind: Kind, node: Node, key: str, binding: Node = ABSENT) -> Vertex:
        """Its title is the field `key`. The findings in the Run's `binding` count too."""
        errors, warnings = (
            self._count(level, self._flow, node) + self._count(level, self._plan.subject, binding)
            for level in (Severity.ERROR, Severity.WARNING)
        )
        target = self._target(self._flow, node[key] or node.label)
        return Vertex(kind, node[key].text, target=target, errors=errors, warnings=warnings)

    def _count(self, severity: Severity, owner: Document, part: Node) -> int:
        found = self._offsets[owner, severity]
        return bisect_right(found, part.end) - bisect_left(found, part.label.start) if part else 0

    def _target(self, owner: Document, node: Node) -> int:
        self.places.append(Place(owner, node))
        return len(self.places) - 1

    def _readiness(self, key: object) -> str:
        return gate(self._statuses[key]) if key in self._statuses else ""
