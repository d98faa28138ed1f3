"""pygls's JSON-RPC, with messages queued so that the server chooses when to handle them.

Parameters arrive as plain JSON: a value that lsprotocol does not know cannot cost an answer, and
no time goes on building its converters. Results are lsprotocol's types.
"""

import logging
import threading
from collections.abc import Callable
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, BinaryIO

import attrs
import cattrs
from lsprotocol import types as lsp
from pygls import io_
from pygls.protocol import (
    JsonRPCNotification,
    JsonRPCProtocol,
    JsonRPCRequestMessage,
    JsonRPCResponseMessage,
)
from pygls.server import JsonRPCServer

from huoban_lsp.server import framing

Json = dict[str, Any]

log = logging.getLogger("huoban-lsp")


def _to_json(cls: type) -> Callable[[Any], Json]:
    """One level deep: `json.dumps` asks again for what is inside."""
    keys = {}
    for field in attrs.fields(cls):
        first, *rest = field.name.rstrip("_").split("_")
        keys[field.name] = first + "".join(map(str.title, rest))
    return lambda value: {
        key: item
        for name, key in keys.items()
        if (item := getattr(value, name)) is not None or key in ("id", "result")
    }


def _converter() -> cattrs.Converter:
    converter = cattrs.Converter()
    converter.register_unstructure_hook_factory(attrs.has, _to_json)
    return converter


@attrs.define
class _Request:
    id: int | str
    method: str
    params: Any
    is_cancelled: bool = False


def _id_of(message: Any) -> int | str | None:
    id = message.get("id") if isinstance(message, dict) else None
    return id if type(id) in (int, str) else None


def _is_response(message: Any) -> bool:
    keys = message.keys() if isinstance(message, dict) else set()
    return "method" not in keys and ("result" in keys or "error" in keys)


def _is_call(message: Any) -> bool:
    """A request or a notification. Some clients send null for no parameters."""
    return (
        isinstance(message, dict)
        and message.get("jsonrpc") == JsonRPCProtocol.VERSION
        and isinstance(message.get("method"), str)
        and isinstance(message.get("params"), dict | list | None)
        and ("id" not in message or _id_of(message) is not None)
    )


def _or_empty(params: Any) -> Any:
    """VS Code's client writes a call with no parameters as `[null]`."""
    return params if params and params != [None] else {}


class Connection(JsonRPCProtocol):
    def __init__(self, server: JsonRPCServer, converter: cattrs.Converter) -> None:
        super().__init__(server, converter)
        self._inbox: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._waiting: dict[int | str | None, _Request] = {}
        self.is_initialized = False
        self.is_shut_down = False
        self.is_closed = False

    def listen(self, reader: BinaryIO, writer: BinaryIO) -> None:
        def read() -> None:
            try:
                for message in framing.messages(reader):
                    self._receive(message)
            finally:
                self.close()

        self.set_writer(io_.StdoutWriter(writer))
        threading.Thread(target=read, daemon=True).start()

    def close(self) -> None:
        self._inbox.put(None)

    def call_soon(self, function: Callable[[], None]) -> None:
        """From another thread: have the server's loop call it, between two messages."""
        self._inbox.put(function)

    def handle_next(self, timeout: float | None) -> bool:
        """False if no message came in time."""
        try:
            task = self._inbox.get(timeout=timeout) if timeout != 0 else self._inbox.get_nowait()
        except Empty:
            return False
        if task is None:
            self.is_closed = True
        else:
            task()
        return True

    def _receive(self, message: Any) -> None:
        """On the reader's thread, so that a cancellation overtakes the request that it is for."""
        id, codes = _id_of(message), lsp.ErrorCodes
        if isinstance(message, ValueError):
            self.call_soon(partial(self._refuse, None, codes.ParseError, str(message)))
        elif _is_response(message):
            self.call_soon(partial(self._on_response, message))
        elif not _is_call(message):
            self.call_soon(partial(self._refuse, id, codes.InvalidRequest, "Not a valid request"))
        elif id is not None:
            request = self._waiting[id] = _Request(id, message["method"], message.get("params"))
            self.call_soon(partial(self._on_request, request))
        elif message["method"] != lsp.CANCEL_REQUEST:
            self.call_soon(partial(self._on_notification, message["method"], message.get("params")))
        elif cancelled := self._waiting.get(_id_of(message.get("params"))):
            cancelled.is_cancelled = True

    def _on_response(self, message: Json) -> None:
        """A callback gets the result, made a mapping, or None if the client failed."""
        result = message.get("result")
        mapping = result if result and isinstance(result, dict) else {"result": result}
        reply = mapping if message.get("error") is None else None
        self.handle_message(JsonRPCResponseMessage(_id_of(message) or "", self.VERSION, reply))

    def _on_notification(self, method: str, params: Any) -> None:
        is_running = self.is_initialized and not self.is_shut_down
        if method == lsp.EXIT or (is_running and method != lsp.INITIALIZE):
            self.handle_message(JsonRPCNotification(method, self.VERSION, _or_empty(params)))

    def _on_request(self, request: _Request) -> None:
        id, method, codes = request.id, request.method, lsp.ErrorCodes
        # Before the answer, after which the client may use the id again.
        self._waiting.pop(id, None)
        if request.is_cancelled:
            self._refuse(id, lsp.LSPErrorCodes.RequestCancelled, "Cancelled")
        elif self.is_shut_down:
            self._refuse(id, codes.InvalidRequest, "The server has shut down")
        elif self.is_initialized and method == lsp.INITIALIZE:
            self._refuse(id, codes.InvalidRequest, "The server is initialized already")
        elif not self.is_initialized and method != lsp.INITIALIZE:
            self._refuse(id, codes.ServerNotInitialized, "The server is not initialized")
        elif method.startswith("$/"):
            self._refuse(id, codes.MethodNotFound, f"{method} is not a request")
        else:
            params = _or_empty(request.params)
            self.handle_message(JsonRPCRequestMessage(id, method, self.VERSION, params))

    def _refuse(self, id: Any, code: int, message: str) -> None:
        self._send_response(id, error=lsp.ResponseError(code, message))


def connect() -> tuple[JsonRPCServer, Connection]:
    server = JsonRPCServer(Connection, _converter)
    assert isinstance(server.protocol, Connection)
    return server, server.protocol
