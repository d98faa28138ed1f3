"""pygls's `LanguageServer`, with a queue so that our loop decides when a message is handled."""

import logging
import threading
from collections import deque
from collections.abc import Callable
from queue import Empty, SimpleQueue
from typing import Any, BinaryIO, NoReturn

import cattrs
from lsprotocol import types as lsp
from pygls import io_
from pygls.exceptions import (
    FeatureNotificationError,
    JsonRpcException,
    JsonRpcInvalidParams,
    JsonRpcRequestCancelled,
)
from pygls.lsp.server import LanguageServer
from pygls.protocol import JsonRPCRequestMessage, LanguageServerProtocol, lsp_method

from huoban_lsp import __version__
from huoban_lsp.server.converter import CONVERTER

Json = dict[str, Any]

log = logging.getLogger("huoban-lsp")

_FAIL = "$/huoban/fail"


class QueuedProtocol(LanguageServerProtocol):
    def __init__(self, server: LanguageServer, converter: cattrs.Converter) -> None:
        super().__init__(server, converter)
        self.inbox: SimpleQueue[Callable[[], object]] = SimpleQueue()
        # The messages that are in the inbox. The reader's thread adds to it, so iterate a copy.
        self.unread: deque[Any] = deque()
        # For each request in the inbox, whether the client has cancelled it.
        self._is_cancelled: dict[int | str, bool] = {}
        # We keep the buffers. pygls splits lines at U+2028 too, and leaks a future at each edit.
        del self.fm.builtin_features[lsp.TEXT_DOCUMENT_DID_OPEN]
        del self.fm.builtin_features[lsp.TEXT_DOCUMENT_DID_CHANGE]
        del self.fm.builtin_features[lsp.TEXT_DOCUMENT_DID_CLOSE]

    def structure_message(self, data: Json) -> Any:
        """pygls drops a message that it cannot read, which would leave a request unanswered."""
        if "jsonrpc" not in data:
            return data
        try:
            return super().structure_message({"params": None, **data})
        except JsonRpcException as error:
            if "id" not in data:
                raise
            if "method" in data:
                return _failing_request(data["id"], JsonRpcInvalidParams())
            return lsp.ResponseErrorMessage(data["id"], error.to_response_error())

    def handle_message(self, message: Any) -> None:
        """Runs on the reader's thread, so a cancellation overtakes the request that it is for."""
        if isinstance(message, lsp.CancelNotification):
            if message.params.id in self._is_cancelled:
                self._is_cancelled[message.params.id] = True
        elif hasattr(message, "jsonrpc"):
            if _is_request(message):
                self._is_cancelled[message.id] = False
            self.unread.append(message)
            self.inbox.put(self._handle_oldest)

    def _handle_oldest(self) -> None:
        message = self.unread.popleft()
        if _is_request(message) and self._is_cancelled.pop(message.id, False):
            message = _failing_request(message.id, JsonRpcRequestCancelled())
        super().handle_message(message)

    @lsp_method(_FAIL)
    def fail(self, error: JsonRpcException) -> NoReturn:
        raise error


def _is_request(message: Any) -> bool:
    return hasattr(message, "id") and hasattr(message, "method")


def _failing_request(id: int | str, error: JsonRpcException) -> JsonRPCRequestMessage:
    """A stand-in for a request. pygls sends an error only when a handler raises it."""
    return JsonRPCRequestMessage(id, _FAIL, QueuedProtocol.VERSION, error)


class Connection(LanguageServer):
    protocol: QueuedProtocol

    def __init__(self) -> None:
        super().__init__(
            "huoban-lsp",
            __version__,
            protocol_cls=QueuedProtocol,
            converter_factory=lambda: CONVERTER,
        )

    def listen(self, reader: BinaryIO, writer: BinaryIO) -> None:
        """Unlike `start_io`, this reads whole messages while the main thread is busy."""

        def read() -> None:
            try:
                io_.run(threading.Event(), reader, self.protocol)
            finally:
                self.close()

        self.protocol.set_writer(io_.StdoutWriter(writer))
        threading.Thread(target=read, daemon=True).start()

    def close(self) -> None:
        """From any thread: end the server as the client's `exit` would."""
        self.protocol.handle_message(lsp.ExitNotification())

    def call_soon(self, function: Callable[[], object]) -> None:
        """From any thread: have the server's loop call it, between two messages."""
        self.protocol.inbox.put(function)

    def handle_next(self, timeout: float | None) -> bool:
        """False if no message came in time."""
        try:
            task = self.protocol.inbox.get(timeout=timeout)
        except Empty:
            return False
        task()
        return True

    def report_server_error(self, error: Exception, source: object) -> None:
        """pygls would show a pop-up, perhaps at every keystroke. It logs other errors itself."""
        if source is FeatureNotificationError:
            log.error("A notification failed", exc_info=True)
