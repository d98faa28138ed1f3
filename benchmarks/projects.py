"""Writes projects of a given size, with hints and no error. A size always gives the same bytes."""

import json
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchmarks.objects import COMMON_CAPABILITY, COMMON_PROVIDER, TASKS, Desk, Json, ref

FILES_PER_DESK = 50
_DRAFTS_PER_DESK = 10
_PLAIN = re.compile(r"(?!True$)[A-Za-z].*")


def git(root: Path, *words: str) -> None:
    """It reads none of the user's settings, and leaves no maintenance running in the background."""
    settings = ["user.name=Bench", "user.email=bench@example.com", "maintenance.auto=false"]
    options = [part for setting in settings for part in ("-c", setting)]
    environment = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}
    subprocess.run(["git", *options, *words], cwd=root, env=environment, check=True)


@dataclass
class Project:
    root: Path
    files: list[Path] = field(default_factory=list)
    flows: list[Path] = field(default_factory=list)
    # Each locked, unfinished Run, and its Flow. A rename leaves the finished ones alone.
    live_runs: dict[Path, Path] = field(default_factory=dict)
    finished_runs: set[Path] = field(default_factory=set)
    # The Runs that are not locked yet. Each has a hint.
    drafts: set[Path] = field(default_factory=set)

    @property
    def verdict(self) -> str:
        """The last line of `check`."""
        return f"Checked {len(self.files)} files: {len(self.drafts)} hints.\n"

    def environment(self, *, cached: bool) -> dict[str, str]:
        """With an empty cache or, if `cached`, with what the runs before have left."""
        cache = self.root.parent / f"cache-of-{self.root.name}"
        if not cached:
            shutil.rmtree(cache, ignore_errors=True)
        return os.environ | {"XDG_CACHE_HOME": str(cache)}

    def git(self, *words: str) -> None:
        git(self.root, *words)

    def commit(self) -> None:
        """Packed, as in a clone."""
        for words in ["init", "-q"], ["add", "--all"], ["commit", "-qm", "Start"], ["gc", "-q"]:
            self.git(*words)

    def write(self, name: str, text: str) -> Path:
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return path

    def add(self, desk: Desk, data: Json, lines: int = 0) -> Path:
        """Save an object or an envelope, with comments to fill it out to `lines`."""
        if kind := data.get("kind"):
            body = list(_yaml(data))
            text = "# Kept by the desk.\n" * (lines - len(body)) + "\n".join(body)
            folder = re.sub("y$", "ie", kind.lower()) + "s"
            name = f"{folder}/{ref(data)['name']}.yaml"
        else:
            name, text = f"events/{data['id']}.json", json.dumps(data, indent=2)
        self.files.append(path := self.write(f"{desk.name}/{name}", text + "\n"))
        if kind == "Flow":
            self.flows.append(path)
        return path

    def runs_of(self, flow: Path) -> list[Path]:
        return [run for run, its_flow in self.live_runs.items() if its_flow == flow]


def _yaml(data: Any) -> Iterator[str]:
    if isinstance(data, list):
        for item in data:
            yield from (("  " if n else "- ") + line for n, line in enumerate(_yaml(item)))
        return
    for key, value in data.items():
        if isinstance(value, list) and isinstance(value[0], str):
            yield f"{key}: [{', '.join(value)}]"
        elif isinstance(value, list | dict):
            yield f"{key}:"
            yield from ("  " + line for line in _yaml(value))
        else:
            is_plain = isinstance(value, str) and _PLAIN.fullmatch(value)
            yield f"{key}: {value if is_plain else json.dumps(value)}"


def _add_desk(project: Project, desk: Desk) -> None:
    policies = [desk.policy(n) for n in range(2)]
    adapters = [desk.adapter(n, task) for n, task in enumerate(TASKS[:3])]
    skills = [desk.skill(task, task) for task in TASKS]
    skills += [desk.skill(f"spare-{n}", task) for n, task in enumerate(TASKS[:3])]
    if not project.files:
        skills[-1]["metadata"]["name"] = COMMON_PROVIDER
        skills[-1]["spec"]["capabilities"] = [COMMON_CAPABILITY]
    others = [desk.registry(), *policies, *skills, *adapters]
    others += (desk.trust(n, adapter) for n, adapter in enumerate(adapters))
    others += (desk.profile(n, policies[n % 2]) for n in range(3))

    flows = [desk.flow(f"flow-{n}", length) for n, length in enumerate([5, 6, 7, 7])]
    flow_paths = [project.add(desk, flow) for flow in flows]
    phases = ["WaitingForCheckpoint"] * 3 + [None, "Completed"]
    for number, phase in enumerate(phases):
        flow = flows[number % len(flows)]
        run = desk.run(f"run-{number}", flow, phase)
        path = project.add(desk, run)
        if phase == "Completed":
            project.finished_runs.add(path)
        else:
            project.live_runs[path] = flow_paths[number % len(flows)]
        if phase == "WaitingForCheckpoint":
            artifact = desk.artifact(number, run, flow["spec"]["stages"][0]["id"])
            others += [artifact, desk.checkpoint(number, artifact)]
            others += [desk.envelope(number, artifact)] if number == 2 else []
    for number in range(_DRAFTS_PER_DESK):
        run = desk.run(f"draft-{number}", flows[number % len(flows)])
        del run["spec"]["snapshot"]
        project.drafts.add(project.add(desk, run))
    for data in others:
        project.add(desk, data)
    project.write(desk.notes_path, desk.notes)


def newsroom(root: Path, files: int) -> Project:
    """`files` Huoban files of every kind, of about 30 lines, in desks of 50. A fifth are drafts."""
    project = Project(root.resolve())
    project.write("huoban-lsp.toml", "")
    for number in range(files // FILES_PER_DESK):
        _add_desk(project, Desk(f"desk-{number}"))
    return project


def long_flow(root: Path, lines: int) -> Project:
    """One desk, and as its last Flow one of exactly this length."""
    project, desk = newsroom(root, FILES_PER_DESK), Desk("desk-0")
    one, two = (len(list(_yaml(desk.flow("long", length)))) for length in (1, 2))
    project.add(desk, desk.flow("long", 1 + (lines - one) // (two - one)), lines)
    return project


def popular_flow(root: Path, runs: int) -> Project:
    """One desk, and as its last Flow one that this many locked, unfinished Runs use."""
    project, desk = newsroom(root, FILES_PER_DESK), Desk("desk-0")
    flow = desk.flow("popular", 5)
    path = project.add(desk, flow)
    for number in range(runs):
        project.live_runs[project.add(desk, desk.run(f"story-{number}", flow))] = path
    return project
