"""Import, drift and moves, through the real server."""

import pytest
from lsprotocol import types as lsp

from tests.commands import edit, read, write
from tests.harness import RUN, head
from tests.lsp import PROFILES, editor

SKILL = "adapters/plain-translator/SKILL.md"
FLOW = head("Flow", "f") + "spec: {stages: [{id: one, requires: {capability: a.b/c, role: r}}]}\n"


def applied_edits(client):
    return [params.edit for method, params in client.requests if method == lsp.WORKSPACE_APPLY_EDIT]


@pytest.mark.parametrize("profile", PROFILES)
async def test_a_move_updates_paths_and_digests(newsroom, profile):
    async with editor(newsroom, profile) as client:
        client.replace(RUN, "apiVersion", "# unsaved\napiVersion")
        moves = {"inputs": "material", SKILL: "SKILL.md"}
        files = [lsp.FileRename(client.uri(old), client.uri(new)) for old, new in moves.items()]
        params = lsp.RenameFilesParams(files)
        client.apply(await client.client.workspace_will_rename_files_async(params))
        for old, new in moves.items():
            (newsroom / old).rename(newsroom / new)
        client.client.workspace_did_rename_files(params)
        await client.shows({})
        assert "path: material/harbour-interview.md" in client.text(RUN)
        assert "path: SKILL.md" in client.text("trust/reviews.yaml")


async def test_a_recorded_hash_warns_while_the_source_differs(newsroom):
    name = "trust/reviews.yaml"
    async with editor(newsroom) as client:
        client.open(name)
        await client.shows({})
        assert not await client.actions(name, "name: cms-$0publisher-review", ["refactor"])
        edit(SKILL, "---", "--- "), client.changed_on_disk(SKILL)
        await client.shows({name: ["source-changed"]})
        assert not await client.actions(name, "$0huoban-lsp/source", ["source.fixAll"])
        renew, *_others = (await client.actions(name, "$0huoban-lsp/source")).values()
        assert (renew.edit, renew.command.command) == (None, "huoban.review")
        edit(SKILL, "--- ", "---"), client.changed_on_disk(SKILL)
        await client.shows({})


async def test_a_folder_is_imported_by_an_edit(tmp_path):
    write(tmp_path / "skills/a/SKILL.md", "a"), write(tmp_path / "skills/AGENTS.md", "b")
    async with editor(tmp_path) as client:
        command = lsp.ExecuteCommandParams("huoban.importPath", [client.uri("skills")])
        await client.client.workspace_execute_command_async(command)
        await client.until(lambda: len(applied_edits(client)), 1)
        client.apply(applied_edits(client)[0])
        await client.shows({})
        assert len(client.texts) == 3 and "local/a" in client.text("adapters/a.yaml")
        assert not list(tmp_path.rglob("*.yaml"))


async def test_an_unprovided_capability_offers_the_projects_skills(tmp_path):
    write(tmp_path / "flow.yaml", FLOW), write(tmp_path / "skills/a/SKILL.md", "a")
    async with editor(tmp_path) as client:
        client.client.feature(lsp.WINDOW_SHOW_MESSAGE_REQUEST)(lambda params: params.actions[0])
        await client.shows({"flow.yaml": ["unprovided-capability"]})
        offered = await client.actions("flow.yaml", "a.b$0/c")
        assert "Import a skill that provides `a.b/c`…" in offered
        arguments = [client.uri("flow.yaml"), client.position("flow.yaml", 0), "a.b/c"]
        command = lsp.ExecuteCommandParams("huoban.importProvider", arguments)
        await client.client.workspace_execute_command_async(command)
        await client.until(lambda: len(applied_edits(client)), 1)
        client.apply(applied_edits(client)[0])
        await client.shows({})
        assert read(tmp_path / "flow.yaml") == FLOW
