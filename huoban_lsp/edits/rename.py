"""Renames a name everywhere, and carries along the digests that were right before."""

import os

from huoban_lsp.edits import proof
from huoban_lsp.edits.carry_digests import carry_digests, obstacles
from huoban_lsp.edits.proof import Change
from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _, sentences
from huoban_lsp.project import names
from huoban_lsp.project.document import PROVIDER_KEYS, Document
from huoban_lsp.project.index import Project
from huoban_lsp.project.names import Name
from huoban_lsp.project.resolve import Symbol, definitions, is_record, occurrences, symbol_of
from huoban_lsp.protocol.damaged_runs import require_readable
from huoban_lsp.protocol.digests import Draft
from huoban_lsp.schema.shape import definition
from huoban_lsp.wording import code


def prepare(project: Project, document: Document, offset: int) -> tuple[Name, Symbol] | None:
    """None where there is no name. Raises Refusal for a name that cannot be changed."""
    name = document.name_at(offset)
    if name is None or name.sort == names.PATH:
        return None
    symbol = symbol_of(project, document, name)
    owners = [place.document for place in definitions(project, symbol)] if symbol else []
    if symbol is None or not (owners or symbol.sort == names.CAPABILITY):
        raise Refusal(
            _("{name} is not defined, so it cannot be renamed.").format(name=code(name.text))
        )
    for owner in (document, *owners):
        _require_editable(project, owner)
        if is_record(project, owner):
            message = _("{object} records a finished Run or a Preflight, and stays as it is.")
            raise Refusal(message.format(object=code(owner)))
    if len(owners) > 1 and symbol.sort not in (names.ROLE, names.CAPABILITY):
        raise Refusal(
            _("{name} is defined twice. Change one by hand.").format(name=code(name.text))
        )
    return name, symbol


def _require_editable(project: Project, document: Document) -> None:
    if project.is_borrowed(document):
        message = _("This name is in {object}, which is outside the project and is not edited.")
        raise Refusal(message.format(object=code(document)))


def rename(project: Project, document: Document, offset: int, new: str) -> list[Change]:
    prepared = prepare(project, document, offset)
    if prepared is None:
        raise Refusal(_("There is no name here to rename."))
    symbol = prepared[1]
    if new == symbol.text:
        return []
    places = [
        (owner, name)
        for owner, name in occurrences(project, symbol)
        if not is_record(project, owner) and "x-evidence" not in name.marks
    ]
    _require_valid(symbol, new)
    _require_free(project, symbol, new, places)
    for path in project.gaps:
        message = _("{path} cannot be read, and may have this name. Fix that first.")
        raise Refusal(message.format(path=code(os.path.basename(path))))
    for other in project.documents():
        if other.is_damaged and other.tree.damage_mentions(symbol.text):
            message = _("{path} has this name in text that cannot be read. Fix that first.")
            raise Refusal(message.format(path=code(os.path.basename(other.file.path))))
    draft = Draft()
    for owner, name in places:
        _require_editable(project, owner)
        draft.change(owner, name.node, new, name)
    carry_digests(project, draft)
    require_readable(project, obstacles(project, draft.changes))
    return proof.approve_all({owner: draft.edits(owner) for owner in draft.changes})


def _require_valid(symbol: Symbol, new: str) -> None:
    is_free_text = symbol.sort in (names.STAGE, names.OUTPUT, names.INPUT, names.ROLE)
    shape = definition("Capability" if symbol.sort == names.CAPABILITY else "Name")
    message = _("{name} is not a valid name.").format(name=code(new))
    if not new.strip() or not new.isprintable():
        raise Refusal(message)
    if not (is_free_text or shape.accepts(new)):
        expected = _("Expected {value}.").format(value=shape.expected)
        raise Refusal(sentences(message, expected))


def _require_free(
    project: Project, symbol: Symbol, new: str, places: list[tuple[Document, Name]]
) -> None:
    renamed = symbol._replace(text=new)
    taken = bool(definitions(project, renamed))
    if symbol.sort == names.OBJECT:
        # `uses` has no kind, so a provider of the other kind takes the name as well.
        if any(len(name.shape.kinds) > 1 for _owner, name in places):
            taken |= any(project.objects(kind, new) for kind in PROVIDER_KEYS.values())
    else:
        taken |= any(name.node.key is None and new in name.parent for _owner, name in places)
    if taken:
        raise Refusal(_("The name {name} is taken.").format(name=code(new)))
