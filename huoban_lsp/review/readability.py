"""Refuses to compare what could not be read, so that silence never passes for "no risk"."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _
from huoban_lsp.model.document import Document
from huoban_lsp.model.project import Project
from huoban_lsp.model.redaction import Redactor
from huoban_lsp.review.sides import Sides
from huoban_lsp.rules.headers import has_unknown_version
from huoban_lsp.schema.catalog import ENVELOPE
from huoban_lsp.wording import code

if TYPE_CHECKING:
    from huoban_lsp.workspace.revision import Revision

_MOST_REASONS = 20
# Nothing that these say can widen what happens, so it is enough that their text can be read.
_RECORDS = ("Artifact", "Checkpoint", ENVELOPE)


class Fault(NamedTuple):
    line: int
    reason: str


def insist_readable(
    sides: Sides, revision: "Revision", show_path: Callable[[str], str]
) -> Iterator[None]:
    reasons: list[str] = []
    refused: set[Document] = set()
    for project, documents, message in (
        (sides.new.project, sides.new_objects, _("{place} cannot be compared: {reason}")),
        (
            sides.old.project,
            sides.old_objects,
            _("{place} cannot be compared as it is in {revision}: {reason}"),
        ),
    ):
        faults = [(show_path(path), why) for path, why in project.gaps.items()]
        for document in documents:
            yield
            if document not in refused and (fault := fault_of(project, document)):
                refused.add(document)
                faults.append((f"{show_path(document.file.path)}:{fault.line}", fault.reason))
        name = code(revision.name)
        reasons += (message.format(place=at, revision=name, reason=why) for at, why in faults)
    for path in sorted(sides.old.project.sources.keys() - sides.new.project.sources.keys()):
        if revision.is_left_out(path):
            reasons.append(
                _("{path} is left out by a sparse checkout.").format(path=show_path(path))
            )
    if len(reasons) > _MOST_REASONS:
        reasons[_MOST_REASONS:] = [_("{count} more").format(count=len(reasons) - _MOST_REASONS)]
    if reasons:
        raise Refusal(*reasons)


def fault_of(project: Project, document: Document) -> Fault | None:
    def fault(offset: int, reason: str) -> Fault:
        return Fault(document.file.lines.position(offset)[0] + 1, reason)

    tree = document.tree
    is_record = document.kind in _RECORDS or document.is_finished
    if has_unknown_version(document):
        return fault(document.root.start, _("This is not Huoban's `apiVersion`."))
    if tree.damage or not (is_record or document.is_well_formed):
        first = [*(tree.problems if tree.damage else ()), *document.verdict.findings][0]
        return fault(first.start, Redactor(project, document).message(first.message, first.start))
    if document in project.objects(document.kind, document.name)[1:]:
        message = _("{object} is defined twice.").format(object=code(document))
        return fault(document.name_node.start, message)
    return None
