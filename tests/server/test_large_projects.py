"""A project too large for all its trees to be held gets the same answers as a small one."""

import asyncio
import random
import re

import pytest
from lsprotocol import types as lsp

from huoban_lsp.ide import annotations, navigation, symbols
from huoban_lsp.project.resolve import Symbol
from huoban_lsp.review import inventory, name_summaries
from huoban_lsp.workspace import trees
from huoban_lsp.workspace.files import OUTLINES
from huoban_lsp.workspace.workspace import Workspace
from tests.cases import share
from tests.commands import read, run, skill, tree, write
from tests.harness import FLOW, RUN
from tests.ide.test_fuzz import mangle
from tests.lsp import editor

NO_ROOM = "from huoban_lsp.workspace import trees\ntrees.ROOM_FOR_ALL = trees.ROOM_FOR_SOME = 0"
NO_GLANCES = "from huoban_lsp.workspace import workspace\nworkspace._PATHS_PER_POLL = 0"


async def answers(e, name, offset):
    client, id, at = e.client, e.id(name), e.position(name, offset)
    context, span = lsp.ReferenceContext(include_declaration=True), lsp.Range(at, at)
    requests = [
        client.text_document_code_action_async(
            lsp.CodeActionParams(id, span, lsp.CodeActionContext([]))
        ),
        client.text_document_references_async(lsp.ReferenceParams(context, id, at)),
        client.text_document_hover_async(lsp.HoverParams(id, at)),
        client.text_document_code_lens_async(lsp.CodeLensParams(id)),
        client.text_document_rename_async(lsp.RenameParams(id, at, "another")),
        client.workspace_symbol_async(lsp.WorkspaceSymbolParams("a")),
        e.complete(name, at),
    ]
    return list(map(in_any_order, await asyncio.gather(*requests, return_exceptions=True)))


def in_any_order(answer):
    listed = getattr(answer, "document_changes", answer)
    return sorted(map(str, listed)) if isinstance(listed, list | tuple) else str(answer)


@pytest.mark.parametrize("seed", share(range(2), one_in=2))
async def test_a_server_that_holds_no_tree_answers_alike(newsroom, seed):
    rng = random.Random(seed)
    names = sorted(path.as_posix() for path in tree() if path.suffix == ".yaml")
    async with editor(newsroom) as roomy, editor(newsroom, before=NO_ROOM) as cramped:
        for _round in range(25):
            name, other = rng.choice(names), rng.choice(names)
            original = read(other)
            write(other, mangle(original, rng) if rng.random() < 0.5 else original + "\n")
            offset = rng.choice(list(re.finditer(r"(?<=: )\w", read(name)))).start()
            found = []
            for e in roomy, cramped:
                e.changed_on_disk(other)
                e.open(name)
                # This request waits for the disk to be read, which others do only for a moment.
                await e.client.workspace_will_rename_files_async(lsp.RenameFilesParams([]))
                # Trees are released in the background, which requests overtake.
                await asyncio.sleep(0.03)
                found.append(await answers(e, name, offset))
                e.close(name)
            assert found[0] == found[1]
            await cramped.until(lambda: cramped.codes() == roomy.codes(), True)
            write(other, original)
            for e in roomy, cramped:
                e.changed_on_disk(other)


@pytest.fixture
def released(newsroom, monkeypatch):
    monkeypatch.setattr(trees, "ROOM_FOR_ALL", 0)
    monkeypatch.setattr(trees, "ROOM_FOR_SOME", 0)
    workspace = Workspace([str(newsroom)])
    workspace.files.tables.append(OUTLINES)
    workspace.settle()
    assert workspace.release_trees() and not workspace.release_trees()
    return workspace


def parsed(project):
    return {d.name for d in project.documents() if d.file.trees}


def test_searches_of_the_whole_project_parse_nothing(released):
    [scope] = released.scopes.values()
    project = scope.project
    [writer] = project.objects("Skill", "article-writer")
    capability = next(iter(project.capabilities()))
    assert len(navigation.uses(project, Symbol("object", writer.name, within="Skill"))) == 3
    assert annotations.lens(scope.checker, writer).title == "3 uses"
    assert "Used by" in name_summaries.card(project, Symbol("capability", capability))
    assert symbols.search([project], "fact-check")
    assert inventory.supplies(project) and inventory.runs_by_flow(project)
    assert parsed(project) == set()


def test_a_large_file_that_others_keep_needing_is_kept(released, newsroom):
    write(FLOW, read(FLOW) + "#" * 20_000)
    released.refresh()
    [scope] = released.scopes.values()
    for is_kept in False, True:
        released.release_trees()
        scope.checker.findings(str(newsroom / RUN))
        released.release_trees()
        assert ("publish-article" in parsed(scope.project)) == is_kept


async def test_an_edit_offered_in_a_large_project_fits_the_disk(newsroom):
    name = "runs/typhoon-brief.yaml"
    async with editor(newsroom, before=NO_GLANCES) as e:
        write("flows/news-brief.yaml", read("flows/news-brief.yaml").replace("markdown", "text"))
        e.changed_on_disk("flows/news-brief.yaml")
        e.open(name)
        await e.until(lambda: name in e.codes(), True)
        write("flows/news-brief.yaml", read("flows/news-brief.yaml").replace(": text", ": html"))
        e.apply((await e.actions(name, "kind: $0Run"))["Re-lock this Run"].edit)
        write(name, e.text(name))
    assert run("lock", "--check", name).status == 0


def test_only_the_latest_huge_file_is_kept(released):
    [scope] = released.scopes.values()
    for name in "first", "second":
        write(f"{name}.yaml", skill(name) + "#" * 1_100_000)
        released.refresh()
        released.release_trees()
        assert parsed(scope.project) == {name}
