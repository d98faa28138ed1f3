"""Stands between the MCP SDK and a server, and holds each exchange to the bounds of Preflight.

The SDK neither limits the size of a reply nor checks its id. Here each reply is read whole, and the
SDK is handed only the one answer in it.
"""

import asyncio
import contextlib
import json
from collections.abc import AsyncIterator
from typing import Any

import httpx2

from huoban_lsp.network import failures, http
from huoban_lsp.network.failures import Failure

# How long a stream that stays open is watched for a second answer.
_SECONDS_AFTER_AN_ANSWER = 0.1
_SECONDS_TO_END_A_SESSION = 1
_KEPT_HEADERS = ("mcp-session-id", "location")
_REDIRECTS_THAT_KEEP_THE_BODY = (307, 308)


class Guard(httpx2.AsyncBaseTransport):
    """`answer` is the JSON-RPC response to the last request, and `failure` what was wrong with it.

    The answer `is_addressed` if it has that request's id. `statuses` are those of all the replies,
    with None for a request that timed out.
    """

    def __init__(self, url: httpx2.URL) -> None:
        self.answer: dict[str, Any] = {}
        self.is_addressed = False
        self.failure: Failure | None = None
        self.statuses: list[int | None] = []
        self._url = url
        self._transport = http.plain_transport()

    async def aclose(self) -> None:
        await self._transport.aclose()

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        if not http.is_same_origin(self._url, request.url):
            raise failures.other_origin()
        if request.method == "POST":
            return await self._post(request)
        if request.method == "DELETE":
            with contextlib.suppress(TimeoutError, httpx2.TransportError):
                async with asyncio.timeout(_SECONDS_TO_END_A_SESSION):
                    await (await self._transport.handle_async_request(request)).aclose()
        # A GET would open the stream for the server's own messages, which are not needed.
        return httpx2.Response(405)

    async def _post(self, request: httpx2.Request) -> httpx2.Response:
        """Every failure reaches the SDK as a status, after which it tries the other handshake."""
        self.answer, self.failure = {}, None
        try:
            async with asyncio.timeout(failures.SECONDS):
                return await self._exchange(request)
        except Exception as error:
            self.failure = failures.of_error(error)
            if isinstance(error, TimeoutError):
                self.statuses.append(None)
            return httpx2.Response(502)

    async def _exchange(self, request: httpx2.Request) -> httpx2.Response:
        id = json.loads(await request.aread()).get("id")
        reply = await self._transport.handle_async_request(request)
        async with contextlib.aclosing(reply):
            status = reply.status_code
            self.statuses.append(status)
            self.failure = self._failure_of(request, reply)
            headers = {name: reply.headers[name] for name in _KEPT_HEADERS if name in reply.headers}
            if id is None or reply.has_redirect_location:
                return httpx2.Response(status, headers=headers)
            if reply.headers.get("content-encoding", "").lower() not in ("", "identity"):
                raise self.failure or failures.compressed()
            answers = await _answers(request, reply)
        # A server of the other era rejects the first request, and may leave out its id.
        is_rejection = len(answers) == 1 and "error" in answers[0] and "result" not in answers[0]
        self.is_addressed = len(answers) == 1 and _is_same_id(answers[0].get("id"), id)
        if is_rejection or self.is_addressed:
            self.answer = answers[0]
            # A description that JavaScript cut short may end in half a surrogate pair.
            body = json.dumps(self.answer, ensure_ascii=False).encode(errors="replace")
            headers["content-type"] = "application/json"
            return httpx2.Response(status, headers=headers, content=body)
        raise self.failure or failures.invalid_reply()

    def _failure_of(self, request: httpx2.Request, reply: httpx2.Response) -> Failure | None:
        if not reply.has_redirect_location:
            return None if reply.is_success else failures.of_status(reply.status_code)
        if not http.is_same_origin(self._url, request.url.join(reply.headers["location"])):
            return failures.other_origin()
        if reply.status_code not in _REDIRECTS_THAT_KEEP_THE_BODY:
            return failures.redirect_drops_request(reply.status_code)
        # The SDK follows this one, so it stays the last reply only when the SDK gives up.
        return failures.too_many_redirects()


def _is_same_id(one: object, other: object) -> bool:
    return type(one) is type(other) and one == other


async def _answers(request: httpx2.Request, reply: httpx2.Response) -> list[dict[str, Any]]:
    """Every JSON-RPC response in a reply, which is JSON or a stream of events."""
    kind = http.media_type(reply)
    limited = httpx2.Response(
        200, headers={"content-type": kind}, content=_within_limit(reply), request=request
    )
    if kind != "text/event-stream":
        return _responses(await limited.aread())
    found: list[dict[str, Any]] = []
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(None) as wait:
            async for event in httpx2.EventSource(limited, max_event_size=None):
                found += _responses(event.data)
                if found and wait.when() is None:
                    wait.reschedule(asyncio.get_running_loop().time() + _SECONDS_AFTER_AN_ANSWER)
    return found


async def _within_limit(reply: httpx2.Response) -> AsyncIterator[bytes]:
    size = 0
    async for chunk in reply.aiter_raw():
        size += len(chunk)
        if size > failures.REPLY_BYTES:
            raise failures.too_large()
        yield chunk


def _responses(text: str | bytes) -> list[dict[str, Any]]:
    try:
        data = json.loads(text)
    except (ValueError, RecursionError):
        return []
    messages = data if isinstance(data, list) else [data]
    return [m for m in messages if isinstance(m, dict) and ("result" in m or "error" in m)]
