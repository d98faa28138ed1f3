"""Skills become Adapters and Trusts."""

import hashlib
import os

import pytest

from tests.commands import (
    edit,
    findings,
    needs_links,
    read,
    run,
    skill,
    tree,
    write,
)
from tests.importing.imported import effects, imported, objects, skill_md

PATH = "skills/folder-name/SKILL.md"
PLAIN = skill_md("grill-me", "allowed-tools: Read, WebFetch\n")


def test_a_skill_gives_an_adapter_and_an_unknown_trust():
    write(PATH, PLAIN)
    result = imported("skills")
    assert "Adapter/grill-me  adapters/grill-me.yaml" in result.out and "To review" in result.out
    adapter, trust = objects("Adapter")["grill-me"], objects("Trust")["grill-me-trust"]
    assert adapter["spec"]["source"] == {"type": "skillMd", "path": PATH}
    assert adapter["spec"]["capabilities"] == ["local/grillMe"]
    assert "ImportNeedsReview" in [c["type"] for c in adapter["status"]["conditions"]]
    assert trust["spec"]["level"] == "unknown"
    digest = hashlib.sha256(PLAIN.encode()).hexdigest()
    assert trust["metadata"]["annotations"] == {"huoban-lsp/source-hash": f"sha256:{digest}"}


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + PLAIN,
        PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        PLAIN.encode("utf-16"),
        (PLAIN + "中文").encode("gbk"),
        "\n\n" + PLAIN,
        PLAIN.replace("---\n\n", "\n"),
        PLAIN.replace(": ", "："),
        skill_md("Grill Me", "description: Use when: asked [twice\nallowed-tools: Read WebFetch\n"),
        skill_md(
            "'grill_me' # c", "description: a: b\nallowed-tools:\n- Read\n\n- WebFetch\nx: y\n"
        ),
        skill_md("grillMe", "description: `a` b\n\tc\nallowed_tools: [Read,\n  'WebFetch']\n"),
        skill_md("grill-me", "allowed-tools: >-\n  Read\n  WebFetch(domain:example.com)\nx: [\n"),
    ],
)
def test_untidy_files_give_the_same_adapter(content):
    write(PATH, content)
    imported(PATH)
    assert effects("grill-me") == {"readFile", "networkAccess"}


@pytest.mark.parametrize(
    ("folder", "content", "name", "capability"),
    [
        ("no-front-matter", "# Title\n", "no-front-matter", "noFrontMatter"),
        ("review", skill_md("代码审查"), "review", "review"),
        ("审查", skill_md("代码审查"), "dai-ma-shen-cha", "daiMaShenCha"),
        ("🙂", skill_md("🙂"), "skill", "skill"),
        ("a", skill_md("3D model"), "3d-model", "use3dModel"),
        ("a", skill_md("'../../b: #c'"), "b-c", "bC"),
        ("a", skill_md("'true'"), "true", "true"),
        ("a", skill_md("[b]"), "a", "a"),
        ("a", skill_md("todo-fill-in"), "a", "a"),
        ("a", skill_md("b" * 300), "b" * 60, "b" * 60),
        ("{{ a }} #b", "text", "a-b", "aB"),
    ],
)
def test_names(folder, content, name, capability):
    write(f"skills/{folder}/SKILL.md", content)
    imported("skills")
    assert objects("Adapter")[name]["spec"]["capabilities"] == [f"local/{capability}"]


def test_clashing_names_and_files_are_left_alone():
    write("own.yaml", skill("review")), write("adapters/team-review.yaml", "kind: Other\n")
    for folder in ("review", "team/skills/review", "team/x/skills/review", "x/review"):
        write(f"{folder}/SKILL.md", skill_md("review"))
    imported(".")
    assert set(objects("Adapter")) == {"review-2", "review-3", "team-review", "x-review"}


def test_a_source_that_fails_is_named_and_the_others_go_on():
    write("skills/a/SKILL.md", " \n"), write("skills/b/SKILL.md", "text"), write("notes.txt", "a")
    write("nothing/README.md", "a")
    result = imported("skills", "gone", "notes.txt", "nothing", status=2)
    causes = [
        "a/SKILL.md: It is empty",
        "gone: ",
        "notes.txt: It is not",
        "nothing: It holds",
    ]
    assert all(cause in result.err for cause in causes) and list(objects("Adapter")) == ["b"]


def test_objects_go_where_the_project_keeps_their_kind(newsroom):
    os.rename("trust", "reviews"), write(PATH, PLAIN)
    before = tree()
    assert "1 source was imported before" in imported(".", "--capability", "a.b/c").out
    assert {p.as_posix() for p in tree().keys() - before.keys()} == {
        "adapters/grill-me.yaml",
        "reviews/grill-me-trust.yaml",
    }
    assert objects("Adapter")["grill-me"]["spec"]["capabilities"] == ["a.b/c"]


def test_paths_start_at_the_root_wherever_the_command_runs(monkeypatch, project):
    write("huoban-lsp.toml", ""), write(PATH, PLAIN)
    monkeypatch.chdir("skills")
    assert run("import", "folder-name", "--out-dir", "../new/place").status == 0
    monkeypatch.chdir(project)
    assert f"path: {PATH}" in read("new/place/grill-me.yaml") and findings() == []


@pytest.mark.parametrize("out", ["../elsewhere", "ignored"])
def test_an_out_dir_that_the_project_does_not_read_is_not_filled_twice(out):
    write(PATH, PLAIN), write(".gitignore", "ignored\n")
    for _turn in range(2):
        assert run("import", "skills", "--out-dir", out).status == 0
    assert len(os.listdir(out)) == 2 and findings(out) == []


def test_a_default_folder_that_is_never_checked_is_refused():
    write(PATH, PLAIN), write(".gitignore", "trust/\n")
    assert "would never be checked" in imported("skills", status=2).err and not objects("Adapter")


@pytest.mark.parametrize("lost", ["adapters/grill-me.yaml", "trust/grill-me-trust.yaml"])
def test_a_deleted_half_is_made_again(lost):
    write(PATH, PLAIN), imported("skills")
    whole = tree()
    os.remove(lost), imported("skills")
    assert tree() == whole


def test_a_review_of_something_else_does_not_pass_to_a_newcomer():
    write(PATH, PLAIN), imported("skills")
    os.remove("adapters/grill-me.yaml"), write("other/SKILL.md", PLAIN), run("import", "other")
    assert list(objects("Adapter")) == ["other-grill-me"]


def test_a_broken_adapter_is_not_made_a_second_time():
    write(PATH, PLAIN), imported("skills")
    edit("adapters/grill-me.yaml", f"    path: {PATH}", f"    path: '{PATH}")
    before = tree()
    run("import", "skills")
    assert tree() == before


def test_ignored_files_are_named_but_not_imported_unless_asked_for():
    write(PATH, PLAIN), write("private/a/SKILL.md", "a"), write(".gitignore", "private/\n")
    write("node_modules/b/SKILL.md", "b")
    assert "private/a/SKILL.md: Git ignores it" in imported(".").err
    assert list(objects("Adapter")) == ["grill-me"]
    imported("private")
    assert list(objects("Adapter")) == ["a", "grill-me"]


@needs_links
def test_links_are_followed_once_and_never_to_other_kinds_of_file(tmp_path):
    write(PATH, PLAIN), write("../outside/SKILL.md", "a"), write("../key", "hunter2")
    links = {"again": "folder-name", "loop": ".", "up": "..", "outside": tmp_path / "outside"}
    for name, target in (links | {"AGENTS.md": tmp_path / "key"}).items():
        os.symlink(target, f"skills/{name}")
    assert "AGENTS.md: It is not a Markdown" in imported("skills", status=2).err
    paths = [adapter["spec"]["source"]["path"] for adapter in objects("Adapter").values()]
    assert paths == [PATH, "skills/outside/SKILL.md"] and not objects("Profile")


def test_diff_shows_what_would_be_written():
    write(PATH, PLAIN)
    before, result = tree(), run("import", "skills", "--diff")
    assert result.status == 1 and tree() == before and "Would make 1 Adapter" in result.err
    imported("skills")
    added = [line[1:] for line in result.out.splitlines(True) if line[0] == "+" != line[1]]
    assert "".join(added) == read("adapters/grill-me.yaml") + read("trust/grill-me-trust.yaml")
    assert run("import", "skills", "--diff")[:2] == (0, b"")


@pytest.mark.parametrize(
    "options", [["--capability", "nope"], ["--tool", "a"], ["--out", "a.yaml"], ["--out-dir", PATH]]
)
def test_options_that_cannot_be_met(options):
    write(PATH, PLAIN)
    assert imported(PATH, *options, status=2).err and not objects("Adapter")
