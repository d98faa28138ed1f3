"""`preflight --live`, against servers that the tests start on loopback."""

import gzip
import json
import socket
import threading

import pytest
from mcp.server.mcpserver import MCPServer

from huoban_lsp.network import failures
from tests.commands import data, findings, read, run, skill, spawn, write
from tests.harness import head
from tests.node_yaml import PACKAGE
from tests.servers import closed_port, scripted, sdk_server, typescript_server

FLOW = head("Flow", "f") + "spec: {stages: [{id: one, requires: {capability: a.b/c, role: r}}]}"
RUN = head("Run", "r") + "spec:\n  flowRef: {name: f}\n  bindings: {r: {skillRef: s}}\n"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("flow.yaml", FLOW), write("run.yaml", RUN), require(), run("lock", "run.yaml")


def require(*needs, **more):
    fresh = {"freshness": {"maxAgeSeconds": 60}, **more}
    listed = [{"id": f"n{n}", "type": t, "target": g, **fresh} for n, (t, g) in enumerate(needs)]
    write("skill.yaml", skill("s", "a.b/c", f"  requirements: {json.dumps(listed)}\n"))


def tool(url, name="bake"):
    return "mcpTool", {"serverUrl": url, "name": name}


def live(*needs):
    """The status and reason of each Requirement."""
    require(*needs)
    result = run("preflight", "run.yaml", "--live", "--output-format", "json")
    assert "remote words" not in result.out + result.err
    found = [c["readiness"] for c in result.json["checks"] if c["ownerRef"]["kind"] == "Skill"]
    assert result.status == any(readiness["status"] != "True" for readiness in found)
    return [f"{readiness['status']} {readiness['reason']}" for readiness in found]


@pytest.mark.parametrize("options", [{}, {"json_response": True}, {"stateless_http": True}])
def test_the_sdks_server(options):
    server, calls = MCPServer("bakery"), []
    server.tool("bake")(lambda: calls.append("tool"))
    server.resource("recipes://rye", name="rye")(lambda: calls.append("resource"))
    with sdk_server(server, **options) as url:
        resources = [
            ("mcpResource", {"serverUrl": url, "uri": f"recipes://{n}"}) for n in ("rye", "x")
        ]
        assert live(("mcpServer", {"serverUrl": url}), tool(url), tool(url, "fry"), *resources) == [
            "True McpServerReachable",
            "True McpToolListed",
            "False McpToolNotListed",
            "True McpResourceListed",
            "False McpResourceNotListed",
        ]
    assert calls == []


def said(url):
    """What `preflight --live` and `import` each say of a server that cannot be used."""
    require(tool(url))
    checked, imported = run("preflight", "run.yaml", "--live"), run("import", url)
    assert (checked.status, imported.status) == (1, 2)
    return " ".join(checked.out.split()), imported.err


def importable(url):
    result = run("import", url, "--diff")
    assert result.status == 1, result.err
    return sorted(line.split()[-1] for line in result.out.splitlines() if " tool: " in line)


@pytest.mark.skipif(not PACKAGE, reason="HUOBAN_NODE_YAML is not set")
def test_the_typescript_sdks_server():
    with typescript_server() as origin:
        for url in (f"{origin}/{path}" for path in ("stateless", "json", "sessions")):
            resources = [
                ("mcpResource", {"serverUrl": url, "uri": f"recipes://{n}"}) for n in ("rye", "x")
            ]
            assert live(tool(url), tool(url, "fry"), *resources) == [
                "True McpToolListed",
                "False McpToolNotListed",
                "True McpResourceListed",
                "False McpResourceNotListed",
            ]
            assert importable(url) == ["bake"]
        assert live(tool(f"{origin}/sse"), tool(f"{origin}/nothing")) == [
            "Unknown UnsupportedTransport",
            "False TargetNotFound",
        ]
        assert all("old SSE transport" in text for text in said(f"{origin}/sse"))


def test_a_server_of_the_handshake_era_is_asked_once_and_given_no_credential(monkeypatch):
    write("netrc", "default login bob password hunter2"), monkeypatch.setenv("NETRC", "netrc")
    monkeypatch.setenv("HTTP_PROXY", closed_port())
    with scripted() as server:
        url = server.url.replace("//", "//bob:hunter2@")
        resource = "mcpResource", {"serverUrl": url, "uri": "a://b"}
        assert live(tool(url), tool(url, "fry"), resource) == [
            "True McpToolListed",
            "False McpToolNotListed",
            "False McpResourceNotListed",
        ]
        write("more/run.yaml", read("run.yaml").replace("name: r", "name: other"))
        del server.seen[:]
        assert len(run("preflight", ".", "--live", "--output-format", "json").json) == 2
    asked = ["server/discover", "initialize", "notifications/initialized", "tools/list"]
    assert [exchange.method for exchange in server.seen] == [*asked, "resources/list", "DELETE"]
    assert not any("authorization" in exchange.headers for exchange in server.seen)


def test_nothing_is_asked_offline_or_before_a_review():
    with scripted() as server:
        require(tool(server.url))
        for flags in ([], ["--offline"]):
            result = run("preflight", "run.yaml", "--output-format", "json", *flags)
            assert result.status == 1 and "McpProbeSkipped" in result.out
        assert run("preflight", "run.yaml", "--live", "--offline").status == 2
        require(tool(server.url), origin="inferred", reviewStatus="needsReview")
        assert run("preflight", "run.yaml", "--live").status == 1
    assert server.seen == []


def pages(count):
    def page(x):
        number = int(x.message.get("params", {}).get("cursor") or 1)
        return (
            x.page("bake") if number == count else x.page(f"t{number}", nextCursor=f"{number + 1}")
        )

    return lambda x: x.reply(x.answer(page(x)))


def by_cursor(pages):
    """`pages` has, for each cursor, a tool and the next cursor, or else an error's code."""

    def behave(x):
        page = pages[x.message.get("params", {}).get("cursor")]
        is_error = isinstance(page, int)
        return x.reply(x.error(page) if is_error else x.answer(x.page(page[0], nextCursor=page[1])))

    return behave


def tools(*entries):
    return lambda x: x.reply(x.answer({"tools": list(entries)}))


BIG = "x" * failures.REPLY_BYTES
LISTINGS = [
    ("True McpToolListed", pages(20)),
    ("Unknown PageLimitReached", pages(21)),
    (
        "True McpToolListed",
        lambda x: x.stream({"jsonrpc": "2.0", "method": "a"}, x.answer(x.page("bake"))),
    ),
    ("True McpToolListed", lambda x: x.stream(x.answer(x.page("bake"))) and x.hang()),
    ("Unknown InvalidReply", lambda x: x.reply(x.answer(x.page("bake"), id=99))),
    ("Unknown InvalidReply", lambda x: x.reply(x.answer(x.page("bake"), id=str(x.message["id"])))),
    ("Unknown InvalidReply", lambda x: x.stream(x.answer(x.page("bake"), id=None))),
    ("Unknown InvalidReply", lambda x: x.stream(*[x.answer(x.page("bake"))] * 2)),
    ("Unknown InvalidReply", lambda x: x.reply([x.answer(x.page("bake"))] * 2)),
    ("Unknown InvalidReply", lambda x: x.reply(x.answer({"tools": "remote words"}))),
    ("Unknown InvalidReply", lambda x: x.reply(b"<p>remote words", type="text/html")),
    ("Unknown InvalidReply", lambda x: x.reply(x.error(-32000))),
    (
        "Unknown InvalidReply",
        lambda x: x.reply(gzip.compress(BIG.encode() * 50), content_encoding="gzip"),
    ),
    ("Unknown ReplyTooLarge", lambda x: x.reply(x.answer(x.page("bake", more=BIG)))),
    (
        "Unknown ReplyTooLarge",
        lambda x: x.stream(*[{"more": BIG[:9999]}] * 110, x.answer(x.page("bake"))),
    ),
    ("Unknown UnexpectedStatus", lambda x: x.reply(b"remote words", status=500)),
    ("Unknown AuthorizationRequired", lambda x: x.reply(x.error(1), status=403)),
    ("False McpToolNotListed", lambda x: x.reply(x.error(-32601))),
    ("False McpToolNotListed", lambda x: x.reply(x.error(-32601), status=404)),
    ("Unknown UnexpectedStatus", lambda x: x.reply(x.error(-32601), status=503)),
    ("Unknown InvalidReply", lambda x: x.reply(x.error(-32601) | {"id": "other"})),
    ("Unknown UnexpectedStatus", lambda x: x.reply(status=404)),
    ("Unknown UnexpectedStatus", lambda x: x.reply(x.error(-32001), status=410)),
    ("True McpToolListed", by_cursor({None: ("a", ""), "": ("bake", None)})),
    ("False McpToolNotListed", by_cursor({None: ("a", "2"), "2": ("b", ""), "": ("a", "2")})),
    ("False McpToolNotListed", by_cursor({None: ("a", ""), "": -32602})),
    ("Unknown InvalidReply", by_cursor({None: ("a", ""), "": -32603})),
    ("Unknown InvalidReply", by_cursor({None: ("a", "2"), "2": ("a", "2")})),
    ("Unknown InvalidReply", by_cursor({None: ("a", 2)})),
    ("Unknown InvalidReply", by_cursor({None: ("a", ""), "": ("b", "2"), "2": ("c", "2")})),
    ("True McpToolListed", tools({"name": "a", "inputSchema": {}}, None, {"name": "bake"})),
    ("False McpToolNotListed", tools({"name": "a", "inputSchema": {}})),
    ("Unknown InvalidReply", tools("bake")),
    ("True McpToolListed", tools({"name": "bake", "description": "\ud83d", "a": float("nan")})),
]


@pytest.mark.parametrize(("expected", "listing"), LISTINGS)
def test_a_list_within_and_past_the_bounds(expected, listing, caplog, capfd):
    with scripted(lambda x: x.method == "tools/list" and listing(x)) as server:
        assert live(tool(server.url)) == [expected]
    assert "remote words" not in caplog.text + capfd.readouterr().err


@pytest.mark.parametrize(
    ("status", "expected"),
    [
        (401, "Unknown AuthorizationRequired"),
        (404, "False TargetNotFound"),
        (405, "Unknown UnexpectedStatus"),
        (503, "Unknown UnexpectedStatus"),
    ],
)
def test_a_status(status, expected):
    with scripted(lambda x: x.reply(status=status)) as server:
        assert live(tool(server.url), ("contextSource", {"url": server.url})) == [expected] * 2


def test_a_404_says_nothing_when_a_password_was_held_back():
    with scripted(lambda x: x.reply(status=404)) as server:
        url = server.url.replace("://", "://bob:pw@")
        needs = tool(url), ("contextSource", {"url": url})
        assert live(*needs) == ["Unknown AuthorizationRequired"] * 2


def test_import_reads_every_page_and_every_tool():
    odd = {"name": "a", "inputSchema": {}, "annotations": {"readOnlyHint": "yes"}}
    for listing in (by_cursor({None: ("a", ""), "": ("b", "")}), tools(odd, {"name": "b"})):
        with scripted(lambda x, listing=listing: x.method == "tools/list" and listing(x)) as server:
            assert importable(server.url) == ["a", "b"]


@pytest.mark.parametrize(
    "behave",
    [
        lambda x: x.hang(),
        lambda x: True,
        lambda x: x.reply(status=403),
        lambda x: x.reply(status=500),
        lambda x: x.reply(status=302, location="/login"),
        lambda x: x.reply(gzip.compress(b"{}"), content_encoding="gzip"),
    ],
)
def test_initialize_is_tried_whatever_becomes_of_discover(behave, monkeypatch):
    monkeypatch.setattr(failures, "SECONDS", 1)
    with scripted(lambda x: x.method == "server/discover" and behave(x)) as server:
        assert live(tool(server.url)) == ["True McpToolListed"]


def lost_after_initialize(x):
    if x.method == "initialize":
        about = {"capabilities": {}, "serverInfo": {"name": "a", "version": "1"}}
        return x.reply(x.answer({"protocolVersion": "2025-03-26", **about}))
    return x.reply(status=404)


def old_transport(status):
    return lambda x: x.reply(status=status) if x.message else x.stream() and x.hang()


@pytest.mark.parametrize(
    ("behave", "cause"),
    [
        (old_transport(404), "old SSE transport"),
        (old_transport(405), "old SSE transport"),
        (lost_after_initialize, "It answers, but gives HTTP 404"),
        (lambda x: x.reply(x.error(-32601), status=404), "It answers, but gives HTTP 404"),
        (lambda x: x.reply(status=404 if x.message else 200), "It answers, but gives HTTP 404"),
        (lambda x: x.reply(status=404 if x.message else 401), "authorisation"),
        (lambda x: x.reply(status=401), "authorisation"),
        (lambda x: x.reply(gzip.compress(b"{}"), content_encoding="gzip"), "compresses"),
        (lambda x: x.reply(status=301, location="/mcp/"), "redirects with HTTP 301"),
        (lambda x: x.reply(status=307, location="/mcp"), "too often"),
        (lambda x: x.reply(status=307, location=closed_port()), "another origin"),
    ],
)
def test_a_server_that_is_there_is_unknown_with_the_cause(behave, cause):
    with scripted(behave) as server:
        assert live(tool(server.url))[0].startswith("Unknown")
        checked, imported = said(server.url)
    assert cause in checked and cause in imported
    assert "try again" not in checked or "404" in cause


def test_a_host_is_not_called_absent_when_only_a_proxy_may_know_it(monkeypatch):
    error = socket.gaierror(socket.EAI_NONAME, "")
    for proxies, is_absence in (({"no": "localhost"}, True), ({"https": "proxy"}, False)):
        monkeypatch.setattr(failures, "getproxies", proxies.copy)
        assert failures.of_error(error).is_absence == is_absence


def test_import_leaves_only_the_tool_whose_name_is_not_unicode():
    listing = tools({"name": "a\ud83d"}, {"name": "b"})
    with scripted(lambda x: x.method == "tools/list" and listing(x)) as server:
        result = run("import", server.url)
    assert result.status == 2 and "Made 1 Adapter" in result.out and "valid name" in result.err


def test_a_redirect_to_an_impossible_address_is_not_an_absence():
    with scripted(lambda x: x.reply(status=307, location="//127.0.0.1:port/")) as server:
        found = live(tool(server.url), ("contextSource", {"url": server.url}))
    assert all(readiness.startswith("Unknown") for readiness in found)


def test_a_refused_connection_and_an_impossible_address():
    url = closed_port()
    assert live(tool(url), ("contextSource", {"url": url})) == ["False ConnectionRefused"] * 2
    assert live(tool("http://127.0.0.1:port/")) == ["False InvalidAddress"]


def test_only_a_redirect_within_the_origin_is_followed():
    with scripted() as other:
        ways = {"/mcp/near": "/mcp", "/mcp/far": other.url, "/mcp/round": "/mcp/round"}
        with scripted(
            lambda x: x.path in ways and x.reply(status=307, location=ways[x.path])
        ) as server:
            urls = [server.url + ending for ending in ("/near", "/far", "/round")]
            refused = ["Unknown RedirectNotFollowed"] * 2
            assert live(*map(tool, urls)) == ["True McpToolListed", *refused]
            del server.seen[:]
            assert live(*(("contextSource", {"url": u}) for u in urls)) == [
                "True UrlReachable",
                *refused,
            ]
    assert other.seen == [] and {exchange.method for exchange in server.seen} == {"HEAD"}


def test_servers_are_asked_at_the_same_time():
    everyone = threading.Barrier(20, timeout=4)

    def wait_for_the_others(exchange):
        if exchange.method == "server/discover":
            everyone.wait()

    with scripted(wait_for_the_others) as server:
        assert live(*(tool(f"{server.url}/{n}") for n in range(20))) == ["True McpToolListed"] * 20


def test_a_server_that_hangs_or_drips(monkeypatch):
    def behave(x):
        if x.path.endswith("drip"):
            x.reply(b"[")
            while not x.server.is_closing.wait(0.05):
                x.wfile.write(b" ")
        return x.hang()

    monkeypatch.setattr(failures, "SECONDS", 0.3)
    with scripted(behave) as server:
        needs = tool(server.url), tool(server.url + "/drip"), ("contextSource", {"url": server.url})
        assert live(*needs) == ["Unknown ProbeTimedOut"] * 3


def test_an_execute_run_passes_and_its_report_has_upstreams_values():
    with scripted() as server:
        require(("localPath", {"path": ".", "access": ["read"]}), tool(server.url + "?key=hunter2"))
        files = ["--report", "report.yaml", "--out", "run.yaml", "--at", "2026-08-01T00:00:00Z"]
        result = spawn("preflight", "run.yaml", "--live", *files)
    assert result.status == 0 and result.err == "Asking 1 address…\n" and findings() == []
    [report], [saved] = data("report.yaml"), data("run.yaml")
    content = report["spec"]["contentRef"]["data"]
    assert [(c["id"], c["resolution"]["reason"]) for c in content["checks"][-2:]] == [
        ("stage.one.skill.s.n0.0", "PathResolved"),
        ("stage.one.skill.s.n1.1", "DynamicTargetResolved"),
    ]
    assert content["validUntil"] == "2026-08-01T00:01:00.000Z" and "hunter2" not in str(report)
    assert report["spec"]["summary"] == f"Checks: {len(content['checks'])} required, 0 optional."
    assert all(condition["message"] for condition in saved["status"]["conditions"])
