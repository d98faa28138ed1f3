"""Runs a command as a whole process, and times the first `check` beside its peers."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.bench import OURS, Bench
from benchmarks.client import now
from benchmarks.keystrokes import with_mistake
from benchmarks.projects import Project
from benchmarks.report import SINGLE_HEADER, ratio, ratio_header, single, table, verify

# By files: the rounds, and the limit against each peer.
_CHECKS = {
    50: (9, {"ajv-cli": 0.3, "check-jsonschema": 0.5}),
    5_000: (3, {"ajv-cli": 1.5, "check-jsonschema": 0.07}),
}
MOST_MEGABYTES = 400


class Outcome(NamedTuple):
    status: int
    output: str
    time: float
    peak_megabytes: float


def run(command: list[str], project: Project, *, cached: bool = False) -> Outcome:
    environment = project.environment(cached=cached)
    started = now()
    with subprocess.Popen(
        command,
        cwd=project.root,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        assert process.stdout
        output = process.stdout.read()
        _pid, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Outcome(process.returncode, output, now() - started, peak)


def check_with(
    bench: Bench, tool: str, project: Project, mistake: Path | None = None, *, cached: bool = False
) -> Outcome:
    """The tool must pass every file, or else fail and name the one with the mistake."""
    count = len(project.files)
    if tool == "ajv-cli":
        options = ["--strict=false", "-s", str(bench.schema), "-d", "**/*.{yaml,json}"]
        outcome = run([bench.peers[tool], "validate", *options], project, cached=cached)
        passed_all = outcome.output.count(" valid\n") == count
    elif tool == "check-jsonschema":
        names = [str(path.relative_to(project.root)) for path in project.files]
        outcome = run([bench.peers[tool], "--schemafile", str(bench.schema), *names], project)
        passed_all = outcome.output.startswith("ok")
    else:
        outcome = run([OURS, "check"], project, cached=cached)
        passed_all = outcome.output.endswith(project.verdict)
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
        check_with(bench, tool, project, mistake=flow)
    flow.write_text(correct, "utf-8")

    rows = []
    for files, (rounds, limits) in _CHECKS.items():
        project = bench.project(files)
        times: dict[str, list[float]] = {tool: [] for tool in ("huoban-lsp", *limits)}
        for _round in range(rounds):
            for tool, samples in times.items():
                samples.append(check_with(bench, tool, project).time)
        lines = sum(path.read_bytes().count(b"\n") for path in project.files)
        for peer, limit in limits.items():
            label = f"{files:,} files ({lines:,} lines), against {peer}"
            rows.append(ratio(label, median(times["huoban-lsp"]), median(times[peer]), limit))
    table("First `check`", ratio_header("huoban-lsp", "Peer"), rows)


def scale(bench: Bench) -> None:
    small, large = bench.project(5_000), bench.project(50_000)
    first, big, *rest = (check_with(bench, "huoban-lsp", p) for p in (small, large, small, small))
    with one_changed(large):
        again = check_with(bench, "huoban-lsp", large, cached=True)
    time = median(outcome.time for outcome in (first, *rest))
    rows = [ratio("First `check`", big.time, time, 15)]
    table("Scale of `check`", ratio_header("50,000 files (one run)", "5,000 files"), rows)
    rows = [
        single("Peak memory of the largest process", big.peak_megabytes, MOST_MEGABYTES, "MB"),
        single("The same, after one file changed", again.peak_megabytes, MOST_MEGABYTES, "MB"),
        single("Time, after one file changed", again.time, None, "ms"),
    ]
    table("`check` of 50,000 files", SINGLE_HEADER, rows)


@contextmanager
def one_changed(project: Project) -> Iterator[None]:
    """A Flow that several Runs use gains a label that it never had."""
    flow = project.flows[-1]
    before = flow.read_bytes()
    flow.write_bytes(before.replace(b"spec:", b"  labels: {edit: e%d}\nspec:" % now(), 1))
    yield
    flow.write_bytes(before)
