"""One side of a comparison: the objects in use, and which of them name which."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial

from huoban_lsp.project import names, outline
from huoban_lsp.project.document import Document
from huoban_lsp.project.index import Project, Standing
from huoban_lsp.project.resolve import is_record, objects_named
from huoban_lsp.project.summary import OF_RUN, TRUSTED, entry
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
        self.documents = dict.fromkeys(project.documents_of(Standing.OWN))
        self.plan = cache(partial(Plan, project, any_generation=True))
        self.provision = cache(partial(Provision, project, any_generation=True))
        self._uses = cache(_uses)
        self.users = cache(self._find_users)
        # The documents of both sides, by each name that they mention.
        self.mentioning: dict[str, list[Document]] = {}

    def is_live_run(self, document: Document) -> bool:
        """A finished Run is a record, and a borrowed one is another project's to start."""
        is_run = document.kind == "Run"
        return is_run and not outline.is_final(document) and self.project.is_own(document)

    def executes(self, document: Document) -> bool:
        return self.is_live_run(document) and outline.mode(document) == "execute"

    def _find_users(self, kind: str, name: str) -> list[Document]:
        """The documents that name an object, records aside. `kind` may also be CAPABILITY."""
        return [
            document
            for document in self.mentioning.get(name, ())
            if document in self.documents and not is_record(self.project, document)
            if (kind, name) in self._uses(document)
        ]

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
        if subject := entry(document, TRUSTED):
            return self.project.objects(outline.field(document, outline.SUBJECT_KIND), subject)
        run = entry(document, OF_RUN)
        return self.project.objects("Run", run) if run else []


def _uses(document: Document) -> set[tuple[str, str]]:
    """Each capability, and each object that it refers to, under each kind that this may be."""
    found: set[tuple[str, str]] = set()
    for mention in outline.mentions(document):
        if mention.sort == names.CAPABILITY:
            found.add((mention.sort, mention.text))
        elif not mention.defines:
            found.update((kind, mention.text) for kind in mention.kinds)
    return found


def index_sides(old: Side, new: Side) -> Iterator[None]:
    """Adds the borrowed objects that count, and notes who names what, a document at each step.

    Any sound definition counts, since a Run can be printed with it. Others count if they are named.
    """
    for side in old, new:
        project = side.project
        borrowed = project.documents_of(Standing.BORROWED)
        for document in borrowed:
            yield
            now = new.project.objects(document.kind, document.name)
            is_sound = len(now) < 2 and all(map(outline.is_well_formed, now))
            if document.kind not in _RECORD_KINDS and is_sound and project.is_in_use(document):
                side.documents[document] = None
        for document in list(side.documents) if borrowed else ():
            yield
            for named in _named_by(project, document):
                side.documents[named] = None
                for other in old, new:
                    other.documents |= dict.fromkeys(other.project.objects(named.kind, named.name))
    mentioning = old.mentioning = new.mentioning = defaultdict(list)
    for document in new.documents | old.documents:
        yield
        for text in outline.mentioned_texts(document):
            mentioning[text].append(document)


def _named_by(project: Project, document: Document) -> Iterator[Document]:
    yield from project.trusts_of(document)
    is_finished = document.kind == "Run" and outline.is_final(document)
    for name in () if is_finished else outline.mentions(document):
        if name.sort == names.OBJECT and not name.defines:
            yield from objects_named(project, name) or project.hiding(name.kinds, name.text)
