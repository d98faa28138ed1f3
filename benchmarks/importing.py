"""`import` of a large folder of skills, into an empty project and then again."""

from pathlib import Path

from benchmarks.bench import OURS, Bench
from benchmarks.commands import run
from benchmarks.projects import Project
from benchmarks.report import LATENCY_HEADER, latency, table, verify

SKILLS = 1_000
_LIMIT_MS = 5_000
_ROUNDS = 3
_STEP = "Read the {n}th part, list what it claims, and note each claim that has no source.\n"
_REFERENCE = """To create a table of claims, read each source and use the first date that it gives.
```python
claims = archive.get(topic).filter(lambda claim: not claim.sources)  # see notes/sources.md
```
Check the output with `git diff`, and update the list when a source is removed from the archive.
核查每一条说法的来源，并使用最早的日期。
"""
_SCRIPT = "import os\nimport requests\n\nrequests.get(os.environ['ARCHIVE'] + '/{n}')\n"


def write_skills(root: Path, count: int) -> None:
    """Each has 100 lines with commands, and 4 references of 150. Every third has a script."""
    for number in range(count):
        folder = root / "skills" / f"skill-{number}"
        folder.mkdir(parents=True)
        head = f"name: skill-{number}\ndescription: Checks claims.\nallowed-tools: Read, Grep\n"
        steps = "".join(_STEP.format(n=n) for n in range(90))
        text = f"---\n{head}---\n\n{steps}\n```sh\ngit log --oneline\n```\n"
        (folder / "SKILL.md").write_text(text, "utf-8")
        for part in range(4):
            (folder / f"reference-{part}.md").write_text(_REFERENCE * 25, "utf-8")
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
