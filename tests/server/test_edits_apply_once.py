"""An edit is applied once, to the text that it was made for, however slow either side is."""

import asyncio
import contextlib
from pathlib import Path

import pytest
from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException

from tests.commands import edit, findings, read, run, skill, write
from tests.harness import head
from tests.lsp import editor, path_of

FLOW = head("Flow", "f").replace("{name: f}", "{name: f, generation: 1}") + (
    "spec:\n  inputs: [{name: a, type: content, required: false}]\n  stages:\n"
    "  - {id: one, requires: {capability: a.b/c, role: r}, inputs: [{name: a, from: {flowInput: a}}]}\n"
)
TYPED = "# typed meanwhile\n"

# The server stops in the middle of making an edit, for as long as the file `hold` exists.
# The notification `$/release` removes that file as soon as it is read.
SLOW_SERVER = """
import os, time
from huoban_lsp.server import edit_queue, session
from huoban_lsp.server.client import Client
edit_queue._REPORT_WAIT = {patience}
session._SCAN_WAIT = session._FIRST_SCAN_WAIT = 10
make = Client.edit
def slowly(*arguments):
    while os.path.exists("../hold"):
        open("../held", "w").close()
        time.sleep(0.005)
    return make(*arguments)
Client.edit = slowly
from huoban_lsp.server.connection import QueuedProtocol
queue = QueuedProtocol.handle_message
def receive(self, message):
    is_release = getattr(message, "method", "") == "$/release"
    os.remove("../hold") if is_release else queue(self, message)
QueuedProtocol.handle_message = receive
"""


def draft(name):
    spec = "  flowRef: {name: f, generation: 1}\n  mode: execute\n  bindings: {r: {skillRef: s}}\n"
    return f"{head('Run', name)}spec:\n{spec}"


@pytest.fixture
def root(tmp_path, monkeypatch):
    write(tmp_path / "project/flow.yaml", FLOW)
    monkeypatch.chdir(tmp_path / "project")
    write("skill.yaml", skill("s", "a.b/c")), write("run.yaml", draft("a"))
    assert run("lock", "run.yaml").status == 0
    return Path.cwd().resolve()


class SlowEditor:
    """Applies the server's edits only when told to. It may check their versions."""

    def __init__(self, e, checks_versions):
        self.e, self.checks_versions = e, checks_versions
        self.asked = []
        self.applied = 0

    async def on_edit(self, params):
        self.asked.append((params.edit, reply := asyncio.Future()))
        return lsp.ApplyWorkspaceEditResult(await reply)

    async def catch_up(self):
        """The second answer comes after the server has had a turn to run what was waiting."""
        for _round in range(2):
            await asyncio.sleep(0.02)
            await self.e.until(lambda: True, True)

    def fits(self, change):
        steps = [s for s in change.document_changes or () if isinstance(s, lsp.TextDocumentEdit)]
        documents = [step.text_document for step in steps if self.checks_versions]
        return all(d.version in (None, self.e.versions.get(d.uri)) for d in documents)

    async def apply_next(self, *, answers_first=False):
        """With `answers_first`, the new text is reported only some time after the answer."""
        await self.e.until(lambda: bool(self.asked), True)
        change, reply = self.asked.pop(0)
        reply.set_result(fits := self.fits(change))
        if answers_first:
            await self.catch_up()
        if fits:
            self.e.apply(change)
            self.applied += 1
        await self.catch_up()

    def save_all(self):
        for uri, text in self.e.texts.items():
            write(path_of(uri), text)


@contextlib.asynccontextmanager
async def slow_editor(root, *, versions=True, creates=True, literals=True, patience=60):
    edits = lsp.WorkspaceEditClientCapabilities(versions, ["create"] if creates else None)
    kinds = lsp.ClientCodeActionLiteralOptions(lsp.ClientCodeActionKindOptions([]))
    actions = lsp.CodeActionClientCapabilities(code_action_literal_support=kinds)
    capabilities = lsp.ClientCapabilities(
        lsp.WorkspaceClientCapabilities(apply_edit=True, workspace_edit=edits),
        lsp.TextDocumentClientCapabilities(code_action=actions if literals else None),
    )
    async with editor(root, capabilities, before=SLOW_SERVER.format(patience=patience)) as e:
        slow = SlowEditor(e, versions)
        e.on_edit = slow.on_edit
        yield e, slow


def click(e, name, *arguments):
    return e.client.workspace_execute_command_async(lsp.ExecuteCommandParams(name, arguments))


async def while_the_server_is_busy(e, request, act):
    """The answer to a request, where `act` happens while its edit is being made."""
    write("../hold", "")
    answer = asyncio.ensure_future(request)
    while not Path("../held").exists():
        assert not answer.done(), answer.result()
        await asyncio.sleep(0.005)
    act()
    # Let any request that `act` has started be sent.
    await asyncio.sleep(0)
    e.client.protocol.notify("$/release")
    return await answer


def unlocked():
    write("run.yaml", draft("a"))
    return "huoban.lockRun", "run.yaml"


def stale():
    edit("flow.yaml", "id: one", "id: two")
    return "huoban.relockRuns", "flow.yaml"


def behind():
    edit("flow.yaml", "generation: 1", "generation: 2")
    return "huoban.updateRuns", "flow.yaml"


def superseded():
    edit("flow.yaml", "type: content", "type: file"), run("lock", ".")
    return "huoban.migrate", "flow.yaml"


def new_run():
    return "huoban.createRun", "flow.yaml"


def not_imported():
    write("skills/a/SKILL.md", "a")
    return "huoban.importPath", "skills"


@pytest.mark.parametrize("is_open", [True, False])
@pytest.mark.parametrize("prepare", [unlocked, stale, behind, superseded, new_run, not_imported])
async def test_quick_clicks_make_one_edit(root, prepare, is_open):
    command, name = prepare()
    async with slow_editor(root, versions=False) as (e, slow):
        for opened in ("run.yaml", "flow.yaml") if is_open else ():
            e.open(opened)
        await asyncio.gather(*(click(e, command, e.uri(name)) for _click in range(3)))
        await slow.apply_next(answers_first=True)
        assert not slow.asked and slow.applied == 1
        slow.save_all()
    assert not {"run.yaml", "flow.yaml"} & {found.split()[0] for found in findings()}
    assert len(list(root.rglob("f-*.yaml"))) == (prepare is new_run)


@pytest.mark.parametrize("answers_first", [True, False])
@pytest.mark.parametrize("is_open", [True, False])
async def test_different_clicks_take_turns(root, is_open, answers_first):
    write("run.yaml", draft("a") + "---\n" + draft("b"))
    async with slow_editor(root, versions=False, creates=False) as (e, slow):
        if is_open:
            e.open("run.yaml")
        await asyncio.gather(
            *(click(e, "huoban.lockRun", e.uri("run.yaml"), None, n) for n in "ab")
        )
        await slow.apply_next(answers_first=answers_first)
        await slow.apply_next()
        slow.save_all()
    assert findings() == []


async def test_a_command_that_waits_keeps_to_the_object_that_was_at_its_position(root):
    write("run.yaml", "---\n".join(map(draft, "abc")))
    async with slow_editor(root) as (e, slow):
        places = [e.at("run.yaml", f"$0{head('Run', name)}") for name in "ac"]
        await asyncio.gather(*(click(e, "huoban.lockRun", e.uri("run.yaml"), at) for at in places))
        await slow.apply_next()
        await slow.apply_next()
        assert ["snapshot" in text for text in e.text("run.yaml").split("---")] == [1, 0, 1]


async def test_an_edit_that_typing_overtakes_on_its_way_is_made_again(root):
    command, name = unlocked()
    async with slow_editor(root) as (e, slow):
        e.open(name)
        await click(e, command, e.uri(name))
        e.splice(name, 0, 0, TYPED)
        await slow.apply_next()
        assert slow.applied == 0
        await slow.apply_next()
        slow.save_all()
    assert findings() == [] and read(name).startswith(TYPED)


@pytest.mark.parametrize("writer", ["typist", "another program"])
async def test_a_command_is_run_again_if_its_file_changes_meanwhile(root, writer):
    command, name = unlocked()
    async with slow_editor(root, versions=False, creates=False) as (e, slow):

        def change():
            e.splice(name, 0, 0, TYPED) if writer == "typist" else write(name, TYPED + read(name))

        await while_the_server_is_busy(e, click(e, command, e.uri(name)), change)
        await slow.apply_next()
        slow.save_all()
    assert findings() == [] and read(name).startswith(TYPED + draft("a"))


async def test_a_code_action_that_is_a_command_is_applied_once(root):
    edit("skill.yaml", "readFile", "readFil")
    async with slow_editor(root, versions=False, literals=False) as (e, slow):
        at = e.at("skill.yaml", "read$0Fil")
        params = lsp.CodeActionParams(
            e.id("skill.yaml"), lsp.Range(at, at), lsp.CodeActionContext([])
        )
        await e.until(lambda: "skill.yaml" in e.codes(), True)
        fix, *_others = await e.client.text_document_code_action_async(params)
        await asyncio.gather(*(click(e, fix.command, *fix.arguments) for _click in range(2)))
        await slow.apply_next()
        assert not slow.asked and e.text("skill.yaml") == skill("s", "a.b/c")


async def test_no_edit_is_made_for_a_file_whose_last_edit_was_never_reported(root):
    command, name = unlocked()
    async with slow_editor(root, patience=0) as (e, slow):
        await click(e, command, e.uri(name))
        await e.until(lambda: len(slow.asked), 1)
        assert await e.actions(name, "$0kind") == {}
        slow.asked.pop()[1].set_result(True)
        await slow.catch_up()
        with pytest.raises(JsonRpcException, match=r"not reported the last edit of “run\.yaml”"):
            await click(e, command, e.uri(name))
        with pytest.raises(JsonRpcException, match="has not reported"):
            await rename(e, "other")
        e.client.text_document_did_save(lsp.DidSaveTextDocumentParams(e.id(name)))
        await click(e, command, e.uri(name))
        await slow.apply_next()
        slow.save_all()
    assert findings() == []


async def test_a_declined_edit_is_not_sent_again_until_the_next_click(root):
    command, name = unlocked()
    async with slow_editor(root) as (e, slow):
        for _click in range(2):
            await click(e, command, e.uri(name))
            await e.until(lambda: len(slow.asked), 1)
            slow.asked.pop()[1].set_result(False)
            await slow.catch_up()
            assert not slow.asked


def rename(e, name):
    params = lsp.RenameParams(e.id("flow.yaml"), e.at("flow.yaml", "role: $0r"), name)
    return e.client.text_document_rename_async(params)


async def test_a_rename_is_refused_if_one_of_its_files_changes_meanwhile(root):
    async with slow_editor(root, versions=False, creates=False) as (e, _slow):
        with pytest.raises(JsonRpcException, match="changed during the rename"):
            await while_the_server_is_busy(
                e, rename(e, "other"), lambda: e.splice("run.yaml", 0, 0, TYPED)
            )


async def test_of_two_quick_renames_only_the_later_makes_an_edit(root):
    async with slow_editor(root, versions=False, creates=False) as (e, slow):
        later = []
        with pytest.raises(JsonRpcException, match="changed during the rename"):
            await while_the_server_is_busy(
                e,
                rename(e, "first"),
                lambda: later.append(asyncio.ensure_future(rename(e, "second"))),
            )
        e.apply(await later[0])
        slow.save_all()
    assert findings() == [] and "role: second" in read("flow.yaml")


async def test_no_code_action_is_offered_for_text_that_has_changed_meanwhile(root):
    _command, name = unlocked()
    async with slow_editor(root, versions=False) as (e, _slow):
        await e.shows({name: ["missing-snapshot"]})
        offered = e.actions(name, "$0kind")
        assert await while_the_server_is_busy(e, offered, lambda: e.splice(name, 0, 0, TYPED)) == {}
        assert await e.actions(name, "$0kind")


async def test_the_edit_for_a_moved_file_fits_what_was_typed_meanwhile(root):
    write("in.md", "text")
    binding = "  inputBindings: {a: {type: content, contentRef: {type: file, path: in.md}}}\n"
    write("run.yaml", draft("a") + binding)
    async with slow_editor(root, versions=False, creates=False) as (e, _slow):
        move = lsp.RenameFilesParams([lsp.FileRename(e.uri("in.md"), e.uri("moved.md"))])
        request = e.client.workspace_will_rename_files_async(move)
        e.apply(
            await while_the_server_is_busy(e, request, lambda: e.splice("run.yaml", 0, 0, TYPED))
        )
        assert e.text("run.yaml") == TYPED + read("run.yaml").replace("in.md", "moved.md")
