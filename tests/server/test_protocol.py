"""The server keeps to LSP, even with a client that can do little."""

import json
import re
import subprocess
import threading
from pathlib import Path
from typing import get_args

import attrs
import pytest
import pytest_lsp
from lsprotocol import converters
from lsprotocol import types as lsp

from huoban_lsp import markdown
from huoban_lsp.server import main
from huoban_lsp.server.converter import CONVERTER
from huoban_lsp.text import Edit, apply_edits
from tests import fork_server
from tests.commands import COMMAND, edit, read, skill, write
from tests.harness import FLOW, RUN

ROUTES = main.routes.ROUTES
PROFILES = Path(pytest_lsp.__file__).parent / "clients"
INITIALIZE = {"id": "first", "method": "initialize", "params": {"capabilities": {}}}
SEARCH = {"id": "last", "method": "workspace/symbol", "params": {"query": ""}}
MARKDOWN = re.compile(r"\*\*|`|\]\(|\\[-.:_(]|^#|^\|", re.MULTILINE)


def frame(message, header=b"Content-Length: %d"):
    body = json.dumps({"jsonrpc": "2.0", **message}).encode() if type(message) is dict else message
    return header % len(body) + b"\r\n\r\n" + body


def receive(stream):
    if not (header := stream.readline()):
        return None
    while stream.readline().strip():
        pass
    return json.loads(stream.read(int(header.removeprefix(b"Content-Length: "))))


class Wire:
    """A client with no library. It answers every request of the server's with null."""

    def __init__(self, root=None, capabilities=None, command=None):
        command = command or fork_server.command()
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.watchdog = threading.Timer(120, self.process.kill)
        self.watchdog.start()
        self.root, self.heard, self.answered = root, [], []
        if root:
            params = {"rootUri": root.as_uri(), "capabilities": capabilities or {}}
            self.offers = self.result("initialize", params)["capabilities"]
            self.send({"method": "initialized", "params": {}})
            # This one waits until the project has been read.
            self.result("textDocument/references", self.at(RUN, "writer:"))

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self.watchdog.cancel(), self.process.kill(), self.process.__exit__(*failure)

    def send(self, *messages):
        self.process.stdin.write(b"".join(m if type(m) is bytes else frame(m) for m in messages))
        self.process.stdin.flush()

    def next(self):
        message = receive(self.process.stdout)
        if "method" in message:
            self.heard.append(message)
            if "id" in message:
                self.send({"id": message["id"], "result": None})
        return message

    def ask(self, method, params):
        """Every request has the same id."""
        self.send({"id": 1, "method": method, "params": params})
        while "method" in (message := self.next()):
            pass
        self.answered.append((method, message))
        return message

    def result(self, method, params):
        answer = self.ask(method, params)
        assert "error" not in answer, answer
        return answer["result"]

    def execute(self, command):
        return self.ask("workspace/executeCommand", {"arguments": [], **command})

    def sent(self, method):
        return [message["params"] for message in self.heard if message["method"] == method]

    def at(self, name, text):
        """Parameters for any request about the first place where a file has this text."""
        *above, before = read(name).partition(text)[0].split("\n")
        position = {"line": len(above), "character": len(before)}
        return {
            "textDocument": {"uri": (self.root / name).as_uri()},
            "position": position,
            "range": {"start": position, "end": position},
            "context": {"includeDeclaration": True, "diagnostics": [], "triggerKind": 1},
        }


def outcomes(*messages, command=None):
    """The id and the error code of each answer, in order, and the server's exit status."""
    with Wire(command=command) as wire:
        wire.send(*messages)
        wire.process.stdin.close()
        answers = list(iter(lambda: receive(wire.process.stdout), None))
        assert all(("error" in answer) != ("result" in answer) for answer in answers)
        return [(a["id"], a.get("error", {}).get("code")) for a in answers], wire.process.wait()


def test_the_life_cycle():
    steps = [
        ({**INITIALIZE, "id": 3, "params": {"workspaceFolders": [1]}}, -32602),
        (INITIALIZE, None),
        ({"id": 5, "method": "nothing"}, -32601),
        ({"method": "$/nothing"}, None),
        ({"id": 8, "method": "shutdown", "params": [None]}, None),
        ({"method": "exit"}, None),
    ]
    expected = [(message["id"], code) for message, code in steps if "id" in message]
    assert outcomes(*(message for message, _code in steps), command=COMMAND) == (expected, 0)


def test_exit_needs_no_initialize():
    with Wire() as wire:
        wire.send({"method": "exit"})
        assert wire.process.wait() == 1


def test_a_bad_message_costs_no_other():
    bad = [
        *map(frame, (b"{no", b"\xff", b"NaN", b"[" * 100_000, b"[]", b"1", b"null", b"{}")),
        *({"id": id, "result": 1} for id in ([1], {"a": 1}, None, "unasked")),
        {"id": None, "error": {"code": -32700, "message": ""}},
        *({"method": "$/cancelRequest", "params": p} for p in ({"id": [1]}, [], None)),
    ]
    header = b"Content-Length: %d\r\nContent-Type: application/vscode-jsonrpc; charset=utf8"
    answers, _status = outcomes(INITIALIZE, *bad, frame(SEARCH, header))
    assert answers[1:] == [("last", None)]


def test_an_id_may_be_used_again():
    late = {"method": "$/cancelRequest", "params": {"id": "last"}}
    assert outcomes(INITIALIZE, late, *[SEARCH] * 200)[0][1:] == [("last", None)] * 200


def standard_requests():
    methods = (
        method
        for method in [*ROUTES, lsp.WORKSPACE_EXECUTE_COMMAND]
        if method in lsp.METHOD_TO_TYPES
    )
    return {method for method in methods if lsp.METHOD_TO_TYPES[method][1]}


def test_wrong_parameters_are_the_clients_fault(newsroom):
    ours = {method for method, route in ROUTES.items() if route.params}
    with Wire(newsroom) as wire:
        for method in ours | standard_requests() - {"initialize", "shutdown"}:
            assert wire.ask(method, 7)["error"]["code"] == -32602, method
        at = wire.at(RUN, "writer:")
        error = wire.ask("textDocument/hover", {**at, "position": {"line": 1}})["error"]
        assert error["code"] == -32602
        uri = at["textDocument"]["uri"]
        for arguments in ([], [None], [uri, "top"]):
            answer = wire.execute({"command": "huoban.lockRun", "arguments": arguments})
            assert answer["error"]["code"] == -32602


def test_every_capability_that_is_asked_for_exists():
    """A misspelt one would be absent in every editor."""
    converters.get_converter()
    texts = (path.read_text("utf-8") for path in Path(main.__file__).parent.glob("*.py"))
    text = "".join(texts).replace("{_ITEM}", "text_document.completion.completion_item")
    paths = re.findall(r'"((?:text_document|workspace|window|general)\.[\w.]+)"', text)
    assert len(paths) > 15
    for path in paths:
        cls = lsp.ClientCapabilities
        for name in path.split("."):
            assert name in attrs.fields_dict(cls), path
            cls, *_none = get_args(attrs.fields_dict(cls)[name].type) or [None]


@pytest.mark.parametrize("profile", sorted(PROFILES.glob("*.json")), ids=lambda path: path.stem)
def test_what_a_real_editor_declares_is_understood(profile):
    declared = json.loads(profile.read_bytes())
    expected = converters.get_converter().structure(declared, lsp.InitializeParams)
    assert CONVERTER.structure(declared, lsp.InitializeParams) == expected


def values(data, key):
    """All that the key has, at any depth."""
    if isinstance(data, dict):
        return ([data[key]] if key in data else []) + values(list(data.values()), key)
    return [found for item in data for found in values(item, key)] if type(data) is list else []


def test_a_client_with_no_capabilities_gets_only_what_every_client_has(newsroom):
    edit(RUN, "mode: dryRun", "mode: DryRun")
    edit(RUN, "skillRef: fact-checker", "skillRef: fact-checkr")
    write("twins.yaml", skill("twin") + "---\n" + skill("twin"))
    places = [(RUN, text) for text in ("kind", "Run\n", "DryRun", "fact-checkr", "inputs/")]
    places += [(RUN, "writer:"), (RUN, "article-writer"), (FLOW, "run.failed"), (FLOW, "stages")]
    with Wire(newsroom) as wire:
        for name, text in places:
            for method in sorted(m for m in standard_requests() if m.startswith("textDocument/")):
                wire.ask(method, {**wire.at(name, text), "newName": "new"})
        wire.result("workspace/symbol", {"query": ""})
        move = {"oldUri": (newsroom / "inputs").as_uri(), "newUri": (newsroom / "in").as_uri()}
        wire.result("workspace/willRenameFiles", {"files": [move]})
        wire.result("textDocument/codeLens", wire.at("skills/article-writer.yaml", "kind"))
        for command in values([answer for _method, answer in wire.answered], "command"):
            if isinstance(command, dict) and command["command"]:
                wire.execute(command)
        while "duplicate" not in str(wire.sent("textDocument/publishDiagnostics")):
            wire.next()
        wire.result("shutdown", None)

    def results(method):
        found = [answer.get("result") for name, answer in wire.answered if name.endswith(method)]
        assert any(found), method
        return [result for result in found if result]

    assert {method for method, _answer in wire.answered} == standard_requests()
    converter = converters.get_converter()
    for method, answer in wire.answered:
        if "error" in answer:
            assert answer["error"]["code"] == lsp.LSPErrorCodes.RequestFailed, answer
        else:
            converter.structure(answer, lsp.METHOD_TO_TYPES[method][1])
    for message in wire.heard:
        converter.structure(message, lsp.METHOD_TO_TYPES[message["method"]][0])

    assert wire.offers["renameProvider"] is wire.offers["codeActionProvider"] is True
    assert wire.offers["positionEncoding"] == "utf-16"
    assert {message["method"] for message in wire.heard} == {
        "textDocument/publishDiagnostics",
        "window/showMessage",
    }
    everything = [*wire.heard, *(answer for _method, answer in wire.answered)]
    for key in (
        *("tags", "relatedInformation", "codeDescription", "isPreferred", "documentChanges"),
        *("insertTextFormat", "insertTextMode", "labelDetails", "itemDefaults", "preselect"),
        *("children", "targetUri", "edit"),
    ):
        assert not values(everything, key), key
    # With neither literals nor `applyEdit`, no fix could reach the buffer.
    assert all(a["result"] == [] for name, a in wire.answered if name.endswith("codeAction"))
    for method in ("completion", "documentSymbol", "workspace/symbol"):
        assert max(values(results(method), "kind")) <= 18
    assert "inputs/" in values(results("completion"), "label")
    assert all(values(results(method), "changes") for method in ("rename", "willRenameFiles"))
    assert set(values(results("hover"), "kind")) == {"plaintext"}
    said = values(wire.sent("window/showMessage"), "message")
    assert any(text.startswith("Run/harbour-feature\n") for text in said)
    assert any(re.search(r"harbour-feature\.yaml:\d+\n", text) for text in said)
    texts = values(results("hover"), "value") + values(results("completion"), "documentation")
    assert not [text for text in texts + said if MARKDOWN.search(text)]


@pytest.mark.parametrize("formats", [["plaintext", "markdown"], ["html", "markdown", "plaintext"]])
def test_the_clients_best_format_is_used(newsroom, formats):
    with Wire(newsroom, {"textDocument": {"hover": {"contentFormat": formats}}}) as wire:
        contents = wire.result("textDocument/hover", wire.at(RUN, "Run\n"))["contents"]
    assert contents["kind"] == formats[-2] and "https://huoban.dev/" in contents["value"]
    assert bool(MARKDOWN.search(contents["value"])) == (formats[-2] == "markdown")


@pytest.mark.parametrize("text", ["**a**", "`a``", " a ", "[a](b)", "# a", "| a |", "a\\", "\\*"])
def test_users_text_comes_out_of_markdown_as_it_went_in(text):
    escaped = markdown.escape(text)
    for marked in (escaped, markdown.tick(text), f"[{escaped}](file:///a)", f"| **{escaped}** |"):
        assert markdown.unmarked(marked) == text


def applied(change, name):
    """The text of the one file that a workspace edit changes."""
    [edits], lines = change["changes"].values(), read(name).splitlines(keepends=True)

    def offset(position):
        return len("".join(lines[: position["line"]])) + position["character"]

    spans = ((e["range"]["start"], e["range"]["end"], e["newText"]) for e in edits)
    return apply_edits(read(name), [Edit(offset(a), offset(b), text) for a, b, text in spans])


def test_a_client_that_takes_only_commands_gets_its_fixes(newsroom):
    text = skill("a").replace("[readFile]", "[readFiles, readFiles]")
    write("a.yaml", text)
    with Wire(newsroom, {"workspace": {"applyEdit": True}}) as wire:
        offered = wire.result("textDocument/codeAction", wire.at("a.yaml", "  sideEffects"))
        assert {frozenset(c) for c in offered} == {frozenset({"title", "command", "arguments"})}
        assert {c["command"] for c in offered} <= {
            *wire.offers["executeCommandProvider"]["commands"]
        }
        fixes = [command for command in offered if command["title"] == "Change to `readFile`"]
        for command in fixes:
            assert wire.execute(command)["result"] is None
        assert [
            applied(params["edit"], "a.yaml") for params in wire.sent("workspace/applyEdit")
        ] == [
            text.replace("[readFiles", "[readFile"),
            text.replace("readFiles]", "readFile]"),
        ]
        write("a.yaml", skill("a"))
        assert "no longer applies" in wire.execute(fixes[0])["error"]["message"]


def test_a_client_that_takes_only_literals_gets_its_fixes(newsroom):
    write("a.yaml", skill("a").replace("readFile", "readFiles"))
    edit(RUN, "generation: 2", "generation: 1")
    literals = {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": []}}}
    with Wire(newsroom, {"textDocument": {"codeAction": literals}}) as wire:
        offered = wire.result("textDocument/codeAction", wire.at("a.yaml", "readFiles"))
        assert applied(offered[0]["edit"], "a.yaml") == skill("a")
        offered += wire.result("textDocument/codeAction", wire.at(FLOW, "kind"))
    assert not values(offered, "isPreferred") and not values(offered, "command")
