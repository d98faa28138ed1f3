"""HTTP within bounds: one origin, no credential of the user's, and a time limit on each request."""

import asyncio
import logging
import ssl
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from threading import Event
from typing import TypeVar

import httpx2

from huoban_lsp import __version__
from huoban_lsp.network import failures

T = TypeVar("T")

_MOST_REDIRECTS = 5
_BETWEEN_LOOKS = 0.05

# These log what a server says, and the addresses that are asked.
for _name in ("mcp", "client", "httpx2", "httpcore2"):
    logging.getLogger(_name).propagate = False
    logging.getLogger(_name).addHandler(logging.NullHandler())


def address(url: str) -> httpx2.URL:
    """A name and password in a URL would be sent as a credential."""
    return httpx2.URL(url).copy_with(userinfo=b"", fragment=None)


def has_user_info(url: str) -> bool:
    return bool(httpx2.URL(url).userinfo)


def is_same_origin(one: httpx2.URL, other: httpx2.URL) -> bool:
    return (one.scheme, one.host, one.port) == (other.scheme, other.host, other.port)


@cache
def _certificates() -> ssl.SSLContext:
    return httpx2.create_ssl_context()


def plain_transport() -> httpx2.AsyncHTTPTransport:
    return httpx2.AsyncHTTPTransport(verify=_certificates())


def client(transport: httpx2.AsyncBaseTransport) -> httpx2.AsyncClient:
    """The environment is not trusted, since a proxy's address or `.netrc` may hold a password."""
    return httpx2.AsyncClient(
        transport=transport,
        trust_env=False,
        timeout=None,
        max_redirects=_MOST_REDIRECTS,
        headers={"user-agent": f"huoban-lsp/{__version__}", "accept-encoding": "identity"},
    )


async def head(url: str) -> failures.Failure | None:
    """None if something is there."""
    try:
        place = address(url)
        async with client(plain_transport()) as http, asyncio.timeout(failures.SECONDS):
            for _redirect in range(_MOST_REDIRECTS + 1):
                response = await http.head(place)
                if response.next_request is None:
                    return None if response.is_success else failures.of_status(response.status_code)
                if not is_same_origin(place, response.next_request.url):
                    return failures.other_origin()
                place = address(str(response.next_request.url))
    except Exception as error:
        return failures.of_error(error)
    return failures.too_many_redirects()


async def poll(place: httpx2.URL) -> httpx2.Response:
    """The status and headers of a GET. The body is not read."""
    headers = {"accept": "text/event-stream"}
    async with (
        client(plain_transport()) as http,
        asyncio.timeout(failures.SECONDS),
        http.stream("GET", place, headers=headers) as response,
    ):
        return response


def media_type(response: httpx2.Response) -> str:
    return str(response.headers.get("content-type", "")).partition(";")[0].strip().lower()


def run_together(
    jobs: Sequence[Callable[[], Awaitable[T]]],
    on_progress: Callable[[int, int], None],
    cancelled: Event,
) -> list[T]:
    """The result of each job, or nothing once `cancelled` is set. Progress is done and total."""

    async def run() -> list[T]:
        tasks = [asyncio.ensure_future(job()) for job in jobs]
        pending = set(tasks)
        while pending and not cancelled.is_set():
            on_progress(len(tasks) - len(pending), len(tasks))
            pending = (await asyncio.wait(pending, timeout=_BETWEEN_LOOKS))[1]
        for task in pending:
            task.cancel()
        await asyncio.gather(*pending, return_exceptions=True)
        return [] if pending else [task.result() for task in tasks]

    # `asyncio.run` would wait for a name look-up that hangs, and has too few threads for many.
    loop = asyncio.new_event_loop()
    loop.set_default_executor(ThreadPoolExecutor(max_workers=max(1, len(jobs))))
    try:
        return loop.run_until_complete(run())
    finally:
        loop.run_until_complete(loop.shutdown_asyncgens())
        loop.close()
