"""One entry of a comparison, and the ledger that collects the entries of a project."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from os.path import basename

from huoban_lsp.i18n import join, sentences
from huoban_lsp.project.document import Document, Place
from huoban_lsp.protocol.powers import Powers
from huoban_lsp.protocol.redaction import Redactor
from huoban_lsp.review.phrases import power_phrases
from huoban_lsp.review.renames import Pairing
from huoban_lsp.schema.catalog import ENVELOPE
from huoban_lsp.syntax.tree import ABSENT, Node
from huoban_lsp.wording import codes

ADDED, REMOVED, CHANGED, RENAMED, HIDDEN = "added", "removed", "changed", "renamed", "hidden"

# No sentence is added to a message that is this long.
_LONG_MESSAGE = 240


class DiffVerdict(StrEnum):
    WIDENS = "widens"
    REVIEW = "review"
    HARMLESS = "harmless"


WORST_FIRST = WIDENS, REVIEW, HARMLESS = list(DiffVerdict)


@dataclass(eq=False)
class Difference:
    """`what` is a few words that start with what differs, for a narrow list.

    `change` is what became of the subject. The place of a removed one is in `old_text`, its file
    in the revision. `node` is what the change wrote, or else the nearest node around it.
    """

    verdict: DiffVerdict
    what: str
    message: str
    subject: str
    path: str
    line: int
    change: str = CHANGED
    affects: tuple[str, ...] = ()
    old_text: str | None = None
    node: Node = ABSENT

    @property
    def is_risk(self) -> bool:
        return self.verdict is not HARMLESS

    def widen(self, sentence: str) -> None:
        """Adds what the change gains or weakens."""
        self.verdict = WIDENS
        if sentence not in self.message and len(self.message) < _LONG_MESSAGE:
            self.message = sentences(self.message, sentence)


def in_order(differences: Iterable[Difference]) -> list[Difference]:
    """The worst first. What is said twice of one object is listed once."""
    found: dict[tuple[int, str, str, str], Difference] = {}
    for each in differences:
        key = WORST_FIRST.index(each.verdict), each.subject, each.path, each.message
        first = found.setdefault(key, each)
        if first.affects != each.affects:
            first.affects = tuple(sorted({*first.affects, *each.affects}))
    return [found[key] for key in sorted(found, key=lambda key: (key[:3], found[key].line))]


def line_of(place: Place) -> int:
    return place.document.file.lines.position((place.node.key or place.node).start)[0] + 1


class Ledger:
    """`entries` are by document, which is of the new side unless the object is gone."""

    def __init__(self, pairing: Pairing) -> None:
        self.pairing = pairing
        self.entries: dict[Document, list[Difference]] = {}
        self._redactors: dict[Document, Redactor] = {}

    def add(
        self, verdict: DiffVerdict, what: str, message: str, document: Document, node: Node = ABSENT
    ) -> Difference:
        """With no `node`, the entry is about the whole object."""
        pairing, entries = self.pairing, self.entries.setdefault(document, [])
        name = document.root["id"].text if document.kind == ENVELOPE else document.name
        path = document.file.path
        subject = f"{document.kind}/{name}" if document.kind and name else basename(path)
        line = line_of(Place(document, node or document.name_node or document.root))
        entry = Difference(verdict, what, message, subject, path, line, node=node or document.spec)
        entry.affects = entries[0].affects if entries else pairing.runs_affected(document)
        if before := pairing.before.get(document):
            entry.change = CHANGED if before.name == document.name else RENAMED
        elif document in pairing.new.documents:
            entry.change = ADDED
        else:
            entry.change, entry.old_text = REMOVED, document.file.text
        entries.append(entry)
        return entry

    def redactor(self, document: Document) -> Redactor:
        if document not in self._redactors:
            side = self.pairing.new if document in self.pairing.new.documents else self.pairing.old
            self._redactors[document] = Redactor(side.project, document)
        return self._redactors[document]

    def quoted(self, document: Document, texts: Iterable[str]) -> str:
        """Names or paths from a document, with no secret in them."""
        return codes(dict.fromkeys(self.redactor(document).text(text, -1) for text in texts))

    def phrase(self, powers: Powers) -> str:
        return join(power_phrases(powers, self.redactor))
