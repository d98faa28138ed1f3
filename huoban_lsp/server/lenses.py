"""Code lenses. Their commands are carried out in `command_handlers`."""

from lsprotocol import types as lsp

from huoban_lsp.i18n import _
from huoban_lsp.ide import annotations
from huoban_lsp.ide.annotations import Lens
from huoban_lsp.ide.command_ids import CommandId
from huoban_lsp.project.document import Document
from huoban_lsp.protocol.review_state import ReviewState
from huoban_lsp.review.review_subjects import subject_of, waiting_state
from huoban_lsp.server import commands
from huoban_lsp.server.preflight_displays import Display, answer
from huoban_lsp.server.routes import route
from huoban_lsp.server.session import Here, Session


@route(lsp.TEXT_DOCUMENT_CODE_LENS)
def on_lenses(session: Session, params: lsp.CodeLensParams) -> list[lsp.CodeLens] | None:
    here = session.here(params.text_document.uri)
    if not (here and session.is_ready):
        return None
    lenses = []
    for document in here.source.documents:
        top = session.client.range(here.file, document.root.label.start, document.root.label.end)
        if review := review_command(session, here, document):
            lenses.append(lsp.CodeLens(top, review))
        for lens in filter(None, _lenses(session, here, document)):
            lenses.append(lsp.CodeLens(top, _command(session, lens, document)))
    return lenses


def review_command(session: Session, here: Here, document: Document) -> lsp.Command | None:
    """For the lens and the code action of an object that awaits review, or of its Trust."""
    subject = subject_of(here.project, document)
    state = waiting_state(here.project, subject) if subject else None
    if not (subject and state):
        return None
    title = {
        ReviewState.UNREVIEWED: _("Not reviewed: review it"),
        ReviewState.CHANGED: _("Changed: review it again"),
        ReviewState.UNPINNED: _("Reviewed in part: review the rest"),
    }[state]
    return commands.command(session, title, CommandId.REVIEW, subject, subject.name)


def _lenses(session: Session, here: Here, document: Document) -> list[Lens | None]:
    if document.kind != "Run" or document.as_run.is_finished or not document.name:
        return [
            annotations.lens(here.checker, document),
            annotations.update_lens(here.project, document),
        ]
    result = answer(session, here.checker, document, Display.LENS)
    return [
        annotations.lens(here.checker, document, result),
        annotations.lock_lens(here.project, result),
    ]


def _command(session: Session, lens: Lens, document: Document) -> lsp.Command:
    if lens.command is None:
        # Editors show a lens with no command as plain text.
        return lsp.Command(lens.title, "")
    if lens.places:
        places = [session.client.location(place) for place in lens.places]
        return commands.command(session, lens.title, lens.command, document, places)
    return commands.command(session, lens.title, lens.command, document, document.name)
