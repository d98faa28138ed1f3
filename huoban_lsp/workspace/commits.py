"""Opens a repository and finds the commit that a revision names. No program is started."""

import contextlib
import os
import re
import zlib
from collections.abc import Iterator

from dulwich.config import ConfigFile
from dulwich.errors import ChecksumMismatch, FileFormatException, NotGitRepository
from dulwich.objects import Commit
from dulwich.objectspec import AmbiguousShortId, parse_commit, parse_object
from dulwich.repo import Repo, UnsupportedExtension, UnsupportedVersion

from huoban_lsp import shares
from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _, sentences
from huoban_lsp.wording import code
from huoban_lsp.workspace import git, paths
from huoban_lsp.workspace.disk import Watch

_STEP = re.compile(r"\^\{(?:commit)?\}|([~^])([0-9]*)")
_REVISION = re.compile(rf"([^~^:\s]+)((?:{_STEP.pattern})*)")
_DAMAGE = (ChecksumMismatch, FileFormatException, zlib.error, AssertionError, EOFError)


class _LocalRepo(Repo):
    def get_config(self) -> ConfigFile:
        return git.read_config(self.commondir(), Watch())


def open_repository(top: str) -> Repo:
    message = _("The Git repository at {path} cannot be read: {reason}")
    try:
        if shares.HAS_SHARES and (way_out := _way_out(top)):
            raise Refusal(message.format(path=top, reason=shares.why_not_opened(way_out)))
        return _LocalRepo(top)
    except (NotGitRepository, UnsupportedExtension, UnsupportedVersion, ValueError) as error:
        raise Refusal(message.format(path=top, reason=error)) from error


def _way_out(top: str) -> str | None:
    """A file of Git's that would lead dulwich to another machine, by its text or as a link."""
    # A submodule that is not checked out is only Git's own folder.
    own = git.own_folder(top, Watch()) if git.is_top(top) else shares.local(top)
    folders = [own, git.shared_folder(own, Watch())]
    if shares.NOWHERE in folders:
        return os.path.join(top, git.GIT)
    seen = set()
    for folder in folders:
        if not os.path.isdir(folder) or (real := paths.real_path(folder)) in seen:
            continue
        seen.add(real)
        with os.scandir(folder) as entries:
            for entry in entries:
                is_link = entry.is_symlink() or paths.is_junction(entry)
                if is_link and shares.is_remote(entry.path):
                    return entry.path
                if entry.is_dir():
                    folders.append(entry.path)
                elif entry.name.lower() == "alternates":
                    folders += (stores := _alternates(entry.path))
                    if shares.NOWHERE in stores:
                        return entry.path
    return None


def _alternates(path: str) -> list[str]:
    """The other folders of objects that `objects/info/alternates` names."""
    objects = os.path.dirname(os.path.dirname(path))
    with open(path, "rb") as file:
        return [shares.locate(objects, os.fsdecode(line.strip())) for line in file]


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
