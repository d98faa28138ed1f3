"""Whether a Policy restricts less than it did, and which rules a changed provider escapes.

The protocol gives rules no precedence, so a restriction holds as long as some rule states it.
"""

from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from itertools import product

from huoban_lsp.i18n import _
from huoban_lsp.project.document import Document
from huoban_lsp.project.resolve import follow
from huoban_lsp.protocol.policy_rules import Facts, PolicyRules, pooled_rules, rules_of
from huoban_lsp.review.renames import Pairing
from huoban_lsp.review.sides import Side
from huoban_lsp.schema.shape import definition
from huoban_lsp.syntax.tree import Node
from huoban_lsp.wording import code, codes

ALLOW = "allow"
# From the loosest. A default that is left out is up to the runner.
EFFECTS = (ALLOW, "", "requireApproval", "deny")

_CAPABILITIES = "capabilities"
# The keys of a rule's `when` that this module can reason about.
CONDITIONS = (_CAPABILITIES, "sideEffects", "trustLevels")


def allowed_by(document: Document) -> list[str]:
    return _listed(rule for rule in document.spec["rules"] if rule["effect"].text == ALLOW)


def restricted_by(document: Document) -> list[str]:
    return _listed(rule for rule in document.spec["rules"] if rule["effect"].text != ALLOW)


def _listed(rules: Iterable[Node]) -> list[str]:
    return [value.text for rule in rules for values in rule["when"].children for value in values]


def _allows_by_default(document: Document) -> bool:
    return document.spec["defaults"]["unknownSideEffect"].text == ALLOW


def only_restricts(document: Document) -> bool:
    """A field or an effect that the schemas gain later could loosen other Policies."""
    effects = {rule["effect"].text for rule in document.spec["rules"]}
    effects.update(default.text for default in document.spec["defaults"].children)
    is_plain = document.spec.fields.keys() <= {"rules", "defaults"}
    return is_plain and effects <= {"requireApproval", "deny"}


class PolicyChanges:
    def __init__(self, pairing: Pairing) -> None:
        self._pairing = pairing
        self._now, self._before = pairing.capabilities_now, pairing.capabilities_before
        self._rules = cache(_rules)
        self._all_rules = cache(lambda side: pooled_rules(side.project.of_kind("Policy")))

    @cached_property
    def has_other_conditions(self) -> bool:
        """Whether a rule selects by something that the schemas have gained since."""
        # This saves parsing every Policy.
        if definition("PolicyRule").fields["when"].fields.keys() <= set(CONDITIONS):
            return False
        rules = self._all_rules(self._pairing.new)[1]
        return any(key not in CONDITIONS for rule in rules for key in rule["when"].fields)

    def lost_values(self, rule: Node, new: Document) -> list[str]:
        """Of an old restriction: the values that the Policy no longer holds as strictly."""
        effect = rule["effect"].text
        if not rule or effect == ALLOW:
            return []
        return _uncovered(rule, self._rules(new, EFFECTS[EFFECTS.index(effect) :]), self._now)

    def allowed_values(self, rule: Node, old: Document) -> list[str]:
        """Of a new rule: the values that it allows, and that the Policy did not."""
        is_allow = rule["effect"].text == ALLOW
        return _uncovered(rule, self._rules(old, (ALLOW,)), self._before) if is_allow else []

    def escapes(self, old: Document, new: Document) -> Iterator[str]:
        """A sentence for each way in which a provider, as it is now, is matched more loosely.

        Every Policy of the project counts, since any of them can be given to a Run.
        """
        was, now = self._pairing.old, self._pairing.new
        before, after = _facts(was, old), _facts(now, new)
        if _translated(before, self._now) == after:
            return
        lost = _("{effect} on {values}, in {policy}, no longer matches {provider}.")
        gained = _("{effect} on {values}, in {policy}, now matches {provider}.")
        for side, facts, others, message in (
            (was, before, _translated(after, self._before), lost),
            (now, after, _translated(before, self._now), gained),
        ):
            rules, owners = self._all_rules(side)
            both = {rule for rule, _values in rules.matching(others)}
            for rule, values in rules.matching(facts):
                effect = rule["effect"].text
                if rule not in both and (effect == ALLOW) == (side is now):
                    words = {"effect": code(effect), "values": codes(values)}
                    yield message.format(**words, policy=code(owners[rule]), provider=code(new))
        if "unknown" in after["trustLevels"] - before["trustLevels"]:
            for owner in filter(_allows_by_default, now.project.of_kind("Policy")):
                message = _("The default `allow` of {policy} now bears on {provider}.")
                yield message.format(policy=code(owner), provider=code(new))


def _facts(side: Side, provider: Document) -> Facts:
    """With the levels that its Trusts state. A change in its source has an entry of its own."""
    chain = side.provision(provider).chain
    levels = {_stated_level(side, trust) for trust in side.provision(provider).trusts}
    if chain[-1].kind == "Adapter" and not side.provision(chain[-1]).trusts:
        levels.add("unknown")
    values = provider.as_provider.offered, set(side.provision(provider).side_effects), levels
    return dict(zip(CONDITIONS, values, strict=True))


def _stated_level(side: Side, trust: Document) -> str:
    """The review of another generation counts for nothing."""
    reference = trust.spec["subjectRef"]
    is_void = "generation" in reference and not follow(side.project, reference)
    return "unknown" if is_void else trust.spec["level"].text


def _rules(document: Document, effects: tuple[str, ...]) -> PolicyRules:
    return PolicyRules(rule for rule in rules_of(document).rules if rule["effect"].text in effects)


def _translated(facts: Facts, capabilities: dict[str, str]) -> Facts:
    return {**facts, _CAPABILITIES: {capabilities.get(c, c) for c in facts[_CAPABILITIES]}}


def _uncovered(rule: Node, others: PolicyRules, capabilities: dict[str, str]) -> list[str]:
    """The values of a rule's cases that no other matches. A case has one for each condition."""
    conditions = rule["when"].fields
    found: dict[str, None] = {}
    for case in product(*(values.items for values in conditions.values())):
        texts = (capabilities.get(value.text, value.text) for value in case)
        if not any(others.matching({k: {text} for k, text in zip(conditions, texts, strict=True)})):
            found |= dict.fromkeys(value.text for value in case)
    return list(found)
