"""The right answers to project-wide requests, worked out from the text of the files."""

import re
from functools import lru_cache
from pathlib import Path

from ruamel.yaml import YAML

from benchmarks.objects import Json, snapshot
from benchmarks.projects import Project


def _whole(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?<=[ \[]){re.escape(name)}(?=[\]\n])")


@lru_cache(maxsize=2048)
def _spec(text: str) -> Json:
    return YAML(typ="safe").load(text)["spec"]


class Answers:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.texts = {path: path.read_text("utf-8") for path in project.files}
        self._paths = {path.as_uri(): path for path in project.files}

    def mentions(self, name: str, within: Path | None = None) -> set[tuple[Path, int]]:
        """Each file and line where the name is a whole value."""
        return {
            (path, text.count("\n", 0, match.start()))
            for path, text in self.texts.items()
            if name in text and within in (None, path)
            for match in _whole(name).finditer(text)
        }

    def places(self, locations: list[Json]) -> set[tuple[Path, int]]:
        return {(self._paths[at["uri"]], at["range"]["start"]["line"]) for at in locations}

    def is_renamed(self, edit: Json, old: str, new: str, within: Path | None = None) -> bool:
        """The name changes in all but finished Runs, and every Run that it touches stays locked."""
        edited = self._applied(edit)
        owed = {path for path, _line in self.mentions(old, within)} - self.project.finished_runs
        runs = {run: flow for run, flow in self.project.live_runs.items() if owed & {run, flow}}
        if edited.keys() != owed | runs.keys():
            return False
        for path, text in edited.items():
            expected = _whole(old).sub(new, self.texts[path]) if path in owed else self.texts[path]
            if len({re.sub(r"Hash: \S+", "", version) for version in (text, expected)}) > 1:
                return False
        for run, flow in runs.items():
            spec = _spec(edited[run])
            if spec["snapshot"] != snapshot(spec, _spec(edited.get(flow, self.texts[flow]))):
                return False
        return True

    def _applied(self, edit: Json) -> dict[Path, str]:
        edited = {}
        for change in edit["documentChanges"]:
            path = self._paths[change["textDocument"]["uri"]]
            lines = self.texts[path].split("\n")
            for one in sorted(change["edits"], key=lambda e: -e["range"]["start"]["character"]):
                start, end = one["range"]["start"], one["range"]["end"]
                line = lines[start["line"]]
                head, tail = line[: start["character"]], line[end["character"] :]
                lines[start["line"]] = head + one["newText"] + tail
            edited[path] = "\n".join(lines)
        return edited
