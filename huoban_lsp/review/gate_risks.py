"""The required checkpoints and handlers that a Flow had, and no longer has in full."""

from collections.abc import Iterator
from typing import NamedTuple

from huoban_lsp.i18n import _
from huoban_lsp.model.document import Document
from huoban_lsp.model.views import Need
from huoban_lsp.review.differences import Ledger
from huoban_lsp.syntax.tree import ABSENT, Node

_HUMAN = "humanApproval"


class LostGate(NamedTuple):
    """`now` is what is left of it, or ABSENT. `list_key` is the field of `spec` that held it."""

    message: str
    was: Node
    now: Node
    list_key: str


class _Stop(NamedTuple):
    """One side of a required checkpoint. `held` are the stages that wait for it.

    `free_work` are the capabilities of the stages that do not wait, and `held_work` the others.
    """

    node: Node
    side: str
    stage: str
    held: frozenset[str]
    free_work: frozenset[str]
    held_work: frozenset[str]


def lost_gates(ledger: Ledger, old: Document, new: Document) -> Iterator[LostGate]:
    stages = surviving_stages(old, new)
    yield from _checkpoints(ledger, old, new, stages)
    for need in old.as_flow.needs:
        if need.is_handler and not need.optional:
            yield from _handler(ledger, old, new, need, stages)


def surviving_stages(old: Document, new: Document) -> dict[str, str]:
    """Each stage's id now. One with a new id is the same if it needs the same capability."""
    before, after = ({s["id"].text: _work(s) for s in flow.spec["stages"]} for flow in (old, new))
    found = {id: id for id in before if id in after}
    spare = [id for id in after if id not in before]
    for id, work in before.items():
        if id not in found and (same := [other for other in spare if after[other] == work]):
            found[id] = same[0]
            spare.remove(same[0])
    return found


def _work(stage: Node) -> str:
    return (stage["requires"]["capability"] or stage["uses"]).text


def _stops(flow: Document) -> list[_Stop]:
    ids = [stage["id"].text for stage in flow.spec["stages"]]
    work = [_work(stage) for stage in flow.spec["stages"]]
    found: list[_Stop] = []
    for node in flow.spec["checkpoints"]:
        if node["required"].data is not True:
            continue
        for side in [side for side in ("before", "after") if side in node] or [""]:
            stage = node[side].text
            first = ids.index(stage) + (side == "after") if stage in ids else len(ids)
            free = frozenset(work[:first])
            held = frozenset(ids[first:])
            found.append(_Stop(node, side, stage, held, free, frozenset(work) - free))
    return found


def _checkpoints(
    ledger: Ledger, old: Document, new: Document, stages: dict[str, str]
) -> Iterator[LostGate]:
    spare = _stops(new)
    lost: list[_Stop] = []
    # Those that hold back most have the fewest that can stand for them.
    for stop in sorted(_stops(old), key=lambda stop: -len(stop.held)):
        fitting = [other for other in spare if _stands_for(other, stop, stages)]
        if fitting:
            spare.remove(
                min(fitting, key=lambda other: (other.node.data != stop.node.data, len(other.held)))
            )
        elif not _went_with_its_stages(old, stop, stages):
            lost.append(stop)
    for stop in lost:
        where = _where(ledger, old, stop)
        stage = stages.get(stop.stage, stop.stage)
        in_place = [c for c in new.spec["checkpoints"] if c[stop.side].text == stage]
        moved = [other.node for other in spare if other.node["type"].data == stop.node["type"].data]
        if optional := [c["required"] for c in in_place if c["required"].data is not True]:
            message, now = _("The checkpoint {where} is no longer required."), optional[0]
        elif moved:
            message, now = _("The required checkpoint {where} now covers less."), moved[0]
        elif others := [other.node["type"] for other in spare if other.node in in_place]:
            message, now = _("The required checkpoint {where} is of another type now."), others[0]
        else:
            message, now = _("The required checkpoint {where} is removed."), ABSENT
        yield LostGate(message.format(where=where), stop.node, now, "checkpoints")


def _stands_for(new: _Stop, old: _Stop, stages: dict[str, str]) -> bool:
    if new.node["type"].text not in (old.node["type"].text, _HUMAN):
        return False
    held = {stages[id] for id in old.held if id in stages}
    if not held <= new.held or old.held_work & new.free_work:
        return False
    if not old.held:
        return bool(new.held) or new.side != "" or old.side == ""
    # Moved far ahead, it would still hold those stages back, but before there is work to judge.
    also_held = (new.held - held) & set(stages.values())
    return new.stage == stages.get(old.stage) or not also_held


def _went_with_its_stages(flow: Document, stop: _Stop, stages: dict[str, str]) -> bool:
    was_a_stage = any(stage["id"].text == stop.stage for stage in flow.spec["stages"])
    return was_a_stage and stages.keys().isdisjoint({stop.stage, *stop.held})


def _where(ledger: Ledger, flow: Document, stop: _Stop) -> str:
    if not stop.side:
        return ledger.quoted(flow, [stop.node["type"]])
    where = _("before {stage}") if stop.side == "before" else _("after {stage}")
    return where.format(stage=ledger.quoted(flow, [stop.node[stop.side]]))


def _handler(
    ledger: Ledger, old: Document, new: Document, need: Need, stages: dict[str, str]
) -> Iterator[LostGate]:
    event = need.node["on"].text
    handlers = [other for other in new.as_flow.needs if other.is_handler]
    alike = [
        other
        for other in handlers
        if not other.optional
        and (other.node["on"].text, other.capability.text) == (event, need.capability.text)
    ]
    missed = [
        stage["id"]
        for stage in old.spec["stages"]
        if (id := stage["id"].text) in stages
        and need.fires_on(id)
        and not any(other.fires_on(stages[id]) for other in alike)
    ]
    is_covered = not missed if event.startswith("stage.") else bool(alike)
    if is_covered:
        return
    same = next((other for other in handlers if other.id == need.id), None)
    if same is None:
        message, now = _("The required handler {handler} is removed."), ABSENT
    elif same.optional:
        message, now = _("The handler {handler} is no longer required."), same.node["delivery"]
    elif same.node["on"].text != event:
        message = _("The required handler {handler} no longer fires on {event}.")
        now = same.node["on"]
    elif same not in alike:
        message = _("The required handler {handler} no longer needs {capability}.")
        now = same.capability
    else:
        message = _("The required handler {handler} no longer covers {stages}.")
        now = same.node["match"] or same.node
    message = message.format(
        handler=ledger.quoted(old, [need.node["id"]]),
        event=ledger.quoted(old, [need.node["on"]]),
        capability=ledger.quoted(old, [need.capability]),
        stages=ledger.quoted(old, missed),
    )
    yield LostGate(message, need.node, now, "lifecycle")
