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


TOKEN = "Zx8Kq2_mP4vLr9-Tb7YwE3nHc_5aJdUf"


def everything(*results):
    """What was said and written, with the names of the files."""
    written = "".join(f"{path}{content}" for path, content in tree().items())
    return ("".join(result.out + result.err for result in results) + written).lower()


@pytest.mark.parametrize(
    "token", [TOKEN, "NjQ5YTk3ZDctMzQ0Yy00", "0b9f3c1e-77aa-4c10-9d2e-5f6a7b8c9d0e"]
)
def test_an_address_with_a_token_is_refused_and_the_advice_works(token):
    with scripted() as server:
        url = f"{server.url}/{token}"
        refused = imported(url, status=2)
        assert "--public-url" in refused.err and not tree() and not server.seen
        results = [run("import", url, "--public-url", server.url, "--diff")]
        results.append(imported(url, "--public-url", server.url))
    assert {exchange.path for exchange in server.seen} == {f"/mcp/{token}"}
    assert objects("Adapter")["bake"]["spec"]["source"]["url"] == server.url
    assert token.lower() not in everything(refused, *results)


def test_an_address_that_the_user_calls_public_is_written_whole():
    with scripted() as server:
        url = f"{server.url}/7f3a9c1b?read_only=true"
        for wrong in (url.replace("//", "//me:hunter2@"), "nonsense", ""):
            assert "hunter2" not in imported(url, "--public-url", wrong, status=2).err
        assert imported(url, "--public-url", url).err == ""
    assert objects("Adapter")["bake"]["spec"]["source"]["url"] == url


@pytest.mark.parametrize("ending", [f"?a={TOKEN}", f"/{TOKEN}", f"?key=swordfish&b={TOKEN}"])
def test_a_secret_that_the_server_echoes_is_not_copied(ending):
    echoes = [f"get_{TOKEN}", f"get-{TOKEN[4:16].lower()}", f"/mcp{ending}"]
    with scripted(listing("bake", *echoes)) as server:
        arguments = server.url + ending, "--public-url", server.url
        results = [run("import", *arguments, *more) for more in (["--diff"], ["--tool", "x"], [])]
    assert list(objects("Adapter")) == ["bake"] and "left out" in results[-1].err
    assert not any(part in everything(*results) for part in ("vlr9", "swordfish"))


def test_a_plain_word_of_the_query_is_no_secret():
    with scripted(listing("list_issues")) as server:
        imported(server.url + "?toolsets=issues,repos")
    assert list(objects("Adapter")) == ["list-issues"]
