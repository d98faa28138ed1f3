"""Publishes diagnostics: those of the edited file first, then those of every stale file."""

from lsprotocol import types as lsp

from huoban_lsp.findings import Finding, Severity
from huoban_lsp.project.document import File
from huoban_lsp.project.index import Project
from huoban_lsp.rules.syntax_and_schema import SYNTAX_AND_SCHEMA_RULES
from huoban_lsp.server.client import Client
from huoban_lsp.server.session import Session
from huoban_lsp.workspace.paths import folded
from huoban_lsp.workspace.settings import SettingsError

SOURCE = "huoban"

_LEVELS = {
    Severity.ERROR: lsp.DiagnosticSeverity.Error,
    Severity.WARNING: lsp.DiagnosticSeverity.Warning,
    Severity.HINT: lsp.DiagnosticSeverity.Hint,
}


def diagnostic(client: Client, project: Project, file: File, finding: Finding) -> lsp.Diagnostic:
    related = [
        lsp.DiagnosticRelatedInformation(
            lsp.Location(client.uri(path), client.range(project.sources[path].file, start, end)),
            message,
        )
        for path, start, end, message in finding.related
        if client.can("text_document.publish_diagnostics.related_information")
    ]
    return lsp.Diagnostic(
        range=client.range(file, finding.start, finding.end),
        message=finding.message,
        severity=_LEVELS[finding.severity or Severity.ERROR],
        code=finding.rule,
        source=SOURCE,
        related_information=related or None,
    )


class Publisher:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._shown: dict[str, tuple[str, list[lsp.Diagnostic]]] = {}
        self._queue: list[str] = []
        # Of the names that differ only in case or in Unicode form, the last that had diagnostics.
        self._latest: dict[str, str] = {}

    def step(self) -> bool:
        """Bring one file up to date. All but an edited one wait until the disk has been read."""
        session, workspace = self._session, self._session.workspace
        if session.edited:
            path, is_edited = session.edited.popitem()[0], True
        elif workspace.stale and not workspace.is_busy:
            opened = (path for path in session.texts if path in workspace.stale)
            path, is_edited = next(opened, None) or self._next_stale(), False
        else:
            return False
        workspace.stale.discard(path)
        self._publish(path, self._diagnostics(path), is_edited)
        return True

    def _next_stale(self) -> str:
        """In path order, since files in one folder mostly need the same files parsed."""
        stale = self._session.workspace.stale
        while True:
            if not self._queue:
                self._queue = sorted(stale, reverse=True)
            if (path := self._queue.pop()) in stale:
                return path

    def _publish(self, path: str, diagnostics: list[lsp.Diagnostic], is_edited: bool) -> None:
        client = self._session.client
        uri = client.uri(path)
        old_uri, old = self._shown.pop(path, (uri, []))
        if diagnostics:
            self._shown[path] = uri, diagnostics
            self._latest[folded(path)] = path
        if old_uri != uri:
            self._send(old_uri, [], None)
        if is_edited or diagnostics != old or old_uri != uri:
            self._send(uri, diagnostics, client.versions.get(path))
            # The editor may treat such names as one file, so publish the other again.
            if not diagnostics and (twin := self._latest.get(folded(path), "")) in self._shown:
                self._send(*self._shown[twin], client.versions.get(twin))

    def _send(self, uri: str, diagnostics: list[lsp.Diagnostic], version: int | None) -> None:
        params = lsp.PublishDiagnosticsParams(uri=uri, diagnostics=diagnostics, version=version)
        self._session.connection.text_document_publish_diagnostics(params)

    def _diagnostics(self, path: str) -> list[lsp.Diagnostic]:
        workspace = self._session.workspace
        found = self._findings(path)
        # Ask for gaps after the rules have run, since a rule that crashes adds one.
        if why := workspace.gaps().get(path):
            start = lsp.Position(0, 0)
            error = lsp.DiagnosticSeverity.Error
            found.append(lsp.Diagnostic(lsp.Range(start, start), why, error, source=SOURCE))
        return found

    def _findings(self, path: str) -> list[lsp.Diagnostic]:
        client, workspace = self._session.client, self._session.workspace
        scope = workspace.scope_of(path)
        if scope and path == scope.settings_path:
            if scope.settings_error:
                return [_bad_settings(client, scope.settings_error)]
            file = File(path, scope.settings.text, is_json=False)
            return [diagnostic(client, scope.project, file, f) for f in scope.settings_findings()]
        source = scope and scope.project.sources.get(path)
        if not (scope and source and workspace.is_checked(path)):
            return []
        if scope.is_ready:
            found = scope.results.findings(source)
        else:
            # Until the first scan ends, a missing name may be in a file that is not read yet.
            found = [f for f in scope.checker.findings(path) if f.rule in SYNTAX_AND_SCHEMA_RULES]
        return [diagnostic(client, scope.project, source.file, finding) for finding in found]


def _bad_settings(client: Client, error: SettingsError) -> lsp.Diagnostic:
    start, end = (lsp.Position(*error.lines.position(at, client.encoding)) for at in error.span)
    return lsp.Diagnostic(
        lsp.Range(start, end), str(error), lsp.DiagnosticSeverity.Error, source=SOURCE
    )
