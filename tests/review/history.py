"""Makes history with real Git, and reads `diff` for the tests."""

import os
import shutil
import subprocess

import pytest

from tests.commands import run, write
from tests.harness import unmark

needs_git = pytest.mark.skipif(not shutil.which("git"), reason="needs Git")

_SETTINGS = ["user.name=Ada", "user.email=ada@example.com", "protocol.file.allow=always"]
_ENVIRONMENT = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


def git(*arguments, cwd=None):
    options = [part for setting in _SETTINGS for part in ("-c", setting)]
    command = ["git", *options, *map(str, arguments)]
    done = subprocess.run(command, cwd=cwd, env=os.environ | _ENVIRONMENT, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode().strip()


def commit(cwd=None):
    git("add", "--all", cwd=cwd)
    git("commit", "--quiet", "--allow-empty", "--message", "A step", cwd=cwd)


def start(cwd=None):
    git("init", "--quiet", "--initial-branch", "main", cwd=cwd)
    commit(cwd)


def write_marked(marked):
    for name, text in unmark(marked)[0].items():
        write(name, text)


def changes(*arguments):
    result = run("diff", "--output-format", "json", *arguments)
    assert result.status == 0, result.err
    return result.json


def risks(*arguments):
    """Each as "subject: message"."""
    return [f"{c['subject']}: {c['message']}" for c in changes(*arguments) if c["risk"]]


def refusal(*arguments):
    result = run("diff", "--output-format", "json", *arguments)
    assert (result.status, result.out) == (2, "")
    return result.err
