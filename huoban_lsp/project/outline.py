"""What searches, `diff` and `explain` ask of every document, answered without its tree.

A packed outline holds places in the file and words of our own, never the file's text. What it
lacks is read from the tree, so the answers are the same with or without one.
"""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from functools import cache, lru_cache, partial
from typing import NamedTuple

from huoban_lsp.project.document import Document, Place
from huoban_lsp.project.names import CAPABILITY, OBJECT, PATH
from huoban_lsp.project.path_uses import path_uses
from huoban_lsp.project.views import DEFAULT_MODE, DESCRIPTION
from huoban_lsp.schema.catalog import ENVELOPE, kinds
from huoban_lsp.syntax.tree import ABSENT, Node

# Names of these sorts mean the same in every document.
SHARED_SORTS = (OBJECT, CAPABILITY, PATH)

# The fields that `field` can give, for each kind.
SOURCE_PATH, PURPOSE, SUBJECT_KIND, EVENT_ID, _MODE = "source", "purpose", "subject", "id", "mode"
_OF_A_PROVIDER = {
    SOURCE_PATH: ("spec", "source", "path"),
    PURPOSE: ("metadata", "annotations", DESCRIPTION),
}
_FIELDS: dict[str, Mapping[str, tuple[str, ...]]] = {
    "Skill": _OF_A_PROVIDER,
    "Adapter": _OF_A_PROVIDER,
    "Trust": {SUBJECT_KIND: ("spec", "subjectRef", "kind")},
    "Run": {_MODE: ("spec", "mode")},
    ENVELOPE: {EVENT_ID: ("id",)},
}

_WELL_FORMED, _FINAL = "w", "f"
_USE, _FIRST, _REPEAT = "use", "first", "repeat"
_IN_THE_TREE = "?"

# A tag that says what a node is; its text, start and end.
_Row = tuple[str, str, int, int]


class Mention(NamedTuple):
    """A `Name` with no nodes. `is_first` tells the first definition of its name in the document.

    `kinds` are those of the object that it may be.
    """

    sort: str
    defines: bool
    is_first: bool
    kinds: Sequence[str]
    text: str
    start: int
    end: int

    def place(self, document: Document) -> Place:
        return Place(document, Node(self.start, self.end, self.text, ""))


def is_well_formed(document: Document) -> bool:
    if document.outline is None:
        return document.is_well_formed
    return document.outline[0] == _WELL_FORMED


def is_final(document: Document) -> bool:
    """Whether it is a finished Run, or a Preflight report."""
    if document.outline is None:
        return document.as_run.is_finished if document.kind == "Run" else document.is_report
    return document.outline[1] == _FINAL


def mentions(document: Document, texts: Container[str] | None = None) -> list[Mention]:
    """Each object, capability and path that it names, and the first definition of anything else.

    With `texts`, only those that are written so.
    """
    return [
        Mention(*_meaning(tag), text, start, end)
        for tag, text, start, end in _rows(document, _names)
        if texts is None or text in texts
    ]


def mentioned_texts(document: Document) -> set[str]:
    """The texts of its mentions. `diff` asks this of every document, so it builds no rows."""
    text, flat = document.file.text, _unpacked(document, _names)
    if flat is None:
        return {node.text for _tag, node in _names(document)}
    spans = zip(flat[1::4], flat[2::4], strict=True)
    return {text[int(start) : int(end)] for start, end in spans}


def defined_texts(document: Document) -> set[str]:
    return {text for tag, text, _start, _end in _rows(document, _names) if _meaning(tag)[2]}


def place_of(document: Document) -> Place:
    """The place of its name, or else the start of its file."""
    own = (m for m in mentions(document, [document.name]) if m.sort == OBJECT and m.defines)
    return next((m.place(document) for m in own), Place(document, ABSENT))


def paths(document: Document) -> list[tuple[Node, str]]:
    """Each local path, with how it is used. The nodes are not those of the tree."""
    rows = _rows(document, path_uses)
    return [(Node(start, end, text, ""), use) for use, text, start, end in rows]


def field(document: Document, name: str) -> str:
    for tag, text, _start, _end in _rows(document, _fields):
        if tag == name:
            return text
    return ""


def mode(run: Document) -> str:
    return field(run, _MODE) or DEFAULT_MODE


def _names(document: Document) -> list[tuple[str, Node]]:
    firsts, found = set(document.defined_names), []
    for name in document.names:
        is_first = name in firsts
        if is_first or name.sort in SHARED_SORTS:
            stated = () if name.sort != OBJECT else [document.kind] if name.defines else name.kinds
            found.append((_tag(name.sort, name.defines, is_first, *stated), name.node))
    return found


@lru_cache(maxsize=256)
def _tag(sort: str, defines: bool, is_first: bool, *stated: str) -> str:
    role = _FIRST if is_first else _REPEAT if defines else _USE
    return " ".join([sort, role, *(kind if kind in kinds() else "" for kind in stated)])


@cache
def _meaning(tag: str) -> tuple[str, bool, bool, Sequence[str]]:
    sort, role, *object_kinds = tag.split(" ")
    return sort, role != _USE, role == _FIRST, object_kinds


def _fields(document: Document) -> list[tuple[str, Node]]:
    found = []
    for name, keys in _FIELDS.get(document.kind, {}).items():
        node = document.root
        for key in keys:
            node = node[key]
        if node.text:
            found.append((name, node))
    return found


_Section = Callable[[Document], Iterable[tuple[str, Node]]]
_SECTIONS: list[_Section] = [_fields, path_uses, _names]


def pack(document: Document) -> str:
    """Two flags, and then the sections. As tuples, outlines would take five times the memory."""
    if document.outline is None:
        flags = _WELL_FORMED if is_well_formed(document) else "-"
        flags += _FINAL if is_final(document) else "-"
        sections = [_packed(document.file.text, section(document)) for section in _SECTIONS]
        document.outline = "\t".join([flags, *sections])
    return document.outline


def _packed(text: str, nodes: Iterable[tuple[str, Node]]) -> str:
    """For each node: its tag, where its text starts and ends, and the width of a quotation mark."""
    flat: list[str] = []
    for tag, node in nodes:
        mark = 1 if node.style else 0
        start, end = node.start + mark, node.end - mark
        if text[start:end] != node.data:
            return _IN_THE_TREE
        flat.append(f"{tag},{start},{end},{mark}")
    return ",".join(flat)


def _unpacked(document: Document, section: _Section) -> list[str] | None:
    if document.outline is None:
        return None
    packed = document.outline.split("\t")[1 + _SECTIONS.index(section)]
    return None if packed == _IN_THE_TREE else packed.split(",") if packed else []


def _rows(document: Document, section: _Section) -> list[_Row]:
    text, flat = document.file.text, _unpacked(document, section)
    if flat is None:
        return document.derived(section, partial(_rows_of_the_tree, document, section))
    rows = []
    for at in range(0, len(flat), 4):
        start, end, mark = int(flat[at + 1]), int(flat[at + 2]), int(flat[at + 3])
        rows.append((flat[at], text[start:end], start - mark, end + mark))
    return rows


def _rows_of_the_tree(document: Document, section: _Section) -> list[_Row]:
    return [(tag, node.text, node.start, node.end) for tag, node in section(document)]
