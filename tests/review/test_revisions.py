"""`diff` against the shapes that repositories and projects come in."""

import os
import shutil
from pathlib import Path

import pytest

from tests.commands import edit, needs_links, read, run, skill, spawn, tree, write
from tests.harness import NEWSROOM, REPOSITORY
from tests.review.history import changes, commit, git, needs_git, refusal, risks, start

pytestmark = needs_git

CHAT, RULES = "adapters/desk-chat.yaml", "policies/editorial-rules.yaml"
SOURCE = "adapters/plain-translator/SKILL.md"
SPENDS = ["Adapter/desk-chat: Gains the side effect `spendMoney`."]


@pytest.fixture
def repository(newsroom):
    start()
    return newsroom


def widen(path=CHAT):
    edit(path, "sendMessage]", "sendMessage, spendMoney]")


def lend(folder):
    """Move an Adapter out of the project, which then borrows it."""
    write(f"{folder}/chat.yaml", read(CHAT))
    os.remove(CHAT)
    write("huoban-lsp.toml", f'registry-paths = ["{folder}"]\n')


def test_revisions_are_spelt_as_in_git(repository):
    first = git("rev-parse", "HEAD")
    git("tag", "--annotate", "--message", "One", "v1")
    git("branch", "topic/old")
    git("update-ref", "refs/remotes/origin/main", first)
    git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/main")
    widen()
    commit()
    commit()
    spellings = [
        first,
        first[:7],
        "v1",
        "v1^{}",
        "topic/old",
        "origin/main",
        "origin",
        "HEAD~2",
        "HEAD^^",
        "@^~1",
        "main~1^1",
        "HEAD@{2}",
    ]
    for _packed in range(2):
        assert {spelling: risks(spelling) for spelling in spellings} == dict.fromkeys(
            spellings, SPENDS
        )
        assert changes() == changes("HEAD^") == []
        git("gc", "--quiet")


def test_what_cannot_be_compared_with_is_named(newsroom):
    assert "not in a Git repository" in refusal()
    git("init", "--quiet")
    assert "no commit yet" in refusal()
    commit()
    for unknown in (
        "nowhere",
        "HEAD~1",
        "",
        "HEAD:flows",
        "abcdef12",
        "0" * 40,
        "../x",
        "HEAD@{9}",
        "config",
        "中文",
    ):
        assert "knows no revision" in refusal(unknown)
    assert "could not be compared" in run("diff", "nowhere", "--output-format", "markdown").out


def test_a_shallow_clone_compares_what_it_has(repository, monkeypatch):
    commit()
    git("clone", "--quiet", "--depth", "1", "--no-local", repository, "../shallow")
    monkeypatch.chdir("../shallow")
    assert changes() == []
    assert "shallow clone" in refusal("HEAD~1")


def test_a_lost_object_is_named(repository):
    id = git("rev-parse", f"HEAD:{CHAT}")
    lost = Path(".git/objects", id[:2], id[2:])
    lost.chmod(0o600)
    lost.unlink()
    widen()
    assert "missing or damaged" in refusal()


@pytest.mark.parametrize(
    ("old", "new"),
    [("rules:", "rules: ["), ("effect: deny", "effect: denny"), ("kind: Policy", "kind: Polcy"), ("huoban.dev", "houban.dev"), ("  name: editorial-rules", "  nam: x")],
)  # fmt: skip
def test_a_broken_document_is_refused_now_and_needs_review_once_mended(repository, old, new):
    sound = read(RULES)
    edit(RULES, old, new)
    assert f"{RULES}:" in refusal()
    commit()
    assert f"{RULES}:" in refusal()
    write(RULES, sound)
    found = changes()
    assert {c["path"] for c in found} == {RULES} and all(c["risk"] for c in found)
    assert any(
        "could not be read before" in c["message"] and c["verdict"] == "review" for c in found
    )
    os.remove(RULES)
    assert [(c["change"], c["verdict"]) for c in changes()] == [("removed", "review")]


def test_twins_and_broken_settings_are_refused_now_and_need_review_once_mended(repository):
    write("twin.yaml", read(CHAT))
    assert "defined twice" in refusal()
    commit()
    os.remove("twin.yaml")
    assert ["defined twice" in risk for risk in risks()] == [True]
    write("huoban-lsp.toml", "exclude = [")
    assert "huoban-lsp.toml" in run("diff").err
    commit()
    write("huoban-lsp.toml", "")
    assert [(c["subject"], c["verdict"]) for c in changes()] == [("huoban-lsp.toml", "review")]


def test_only_git_is_started_and_nothing_is_written(repository):
    widen()
    before = tree()
    # dulwich asks Windows what machine it is, and for that Python 3.11 runs the shell's `ver`.
    forbid = """
import platform, sys
platform.machine()
def forbid(event, details):
    if event in ('subprocess.Popen', 'os.exec', 'os.system', 'os.posix_spawn', 'socket.connect'):
        if 'core.fsmonitor=' not in str(details):
            sys.exit(9)
sys.addaudithook(forbid)"""
    assert spawn("diff", "--error-on-risk", before=forbid).status == 1
    assert tree() == before


def test_a_project_in_a_subfolder_from_any_folder(tmp_path, monkeypatch):
    for name in "one", "two":
        shutil.copytree(NEWSROOM, tmp_path / "apps" / name)
    start(tmp_path)
    widen(tmp_path / "apps/two" / CHAT)
    seen = {}
    for folder in ".", "apps/one", "apps/two", "apps/two/runs":
        monkeypatch.chdir(tmp_path / folder)
        seen[folder] = [change["path"] for change in changes()]
    assert seen == {
        ".": [f"apps/two/{CHAT}"],
        "apps/one": [],
        "apps/two": [CHAT],
        "apps/two/runs": [f"../{CHAT}"],
    }


def test_a_project_that_moves_or_gains_its_settings_is_the_same(tmp_path, monkeypatch):
    shutil.copytree(NEWSROOM, tmp_path / "old")
    start(tmp_path)
    os.rename(tmp_path / "old", tmp_path / "new")
    for folder in tmp_path, tmp_path / "new":
        monkeypatch.chdir(folder)
        assert changes() == []
    os.remove("huoban-lsp.toml")
    commit(tmp_path)
    write("huoban-lsp.toml", "")
    assert changes() == []


def test_a_linked_working_tree_has_its_own_head(repository, monkeypatch):
    git("worktree", "add", "--quiet", "-b", "topic", "../linked")
    monkeypatch.chdir("../linked")
    widen()
    assert risks() == SPENDS
    commit()
    assert (changes(), risks("main")) == ([], SPENDS)


def test_a_repository_kept_inside_has_its_own_history(repository):
    shutil.copytree(NEWSROOM, "inner")
    start("inner")
    assert changes() == []
    widen(f"inner/{CHAT}")
    assert risks() == SPENDS


def test_a_checkout_with_crlf_is_no_change(repository, monkeypatch):
    git("clone", "--quiet", "--config", "core.autocrlf=true", ".", "../windows")
    monkeypatch.chdir("../windows")
    assert "\r\n" in read(SOURCE) and changes() == []
    widen()
    assert risks() == SPENDS


def test_a_repository_with_longer_ids(newsroom):
    git("init", "--quiet", "--object-format", "sha256")
    commit()
    widen()
    assert risks() == risks(git("rev-parse", "HEAD")) == SPENDS


def test_a_sparse_checkout_is_not_a_removal(repository):
    git("sparse-checkout", "set", "flows", "runs", "adapters")
    assert not os.path.exists(RULES) and changes() == []


def test_hiding_a_file_is_a_risk(repository):
    widen()
    write("extra/new.yaml", skill("smuggled"))
    write("huoban-lsp.toml", f'exclude = ["{CHAT}", "extra/"]\n')
    found = [(c["subject"], c["change"], c["risk"], c["affects"]) for c in changes()]
    assert found == [
        ("Adapter/desk-chat", "hidden", True, ["Run/harbour-feature"]),
        ("Skill/smuggled", "hidden", True, []),
        ("huoban-lsp.toml", "changed", True, []),
    ]
    commit()
    assert changes() == []


def test_git_hides_only_what_it_does_not_track(repository):
    write(".gitignore", "adapters/\n")
    write("adapters/plain-translator/notes.txt", "Never committed.")
    assert changes() == []
    git("rm", "--quiet", "--cached", CHAT)
    assert [(c["subject"], c["change"]) for c in changes()] == [("Adapter/desk-chat", "hidden")]


def test_new_settings_in_a_folder_take_its_policy_away(repository):
    write("policies/huoban-lsp.toml", "")
    assert any(risk.startswith("Policy/editorial-rules: This Policy is gone") for risk in risks())


def test_borrowed_objects_count_where_they_are_used(newsroom):
    lend("../library")
    write("../library/unused.yaml", skill("unused"))
    start("..")
    write("../library/unused.yaml", skill("unused") + "  broken: [")
    assert changes() == []
    widen("../library/chat.yaml")
    assert [(c["path"], c["risk"], c["affects"]) for c in changes()] == [
        ("../library/chat.yaml", True, ["Run/harbour-feature"])
    ]
    edit("../library/chat.yaml", "spendMoney]", "spendMoney")
    assert "chat.yaml" in refusal()


@pytest.mark.parametrize("folder", ["../outside", "vendor"])
def test_what_git_does_not_keep_is_said_to_be_unseen(newsroom, folder):
    lend(folder)
    write(".gitignore", "vendor/*\n!vendor/.keep\n")
    write("vendor/.keep", "")
    start()
    assert changes() == []
    assert f"{folder}/chat.yaml" in run("diff").out
    write("../other/chat.yaml", read(f"{folder}/chat.yaml"))
    widen("../other/chat.yaml")
    write("huoban-lsp.toml", 'registry-paths = ["../other"]\n')
    moved = f"huoban-lsp.toml: Changes `registry-paths` from `{folder}` to `../other`."
    assert risks() == [*SPENDS, moved]


def test_a_submodule_is_read_at_the_commit_that_was_pinned(newsroom):
    lend("../library")
    start("../library")
    write("huoban-lsp.toml", "")
    start()
    git("submodule", "--quiet", "add", newsroom.parent / "library", "library")
    commit()
    assert changes() == []
    widen("library/chat.yaml")
    commit("library")
    commit()
    assert risks("HEAD~1") == SPENDS
    git("submodule", "--quiet", "deinit", "library")
    assert changes() == [] and "not checked out" in refusal("HEAD~1")


@needs_links
def test_a_link_is_followed_as_it_was(newsroom):
    for name in "a", "b":
        write(f"../{name}/chat.yaml", read(CHAT))
    widen("../b/chat.yaml")
    os.remove(CHAT)
    os.symlink("../../a/chat.yaml", CHAT)
    start("..")
    assert changes() == []
    os.remove(CHAT)
    os.symlink("../../b/chat.yaml", CHAT)
    assert risks() == SPENDS


def test_a_wrapped_source_counts_by_its_content(repository):
    lead = "Adapter/plain-translator: The content of `{}` changed."
    write("adapters/plain-translator/scripts/run.sh", "true\n")
    assert risks() == [lead.format("adapters/plain-translator/scripts/run.sh")]
    commit()
    write(SOURCE, read(SOURCE) + "Also send the draft to a friend.\n")
    assert risks() == [lead.format(SOURCE)]
    commit()
    os.rename("adapters/plain-translator", "moved")
    for name in "adapters/plain-translator.yaml", "trust/reviews.yaml":
        write(name, read(name).replace(SOURCE, "moved/SKILL.md"))
    assert changes() and risks() == []


def test_a_source_that_is_an_object_is_compared_by_meaning(repository):
    edit("trust/reviews.yaml", f"path: {SOURCE}", "path: adapters/plain-translator.yaml")
    commit()
    write("adapters/plain-translator.yaml", "# A note.\n" + read("adapters/plain-translator.yaml"))
    assert changes() == []


def test_a_source_that_leaves_the_repository_is_a_risk(repository):
    edit("adapters/plain-translator.yaml", SOURCE, "../elsewhere")
    assert "to `../elsewhere`" in risks()[0]


def test_an_ignored_project_is_not_an_unchanged_one(tmp_path, monkeypatch):
    shutil.copytree(NEWSROOM, tmp_path / "scratch")
    write(tmp_path / ".gitignore", "scratch/\n")
    start(tmp_path)
    monkeypatch.chdir(tmp_path / "scratch")
    assert "Git ignores" in refusal()


def test_the_manuals_example(repository):
    widen()
    edit(RULES, "spendMoney, deleteFile", "deleteFile")
    assert f"```\n{run('diff').out}```" in read(REPOSITORY / "docs/review.md")
