"""Refuses to compare what could not be read, so that silence never passes for "no risk"."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _
from huoban_lsp.project.document import Document
from huoban_lsp.project.index import Project
from huoban_lsp.protocol.redaction import Redactor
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


class UnreadFiles(Refusal):
    """`places` has, for each reason, the file that it is about and a line in it."""

    def __init__(self, found: list[tuple[str, str, int]]) -> None:
        shown, more = found[:_MOST_REASONS], len(found) - _MOST_REASONS
        rest = [_("{count} more").format(count=more)] if more > 0 else []
        super().__init__(*(reason for reason, _path, _line in shown), *rest)
        self.places = [(path, line) for _reason, path, line in shown]


def insist_readable(
    sides: Sides, revision: "Revision", show_path: Callable[[str], str]
) -> Iterator[None]:
    found: list[tuple[str, str, int]] = []
    seen: set[Document] = set()
    now = _("{place} cannot be compared: {reason}")
    then = _("{place} cannot be compared as it is in {revision}: {reason}")
    for project, documents, message in (
        (sides.new.project, sides.new_objects, now),
        (sides.old.project, sides.old_objects, then),
    ):
        faults = [(path, Fault(1, why)) for path, why in project.gaps.items()]
        for document in documents:
            yield
            if document not in seen and (fault := fault_of(project, document)):
                seen.add(document)
                faults.append((document.file.path, fault))
        for path, (line, reason) in faults:
            place = f"{show_path(path)}:{line}"
            reason = message.format(place=place, revision=code(revision.name), reason=reason)
            found.append((reason, path, line))
    message = _("{path} is left out by a sparse checkout.")
    for path in sorted(sides.old.project.sources.keys() - sides.new.project.sources.keys()):
        if revision.is_left_out(path):
            found.append((message.format(path=show_path(path)), path, 1))
    if found:
        raise UnreadFiles(found)


def fault_of(project: Project, document: Document) -> Fault | None:
    def fault(offset: int, reason: str) -> Fault:
        return Fault(document.file.lines.position(offset)[0] + 1, reason)

    tree = document.tree
    if has_unknown_version(document):
        return fault(document.root.start, _("This is not Huoban's `apiVersion`."))
    if tree.damage or not (document.kind in _RECORDS or document.is_well_formed):
        first = [*(tree.problems if tree.damage else ()), *document.verdict.findings][0]
        return fault(first.start, Redactor(project, document).message(first.message, first.start))
    same = project.objects(document.kind, document.name)
    if len(same) > 1 and document is not same[0] and (project.is_own(document) or document in same):
        message = _("{object} is defined twice.").format(object=code(document))
        return fault(document.name_node.start, message)
    return None
