"""A file is one file, however its name is spelt."""

import os
import shutil
import sys
import unicodedata
from pathlib import Path

import pytest
from lsprotocol import types as lsp

from huoban_lsp import shares
from huoban_lsp.workspace.paths import real_path
from tests.commands import findings, read, run, skill, write
from tests.disks import loosen, mark_as_junction
from tests.lsp import editor

WRITER = "skills/article-writer.yaml"
COMPOSED = "café/résumé.yaml"
DECOMPOSED = unicodedata.normalize("NFD", COMPOSED)
BAD = skill("bad").replace("readFile", "readFiles")
INVALID = ["invalid-value"]
strict_disk = pytest.mark.skipif(sys.platform != "linux", reason="needs a disk that minds case")


@pytest.fixture
def disk(request, newsroom):
    """The real disk where it is of the sort wanted. Gives the code that a server needs for it."""
    if os.name == "nt" and request.param != "case":
        pytest.skip("Windows tells Unicode forms apart")
    with pytest.MonkeyPatch.context() as patch:
        yield loosen(patch, request.param) if sys.platform == "linux" else ""


def rename(old, new):
    """Wine passes over a change of case alone."""
    os.rename(old, "between"), os.rename("between", new)


def on(*disks):
    return pytest.mark.parametrize("disk", disks, indirect=True)


@on("case", "both")
@pytest.mark.parametrize("name", ["SKILLS/bad.yaml", "skills/BAD.Yaml", "../NEWSROOM/Skills"])
def test_a_path_in_another_case(disk, name):
    write("skills/bad.yaml", BAD), write("huoban-lsp.toml", 'registry-paths = ["SKILLS"]')
    assert findings(name) == findings(name, ".") == ["skills/bad.yaml invalid-value"]


@on("case")
def test_a_name_with_a_letter_that_is_two_in_upper_case(disk):
    write("Straße.yaml", BAD)
    assert findings("straße.yaml", ".") == ["Straße.yaml invalid-value"]


@on("form", "both")
@pytest.mark.parametrize(("stored", "typed"), [(DECOMPOSED, COMPOSED), (COMPOSED, DECOMPOSED)])
async def test_a_name_in_another_unicode_form(disk, newsroom, stored, typed):
    write(stored, BAD)
    assert findings(typed, ".") == [f"{stored} invalid-value"]
    async with editor(newsroom, before=disk) as e:
        e.open(typed)
        await e.shows({e.uri(typed).removeprefix(e.uri("") + "/"): INVALID})
        e.replace(typed, "readFiles", "readFile")
        await e.shows({})


@on("case")
@pytest.mark.parametrize("is_reported", [True, False])
@pytest.mark.parametrize("renamed", [("skills", "Skills"), (WRITER, "skills/Article-Writer.yaml")])
async def test_a_rename_in_case_with_a_tab_open(disk, newsroom, renamed, is_reported):
    async with editor(newsroom, before=disk) as e:
        e.replace(WRITER, "readFile", "readFiles")
        await e.shows({WRITER: INVALID})
        rename(*renamed), write("bad.yaml", BAD)
        if is_reported:
            e.changed_on_disk(*renamed, "bad.yaml")
        await e.shows({WRITER: INVALID, "bad.yaml": INVALID})
        found = await e.client.workspace_symbol_async(lsp.WorkspaceSymbolParams("fact-checker"))
        assert len(found) == 1
        e.replace(WRITER, "readFiles", "readFile")
        await e.shows({"bad.yaml": INVALID})
        e.replace(WRITER, "readFile", "readFiles")
        await e.shows({WRITER: INVALID, "bad.yaml": INVALID})
        e.close(WRITER)
        await e.shows({"bad.yaml": INVALID})


@on("case")
def test_a_report_is_not_written_over_its_run(disk):
    before = read("runs/typhoon-brief.yaml")
    result = run("preflight", "runs/typhoon-brief.yaml", "--report", "RUNS/Typhoon-Brief.yaml")
    assert result.status == 2 and read("runs/typhoon-brief.yaml") == before


@on("case")
def test_a_remembered_listing_is_not_trusted_after_a_rename(disk, newsroom):
    os.utime(".", (0, 0))
    assert real_path("SKILLS") == str(newsroom / "skills")
    rename("skills", "Skills")
    assert real_path("SKILLS") == str(newsroom / "Skills")


def test_a_junction_is_not_searched(newsroom, monkeypatch):
    """Windows lists one as a folder, with a tag. Here a copy bears that tag."""
    shutil.copytree("skills", "again")
    monkeypatch.setattr(shares, "HAS_SHARES", True)
    assert "again/fact-checker.yaml duplicate-object" in findings()
    mark_as_junction(monkeypatch, "again")
    assert findings() == []


@strict_disk
@pytest.mark.parametrize(("one", "other"), [("a.yaml", "A.YAML"), (COMPOSED, DECOMPOSED)])
@pytest.mark.parametrize("make", [os.link, lambda one, other: write(other, read(one))])
def test_names_that_the_disk_tells_apart_stay_apart(newsroom, one, other, make):
    write(one, skill("twin")), Path(other).parent.mkdir(exist_ok=True)
    assert real_path(other) == str(newsroom / other)
    make(one, other)
    assert sorted(findings(one, other)) == sorted(f"{n} duplicate-object" for n in (one, other))


@on("case")
def test_hard_links_are_two_files(disk):
    write("a.yaml", skill("twin")), os.link("a.yaml", "b.yaml")
    assert findings("A.yaml", "B.yaml") == ["a.yaml duplicate-object", "b.yaml duplicate-object"]
