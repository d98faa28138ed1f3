"""Checks for statements that are each valid, but cannot all be true."""

from huoban_lsp.findings import Severity
from huoban_lsp.i18n import N_, _
from huoban_lsp.project.document import PROVIDER_KEYS, Document
from huoban_lsp.project.resolve import follow
from huoban_lsp.project.views import PREFLIGHT_REPORT
from huoban_lsp.protocol.plan import Plan
from huoban_lsp.protocol.provision import chain_of
from huoban_lsp.protocol.review_state import MARK, trusts_of
from huoban_lsp.protocol.run_status import condition, failed_checks
from huoban_lsp.rules.declaration import RUN, Context, Example, check, rule
from huoban_lsp.syntax.tree import ABSENT, Node
from huoban_lsp.wording import code

_STAGE = "  currentStage: fact-check"
_EVIDENCE = (
    "    scope: {type: run}\n"
    "    snapshotHash: sha256:81cda88ef54ca1c413f391a1807ed3a51a62223e6a7020455eaf8dac684a0374\n"
    "    checkedAt: 2026-07-23T09:00:00Z\n"
)
_FAILED_REPORT = f"""\
apiVersion: huoban.dev/v1alpha1
kind: Artifact
metadata: {{name: harbour-report}}
spec:
  type: {PREFLIGHT_REPORT}
  runRef: {{name: harbour-feature}}
  hash: sha256:{"1" * 64}
  contentRef:
   type: object
   data:
{_EVIDENCE}\
    checks:
      - id: publish-tool
        ownerRef: {{kind: Adapter, name: cms-publisher}}
        requirementType: mcpTool
        optional: false
        checkedAt: 2026-07-23T09:00:00Z
        resolution: {{status: "True", reason: DynamicTargetResolved}}
        readiness: {{status: "False", reason: McpToolMissing}}"""

NETWORK_DENIED = rule(
    "network-denied-by-sandbox",
    Severity.WARNING,
    what=N_("A provider that declares `networkAccess`, under a Trust whose sandbox denies it."),
    why=N_("Either the provider cannot do its work, or one of the two statements is out of date."),
    example=Example(
        "adapters/plain-translator.yaml",
        "declared: [readFile, writeFile]",
        "declared: [readFile, writeFile, networkAccess]",
    ),
)
READY_AGAINST_REPORT = rule(
    "ready-against-report",
    Severity.WARNING,
    what=N_("A Run that says it is ready, though a required check of its own report did not pass."),
    why=N_("A runner that goes by the condition would start a Run that failed Preflight."),
    example=Example(
        RUN,
        f"{_STAGE}\n  conditions:",
        f"{_STAGE}\n  preflight:\n{_EVIDENCE}    reportRef: {{name: harbour-report}}\n"
        '  conditions:\n    - {type: PreflightReady, status: "True", reason: DependenciesReady}',
        borrowed=[_FAILED_REPORT],
    ),
)
NOT_A_REPORT = rule(
    "not-a-report",
    Severity.WARNING,
    what=N_("A `reportRef` that names an Artifact which is not a Preflight report."),
    why=N_("The Run's Preflight conditions then rest on no evidence."),
    example=Example(
        RUN, _STAGE, f"{_STAGE}\n  preflight:\n{_EVIDENCE}    reportRef: {{name: harbour-claims}}"
    ),
)
HARNESS_WITHOUT_REQUIREMENT = rule(
    "harness-without-requirement",
    Severity.WARNING,
    what=N_("An Adapter with a `harness` source and no Requirement."),
    why=N_("Nothing says what it depends on, so Preflight finds it ready on every machine."),
    example=Example(
        "skills/article-writer.yaml",
        "declared: [readFile, writeFile]",
        "declared: [readFile, writeFile]\n---\napiVersion: huoban.dev/v1alpha1\nkind: Adapter\n"
        "metadata: {name: desk-agent}\nspec:\n  source: {type: harness}\n"
        "  capabilities: [example.com/drafting]\n  sideEffects: {declared: []}",
    ),
)
ADAPTER_CAPABILITY_MISMATCH = rule(
    "adapter-capability-mismatch",
    Severity.WARNING,
    what=N_("A Skill whose Adapter has none of the Skill's capabilities."),
    why=N_("The Skill works through that Adapter, so it is likely the wrong one."),
    example=Example(
        "skills/article-writer.yaml",
        "  profileHints: [style, domain]",
        "  profileHints: [style, domain]\n  adapterRef: {name: plain-translator}",
    ),
)
IMPORT_NEEDS_REVIEW = rule(
    "import-needs-review",
    Severity.HINT,
    what=N_("An `execute` Run that uses an object still marked `ImportNeedsReview`."),
    why=N_("What the import inferred has not been confirmed. Review it, then remove the mark."),
    example=Example(
        "skills/article-writer.yaml",
        "declared: [readFile, writeFile]",
        "declared: [readFile, writeFile]\nstatus:\n  conditions:\n"
        '    - {type: ImportNeedsReview, status: "True", reason: RuleBasedInference}',
    ),
    is_noted=True,
)


def _network_access(provider: Document) -> Node:
    declared = provider.spec["sideEffects"]["declared"]
    return next((effect for effect in declared if effect.text == "networkAccess"), ABSENT)


def _denies_network(trust: Document) -> bool:
    return trust.spec["sandbox"]["network"].text == "deny"


@check(*PROVIDER_KEYS.values())
def network_under_sandbox(cx: Context) -> None:
    if not (effect := _network_access(cx.document)):
        return
    # An Adapter that declares it too has the finding for its own Trust.
    adapters = chain_of(cx.project, cx.document)[1:]
    for link in cx.document, *(adapter for adapter in adapters if not _network_access(adapter)):
        for trust in filter(_denies_network, trusts_of(cx.project, link, any_generation=False)):
            if follow(cx.project, trust.spec["subjectRef"], any_generation=True) is link:
                message = _("{provider} declares `networkAccess`, which {trust} denies.")
                message = message.format(provider=code(cx.document), trust=code(trust))
                related = [trust.related(trust.spec["sandbox"]["network"], _("Denied here"))]
                cx.report(NETWORK_DENIED, effect, message, related=related)
                return


@check("Trust")
def sandbox_over_borrowed(cx: Context) -> None:
    """Reports on the Trust, since a provider from a registry source gets no findings."""
    subject = _denies_network(cx.document) and follow(cx.project, cx.spec["subjectRef"])
    if subject and cx.project.is_borrowed(subject) and (effect := _network_access(subject)):
        if cx.document in trusts_of(cx.project, subject, any_generation=False):
            message = _("{provider} declares `networkAccess`, which {trust} denies.")
            message = message.format(provider=code(subject), trust=code(cx.document))
            related = [subject.related(effect, _("Declared here"))]
            cx.report(NETWORK_DENIED, cx.spec["sandbox"]["network"], message, related=related)


@check("Run")
def report_of_run(cx: Context) -> None:
    run, summary = cx.document, cx.document.root["status"]["preflight"]
    report = not cx.is_record and summary and follow(cx.project, summary["reportRef"], "Artifact")
    if not (report and report.is_well_formed):
        return
    if not report.is_report:
        message = _("{artifact} is not a Preflight report: its type is not {type}.")
        message = message.format(artifact=code(report), type=code(PREFLIGHT_REPORT))
        related = [report.related(report.spec["type"], _("Declared here"))]
        cx.report(NOT_A_REPORT, summary["reportRef"]["name"], message, related=related)
        return
    data = report.spec["contentRef"]["data"]
    # The report of another Preflight says nothing of this one, and has a finding of its own.
    if any(summary[key].data != data[key].data for key in ("snapshotHash", "scope", "checkedAt")):
        return
    type = "PreflightReady" if data["scope"]["type"].text == "run" else "StagePreflightReady"
    failed = failed_checks(data)
    if failed and (state := condition(run, type)).text == "True":
        message = _("A required check in {report} did not pass. Run Preflight again.")
        related = [report.related(failed[0], _("This check did not pass"))]
        cx.report(READY_AGAINST_REPORT, state, message.format(report=code(report)), related=related)


def _executes(run: Document) -> bool:
    """Whether the Run's mode is `execute`. In a broken Run the default is not assumed."""
    return run.as_run.mode == "execute" and ("mode" in run.spec or run.is_well_formed)


@check("Adapter")
def harness_requirement(cx: Context) -> None:
    type = cx.spec["source"]["type"]
    if type.text == "harness" and not cx.spec["requirements"].items and cx.document.is_well_formed:
        message = _(
            "A `harness` source needs a Requirement, such as a `runnerCapability`, that says what "
            "it depends on."
        )
        cx.report(HARNESS_WITHOUT_REQUIREMENT, type, message)


@check("Skill")
def adapter_capabilities(cx: Context) -> None:
    skill = cx.document
    for adapter in chain_of(cx.project, skill)[1:]:
        is_readable = skill.is_well_formed and adapter.is_well_formed
        if is_readable and skill.as_provider.offered.isdisjoint(adapter.as_provider.offered):
            message = _("{adapter} has none of this Skill's capabilities.")
            cx.report(
                ADAPTER_CAPABILITY_MISMATCH,
                cx.spec["adapterRef"]["name"],
                message.format(adapter=code(adapter)),
                related=[adapter.related(adapter.spec["capabilities"].label, _("Declared here"))],
            )


@check("Run")
def unreviewed_imports(cx: Context) -> None:
    run = cx.document
    if not (_executes(run) and cx.flow):
        return
    plan = Plan(cx.project, run)
    brought = [([c.target], c.place) for c in plan.profiles + plan.policies]
    brought += [
        (plan.provision(a.provider).documents, a.place) for a in plan.assignments if a.provider
    ]
    seen: set[Document] = set()
    for documents, place in brought:
        for document in documents:
            mark = ABSENT if document in seen else condition(document, MARK)
            seen.add(document)
            if mark.text == "True":
                reference = place.node if place.document is run else cx.spec["flowRef"]
                message = _("This Run executes with {object}, whose import still needs review.")
                cx.report(
                    IMPORT_NEEDS_REVIEW,
                    reference["name"] or reference,
                    message.format(object=code(document)),
                    related=[document.related(mark, _("Declared here"))],
                )
