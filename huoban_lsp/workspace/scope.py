"""One project on disk: its settings, which files are in it, and its checker."""

import contextlib
import os
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple

from huoban_lsp.findings import Finding, Refusal, Severity
from huoban_lsp.i18n import _
from huoban_lsp.project.index import OWN, Key, Membership, Project, Standing
from huoban_lsp.project.source import Source
from huoban_lsp.project.summary import LENDS, LENDS_KIND, names_in
from huoban_lsp.rules.checker import OFF, Checker
from huoban_lsp.rules.records import MISSING_REGISTRY_SOURCE
from huoban_lsp.wording import code, why_not_opened
from huoban_lsp.workspace import disk, settings
from huoban_lsp.workspace.disk import Watch, contains
from huoban_lsp.workspace.files import Files, cannot_read, crash_message
from huoban_lsp.workspace.finder import Finder
from huoban_lsp.workspace.git import Patterns, parse_patterns
from huoban_lsp.workspace.project_disk import ProjectDisk
from huoban_lsp.workspace.results import Results
from huoban_lsp.workspace.settings import Settings, SettingsError

MAX_CANDIDATES = 100_000
_ENTRIES_A_STEP = 20

Kinds = frozenset[str] | None


class _Entry(NamedTuple):
    source: Source
    membership: Membership


class Scope:
    """`named_files` are checked even if a scan would pass them over.

    Files whose findings may have changed go to `stale`. A `root` of "" is a project of unsaved
    files alone.
    """

    def __init__(
        self,
        root: str,
        files: Files,
        named_files: Collection[str],
        stale: set[str],
        is_checked: Callable[[str], bool],
    ) -> None:
        self.root = root
        self.disk = ProjectDisk(root)
        self.project = Project(root, self.disk, is_checked)
        self.project.open_paths = files.buffers
        self.checker = Checker(self.project, {})
        self.results = Results(self.checker, files)
        self.settings = Settings()
        self.settings_error: SettingsError | None = None
        self.is_ready = False
        # Counts the changes to the project, for work that is spread over several steps.
        self.version = 0
        self.links: set[str] = set()
        # The paths that decide which files are in the project. A change to one needs a new scan.
        self.layout = Watch()
        self._files, self._named_files, self._stale = files, named_files, stale
        self._entries: dict[str, _Entry] = {}
        # The files of another scope, which stay only if the first walk finds them too.
        self._copied: set[str] = set()
        self.registry_sources: dict[str, Kinds] = {}
        self._link_targets: set[str] = set()
        self._own_finders: list[Finder] = []
        self._named_finders: list[Finder] = []
        self._source_finders: list[Finder] = []
        self._configure()

    @property
    def settings_path(self) -> str:
        return os.path.join(self.root, settings.FILE_NAME)

    def require_settings(self) -> None:
        """For an edit, which under the default settings could reach files that are excluded."""
        if self.settings_error:
            message = _("{object} has a mistake to fix first: {reason}")
            name = code(settings.FILE_NAME)
            raise Refusal(message.format(object=name, reason=self.settings_error))

    def _configure(self) -> None:
        self.settings, self.settings_error, self.layout = Settings(), None, Watch()
        self._storage = self._files.storage.for_one_scan()
        if self.root:
            self.layout.see(self.settings_path)
            try:
                self.settings = settings.load(self.root, self._storage)
            except SettingsError as error:
                self.settings_error = error
        self._stale.add(self.settings_path)
        self.results.settings_text = self.settings.text
        self.project.runner_capabilities = self.settings.runner_capabilities
        if self.settings.rules != self.checker.levels:
            self.checker.levels = self.settings.rules
            self.recheck()
        self._exclude = exclusions(self.root, self.settings)
        self._own_finders = [self._finder(self.root, one_project=True)] if self.root else []

    def _finder(self, top: str, *, one_project: bool) -> Finder:
        return Finder(
            top, self._exclude, self.layout, one_project=one_project, storage=self._storage
        )

    def start_from(self, other: "Scope") -> None:
        """Before the first scan, which then has only to put right what differs."""
        self._entries, self._copied = dict(other._entries), set(other._entries)
        self.project.take_files_of(other.project)

    def recheck(self) -> None:
        self._invalidate((), self._entries)

    def _invalidate(self, keys: Iterable[Key], paths: Iterable[str] = ()) -> None:
        self._stale.update(self.checker.invalidate(keys, paths))
        self.results.reset()

    @property
    def finders(self) -> list[Finder]:
        return self._own_finders + self._named_finders + self._source_finders

    def is_found(self, path: str) -> bool:
        """Whether a file would be checked without being named."""
        standing = self.project.standing(path)
        if standing is Standing.OWN:
            return True
        return standing is Standing.NAMED and self._is_in_named_folder(path)

    def _is_in_named_folder(self, path: str) -> bool:
        return any(finder.admits(path) for finder in self._named_finders)

    def scan(self, targets: Iterable[str]) -> Iterator[None]:
        """Bring everything up to date, a file at each step. Unchanged files are not read again.

        A target that the project passes over is searched all the same. Its files are named ones.
        """
        self._configure()
        inner = (self._finder(top, one_project=True) for top in targets if top != self.root)
        self._named_finders = [
            finder
            for finder in inner
            if finder.depends_on_files or not self._own_finders[0].searches(finder.top)
        ]
        self.refresh_named_files(())
        gaps: dict[str, str] = {}
        seen: set[str] = set()
        links: set[str] = set()
        for finder in self._own_finders + self._named_finders:
            yield from self._walk(finder, seen, links, gaps)
        self._follow(links)
        for path in self._copied - seen:
            self._put(path, None)
        self._copied = set()
        # Drop deleted files first, so that a deleted Registry adds no sources.
        known = [*self._entries, *self._named_files, *self._files.buffers, *self._link_targets]
        for path in known:
            if path not in seen:
                self.sync(path)
        wanted: list[tuple[str, Kinds]] = []
        finders: dict[str, Finder] = {}
        for top, kinds in self._wanted_sources():
            yield
            wanted.append((top, kinds))
            finders[top] = self._finder(top, one_project=False)
        self.registry_sources = _merged(wanted)
        self._source_finders = [f for f in finders.values() if not self._has_only_own_files(f)]
        own = seen.difference(self.project.paths_of(Standing.NAMED))
        for finder in self._source_finders:
            yield from self._walk(finder, seen, links, gaps)
        self._follow(links)
        single_files = filter(self._storage.is_file, self.registry_sources)
        for path in [*self._entries, *single_files, *self._link_targets]:
            if path not in own:
                seen.add(path)
                self.sync(path)
                yield
        failures = self._files.failures
        gaps |= {path: failures[path] for path in failures if self._membership(path)}
        self._set_gaps(gaps)
        if not self.is_ready:
            self.is_ready = True
            self._stale.update(self._entries)

    def _has_only_own_files(self, source: Finder) -> bool:
        """Whether the project's own walk has already covered this registry source."""
        return not source.depends_on_files and any(
            own.has_searched(source.top) and not any(contains(source.top, n) for n in own.nested)
            for own in self._own_finders
        )

    def _walk(
        self, finder: Finder, seen: set[str], links: set[str], gaps: dict[str, str]
    ) -> Iterator[None]:
        found: list[str] = []
        for count, entry in enumerate(finder.walk()):
            if len(seen) >= MAX_CANDIDATES and entry and entry.path not in seen:
                message = _(
                    "The scan stopped at the limit of {limit} files. Use `exclude` to narrow it."
                )
                gaps[self.root] = message.format(limit=f"{MAX_CANDIDATES:,}")
                break
            if entry and entry.is_symlink():
                links.add(entry.path)
            elif entry and entry.path not in seen:
                seen.add(entry.path)
                found.append(entry.path)
            if count % _ENTRIES_A_STEP == 0:
                yield
        yield from self._files.read_ahead(self.root, found)
        is_own = finder in self._own_finders
        for path in found:
            self.sync(path, is_own=is_own)
            yield
        gaps |= {folder: cannot_read(error) for folder, error in finder.unreadable.items()}

    def _set_gaps(self, gaps: dict[str, str]) -> None:
        self._stale.update(self.project.gaps, gaps)
        self.project.gaps = gaps

    def note_crash(self) -> None:
        self._set_gaps({**self.project.gaps, self.root: crash_message()})

    def gaps(self) -> dict[str, str]:
        """Each file or folder that could not be read or checked, and why."""
        return dict.fromkeys(self.checker.crashed, crash_message()) | self.project.gaps

    def _follow(self, links: set[str]) -> None:
        self.links, self._link_targets = links, set(map(self._storage.real_path, links))
        for target in self._link_targets:
            self.layout.see(target)

    def _wanted_sources(self) -> Iterator[tuple[str, Kinds]]:
        """The folders and files to borrow objects from, with the kinds to take from each."""
        wanted: list[tuple[str, Kinds]] = [(path, None) for path in self.settings.registry_paths]
        for registry in self.project.of_kind("Registry"):
            if not self.project.is_borrowed(registry):
                listed = names_in(registry, LENDS_KIND)
                kinds = frozenset(filter(None, listed)) if listed else None
                # Beside a `url`, a path of `/` is the top of that place, not of this machine.
                wanted += [(path, kinds) for path in names_in(registry, LENDS) if path.strip("/")]
        for path, kinds in dict.fromkeys(wanted):
            with contextlib.suppress(ValueError):  # a character that no file name can hold
                if top := path and self._storage.real_path(self.disk.locate(path)):
                    self.layout.see(self.disk.locate(path))
                    yield top, kinds

    def has_new_sources(self) -> bool:
        return _merged(self._wanted_sources()) != self.registry_sources

    def settings_findings(self) -> list[Finding]:
        """The findings in `huoban-lsp.toml`."""
        level = self.settings.rules.get(MISSING_REGISTRY_SOURCE, Severity.WARNING)
        message = _("There is nothing at {path}, counting from the project root.")
        return [
            Finding(
                MISSING_REGISTRY_SOURCE,
                *self.settings.place_of(path),
                why_not_opened(path)
                if self.disk.is_remote(path)
                else message.format(path=code(path)),
                Severity(level),
            )
            for path in dict.fromkeys(self.settings.registry_paths)
            if level != OFF and not (path and disk.exists(self.disk.locate(path)))
        ]

    def sync(self, path: str, *, is_own: bool = False) -> bool:
        """Add, update or remove one file. True if it has, or had, a Registry."""
        membership = OWN if is_own else self._membership(path)
        source = membership and self._files.source(path)
        failure = membership and self._files.failures.get(path)
        if failure:
            self._set_gaps({**self.project.gaps, path: failure})
        elif path in self.project.gaps and not (disk.is_remote(path) or disk.is_dir(path)):
            self._set_gaps(
                {other: why for other, why in self.project.gaps.items() if other != path}
            )
        return self._put(path, _Entry(source, membership) if source and membership else None)

    def _put(self, path: str, new: _Entry | None) -> bool:
        old = self._entries.get(path)
        if old == new:
            return False
        self.version += 1
        if new:
            self._entries[path] = new
            touched = self.project.put(path, *new)
        else:
            del self._entries[path]
            touched = self.project.put(path, None)
        self._invalidate(touched, [path])
        return "Registry" in [d.kind for e in (old, new) if e for d in e.source.documents]

    def _membership(self, path: str) -> Membership | None:
        if self._storage.is_link(path):
            return None
        if self._own_finders and self._own_finders[0].admits(path):
            return OWN
        tops = [finder.top for finder in self._source_finders if finder.admits(path)]
        root = self._root_of_borrowed(path, max(tops, key=len)) if tops else None
        if path in self._named_files or self._is_in_named_folder(path):
            return Membership(Standing.NAMED, source_root=root)
        if path in self._link_targets:
            inside = self.root if contains(self.root, path) else path
            return Membership(Standing.BORROWED, None, root or self._root_of_borrowed(path, inside))
        return self.borrowed_from(path, tops) if tops else None

    def borrowed_from(self, path: str, tops: list[str]) -> Membership:
        """The membership of a file that is in these registry sources."""
        kinds = _union([self.registry_sources[top] for top in tops])
        return Membership(
            Standing.BORROWED, kinds, self._root_of_borrowed(path, max(tops, key=len))
        )

    def _root_of_borrowed(self, path: str, top: str) -> str:
        """The nearest project around it other than this one, or else the source's folder."""
        marked = settings.marked_root(os.path.dirname(path), self._storage.seen_by(self.layout))
        if marked and not (contains(marked, self.root) and contains(self.root, path)):
            return marked
        return os.path.dirname(top) if top == path else top

    def refresh_named_files(self, reported: Collection[str]) -> None:
        self.project.forget_derived()
        self._invalidate(self.project.keys_of_paths(self.disk.refresh(reported)))


def exclusions(root: str, chosen: Settings) -> list[Patterns]:
    return parse_patterns(root, "\n".join(chosen.exclude).encode(errors="replace"))


def _merged(sources: Iterable[tuple[str, Kinds]]) -> dict[str, Kinds]:
    tops: dict[str, Kinds] = {}
    for top, kinds in sources:
        tops[top] = _union([kinds, tops.get(top, kinds)])
    return tops


def _union(choices: list[Kinds]) -> Kinds:
    return None if None in choices else frozenset().union(*filter(None, choices))
