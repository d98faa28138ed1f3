"""Finds in Git's history the version of a file that has a given hash."""

import contextlib
import os
import re
from collections.abc import Iterator

from huoban_lsp.findings import Refusal
from huoban_lsp.protocol.source_hash import file_hash, source_hash
from huoban_lsp.workspace import git
from huoban_lsp.workspace.git_program import Git

_MOST_COMMITS = 1000
_MOST_VERSIONS = 5000


class OldVersions:
    """Close it, to end Git's processes. `obstacle` says why Git could not be asked."""

    def __init__(self) -> None:
        self.obstacle = ""
        self._repositories: dict[str, Git] = {}
        self._versions: dict[tuple[str, str], list[str]] = {}
        self._hashes: dict[str, tuple[str, ...]] = {}

    def close(self) -> None:
        for repository in self._repositories.values():
            repository.close()

    def find(self, path: str, hash: str) -> bytes | None:
        top = git.top_of(os.path.dirname(path))
        if top is None:
            return None
        try:
            if top not in self._repositories:
                self._repositories[top] = Git(top)
            repository = self._repositories[top]
            for name in self._candidates(repository, path):
                if hash in self._hashes.get(name, (hash,)):
                    if found := repository.read_object(name, "blob"):
                        # The hash of a Profile's source is never that of a binary file.
                        self._hashes[found.id] = (
                            file_hash(found.content),
                            source_hash([found.content]),
                        )
                        if hash in self._hashes[found.id]:
                            return found.content
        except Refusal as refusal:
            self.obstacle = str(refusal)
        return None

    def _candidates(self, repository: Git, path: str) -> Iterator[str]:
        """The likeliest first. The file may have been moved since, with its folder."""
        name = os.fsdecode(git.relative_name(repository.top, path))
        if not name.isprintable():
            return
        yield from (f"HEAD:{name}", f":0:{name}")
        yield from self._blobs(repository, f":(literal){name}")
        last = re.sub(r"[][*?\\]", r"\\\g<0>", os.path.basename(name))
        yield from self._blobs(repository, f":(glob)**/{last}")

    def _blobs(self, repository: Git, pathspec: str) -> list[str]:
        key = repository.top, pathspec
        if key not in self._versions:
            options = ["--all", "--full-history", f"--max-count={_MOST_COMMITS}"]
            commits = repository.run("rev-list", *options, "--", pathspec)
            options = ["--stdin", "-r", "-m", "--root", "--no-renames", "--no-commit-id"]
            changes = repository.run("diff-tree", *options, "--", pathspec, input=commits)
            # Each line has two modes, and then the ids of the old content and the new.
            ids = (line.split()[3].decode() for line in changes.splitlines())
            self._versions[key] = [id for id in dict.fromkeys(ids) if id.strip("0")][
                :_MOST_VERSIONS
            ]
        return self._versions[key]


def git_user(folder: str) -> str:
    """The name that Git would give to a commit made there, or "" if it has none."""
    with contextlib.suppress(Refusal):
        name = Git(git.top_of(folder) or folder).run("config", "--get", "user.name")
        return name.decode(errors="replace").strip()
    return ""
