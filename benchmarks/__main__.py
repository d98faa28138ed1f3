"""`python -m benchmarks [SECTION...]` prints Markdown tables. It needs Linux or macOS."""

import os
import sys
import tempfile
import time
from argparse import ArgumentParser
from pathlib import Path

from benchmarks import report
from benchmarks.bench import Bench
from benchmarks.commands import check, scale
from benchmarks.editor import editor, start
from benchmarks.growth import shapes
from benchmarks.importing import importing
from benchmarks.requests import popular, requests
from benchmarks.review import review
from benchmarks.scale import endurance, keystroke, scan
from benchmarks.second_time import second_time
from benchmarks.skill_review import skill_review

# Those that read a child's peak memory go first: on Linux it starts from this process's own.
_ORDER = (
    check,
    scale,
    shapes,
    second_time,
    editor,
    start,
    keystroke,
    scan,
    requests,
    popular,
    endurance,
)
SECTIONS = {section.__name__: section for section in (*_ORDER, importing, skill_review, review)}


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    chosen = parser.parse_args().sections or list(SECTIONS)
    if unknown := [name for name in chosen if name not in SECTIONS]:
        parser.error(f"no section {unknown[0]}; choose from {', '.join(SECTIONS)}")
    # Answers are checked by their English text, and an installed program has its bytecode.
    os.environ |= {"LANGUAGE": "en", "NO_COLOR": "1"}
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    report.setting()
    with tempfile.TemporaryDirectory(prefix="huoban-bench-") as folder:
        bench = Bench(Path(folder).resolve())
        for name in filter(chosen.__contains__, SECTIONS):
            started = time.monotonic()
            SECTIONS[name](bench)
            sys.stdout.flush()
            print(f"({name}: {time.monotonic() - started:.0f} s)", file=sys.stderr)


if __name__ == "__main__":
    main()
