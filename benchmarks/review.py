"""The first `diff` beside the first `check`, on a project whose history Git has made."""

import json
from statistics import median

from benchmarks import projects
from benchmarks.bench import OURS, Bench
from benchmarks.commands import run
from benchmarks.projects import Project
from benchmarks.report import ratio, ratio_header, table, verify

_LIMIT = 2.5
_ROUNDS = {50: 9, 5_000: 3}


def review(bench: Bench) -> None:
    rows = []
    for files, rounds in _ROUNDS.items():
        project = projects.newsroom(bench.folder / f"history-{files}", files)
        trust = next(path for path in project.files if b"level: trusted" in path.read_bytes())
        raised = trust.read_bytes()
        trust.write_bytes(raised.replace(b"level: trusted", b"level: reviewed"))
        project.commit()
        trust.write_bytes(raised)
        rows.append(_row(f"{files:,} files, one changed", project, rounds))
        for path in project.files:
            path.write_bytes(path.read_bytes() + b"\n")
        rows.append(_row(f"{files:,} files, all restyled", project, rounds))
    table("First `diff`", ratio_header("`diff`", "First `check`"), rows)


def _row(label: str, project: Project, rounds: int) -> list[str]:
    """Whatever else has changed, the raised Trust must be the one risk that `diff` reports."""
    diffs, checks = [], []
    for _round in range(rounds):
        outcome = run([OURS, "diff", "--output-format", "json", "--error-on-risk"], project)
        found = json.loads(outcome.output) if outcome.status == 1 else []
        risks = [change["message"] for change in found if change["risk"]]
        verify(len(risks) == 1 and "`trusted`" in risks[0], "diff", outcome.output)
        diffs.append(outcome.time)
        outcome = run([OURS, "check"], project)
        verify(outcome.status == 0, "check", outcome.output)
        checks.append(outcome.time)
    return ratio(label, median(diffs), median(checks), _LIMIT)
