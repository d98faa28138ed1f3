"""Which objects of a project can await a review, and which of them could be used."""

from collections.abc import Iterable, Iterator
from functools import cache

from huoban_lsp.project.document import Document
from huoban_lsp.project.index import Project
from huoban_lsp.project.outline import is_final
from huoban_lsp.project.resolve import follow, is_record
from huoban_lsp.protocol import review_state
from huoban_lsp.protocol.plan import Plan
from huoban_lsp.protocol.source_files import recorded_hash


def is_subject(project: Project, document: Document) -> bool:
    """An Adapter, an imported object, or one that has a Trust."""
    if document.kind == "Adapter":
        return bool(document.name)
    if review_state.MARK in document.file.text and review_state.marks(document):
        return bool(document.name) and not is_record(project, document)
    if document.kind == "Profile" and recorded_hash(document):
        return True
    return any(map(review_state.is_real, project.trusts_of(document)))


def subject_of(project: Project, document: Document) -> Document | None:
    """The document itself or, for a Trust, the object that it is about."""
    if document.kind == "Trust" and not review_state.marks(document):
        return follow(project, document.spec["subjectRef"], any_generation=True)
    return document if is_subject(project, document) else None


def reached_by(project: Project, user: Document) -> Iterator[Document]:
    """All that a Flow or a Run could use. A Flow could use any provider that fits a role."""
    plan = Plan(project, user, any_generation=True)
    yield from plan.documents
    needs = plan.flow.as_flow.needs if plan.flow else []
    for provider in dict.fromkeys(p for need in needs for p in plan.providers_of(need)):
        yield from plan.provision(provider).documents


class UsedObjects:
    """What the Flows and unfinished Runs of some projects could use.

    That takes every plan, so it is worked out only when it is first asked for.
    """

    def __init__(self, projects: Iterable[Project]) -> None:
        self._projects = list(projects)
        self.of = cache(_used_in)

    def __contains__(self, document: object) -> bool:
        return any(document in self.of(project) for project in self._projects)


def _used_in(project: Project) -> set[Document]:
    users = filter(project.is_own, (*project.of_kind("Flow"), *project.of_kind("Run")))
    live = (user for user in users if not is_final(user))
    return {document for user in live for document in reached_by(project, user)}


def subjects(project: Project, used: UsedObjects) -> list[Document]:
    """The project's own, and the borrowed ones that it could use."""
    found = (document for document in project.documents() if is_subject(project, document))
    return sorted((d for d in found if project.is_own(d) or d in used.of(project)), key=str)


def candidates(project: Project) -> list[Document]:
    """The project's own objects in the order of a list, for a caller that takes one at a time."""
    return sorted(filter(project.is_own, project.documents()), key=str)


def waiting_state(project: Project, document: Document) -> review_state.ReviewState | None:
    """None unless the object awaits a person."""
    if not is_subject(project, document):
        return None
    state = review_state.state_of(project, document)
    return state if review_state.awaits_person(document, state) else None


def open_reviews(project: Project, run: Document) -> dict[Document, review_state.ReviewState]:
    """The objects that a Run could use and that await a person."""
    states = {each: waiting_state(project, each) for each in reached_by(project, run)}
    return {document: state for document, state in states.items() if state}
