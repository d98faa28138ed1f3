"""Where the index has a document, in a form that the cache can keep."""

from collections.abc import Sequence
from sys import intern

from huoban_lsp.project.broken_documents import is_broken
from huoban_lsp.project.document import PROVIDER_KEYS, Document, File
from huoban_lsp.project.names import CAPABILITY
from huoban_lsp.project.source import Source
from huoban_lsp.schema.catalog import ENVELOPE

# The index has a group for each kind and one for capabilities, by name. And these:
TRUSTED = "trusted"  # Trusts, by their subject's name
OF_FLOW = "of flow"  # Runs, by their Flow's name
OF_RUN = "of run"  # Checkpoints, Artifacts and envelopes, by their Run's name
REMOTE = "remote"  # Registries that have a remote source, all under ""
LENDS = "lends"  # Registries, by the path of each source
LENDS_KIND = "lends kind"  # Registries that have `includeKinds`: under "", and by each kind
DAMAGED = "damaged"  # documents that could not be parsed whole, all under ""
BROKEN = "broken"  # documents too broken to say what they define, all under ""

# Each takes a search of the document.
_MOST_ENTRIES = 200


def entries(document: Document) -> Sequence[tuple[str, str]]:
    """The groups and names under which the index has it. An object's own comes first."""
    if document.entries is None:
        document.entries = tuple(dict.fromkeys(_entries(document)))
    return document.entries


def entry(document: Document, group: str) -> str:
    """Its name in `TRUSTED`, `OF_FLOW` or `OF_RUN`, which comes last. "" if it is not there."""
    found = entries(document)
    return found[-1][1] if found and found[-1][0] == group else ""


def names_in(document: Document, group: str) -> list[str]:
    return [name for each, name in entries(document) if each == group]


def _entries(document: Document) -> list[tuple[str, str]]:
    kind, spec = document.kind, document.spec
    run = (document.root if kind == ENVELOPE else spec)["runRef"]
    of_run = OF_RUN, run["name"].text or run.text
    if kind == ENVELOPE:
        return [of_run]
    found = [(kind, document.name)] if kind and document.name else []
    if is_broken(document):
        found.append((BROKEN, ""))
    if document.is_damaged:
        found.append((DAMAGED, ""))
    if kind in PROVIDER_KEYS.values():
        found += ((CAPABILITY, capability) for capability in document.as_provider.capabilities)
    elif kind == "Registry":
        if any(source["type"].text in ("git", "http", "mcp") for source in spec["sources"]):
            found.append((REMOTE, ""))
        found += ((LENDS, source["path"].text) for source in spec["sources"])
        if listed := spec["index"]["includeKinds"]:
            found += ((LENDS_KIND, name) for name in ("", *(each.text for each in listed)))
    elif kind == "Trust":
        found.append((TRUSTED, spec["subjectRef"]["name"].text))
    elif kind == "Run":
        found.append((OF_FLOW, spec["flowRef"]["name"].text))
    elif kind in ("Checkpoint", "Artifact"):
        found.append(of_run)
    return found


def summarise(source: Source) -> str | None:
    """A line for each document: each entry's group, and where its name stands in the file.

    It copies nothing from the file. None for a broken file, or if a name is written with escapes.
    """
    lines: list[str] = []
    for document in source.documents:
        if document.is_damaged or (BROKEN, "") in entries(document):
            return None
        if len(entries(document)) > _MOST_ENTRIES:
            return None
        parts = []
        for group, name in entries(document):
            start = source.file.text.find(name, document.tree.start, document.tree.end)
            if start < 0:
                return None
            parts.append(f"{group},{start},{start + len(name)}")
        lines.append(",".join(parts))
    return "\n".join(lines)


def from_summary(file: File, summary: str) -> Source:
    documents: list[Document] = []
    text = file.text
    for line in summary.splitlines():
        parts, found = line.split(","), []
        for at in range(0, len(parts), 3):
            found.append((intern(parts[at]), intern(text[int(parts[at + 1]) : int(parts[at + 2])])))
        kind, name = (ENVELOPE, "") if found[0][0] == OF_RUN else found[0]
        document = Document(file, len(documents), kind, name)
        document.entries = tuple(found)
        documents.append(document)
    return Source(file, documents)
