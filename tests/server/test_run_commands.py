"""Live Preflight, updating a Flow's Runs and migrating, over the wire."""

import json
import threading

import pytest
from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException

from tests.commands import edit, findings, read, run, skill, write
from tests.harness import head
from tests.lsp import editor
from tests.server.test_explorer import rows
from tests.server.test_views import ask, execute, lenses, sent
from tests.servers import scripted

FLOW = head("Flow", "f").replace("{name: f}", "{name: f, generation: 1}") + (
    "spec:\n  inputs: [{name: a, type: content, required: false}]\n  stages:\n"
    "  - {id: one, requires: {capability: a.b/c, role: r}, inputs: [{name: a, from: {flowInput: a}}]}\n"
)


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("flow.yaml", FLOW), write("skill.yaml", skill("s", "a.b/c"))
    for name in "ab":
        run("print", "flow.yaml", "--mode", "execute", "--run-name", name, "--out", f"{name}.yaml")
    assert findings() == []
    return tmp_path.resolve()


def require(url, seconds):
    target, fresh = {"serverUrl": url, "name": "bake"}, {"maxAgeSeconds": seconds}
    needs = json.dumps([{"id": "a", "type": "mcpTool", "target": target, "freshness": fresh}])
    write("skill.yaml", skill("s", "a.b/c", f"  requirements: {needs}\n"))


def listen(e):
    heard = []
    e.client.feature("huoban/liveProgress")(lambda params: heard.append(params.finished))
    return heard


async def press_live(e, hosts=None):
    page = await ask(e, "preflight", "a.yaml")
    [(_uri, _at, name, named)] = [
        a["arguments"] for a in page["actions"] if a["command"] == "huoban.askLive"
    ]
    params = {"textDocument": {"uri": e.uri("a.yaml")}, "name": name, "hosts": hosts or named}
    await e.client.protocol.send_request_async("huoban/askLive", params)
    return named


async def test_a_live_answer_is_shown_with_its_age_and_never_holds_up_typing(root):
    release = threading.Event()
    with scripted(lambda _exchange: not release.wait(20)) as server:
        require(server.url.replace("//", "//bob:hunter2@"), 600)
        async with editor(root) as e:
            heard = listen(e)
            with pytest.raises(JsonRpcException, match="have changed"):
                await press_live(e, ["another.example"])
            assert server.seen == []
            assert await press_live(e) == [f"127.0.0.1:{server.server_port}"]
            await e.until(lambda: bool(server.seen), True)
            e.replace("b.yaml", "execute", "exec")
            await e.shows({"b.yaml": ["invalid-value"]})
            assert True not in heard
            release.set()
            await e.until(lambda: True in heard, True)
            assert "Preflight: ready" in await lenses(e, "a.yaml")
            assert (await rows(e, "Flows", "f"))[0]["look"] == "ready"
            page = (await ask(e, "preflight", "a.yaml"))["markdown"]
            assert "less than a minute ago" in page and "hunter2" not in page


async def test_a_live_answer_lapses_and_the_lens_is_told(root):
    with scripted() as server:
        require(server.url, 3)
        async with editor(root) as e:
            heard = listen(e)
            await press_live(e)
            await e.until(lambda: True in heard, True)
            # A slow machine may have used up the three seconds already.
            if "Preflight: ready" in await lenses(e, "a.yaml"):
                before = len(sent(e, lsp.WORKSPACE_CODE_LENS_REFRESH))
                await e.until(lambda: len(sent(e, lsp.WORKSPACE_CODE_LENS_REFRESH)) > before, True)
            assert "Preflight: unknown" in await lenses(e, "a.yaml")


async def test_a_cancelled_live_preflight_leaves_no_answer(root):
    with scripted(lambda exchange: exchange.hang()) as server:
        require(server.url, 600)
        async with editor(root) as e:
            heard = listen(e)
            await press_live(e)
            await e.until(lambda: bool(server.seen), True)
            e.client.protocol.notify("huoban/cancelLive", [None])
            await e.until(lambda: True in heard, True)
            assert "not contacted offline" in (await ask(e, "preflight", "a.yaml"))["markdown"]


async def carry_out(e, command):
    """Applies and saves the edit that a command sends."""
    await execute(e, command.command, *command.arguments)
    await e.until(lambda: len(sent(e, lsp.WORKSPACE_APPLY_EDIT)), 1)
    e.apply(sent(e, lsp.WORKSPACE_APPLY_EDIT)[0].edit)
    for uri in e.texts:
        write(uri.rpartition("/")[2], e.text(uri))


async def test_the_flows_lens_updates_its_runs_and_says_what_is_unbound(root):
    edit("flow.yaml", "generation: 1", "generation: 2")
    edit("flow.yaml", "required: false", "required: true")
    async with editor(root) as e:
        title = "Update 2 Runs to today's generations"
        assert title in await e.actions("flow.yaml", "$0kind")
        await carry_out(e, (await lenses(e, "flow.yaml"))[title])
        assert findings() == ["a.yaml unbound-input", "b.yaml unbound-input"]
        assert "“Run/a”: The required input “a” is not bound." in e.client.messages[-1].message
        assert list(await lenses(e, "flow.yaml")) == ["2 Runs"]


async def test_many_runs_are_re_locked_by_a_command(root):
    for number in range(20):
        write(f"r{number}.yaml", read("a.yaml").replace("name: a\n", f"name: r{number}\n"))
    edit("flow.yaml", "id: one", "id: two")
    async with editor(root) as e:
        await lenses(e, "flow.yaml")
        action = (await e.actions("flow.yaml", "$0kind"))["Re-lock 22 unfinished Runs of this Flow"]
        await carry_out(e, action.command)
        assert findings() == []


async def test_migrate_is_a_code_action(root):
    edit("flow.yaml", "type: content", "type: file"), run("lock", ".")
    async with editor(root) as e:
        await e.shows({"flow.yaml": ["superseded-form"]})
        assert "Migrate the whole project" not in await e.actions("flow.yaml", "$0kind")
        await carry_out(
            e, (await e.actions("flow.yaml", "$0file"))["Migrate the whole project"].command
        )
        assert read("flow.yaml") == FLOW and findings() == []
