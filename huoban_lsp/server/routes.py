"""Decorators that declare the handlers of requests, notifications and commands."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple, TypeVar

import cattrs
from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams

from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _
from huoban_lsp.server.converter import CONVERTER
from huoban_lsp.server.edit_queue import Job
from huoban_lsp.server.session import Session
from huoban_lsp.wording import plain

Handler = TypeVar("Handler", bound=Callable[[Session, Any], Any])


class Route(NamedTuple):
    handler: Callable[[Session, Any], Any]
    # An attrs class for our own parameters. pygls converts those of LSP's methods.
    params: type | None
    options: object = None


ROUTES: dict[str, Route] = {}
COMMANDS: dict[str, Route] = {}


def route(
    method: str, params: type | None = None, *, options: object = None
) -> Callable[[Handler], Handler]:
    """pygls puts `options` among the server's capabilities."""

    def declare(handler: Handler) -> Handler:
        ROUTES[method] = Route(handler, params, options)
        return handler

    return declare


def command(name: str, arguments: type) -> Callable[[Handler], Handler]:
    """`arguments` is an attrs class whose fields are the command's arguments, in order."""

    def declare(handler: Handler) -> Handler:
        COMMANDS[name] = Route(handler, arguments)
        return handler

    return declare


def register(session: Session) -> None:
    """Give pygls all that has been declared."""

    def feature_handler(route: Route) -> Callable[..., Any]:
        def handle(params: Any) -> Any:
            with _refusals_as_errors():
                if route.params:
                    params = _convert(CONVERTER.structure, params, route.params)
                return route.handler(session, params)

        return handle

    def command_handler(name: str, route: Route) -> Callable[..., Any]:
        def handle(*values: Any) -> Any:
            if not (values and isinstance(values[0], str)):
                message = _("The command {name} needs the URI of a file.")
                raise JsonRpcInvalidParams(message.format(name=name))
            arguments = _convert(CONVERTER.structure_attrs_fromtuple, values, route.params)
            job = Job((name, values), partial(route.handler, session, arguments))
            with _refusals_as_errors():
                return session.edits.run(job)

        return handle

    for method, route in ROUTES.items():
        session.connection.feature(method, route.options)(feature_handler(route))
    for name, route in COMMANDS.items():
        session.connection.command(name)(command_handler(name, route))


def _convert(convert: Callable[..., Any], value: Any, cls: type | None) -> Any:
    try:
        return convert(value, cls)
    except (cattrs.BaseValidationError, KeyError, TypeError, ValueError) as error:
        raise JsonRpcInvalidParams.of(error) from None


@contextmanager
def _refusals_as_errors() -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise JsonRpcException(plain(str(refusal)), lsp.LSPErrorCodes.RequestFailed) from None
