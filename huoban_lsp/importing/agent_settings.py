"""Says what to do about the MCP servers and the hooks in an agent's settings. None is imported."""

import tomllib
from collections.abc import Container, Iterator
from typing import Any

from huoban_lsp.i18n import _
from huoban_lsp.protocol.credentials import without_secrets
from huoban_lsp.protocol.urls import redact_url
from huoban_lsp.syntax.parse import parse
from huoban_lsp.text import Span
from huoban_lsp.wording import code

_SERVER_TABLES = ("mcpServers", "mcp_servers", "servers", "mcp")
_URL_KEYS = ("url", "httpUrl", "serverUrl")


def advice_on(path: str, text: str, imported_urls: Container[str]) -> Iterator[str]:
    """No message repeats a command, a header or a variable, which often hold tokens."""
    data = _data(path, text)
    if data is None:
        yield _("It cannot be read, so any MCP servers and hooks in it are not listed.")
        return
    tables = [data[key] for key in _SERVER_TABLES if isinstance(data.get(key), dict)]
    # A plugin's `.mcp.json` may have its servers at the top.
    for table in tables or ([data] if path.endswith("mcp.json") else []):
        for name, server in table.items():
            if isinstance(server, dict) and (advice := _of_server(name, server, imported_urls)):
                yield advice
    if data.get("hooks"):
        yield _(
            "Its hooks are not imported. They run outside any Flow, so review them there, "
            "or make each a lifecycle handler."
        )
    if path.endswith("plugin.json") and (data.get("commands") or data.get("agents")):
        yield _("Of the files that it lists, only those in `commands` and `agents` are imported.")
    if "prompt" in data or "developer_instructions" in data:
        yield _("Only Markdown commands and subagents are imported. Write a Skill for this one.")


def _data(path: str, text: str) -> dict[str, Any] | None:
    if path.endswith(".toml"):
        try:
            return tomllib.loads(text)
        except tomllib.TOMLDecodeError:
            return None
    # VS Code allows comments and trailing commas, which the parser recovers from.
    data = parse(text, Span(0, len(text)), is_json=True).root.data
    is_cut_short = text.count("{") > text.count("}")
    return data if isinstance(data, dict) and not is_cut_short else None


def _of_server(name: str, server: dict[str, Any], imported_urls: Container[str]) -> str:
    url = next((server[key] for key in _URL_KEYS if isinstance(server.get(key), str)), "")
    shown = redact_url(url)
    if url in imported_urls or shown in imported_urls:
        return ""
    if not url:
        message = _(
            "The MCP server {name} is a local program, which an Adapter cannot start. "
            "Serve it over HTTP, and import that URL."
        )
    elif shown == url:
        message = _("To import the MCP server {name}, run `huoban-lsp import {url}`.")
    else:
        message = _(
            "To import the MCP server {name}, run `huoban-lsp import` with its full URL, "
            "which is shortened here: {url}"
        )
    return message.format(name=code(without_secrets(name)), url=shown)
