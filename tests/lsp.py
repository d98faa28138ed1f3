"""An editor for tests: pytest-lsp's client on the real server, with buffers of its own."""

import ast
import asyncio
import contextlib
import copy
import os
import re
import time
from functools import cache, partial
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

import pytest
from lsprotocol import types as lsp
from pygls.protocol import default_converter
from pytest_lsp import LanguageClient, client_capabilities
from pytest_lsp.client import register_lsp_features

from tests import fork_server

PROFILES = ["visual-studio-code", "neovim"]
# Under Wine even a small scan can outlast the moment that requests wait for it.
_PATIENT = (
    "from huoban_lsp.server import session\nsession._SCAN_WAIT = session._FIRST_SCAN_WAIT = 10"
)
# Both take longer to make than most tests take to run.
_converter, _capabilities = cache(default_converter), cache(client_capabilities)
_UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


def path_of(uri):
    parts = urlparse(uri)
    host = f"//{parts.netloc}" if parts.netloc else ""
    return Path(url2pathname(host + re.sub("(?i)%3a", ":", parts.path)))


class Editor:
    def __init__(self, client, root):
        self.client = client
        self.root = root
        self.encoding = "utf-16"
        self.texts = {}
        self.versions = {}
        self.requests = []

    async def on_edit(self, _params):
        """The answer to the server's edit. The test applies it, if it wants to."""
        return lsp.ApplyWorkspaceEditResult(applied=True)

    def uri(self, name):
        is_uri = isinstance(name, str) and len(urlparse(name).scheme) > 1
        return name if is_uri else (self.root / name).as_uri()

    def id(self, name):
        return lsp.TextDocumentIdentifier(self.uri(name))

    def text(self, name):
        uri = self.uri(name)
        return self.texts[uri] if uri in self.texts else path_of(uri).read_bytes().decode()

    def position(self, name, offset):
        codec, size = _UNITS[self.encoding]
        *above, line = self.text(name)[:offset].split("\n")
        return lsp.Position(len(above), len(line.encode(codec)) // size)

    def offset(self, name, position):
        codec, size = _UNITS[self.encoding]
        lines = self.text(name).split("\n")
        before = lines[position.line].encode(codec)[: position.character * size].decode(codec)
        return sum(len(line) + 1 for line in lines[: position.line]) + len(before)

    def at(self, name, marked):
        """The position of the `$0` in an excerpt of a file."""
        offset = self.text(name).index(marked.replace("$0", "")) + marked.index("$0")
        return self.position(name, offset)

    def excerpt(self, name, span):
        return self.text(name)[self.offset(name, span.start) : self.offset(name, span.end)]

    def open(self, name, text=None, language="yaml"):
        uri = self.uri(name)
        self.texts[uri] = self.text(name) if text is None else text
        self.versions[uri] = 1
        item = lsp.TextDocumentItem(uri, language, 1, self.texts[uri])
        self.client.text_document_did_open(lsp.DidOpenTextDocumentParams(item))

    def close(self, name):
        del self.texts[self.uri(name)]
        self.client.text_document_did_close(lsp.DidCloseTextDocumentParams(self.id(name)))

    def splice(self, name, start, end, new):
        uri = self.uri(name)
        if uri not in self.texts:
            self.open(name)
        span = lsp.Range(self.position(name, start), self.position(name, end))
        self.texts[uri] = self.texts[uri][:start] + new + self.texts[uri][end:]
        self.versions[uri] += 1
        self.client.text_document_did_change(
            lsp.DidChangeTextDocumentParams(
                lsp.VersionedTextDocumentIdentifier(self.versions[uri], uri),
                [lsp.TextDocumentContentChangePartial(span, new)],
            )
        )

    def replace(self, name, old, new):
        """Returns the position of any `$0` in the new text."""
        start = self.text(name).index(old)
        self.splice(name, start, start + len(old), new.replace("$0", ""))
        return self.position(name, start + max(0, new.find("$0")))

    def apply_edits(self, name, edits):
        spans = [(*(self.offset(name, p) for p in (e.range.start, e.range.end)), e) for e in edits]
        spans.sort(key=lambda span: span[:2])
        for start, end, edit in reversed(spans):
            self.splice(name, start, end, edit.new_text)

    def apply(self, edit):
        for uri, edits in (edit.changes or {}).items():
            self.apply_edits(uri, edits)
        for step in edit.document_changes or ():
            if isinstance(step, lsp.CreateFile):
                self.open(step.uri, "")
            else:
                self.apply_edits(step.text_document.uri, step.edits)

    def changed_on_disk(self, *names):
        events = [lsp.FileEvent(self.uri(name), lsp.FileChangeType.Changed) for name in names]
        self.client.workspace_did_change_watched_files(lsp.DidChangeWatchedFilesParams(events))

    def codes(self):
        """The rules now shown, by file."""
        return {
            uri.removeprefix(self.root.as_uri() + "/"): sorted(d.code or "" for d in diagnostics)
            for uri, diagnostics in self.client.diagnostics.items()
            if diagnostics
        }

    async def until(self, observe, expected):
        """Wait for an observation to become what is expected, once all sent has been read."""
        await self.client.workspace_symbol_async(lsp.WorkspaceSymbolParams("\0"))
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(20):
                while observe() != expected:
                    await asyncio.sleep(0.005)
        assert observe() == expected, f"{observe()} is not {expected}"

    async def shows(self, expected):
        await self.until(self.codes, expected)

    async def complete(self, name, position):
        params = lsp.CompletionParams(self.id(name), position)
        return await self.client.text_document_completion_async(params)

    async def hover(self, name, marked):
        params = lsp.HoverParams(self.id(name), self.at(name, marked))
        return await self.client.text_document_hover_async(params)

    async def actions(self, name, marked, only=None):
        at = self.at(name, marked)
        params = lsp.CodeActionParams(
            self.id(name), lsp.Range(at, at), lsp.CodeActionContext([], only)
        )
        found = await self.client.text_document_code_action_async(params) or ()
        return {action.title: _as_code_action(action) for action in found}


def _as_code_action(action):
    """lsprotocol takes an action that has a command for a Command, and prints the real one."""
    if isinstance(action, lsp.Command):
        return lsp.CodeAction(action.title, command=lsp.Command(**ast.literal_eval(action.command)))
    return action


def _patiently(function, *arguments, **options):
    """On Windows, a file cannot be moved or removed in the moment that the server reads it."""
    for _attempt in range(100):
        try:
            return function(*arguments, **options)
        except OSError as error:
            # Access denied, in use, and a folder whose files are yet to go.
            if error.winerror not in (5, 32, 145):
                raise
            time.sleep(0.02)
    return function(*arguments, **options)


@contextlib.asynccontextmanager
async def editor(
    root, profile="visual-studio-code", encoding=None, folders=None, before="", flags=(), **more
):
    """`profile` names an editor, or is its capabilities. `folders` are paths or URIs.

    `before` is Python code for the server to run first.
    """
    client = LanguageClient(converter_factory=_converter)
    register_lsp_features(client)
    self = Editor(client, root)

    def record(method, answer):
        @client.feature(method)
        def handle(params):
            self.requests.append((method, params))
            return answer

    record(lsp.CLIENT_REGISTER_CAPABILITY, None)
    record(lsp.WORKSPACE_CODE_LENS_REFRESH, None)
    record(lsp.WORKSPACE_INLAY_HINT_REFRESH, None)

    @client.feature(lsp.WORKSPACE_APPLY_EDIT)
    async def apply_edit(params):
        self.requests.append((lsp.WORKSPACE_APPLY_EDIT, params))
        return await self.on_edit(params)

    capabilities = _capabilities(profile) if isinstance(profile, str) else profile
    capabilities = copy.copy(capabilities) or lsp.ClientCapabilities()
    if encoding:
        capabilities.general = lsp.GeneralClientCapabilities(position_encodings=[encoding])
    before = before or (_PATIENT if os.name == "nt" else "")
    patch = pytest.MonkeyPatch()
    if os.name == "nt":
        for name in ("rename", "remove", "unlink", "rmdir"):
            patch.setattr(os, name, partial(_patiently, getattr(os, name)))
    await client.start_io(*fork_server.command(before), "--stdio", *flags)
    try:
        folders = [lsp.WorkspaceFolder(self.uri(f), Path(f).name) for f in folders or [root]]
        params = lsp.InitializeParams(capabilities, workspace_folders=folders, **more)
        self.encoding = (await client.initialize_session(params)).capabilities.position_encoding
        yield self
    finally:
        patch.undo()
        await client.shutdown_session()
        await client.stop()
