"""The way from a folder of skills to a ready Run, and what each step offers next."""

import pytest
from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException

from huoban_lsp.wording import code, plain
from tests import commands
from tests.commands import skill, write
from tests.harness import FLOW, RUN
from tests.lsp import editor, path_of
from tests.server import test_views
from tests.server.test_explorer import line, rows
from tests.server.test_views import ask, execute, flow


async def request(e, method, **params):
    return test_views.plain(await e.client.protocol.send_request_async(f"huoban/{method}", params))


def labels(found):
    return [row["label"] for row in found]


def create(e, *files):
    for file in files:
        write(path_of(file["uri"]), file["text"])
    e.changed_on_disk(*(file["uri"] for file in files))


async def test_imports_await_review_and_lead_to_a_first_flow(tmp_path):
    root = tmp_path.resolve()
    for name in ("draft", "proofread"):
        write(root / f"skills/{name}/SKILL.md", f"---\nname: {name}\n---\nDo it.\n")
    write(root / "AGENTS.md", "## Style\n\nBe brief.\n")
    async with editor(root) as e:
        near = root.as_uri()
        sources = await request(e, "importable", near=near)
        plan = await request(e, "import", near=near, sources=sources)
        assert not plan["hasFlow"] and "unknown" in plan["summary"] and "`" not in plan["summary"]
        create(e, *plan["files"])

        provided = [row["name"] for row in await request(e, "capabilities", near=near)]
        assert provided == ["local/draft", "local/proofread"]
        review = (await rows(e))[0]
        assert (review["label"], review["description"]) == ("To review", "3")
        waiting = await rows(e, "To review")
        assert labels(waiting) == ["draft", "proofread", "agents-profile"]
        assert [(row["look"], line(row)) for row in waiting[:1]] == [("unreviewed", "name: draft")]
        assert [row["look"] for row in await rows(e, "Flows")] == ["newFlow"]

        e.replace("trust/draft-trust.yaml", "unknown", "reviewed")
        assert (await rows(e))[0]["description"] == "3"
        e.replace(
            "adapters/draft.yaml", 'Review\n      status: "True"', 'Review\n      status: "False"'
        )
        assert labels(await rows(e, "To review")) == ["proofread", "agents-profile"]

        first = await request(e, "firstFlow", near=near, capabilities=provided[::-1])
        assert path_of(first["uri"]) == root / "flows/first-flow.yaml"
        assert first["text"].index("id: proofread") < first["text"].index("id: draft")
        create(e, first)
        second = await request(e, "firstFlow", near=near, capabilities=["a.org/x", "b.org/x"])
        assert "name: flow-2" in second["text"] and "id: b.org-x" in second["text"]
        [row] = await rows(e, "Flows")
        assert [child["look"] for child in row["children"]] == ["newRun"]
    assert commands.run("check", str(root)).status == 0


async def test_a_new_object_is_named_and_belongs_to_one_project(tmp_path):
    one, two = tmp_path.resolve() / "one", tmp_path.resolve() / "two"
    write(one / "plans/a.yaml", flow("shared").replace("writer", "only-in-one"))
    write(one / "plans/b.yaml", flow("other"))
    write(two / "a.yaml", flow("shared") + "---\n" + skill("scribe"))
    write(two / "huoban-lsp.toml", 'exclude = ["policies"]\n')
    async with editor(one, folders=[one, two]) as e:

        async def new(folder, kind, name, variant=""):
            params = {"near": folder.as_uri(), "kind": kind, "variant": variant, "name": name}
            return await request(e, "newObject", **params)

        for folder, flows in ((one, ["other", "shared"]), (two, ["shared"])):
            listed = await request(e, "skeletons", near=folder.as_uri())
            assert [row["variant"] for row in listed if row["kind"] == "Run"] == flows
        for folder in (one, two):
            run = await new(folder, "Run", "monday", "shared")
            assert path_of(run["uri"]) == folder / "runs/monday.yaml"
            assert "name: monday\n" in run["snippet"]
            assert ("only-in-one" in run["snippet"]) == (folder == one)

        assert path_of((await new(one, "Flow", "c"))["uri"]) == one / "plans/c.yaml"
        assert path_of((await new(one, "Flow", "a"))["uri"]) == one / "plans/a-2.yaml"
        assert path_of((await new(one, "Policy", "p"))["uri"]) == one / "policies/p.yaml"
        assert path_of((await new(two, "Policy", "p"))["uri"]) == two / "p.yaml"
        for name, problem in (("../x", "lower-case"), ("", "lower-case"), ("other", "already")):
            assert problem in await request(e, "nameProblem", kind="Flow", name=name)
            with pytest.raises(JsonRpcException, match=problem):
                await new(one, "Flow", name)


async def test_a_refused_lock_leads_to_the_placeholder(newsroom):
    async with editor(newsroom) as e:
        asked = []

        @e.client.feature(lsp.WINDOW_SHOW_MESSAGE_REQUEST)
        def choose(params):
            asked.append(params.message)
            return params.actions[0]

        e.replace(RUN, "fact-checker", "todo-fill-in")
        await execute(e, "huoban.lockRun", e.uri(RUN))
        await e.until(lambda: len(e.client.shown_documents), 1)
        [shown], [message] = e.client.shown_documents, asked
        assert e.excerpt(shown.uri, shown.selection) == "todo-fill-in"
        assert f"harbour-feature.yaml:{shown.selection.start.line + 1}”" in message
        assert "`" not in message


async def test_ignoring_comes_after_every_way_to_mend(newsroom):
    async with editor(newsroom) as e:
        e.replace(FLOW, "example.com/factCheck", "example.com/weather")
        await ask(e, "flows", FLOW)  # It waits for the scan.
        titles = list(await e.actions(FLOW, "example.com/wea$0ther", only=["quickfix"]))
        assert titles[-2].startswith("Import a skill") and titles[-1].startswith("Ignore")


async def test_the_page_gives_the_status_of_each_check_as_data(newsroom):
    async with editor(newsroom) as e:
        e.replace(RUN, "value: How", "value: Why")
        page = await ask(e, "preflight", RUN)
        marks = [line[4] for line in page["markdown"].split("\n") if line.startswith("### ")]
        assert page["statuses"] == [{"✗": "False", "?": "Unknown"}[mark] for mark in marks]
        assert set(page["statuses"]) == {"False", "Unknown"}


def test_a_message_in_a_pop_up_has_no_backtick_and_no_link():
    shown = plain(f"{code('[a](command:b)')} is gone.")
    assert "`" not in shown and "](" not in shown and "command:b" in shown
