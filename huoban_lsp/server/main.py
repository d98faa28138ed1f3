"""The server's life: the handshake, and one loop that puts requests before background work."""

import gc
import logging
import sys
import time
from collections.abc import Callable
from typing import Any, BinaryIO

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException

from huoban_lsp import __version__
from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import set_locale
from huoban_lsp.server import (
    answers,
    completing,
    editing,
    explorer,  # noqa: F401
    lenses,
    live_preflight,  # noqa: F401
    navigating,  # noqa: F401
    parameters,
    sync,
)
from huoban_lsp.server.client import Client
from huoban_lsp.server.connection import Json, connect, log
from huoban_lsp.server.diagnostics import Publisher
from huoban_lsp.server.notifier import Notifier
from huoban_lsp.server.parent import watch_parent
from huoban_lsp.server.routes import ROUTES, Route, route
from huoban_lsp.server.session import Session

_REST = 0.2
# No client reports every change: folders outside its own, for one, or those that are not there yet.
_BETWEEN_GLANCES = 1.0
_BETWEEN_COLLECTIONS = 0.03


def serve(reader: BinaryIO, writer: BinaryIO, parent: int | None) -> int:
    logging.basicConfig(format="%(levelname)s %(message)s")
    logging.root.handlers[0].addFilter(_is_not_a_refusal)
    # The reader's thread should not have to wait long to queue a request.
    sys.setswitchinterval(0.0005)
    server, connection = connect()
    session = Session(connection)
    for method, handler in ROUTES.items():
        server.feature(method)(_bound(session, method, handler))
    connection.listen(reader, writer)
    watch_parent(connection, parent)
    with session.cleanups:
        _loop(session)
    return 0 if connection.is_shut_down else 1


def _is_not_a_refusal(record: logging.LogRecord) -> bool:
    """pygls logs a traceback for an error answer, though the client shows its reason."""
    return not (record.exc_info and isinstance(record.exc_info[1], JsonRpcException))


def _bound(session: Session, method: str, handler: Route) -> Callable[[Json], Any]:
    def handle(params: Json) -> Any:
        parameters.require(params, parameters.REQUESTS.get(method, dict), "params")
        try:
            return handler(session, params)
        except Refusal as refusal:
            raise JsonRpcException(str(refusal), lsp.LSPErrorCodes.RequestFailed) from None

    return handle


def _loop(session: Session) -> None:
    connection, workspace = session.connection, session.workspace
    while not (session.is_started or connection.is_closed):
        connection.handle_next(None)
    publisher, notifier = Publisher(session), Notifier(session)
    notifier.start()
    collected, is_rested, others_changed = 0.0, False, False
    while not connection.is_closed:
        # After `shutdown` the server only answers.
        if connection.handle_next(None if connection.is_shut_down else 0):
            continue
        others_changed |= workspace.is_busy or (bool(session.edited) and len(session.texts) > 1)
        try:
            worked = _work(session, publisher)
            notifier.note_scan()
        except BrokenPipeError:
            return
        except Exception:
            log.exception("Background work failed")
            continue
        if worked:
            is_rested = False
            workspace.release_trees()
            # The collector is off. A round sees only what was made since the last, so it is short.
            if not session.edited and time.process_time() > collected + _BETWEEN_COLLECTIONS:
                gc.collect()
                gc.freeze()
                collected = time.process_time()
        elif connection.handle_next(_BETWEEN_GLANCES if is_rested else _REST):
            continue
        elif workspace.release_trees():
            is_rested = False
        elif is_rested:
            sync.follow_spellings(session)
            workspace.glance()
            answers.notice_lapses(session)
        else:
            notifier.at_rest(others_changed=others_changed)
            is_rested, others_changed = True, False
            # Have it ready for the first mistake.
            import huoban_lsp.schema.violations.explain  # noqa: F401


def _work(session: Session, publisher: Publisher) -> bool:
    """One short piece of what is owed. False if nothing is."""
    if session.unparsed:
        session.parse_buffers()
    elif session.is_worth_waiting() or not publisher.step():
        if not session.workspace.is_busy:
            return False
        session.workspace.step()
    return True


@route(lsp.INITIALIZE)
def initialize(session: Session, params: Json) -> lsp.InitializeResult:
    session.client = client = Client(params)
    if locale := params.get("locale"):
        set_locale(locale)
    folders = [folder["uri"] for folder in params.get("workspaceFolders") or ()]
    client.set_folders(folders or [uri for uri in [params.get("rootUri")] if uri], [])
    session.workspace.set_folders(client.folders)
    watch_parent(session.connection, params.get("processId"))
    session.connection.is_initialized = True

    everything = lsp.FileOperationRegistrationOptions(
        [lsp.FileOperationFilter(lsp.FileOperationPattern("**/*"), "file")]
    )
    prepares_rename = client.can("textDocument.rename.prepareSupport")
    kinds = [editing.QUICK_FIX, editing.REFACTOR, editing.FIX_ALL]
    capabilities = lsp.ServerCapabilities(
        position_encoding=client.encoding,
        text_document_sync=lsp.TextDocumentSyncOptions(
            open_close=True, change=lsp.TextDocumentSyncKind.Incremental, save=True
        ),
        completion_provider=lsp.CompletionOptions(trigger_characters=completing.TRIGGERS),
        hover_provider=True,
        definition_provider=True,
        references_provider=True,
        document_highlight_provider=True,
        document_symbol_provider=True,
        workspace_symbol_provider=True,
        document_link_provider=lsp.DocumentLinkOptions(),
        rename_provider=lsp.RenameOptions(prepare_provider=True) if prepares_rename else True,
        code_action_provider=lsp.CodeActionOptions(kinds) if client.takes_actions else True,
        code_lens_provider=lsp.CodeLensOptions(),
        inlay_hint_provider=True,
        execute_command_provider=lsp.ExecuteCommandOptions(lenses.COMMANDS),
        workspace=lsp.WorkspaceOptions(
            workspace_folders=lsp.WorkspaceFoldersServerCapabilities(True, True),
            file_operations=lsp.FileOperationOptions(
                will_rename=everything,
                did_create=everything,
                did_rename=everything,
                did_delete=everything,
            ),
        ),
    )
    return lsp.InitializeResult(capabilities, lsp.ServerInfo("huoban-lsp", __version__))


@route(lsp.INITIALIZED)
def initialized(session: Session, _params: Json) -> None:
    session.is_started = True


@route(lsp.SHUTDOWN)
def shutdown(session: Session, _params: Json) -> None:
    session.connection.is_shut_down = True


@route(lsp.EXIT)
def exit_(session: Session, _params: Json) -> None:
    session.connection.is_closed = True


@route(lsp.SET_TRACE)
def set_trace(_session: Session, _params: Json) -> None:
    """The server has no trace to turn on, and this keeps the log free of a complaint."""
