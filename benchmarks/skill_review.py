"""`review` of a large folder of skills that have been reviewed, and have not changed."""

from benchmarks.bench import OURS, Bench
from benchmarks.commands import run
from benchmarks.importing import SKILLS, write_skills
from benchmarks.projects import Project
from benchmarks.report import LATENCY_HEADER, latency, table, verify

_LIMIT_MS = 2_000
_ROUNDS = 5


def skill_review(bench: Bench) -> None:
    project = Project(bench.folder / "reviewed-skills")
    write_skills(project.root, SKILLS)
    for words in ["import", "skills"], ["review", "skills", "--accept", "--reviewer", "Bench"]:
        outcome = run([OURS, *words], project)
        verify(outcome.status == 0, words[0], outcome.output)
    times = []
    for _round in range(_ROUNDS):
        outcome = run([OURS, "review"], project)
        verify(outcome.output == "Nothing awaits review.\n", "review", outcome.output)
        times.append(outcome.time)
    (project.root / "skills/skill-3/fetch.py").write_text("print()\n")
    changed = run([OURS, "review", "--all"], project).output
    verify(changed.startswith("Adapter/skill-3  changed"), "review", changed)
    row = latency(f"`review` of {SKILLS:,} unchanged skills", times, _LIMIT_MS)
    table("`review`", LATENCY_HEADER, [row])
