"""The story of a Flow or a Run as plain data, with no secret in it. `story_text.py` words it."""

from functools import cache, partial
from typing import Any

from huoban_lsp.project.document import PROVIDER_KEYS, Document
from huoban_lsp.project.resolve import capable, follow
from huoban_lsp.project.views import Need
from huoban_lsp.protocol import policy
from huoban_lsp.protocol.policy import Citation, cited_objects
from huoban_lsp.protocol.powers import Powers, PowerSort
from huoban_lsp.protocol.reach import Provision, Survey
from huoban_lsp.protocol.redaction import Redactor
from huoban_lsp.review.phrases import shown_powers
from huoban_lsp.review.timeline import Firing, Moment, Pause, longest_hold, timeline
from huoban_lsp.syntax.tree import Node

Record = dict[str, Any]

POWER_KEYS = {
    PowerSort.EFFECT: "sideEffects",
    PowerSort.CREDENTIAL: "credentials",
    PowerSort.ENDPOINT: "endpoints",
    PowerSort.PROGRAM: "programs",
    PowerSort.PATH: "paths",
}
BOUND, FALLBACK, CANDIDATE = "bound", "fallback", "candidate"


class Story:
    """A Flow binds no role, so its story has every provider that could serve each one.

    `documents` are all that the story rests on, once `record` has been called.
    """

    def __init__(self, survey: Survey, subject: Document) -> None:
        self._survey, self._project = survey, survey.project
        self._reach = survey.reach(subject)
        self._redactor = cache(partial(Redactor, survey.project))
        self.documents = self._reach.documents
        # Many stages may share a role or a provider.
        self._candidates: dict[tuple[str, str], list[Record]] = {}
        self._providers: dict[tuple[Document, str], Record] = {}

    def record(self) -> Record:
        reach, subject = self._reach, self._reach.subject
        found: Record = {}
        if subject.kind == "Run":
            mode = self._text(subject, subject.spec["mode"]) or subject.as_run.mode
            found = {"mode": mode, "finished": subject.as_run.is_finished}
            found["flow"] = f"Flow/{self._text(subject, subject.spec['flowRef']['name'])}"
        else:
            found["runs"] = sorted(map(str, self._project.runs_of(subject)))
        found |= {
            "inputs": self._inputs(),
            "profiles": _names(reach.profiles),
            "policies": _names(reach.policies),
            "defaults": _defaults(reach.policies),
            "unresolved": self._unresolved(),
            "reaches": self._powers(reach.powers),
        }
        if reach.flow:
            paths = timeline(reach.flow)._asdict().items()
            found |= {key: [self._moment(reach.flow, m) for m in path] for key, path in paths}
        return found

    def _text(self, document: Document, node: Node) -> str:
        return self._redactor(document).text(node.text, node.start)

    def _powers(self, powers: Powers) -> Record:
        shown = shown_powers(powers, self._redactor)
        return {key: shown[sort] for sort, key in POWER_KEYS.items()}

    def _inputs(self) -> list[Record]:
        flow, subject = self._reach.flow, self._reach.subject
        found: list[Record] = []
        for entry in flow.spec["inputs"] if flow else ():
            name = entry["name"].text
            record = {"name": name, "type": entry["type"].text}
            bound = {"bound": name in subject.spec["inputBindings"]} if subject is not flow else {}
            found.append({**record, "required": entry["required"].data is True, **bound})
        return found

    def _unresolved(self) -> list[str]:
        """The references whose objects are missing from the story."""
        kinds = {"flowRef": "Flow", "profileRefs": "Profile", "policyRefs": "Policy"}
        kinds |= {"adapterRef": "Adapter", "trustRef": "Trust"}
        found = (
            self._missing(document, kind, reference["name"])
            for document in self._reach.documents
            for key, kind in kinds.items()
            for reference in document.spec[key].items or [document.spec[key]]
            if reference.fields and not follow(self._project, reference, kind, any_generation=True)
        )
        return list(dict.fromkeys(found))

    def _missing(self, owner: Document, kind: str, name: Node) -> str:
        """An object may be missing only because it is broken or defined twice."""
        self.documents += self._project.objects(kind, name.text)
        self.documents += self._project.hiding([kind], name.text)
        return f"{kind}/{self._text(owner, name)}"

    def _moment(self, flow: Document, moment: Moment) -> Record:
        if isinstance(moment, Firing):
            handlers = [self._handler(flow, handler) for handler in moment.handlers]
            stage = moment.stage or None
            return {"step": "event", "event": moment.event, "stage": stage, "handlers": handlers}
        if isinstance(moment, Pause):
            node = moment.node
            return {
                "step": "checkpoint",
                "type": node["type"].text,
                "required": node["required"].data is True,
                **({moment.side: node[moment.side].text} if moment.side else {}),
                "reason": self._text(flow, node["reason"]),
                "events": [self._moment(flow, firing) for firing in moment.firings],
            }
        return {"step": "stage", **self._need(moment)}

    def _handler(self, flow: Document, handler: Need) -> Record:
        timeout, attempts = handler.node["timeoutSeconds"], handler.node["retry"]["maxAttempts"]
        return {
            **self._need(handler),
            "delivery": handler.node["delivery"].text,
            "timeoutSeconds": timeout.data if flow.is_sound(timeout) else None,
            "maxAttempts": attempts.data if flow.is_sound(attempts) else None,
            "longestHoldSeconds": longest_hold(handler),
        }

    def _need(self, need: Need) -> Record:
        providers: list[Record] = []
        for _need, (document, name), provision, is_fallback in self._reach.assignments_of(need):
            standing = FALLBACK if is_fallback else BOUND
            if provision:
                providers.append(self._provider(provision, standing))
            else:
                kind = PROVIDER_KEYS.get(name.label.text, "Skill")
                missing = self._missing(document, kind, name)
                providers.append({"provider": missing, "as": standing, "resolved": False})
        flow = self._reach.flow
        if flow is self._reach.subject and need.capability.text and not providers:
            providers = self._candidates_for(flow, need)
        capability, role = need.capability.text or None, need.role.text or None
        return {"id": need.id, "capability": capability, "role": role, "providers": providers}

    def _candidates_for(self, flow: Document, need: Need) -> list[Record]:
        of_role = flow.as_flow.capabilities_of(need.role.text)
        key = need.role.text, "" if of_role else need.capability.text
        if key not in self._candidates:
            found = capable(
                self._project, of_role or [need.capability.text], PROVIDER_KEYS.values()
            )
            provisions = map(self._survey.provision, sorted(found, key=str))
            self._candidates[key] = [self._provider(each, CANDIDATE) for each in provisions]
        return self._candidates[key]

    def _provider(self, provision: Provision, standing: str) -> Record:
        key = provision.provider, standing
        if key not in self._providers:
            self._providers[key] = self._describe(provision, standing)
        return self._providers[key]

    def _describe(self, provision: Provision, standing: str) -> Record:
        self.documents += provision.documents
        chain = provision.chain
        levels = policy.trust_levels(self._project, chain)
        return {
            "provider": str(provision.provider),
            "as": standing,
            "resolved": True,
            "through": [str(link) for link in chain[1:]],
            **self._powers(provision.powers),
            "trustLevels": list(dict.fromkeys(levels)),
            "trusts": [_trust(trust) for trust in provision.trusts],
            "requiresCheckpoint": provision.requires_checkpoint,
            "policyMatches": [
                {"policy": str(match.policy), "effect": match.effect, "values": match.values}
                for match in self._survey.matches(self._reach, provision)
            ],
        }


def _names(citations: list[Citation]) -> list[str]:
    return list(map(str, cited_objects(citations)))


def _defaults(policies: list[Citation]) -> dict[str, str]:
    stated = ((c.target, c.target.spec["defaults"]["unknownSideEffect"].text) for c in policies)
    return {str(owner): effect for owner, effect in stated if effect}


def _trust(trust: Document) -> Record:
    sandbox = trust.spec["sandbox"]
    return {
        "trust": str(trust),
        "level": trust.spec["level"].text,
        "sandboxRequired": sandbox["required"].data is True,
        "network": sandbox["network"].text or None,
    }
