"""Why a server gave no usable answer. Nothing that a server says is kept, but for a status code."""

import socket
import ssl
from urllib.request import getproxies

import httpx2

from huoban_lsp.i18n import _

SECONDS = 5
PAGES = 20
REPLY_BYTES = 1024 * 1024
NOT_ALLOWED = (401, 403, 407)
NOT_FOUND = (404, 410)


class Failure(Exception):
    """`is_absence` says that the target is surely not there. Otherwise nothing is known."""

    def __init__(self, reason: str, message: str, *, is_absence: bool = False) -> None:
        super().__init__(message)
        self.reason = reason
        self.is_absence = is_absence


def timed_out() -> Failure:
    return Failure("ProbeTimedOut", _("No answer came within {count} s.").format(count=SECONDS))


def too_large() -> Failure:
    return Failure("ReplyTooLarge", _("A reply is larger than the limit of 1 MiB."))


def too_many_pages() -> Failure:
    message = _("The list is longer than the limit of {count} pages.")
    return Failure("PageLimitReached", message.format(count=PAGES))


def invalid_reply() -> Failure:
    return Failure("InvalidReply", _("The reply is not one valid MCP answer to the request."))


def compressed() -> Failure:
    message = _("It compresses its reply, though it was asked not to, and that is not read.")
    return Failure("InvalidReply", message)


def endless_list() -> Failure:
    return Failure("InvalidReply", _("Its list repeats a page, so the rest cannot be read."))


def old_transport() -> Failure:
    message = _("It speaks the old SSE transport of MCP, and only Streamable HTTP is supported.")
    return Failure("UnsupportedTransport", message)


def refused_midway(status: int) -> Failure:
    message = _("It answers, but gives HTTP {status} to an MCP request.")
    return Failure("UnexpectedStatus", message.format(status=status))


def other_origin() -> Failure:
    message = _("It redirects to another origin, and that is not followed.")
    return Failure("RedirectNotFollowed", message)


def too_many_redirects() -> Failure:
    return Failure("RedirectNotFollowed", _("It redirects too often."))


def redirect_drops_request(status: int) -> Failure:
    message = _("It redirects with HTTP {status}, which an MCP request cannot follow.")
    return Failure("RedirectNotFollowed", message.format(status=status))


def connection_failed() -> Failure:
    return Failure("ConnectionFailed", _("The connection failed."))


def of_status(status: int) -> Failure:
    """For a status that is neither a success nor a redirect."""
    if status in NOT_ALLOWED:
        message = _("It asks for authorisation (HTTP {status}), and no credential is sent.")
        return Failure("AuthorizationRequired", message.format(status=status))
    if status in NOT_FOUND:
        message = _("Nothing is there (HTTP {status}).").format(status=status)
        return Failure("TargetNotFound", message, is_absence=True)
    return Failure("UnexpectedStatus", _("It answers with HTTP {status}.").format(status=status))


def _host_not_found() -> Failure:
    if getproxies().keys() & {"http", "https", "all"}:
        message = _("The host is not found without this machine's proxy, which is not used.")
        return Failure("ProxyNotUsed", message)
    return Failure("HostNotFound", _("There is no such host."), is_absence=True)


def of_error(error: BaseException) -> Failure:
    """Libraries wrap the cause in their own errors, and in groups of them."""
    causes = [error]
    for cause in causes:
        inner = cause.exceptions if isinstance(cause, BaseExceptionGroup) else ()
        inner = (*inner, cause.__cause__ or cause.__context__)
        causes += (other for other in inner if other and other not in causes)
    for cause in causes:
        if isinstance(cause, Failure):
            return cause
    if any(isinstance(cause, TimeoutError | httpx2.TimeoutException) for cause in causes):
        return timed_out()
    for cause in causes:
        if isinstance(cause, ConnectionRefusedError):
            return Failure("ConnectionRefused", _("The connection is refused."), is_absence=True)
        if isinstance(cause, socket.gaierror) and cause.errno == socket.EAI_NONAME:
            return _host_not_found()
        if isinstance(cause, ssl.SSLError):
            return Failure("TlsFailed", _("No secure connection could be made."))
        if isinstance(cause, httpx2.InvalidURL | httpx2.UnsupportedProtocol):
            return Failure("InvalidAddress", _("This is not a valid address."), is_absence=True)
    if any(isinstance(cause, httpx2.TransportError | OSError) for cause in causes):
        return connection_failed()
    return invalid_reply()
