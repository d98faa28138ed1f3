"""Requests that look across the project: among 5,000 files, and on a Flow of 500 Runs."""

import json
import re
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks import projects
from benchmarks.answers import Answers
from benchmarks.bench import Bench
from benchmarks.client import Buffer, Client, now
from benchmarks.keystrokes import KEY, OTHER_VALUE, restore, retype
from benchmarks.objects import COMMON_CAPABILITY, COMMON_PROVIDER, Json
from benchmarks.projects import Project
from benchmarks.report import LATENCY_HEADER, REQUEST_LIMIT_MS, latency, table, verify

_ROUNDS = 5
_RUNS = 500
# Each of these edits some 1,400 files.
_LIMITS = {"Rename the provider of every Run": 300, "Rename the capability of every Flow": 300}


class Asker:
    """Times requests and checks their answers."""

    def __init__(self, client: Client, project: Project) -> None:
        self.client, self.answers = client, Answers(project)
        self.times: dict[str, list[float]] = defaultdict(list)
        self._buffers: dict[Path, Buffer] = {}

    def fresh(self, path: Path) -> Buffer:
        """The file, open and just edited to no effect, so that nothing about it is cached."""
        if path not in self._buffers:
            self._buffers[path] = Buffer(self.client, path)
        buffer = self._buffers[path]
        restore(buffer)
        buffer.edit(0, f"{buffer.lines[0]} # {buffer.version}")
        verify(not buffer.diagnostics(), "diagnostics for a correct file", buffer.diagnostics())
        self.client.wait(lambda: self.client.state == "ready")
        self.client.settle()
        return buffer

    def ask(self, label: str, method: str, params: Json, is_right: Callable[[Any], object]) -> None:
        self.client.settle()
        sent = now()
        answer = self.client.request(method, params)
        self.times[label].append(self.client.arrived - sent)
        verify(answer and is_right(answer), label, answer)

    def on(self, path: Path, name: str) -> Json:
        buffer = self.fresh(path)
        line = min(line for _path, line in self.answers.mentions(name, path))
        return buffer.at(line, buffer.lines[line].index(name) + 1)

    def about(self, label: str, method: str, path: Path, *expected: str) -> None:
        params = {"textDocument": {"uri": self.fresh(path).uri}}
        self.ask(label, method, params, _says(*expected))

    def references(self, label: str, path: Path, name: str, within: Path | None = None) -> None:
        params = self.on(path, name) | {"context": {"includeDeclaration": True}}
        expected = self.answers.mentions(name, within)
        self.ask(
            f"References to {label}",
            "textDocument/references",
            params,
            lambda found: self.answers.places(found) == expected,
        )

    def rename(self, label: str, path: Path, name: str, within: Path | None = None) -> None:
        self.ask(
            f"Rename {label}",
            "textDocument/rename",
            self.on(path, name) | {"newName": name + "2"},
            lambda edit: self.answers.is_renamed(edit, name, name + "2", within),
        )

    def actions(self, label: str, buffer: Buffer, line: int, expected: str) -> None:
        at = buffer.at(line, len(buffer.lines[line]) - 1)
        params = {
            "textDocument": at["textDocument"],
            "range": {"start": at["position"], "end": at["position"]},
            "context": {"diagnostics": buffer.diagnostics()},
        }
        self.ask(f"Code actions {label}", "textDocument/codeAction", params, _says(expected))

    def last(self, flow: Path, key: str) -> str:
        """A value from the last stage, which no record mentions."""
        stages = self.answers.texts[flow].partition("checkpoints:")[0]
        return re.findall(rf" {key}: (\S+)", stages)[-1]

    def report(self, title: str, unlimited: tuple[str, ...] = ()) -> None:
        limits = _LIMITS | dict.fromkeys(unlimited)
        rows = (
            latency(label, times, limits.get(label, REQUEST_LIMIT_MS))
            for label, times in self.times.items()
        )
        table(title, LATENCY_HEADER, rows)


def _says(*expected: str) -> Callable[[Any], bool]:
    return lambda answer: all(text in json.dumps(answer) for text in expected)


def requests(bench: Bench) -> None:
    project = bench.project(5_000)
    with bench.our_server(project) as client:
        asker = Asker(client, project)
        for flow in project.flows[:: len(project.flows) // _ROUNDS][:_ROUNDS]:
            _ask_at_desk(asker, project, flow)
    asker.report("Requests in a project of 5,000 files")


def _ask_at_desk(asker: Asker, project: Project, flow: Path) -> None:
    desk, run = flow.parent.parent, project.runs_of(flow)[0]
    stage, capability = asker.last(flow, "id"), asker.last(flow, "capability")
    skill = desk / "skills" / f"{desk.name}-{asker.last(flow, 'role')}.yaml"
    common = project.root / "desk-0" / "skills" / f"{COMMON_PROVIDER}.yaml"
    for request in asker.references, asker.rename:
        request("a stage", flow, stage, within=flow)
        request("a provider", run, skill.stem)
        request("a capability", flow, capability)
        request("the provider of every Run", run, COMMON_PROVIDER)
        request("the capability of every Flow", flow, COMMON_CAPABILITY)

    for label, query in ("a name", flow.stem), ("two letters", "de"):
        params, is_right = {"query": query}, _says(f'"name": "{query}')
        asker.ask(f"Workspace symbols, {label}", "workspace/symbol", params, is_right)
    for label, name, provider in (
        ("a capability", capability, skill.stem),
        ("the capability of every Flow", COMMON_CAPABILITY, COMMON_PROVIDER),
    ):
        asker.ask(f"Hover on {label}", "textDocument/hover", asker.on(flow, name), _says(provider))

    buffer = asker.fresh(flow)
    restore(buffer)
    retype(buffer, line := buffer.find("delivery:")[0], "delivery: bestEfort")
    asker.actions("on a wrong value", buffer, line, '"newText": "bestEffort"')
    restore(buffer)
    buffer = asker.fresh(run)
    restore(buffer)
    retype(buffer, line := buffer.find(skill.stem)[0], f"skillRef: {skill.stem}x")
    asker.actions("on an unknown provider", buffer, line, f'"newText": "{skill.stem}"')
    restore(buffer)

    lens, mentions = "textDocument/codeLens", asker.answers.mentions
    asker.about("Lens of a Flow", lens, flow, f'"{len(mentions(flow.stem)) - 1} Runs"')
    asker.about("Lens of a Run", lens, run, "Preflight")
    for label, path in ("a provider", skill), ("the provider of every Run", common):
        asker.about(f"Lens of {label}", lens, path, f'"{len(mentions(path.stem)) - 1} use')
    asker.about("`huoban/graph` of a Flow", "huoban/graph", flow, "<svg", stage)
    asker.about("`huoban/graph` of a Run", "huoban/graph", run, "<svg", stage, skill.stem)
    asker.about("`huoban/preflight`", "huoban/preflight", run, run.stem, "`dryRun` passes")


def popular(bench: Bench) -> None:
    project = projects.popular_flow(bench.folder / "popular", _RUNS)
    flow, lens = project.flows[-1], "textDocument/codeLens"
    runs = {run.as_uri() for run in project.runs_of(flow)}
    marked, cleared = "Edit to all Runs marked stale", "Undo to all Runs cleared"

    def until_runs(label: str, sent: float, codes: list[str]) -> None:
        # They are published only when they change, so each Run is heard of once.
        client.wait(lambda: runs <= client.diagnostics.keys())
        asker.times[label].append(client.arrived - sent)
        found = [[d["code"] for d in client.diagnostics.pop(uri)["diagnostics"]] for uri in runs]
        verify(all(each == codes for each in found), label, found)

    with bench.our_server(project) as client:
        asker = Asker(client, project)
        for turn in range(_ROUNDS):
            buffer = asker.fresh(flow)
            restore(buffer)
            client.settle()
            line = buffer.find(KEY)[turn % len(buffer.find(KEY))]
            sent = retype(buffer, line, f"{KEY}: {OTHER_VALUE}")
            verify(not buffer.diagnostics(), "diagnostics for a correct Flow", buffer.diagnostics())
            asker.times["Edit to the Flow's own diagnostics"].append(client.arrived - sent)
            until_runs(marked, sent, ["stale-snapshot"])
            params = {"textDocument": {"uri": buffer.uri}}
            asker.ask("Lens, all Runs stale", lens, params, _says(f"{_RUNS} stale"))
            asker.actions("with all Runs stale", buffer, line, f"Re-lock {_RUNS} ")
            sent = now()
            restore(buffer)
            until_runs(cleared, sent, [])
            asker.about("Lens", lens, flow, f'"{_RUNS} Runs"')
            asker.rename("a stage", flow, asker.last(flow, "id"), within=flow)
    asker.report(f"A Flow that {_RUNS} locked Runs use", unlimited=(marked, cleared))
