"""Asks an MCP server for its tools. Only an import of a URL loads this."""

from collections.abc import Sequence
from functools import partial
from threading import Event
from urllib.parse import urlsplit

from huoban_lsp.i18n import _, sentences
from huoban_lsp.importing.objects import Wrapped
from huoban_lsp.importing.proposals import propose_for_tool
from huoban_lsp.importing.results import ServerTools
from huoban_lsp.network import http
from huoban_lsp.network.mcp_listing import Listing, list_server
from huoban_lsp.protocol.urls import HIDDEN, echoes_secret, redact_url
from huoban_lsp.wording import advice, code, nearest


def ask(urls: Sequence[str], tools: Sequence[str], public_url: str | None) -> list[ServerTools]:
    """With `tools`, only those, each of which one server at least must have.

    The files get what a message would show of each URL, or else the user's `public_url`.
    """
    asked = [url for url in urls if public_url or HIDDEN not in redact_url(url)]
    jobs = [partial(list_server, url, tools or None) for url in asked]
    answers = http.run_together(jobs, lambda _done, _total: None, Event())
    listings = dict(zip(asked, answers, strict=True))
    listed = [name for listing in answers for name in listing.tools.entries]
    unlisted = [name for name in dict.fromkeys(tools) if name not in listed]
    return [
        _offered(url, public_url, listings[url], tools, unlisted)
        if url in listings
        else _refused(url)
        for url in urls
    ]


def _refused(url: str) -> ServerTools:
    message = _(
        "The part shown as … is not plain words, so it may be a token and is not written. "
        "Add `--public-url URL` with the address for the files: one without the token, or this "
        "same one if it holds none."
    )
    return ServerTools(redact_url(url), [], [message])


def _offered(
    url: str, public_url: str | None, listing: Listing, wanted: Sequence[str], unlisted: list[str]
) -> ServerTools:
    shown, listed = redact_url(url), listing.tools.entries
    failure = listing.failure or listing.tools.failure
    if not listed:
        return ServerTools(shown, [], [str(failure or _("It lists no tools."))])
    address = public_url or str(http.address(shown))
    entries = {name: listed[name] for name in listed if not echoes_secret(name, url, address)}
    message = _("It does not list the tool {name}.")
    missing = [
        sentences(message.format(name=code(name)), advice(nearest(name, entries), entries))
        for name in unlisted
    ]
    problems = [str(failure)] if failure else missing
    names = [name for name in listed if name in wanted or not wanted]
    if not all(name in entries for name in names):
        problems.append(_("A tool is left out, since its name repeats a hidden part of the URL."))
    tools = [
        Wrapped(propose_for_tool(entries[name], url), url=address, tool=name)
        for name in names
        if name in entries
    ]
    return ServerTools(shown, tools, problems, _caution(url, public_url))


def _caution(url: str, public_url: str | None) -> str:
    notes, parts = [], urlsplit(url)
    if "@" in parts.netloc:
        notes.append(_("The user name and password in its URL are neither sent nor written."))
    if parts.query and not public_url:
        notes.append(_("Its query is not written. Add any part that is needed and is no secret."))
    return sentences(*notes)
