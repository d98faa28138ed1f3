"""The imported objects that await a person's review, and what is left to do for each."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from huoban_lsp.i18n import _
from huoban_lsp.project.document import Document
from huoban_lsp.project.index import Project
from huoban_lsp.protocol import policy
from huoban_lsp.syntax.tree import Node
from huoban_lsp.wording import code

KINDS = ("Adapter", "Profile")


class Task(NamedTuple):
    """One step of a review, and the line at which it is done."""

    title: str
    path: str
    line: int = 1


def is_unreviewed(project: Project, document: Document) -> bool:
    """Whether it is marked `ImportNeedsReview`, or is an Adapter that is not yet trusted."""
    return any(_trust_tasks(project, document)) or any(_mark_tasks(document))


def tasks(project: Project, document: Document) -> list[Task]:
    reading = _reading_tasks(project, document)
    return [*reading, *_trust_tasks(project, document), *_mark_tasks(document)]


def _reading_tasks(project: Project, document: Document) -> Iterator[Task]:
    spec = document.spec
    if document.kind == "Profile":
        yield _task(_("Check its layers"), document, spec["layers"])
        return
    source = spec["source"]["path"].text
    if source and project.source_hash(document, source):
        path = os.path.normpath(os.path.join(project.root_of(document), source))
        yield Task(_("Read {path}").format(path=code(source)), path)
    yield _task(_("Check its capabilities"), document, spec["capabilities"])
    yield _task(_("Check its side effects"), document, spec["sideEffects"])


def _trust_tasks(project: Project, document: Document) -> Iterator[Task]:
    if document.kind != "Adapter":
        return
    trusts = policy.trusts(project, [document], any_generation=True)
    if not trusts:
        yield _task(_("Give it a Trust"), document, document.name_node)
    for trust in trusts:
        if trust.spec["level"].text == "unknown":
            yield _task(_("Raise its Trust from `unknown`"), trust, trust.spec["level"])


def _mark_tasks(document: Document) -> Iterator[Task]:
    for condition in document.root["status"]["conditions"]:
        if condition["type"].text == "ImportNeedsReview" and condition["status"].text == "True":
            yield _task(_('Set `ImportNeedsReview` to `"False"`'), document, condition["status"])


def _task(title: str, document: Document, node: Node) -> Task:
    offset = (node or document.name_node).label.start
    return Task(title, document.file.path, document.file.lines.position(offset)[0] + 1)
