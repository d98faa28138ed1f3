"""A project as each stored format version wrote it. The files under stored/ are never updated."""

import shutil
from pathlib import Path

import pytest

from tests.commands import edit, findings, run, tree, write

STORED = sorted((Path(__file__).parent / "stored").iterdir())
FILES = {"version-1": 5, "version-2": 8, "version-3": 10}


@pytest.fixture(autouse=True, params=STORED, ids=lambda path: path.name)
def stored(request, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(request.param, tmp_path / "project"))
    return request.param.name


def test_it_opens_whole_and_unchanged(stored):
    before = tree()
    assert run("check").out == f"Checked {FILES[stored]} files: no problems.\n"
    assert run("lock", "runs/monday.yaml", "runs/tuesday.yaml").status == 0
    assert run("check", "--fix").status == run("preflight", "runs/monday.yaml").status == 0
    assert tree() == before


@pytest.mark.parametrize(
    ("name", "report"), [("monday", "monday.yaml"), ("tuesday", "tuesday.json")]
)
def test_its_evidence_can_be_renewed(name, report):
    file, before = f"runs/{name}.yaml", tree()
    assert run("preflight", file, "--report", f"records/{report}", "--out", file).status == 0
    assert tree() != before and tree().keys() == before.keys() and findings() == []


def test_its_reviews_hold_until_a_source_changes(stored):
    def waiting():
        return {r["subject"]: r["state"] for r in run("review", "--output-format", "json").json}

    if stored == "version-2":
        edit("trust/tidy-trust.yaml", "level: unknown", "level: reviewed")
        edit("adapters/tidy.yaml", 'Review\n      status: "True"', 'Review\n      status: "False"')
    assert "Adapter/tidy" not in waiting() and "Adapter/bake" not in waiting()
    write("skill/new.sh", "true\n")
    expected = {"version-1": None, "version-2": "unpinned", "version-3": "changed"}
    assert waiting().get("Adapter/tidy") == expected[stored]
