"""The table of handlers, by method."""

from collections.abc import Callable
from typing import Any

from huoban_lsp.server.session import Session
from huoban_lsp.server.wire import Json

Handler = Callable[[Session, Json], Any]

ROUTES: dict[str, Handler] = {}


def route(*methods: str) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        ROUTES.update(dict.fromkeys(methods, handler))
        return handler

    return register
