"""Checks a Run's status against its Flow and its report, and a Registry's sources."""

from huoban_lsp.findings import Severity
from huoban_lsp.i18n import N_, _
from huoban_lsp.project import names
from huoban_lsp.project.document import Document
from huoban_lsp.project.resolve import follow
from huoban_lsp.protocol.digests import TODAY
from huoban_lsp.rules.declaration import RUN, Context, Example, check, rule
from huoban_lsp.rules.digests import STALE_PREFLIGHT
from huoban_lsp.syntax.tree import Node
from huoban_lsp.wording import code, why_not_opened

INVOCATION_MISMATCH = rule(
    "invocation-mismatch",
    Severity.WARNING,
    what=N_("An invocation with another event, stage or more attempts than its handler allows."),
    why=N_("The status records a delivery that the Flow does not declare."),
    example=Example(RUN, "attempts: 1", "attempts: 4"),
)
MISSING_REGISTRY_SOURCE = rule(
    "missing-registry-source",
    Severity.WARNING,
    what=N_("A `local` source of a Registry whose path does not exist."),
    why=N_("No object can be found there. Relative paths start at the project root."),
    example=Example("registry.yaml", "path: skills", "path: skill"),
)


@check("Run")
def invocations(cx: Context) -> None:
    if not (flow := cx.flow):
        return
    for invocation in cx.document.root["status"]["lifecycleInvocations"]:
        handlers = flow.definitions(names.HANDLER).get(invocation["handlerId"].text, [])
        if len(handlers) == 1:
            _invocation(cx, flow, invocation, handlers[0].parent)


def _invocation(cx: Context, flow: Document, invocation: Node, handler: Node) -> None:
    def comparable(written: Node, declared: Node) -> bool:
        return cx.document.is_sound(written) and flow.is_sound(declared)

    def mismatch(written: Node, declared: Node, message: str) -> None:
        message = message.format(
            handler=code(handler["id"].text),
            written=code(written.data),
            declared=code(declared.data),
        )
        related = [flow.related(declared, _("Declared here"))]
        cx.report(INVOCATION_MISMATCH, written, message, related=related)

    event, stage, attempts = invocation["eventType"], invocation["stage"], invocation["attempts"]
    on, selected, limit = handler["on"], handler["match"]["stages"], handler["retry"]["maxAttempts"]
    stages = flow.definitions(names.STAGE)

    def selected_ids() -> set[str]:
        """Empty if one is faulty or unknown: it may have been meant for the invocation's stage."""
        are_known = all(entry.text in stages and flow.is_sound(entry) for entry in selected)
        return {entry.text for entry in selected} if are_known else set()

    if comparable(event, on) and event.data != on.data:
        mismatch(event, on, _("The handler {handler} is on {declared}, not {written}."))
    elif comparable(stage, selected) and flow.is_sound(on) and flow.is_sound(handler["match"]):
        ids = cx.project.derived((_invocation, handler), selected_ids)
        if ids and stage.text in stages and stage.text not in ids:
            mismatch(
                stage, selected, _("The handler {handler} does not match the stage {written}.")
            )
    if comparable(attempts, limit) and attempts.data > limit.data:
        mismatch(attempts, limit, _("The handler {handler} allows {declared} attempts at most."))


@check("Run")
def preflight_summary(cx: Context) -> None:
    run, summary = cx.document, cx.document.root["status"]["preflight"]
    report = not cx.is_record and summary and follow(cx.project, summary["reportRef"], "Artifact")
    if not (report and report.is_report and report.is_well_formed and run.is_well_formed):
        return
    if summary["snapshotHash"].text != TODAY.digest(run, run.spec):
        return
    data = report.spec["contentRef"]["data"]
    for key in ("snapshotHash", "scope", "checkedAt", "validUntil"):
        if summary[key].data != data[key].data:
            message = _("{field} differs from that of the report {report}.")
            message = message.format(field=code(key), report=code(report.name))
            related = [report.related(data[key] or data.label, _("The report is here"))]
            cx.report(STALE_PREFLIGHT, summary[key] or summary.label, message, related=related)
            return


@check("Registry")
def local_sources(cx: Context) -> None:
    for source in cx.spec["sources"]:
        path = source["path"]
        if source["type"].text == "local" and cx.document.is_sound(path):
            if not cx.project.path_exists(cx.document, path.text):
                message = _("There is nothing at {path}, counting from the project root.")
                message = message.format(path=code(path.text))
                if cx.project.disk.is_remote(path.text):
                    message = why_not_opened(path.text)
                cx.report(MISSING_REGISTRY_SOURCE, path, message)
