"""The server keeps the project current, and itself alive, whatever the editor and the disk do."""

import contextlib
import json
import os
import random
import shutil
import subprocess
import sys
import threading
from pathlib import Path
from urllib.parse import unquote

import pytest
from lsprotocol import types as lsp

from huoban_lsp.project.source import SUFFIXES
from tests import fork_server, real_git
from tests.cases import share
from tests.commands import edit, needs_links, read, run, skill, tree, write
from tests.harness import FLOW, RUN, head
from tests.lsp import editor

BRIEF = "flows/news-brief.yaml"
READY = "runs/typhoon-brief.yaml"
WRITER = "skills/article-writer.yaml"
SETTINGS = "huoban-lsp.toml"
BAD = skill("bad").replace("readFile", "readFiles")
INVALID = ["invalid-value"]
WITHOUT_WRITER = {
    RUN: ["unknown-object"],
    READY: ["unknown-object"],
    FLOW: ["unprovided-capability"],
    BRIEF: ["unprovided-capability"],
}


async def test_creating_deleting_and_renaming(newsroom):
    async with editor(newsroom) as e:
        os.rename(WRITER, "writer.txt"), e.changed_on_disk(WRITER)
        await e.shows(WITHOUT_WRITER)
        os.renames("writer.txt", "新 的/a/writer.yml"), write("新 的/bad.yaml", BAD)
        e.changed_on_disk("新 的")
        await e.shows({"%E6%96%B0%20%E7%9A%84/bad.yaml": INVALID})
        os.rename("新 的", "moved")
        renames = [lsp.FileRename(e.uri("新 的"), e.uri("moved"))]
        e.client.workspace_did_rename_files(lsp.RenameFilesParams(renames))
        await e.shows({"moved/bad.yaml": INVALID})
        shutil.rmtree("moved")
        e.client.workspace_did_delete_files(lsp.DeleteFilesParams([lsp.FileDelete(e.uri("moved"))]))
        await e.shows(WITHOUT_WRITER)


async def test_a_buffer_stands_over_the_disk_until_it_closes(newsroom):
    write("../outside/bad.yaml", BAD), write(".gitignore", "ignored.yaml")
    outside = (newsroom.parent / "outside/bad.yaml").as_uri()
    async with editor(newsroom) as e:
        e.replace(BRIEF, "一两句话", "两三句话"), e.open(outside), e.open("ignored.yaml", BAD)
        e.replace(WRITER, "spec:", "spec: # edited"), os.remove(WRITER)
        e.changed_on_disk(WRITER, BRIEF)
        await e.shows({READY: ["stale-snapshot"], outside: INVALID, "ignored.yaml": INVALID})
        for name in (BRIEF, outside, "ignored.yaml", WRITER):
            e.close(name)
        await e.shows(WITHOUT_WRITER)


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
async def test_an_unedited_tab_of_a_deleted_file_defines_nothing(newsroom, ending):
    text = read(WRITER).replace("\n", ending)
    write(WRITER, text), write("bad.yaml", BAD)
    async with editor(newsroom) as e:
        e.open(WRITER)
        await e.shows({"bad.yaml": INVALID})
        (
            os.remove("bad.yaml"),
            os.rename(WRITER, "writer.bak"),
            e.changed_on_disk(WRITER, "bad.yaml"),
        )
        await e.shows(WITHOUT_WRITER)
        os.rename("writer.bak", "writer.yaml"), e.changed_on_disk("writer.yaml")
        await e.shows({})
        e.replace(WRITER, "spec:", "spec: # edited")
        await e.shows({WRITER: ["duplicate-object"], "writer.yaml": ["duplicate-object"]})
        e.replace(WRITER, "spec: # edited", "spec:")
        await e.shows({})
        os.rename("writer.yaml", WRITER), e.changed_on_disk(WRITER, "writer.yaml")
        e.replace(WRITER, "readFile", "readFiles")
        await e.shows({WRITER: INVALID})


async def test_an_outside_registry_is_followed_though_no_change_is_reported(newsroom):
    write(SETTINGS, 'registry-paths = ["../library/skills"]')
    write("../elsewhere/team/writer.yaml", read(WRITER)), os.remove(WRITER)
    async with editor(newsroom) as e:
        await e.shows({**WITHOUT_WRITER, SETTINGS: ["missing-registry-source"]})
        os.renames("../elsewhere/team", "../library/skills/team")
        await e.shows({})
        os.rename("../library/skills/team", "../library/team")
        await e.shows(WITHOUT_WRITER)


async def test_several_folders(newsroom):
    os.remove(SETTINGS)
    other = Path(shutil.copytree(newsroom, newsroom.parent / "other"))
    write(other / "bad.yaml", BAD), write("bad.yaml", BAD)
    both = {"bad.yaml": INVALID, (other / "bad.yaml").as_uri(): INVALID}

    def change(added, removed):
        folders = ([lsp.WorkspaceFolder(f.as_uri(), f.name) for f in fs] for fs in (added, removed))
        event = lsp.WorkspaceFoldersChangeEvent(*folders)
        e.client.workspace_did_change_workspace_folders(lsp.DidChangeWorkspaceFoldersParams(event))

    async with editor(newsroom, folders=[newsroom, other]) as e:
        await e.shows(both)
        change([], [other])
        await e.shows({"bad.yaml": INVALID})
        change([other], [])
        await e.shows(both)


async def test_a_folder_that_its_project_passes_over(newsroom):
    write(".gitignore", "drafts"), write("drafts/a/bad.yaml", BAD), write("bad.yaml", BAD)
    async with editor(newsroom / "drafts") as e:
        await e.shows({"a/bad.yaml": INVALID})
        os.rename("drafts/a", "drafts/b"), e.changed_on_disk("a", "b")
        await e.shows({"b/bad.yaml": INVALID})


async def test_opening_a_file_does_not_check_the_rest_of_an_ignored_project(newsroom):
    write(".gitignore", "vendor"), write(f"vendor/{SETTINGS}", ""), write("bad.yaml", BAD)
    write("vendor/a.yaml", BAD.replace("bad", "a")), write("vendor/b.yaml", BAD)
    async with editor(newsroom) as e:
        e.open("vendor/a.yaml")
        await e.shows({"bad.yaml": INVALID, "vendor/a.yaml": INVALID})
        e.close("vendor/a.yaml")
        await e.shows({"bad.yaml": INVALID})


@real_git.needs_git
async def test_switching_branches(newsroom):
    def git(command):
        real_git.git(*command.split())

    git("init -b one"), git("add ."), git("commit -m one"), git("switch -c two")
    os.rename("skills", "providers"), write("bad.yaml", BAD), edit(BRIEF, "一两", "两三")
    git("add ."), git("commit -m two")
    two = {"bad.yaml": INVALID, READY: ["stale-snapshot"]}
    two["registry.yaml"] = ["missing-registry-source"]
    async with editor(newsroom) as e:
        for branch, expected in [("two", two), ("one", {}), ("two", two)]:
            git(f"switch {branch}")
            e.changed_on_disk(".git/HEAD", "skills", "providers", "bad.yaml", BRIEF)
            await e.shows(expected)


async def test_settings_and_ignore_files(newsroom):
    write("sub/bad.yaml", BAD)
    async with editor(newsroom) as e:
        for name, text, expected in [
            (SETTINGS, 'rules.invalid-value = "off"', {}),
            (SETTINGS, "# 😀 exclud\nexclud = []", {SETTINGS: [""], "sub/bad.yaml": INVALID}),
            (SETTINGS, 'exclude = ["article-*", "sub"]', WITHOUT_WRITER),
            (SETTINGS, "", {"sub/bad.yaml": INVALID}),
            ("sub/.gitignore", "*", {}),
            ("skills/huoban-lsp.toml", "", {"skills/house-translator.yaml": ["unknown-object"]}),
        ]:
            write(name, text), e.changed_on_disk(name)
            await e.shows(expected)
            if SETTINGS in expected:
                span = e.client.diagnostics[e.uri(SETTINGS)][0].range
                assert (span.start.line, e.excerpt(SETTINGS, span)) == (1, "exclud")


async def test_hashed_files_and_outside_registries_are_watched(newsroom):
    write(SETTINGS, 'registry-paths = ["../library"]')
    write("../library/writer.yaml", read(WRITER)), os.remove(WRITER)
    notes, library = "inputs/harbour-interview.md", newsroom.parent / "library"

    def watched():
        sent = (p for method, p in e.requests if method == lsp.CLIENT_REGISTER_CAPABILITY)
        return str([r.register_options for params in sent for r in params.registrations])

    async with editor(newsroom) as e:
        await e.until(lambda: "'**/*.md'" in watched() and library.as_posix() in watched(), True)
        assert "'**/*'" not in watched()
        original = read(notes)
        write(notes, "new"), e.changed_on_disk(notes)
        await e.shows({RUN: ["hash-mismatch"]})
        shutil.rmtree("inputs"), e.changed_on_disk("inputs")
        await e.shows({RUN: ["missing-file"]})
        write(notes, original), shutil.rmtree(library)
        e.changed_on_disk(notes, (library / "writer.yaml").as_uri())
        await e.shows(WITHOUT_WRITER)


async def test_saving_catches_up_for_a_client_that_watches_nothing(newsroom):
    async with editor(newsroom, None) as e:
        e.replace(BRIEF, "一两", "两三")
        await e.shows({READY: ["stale-snapshot"]})
        os.remove(READY), write("bad.yaml", BAD)
        e.client.text_document_did_save(lsp.DidSaveTextDocumentParams(e.id(BRIEF)))
        await e.shows({"bad.yaml": INVALID})


@needs_links
async def test_links_and_the_clients_spelling(newsroom):
    root = newsroom.parent / "链 接+1"
    root.symlink_to(newsroom), os.symlink("..", "flows/loop"), write("a+b.yaml", BAD)
    os.rename(WRITER, "../writer.yaml"), os.symlink("../../writer.yaml", WRITER)
    async with editor(root) as e:
        await e.shows({"a%2Bb.yaml": INVALID})
        e.open(f"{root.as_uri()}/a+b.yaml")
        await e.shows({"a+b.yaml": INVALID})
        os.remove("a+b.yaml"), e.close(f"{root.as_uri()}/a+b.yaml")
        e.replace(WRITER, "readFile", "readFiles"), os.remove(WRITER), e.close(WRITER)
        e.changed_on_disk(WRITER)
        await e.shows(WITHOUT_WRITER)


@needs_links
async def test_a_closed_tab_on_a_link_no_longer_stands_for_its_file(newsroom):
    os.symlink(WRITER, "link.yaml"), edit(WRITER, "readFile", "readFiles")
    async with editor(newsroom) as e:
        e.open("link.yaml")
        await e.shows({"link.yaml": INVALID})
        e.close("link.yaml")
        await e.shows({WRITER: INVALID})


async def test_a_suffix_decides_the_language_as_it_does_for_check(newsroom):
    edit(FLOW, "required: true", "required: 1")
    async with editor(newsroom) as e:
        e.open(FLOW, language="json")
        await e.until(lambda: e.codes().get(FLOW), ["wrong-type"])


MISTAKES = [
    ("name: ", "name: x"),
    ("name: x", "name: "),
    ("role: ", "role: x"),
    ("id: ", "id: x"),
    ("generation: 2", "generation: 3"),
    (": ", " "),
    ("kind: ", "kind: x"),
    ("huoban.dev", "other.dev"),
    ("example.com/", "example.org/"),
    ("path: ", "path: x"),
    ("phase: ", "phase: Completed #"),
    ("  ", ""),
]
ACTIONS = ["edit"] * 3 + ["open", "close", "save"]
ACTIONS += ["write", "create", "delete", "move", "folder", "other"]
CONTROLS = {
    ".gitignore": ["", "skills", "*.yml", "a/", "runs/*\n!runs/t*", "registry.yaml"],
    SETTINGS: [
        "",
        'exclude = ["adapters"]',
        'rules.stale-snapshot = "hint"',
        'registry-paths=["a"]',
    ],
}


def fresh_check(e, unedited, copy):
    """What `check` says of the disk with the buffers saved, and the open files named.

    A tab that was not edited is not saved once its file is gone.
    """
    shutil.rmtree(copy, ignore_errors=True), shutil.copytree(e.root, copy)
    opened = {uri.removeprefix(e.root.as_uri() + "/"): text for uri, text in e.texts.items()}
    opened = {n: t for n, t in opened.items() if os.path.exists(n) or unedited.get(n) != t}
    with contextlib.chdir(copy):
        for name, text in opened.items():
            write(name, text)
        result = run("check", "--output-format", "json", ".", *opened)
    keys = ("path", "line", "column", "rule", "severity", "message")
    return sorted(
        (*map(found.get, keys), [(other["path"], other["line"]) for other in found["related"]])
        for found in result.json
    )


def shown(e):
    def place(uri, span):
        return unquote(uri.removeprefix(e.root.as_uri() + "/")), span.start.line + 1

    return sorted(
        (
            *place(uri, d.range),
            d.range.start.character + 1,
            d.code,
            lsp.DiagnosticSeverity(d.severity).name.lower(),
            d.message,
            [place(r.location.uri, r.location.range) for r in d.related_information or ()],
        )
        for uri, diagnostics in e.client.diagnostics.items()
        for d in diagnostics
    )


def act(e, originals, rng):
    """One thing that a user, or another program, might do."""
    files = sorted(path.as_posix() for path in tree() if path.name != "keep.yaml")
    opened = sorted(uri.removeprefix(e.root.as_uri() + "/") for uri in e.texts)
    folders = sorted(path.as_posix() for path in Path().rglob("*") if path.is_dir())
    name = rng.choice([name for name in files if name.endswith(SUFFIXES)] + opened)
    folder = rng.choice([*folders, "a", "a/b", "", ""])
    new = Path(folder, rng.choice(["x.yaml", "y.yml"])).as_posix()
    old_text, new_text = rng.choice(MISTAKES)
    match rng.choice(ACTIONS):
        case "edit" if old_text in e.text(name):
            at = e.text(name).find(old_text, rng.randrange(len(e.text(name))))
            at = e.text(name).index(old_text) if at < 0 else at
            e.splice(name, at, at + len(old_text), new_text)
        case "open" if name not in opened:
            e.open(name)
        case "close" if opened:
            e.close(rng.choice(opened))
        case "save" if opened:
            name = rng.choice(opened)
            write(name, e.text(name)), e.changed_on_disk(name)
        case "write" if name in files:
            write(name, read(name).replace(old_text, new_text, 1)), e.changed_on_disk(name)
        case "create":
            name, text = rng.choice(originals)
            name = rng.choice([name, name, new]) if name.endswith(".yaml") else name
            write(name, text), e.changed_on_disk(name)
        case "delete":
            os.remove(name := rng.choice(files)), e.changed_on_disk(name)
        case "move" if name in files:
            write(new, read(name)), os.remove(name), e.changed_on_disk(name, new)
        case "folder" if folder in folders:
            for name in opened:
                if name.startswith(folder + "/"):
                    e.close(name)
            new = rng.choice(["a", "skills", "moved"])
            shutil.rmtree(folder) if os.path.exists(new) else os.rename(folder, new)
            e.changed_on_disk(folder, new)
        case "other":
            control = rng.choice(list(CONTROLS))
            name = rng.choice([control, Path(folder, control).as_posix()])
            write(name, rng.choice(CONTROLS[control])), e.changed_on_disk(name)


async def note_unedited(e, before):
    """The last text of each tab that was also on disk. The server is given time to see that."""
    opened = {uri.removeprefix(e.root.as_uri() + "/"): text for uri, text in e.texts.items()}
    now = {name: text for name, text in before.items() if name in opened}
    now |= {
        name: text for name, text in opened.items() if os.path.isfile(name) and read(name) == text
    }
    if now != before:
        await e.client.protocol.send_request_async("huoban/flows", {})
    return now


@pytest.mark.parametrize("seed", share([0, 14, 21], one_in=3))
async def test_diagnostics_always_equal_a_fresh_check(newsroom, seed):
    rng = random.Random(seed)
    originals = sorted((path.as_posix(), raw) for path, raw in tree().items())
    write("keep.yaml", BAD)
    unedited = {}
    async with editor(newsroom, encoding="utf-32") as e:
        for _round in range(25):
            for _action in range(rng.choice([1, 1, 2, 6])):
                act(e, originals, rng)
                unedited = await note_unedited(e, unedited)
            expected = fresh_check(e, unedited, newsroom.parent / "copy")
            with contextlib.suppress(AssertionError):
                await e.until(lambda: shown(e), expected)
            assert shown(e) == expected


class Raw:
    """The server, spoken to byte by byte. `log` is all that it has sent so far."""

    def __init__(self, root, before="", capabilities=None, arguments=("--stdio",), **more):
        command = fork_server.command(before)
        with open(root.parent / "stderr", "wb") as stderr:
            self.process = subprocess.Popen(
                [*command, *arguments], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=stderr
            )
        self.root, self.log, self.queued = root, [], b""
        self.watchdog = threading.Timer(60, self.process.kill)
        self.watchdog.start()
        params = {"rootUri": root.as_uri(), "capabilities": capabilities or {}, **more}
        self.send("initialize", params, id="first"), self.send("initialized", {})

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self.watchdog.cancel(), self.process.kill(), self.process.__exit__(*failure)

    def send(self, method=None, params=None, **more):
        """Messages go out together, at the next `until`."""
        message = {"method": method, "params": params} if method else {}
        self.send_bytes(json.dumps({"jsonrpc": "2.0", **message, **more}).encode())

    def send_bytes(self, body):
        self.queued += b"Content-Length: %d\r\n\r\n%b" % (len(body), body)

    def document(self, name, **more):
        return {"textDocument": {"uri": (self.root / name).as_uri(), **more}}

    def open(self, name, text):
        self.send(
            "textDocument/didOpen", self.document(name, version=0, text=text, languageId="yaml")
        )

    def until(self, is_done):
        # Another thread writes, so that neither side can wait for the other's pipe to empty.
        stdin, queued, self.queued = self.process.stdin, self.queued, b""
        writer = threading.Thread(target=lambda: (stdin.write(queued), stdin.flush()))
        writer.start()
        while not is_done():
            header = self.process.stdout.readline()
            assert header.startswith(b"Content-Length: ")
            while self.process.stdout.readline().strip():
                pass
            self.log.append(message := json.loads(self.process.stdout.read(int(header[16:]))))
            if "method" in message and "id" in message:
                self.send(id=message["id"], result=None)
                writer.join(), stdin.write(self.queued), stdin.flush()
                self.queued = b""
        writer.join()

    def answers(self):
        return {message["id"]: message for message in self.log if "method" not in message}

    def sent(self, method):
        return [message["params"] for message in self.log if message.get("method") == method]

    def history(self):
        return [
            (params["uri"].rpartition("/")[2], [d.get("code", "") for d in params["diagnostics"]])
            for params in self.sent("textDocument/publishDiagnostics")
        ]

    def shows(self, expected):
        self.until(lambda: {name: c for name, c in dict(self.history()).items() if c} == expected)


HELD_SCAN = """
import os
from huoban_lsp.workspace.scope import Scope
scan = Scope.scan
def held(*arguments):
    while not os.path.exists("go"):
        yield
    yield from scan(*arguments)
Scope.scan = held
"""


def test_nothing_is_not_found_until_the_scan_ends(newsroom):
    with Raw(newsroom, HELD_SCAN, {"window": {"workDoneProgress": True}}) as server:
        text = read(RUN).replace("dryRun", "dry").replace("desk-chat", "nothing")
        server.open(RUN, text)
        server.send("textDocument/documentSymbol", server.document(RUN), id=1)
        server.shows({"harbour-feature.yaml": INVALID})
        server.until(lambda: 1 in server.answers() and server.sent("$/progress"))
        assert server.answers()[1]["result"]
        write("go", "")
        server.shows({"harbour-feature.yaml": [*INVALID, "unknown-object"]})
        assert len(server.history()) == 2
        server.until(lambda: len(server.sent("$/progress")) == 2)
        assert [p["value"]["kind"] for p in server.sent("$/progress")] == ["begin", "end"]
        assert "diagnosticProvider" not in server.answers()["first"]["result"]["capabilities"]


def test_a_burst_of_edits_skips_the_states_between(newsroom):
    with Raw(newsroom) as server:
        server.open("x.yaml", "x" + BAD)
        for version in range(1, 1002):
            start, end = ({"line": 0, "character": n} for n in (0, version % 2))
            change = {"range": {"start": start, "end": end}, "text": "x" * (1 - version % 2)}
            params = {**server.document("x.yaml", version=version), "contentChanges": [change]}
            server.send("textDocument/didChange", params)
        published = "textDocument/publishDiagnostics"
        server.until(lambda: any(p["version"] == 1001 for p in server.sent(published)))
        server.shows({"x.yaml": INVALID})
        assert len(server.history()) < 250


def test_a_burst_of_file_events_skips_the_states_between(newsroom):
    write("bad.yaml", BAD)
    with Raw(newsroom) as server:
        server.shows({"bad.yaml": INVALID})
        names = [f"many/{n}.yaml" for n in range(500)]
        for n, name in enumerate(names):
            write(name, f"{head('Run', f'r{n}')}spec: {{flowRef: {{name: late}}, snapshot: 1}}")
        write("late.yaml", read(BRIEF).replace("news-brief", "late"))
        shutil.rmtree("many"), write("many/last.yaml", BAD), os.remove("bad.yaml")
        for name in [*names * 10, "late.yaml", "bad.yaml", "many/last.yaml"]:
            changes = [{"uri": (newsroom / name).as_uri(), "type": 1}]
            server.send("workspace/didChangeWatchedFiles", {"changes": changes})
        server.shows({"last.yaml": INVALID})
        assert len(server.history()) <= 5


def test_every_request_is_answered(newsroom):
    completion = {"completionItemKind": {"valueSet": [999]}}
    odd = {"textDocument": {"completion": completion, "semanticTokens": False, "rename": []}}
    arguments = ["--stdio", f"--clientProcessId={os.getpid()}"]
    with Raw(newsroom, "", odd, arguments, trace="chatty") as server:
        at = {**server.document(RUN), "position": {"line": 14, "character": 20}}
        span = {"start": at["position"], "end": at["position"]}
        context = {"diagnostics": [{"range": span, "severity": 9, "message": {}}], "triggerKind": 7}
        server.send_bytes(b"{not json"), server.send_bytes(b"[]"), server.send_bytes(b"\xff")
        for method in ("textDocument/didOpen", "textDocument/didChange", "$/cancelRequest", "x/y"):
            server.send(method, {"textDocument": 1})
        server.send(id="unasked", result=None)
        requests = {
            "unknown": ("textDocument/nothing", {}),
            "empty": ("textDocument/hover", None),
            "list": ("textDocument/hover", [1]),
            "wrong": ("textDocument/hover", {**at, "position": {"line": "a"}}),
            "command": ("workspace/executeCommand", {"command": "nothing"}),
            "action": ("textDocument/codeAction", {**at, "range": span, "context": context}),
            "foreign": ("textDocument/hover", {**at, **server.document("nowhere.yaml")}),
            "far": ("textDocument/hover", {**at, "position": {"line": -1, "character": 2**31}}),
            "none": ("huoban/flows", [None]),
            0: ("textDocument/hover", at),
            "shutdown": ("shutdown", None),
        }
        for id, request in requests.items():
            server.send(*request, id=id)
        server.until(lambda: "shutdown" in server.answers())
        answers = server.answers()
        codes = {id: answers[id].get("error", {}).get("code") for id in requests}
        answered = [id for id in codes if not codes[id]]
        assert answered == ["action", "foreign", "far", "none", 0, "shutdown"]
        assert codes["unknown"] == -32601
        assert "article-writer" in str(answers[0]) and not server.sent("window/showMessage")
        server.send("exit"), server.until(lambda: True)
        assert server.process.wait() == 0


SLOW_REQUEST = """
import time
from huoban_lsp.server.routes import route
@route("test/slow")
def slow(session, params):
    # On a slow machine, later requests would otherwise overtake the scan.
    session.catch_up(fully=True)
    while session.connection.protocol.inbox.qsize() < params["behind"]:
        time.sleep(0.001)
"""


def test_cancelled_requests_are_answered_and_not_run(newsroom):
    with Raw(newsroom, SLOW_REQUEST) as server:
        server.send("test/slow", {"behind": 11}, id="slow")
        for id in range(10):
            server.send("workspace/symbol", {"query": ""}, id=id)
            server.send("$/cancelRequest", {"id": id})
        server.send("workspace/symbol", {"query": "fact"}, id="last")
        server.until(lambda: "last" in server.answers())
        assert [server.answers()[id]["error"]["code"] for id in range(10)] == [-32800] * 10
        assert server.answers()["last"]["result"]


NOISY_RULE = """
import os
from huoban_lsp.rules.declaration import check
@check("Skill")
def noisy(context):
    print("stray", flush=True), os.write(1, b"text"), 1 / 0
"""


def test_a_noisy_rule_that_raises_costs_only_its_own_findings(newsroom):
    write("bad.yaml", BAD), edit(BRIEF, "一两", "两三")
    with Raw(newsroom, NOISY_RULE) as server:
        crashed = {path.name: [""] for path in Path("skills").iterdir()}
        server.shows(
            {**crashed, "bad.yaml": [*INVALID, ""], "typhoon-brief.yaml": ["stale-snapshot"]}
        )
    assert "stray" in read("../stderr") and "ZeroDivisionError" in read("../stderr")


BROKEN_SCAN = """
from huoban_lsp.workspace.finder import Finder
Finder._enter = lambda *arguments: 1 / 0
"""


def test_a_scan_that_crashed_is_never_ready(newsroom):
    with Raw(newsroom, BROKEN_SCAN, initializationOptions={"status": True}) as server:
        server.shows({"newsroom": [""]})
        server.until(lambda: server.sent("window/showMessage"))
        states = [status["state"] for status in server.sent("huoban/status")]
        assert states[-1] == "incomplete" and "ready" not in states


def test_exits_at_the_end_of_its_input_even_during_a_scan(newsroom):
    with Raw(newsroom, HELD_SCAN) as server:
        server.until(server.answers)
        server.process.stdin.close()
        assert server.process.wait() == 1


def test_exits_when_the_editor_dies_and_leaves_the_pipe_open(newsroom):
    with (
        subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as parent,
        Raw(newsroom, processId=parent.pid) as server,
    ):
        server.until(server.answers)
        parent.kill(), parent.wait()
        assert server.process.wait() == 1


async def test_a_newly_ignored_file_of_a_registry_source_is_not_borrowed_instead(newsroom):
    async with editor(newsroom) as e:
        await e.shows({})
        write(".gitignore", "skills/article-writer.yaml")
        e.changed_on_disk(".gitignore")
        await e.until(lambda: e.codes().get("runs/typhoon-brief.yaml"), ["unknown-object"])
