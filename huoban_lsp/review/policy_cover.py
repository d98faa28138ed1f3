"""Which cases a Policy's rules cover, so that two sets of rules can be compared by meaning.

The protocol gives rules no precedence. A restriction holds as long as some rule states it.
"""

from collections.abc import Hashable, Iterable, Iterator
from itertools import product

from huoban_lsp.project.document import Document
from huoban_lsp.project.policy_rules import PolicyRules
from huoban_lsp.syntax.tree import Node

ALLOW = "allow"

# A default that is not stated is up to the runner, which may be stricter than `allow`.
_STRICTNESS = {ALLOW: 0, "": 1, "requireApproval": 2, "deny": 3}

# One value for each of a rule's conditions.
Case = dict[str, Node]


def strictness(effect: Node) -> int:
    return _STRICTNESS[effect.text]


def restricts(effect: Node) -> bool:
    return strictness(effect) > _STRICTNESS[""]


def default_of(policy: Document) -> Node:
    return policy.spec["defaults"]["unknownSideEffect"]


class RuleSet:
    """Some rules, to ask about many cases."""

    def __init__(self, rules: Iterable[Node]) -> None:
        self._index = PolicyRules(rules)
        self._conditions = {conditions_of(rule) for rule in self._index.rules}
        self._first_with: dict[tuple[str, str], Node] = {}
        for rule in self._index.rules:
            for key, listed in rule.data["when"].items():
                for value in listed:
                    self._first_with.setdefault((key, value), rule)
        self._numbers = {rule: number for number, rule in enumerate(self._index.rules)}

    def covering(self, case: Case) -> Iterator[Node]:
        facts = {key: {value.data} for key, value in case.items()}
        return (rule for rule, _values in self._index.matching(facts))

    def uncovered(self, rule: Node) -> list[Case]:
        """The cases of a rule that none of these has."""
        if conditions_of(rule) in self._conditions:
            return []
        return [case for case in cases(rule) if not any(self.covering(case))]

    def first_sharing_a_value(self, found: list[Case]) -> Node | None:
        values = ((key, value.data) for case in found for key, value in case.items())
        sharing = filter(None, map(self._first_with.get, values))
        return min(sharing, key=self._numbers.__getitem__, default=None)


class Regime:
    """The rules of some Policies together."""

    def __init__(self, policies: Iterable[Document]) -> None:
        rules = [rule for policy in policies for rule in policy.as_policy.rules]
        self.allowing = RuleSet(rule for rule in rules if rule["effect"].text == ALLOW)
        self.restricting = RuleSet(rule for rule in rules if rule["effect"].text != ALLOW)
        self._denying = RuleSet(rule for rule in rules if rule["effect"].text == "deny")

    def lost_cases(self, rule: Node) -> list[Case]:
        """Of a restriction: the cases that no rule here holds as strictly."""
        strict = self._denying if rule["effect"].text == "deny" else self.restricting
        return strict.uncovered(rule) if restricts(rule["effect"]) else []


def conditions_of(rule: Node) -> Hashable:
    return frozenset((key, tuple(listed)) for key, listed in rule.data["when"].items())


def cases(rule: Node) -> list[Case]:
    conditions = rule["when"].fields
    combinations = product(*(listed.items for listed in conditions.values()))
    return [dict(zip(conditions, values, strict=True)) for values in combinations]


def values_of(found: list[Case]) -> list[Node]:
    return list(dict.fromkeys(value for case in found for value in case.values()))
