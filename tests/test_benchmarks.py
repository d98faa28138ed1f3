"""The benchmark's generated projects have hints alone, and are of the sizes that its tables state."""

import re
import subprocess
import sys

import pytest

from benchmarks import projects

KINDS = "Adapter Artifact Checkpoint Flow Policy Profile Registry Run Skill Trust"


def assert_only_hints(project, files):
    command = [sys.executable, "-m", "huoban_lsp", "check"]
    done = subprocess.run(command, cwd=project.root, capture_output=True, text=True)
    assert done.returncode == 0 and done.stdout.endswith(project.verdict)
    assert project.verdict == f"Checked {files} files: {files // 50 * 10} hints.\n"


def texts(project):
    return [path.read_text("utf-8") for path in project.files]


def test_a_project_has_every_kind_and_no_error(tmp_path):
    project = projects.newsroom(tmp_path, 100)
    assert_only_hints(project, 100)
    everything = "".join(texts(project))
    assert set(re.findall(r"^kind: (\w+)", everything, re.MULTILINE)) == set(KINDS.split())
    assert everything.count("\n") == pytest.approx(3_000, rel=0.05)


def test_a_project_is_the_same_every_time(tmp_path):
    first, second = (texts(projects.newsroom(tmp_path / name, 50)) for name in "ab")
    assert first == second


@pytest.mark.parametrize("lines", [100, 1_000, 10_000])
def test_a_long_flow_has_its_length(tmp_path, lines):
    project = projects.long_flow(tmp_path, lines)
    assert_only_hints(project, 51)
    assert project.flows[-1].read_bytes().count(b"\n") == lines


def test_a_popular_flow_has_its_locked_runs(tmp_path):
    project = projects.popular_flow(tmp_path, 20)
    assert_only_hints(project, 71)
    assert len(project.runs_of(project.flows[-1])) == 20
