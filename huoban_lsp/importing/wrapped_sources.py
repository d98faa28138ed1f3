"""Finds the object that already stands for a source: at its path, before a move, or in a copy."""

import contextlib
import os
from collections import defaultdict
from functools import cached_property

from huoban_lsp.importing.discovery import walk
from huoban_lsp.importing.naming import slug
from huoban_lsp.project.document import Document
from huoban_lsp.project.index import Project
from huoban_lsp.protocol.front_matter import front_matter_fields
from huoban_lsp.protocol.source_files import recorded_hash
from huoban_lsp.protocol.source_hash import IMPORTED_FROM, is_skill, source_hash
from huoban_lsp.text import decode
from huoban_lsp.workspace import disk

# A real path, or a server's URL and a tool.
Origin = str | tuple[str, str]


class WrappedSources:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._known = {
            (kind, origin): document
            for kind in ("Adapter", "Trust", "Profile")
            for document in project.of_kind(kind)
            if (origin := self._origin_of(document))
        }
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for kind, origin in self._known:
            if kind == "Adapter" and isinstance(origin, str):
                self.add(origin)

    def add(self, real: str) -> None:
        """Records a file that has an Adapter, or is about to get one."""
        self._by_name[_own_name(real)].append(real)

    def get(self, kind: str, origin: Origin) -> Document | None:
        return self._known.get((kind, origin))

    @cached_property
    def urls(self) -> set[str]:
        return {origin[0] for _kind, origin in self._known if isinstance(origin, tuple)}

    def moved(self, kind: str, real: str, raw: bytes) -> Document | None:
        """An object whose source is gone, and had this content, file name or skill's name."""
        if not self._lost:
            return None
        name = front_matter_fields(decode(raw, "replace")).get("name")
        keys = source_hash([raw]), _own_name(real), slug(name) if isinstance(name, str) else ""
        return next(
            (self._lost[kind, key] for key in keys if key and (kind, key) in self._lost), None
        )

    def original(self, real: str) -> str | None:
        """The same skill or command, kept for another agent, that has an Adapter."""
        for other in self._by_name[_own_name(real)]:
            if self._agent_folder(other) != self._agent_folder(real):
                with contextlib.suppress(OSError):
                    if _contents(other) == _contents(real):
                        return other
        return None

    @cached_property
    def _lost(self) -> dict[tuple[str, str], Document]:
        """The project's objects whose source is gone, by kind and by its hash or its name."""
        found = {}
        for (kind, origin), document in self._known.items():
            # A source outside the project may be on another person's machine.
            if isinstance(origin, str) and disk.contains(self._project.root, origin):
                if self._project.is_own(document) and not disk.exists(origin):
                    records = document, *self._project.trusts_of(document)
                    hashes = (recorded_hash(record).text for record in records)
                    for key in (_own_name(origin), document.name, *hashes):
                        found[kind, key] = document
        return found

    def _agent_folder(self, real: str) -> str:
        """Such as `.claude`, or "" for a path in none."""
        steps = real.removeprefix(self._project.root).split(os.sep)
        return next((step for step in reversed(steps) if step.startswith(".")), "")

    def _origin_of(self, document: Document) -> Origin | None:
        source = document.spec["source"]
        if source["tool"].text:
            return source["url"].text, source["tool"].text
        labels = document.root["metadata"]["labels"]
        path = (labels[IMPORTED_FROM] if document.kind == "Profile" else source["path"]).text
        if not path or "\0" in path:
            return None
        root = self._project.root_of(document)
        # A hand-written Adapter may name the skill's folder.
        if disk.is_dir(disk.locate(root, path)):
            path = os.path.join(path, "SKILL.md")
        return disk.resolve(disk.locate(root, path))


def _own_name(path: str) -> str:
    return os.path.basename(os.path.dirname(path) if is_skill(path) else path)


def _contents(main: str) -> dict[str, str]:
    """The hash of each file of a source. Raises OSError if one cannot be read."""
    folder, errors = os.path.dirname(main), list[OSError]()
    paths = [entry.path for entry in walk(folder, errors.append)] if is_skill(main) else [main]
    if errors:
        raise errors[0]
    return {os.path.relpath(path, folder): source_hash([disk.read_all(path)]) for path in paths}
