"""What a provider could do, and which Policy rules match that. A match is never a verdict."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

from huoban_lsp.project.document import Document, Place
from huoban_lsp.project.index import Project
from huoban_lsp.project.resolve import follow
from huoban_lsp.protocol.policy_rules import Facts, PolicyRules, rules_of
from huoban_lsp.protocol.review_state import level_of, trusts_of
from huoban_lsp.syntax.tree import Node

# Above this number, the rules of all Policies go into one index.
_FEW_POLICIES = 10


class Citation(NamedTuple):
    """An object, and the reference that brings it in."""

    target: Document
    place: Place


class Match(NamedTuple):
    policy: Document
    rule: Node
    values: list[str]

    @property
    def effect(self) -> str:
        return self.rule["effect"].text


def chain(project: Project, provider: Document, *, any_generation: bool = False) -> list[Document]:
    """A provider, and the Adapter that a Skill works through."""
    has_one = provider.kind == "Skill" and "adapterRef" in provider.spec
    adapter = has_one and follow(
        project, provider.spec["adapterRef"], "Adapter", any_generation=any_generation
    )
    return [provider, adapter] if adapter else [provider]


def side_effects(links: list[Document]) -> list[str]:
    return list(dict.fromkeys(e for link in links for e in link.as_provider.side_effects))


def trusts(
    project: Project, links: list[Document], *, any_generation: bool = False
) -> list[Document]:
    """Those along a provider's chain."""
    return [t for link in links for t in trusts_of(project, link, any_generation=any_generation)]


def trust_levels(project: Project, links: list[Document]) -> list[str]:
    """An Adapter wraps an outside source, which is `unknown` until a Trust says otherwise."""
    levels: list[str] = []
    for link in links:
        found = [level_of(project, trust) for trust in trusts(project, [link])]
        is_unreviewed = not found and link.kind == "Adapter" and "trustRef" not in link.spec
        levels += ["unknown"] if is_unreviewed else found
    return levels


def cited(
    project: Project, places: Iterable[Place], kind: str, *, any_generation: bool = False
) -> list[Citation]:
    found = ((follow(project, p.node, kind, any_generation=any_generation), p) for p in places)
    return [Citation(target, place) for target, place in found if target]


def policy_references(owners: Iterable[Document]) -> list[Place]:
    """The references to Policies in Profiles, Trusts and Registries."""
    return [
        Place(owner, reference)
        for owner in owners
        for reference in (*owner.spec["policyRefs"], owner.spec["trustPolicyRef"])
        if reference
    ]


def cited_objects(citations: Iterable[Citation]) -> list[Document]:
    return list(dict.fromkeys(citation.target for citation in citations))


def matches(
    project: Project,
    policies: list[Document],
    provider: Document,
    effect: str = "",
    *,
    any_generation: bool = False,
) -> Iterator[Match]:
    """Rules whose every condition shares a value with the provider. Its Trusts add Policies."""
    links = chain(project, provider, any_generation=any_generation)
    more: list[Document] = []
    if extra := policy_references(trusts(project, links, any_generation=any_generation)):
        more = cited_objects(cited(project, extra, "Policy", any_generation=any_generation))
        more = [policy for policy in more if policy not in policies]
    facts: Facts = {
        "capabilities": provider.as_provider.offered,
        "sideEffects": set(side_effects(links)),
        "trustLevels": set(trust_levels(project, links)),
    }
    if len(policies) > _FEW_POLICIES:
        key = _pooled, effect, *policies
        rules, owners = project.derived(key, partial(_pooled, policies, effect))
        yield from (Match(owners[rule], rule, values) for rule, values in rules.matching(facts))
        policies = []
    for policy in policies + more:
        for rule, values in rules_of(policy, effect).matching(facts):
            yield Match(policy, rule, values)


def _pooled(policies: list[Document], effect: str) -> tuple[PolicyRules, dict[Node, Document]]:
    """One index of all their rules, and the Policy of each rule."""
    rules = [(r, p) for p in policies for r in rules_of(p, effect).rules]
    return PolicyRules(rule for rule, _policy in rules), dict(rules)
