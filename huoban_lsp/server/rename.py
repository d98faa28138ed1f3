"""The rename requests."""

from lsprotocol import types as lsp

from huoban_lsp.edits import rename
from huoban_lsp.edits.evidence import left_stale
from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _, sentences
from huoban_lsp.server.routes import route
from huoban_lsp.server.session import Session

_MOST_TOLD = 5
_EDITING_REQUESTS = (lsp.RenameRequest, lsp.ExecuteCommandRequest, lsp.WillRenameFilesRequest)


@route(lsp.TEXT_DOCUMENT_PREPARE_RENAME)
def on_prepare_rename(
    session: Session, params: lsp.PrepareRenameParams
) -> lsp.PrepareRenamePlaceholder | None:
    here = session.here_to_edit(params.text_document.uri, params.position)
    found = here and here.document and rename.prepare(here.project, here.document, here.offset)
    if not (here and found):
        return None
    name = found[0]
    span = session.client.range(here.file, name.node.start, name.node.end)
    return lsp.PrepareRenamePlaceholder(span, name.text)


@route(lsp.TEXT_DOCUMENT_RENAME)
def on_rename(session: Session, params: lsp.RenameParams) -> lsp.WorkspaceEdit | None:
    here = session.here_to_edit(params.text_document.uri, params.position)
    if not (here and here.document):
        return None
    project = session.workspace.widest_scope(here.project.root).project
    changes = rename.rename(project, here.document, here.offset, params.new_name)
    edit = session.client.edit(changes)
    session.edits.require_reported(edit)
    # A request that has arrived meanwhile would make a second edit for the same text.
    unread = session.connection.protocol.unread.copy()
    if session.edits.is_outdated(edit) or any(isinstance(m, _EDITING_REQUESTS) for m in unread):
        raise Refusal(_("The text changed during the rename. Try again."))
    if notes := left_stale(project, changes)[:_MOST_TOLD]:
        session.say(sentences(*notes), is_warning=True)
    return edit
