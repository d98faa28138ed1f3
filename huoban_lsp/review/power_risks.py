"""New side effects, credentials and endpoints, and providers that are less confined."""

from collections.abc import Iterator

from huoban_lsp.i18n import _, sentences
from huoban_lsp.project.document import Document, Place
from huoban_lsp.project.views import Need
from huoban_lsp.protocol.powers import Powers, declared_powers, gained, merged
from huoban_lsp.protocol.reach import Assignment, Provision, Reach
from huoban_lsp.review.differences import Ledger, place_in
from huoban_lsp.review.gate_risks import surviving_stages
from huoban_lsp.review.policy_risks import PolicyRisks
from huoban_lsp.review.sides import Sides
from huoban_lsp.review.trust_risks import loosenings, sandbox_of
from huoban_lsp.syntax.tree import Node
from huoban_lsp.wording import code


def declared_gains(ledger: Ledger, old: Document | None, new: Document) -> None:
    """What an object declares itself. A Skill gains nothing that its Adapter already had."""
    before: Powers = {}
    if old:
        before = ledger.sides.old.provision(old).powers
    for power, place in gained(before, declared_powers(new)).items():
        [phrase] = ledger.phrases({power: place})
        ledger.risk(place, _("Gains {powers}.").format(powers=phrase), place)


def edited_provider(ledger: Ledger, old: Document, new: Document) -> None:
    before, after = ledger.sides.old.provision(old), ledger.sides.new.provision(new)
    was = old.spec["checkpoint"]["required"]
    if was.data is True and not after.requires_checkpoint:
        message = _("Its checkpoint is no longer required.")
        ledger.risk(place_in(new, "checkpoint", "required"), message, Place(old, was))
    reference = new.spec["adapterRef"]
    if len(after.chain) == 1:
        if reference and reference["name"].text != old.spec["adapterRef"]["name"].text:
            ledger.risk(Place(new, reference), _unknown("Adapter", reference["name"]))
    elif ledger.sides.before(after.chain[1]) not in before.chain:
        adapter, place = code(after.chain[1]), Place(new, reference)
        for phrase in ledger.phrases(gained(before.powers, declared_powers(after.chain[1]))):
            message = _("Gains {powers} through {object}.").format(powers=phrase, object=adapter)
            ledger.risk(place, message, place)
        for loss in _less_confined([before], after):
            lead = _("Now works through {adapter}.").format(adapter=adapter)
            ledger.risk(place, sentences(lead, loss), place)


def _less_confined(old: list[Provision], new: Provision) -> Iterator[str]:
    """What confined every former provider, and does not confine this one."""
    # A Skill that wraps nothing outside has nothing to put in a sandbox.
    if new.trusts or new.chain[-1].kind == "Adapter":
        now = sandbox_of(new.trusts)
        losses = [dict(loosenings(sandbox_of(provision.trusts), now)) for provision in old]
        yield from (text for key, text in losses[0].items() if all(key in lost for lost in losses))
    if all(before.requires_checkpoint for before in old) and not new.requires_checkpoint:
        yield _("It requires no checkpoint, unlike the provider before.")


def _unknown(kind: str, name: Node) -> str:
    message = _(
        "Now names {object}, which is not in the local registry. What it can do is unknown."
    )
    return message.format(object=code(f"{kind}/{name.text}"))


def reach_gains(ledger: Ledger, policies: PolicyRisks, old: Reach, new: Reach) -> None:
    """What comes of naming other objects. What an object gains is reported on that object."""
    sides, holder = ledger.sides, new.subject
    if new.flow is None:
        name = holder.spec["flowRef"]["name"]
        if name.text != old.subject.spec["flowRef"]["name"].text:
            ledger.risk(Place(holder, name), _unknown("Flow", name), Place(holder, name))
        return
    is_same_flow = sides.before(new.flow) is old.flow

    def blamed(place: Place) -> Place:
        return place if is_same_flow or place.document is holder else place_in(holder, "flowRef")

    old_powers = old.powers
    profiles = {sides.now(citation.target) for citation in old.profiles}
    for profile, place in new.profiles:
        if profile not in profiles:
            for phrase in ledger.phrases(gained(old_powers, declared_powers(profile))):
                message = _("Gains {powers} through {object}.")
                message = message.format(powers=phrase, object=code(profile))
                ledger.risk(blamed(place), message, place, holder=holder)
    flow = new.flow
    key = _successions, old.flow, flow
    for need, same, sharing in sides.new.project.derived(key, lambda: _successions(old.flow, flow)):
        former = [a for before in same for a in old.assignments_of(before)]
        former = former or [a for before in sharing for a in old.assignments_of(before)]
        for assignment in new.assignments_of(need):
            if not _is_unchanged(sides, former, assignment):
                place = blamed(assignment.place)
                _rebinding(ledger, policies, old_powers, new, former, assignment, place)


def _successions(old: Document | None, new: Document) -> list[tuple[Need, list[Need], list[Need]]]:
    """Each stage or handler, with what it was before, and with the former needs of its role.

    Of several that have their providers from the same role, and had so before, there is only one.
    """
    stages = surviving_stages(old, new) if old else {}
    by_id: dict[tuple[bool, str | None], list[Need]] = {}
    by_role: dict[str, list[Need]] = {}
    for need in old.as_flow.needs if old else ():
        id = need.id if need.is_handler else stages.get(need.id)
        by_id.setdefault((need.is_handler, id), []).append(need)
    for need in old.as_flow.distinct_needs if old else ():
        if need.role.text:
            by_role.setdefault(need.role.text, []).append(need)
    found: dict[object, tuple[Need, list[Need], list[Need]]] = {}
    for need in new.as_flow.needs:
        same = by_id.get((need.is_handler, need.id), [])
        key = tuple(each.node["uses"] or each.role.text for each in (need, *same))
        found.setdefault(key, (need, same, by_role.get(need.role.text, [])))
    return list(found.values())


def _is_unchanged(sides: Sides, former: list[Assignment], new: Assignment) -> bool:
    if new.provision is None:
        return any(before.place.node.text == new.place.node.text for before in former)
    was = sides.before(new.provision.provider)
    return any(before.provision and before.provision.provider is was for before in former)


def _rebinding(
    ledger: Ledger,
    policies: PolicyRisks,
    old_powers: Powers,
    new: Reach,
    former: list[Assignment],
    assignment: Assignment,
    place: Place,
) -> None:
    need, named, provision, is_fallback = assignment
    if provision is None:
        kind = "Adapter" if named.node.label.text == "adapterRef" else "Skill"
        ledger.risk(place, _unknown(kind, named.node), named, holder=new.subject)
        return
    assert new.flow
    provisions = [before.provision for before in former if before.provision]
    # A stage or a handler that is new widens the Run only by what the Run could not do before.
    could = merged(before.powers for before in provisions) if provisions else old_powers
    user = _("The role {name}") if need.role else _("The stage {name}")
    user = user.format(name=ledger.quoted(new.flow, [need.role or need.node["id"]]))
    provider = code(provision.provider)
    provider = _("{provider} (fallback)").format(provider=provider) if is_fallback else provider
    messages = [
        _("{user} gains {powers} through {provider}.").format(
            user=user, powers=phrase, provider=provider
        )
        for phrase in ledger.phrases(gained(could, provision.powers))
    ]
    if provisions:
        lead = _("{user} now has {provider}.").format(user=user, provider=provider)
        messages += (sentences(lead, loss) for loss in _less_confined(provisions, provision))
        policies.of_rebinding(provisions, provision, new.policies, place, new.subject)
    for message in messages:
        ledger.risk(place, message, named, *(a.place for a in former), holder=new.subject)
