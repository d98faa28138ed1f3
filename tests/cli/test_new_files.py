"""`new`, `derive policy` and `export`."""

import json
import os

import pytest
from markdown_it import MarkdownIt

from huoban_lsp.schema.catalog import kinds
from tests.commands import data, findings, needs_links, read, run, tree, write
from tests.harness import head

COMMANDS = [["new", "Skill", "a"], ["derive", "policy", "Profile/p"], ["export", "p.yaml"]]
RISK = "{name: risk, data: {requiresApproval: [spendMoney, deleteFile, spendMoney]}}"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def profile(*layers):
    write("p.yaml", f"{head('Profile', 'p')}spec:\n  layers: [{', '.join(layers)}]\n")


@pytest.mark.parametrize("suffix", ["yaml", "json"])
def test_a_skeleton_of_each_kind_lacks_only_its_placeholders(suffix):
    for kind in kinds():
        assert run("new", kind.lower(), "123", "--out", f"{kind}/a.{suffix}").status == 0
        [made] = data(f"{kind}/a.{suffix}")
        assert (made["kind"], made["metadata"]["name"]) == (kind, "123")
    found = run("check", "--output-format", "json").json
    assert {f["rule"] for f in found if f["severity"] != "hint"} <= {"unfilled-placeholder"}


def test_a_new_run_has_the_roles_and_inputs_of_its_flow(newsroom):
    assert "`news-brief`, `publish-article`" in run("new", "Run", "r").err
    assert run("new", "Run", "r", "--flow", "news-brief", "--out", "r.yaml").status == 0
    spec = data("r.yaml")[0]["spec"]
    assert list(spec["bindings"]) == ["记者", "译者"] and list(spec["inputBindings"]) == ["线索"]
    os.remove("r.yaml"), os.remove("flows/publish-article.yaml")
    assert "name: news-brief" in run("new", "Run", "r").out


def test_a_file_outside_any_project_clashes_with_nothing(newsroom):
    write("../unrelated.yaml", run("new", "Run", "harbour-feature").out)
    result = run("new", "Run", "harbour-feature", "--flow", "news-brief", "--out", "../r.yaml")
    assert result.status == 0 and "记者" in read("../r.yaml")


def test_a_new_adapter_may_wrap_a_tool():
    assert run("new", "Adapter", "a", "--source", "mcpTool").out.count("type: mcpTool") == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["Flwo", "a"], "Did you mean `Flow`?"),
        (["Flow", "My Flow"], "`My Flow` is not a valid name"),
        (["Flow", "news-brief", "--out", "a.yaml"], "`Flow/news-brief` is there already"),
        (["Flow", "a", "--out", "a.txt"], "would never be checked"),
        (["Run", "a", "--flow", "news-breif"], "Did you mean `news-brief`?"),
        (["Skill", "a", "--flow", "news-brief"], "--flow is for a Run"),
    ],
)
def test_new_refuses(newsroom, arguments, message):
    before, result = tree(), run("new", *arguments)
    assert result.status == 2 and message in result.err and tree() == before


@pytest.mark.parametrize("command", COMMANDS)
def test_the_file_holds_what_is_printed_and_is_never_replaced(command):
    profile(RISK), write("empty.yaml", "")
    printed = run(*command).out
    assert run(*command, "--out", "sub/new.yaml").status == 0 and read("sub/new.yaml") == printed
    before = tree()
    for out in ("sub/new.yaml", "empty.yaml", "p.yaml", "sub"):
        assert "is there already" in run(*command, "--out", out).err and tree() == before


@needs_links
@pytest.mark.parametrize("command", COMMANDS)
def test_nothing_is_written_through_a_link_that_leads_nowhere(command):
    profile(RISK), os.symlink("elsewhere.txt", "link.yaml")
    assert run(*command, "--out", "link.yaml").status == 2 and not os.path.exists("elsewhere.txt")


def test_a_derived_policy_has_each_approval_of_the_first_risk_layer_once():
    profile(RISK, "{name: risk, data: {requiresApproval: [readFile]}}")
    assert run("derive", "policy", "p.yaml", "--out", "d.yaml").status == 0 and findings() == []
    [rule] = data("d.yaml")[0]["spec"]["rules"]
    assert rule["when"] == {"sideEffects": ["spendMoney", "deleteFile"]}
    assert "later ones were not read" in read("d.yaml")
    assert "is there already" in run("derive", "policy", "p.yaml", "--out", "e.yaml").err


def test_a_derived_policy_is_upstreams_but_for_its_messages(published):
    source = published / "workspace"
    write("d.yaml", run("derive", "policy", source / "profile-imported.yaml").out)
    [ours], [theirs] = data("d.yaml"), data(source / "policy-derived.yaml")
    for condition in ours["status"]["conditions"] + theirs["status"]["conditions"]:
        del condition["message"]
    assert ours == theirs


@pytest.mark.parametrize(
    ("layer", "message"),
    [
        ("{name: style, content: a}", "has no list"),
        ("{name: risk, data: {requiresApproval: []}}", "has no list"),
        ("{name: risk, data: {requiresApproval: spendMoney}}", "has no list"),
        ("{name: risk, data: {requiresApproval: [readFile, spendMony]}}", "mean `spendMoney`?"),
        ("{name: risk, data: {requiresApproval: [[readFile]]}}", "not a side effect"),
        (f"{RISK}, {{nme: risk}}", "has a mistake"),
        ("{name: risk, data: {requiresApproval: [readFile], requiresApproval: []}}", "a mistake"),
    ],
)
def test_derive_refuses(layer, message):
    profile(layer)
    result = run("derive", "policy", "p.yaml")
    assert (result.status, result.out) == (2, "") and message in result.err


@pytest.mark.parametrize(
    "text", ["```sh\nopen", "<!-- open", "<script>", "````\n```", "a\r\n~~~", "*字* `b`\n- c"]
)
def test_no_text_of_a_layer_hides_the_next_layer(text):
    first = {"name": text, "data": {text: text}, "content": text}
    profile(json.dumps(first), "{name: 最后, content: End.}")
    page = run("export", "p.yaml", "--to", "AGENTS.md").out
    tokens = MarkdownIt().parse(page)
    headings = [tokens[n + 1] for n, token in enumerate(tokens) if token.type == "heading_open"]
    assert len(headings) == 3 and headings[2].content == "最后"
    assert [child.type for child in headings[1].children] == ["code_inline"]
    write("data.txt", next(token.content for token in tokens if token.info == "yaml"))
    assert data("data.txt") == [first["data"]] and text.replace("\r", "") in page


def test_a_warning_does_not_stop_an_export():
    profile("{name: a, content: !note Text.}")
    assert findings() == ["p.yaml unknown-tag"] and "\nText.\n" in run("export", "p.yaml").out


def test_an_export_keeps_numbers_as_written_and_lists_the_conditions():
    profile("{name: a, data: {python: &v 3.10, ids: [1234567890123456789, *v], none: {}}}")
    condition = '{type: ImportNeedsReview, status: "True", reason: R, message: "<b>"}'
    write("p.yaml", f"{read('p.yaml')}status: {{conditions: [{condition}]}}\n")
    page = run("export", "Profile/p").out
    assert "python: 3.10\nids:\n  - 1234567890123456789\n  - 3.10\nnone: {}\n" in page
    assert "`Profile/p`" in page and "- `ImportNeedsReview=True` (`R`) \\<b\\>\n" in page
