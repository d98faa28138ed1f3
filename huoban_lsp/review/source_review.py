"""The review of one object: what to read, what changed, and the evidence for its effects."""

import contextlib
import difflib
import os
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from huoban_lsp.importing.proposals import Evidence, Proposal, propose, propose_for_tool
from huoban_lsp.project.document import Document
from huoban_lsp.project.index import CoveredFile, Project
from huoban_lsp.project.views import DESCRIPTION
from huoban_lsp.protocol import review_state
from huoban_lsp.protocol.front_matter import unify_line_ends
from huoban_lsp.protocol.review_state import FileChange, ReviewState
from huoban_lsp.protocol.source_files import source_paths
from huoban_lsp.protocol.source_hash import (
    LINK,
    REVIEWED_FILES,
    TITLE,
    data_hash,
    is_binary,
    is_markdown,
)
from huoban_lsp.rules.providers import awaits_review
from huoban_lsp.syntax.tree import Node
from huoban_lsp.text import decode
from huoban_lsp.workspace import disk, git
from huoban_lsp.workspace.old_versions import OldVersions
from huoban_lsp.workspace.private_files import is_shared

_MOST_BYTES = 1_000_000
# The work of a diff can grow with the square of the lines that differ.
_MOST_COMPARED = 5000


class FileDiff(NamedTuple):
    """A text is "" where there is no file, and None where it is not at hand or is not text.

    A file that Git does not keep `is_private`.
    """

    change: FileChange
    path: str
    old: str | None
    new: str | None
    is_lost: bool
    is_private: bool = False

    @property
    def lines(self) -> list[str]:
        """A unified diff, without its two header lines."""
        if self.old is None or self.new is None:
            return []
        old, new = _lines(self.old), _lines(self.new)
        if len(set(old) ^ set(new)) > _MOST_COMPARED:
            return [*(f"-{line}" for line in old), *(f"+{line}" for line in new)]
        return list(difflib.unified_diff(old, new, lineterm=""))[2:]


class SourceReview:
    """`tool` is the definition of the subject's MCP tool, if its server has been asked."""

    def __init__(
        self,
        project: Project,
        subject: Document,
        history: OldVersions,
        tool: dict[str, Any] | None = None,
    ) -> None:
        self.project, self.subject, self.history, self.tool = project, subject, history, tool
        self.tool_hash = data_hash(tool) if tool else ""
        self.state = review_state.state_of(project, subject, self.tool_hash)
        self.trusts = review_state.trusts_of(project, subject)
        self.declared = subject.as_provider.side_effects

    @property
    def _own_path(self) -> Node:
        return self.subject.spec["source"]["path"]

    @property
    def is_unasked_tool(self) -> bool:
        return review_state.is_tool(self.subject) and not self.tool

    @property
    def awaits_person(self) -> bool:
        return review_state.awaits_person(self.subject, self.state, is_live=bool(self.tool))

    @property
    def has_something_to_record(self) -> bool:
        requirements = self.subject.spec["requirements"]
        has_no_list = self._own_path and self.files and not self._has_list
        return bool(self.awaits_person or has_no_list or any(map(awaits_review, requirements)))

    @property
    def _has_list(self) -> bool:
        return bool(review_state.annotation(self._record, REVIEWED_FILES).text)

    @cached_property
    def _record(self) -> Document:
        """The object that says what was reviewed. Of several Trusts, one that is out of date."""
        order = list(ReviewState).index
        trusts = [] if self.subject.kind == "Profile" else self.trusts
        states = {trust: review_state.trust_state(self.project, trust) for trust in trusts}
        return min(trusts, key=lambda trust: order(states[trust]), default=self.subject)

    @cached_property
    def files(self) -> list[CoveredFile]:
        owner = self.subject if self._own_path else self._record
        edited = {trust.file.path for trust in self.trusts}
        files = [f for f in review_state.files_of(self.project, owner) if f.path not in edited]
        main = review_state.main_file(files)
        return [main] if main and self.subject.kind == "Profile" else files

    @cached_property
    def source_path(self) -> str:
        """The full path that the subject names, whether or not it is there."""
        owner, node = self.subject, self._own_path
        if not node and (places := source_paths(self.project, self._record)):
            owner, node = places[-1]
        return node.text and os.path.normpath(disk.locate(self.project.root_of(owner), node.text))

    @cached_property
    def _differences(self) -> list[FileChange]:
        if self.state is ReviewState.UNREVIEWED:
            return review_state.file_changes([], self.files)
        recorded = review_state.reviewed_files(self.project, self._record)
        return review_state.file_changes(recorded, self.files)

    def _is_known_change(self, change: FileChange) -> bool:
        """Without a list of files, nothing shows whether one is new."""
        return self.state is ReviewState.CHANGED and (self._has_list or change.old is not None)

    @property
    def unread(self) -> list[CoveredFile]:
        """The files that no review has covered, and that must be read in full."""
        if self.state is ReviewState.REVIEWED:
            return []
        return [c.new for c in self._differences if c.new and not self._is_known_change(c)]

    @cached_property
    def diffs(self) -> list[FileDiff]:
        found = [self._diff(c) for c in self._differences if self._is_known_change(c)]
        root = self.project.root_of(self.subject)
        return [diff._replace(is_private=not _is_kept(root, diff.path)) for diff in found]

    def _diff(self, change: FileChange) -> FileDiff:
        path = change.new.path if change.new else self._old_path(change.name)
        new = _present_text(change.new) if change.new else ""
        if change.old is None:
            return FileDiff(change, path, "", new, is_lost=False)
        if change.new and change.new.hash == change.old.hash:
            return FileDiff(change, path, new, new, is_lost=False)
        content = self.history.find(path, change.old.hash)
        old = None if content is None else _text(path, content)
        return FileDiff(change, path, old, new, is_lost=content is None)

    def _old_path(self, name: str) -> str:
        if name.startswith("/"):
            return os.path.normpath(disk.locate(self.project.root_of(self.subject), name[1:]))
        path = self.source_path
        home = os.path.dirname(path) if is_markdown(path) and name != os.curdir else path
        return os.path.normpath(disk.locate(disk.resolve(home), name))

    @property
    def size(self) -> tuple[int, int]:
        """How many files and lines there are to read."""
        lines = sum(file.lines for file in self.unread)
        for diff in self.diffs:
            changed = sum(line.startswith(("+", "-")) for line in diff.lines)
            lines += diff.change.new.lines if diff.is_lost and diff.change.new else changed
        return len(self.unread) + len(self.diffs), lines

    @cached_property
    def proposal(self) -> Proposal | None:
        if self.tool:
            return propose_for_tool(self.tool, self.subject.spec["source"]["url"].text)
        if self._own_path and self.files:
            with contextlib.suppress(OSError):
                return propose(self.source_path, self.project.root_of(self.subject))
        return None

    @property
    def description(self) -> str:
        stored = (review_state.annotation(self.subject, key).text for key in (DESCRIPTION, TITLE))
        return self.proposal.description if self.proposal else next(filter(None, stored), "")

    @property
    def evidence(self) -> list[Evidence]:
        return self.proposal.evidence if self.proposal else []

    @cached_property
    def new_evidence(self) -> set[Evidence]:
        """What no reviewer has seen. Only this brings back an effect that was dropped."""
        if self.state is ReviewState.REVIEWED:
            return set()
        if self.state is not ReviewState.CHANGED or self.tool:
            return set(self.evidence)
        unchanged = {file.path for file in self.files} - {file.path for file in self.unread}
        seen: dict[str, set[int]] = {}
        for diff in self.diffs:
            unchanged.discard(diff.path)
            old, new = set(_lines(diff.old or "")), _lines(unify_line_ends(diff.new or ""))
            seen[diff.path] = {number for number, line in enumerate(new, 1) if line in old}
        places = ((each, disk.resolve(each.path)) for each in self.evidence)
        return {e for e, at in places if at not in unchanged and e.line not in seen.get(at, ())}

    @property
    def new_effects(self) -> list[str]:
        """Those that accepting adds."""
        shown = (each.effect for each in self.evidence if each in self.new_evidence)
        return [effect for effect in dict.fromkeys(shown) if effect not in self.declared]

    @property
    def version(self) -> str:
        """Changes whenever anything that a reviewer is shown does."""
        data = [document.root.data for document in (self.subject, *self.trusts)]
        return data_hash([self.files, self.tool_hash, data])

    def uncovered_links(self) -> Iterator[CoveredFile]:
        """The symbolic links to something that is ignored by Git, or outside the repository."""
        paths = [file.path for file in self.files]
        for link in (file for file in self.files if file.mode == LINK):
            target = disk.resolve(link.path)
            if not any(disk.contains(target, path) for path in paths):
                yield link


def _is_kept(root: str, path: str) -> bool:
    """A skill may be in a repository of its own."""
    return is_shared(git.top_of(os.path.dirname(path)) or root, path)


def _present_text(file: CoveredFile) -> str | None:
    with contextlib.suppress(OSError):
        if file.mode == LINK:
            return disk.read_link(file.path)
        return _text(file.path, disk.read(file.path, _MOST_BYTES + 1))
    return None


def _text(path: str, content: bytes) -> str | None:
    """A file of credentials is not shown, even if Git keeps it."""
    name = os.path.basename(path).lower()
    is_secret = name.startswith(".env") or name.endswith((".env", ".pem", ".key"))
    if is_secret or len(content) > _MOST_BYTES or (is_binary(content) and not is_markdown(path)):
        return None
    return decode(content, "replace").replace("\r\n", "\n")


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []
