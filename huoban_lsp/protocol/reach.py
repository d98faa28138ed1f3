"""The older form of `plan.py`. Only `diff` still reads it; delete it when that reads the plan."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from huoban_lsp.project.document import PROVIDER_KEYS, Document, Place
from huoban_lsp.project.index import Project
from huoban_lsp.project.resolve import flow_of, follow, targets
from huoban_lsp.project.views import Need
from huoban_lsp.protocol import policy
from huoban_lsp.protocol.policy import Citation
from huoban_lsp.protocol.powers import Powers, declared_powers, merged
from huoban_lsp.protocol.provision import Provision as Provision
from huoban_lsp.syntax.tree import Node


class _Assignment(NamedTuple):
    """A provider that a stage or a handler names at `place`. None if the name does not resolve."""

    need: Need
    place: Place
    provision: Provision | None
    is_fallback: bool


Assignment = _Assignment


class Reach(NamedTuple):
    """`assigned` has only the first of the needs that share their role and their `uses`.

    Of a Flow by itself, only the stages that name a provider with `uses` have an assignment.
    """

    subject: Document
    flow: Document | None
    profiles: list[Citation]
    policies: list[Citation]
    assigned: dict[Need, list[Assignment]]

    @property
    def assignments(self) -> list[Assignment]:
        return [assignment for found in self.assigned.values() for assignment in found]

    @property
    def provisions(self) -> list[Provision]:
        found = (assignment.provision for assignment in self.assignments)
        return list({p.provider: p for p in found if p}.values())

    @property
    def documents(self) -> list[Document]:
        found = [self.subject, self.flow or self.subject]
        found += (citation.target for citation in self.profiles + self.policies)
        found += (document for provision in self.provisions for document in provision.documents)
        return list(dict.fromkeys(found))

    @property
    def own_powers(self) -> Powers:
        """Those of its inputs and its Profiles, which come with no provider."""
        owners = [self.subject, *(citation.target for citation in self.profiles)]
        return merged(map(declared_powers, owners))

    @property
    def powers(self) -> Powers:
        return merged([*(provision.powers for provision in self.provisions), self.own_powers])

    def assignments_of(self, need: Need) -> list[Assignment]:
        """Of any need of the Flow."""
        assert self.flow
        first, uses = self.flow.as_flow.first_alike[need], Place(self.flow, need.node["uses"])
        return [
            a._replace(need=need, place=uses if a.place.node is first.node["uses"] else a.place)
            for a in self.assigned[first]
        ]


class Survey:
    """Describes a project as it is now, and remembers the answers. Drop it when that changes.

    With `any_generation`, references lead where they would after `lock --update`.
    """

    def __init__(self, project: Project, *, any_generation: bool = False) -> None:
        self.project = project
        self._any_generation = any_generation
        self._provisions: dict[Document, Provision] = {}
        self._reaches: dict[Document, Reach] = {}

    def reach(self, subject: Document) -> Reach:
        """Of a Flow or a Run."""
        if subject not in self._reaches:
            flow = flow_of(self.project, subject, any_generation=self._any_generation)
            profiles, policies = policy.profiles_and_policies(
                self.project, subject, flow, any_generation=self._any_generation
            )
            assigned = {
                need: list(self._assignments(subject, flow, need))
                for need in (flow.as_flow.distinct_needs if flow else ())
                if flow
            }
            self._reaches[subject] = Reach(subject, flow, profiles, policies, assigned)
        return self._reaches[subject]

    def provision(self, provider: Document) -> Provision:
        if provider not in self._provisions:
            found = Provision(self.project, provider, any_generation=self._any_generation)
            self._provisions[provider] = found
        return self._provisions[provider]

    def trusts(self, subjects: list[Document]) -> list[Document]:
        return policy.trusts(self.project, subjects, any_generation=self._any_generation)

    def matches(self, reach: Reach, provision: Provision) -> list[policy.Match]:
        policies, provider = policy.cited_objects(reach.policies), provision.provider
        found = policy.matches(
            self.project, policies, provider, any_generation=self._any_generation
        )
        return list(found)

    def policies_named_by(self, owners: Iterable[Document]) -> list[Citation]:
        places = policy.policy_references(owners)
        return policy.cited(self.project, places, "Policy", any_generation=self._any_generation)

    def _follow(self, reference: Node, kind: str) -> Document | None:
        return follow(self.project, reference, kind, any_generation=self._any_generation)

    def _assignments(self, subject: Document, flow: Document, need: Need) -> Iterator[Assignment]:
        if uses := need.node["uses"]:
            # A name that is both a Skill's and an Adapter's could be either.
            named = [self._follow(uses, kind) for kind in PROVIDER_KEYS.values()]
            for used in filter(None, named):
                yield Assignment(need, Place(flow, uses), self.provision(used), False)
            if not any(named):
                yield Assignment(need, Place(flow, uses), None, False)
        binding = subject.spec["bindings"][need.role.text]
        for holder, kind, name in targets(binding) if need.role else ():
            provider = self._follow(name, kind)
            bound = self.provision(provider) if provider else None
            yield Assignment(need, Place(subject, name), bound, holder is not binding)
