"""The plan of a Flow or a Run as redacted JSON data, for `explain`."""

from functools import cache, partial

from huoban_lsp.project.document import Document
from huoban_lsp.project.index import Project
from huoban_lsp.project.resolve import follow
from huoban_lsp.project.views import Need
from huoban_lsp.protocol import review_state
from huoban_lsp.protocol.events import Ending
from huoban_lsp.protocol.plan import Assignment, Plan
from huoban_lsp.protocol.policy import Citation, cited_objects
from huoban_lsp.protocol.powers import Powers, PowerSort
from huoban_lsp.protocol.provision import Provision
from huoban_lsp.protocol.redaction import Redactor
from huoban_lsp.protocol.steps import Firing, Moment, Pause, outputs, reads
from huoban_lsp.review.object_records import ObjectRecords, Record
from huoban_lsp.review.phrases import shown_powers
from huoban_lsp.syntax.tree import Node

POWER_KEYS = {
    PowerSort.EFFECT: "sideEffects",
    PowerSort.CREDENTIAL: "credentials",
    PowerSort.ENDPOINT: "endpoints",
    PowerSort.PROGRAM: "programs",
    PowerSort.PATH: "paths",
}
BOUND, FALLBACK, CANDIDATE = "bound", "fallback", "candidate"


class PlanRecorder:
    """A Flow binds no role, so its record has every provider that could serve each one.

    `documents` has every document that was read, once `record` has been called.
    """

    def __init__(self, plan: Plan) -> None:
        self._plan, self._project = plan, plan.project
        self._redactor = cache(partial(Redactor, plan.project))
        self._details = ObjectRecords(plan.project, self._redactor)
        lists = (stage.node[key] for stage in plan.steps.stages for key in ("inputs", "outputs"))
        self._data_names = {entry["name"].text for entries in lists for entry in entries}
        self.documents = plan.documents
        # Many stages may share a role or a provider.
        self._candidates: dict[tuple[str, str], list[Record]] = {}
        self._providers: dict[tuple[Document, str], Record] = {}

    def record(self) -> Record:
        plan, subject = self._plan, self._plan.subject
        found: Record = {}
        if subject.kind == "Run":
            mode = self._details.text(subject, subject.spec["mode"]) or subject.as_run.mode
            found = {"mode": mode, "finished": subject.as_run.is_finished}
            found["flow"] = f"Flow/{self._details.text(subject, subject.spec['flowRef']['name'])}"
        else:
            found["runs"] = sorted(map(str, self._project.runs_of(subject)))
        found |= {
            "inputs": self._inputs(),
            "profiles": _names(plan.profiles),
            "policies": _names(plan.policies),
            "defaults": _defaults(plan.policies + [c for p in plan.provisions for c in p.policies]),
            "unresolved": self._unresolved(),
            "reaches": self._powers(plan.powers) | self._details.dependencies(plan.documents),
            "profileDetails": {
                str(each): self._details.profile(each) for each in cited_objects(plan.profiles)
            },
        }
        if plan.flow:
            paths = {ending.value: plan.steps.path_to(ending) for ending in Ending}
            for key, path in (*paths.items(), ("unplaced", plan.steps.unplaced)):
                found[key] = [self._moment(plan.flow, moment) for moment in path]
        policies = dict.fromkeys(each for each in self._reached() if each.kind == "Policy")
        return found | {"policyRules": {str(p): self._details.rules(p) for p in policies}}

    def _reached(self) -> list[Document]:
        return self._plan.documents + [
            document
            for provider, _standing in self._providers
            for document in self._plan.provision(provider).documents
        ]

    def _powers(self, powers: Powers) -> Record:
        shown = shown_powers(powers, self._redactor)
        return {key: shown[sort] for sort, key in POWER_KEYS.items()}

    def _inputs(self) -> list[Record]:
        flow, subject = self._plan.flow, self._plan.subject
        found: list[Record] = []
        for entry in flow.spec["inputs"] if flow else ():
            name = entry["name"].text
            record: Record = {"name": name, "type": entry["type"].text}
            record["required"] = entry["required"].data is True
            if subject is not flow:
                binding = subject.spec["inputBindings"][name]
                record |= {"bound": bool(binding), **self._details.binding(subject, binding)}
            found.append(record)
        return found

    def _unresolved(self) -> list[str]:
        """The references whose objects are missing from the record."""
        kinds = {"flowRef": "Flow", "profileRefs": "Profile", "policyRefs": "Policy"}
        kinds |= {"adapterRef": "Adapter", "trustRef": "Trust"}
        found = (
            self._missing(document, kind, reference["name"])
            for document in self._plan.documents
            for key, kind in kinds.items()
            for reference in document.spec[key].items or [document.spec[key]]
            if reference.fields and not follow(self._project, reference, kind, any_generation=True)
        )
        return list(dict.fromkeys(found))

    def _missing(self, owner: Document, kind: str, name: Node) -> str:
        """An object may be missing only because it is broken or defined twice."""
        self.documents += self._project.objects(kind, name.text)
        self.documents += self._project.hiding([kind], name.text)
        return f"{kind}/{self._details.text(owner, name)}"

    def _moment(self, flow: Document, moment: Moment) -> Record:
        if isinstance(moment, Firing):
            handlers = [self._handler(flow, handler) for handler in moment.handlers]
            stage = (moment.stage and moment.stage.id) or None
            return {"step": "event", "event": moment.event, "stage": stage, "handlers": handlers}
        if isinstance(moment, Pause):
            node = moment.node
            return {
                "step": "checkpoint",
                "type": node["type"].text,
                "required": moment.is_required,
                **({moment.side: node[moment.side].text} if moment.side else {}),
                "reason": self._details.text(flow, node["reason"]),
                "events": [
                    self._moment(flow, firing) for firing in self._plan.steps.checkpoint_firings
                ],
            }
        data = {
            "inputs": {read.node["name"].text: str(read.datum) for read in reads(moment)},
            "outputs": [datum.name for datum in outputs(moment)],
        }
        return {"step": "stage", **self._need(moment), **data}

    def _handler(self, flow: Document, handler: Need) -> Record:
        timeout, attempts = handler.node["timeoutSeconds"], handler.node["retry"]["maxAttempts"]
        return {
            **self._need(handler),
            "delivery": handler.node["delivery"].text,
            "timeoutSeconds": timeout.data if flow.is_sound(timeout) else None,
            "maxAttempts": attempts.data if flow.is_sound(attempts) else None,
            "longestHoldSeconds": _longest_hold(handler),
        }

    def _need(self, need: Need) -> Record:
        providers = list(map(self._assigned, self._plan.assignments_of(need)))
        key = need.role.text, need.capability.text
        if not providers and key not in self._candidates:
            candidates = self._plan.candidates_for(need)
            self._candidates[key] = [self._provider(each, CANDIDATE) for each in candidates]
        return {
            "id": need.id,
            "capability": need.capability.text or None,
            "role": need.role.text or None,
            "providers": providers or self._candidates[key],
        }

    def _assigned(self, assignment: Assignment) -> Record:
        standing = FALLBACK if assignment.is_fallback else BOUND
        if assignment.provider:
            return self._provider(assignment.provider, standing)
        owner, name = assignment.place
        missing = self._missing(owner, assignment.kind, name)
        return {"provider": missing, "as": standing, "resolved": False}

    def _provider(self, provider: Document, standing: str) -> Record:
        key = provider, standing
        if key not in self._providers:
            self._providers[key] = self._describe(self._plan.provision(provider), standing)
        return self._providers[key]

    def _describe(self, provision: Provision, standing: str) -> Record:
        self.documents += provision.documents
        chain = provision.chain
        return {
            "provider": str(provision.provider),
            "as": standing,
            "resolved": True,
            "through": [str(link) for link in chain[1:]],
            **self._powers(provision.powers),
            **self._details.dependencies(chain),
            "requirements": self._details.requirements(chain),
            **self._details.wrapping(chain[-1], self._data_names),
            "trustLevels": provision.trust_levels,
            "review": str(review_state.worst_state(self._project, chain)),
            "trusts": [
                _trust(self._project, trust) | self._details.trust(trust)
                for trust in provision.trusts
            ],
            "requiresCheckpoint": provision.requires_checkpoint,
            "policyMatches": [
                {"policy": str(match.policy), "effect": match.effect, "values": match.values}
                for match in self._plan.matches(provision.provider)
            ],
        }


def _longest_hold(handler: Need) -> int | None:
    """The seconds for which a required handler can hold up its Run, not counting back-off."""
    timeout = handler.node["timeoutSeconds"].data
    attempts = handler.node["retry"]["maxAttempts"].data
    is_known = type(timeout) is int and type(attempts) is int
    return timeout * attempts if is_known and not handler.optional else None


def _names(citations: list[Citation]) -> list[str]:
    return list(map(str, cited_objects(citations)))


def _defaults(policies: list[Citation]) -> dict[str, str]:
    stated = ((c.target, c.target.spec["defaults"]["unknownSideEffect"].text) for c in policies)
    return {str(owner): effect for owner, effect in stated if effect}


def _trust(project: Project, trust: Document) -> Record:
    sandbox = trust.spec["sandbox"]
    return {
        "trust": str(trust),
        "level": review_state.level_of(project, trust),
        "sandboxRequired": sandbox["required"].data is True,
        "network": sandbox["network"].text or None,
    }
