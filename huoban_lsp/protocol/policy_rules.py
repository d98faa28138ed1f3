"""An index of Policy rules, which finds those that match without trying them all."""

from collections.abc import Iterable, Iterator, Mapping, Set
from heapq import merge
from itertools import groupby

from huoban_lsp.project.document import Document
from huoban_lsp.schema.shape import definition
from huoban_lsp.syntax.tree import Node

# For some of the keys of a rule's `when`, the values that hold.
Facts = Mapping[str, Set[str]]


class PolicyRules:
    """The rules must fit their schema."""

    def __init__(self, rules: Iterable[Node]) -> None:
        self.rules = list(rules)
        # For each rule and each key of its `when`, the position of every value.
        self._conditions: list[dict[str, dict[str, int]]] = []
        # Each rule is indexed by one condition: capabilities if it has them, since they vary most.
        self._numbers: dict[str, dict[str, list[int]]] = {}
        self._unconditional: list[int] = []
        for number, rule in enumerate(self.rules):
            when = rule.data["when"]
            self._conditions.append({k: {v: i for i, v in enumerate(when[k])} for k in when})
            if not when:
                self._unconditional.append(number)
                continue
            key = "capabilities" if "capabilities" in when else next(iter(when))
            for value in when[key]:
                self._numbers.setdefault(key, {}).setdefault(value, []).append(number)

    def matching(self, facts: Facts) -> Iterator[tuple[Node, list[str]]]:
        """Each rule whose conditions all hold, in order, with the values that matched."""
        likely = [
            numbers[value]
            for key, numbers in self._numbers.items()
            for value in _shared(numbers, facts.get(key, set()))
        ]
        for number, _repeats in groupby(merge(self._unconditional, *likely)):
            shared = [
                sorted(_shared(listed, facts.get(key, set())), key=listed.__getitem__)
                for key, listed in self._conditions[number].items()
            ]
            if all(shared):
                yield self.rules[number], [value for values in shared for value in values]


def rules_of(policy: Document, effect: str = "") -> PolicyRules:
    """The rules with this effect, or all of them. One that cannot be read whole is left out."""

    def index() -> PolicyRules:
        fits = definition("PolicyRule").accepts
        rules = (rule for rule in policy.spec["rules"] if effect in ("", rule["effect"].text))
        return PolicyRules(rule for rule in rules if fits(rule.data) and policy.is_sound(rule))

    return policy.derived((rules_of, effect), index)


def pooled_rules(
    policies: list[Document], effect: str = ""
) -> tuple[PolicyRules, dict[Node, Document]]:
    """One index of all their rules, and the Policy of each rule."""
    owners = {rule: policy for policy in policies for rule in rules_of(policy, effect).rules}
    return PolicyRules(owners), owners


def _shared(listed: Mapping[str, object], values: Set[str]) -> list[str]:
    """Either may be long, so this goes through the shorter."""
    shorter, longer = (listed, values) if len(listed) < len(values) else (values, listed)
    return [value for value in shorter if value in longer]
