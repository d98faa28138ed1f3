"""The arguments of the commands that lenses, code actions and buttons run."""

from collections.abc import Collection
from typing import Any

import attrs
from lsprotocol import types as lsp

from huoban_lsp.project.document import Document, Place
from huoban_lsp.server.session import Here, Session


@attrs.define
class ObjectArguments:
    """The first arguments of most commands, which say what object a command is for."""

    uri: str
    position: lsp.Position | None = None
    name: str | None = None


def command(session: Session, title: str, name: str, document: Document, *more: Any) -> lsp.Command:
    """Its arguments are the object's file and position, and then `more`."""
    where = session.client.location(Place(document, document.name_node or document.root.label))
    return lsp.Command(title, name, arguments=[where.uri, where.range.start, *more])


def is_our_extension(session: Session) -> bool:
    """Whether the client asked for what the server has beyond LSP."""
    return session.client.has_option("status")


def objects_at(here: Here, kinds: Collection[str], name: str | None = None) -> list[Document]:
    """The object at the position or, failing that, all of the file's that fit.

    A lens's position may be out of date, so a name takes precedence over a position.
    """
    found = [d for d in here.source.documents if d.kind in kinds and name in (None, d.name)]
    return [here.document] if here.document in found else found
