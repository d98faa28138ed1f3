"""One project before and after a change, with each object paired with what it became."""

from collections.abc import Generator, Iterator
from typing import NamedTuple

from huoban_lsp.project import names
from huoban_lsp.project.document import Document
from huoban_lsp.project.index import Project
from huoban_lsp.project.resolve import objects_named
from huoban_lsp.protocol.digests import digest
from huoban_lsp.protocol.reach import Reach, Survey
from huoban_lsp.review.meaning import meaning

# What a rename of an object, or of those that go with it, rewrites in its `spec`.
_FOLLOWS_A_RENAME = ("snapshot", "trustRef", "subjectRef", "adapterRef")


class Pair(NamedTuple):
    """One side is None for an object that was added or removed."""

    old: Document | None
    new: Document | None


def _objects_in_use(
    old: Project, new: Project
) -> Generator[None, None, tuple[list[Document], list[Document]]]:
    """Of each side: its own documents, and the borrowed ones that either side names."""
    found = {side: dict.fromkeys(filter(side.is_own, side.documents())) for side in (old, new)}
    if any(not side.is_own(document) for side in found for document in side.documents()):
        pending = [(side, document) for side in found for document in found[side]]
        for side, document in pending:
            yield
            other = new if side is old else old
            twins = ((other, twin) for twin in other.objects(document.kind, document.name))
            for owner, used in (*twins, *((side, named) for named in _named_by(side, document))):
                if used not in found[owner]:
                    found[owner][used] = None
                    pending.append((owner, used))
    return list(found[old]), list(found[new])


def _named_by(project: Project, document: Document) -> Iterator[Document]:
    yield from project.trusts_of(document)
    for name in () if document.as_run.is_finished else document.names:
        if name.sort == names.OBJECT and not name.defines:
            yield from objects_named(project, name) or project.hiding(name.kinds, name.text)


class Sides:
    """`pairs` has every object in use on either side, and `changed` those that differ."""

    def __init__(self, old: Project, new: Project) -> None:
        # A reference to an earlier generation blocks a Run only until `lock --update`.
        self.old = Survey(old, any_generation=True)
        self.new = Survey(new, any_generation=True)
        self.old_objects: list[Document] = []
        self.new_objects: list[Document] = []
        self.pairs: list[Pair] = []
        self.changed: list[Pair] = []
        self._now: dict[Document, Document | None] = {}
        self._before: dict[Document, Document | None] = {}
        self._changed: set[Document] = set()
        self._runs: dict[Document, list[str]] = {}
        self._affected: dict[Document, tuple[str, ...]] = {}

    def pair_up(self) -> Iterator[None]:
        """Call this first. It takes an object at each step."""
        projects = self.old.project, self.new.project
        self.old_objects, self.new_objects = yield from _objects_in_use(*projects)
        found: list[Pair] = []
        for key in {(d.kind, d.name): None for d in self.new_objects + self.old_objects if d.name}:
            yield
            found.append(Pair(*(_first(project, *key) for project in projects)))
        self.pairs = _with_renames(found)
        for pair in self.pairs:
            yield
            if pair.old:
                self._now[pair.old] = pair.new
            if pair.new:
                self._before[pair.new] = pair.old
            if _differs(pair):
                self.changed.append(pair)
                self._changed.update(filter(None, pair))

    def now(self, old: Document) -> Document | None:
        return self._now.get(old)

    def before(self, new: Document) -> Document | None:
        return self._before.get(new)

    def is_new(self, document: Document) -> bool:
        """Whether it is a document of the working tree."""
        return document in self._before

    def is_changed(self, document: Document) -> bool:
        return document in self._changed

    def is_live_run(self, document: Document | None, side: Survey) -> bool:
        """A finished Run is a record, and a borrowed one is another project's to start."""
        return bool(
            document
            and document.kind == "Run"
            and not document.as_run.is_finished
            and side.project.is_own(document)
        )

    def reaches(self) -> Iterator[tuple[Reach, Reach]]:
        """Before and after, of each Flow and each unfinished Run that is on both sides."""
        for old, new in self.pairs:
            if old and new and (new.kind == "Flow" or self.is_live_run(new, self.new)):
                yield self.old.reach(old), self.new.reach(new)

    def is_touched(self, old: Reach, new: Reach) -> bool:
        return not self._changed.isdisjoint(old.documents + new.documents)

    def index_runs(self) -> Iterator[None]:
        """Prepares `runs_reaching`, a Run at each step. Most comparisons never need it."""
        if self._runs:
            return
        for old, new in self.pairs:
            if new and self.is_live_run(new, self.new):
                yield
                reached = _depended_on(self.new, new)
                if old:
                    reached += _depended_on(self.old, old)
                for found in reached:
                    self._runs.setdefault(found, []).append(str(new))
        self._affected.clear()

    def runs_reaching(self, document: Document) -> list[str]:
        """The unfinished Runs that reach an object of either side, before or after."""
        return self._runs.get(document, [])

    def runs_affected(self, document: Document) -> tuple[str, ...]:
        """Those that reach it or what it was. It is the same tuple each time."""
        if document not in self._affected:
            both = document, self.before(document) or document
            self._affected[document] = tuple(run for d in both for run in self.runs_reaching(d))
        return self._affected[document]


def _depended_on(side: Survey, run: Document) -> list[Document]:
    """What a Run reaches, and the objects that its inputs and their Requirements point at."""
    reached = side.reach(run).documents
    references = [binding["objectRef"] for binding in run.spec["inputBindings"].fields.values()]
    references += (entry["target"] for found in reached for entry in found.spec["requirements"])
    named = ((r["kind"].text, r["name"].text) for r in references if "kind" in r)
    return reached + [found for key in named for found in side.project.objects(*key)]


def _first(project: Project, kind: str, name: str) -> Document | None:
    return next(iter(project.objects(kind, name)), None)


def _differs(pair: Pair) -> bool:
    old, new = pair
    return old is not new and not (old and new and digest(old.root.data) == digest(new.root.data))


def _with_renames(pairs: list[Pair]) -> list[Pair]:
    """An object that went and one that came are the same, if they alone have that `spec`."""
    alike: dict[object, list[Pair]] = {}
    for pair in pairs:
        if (only := pair.old or pair.new) and None in pair:
            fields = only.spec.fields.items()
            spec = frozenset((k, meaning(v)) for k, v in fields if k not in _FOLLOWS_A_RENAME)
            alike.setdefault((only.kind, spec), []).append(pair)
    found = [pair for pair in pairs if None not in pair]
    for group in alike.values():
        if len(group) == 2 and group[0].new and group[1].old:
            found.append(Pair(group[1].old, group[0].new))
        else:
            found += group
    return found
