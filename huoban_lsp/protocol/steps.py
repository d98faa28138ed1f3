"""The order of a Flow's stages, checkpoints and handlers, and the data that passes between them.

This is the part of a plan that no Run changes. Read it as `plan.steps`.
"""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from huoban_lsp.project import names
from huoban_lsp.project.document import Document
from huoban_lsp.project.views import Need
from huoban_lsp.protocol.events import EVENTS, Ending, When, events_at, is_stage_event, when_of
from huoban_lsp.syntax.tree import ABSENT, Node


class Firing(NamedTuple):
    """An event and its handlers. The protocol gives those no order, so they are sorted by id."""

    event: str
    handlers: list[Need]
    stage: Need | None = None


class Pause(NamedTuple):
    """A checkpoint, on the `side` "before" or "after" its stage, or "" if it names no stage.

    A checkpoint that has both `before` and `after` makes two pauses.
    """

    node: Node
    side: str = ""
    stage: Need | None = None

    @property
    def is_required(self) -> bool:
        return self.node["required"].data is True


Moment = Need | Firing | Pause

# The order of what comes with one stage.
_PAUSE_BEFORE, _EVENT_BEFORE, _WORK, _EVENT_AFTER, _PAUSE_AFTER = range(5)


class Datum(NamedTuple):
    """A Flow input or, with the id of a `stage`, one of that stage's outputs."""

    name: str
    stage: str | None = None

    def __str__(self) -> str:
        return self.name if self.stage is None else f"{self.stage}.{self.name}"


class Read(NamedTuple):
    """An entry of a stage's `inputs`, and what it reads."""

    node: Node
    datum: Datum


def reads(stage: Need) -> list[Read]:
    return [Read(entry, _datum(entry["from"])) for entry in stage.node["inputs"]]


def _datum(source: Node) -> Datum:
    output = source["stageOutput"]
    if name := source["flowInput"].text:
        return Datum(name)
    return Datum(output["output"].text, output["stage"].text)


def outputs(stage: Need) -> list[Datum]:
    return [Datum(output["name"].text, stage.id) for output in stage.node["outputs"]]


class Steps:
    """`stages` and `handlers` are in the order written. `numbers` count the stages from 0."""

    def __init__(self, flow: Document | None) -> None:
        needs = flow.as_flow.needs if flow else []
        self.stages = [need for need in needs if not need.is_handler]
        self.handlers = [need for need in needs if need.is_handler]
        self._checkpoints = flow.spec["checkpoints"] if flow else ABSENT
        self._ids = flow.definitions(names.STAGE) if flow else {}

    @cached_property
    def numbers(self) -> dict[Need, int]:
        return {stage: number for number, stage in enumerate(self.stages)}

    def stage(self, id: str) -> Need | None:
        """If two stages share an id, the first counts, as it does for the resolver."""
        return Need(self._ids[id][0].parent, False) if id in self._ids else None

    @cached_property
    def pauses(self) -> list[Pause]:
        """In the order written."""
        found: list[Pause] = []
        for node in self._checkpoints:
            sides = (side for side in ("before", "after") if isinstance(node[side].data, str))
            placed = [Pause(node, s, stage) for s in sides if (stage := self.stage(node[s].text))]
            found += placed or [Pause(node)]
        return found

    def selected_by(self, handler: Need) -> list[Need] | None:
        """The stages that a handler's `match` names, in order. None means every stage."""
        ids = _selected_ids(handler)
        found = filter(None, map(self.stage, ids))
        return sorted(found, key=self.numbers.__getitem__) if ids else None

    def handlers_of(self, stage: str) -> list[Need]:
        """The handlers that fire on the stage with this id, in the order written."""
        return [
            handler
            for handler in self.handlers
            if is_stage_event(handler.event) and stage in (_selected_ids(handler) or [stage])
        ]

    def path_to(self, ending: Ending) -> list[Moment]:
        """What happens on the way to an ending.

        Only the way to success has the stages and checkpoints. A Run can leave it at any point.
        """
        is_success = ending is Ending.SUCCESS
        pauses: dict[tuple[str, Need | None], list[Pause]] = {}
        for pause in self.pauses if is_success else ():
            pauses.setdefault((pause.side, pause.stage), []).append(pause)
        before, after = events_at(When.BEFORE_STAGE, ending), events_at(When.AFTER_STAGE, ending)
        path: list[Moment] = [*self._firings(events_at(When.START, ending))]
        for stage in self.stages:
            path += pauses.get(("before", stage), [])
            path += self._firings(before, stage)
            path += [stage] if is_success else []
            path += self._firings(after, stage)
            path += pauses.get(("after", stage), [])
        return [*path, *self._firings(events_at(When.END, ending))]

    @cached_property
    def checkpoint_firings(self) -> list[Firing]:
        """The events of every checkpoint."""
        return self._firings([event for event in EVENTS if when_of(event) is When.CHECKPOINT])

    @property
    def unplaced(self) -> list[Moment]:
        """What is on no path: checkpoints with no stage, and handlers with no known time."""
        found: list[Moment] = [pause for pause in self.pauses if not pause.stage]
        # A provider or a Policy can ask for a Checkpoint that the Flow does not declare.
        found += [] if self.pauses else self.checkpoint_firings
        by_event: dict[str, list[Need]] = {}
        for handler in sorted(self.handlers, key=_id):
            has_stage = self.stages and self.selected_by(handler) != []
            if handler.event not in EVENTS or (is_stage_event(handler.event) and not has_stage):
                by_event.setdefault(handler.event, []).append(handler)
        return found + [Firing(event, handlers) for event, handlers in by_event.items()]

    @cached_property
    def _listeners(self) -> dict[tuple[str, Need | None], list[Need]]:
        """The handlers by event and stage. Those that select no particular stage are under None."""
        table: dict[tuple[str, Need | None], list[Need]] = {}
        for handler in self.handlers:
            selected = self.selected_by(handler) if is_stage_event(handler.event) else None
            for stage in [None] if selected is None else selected:
                table.setdefault((handler.event, stage), []).append(handler)
        return table

    def _firings(self, events: list[str], stage: Need | None = None) -> list[Firing]:
        found = []
        for event in events:
            selecting = self._listeners.get((event, stage), []) if stage else []
            if handlers := self._listeners.get((event, None), []) + selecting:
                found.append(Firing(event, sorted(handlers, key=_id), stage))
        return found

    def position(self, moment: Need | Pause) -> tuple[int, int]:
        """A key that sorts stages, handlers and pauses by the earliest time that each can come.

        Work waits for a checkpoint only if its position is greater. So a handler that can fire at
        any time is first, and a pause with no stage is last.
        """
        last = len(self.stages)
        if isinstance(moment, Pause):
            number = self.numbers[moment.stage] if moment.stage else last + 1
            return number, _PAUSE_BEFORE if moment.side == "before" else _PAUSE_AFTER
        if not moment.is_handler:
            return self.numbers[moment], _WORK
        when = when_of(moment.event)
        if when in (When.BEFORE_STAGE, When.AFTER_STAGE):
            selected = self.selected_by(moment)
            number = self.numbers[selected[0]] if selected else 0
            return number, _EVENT_BEFORE if when is When.BEFORE_STAGE else _EVENT_AFTER
        if when is When.END and EVENTS[moment.event].endings == (Ending.SUCCESS,):
            return last, 0
        return -1, 0

    def data_reaching(self, needs: Iterable[Need]) -> set[Datum]:
        """What any of these can read, directly or through the stages that made it.

        A handler declares no inputs. Its event can refer to any output made before it fires.
        """
        needs = list(needs)
        made = max((self._stages_done(need) for need in needs if need.is_handler), default=0)
        waiting = [datum for stage in self.stages[:made] for datum in outputs(stage)]
        waiting += (read.datum for need in needs for read in reads(need))
        found: set[Datum] = set()
        visited: set[Need] = set()
        while waiting:
            found.add(datum := waiting.pop())
            maker = None if datum.stage is None else self.stage(datum.stage)
            if maker and maker not in visited:
                visited.add(maker)
                waiting += (read.datum for read in reads(maker))
        return found

    def _stages_done(self, handler: Need) -> int:
        """How many stages can have run by the last time that a handler fires."""
        when, selected = when_of(handler.event), self.selected_by(handler)
        done = self.numbers[selected[-1]] + 1 if selected else len(self.stages)
        if when in (When.BEFORE_STAGE, When.AFTER_STAGE):
            return done - 1 if when is When.BEFORE_STAGE else done
        return 0 if when is When.START else len(self.stages)


def _selected_ids(handler: Need) -> set[str]:
    return {entry.text for entry in handler.node["match"]["stages"]}


def _id(need: Need) -> str:
    return need.id
