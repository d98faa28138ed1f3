"""The findings in a project's own files are those of `check`, whichever other files are open."""

import random
from pathlib import Path

import pytest
from lsprotocol import types as lsp

from huoban_lsp.preflight.walk import preflight
from huoban_lsp.project.source import from_text
from huoban_lsp.workspace.workspace import Workspace
from tests.cases import rounds
from tests.commands import findings, skill, write
from tests.harness import head
from tests.lsp import editor

ROUNDS = rounds(30) // 3
FLOW = head("Flow", "f") + "spec: {stages: [{id: one, requires: {capability: a.b/c, role: r}}]}\n"


def run_of(name, provider):
    spec = f"spec: {{flowRef: {{name: f}}, bindings: {{r: {{skillRef: {provider}}}}}}}\n"
    return head("Run", name) + spec


OWN = {
    "flow.yaml": FLOW,
    "other.yaml": skill("other", "a.b/d"),
    **{f"run-{name}.yaml": run_of(f"with-{name}", name) for name in ("s", "far", "lent", "half")},
}
PASSED_OVER = {
    "ignored/skill.yaml": skill("s", "a.b/c"),
    "ignored/flow.yaml": FLOW.replace("one", "two"),
    "ignored/half.yaml": skill("half", "a.b/c").replace("kind: Skill\n", "kind: [\n"),
    "ignored/registry.yaml": head("Registry", "g")
    + "spec: {sources: [{type: local, path: ../far}]}",
    "excluded/skill.yaml": skill("s", "a.b/c", "  oops: 1\n"),
    "node_modules/other.yaml": skill("other", "a.b/c"),
    "skill.yaml.bak": skill("s", "a.b/c"),
    "../library/lent.yaml": skill("lent", "a.b/e", "  oops: 1\n"),
}
UNTITLED = {"untitled:1": skill("half", "a.b/c"), "untitled:2": run_of("with-s", "other")}


@pytest.fixture
def root(tmp_path, monkeypatch):
    root = (tmp_path / "project").resolve()
    root.mkdir(), monkeypatch.chdir(root)
    for name, text in (OWN | PASSED_OVER | {"../far/skill.yaml": skill("far", "a.b/c")}).items():
        write(name, text)
    write(".gitignore", "ignored/\n")
    write("huoban-lsp.toml", 'exclude = ["excluded/"]\nregistry-paths = ["../library"]\n')
    return root


def path_of(name):
    return name if name in UNTITLED else str(Path(name).resolve())


def rules(workspace, name):
    scope = workspace.scope_of(path_of(name))
    return sorted(finding.rule for finding in scope.checker.findings(path_of(name)))


def verdict(workspace):
    found = {}
    for name in OWN:
        scope = workspace.scope_of(path := path_of(name))
        found[name] = [finding[:5] for finding in scope.checker.findings(path)]
        [document] = scope.project.sources[path].documents
        if document.kind == "Run":
            found[name] += [check.readiness for check in preflight(scope.checker, document).checks]
    return found


def settled(root):
    workspace = Workspace([str(root)])
    workspace.settle()
    return workspace


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_own_findings_do_not_depend_on_what_is_open(root, seed):
    rng, workspace, texts = random.Random(seed), settled(root), OWN | PASSED_OVER | UNTITLED
    expected = verdict(workspace)
    assert sum(len(rules(workspace, name)) for name in OWN) == len(findings()) > 3
    for name in rng.choices(list(texts), k=25):
        if path_of(name) in workspace.files.buffers:
            workspace.close(path_of(name))
        else:
            workspace.open(from_text(path_of(name), texts[name]))
        if rng.random() < 0.7:
            workspace.settle()
        assert verdict(workspace) == expected
    workspace.settle()
    checked = {source.file.path for _scope, source in workspace.checked_files()}
    assert checked == {*map(path_of, OWN), *workspace.files.buffers}


def test_an_open_file_is_checked_against_the_project_and_the_other_open_files(root):
    workspace = settled(root)
    workspace.open(from_text("untitled:2", run_of("mine", "s"))), workspace.settle()
    assert "unknown-object" in rules(workspace, "untitled:2")
    name = "excluded/skill.yaml"
    workspace.open(from_text(path_of(name), PASSED_OVER[name])), workspace.settle()
    assert "unknown-object" not in rules(workspace, "untitled:2")
    assert rules(workspace, name) == ["unknown-field"]


def test_an_open_file_that_becomes_ignored_stops_giving_its_name(root):
    write("s.yaml", skill("s", "a.b/c"))
    workspace = settled(root)
    workspace.open(from_text(path_of("s.yaml"), skill("s", "a.b/c", "  oops: 1\n")))
    for pattern, is_unknown in (("s.yaml", True), ("", False)):
        write(".gitignore", f"ignored/\n{pattern}\n")
        workspace.report([path_of(".gitignore")]), workspace.settle()
        assert ("unknown-object" in rules(workspace, "run-s.yaml")) == is_unknown
        assert rules(workspace, "s.yaml") == ["unknown-field"]


def test_a_file_named_on_the_command_line_gives_its_names_only_to_the_other_named_files(root):
    assert findings(".", "ignored/skill.yaml") == findings()
    assert "run-s.yaml unknown-object" in findings("run-s.yaml")
    assert findings("run-s.yaml", "ignored/skill.yaml") == ["run-s.yaml missing-snapshot"]


@pytest.mark.parametrize(
    "names", [("untitled:1", "untitled:2"), ("ignored/g.yaml", "ignored/r.yaml")]
)
def test_an_open_run_finds_an_open_flow(root, names):
    workspace, (flow, run) = settled(root), names
    texts = {run: run_of("r", "s"), flow: FLOW.replace("name: f", "name: g")}
    texts[run] = texts[run].replace("name: f", "name: g")
    for name, unknown in ((run, 2), (flow, 1)):
        workspace.open(from_text(path_of(name), texts[name])), workspace.settle()
        assert rules(workspace, run).count("unknown-object") == unknown


async def test_the_editor_keeps_the_error_and_a_rename_reaches_an_untitled_file(root):
    async with editor(root) as e:
        e.open("excluded/skill.yaml"), e.open("untitled:2", UNTITLED["untitled:2"])
        await e.until(lambda: e.codes().get("excluded/skill.yaml"), ["unknown-field"])
        await e.until(lambda: e.codes().get("run-s.yaml"), ["missing-snapshot", "unknown-object"])
        params = lsp.RenameParams(e.id("other.yaml"), e.at("other.yaml", "ot$0her"), "new")
        e.apply(await e.client.text_document_rename_async(params))
        assert "skillRef: new" in e.text("untitled:2")
