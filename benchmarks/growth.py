"""Ten times the input may cost fifteen times the CPU time, and no more than 500 MB."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from benchmarks.bench import OURS, Bench
from benchmarks.commands import Outcome
from benchmarks.report import Row, amount, table, verify
from benchmarks.shapes import SHAPES, Shape

_MOST_RATIO = 15
_MOST_MEGABYTES = 500
_HEADER = ["Input", "Command", "n", "Size at 10 n", "CPU at n", "At 10 n", "Ratio", "Peak memory"]


def shapes(bench: Bench) -> None:
    folder = bench.folder / "shape"
    rows = [_row(shape, folder) for shape in SHAPES]
    table("Growth with the input", [*_HEADER, "Limits", "Result"], rows)
    start_up = _measure(SHAPES[-1], 1, folder)[0]
    print(
        f"\nEach time includes start-up. `check` of one small file takes {amount(start_up.time)}."
    )


def _row(shape: Shape, folder: Path) -> Row:
    (small, _size), (large, size) = (_measure(shape, n, folder) for n in (shape.n, 10 * shape.n))
    ratio = large.time / small.time
    is_met = ratio <= _MOST_RATIO and large.peak_megabytes < _MOST_MEGABYTES
    return [
        shape.label,
        f"`{shape.command}`",
        f"{shape.n:,}",
        amount(size / 1000, "KB"),
        amount(small.time),
        amount(large.time),
        f"{ratio:.1f}",
        amount(large.peak_megabytes, "MB"),
        f"{_MOST_RATIO}, {_MOST_MEGABYTES} MB",
        "met" if is_met else "**MISSED**",
    ]


def _measure(shape: Shape, n: int, folder: Path) -> tuple[Outcome, int]:
    """One run with an empty cache, and the bytes of its input."""
    root = folder / "project"
    folder.mkdir()
    shape.write(root, n)
    size = sum(path.stat().st_size for path in root.iterdir() if path.is_file())
    # Wrapped lines would break up the words that are counted.
    environment = os.environ | {"XDG_CACHE_HOME": str(folder / "cache"), "COLUMNS": "200"}
    with open(folder / "output", "w+", encoding="utf-8") as output:
        command = [OURS, *shape.command.split()]
        process = subprocess.Popen(command, cwd=root, env=environment, stdout=output, stderr=output)
        _pid, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        text = output.read()
    shutil.rmtree(folder)
    verify(shape.is_answered(n, process.returncode, text), f"{shape.label}, n = {n:,}", text)
    peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Outcome(process.returncode, "", 1000 * (usage.ru_utime + usage.ru_stime), peak), size
