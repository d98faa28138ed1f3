"""The lifecycle events: one record each, in the order in which they occur."""

from enum import Enum, auto
from typing import NamedTuple


class When(Enum):
    """The point of a Run at which an event occurs."""

    START = auto()
    BEFORE_STAGE = auto()
    AFTER_STAGE = auto()
    CHECKPOINT = auto()
    END = auto()


class Ending(Enum):
    SUCCESS = "success"
    FAILURE = "failure"
    CANCELLATION = "cancellation"


class Event(NamedTuple):
    """`endings` are those that the event is on the way to."""

    when: When
    endings: tuple[Ending, ...] = (Ending.SUCCESS,)


EVENTS = {
    "run.ready": Event(When.START),
    "run.started": Event(When.START),
    "stage.started": Event(When.BEFORE_STAGE),
    "stage.succeeded": Event(When.AFTER_STAGE),
    "stage.failed": Event(When.AFTER_STAGE, (Ending.FAILURE,)),
    "checkpoint.requested": Event(When.CHECKPOINT),
    "checkpoint.resolved": Event(When.CHECKPOINT),
    "run.finalizing": Event(When.END, tuple(Ending)),
    "run.succeeded": Event(When.END),
    "run.failed": Event(When.END, (Ending.FAILURE,)),
    "run.cancelled": Event(When.END, (Ending.CANCELLATION,)),
}


def events_at(when: When, ending: Ending) -> list[str]:
    return [
        name for name, event in EVENTS.items() if event.when is when and ending in event.endings
    ]


def when_of(event: str) -> When | None:
    """None for an event that the table does not have."""
    return EVENTS[event].when if event in EVENTS else None


def is_stage_event(event: str) -> bool:
    """The protocol goes by the name alone, so this holds for an unknown event too."""
    return event.startswith("stage.")


def rank(event: str) -> int:
    """A key that sorts events in the order in which they occur, and unknown ones last."""
    return list(EVENTS).index(event) if event in EVENTS else len(EVENTS)
