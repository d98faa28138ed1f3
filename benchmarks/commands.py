"""The commands as whole processes: `check` beside its peers, its growth, and the others."""

import json
import os
import subprocess
import sys
from pathlib import Path
from statistics import median
from typing import NamedTuple

from ruamel.yaml import YAML

from benchmarks.bench import OURS, Bench
from benchmarks.client import now
from benchmarks.keystrokes import KEY, with_mistake
from benchmarks.projects import Project
from benchmarks.report import LATENCY_HEADER, latency, ratio, ratio_header, table, verify

# By files: the rounds, and the limit against each peer.
_CHECKS = {
    50: (9, {"ajv-cli": 0.5, "check-jsonschema": 0.5}),
    5_000: (3, {"ajv-cli": 2.0, "check-jsonschema": 0.1}),
}


class Outcome(NamedTuple):
    status: int
    output: str
    time: float
    peak_megabytes: float


def run(command: list[str], project: Project) -> Outcome:
    started = now()
    with subprocess.Popen(
        command, cwd=project.root, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        assert process.stdout
        output = process.stdout.read()
        _pid, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Outcome(process.returncode, output, now() - started, peak)


def _check(bench: Bench, tool: str, project: Project, mistake: Path | None = None) -> Outcome:
    """The tool must pass every file, or else fail and name the one with the mistake."""
    count = len(project.files)
    if tool == "ajv-cli":
        options = ["--strict=false", "-s", str(bench.schema), "-d", "**/*.{yaml,json}"]
        outcome = run([bench.peers[tool], "validate", *options], project)
        passed_all = outcome.output.count(" valid\n") == count
    elif tool == "check-jsonschema":
        names = [str(path.relative_to(project.root)) for path in project.files]
        outcome = run([bench.peers[tool], "--schemafile", str(bench.schema), *names], project)
        passed_all = outcome.output.startswith("ok")
    else:
        outcome = run([OURS, "check"], project)
        passed_all = outcome.output.replace(",", "") == f"Checked {count} files: no problems.\n"
    is_right = mistake.name in outcome.output if mistake else passed_all
    is_right &= outcome.status == (1 if mistake else 0)
    verify(is_right, f"{tool} on {count:,} files", outcome.output, is_ours=tool == "huoban-lsp")
    return outcome


def check(bench: Bench) -> None:
    # Untimed: a tool that passed everything would be fast too.
    project = bench.project(50)
    flow = project.flows[0]
    correct = flow.read_text("utf-8")
    flow.write_text(with_mistake(correct), "utf-8")
    for tool in "huoban-lsp", "ajv-cli", "check-jsonschema":
        _check(bench, tool, project, mistake=flow)
    flow.write_text(correct, "utf-8")

    rows = []
    for files, (rounds, limits) in _CHECKS.items():
        project = bench.project(files)
        times: dict[str, list[float]] = {tool: [] for tool in ("huoban-lsp", *limits)}
        for _round in range(rounds):
            for tool, samples in times.items():
                samples.append(_check(bench, tool, project).time)
        lines = sum(path.read_bytes().count(b"\n") for path in project.files)
        for peer, limit in limits.items():
            label = f"{files:,} files ({lines:,} lines), against {peer}"
            rows.append(ratio(label, median(times["huoban-lsp"]), median(times[peer]), limit))
    table("`check`", ratio_header("huoban-lsp", "Peer"), rows)


def growth(bench: Bench) -> None:
    small, large = bench.project(5_000), bench.project(50_000)
    first, big, *rest = (_check(bench, "huoban-lsp", p) for p in (small, large, small, small))
    time = median(outcome.time for outcome in (first, *rest))
    rows = [
        ratio("Time", big.time, time, 12),
        ratio("Peak memory", big.peak_megabytes, first.peak_megabytes, 12, "MB"),
    ]
    table("Growth of `check`", ratio_header("50,000 files (one run)", "5,000 files"), rows)


def commands(bench: Bench) -> None:
    rows = []
    for files in 50, 5_000:
        project = bench.project(files)
        paths = list(project.live_runs)[-3:]
        for name, command in ("preflight", _preflight), ("lock", _lock), ("graph", _graph):
            times = [command(project, path) for path in paths]
            rows.append(latency(f"`{name}` of a Run, {files:,} files", times, None))
    table("Other commands", LATENCY_HEADER[:4], (row[:4] for row in rows))

    project = bench.project(50)
    path = list(project.live_runs)[-1]
    turns = [
        (
            _check(bench, "huoban-lsp", project).time,
            _print(project, path),
            _preflight(project, path),
        )
        for _turn in range(15)
    ]
    checking, printing, preflighting = map(median, zip(*turns, strict=True))
    rows = [
        ratio("`print`", printing, checking, 1.2),
        ratio("`preflight`", preflighting, checking, 1.2),
    ]
    table("One Run, in 50 files", ratio_header("Command", "`check`"), rows)


def _print(project: Project, path: Path) -> float:
    """Print a Run with the bindings and inputs of one that exists, and expect its digests."""
    spec = YAML(typ="safe").load(path)["spec"]
    flags = ["--run-name", "printed"]
    for role, binding in spec["bindings"].items():
        for flag, target in ("--bind", binding), ("--fallback", binding.get("fallback", {})):
            for key in target.keys() - {"fallback"}:
                flags += flag, f"{role}={key.removesuffix('Ref')}:{target[key]}"
    for name, binding in spec["inputBindings"].items():
        file = binding.get("contentRef", {}).get("path")
        flags += "--input", f"{name}=file:{file}" if file else f"{name}=text:{binding['value']}"
        if "mediaType" in binding:
            flags += "--input-media-type", f"{name}={binding['mediaType']}"
    outcome = run([OURS, "print", str(project.live_runs[path]), *flags], project)
    hashes = (spec["snapshot"][key] for key in ("flowSpecHash", "bindingHash", "inputBindingHash"))
    verify(
        outcome.status == 0 and all(h in outcome.output for h in hashes), "print", outcome.output
    )
    return outcome.time


def _preflight(project: Project, path: Path) -> float:
    outcome = run([OURS, "preflight", "--output-format", "json", str(path)], project)
    verify(outcome.status == 0, "preflight", outcome.output)
    states = {c["type"]: c["status"] for c in json.loads(outcome.output)["conditions"]}
    is_right = states["PreflightResolved"] == "True" and path.stem in outcome.output
    verify(is_right, "preflight", outcome.output)
    return outcome.time


def _lock(project: Project, path: Path) -> float:
    """Spoil the digests, and expect the generated bytes back."""
    locked = path.read_bytes()
    head, mark, tail = locked.partition(b"  snapshot:\n")
    spoilt = b"".join(line[:-9] + b"00000000\n" for line in tail.splitlines(keepends=True))
    path.write_bytes(head + mark + spoilt)
    outcome = run([OURS, "lock", str(path)], project)
    verify(outcome.status == 0 and path.read_bytes() == locked, "lock", outcome.output)
    return outcome.time


def _graph(project: Project, path: Path) -> float:
    outcome = run([OURS, "graph", str(path)], project)
    stages = project.live_runs[path].read_text("utf-8").count(KEY)
    is_right = outcome.status == 0 and outcome.output.count("example.com/") > stages
    verify(is_right and path.stem in outcome.output, "graph", outcome.output)
    return outcome.time
