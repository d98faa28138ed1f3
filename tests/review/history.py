"""Makes history with real Git, and reads `diff` for the tests."""

import contextlib
from functools import lru_cache

from huoban_lsp.project import source
from tests import real_git
from tests.commands import run, write
from tests.harness import unmark

needs_git = real_git.needs_git
_parse_once = lru_cache(200)(source.from_text)


def git(*arguments, cwd=None):
    return real_git.git(*arguments, cwd=cwd).decode().strip()


def commit(cwd=None):
    git("add", "--all", cwd=cwd)
    git("commit", "--quiet", "--allow-empty", "--message", "A step", cwd=cwd)


def start(cwd=None):
    git("init", "--quiet", "--initial-branch", "main", cwd=cwd)
    commit(cwd)


@contextlib.contextmanager
def shared_repository(top, monkeypatch):
    """Lends a repository to one test, with no copy. Unchanged files are not parsed again."""
    monkeypatch.setattr(source, "from_text", _parse_once)
    yield
    monkeypatch.chdir(top)
    git("reset", "--quiet", "--hard", "start"), git("clean", "--quiet", "--force", "-d", "-x")


def write_marked(marked):
    for name, text in unmark(marked)[0].items():
        write(name, text)


def changes(*arguments):
    result = run("diff", "--no-cache", "--output-format", "json", *arguments)
    assert result.status == 0, result.err
    return result.json


def risks(*arguments):
    """Each as "subject: message"."""
    return [f"{c['subject']}: {c['message']}" for c in changes(*arguments) if c["risk"]]


def refusal(*arguments):
    result = run("diff", "--output-format", "json", *arguments)
    assert (result.status, result.out) == (2, "")
    return result.err
