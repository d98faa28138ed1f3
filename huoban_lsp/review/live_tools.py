"""Asks MCP servers for the definitions of the tools that Adapters wrap. No tool is called."""

from collections.abc import Iterable
from functools import partial
from threading import Event
from typing import Any

from huoban_lsp.i18n import _, sentences
from huoban_lsp.network import http
from huoban_lsp.network.mcp_listing import list_server
from huoban_lsp.project.document import Document
from huoban_lsp.protocol.urls import redact_url
from huoban_lsp.wording import code


def ask_for_tools(adapters: Iterable[Document]) -> tuple[dict[Document, dict[str, Any]], list[str]]:
    """The definitions, and a reason for each that could not be had."""
    wanted: dict[str, dict[Document, str]] = {}
    for adapter in adapters:
        source = adapter.spec["source"]
        wanted.setdefault(source["url"].text, {})[adapter] = source["tool"].text
    jobs = [partial(list_server, url, list(tools.values())) for url, tools in wanted.items()]
    listings = http.run_together(jobs, lambda _done, _total: None, Event())
    found, reasons = {}, []
    for (url, tools), listing in zip(wanted.items(), listings, strict=True):
        for adapter, name in tools.items():
            if name in listing.tools.entries:
                found[adapter] = listing.tools.entries[name]
                continue
            failure = listing.failure or listing.tools.failure
            why = str(failure or _("It does not list the tool {name}.").format(name=code(name)))
            asked = _("{url} was asked.").format(url=code(redact_url(url)))
            reasons.append(f"{adapter}: {sentences(asked, why)}")
    return found, reasons
