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


class Guard(httpx2.AsyncBaseTransport):
    """`failure` is what was wrong with the last reply, which the SDK may yet get around."""

    def __init__(self, url: httpx2.URL) -> None:
        self.failure: Failure | None = None
        self._url = url
        self._transport = http.plain_transport()

    async def aclose(self) -> None:
        await self._transport.aclose()

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        if not http.is_same_origin(self._url, request.url):
            raise failures.redirected()
        if request.method == "POST":
            try:
                async with asyncio.timeout(failures.SECONDS):
                    return await self._post(request)
            except Exception as error:
                self.failure = failures.of_error(error)
                raise self.failure from None
        if request.method == "DELETE":
            with contextlib.suppress(TimeoutError, httpx2.TransportError):
                async with asyncio.timeout(_SECONDS_TO_END_A_SESSION):
                    await (await self._transport.handle_async_request(request)).aclose()
        # The stream on which a server may speak unasked is of no use here.
        return httpx2.Response(405)

    async def _post(self, request: httpx2.Request) -> httpx2.Response:
        id = json.loads(await request.aread()).get("id")
        reply = await self._transport.handle_async_request(request)
        async with contextlib.aclosing(reply):
            status = reply.status_code
            headers = {name: reply.headers[name] for name in _KEPT_HEADERS if name in reply.headers}
            if id is None:
                return httpx2.Response(status, headers=headers)
            self.failure = None if reply.is_success else failures.of_status(status)
            if self.failure and self.failure.reason == "AuthorizationRequired":
                raise self.failure
            answers = await _answers(request, reply)
        # A server of the other era rejects the first request, and may not say which it means.
        is_rejection = len(answers) == 1 and "error" in answers[0] and "result" not in answers[0]
        if is_rejection or (len(answers) == 1 and _is_same_id(answers[0].get("id"), id)):
            return httpx2.Response(status, headers=headers, json=answers[0])
        self.failure = self.failure or failures.invalid_reply()
        return httpx2.Response(502 if reply.is_success else status, headers=headers)


def _is_same_id(one: object, other: object) -> bool:
    return type(one) is type(other) and one == other


async def _answers(request: httpx2.Request, reply: httpx2.Response) -> list[dict[str, Any]]:
    """Every JSON-RPC response in a reply, which is JSON or a stream of events."""
    kind = reply.headers.get("content-type", "").partition(";")[0].strip().lower()
    # The copy has no `content-encoding`, so a small reply cannot unpack into a large one.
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
