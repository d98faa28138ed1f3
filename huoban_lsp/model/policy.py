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


def chain(project: Project, provider: Document) -> list[Document]:
    """A provider, and the Adapter that a Skill works through."""
    adapter = provider.kind == "Skill" and follow(project, provider.spec["adapterRef"], "Adapter")
    return [provider, adapter] if adapter else [provider]


def side_effects(provider: Document) -> list[str]:
    return [effect.text for effect in provider.spec["sideEffects"]["declared"] if effect.text]


def trusts(project: Project, provider: Document) -> list[Document]:
    """The Trust that an Adapter names or, failing that, those that name the provider."""
    found: list[Document] = []
    for link in chain(project, provider):
        named = follow(project, link.spec["trustRef"], "Trust")
        found += [named] if named else project.trusts_of(link)
    return found


def policies_of(project: Project, run: Document, flow: Document | None) -> list[Document]:
    """Those of the Run and its Flow, and those of their Profiles."""
    references = [place.node for place in merged_refs(flow, run, "policyRefs")]
    for place in merged_refs(flow, run, "profileRefs"):
        if profile := follow(project, place.node, "Profile"):
            references += profile.spec["policyRefs"]
    return _policies(project, references)


def _policies(project: Project, references: list[Node]) -> list[Document]:
    return list(dict.fromkeys(filter(None, (follow(project, r, "Policy") for r in references))))


def matches(project: Project, policies: list[Document], provider: Document) -> Iterator[Match]:
    """Rules whose every condition shares a value with the provider. Its Trusts add Policies."""
    own_trusts = trusts(project, provider)
    extra = _policies(project, [ref for trust in own_trusts for ref in trust.spec["policyRefs"]])
    if not (policies or extra):
        return
    facts = {
        "capabilities": provider.capabilities,
        "sideEffects": [e for link in chain(project, provider) for e in side_effects(link)],
        "trustLevels": [trust.spec["level"].text for trust in own_trusts],
    }
    for policy in dict.fromkeys(policies + extra):
        for rule in policy.spec["rules"]:
            when = rule["when"]
            values: list[str] = []
            for key, condition in when.fields.items():
                shared = [
                    entry.data for entry in condition.items if entry.data in facts.get(key, ())
                ]
                if not shared:
                    break
                values += shared
            else:
                if values and policy.is_sound(when):
                    yield Match(policy, rule, values)
