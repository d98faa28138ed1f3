"""Handles the editor's events for buffers, files and folders, and updates paths on a move."""

import os

from lsprotocol import types as lsp

from huoban_lsp.i18n import _, sentences
from huoban_lsp.project.document import File
from huoban_lsp.project.source import SUFFIXES, is_json_path
from huoban_lsp.server.routes import route
from huoban_lsp.server.session import Session
from huoban_lsp.server.uris import is_in_remote_folder
from huoban_lsp.workspace import disk
from huoban_lsp.workspace.move_edits import before_moves
from huoban_lsp.workspace.paths import stored_spelling

_MOST_WARNINGS = 5
_ALL_FILES = lsp.FileOperationRegistrationOptions(
    [lsp.FileOperationFilter(lsp.FileOperationPattern("**/*"), "file")]
)


@route(lsp.TEXT_DOCUMENT_DID_OPEN)
def did_open(session: Session, params: lsp.DidOpenTextDocumentParams) -> None:
    item, client = params.text_document, session.client
    # Not every client sends `initialized`.
    session.is_started = True
    if path := client.path(item.uri):
        client.spellings[path], client.versions[path] = item.uri, item.version
        client.opened[item.uri] = path
        # A suffix decides, as it does for `check`.
        has_suffix = path.lower().endswith(SUFFIXES)
        is_json = is_json_path(path) if has_suffix else item.language_id == "json"
        session.set_text(File(path, item.text, is_json=is_json))


@route(lsp.TEXT_DOCUMENT_DID_CHANGE)
def did_change(session: Session, params: lsp.DidChangeTextDocumentParams) -> None:
    client = session.client
    file = session.texts.get(client.path(params.text_document.uri) or "")
    if file is None:
        return
    # The parsed file has the same text, and may have its line table already.
    if file.path not in session.unparsed and file.path in session.workspace.files.buffers:
        file = session.workspace.files.buffers[file.path].file
    for change in params.content_changes:
        text = change.text
        if isinstance(change, lsp.TextDocumentContentChangePartial):
            start, end = client.span(file, change.range)
            text = file.text[:start] + text + file.text[end:]
        file = File(file.path, text, is_json=session.texts[file.path].is_json)
    client.versions[file.path] = params.text_document.version
    session.set_text(file)


@route(lsp.TEXT_DOCUMENT_DID_CLOSE)
def did_close(session: Session, params: lsp.DidCloseTextDocumentParams) -> None:
    client = session.client
    path = client.path(params.text_document.uri)
    client.opened.pop(params.text_document.uri, None)
    if others := [uri for uri, opened in client.opened.items() if opened == path]:
        client.spellings[client.opened[others[-1]]] = others[-1]
    elif path:
        _close(session, path)


def _close(session: Session, path: str) -> None:
    if session.texts.pop(path, None):
        session.unparsed.pop(path, None)
        session.edited.pop(path, None)
        session.client.versions.pop(path, None)
        # The tab may have been on a link, which can become another file.
        session.client.spellings.pop(path, None)
        session.edits.forget(path)
        session.workspace.close(path)


def follow_spellings(session: Session) -> None:
    """Keep each tab with its file when that is renamed only in case, or in Unicode form."""
    client = session.client
    for uri, old in list(client.opened.items()):
        if not os.path.isabs(old) or disk.is_remote(old) or (new := stored_spelling(old)) == old:
            continue
        client.opened[uri] = new
        if (file := session.texts.get(old)) and new not in session.texts:
            client.spellings[new], client.versions[new] = uri, client.versions[old]
            session.set_text(File(new, file.text, is_json=file.is_json))
        _close(session, old)
        session.workspace.rescan()


@route(lsp.TEXT_DOCUMENT_DID_SAVE)
def did_save(session: Session, params: lsp.DidSaveTextDocumentParams) -> None:
    session.edits.forget(session.client.path(params.text_document.uri) or "")
    _report(session, [params.text_document.uri])
    # A client that does not watch everything may have missed changes, so scan at each save.
    if not session.client.has_option("watchFolders"):
        session.workspace.rescan()


@route(lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES)
def did_change_watched_files(session: Session, params: lsp.DidChangeWatchedFilesParams) -> None:
    _report(session, [change.uri for change in params.changes])


@route(lsp.WORKSPACE_WILL_RENAME_FILES, options=_ALL_FILES)
def will_rename_files(session: Session, params: lsp.RenameFilesParams) -> lsp.WorkspaceEdit | None:
    client = session.client
    pairs = (
        (
            client.path(file.old_uri, follow_link=False),
            client.path(file.new_uri, follow_link=False),
        )
        for file in params.files
    )
    moves = {stored_spelling(old): new for old, new in pairs if old and new}
    while True:
        session.parse_buffers()
        session.workspace.refresh()
        changes, left = before_moves(session.workspace, moves)
        edit = client.edit(changes)
        if not session.edits.is_outdated(edit):
            break
        # The files move whatever we answer, so take in the new text and make the edit again.
        while session.connection.handle_next(0):
            pass
    if not session.edits.fits(edit):
        changes, left = [], [_("Another edit was in progress, so update the paths yourself.")]
    if left:
        session.say(sentences(*left[:_MOST_WARNINGS]), is_warning=True)
    return edit if changes else None


@route(lsp.WORKSPACE_DID_CREATE_FILES, options=_ALL_FILES)
@route(lsp.WORKSPACE_DID_DELETE_FILES, options=_ALL_FILES)
def did_create_or_delete(
    session: Session, params: lsp.CreateFilesParams | lsp.DeleteFilesParams
) -> None:
    _report(session, [file.uri for file in params.files])


@route(lsp.WORKSPACE_DID_RENAME_FILES, options=_ALL_FILES)
def did_rename_files(session: Session, params: lsp.RenameFilesParams) -> None:
    _report(session, [uri for file in params.files for uri in (file.old_uri, file.new_uri)])


def _report(session: Session, uris: list[str]) -> None:
    client = session.client
    for uri in uris:
        # When a checkout puts a link in a folder's place, the folder's files are reported gone.
        if disk.has_shares() and is_in_remote_folder(uri, client.folders):
            session.workspace.rescan()
        elif uri.startswith("file:") and (path := client.path(uri, follow_link=False)):
            session.workspace.report([path, client.opened.get(uri, path)])
    follow_spellings(session)


@route(lsp.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
def did_change_folders(session: Session, params: lsp.DidChangeWorkspaceFoldersParams) -> None:
    added = [folder.uri for folder in params.event.added]
    removed = [folder.uri for folder in params.event.removed]
    session.client.set_folders(added, removed)
    session.workspace.set_folders(session.client.folders)
    for scope in session.workspace.scopes.values():
        session.workspace.stale.update(scope.project.sources)


@route(lsp.WORKSPACE_DID_CHANGE_CONFIGURATION)
@route("huoban/refresh")
def did_change_configuration(session: Session, _params: object) -> None:
    follow_spellings(session)
    session.workspace.rescan()
