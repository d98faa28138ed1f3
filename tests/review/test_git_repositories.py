"""`diff` reads a revision as Git does, in every kind of repository, and starts only Git."""

import hashlib
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.commands import edit, findings, needs_links, not_on_windows, read, run, skill, write
from tests.lsp import editor
from tests.real_git import skip_before
from tests.review.history import changes, commit, git, needs_git, refusal, start
from tests.server.test_explorer import rows

pytestmark = needs_git
needs_scripts = not_on_windows("the marker programs are shell scripts")

CHAT = "adapters/desk-chat.yaml"
SOURCE = "adapters/plain-translator/SKILL.md"
NOTES = "adapters/plain-translator/notes.txt"


@pytest.fixture(autouse=True)
def no_settings_of_this_machine(newsroom, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")


def widen(path=CHAT):
    edit(path, "sendMessage]", "sendMessage, spendMoney]")


def is_widened(*arguments):
    """Whether there is a change at all, which must then be that of `widen`."""
    found = changes(*arguments)
    assert not found or any(
        change["risk"] and "spendMoney" in change["message"] for change in found
    )
    return bool(found)


def clone(*options):
    git("config", "uploadpack.allowFilter", "true")
    git("clone", "--quiet", "--no-local", *options, ".", "../clone")
    os.chdir("../clone")


@pytest.mark.parametrize("refs", ["files", "reftable"])
def test_each_name_means_the_commit_that_git_says(refs, monkeypatch):
    if refs == "reftable":
        skip_before(2, 45)
    monkeypatch.setenv("GIT_DEFAULT_REF_FORMAT", refs)
    start()
    assert os.path.exists(".git/reftable") == (refs == "reftable")
    before = git("rev-parse", "HEAD")
    git("tag", "v1"), git("branch", "base"), git("update-ref", "refs/heads/-x", before)
    git("fetch", "--quiet", ".", "base"), git("branch", "--set-upstream-to", "base")
    widen(), git("commit", "--quiet", "--all", "--message", "Spend.. more")
    # The reflogs of HEAD and of the branch now differ.
    git("switch", "--quiet", "--create", "other"), git("switch", "--quiet", "main")
    names = ["v1", "@{1}", "HEAD@{1}", "main@{1}", "@{u}", "@{-1}", "FETCH_HEAD", ":/A step"]
    for name in [*names, ":/Spend..", "HEAD^{/A s..p}", "main@{now}"]:
        assert is_widened(name) == (git("rev-parse", name) == before), name
    assert is_widened("--", "-x")
    git("worktree", "add", "--quiet", "--detach", "../linked", "v1")
    os.chdir("../linked")
    assert not is_widened()
    widen()
    assert is_widened() and not is_widened("main")


def test_a_name_is_never_an_option_or_two_names():
    start()
    for name in "--all", "--output=made", "-h", "^HEAD", "HEAD\nHEAD", "HEAD HEAD", "HEAD^{tree}":
        assert "knows no revision" in refusal("--", name)
    assert "no upstream" in refusal("@{u}") and not os.path.exists("made")


def test_three_dots_mean_the_merge_base():
    start(), git("switch", "--quiet", "--create", "topic"), commit()
    git("switch", "--quiet", "main"), write("new.yaml", skill("only-on-main")), commit()
    git("switch", "--quiet", "topic")
    assert changes("main") and changes("main...topic") == []
    widen()
    assert changes("main...topic") == changes("main...HEAD") == []
    assert is_widened("main...") and changes("main...") == changes()
    assert [c["subject"] for c in changes("topic...main")] == ["Skill/only-on-main"]
    assert [c["change"] for c in changes("main..topic")] == ["removed"]
    assert "knows no revision `nowhere`" in refusal("nowhere...topic")
    git("checkout", "--quiet", "--orphan", "apart"), commit()
    assert "no commit in common" in refusal("main...")


def test_two_revisions_give_what_the_later_one_would_if_checked_out():
    write(".gitignore", "*.txt\n"), write(NOTES, "Old."), start()
    git("add", "--force", NOTES), commit(), git("switch", "--quiet", "--create", "topic")
    widen(), os.remove(NOTES), os.rename("inputs", "notes")
    for name in "runs/harbour-feature.yaml", "skills/source-archiver.yaml":
        edit(name, "path: inputs", "path: notes")
    write("notes/harbour-interview.md", "Other."), run("lock", "runs"), commit()
    edit("huoban-lsp.toml", "#", 'exclude = ["policies"]\n#'), commit()
    expected = changes("main")
    assert {c["change"] for c in expected} == {"changed", "hidden"} and "notes.txt" in str(expected)
    git("switch", "--quiet", "main"), edit("skills/fact-checker.yaml", "3600", "9")
    assert changes("main...topic") == expected
    git("rm", "--quiet", "-r", "--force", "."), write(NOTES, "Old."), write(".gitignore", "*.txt")
    assert changes("main...topic") == expected


def test_a_shallow_clone_with_no_merge_base_says_what_to_fetch():
    start(), git("branch", "base"), commit(), clone("--depth", "1", "--no-single-branch")
    assert "shallow clone" in refusal("origin/base...HEAD")


def test_the_variables_of_a_hook_lead_to_no_other_repository(newsroom, monkeypatch):
    shutil.copytree(newsroom, "../other"), widen(f"../other/{CHAT}"), start("../other")
    start(), widen()
    other = newsroom.parent / "other"
    for name, path in [
        ("GIT_DIR", ".git"),
        ("GIT_COMMON_DIR", ".git"),
        ("GIT_WORK_TREE", ""),
        ("GIT_INDEX_FILE", ".git/index"),
        ("GIT_OBJECT_DIRECTORY", ".git/objects"),
    ]:
        monkeypatch.setenv(name, str(other / path))
    assert is_widened()


def test_a_broken_repository_is_not_taken_for_the_one_around_it():
    start(".."), os.mkdir(".git")
    assert "not a git repository" in refusal()


def test_a_sparse_index():
    skip_before(2, 34)
    write("../elsewhere/notes.md", "Not Huoban's."), start("..")
    git("sparse-checkout", "set", "--cone", "--sparse-index", "newsroom", cwd="..")
    write("new.txt", "")
    assert not is_widened()
    widen()
    assert is_widened()
    git("sparse-checkout", "set", "newsroom/adapters", "newsroom/flows", cwd="..")
    assert not os.path.exists("runs") and is_widened()
    assert [c["affects"] for c in changes()] == [["Run/harbour-feature"]]


def test_a_change_that_a_sparse_checkout_leaves_out_is_seen():
    start(), widen(), write(NOTES, "New."), commit()
    expected = changes("HEAD~1")
    git("sparse-checkout", "set", "flows")
    assert not os.path.exists("adapters") and changes() == []
    assert len(expected) == 2 and changes("HEAD~1") == expected


def test_a_split_index_and_a_submodule_that_moves_and_goes(newsroom):
    write("../library/chat.yaml", read(CHAT)), os.remove(CHAT), start("../library"), start()
    git("submodule", "--quiet", "add", "--name", "shelf", newsroom.parent / "library", "library")
    commit(), git("update-index", "--split-index")
    assert not is_widened()
    git("mv", "library", "moved")
    assert not any(change["risk"] for change in changes())
    widen("moved/chat.yaml")
    assert is_widened()
    git("rm", "--quiet", "--force", "moved")
    assert ("Adapter/desk-chat", "removed") in [(c["subject"], c["change"]) for c in changes()]


@pytest.mark.parametrize(
    ("attributes", "text"),
    [
        ("working-tree-encoding=UTF-16", "稿件\n"),
        ("working-tree-encoding=UTF-16LE-BOM text eol=crlf", "稿件\n"),
        ("working-tree-encoding=GBK", "稿件\n"),
        ("text eol=crlf", "One\nTwo\n"),
        ("ident", "$Id$\n"),
    ],
)
def test_what_a_checkout_converts_is_no_change(attributes, text):
    write(NOTES, text), start()
    write(".git/info/attributes", f"notes.txt {attributes}\n")
    os.remove(NOTES), git("checkout", "--", NOTES)
    converted = Path(NOTES).read_bytes()
    assert converted != text.encode() and changes() == []
    write(NOTES, converted + converted)
    assert any(change["risk"] for change in changes())


def test_documents_and_settings_in_utf_16():
    start(), write(".gitattributes", "*.yaml working-tree-encoding=UTF-16\n")
    write(".git/info/attributes", "*.toml working-tree-encoding=UTF-16\n")
    git("add", ".gitattributes"), git("commit", "--quiet", "--message", "Encode")
    os.remove(CHAT), os.remove("huoban-lsp.toml"), git("checkout", "--", CHAT, "huoban-lsp.toml")
    assert b"\0" in Path(CHAT).read_bytes() and changes() == []


def test_a_large_file_in_the_place_of_its_pointer():
    digest = hashlib.sha256(b"Large").hexdigest()
    write(NOTES, f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize 5\n")
    write(".gitattributes", "notes.txt filter=lfs\n"), start(), write(NOTES, "Large")
    assert changes() == []
    write(NOTES, "Other")
    assert any(change["risk"] for change in changes())


def test_a_file_that_a_filter_hides_is_not_passed_over():
    text = read(CHAT)
    write(".gitattributes", "desk-chat.yaml filter=crypt\n"), write(CHAT, b"\0CIPHER"), start()
    write(CHAT, "password: not Huoban's\n")
    assert changes() == []
    write(CHAT, text)
    assert "through a filter" in refusal()
    os.remove(CHAT)
    assert "through a filter" in refusal()


@not_on_windows("the filter is a Unix program")
def test_a_filtered_file_is_unchanged_until_it_is_edited():
    (
        write(".gitattributes", "notes.txt filter=hide\ndesk-chat.yaml filter=hide\n"),
        write(NOTES, "a"),
    )
    git("init", "--quiet"), git("config", "filter.hide.clean", "tr a-y b-z"), commit()
    assert git("show", f"HEAD:{NOTES}") == "b" and changes() == []
    write(NOTES, "c")
    assert [c["risk"] for c in changes()] == [True]


@not_on_windows("files have no permission to execute")
@pytest.mark.parametrize("file_mode", ["true", "false"])
def test_a_script_that_becomes_executable(file_mode):
    write(NOTES, "true"), start(), git("config", "core.fileMode", file_mode)
    os.chmod(NOTES, 0o755)
    assert bool(changes()) == bool(git("status", "--short"))
    git("update-index", "--chmod=+x", NOTES)
    assert ["permission to execute" in c["message"] for c in changes()] == [True]


@needs_links
def test_a_link_that_is_a_plain_file_still_leads_somewhere():
    write("../library/chat.yaml", read(CHAT)), os.remove(CHAT)
    os.symlink("../../library/chat.yaml", CHAT)
    os.renames("adapters/plain-translator", "../library/plain")
    os.symlink("../../library/plain", "adapters/plain-translator")
    start(".."), os.chdir(".."), git("config", "core.symlinks", "false")
    os.remove(f"newsroom/{CHAT}"), os.remove("newsroom/adapters/plain-translator")
    git("checkout", "."), os.chdir("newsroom")
    assert not os.path.islink(CHAT) and changes() == []
    widen("../library/chat.yaml"), write("../library/plain/SKILL.md", "Other.")
    assert [c["subject"] for c in changes()] == ["Adapter/desk-chat", "Adapter/plain-translator"]


@needs_links
def test_links_that_are_checked_out_as_plain_files():
    os.symlink("SKILL.md", NOTES), os.symlink("../adapters/desk-chat.yaml", "skills/link.yaml")
    start(), clone("--config", "core.symlinks=false")
    assert read(NOTES) == "SKILL.md" and changes() == []
    write(NOTES, "../../inputs")
    assert any(change["risk"] for change in changes())


def marker(path):
    """A program that only notes that it was started."""
    log = Path("../started").resolve()
    write(path, f"#!/bin/sh\necho \"$0\" >> '{log}'\nexit 1\n"), os.chmod(path, 0o755)
    return str(Path(path).resolve())


def started():
    log = Path("../started")
    return {Path(line).name for line in read(log).splitlines()} if log.exists() else set()


def as_a_user_would(*arguments):
    environment = {name: value for name, value in os.environ.items() if name != "GIT_NO_LAZY_FETCH"}
    subprocess.run(["git", *arguments], capture_output=True, env=environment)


@needs_scripts
def test_no_program_that_the_repository_names_is_started():
    write(".gitattributes", "* filter=x diff=x\n"), start(), git("branch", "base"), commit()
    keys = ["core.fsmonitor", "core.pager", "pager.cat-file", "core.askPass", "core.sshCommand"]
    keys += ["filter.x.clean", "filter.x.smudge", "diff.x.textconv", "diff.external", "gpg.program"]
    for key in [*keys, "core.alternateRefsCommand", "credential.helper"]:
        git("config", key, marker(f"../programs/{key}"))
    for command in "cat-file", "rev-parse", "ls-files", "check-attr", "merge-base":
        git("config", f"alias.{command}", "!" + marker(f"../programs/{command}"))
    for hook in "post-index-change", "reference-transaction", "post-checkout", "pre-auto-gc":
        marker(f".git/hooks/{hook}")
    widen(), write(SOURCE, "Other."), os.remove("skills/fact-checker.yaml")
    assert is_widened("base...") and findings() and started() == set()
    as_a_user_would("diff")
    assert {"core.fsmonitor", "filter.x.clean"} <= started()


@needs_scripts
@pytest.mark.parametrize("knows_the_variable", [True, False])
def test_a_partial_clone_fetches_nothing(knows_the_variable, monkeypatch):
    start(), widen(), commit(), commit(), clone("--filter=blob:none")
    git("config", "remote.origin.uploadpack", marker("../programs/fetch"))
    if not knows_the_variable:
        # As a Git from before May 2024 does.
        write(
            "../old/git", f"#!/bin/sh\nunset GIT_NO_LAZY_FETCH\nexec '{shutil.which('git')}' \"$@\""
        )
        os.chmod("../old/git", 0o755), monkeypatch.setenv("PATH", os.path.abspath("../old"), ":")
    assert changes() == changes("HEAD~1") == []
    assert "partial" in refusal("HEAD~2") and "knows no revision" in refusal("1" * 40)
    assert started() == set()
    as_a_user_would("show", f"HEAD~2:{CHAT}")
    assert started() == {"fetch"}


@needs_scripts
def test_git_is_never_taken_from_the_project(newsroom, monkeypatch):
    start(), widen(), marker("git"), marker("bin/git"), marker("../outside/git")
    os.mkdir("../to"), os.symlink(newsroom / "git", "../to/git")
    os.mkdir("from"), os.symlink(newsroom.parent / "outside/git", "from/git")
    folders = ["", ".", "bin", *(str(newsroom / name) for name in ("bin", "../to", "from"))]
    with monkeypatch.context() as patch:
        patch.setenv("PATH", os.pathsep.join(folders), os.pathsep)
        assert is_widened()
        patch.setenv("PATH", os.pathsep.join(folders))
        assert "Install Git" in refusal() and findings()
    assert started() == set()


@needs_scripts
@pytest.mark.parametrize("untrusted", [True, False])
async def test_the_editor_runs_git_only_in_a_trusted_workspace(newsroom, monkeypatch, untrusted):
    start(), widen()
    monkeypatch.setenv("PATH", os.path.dirname(marker("../outside/git")), os.pathsep)
    async with editor(newsroom, initialization_options={"untrusted": untrusted}) as e:
        [row] = await rows(e, "Changes since HEAD")
    assert ("trusted workspace" in row["label"]) == untrusted
    assert started() == (set() if untrusted else {"git"})
