"""`Kind/name` in the place of a file, and the current folder in the place of none."""

import shutil

import pytest

from tests.commands import edit, findings, read, run, skill, tree, write
from tests.harness import head

AT = ["--at", "2026-07-22T09:00:00Z"]
INPUT = ["--input", "线索=text:x", "--bind", "译者=skill:house-translator"]
FLOW = head("Flow", "f") + "spec: {stages: [{id: a, requires: {capability: a.b/c, role: r}}]}\n"


def a_run(name):
    return head("Run", name) + "spec: {flowRef: {name: f}, bindings: {r: {skillRef: s}}}\n"


@pytest.fixture
def three_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("flow.yaml", FLOW), write("skill.yaml", skill("s", "a.b/c"))
    write("runs.yaml", "---\n".join(map(a_run, "abc")))


def locked():
    return ["snapshot" in text for text in read("runs.yaml").split("---")]


@pytest.mark.parametrize(
    ("command", "name", "path", "more"),
    [
        ("check", "Run/harbour-feature", "runs/harbour-feature.yaml", []),
        ("preflight", "Run/harbour-feature", "runs/harbour-feature.yaml", AT),
        ("lock", "run/harbour-feature", "runs/harbour-feature.yaml", ["--check"]),
        ("migrate", "Run/typhoon-brief", "runs/typhoon-brief.yaml", ["--diff"]),
        ("graph", "Flow/news-brief", "flows/news-brief.yaml", []),
        ("print", "Flow/news-brief", "flows/news-brief.yaml", INPUT),
        ("explain", "Flow/news-brief", "flows/news-brief.yaml", []),
    ],
)
def test_a_name_gives_what_its_file_gives(newsroom, monkeypatch, command, name, path, more):
    edit("runs/harbour-feature.yaml", "the night shift", "the day shift")
    write("other.yaml", skill("other", "a.b/c") + "  mistake: 1\n")
    monkeypatch.chdir("inputs")
    by_name = run(command, name, *more)
    assert by_name.status != 2 and by_name.raw + by_name.err.encode()
    assert by_name == run(command, f"../{path}", *more)


def test_only_the_named_runs_of_a_file_are_locked(three_runs):
    assert run("lock", "Run/b").status == 0 and locked() == [False, True, False]
    assert run("lock", "Run/b", "Run/c").status == 0 and locked() == [False, True, True]
    assert run("lock", "Run/b", "runs.yaml").status == 0 and locked() == [True] * 3


def test_lock_and_preflight_default_to_the_current_folder(three_runs):
    assert run("lock").status == 0 and locked() == [True] * 3
    assert run("preflight", *AT) == run("preflight", ".", *AT)
    assert run("preflight").out.count("Run/") == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["lock", "Run/aa"], "no file or object `Run/aa` here. Did you mean `Run/a`?"),
        (["lock", "Flow/f"], "takes a Run, not `Flow/f`"),
        (["lock", "Run/a", "Flow/f"], "takes a Run, not `Flow/f`"),
        (["check", "Run/a.yaml"], "Run/a.yaml"),
    ],
)
def test_a_wrong_name_is_refused(three_runs, arguments, message):
    before, result = tree(), run(*arguments)
    assert result.status == 2 and message in result.err and tree() == before


def test_a_path_comes_before_a_name(three_runs):
    write("Run/a/own.yaml", skill("t") + "  mistake: 1\n")
    assert findings("Run/a") == ["Run/a/own.yaml unknown-field"]


def test_a_name_that_is_defined_twice_is_checked_but_not_locked(three_runs):
    write("copy.yaml", a_run("a"))
    assert "more than once, in `copy.yaml`, `runs.yaml`" in run("lock", "Run/a").err
    assert run("check", "Run/a").status == 1


def test_a_broken_file_that_may_hold_the_object_is_named(three_runs):
    write("d.yaml", a_run("d").replace("kind: Run", "kind: Rnu"))
    assert "It may be in `d.yaml`" in run("lock", "Run/d").err


def test_projects_below_are_searched_after_the_current_one(newsroom, monkeypatch):
    monkeypatch.chdir("..")
    assert run("lock", "--check", "Run/harbour-feature").status == 0
    shutil.copytree("newsroom", "copy")
    assert "more than once" in run("graph", "Flow/news-brief").err
    write("own.yaml", FLOW.replace("name: f", "name: news-brief"))
    assert "a.b/c" in run("graph", "Flow/news-brief").out


def test_a_borrowed_object_is_read_but_not_edited(three_runs, monkeypatch):
    write("shared/all.yaml", FLOW + "---\n" + a_run("a"))
    write("own/huoban-lsp.toml", 'registry-paths = ["../shared"]\n')
    write("own/skill.yaml", skill("mine", "a.b/c"))
    monkeypatch.chdir("own")
    assert "skillRef: mine" in run("print", "Flow/f").out
    assert "borrowed from `../shared/all.yaml`" in run("lock", "Run/a").err


@pytest.mark.parametrize("command", ["print", "graph", "lock", "preflight", "check"])
def test_a_name_without_its_kind_is_told_what_to_write(newsroom, command):
    result = run(command, "news-brief")
    assert result.status == 2 and "For an object, write `Kind/name`." in result.err
