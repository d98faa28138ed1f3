"""Live Preflight: asks every server that some Runs need, each once and all at the same time."""

from collections.abc import Awaitable, Callable, Iterable
from datetime import UTC, datetime
from functools import partial
from threading import Event

from huoban_lsp.i18n import _, sentences
from huoban_lsp.network import http
from huoban_lsp.network.failures import Failure
from huoban_lsp.network.mcp_listing import Listed, list_server
from huoban_lsp.preflight.readiness import FALSE, TRUE, UNKNOWN, Answer, Outcome, Remote
from huoban_lsp.protocol.requirements import Resource
from huoban_lsp.wording import code

_Outcomes = dict[Remote, Outcome]


def ask(
    remotes: Iterable[Remote], on_progress: Callable[[int, int], None], cancelled: Event
) -> dict[Remote, Answer]:
    """Empty if it was cancelled. Progress counts servers."""
    groups: dict[tuple[bool, str], list[Remote]] = {}
    for remote in dict.fromkeys(remotes):
        is_mcp = remote.resource is not Resource.URL
        groups.setdefault((is_mcp, remote.url.partition("#")[0]), []).append(remote)
    jobs: list[Callable[[], Awaitable[_Outcomes]]] = [
        partial(_ask_mcp if is_mcp else _ask_url, url, group)
        for (is_mcp, url), group in groups.items()
    ]
    # An answer is no newer than the moment of asking.
    now = datetime.now(UTC)
    results = http.run_together(jobs, on_progress, cancelled)
    return {remote: Answer(outcome, now) for found in results for remote, outcome in found.items()}


async def _ask_url(url: str, remotes: list[Remote]) -> _Outcomes:
    failure = await http.head(url)
    return dict.fromkeys(
        remotes, _failed(url, failure) if failure else Outcome(TRUE, "UrlReachable")
    )


async def _ask_mcp(url: str, remotes: list[Remote]) -> _Outcomes:
    tools = [remote.name for remote in remotes if remote.resource is Resource.MCP_TOOL]
    resources = [remote.name for remote in remotes if remote.resource is Resource.MCP_RESOURCE]
    listing = await list_server(url, tools, resources)
    outcomes: _Outcomes = {}
    for remote in remotes:
        if listing.failure:
            outcomes[remote] = _failed(url, listing.failure)
        elif remote.resource is Resource.MCP_TOOL:
            outcomes[remote] = _look_up(remote, listing.tools, "McpTool")
        elif remote.resource is Resource.MCP_RESOURCE:
            outcomes[remote] = _look_up(remote, listing.resources, "McpResource")
        else:
            outcomes[remote] = Outcome(TRUE, "McpServerReachable")
    return outcomes


def _look_up(remote: Remote, listed: Listed, sort: str) -> Outcome:
    if remote.name in listed.entries:
        return Outcome(TRUE, f"{sort}Listed")
    if listed.failure:
        return _failed(remote.url, listed.failure)
    message = _("{url} does not list {name}.").format(url=code(remote.url), name=code(remote.name))
    return Outcome(FALSE, f"{sort}NotListed", message)


def _failed(url: str, failure: Failure) -> Outcome:
    message = sentences(_("{url} was asked.").format(url=code(url)), str(failure))
    if failure.reason == "TargetNotFound" and http.has_user_info(url):
        # Some servers answer 404 to whoever has not signed in.
        note = _("The name and password in the address were not sent.")
        return Outcome(UNKNOWN, "AuthorizationRequired", sentences(message, note))
    return Outcome(FALSE if failure.is_absence else UNKNOWN, failure.reason, message)
