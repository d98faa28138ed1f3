"""The state that handlers share: the client, the workspace and the open buffers."""

import time
from collections.abc import Callable, Collection
from contextlib import ExitStack
from datetime import datetime
from threading import Event
from typing import NamedTuple

from lsprotocol import types as lsp

from huoban_lsp.preflight.readiness import Answer, Remote
from huoban_lsp.project.document import Document, File
from huoban_lsp.project.index import Project
from huoban_lsp.project.source import Source, from_text
from huoban_lsp.rules.checker import Checker
from huoban_lsp.server.client import Client
from huoban_lsp.server.connection import Connection
from huoban_lsp.server.edit_queue import EditQueue
from huoban_lsp.steps import Steps
from huoban_lsp.wording import plain
from huoban_lsp.workspace.cache import Cache, user_folder
from huoban_lsp.workspace.files import OUTLINES
from huoban_lsp.workspace.results import FINDINGS, table_of
from huoban_lsp.workspace.workspace import Workspace

# The seconds that answers and diagnostics wait for a scan or a batch of file events to end.
_FIRST_SCAN_WAIT = 0.25
_SCAN_WAIT = 0.05
_DONE = object()


class Here(NamedTuple):
    """The file that a request is about, and its position or else 0."""

    checker: Checker
    source: Source
    offset: int

    @property
    def project(self) -> Project:
        return self.checker.project

    @property
    def file(self) -> File:
        return self.source.file

    @property
    def document(self) -> Document | None:
        return self.source.document_at(self.offset)


class Live:
    """The answers that live Preflight got. `cancelled` is None unless one is running.

    At `due`, a displayed answer expires or its displayed age changes.
    """

    def __init__(self) -> None:
        self.answers: dict[Remote, Answer] = {}
        self.cancelled: Event | None = None
        self.due: datetime | None = None


class Session:
    def __init__(self, connection: Connection, *, cached: bool = False) -> None:
        self.connection = connection
        self.client = Client()
        self.workspace = Workspace([])
        self.live = Live()
        self.is_started = False
        self.is_shut_down = False
        self.cleanups = ExitStack()
        self.texts: dict[str, File] = {}
        # Buffers whose text has not been parsed, and those whose diagnostics have not been sent.
        self.unparsed: dict[str, None] = {}
        self.edited: dict[str, None] = {}
        self.edits = EditQueue(connection, self.client, self.workspace, self.texts)
        self._busy_since: float | None = None
        self._is_cached = cached
        self._saving: Steps[None] | None = None

    def open_cache(self) -> None:
        """Call it once the folders and the language are known."""
        files = self.workspace.files
        files.cache = Cache(user_folder(self.client.folders) if self._is_cached else None)
        # With every outline at hand, no search has to parse the whole project.
        files.tables += OUTLINES, table_of(FINDINGS)

    def save_cache(self) -> bool:
        """One step of saving it. False if there is nothing to save."""
        files = self.workspace.files
        if self._saving is None and files.cache.paths:
            self._saving = files.close_cache()
        if self._saving is None:
            return False
        if next(self._saving, _DONE) is _DONE:
            self._saving = None
        return True

    def set_text(self, file: File) -> None:
        self.texts[file.path] = file
        self.unparsed[file.path] = self.edited[file.path] = None
        self.edits.note_text(file.path)

    def parse_buffers(self) -> None:
        while self.unparsed:
            file = self.texts[self.unparsed.popitem()[0]]
            previous = self.workspace.files.buffers.get(file.path)
            self.workspace.open(
                from_text(file.path, file.text, is_json=file.is_json, previous=previous)
            )

    def is_worth_waiting(self) -> bool:
        if not self.workspace.is_busy:
            self._busy_since = None
            return False
        self._busy_since = self._busy_since or time.monotonic()
        limit = _SCAN_WAIT if self.is_ready else _FIRST_SCAN_WAIT
        return time.monotonic() < self._busy_since + limit

    @property
    def is_ready(self) -> bool:
        """Whether every project has been read through once."""
        scopes = self.workspace.scopes.values()
        return all(scope.is_ready for scope in scopes) if scopes else not self.workspace.is_scanning

    def catch_up(self, *, fully: bool = False) -> None:
        self.parse_buffers()
        while self.is_worth_waiting() or (fully and self.workspace.is_busy):
            self.workspace.step()

    def say(self, text: str, *, is_warning: bool = False) -> None:
        sort = lsp.MessageType.Warning if is_warning else lsp.MessageType.Info
        self.connection.window_show_message(lsp.ShowMessageParams(sort, plain(text)))

    def choose(self, question: str, choices: Collection[str], then: Callable[[str], None]) -> None:
        """`then` gets the user's choice, and is not called if there is none."""

        def answered(reply: lsp.MessageActionItem | None) -> None:
            if reply and reply.title in choices:
                then(reply.title)

        items = [lsp.MessageActionItem(title) for title in choices]
        params = lsp.ShowMessageRequestParams(lsp.MessageType.Info, plain(question), items)
        self.connection.window_show_message_request(params, answered)

    def here_to_edit(self, uri: str, position: lsp.Position | None = None) -> Here | None:
        """As `here`, once all that changed on disk has been read, reported or not."""
        self.parse_buffers()
        self.workspace.refresh()
        path = self.client.path(uri)
        if scope := path and self.workspace.scope_of(path):
            scope.require_settings()
        return self.here(uri, position)

    def here(
        self, uri: str, position: lsp.Position | None = None, *, fully: bool = False
    ) -> Here | None:
        """None unless the file has a Huoban document. `fully` waits for any scan to end."""
        self.catch_up(fully=fully)
        path = self.client.path(uri)
        scope = self.workspace.scope_of(path) if path else None
        source = scope.project.sources.get(path) if scope and path else None
        if not (scope and source):
            return None
        return Here(
            scope.checker, source, self.client.offset(source.file, position) if position else 0
        )
