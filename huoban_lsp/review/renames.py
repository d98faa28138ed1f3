"""Pairs each object with what it became, and finds the names that were renamed everywhere.

A rename counts only if the old name is gone and nothing had the new one. The rest is guesswork, and
may be: what is paired is then compared in full, so a wrong guess can hide nothing.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from functools import partial

from huoban_lsp.project import names, outline
from huoban_lsp.project.document import Document, Place
from huoban_lsp.project.resolve import Symbol, is_record, occurrences, symbol_of
from huoban_lsp.protocol.digests import digest
from huoban_lsp.review.field_changes import Renamed, meaning
from huoban_lsp.review.sides import Side
from huoban_lsp.schema.catalog import ENVELOPE


class Pairing:
    """`changed` has the old and the new form of each object whose data differs, or None for one.

    `renames` has the place of each new name.
    """

    def __init__(self, old: Side, new: Side) -> None:
        self.old, self.new = old, new
        self.changed: list[tuple[Document | None, Document | None]] = []
        self.now: dict[Document, Document] = {}
        self.before: dict[Document, Document] = {}
        self.renames: dict[Symbol, Place] = {}
        self._former_names: set[str] = set()
        self.capabilities_now: dict[str, str] = {}
        self.capabilities_before: dict[str, str] = {}

    def pair_up(self) -> Iterator[None]:
        """Call this first. It takes an object at each step."""
        old, new = _by_name(self.old), _by_name(self.new)
        for key in filter(old.__contains__, new):
            self.now[old[key]], self.before[new[key]] = new[key], old[key]
        gone = [document for key, document in old.items() if key not in new]
        come = [document for key, document in new.items() if key not in old]
        if gone and come:
            yield from self._pair_renamed(gone, come)
        self.changed += ((was, None) for was in gone if was not in self.now)
        self.changed += ((None, now) for now in come if now not in self.before)
        for now, was in self.before.items():
            yield
            if was is not now and digest(was.root.data) != digest(now.root.data):
                self.changed.append((was, now))
                self._find_renamed_names(was, now)

    def dependents(self, document: Document) -> list[Document]:
        """The objects that lead to one of either side, before or after, as they are now."""
        is_new = document in self.new.documents
        before = self.before.get(document) if is_new else document
        former = map(self.now.get, self.old.dependents(before) if before else ())
        return [*(self.new.dependents(document) if is_new else ()), *filter(None, former)]

    def runs_affected(self, document: Document) -> tuple[str, ...]:
        return tuple(sorted(map(str, filter(self.new.is_live_run, set(self.dependents(document))))))

    def name_now(self, symbol: Symbol) -> str:
        place = self.renames.get(symbol)
        return place.node.text if place else symbol.text

    def renamed_in(self, old: Document) -> Renamed:
        """The new text of each renamed name in a document of the earlier side."""
        found: Renamed = {}
        kept = set()
        for name in old.names if self.renames else ():
            is_candidate = name.text in self._former_names and "x-evidence" not in name.marks
            symbol = symbol_of(self.old.project, old, name) if is_candidate else None
            text = self.name_now(symbol) if symbol else name.text
            # Through an alias, one node can stand for names of two sorts.
            if found.setdefault(name.node, text) != text or text == name.text:
                kept.add(name.node)
        return {node: text for node, text in found.items() if node not in kept}

    def _note(self, symbol: Symbol, place: Place) -> None:
        self.renames[symbol] = place
        self._former_names.add(symbol.text)

    def _pair_renamed(self, gone: list[Document], come: list[Document]) -> Iterator[None]:
        gone = [d for d in gone if d.name and not self.new.users(d.kind, d.name)]
        come = [d for d in come if d.name and not self.old.users(d.kind, d.name)]
        for likeness in _LIKENESSES:
            groups: dict[Hashable, tuple[list[Document], list[Document]]] = {}
            for number, (documents, paired) in enumerate([(gone, self.now), (come, self.before)]):
                for document in (document for document in documents if document not in paired):
                    yield
                    key = document.kind, likeness(document), self._subject(document)
                    groups.setdefault(key, ([], []))[number].append(document)
            for went, came in groups.values():
                if len(went) == len(came) == 1:
                    [old], [new] = went, came
                    self.now[old], self.before[new] = new, old
                    symbol = Symbol(names.OBJECT, old.name, None, old.kind)
                    self._note(symbol, Place(new, new.name_node))

    def _subject(self, trust: Document) -> str:
        """Trusts all look alike, so two are paired only once their subjects are."""
        kind, name = (trust.spec["subjectRef"][key].text for key in ("kind", "name"))
        return self.name_now(Symbol(names.OBJECT, name, None, kind))

    def _find_renamed_names(self, old: Document, new: Document) -> None:
        """Pairs the removed names of each sort, in order, with the added ones."""
        # An output belongs to a stage, which may itself be renamed.
        scopes = {(name.sort, name.within) for name in old.defined_names}
        for sort, within in sorted(scopes, key=lambda scope: (scope[0] == names.OUTPUT, scope)):
            stage = within and self.name_now(Symbol(names.STAGE, within, old))
            before, after = old.definitions(sort, within), new.definitions(sort, stage)
            gone = [text for text in before if text not in after]
            come = [found[0] for text, found in after.items() if text not in before]
            if sort == names.OBJECT or len(gone) != len(come):
                continue
            for text, name in zip(gone, come, strict=True):
                was, now = Symbol(sort, text, old, within), Symbol(sort, name.text, new, stage)
                if sort == names.CAPABILITY:
                    self._rename_capability(text, Place(new, name.node))
                elif not (
                    _is_written(self.new, now._replace(text=text))
                    or _is_written(self.old, was._replace(text=name.text))
                ):
                    self._note(was, Place(new, name.node))

    def _rename_capability(self, former: str, place: Place) -> None:
        symbol, name = Symbol(names.CAPABILITY, former), place.node.text
        if former in self.capabilities_now or name in self.capabilities_before:
            return
        if not (self.new.users(symbol.sort, former) or self.old.users(symbol.sort, name)):
            self.capabilities_now[former], self.capabilities_before[name] = name, former
            self._note(symbol, place)


def _by_name(side: Side) -> dict[tuple[str, str, int], Document]:
    """An envelope goes by its id, which may repeat. Of objects with one name, the first counts."""
    found: dict[tuple[str, str, int], Document] = {}
    envelopes: list[Document] = []
    for document in side.documents:
        if document.kind == ENVELOPE:
            envelopes.append(document)
        elif len(side.project.indexed(document.kind, document.name)) == 1:
            found[document.kind, document.name, 0] = document
        elif named := side.project.objects(document.kind, document.name):
            found[document.kind, document.name, 0] = named[0]
    repeats: Counter[str] = Counter()
    for document in sorted(envelopes, key=lambda each: (each.file.path, each.number)):
        id = outline.field(document, outline.EVENT_ID)
        repeats[id] += 1
        found[ENVELOPE, id, repeats[id]] = document
    return found


def _spec_without(sorts: tuple[str, ...], document: Document) -> Hashable:
    """What its `spec` says, but for its digests and its names of these sorts."""
    blanks = {name.node: "" for name in document.names if name.sort in sorts}
    return frozenset(
        (key, meaning(node, f"{document.kind}.spec.{key}", blanks))
        for key, node in document.spec.fields.items()
        if key != "snapshot"
    )


# The keys by which a renamed object is paired with its earlier version, the surest first.
_LIKENESSES: list[Callable[[Document], Hashable]] = [
    partial(_spec_without, ()),
    partial(_spec_without, (names.OBJECT, names.PATH)),
    # Imported skills differ in little but their names and what they are for.
    lambda document: (
        _spec_without((names.OBJECT, names.PATH, names.CAPABILITY), document),
        outline.field(document, outline.PURPOSE),
    ),
    lambda document: (document.file.path, document.number),
    lambda document: document.kind == "Trust" or document,
]


def _is_written(side: Side, symbol: Symbol) -> bool:
    return any(
        "x-evidence" not in name.marks and not is_record(side.project, document)
        for document, name in occurrences(side.project, symbol)
    )
