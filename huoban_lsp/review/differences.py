"""One entry of a comparison, and the ledger that collects the entries of a project."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from os.path import basename
from typing import NamedTuple

from huoban_lsp.i18n import sentences
from huoban_lsp.project.document import Document, Place
from huoban_lsp.protocol.powers import Powers
from huoban_lsp.protocol.redaction import Redactor
from huoban_lsp.review.phrases import power_phrases
from huoban_lsp.review.renames import Pairing
from huoban_lsp.review.sides import Side
from huoban_lsp.schema.catalog import ENVELOPE
from huoban_lsp.syntax.tree import ABSENT, Node
from huoban_lsp.wording import codes

ADDED, REMOVED, CHANGED, RENAMED, HIDDEN = "added", "removed", "changed", "renamed", "hidden"

_MOST_SENTENCES = 3


class DiffVerdict(StrEnum):
    """The worst comes first."""

    WIDENS = "widens"
    REVIEW = "review"
    HARMLESS = "harmless"


class Difference(NamedTuple):
    """`change` is what became of the subject. The place of a removed one is in the revision.

    `what` is a few words that start with what differs, for a narrow list.
    """

    subject: str
    change: str
    verdict: DiffVerdict
    what: str
    message: str
    path: str
    line: int
    affects: tuple[str, ...] = ()

    @property
    def is_risk(self) -> bool:
        return self.verdict is not DiffVerdict.HARMLESS


def in_order(differences: Iterable[Difference]) -> list[Difference]:
    """The worst first. A change to an object that several projects borrow is listed once."""
    found: dict[Difference, Difference] = {}
    for difference in differences:
        key = difference._replace(affects=())
        if key in found:
            runs = sorted({*difference.affects, *found[key].affects})
            difference = difference._replace(affects=tuple(runs))
        found[key] = difference
    ranks = list(DiffVerdict)
    return sorted(
        found.values(), key=lambda d: (ranks.index(d.verdict), d.subject, d.path, d.line, d.message)
    )


def line_of(place: Place) -> int:
    return place.document.file.lines.position((place.node.key or place.node).start)[0] + 1


def place_of_object(document: Document) -> Place:
    start = document.tree.start
    return Place(document, document.name_node or document.root or Node(start, start, "", ""))


def subject_of(document: Document) -> str:
    if document.kind == ENVELOPE:
        return f"{ENVELOPE}/{document.root['id'].text}"
    return str(document) if document.kind and document.name else basename(document.file.path)


@dataclass
class LedgerEntry:
    """A difference in the making. `added` is the node that the change wrote, if it wrote one."""

    verdict: DiffVerdict
    what: str
    sentences: list[str]
    place: Place
    added: Node = ABSENT

    @property
    def is_in_spec(self) -> bool:
        document, node = self.place
        return document.spec.start <= node.start < document.spec.end

    def widen(self, sentence: str) -> None:
        """Says what the change gains or weakens, after what was said already."""
        self.verdict = DiffVerdict.WIDENS
        if sentence not in self.sentences and len(self.sentences) < _MOST_SENTENCES:
            self.sentences.append(sentence)


class Ledger:
    """`entries` are by the document of their place, which is of the new side unless it is gone."""

    def __init__(self, pairing: Pairing) -> None:
        self.pairing = pairing
        self.entries: dict[Document, list[LedgerEntry]] = {}
        self._redactors: dict[Document, Redactor] = {}

    def add(
        self, verdict: DiffVerdict, place: Place, what: str, message: str, added: Node = ABSENT
    ) -> None:
        entry = LedgerEntry(verdict, what, [message], place, added)
        self.entries.setdefault(place.document, []).append(entry)

    def redactor(self, document: Document) -> Redactor:
        if document not in self._redactors:
            self._redactors[document] = Redactor(self._side_of(document).project, document)
        return self._redactors[document]

    def quoted(self, document: Document, nodes: Iterable[Node]) -> str:
        redactor = self.redactor(document)
        return codes(dict.fromkeys(redactor.text(node.text, node.start) for node in nodes))

    def phrases(self, powers: Powers) -> list[str]:
        return power_phrases(powers, self.redactor)

    def differences(self, document: Document) -> list[Difference]:
        """Of one document's entries. Those that say the same are listed once."""
        subject, change = subject_of(document), self._change(document)
        affects, path = self.runs_affected(document), document.file.path
        found: dict[str, Difference] = {}
        for entry in self.entries[document]:
            message, line = sentences(*entry.sentences), line_of(entry.place)
            facts = subject, change, entry.verdict, entry.what, message, path, line, affects
            found.setdefault(entry.verdict + message, Difference(*facts))
        return list(found.values())

    def runs_affected(self, document: Document) -> tuple[str, ...]:
        """The unfinished Runs that lead to an object of either side, before or after."""
        pairing, side = self.pairing, self._side_of(document)
        before = document if side is pairing.old else pairing.before.get(document)
        found = set(side.dependents(document) if side is pairing.new else ())
        found.update(
            filter(None, map(pairing.now.get, pairing.old.dependents(before) if before else ()))
        )
        return tuple(sorted(str(run) for run in found if pairing.new.is_live_run(run)))

    def _side_of(self, document: Document) -> Side:
        return self.pairing.new if document in self.pairing.new.documents else self.pairing.old

    def _change(self, document: Document) -> str:
        if before := self.pairing.before.get(document):
            return CHANGED if before.name == document.name else RENAMED
        return ADDED if document in self.pairing.new.documents else REMOVED
