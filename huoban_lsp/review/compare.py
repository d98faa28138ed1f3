"""Compares one project with itself as it was: the risks, then every other change."""

from collections.abc import Iterator

from huoban_lsp.i18n import _, join, sentences
from huoban_lsp.project.document import PROVIDER_KEYS, Document, Place
from huoban_lsp.protocol.powers import Powers, gained, merged
from huoban_lsp.review import power_risks, trust_risks
from huoban_lsp.review.differences import Ledger, place_in
from huoban_lsp.review.field_changes import note_field_changes
from huoban_lsp.review.gate_risks import lost_gates
from huoban_lsp.review.policy_risks import PolicyRisks
from huoban_lsp.review.source_risks import WrappedSources


def compare(ledger: Ledger, sources: WrappedSources) -> Iterator[None]:
    """Fills the ledger, an object at each step."""
    sides = ledger.sides
    if sides.changed:
        yield from sides.index_runs()
    for old, new in sides.pairs:
        if old and new and new.kind in ("Adapter", "Trust"):
            yield from sources.compare(old, new)
    if not sides.changed:
        return
    for old, new in sides.changed:
        if old and new:
            _edited(ledger, old, new)
            yield
    yield from _reaches(ledger)
    for old, new in sides.pairs:
        if new:
            trust_risks.exchanged_trusts(ledger, old, new)
            yield
    yield from _new_runs(ledger)
    yield from _plain_changes(ledger)


def _edited(ledger: Ledger, old: Document, new: Document) -> None:
    if not new.as_run.is_finished:
        power_risks.declared_gains(ledger, old, new)
    if new.kind in PROVIDER_KEYS.values():
        power_risks.edited_provider(ledger, old, new)
    elif new.kind == "Trust":
        trust_risks.edited_trust(ledger, old, new)
    elif new.kind == "Flow":
        for message, was, now, key in lost_gates(ledger, old, new):
            place = Place(new, now) if now else place_in(new, key)
            about = [Place(new, now)] if now else [Place(old, was)]
            ledger.risk(place, message, *about)
    elif _executes(ledger, new) and (old.as_run.mode != "execute" or old.as_run.is_finished):
        mode = new.spec["mode"]
        about = [Place(old, old.spec["mode"]), Place(new, mode)]
        message = sentences(_("This Run now executes."), _abilities(ledger, new))
        ledger.risk(place_in(new, "mode"), message, *about)


def _executes(ledger: Ledger, run: Document) -> bool:
    return ledger.sides.is_live_run(run, ledger.sides.new) and run.as_run.mode == "execute"


def _abilities(ledger: Ledger, document: Document) -> str:
    survey = ledger.sides.new
    has_reach = document.kind in ("Flow", "Run")
    powers = survey.reach(document).powers if has_reach else survey.provision(document).powers
    phrases = ledger.phrases(powers)
    return _("It has {powers}.").format(powers=join(phrases)) if phrases else ""


def _reaches(ledger: Ledger) -> Iterator[None]:
    sides, policies = ledger.sides, PolicyRisks(ledger)
    for old, new in sides.reaches():
        yield
        if not sides.is_touched(old, new):
            continue
        power_risks.reach_gains(ledger, policies, old, new)
        # A Run whose Flow is gone can do nothing, with its Policies or without them.
        if new.flow:
            policies.of_reach(old, new)
        if old.flow and new.flow and sides.now(old.flow) is not new.flow:
            for lost in lost_gates(ledger, old.flow, new.flow):
                message = sentences(_("This Run has another Flow."), lost.message)
                ledger.risk(place_in(new.subject, "flowRef"), message)
    yield from policies.of_the_rest()


def _new_runs(ledger: Ledger) -> Iterator[None]:
    """One that does not execute is a risk only for what no Run could do before."""
    sides = ledger.sides
    could: Powers | None = None
    for old, run in sides.changed:
        if old or not (run and sides.is_live_run(run, sides.new)):
            continue
        yield
        place = Place(run, run.name_node)
        if run.as_run.mode == "execute":
            ledger.risk(place, sentences(_("A new Run that executes."), _abilities(ledger, run)))
            continue
        if could is None:
            runs = (document for document in sides.old_objects if document.kind == "Run")
            could = merged(sides.old.reach(before).powers for before in runs)
        for phrase in ledger.phrases(gained(could, sides.new.reach(run).powers)):
            ledger.risk(place, _("A new Run, and the first with {powers}.").format(powers=phrase))


def _plain_changes(ledger: Ledger) -> Iterator[None]:
    for old, new in ledger.sides.changed:
        if new and not old and new.kind == "Registry":
            power_risks.declared_gains(ledger, None, new)
    at_risk = {difference.subject for difference in ledger.differences}
    for old, new in ledger.sides.changed:
        yield
        if old and new:
            note_field_changes(ledger, old, new)
        elif new and str(new) not in at_risk:
            abilities = "" if new.as_run.is_finished else _abilities(ledger, new)
            ledger.note(Place(new, new.name_node), sentences(_("Added."), abilities))
        elif old and str(old) not in at_risk:
            ledger.note(Place(old, old.name_node), _("Removed."))
