"""The commands, output and settings that the manual shows are real."""

import contextlib
import re
import shlex
import shutil

import pytest

from huoban_lsp.workspace import settings
from tests.commands import read, run, write
from tests.harness import REPOSITORY

PAGES = ["README.md", "README.zh-CN.md"]
PAGES += [f"docs/{name}.md" for name in ("command-line", "settings", "preflight", "runs", "import")]
PAGES += ["docs/review.md", "docs/skill-review.md"]
_COMMAND = re.compile(r"(?:\$ |- run: )?((?:cd|(?:\S*/)?huoban-lsp) .*)")


def blocks(*languages):
    for page in PAGES:
        text = read(REPOSITORY / page) if (REPOSITORY / page).exists() else ""
        for block in re.finditer(r"^ *```(\w*)\n(.*?)^ *```", text, re.MULTILINE | re.DOTALL):
            if block[1] in languages and (block[1] == "toml" or "huoban-lsp " in block[2]):
                line = text.count("\n", 0, block.start()) + 1
                yield pytest.param(block[1], block[2], id=f"{page}:{line}")


def execute(command):
    """The output. Only the broken example may fail a command, and it must fail `check`.

    `review` fails while it says that something is not reviewed.
    """
    words = shlex.split(command, comments=True)
    end = next((i for i, word in enumerate(words) if word in (">", "|", "&&")), len(words))
    arguments = words[1:end]
    if "--stdio" in arguments:
        return ""
    result = run(*arguments)
    is_broken = any("broken" in word or word.rstrip("/") == "examples" for word in arguments)
    awaits_review = arguments[0] == "review" and "not reviewed" in result.out
    fails = awaits_review or (is_broken and arguments[0] in ("check", "preflight"))
    assert result.status == fails, result
    return result.out


@pytest.mark.parametrize(("language", "block"), list(blocks("sh", "bash", "console", "yaml")))
def test_commands(tmp_path, monkeypatch, language, block):
    shutil.copytree(REPOSITORY / "examples", tmp_path / "examples")
    # A CI job runs in the user's own project.
    monkeypatch.chdir(tmp_path / "examples/newsroom" if language == "yaml" else tmp_path)
    output = None
    for line in block.replace("\\\n", " ").splitlines():
        # `diff` needs history, which tests/review makes for the manual's job.
        if (command := _COMMAND.fullmatch(line.strip())) and "huoban-lsp diff" not in line:
            if command[1].startswith("cd "):
                with contextlib.suppress(FileNotFoundError):  # into a clone that we are in
                    monkeypatch.chdir(command[1].split()[1])
            else:
                output = iter(execute(command[1]).splitlines())
        elif line.startswith("$ "):
            output = None
        elif language == "console" and output and line.strip() not in ("", "…", "..."):
            assert line in output


@pytest.mark.parametrize(("language", "block"), list(blocks("toml")))
def test_settings(tmp_path, language, block):
    write(tmp_path / settings.FILE_NAME, block)
    assert any(settings.load(str(tmp_path)))
