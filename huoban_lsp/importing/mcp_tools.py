"""Asks an MCP server for its tools. Only an import of a URL loads this."""

from collections.abc import Sequence
from functools import partial
from threading import Event
from typing import Any
from urllib.parse import urlsplit

from huoban_lsp.i18n import _, sentences
from huoban_lsp.importing import side_effects
from huoban_lsp.importing.naming import slug
from huoban_lsp.importing.objects import Wrapped
from huoban_lsp.importing.results import Offered
from huoban_lsp.network import http
from huoban_lsp.network.mcp_listing import Listing, list_server
from huoban_lsp.protocol.redaction import has_token_in_path, redact_url
from huoban_lsp.wording import advice, code, nearest


def ask(urls: Sequence[str], tools: Sequence[str], cancelled: Event) -> list[Offered]:
    """With `tools`, only those, each of which one server at least must have."""
    jobs = [partial(list_server, url, tools or None) for url in urls]
    listings = http.run_together(jobs, lambda _done, _total: None, cancelled)
    listed = [name for listing in listings for name in listing.tools.entries]
    unlisted = [name for name in dict.fromkeys(tools) if name not in listed]
    return [
        _offered(url, listing, tools, unlisted)
        for url, listing in zip(urls, listings, strict=False)
    ]


def _offered(url: str, listing: Listing, wanted: Sequence[str], unlisted: list[str]) -> Offered:
    shown, entries = redact_url(url), listing.tools.entries
    if failure := listing.failure or listing.tools.failure:
        problems = [str(failure)]
    elif entries:
        message = _("It does not list the tool {name}.")
        problems = [
            sentences(message.format(name=code(name)), advice(nearest(name, entries), entries))
            for name in unlisted
        ]
    else:
        problems = [_("It lists no tools.")]
    if not entries:
        return Offered(shown, [], problems)
    if has_token_in_path(url):
        message = _(
            "Its path seems to hold a token, which must not go into a file. "
            "Import an address that has none."
        )
        return Offered(shown, [], [message])
    address = str(http.address(url).copy_with(query=None))
    names = [name for name in entries if name in wanted or not wanted]
    tools = [_wrapped(address, entries[name]) for name in names]
    return Offered(shown, tools, problems, _caution(url))


def _caution(url: str) -> str:
    notes = []
    if "@" in urlsplit(url).netloc:
        notes.append(_("The user name and password in its URL are neither sent nor written."))
    if urlsplit(url).query:
        notes.append(_("Its query is not written. Add any part that is needed and is no secret."))
    return sentences(*notes)


def _wrapped(url: str, tool: dict[str, Any]) -> Wrapped:
    """Of what a server says, only the name and three hints are taken."""
    name, annotations = tool["name"], tool.get("annotations")
    stated = annotations.items() if isinstance(annotations, dict) else ()
    hints = {key: value for key, value in stated if isinstance(value, bool)}
    effects = side_effects.of_remote_tool(
        name,
        read_only=hints.get("readOnlyHint"),
        destructive=hints.get("destructiveHint"),
        open_world=hints.get("openWorldHint"),
    )
    return Wrapped(slug(name) or "tool", effects, url=url, tool=name)
