"""Computes the Preflight that lenses and views show, and refreshes those that are out of date.

A Preflight depends on the machine, which changes without notice. When one display gets a result
that differs from what another shows, the other is told to refresh.
"""

from collections import defaultdict
from datetime import UTC, datetime, timedelta
from enum import Enum, auto
from weakref import WeakKeyDictionary

from huoban_lsp.preflight.result import Preflight
from huoban_lsp.preflight.walk import preflight
from huoban_lsp.project.document import Document
from huoban_lsp.rules.checker import Checker
from huoban_lsp.server.commands import is_our_extension
from huoban_lsp.server.session import Session

VIEWS_STALE = "huoban/viewsStale"


class Display(Enum):
    LENS = auto()
    PAGE = auto()
    PICTURE = auto()
    ROW = auto()


# By a Run's file and its number there: a hash of the answer that each display was last given.
_Given = dict[tuple[str, int], dict[Display, int]]
_GIVEN: WeakKeyDictionary[Session, _Given] = WeakKeyDictionary()


def answer(session: Session, checker: Checker, run: Document, display: Display) -> Preflight:
    result = preflight(checker, run, answers=session.live.answers)
    for check in result.checks:
        if check.asked_at and check.max_age:
            minutes = (result.at - check.asked_at).total_seconds() // 60
            due = check.asked_at + timedelta(seconds=min(check.max_age, 60 * (minutes + 1)))
            session.live.due = min(due, session.live.due or due)
    outcome = hash(tuple((c.id, c.readiness, result.blocks(c)) for c in result.checks))
    # Not keyed by name: a pasted copy shares that, and the two would refresh each other forever.
    given = _GIVEN.setdefault(session, defaultdict(dict))[run.file.path, run.number]
    given[display] = outcome
    outdated = {other for other in given if given[other] != outcome}
    for other in outdated:
        del given[other]
    _tell(session, outdated)
    return result


def outdate_displays(session: Session) -> None:
    session.live.due = None
    _tell(session, set(Display))


def refresh_expired(session: Session) -> None:
    if session.live.due and session.live.due <= datetime.now(UTC):
        outdate_displays(session)


def _tell(session: Session, outdated: set[Display]) -> None:
    if Display.LENS in outdated and session.client.can("workspace.code_lens.refresh_support"):
        session.connection.workspace_code_lens_refresh(None)
    if outdated - {Display.LENS} and is_our_extension(session):
        session.connection.protocol.notify(VIEWS_STALE, {})
