"""Decides the conditions of `includeIf` in Git's settings, which dulwich leaves to its caller."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple


class Conditions(NamedTuple):
    """What a condition can ask of a repository. `folders` are the spellings of Git's own folder."""

    folders: Sequence[str]
    branch: str
    remote_urls: Sequence[str]

    def matchers(self, config: str) -> dict[str, Callable[[str], bool]]:
        """For the settings file at `config`."""
        return {
            "gitdir:": partial(self._is_in_folder, config, str),
            "gitdir/i:": partial(self._is_in_folder, config, str.lower),
            "onbranch:": partial(_matches, [self.branch]),
            "hasconfig:remote.*.url:": partial(_matches, self.remote_urls),
        }

    def _is_in_folder(self, config: str, fold: Callable[[str], str], pattern: str) -> bool:
        if pattern.startswith("./"):
            pattern = os.path.dirname(config) + pattern[1:]
        pattern = os.path.expanduser(pattern).replace(os.sep, "/")
        pattern = pattern if os.path.isabs(pattern) else "**/" + pattern
        folders = [fold(folder.replace(os.sep, "/")) for folder in self.folders]
        return _matches(folders, fold(pattern))


def _matches(values: Sequence[str], pattern: str) -> bool:
    from dulwich.config import match_glob_pattern

    pattern += "**" if pattern.endswith("/") else ""
    return any(value and match_glob_pattern(value, pattern) for value in values)
