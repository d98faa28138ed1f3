"""Moving a file or a folder updates the paths that name it."""

import os

import pytest

from huoban_lsp.cli.load import load, rewrite
from huoban_lsp.ide.navigation import references
from huoban_lsp.workspace.move_edits import before_moves
from tests.commands import edit, findings, needs_links, read, run, write
from tests.harness import RUN, head

ADAPTER, SKILL = "adapters/plain-translator.yaml", "adapters/plain-translator/SKILL.md"


def move(old, new):
    """Returns what could not be updated."""
    changes, left = before_moves(load(["."]), {os.path.realpath(old): os.path.realpath(new)})
    for change in changes:
        rewrite(change)
    os.renames(old, new)
    return left


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (SKILL, "技能/a: b #c.md"),
        ("adapters/plain-translator", "adapters/other"),
        ("adapters", "deep/er"),
        ("inputs/harbour-interview.md", "interview.md"),
        ("profiles", "context"),
        ("skills", "providers"),
    ],
)
def test_the_project_is_as_right_as_before(newsroom, old, new):
    assert move(old, new) == [] and findings() == []
    assert run("lock", "--check", RUN).status == 0


def test_a_project_whose_files_all_move_into_a_subfolder_is_not_edited(newsroom):
    write("huoban-lsp.toml", "registry-paths = ['skills']\n")
    write("more.yaml", registry(".", "not-yet/"))
    moves = {str(newsroom / name): str(newsroom / "sub" / name) for name in os.listdir()}
    assert before_moves(load(["."]), moves) == ([], [])


def test_paths_follow_a_settings_file_that_moves_up():
    write("a/huoban-lsp.toml", ""), write("a/own/x", ""), write("a/r.yaml", registry("own"))
    move("a/huoban-lsp.toml", "huoban-lsp.toml")
    assert read("a/r.yaml") == registry("a/own")


def test_a_move_says_whose_evidence_turns_stale(newsroom):
    run("preflight", RUN, "--report", "report.yaml", "--out", RUN)
    assert move("profiles", "context") == []
    [left] = move("inputs/harbour-interview.md", "interview.md")
    assert "`Run/harbour-feature`" in left and "Run Preflight again" in left
    assert findings() == [f"{RUN} stale-preflight"]
    assert move("interview.md", "again.md") == []


def test_a_move_names_a_file_whose_digests_it_cannot_carry(newsroom):
    write("x.yaml", read(RUN).replace("name: harbour-feature", "name: x") + "<<<<<<< HEAD\n")
    assert "`x.yaml` cannot be read" in str(move("inputs/harbour-interview.md", "interview.md"))


def test_only_whole_names_match_and_spelling_is_kept(newsroom):
    write(ADAPTER, read(ADAPTER).replace(f"path: {SKILL}", f'path: "./{SKILL}" # here'))
    write("adapters/plain/notes.md", ""), move("adapters/plain", "adapters/simple")
    move("adapters/plain-translator", "x")
    assert read(ADAPTER).count('path: "./x/SKILL.md" # here') == 2
    assert "path: x/SKILL.md" in read("trust/reviews.yaml")


def test_a_digest_that_was_wrong_stays_wrong(newsroom):
    edit(RUN, "inputBindingHash: sha256:", "inputBindingHash: sha256:" + "0" * 64 + " # ")
    before = findings()
    move("inputs/harbour-interview.md", "interview.md")
    assert findings() == before != [] and "path: interview.md" in read(RUN)


def test_a_finished_run_stays_as_it_is(newsroom):
    before = read("runs/ferry-timetable.yaml")
    move("inputs", "material")
    assert read("runs/ferry-timetable.yaml") == before and "inputs/" in before


def test_an_imported_profile_follows_its_source():
    write("AGENTS.md", "one"), run("import", "AGENTS.md"), move("AGENTS.md", "docs/AGENTS.md")
    assert "Made nothing" in run("import", "docs").out
    write("docs/AGENTS.md", "two")
    assert findings() == ["profiles/agents-profile.yaml source-changed"]


def registry(*paths):
    sources = ", ".join(f"{{type: local, path: {path}}}" for path in paths)
    return f"{head('Registry', 'r')}spec: {{sources: [{sources}]}}\n"


def test_a_project_that_moves_keeps_its_own_paths_and_mends_the_others():
    write("a/huoban-lsp.toml", "registry-paths = ['../shared', 'own'] # ours\n")
    write("a/r.yaml", registry("own/", "../shared/")), write("a/own/x", ""), write("shared/x", "")
    move("a", "b/c")
    assert read("b/c/r.yaml") == registry("own/", "../../shared/")
    assert read("b/c/huoban-lsp.toml") == """registry-paths = ["../../shared", 'own'] # ours\n"""


@needs_links
def test_a_path_through_a_link():
    write("real/a/x", ""), os.symlink("real", "link"), write("r.yaml", registry("link/a"))
    move("real/a", "real/b")
    assert read("r.yaml") == registry("link/b")


def test_what_cannot_be_edited_is_named_and_the_rest_goes_on():
    shared = registry("*p").replace("{name: r}", "{name: q, labels: {note: &p a}}")
    write("a/x", ""), write("q.yaml", shared), write("r.yaml", registry("&p a", "*p"))
    [left] = move("a", "b")
    assert "Registry/q" in left and read("q.yaml") == shared
    assert read("r.yaml") == registry("&p b", "*p")


def test_paths_have_references(newsroom):
    edit("trust/reviews.yaml", SKILL, f"./{SKILL}")
    [scope] = load(["."]).scopes.values()
    [adapter] = scope.project.objects("Adapter", "plain-translator")
    places = references(scope.project, adapter, read(ADAPTER).index(SKILL), with_definitions=False)
    assert [place.document.kind for place in places] == ["Adapter", "Adapter", "Trust"]
