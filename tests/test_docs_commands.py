"""The commands, output and settings that the READMEs and the reference pages show are real."""

import re
import shlex
import shutil

import pytest

from huoban_lsp.workspace import settings
from tests.commands import run, write
from tests.harness import REPOSITORY
from tests.terminal_session import blocks, replay

# test_docs_guides.py follows the guides. The other pages are generated, or are for maintainers.
ELSEWHERE = ["first-flow", "adopting-skills", "ci", "rules", "extending", "architecture"]
READMES = ["README.md", "README.zh-CN.md"]
PAGES = sorted(f"docs/{p.name}" for p in REPOSITORY.glob("docs/*.md") if p.stem not in ELSEWHERE)


def written_in(language, pages, holding=""):
    return [
        pytest.param(block.text, id=f"{page}:{block.line}")
        for page in pages
        for block in blocks(page)
        if block.language == language and holding in block.text
    ]


@pytest.fixture(autouse=True)
def clone(tmp_path, monkeypatch):
    shutil.copytree(REPOSITORY / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("session", written_in("console", PAGES))
def test_sessions(session, monkeypatch):
    replay(session, monkeypatch)


@pytest.mark.parametrize("session", written_in("console", READMES))
def test_the_readmes_sessions(session, monkeypatch):
    """These show no status, and may leave out the end of an output."""
    session = re.sub(r"(?m)^\$ .*examples/broken$", r"\g<0> # exits with 1", session)
    replay(session.replace("\n$ ", "\n…\n$ ") + "…\n", monkeypatch)


@pytest.mark.parametrize("script", written_in("sh", READMES + PAGES, holding="huoban-lsp "))
def test_commands_without_output(script, monkeypatch):
    """Only our commands are run, and without redirection, since some write to the home folder."""
    for line in script.replace("\\\n", " ").splitlines():
        match shlex.split(line.partition(" > ")[0], comments=True):
            case ["cd", folder]:
                monkeypatch.chdir(folder)
            case ["huoban-lsp", *arguments]:
                result = run(*arguments)
                assert result.status == 0, result


@pytest.mark.parametrize("text", written_in("toml", ["docs/settings.md"]))
def test_settings(tmp_path, text):
    write(settings.FILE_NAME, text)
    assert any(settings.load(str(tmp_path)))
