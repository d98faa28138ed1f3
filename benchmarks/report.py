"""Markdown tables, and what happens when an answer is wrong."""

import os
import platform
import subprocess
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from statistics import median

from benchmarks.bench import NODE_PEERS, OURS, PYTHON_PEERS

Row = list[str]

REQUEST_LIMIT_MS = 100
LATENCY_HEADER = ["Measure", "Samples", "Median", "Worst", "Limit on the worst", "Result"]
SINGLE_HEADER = ["Measure", "One run", "Limit", "Result"]

_peer_mistakes: Counter[str] = Counter()


class WrongAnswer(Exception):
    pass


def verify(is_right: object, what: str, answer: object, *, is_ours: bool = True) -> None:
    """A wrong answer of ours ends the run. One of a peer's is counted under its table."""
    if not is_right and is_ours:
        raise WrongAnswer(f"{what}: {answer!r:.2000}")
    if not is_right:
        _peer_mistakes[what] += 1


def amount(value: float, unit: str = "ms") -> str:
    return f"{value:,.{1 if value < 100 else 0}f} {unit}"


def _verdict(value: float, limit: float | None, unit: str = "") -> Row:
    if limit is None:
        return ["", ""]
    return [f"{limit:g} {unit}".strip(), "met" if value <= limit else "**MISSED**"]


def ratio(label: str, value: float, base: float, limit: float | None, unit: str = "ms") -> Row:
    figures = [amount(value, unit), amount(base, unit), f"{value / base:.3f}"]
    return [label, *figures, *_verdict(value / base, limit)]


def ratio_header(value: str, base: str) -> Row:
    return ["Median", value, base, "Ratio", "Limit", "Result"]


def single(label: str, value: float, limit: float | None, unit: str) -> Row:
    return [label, amount(value, unit), *_verdict(value, limit, unit)]


def latency(label: str, times: list[float], limit: float | None = REQUEST_LIMIT_MS) -> Row:
    figures = [str(len(times)), amount(median(times)), amount(max(times))]
    return [label, *figures, *_verdict(max(times), limit, "ms")]


def table(title: str, header: Row, rows: Iterable[Row]) -> None:
    rule = ["---", *["--:"] * (len(header) - 1)]
    print(f"\n### {title}\n")
    for row in [header, rule, *rows]:
        print(f"| {' | '.join(row)} |")
    for what, count in _peer_mistakes.items():
        print(f"\nWrong answers of the peer, timed all the same: {what}, {count}.")
    _peer_mistakes.clear()


def setting() -> None:
    """The hardware and the versions."""

    def version(program: str) -> str:
        try:
            return subprocess.check_output([program, "--version"], text=True).split()[-1]
        except FileNotFoundError:
            return "absent"

    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    models = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    versions = {
        "huoban-lsp": version(OURS),
        "Python": platform.python_version(),
        "Node.js": version("node"),
        **NODE_PEERS,
        **PYTHON_PEERS,
    }
    print(f"{next(models, platform.machine())}, {cores} cores, {memory:.0f} GB,", end=" ")
    print(f"{platform.system()}; load {os.getloadavg()[0]:.1f} at the start.")
    print(", ".join(f"{name} {number}" for name, number in versions.items()) + ".")
