"""The review of a skill in the editor: its page, and Accept. Its code is loaded on first use."""

import contextlib
import os
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import attrs
from lsprotocol import types as lsp

from huoban_lsp import markdown
from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _, sentences
from huoban_lsp.ide.command_ids import CommandId
from huoban_lsp.protocol.source_hash import LINK
from huoban_lsp.review.review_subjects import candidates, subject_of, waiting_state
from huoban_lsp.schema.catalog import kinds
from huoban_lsp.server import commands, views
from huoban_lsp.server.command_handlers import show_page
from huoban_lsp.server.commands import ObjectArguments
from huoban_lsp.server.connection import Json
from huoban_lsp.server.edit_queue import Job
from huoban_lsp.server.routes import command, route
from huoban_lsp.server.session import Session
from huoban_lsp.server.views import Subject, ViewParams
from huoban_lsp.wording import code

if TYPE_CHECKING:
    from huoban_lsp.review.review_text import ReviewItem
    from huoban_lsp.review.source_review import SourceReview

ACCEPTED = "huoban/accepted"

_LAST_SHOWN: "WeakKeyDictionary[Session, SourceReview]" = WeakKeyDictionary()


@attrs.frozen
class ReviewParams(ViewParams):
    """`seen` is the version that the page had when it was opened."""

    seen: str | None = None


@attrs.define
class AcceptArguments(ObjectArguments):
    """`version` is that of the page which the reviewer was shown."""

    version: str = ""
    level: str | None = None
    effects: list[str] | None = None
    reviewer: str | None = None


@contextlib.contextmanager
def _review_of(subject: Subject) -> Iterator["SourceReview"]:
    from huoban_lsp.review.source_review import SourceReview
    from huoban_lsp.workspace.old_versions import OldVersions

    with contextlib.closing(OldVersions()) as history:
        yield SourceReview(subject.checker.project, subject.document, history)


def _subject(session: Session, arguments: ObjectArguments) -> Subject:
    here = session.here_to_edit(arguments.uri, arguments.position)
    found = commands.objects_at(here, kinds(), arguments.name) if here else []
    document = subject_of(here.project, found[0]) if here and len(found) == 1 else None
    if not (here and document):
        raise Refusal(_("There is nothing to review here."))
    return Subject(here.checker, document)


@route("huoban/review", ReviewParams)
def on_review(session: Session, params: ReviewParams) -> Json | None:
    """The page has no Accept once it is of another version than the one that was opened."""
    from huoban_lsp.review.review_markdown import page
    from huoban_lsp.schema.shape import definition

    found = views.subject_at(session, params, kinds())
    document = found and subject_of(found.checker.project, found.document)
    if not (found and document):
        return None
    # No editor reports every change in a skill's folder.
    for scope in session.workspace.all_scopes():
        scope.refresh_named_files(())
    subject, client = Subject(found.checker, document), session.client
    actions: list[lsp.Command] = []

    def button(action: lsp.Command) -> str:
        actions.append(action)
        return f"[{markdown.escape(action.title)}](action:{len(actions) - 1})"

    def place_of(item: "ReviewItem") -> str:
        label = markdown.escape(_shown(subject, item))
        uri, diff = client.uri(item.path), item.diff
        is_there = not diff or diff.change.new
        link = f"[{label}](<{uri}#L{item.line or 1}>)" if is_there else label
        if not (diff and diff.lines):
            return link
        # The editor reads a file from the disk, but would follow a link.
        is_file = diff.change.new and diff.change.new.mode != LINK
        texts = [uri, diff.old, None if is_file else diff.new]
        compare = lsp.Command(_("Compare"), CommandId.COMPARE, arguments=texts)
        return f"{link} {button(compare)}"

    with _review_of(subject) as fresh:
        # An open page asks again after each keystroke, and a large skill is slow to search.
        last = _LAST_SHOWN.get(session)
        is_same = last and (last.subject, last.trusts) == (fresh.subject, fresh.trusts)
        review = last if last and is_same and last.version == fresh.version else fresh
        _LAST_SHOWN[session] = review
        notice, offered = _offers(session, review, params.seen)
        buttons = markdown.paragraphs(notice, " ".join(map(button, offered)))
        text = page(review, place_of, buttons, shows_changes=False)
        return {
            "markdown": markdown.paragraphs(text, markdown.message(review.history.obstacle)),
            "actions": actions,
            "version": review.version if review.has_something_to_record else None,
            "files": [client.uri(file.path) for file in review.files],
            "effects": review.declared + review.new_effects,
            "allEffects": list(definition("SideEffect").values),
            "bookmark": views.bookmark_of(session, subject),
        }


def _shown(subject: Subject, item: "ReviewItem") -> str:
    path = item.path.removeprefix(subject.checker.project.root + os.sep).replace(os.sep, "/")
    return f"{path}:{item.line}" if item.line else path


def _offers(
    session: Session, review: "SourceReview", seen: str | None
) -> tuple[str, list[lsp.Command]]:
    """A notice, and the buttons."""
    project, subject = review.project, review.subject

    def offer(title: str, name: str, *more: object) -> lsp.Command:
        return commands.command(session, title, name, subject, subject.name, *more)

    found = []
    if review.has_something_to_record and seen not in (None, review.version):
        notice = _("It has changed since you opened this review.")
        return f"**{notice}**", [offer(_("Review the new version"), CommandId.REVIEW)]
    if review.has_something_to_record:
        found.append(offer(_("Accept"), CommandId.ACCEPT_REVIEW, review.version))
        if subject.kind == "Adapter":
            found.append(offer(_("Accept with options…"), CommandId.ACCEPT_AS, review.version))
    elif other := next(filter(partial(waiting_state, project), candidates(project)), None):
        title = _("Review the next: {name}").format(name=other.name)
        found.append(commands.command(session, title, CommandId.REVIEW, other, other.name))
    if review.is_unasked_tool:
        words = [project.root, views.own_command("review", str(subject), "--live")]
        title = _("Review it live in the terminal")
        found.append(lsp.Command(title, CommandId.RUN_IN_TERMINAL, arguments=words))
    return "", found


@command(CommandId.REVIEW, ObjectArguments)
def _show_review(session: Session, arguments: ObjectArguments) -> None:
    """For editors that do not have our extension: the page as a file, and then a question."""
    from huoban_lsp.review.review_markdown import page

    subject = _subject(session, arguments)
    with _review_of(subject) as review:
        text = page(review, lambda item: markdown.tick(_shown(subject, item)))
        show_page(session, text, "review.md")
        if not review.has_something_to_record:
            return
        answer = AcceptArguments(arguments.uri, arguments.position, arguments.name, review.version)
    job = Job(answer, lambda: _accept(session, answer))
    question = _("Have you read {object}?").format(object=code(subject.document))
    session.choose(question, [_("Accept")], lambda _choice: session.edits.run_and_report(job))


@route("huoban/reviewer", ViewParams)
def on_reviewer(session: Session, params: ViewParams) -> str:
    """Git's user in the project of a file, or "" if there is none."""
    from huoban_lsp.workspace.old_versions import git_user

    here = session.here(params.text_document.uri)
    return git_user(here.project.root) if here and here.project.root else ""


@command(CommandId.ACCEPT_REVIEW, AcceptArguments)
def _accept(session: Session, arguments: AcceptArguments) -> None:
    from huoban_lsp.importing.destination import Destination
    from huoban_lsp.review import review_text
    from huoban_lsp.review.accept import accept, checked_sign_off

    subject, client = _subject(session, arguments), session.client
    scope = next(s for s in session.workspace.all_scopes() if s.checker is subject.checker)
    with _review_of(subject) as review:
        if review.version != arguments.version:
            message = _("{object} has changed since it was shown, so it is not accepted.")
            raise Refusal(message.format(object=code(subject.document)))
        sign_off = checked_sign_off(
            [review], arguments.reviewer, arguments.level, arguments.effects
        )
        accepted = accept([review], sign_off, lambda: Destination(scope))
        told = sentences(review_text.recorded(review, sign_off), *accepted.notes)
    if accepted.new_files and not client.creates_files:
        raise Refusal(_("This editor cannot create files. Run `huoban-lsp review` instead."))
    paths = [*(c.file.path for c in accepted.changes), *(new.path for new in accepted.new_files)]

    def announce() -> None:
        if commands.is_our_extension(session):
            session.connection.protocol.notify(ACCEPTED, {"uris": list(map(client.uri, paths))})
        session.say(told)

    session.edits.apply(client.edit(accepted.changes, *accepted.new_files), announce)
