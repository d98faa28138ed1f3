"""Where new objects go in a project, and under which names."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, count

from huoban_lsp.edits import proof
from huoban_lsp.findings import NewFile, Refusal
from huoban_lsp.i18n import _
from huoban_lsp.importing.objects import Data
from huoban_lsp.project.source import MAX_BYTES
from huoban_lsp.syntax.edit import Writer
from huoban_lsp.syntax.literals import with_literals
from huoban_lsp.wording import code, why_not_opened
from huoban_lsp.workspace import disk
from huoban_lsp.workspace.paths import is_link
from huoban_lsp.workspace.scope import Scope, exclusions

_DEFAULT_FOLDERS = {"Adapter": "adapters", "Trust": "trust", "Profile": "profiles"}
# Deeper than the key of a layer's `content`.
_LITERAL_INDENT = 8
# Windows allows no file of these names, whatever its suffix.
_DEVICES = {
    "con",
    "prn",
    "aux",
    "nul",
    *(f"{port}{n}" for port in ("com", "lpt") for n in range(10)),
}


class Destination:
    """`folder` takes objects of every kind, and `file` the one object of an import."""

    def __init__(self, scope: Scope, folder: str | None = None, file: str | None = None) -> None:
        self._scope, self._project = scope, scope.project
        self.file = file
        self.exclusions = exclusions(scope.root, scope.settings)
        self._is_chosen = bool(folder or file)
        self._folders = {kind: folder or self._usual_folder(kind) for kind in _DEFAULT_FOLDERS}
        self._paths = {path.lower() for path in (*self._project.sources, *self._project.open_paths)}

    @cached_property
    def _taken(self) -> dict[str, set[str]]:
        """The names of each kind that an import may not use."""
        taken = {kind: set(self._project.names(kind)) for kind in _DEFAULT_FOLDERS}
        # A stage's `uses` has no kind, so a Skill's name is taken too.
        taken["Adapter"].update(self._project.names("Skill"))
        # A review of something that is gone must not pass to a newcomer of the same name.
        for trust in self._project.of_kind("Trust"):
            taken["Adapter"].add(trust.spec["subjectRef"]["name"].text)
        for adapter in self._project.of_kind("Adapter"):
            taken["Trust"].add(adapter.spec["trustRef"]["name"].text)
        return taken

    def free_name(self, kind: str, wish: str, qualifiers: Iterable[str] = ()) -> str:
        """A name that is taken gets a qualifier before it or, failing that, a number after it."""
        choices = chain([wish], (f"{word}-{wish}" for word in qualifiers), _numbered(wish))
        name = next(name for name in choices if name not in self._taken[kind])
        self._taken[kind].add(name)
        return name

    def new_file(self, data: Data) -> NewFile:
        path = self.file or self._free_path(self._folders[data["kind"]], data["metadata"]["name"])
        if _is_taken(path):
            raise Refusal(_("{path} is there already.").format(path=code(self._shown(path))))
        if not (self._is_chosen or self._is_searched(path)):
            message = _("{path} would never be checked, since the project passes over its folder.")
            raise Refusal(message.format(path=code(self._shown(path))))
        is_json = path.lower().endswith(".json")
        has_prose = data["kind"] == "Profile" and not is_json
        spelt = with_literals(data, _LITERAL_INDENT if has_prose else None)
        text = Writer("", is_json=is_json).document(spelt)
        if len(text.encode()) > MAX_BYTES:
            raise Refusal(_("This file is larger than the limit of 10 MB."))
        return proof.approve_new_file(NewFile(path, text, data))

    def path_for(self, kind: str, name: str) -> str:
        """A free file for an object of any kind: in the root, if its folder is never checked."""
        path = self._free_path(self._usual_folder(kind), name)
        return path if self._is_searched(path) else self._free_path(self._project.root, name)

    def _usual_folder(self, kind: str) -> str:
        """The one with the most objects of the kind. Of equals, the folder around them all."""
        project = self._project
        own = filter(project.is_own, project.of_kind(kind))
        counts = Counter(os.path.dirname(document.file.path) for document in own)
        if not counts:
            plural = re.sub("y$", "ie", kind.lower()) + "s"
            return os.path.join(project.root, _DEFAULT_FOLDERS.get(kind, plural))
        most = max(counts.values())
        fullest = sorted(folder for folder, number in counts.items() if number == most)
        around = os.path.commonpath(fullest)
        return fullest[0] if around == project.root else around

    def _is_searched(self, path: str) -> bool:
        """No search follows a link to a folder."""
        is_admitted = any(finder.admits(path) for finder in self._scope.finders)
        return is_admitted and not is_link(os.path.dirname(path))

    def _free_path(self, folder: str, name: str) -> str:
        stems = chain([] if name in _DEVICES else [name], _numbered(name))
        paths = (os.path.join(folder, f"{stem}.yaml") for stem in stems)
        path = next(p for p in paths if p.lower() not in self._paths and not _is_taken(p))
        self._paths.add(path.lower())
        return path

    def _shown(self, path: str) -> str:
        return os.path.relpath(path, self._project.root).replace(os.sep, "/")


def _is_taken(path: str) -> bool:
    folder = os.path.dirname(path)
    if disk.is_remote(folder):
        raise Refusal(why_not_opened(folder))
    return disk.is_listed(path)


def _numbered(name: str) -> Iterator[str]:
    return (f"{name}-{number}" for number in count(2))
