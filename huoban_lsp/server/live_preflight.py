"""Live Preflight for the Preflight view. It runs on a thread, so that typing never waits for it."""

from threading import Event, Thread

from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _
from huoban_lsp.preflight.readiness import Answer, Remote
from huoban_lsp.preflight.walk import preflight
from huoban_lsp.server import answers, commands
from huoban_lsp.server.connection import Json, log
from huoban_lsp.server.routes import route
from huoban_lsp.server.session import Session

PROGRESS = "huoban/liveProgress"


@route("huoban/askLive")
def on_ask(session: Session, params: Json) -> None:
    """`hosts` are those that the user agreed to. The end is a progress with `finished`."""
    here = session.here(params, fully=True)
    runs = commands.objects_at(here, ["Run"], params["name"]) if here else []
    remotes = preflight(here.checker, runs[0]).remotes if here and runs else []
    if not remotes or not {remote.host for remote in remotes} <= set(params["hosts"]):
        raise Refusal(_("The hosts that this Run needs have changed. Look again before you ask."))
    if session.live.cancelled:
        raise Refusal(_("Servers are being asked already."))
    session.live.cancelled = Event()
    Thread(target=_ask, args=[session, remotes, session.live.cancelled], daemon=True).start()


@route("huoban/cancelLive")
def on_cancel(session: Session, _params: Json) -> None:
    if session.live.cancelled:
        session.live.cancelled.set()


def _ask(session: Session, remotes: list[Remote], cancelled: Event) -> None:
    """On its own thread. All that touches the session is handed to the server's loop."""
    connection, told = session.connection, set()

    def tell(done: int, total: int) -> None:
        if done not in told:
            told.add(done)
            progress = {"done": done, "total": total, "finished": False}
            connection.call_soon(lambda: connection.notify(PROGRESS, progress))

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
        answers.outdate_displays(session)
        connection.notify(PROGRESS, {"done": 0, "total": 0, "finished": True, "failed": has_failed})

    connection.call_soon(finish)
