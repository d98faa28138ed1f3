"""Checks a Run's observed side effects against its mode, its Policies and its providers."""

import os
from collections.abc import Iterable
from functools import cache, partial

from huoban_lsp.findings import Severity
from huoban_lsp.i18n import N_, _, sentences
from huoban_lsp.project.document import Document, Place
from huoban_lsp.project.views import Need
from huoban_lsp.protocol import policy
from huoban_lsp.protocol.digests import merged_refs
from huoban_lsp.protocol.events import When, when_of
from huoban_lsp.protocol.plan import Plan
from huoban_lsp.protocol.policy_rules import Facts, rules_of
from huoban_lsp.protocol.run_status import condition
from huoban_lsp.protocol.staleness import is_stale_hash
from huoban_lsp.rules.declaration import FINISHED_RUN, RUN, Context, Example, check, rule
from huoban_lsp.schema.shape import definition
from huoban_lsp.syntax.tree import Node
from huoban_lsp.wording import code

_STAGE = "  currentStage: fact-check"
# These need not change anything. A Preflight itself reads files, secrets and the network.
_MAY_ONLY_READ = ("readFile", "networkAccess", "accessSecret", "executeCommand")

SIDE_EFFECT_IN_DRY_RUN = rule(
    "side-effect-in-dry-run",
    Severity.WARNING,
    what=N_("A `dryRun` or `explain` Run with an observed side effect that changes something."),
    why=N_("These modes only plan. They are not held to the Preflight that `execute` must pass."),
    example=Example(RUN, _STAGE, f"{_STAGE}\n  observedSideEffects:\n    - type: publishRemote"),
)
DENIED_SIDE_EFFECT = rule(
    "denied-side-effect",
    Severity.WARNING,
    what=N_(
        "An observed side effect that a `deny` rule of the Run's Policies covers, and for which no "
        "other rule makes an exception."
    ),
    why=N_("The runner let the Run do what its own Policy refuses."),
    example=Example(FINISHED_RUN, "{type: publishRemote,", "{type: spendMoney,"),
)
UNDECLARED_SIDE_EFFECT = rule(
    "undeclared-side-effect",
    Severity.WARNING,
    what=N_("An observed side effect that no provider declares and no condition reports."),
    why=N_("Policies and reviews go by what is declared, so none of them has seen it."),
    example=Example(RUN, _STAGE, f"{_STAGE}\n  observedSideEffects:\n    - type: executeCommand"),
)


@check("Run")
def observed_side_effects(cx: Context) -> None:
    """Each type of side effect gets one finding at most, from the first rule that applies."""
    entries = cx.document.root["status"]["observedSideEffects"].items
    for report in _report_against_mode, _report_denied, _report_undeclared:
        reported = report(cx, entries) if entries else set()
        entries = [entry for entry in entries if entry["type"].text not in reported]


def _report_against_mode(cx: Context, entries: Iterable[Node]) -> set[str]:
    run, mode, reported = cx.document, cx.spec["mode"], set[str]()
    if mode.text not in ("dryRun", "explain") or (cx.is_record and not cx.recorded_plan):
        return reported
    # Writing the plan and its report is what these modes are for.
    records = cx.project.records_of(run)
    paths = [each.file.path for each in (run, *records)]
    paths += (each.spec["contentRef"]["path"].text for each in records if _is_plan(each))
    own = set(map(os.path.basename, filter(None, paths)))
    for entry in entries:
        effect, path = entry["type"], (entry["path"] or entry["target"]).text
        name = path.replace("\\", "/").rpartition("/")[2]
        is_harmless = effect.text in _MAY_ONLY_READ or (effect.text == "writeFile" and name in own)
        if not is_harmless and effect.text not in reported and run.is_sound(effect):
            reported.add(effect.text)
            message = _("A Run in mode {mode} should change nothing, but {effect} was observed.")
            message = message.format(mode=code(mode.text), effect=code(effect.text))
            related = [run.related(mode, _("Declared here"))]
            cx.report(SIDE_EFFECT_IN_DRY_RUN, effect, message, related=related)
    return reported


def _is_plan(record: Document) -> bool:
    return record.is_report or record.spec["type"].text == "dry-run-plan"


def _report_denied(cx: Context, entries: Iterable[Node]) -> set[str]:
    plan, reported = cx.recorded_plan, set[str]()
    if not (plan and _has_its_policies(plan)):
        return reported
    may_be_tightened = _excused_by_later_edits(plan) if cx.is_record else set()
    denial_of = cache(partial(_denial, plan))
    for entry in entries:
        effect = entry["type"]
        if effect.text in reported or effect.text in may_be_tightened:
            continue
        if denial := denial_of(effect.text, entry["stage"].text):
            reported.add(effect.text)
            message = _("{effect} was observed, though a `deny` rule of {policy} covers it.")
            message = message.format(effect=code(effect.text), policy=code(denial.document))
            if cx.is_record:
                advice = _("If the Policy changed after this Run, raise its `generation`.")
                message = sentences(message, advice)
            related = [denial.document.related(denial.node["effect"], _("Denied here"))]
            cx.report(DENIED_SIDE_EFFECT, effect, message, related=related)
    return reported


def _has_its_policies(plan: Plan) -> bool:
    """Whether today's Policies are those that the Run was under.

    A snapshot locks the references, not the rules. So for a finished Run, each reference must pin
    today's generation, or its Policy must still be at the first.
    """
    run, cited = plan.subject, {place.node: target for target, place in plan.policies}
    references = [place.node for place in merged_refs(plan.flow, run, "policyRefs")]
    if not all(reference in cited and cited[reference].is_well_formed for reference in references):
        return False
    return not run.as_run.is_finished or (
        not is_stale_hash(run, plan.flow, "policyRefHash")
        and all("generation" in node or cited[node].generation == 1 for node in references)
    )


def _excused_by_later_edits(plan: Plan) -> set[str]:
    """The side effects of a finished Run that a rule may have come to deny only afterwards.

    A Policy that keeps no generations can change unseen, and what the providers declare was the
    Run's ordinary work.
    """
    if all(
        "generation" in place.node or "generation" in target.root["metadata"]
        for target, place in plan.policies
        if place.document in (plan.subject, plan.flow)
    ):
        return set()
    declared = _declared(plan)
    return set(definition("SideEffect").values) if declared is None else declared


def _denial(plan: Plan, effect: str, stage_id: str) -> Place | None:
    """A `deny` rule that covers the effect, if there is one whichever provider caused it."""
    steps = plan.steps
    needs = steps.stages + steps.handlers
    if stage := steps.stage(stage_id):
        needs = [stage, *steps.handlers_of(stage_id)]
        needs += (each for each in steps.handlers if when_of(each.event) is When.CHECKPOINT)
    if not all(each.provider for need in needs for each in plan.assignments_of(need)):
        return None
    causes = [(need, provider) for need in needs for provider in plan.providers_of(need)]
    declaring = [
        (need, provider)
        for need, provider in causes
        if effect in plan.provision(provider).side_effects
    ]
    denials = [_denial_for(plan, effect, *cause) for cause in declaring or causes]
    return denials[0] if denials and all(denials) else None


def _denial_for(plan: Plan, effect: str, need: Need, provider: Document) -> Place | None:
    """Rules have no precedence, so another that matches may be meant as an exception."""
    provision, run = plan.provision(provider), plan.subject
    cited = plan.policies + provision.policies
    levels = set(provision.trust_levels)
    sure: Facts = {"sideEffects": {effect}, "capabilities": {need.capability.text}}
    possible = {**sure, "capabilities": provider.as_provider.offered | sure["capabilities"]}
    if run.as_run.is_finished:
        # No snapshot locks a Trust or a Profile, so neither tells what applied at the time.
        binding = [each for each in cited if each.place.document in (run, plan.flow)]
        possible["trustLevels"] = set(definition("Trust").fields["spec"].fields["level"].values)
    else:
        binding, possible["trustLevels"] = cited, levels
        sure = {**sure, "trustLevels": levels}
    exceptions = [
        node
        for owner in policy.cited_objects(cited)
        for node, _values in rules_of(owner).matching(possible)
        if node["effect"].text != "deny"
    ]
    for owner in policy.cited_objects(binding):
        for node, _values in rules_of(owner, "deny").matching(sure):
            if not any(_may_override(other, node) for other in exceptions):
                return Place(owner, node)
    return None


def _may_override(other: Node, denial: Node) -> bool:
    """A broader rule is no exception, and neither is one more restriction of the same case."""
    own, denied = other["when"].fields.keys(), denial["when"].fields.keys()
    if "sideEffects" not in denied:
        return True
    is_contradiction = own == denied and other["effect"].text == "allow"
    return "sideEffects" in own and (bool(own - denied) or is_contradiction)


def _report_undeclared(cx: Context, entries: Iterable[Node]) -> set[str]:
    run, reported = cx.document, set[str]()
    if not cx.flow or condition(run, "UndeclaredSideEffectObserved").text == "True":
        return reported
    declared = _declared(Plan(cx.project, run))
    for effect in (entry["type"] for entry in entries):
        if declared is not None and effect.text not in declared | reported:
            reported.add(effect.text)
            message = _(
                "No provider of this Run declares {effect}. Declare it, or report it with the "
                "condition `UndeclaredSideEffectObserved`."
            )
            cx.report(UNDECLARED_SIDE_EFFECT, effect, message.format(effect=code(effect.text)))
    return reported


def _declared(plan: Plan) -> set[str] | None:
    """The side effects of all the Run's providers, or None if one of those is not known."""
    assert plan.flow
    chains = [provision.chain for provision in plan.provisions]
    documents = [plan.subject, plan.flow, *(link for chain in chains for link in chain)]
    is_known = (
        all(document.is_well_formed for document in documents)
        and all(assignment.provider for assignment in plan.assignments)
        and all(plan.assigned.values())
        and not any("adapterRef" in chain[-1].spec for chain in chains)
    )
    return {e for each in plan.provisions for e in each.side_effects} if is_known else None
