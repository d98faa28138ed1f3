"""Sends edits to the editor one at a time, and only for the text that the editor has.

Versions cannot ensure that: a closed file has none, some editors ignore them, and two edits of one
version can both pass the editor's check. So a command whose edit might not fit is run again later.
"""

import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import attrs
from lsprotocol import types as lsp

from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _
from huoban_lsp.project.document import File
from huoban_lsp.server.client import Client
from huoban_lsp.server.connection import Connection
from huoban_lsp.text import Edit, apply_edits
from huoban_lsp.wording import code, plain
from huoban_lsp.workspace.disk import signature
from huoban_lsp.workspace.workspace import Workspace

# How many seconds commands wait for the editor to report the text of an edit that it has applied.
_REPORT_WAIT = 2.0
_TEXT_CHANGES = (
    lsp.DidOpenTextDocumentNotification,
    lsp.DidChangeTextDocumentNotification,
    lsp.DidCloseTextDocumentNotification,
)


@attrs.frozen
class Job:
    """A run of a command. Two with the same `key` are the same click, repeated."""

    key: object
    run: Callable[[], Any] = attrs.field(eq=False)


class _Texts(NamedTuple):
    before: str
    after: str


class _PostponedError(Exception):
    pass


class EditQueue:
    def __init__(
        self,
        connection: Connection,
        client: Client,
        workspace: Workspace,
        buffers: Mapping[str, File],
    ) -> None:
        self._connection, self._client = connection, client
        self._workspace, self._buffers = workspace, buffers
        self._waiting: deque[Job] = deque()
        self._running: Job | None = None
        # The job that sent the last edit, and when the editor answered. None until it does.
        self._sender: Job | None = None
        self._answered_at: float | None = -_REPORT_WAIT
        # The files whose edit was sent, and whose new text the editor has not reported.
        self._unreported: dict[str, _Texts] = {}

    def run(self, job: Job) -> Any:
        """The command's result, or None if it has to wait or repeats one that is not done."""
        if job in self._waiting or (job == self._sender and self._is_busy()):
            return None
        self._running = job
        try:
            return job.run()
        except _PostponedError:
            self._waiting.append(job)
            return None

    def run_and_report(self, job: Job) -> None:
        """For a job that has no request to answer, so a refusal is shown as a message."""
        try:
            self.run(job)
        except Refusal as refusal:
            message = lsp.ShowMessageParams(lsp.MessageType.Warning, plain(str(refusal)))
            self._connection.window_show_message(message)

    def step(self) -> bool:
        """Run a job that has been waiting. False if none can run now."""
        if not self._waiting or self._is_busy():
            return False
        self.run_and_report(self._waiting.popleft())
        return True

    def apply(self, edit: lsp.WorkspaceEdit, then: Callable[[], None] = lambda: None) -> None:
        """Send the running job's edit, or postpone the job. `then` is called once it is applied."""
        if not self._client.applies_edits:
            message = _("This editor takes no edits from a command. Use the code action instead.")
            raise Refusal(message)
        if self._is_busy() or self.is_outdated(edit):
            raise _PostponedError
        self.require_reported(edit)
        job, by_path = self._running, self._by_path(edit)
        versions = {path: n for path, n in self._client.versions.items() if path in by_path}
        self._unreported |= {path: self._texts(path, edits) for path, edits in by_path.items()}
        self._sender, self._answered_at = job, None

        def answered(future: Any) -> None:
            self._answered_at = time.monotonic()
            reply = None if future.cancelled() or future.exception() else future.result()
            if reply and reply.applied:
                then()
                return
            for path in by_path:
                self.forget(path)
            # The editor rejects an edit if the user has typed since it was made.
            if job and any(self._client.versions.get(p) != v for p, v in versions.items()):
                self._waiting.appendleft(job)

        params = lsp.ApplyWorkspaceEditParams(edit)
        self._connection.workspace_apply_edit(params).add_done_callback(answered)

    def is_outdated(self, edit: lsp.WorkspaceEdit) -> bool:
        """Whether one of its files changed, in the editor or on disk, while it was being made."""
        unread = self._connection.protocol.unread.copy()
        uris = {m.params.text_document.uri for m in unread if isinstance(m, _TEXT_CHANGES)}
        changed, seen = set(map(self._client.path, uris)), self._workspace.files.signatures
        return any(
            path in changed
            or (path in seen and path not in self._buffers and signature(path) != seen[path])
            for path in self._by_path(edit)
        )

    def fits(self, edit: lsp.WorkspaceEdit) -> bool:
        """Whether the edit was made for the text that the editor has, as far as we can know."""
        return not (self._still_unreported(self._by_path(edit)) or self.is_outdated(edit))

    def require_reported(self, edit: lsp.WorkspaceEdit) -> None:
        """Refuse if the editor's text of one of its files is newer, because of an earlier edit."""
        for path in self._still_unreported(self._by_path(edit)):
            message = _("The editor has not reported the last edit of {file}. Save it, and retry.")
            raise Refusal(message.format(file=code(os.path.basename(path))))

    def note_text(self, path: str) -> None:
        """Until the editor answers, a change may be the user's typing instead of our edit."""
        if texts := self._unreported.get(path):
            text = self._file(path).text
            if text == texts.after or (self._answered_at is not None and text != texts.before):
                self.forget(path)

    def forget(self, path: str) -> None:
        """Our text of this file is known to be the editor's."""
        self._unreported.pop(path, None)

    def _is_busy(self) -> bool:
        if self._answered_at is None:
            return True
        is_recent = time.monotonic() < self._answered_at + _REPORT_WAIT
        return is_recent and bool(self._still_unreported(self._unreported))

    def _still_unreported(self, paths: Iterable[str]) -> list[str]:
        """An editor may write a closed file directly, so compare each with its present text."""
        candidates = [path for path in paths if path in self._unreported]
        for path in candidates:
            self.note_text(path)
        return [path for path in candidates if path in self._unreported]

    def _by_path(self, edit: lsp.WorkspaceEdit) -> dict[str, Sequence[Any]]:
        by_uri: dict[str, Sequence[Any]] = dict(edit.changes or {})
        for step in edit.document_changes or ():
            if isinstance(step, lsp.TextDocumentEdit):
                by_uri[step.text_document.uri] = step.edits
        return {self._client.path(uri) or uri: edits for uri, edits in by_uri.items()}

    def _texts(self, path: str, edits: Sequence[lsp.TextEdit]) -> _Texts:
        file = self._file(path)
        ours = [Edit(*self._client.span(file, edit.range), edit.new_text) for edit in edits]
        return _Texts(file.text, apply_edits(file.text, ours))

    def _file(self, path: str) -> File:
        """Empty for a file that is yet to be created."""
        if path in self._buffers:
            return self._buffers[path]
        scope = self._workspace.scope_of(path)
        source = scope.project.sources.get(path) if scope else None
        return source.file if source else File(path, "", is_json=False)
