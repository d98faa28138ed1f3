"""Which paths Git keeps: those that it tracks, and those that no ignore pattern rules out.

This reads Git's files and starts no program, because it runs when a folder is merely opened.
"""

import contextlib
import errno
import io
import os
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from huoban_lsp.i18n import _
from huoban_lsp.workspace import disk
from huoban_lsp.workspace.disk import Watch
from huoban_lsp.workspace.git_conditions import Conditions
from huoban_lsp.workspace.git_index import GitIndex

if TYPE_CHECKING:
    from dulwich.config import ConfigFile
    from dulwich.ignore import Pattern

IGNORE_FILE = ".gitignore"
GIT = ".git"

_MOST_INCLUDES = 100
_BOM = b"\xef\xbb\xbf"


class Patterns(NamedTuple):
    """The lines of one ignore file, last first. They are relative to `base`."""

    base: str
    patterns: "Sequence[Pattern]"


def parse_patterns(base: str, raw: bytes, *, ignore_case: bool = False) -> list[Patterns]:
    compiled = _compile(raw, ignore_case) if raw else []
    return [Patterns(base, compiled)] if compiled else []


@lru_cache(maxsize=256)
def _compile(raw: bytes, ignore_case: bool) -> "list[Pattern]":
    from dulwich.ignore import Pattern, read_ignore_patterns
    from dulwich.wildmatch import MalformedPattern

    compiled = []
    for line in read_ignore_patterns(io.BytesIO(raw.removeprefix(_BOM))):
        # Git passes over a pattern that it cannot read.
        with contextlib.suppress(MalformedPattern):
            compiled.append(Pattern(line, ignore_case))
    return compiled[::-1]


def ignores(files: Sequence[Patterns], path: str, *, is_folder: bool) -> bool:
    """The last pattern to match decides. The folders above `path` are not looked at."""
    for base, patterns in reversed(files):
        name = relative_name(base, path)
        for pattern in patterns:
            if pattern.matches(name, is_folder):
                return pattern.is_exclude
    return False


def relative_name(base: str, path: str) -> bytes:
    return os.fsencode(path[len(base.rstrip(os.sep)) + 1 :].replace(os.sep, "/"))


def _read(path: str, watch: Watch) -> bytes:
    """Like Git, this treats an unreadable file as empty."""
    if watch.is_file(path):
        with contextlib.suppress(OSError):
            return disk.read_all(path)
    return b""


def own_folder(top: str, watch: Watch) -> str:
    """In a submodule or a linked working tree, `.git` is a file that names the real folder."""
    pointer = os.fsdecode(_read(os.path.join(top, GIT), watch)).removeprefix("gitdir:")
    return disk.locate(top, pointer.strip() or GIT)


def shared_folder(own: str, watch: Watch) -> str:
    """The Git folder that linked working trees share."""
    pointer = os.fsdecode(_read(os.path.join(own, "commondir"), watch))
    return disk.locate(own, pointer.strip())


def log_folder(top: str) -> str:
    """Where Git records each move of HEAD."""
    own = own_folder(top, Watch())
    return os.path.join(own, "reftable" if disk.is_dir(os.path.join(own, "reftable")) else "logs")


def read_config(path: str, watch: Watch, conditions: Conditions | None = None) -> "ConfigFile":
    """A file of a repository's own settings. If it includes a remote file, nothing is included."""
    from dulwich.config import ConfigFile

    return ConfigFile.from_file(
        io.BytesIO(_read(path, watch)),
        config_dir=os.path.dirname(path),
        condition_matchers=conditions and conditions.matchers(path),
        expand_includes=_includes_are_local(path, watch),
    )


def _all_settings(
    own: str, shared: str, watch: Watch
) -> "tuple[list[ConfigFile], list[ConfigFile]]":
    """The repository's files of settings, and the user's. In each list the first prevails."""
    from dulwich.config import ConfigFile, StackedConfig

    paths = [os.path.join(shared, "config")]
    ours, users = [read_config(paths[0], watch)], StackedConfig.default_backends()
    if ours[0].get_boolean(b"extensions", b"worktreeConfig", False):
        paths.insert(0, os.path.join(own, "config.worktree"))
        ours.insert(0, read_config(paths[0], watch))
    sections = [(file, section) for file in ours + users for section in file.sections()]
    if all(section[0].lower() != b"includeif" for _file, section in sections):
        return ours, users
    remotes = (file.items(section) for file, section in sections if section[0] == b"remote")
    urls = [os.fsdecode(value) for items in remotes for key, value in items if key == b"url"]
    branch = os.fsdecode(_read(os.path.join(own, "HEAD"), watch)).partition("refs/heads/")[2]
    conditions = Conditions([os.path.normpath(own), disk.resolve(own)], branch.strip(), urls)
    return [read_config(path, watch, conditions) for path in paths], [
        ConfigFile.from_path(path, condition_matchers=conditions.matchers(path))
        for path in (str(file.path) for file in users)
    ]


def _includes_are_local(config: str, watch: Watch) -> bool:
    """Whether all the files that this one includes, at any depth, are on this machine."""
    from dulwich.config import ConfigFile

    paths = [config]
    for path in paths:
        if path == disk.NOWHERE or len(paths) > _MOST_INCLUDES:
            return False
        settings = ConfigFile.from_file(io.BytesIO(_read(path, watch)), expand_includes=False)
        for section in settings.sections():
            if section[0].lower() in (b"include", b"includeif"):
                values = (value for key, value in settings.items(section) if key.lower() == b"path")
                written = (os.path.expanduser(value.decode(errors="replace")) for value in values)
                found = {disk.locate(os.path.dirname(path), each) for each in written}
                paths += found - set(paths)
    return True


def remote_file(own: str) -> str | None:
    """A file in a repository's own folder that would lead `git` to another machine."""
    shared = shared_folder(own, Watch())
    # Git itself reports settings that cannot be parsed.
    with contextlib.suppress(ValueError, KeyError):
        for config in os.path.join(shared, "config"), os.path.join(own, "config.worktree"):
            if not _includes_are_local(config, Watch()):
                return config
        settings = read_config(os.path.join(shared, "config"), Watch())
        attributes = os.fsdecode(settings.get(b"core", b"attributesFile"))
        if disk.is_remote(own, attributes):
            return attributes
    return next(filter(None, map(disk.remote_link_in_git, {own, shared})), None)


class Repository:
    """A working tree. `patterns` are those that hold throughout it."""

    def __init__(self, root: str, watch: Watch) -> None:
        from dulwich.config import StackedConfig
        from dulwich.ignore import default_user_ignore_filter_path

        self.root = root
        self._watch = watch
        self._folder = own_folder(root, watch)
        self._shared = shared = shared_folder(self._folder, watch)
        self._undecided: dict[str, OSError] = {}

        self._config = own_config = StackedConfig([])
        self.ignore_case = False
        self.has_modes = True
        # Git itself refuses settings that cannot be read, so the defaults will do.
        with contextlib.suppress(ValueError, OSError):
            ours, of_user = _all_settings(self._folder, shared, watch)
            self._config, own_config = StackedConfig(ours + of_user), StackedConfig(of_user)
            self.ignore_case = self._config.get_boolean(b"core", b"ignorecase", False)
            self.has_modes = self._config.get_boolean(b"core", b"filemode", True)
        users = os.path.expanduser(default_user_ignore_filter_path(self._config))
        # The user's own settings may name a share, as when their home is on one.
        own_choice = default_user_ignore_filter_path(own_config)
        is_own_choice = users == os.path.expanduser(own_choice)
        users = os.path.join(root, users) if is_own_choice else disk.locate(root, users)
        self.patterns: list[Patterns] = []
        for path in (users, os.path.join(shared, "info", "exclude")):
            self.patterns += parse_patterns(root, _read(path, watch), ignore_case=self.ignore_case)

    def tracks(self, path: str, *, is_folder: bool) -> bool:
        """Of a folder: whether it is a submodule, or holds a tracked file."""
        try:
            return self._index.has(relative_name(self.root, path), is_folder=is_folder)
        except OSError:
            reason = _("Git's index does not show whether it is tracked")
            self._undecided[path] = OSError(errno.EIO, reason, path)
            return False

    def take_undecided(self) -> dict[str, OSError]:
        """The paths that `tracks` could not decide since the last call."""
        found, self._undecided = self._undecided, {}
        return found

    @cached_property
    def _index(self) -> GitIndex:
        hashing = "sha1"
        with contextlib.suppress(KeyError):
            hashing = self._config.get(b"extensions", b"objectformat").decode()
        self._watch.see(os.path.join(self._folder, "index"))
        return GitIndex(self._folder, os.path.join(self._shared, "objects"), hashing)


class Rules(NamedTuple):
    """The ignore rules for one folder's entries. An ignored folder keeps only tracked files."""

    repository: Repository | None = None
    files: Sequence[Patterns] = ()
    is_ignored: bool = False

    def ignores(self, path: str, *, is_folder: bool) -> bool:
        return self.is_ignored or bool(
            self.files and ignores(self.files, path, is_folder=is_folder)
        )

    def keeps(self, path: str, *, is_folder: bool) -> bool:
        if not self.ignores(path, is_folder=is_folder):
            return True
        return self.repository is not None and self.repository.tracks(path, is_folder=is_folder)

    def letting_in(self, path: str) -> "Rules":
        """Without the patterns that match a file. Its folder then counts as not ignored."""
        files = [
            Patterns(base, [p for p in patterns if not p.matches(relative_name(base, path), False)])
            for base, patterns in self.files
        ]
        return Rules(self.repository, files)

    def inside(self, folder: str, watch: Watch) -> "Rules":
        """The rules of a subfolder. A nested repository inherits none."""
        return self.inherited_by(folder).with_own(folder, watch)

    def inherited_by(self, folder: str) -> "Rules":
        return self._replace(is_ignored=True) if self.ignores(folder, is_folder=True) else self

    def with_own(self, folder: str, watch: Watch) -> "Rules":
        """Adds the folder's own `.git` and `.gitignore`, if it has them."""
        rules = self
        if is_top(folder):
            repository = Repository(folder, watch)
            rules = Rules(repository, repository.patterns)
        path = os.path.join(folder, IGNORE_FILE)
        # Git does not follow a link to an ignore file.
        if not disk.allows(path, os.F_OK) or disk.is_link(path):
            return rules
        ignore_case = rules.repository is not None and rules.repository.ignore_case
        own = parse_patterns(folder, _read(path, watch), ignore_case=ignore_case)
        return rules._replace(files=[*rules.files, *own])


def is_top(folder: str) -> bool:
    return disk.is_listed(os.path.join(folder, GIT))


def top_of(folder: str) -> str | None:
    """The top of the working tree that a folder is in."""
    while not is_top(folder):
        parent = os.path.dirname(folder)
        if parent == folder:
            return None
        folder = parent
    return folder


def rules_of(folder: str, watch: Watch, root: str | None = None) -> Rules:
    """The rules of a folder, with all that it inherits from the repository around it.

    Outside a repository, it inherits from the folders up to `root`.
    """
    folders, outermost = [folder], top_of(root or folder) or root or folder
    while folders[-1] != outermost:
        folders.append(os.path.dirname(folders[-1]))
    rules = Rules()
    for each in reversed(folders):
        watch.see(os.path.join(each, IGNORE_FILE))
        rules = rules.inside(each, watch)
    return rules


def would_keep(root: str, path: str, watch: Watch) -> bool:
    """Whether Git would keep a missing path. One with no suffix may be a file or a folder."""
    rules = rules_of(root if path == root else os.path.dirname(path), watch, root)
    return rules.keeps(path, is_folder=False) and (
        bool(os.path.splitext(path)[1]) or rules.keeps(path, is_folder=True)
    )
