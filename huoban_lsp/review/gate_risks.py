"""The required checkpoints and handlers that a Flow had, and no longer has in full."""

from bisect import bisect
from collections.abc import Callable, Iterator
from itertools import accumulate, islice, product
from typing import NamedTuple

from huoban_lsp.i18n import _
from huoban_lsp.project import names
from huoban_lsp.project.document import Document
from huoban_lsp.project.views import Need
from huoban_lsp.review.differences import Ledger
from huoban_lsp.syntax.tree import ABSENT, Node

_HUMAN = "humanApproval"
# More than a message lists.
_MOST_MISSED = 20


class LostGate(NamedTuple):
    """`now` is what is left of it, or ABSENT. `list_key` is the field of `spec` that held it."""

    message: str
    was: Node
    now: Node
    list_key: str


class _Stop(NamedTuple):
    """One side of a required checkpoint. It holds back the stages from number `first` on."""

    number: int
    node: Node
    side: str
    stage: str
    first: int


def lost_gates(ledger: Ledger, old: Document, new: Document) -> Iterator[LostGate]:
    stages = surviving_stages(old, new)
    yield from _checkpoints(ledger, old, new, stages)
    handlers = _Handlers(new)
    for need in old.as_flow.needs:
        if need.is_handler and not need.optional:
            yield from _handler(ledger, old, handlers, need, stages)


def surviving_stages(old: Document, new: Document) -> dict[str, str]:
    """Each stage's id now. One with a new id is the same if it needs the same capability."""
    before, after = ({s["id"].text: _work(s) for s in flow.spec["stages"]} for flow in (old, new))
    found = {id: id for id in before if id in after}
    spare: dict[str, list[str]] = {}
    for id in reversed(after):
        if id not in before:
            spare.setdefault(after[id], []).append(id)
    for id, work in before.items():
        if id not in found and spare.get(work):
            found[id] = spare[work].pop()
    return found


def _work(stage: Node) -> str:
    return (stage["requires"]["capability"] or stage["uses"]).text


def _numbers(flow: Document, key: Callable[[Node], str]) -> dict[str, int]:
    """The number of the first stage with each id, or with each sort of work."""
    return {key(stage): n for n, stage in reversed(list(enumerate(flow.spec["stages"])))}


def _id(stage: Node) -> str:
    return stage["id"].text


def _stops(flow: Document) -> list[_Stop]:
    numbers, count = _numbers(flow, _id), len(flow.spec["stages"].items)
    found: list[_Stop] = []
    for node in flow.spec["checkpoints"]:
        if node["required"].data is not True:
            continue
        for side in [side for side in ("before", "after") if side in node] or [""]:
            stage = node[side].text
            first = numbers[stage] + (side == "after") if stage in numbers else count
            found.append(_Stop(len(found), node, side, stage, first))
    return found


class _Succession:
    """Which stops of a Flow as it is now can stand for those that it had. Each does so once."""

    def __init__(self, old: Document, new: Document, stages: dict[str, str]) -> None:
        self._stages, self._old_ids = stages, _numbers(old, _id)
        self._count = count = len(new.spec["stages"].items)
        ids, work, old_work = _numbers(new, _id), _numbers(new, _work), _numbers(old, _work)
        before = old.spec["stages"].items
        # Each stage's number now, or -1.
        now = [ids[stages[_id(stage)]] if _id(stage) in stages else -1 for stage in before]
        # A stop must hold back the stages that it held, and any work that only they did.
        limits = [
            min(
                count if now[n] < 0 else now[n],
                work.get(_work(stage), count) if old_work[_work(stage)] == n else count,
            )
            for n, stage in enumerate(before)
        ]
        # These two are by the `first` of an old stop.
        self._latest = list(accumulate(reversed(limits), min, initial=count))[::-1]
        self._last_free = list(accumulate(now, max, initial=-1))
        self._last_kept = max((n for n, at in enumerate(now) if at >= 0), default=-1)
        self.spare = {stop.number: stop for stop in _stops(new)}
        self._in_order = sorted(self.spare.values(), key=_first)
        self._at_stage: dict[str, list[_Stop]] = {}
        for stop in self._in_order:
            self._at_stage.setdefault(stop.stage, []).append(stop)

    def take_one_for(self, old: _Stop) -> bool:
        fitting = [
            new
            for new in self._in_reach(old)
            if new.number in self.spare
            and new.first <= self._latest[old.first]
            and new.node["type"].text in (old.node["type"].text, _HUMAN)
        ]
        if fitting:
            best = min(fitting, key=lambda s: (s.node.data != old.node.data, -s.first, s.number))
            del self.spare[best.number]
        return bool(fitting)

    def _in_reach(self, old: _Stop) -> list[_Stop]:
        if old.first == len(self._latest) - 1:
            return [
                s for s in self.spare.values() if s.first < self._count or s.side or not old.side
            ]
        # Moved far ahead, it would still hold those stages back, but before there is work to judge.
        first, last = (
            bisect(self._in_order, number, key=_first)
            for number in (self._last_free[old.first], self._latest[old.first])
        )
        in_place = (
            self._at_stage.get(self._stages[old.stage], []) if old.stage in self._stages else []
        )
        return self._in_order[first:last] + in_place

    def went_with_its_stages(self, old: _Stop) -> bool:
        is_gone = old.stage in self._old_ids and old.stage not in self._stages
        return is_gone and self._last_kept < old.first


def _first(stop: _Stop) -> int:
    return stop.first


def _checkpoints(
    ledger: Ledger, old: Document, new: Document, stages: dict[str, str]
) -> Iterator[LostGate]:
    succession = _Succession(old, new, stages)
    # Those that hold back most have the fewest that can stand for them.
    lost = [
        stop
        for stop in sorted(_stops(old), key=_first)
        if not (succession.take_one_for(stop) or succession.went_with_its_stages(stop))
    ]
    spare = {stop.node: None for stop in succession.spare.values()}
    moved = {node["type"].text: node for node in reversed(spare)}
    placed: dict[tuple[str, str], list[Node]] = {}
    for node, side in product(new.spec["checkpoints"], ("before", "after", "")):
        placed.setdefault((side, node[side].text), []).append(node)
    for stop in lost:
        where = _where(ledger, old, stop)
        in_place = placed.get((stop.side, stages.get(stop.stage, stop.stage)), [])
        if optional := next((c for c in in_place if c["required"].data is not True), None):
            message, now = _("The checkpoint {where} is no longer required."), optional["required"]
        elif (type := stop.node["type"].text) in moved:
            message, now = _("The required checkpoint {where} now covers less."), moved[type]
        elif other := next(filter(spare.__contains__, in_place), None):
            message = _("The required checkpoint {where} is of another type now.")
            now = other["type"]
        else:
            message, now = _("The required checkpoint {where} is removed."), ABSENT
        yield LostGate(message.format(where=where), stop.node, now, "checkpoints")


def _where(ledger: Ledger, flow: Document, stop: _Stop) -> str:
    if not stop.side:
        return ledger.quoted(flow, [stop.node["type"]])
    where = _("before {stage}") if stop.side == "before" else _("after {stage}")
    return where.format(stage=ledger.quoted(flow, [stop.node[stop.side]]))


class _Handlers:
    """A Flow's handlers. `covered` has the stages of the required ones, by event and capability.

    None among them stands for every stage.
    """

    def __init__(self, flow: Document) -> None:
        handlers = [need for need in flow.as_flow.needs if need.is_handler]
        self.by_id = {handler.id: handler for handler in reversed(handlers)}
        self.covered: dict[tuple[str, str], set[str | None]] = {}
        for handler in (handler for handler in handlers if not handler.optional):
            key = handler.node["on"].text, handler.capability.text
            selected = flow.as_flow.selected_stages(handler.node)
            self.covered.setdefault(key, set()).update(selected or [None])


def _missed_stages(
    flow: Document, handler: Need, stages: dict[str, str], covered: set[str | None]
) -> list[Node]:
    """The ids of the first few that it fired on, that are still there, and that are not covered."""
    view = flow.as_flow
    selected = view.selected_stages(handler.node)
    ids = sorted(filter(stages.__contains__, selected), key=view.stage_numbers.__getitem__)
    missed = (
        flow.definitions(names.STAGE)[id][0].node
        for id in (ids if selected else view.stage_ids)
        if id in stages and stages[id] not in covered
    )
    return [] if None in covered else list(islice(missed, _MOST_MISSED))


def _handler(
    ledger: Ledger, old: Document, handlers: _Handlers, need: Need, stages: dict[str, str]
) -> Iterator[LostGate]:
    event = need.node["on"].text
    covered = handlers.covered.get((event, need.capability.text), set())
    is_on_stages = event.startswith("stage.")
    missed = _missed_stages(old, need, stages, covered) if is_on_stages else []
    is_covered = not missed if is_on_stages else bool(covered)
    if is_covered:
        return
    same = handlers.by_id.get(need.id)
    if same is None:
        message, now = _("The required handler {handler} is removed."), ABSENT
    elif same.optional:
        message, now = _("The handler {handler} is no longer required."), same.node["delivery"]
    elif same.node["on"].text != event:
        message = _("The required handler {handler} no longer fires on {event}.")
        now = same.node["on"]
    elif same.capability.text != need.capability.text:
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
