"""`import` of a large folder of skills, into an empty project and then again."""

from pathlib import Path

from benchmarks.bench import OURS, Bench
from benchmarks.commands import run
from benchmarks.projects import Project
from benchmarks.report import LATENCY_HEADER, latency, table, verify

SKILLS = 1_000
_LIMIT_MS = 3_000
_ROUNDS = 3
_STEP = "Read the {n}th part, list what it claims, and note each claim that has no source.\n"
_SCRIPT = "import os\nimport requests\n\nrequests.get(os.environ['ARCHIVE'] + '/{n}')\n"


def write_skills(root: Path, count: int) -> None:
    """Each has 100 lines with a block of commands, and every third has a script of 100 lines."""
    for number in range(count):
        folder = root / "skills" / f"skill-{number}"
        folder.mkdir(parents=True)
        head = f"name: skill-{number}\ndescription: Checks claims.\nallowed-tools: Read, Grep\n"
        steps = "".join(_STEP.format(n=n) for n in range(90))
        text = f"---\n{head}---\n\n{steps}\n```sh\ngit log --oneline\n```\n"
        (folder / "SKILL.md").write_text(text, "utf-8")
        if number % 3 == 0:
            (folder / "fetch.py").write_text("".join(_SCRIPT.format(n=n) for n in range(25)))


def importing(bench: Bench) -> None:
    first, again = [], []
    for turn in range(_ROUNDS):
        project = Project(bench.folder / f"skills-{turn}")
        write_skills(project.root, SKILLS)
        for times, expected in (first, f"Made {SKILLS} Adapters"), (again, "Made nothing"):
            outcome = run([OURS, "import", "skills"], project)
            verify(outcome.status == 0 and expected in outcome.output, "import", outcome.output)
            times.append(outcome.time)
        checked = run([OURS, "check"], project).output
        verify(checked == f"Checked {2 * SKILLS} files: no problems.\n", "import", checked)
    rows = [
        latency(f"`import` of {SKILLS:,} skills", first, _LIMIT_MS),
        latency("The same again", again, _LIMIT_MS),
    ]
    table("Import", LATENCY_HEADER, rows)
