"""Live Preflight for the Preflight view. It runs on a thread, so that typing never waits for it."""

from threading import Event, Thread

import attrs
from lsprotocol import types as lsp

from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _
from huoban_lsp.preflight.readiness import Answer, Remote
from huoban_lsp.preflight.walk import preflight
from huoban_lsp.server import commands, preflight_displays
from huoban_lsp.server.connection import log
from huoban_lsp.server.routes import route
from huoban_lsp.server.session import Session

PROGRESS = "huoban/liveProgress"


@attrs.frozen
class AskLiveParams:
    text_document: lsp.TextDocumentIdentifier
    name: str
    hosts: list[str]
    position: lsp.Position | None = None


@route("huoban/askLive", AskLiveParams)
def on_ask(session: Session, params: AskLiveParams) -> None:
    """`hosts` are those that the user agreed to. The end is a progress with `finished`."""
    here = session.here(params.text_document.uri, params.position, fully=True)
    runs = commands.objects_at(here, ["Run"], params.name) if here else []
    remotes = preflight(here.checker, runs[0]).remotes if here and runs else []
    if not remotes or not {remote.host for remote in remotes} <= set(params.hosts):
        raise Refusal(_("The hosts that this Run needs have changed. Look again before you ask."))
    if session.live.cancelled:
        raise Refusal(_("Servers are being asked already."))
    session.live.cancelled = Event()
    Thread(target=_ask, args=[session, remotes, session.live.cancelled], daemon=True).start()


@route("huoban/cancelLive")
def on_cancel(session: Session, _params: object) -> None:
    if session.live.cancelled:
        session.live.cancelled.set()


def _ask(session: Session, remotes: list[Remote], cancelled: Event) -> None:
    """On its own thread. All that touches the session is handed to the server's loop."""
    connection, told = session.connection, set()

    def tell(done: int, total: int) -> None:
        if done not in told:
            told.add(done)
            progress = {"done": done, "total": total, "finished": False}
            connection.call_soon(lambda: connection.protocol.notify(PROGRESS, progress))

    found: dict[Remote, Answer] = {}
    has_failed = False
    try:
        from huoban_lsp.preflight import live

        found = live.ask(remotes, tell, cancelled)
    except Exception:
        log.exception("Live Preflight failed")
        has_failed = True

    def finish() -> None:
        session.live.cancelled = None
        session.live.answers.update(found)
        preflight_displays.outdate_displays(session)
        connection.protocol.notify(
            PROGRESS, {"done": 0, "total": 0, "finished": True, "failed": has_failed}
        )

    connection.call_soon(finish)
