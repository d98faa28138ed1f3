"""The rename requests."""

from lsprotocol import types as lsp

from huoban_lsp.edits import rename
from huoban_lsp.server.routes import route
from huoban_lsp.server.session import Session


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
    changes = rename.rename(here.project, here.document, here.offset, params.new_name)
    return session.client.edit(changes)
