"""No text of a file that Git ignores reaches one that Git keeps, unless the user names the file."""

import os
import random
from pathlib import Path

import pytest

from huoban_lsp.cli.load import load
from huoban_lsp.importing.destination import Destination
from huoban_lsp.importing.importer import Importer
from tests.cases import rounds
from tests.commands import findings, needs_links, run, write
from tests.importing.imported import imported, objects
from tests.real_git import git, needs_git

pytestmark = needs_git
ROUNDS = rounds(30) // 2
SOURCES = ["CLAUDE.md", "AGENTS.md", "a/CLAUDE.md", "a/b/AGENTS.md", ".cursor/rules/c.mdc"]
PATTERNS = ["CLAUDE.md", "/AGENTS.md", "a/", "a/*", "*.md", "!a/b", "!CLAUDE.md", "**/b", ".cursor"]
SECRET = "my private notes"


@pytest.fixture(autouse=True)
def repository(project):
    git("init", "-q")


def kept_by_git():
    return set(git("ls-files", "-z", "-co", "--exclude-standard").decode().split("\0")) - {""}


def is_copied():
    made = (Path(name) for name in kept_by_git() if name.endswith(".yaml"))
    return any(SECRET in path.read_text(encoding="utf-8") for path in made)


def offered_in_the_editor():
    [scope] = load(["."]).scopes.values()
    found = Importer(scope.project, Destination(scope)).not_imported(skills_only=False)
    return {Path(path).relative_to(scope.root).as_posix() for path in found}


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_a_folder_gives_the_sources_that_git_keeps(seed):
    rng = random.Random(seed)
    present = rng.sample(SOURCES, rng.randint(1, 3))
    for name in present:
        write(name, "Some text.")
    for name in (".gitignore", ".git/info/exclude"):
        write(name, "\n".join(rng.sample(PATTERNS, 2)))
    if rng.random() < 0.3:
        git("add", "-f", present[0])
    kept = kept_by_git() & set(present)
    assert offered_in_the_editor() == kept
    result = run("import", ".")
    labels = (profile["metadata"]["labels"] for profile in objects("Profile").values())
    assert {label["huoban.dev/imported-from"] for label in labels} == kept
    assert result.status == 0 and result.err.count("Git ignores it") == len(present) - len(kept)


def test_an_ignored_source_is_imported_once_it_is_named():
    write("CLAUDE.md", SECRET), write(".gitignore", "CLAUDE.md\n")
    assert "CLAUDE.md: Git ignores it" in imported(".").err and not is_copied()
    imported("CLAUDE.md")
    assert is_copied()


def test_a_repository_in_an_ignored_folder_is_ignored():
    write("mine/AGENTS.md", SECRET), write(".gitignore", "mine/\n"), git("init", "-q", "mine")
    assert "Git ignores it" in imported(".").err and not is_copied()


@needs_links
@pytest.mark.parametrize("target", ["mine/notes.md", "../notes.md", ".git/notes.md"])
def test_a_link_does_not_bring_in_a_private_file(target):
    write(target, SECRET), write(".gitignore", "mine/\n"), os.symlink(target, "AGENTS.md")
    os.mkdir("skill"), os.symlink(f"../{target}", "skill/SKILL.md")
    assert "AGENTS.md" not in offered_in_the_editor()
    assert "Name that file" in imported(".", "--as", "Profile").err
    assert "Name that file" in imported("AGENTS.md", status=2).err
    assert not is_copied()
    imported(target)
    assert is_copied()


@needs_links
def test_a_link_to_a_file_that_git_keeps_is_followed(monkeypatch):
    write("docs/rules.md", SECRET), write("inner/huoban-lsp.toml", "")
    os.symlink("../docs/rules.md", "inner/AGENTS.md"), monkeypatch.chdir("inner")
    imported(".")
    assert is_copied()


def test_a_line_that_names_an_ignored_file_does_not_copy_it():
    write("CLAUDE.md", "Be brief.\n\n@mine.md\n"), write("mine.md", SECRET)
    write(".gitignore", "mine.md\n"), imported(".")
    assert objects("Profile") and not is_copied()


@pytest.mark.parametrize("is_link", [False, pytest.param(True, marks=needs_links)])
def test_a_refresh_does_not_copy_a_source_that_has_become_private(is_link):
    write("CLAUDE.md", "Shared."), imported("."), write("CLAUDE.md", SECRET)
    assert SECRET in run("check", "--output-format", "json").out
    if is_link:
        os.rename("CLAUDE.md", "mine.md"), os.symlink("mine.md", "CLAUDE.md")
    write(".gitignore", "mine.md\n" if is_link else "CLAUDE.md\n")
    assert "source-changed" in str(findings())
    assert SECRET not in run("check", "--output-format", "json").out


@pytest.mark.parametrize("start", ["example.com", "localhost:80", "http:/example.com", "://a"])
def test_a_url_that_is_taken_for_a_path_is_not_repeated(start):
    assert "Zx8Kq2" not in imported(f"{start}/Zx8Kq2mP4vLr9Tb7/mcp", status=2).err
