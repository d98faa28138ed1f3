"""One line of a comparison, and the list that collects them."""

from collections.abc import Iterable
from typing import NamedTuple

from huoban_lsp.project.document import Document, Place
from huoban_lsp.protocol.powers import Powers
from huoban_lsp.protocol.redaction import Redactor
from huoban_lsp.review.phrases import power_phrases
from huoban_lsp.review.sides import Sides
from huoban_lsp.syntax.tree import Node
from huoban_lsp.text import Cover, Span
from huoban_lsp.wording import codes

ADDED, REMOVED, CHANGED, RENAMED, HIDDEN = "added", "removed", "changed", "renamed", "hidden"


class Difference(NamedTuple):
    """`change` is what became of the subject. The place of a removed one is in the revision."""

    subject: str
    change: str
    is_risk: bool
    message: str
    path: str
    line: int
    affects: tuple[str, ...] = ()


def in_order(differences: Iterable[Difference]) -> list[Difference]:
    """Risks first. What several Runs or projects have in common is said once, for them all."""
    # The changes of one object share one tuple of Runs, which may be long. It goes by its id.
    runs: dict[Difference, dict[int, tuple[str, ...]]] = {}
    for difference in differences:
        affects = difference.affects
        runs.setdefault(difference._replace(affects=()), {})[id(affects)] = affects
    unions: dict[tuple[int, ...], tuple[str, ...]] = {}
    found: list[Difference] = []
    for difference, parts in runs.items():
        if (key := tuple(parts)) not in unions:
            unions[key] = tuple(sorted({run for part in parts.values() for run in part}))
        found.append(difference._replace(affects=unions[key]))
    return sorted(found, key=lambda d: (not d.is_risk, d.subject, d.path, d.line, d.message))


def line_of(place: Place) -> int:
    return place.document.file.lines.position((place.node.key or place.node).start)[0] + 1


def place_in(document: Document, *keys: str) -> Place:
    """A field of `spec` or, where it is not there, the nearest one around it."""
    node = document.spec or document.root
    for key in keys:
        if key not in node:
            break
        node = node[key]
    return Place(document, node)


class Ledger:
    """A field that a risk accounts for is not listed again as a plain change."""

    def __init__(self, sides: Sides) -> None:
        self.sides = sides
        self.differences: list[Difference] = []
        self._accounted: dict[Document, set[Node]] = {}
        self._covers: dict[Document, Cover] = {}
        self._redactors: dict[Document, Redactor] = {}

    def risk(
        self, place: Place, message: str, *about: Place, holder: Document | None = None
    ) -> None:
        """With a `holder`, it was found for that Flow or Run, and affects no other."""
        self.account_for(*about)
        self._add(place, message, holder, is_risk=True)

    def note(self, place: Place, message: str) -> None:
        self._add(place, message, None, is_risk=False)

    def account_for(self, *places: Place) -> None:
        for document, node in places:
            if node:
                self._accounted.setdefault(document, set()).add(node)
                self._covers.pop(document, None)

    def is_accounted_for(self, place: Place) -> bool:
        document, node = place
        if document not in self._covers:
            # Nodes that only meet do not overlap.
            nodes = self._accounted.get(document, ())
            self._covers[document] = Cover(Span(other.start + 1, other.end - 1) for other in nodes)
        return bool(node) and self._covers[document].touches(node.start, node.end)

    def redactor(self, document: Document) -> Redactor:
        if document not in self._redactors:
            side = self.sides.old if self.sides.now(document) else self.sides.new
            self._redactors[document] = Redactor(side.project, document)
        return self._redactors[document]

    def quoted(self, document: Document, nodes: Iterable[Node]) -> str:
        redactor = self.redactor(document)
        return codes(dict.fromkeys(redactor.text(node.text, node.start) for node in nodes))

    def phrases(self, powers: Powers) -> list[str]:
        return power_phrases(powers, self.redactor)

    def _add(self, place: Place, message: str, holder: Document | None, *, is_risk: bool) -> None:
        sides, document = self.sides, place.document
        if before := sides.before(document):
            change = CHANGED if before.name == document.name else RENAMED
        else:
            change = ADDED if sides.is_new(document) else REMOVED
        affects: tuple[str, ...]
        if holder:
            affects = (str(holder),) if holder.kind == "Run" else ()
        else:
            affects = sides.runs_affected(document)
        path, line = document.file.path, line_of(place)
        self.differences.append(
            Difference(str(document), change, is_risk, message, path, line, affects)
        )
