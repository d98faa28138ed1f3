"""The request behind the Huoban view in the Explorer.

A level of the view can take long to work out. Each request does a slice of that and says when to
ask again, so edits and other requests get their turn in between.
"""

import os
import time
from functools import partial
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

import attrs
from lsprotocol import types as lsp

from huoban_lsp.server.connection import Json
from huoban_lsp.server.preflight_displays import Display, answer
from huoban_lsp.server.routes import route
from huoban_lsp.server.session import Session
from huoban_lsp.wording import printable
from huoban_lsp.workspace import git

if TYPE_CHECKING:
    from huoban_lsp.review.explorer_rows import Row, Steps
    from huoban_lsp.review.since import ParsedFiles

_SLICE_SECONDS = 0.005
# While the project is changing, in milliseconds.
_PAUSE = 300


class _Unfinished(NamedTuple):
    """A level that is partly computed. It is valid only while the projects are at `versions`."""

    versions: object
    steps: "Steps"
    rows: list[Json]


class _ExplorerState(NamedTuple):
    levels: dict[tuple[str, ...], _Unfinished]
    parsed: "ParsedFiles"


_STATES: WeakKeyDictionary[Session, _ExplorerState] = WeakKeyDictionary()


@attrs.frozen
class ExplorerParams:
    key: tuple[str, ...] = ()


@route("huoban/explorer", ExplorerParams)
def on_explorer(session: Session, params: ExplorerParams) -> Json:
    # This brings in the reading of Git's history, which most sessions never need.
    from huoban_lsp.review.explorer_rows import rows_under

    workspace, key = session.workspace, params.key
    state = _STATES.setdefault(session, _ExplorerState({}, {}))
    level = state.levels.pop(key, None)
    versions = [(scope, scope.version) for scope in workspace.scopes.values()]
    if session.unparsed or workspace.is_busy or (level and level.versions != versions):
        return {"retryIn": _PAUSE}
    preflight = partial(answer, session, display=Display.ROW)
    level = level or _Unfinished(versions, rows_under(workspace, key, state.parsed, preflight), [])
    deadline = time.monotonic() + _SLICE_SECONDS
    for row in level.steps:
        if row:
            level.rows.append(_as_json(session, row))
        if time.monotonic() > deadline:
            state.levels[key] = level
            return {"retryIn": 0}
    return {"rows": level.rows, "headLogs": _head_logs(session) if not key else []}


def _as_json(session: Session, row: "Row") -> Json:
    texts = row.label, row.description, row.detail
    label, description, detail = (printable(text.replace("`", "")) for text in texts)
    data: Json = {
        "label": label,
        "look": row.look,
        "description": description,
        "tooltip": "\n".join(filter(None, (label, description, detail))),
    }
    if row.key:
        data |= {"key": row.key, "isOpen": row.is_open}
    if row.children:
        children = [_as_json(session, child) for child in row.children]
        data |= {"children": children, "isOpen": row.is_open}
    if row.place:
        start = lsp.Position(row.place[1] - 1, 0)
        data["location"] = lsp.Location(session.client.uri(row.place[0]), lsp.Range(start, start))
    if row.old_text is not None:
        data["oldText"] = row.old_text
    return data


def _head_logs(session: Session) -> list[str]:
    """Where Git writes `HEAD`, or with reftable `tables.list`, at each commit or checkout."""
    tops = {git.top_of(root) for root in session.workspace.scopes if root}
    folders = (git.log_folder(top) for top in tops if top)
    return sorted(session.client.uri(os.path.normpath(folder)) for folder in folders)
