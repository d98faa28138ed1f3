"""The plan of a Flow or a Run: its steps in order, with providers, checkpoints, handlers and data.

Preflight, the picture, `explain`, `diff`, hover and the rules all read this one description. Each
part is worked out when it is first asked for. Drop a plan when its project changes.
"""

from functools import cache, cached_property, partial
from typing import NamedTuple

from huoban_lsp.project.document import PROVIDER_KEYS, Document, Place
from huoban_lsp.project.index import Project
from huoban_lsp.project.resolve import capable, flow_of, follow, targets
from huoban_lsp.project.views import Need
from huoban_lsp.protocol import policy
from huoban_lsp.protocol.digests import merged_refs
from huoban_lsp.protocol.policy import Citation, Match
from huoban_lsp.protocol.powers import Powers, declared_powers, merged
from huoban_lsp.protocol.provision import Provision
from huoban_lsp.protocol.steps import Steps
from huoban_lsp.syntax.tree import ABSENT, Node


class Assignment(NamedTuple):
    """A provider that a stage's `uses` or a Run's binding names at `place`.

    `provider` is None if the name does not resolve.
    """

    place: Place
    kind: str
    provider: Document | None
    is_fallback: bool = False

    def __str__(self) -> str:
        return f"{self.kind}/{self.place.node.text}"


class Plan:
    """`subject` is a Flow or a Run. The plan of a Run whose Flow does not resolve has no steps.

    With `any_generation`, references lead where they would after `lock --update`.
    """

    def __init__(
        self, project: Project, subject: Document, *, any_generation: bool = False
    ) -> None:
        self.project = project
        self.subject = subject
        self.flow = flow_of(project, subject, any_generation=any_generation)
        self._any_generation = any_generation
        self._bindings = ABSENT if subject is self.flow else subject.spec["bindings"]
        self._bound: dict[str, list[Assignment]] = {}
        self.provision = cache(partial(Provision, project, any_generation=any_generation))
        self._candidates: dict[tuple[str, str], tuple[Document, ...]] = {}

    @cached_property
    def steps(self) -> Steps:
        return self.flow.derived(Steps, partial(Steps, self.flow)) if self.flow else Steps(None)

    def named_by_uses(self, need: Need) -> list[Assignment]:
        """A name that is both a Skill's and an Adapter's gives an assignment for each."""
        uses = need.node["uses"]
        if not (uses and self.flow):
            return []
        kinds = [kind for kind in PROVIDER_KEYS.values() if self.project.objects(kind, uses.text)]
        place = Place(self.flow, uses)
        return [Assignment(place, kind, self._follow(uses, kind)) for kind in kinds or ["Skill"]]

    def bound_to(self, role: str) -> list[Assignment]:
        """The provider that the Run binds to a role, then its fallback."""
        if role not in self._bound:
            binding = self._bindings[role]
            self._bound[role] = [
                Assignment(
                    Place(self.subject, name), kind, self._follow(name, kind), holder is not binding
                )
                for holder, kind, name in targets(binding)
            ]
        return self._bound[role]

    def assignments_of(self, need: Need) -> list[Assignment]:
        return self.named_by_uses(need) + (self.bound_to(need.role.text) if need.role else [])

    def candidates_for(self, need: Need) -> tuple[Document, ...]:
        """The providers that a Run of this Flow could bind to a need. A Run's plan has none."""
        if self.flow is not self.subject or need.node["uses"] or not need.capability.text:
            return ()
        of_role = self.flow.as_flow.capabilities_of(need.role.text)
        key = need.role.text, "" if of_role else need.capability.text
        if key not in self._candidates:
            needed = of_role or [need.capability.text]
            found = capable(self.project, needed, PROVIDER_KEYS.values())
            self._candidates[key] = tuple(sorted(found, key=str))
        return self._candidates[key]

    def providers_of(self, need: Need) -> list[Document]:
        """Every provider that may do the work: assigned ones, fallbacks and candidates."""
        assigned = (assignment.provider for assignment in self.assignments_of(need))
        return [*filter(None, assigned), *self.candidates_for(need)]

    @cached_property
    def assigned(self) -> dict[Need, list[Assignment]]:
        """Of the needs that share a role and a `uses`, this has only the first."""
        needs = self.flow.as_flow.distinct_needs if self.flow else []
        return {need: self.assignments_of(need) for need in needs}

    @property
    def assignments(self) -> list[Assignment]:
        return [assignment for found in self.assigned.values() for assignment in found]

    @property
    def provisions(self) -> list[Provision]:
        """One for each assigned provider."""
        providers = dict.fromkeys(assignment.provider for assignment in self.assignments)
        return [self.provision(provider) for provider in providers if provider]

    @cached_property
    def profiles(self) -> list[Citation]:
        return self._cited(merged_refs(self.flow, self.subject, "profileRefs"), "Profile")

    @cached_property
    def policies(self) -> list[Citation]:
        """Those of the Flow, the Run and their Profiles. A provider's Trusts may add more."""
        references = merged_refs(self.flow, self.subject, "policyRefs")
        references += policy.policy_references(profile.target for profile in self.profiles)
        return self._cited(references, "Policy")

    def matches(self, provider: Document) -> list[Match]:
        """The Policy rules that match a provider in this plan."""
        return list(self.provision(provider).matches(policy.cited_objects(self.policies)))

    @property
    def documents(self) -> list[Document]:
        """All that the subject leads to, itself included."""
        found = [self.subject, self.flow or self.subject]
        found += (citation.target for citation in self.profiles + self.policies)
        found += (document for provision in self.provisions for document in provision.documents)
        return list(dict.fromkeys(found))

    @property
    def powers(self) -> Powers:
        """Those of the assigned providers, the Run's inputs and the Profiles."""
        owners = [self.subject, *(citation.target for citation in self.profiles)]
        of_providers = (provision.powers for provision in self.provisions)
        return merged([*of_providers, *map(declared_powers, owners)])

    def _follow(self, reference: Node, kind: str) -> Document | None:
        return follow(self.project, reference, kind, any_generation=self._any_generation)

    def _cited(self, references: list[Place], kind: str) -> list[Citation]:
        return policy.cited(self.project, references, kind, any_generation=self._any_generation)
