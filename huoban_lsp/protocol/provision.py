"""A provider with its Adapter, its Trusts and their Policies, and the rules that match it."""

from collections.abc import Iterator
from functools import cached_property, partial

from huoban_lsp.project.document import Document
from huoban_lsp.project.index import Project
from huoban_lsp.project.resolve import follow
from huoban_lsp.protocol.policy import Match, cited, cited_objects, policy_references
from huoban_lsp.protocol.policy_rules import Facts, pooled_rules, rules_of
from huoban_lsp.protocol.powers import Powers, declared_powers, merged
from huoban_lsp.protocol.review_state import level_of, trusts_of

# Above this number, the rules of all Policies go into one index.
_FEW_POLICIES = 10


def chain_of(
    project: Project, provider: Document, *, any_generation: bool = False
) -> list[Document]:
    """A provider, and then the Adapter that it works through, if it has one."""
    reference = provider.kind == "Skill" and provider.spec["adapterRef"]
    adapter = reference and follow(project, reference, "Adapter", any_generation=any_generation)
    return [provider, adapter] if adapter else [provider]


class Provision:
    def __init__(
        self, project: Project, provider: Document, *, any_generation: bool = False
    ) -> None:
        self._project, self.provider = project, provider
        self.chain = chain_of(project, provider, any_generation=any_generation)
        self.trusts = [
            trust
            for link in self.chain
            for trust in trusts_of(project, link, any_generation=any_generation)
        ]
        references = policy_references(self.trusts)
        self.policies = cited(project, references, "Policy", any_generation=any_generation)

    @cached_property
    def powers(self) -> Powers:
        return merged(map(declared_powers, self.chain))

    @property
    def side_effects(self) -> list[str]:
        return list(dict.fromkeys(e for link in self.chain for e in link.as_provider.side_effects))

    @property
    def trust_levels(self) -> list[str]:
        """An Adapter wraps an outside source, which is `unknown` until a Trust says otherwise."""
        levels: list[str] = []
        for link in self.chain:
            trusts = trusts_of(self._project, link, any_generation=False)
            is_unreviewed = not trusts and link.kind == "Adapter" and "trustRef" not in link.spec
            levels += ["unknown"] if is_unreviewed else (level_of(self._project, t) for t in trusts)
        return list(dict.fromkeys(levels))

    @property
    def requires_checkpoint(self) -> bool:
        return any(link.spec["checkpoint"]["required"].data is True for link in self.chain)

    @property
    def documents(self) -> list[Document]:
        return [*self.chain, *self.trusts, *(citation.target for citation in self.policies)]

    def matches(self, policies: list[Document], effect: str = "") -> Iterator[Match]:
        """The rules, of these Policies and its own, whose every condition it has a value of."""
        own = [policy for policy in cited_objects(self.policies) if policy not in policies]
        facts: Facts = {
            "capabilities": self.provider.as_provider.offered,
            "sideEffects": set(self.side_effects),
            "trustLevels": set(self.trust_levels),
        }
        if len(policies) > _FEW_POLICIES:
            key = pooled_rules, effect, *policies
            rules, owners = self._project.derived(key, partial(pooled_rules, policies, effect))
            yield from (Match(owners[rule], rule, values) for rule, values in rules.matching(facts))
            policies = []
        for policy in policies + own:
            for rule, values in rules_of(policy, effect).matching(facts):
                yield Match(policy, rule, values)
