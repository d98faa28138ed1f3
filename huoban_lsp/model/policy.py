"""What a provider could do, and which Policy rules match that. A match is never a verdict."""

from collections.abc import Iterator
from typing import NamedTuple

from huoban_lsp.model.digests import merged_refs
from huoban_lsp.model.document import Document
from huoban_lsp.model.project import Project
from huoban_lsp.model.resolve import follow
from huoban_lsp.syntax.tree import Node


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


def trusts(
    project: Project, links: list[Document], *, any_generation: bool = False
) -> list[Document]:
    """Along a provider's chain: the Trust that each names or, failing that, those that name it."""
    found: list[Document] = []
    for link in links:
        named = "trustRef" in link.spec and follow(
            project, link.spec["trustRef"], "Trust", any_generation=any_generation
        )
        found += [named] if named else project.trusts_of(link)
    return found


def trust_levels(project: Project, links: list[Document]) -> list[str]:
    """An Adapter wraps an outside source, which is `unknown` until a Trust says otherwise."""
    levels: list[str] = []
    for link in links:
        found = [trust.spec["level"].text for trust in trusts(project, [link])]
        is_unreviewed = not found and link.kind == "Adapter" and "trustRef" not in link.spec
        levels += ["unknown"] if is_unreviewed else found
    return levels


def policies_of(project: Project, run: Document, flow: Document | None) -> list[Document]:
    """Those of the Run and its Flow, and those of their Profiles."""
    references = [place.node for place in merged_refs(flow, run, "policyRefs")]
    for place in merged_refs(flow, run, "profileRefs"):
        if profile := follow(project, place.node, "Profile"):
            references += profile.spec["policyRefs"]
    return _policies(project, references)


def _policies(project: Project, references: list[Node]) -> list[Document]:
    return list(dict.fromkeys(filter(None, (follow(project, r, "Policy") for r in references))))


def matches(
    project: Project, policies: list[Document], provider: Document, effect: str = ""
) -> Iterator[Match]:
    """Rules whose every condition shares a value with the provider. Its Trusts add Policies."""
    links = chain(project, provider)
    own_trusts = trusts(project, links)
    extra = [reference for trust in own_trusts for reference in trust.spec["policyRefs"]]
    facts = {
        "capabilities": provider.as_provider.capabilities,
        "sideEffects": [effect for link in links for effect in link.as_provider.side_effects],
        "trustLevels": trust_levels(project, links),
    }
    for policy in dict.fromkeys(policies + _policies(project, extra)) if extra else policies:
        for rule in policy.as_policy.rules:
            if effect not in ("", rule.data["effect"]):
                continue
            values: list[str] = []
            for key, listed in rule.data["when"].items():
                if not (shared := [value for value in listed if value in facts[key]]):
                    break
                values += shared
            else:
                yield Match(policy, rule, values)
