"""The tools of an MCP server on loopback become Adapters and Trusts."""

import pytest
from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations

from tests.commands import run, tree
from tests.importing.imported import effects, imported, objects
from tests.servers import closed_port, scripted, sdk_server


def listing(*names):
    return lambda e: e.method == "tools/list" and e.reply(e.answer(e.page(*names)))


def test_side_effects_follow_the_hints_and_no_tool_is_called():
    server, calls = MCPServer("bakery"), []
    hints = {
        "list_loaves": ToolAnnotations(read_only_hint=True),
        "addLoaf": ToolAnnotations(destructive_hint=False, open_world_hint=False),
        "delete_loaves": ToolAnnotations(read_only_hint=True),
        "bake": None,
    }
    for name, annotations in hints.items():
        server.tool(name, annotations=annotations)(lambda: calls.append("tool"))
    with sdk_server(server) as url:
        imported(url)
    assert effects("list-loaves") == {"networkAccess"} and not calls
    assert effects("add-loaf") == {"networkAccess", "writeFile"}
    assert "deleteFile" in effects("delete-loaves")
    assert {"writeFile", "deleteFile", "sendMessage", "publishRemote"} <= effects("bake")
    assert objects("Trust")["bake-trust"]["spec"] == {
        "subjectRef": {"kind": "Adapter", "name": "bake"},
        "source": {"type": "http", "url": url},
        "level": "unknown",
    }


def test_chosen_tools():
    with scripted(listing("bake", "slice")) as server:
        result = imported(server.url, "--tool", "bake", "--tool", "slise", status=2)
        assert "Did you mean `slice`?" in result.err and list(objects("Adapter")) == ["bake"]
        imported(server.url)
    assert list(objects("Adapter")) == ["bake", "slice"]


def test_what_a_server_says_stays_data():
    names = ["../../up", "a\n---\nkind: Trust", "\x1b[2Jb", "查询", "get-x", "get_x", "!", "null"]
    with scripted(listing(*names)) as server:
        result = imported(server.url)
    assert sorted(a["spec"]["source"]["tool"] for a in objects("Adapter").values()) == sorted(names)
    assert {path.parent.name for path in tree()} == {"adapters", "trust"}
    assert "\x1b" not in result.out + result.err


def test_secrets_reach_no_message_and_no_file():
    with scripted() as server:
        url = server.url.replace("//", "//me:hunter2@") + "?key=swordfish#tuna"
        results = [run("import", url, "--diff"), imported(url), run("import", url, "--tool", "x")]
    results.append(run("import", url))
    said = "".join(result.out + result.err for result in results)
    assert "bake" in said and not any(word in said for word in ("hunter2", "swordfish", "tuna"))
    assert objects("Adapter")["bake"]["spec"]["source"]["url"] == server.url
    assert "user name" in results[1].err and "query" in results[1].err
    assert not any("authorization" in exchange.headers for exchange in server.seen)


@pytest.mark.parametrize(
    ("behave", "cause"),
    [
        (lambda e: e.reply(b"remote words", status=401), "authorisation"),
        (listing(), "no tools"),
        (lambda e: e.method == "tools/list" and e.reply(e.error(-1)), "not one valid"),
    ],
)
def test_a_server_that_fails_is_named(behave, cause):
    with scripted(behave) as server:
        result = imported(server.url, status=2)
    assert cause in result.err and "remote words" not in result.err and not tree()


def test_one_server_does_not_hold_up_another():
    with scripted() as server:
        assert "refused" in imported(closed_port(), server.url, status=2).err
    assert list(objects("Adapter")) == ["bake"]


@pytest.mark.parametrize("token", ["NjQ5YTk3ZDctMzQ0Yy00", "0b9f3c1e-77aa-4c10-9d2e-5f6a7b8c9d0e"])
def test_an_address_with_a_token_in_its_path_is_not_written(token):
    with scripted() as server:
        result = imported(f"{server.url}/{token}", status=2)
    assert "token" in result.err and token not in result.out + result.err
    assert objects("Adapter") == {}
