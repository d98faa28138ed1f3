"""What is known of a document without its tree: where the index has it, and the names in it."""

import marshal
import re
from collections.abc import Container, Sequence
from itertools import chain
from sys import intern
from typing import NamedTuple

from huoban_lsp.project.broken_documents import is_broken
from huoban_lsp.project.document import PROVIDER_KEYS, Document, File, Place
from huoban_lsp.project.names import CAPABILITY, OBJECT, PATH
from huoban_lsp.project.source import Source
from huoban_lsp.schema.catalog import ENVELOPE
from huoban_lsp.syntax.tree import ABSENT, Node

# The index has a group for each kind and one for capabilities, by name. And these:
TRUSTED = "trusted"  # Trusts, by their subject's name
OF_FLOW = "of flow"  # Runs, by their Flow's name
OF_RUN = "of run"  # Checkpoints, Artifacts and envelopes, by their Run's name
REMOTE = "remote"  # Registries that have a remote source, all under ""
BROKEN = "broken"  # documents too broken to say what they define, all under ""

# Names of these sorts mean the same in every document.
SHARED_SORTS = (OBJECT, CAPABILITY, PATH)

_IDENTIFIER = re.compile(r"[\w./-]*")


def entries(document: Document) -> Sequence[tuple[str, str]]:
    """The groups and names under which the index has it."""
    if document.entries is None:
        document.entries = tuple(dict.fromkeys(_entries(document)))
    return document.entries


def _entries(document: Document) -> list[tuple[str, str]]:
    kind, spec = document.kind, document.spec
    if kind == ENVELOPE:
        return [(OF_RUN, document.root["runRef"]["name"].text)]
    found = [(kind, document.name)] if kind and document.name else []
    if is_broken(document):
        found.append((BROKEN, ""))
    if kind in PROVIDER_KEYS.values():
        found += ((CAPABILITY, capability) for capability in document.as_provider.capabilities)
    elif kind == "Registry":
        if any(source["type"].text in ("git", "http", "mcp") for source in spec["sources"]):
            found.append((REMOTE, ""))
    elif kind == "Trust":
        found.append((TRUSTED, spec["subjectRef"]["name"].text))
    elif kind == "Run":
        found.append((OF_FLOW, spec["flowRef"]["name"].text))
    elif kind in ("Checkpoint", "Artifact"):
        found.append((OF_RUN, spec["runRef"]["name"].text))
    return found


def is_identifier(text: str) -> bool:
    """Only identifiers are cached: other text may be a private value in the wrong field."""
    return _IDENTIFIER.fullmatch(text) is not None


def summarise(source: Source) -> str | None:
    """A line for each document: its kind, its name, and the group and name of each entry.

    None for a broken file, in which any text may be anywhere.
    """
    lines: list[str] = []
    for document in source.documents:
        found = entries(document)
        if document.is_damaged or (BROKEN, "") in found:
            return None
        if not all(is_identifier(name) for _group, name in found):
            return None
        lines.append("\t".join([document.kind, document.name, *chain.from_iterable(found)]))
    return "\n".join(lines)


def from_summary(file: File, summary: str) -> Source:
    documents: list[Document] = []
    for line in summary.splitlines():
        kind, name, *pairs = map(intern, line.split("\t"))
        document = Document(file, len(documents), kind, name)
        document.entries = tuple(zip(pairs[::2], pairs[1::2], strict=True))
        documents.append(document)
    return Source(file, documents)


class Mention(NamedTuple):
    """A `Name` with no nodes. `is_first` tells the first definition of its name in the document.

    `kinds` are those of the object that it may be.
    """

    sort: str
    text: str
    defines: bool
    is_first: bool
    kinds: Sequence[str]
    start: int
    end: int

    def place(self, document: Document) -> Place:
        return Place(document, Node(self.start, self.end, self.text, ""))


def mentions(document: Document, texts: Container[str] | None = None) -> list[Mention]:
    """Each object, capability and path that it names, and the first definition of anything else.

    With `texts`, only those that are written so.
    """
    rows = marshal.loads(pack_mentions(document))
    return [Mention._make(row) for row in rows if texts is None or row[1] in texts]


def defined_texts(document: Document) -> set[str]:
    rows = marshal.loads(pack_mentions(document))
    return {text for _sort, text, _defines, is_first, _kinds, _start, _end in rows if is_first}


def place_of(document: Document) -> Place:
    """The place of its name, or else the start of its file."""
    own = (m for m in mentions(document, [document.name]) if m.sort == OBJECT and m.defines)
    return next((m.place(document) for m in own), Place(document, ABSENT))


def pack_mentions(document: Document) -> bytes:
    """As tuples, those of a large project would take five times the memory."""
    if document.packed_mentions is None:
        firsts = set(document.defined_names)
        rows = [
            (
                name.sort,
                name.text,
                name.defines,
                name in firsts,
                () if name.sort != OBJECT else [document.kind] if name.defines else name.kinds,
                name.node.start,
                name.node.end,
            )
            for name in document.names
            if name.sort in SHARED_SORTS or name in firsts
        ]
        document.packed_mentions = marshal.dumps(rows)
    return document.packed_mentions
