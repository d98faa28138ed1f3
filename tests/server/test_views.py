"""Lenses, commands and the requests behind the views, over the wire."""

import re
import shutil
import subprocess

import pytest
from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException

from tests import commands
from tests.harness import FLOW, RUN, head
from tests.lsp import PROFILES, editor, path_of

WRITER = "skills/article-writer.yaml"
READY = "runs/typhoon-brief.yaml"
FINISHED = "runs/ferry-timetable.yaml"
profiles = pytest.mark.parametrize("profile", PROFILES)


def plain(value):
    """pygls makes named tuples of an answer that it has no type for."""
    if hasattr(value, "_asdict"):
        return {key: plain(item) for key, item in value._asdict().items()}
    return [plain(item) for item in value] if isinstance(value, list) else value


async def ask(e, method, name, **params):
    params["textDocument"] = {"uri": e.uri(name)}
    return plain(await e.client.protocol.send_request_async(f"huoban/{method}", params))


async def follow(e, earlier):
    return await ask(e, "graph", earlier["bookmark"]["uri"], bookmark=earlier["bookmark"])


async def lenses(e, name):
    await ask(e, "flows", name)  # It waits for the scan.
    found = await e.client.text_document_code_lens_async(lsp.CodeLensParams(e.id(name)))
    return {lens.command.title: lens.command for lens in found}


async def execute(e, command, *arguments):
    params = lsp.ExecuteCommandParams(command, list(arguments))
    return await e.client.workspace_execute_command_async(params)


def sent(e, method):
    return [params for name, params in e.requests if name == method]


async def carry_out(e, command, arguments):
    """Run a command, and apply the edit that it sends."""
    before = len(sent(e, lsp.WORKSPACE_APPLY_EDIT))
    await execute(e, command, *arguments)
    await e.until(lambda: len(sent(e, lsp.WORKSPACE_APPLY_EDIT)), before + 1)
    e.apply(sent(e, lsp.WORKSPACE_APPLY_EDIT)[-1].edit)


def flow(name, stage="s"):
    need = "{capability: example.com/drafting, role: writer}"
    return head("Flow", name) + f"spec:\n  stages:\n    - {{id: {stage}, requires: {need}}}\n"


def draft(name):
    bindings = "{记者: {skillRef: article-writer}}"
    return head("Run", name) + f"spec:\n  flowRef: {{name: news-brief}}\n  bindings: {bindings}\n"


def require(requirement):
    text = f"spec:\n  requirements:\n    - {{id: needed, freshness: {{maxAgeSeconds: 60}}, {requirement}}}\n"
    commands.edit(WRITER, "spec:\n", text)


@profiles
async def test_the_lock_lens_locks_what_is_on_disk_now_and_then_goes(newsroom, profile):
    async with editor(newsroom, profile) as e:
        assert list(await lenses(e, RUN)) == ["Preflight: unknown"]
        e.replace(RUN, "value: How", "value: Why")
        command = (await lenses(e, RUN))["Re-lock this Run"]
        commands.edit("inputs/harbour-interview.md", "#", "Nobody reported this.\n#")
        await carry_out(e, command.command, command.arguments)
        assert list(await lenses(e, RUN)) == ["Preflight: unknown"]
        commands.write(RUN, e.text(RUN))
        assert commands.run("check").status == 0


async def test_an_old_lens_locks_its_own_run(newsroom):
    async with editor(newsroom) as e:
        e.open("two.yaml", draft("second"))
        command = (await lenses(e, "two.yaml"))["Lock this Run"]
        e.splice("two.yaml", 0, 0, draft("first") + "---\n")
        await carry_out(e, command.command, command.arguments)
        assert ["snapshot" in text for text in e.text("two.yaml").split("---")] == [False, True]
        e.replace("two.yaml", "second", "third")
        with pytest.raises(JsonRpcException, match="holds no “Run/second”"):
            await execute(e, command.command, *command.arguments)


async def test_lock_says_why_it_does_nothing(newsroom):
    async with editor(newsroom) as e:
        e.open("two.yaml", "---\n".join([flow("f"), draft("a"), draft("b")]))
        refusals = {FINISHED: "is finished", FLOW: "holds no Run", "two.yaml": "Put the cursor"}
        for name, reason in refusals.items():
            with pytest.raises(JsonRpcException, match=reason):
                await execute(e, "huoban.lockRun", e.uri(name))
        with pytest.raises(JsonRpcException, match="needs the URI"):
            await execute(e, "huoban.lockRun")
        await execute(e, "huoban.lockRun", e.uri(RUN))
        said = ["“Run/harbour-feature” is up to date."]
        await e.until(lambda: [message.message for message in e.client.messages], said)
        assert not sent(e, lsp.WORKSPACE_APPLY_EDIT)


async def test_a_client_that_applies_no_edits_is_sent_none(newsroom):
    async with editor(newsroom, None) as e:
        e.replace(RUN, "value: How", "value: Why")
        with pytest.raises(JsonRpcException, match="code action"):
            await execute(e, "huoban.lockRun", e.uri(RUN))


@profiles
async def test_no_lens_is_a_dead_link(newsroom, profile):
    async with editor(newsroom, profile) as e:
        e.open("idle.yaml", commands.skill("idle") + "---\n" + flow("unused"))
        found = await lenses(e, "idle.yaml")
        assert found["0 uses"].command == ""
        create = found["0 Runs: create one"]
        await carry_out(e, create.command, create.arguments)
        await e.until(lambda: len(e.client.shown_documents), 1)
        assert "kind: Run" in e.text(e.client.shown_documents[0].uri)
        assert "1 Run" in await lenses(e, "idle.yaml")


async def test_an_action_that_creates_a_file_has_the_extension_open_it(newsroom):
    async with editor(newsroom, initialization_options={"status": True}) as e:
        e.open(FLOW)
        e.replace(RUN, "skillRef: fact-checker", "skillRef: new-one")
        await e.shows({RUN: ["unknown-object"]})
        offered = await e.actions(FLOW, "$0kind") | await e.actions(RUN, "$0new-one")
        for title in ("Create a Run for `Flow/publish-article`", "Create the Skill `new-one`"):
            assert offered[title].command.command == "huoban.showNewFile"

        edited = []
        e.client.feature("huoban/edited")(lambda params: edited.append(params.uri))
        await carry_out(e, "huoban.createRun", [e.uri(FLOW)])
        await e.until(lambda: edited, [e.uri("runs/publish-article-001.yaml")])


async def test_a_button_mends_the_run_unless_the_text_has_moved(newsroom):
    async def button():
        page = await ask(e, "preflight", RUN)
        index = re.search(r"\[Change to `fact-checker`\]\(action:(\d+)\)", page["markdown"])[1]
        return page["actions"][int(index)]

    async with editor(newsroom) as e:
        e.replace(RUN, "fact-checker", "fact-cheker")
        old = await button()
        e.splice(RUN, 0, 0, "# A new line\n")
        with pytest.raises(JsonRpcException, match="no longer applies"):
            await execute(e, old["command"], *old["arguments"])
        new = await button()
        await carry_out(e, new["command"], new["arguments"])
        await e.shows({})


async def test_a_page_in_a_file_has_remedies_but_no_buttons(newsroom):
    async with editor(newsroom, "neovim") as e:
        e.replace(RUN, "value: How", "value: Why")
        await execute(e, "huoban.showPreflight", e.uri(RUN))
        await e.until(lambda: len(e.client.shown_documents), 1)
        text = path_of(e.client.shown_documents[0].uri).read_text(encoding="utf-8")
        assert "lock the Run again" in text and "action:" not in text


async def test_the_terminal_button_runs_preflight_on_the_same_run(newsroom, monkeypatch):
    require("type: credential, target: {env: DESK_TOKEN}")
    commands.write(READY, commands.read(READY) + "---\n" + draft("other"))
    commands.write("huoban_lsp.py", "raise SystemExit('The project must not supply the program')")
    monkeypatch.chdir(newsroom.parent)
    async with editor(newsroom) as e:
        page = await ask(e, "preflight", READY)
    assert "editor's environment" in page["markdown"]
    [(folder, words)] = [a["arguments"] for a in page["actions"] if "Terminal" in a["command"]]
    monkeypatch.setenv("DESK_TOKEN", "x")
    done = subprocess.run(words, cwd=folder, capture_output=True, encoding="utf-8", check=True)
    assert done.stdout.startswith("Run/typhoon-brief  Preflight: ready")


async def test_a_lens_and_a_view_that_would_disagree_are_told_to_ask_again(newsroom):
    outside = newsroom.parent / "outside"
    require(f"type: localPath, target: {{path: '{outside}', access: [read]}}")
    stale = []
    async with editor(newsroom, initialization_options={"status": True}) as e:
        e.client.feature("huoban/viewsStale")(lambda params: stale.append(params))
        assert list(await lenses(e, READY)) == ["Preflight: blocked (1)"]
        outside.mkdir()
        assert (await ask(e, "preflight", READY))["title"].endswith("Preflight: ready")
        await e.until(lambda: len(sent(e, lsp.WORKSPACE_CODE_LENS_REFRESH)), 1)
        assert list(await lenses(e, READY)) == ["Preflight: ready"]
        assert not stale
        outside.rmdir()
        assert list(await lenses(e, READY)) == ["Preflight: blocked (1)"]
        await e.until(lambda: len(stale), 1)


async def test_a_finished_run_shows_no_blockers(newsroom):
    async with editor(newsroom) as e:
        e.replace(FLOW, "timeoutSeconds: 60", "timeoutSeconds: 90")
        page = await ask(e, "preflight", FINISHED)
        [title] = await lenses(e, FINISHED)
        assert title in page["markdown"] and "✗" not in page["markdown"] and not page["actions"]


async def test_a_bookmark_follows_its_object(newsroom):
    async def title():
        nonlocal graph
        found = await follow(e, graph)
        graph = found or graph
        return found and found["title"]

    async with editor(newsroom) as e:
        name, first, last = "untitled:Untitled-1", flow("a") + "---\n", "---\n" + flow("c")
        e.open(name, first + flow("ab") + last)
        graph = await ask(e, "graph", name, position={"line": 8, "character": 0})
        assert graph["title"] == "Flow/ab"
        # On the way to its new name, it has that of its neighbour, and then none.
        for old, new in [("ab", "a"), ("a", ""), ("", "b")]:
            e.replace(name, flow(old) + last, flow(new) + last)
            assert await title() == f"Flow/{new}"
            assert graph["targets"][0]["range"]["start"]["line"] == 12
        e.replace(name, first, "")
        assert await title() == "Flow/b"
        e.replace(name, flow("b"), "")
        assert await title() is None
        e.splice(name, 0, 0, flow("b"))
        assert await title() == "Flow/b"

        commands.write("saved.yaml", e.text(name))
        e.open("saved.yaml"), e.close(name)
        assert (await title(), graph["bookmark"]["uri"]) == ("Flow/b", e.uri("saved.yaml"))
        e.close("saved.yaml")
        shutil.move("saved.yaml", "flows/moved.yaml")
        e.changed_on_disk("saved.yaml", "flows/moved.yaml")
        assert (await title(), graph["bookmark"]["uri"]) == ("Flow/b", e.uri("flows/moved.yaml"))


async def test_a_provider_in_the_picture_leads_to_its_binding(newsroom):
    async with editor(newsroom) as e:
        graph = await ask(e, "graph", RUN, width=520)
        assert int(re.search(r'width="(\d+)"', graph["svg"])[1]) <= 520 and "notice" not in graph
        for provider in ("fact-checker", "plain-translator"):
            index = re.search(rf'"link" data-target="(\d+)"[^/]*/{provider}<', graph["svg"])[1]
            target = graph["targets"][int(index)]
            line = e.text(RUN).split("\n")[target["range"]["start"]["line"]]
            assert target["uri"] == e.uri(RUN) and line.endswith(f"Ref: {provider}")


@pytest.mark.parametrize(
    ("name", "old", "new", "words"),
    [
        (FLOW, "  stages:\n", "  stagse:\n", "may lack parts"),
        (FLOW, "  stages:\n", "  stages\n", "may lack parts"),
        (FLOW, "  stages:\n", "  stages: [\n", "may lack parts"),
        (FLOW, "  stages:\n", "  stages: |\n", "may lack parts"),
        (FLOW, "  stages:\n", "stages:\n", "may lack parts"),
        (FLOW, "  lifecycle:\n", "  lifecycle: >\n", "may lack parts"),
        (RUN, "  bindings:\n", "  bindngs:\n", "may lack parts"),
        (RUN, "name: publish-article", "name: publish-artcle", "Did you mean `publish-article`"),
        (RUN, "  flowRef:\n", "  flowRf:\n", "nothing to draw"),
    ],
)
async def test_a_picture_says_what_it_lacks(newsroom, name, old, new, words):
    async with editor(newsroom) as e:
        e.replace(name, old, new)
        await e.until(lambda: name in e.codes(), True)
        reported = [found.range.start.line for found in e.client.diagnostics[e.uri(name)]]
        for subject in {name, RUN}:
            notice = (await ask(e, "graph", subject))["notice"]
            assert words in notice["message"] and notice["location"]["uri"] == e.uri(name)
            assert notice["location"]["range"]["start"]["line"] in reported
