"""Whether an object has been reviewed, and whether its source is still what was reviewed."""

from enum import StrEnum
from typing import NamedTuple

from huoban_lsp.i18n import _
from huoban_lsp.project.document import Document
from huoban_lsp.project.index import CoveredFile, Project
from huoban_lsp.project.resolve import follow
from huoban_lsp.protocol.source_files import recorded_hash, source_file, source_paths
from huoban_lsp.protocol.source_hash import (
    ADDRESS_HASH,
    ANY_MODE,
    LINK,
    REVIEWED_FILES,
    TOOL_HASH,
    data_hash,
)
from huoban_lsp.syntax.tree import Node

MARK = "ImportNeedsReview"


class ReviewState(StrEnum):
    """From the state that is furthest from a review."""

    UNREVIEWED = "unreviewed"
    CHANGED = "changed"
    UNPINNED = "unpinned"
    REVIEWED = "reviewed"


class FileChange(NamedTuple):
    """A file as it was reviewed and as it is. One that was added has no `old`."""

    name: str
    old: CoveredFile | None
    new: CoveredFile | None


def annotation(document: Document, key: str) -> Node:
    return document.root["metadata"]["annotations"][key]


def marks(document: Document) -> list[Node]:
    """The `ImportNeedsReview` conditions that hold."""
    conditions = document.root["status"]["conditions"]
    return [c for c in conditions if c["type"].text == MARK and c["status"].text == "True"]


def trusts_of(
    project: Project, subject: Document, *, any_generation: bool = True
) -> list[Document]:
    """The Trust that an object names or, failing that, those that name it."""
    reference = subject.spec["trustRef"]
    named = reference and follow(project, reference, "Trust", any_generation=any_generation)
    return [named] if named else project.trusts_of(subject)


def is_real(trust: Document) -> bool:
    return trust.spec["level"].text in ("reviewed", "trusted")


def is_tool(document: Document) -> bool:
    return document.kind == "Adapter" and document.spec["source"]["type"].text == "mcpTool"


def files_of(project: Project, document: Document) -> list[CoveredFile]:
    """The present files behind an object. For a Trust, its Adapter's source comes first."""
    if document.kind == "Adapter":
        owner, path = document, document.spec["source"]["path"]
    elif places := source_paths(project, document):
        owner, path = places[-1]
    else:
        return []
    # The files that a review edits may be in the skill's folder.
    edited = {document.file.path, owner.file.path}
    files = project.covered_files(owner, path.text) if path.text else []
    return [file for file in files if file.path not in edited]


def listed(files: list[CoveredFile]) -> str:
    """The value of the annotation `huoban-lsp/reviewed-files`."""
    return "\n".join(f"{file.hash} {file.mode} {file.name}" for file in files)


def reviewed_files(project: Project, trust: Document) -> list[CoveredFile]:
    """What a Trust records. One of an earlier format, like a Profile, has only its main file."""
    if text := annotation(trust, REVIEWED_FILES).text:
        rows = ([*line.split(" ", 2), "", ""] for line in text.split("\n") if line)
        return [CoveredFile(row[2], row[0], row[1]) for row in rows]
    if not (hash := recorded_hash(trust).text):
        return []
    main = main_file(files_of(project, trust))
    return [CoveredFile(main.name if main else "SKILL.md", hash, ANY_MODE)]


def main_file(files: list[CoveredFile]) -> CoveredFile | None:
    return next((file for file in files if file.mode != LINK), None)


def file_changes(old: list[CoveredFile], new: list[CoveredFile]) -> list[FileChange]:
    before, after = ({file.name: file for file in files} for files in (old, new))
    pairs = (FileChange(name, before.get(name), after.get(name)) for name in after | before)
    return [pair for pair in pairs if not _is_same(pair.old, pair.new)]


def _is_same(old: CoveredFile | None, new: CoveredFile | None) -> bool:
    if not (old and new and new.hash):
        return False
    return old.hash == new.hash and (old.mode == new.mode or ANY_MODE in (old.mode, new.mode))


def trust_state(project: Project, trust: Document, live_hash: str = "") -> ReviewState:
    """`live_hash` is that of the subject's MCP tool today, if its server has been asked."""
    if not is_real(trust):
        return ReviewState.UNREVIEWED
    reference = trust.spec["subjectRef"]
    subject = follow(project, reference, any_generation=True)
    if subject and not follow(project, reference):
        return ReviewState.CHANGED
    return worst(_tool_state(subject, trust, live_hash), _files_state(project, subject, trust))


def worst(*states: ReviewState) -> ReviewState:
    return min(states, key=list(ReviewState).index, default=ReviewState.REVIEWED)


def address_hash(adapter: Document) -> str:
    """Of an MCP tool's server and name, or a harness's targets. It is empty for a file."""
    source = adapter.spec["source"]
    if adapter.kind == "Adapter" and source["type"].text == "harness":
        return data_hash(sorted(data_hash(r["target"].data) for r in adapter.spec["requirements"]))
    return data_hash([source["url"].text, source["tool"].text]) if is_tool(adapter) else ""


def has_other_address(subject: Document | None, trust: Document) -> bool:
    recorded = annotation(trust, ADDRESS_HASH).text
    # A review that lists files would have recorded an address too, had there been one.
    is_known = bool(recorded or annotation(trust, REVIEWED_FILES).text)
    return is_known and recorded != (address_hash(subject) if subject else "")


def _tool_state(subject: Document | None, trust: Document, live_hash: str) -> ReviewState:
    if has_other_address(subject, trust):
        return ReviewState.CHANGED
    definition = annotation(trust, TOOL_HASH).text
    if subject and is_tool(subject) and not definition:
        return ReviewState.UNPINNED
    return ReviewState.REVIEWED if live_hash in ("", definition) else ReviewState.CHANGED


def _files_state(project: Project, subject: Document | None, trust: Document) -> ReviewState:
    if annotation(trust, REVIEWED_FILES).text:
        changes = file_changes(reviewed_files(project, trust), files_of(project, trust))
        return ReviewState.CHANGED if changes else ReviewState.REVIEWED
    if _has_other_main_file(project, trust):
        return ReviewState.CHANGED
    if not (subject and subject.spec["source"]["path"]):
        return ReviewState.REVIEWED
    files = files_of(project, trust)
    is_covered = files and not file_changes(reviewed_files(project, trust), files)
    return ReviewState.REVIEWED if is_covered else ReviewState.UNPINNED


def _has_other_main_file(project: Project, document: Document) -> bool:
    recorded = recorded_hash(document).text
    source = source_file(project, document) if recorded else None
    return source is not None and source.hash != recorded


def level_of(project: Project, trust: Document) -> str:
    """The review of a source that has changed counts for nothing."""
    is_void = trust_state(project, trust) is ReviewState.CHANGED
    return "unknown" if is_void else trust.spec["level"].text


def state_of(project: Project, subject: Document, live_hash: str = "") -> ReviewState:
    # An object may name a Trust that is about another object.
    trusts = [trust for trust in trusts_of(project, subject) if trust in project.trusts_of(subject)]
    if marks(subject) or (subject.kind == "Adapter" and not trusts):
        return ReviewState.UNREVIEWED
    # Only an Adapter wraps something that must have a review.
    counted = (trust for trust in trusts if subject.kind == "Adapter" or is_real(trust))
    states = {trust_state(project, trust, live_hash) for trust in counted}
    if subject.kind == "Profile" and _has_other_main_file(project, subject):
        states.add(ReviewState.CHANGED)
    return worst(*states)


def awaits_person(subject: Document, state: ReviewState, *, is_live: bool = False) -> bool:
    """Offline, nobody can do more for an MCP tool that has been reviewed."""
    is_out_of_reach = state is ReviewState.UNPINNED and is_tool(subject) and not is_live
    return state is not ReviewState.REVIEWED and not is_out_of_reach


def worst_state(project: Project, chain: list[Document]) -> ReviewState:
    """Of a provider and the Adapter that it works through."""
    return worst(*(state_of(project, link) for link in chain))


def state_word(state: ReviewState) -> str:
    words = _("not reviewed"), _("changed"), _("not pinned"), _("reviewed")
    return dict(zip(ReviewState, words, strict=True))[state]


def caveat(state: ReviewState) -> str:
    """A few words to put beside side effects that cannot be relied on."""
    if state is ReviewState.UNREVIEWED:
        return _("not reviewed, so its side effects are still a guess")
    return _("its review is out of date") if state is ReviewState.CHANGED else ""
