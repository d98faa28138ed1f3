"""What each editor feature returns, in full, for one small project."""

import pytest
from lsprotocol import types as lsp

from tests.commands import data, findings, read, run, write
from tests.harness import unmark
from tests.lsp import editor

PROJECT = """
    #- flow.yaml
    apiVersion: huoban.dev/v1alpha1
    kind: Flow
    metadata: {name: loaf, generation: 3}
    spec:
      inputs:
        - {name: recipe, type: content, required: true}
      stages:
        - id: mix
          requires: {capability: a.b/mix, role: cook}
          inputs: [{name: recipe, from: {flowInput: recipe}}]
          outputs: [{name: dough, artifactType: food}]
        - id: bake
          requires: {capability: a.b/bake, role: cook}
          inputs: [{name: dough, from: {stageOutput: {stage: mix, output: dough}}}]
      checkpoints:
        - {after: mix, type: humanApproval, required: true}
      lifecycle:
        - id: ring
          on: run.failed
          delivery: bestEffort
          requires: {capability: a.b/mix, role: cook}
          timeoutSeconds: 5
          retry: {maxAttempts: 1}
    #- baker.yaml
    @Skill baker
    spec:
      capabilities: [a.b/mix, a.b/bake]
      sideEffects: {declared: []}
      requirements: [{id: oven, type: localPath, target: {path: recipe.md, access: [read]}}]
    #- run.yaml
    @Run monday
    spec:
      flowRef: {name: loaf}
      bindings:
        cook: {skillRef: baker}
      inputBindings:
        recipe: {type: content, contentRef: {type: file, path: recipe.md}}
    #- recipe.md
    Rye.
"""


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in unmark(PROJECT)[0].items():
        write(name, text)
    assert run("lock", "run.yaml").status == 0 and findings() == []
    return tmp_path.resolve()


def places(e, locations):
    """Each as its file, its line, and the text that it spans."""
    return [
        (at.uri.rpartition("/")[2], at.range.start.line + 1, e.excerpt(at.uri, at.range))
        for at in locations
    ]


async def outline(e, name):
    def tree(symbol):
        assert e.excerpt(name, symbol.selection_range) == symbol.name
        return symbol.name, symbol.detail, symbol.kind.name, *map(tree, symbol.children)

    params = lsp.DocumentSymbolParams(e.id(name))
    return list(map(tree, await e.client.text_document_document_symbol_async(params)))


async def test_outlines(root):
    async with editor(root) as e:
        assert await outline(e, "flow.yaml") == [
            (
                *("loaf", "Flow", "Class"),
                ("recipe", "input · content", "Variable"),
                ("mix", "stage · a.b/mix", "Method", ("dough", "output", "Field")),
                ("bake", "stage · a.b/bake", "Method"),
                ("humanApproval", "checkpoint · after mix", "Boolean"),
                ("ring", "handler · run.failed", "Function"),
            )
        ]
        assert (await outline(e, "run.yaml"))[0][3:] == (
            ("cook", "role · Skill/baker", "Property"),
            ("recipe", "input · content", "Variable"),
        )
        assert (await outline(e, "baker.yaml"))[0][3:] == (
            ("a.b/mix", "capability", "Interface"),
            ("a.b/bake", "capability", "Interface"),
            ("oven", "Requirement · localPath", "Package"),
        )


async def test_a_flat_outline_names_each_container(root):
    async with editor(root, None) as e:
        params = lsp.DocumentSymbolParams(e.id("flow.yaml"))
        found = await e.client.text_document_document_symbol_async(params)
        pairs = [(symbol.name, symbol.container_name) for symbol in found[:4]]
        assert pairs == [("loaf", None), ("recipe", "loaf"), ("mix", "loaf"), ("dough", "mix")]


async def test_references_with_and_without_the_declaration(root):
    async def references(name, marked, every):
        params = lsp.ReferenceParams(lsp.ReferenceContext(every), e.id(name), e.at(name, marked))
        return places(e, await e.client.text_document_references_async(params))

    async with editor(root) as e:
        uses = [("flow.yaml", 14, "mix"), ("flow.yaml", 16, "mix")]
        assert await references("flow.yaml", "id: $0mix", False) == uses
        assert await references("flow.yaml", "id: $0mix", True) == [("flow.yaml", 8, "mix"), *uses]
        assert await references("baker.yaml", "$0baker", False) == [("run.yaml", 7, "baker")]
        assert [at[1] for at in await references("run.yaml", "$0cook", False)] == [9, 13, 21, 7]


async def test_definitions_highlights_and_search(root):
    async with editor(root) as e:
        params = lsp.DefinitionParams(e.id("flow.yaml"), e.at("flow.yaml", "$0a.b/bake"))
        found = await e.client.text_document_definition_async(params)
        assert places(e, found) == [("baker.yaml", 5, "a.b/bake")]

        params = lsp.DocumentHighlightParams(
            e.id("flow.yaml"), e.at("flow.yaml", "output: $0dough")
        )
        found = await e.client.text_document_document_highlight_async(params)
        assert [(h.range.start.line + 1, h.kind.name) for h in found] == [
            (11, "Write"),
            (14, "Read"),
        ]

        found = await e.client.workspace_symbol_async(lsp.WorkspaceSymbolParams("bak"))
        assert [(s.name, s.container_name) for s in found] == [
            ("bake", "Flow/loaf"),
            ("baker", "Skill"),
            ("a.b/bake", "Skill/baker"),
        ]


async def test_links_and_hints(root):
    async with editor(root) as e:
        [link] = await e.client.text_document_document_link_async(
            lsp.DocumentLinkParams(e.id("run.yaml"))
        )
        assert (e.excerpt("run.yaml", link.range), link.target) == ("recipe.md", e.uri("recipe.md"))

        async def hints(last_line):
            span = lsp.Range(lsp.Position(0, 0), lsp.Position(last_line, 0))
            found = await e.client.text_document_inlay_hint_async(
                lsp.InlayHintParams(e.id("run.yaml"), span)
            )
            return [(hint.position, hint.label) for hint in found]

        assert await hints(99) == [(e.at("run.yaml", "cook:$0"), "a.b/mix, a.b/bake")]
        assert await hints(3) == []


async def test_a_diagnostic_and_its_fixes(root):
    async with editor(root) as e:
        e.replace("run.yaml", "skillRef: baker", "skillRef: bakr")
        await e.shows({"run.yaml": ["unknown-object"]})
        actions = await e.actions("run.yaml", "$0bakr", only=["quickfix"])
        assert [(title, action.is_preferred) for title, action in actions.items()] == [
            ("Change to `baker`", True),
            ("Create the Skill `bakr`", None),
            ("Ignore `unknown-object` on this line", None),
        ]
        [shown] = e.client.diagnostics[e.uri("run.yaml")]
        assert all(list(action.diagnostics) == [shown] for action in actions.values())
        assert (shown.severity, shown.source) == (lsp.DiagnosticSeverity.Error, "huoban")
        assert e.excerpt("run.yaml", shown.range) == "bakr"
        [step] = actions["Change to `baker`"].edit.document_changes
        assert step.text_document.version == e.versions[e.uri("run.yaml")]


async def test_an_unbound_role_and_a_missing_file_have_real_fixes(root):
    async with editor(root) as e:
        e.replace("run.yaml", "path: recipe.md", "path: notes/recipe.md")
        assert next(iter(await e.actions("run.yaml", "$0notes/"))) == "Change to `recipe.md`"
        e.replace("flow.yaml", "a.b/bake, role: cook", "a.b/deepFry, role: 炸")
        title, action = next(iter((await e.actions("run.yaml", "$0bindings")).items()))
        assert title == "Create the Skill `deep-fry` and bind `炸` to it" and action.is_preferred
        e.apply(action.edit)
        await e.shows({"run.yaml": ["missing-file", "stale-snapshot", "stale-snapshot"]})


async def test_a_capability_one_slip_from_a_provided_one_is_a_warning(root):
    async with editor(root) as e:
        for written, severity in [
            ("a.b/baek", "Warning"),
            ("a.b/bake2", "Hint"),
            ("a.b/fry", "Hint"),
        ]:
            e.open(
                "other.yaml",
                e.text("flow.yaml").replace("loaf", "other").replace("a.b/bake", written),
            )

            def severities():
                return [d.severity.name for d in e.client.diagnostics.get(e.uri("other.yaml"), ())]

            await e.until(severities, [severity])
            e.close("other.yaml")
            await e.shows({})


async def test_prepare_rename_gives_the_name_and_a_refusal_its_reason(root):
    async with editor(root) as e:
        at = e.at("run.yaml", "ba$0ker")
        found = await e.client.text_document_prepare_rename_async(
            lsp.PrepareRenameParams(e.id("run.yaml"), at)
        )
        assert (found.placeholder, e.excerpt("run.yaml", found.range)) == ("baker", "baker")
        with pytest.raises(Exception, match="not a valid name"):
            await e.client.text_document_rename_async(
                lsp.RenameParams(e.id("run.yaml"), at, "No Good")
            )


async def test_a_created_run_pins_its_flows_generation(root):
    async with editor(root) as e:
        e.apply((await e.actions("flow.yaml", "$0kind"))["Create a Run for `Flow/loaf`"].edit)
        write("copy.yaml", e.text("loaf-001.yaml"))
        spec = data("copy.yaml")[0]["spec"]
        assert spec["flowRef"] == {"name": "loaf", "generation": 3}
        assert (
            spec["bindings"] == {"cook": {"skillRef": "baker"}}
            and "recipe" in spec["inputBindings"]
        )


async def test_a_created_run_has_its_flows_line_ends(root):
    write("flow.yaml", read("flow.yaml").replace("\n", "\r\n"))
    async with editor(root) as e:
        action = (await e.actions("flow.yaml", "$0kind"))["Create a Run for `Flow/loaf`"]
        text = action.edit.document_changes[-1].edits[0].new_text
        assert text.count("\r\n") == text.count("\n") > 0
