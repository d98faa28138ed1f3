"""Replays the terminal sessions of the manual, and compares their output."""

import os
import re
import shlex
import shutil
from pathlib import Path
from typing import NamedTuple

from tests import real_git
from tests.commands import read, run, write
from tests.harness import REPOSITORY


class Block(NamedTuple):
    """A fenced block. `file` is the name after its language, which says where to save it."""

    language: str
    file: str
    text: str
    line: int


def blocks(page):
    text = read(REPOSITORY / page)
    for match in re.finditer(r"^```(\w*) ?(\S*)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        yield Block(*match.groups(), line=text.count("\n", 0, match.start()) + 1)


def execute(command, monkeypatch):
    """The status, and what a terminal would show. It needs no shell, so it works on Windows."""
    status, out, err = 0, "", ""
    words = shlex.split(command, comments=True)
    arrow, target = words[-2:] if words[-2:-1] in ([">"], [">>"]) else ("", "")
    match words[:-2] if arrow else words:
        case ["huoban-lsp", *arguments]:
            result = run(*arguments)
            status, out, err = result.status, result.out, result.err
        case ["git", *arguments]:
            out = real_git.git(*arguments).decode()
        case ["cd", folder]:
            monkeypatch.chdir(folder)
        case ["export", assignment]:
            monkeypatch.setenv(*assignment.split("=", 1))
        case ["mkdir", folder]:
            os.mkdir(folder)
        case ["touch", file]:
            Path(file).touch()
        case ["cp", "-r", source, copy]:
            shutil.copytree(source, copy)
        case ["cat", file]:
            out = read(file)
        case ["echo", text]:
            out = text + "\n"
        case _:
            raise AssertionError(f"The tests cannot run: {command}")
    if arrow:
        write(target, (read(target) if arrow == ">>" else "") + out)
        out = ""
    return status, out + err


def shows(shown, output):
    """Whether the output is exactly what is shown. `…` is any lines, or within a line any text."""
    pattern = "".join(
        r"(?:.*\n)*?" if line.strip() == "…" else ".*".join(map(re.escape, line.split("…"))) + "\n"
        for line in shown.splitlines()
    )
    return re.fullmatch(pattern, output) is not None


def replay(session, monkeypatch):
    """Each command must give the output below it, and status 0 unless it ends `# exits with N`."""
    before, *steps = re.split(r"(?m)^\$ ", session.replace("\\\n", " "))
    assert steps and not before, "A session starts with a command."
    for step in steps:
        command, shown = step.split("\n", 1)
        status, output = execute(command, monkeypatch)
        assert shows(shown, output), f"$ {command}\n{output}"
        announced = re.search(r"# exits with (\d)$", command)
        assert status == (int(announced[1]) if announced else 0), f"$ {command}\n{output}"
