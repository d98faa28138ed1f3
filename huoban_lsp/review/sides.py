"""One side of a comparison: the objects in use, and which of them name which."""

from collections.abc import Collection, Iterator
from functools import cache, partial

from huoban_lsp.project import names
from huoban_lsp.project.document import Document
from huoban_lsp.project.index import Project
from huoban_lsp.project.resolve import is_record, objects_named
from huoban_lsp.protocol.plan import Plan
from huoban_lsp.protocol.provision import Provision

_RECORD_KINDS = ("Run", "Checkpoint", "Artifact")


class Side:
    """`documents` are the project's own, and the borrowed ones that count.

    A reference to an earlier generation blocks a Run only until `lock --update`, so references are
    followed whatever generation they ask for.
    """

    def __init__(self, project: Project) -> None:
        self.project = project
        self.documents = dict.fromkeys(filter(project.is_own, project.documents()))
        self.plan = cache(partial(Plan, project, any_generation=True))
        self.provision = cache(partial(Provision, project, any_generation=True))
        self._users: dict[tuple[str, str], dict[Document, None]] = {}

    def is_live_run(self, document: Document) -> bool:
        """A finished Run is a record, and a borrowed one is another project's to start."""
        is_run = document.kind == "Run"
        return is_run and not document.as_run.is_finished and self.project.is_own(document)

    def executes(self, document: Document) -> bool:
        return self.is_live_run(document) and document.as_run.mode == "execute"

    def users(self, kind: str, name: str) -> Collection[Document]:
        """The documents that name an object, records aside. `kind` may also be CAPABILITY."""
        return self._users.get((kind, name), ())

    def flows_needing(self, provider: Document) -> list[Document]:
        capabilities = provider.as_provider.capabilities
        users = (user for name in capabilities for user in self.users(names.CAPABILITY, name))
        return [user for user in users if user.kind == "Flow"]

    def dependents(self, document: Document) -> list[Document]:
        """The document, and all that lead to it by name, the nearest first."""
        found, seen = [document], {document}
        for each in found:
            # A Trust bears on its subject and a Checkpoint on its Run, which need not name them.
            for other in (*self.users(each.kind, each.name), *self.owners(each)):
                if other not in seen:
                    seen.add(other)
                    found.append(other)
        return found

    def owners(self, document: Document) -> list[Document]:
        """The subject of a Trust, or the Run of a Checkpoint, an Artifact or an envelope."""
        owner = document.spec["subjectRef"] or document.spec["runRef"] or document.root["runRef"]
        return self.project.objects(owner["kind"].text or "Run", owner["name"].text)

    def index(self, document: Document) -> None:
        for name in () if is_record(self.project, document) else document.names:
            is_use = name.sort == names.OBJECT and not name.defines
            if is_use or name.sort == names.CAPABILITY:
                for kind in name.kinds if is_use else [name.sort]:
                    self._users.setdefault((kind, name.text), {})[document] = None


def index_sides(old: Side, new: Side) -> Iterator[None]:
    """Adds the borrowed objects that count, and notes who names what, a document at each step.

    Any sound definition counts, since a Run can be printed with it. Others count if they are named.
    """
    for side in old, new:
        project = side.project
        borrowed = list(filter(project.is_borrowed, project.documents()))
        for document in borrowed:
            yield
            now = new.project.objects(document.kind, document.name)
            is_sound = len(now) < 2 and all(found.is_well_formed for found in now)
            if document.kind not in _RECORD_KINDS and is_sound and project.is_in_use(document):
                side.documents[document] = None
        for document in list(side.documents) if borrowed else ():
            yield
            for named in _named_by(project, document):
                side.documents[named] = None
                for other in old, new:
                    other.documents |= dict.fromkeys(other.project.objects(named.kind, named.name))
    for side in old, new:
        for document in side.documents:
            yield
            side.index(document)


def _named_by(project: Project, document: Document) -> Iterator[Document]:
    yield from project.trusts_of(document)
    for name in () if document.as_run.is_finished else document.names:
        if name.sort == names.OBJECT and not name.defines:
            yield from objects_named(project, name) or project.hiding(name.kinds, name.text)
