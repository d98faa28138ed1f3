"""The protocol's offline Preflight: walks all that a Run reaches.

Whether something resolves is not decided here. A check fails when the rules, the ones behind the
diagnostics, find an error in the text that it covers.
"""

from collections.abc import Callable, Collection
from datetime import UTC, datetime

from huoban_lsp.findings import Finding, Refusal
from huoban_lsp.i18n import _
from huoban_lsp.model import names, policy
from huoban_lsp.model.digests import (
    SNAPSHOT_KEYS,
    file_path,
    merged_refs,
    pinned_inputs,
    stale_keys,
)
from huoban_lsp.model.document import PROVIDER_KEYS, Document, Need
from huoban_lsp.model.project import NoDigest, Project
from huoban_lsp.model.redaction import Redactor
from huoban_lsp.model.resolve import flow_of, follow, targets
from huoban_lsp.rules import bindings, digests, flows, inputs, providers, references
from huoban_lsp.rules.checker import Checker
from huoban_lsp.rules.form import FORM_RULES
from huoban_lsp.runs.evidence import Check, Exposure, Part, Preflight
from huoban_lsp.runs.readiness import (
    FALSE,
    TRUE,
    UNKNOWN,
    Outcome,
    not_contacted,
    probe,
)
from huoban_lsp.schema.shape import definition
from huoban_lsp.syntax.tree import Node
from huoban_lsp.wording import advice, code, nearest

_RESOLVED = Outcome(TRUE, "Resolved")
_UNRESOLVED = "ObjectUnresolved"
_WHOLE = Part()
# Upstream's reason codes, where it has published them. The others are the rule's id.
_REASONS = {
    flows.REQUIRES_WITH_USES: "AmbiguousStageBinding",
    flows.MISSING_ROLE: "BindingMissing",
    providers.MISSING_SOURCE_REQUIREMENT: "SourceRequirementMissing",
}
# Errors that the walk finds again, for each stage, handler or input that they concern.
_RESTATED = (
    bindings.UNBOUND_ROLE,
    bindings.UNKNOWN_ROLE,
    bindings.USES_IN_EXECUTE,
    bindings.MISSING_CAPABILITY,
    digests.STALE_SNAPSHOT,
    inputs.UNBOUND_INPUT,
)
_ABOUT_CONTENT = (digests.MISSING_FILE, digests.HASH_MISMATCH)


def preflight(
    checker: Checker,
    run: Document,
    *,
    stage: str | None = None,
    runner_capabilities: Collection[str] = (),
    at: datetime | None = None,
) -> Preflight:
    walk = _Walk(checker, run, runner_capabilities)
    flow = walk.flow
    if flow and stage is not None and stage not in (stages := flow.definitions(names.STAGE)):
        message = _("{flow} has no stage {name}.").format(flow=code(flow), name=code(stage))
        raise Refusal(f"{message} {advice(nearest(stage, stages), stages)}".strip())
    walk.run_checks(stage)
    checks = _redacted(checker.project, walk.checks)
    return Preflight(run, stage, at or datetime.now(UTC), checks, list(walk.exposures.values()))


def _redacted(project: Project, checks: list[Check]) -> list[Check]:
    """Every check leaves through here, on its way to a message, a page or a report."""
    redactors = {check.owner: Redactor(project, check.owner) for check in checks}

    def clean(check: Check, outcome: Outcome) -> Outcome:
        if not outcome.message:
            return outcome
        return outcome._replace(
            message=redactors[check.owner].message(outcome.message, check.offset)
        )

    return [
        check._replace(
            resolution=clean(check, check.resolution), readiness=clean(check, check.readiness)
        )
        for check in checks
    ]


def _reason(rule: str) -> str:
    return _REASONS.get(rule) or rule.title().replace("-", "")


def _failure(error: Finding) -> Outcome:
    return Outcome(FALSE, _reason(error.rule), error.message)


class _Walk:
    def __init__(self, checker: Checker, run: Document, capabilities: Collection[str]) -> None:
        self.checker, self.project, self.run = checker, checker.project, run
        self.flow = flow_of(self.project, run)
        self.runner_capabilities = capabilities
        self.checks: list[Check] = []
        self.exposures: dict[tuple[str, Document], Exposure] = {}
        self._ids: dict[str, int] = {}
        self._errors: dict[Document, list[Finding]] = {}
        self._claimed: set[tuple[Document, int, str]] = set()
        self._visited: set[tuple[Document, Part]] = set()
        self._probed: dict[Node, Outcome] = {}
        self._invalid = {_UNRESOLVED, *map(_reason, FORM_RULES)}
        self._policies = policy.policies_of(self.project, run, self.flow)

    def run_checks(self, stage: str | None) -> None:
        run, flow = self.run, self.flow
        self._reference("flow", run, run.spec["flowRef"], "Flow", _WHOLE, descend=False)
        self._snapshot()
        for key, kind in (("profileRefs", "Profile"), ("policyRefs", "Policy")):
            merged = merged_refs(flow, run, key)
            for owner, reference in merged:
                self._reference(
                    f"{kind.lower()}.{reference['name'].text}", owner, reference, kind, _WHOLE
                )
            # An entry of the Flow's that the Run overrides does not have to resolve.
            if flow:
                for overridden in set(flow.spec[key]) - {place.node for place in merged}:
                    self._claim(flow, overridden, _is_about_a_reference)
        if flow:
            self._inputs(flow)
            for need in flow.needs:
                if stage is None or (need.fires_on(stage) if need.is_handler else need.id == stage):
                    if not need.is_handler:
                        self._sources(flow, need)
                    self._need(flow, need)
            # Bindings out of scope, or for no role, are not reached.
            self._claim(run, run.spec["bindings"], _is_about_a_reference)
            for need in flow.needs:
                self._claim(
                    flow,
                    need.node["match"] if need.optional else need.node["uses"],
                    _is_about_a_reference,
                )
            self._remainder("flow", flow, _WHOLE)
        self._remainder("run", run, _WHOLE)
        if self.project.gaps or not self.checker.crashed.isdisjoint(
            d.file.path for d in self._errors
        ):
            message = _("Part of the project could not be read or checked.")
            outcome = Outcome(UNKNOWN, "ProjectIncomplete", message)
            self._add("project", run, run.root.start, _WHOLE, outcome)

    def _add(
        self,
        id: str,
        owner: Document,
        offset: int,
        part: Part,
        resolution: Outcome,
        readiness: Outcome | None = None,
        *,
        type: str = "objectRef",
        max_age: int | None = None,
    ) -> None:
        count = self._ids[id] = self._ids.get(id, 0) + 1
        id = f"{id}.{count}" if count > 1 else id
        readiness = readiness if readiness and resolution.status == TRUE else resolution
        # Upstream validates every object before it asks whether anything is optional.
        if part.optional and resolution.reason in self._invalid:
            part = part._replace(optional=False)
        self.checks.append(Check(id, type, part, owner, offset, resolution, readiness, max_age))

    def _errors_of(self, document: Document) -> list[Finding]:
        if document not in self._errors:
            errors = self.checker.errors(document)
            self._errors[document] = [error for error in errors if error.rule not in _RESTATED]
        return self._errors[document]

    def _own_errors(self, document: Document) -> list[Finding]:
        """Of an object that is only pointed at: what it names in turn is not reached."""
        return [error for error in self._errors_of(document) if error.rule in FORM_RULES]

    def _claim(
        self, document: Document, node: Node, only: Callable[[Finding], bool] | None = None
    ) -> list[Finding]:
        """The errors in a node, which `_remainder` will then leave out."""
        errors = self._errors_of(document)
        if not (errors and node):
            return []
        found = [
            e for e in errors if node.label.start <= e.start <= node.end and (not only or only(e))
        ]
        self._claimed.update((document, error.start, error.rule) for error in found)
        return found

    def _resolution(self, document: Document, node: Node) -> Outcome:
        errors = self._claim(document, node)
        return _failure(errors[0]) if errors else _RESOLVED

    def _remainder(self, id: str, document: Document, part: Part) -> None:
        for error in self._errors_of(document):
            if (document, error.start, error.rule) not in self._claimed:
                self._add(f"{id}.{error.rule}", document, error.start, part, _failure(error))

    def _find(self, owner: Document, reference: Node, kind: str) -> tuple[Document | None, Outcome]:
        """The rules stay silent on a reference whose target is at fault. Preflight cannot."""
        target = follow(self.project, reference, kind)
        outcome = self._resolution(owner, reference)
        if not target:
            kind, name = kind or reference["kind"].text, reference.text or reference["name"].text
            is_at_fault = any(self.project.hiding([kind], name)) or any(
                map(self.project.is_own, self.project.objects(kind, name)[1:])
            )
            # What the rules say of such a reference depends on which files are being checked.
            if outcome.status == TRUE or is_at_fault:
                message = _("{object} is missing, broken, defined twice or at another generation.")
                outcome = Outcome(FALSE, _UNRESOLVED, message.format(object=code(f"{kind}/{name}")))
        return target, outcome

    def _reference(
        self,
        id: str,
        owner: Document,
        reference: Node,
        kind: str,
        part: Part,
        *,
        descend: bool = True,
    ) -> None:
        target, outcome = self._find(owner, reference, kind)
        self._add(id, owner, (reference or owner.spec).start, part, outcome)
        if target and descend:
            self._object(id, target, part)

    def _object(self, id: str, document: Document, part: Part) -> None:
        """All that a Profile, Policy, provider or Trust needs."""
        if (document, part) in self._visited:
            return
        self._visited.add((document, part))
        spec = document.spec
        for requirement in spec["requirements"]:
            self._requirement(id, document, requirement, part)
        for key, kind in (("adapterRef", "Adapter"), ("trustRef", "Trust")):
            if key in spec:
                self._reference(f"{id}.{kind.lower()}", document, spec[key], kind, part)
        if document.kind == "Trust":
            self._reference(f"{id}.subject", document, spec["subjectRef"], "", part, descend=False)
        for reference in spec["policyRefs"]:
            self._reference(
                f"{id}.policy.{reference['name'].text}", document, reference, "Policy", part
            )
        self._remainder(id, document, part)

    def _requirement(self, id: str, owner: Document, requirement: Node, part: Part) -> None:
        shape = definition("Requirement")
        if not shape.accepts(requirement.data):
            return
        resolution, readiness = _RESOLVED, None
        if providers.awaits_review(requirement):
            message = _("This inferred Requirement awaits review.")
            resolution = Outcome(UNKNOWN, "RequirementNeedsReview", message)
        elif requirement["type"].text == "objectRef":
            target, resolution = self._find(owner, requirement["target"], "")
            if target and (errors := self._own_errors(target)):
                resolution = _failure(errors[0])
        if resolution.status == TRUE:
            if requirement not in self._probed:
                found = probe(requirement, self.project.root_of(owner), self.runner_capabilities)
                self._probed[requirement] = found
            readiness = self._probed[requirement]
        self._add(
            f"{id}.requirement.{requirement['id'].text}",
            owner,
            requirement.start,
            part._replace(optional=part.optional or requirement["optional"].data is True),
            resolution,
            readiness,
            type=requirement["type"].text,
            max_age=requirement["freshness"]["maxAgeSeconds"].data,
        )

    def _snapshot(self) -> None:
        run, snapshot = self.run, self.run.spec["snapshot"]
        if not snapshot:
            message = _("This Run has no snapshot. Lock it.")
            outcome = Outcome(FALSE, "SnapshotMissing", message)
            self._add("snapshot", run, run.spec.label.start, _WHOLE, outcome)
        elif self.flow:
            stale = stale_keys(run, self.flow)
            for key in SNAPSHOT_KEYS:
                message = _("{field} does not match the plan as it is now.").format(field=code(key))
                outcome = Outcome(FALSE, "SnapshotMismatch", message) if key in stale else _RESOLVED
                self._add(
                    f"snapshot.{key}", run, (snapshot[key] or snapshot).start, _WHOLE, outcome
                )

    def _inputs(self, flow: Document) -> None:
        run, bound = self.run, self.run.spec["inputBindings"]
        redactor = Redactor(self.project, run)
        pins = {pinned.binding: pinned for pinned in pinned_inputs(self.project, run)}
        for text, found in flow.definitions(names.INPUT).items():
            if text not in bound and found[0].parent["required"].data is True:
                message = _("The required input {name} is not bound.").format(name=code(text))
                offset = (bound or run.spec).label.start
                outcome = Outcome(FALSE, "InputBindingMissing", message)
                self._add(f"input.{text}", run, offset, _WHOLE, outcome, type="inputBinding")
        for text, binding in bound.fields.items():
            errors = self._claim(run, binding)
            unresolved = [error for error in errors if error.rule not in _ABOUT_CONTENT]
            resolution = _failure(unresolved[0]) if unresolved else _RESOLVED
            pinned = pins.get(binding)
            if errors:
                readiness = _failure(errors[0])
            elif pinned and (pinned.target or not file_path(binding)):
                readiness = self._pinned_object(binding, pinned.target, pinned.digest)
            else:
                readiness = self._content(run, binding)
            offset = binding.label.start
            self._add(
                f"input.{redactor.text(text, offset)}",
                run,
                offset,
                _WHOLE,
                resolution,
                readiness,
                type="inputBinding",
            )

    def _pinned_object(
        self, binding: Node, target: Document | None, found: str | NoDigest
    ) -> Outcome:
        if target is None:
            return self._find(self.run, binding["objectRef"] or binding["artifactRef"], "")[1]
        if errors := (self._errors_of if target.kind == "Artifact" else self._own_errors)(target):
            return _failure(errors[0])
        if found is not NoDigest.UNREADABLE and found != binding["hash"].text:
            message = _("This is not the hash of {subject} as it is now.")
            return Outcome(FALSE, "HashMismatch", message.format(subject=code(target)))
        return self._content(target, target.spec) if target.kind == "Artifact" else _RESOLVED

    def _content(self, owner: Document, holder: Node) -> Outcome:
        """Whether the content that an input binding or an Artifact points to can be had."""
        content = holder["contentRef"]
        if path := file_path(holder):
            if isinstance(self.project.file_digest(owner, path.text), NoDigest):
                message = _("{path} is outside the project or unreadable, so it is not hashed.")
                return Outcome(UNKNOWN, "ContentUnverified", message.format(path=code(path.text)))
        elif content["type"].text == "url":
            return not_contacted(content["url"].text)
        elif content["type"].text == "gitBlob":
            return Outcome(UNKNOWN, "ContentUnverified", _("A Git blob is not fetched offline."))
        elif owner.kind == "Artifact" and not content:
            return Outcome(UNKNOWN, "ContentUnverified", _("The Artifact has no `contentRef`."))
        return Outcome(TRUE, "ContentAvailable")

    def _sources(self, flow: Document, stage: Need) -> None:
        for entry in stage.node["inputs"]:
            id = f"stage.{stage.id}.input.{entry['name'].text}"
            outcome = self._resolution(flow, entry)
            self._add(id, flow, entry.start, Part(stage.id), outcome, type="inputSource")

    def _need(self, flow: Document, need: Need) -> None:
        run = self.run
        part = Part(None, need.id, need.optional) if need.is_handler else Part(need.id)
        id = f"{'handler' if need.is_handler else 'stage'}.{need.id}"
        for error in self._claim(flow, need.node["match"], _is_about_a_reference):
            self._add(f"{id}.match", flow, error.start, part, _failure(error))
        role, uses = need.role.text, need.node["uses"]
        if errors := self._claim(flow, need.node, lambda error: error.rule in _REASONS):
            self._add(f"{id}.binding", flow, errors[0].start, part, _failure(errors[0]))
        elif uses:
            self._uses(id, flow, uses, part)
        elif role not in run.spec["bindings"]:
            message = _("The role {role} is not bound.").format(role=code(role))
            offset = (run.spec["bindings"] or run.spec).label.start
            self._add(f"{id}.binding", run, offset, part, Outcome(FALSE, "BindingMissing", message))
        else:
            binding = run.spec["bindings"][role]
            for holder, kind, name in targets(binding):
                label = f"{id}.{'binding' if holder is binding else 'fallback'}"
                provider, outcome = self._find(run, name, kind)
                if provider and need.capability.text not in provider.capabilities:
                    message = _(
                        "{provider} does not provide {capabilities}, which the role {role} needs."
                    )
                    message = message.format(
                        provider=code(provider),
                        capabilities=code(need.capability.text),
                        role=code(role),
                    )
                    outcome = Outcome(FALSE, "MissingCapability", message)
                self._add(label, run, name.start, part, outcome)
                if provider:
                    self._provider(label, role, provider, part, is_fallback=holder is not binding)

    def _uses(self, id: str, flow: Document, uses: Node, part: Part) -> None:
        found = [
            p for kind in PROVIDER_KEYS.values() for p in self.project.objects(kind, uses.text)
        ]
        provider, outcome = self._find(flow, uses, found[0].kind if found else "Skill")
        if outcome.status == TRUE and self.run.mode == "execute":
            message = _("Execute mode needs `requires` and a role, not `uses`.")
            outcome = Outcome(FALSE, "LegacyUseNotLocked", message)
        self._add(f"{id}.binding", flow, uses.start, part, outcome)
        if provider:
            self._provider(f"{id}.binding", "uses", provider, part, is_fallback=False)

    def _provider(
        self, id: str, role: str, provider: Document, part: Part, *, is_fallback: bool
    ) -> None:
        self._object(id, provider, part)
        if (role, provider) not in self.exposures:
            chain = policy.chain(self.project, provider)
            effects = [(effect, link) for link in chain for effect in link.side_effects]
            matches = list(policy.matches(self.project, self._policies, provider))
            self.exposures[role, provider] = Exposure(role, provider, is_fallback, effects, matches)


def _is_about_a_reference(error: Finding) -> bool:
    return error.rule in (
        references.UNKNOWN_OBJECT,
        references.WRONG_KIND,
        references.STALE_GENERATION,
        references.UNKNOWN_STAGE,
        references.AMBIGUOUS_USES,
    )
