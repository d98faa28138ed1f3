"""Tells the files that a project shares from those that may be private, and are not copied."""

import os
from collections.abc import Iterator

from huoban_lsp.workspace import disk, git, paths
from huoban_lsp.workspace.disk import Watch, contains


class KeptFiles:
    """The files under `top` that Git keeps. `watch` has the files that decided it.

    `top` was named by the user, so if Git ignores all of it, only its own ignore files count.
    """

    def __init__(self, top: str, watch: Watch | None = None) -> None:
        self.top, self.watch = top, watch or Watch()
        rules = git.rules_of(top, self.watch)
        if rules.is_ignored:
            rules = git.Rules().with_own(top, self.watch)
        self._rules: dict[str, git.Rules | None] = {top: rules}
        # Whether the checkout shows which files are executable.
        self.has_modes = os.name != "nt" and (not rules.repository or rules.repository.has_modes)

    @classmethod
    def of_source(cls, main: str, watch: Watch) -> "KeptFiles":
        """For the folder of a named file. Only the patterns that ignore that file do not count."""
        kept = cls(os.path.dirname(main), watch)
        rules = git.rules_of(kept.top, watch)
        if not rules.keeps(main, is_folder=False):
            kept._rules = {kept.top: rules.letting_in(main)}
        return kept

    def under(self, folder: str, watch: Watch) -> Iterator[str]:
        """The files and links at any depth. A folder that cannot be listed raises `OSError`."""
        folders = [folder]
        for each in folders:
            if (rules := self._rules_in(each)) is None:
                continue
            watch.see(each)
            for entry in sorted(disk.entries(each), key=lambda entry: entry.name):
                if entry.is_dir(follow_symlinks=False) and not paths.is_junction(entry):
                    folders.append(entry.path)
                elif entry.name != git.GIT and rules.keeps(entry.path, is_folder=False):
                    yield entry.path
            for error in rules.repository.take_undecided().values() if rules.repository else ():
                raise error

    def __contains__(self, path: str) -> bool:
        rules = self._rules_in(os.path.dirname(path))
        return rules is not None and rules.keeps(path, is_folder=False)

    def _rules_in(self, folder: str) -> git.Rules | None:
        """None for an ignored folder, even if it holds a repository of its own."""
        if folder not in self._rules:
            parent, name = os.path.split(folder)
            outer = self._rules_in(parent) if name not in ("", git.GIT) else None
            is_kept = outer is not None and outer.keeps(folder, is_folder=True)
            if is_kept:
                self.watch.see(os.path.join(folder, git.IGNORE_FILE))
            self._rules[folder] = outer.inside(folder, self.watch) if outer and is_kept else None
        return self._rules[folder]


def is_shared(root: str, real: str) -> bool:
    """Whether Git keeps a file, in the project at `root` or in the repository around it."""
    top = root if contains(root, real) else git.top_of(root)
    return top is not None and real in KeptFiles(top)
