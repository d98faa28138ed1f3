"""Each editor command ends with the same bytes as its command-line twin."""

import re
import shutil

import pytest
from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException

from tests.commands import edit, findings, run, skill, tree, write
from tests.harness import head
from tests.lsp import editor, path_of
from tests.server.test_next_steps import request
from tests.server.test_views import ask, execute, sent

FLOW = head("Flow", "f").replace("{name: f}", "{name: f, generation: 1}") + (
    "spec:\n  inputs: [{name: a, type: content, required: false},"
    " {name: b, type: objectRef, required: false, objectKinds: [Run]}]\n  stages:\n"
    "  - id: one\n    requires: {capability: a.b/c, role: 记者}\n"
    "    inputs: [{name: a, from: {flowInput: a}}, {name: b, from: {flowInput: b}}]\n"
)


def a_run(name, binding):
    spec = "  flowRef: {name: f, generation: 1} # 流程\n  bindings: {记者: {skillRef: s}}\n"
    return f"{head('Run', name)}spec:\n{spec}  inputBindings:\n    {binding}\n"


def pinning(name):
    return f"b: {{type: objectRef, objectRef: {{kind: Run, name: {name}}}}}"


def set_up():
    """`a` pins `b`, which pins `c`: the opposite of the order in which they are found."""
    write("flow.yaml", FLOW), write("skill.yaml", skill("s", "a.b/c")), write("notes.md", "One.")
    notes = "a: {type: content, contentRef: {type: file, path: notes.md}}"
    write("a.yaml", a_run("a", pinning("b")).replace("\n", "\r\n"))
    write("bc.yaml", a_run("b", pinning("c")) + "---\n" + a_run("c", notes))
    assert run("lock", ".").status == 0 and findings() == []


async def by_command(e, command, name, *more):
    count = len(sent(e, lsp.WORKSPACE_APPLY_EDIT))
    await execute(e, command, e.uri(name), *more)
    await e.until(lambda: len(sent(e, lsp.WORKSPACE_APPLY_EDIT)), count + 1)
    e.apply(sent(e, lsp.WORKSPACE_APPLY_EDIT)[-1].edit)


async def by_action(e, name, marked, title):
    e.open(name)
    e.apply((await e.actions(name, marked))[title].edit)


async def new_run(e):
    await by_command(e, "huoban.createRun", "flow.yaml")
    await by_command(e, "huoban.lockRun", "f-001.yaml")


async def new_object(e):
    made = await request(e, "newObject", near=e.uri("flow.yaml"), kind="Policy", name="mine")
    write(path_of(made["uri"]), re.sub(r"\$\{\d+:?(.*?)\}", r"\1", made["snippet"]))


def print_without_status():
    text = run("print", "flow.yaml", "--run-name", "f-001").out
    write("f-001.yaml", text.partition("status:")[0])


def change_the_flow():
    edit("flow.yaml", "id: one", "id: two")


def change_the_binding():
    edit("a.yaml", "{skillRef: s}", "{skillRef: s, fallback: {skillRef: t}}")
    write("t.yaml", skill("t", "a.b/c"))


def make_earlier_forms():
    edit("flow.yaml", "type: content", "type: file"), edit("bc.yaml", "type: content", "type: file")
    run("lock", ".")


def mistype():
    edit("a.yaml", "type: objectRef", "type: ObjectRef"), edit("a.yaml", "spec:", "spec：")


def add_a_profile():
    risk = "{name: risk, content: 先问一问。, data: {requiresApproval: [spendMoney]}}"
    write("p.yaml", f"{head('Profile', 'p')}spec:\n  layers: [{risk}]\n")


def import_a_skill():
    write("skills/x/SKILL.md", "Work."), run("import", "skills")
    write("skills/x/run.sh", "git push\n")


async def accept_the_review(e):
    page = await ask(e, "review", "adapters/x.yaml")
    _uri, *more = page["actions"][0]["arguments"]
    await by_command(e, "huoban.acceptReview", "adapters/x.yaml", *more, None, None, "Ada")


def undated_tree():
    return {path: re.sub(rb"(?<=reviewedAt: )\S+", b"", text) for path, text in tree().items()}


RELOCK = "Re-lock 3 unfinished Runs of this Flow"
# What is changed first, what is done in the editor, and its twin.
TWINS = {
    "lock": (
        change_the_binding,
        lambda e: by_command(e, "huoban.lockRun", "a.yaml"),
        lambda: run("lock", "a.yaml"),
    ),
    "lock by quick fix": (
        change_the_binding,
        lambda e: by_action(e, "a.yaml", "bindingHash: $0", "Re-lock this Run"),
        lambda: run("lock", "a.yaml"),
    ),
    "re-lock": (
        change_the_flow,
        lambda e: by_command(e, "huoban.relockRuns", "flow.yaml"),
        lambda: run("lock", "."),
    ),
    "re-lock by action": (
        lambda: write("notes.md", "Two."),
        lambda e: by_action(e, "flow.yaml", "$0kind", RELOCK),
        lambda: run("lock", "."),
    ),
    "update": (
        lambda: (change_the_flow(), edit("flow.yaml", "generation: 1", "generation: 2")),
        lambda e: by_command(e, "huoban.updateRuns", "flow.yaml"),
        lambda: run("lock", "--update", "."),
    ),
    "migrate": (
        make_earlier_forms,
        lambda e: by_command(e, "huoban.migrate", "flow.yaml"),
        lambda: run("migrate"),
    ),
    "accept": (
        import_a_skill,
        accept_the_review,
        lambda: run("review", "x", "--accept", "--reviewer", "Ada"),
    ),
    "new Run": (lambda: None, new_run, print_without_status),
    "fix-all": (
        mistype,
        lambda e: by_action(e, "a.yaml", "$0kind", "Fix all that has one possible meaning"),
        lambda: run("check", "--fix"),
    ),
    "derive": (
        add_a_profile,
        lambda e: by_action(e, "p.yaml", "$0kind", "Derive a Policy from `Profile/p`"),
        lambda: run("derive", "policy", "Profile/p", "--out", "policies/p-risk-policy.yaml"),
    ),
    "export": (
        add_a_profile,
        lambda e: by_action(e, "p.yaml", "$0kind", "Export `Profile/p` to AGENTS.md"),
        lambda: run("export", "p.yaml", "--to", "AGENTS.md", "--out", "AGENTS.md"),
    ),
    "new object": (
        lambda: None,
        new_object,
        lambda: run("new", "Policy", "mine", "--out", "policies/mine.yaml"),
    ),
    "import": (
        lambda: (write("skills/x/SKILL.md", "Work."), write("skills/AGENTS.md", "# Risk\n\nPush.")),
        lambda e: by_command(e, "huoban.importPath", "skills"),
        lambda: run("import", "skills"),
    ),
}


async def test_an_editor_command_ends_as_its_twin_does(tmp_path, monkeypatch):
    """One server serves every case, each in a workspace folder of its own."""
    expected = {}
    for number, (name, (prepare, _in_editor, twin)) in enumerate(TWINS.items()):
        (tmp_path / "cli" / str(number)).mkdir(parents=True)
        monkeypatch.chdir(tmp_path / "cli" / str(number))
        set_up(), prepare()
        shutil.copytree(".", tmp_path / str(number))
        before = tree()
        twin()
        assert tree() != before and findings() == [], name
        expected[name] = undated_tree()
    folders = [tmp_path.resolve() / str(number) for number in range(len(TWINS))]
    async with editor(tmp_path.resolve(), folders=folders) as e:
        for folder, (name, (_prepare, in_editor, _twin)) in zip(
            folders, TWINS.items(), strict=True
        ):
            e.root = folder
            await in_editor(e)
            for uri, text in e.texts.items():
                write(path_of(uri), text)
            monkeypatch.chdir(folder)
            assert undated_tree() == expected[name], name


async def test_neither_edits_under_settings_that_cannot_be_read(newsroom):
    write("huoban-lsp.toml", 'exclude = ["runs/"]\nexclud = []\n')
    edit("runs/typhoon-brief.yaml", "profileRefHash", "profileSpecHash")
    assert run("migrate").status == run("import", ".").status == 2
    async with editor(newsroom) as e:
        for command in "huoban.migrate", "huoban.importPath":
            with pytest.raises(JsonRpcException, match="has a mistake to fix first"):
                await execute(e, command, e.uri("flows/news-brief.yaml"))
        assert not sent(e, lsp.WORKSPACE_APPLY_EDIT)


async def test_a_new_file_does_not_take_the_path_of_an_unsaved_tab(newsroom):
    write("more/dep/SKILL.md", "Work.")
    async with editor(newsroom) as e:
        for tab, command, subject in (
            ("adapters/dep.yaml", "huoban.importPath", "more/dep"),
            ("runs/news-brief-001.yaml", "huoban.createRun", "flows/news-brief.yaml"),
        ):
            e.open(tab, "my: notes\n")
            await by_command(e, command, subject)
            assert e.text(tab) == "my: notes\n"
