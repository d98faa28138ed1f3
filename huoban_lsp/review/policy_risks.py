"""Policies that restrict less than they did, for each Flow, Run and provider that they bear on.

A rule that moves to another Policy of the same Run, or a reference that another one repeats, is
no loss. A Policy that bears on nothing here is judged by itself: another project may borrow it.
"""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import NamedTuple

from huoban_lsp.i18n import _, join
from huoban_lsp.project.document import PROVIDER_KEYS, Document, Place
from huoban_lsp.protocol import policy
from huoban_lsp.protocol.policy import Citation, cited_objects
from huoban_lsp.protocol.reach import Provision, Reach
from huoban_lsp.review import policy_cover as cover
from huoban_lsp.review.differences import Ledger, place_in
from huoban_lsp.review.policy_cover import ALLOW, Case
from huoban_lsp.syntax.tree import Node
from huoban_lsp.wording import code

_DEFAULT = "defaults", "unknownSideEffect"


class _Setting(NamedTuple):
    """The Policies that bear on something, before and after.

    `dropped` has, for each old object that brought some in and no longer does, the place to blame.
    """

    old: list[Citation]
    new: list[Citation]
    dropped: dict[Document, Place]
    holder: Document | None = None


_Policies = tuple[Document, ...]
_RegimeOf = Callable[[_Policies], cover.Regime]


class _LostRule(NamedTuple):
    """`weaker` is a new rule that has all the lost cases, and `narrower` one that kept some."""

    rule: Node
    cases: list[Case]
    weaker: Node | None
    narrower: Node | None


def _lost_rules(
    regime: _RegimeOf, old: Document, new: Document | None, policies: _Policies
) -> list[_LostRule]:
    """The rules of a Policy, now `new`, that these Policies no longer hold in full."""
    known = {(rule["effect"].text, cover.conditions_of(rule)) for rule in old.as_policy.rules}
    fresh = [
        rule
        for rule in (new.as_policy.rules if new else ())
        if (rule["effect"].text, cover.conditions_of(rule)) not in known
    ]
    any_fresh, now = cover.RuleSet(fresh), regime(policies)
    fresh_with = cache(lambda effect: cover.RuleSet(r for r in fresh if r["effect"].text == effect))
    found: list[_LostRule] = []
    for rule in old.as_policy.rules:
        if lost := now.lost_cases(rule):
            alone = ((other, cover.RuleSet([other])) for other in any_fresh.covering(lost[0]))
            weaker = (other for other, it in alone if all(any(it.covering(c)) for c in lost))
            narrower = fresh_with(rule["effect"].text).first_sharing_a_value(cover.cases(rule))
            found.append(_LostRule(rule, lost, next(weaker, None), narrower))
    return found


def _new_allowances(
    regime: _RegimeOf, new: Document, policies: _Policies, *, is_kept: bool
) -> list[tuple[Node, list[Case]]]:
    """The `allow` rules of a Policy, with the cases of each that these Policies did not allow."""
    before, allowing = regime(policies), new.as_policy.with_effect(ALLOW).rules
    found: list[tuple[Node, list[Case]]] = []
    for rule in allowing:
        cases = before.allowing.uncovered(rule)
        if not is_kept and len(allowing) < len(new.as_policy.rules):
            cases = [case for case in cases if before.restricting.first_sharing_a_value([case])]
        found += [(rule, cases)] if cases else []
    return found


class PolicyRisks:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._sides = ledger, ledger.sides
        self._judged: set[Document] = set()
        self._weakened: set[Node] = set()
        # Many Runs are under the same Policies, so each of these is worked out once.
        self._regime = cache(cover.Regime)
        self._lost_rules = cache(partial(_lost_rules, self._regime))
        self._new_allowances = cache(partial(_new_allowances, self._regime))

    def of_reach(self, old: Reach, new: Reach) -> None:
        sides, holder = self._sides, new.subject
        kept = set(new.documents)
        dropped: dict[Document, Place] = {}
        if old.flow and sides.now(old.flow) not in kept:
            dropped[old.flow] = place_in(holder, "flowRef")
        for profile, (owner, _reference) in old.profiles:
            if sides.now(profile) not in kept:
                cited_by = place_in(sides.now(owner) or holder, "profileRefs")
                dropped[profile] = dropped.get(owner, cited_by)
        self._judged.update(citation.target for citation in old.profiles)
        self._judge(_Setting(old.policies, new.policies, dropped, holder))
        provisions = {provision.provider: provision for provision in new.provisions}
        for before in old.provisions:
            if (provider := sides.now(before.provider)) and provider in provisions:
                self._of_provider(before, provisions[provider], old.policies, new.policies, holder)

    def of_rebinding(
        self,
        old: list[Provision],
        new: Provision,
        shared_policies: list[Citation],
        at: Place,
        holder: Document | None,
    ) -> None:
        """What the Trusts of all the former providers restricted, and the new one can do."""
        now = self._regime(tuple(cited_objects(shared_policies + new.policies)))
        shared = set.intersection(*({c.target for c in provision.policies} for provision in old))
        for lost in filter(shared.__contains__, cited_objects(old[0].policies)):
            matches = policy.matches(
                self._sides.new.project, [lost], new.provider, any_generation=True
            )
            rules = [m.rule for m in matches if m.policy is lost and now.lost_cases(m.rule)]
            if rules:
                message = _("{provider} is not under {policy}, which has {rules}.").format(
                    provider=code(new.provider), policy=code(lost), rules=self._listed(lost, rules)
                )
                self._ledger.risk(at, message, holder=holder)

    def of_the_rest(self) -> Iterator[None]:
        """Call this last, for what no Flow or Run has answered for."""
        sides = self._sides
        for old, new in sides.pairs:
            if not (old and new) or old in self._judged:
                continue
            yield
            is_about_a_provider = old.spec["subjectRef"]["kind"].text in PROVIDER_KEYS.values()
            if old.kind in PROVIDER_KEYS.values():
                self._of_provider(sides.old.provision(old), sides.new.provision(new), [], [], None)
            elif old.kind in ("Profile", "Registry", "Trust") and not is_about_a_provider:
                cited = sides.old.policies_named_by([old]), sides.new.policies_named_by([new])
                self._judge(_Setting(*cited, {}))
        users = (old for old, _new in sides.changed if old and old.kind in ("Flow", "Run"))
        used = {document for user in users for document in sides.old.reach(user).documents}
        added = [new for old, new in sides.changed if new and not old and new.kind == "Policy"]
        for old, new in sides.changed:
            if old and old.kind == "Policy" and old not in self._judged:
                if new:
                    self._judge(_Setting([_itself(old)], [_itself(new)], {}))
                elif old not in used:
                    self._losses(_Setting([_itself(old)], list(map(_itself, added)), {}))

    def _of_provider(
        self,
        old: Provision,
        new: Provision,
        old_shared: list[Citation],
        new_shared: list[Citation],
        holder: Document | None,
    ) -> None:
        sides = self._sides
        self._judged.add(old.provider)
        dropped: dict[Document, Place] = {}
        # A Skill that sheds its Adapter loses only the rules that it still matches by itself.
        links = old.chain[: len(new.chain)]
        if len(links) < len(old.chain) and "adapterRef" not in new.provider.spec:
            self.of_rebinding([old], new, new_shared, place_in(new.provider), holder)
        for link, now in zip(links, new.chain, strict=False):
            is_same = sides.now(link) is now
            place = place_in(now, "trustRef") if is_same else place_in(new.provider, "adapterRef")
            for trust in sides.old.trusts([link]):
                if sides.now(trust) not in new.trusts:
                    dropped[trust] = place if sides.now(trust) else Place(trust, trust.name_node)
        cited = sides.old.policies_named_by(sides.old.trusts(links))
        if cited or new.policies:
            self._losses(_Setting(cited, new.policies + new_shared, dropped, holder))
            self._allowances(_Setting(cited + old_shared, new.policies, dropped, holder))

    def _judge(self, setting: _Setting) -> None:
        self._losses(setting)
        self._allowances(setting)

    def _losses(self, setting: _Setting) -> None:
        sides, ledger, holder = self._sides, self._ledger, setting.holder
        policies = tuple(cited_objects(setting.new))
        kept = set(policies)
        for old, (owner, reference) in setting.old:
            self._judged.add(old)
            new = sides.now(old)
            if new and new in kept:
                if sides.is_changed(old):
                    self._edited(old, new, policies, holder)
            elif lost := self._lost_with(old, policies):
                if new is None:
                    message = _("This Policy is gone, and with it {rules}.").format(rules=lost)
                    ledger.risk(Place(old, old.name_node), message, holder=holder)
                    continue
                place = setting.dropped.get(owner)
                key = "trustPolicyRef" if owner.kind == "Registry" else "policyRefs"
                place = place or place_in(sides.now(owner) or owner, key)
                message = _("No longer brings in {policy}, which has {rules}.")
                message = message.format(policy=code(new), rules=lost)
                ledger.risk(place, message, Place(owner, reference), holder=holder)

    def _lost_with(self, old: Document, policies: _Policies) -> str:
        lost = [found.rule for found in self._lost_rules(old, None, policies)]
        parts = [self._listed(old, lost)] if lost else []
        default = cover.default_of(old)
        strictest = max((cover.strictness(cover.default_of(p)) for p in policies), default=0)
        if cover.restricts(default) and cover.strictness(default) > strictest:
            parts.append(_("the default {effect}").format(effect=code(default.text)))
        return join(parts)

    def _listed(self, owner: Document, rules: list[Node]) -> str:
        return join(
            _("{effect} on {values}").format(
                effect=code(rule["effect"].text), values=self._quoted(owner, cover.cases(rule))
            )
            for rule in rules
        )

    def _quoted(self, owner: Document, cases: list[Case]) -> str:
        return self._ledger.quoted(owner, cover.values_of(cases))

    def _edited(
        self, old: Document, new: Document, policies: _Policies, holder: Document | None
    ) -> None:
        for lost in self._lost_rules(old, new, policies):
            self._lost_rule(old, new, lost, holder)
        was, default = cover.default_of(old), cover.default_of(new)
        if cover.strictness(default) < cover.strictness(was):
            others = [cover.strictness(cover.default_of(other)) for other in policies]
            if default or max(others) < cover.strictness(was):
                message = _("The default for an unknown side effect goes from {old} to {new}.")
                before, after = (code(n.text) if n else _("none") for n in (was, default))
                about = Place(old, was), Place(new, default)
                message = message.format(old=before, new=after)
                self._ledger.risk(place_in(new, *_DEFAULT), message, *about, holder=holder)

    def _lost_rule(
        self,
        old: Document,
        new: Document,
        lost_rule: _LostRule,
        holder: Document | None,
    ) -> None:
        rule, lost, weaker, narrower = lost_rule
        place = Place(new, weaker or narrower or new.spec["rules"])
        if weaker:
            if not cover.RuleSet([rule]).uncovered(weaker):
                self._weakened.add(weaker)
            message = _("The {effect} rule on {values} is weakened to {weaker}.")
        elif narrower:
            message = _("A {effect} rule is narrowed, and no longer covers all of {values}.")
        else:
            message = _("The {effect} rule on {values} is removed.")
        message = message.format(
            effect=code(rule["effect"].text),
            values=self._quoted(old, lost),
            weaker=code(place.node["effect"].text),
        )
        about = [Place(old, rule), *([place] if weaker or narrower else [])]
        self._ledger.risk(place, message, *about, holder=holder)

    def _allowances(self, setting: _Setting) -> None:
        """A Policy that is new here and also restricts is a tightening, unless it contradicts."""
        sides, ledger = self._sides, self._ledger
        policies = tuple(cited_objects(setting.old))
        kept = set(policies)
        was_strict = any(cover.restricts(cover.default_of(old)) for old in policies)
        for new, cited_at in setting.new:
            is_kept = sides.before(new) in kept
            if is_kept and not sides.is_changed(new):
                continue
            for rule, found in self._new_allowances(new, policies, is_kept=is_kept):
                if rule not in self._weakened:
                    message = _("A new `allow` rule covers {values}.")
                    if not is_kept:
                        message = _("Brings in {policy}, which has `allow` on {values}.")
                    message = message.format(policy=code(new), values=self._quoted(new, found))
                    place = Place(new, rule) if is_kept else cited_at
                    ledger.risk(place, message, place, holder=setting.holder)
            if not is_kept and was_strict and cover.default_of(new).text == ALLOW:
                message = _("Brings in {policy}, whose default is `allow`.").format(
                    policy=code(new)
                )
                ledger.risk(cited_at, message, cited_at, holder=setting.holder)


def _itself(document: Document) -> Citation:
    return Citation(document, Place(document, document.name_node))
