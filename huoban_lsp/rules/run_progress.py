"""Checks that a Run did not go on without a Preflight, a required delivery or an approval."""

from collections import Counter
from collections.abc import Iterator

from huoban_lsp.findings import Severity
from huoban_lsp.i18n import N_, _
from huoban_lsp.project.document import Document, Place
from huoban_lsp.project.resolve import follow
from huoban_lsp.project.views import Need
from huoban_lsp.protocol import run_status
from huoban_lsp.protocol.digests import TODAY
from huoban_lsp.protocol.events import Ending, When, when_of
from huoban_lsp.protocol.run_status import START, Point, condition
from huoban_lsp.protocol.steps import Firing, Steps
from huoban_lsp.rules.declaration import FINISHED_RUN, Context, Example, check, rule
from huoban_lsp.syntax.tree import Node
from huoban_lsp.wording import code, codes

RUNNING_NOT_READY = rule(
    "running-not-ready",
    Severity.WARNING,
    what=N_("An `execute` Run that is running, though no Preflight found the whole Run ready."),
    why=N_(
        "A runner may execute a Run only when `PreflightReady` is True. The Preflight of one "
        "stage is not enough."
    ),
    example=Example("runs/typhoon-brief.yaml", "kind: Run", "kind: Run\nstatus: {phase: Running}"),
)
UNDELIVERED_HANDLER = rule(
    "undelivered-handler",
    Severity.WARNING,
    what=N_(
        "A Run that went on though a `required` handler failed, or that completed though the "
        "invocations which it lists have no success of one."
    ),
    why=N_("A runner must see a required delivery succeed before the Run goes on."),
    example=Example(
        FINISHED_RUN,
        "  phase: Completed",
        "  phase: Completed\n  lifecycleInvocations:\n"
        "    - handlerId: archive-sources\n      eventId: ferry-0009\n"
        "      eventType: run.finalizing\n      phase: Failed\n      attempts: 2\n"
        "      lastAttemptTime: 2026-07-22T16:39:00Z",
    ),
)
CONTINUED_AFTER_REJECTION = rule(
    "continued-after-rejection",
    Severity.WARNING,
    what=N_("A Run that went on past a rejected Checkpoint, with no approval in its place."),
    why=N_("The work was done against the decision of whoever was asked."),
    example=Example(
        FINISHED_RUN,
        "target: cms.example.com}",
        "target: cms.example.com}\n---\napiVersion: huoban.dev/v1alpha1\nkind: Checkpoint\n"
        "metadata: {name: ferry-sign-off}\n"
        "spec: {runRef: {name: ferry-timetable}, stage: fact-check, reason: One source only.}\n"
        "status: {phase: Rejected}",
    ),
)


@check("Run")
def started_without_preflight(cx: Context) -> None:
    run, phase = cx.document, cx.document.root["status"]["phase"]
    if cx.is_record or not (run.as_run.mode == "execute" and _is_running(cx, phase)):
        return
    state = condition(run, "PreflightReady")
    if state.text in ("False", "Unknown") and ("mode" in run.spec or run.is_well_formed):
        message = _("This Run is executing, though `PreflightReady` is {status}.")
        related = [run.related(state, _("Declared here"))]
        message = message.format(status=code(state.text))
        cx.report(RUNNING_NOT_READY, phase, message, related=related)
    elif not state and run.is_well_formed and not _has_report_of_whole_run(cx):
        message = _("This Run is executing, though it records no Preflight of the whole Run.")
        cx.report(RUNNING_NOT_READY, phase, message)


def _is_running(cx: Context, phase: Node) -> bool:
    """A Run may also wait for a Checkpoint before it starts."""
    if phase.text == "WaitingForCheckpoint" and (plan := cx.recorded_plan):
        return run_status.furthest(plan).point > START
    return phase.text == "Running"


def _has_report_of_whole_run(cx: Context) -> bool:
    """A stage's Preflight replaces the evidence in `status`, but not the earlier report."""
    reports = (each for each in _records(cx, "Artifact") if each.is_report)
    return any(
        data["scope"]["type"].text == "run"
        and data["snapshotHash"].text == TODAY.digest(cx.document, cx.spec)
        and not run_status.failed_checks(data)
        for data in (report.spec["contentRef"]["data"] for report in reports)
    )


def _records(cx: Context, kind: str) -> list[Document]:
    """The Run's own. One that names another generation is of an earlier attempt."""
    return [
        record
        for record in cx.project.records_of(cx.document)
        if record.kind == kind
        and not cx.project.is_borrowed(record)
        and follow(cx.project, record.spec["runRef"], "Run") is cx.document
    ]


@check("Run")
def required_deliveries(cx: Context) -> None:
    run, invocations = cx.document, cx.document.root["status"]["lifecycleInvocations"]
    if not (invocations.items and (plan := cx.recorded_plan) and plan.flow):
        return
    steps, is_complete = plan.steps, bool(run_status.success(run))
    reached = run_status.furthest(plan).point
    listed: dict[str, list[Node]] = {}
    for invocation in invocations:
        listed.setdefault(invocation["handlerId"].text, []).append(invocation)
    # A Run in another mode delivers nothing.
    due = _due_deliveries(steps) if is_complete and run.as_run.mode == "execute" else {}
    for handler in (handler for handler in steps.handlers if not handler.optional):
        own, name = listed.get(handler.id, []), code(handler.id)
        related = [plan.flow.related(handler.node["delivery"], _("Declared here"))]
        delivered = {_occasion(each) for each in own if each["phase"].text == "Succeeded"}
        undelivered = {_occasion(each): each for each in own if _occasion(each) not in delivered}
        for invocation in undelivered.values():
            phase = invocation["phase"]
            if is_complete or (phase.text == "Failed" and _is_past(reached, invocation, steps)):
                message = _("This Run went on, though its required handler {handler} is {phase}.")
                message = message.format(handler=name, phase=code(phase.text))
                cx.report(UNDELIVERED_HANDLER, phase, message, related=related)
        if handler in due and (message := _missing_invocations(handler, due[handler], own)):
            cx.report(UNDELIVERED_HANDLER, invocations.label, message, related=related)


def _occasion(invocation: Node) -> tuple[str, str]:
    """What an event is about. A stage that is tried again has new events for the same occasion."""
    return invocation["stage"].text, invocation["checkpointRef"]["name"].text


def _is_past(reached: Point, invocation: Node, steps: Steps) -> bool:
    """Whether a Run that has not completed is beyond the point that this delivery holds it at."""
    when, stage = when_of(invocation["eventType"].text), steps.stage(invocation["stage"].text)
    if when is When.START:
        return reached > START
    return bool(stage and reached > Point(steps.numbers[stage], when is not When.BEFORE_STAGE))


def _due_deliveries(steps: Steps) -> dict[Need, list[str]]:
    """The handlers that fire in every Run that succeeds, each with the ids of its stages."""
    moments = steps.path_to(Ending.SUCCESS)
    if any(pause.is_required and pause.stage for pause in steps.pauses):
        moments += steps.checkpoint_firings
    due: dict[Need, list[str]] = {}
    for firing in (moment for moment in moments if isinstance(moment, Firing)):
        for handler in firing.handlers:
            due.setdefault(handler, []).extend([firing.stage.id] if firing.stage else [])
    return due


def _missing_invocations(handler: Need, stages: list[str], listed: list[Node]) -> str:
    named = {invocation["stage"].text for invocation in listed}
    missing = [stage for stage in stages if stage not in named]
    if not listed:
        message = _("This Run completed, but lists no invocation of its required handler {id}.")
    elif missing:
        message = _(
            "This Run completed, but lists no invocation of its required handler {id} for {stages}."
        )
    else:
        return ""
    return message.format(id=code(handler.id), stages=codes(missing))


@check("Run")
def rejected_checkpoints(cx: Context) -> None:
    run = cx.document
    if "status" not in run.root:
        return
    checkpoints = _records(cx, "Checkpoint")
    # The Run's conditions sum up its Checkpoints, and count only where none is kept.
    deciders = checkpoints or [run]
    if not (any(map(run_status.rejection, deciders)) and (plan := cx.recorded_plan)):
        return
    if not all(checkpoint.is_well_formed for checkpoint in checkpoints):
        return
    furthest = run_status.furthest(plan)
    for limit, (decider, rejection) in _standing_rejections(deciders, plan.steps):
        if furthest.point > limit:
            message = (
                _("This Run went on, though it records that a Checkpoint was rejected.")
                if decider is run
                else _("This Run went on, though {checkpoint} was rejected.")
            ).format(checkpoint=code(decider))
            related = [decider.related(rejection, _("Rejected here"))]
            cx.report(CONTINUED_AFTER_REJECTION, furthest.evidence, message, related=related)
            return


def _standing_rejections(deciders: list[Document], steps: Steps) -> Iterator[tuple[Point, Place]]:
    """Each rejection that no approval replaced, with the furthest point that it lets a Run reach.

    A Checkpoint may be asked again, so its stage needs one approval for each required checkpoint.
    """
    approvals = Counter(d.spec["stage"].text for d in deciders if run_status.approval(d))
    declared = {pause.stage for pause in steps.pauses}
    required = Counter(pause.stage for pause in steps.pauses if pause.is_required)
    held = {pause.stage for pause in steps.pauses if pause.is_required and pause.side == "before"}
    for decider in filter(run_status.rejection, deciders):
        id = decider.spec["stage"].text
        stage, place = steps.stage(id), Place(decider, run_status.rejection(decider))
        if stage in declared and not required[stage]:
            continue  # The Flow calls it optional.
        if stage is None and approvals.total() < max(1, required.total()):
            yield Point(len(steps.stages) - 1, True), place
        elif stage and approvals[id] + approvals[""] < max(1, required[stage]):
            yield Point(steps.numbers[stage], stage not in held or approvals[id] > 0), place
