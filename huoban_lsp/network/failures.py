"""Why a server gave no usable answer. Nothing that a server says is kept, but for a status code."""

import socket
import ssl

import httpx2

from huoban_lsp.i18n import _

SECONDS = 5
PAGES = 20
REPLY_BYTES = 1024 * 1024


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


def redirected() -> Failure:
    message = _("It redirects to another origin, or too often, and that is not followed.")
    return Failure("RedirectNotFollowed", message)


def of_status(status: int) -> Failure:
    """For a status that is not a success."""
    if status in (401, 403, 407):
        message = _("It asks for authorisation (HTTP {status}), and no credential is sent.")
        return Failure("AuthorizationRequired", message.format(status=status))
    if status in (404, 410):
        message = _("Nothing is there (HTTP {status}).").format(status=status)
        return Failure("TargetNotFound", message, is_absence=True)
    if 300 <= status < 400:
        return redirected()
    return Failure("UnexpectedStatus", _("It answers with HTTP {status}.").format(status=status))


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
            return Failure("HostNotFound", _("There is no such host."), is_absence=True)
        if isinstance(cause, ssl.SSLError):
            return Failure("TlsFailed", _("No secure connection could be made."))
        if isinstance(cause, httpx2.InvalidURL | httpx2.UnsupportedProtocol):
            return Failure("InvalidAddress", _("This is not a valid address."), is_absence=True)
    if any(isinstance(cause, httpx2.TransportError | OSError) for cause in causes):
        return Failure("ConnectionFailed", _("The connection failed."))
    return invalid_reply()
