"""pygls's JSON-RPC, with messages queued so that the server chooses when to handle them.

Parameters arrive as plain JSON: a value that lsprotocol does not know cannot cost an answer, and
no time goes on building its converters. Results are lsprotocol's types.
"""

import logging
import threading
from collections.abc import Callable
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
        if (item := getattr(value, name)) is not None or key == "result"
    }


def _converter() -> cattrs.Converter:
    converter = cattrs.Converter()
    converter.register_unstructure_hook_factory(attrs.has, _to_json)
    return converter


class Connection(JsonRPCProtocol):
    def __init__(self, server: JsonRPCServer, converter: cattrs.Converter) -> None:
        super().__init__(server, converter)
        self._inbox: SimpleQueue[Any] = SimpleQueue()
        self._waiting: set[Any] = set()
        self.is_closed = False
        self.is_shut_down = False

    def listen(self, reader: BinaryIO, writer: BinaryIO) -> None:
        def read() -> None:
            try:
                io_.run(threading.Event(), reader, self)
            finally:
                self.close()

        self.set_writer(io_.StdoutWriter(writer))
        threading.Thread(target=read, daemon=True).start()

    def close(self) -> None:
        self._inbox.put(None)

    def call_soon(self, function: Callable[[], None]) -> None:
        """From another thread: have the server's loop call it, between two messages."""
        self._inbox.put(function)

    def structure_message(self, data: Json) -> Json:
        return data

    def handle_message(self, message: Any) -> None:
        """On the reader's thread."""
        if message.get("method") == lsp.CANCEL_REQUEST:
            self._waiting.discard(message["params"]["id"])
            return
        if "method" in message and "id" in message:
            self._waiting.add(message["id"])
        self._inbox.put(message)

    def handle_next(self, timeout: float | None) -> bool:
        """False if no message came in time."""
        try:
            message = self._inbox.get(timeout=timeout) if timeout != 0 else self._inbox.get_nowait()
        except Empty:
            return False
        if message is None:
            self.is_closed = True
        elif callable(message):
            message()
        else:
            self._dispatch(message)
        return True

    def _dispatch(self, message: Json) -> None:
        id, method = message.get("id"), str(message.get("method", ""))
        params = message.get("params") or {}
        if "method" not in message:
            # A callback gets the result, made a mapping, or None if the client failed.
            result = None if "error" in message else message.get("result") or {"result": None}
            super().handle_message(JsonRPCResponseMessage(id or "", self.VERSION, result))
        elif "id" not in message:
            if not self.is_shut_down or method == lsp.EXIT:
                super().handle_message(JsonRPCNotification(method, self.VERSION, params))
        elif id not in self._waiting:
            self._refuse(id, lsp.LSPErrorCodes.RequestCancelled, "Cancelled")
        elif self.is_shut_down:
            self._refuse(id, lsp.ErrorCodes.InvalidRequest, "The server has shut down")
        else:
            super().handle_message(
                JsonRPCRequestMessage(message["id"], method, self.VERSION, params)
            )
        if "method" in message:
            self._waiting.discard(id)

    def _refuse(self, id: Any, code: int, message: str) -> None:
        self._send_response(id, error=lsp.ResponseError(code, message))


def connect() -> tuple[JsonRPCServer, Connection]:
    server = JsonRPCServer(Connection, _converter)
    assert isinstance(server.protocol, Connection)
    return server, server.protocol
