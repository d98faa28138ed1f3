"""Compares the two plans of a Flow or a Run, to say how a change that needs review widens it."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from huoban_lsp.i18n import _, sentences
from huoban_lsp.project.document import Document, Place
from huoban_lsp.project.views import Need
from huoban_lsp.protocol import policy
from huoban_lsp.protocol.plan import Plan
from huoban_lsp.protocol.powers import declared_powers, gained, merged
from huoban_lsp.protocol.steps import Datum
from huoban_lsp.review import widenings
from huoban_lsp.review.differences import Difference, Ledger
from huoban_lsp.wording import code, codes

_OUTWARD = {"sendMessage", "publishRemote"}
# The sentences of one change soon repeat, so only its nearest Flows and Runs are asked.
_MOST_PLANS = 20

# Each sentence, with the places whose change may have brought it about, the likeliest first.
_Widenings = Iterator[tuple[str, list[Place]]]


class _Work(NamedTuple):
    """A provider that may serve a stage or a handler, after `waits` required checkpoints."""

    need: Need
    provider: Document
    effects: list[str]
    waits: int
    places: list[Place]


def explain_widenings(ledger: Ledger) -> Iterator[None]:
    """Adds each sentence to the entry of the change that caused it, a plan at each step."""
    pairing, side = ledger.pairing, ledger.pairing.new
    subjects: dict[Document, None] = {}
    for document, entries in ledger.entries.items():
        if document.kind not in ("Trust", "Policy") and any(e.is_risk for e in entries):
            users = [*side.dependents(document), *side.flows_needing(document)]
            plans = (user for user in users if user.kind == "Flow" or side.is_live_run(user))
            subjects |= dict.fromkeys(islice(filter(pairing.before.get, plans), _MOST_PLANS))
    for subject in subjects:
        yield
        old, new = pairing.old.plan(pairing.before[subject]), side.plan(subject)
        if not (old.flow and new.flow):
            continue
        whole = [Place(document, document.root) for document in (subject, new.flow)]
        for find in _ahead_of_checkpoints, _other_objects, _outward_data:
            for sentence, places in find(ledger, old, new):
                if sentence and (entry := next(_entries_at(ledger, places + whole), None)):
                    entry.widen(sentence)


def _entries_at(ledger: Ledger, places: list[Place]) -> Iterator[Difference]:
    for document, node in places:
        for entry in ledger.entries.get(document, ()):
            if entry.is_risk and entry.node.start < node.end and node.start < entry.node.end:
                yield entry


def _work(plan: Plan) -> Iterator[_Work]:
    steps, flow = plan.steps, plan.flow or plan.subject
    positions = sorted(steps.position(pause) for pause in steps.pauses if pause.is_required)
    for need in (*steps.stages, *steps.handlers):
        waits = bisect_left(positions, steps.position(need))
        named = [assignment.place for assignment in plan.assignments_of(need)]
        for provider in plan.providers_of(need):
            chain = plan.provision(provider).chain
            places = [Place(flow, need.node), *named, *(Place(link, link.spec) for link in chain)]
            yield _Work(need, provider, plan.provision(provider).side_effects, waits, places)


def _ahead_of_checkpoints(ledger: Ledger, old: Plan, new: Plan) -> _Widenings:
    """Finds side effects that now happen after fewer required checkpoints than before."""
    before: dict[object, int] = {}
    for work in _work(old):
        for effect in work.effects:
            before[work.need.is_handler, work.need.id, effect] = work.waits
            before[effect] = min(work.waits, before.get(effect, work.waits))
    sooner: dict[int, dict[str, list[Place]]] = {}
    for need, _provider, effects, waits, places in _work(new):
        for effect in effects:
            if waits < before.get((need.is_handler, need.id, effect), before.get(effect, 0)):
                sooner.setdefault(waits, {}).setdefault(effect, places)
    flow = new.flow or new.subject
    pauses = sorted((p for p in new.steps.pauses if p.is_required), key=new.steps.position)
    for waits, found in sooner.items():
        message, where = _("A required checkpoint no longer holds back {effects}."), ""
        if waits < len(pauses) and (stage := pauses[waits].stage):
            message = _("{effects} can now happen ahead of the required checkpoint {where}.")
            where = _("before {stage}") if pauses[waits].side == "before" else _("after {stage}")
            where = where.format(stage=ledger.quoted(flow, [stage.id]))
        places = [*next(iter(found.values())), Place(flow, flow.spec["checkpoints"])]
        yield message.format(effects=codes(sorted(found)), where=where), places


def _other_objects(ledger: Ledger, old: Plan, new: Plan) -> _Widenings:
    """What the plan gains by naming other objects. An object's own gains are in its entry."""
    pairing, served = ledger.pairing, dict[tuple[bool, str], list[Document]]()
    for need, provider, *_rest in _work(old):
        served.setdefault((need.is_handler, need.id), []).extend(old.provision(provider).chain)
    everything = old.documents
    sources = [(profile, everything, [place]) for profile, place in new.profiles]
    for need, provider, _effects, _waits, places in _work(new):
        if provider not in new.candidates_for(need):
            former = served.get((need.is_handler, need.id), everything)
            sources += ((link, former, places) for link in new.provision(provider).chain)
    for source, former, places in sources:
        if pairing.before.get(source) not in former:
            powers = gained(merged(map(declared_powers, former)), declared_powers(source))
            message = _("Gains {powers} through {object}.") if powers else ""
            yield message.format(powers=ledger.phrase(powers), object=code(source)), places
    before, after = policy.cited_objects(old.policies), policy.cited_objects(new.policies)
    for cited in before:
        if pairing.now.get(cited) not in (None, *after):
            yield widenings.lost_policy(ledger, cited), []
    for cited, place in new.policies:
        if pairing.before.get(cited) not in before:
            yield widenings.new_policy(ledger, cited), [place]


def _outward_data(ledger: Ledger, old: Plan, new: Plan) -> _Widenings:
    """Data is known by its name, so nothing is said of a Flow in which something was renamed."""
    if any(symbol.owner is old.flow for symbol in ledger.pairing.renames):
        return
    before = _outlets(old)
    for provider, work in _outlets(new).items():
        former = before.get(ledger.pairing.before.get(provider, provider), [])
        had = old.steps.data_reaching(each.need for each in former)
        if data := new.steps.data_reaching(each.need for each in work) - had:
            message = _("{data} can now reach {provider}, which has {effects}.").format(
                data=ledger.quoted(new.subject, sorted(map(str, data))),
                provider=code(provider),
                effects=codes(sorted(_OUTWARD.intersection(work[0].effects))),
            )
            if unseen := _past_the_checkpoints(new, work, data):
                warning = _("No required checkpoint comes between it and {data}.")
                unseen_data = ledger.quoted(new.subject, sorted(map(str, unseen)))
                message = sentences(message, warning.format(data=unseen_data))
            yield message, [place for each in work for place in each.places]


def _past_the_checkpoints(plan: Plan, outlets: list[_Work], data: set[Datum]) -> set[Datum]:
    """The data that is made after the last required checkpoint ahead of a stage that gets it."""
    steps, found = plan.steps, set[Datum]()
    pauses = sorted(steps.position(pause) for pause in steps.pauses if pause.is_required)
    for outlet in outlets:
        if outlet.waits and not outlet.need.is_handler:
            for datum in data & steps.data_reaching([outlet.need]):
                maker = datum.stage and steps.stage(datum.stage)
                if maker and steps.position(maker) > pauses[outlet.waits - 1]:
                    found.add(datum)
    return found


def _outlets(plan: Plan) -> dict[Document, list[_Work]]:
    """The providers that send or publish, each with its work."""
    found: dict[Document, list[_Work]] = {}
    for work in _work(plan):
        if not _OUTWARD.isdisjoint(work.effects):
            found.setdefault(work.provider, []).append(work)
    return found
