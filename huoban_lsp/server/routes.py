"""The table of handlers, by method."""

from collections.abc import Callable
from typing import Any

from huoban_lsp.server.connection import Json
from huoban_lsp.server.session import Session

Route = Callable[[Session, Json], Any]

ROUTES: dict[str, Route] = {}


def route(*methods: str) -> Callable[[Route], Route]:
    def register(handler: Route) -> Route:
        ROUTES.update(dict.fromkeys(methods, handler))
        return handler

    return register
