"""The protocol's Preflight: a check for each part of a Run's plan.

This has no rules of its own. A check fails on a fact from `protocol/`, or when the rules
behind the diagnostics find an error in the text that it covers.
"""

from collections.abc import Collection, Mapping
from datetime import UTC, datetime

from huoban_lsp.findings import Finding, Refusal
from huoban_lsp.i18n import _
from huoban_lsp.preflight.checklist import (
    PUBLISHED_REASONS,
    RESOLVED,
    WHOLE_RUN,
    Checklist,
    failure,
)
from huoban_lsp.preflight.input_checks import check_inputs
from huoban_lsp.preflight.readiness import (
    FALSE,
    TRUE,
    UNKNOWN,
    Answer,
    Outcome,
    Remote,
    not_contacted,
    not_supported,
    probe,
    remote_of,
)
from huoban_lsp.preflight.result import Beneficiary, Check, Exposure, Preflight
from huoban_lsp.project import names
from huoban_lsp.project.document import PROVIDER_KEYS, Document
from huoban_lsp.project.resolve import objects_named
from huoban_lsp.project.views import Need
from huoban_lsp.protocol import review_state
from huoban_lsp.protocol.digests import SNAPSHOT_KEYS, merged_refs
from huoban_lsp.protocol.plan import Assignment, Plan
from huoban_lsp.protocol.requirements import REMOTE, Resource, dependency
from huoban_lsp.protocol.staleness import is_stale_hash
from huoban_lsp.protocol.steps import reads
from huoban_lsp.protocol.unbound import missing_capabilities, unbound_roles, unlocked_stages
from huoban_lsp.rules import providers, references
from huoban_lsp.rules.checker import Checker
from huoban_lsp.schema.shape import definition
from huoban_lsp.syntax.tree import Node
from huoban_lsp.wording import advice, code, nearest

# The references that have checks of their own. Any other is followed as the schema describes it.
_SPECIAL_REFERENCES = {
    "Run": {"flowRef", "profileRefs", "policyRefs", *PROVIDER_KEYS, "objectRef", "artifactRef"},
    "Flow": {"profileRefs", "policyRefs", "uses"},
}


def preflight(
    checker: Checker,
    run: Document,
    *,
    stage: str | None = None,
    runner_capabilities: Collection[str] = (),
    at: datetime | None = None,
    answers: Mapping[Remote, Answer] = {},
) -> Preflight:
    """Nothing is contacted here. `answers` are those of a live Preflight, and count while fresh."""
    at = at or datetime.now(UTC)
    capabilities = {*runner_capabilities, *checker.project.runner_capabilities}
    walk = _Walk(checker, run, capabilities, answers, at)
    flow = walk.flow
    if flow and stage is not None and stage not in (stages := flow.definitions(names.STAGE)):
        message = _("{flow} has no stage {name}.").format(flow=code(flow), name=code(stage))
        raise Refusal(f"{message} {advice(nearest(stage, stages), stages)}".strip())
    walk.run_checks(stage)
    exposures = list(walk.exposures.values())
    return Preflight(run, stage, at, walk.checks.finish(), exposures, walk.checks.notes())


class _Walk:
    def __init__(
        self,
        checker: Checker,
        run: Document,
        capabilities: Collection[str],
        answers: Mapping[Remote, Answer],
        at: datetime,
    ) -> None:
        self._answers, self._at = answers, at
        self.project, self.run = checker.project, run
        self._plan = Plan(self.project, run)
        self.flow = self._plan.flow
        self.runner_capabilities = capabilities
        self.checks = Checklist(checker)
        self.exposures: dict[tuple[str, Document], Exposure] = {}
        self._visited: set[tuple[Document, Beneficiary]] = set()
        self._named: dict[Document, list[names.Name]] = {}
        self._probed: dict[Node, Outcome] = {}
        self._unbound_roles = set(unbound_roles(run, self.flow) if self.flow else ())

    def run_checks(self, stage: str | None) -> None:
        run, flow, checks = self.run, self.flow, self.checks
        self._reference("flow", run, run.spec["flowRef"], "Flow", WHOLE_RUN, descend=False)
        self._snapshot()
        self._merged_references("profileRefs", "Profile")
        self._merged_references("policyRefs", "Policy")
        if flow:
            check_inputs(checks, run, flow)
            steps = self._plan.steps
            firing = set() if stage is None else set(steps.handlers_of(stage))
            for need in steps.stages + steps.handlers:
                if stage is None or (need in firing if need.is_handler else need.id == stage):
                    self._need(flow, need)
                # Neither a `uses` out of scope nor a best-effort handler's `match` has to resolve.
                lenient = need.node["match"] if need.optional else need.node["uses"]
                checks.cover(flow, lenient, _is_about_a_reference)
            # Nor does a binding that is out of scope, or whose role the Flow does not have.
            checks.cover(run, run.spec["bindings"], _is_about_a_reference)
            self._other_references("flow", flow, WHOLE_RUN)
            checks.add_other_errors("flow", flow, WHOLE_RUN)
        self._other_references("run", run, WHOLE_RUN)
        checks.add_other_errors("run", run, WHOLE_RUN)
        if not checks.is_complete:
            message = _("Part of the project could not be read or checked.")
            outcome = Outcome(UNKNOWN, "ProjectIncomplete", message)
            checks.add("project", run, run.root.start, WHOLE_RUN, outcome)

    def _snapshot(self) -> None:
        run, snapshot = self.run, self.run.spec["snapshot"]
        if not snapshot:
            outcome = Outcome(FALSE, "SnapshotMissing", _("This Run has no snapshot."))
            self.checks.add("snapshot", run, run.spec.label.start, WHOLE_RUN, outcome)
            return
        for key in SNAPSHOT_KEYS if self.flow else ():
            outcome = RESOLVED
            if is_stale_hash(run, self.flow, key):
                message = _("{field} does not match the plan as it is now.")
                outcome = Outcome(FALSE, "SnapshotMismatch", message.format(field=code(key)))
            offset = (snapshot[key] or snapshot).start
            self.checks.add(f"snapshot.{key}", run, offset, WHOLE_RUN, outcome)

    def _merged_references(self, key: str, kind: str) -> None:
        merged = merged_refs(self.flow, self.run, key)
        for owner, reference in merged:
            id = f"{kind.lower()}.{reference['name'].text}"
            self._reference(id, owner, reference, kind, WHOLE_RUN)
        # An entry of the Flow's that the Run overrides does not have to resolve.
        if self.flow:
            for overridden in set(self.flow.spec[key]) - {place.node for place in merged}:
                self.checks.cover(self.flow, overridden, _is_about_a_reference)

    def _reference(
        self,
        id: str,
        owner: Document,
        reference: Node,
        kind: str,
        part: Beneficiary,
        *,
        descend: bool = True,
    ) -> None:
        target, outcome = self.checks.find(owner, reference, kind)
        self.checks.add(id, owner, (reference or owner.spec).start, part, outcome)
        if target and descend:
            self._object(id, target, part)

    def _other_references(self, id: str, document: Document, part: Beneficiary) -> None:
        """A reference to any kind, such as a Trust's subject, must resolve but is not followed."""
        if document not in self._named:
            special = _SPECIAL_REFERENCES.get(document.kind, {"target"})
            objects = (name for name in document.names if name.sort == names.OBJECT)
            self._named[document] = [
                name for name in objects if not (name.defines or name.marks or name.key in special)
            ]
        for name in self._named[document]:
            label = name.key.removesuffix("s").removesuffix("Ref")
            label += f".{name.text}" if name.key.endswith("s") else ""
            found = objects_named(self.project, name)
            kind = (found[0].kind if found else name.kinds[0]) if name.shape.kinds else ""
            reference = name.reference or name.node
            self._reference(f"{id}.{label}", document, reference, kind, part, descend=bool(kind))

    def _object(self, id: str, document: Document, part: Beneficiary) -> None:
        """Check the Requirements, references and errors of a Profile, Policy, provider or Trust."""
        if (document, part) in self._visited or document in (self.run, self.flow):
            return
        self._visited.add((document, part))
        for index, requirement in enumerate(document.spec["requirements"]):
            if definition("Requirement").accepts(requirement.data):
                self._requirement(id, document, index, part)
        self._other_references(id, document, part)
        self.checks.add_other_errors(id, document, part)

    def _requirement(self, id: str, owner: Document, index: int, part: Beneficiary) -> None:
        requirement = owner.spec["requirements"].items[index]
        name, max_age = requirement["id"].text, requirement["freshness"]["maxAgeSeconds"].data
        resolution = readiness = self._resolution(owner, requirement)
        remote = remote_of(requirement) if resolution.status == TRUE else None
        answer = self._answers.get(remote) if remote else None
        if answer and (self._at - answer.at).total_seconds() >= max_age:
            answer = None
        if remote:
            readiness = answer.outcome if answer else not_contacted(remote)
        elif resolution.status == TRUE:
            if requirement not in self._probed:
                root = self.project.root_of(owner)
                self._probed[requirement] = probe(requirement, root, self.runner_capabilities)
            readiness = self._probed[requirement]
        user = "run" if part.stage is None else f"stage.{part.stage}"
        user = user if part.handler is None else f"lifecycle.{part.handler}"
        self.checks.append(
            Check(
                id=f"{id}.requirement.{name}",
                type=requirement["type"].text,
                part=part._replace(optional=part.optional or requirement["optional"].data is True),
                owner=owner,
                offset=requirement.start,
                resolution=resolution,
                readiness=readiness,
                max_age=max_age,
                record_id=f"{user}.{owner.kind.lower()}.{owner.name}.{name}.{index}",
                remote=remote,
                asked_at=answer.at if answer else None,
            )
        )

    def _resolution(self, owner: Document, requirement: Node) -> Outcome:
        if providers.awaits_review(requirement):
            message = _("This inferred Requirement awaits review.")
            return Outcome(UNKNOWN, "RequirementNeedsReview", message)
        resource = dependency(requirement).resource
        if resource is None:
            return not_supported(requirement["type"].text)
        if resource is Resource.OBJECT:
            target, resolution = self.checks.find(owner, requirement["target"], "")
            errors = self.checks.own_errors(target) if target else []
            return failure(errors[0]) if errors else resolution
        if resource is Resource.PATH:
            return Outcome(TRUE, "PathResolved")
        return Outcome(TRUE, "DynamicTargetResolved") if resource in REMOTE else RESOLVED

    def _need(self, flow: Document, need: Need) -> None:
        run, checks = self.run, self.checks
        part = (
            Beneficiary(None, need.id, need.optional) if need.is_handler else Beneficiary(need.id)
        )
        id = f"{'handler' if need.is_handler else 'stage'}.{need.id}"
        for entry, _datum in () if need.is_handler else reads(need):
            outcome = checks.resolution(flow, entry)
            label = f"{id}.input.{entry['name'].text}"
            checks.add(label, flow, entry.start, part, outcome, type="inputSource")
        for error in checks.cover(flow, need.node["match"], _is_about_a_reference):
            checks.add(f"{id}.match", flow, error.start, part, failure(error))
        if errors := checks.cover(flow, need.node, lambda error: error.rule in PUBLISHED_REASONS):
            checks.add(f"{id}.binding", flow, errors[0].start, part, failure(errors[0]))
        elif used := self._plan.named_by_uses(need):
            self._uses(id, need, used[0], part)
        elif need.role.text in self._unbound_roles or not need.role.text:
            message = _("The role {role} is not bound.").format(role=code(need.role.text))
            offset = (run.spec["bindings"] or run.spec).label.start
            checks.add(
                f"{id}.binding", run, offset, part, Outcome(FALSE, "BindingMissing", message)
            )
        else:
            for assignment in self._plan.bound_to(need.role.text):
                self._binding(id, need, assignment, part)

    def _binding(self, id: str, need: Need, assignment: Assignment, part: Beneficiary) -> None:
        role, capability = need.role.text, need.capability.text
        provider, outcome = self.checks.find(*assignment.place, assignment.kind)
        if provider and missing_capabilities(provider, [capability]):
            message = _(
                "{provider} does not provide {capabilities}, which the role {role} needs."
            ).format(provider=code(provider), capabilities=code(capability), role=code(role))
            outcome = Outcome(FALSE, "MissingCapability", message)
        self._provider(id, role, assignment, part, outcome)

    def _uses(self, id: str, need: Need, assignment: Assignment, part: Beneficiary) -> None:
        flow, uses = assignment.place
        outcome = self.checks.find(flow, uses, assignment.kind)[1]
        if outcome.status == TRUE and need.node in unlocked_stages(self.run, flow):
            message = _("Execute mode needs `requires` and a role, not `uses`.")
            outcome = Outcome(FALSE, "LegacyUseNotLocked", message)
        self._provider(id, "uses", assignment, part, outcome)

    def _provider(
        self, id: str, role: str, assignment: Assignment, part: Beneficiary, outcome: Outcome
    ) -> None:
        (owner, name), _kind, provider, is_fallback = assignment
        id += ".fallback" if is_fallback else ".binding"
        self.checks.add(id, owner, name.start, part, outcome)
        if not provider:
            return
        self._object(id, provider, part)
        if (role, provider) not in self.exposures:
            chain = self._plan.provision(provider).chain
            effects = [(effect, link) for link in chain for effect in link.as_provider.side_effects]
            matches = self._plan.matches(provider)
            review = review_state.worst_state(self._plan.project, chain)
            exposure = Exposure(role, provider, is_fallback, effects, matches, review)
            self.exposures[role, provider] = exposure


def _is_about_a_reference(error: Finding) -> bool:
    return error.rule in (
        references.UNKNOWN_OBJECT,
        references.WRONG_KIND,
        references.STALE_GENERATION,
        references.UNKNOWN_STAGE,
        references.AMBIGUOUS_USES,
        references.AMBIGUOUS_OBJECT,
        references.DUPLICATE_OBJECT,
    )
