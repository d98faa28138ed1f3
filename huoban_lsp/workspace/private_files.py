"""Tells the files that a project shares from those that may be private, and are not copied."""

import os

from huoban_lsp.workspace import git
from huoban_lsp.workspace.disk import Watch, contains


class KeptFiles:
    """The files under `top` that Git keeps.

    `top` was named by the user, so if Git ignores all of it, only its own ignore files count.
    """

    def __init__(self, top: str) -> None:
        self._watch = Watch()
        rules = git.rules_of(top, self._watch)
        if rules.is_ignored:
            rules = git.Rules().with_own(top, self._watch)
        self._rules: dict[str, git.Rules | None] = {top: rules}

    def __contains__(self, path: str) -> bool:
        rules = self._rules_in(os.path.dirname(path))
        return rules is not None and rules.keeps(path, is_folder=False)

    def _rules_in(self, folder: str) -> git.Rules | None:
        """None for an ignored folder, even if it holds a repository of its own."""
        if folder not in self._rules:
            parent, name = os.path.split(folder)
            outer = self._rules_in(parent) if name not in ("", git.GIT) else None
            is_kept = outer is not None and outer.keeps(folder, is_folder=True)
            self._rules[folder] = outer.inside(folder, self._watch) if outer and is_kept else None
        return self._rules[folder]


def is_shared(root: str, real: str) -> bool:
    """Whether Git keeps a file, in the project at `root` or in the repository around it."""
    top = root if contains(root, real) else git.top_of(root)
    return top is not None and real in KeptFiles(top)
