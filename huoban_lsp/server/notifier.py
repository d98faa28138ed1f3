"""Sends scan progress and status, registers file watchers, and refreshes lenses and hints."""

import glob
import os
from functools import partial
from itertools import count
from typing import Any

from lsprotocol import types as lsp

from huoban_lsp.i18n import _
from huoban_lsp.project.source import SUFFIXES
from huoban_lsp.server.session import Session
from huoban_lsp.wording import printable
from huoban_lsp.workspace import disk
from huoban_lsp.workspace.disk import contains
from huoban_lsp.workspace.git import IGNORE_FILE
from huoban_lsp.workspace.settings import FILE_NAME

_ALWAYS = {*(f"**/*{suffix}" for suffix in SUFFIXES), f"**/{FILE_NAME}", f"**/{IGNORE_FILE}"}


class Notifier:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._ids = count(1)
        self._watched: set[tuple[str, str]] = set()
        self._is_scanning = False
        self._progress: str | None = None
        self._status: dict[str, Any] = {}
        self._warned: set[str] = set()

    def start(self) -> None:
        client = self._session.client
        if client.has_option("watchFolders"):
            kind = lsp.WatchKind.Create | lsp.WatchKind.Delete
            self._register([lsp.FileSystemWatcher("**/*", kind)])
        self._watch()

    def note_scan(self) -> None:
        """Starts or ends the progress indicator, which only a project's first scan gets."""
        session = self._session
        scanning = session.workspace.is_scanning and not session.is_ready
        if scanning == self._is_scanning:
            return
        self._is_scanning = scanning
        if scanning and session.client.can("window.work_done_progress"):
            token = f"huoban-scan-{next(self._ids)}"
            params = lsp.WorkDoneProgressCreateParams(token)
            begin = partial(self._begin, token)
            session.connection.window_work_done_progress_create(params, begin)
        elif not scanning:
            self._end()
            self._watch()
        self._send_status()

    def _begin(self, token: str, _answer: None) -> None:
        self._end()
        self._progress = token
        begin = lsp.WorkDoneProgressBegin(title=_("Reading Huoban files"))
        self._session.connection.progress(lsp.ProgressParams(token, begin))
        if not self._is_scanning:
            self._end()

    def _end(self) -> None:
        if self._progress:
            end = lsp.ProgressParams(self._progress, lsp.WorkDoneProgressEnd())
            self._session.connection.progress(end)
            self._progress = None

    def at_rest(self, *, others_changed: bool) -> None:
        session = self._session
        self._watch()
        self._send_status()
        gaps = session.workspace.gaps()
        if new := sorted(gaps.keys() - self._warned):
            session.say(printable(f"{new[0]}: {gaps[new[0]]}"), is_warning=True)
        self._warned = set(gaps)
        if others_changed and any(s.documents for s in session.workspace.files.buffers.values()):
            if session.client.can("workspace.code_lens.refresh_support"):
                session.connection.workspace_code_lens_refresh(None)
            if session.client.can("workspace.inlay_hint.refresh_support"):
                session.connection.workspace_inlay_hint_refresh(None)

    def _send_status(self) -> None:
        session = self._session
        if session.client.has_option("status"):
            projects = (scope.project for scope in session.workspace.scopes.values())
            objects = len({d for project in projects for d in project.documents() if d.name})
            at_rest = "incomplete" if session.workspace.gaps() else "ready"
            status = {"state": "scanning" if self._is_scanning else at_rest, "objects": objects}
            if status != self._status:
                self._status = status
                session.connection.protocol.notify("huoban/status", status)

    def _watch(self) -> None:
        """Watch only Huoban's files, the types of file that they hash, and outside folders."""
        client, workspace = self._session.client, self._session.workspace
        patterns, outside = set(_ALWAYS), {""}
        for scope in workspace.scopes.values():
            covered = (file.path for files, _watch in scope.disk.sources.values() for file in files)
            for path in (*scope.disk.watched, *covered):
                stem, suffix = os.path.splitext(os.path.basename(path.rstrip("/")))
                patterns.add(f"**/*{glob.escape(suffix)}" if suffix else f"**/{glob.escape(stem)}")
            for finder in scope.finders:
                top = finder.top if disk.is_dir(finder.top) else os.path.dirname(finder.top)
                inside = any(contains(folder, top) for folder in workspace.folders)
                if scope.project.sources and not inside and disk.exists(finder.top):
                    outside.add(top)
        wanted = {(base, pattern) for base in outside for pattern in patterns if "{" not in pattern}
        is_relative = client.can("workspace.did_change_watched_files.relative_pattern_support")
        watchers = [
            lsp.FileSystemWatcher(
                lsp.RelativePattern(client.uri(base), pattern)
                if base and is_relative
                else os.path.join(glob.escape(base), pattern).replace(os.sep, "/")
            )
            for base, pattern in sorted(wanted - self._watched)
        ]
        self._watched |= wanted
        self._register(watchers)

    def _register(self, watchers: list[lsp.FileSystemWatcher]) -> None:
        session = self._session
        if watchers and session.client.can(
            "workspace.did_change_watched_files.dynamic_registration"
        ):
            registration = lsp.Registration(
                f"huoban-watch-{next(self._ids)}",
                lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES,
                lsp.DidChangeWatchedFilesRegistrationOptions(watchers),
            )
            params = lsp.RegistrationParams([registration])
            session.connection.client_register_capability(params)
