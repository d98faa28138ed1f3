"""Starts the server, and runs the loop that handles messages before background work."""

import gc
import logging
import sys
import time
from typing import BinaryIO, NoReturn

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException
from pygls.uris import from_fs_path

from huoban_lsp.i18n import set_locale
from huoban_lsp.server import (  # noqa: F401
    code_actions,
    command_handlers,
    completion,
    explorer,
    imports,
    lenses,
    live_preflight,
    navigation,
    new_objects,
    preflight_displays,
    rename,
    reviews,
    routes,
    sync,
    views,
)
from huoban_lsp.server.connection import Connection, log
from huoban_lsp.server.diagnostics import Publisher
from huoban_lsp.server.notifier import Notifier
from huoban_lsp.server.parent_process import watch_parent
from huoban_lsp.server.routes import route
from huoban_lsp.server.session import Session
from huoban_lsp.workspace import trust

# In seconds. After this long with no message, the status and the lenses are refreshed.
_REST = 0.2
# The disk is polled too, since editors do not watch outside folders, or those that do not exist.
_BETWEEN_POLLS = 1.0
_BETWEEN_COLLECTIONS = 0.03


def serve(reader: BinaryIO, writer: BinaryIO, parent: int | None, *, cached: bool) -> int:
    logging.basicConfig(format="%(levelname)s %(message)s")
    logging.root.handlers[0].addFilter(_is_not_a_refusal)
    # The reader's thread should not have to wait long to queue a request.
    sys.setswitchinterval(0.0005)
    session = Session(Connection(), cached=cached)
    routes.register(session)
    session.connection.listen(reader, writer)
    watch_parent(session.connection, parent)
    with session.cleanups:
        try:
            _loop(session)
        except SystemExit as exit:
            # This is how pygls ends: with status 0 only after `shutdown`.
            return 1 if exit.code else 0
        except BrokenPipeError:
            return 1


def _is_not_a_refusal(record: logging.LogRecord) -> bool:
    """pygls logs a traceback for an error answer, though the client shows its reason."""
    return not (record.exc_info and isinstance(record.exc_info[1], JsonRpcException))


def _loop(session: Session) -> NoReturn:
    connection, workspace = session.connection, session.workspace
    while not session.is_started:
        connection.handle_next(None)
    publisher, notifier = Publisher(session), Notifier(session)
    notifier.start()
    collected, is_rested, others_changed = 0.0, False, False
    while True:
        if connection.handle_next(None if session.is_shut_down else 0):
            continue
        others_changed |= workspace.is_busy or (bool(session.edited) and len(session.texts) > 1)
        try:
            worked = _work(session, publisher)
            notifier.note_scan()
        except BrokenPipeError:
            raise
        except Exception:
            log.exception("Background work failed")
            continue
        if worked:
            is_rested = False
            workspace.release_trees()
            # Automatic collection is off. Freezing the survivors keeps the next one short.
            if not session.edited and time.process_time() > collected + _BETWEEN_COLLECTIONS:
                gc.collect()
                gc.freeze()
                collected = time.process_time()
        elif connection.handle_next(_BETWEEN_POLLS if is_rested else _REST):
            continue
        elif workspace.release_trees():
            is_rested = False
        elif is_rested:
            sync.follow_spellings(session)
            workspace.poll()
            preflight_displays.refresh_expired(session)
        else:
            notifier.at_rest(others_changed=others_changed)
            is_rested, others_changed = True, False
            # Load this slow module now, before the first mistake needs it.
            import huoban_lsp.schema.violations.explain  # noqa: F401


def _work(session: Session, publisher: Publisher) -> bool:
    """Do one short step of background work. False if there is none."""
    if session.unparsed:
        session.parse_buffers()
    elif session.edits.step():
        return True
    elif session.is_worth_waiting() or not publisher.step():
        if not session.workspace.is_busy:
            return session.save_cache()
        session.workspace.step()
    return True


@route(lsp.INITIALIZE)
def initialize(session: Session, params: lsp.InitializeParams) -> None:
    connection, client = session.connection, session.client
    client.params = params
    client.encoding = lsp.PositionEncodingKind(connection.workspace.position_encoding).value
    trust.set_trusted(not client.has_option("untrusted"))
    if params.locale:
        set_locale(params.locale)
    folders = [folder.uri for folder in params.workspace_folders or ()]
    root = params.root_uri or (params.root_path and from_fs_path(params.root_path))
    client.set_folders(folders or ([root] if root else []), [])
    session.workspace.set_folders(client.folders)
    session.open_cache()
    watch_parent(connection, params.process_id)
    if not client.takes_actions:
        # LSP allows the kinds to be listed only to a client that takes literal actions.
        del connection.protocol.fm.feature_options[lsp.TEXT_DOCUMENT_CODE_ACTION]


@route(lsp.INITIALIZED)
def initialized(session: Session, _params: lsp.InitializedParams) -> None:
    session.is_started = True


@route(lsp.SHUTDOWN)
def shutdown(session: Session, _params: None) -> None:
    session.is_shut_down = True
    while session.save_cache():
        pass
