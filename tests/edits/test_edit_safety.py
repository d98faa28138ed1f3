"""Edits that must not be made, and edits that must fit the disk as it is now."""

import hashlib
import json
import os

import pytest
from lsprotocol import types as lsp

from huoban_lsp.edits import proof
from huoban_lsp.edits.autofix import Autofix
from huoban_lsp.findings import Refusal
from huoban_lsp.ide.actions import quick_fixes
from huoban_lsp.text import Edit, Span
from tests.commands import data, edit, findings, read, run, skill, tree, write
from tests.harness import Memory, head
from tests.lsp import editor
from tests.readers import ruamel

FLOW = head("Flow", "f") + (
    "spec:\n  inputs: [{name: a, type: content, required: false}]\n  stages:\n"
    "  - {id: one, requires: {capability: a.b/c, role: r}, inputs: [{name: a, from: {flowInput: a}}]}\n"
)
RUN = (
    head("Run", "r")
    + "spec:\n  flowRef: {name: f}\n  mode: dryRun\n  bindings:\n    r: {skillRef: s}\n"
)
PROFILE = head("Profile", "p") + "spec:\n  layers:\n  - name: style\n"


def fixed(text, name="a.yaml"):
    memory = Memory({name: text})
    return Autofix(memory.checker, memory.source(name)).change.text


def offered(text, rule):
    """The new text of each fix, but for ignoring."""
    memory = Memory({"a.yaml": text})
    finding = next(f for _name, f in memory.findings() if f.rule == rule)
    found = quick_fixes(memory.checker, memory.document("a.yaml"), Span(finding.start, finding.end))
    return [o.change.text for o in found if o.finding.rule == rule and "Ignore" not in o.fix.title]


def test_the_proof_refuses_an_edit_that_does_more_than_it_says():
    document = Memory({"a.yaml": RUN + "---\na: b\n"}).document("a.yaml")
    mode, writer = document.spec["mode"], document.file.writer
    honest = writer.respell(mode, "execute")
    assert "mode: execute" in proof.approve([document], [honest]).text
    for edits in (
        [honest._replace(start=honest.start + 1)],
        [honest._replace(text="explain")],
        [honest._replace(text="execute\n  more: 1")],
        [honest._replace(intent=None)],
        [honest, writer.respell(mode, "explain")],
        [Edit(document.tree.end, document.tree.end, "---\nc: d\n")],
        [Edit(len(RUN) + 7, len(RUN) + 8, "c")],
    ):
        with pytest.raises(Refusal):
            proof.approve([document], edits)


LAYERS = (
    PROFILE
    + "  - name: a # one\n    data: {python: 3.10, 'os': &x linux}\n    # two\n    content: b\n"
)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("3.10", "3.1"),
        ("'os'", "os"),
        ("&x ", ""),
        (" # one", ""),
        ("    # two\n", ""),
        ("# two", "# too"),
        ("{python", "{ python"),
        ("python: 3.10, 'os': &x linux", "'os': &x linux, python: 3.10"),
    ],
)
def test_the_proof_refuses_an_edit_that_rewrites_other_text_to_the_same_data(old, new):
    document = Memory({"a.yaml": LAYERS}).document("a.yaml")
    layer = document.spec["layers"].items[1]
    honest = document.file.writer.respell(layer["content"], "c d")
    start = layer.start
    wide = honest._replace(start=start, text=LAYERS[start : honest.start] + honest.text)
    assert proof.approve([document], [wide]).text == LAYERS.replace("content: b", "content: c d")
    with pytest.raises(Refusal):
        proof.approve([document], [wide._replace(text=wide.text.replace(old, new))])


def test_naming_a_whole_collection_does_not_allow_its_values_to_be_respelled():
    document = Memory({"a.yaml": LAYERS}).document("a.yaml")
    layer = document.spec["layers"].items[1]
    whole = document.file.writer.replace(layer, layer["data"], {"python": 3.1, "more": 1})
    assert "{python: 3.10, more: 1}" in proof.approve([document], [whole]).text
    with pytest.raises(Refusal):
        proof.approve([document], [whole._replace(text="{python: 3.1, more: 1}")])


def test_an_anchor_goes_with_its_text():
    [text] = offered(RUN + "  policyRefs:\n  - &p strict\nstatus: {note: *p}\n", "earlier-spelling")
    [now] = ruamel(text)
    assert (now["spec"]["policyRefs"], now["status"]) == ([{"name": "strict"}], {"note": "strict"})


@pytest.mark.parametrize(
    ("written", "now"), [('&g "1"', "&g 1"), ('!!str "1"', "1"), ("!!str &g 1", "&g 1")]
)
def test_an_anchor_stays_and_a_wrong_tag_goes(written, now):
    text = RUN.replace("{name: f}", "{name: f, generation: %s}")
    assert offered(text % written, "wrong-type") == [text % now]


def test_a_value_that_an_alias_shares_is_fixed_only_if_it_is_wrong_everywhere():
    shared = RUN.replace("dryRun", "&m Execute") + "  inputBindings: {a: {type: text, value: *m}}\n"
    assert fixed(shared) == shared and offered(shared, "invalid-value") == []
    policy = head("Policy", "p") + "spec:\n  rules:\n"
    policy += (
        "  - {effect: &e Deny, when: &w {sideEffects: [ReadFile]}}\n  - {effect: *e, when: *w}\n"
    )
    assert fixed(policy) == policy.replace("Deny", "deny").replace("ReadFile", "readFile")


@pytest.mark.parametrize(
    "lines",
    [
        "    data: 注意：不要超过三句\n",
        "    data:\n      注意：不要超过三句\n",
        "    content: |\n      第一句。\n     注意：不要超过三句\n",
        "    content: |\n      第一句。\n    注意：不要超过三句\n",
        "    content: |\n      One.\n     name：two\n",
        "    content: |\n      One.\n    data：two\n",
        "    content: 第一句\n    注意：第二句\n",
    ],
)
def test_prose_is_never_taken_for_syntax(lines):
    assert Memory({"a.yaml": PROFILE + lines}).rules()
    assert fixed(PROFILE + lines) == PROFILE + lines
    other = PROFILE.replace("kind: ", "kind：") + lines
    assert fixed(other).endswith(lines)


def test_every_colon_of_a_file_is_mended():
    text = FLOW + "".join(
        f"  - id: s{n}\n    requires:\n      capability: a.b/c\n      role: 记者\n"
        for n in range(30)
    )
    wide = FLOW + text[len(FLOW) :].replace(": ", "：").replace(":\n", "：\n")
    assert fixed(wide) == text and fixed(wide.replace("\n", "\r\n")) == text.replace("\n", "\r\n")


def test_a_last_comma_of_json_goes_and_nothing_else():
    text = json.dumps(ruamel(RUN)[0])
    assert fixed(text.replace('"}', '",}'), "a.json") == text


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    inputs = "  inputBindings:\n    a: {type: content, contentRef: {type: file, path: a.md}}\n"
    write("flow.yaml", FLOW), write("skill.yaml", skill("s", "a.b/c")), write("a.md", "old")
    write("run.yaml", RUN + inputs), write(".gitignore", "out"), run("lock", "run.yaml")
    assert findings() == []
    return tmp_path.resolve()


def test_what_cannot_be_fixed_is_not_called_fixable(project):
    (
        edit("run.yaml", "dryRun", "&m DryRun"),
        write("run.yaml", read("run.yaml") + "status: {note: *m}"),
    )
    assert [found["fixable"] for found in run("check", "--output-format", "json").json] == [False]
    assert run("check", "--diff")[:2] == (1, b"")


def test_a_file_that_cannot_be_saved_holds_up_no_other(project, monkeypatch):
    def replace(temporary, path, replace=os.replace):
        if os.fspath(path).endswith("b.yaml"):
            raise PermissionError(13, "Permission denied", path)
        replace(temporary, path)

    monkeypatch.setattr(os, "replace", replace)
    for name in "abc":
        write(f"{name}.yaml", RUN.replace("name: r", f"name: {name}").replace("dryRun", "DryRun"))
    for command in (["check", "--fix"], ["lock", "a.yaml", "b.yaml", "c.yaml"]):
        result = run(*command)
        assert result.status == 2 and "b.yaml: " in result.err
    assert findings() == ["b.yaml missing-snapshot", "b.yaml invalid-value"]


SAVE = ["preflight", "run.yaml", "--report", "out/report.yaml", "--out", "out/run.yaml"]


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("out/run.yaml", "status:\n", "status:\n  phase: Completed\n"),
        ("out/run.yaml", "status:\n", "status:\n  phase: Running\n"),
        ("out/run.yaml", "status:\n", "status:\n  phase Completed\n"),
        ("out/run.yaml", "type: PreflightReady", "type: RunCompleted"),
        ("out/run.yaml", "{name: f}", "{name: other}"),
        ("out/run.yaml", "{name: r}", "{name: other}"),
        ("out/report.yaml", "runRef:\n    name: r", "runRef:\n    name: other"),
    ],
)
def test_a_record_is_never_replaced(project, name, old, new):
    assert run(*SAVE).status == run(*SAVE).status == 0
    edit(name, old, new)
    before = tree()
    assert run(*SAVE).status == 2 and tree() == before


def test_a_copy_keeps_the_comments_and_labels_that_it_has_gained(project):
    run(*SAVE), edit("out/run.yaml", "{name: r}", "{name: r, labels: {desk: city}} # ours")
    edit("run.yaml", "dryRun", "explain")
    assert run(*SAVE).status == 0 and "{desk: city}} # ours" in read("out/run.yaml")
    assert data("out/run.yaml")[0]["spec"] == data("run.yaml")[0]["spec"]


def test_nor_is_the_evidence_of_a_namesake_in_another_project(project):
    write("out/huoban-lsp.toml", ""), write("out/run.yaml", RUN)
    assert run("preflight", "out/run.yaml", "--report", "out/report.yaml").status == 1
    before = tree()
    assert run(*SAVE).status == run(*SAVE[:4]).status == 2 and tree() == before


@pytest.mark.parametrize("profile", [None, "visual-studio-code"])
async def test_a_rename_fits_files_that_changed_unreported(project, profile):
    write("gone.yaml", RUN.replace("name: r", "name: gone"))
    async with editor(project, profile) as e:
        e.open("skill.yaml")
        await e.shows({"gone.yaml": ["missing-snapshot"]})
        write("run.yaml", "# A new line.\n" + read("run.yaml")), os.remove("gone.yaml")
        write("new/run.yaml", read("run.yaml").replace("name: r", "name: new"))
        params = lsp.RenameParams(e.id("skill.yaml"), e.at("skill.yaml", "name: $0s"), "scribe")
        e.apply(await e.client.text_document_rename_async(params))
        for name in ("skill.yaml", "run.yaml", "new/run.yaml"):
            write(name, e.text(name))
        assert len(e.texts) == 3 and findings() == []
        assert data("new/run.yaml")[0]["spec"]["bindings"] == {"r": {"skillRef": "scribe"}}


async def test_a_new_lock_has_todays_hash(project):
    write("bad.yaml", skill("bad").replace("readFile", "x"))
    async with editor(project, "neovim") as e:
        e.open("run.yaml")
        await e.shows({"bad.yaml": ["invalid-value"]})
        write("a.md", "new")
        e.apply((await e.actions("run.yaml", "$0kind"))["Re-lock this Run"].edit)
        assert hashlib.sha256(b"new").hexdigest() in e.text("run.yaml")
