"""Compares the two plans of a Flow or a Run, to say how a change that needs review widens it."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from huoban_lsp.i18n import _, join
from huoban_lsp.project import names
from huoban_lsp.project.document import Document, Place
from huoban_lsp.project.resolve import Symbol
from huoban_lsp.project.views import Need
from huoban_lsp.protocol import policy
from huoban_lsp.protocol.plan import Plan
from huoban_lsp.protocol.powers import Powers, declared_powers, gained, merged
from huoban_lsp.protocol.steps import Datum, Pause
from huoban_lsp.review import widenings
from huoban_lsp.review.differences import DiffVerdict, Ledger, LedgerEntry
from huoban_lsp.review.sides import Side
from huoban_lsp.wording import code, codes

_SHAPE_A_PLAN = ("Flow", "Run", "Profile", "Skill", "Adapter")
_OUTWARD = ("sendMessage", "publishRemote")
# The sentences of one change soon repeat, so only its nearest Flows and Runs are asked.
_MOST_PLANS = 20


class _Widening(NamedTuple):
    """`causes` are the places whose change may have brought it about, the likeliest first."""

    sentence: str
    causes: list[Place]


def explain_widenings(ledger: Ledger) -> Iterator[None]:
    """Adds each sentence to the entry of the change that caused it, a plan at each step."""
    pairing, side = ledger.pairing, ledger.pairing.new
    subjects: dict[Document, None] = {}
    for document in ledger.entries:
        if document.kind in _SHAPE_A_PLAN and _open_entries(ledger, document):
            users = [*side.dependents(document), *side.flows_needing(document)]
            plans = (user for user in users if user.kind == "Flow" or side.is_live_run(user))
            subjects |= dict.fromkeys(islice(filter(pairing.before.get, plans), _MOST_PLANS))
    for subject in subjects:
        yield
        old, new = pairing.old.plan(pairing.before[subject]), side.plan(subject)
        if old.flow and new.flow:
            for widening in _PlanComparison(ledger, old, new, new.flow).widenings():
                if entry := _cause(ledger, widening.causes, [subject, new.flow]):
                    entry.widen(widening.sentence)


def _open_entries(ledger: Ledger, document: Document) -> list[LedgerEntry]:
    return [e for e in ledger.entries.get(document, ()) if e.verdict is not DiffVerdict.HARMLESS]


def _cause(ledger: Ledger, causes: list[Place], others: list[Document]) -> LedgerEntry | None:
    """The entry that wrote one of these places, or else the first of these documents."""
    for document, node in causes:
        for entry in _open_entries(ledger, document):
            if entry.added.start < node.end and node.start < entry.added.end:
                return entry
    documents = [*others, *(place.document for place in causes)]
    return next((entry for d in documents for entry in _open_entries(ledger, d)), None)


class _PlanComparison:
    def __init__(self, ledger: Ledger, old: Plan, new: Plan, flow: Document) -> None:
        self._ledger, self._pairing = ledger, ledger.pairing
        self._old, self._new, self._flow = old, new, flow

    def widenings(self) -> Iterator[_Widening]:
        yield from self._ahead_of_checkpoints()
        yield from self._gained_powers()
        yield from self._outward_data()
        yield from self._other_policies()

    def _ahead_of_checkpoints(self) -> Iterator[_Widening]:
        """Work is measured against itself or, if it is new, against the first with its effect."""
        before: dict[object, int] = {}
        for need, _provider, effect, waits in _waits(self._pairing.old, self._old):
            before[need.is_handler, self._id_now(need), effect] = waits
            before[effect] = min(waits, before.get(effect, waits))
        found: dict[int, tuple[dict[str, None], list[Place]]] = {}
        for need, provider, effect, waits in _waits(self._pairing.new, self._new):
            if waits < before.get((need.is_handler, need.id, effect), before.get(effect, 0)):
                effects, causes = found.setdefault(waits, ({}, []))
                effects[effect] = None
                causes += self._causes(need, provider)
        pauses = _required_pauses(self._new)
        for waits, (effects, causes) in found.items():
            message, where = _("A required checkpoint no longer holds back {effects}."), ""
            if waits < len(pauses):
                message = _("{effects} can now happen ahead of the required checkpoint {where}.")
                where = widenings.where(self._ledger, self._flow, pauses[waits].node)
                causes.append(Place(self._flow, pauses[waits].node))
            yield _Widening(message.format(effects=codes(sorted(effects)), where=where), causes)

    def _gained_powers(self) -> Iterator[_Widening]:
        """What comes of naming other objects. What an object gains itself is in its own entry."""
        pairing, old, new = self._pairing, self._old, self._new
        former = {
            (n.is_handler, self._id_now(n)): n for n in (*old.steps.stages, *old.steps.handlers)
        }
        had = old.powers
        for need in (*new.steps.stages, *new.steps.handlers):
            same = former.get((need.is_handler, need.id))
            providers = [a.provider for a in old.assignments_of(same) if a.provider] if same else []
            chains = [link for p in providers for link in pairing.old.provision(p).chain]
            could = merged(map(declared_powers, chains)) if same else had
            for provider in filter(None, (a.provider for a in new.assignments_of(need))):
                for link in pairing.new.provision(provider).chain:
                    if pairing.before.get(link) not in chains:
                        yield from self._gain(could, link, self._causes(need, provider))
        kept = {pairing.now.get(citation.target) for citation in old.profiles}
        for profile, place in new.profiles:
            yield from () if profile in kept else self._gain(had, profile, [place])

    def _gain(self, had: Powers, source: Document, causes: list[Place]) -> Iterator[_Widening]:
        if phrases := self._ledger.phrases(gained(had, declared_powers(source))):
            message = _("Gains {powers} through {object}.")
            yield _Widening(message.format(powers=join(phrases), object=code(source)), causes)

    def _outward_data(self) -> Iterator[_Widening]:
        pairing = self._pairing
        before = {
            pairing.now.get(p): needs for p, needs in _outlets(pairing.old, self._old).items()
        }
        for provider, needs in _outlets(pairing.new, self._new).items():
            had = set(map(self._datum_now, self._old.steps.data_reaching(before.get(provider, ()))))
            if data := self._new.steps.data_reaching(needs) - had:
                effects = _effects(pairing.new, provider)
                message = _("{data} can now reach {provider}, which has {effects}.").format(
                    data=codes(
                        self._ledger.redactor(self._flow).text(d, -1)
                        for d in sorted(map(str, data))
                    ),
                    provider=code(provider),
                    effects=codes(effect for effect in _OUTWARD if effect in effects),
                )
                yield _Widening(
                    message, [c for need in needs for c in self._causes(need, provider)]
                )

    def _other_policies(self) -> Iterator[_Widening]:
        before = {self._pairing.now.get(c.target): c.target for c in self._old.policies}
        after = {citation.target: citation.place for citation in self._new.policies}
        causes = [Place(d, d.spec["profileRefs"]) for d in (self._new.subject, self._flow)]
        for now, was in before.items():
            if now and now not in after and (sentence := widenings.lost_policy(self._ledger, was)):
                yield _Widening(sentence, causes)
        for now, place in after.items():
            if now not in before and (sentence := widenings.allowances(self._ledger, now)):
                yield _Widening(sentence, [place, *causes])

    def _causes(self, need: Need, provider: Document) -> list[Place]:
        named = (a.place for a in self._new.assignments_of(need) if a.provider is provider)
        links = self._pairing.new.provision(provider).chain
        return [Place(self._flow, need.node), *named, *(Place(link, link.spec) for link in links)]

    def _id_now(self, need: Need) -> str:
        sort = names.HANDLER if need.is_handler else names.STAGE
        return self._pairing.name_now(Symbol(sort, need.id, self._old.flow))

    def _datum_now(self, datum: Datum) -> Datum:
        name_now, flow = self._pairing.name_now, self._old.flow
        if datum.stage is None:
            return Datum(name_now(Symbol(names.INPUT, datum.name, flow)))
        output = name_now(Symbol(names.OUTPUT, datum.name, flow, datum.stage))
        return Datum(output, name_now(Symbol(names.STAGE, datum.stage, flow)))


def _effects(side: Side, provider: Document) -> list[str]:
    return policy.side_effects(side.provision(provider).chain)


def _work(plan: Plan) -> Iterable[tuple[Need, Document]]:
    needs = (*plan.steps.stages, *plan.steps.handlers)
    return ((need, provider) for need in needs for provider in plan.providers_of(need))


def _required_pauses(plan: Plan) -> list[Pause]:
    return sorted((p for p in plan.steps.pauses if p.is_required), key=plan.steps.position)


def _waits(side: Side, plan: Plan) -> Iterator[tuple[Need, Document, str, int]]:
    """Each side effect of each piece of work, with the number of required checkpoints before it."""
    positions = list(map(plan.steps.position, _required_pauses(plan)))
    for need, provider in _work(plan):
        waits = bisect_left(positions, plan.steps.position(need))
        yield from ((need, provider, effect, waits) for effect in _effects(side, provider))


def _outlets(side: Side, plan: Plan) -> dict[Document, list[Need]]:
    """The providers that send or publish, each with its work."""
    found: dict[Document, list[Need]] = {}
    for need, provider in _work(plan):
        if not set(_OUTWARD).isdisjoint(_effects(side, provider)):
            found.setdefault(provider, []).append(need)
    return found
