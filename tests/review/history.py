"""Makes history with real Git, and reads `diff` for the tests."""

from tests import real_git
from tests.commands import run, write
from tests.harness import unmark

needs_git = real_git.needs_git


def git(*arguments, cwd=None):
    return real_git.git(*arguments, cwd=cwd).decode().strip()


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
