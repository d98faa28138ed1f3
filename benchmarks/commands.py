"""The commands as whole processes: `check` beside its peers, its scale, and the others."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import NamedTuple

from ruamel.yaml import YAML

from benchmarks.bench import OURS, Bench
from benchmarks.client import now
from benchmarks.keystrokes import KEY, with_mistake
from benchmarks.projects import Project
from benchmarks.report import SINGLE_HEADER, ratio, ratio_header, single, table, verify

# By files: the rounds, and the limit against each peer.
_CHECKS = {
    50: (9, {"ajv-cli": 0.3, "check-jsonschema": 0.5}),
    5_000: (3, {"ajv-cli": 1.3, "check-jsonschema": 0.07}),
}
_AGAIN_LIMIT = 0.35
MOST_MEGABYTES = 400


class Outcome(NamedTuple):
    status: int
    output: str
    time: float
    peak_megabytes: float


def run(command: list[str], project: Project, *, cached: bool = False) -> Outcome:
    """It starts with an empty cache or, if `cached`, with what the run before it has left."""
    cache = project.root.parent / f"cache-of-{project.root.name}"
    if not cached:
        shutil.rmtree(cache, ignore_errors=True)
    started = now()
    with subprocess.Popen(
        command,
        cwd=project.root,
        env=os.environ | {"XDG_CACHE_HOME": str(cache)},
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


def _check(
    bench: Bench, tool: str, project: Project, mistake: Path | None = None, *, cached: bool = False
) -> Outcome:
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
        outcome = run([OURS, "check"], project, cached=cached)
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
    table("First `check`", ratio_header("huoban-lsp", "Peer"), rows)


def scale(bench: Bench) -> None:
    small, large = bench.project(5_000), bench.project(50_000)
    first, big, *rest = (_check(bench, "huoban-lsp", p) for p in (small, large, small, small))
    with _one_changed(large):
        again = _check(bench, "huoban-lsp", large, cached=True)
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
def _one_changed(project: Project) -> Iterator[None]:
    """A Flow that several Runs use gains a comment that it never had."""
    flow = project.flows[-1]
    before = flow.read_bytes()
    flow.write_bytes(before + f"# {now()}\n".encode())
    yield
    flow.write_bytes(before)


def commands(bench: Bench) -> None:
    """After one file has changed, beside the fastest peer's check of every file."""
    rows = []
    for files, (rounds, _limits) in _CHECKS.items():
        project = bench.project(files)
        path = list(project.live_runs)[-1]
        timed = {
            "`check`": lambda project, _path: (
                _check(bench, "huoban-lsp", project, cached=True).time
            ),
            "`preflight` of a Run": _preflight,
            "`lock` of a Run": _lock,
            "`graph` of a Run": _graph,
            "`print` of a Flow": _print,
            "`explain` of a Run": _explain,
        }
        times: dict[str, list[float]] = {label: [] for label in timed}
        peer = []
        for _round in range(max(rounds, 5)):
            peer.append(_check(bench, "ajv-cli", project).time)
            _check(bench, "huoban-lsp", project)
            for label, command in timed.items():
                with _one_changed(project):
                    times[label].append(command(project, path))
        for label, samples in times.items():
            label = f"{label}, {files:,} files"
            rows.append(ratio(label, median(samples), median(peer), _AGAIN_LIMIT))
    table("After one file changed", ratio_header("huoban-lsp", "ajv-cli"), rows)


def whole(bench: Bench) -> None:
    """The commands that go through every object, each from an empty cache."""
    rows = []
    for files in _CHECKS:
        project = bench.project(files)
        last = list(project.live_runs)[-1].stem
        for words, expected in (
            (["preflight", "."], last),
            (["lock", "--check", "."], last),
            (["explain"], last),
            (["migrate", "--diff"], ""),
            (["check", "--diff"], ""),
        ):
            times, checks = [], []
            for _round in range(3):
                outcome = run([OURS, *words], project)
                is_right = outcome.status in (0, int(words[0] == "preflight"))
                verify(is_right and expected in outcome.output, words[0], outcome.output)
                times.append(outcome.time)
                checks.append(_check(bench, "huoban-lsp", project).time)
            label = f"`{' '.join(words)}`, {files:,} files"
            rows.append(ratio(label, median(times), median(checks), None)[:4])
    table("The whole project", ratio_header("Command", "First `check`")[:4], rows)


def _explain(project: Project, path: Path) -> float:
    outcome = run([OURS, "explain", f"Run/{path.stem}"], project, cached=True)
    is_right = outcome.status == 0 and project.live_runs[path].stem in outcome.output
    verify(is_right, "explain", outcome.output)
    return outcome.time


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
    outcome = run([OURS, "print", str(project.live_runs[path]), *flags], project, cached=True)
    hashes = (spec["snapshot"][key] for key in ("flowSpecHash", "bindingHash", "inputBindingHash"))
    verify(
        outcome.status == 0 and all(h in outcome.output for h in hashes), "print", outcome.output
    )
    return outcome.time


def _preflight(project: Project, path: Path) -> float:
    outcome = run([OURS, "preflight", "--output-format", "json", str(path)], project, cached=True)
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
    outcome = run([OURS, "lock", str(path)], project, cached=True)
    verify(outcome.status == 0 and path.read_bytes() == locked, "lock", outcome.output)
    return outcome.time


def _graph(project: Project, path: Path) -> float:
    outcome = run([OURS, "graph", str(path)], project, cached=True)
    stages = project.live_runs[path].read_text("utf-8").count(KEY)
    is_right = outcome.status == 0 and outcome.output.count("example.com/") > stages
    verify(is_right and path.stem in outcome.output, "graph", outcome.output)
    return outcome.time
