"""Which cases a Policy's rules cover, so that two sets of rules can be compared by meaning.

The protocol gives rules no precedence. A restriction holds as long as some rule states it.
"""

from collections.abc import Iterable
from itertools import product

from huoban_lsp.model.document import Document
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


def rules_of(policies: Iterable[Document]) -> list[Node]:
    return [rule for policy in policies for rule in policy.as_policy.rules]


def cases(rule: Node) -> list[Case]:
    conditions = rule["when"].fields
    combinations = product(*(listed.items for listed in conditions.values()))
    return [dict(zip(conditions, values, strict=True)) for values in combinations]


def covers(rule: Node, case: Case) -> bool:
    conditions = rule.data["when"].items()
    return all(key in case and case[key].data in listed for key, listed in conditions)


def uncovered(rule: Node, others: list[Node]) -> list[Case]:
    """The cases of a rule that none of the others has."""
    if any(other.data["when"] == rule.data["when"] for other in others):
        return []
    return [case for case in cases(rule) if not any(covers(other, case) for other in others)]


def lost_cases(rule: Node, now: list[Node]) -> list[Case]:
    """Of a restriction: the cases that no rule holds as strictly now."""
    least = strictness(rule["effect"])
    strict = [other for other in now if strictness(other["effect"]) >= least]
    return uncovered(rule, strict) if restricts(rule["effect"]) else []


def shares_a_value(rule: Node, case: Case) -> bool:
    conditions = rule.data["when"]
    return any(value.data in conditions.get(key, ()) for key, value in case.items())


def values_of(found: list[Case]) -> list[Node]:
    return list(dict.fromkeys(value for case in found for value in case.values()))
