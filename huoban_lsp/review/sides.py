"""One side of a comparison: the objects in use, and which of them name which."""

from collections.abc import Iterator
from functools import cached_property

from huoban_lsp.project import names
from huoban_lsp.project.document import Document
from huoban_lsp.project.index import Project
from huoban_lsp.project.resolve import is_record, objects_named
from huoban_lsp.protocol.plan import Plan
from huoban_lsp.protocol.provision import Provision


class Side:
    """`documents` are the project's own, and the borrowed ones that are in use.

    A reference to an earlier generation blocks a Run only until `lock --update`, so references are
    followed whatever generation they ask for.
    """

    def __init__(self, project: Project) -> None:
        self.project = project
        self.documents = dict.fromkeys(filter(project.is_own, project.documents()))
        self._plans: dict[Document, Plan] = {}
        self._provisions: dict[Document, Provision] = {}
        self._dependents: dict[Document, list[Document]] = {}

    def plan(self, subject: Document) -> Plan:
        if subject not in self._plans:
            self._plans[subject] = Plan(self.project, subject, any_generation=True)
        return self._plans[subject]

    def provision(self, provider: Document) -> Provision:
        if provider not in self._provisions:
            self._provisions[provider] = Provision(self.project, provider, any_generation=True)
        return self._provisions[provider]

    def is_live_run(self, document: Document) -> bool:
        """A finished Run is a record, and a borrowed one is another project's to start."""
        is_run = document.kind == "Run"
        return is_run and not document.as_run.is_finished and self.project.is_own(document)

    def executes(self, document: Document) -> bool:
        return self.is_live_run(document) and document.as_run.mode == "execute"

    def users(self, kind: str, name: str) -> list[Document]:
        """The documents that name an object, records aside. `kind` may also be CAPABILITY."""
        return self._users.get((kind, name), [])

    def flows_needing(self, provider: Document) -> list[Document]:
        capabilities = provider.as_provider.capabilities
        users = (user for name in capabilities for user in self.users(names.CAPABILITY, name))
        return [user for user in users if user.kind == "Flow"]

    def dependents(self, document: Document) -> list[Document]:
        """The document, and all that lead to it by name, the nearest first."""
        if document not in self._dependents:
            found, seen = [document], {document}
            for each in found:
                for other in (*self.users(each.kind, each.name), *self._subjects(each)):
                    if other not in seen:
                        seen.add(other)
                        found.append(other)
            self._dependents[document] = found
        return self._dependents[document]

    def _subjects(self, document: Document) -> list[Document]:
        """A Trust bears on its subject and a Checkpoint on its Run, which need not name them."""
        subject, run = document.spec["subjectRef"], document.spec["runRef"]
        found = self.project.objects(subject["kind"].text, subject["name"].text)
        return found or self.project.objects("Run", run["name"].text)

    @cached_property
    def _users(self) -> dict[tuple[str, str], list[Document]]:
        table: dict[tuple[str, str], list[Document]] = {}
        for document in self.documents:
            if not is_record(self.project, document):
                for key in dict.fromkeys(_shared_names(document)):
                    table.setdefault(key, []).append(document)
        return table


def _shared_names(document: Document) -> Iterator[tuple[str, str]]:
    for name in document.names:
        if name.sort == names.CAPABILITY:
            yield names.CAPABILITY, name.text
        elif name.sort == names.OBJECT and not name.defines:
            yield from ((kind, name.text) for kind in name.kinds)


def add_borrowed(old: Side, new: Side) -> Iterator[None]:
    """Adds to both sides the borrowed objects that either uses, a document at each step.

    A provider is in use if something names it, or if a Flow needs one of its capabilities.
    """
    if all(d in side.documents for side in (old, new) for d in side.project.documents()):
        return
    pending = [(side, document) for side in (old, new) for document in side.documents]
    needed: set[tuple[Side, str]] = set()
    for side, document in pending:
        yield
        other = new if side is old else old
        found = [(other, twin) for twin in other.project.objects(document.kind, document.name)]
        found += ((side, named) for named in _named_by(side.project, document))
        for need in document.as_flow.needs:
            if (side, need.capability.text) not in needed:
                needed.add((side, need.capability.text))
                providers = side.project.providers(need.capability.text)
                found += ((side, p) for p in providers if _can_be_bound(new.project, p))
        for owner, used in found:
            if used not in owner.documents:
                owner.documents[used] = None
                pending.append((owner, used))


def _can_be_bound(project: Project, provider: Document) -> bool:
    return all(found.is_well_formed for found in project.objects(provider.kind, provider.name))


def _named_by(project: Project, document: Document) -> Iterator[Document]:
    yield from project.trusts_of(document)
    for name in () if document.as_run.is_finished else document.names:
        if name.sort == names.OBJECT and not name.defines:
            yield from objects_named(project, name) or project.hiding(name.kinds, name.text)
