"""Finds the documents that cannot be read in full, so that none is reported as unchanged."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _
from huoban_lsp.project import outline
from huoban_lsp.project.document import Document
from huoban_lsp.project.index import Project
from huoban_lsp.protocol.redaction import Redactor
from huoban_lsp.review.sides import Side
from huoban_lsp.rules.headers import has_unknown_version
from huoban_lsp.schema.catalog import ENVELOPE
from huoban_lsp.steps import Steps
from huoban_lsp.wording import code, first_few

_MOST_REASONS = 20
# A runner writes these, and envelopes. It is enough that they parse, and have a name.
_RECORDS = ("Artifact", "Checkpoint")


class Fault(NamedTuple):
    line: int
    reason: str


class UnreadFiles(Refusal):
    """`places` has, for each reason, the file that it is about and a line in it."""

    def __init__(self, found: list[tuple[str, str, int]]) -> None:
        super().__init__(*first_few([reason for reason, _path, _line in found], _MOST_REASONS))
        self.places = [(path, line) for _reason, path, line in found[:_MOST_REASONS]]


def faults_of(side: Side) -> Steps[dict[Document, Fault]]:
    found: dict[Document, Fault] = {}
    for document in side.documents:
        yield
        if fault := fault_of(side.project, document):
            found[document] = fault
    return found


def insist_readable(old: Side, new: Side, show_path: Callable[[str], str]) -> Iterator[None]:
    """Refuses a later side that has a fault. One on the earlier side only needs review."""
    faults = [
        (path, Fault(1, why)) for side in (new, old) for path, why in side.project.gaps.items()
    ]
    unread = yield from faults_of(new)
    faults += ((document.file.path, fault) for document, fault in unread.items())
    message = _("{place} cannot be compared: {reason}")
    found = [
        (message.format(place=f"{show_path(path)}:{line}", reason=reason), path, line)
        for path, (line, reason) in dict.fromkeys(faults)
    ]
    if found:
        raise UnreadFiles(found)


def was_broken(reason: str) -> tuple[str, str]:
    """The few words and the sentence for a fault in the revision."""
    message = _("It could not be read before, so it is not compared: {reason}")
    return _("was broken"), message.format(reason=reason)


def fault_of(project: Project, document: Document) -> Fault | None:
    if not outline.is_well_formed(document):
        tree = document.tree
        if has_unknown_version(document):
            return _fault(document, document.root.start, _("This is not Huoban's `apiVersion`."))
        is_record = document.kind == ENVELOPE or (document.kind in _RECORDS and document.name)
        if tree.damage or not is_record:
            first = [*(tree.problems if tree.damage else ()), *document.verdict.findings][0]
            reason = Redactor(project, document).message(first.message, first.start)
            return _fault(document, first.start, reason)
    if len(project.indexed(document.kind, document.name)) < 2:
        return None
    same = project.objects(document.kind, document.name)
    if len(same) > 1 and document is not same[0] and (project.is_own(document) or document in same):
        message = _("{object} is defined twice.").format(object=code(document))
        return _fault(document, document.name_node.start, message)
    return None


def _fault(document: Document, offset: int, reason: str) -> Fault:
    return Fault(document.file.lines.position(offset)[0] + 1, reason)
