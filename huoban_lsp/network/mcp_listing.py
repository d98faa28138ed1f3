"""Connects to an MCP server and lists what it has. No tool is called, and no resource is read."""

import contextlib
from collections.abc import Awaitable, Callable, Collection
from typing import Any

import httpx2
from mcp import MCPError, types
from mcp.client.client import Client
from mcp.client.streamable_http import streamable_http_client

from huoban_lsp import __version__
from huoban_lsp.network import failures, http
from huoban_lsp.network.failures import Failure
from huoban_lsp.network.guard import Guard

# What a server of the old SSE transport answers to a POST, according to the MCP specification.
_OLD_TRANSPORT_STATUSES = (400, 404, 405)
# With any other, it may be a gateway that speaks, or a server that is down.
_STATUSES_OF_AN_ERROR = (200, 400, 404)


class Listed:
    """The tools by name, or the resources by URI, as JSON. With a `failure`, there may be more."""

    def __init__(self, field: str, key: str) -> None:
        self.entries: dict[str, dict[str, Any]] = {}
        self.failure: Failure | None = None
        self.is_read = False
        self._field, self._key = field, key

    def add_page(self, result: object) -> str | None:
        """Returns the next cursor. One malformed entry does not hide the others."""
        page = result if isinstance(result, dict) else {}
        entries, cursor = page.get(self._field), page.get("nextCursor")
        for entry in entries if isinstance(entries, list) else ():
            if isinstance(entry, dict) and isinstance(entry.get(self._key), str):
                self.entries[entry[self._key]] = entry
            else:
                self.failure = failures.invalid_reply()
        if isinstance(entries, list) and isinstance(cursor, str | None):
            return cursor
        self.failure = failures.invalid_reply()
        return None


class Listing:
    """`failure` says why no connection was made."""

    def __init__(self) -> None:
        self.failure: Failure | None = None
        self.tools = Listed("tools", "name")
        self.resources = Listed("resources", "uri")


async def list_server(
    url: str, tools: Collection[str] | None, resources: Collection[str] = ()
) -> Listing:
    """Reads each list only until it has the entries named. With None, it reads all the tools."""
    listing, is_connected = Listing(), False
    try:
        place = http.address(url)
        guard = Guard(place)
    except Exception as error:
        listing.failure = failures.of_error(error)
        return listing
    try:
        async with http.client(guard) as connection:
            transport = streamable_http_client(str(place), http_client=connection)
            who = types.Implementation(name="huoban-lsp", version=__version__)
            async with Client(transport, client_info=who, cache=None) as client:
                is_connected = True
                await _read(listing.tools, client.list_tools, tools, guard)
                await _read(listing.resources, client.list_resources, resources, guard)
    except Exception as error:
        failure = _failure(guard) or failures.of_error(error)
        if not is_connected:
            listing.failure = await _why_not_connected(place, guard.statuses, failure)
        for listed in (listing.tools, listing.resources):
            if not listed.is_read:
                listed.failure = failure
    return listing


async def _read(
    listed: Listed,
    ask: Callable[..., Awaitable[object]],
    wanted: Collection[str] | None,
    guard: Guard,
) -> None:
    """An empty cursor is a valid one, but some servers send it to mean that the list has ended."""
    cursors: list[str | None] = [None]
    while wanted is None or not all(name in listed.entries for name in wanted):
        if len(cursors) > failures.PAGES:
            listed.failure = failures.too_many_pages()
            break
        # The SDK rejects a whole page for one invalid entry, so the guard's copy is read instead.
        with contextlib.suppress(MCPError, ValueError):
            await ask(cursor=cursors[-1])
        if guard.failure or "error" in guard.answer:
            if not _says_there_is_no_more(guard, cursors[-1]):
                listed.failure = _failure(guard) or failures.invalid_reply()
            break
        count = len(listed.entries)
        cursor = listed.add_page(guard.answer.get("result"))
        if cursor is None:
            break
        if cursor in cursors and len(listed.entries) == count:
            if cursors[-1] != "":
                listed.failure = failures.endless_list()
            break
        cursors.append(cursor)
    listed.is_read = True


def _says_there_is_no_more(guard: Guard, cursor: str | None) -> bool:
    """Whether an error says that the server has no such list, or that "" was not a cursor."""
    if not (guard.is_addressed and guard.statuses[-1] in _STATUSES_OF_AN_ERROR):
        return False
    error = guard.answer.get("error")
    code = error.get("code") if isinstance(error, dict) else None
    return (cursor, code) in ((None, types.METHOD_NOT_FOUND), ("", types.INVALID_PARAMS))


def _failure(guard: Guard) -> Failure | None:
    """That of the last request. A server that has given any other answer is not called absent."""
    failure, statuses = guard.failure, guard.statuses
    signs = [status for status in statuses if status not in failures.NOT_FOUND]
    if not (failure and failure.is_absence and (signs or guard.answer)):
        return failure
    last = statuses[-1]
    if last in failures.NOT_FOUND:
        return failures.refused_midway(last)
    return failures.connection_failed()


async def _why_not_connected(
    place: httpx2.URL, statuses: list[int | None], failure: Failure
) -> Failure:
    """A GET tells a server of the old SSE transport from an address where nothing is."""
    status = statuses[-1] if statuses else None
    if status not in _OLD_TRANSPORT_STATUSES:
        return failure
    try:
        response = await http.poll(place)
    except Exception as error:
        return failures.of_error(error) if failure.is_absence else failure
    if response.is_success and http.media_type(response) == "text/event-stream":
        return failures.old_transport()
    if not failure.is_absence or response.status_code in failures.NOT_FOUND:
        return failure
    if response.status_code in failures.NOT_ALLOWED:
        return failures.of_status(response.status_code)
    return failures.refused_midway(status)
