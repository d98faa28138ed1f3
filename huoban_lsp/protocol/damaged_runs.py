"""Finds the Runs that cannot be read, and so may hold a digest that an edit would leave stale."""

import os
from collections.abc import Collection

from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _
from huoban_lsp.project.document import Document
from huoban_lsp.project.index import Project
from huoban_lsp.text import Span, words_in
from huoban_lsp.wording import code


def may_pin(run: Document) -> bool:
    """A text search for `objectRef`, to avoid a parse. An escape could also spell that key."""
    return "objectRef" in run.file.text or "\\" in run.file.text


def damaged_runs(project: Project) -> list[Document]:
    """The Runs that cannot be read whole, and the documents that are too broken to have a kind."""
    return [d for d in project.damaged_objects() if d.kind in ("Run", "") and project.is_own(d)]


def damaged_naming(project: Project, name: str) -> list[Document]:
    """Those of `damaged_runs` that have this name anywhere in their text."""

    def by_word() -> dict[str, list[Document]]:
        table: dict[str, list[Document]] = {}
        for run in damaged_runs(project):
            for word in words_in(run.file.text, [Span(run.tree.start, run.tree.end)]):
                table.setdefault(word, []).append(run)
        return table

    table = project.derived(damaged_naming, by_word)
    likely = min((table.get(word, []) for word in words_in(name)), key=len, default=[])
    return [run for run in likely if run.tree.mentions(name)]


def require_readable(project: Project, paths: Collection[str]) -> None:
    message = _("{path} cannot be read, so digests could turn stale. Fix that first.")
    if names := [path.removeprefix(project.root + os.sep).replace(os.sep, "/") for path in paths]:
        raise Refusal(*(message.format(path=code(name)) for name in names))
