"""Which files are read is what Git says."""

import os
import random
import subprocess
from pathlib import Path

import pytest

from tests.cases import rounds
from tests.commands import findings, not_on_windows, run, skill, write
from tests.real_git import git, needs_any_git, skip_before

pytestmark = needs_any_git

ROUNDS = rounds(25, quick=8)
FOLDERS = ["", "runs/", "runs/old/", "a/", "a/runs/", "a/b/c/", "稿 件/", "Build/"]
NAMES = ["a.yaml", "b.yml", "B2.yaml", "x y.yaml", "#c.yaml", "!d.yaml", "稿.yaml", "[e].yaml"]
PARTS = [
    "*",
    "**",
    "runs",
    "a",
    "b",
    "old",
    "build",
    "稿*",
    "?",
    "[a-c]*",
    "[!a]*",
    "[a-Z]*",
    "[[:upper:]]*",
]
PARTS += [
    "*.yaml",
    "*.y?l",
    "a.yaml",
    "x\\ y.yaml",
    "\\#c.yaml",
    "\\!d.yaml",
    "\\[e].yaml",
    "a*",
    "[",
    "b\\",
]
IDIOMS = [
    ["*", "!*/", "!*.yaml"],
    ["runs/**", "!runs/a.yaml"],
    ["runs/**/"],
    ["/*", "!/a"],
    ["# a"],
]


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch):
    for name in ("HOME", "XDG_CONFIG_HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    (tmp_path / "repository").mkdir()
    monkeypatch.chdir(tmp_path / "repository")
    git("init")


def plant(*paths):
    """Each file has one mistake, so the findings tell which were read."""
    for path in paths:
        write(path, skill(f"s{os.fsencode(path).hex()}").replace("readFile", "x"))


def read_files(*paths):
    result = run("check", "--output-format", "json", *paths)
    return sorted({found["path"] for found in result.json}) if result.status == 1 else []


def kept(*options):
    listed = os.fsdecode(git("ls-files", "-z", "--cached", "--others", *options)).split("\0")
    return sorted(path for path in listed if path.endswith((".yaml", ".yml")))


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        ("gitdir:~/repository/", True),
        ("gitdir:./repository/", True),
        ("gitdir:repository/.git", True),
        ("gitdir/i:REPO*/", True),
        ("gitdir:~/other/", False),
        ("onbranch:topic/", True),
        ("onbranch:other", False),
        ("hasconfig:remote.*.url:https://example.com/**", True),
        ("hasconfig:remote.*.url:https://example.org/**", False),
    ],
)
@not_on_windows("under Wine, Git and the product spell the folders differently")
def test_an_ignore_file_in_a_conditional_include(condition, holds, tmp_path, monkeypatch):
    git("switch", "--create", "topic/a"), git("remote", "add", "origin", "https://example.com/a/b")
    write("../.gitconfig", f'[includeIf "{condition}"]\npath = more\n')
    write("../more", "[core]\nexcludesFile = ~/ignore\n"), write("../ignore", "a.yaml\n")
    plant("a.yaml", "b.yaml")
    monkeypatch.delenv("GIT_CONFIG_GLOBAL", raising=False)
    by_git = subprocess.check_output(
        ["git", "ls-files", "--others", "--exclude-standard"], text=True
    )
    assert read_files() == by_git.split() == ["a.yaml", "b.yaml"][holds:]


def test_an_ignore_file_of_one_working_tree():
    git("config", "extensions.worktreeConfig", "true")
    git("config", "--worktree", "core.excludesFile", "../ignore")
    write("../ignore", "a.yaml\n"), plant("a.yaml", "b.yaml")
    assert read_files() == kept("--exclude-standard") == ["b.yaml"]


def patterns(rng):
    lines = list(rng.choice(IDIOMS)) if rng.random() < 0.4 else []
    for _line in range(rng.randint(1, 4)):
        body = "/".join(rng.choices(PARTS, k=rng.choice([1, 1, 2, 3])))
        lines.append(
            rng.choice(["", "", "!"])
            + rng.choice(["", "", "/"])
            + body
            + rng.choice(["", "", "/", " "])
        )
    return lines


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_the_files_read_are_those_of_git_ls_files(seed):
    rng = random.Random(seed)
    paths = [folder + name for folder in FOLDERS for name in rng.sample(NAMES, 3)]
    plant(*paths)
    git("config", "core.ignoreCase", rng.choice(["true", "false"]))
    git("config", "index.version", rng.choice(["2", "4"]))
    git("add", "--", *rng.sample(paths, 2))
    places = [".git/info/exclude", "../git/ignore", *(folder + ".gitignore" for folder in FOLDERS)]
    for _round in range(4):
        chosen = {*rng.sample(places, 2), rng.choice([".gitignore", places[0]])}
        for place in places:
            text = rng.choice(["\n", "\r\n"]).join(patterns(rng)) if place in chosen else ""
            write(place, rng.choice(["", "", "\ufeff"]) + text)
        shown = {place: Path(place).read_bytes() for place in chosen}
        assert read_files() == kept("--exclude-standard"), shown


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_exclude_means_what_it_would_to_git(seed):
    rng = random.Random(seed)
    plant(*(folder + name for folder in FOLDERS for name in rng.sample(NAMES, 3)))
    git("config", "core.ignoreCase", "false")
    lines = patterns(rng)
    write("huoban-lsp.toml", "exclude = [" + ", ".join(f"'{line}'" for line in lines) + "]")
    write("../patterns", "\n".join(lines))
    assert read_files() == kept("--exclude-from=../patterns"), lines


def test_a_project_inside_a_repository_inherits_its_patterns():
    plant("p/flows/a.yaml", "p/flows/b.yml", "p/other/c.yaml"), write("p/huoban-lsp.toml", "")
    write(".gitignore", "*\n!*/\n!p/flows/*.yaml")
    assert read_files("p") == ["p/flows/a.yaml"]


@pytest.mark.parametrize("pattern", ["drafts", "drafts/*", "drafts/**", "*.yaml"])
def test_a_named_folder_that_is_all_ignored_is_checked(pattern):
    plant("a.yml", "drafts/b.yaml"), write(".gitignore", pattern)
    assert (read_files(), read_files("drafts")) == (["a.yml"], ["drafts/b.yaml"])


def test_a_linked_working_tree_and_a_repository_inside_another():
    plant("kept/a.yaml", "b.yaml"), git("add", "."), git("commit", "-m", "one")
    write(".git/info/exclude", "kept\nlocal.yaml"), git("worktree", "add", "../linked")
    os.chdir("../linked")
    plant("kept/new.yaml", "local.yaml", "inner/local.yaml"), git("init", "inner")
    assert read_files() == ["b.yaml", "inner/local.yaml", "kept/a.yaml"]


def test_a_repository_with_longer_hashes():
    os.rename(".git", "../old.git"), git("init", "--object-format=sha256")
    plant("a.yaml", "b.yaml", "c.yaml"), git("add", "a.yaml", "c.yaml"), write(".gitignore", "*")
    assert findings() == ["a.yaml invalid-value", "c.yaml invalid-value"]


@pytest.mark.parametrize("hashing", ["sha1", "sha256"])
@pytest.mark.parametrize("version", ["2", "4"])
def test_a_split_index_as_files_come_and_go(version, hashing):
    os.rename(".git", "../old.git"), git("init", f"--object-format={hashing}")
    git("config", "index.version", version), git("config", "splitIndex.maxPercentChange", "100")
    rng = random.Random(version)
    # Version 4 needs two bytes to say that it drops this much of a name.
    paths = [folder + name for folder in FOLDERS for name in NAMES] + ["a/" + "x" * 130 + ".yaml"]
    for number, path in enumerate(paths):
        write(path, skill(f"s{number}").replace("readFile", "x"))
    git("add", "--", *paths[5:]), git("update-index", "--split-index"), write(".gitignore", "*")
    for _round in range(3):
        assert read_files() == kept("--exclude-standard")
        git("rm", "--cached", "--force", "--ignore-unmatch", "--", *rng.sample(paths, 9))
        for path in (changed := rng.sample(paths, 4)):
            write(path, Path(path).read_bytes() + b"# More.\n")
        git("add", "--force", "--", *changed[1:]), git("add", "-fN", "--", changed[0])


def test_a_sparse_index_and_files_that_are_there_all_the_same():
    skip_before(2, 34)
    plant("in/a.yaml", "out/deep/b.yaml", "out/c.yaml"), git("add", "."), git("commit", "-m", "one")
    git("sparse-checkout", "set", "--cone", "--sparse-index", "in"), git("gc")
    plant("in/new.yaml", "out/deep/b.yaml", "out/deep/new.yaml"), write(".gitignore", "*")
    assert b"sdir" in Path(".git/index").read_bytes()
    assert read_files() == ["in/a.yaml", "out/deep/b.yaml"]
    os.rename(".git/objects", "../objects")
    result = run("check")
    assert result.status == 2 and "whether it is tracked" in result.err


@pytest.mark.parametrize("damage", [b"", b"DIRC", b"DIRC\0\0\0\x09\0\0\0\0"])
def test_an_index_that_cannot_be_read_leaves_the_result_incomplete(damage):
    plant("a.yaml", "b.yaml"), git("add", "."), git("update-index", "--split-index")
    for shared in Path(".git").glob("sharedindex.*"):
        write(shared, damage)
    assert read_files() == ["a.yaml", "b.yaml"]
    write(".gitignore", "a.yaml")
    result = run("check")
    assert result.status == 2 and "a.yaml" in result.err and "whether it is tracked" in result.err
