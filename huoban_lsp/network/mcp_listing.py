"""Connects to an MCP server and lists what it has. No tool is called, and no resource is read."""

from collections.abc import Awaitable, Callable, Collection
from typing import Any

from mcp import MCPError, types
from mcp.client.client import Client
from mcp.client.streamable_http import streamable_http_client

from huoban_lsp import __version__
from huoban_lsp.network import failures, http
from huoban_lsp.network.failures import Failure
from huoban_lsp.network.guard import Guard


class Listed:
    """The tools by name, or the resources by URI. With a `failure`, there may be more."""

    def __init__(self) -> None:
        self.entries: dict[str, Any] = {}
        self.failure: Failure | None = None
        self.is_read = False


class Listing:
    """`failure` says why no connection was made."""

    def __init__(self) -> None:
        self.failure: Failure | None = None
        self.tools = Listed()
        self.resources = Listed()


async def list_server(
    url: str, tools: Collection[str] | None, resources: Collection[str] = ()
) -> Listing:
    """Reads each list only until it has the entries named. With None, it reads all the tools."""
    listing, guard, is_connected = Listing(), None, False
    try:
        place = http.address(url)
        guard = Guard(place)
        async with http.client(guard) as connection:
            transport = streamable_http_client(str(place), http_client=connection)
            who = types.Implementation(name="huoban-lsp", version=__version__)
            async with Client(transport, client_info=who, cache=None) as client:
                is_connected = True

                async def tool_page(cursor: str | None) -> _Page:
                    page = await client.list_tools(cursor=cursor)
                    return {tool.name: tool for tool in page.tools}, page.next_cursor

                async def resource_page(cursor: str | None) -> _Page:
                    page = await client.list_resources(cursor=cursor)
                    return {str(entry.uri): entry for entry in page.resources}, page.next_cursor

                await _read(listing.tools, tool_page, tools, guard)
                await _read(listing.resources, resource_page, resources, guard)
    except Exception as error:
        failure = (guard and guard.failure) or failures.of_error(error)
        listing.failure = None if is_connected else failure
        for listed in (listing.tools, listing.resources):
            if not listed.is_read:
                listed.failure = failure
    return listing


_Page = tuple[dict[str, Any], str | None]


async def _read(
    listed: Listed,
    page: Callable[[str | None], Awaitable[_Page]],
    wanted: Collection[str] | None,
    guard: Guard,
) -> None:
    cursor, pages = None, 0
    while wanted is None or not all(name in listed.entries for name in wanted):
        if pages == failures.PAGES:
            listed.failure = failures.too_many_pages()
            break
        try:
            entries, cursor = await page(cursor)
        except MCPError as error:
            # A server that has no such list at all does not know the request.
            if pages or error.code != types.METHOD_NOT_FOUND:
                listed.failure = guard.failure or failures.invalid_reply()
            break
        listed.entries.update(entries)
        pages += 1
        if not cursor:
            break
    listed.is_read = True
