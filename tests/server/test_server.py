"""The features as an editor meets them, over the wire."""

import re

import pytest
from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException
from ruamel.yaml import YAML

from tests.harness import FLOW, RUN, head
from tests.lsp import PROFILES, editor, path_of

BRIEF = "flows/news-brief.yaml"
profiles = pytest.mark.parametrize("profile", PROFILES)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
async def test_positions_after_chinese_emoji_and_false_line_breaks(newsroom, encoding):
    async with editor(newsroom, encoding=encoding) as e:
        assert e.encoding == encoding
        e.replace(BRIEF, "一两句话", "一\u2028两\x85句话")
        e.replace(
            BRIEF, "{name: 素材, from: {flowInput: 线索}}", "{name: 素😀, from: {flowInput: 线素}}"
        )
        await e.shows({BRIEF: ["unknown-input"]})
        [diagnostic] = e.client.diagnostics[e.uri(BRIEF)]
        assert e.excerpt(BRIEF, diagnostic.range) == "线素"
        e.apply((await e.actions(BRIEF, "线$0素"))["Change to `线索`"].edit)
        assert "{name: 素😀, from: {flowInput: 线索}}" in e.text(BRIEF)


@profiles
async def test_lifecycle_mistakes_appear_and_clear_while_typing(newsroom, profile):
    async with editor(newsroom, profile) as e:
        e.replace(FLOW, "on: run.finalizing", "on: run.succeeded")
        await e.shows({FLOW: ["required-on-terminal-event"]})
        assert "run.finalizing" in e.client.diagnostics[e.uri(FLOW)][0].message
        e.replace(FLOW, "on: run.succeeded", "on: run.finalizing")
        await e.shows({})


async def test_hover_speaks_the_clients_language(newsroom):
    async with editor(newsroom, locale="zh-cn") as e:
        e.open(FLOW)
        text = (await e.hover(FLOW, "kind: F$0low")).contents.value
        assert "版式" in text and "https://huoban.dev/spec-flow" in text and "必填字段" in text


@profiles
async def test_completes_a_binding(newsroom, profile):
    async with editor(newsroom, profile) as e:
        at = e.replace(RUN, "skillRef: fact-checker", "skillRef: fa$0ct-che")
        [item] = (await e.complete(RUN, at)).items
        assert item.label == "fact-checker"
        await e.shows({RUN: ["unknown-object"]})
        e.apply_edits(RUN, [item.text_edit])
        await e.shows({})


@pytest.mark.parametrize("profile", [*PROFILES, None])
async def test_a_skeleton_is_indented_as_the_client_needs(newsroom, profile):
    async with editor(newsroom, profile) as e:
        at = e.replace(FLOW, "  checkpoints:", "    - $0\n  checkpoints:")
        item = next(i for i in (await e.complete(FLOW, at)).items if i.label == "stage")
        text = item.text_edit.new_text
        assert ("${1:" in text) == (profile is not None)
        # Neovim adds the line's own four spaces to a snippet; VS Code is told to leave it be.
        assert f"\n{' ' * (2 if profile == 'neovim' else 6)}requires:" in text
        assert (item.insert_text_mode == lsp.InsertTextMode.AsIs) == (profile == PROFILES[0])


@profiles
@pytest.mark.parametrize("step", ["  ", "    "])
async def test_every_item_after_a_dash_parses_with_its_child_under_it(newsroom, profile, step):
    text = head("Flow", "f") + f"spec:\n{step}stages:\n{step * 2}- "
    async with editor(newsroom, profile) as e:
        e.open("new.yaml", text)
        items = (await e.complete("new.yaml", e.position("new.yaml", len(text)))).items
    assert {"requires", "inputs", "stage"} <= {item.label for item in items}
    for item in items:
        inserted = re.sub(r"\$\{\d+:?([^}]*)\}", r"\1", item.text_edit.new_text)
        if item.insert_text_mode != lsp.InsertTextMode.AsIs:
            inserted = inserted.replace("\n", "\n" + step * 2)
        child = "a: b" if inserted.endswith(" ") and "\n" in inserted else ""
        [stage] = YAML(typ="safe", pure=True).load(text + inserted + child)["spec"]["stages"]
        assert list(stage) == (["id", "requires"] if item.label == "stage" else [item.label])
        assert "\t" not in inserted


@profiles
async def test_a_half_typed_line_hides_no_finding_and_flags_no_run(newsroom, profile):
    async with editor(newsroom, profile) as e:
        e.replace(FLOW, "on: run.failed", "on: run.crashed")
        e.replace(FLOW, "role: writer", "ro")
        await e.shows({FLOW: ["syntax-error", "unknown-event"]})


@profiles
async def test_completion_at_awkward_places(newsroom, profile):
    async with editor(newsroom, profile) as e:

        async def inserted(old, new):
            before = e.text(RUN)
            items = (await e.complete(RUN, e.replace(RUN, old, new))).items
            e.splice(RUN, 0, len(e.text(RUN)), before)
            return {item.label: item.text_edit.new_text for item in items}

        assert "name" in await inserted("- name: harbour-beat", "- na$0")
        assert (await inserted("generation: 2", "gen$0er: 2"))["generation"] == "generation"
        assert await inserted("bindings:", "bindings:$0") == {}
        assert (await inserted("mode: dryRun", "mode:$0"))["execute"] == " execute"
        assert "validUntil" not in await inserted("09:14:02Z\n", "09:14:02Z\n$0")


@profiles
async def test_navigation(newsroom, profile):
    async with editor(newsroom, profile) as e:
        e.open(RUN)
        at, client = e.at(RUN, "wri$0ter:"), e.client
        [target] = await client.text_document_definition_async(lsp.DefinitionParams(e.id(RUN), at))
        assert (target.uri, e.excerpt(FLOW, target.range)) == (e.uri(FLOW), "writer")
        uses = await client.text_document_references_async(
            lsp.ReferenceParams(lsp.ReferenceContext(True), e.id(RUN), at)
        )
        assert {path_of(use.uri).stem for use in uses} == {
            "publish-article",
            "harbour-feature",
            "ferry-timetable",
        }
        marks = await client.text_document_document_highlight_async(
            lsp.DocumentHighlightParams(e.id(RUN), e.at(RUN, "currentStage: fact$0"))
        )
        assert [e.excerpt(RUN, mark.range) for mark in marks] == ["fact-check"] * 2
        [outline] = await client.text_document_document_symbol_async(
            lsp.DocumentSymbolParams(e.id(RUN))
        )
        assert (outline.name, outline.children[0].name) == ("harbour-feature", "writer")
        [link] = await client.text_document_document_link_async(lsp.DocumentLinkParams(e.id(RUN)))
        assert link.target == e.uri("inputs/harbour-interview.md")
        symbols = await client.workspace_symbol_async(lsp.WorkspaceSymbolParams("撰"))
        assert [(s.name, s.container_name) for s in symbols] == [("撰稿", "Flow/news-brief")]
        whole = lsp.Range(lsp.Position(0, 0), lsp.Position(999, 0))
        hints = await client.text_document_inlay_hint_async(lsp.InlayHintParams(e.id(RUN), whole))
        assert (hints[0].position, hints[0].label) == (
            e.at(RUN, "writer:$0"),
            "example.com/drafting",
        )


@pytest.mark.parametrize("profile", [*PROFILES, None])
async def test_rename_across_files(newsroom, profile):
    async with editor(newsroom, profile) as e:
        e.open(FLOW)
        at = e.at(FLOW, "id: fact$0-check")
        prepared = await e.client.text_document_prepare_rename_async(
            lsp.PrepareRenameParams(e.id(FLOW), at)
        )
        assert prepared.placeholder == "fact-check"
        with pytest.raises(JsonRpcException, match="“draft” is taken"):
            await e.client.text_document_rename_async(lsp.RenameParams(e.id(FLOW), at, "draft"))
        edit = await e.client.text_document_rename_async(lsp.RenameParams(e.id(FLOW), at, "核查"))
        e.replace(FLOW, "id: fact-check", "id: 核查")
        await e.until(lambda: RUN in e.codes(), True)
        e.replace(FLOW, "id: 核查", "id: fact-check")
        e.apply(edit)
        await e.shows({})
        assert "currentStage: 核查" in e.text(RUN)


async def test_fix_all_does_what_fix_does(newsroom):
    async with editor(newsroom) as e:
        clean = e.text(RUN)
        e.replace(RUN, "mode: dryRun", "mode：DryRun")
        e.replace(RUN, 'status: "True"', "status: True")
        [action] = (await e.actions(RUN, "$0kind", [lsp.CodeActionKind.SourceFixAll])).values()
        e.apply(action.edit)
        assert e.text(RUN) == clean


@profiles
async def test_lenses_and_run_actions(newsroom, profile):
    async def lens(name):
        found = await e.client.text_document_code_lens_async(lsp.CodeLensParams(e.id(name)))
        return found[0].command

    async with editor(newsroom, profile) as e:
        assert (await lens(RUN)).title == "Preflight: unknown"
        assert (await lens("runs/typhoon-brief.yaml")).title == "Preflight: ready"
        assert (await lens("skills/article-writer.yaml")).title == "3 uses"
        e.replace(FLOW, "timeoutSeconds: 60", "timeoutSeconds: 90")
        assert (await lens(FLOW)).title == "2 Runs, 1 stale"
        command = await lens(RUN)
        assert command.title == "Preflight: blocked (1)"
        await e.client.workspace_execute_command_async(
            lsp.ExecuteCommandParams(command.command, command.arguments)
        )
        await e.until(lambda: len(e.client.shown_documents), 1)
        page = path_of(e.client.shown_documents[0].uri)
        assert "flowSpecHash" in page.read_text(encoding="utf-8")

        await e.shows({RUN: ["stale-snapshot"]})
        actions = await e.actions(FLOW, "$0kind")
        e.apply(actions["Re-lock 1 unfinished Run of this Flow"].edit)
        await e.shows({})
        e.apply(actions["Create a Run for `Flow/publish-article`"].edit)
        new = "runs/publish-article-001.yaml"
        # Two providers can translate, so that role is left for the author.
        await e.shows({new: ["missing-snapshot", *["unfilled-placeholder"] * 3]})
        assert "skillRef: fact-checker" in e.text(new) and "angle:" in e.text(new)
    assert not page.exists()


async def test_picture_follows_unsaved_text(newsroom):
    async with editor(newsroom) as e:
        e.replace(FLOW, "id: publish\n", "id: <付印>\n")
        picture = await e.client.protocol.send_request_async(
            "huoban/graph", {"textDocument": {"uri": e.uri(FLOW)}}
        )
        assert "&lt;付印&gt;" in picture.svg and "has-errors" in picture.svg
        assert {target.uri for target in picture.targets} == {e.uri(FLOW)}


async def test_untitled_is_checked_and_other_schemes_are_not(newsroom):
    async with editor(newsroom) as e:
        e.open(f"git:{newsroom}/{FLOW}?ref", e.text(FLOW))
        e.open("untitled:Untitled-1", head("Run", "draft") + "spec: {flowRef: {name: news-breif}}")
        await e.shows({"untitled:Untitled-1": ["missing-snapshot", "unknown-object"]})
        e.close("untitled:Untitled-1")
        await e.shows({})
