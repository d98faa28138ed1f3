"""Opens a repository and finds the commit that a revision names. No program is started."""

import contextlib
import os
import re
import zlib
from collections.abc import Iterator

from dulwich.errors import ChecksumMismatch, FileFormatException, NotGitRepository
from dulwich.objects import Commit
from dulwich.objectspec import AmbiguousShortId, parse_commit, parse_object
from dulwich.repo import Repo, UnsupportedExtension, UnsupportedVersion

from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _, sentences
from huoban_lsp.wording import code

_STEP = re.compile(r"\^\{(?:commit)?\}|([~^])([0-9]*)")
_REVISION = re.compile(rf"([^~^:\s]+)((?:{_STEP.pattern})*)")
_DAMAGE = (ChecksumMismatch, FileFormatException, zlib.error, AssertionError, EOFError)


def open_repository(top: str) -> Repo:
    try:
        return Repo(top)
    except (NotGitRepository, UnsupportedExtension, UnsupportedVersion, ValueError) as error:
        message = _("The Git repository at {path} cannot be read: {reason}")
        raise Refusal(message.format(path=top, reason=error)) from error


@contextlib.contextmanager
def reading(path: str) -> Iterator[None]:
    """Around the reading of the object that Git keeps for a path."""
    try:
        yield
    except (KeyError, *_DAMAGE) as error:
        message = _(
            "Git's copy of {path} is missing or damaged. In a partial or shallow clone, fetch the "
            "revision in full."
        )
        raise Refusal(message.format(path=path)) from error


def find_commit(repository: Repo, revision: str) -> Commit:
    """A branch, a tag, a commit's id or an entry of the reflog, with any `~` and `^` after it."""
    try:
        return _find(repository, revision)
    except AmbiguousShortId as error:
        message = _("{revision} is the start of more than one commit's id.")
        raise Refusal(message.format(revision=code(revision))) from error
    except (LookupError, ValueError, OSError, *_DAMAGE) as error:
        raise Refusal(_why_unknown(repository, revision)) from error


def _find(repository: Repo, revision: str) -> Commit:
    parts = _REVISION.fullmatch(revision)
    if parts is None or ".." in revision:
        raise KeyError(revision)
    name = os.fsencode("HEAD" if parts[1] == "@" else parts[1])
    if b"@{" in name:
        name = parse_object(repository, name).id
    elif (remote := b"refs/remotes/" + name + b"/HEAD") in repository.refs.allkeys():
        name = name if b"refs/heads/" + name in repository.refs.allkeys() else remote
    commit = parse_commit(repository, name)
    for sign, digits in _STEP.findall(parts[2]):
        number = int(digits or 1)
        if sign == "~":
            for _step in range(number):
                commit = parse_commit(repository, commit.parents[0])
        elif sign == "^" and number:
            commit = parse_commit(repository, commit.parents[number - 1])
    return commit


def _why_unknown(repository: Repo, revision: str) -> str:
    if revision == "HEAD":
        return _("This branch has no commit yet, so there is nothing to compare with.")
    message = _("Git knows no revision {revision}.").format(revision=code(revision))
    if ".." in revision:
        return sentences(message, _("Give one revision, not a range."))
    if repository.get_shallow():
        advice = _(
            "This is a shallow clone: fetch more of its history, as with `git fetch --unshallow`, "
            "or `fetch-depth: 0` in GitHub Actions."
        )
        return sentences(message, advice)
    return message
