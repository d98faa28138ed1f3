"""Picks the Runs that `preflight` and `lock` are asked about, and lists what became of them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from huoban_lsp.cli.load import insist_complete, one_object
from huoban_lsp.cli.object_names import is_object_name
from huoban_lsp.cli.terminal import columns, complain, paint, relative
from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _
from huoban_lsp.project.document import Document
from huoban_lsp.wording import code, codes
from huoban_lsp.workspace import disk
from huoban_lsp.workspace.paths import real_path
from huoban_lsp.workspace.scope import Scope
from huoban_lsp.workspace.workspace import Workspace


class Chosen(NamedTuple):
    """`is_whole` is False if a document that may be a Run could not be read."""

    runs: list[tuple[Scope, Document]]
    is_single: bool
    is_whole: bool = True


def choose(
    workspace: Workspace, paths: Sequence[str], name: str | None, *, needs_run: bool = True
) -> Chosen:
    """One file or `Run/name` stands for one Run. Anything more stands for all the Runs in it."""
    if len(paths) == 1 and not disk.is_dir(disk.typed(paths[0])):
        return Chosen([one_object(workspace, paths[0], ["Run"], name)], is_single=True)
    insist_complete(workspace)
    unasked = _unasked_neighbours(workspace, paths)
    documents = [
        (scope, document)
        for scope, source in workspace.checked_files()
        for document in source.documents
        if document not in unasked
    ]
    unreadable = [document for _scope, document in documents if not document.kind]
    for document in unreadable:
        message = _("{path} holds a document that cannot be read, and may be a Run.")
        complain(Refusal(message.format(path=code(relative(document.file.path)))))
    runs = [(s, d) for s, d in documents if d.kind == "Run" and name in (None, d.name)]
    if not runs and (needs_run or not documents):
        wanted = "Run" + (f" {code(name)}" if name else "")
        raise Refusal(_("{path} holds no {object}.").format(path=codes(paths), object=wanted))
    return Chosen(runs, is_single=False, is_whole=not unreadable)


def _unasked_neighbours(workspace: Workspace, arguments: Sequence[str]) -> set[Document]:
    """The documents that are loaded only because they share a file with a `Run/name`."""
    names = dict.fromkeys(filter(is_object_name, arguments))
    found = (one_object(workspace, name, ["Run"], None) for name in names)
    named = {run: scope for scope, run in found}
    paths = [real_path(argument) for argument in arguments if argument not in names]
    return {
        document
        for run, scope in named.items()
        if not any(disk.contains(path, run.file.path) for path in paths)
        for document in scope.project.sources[run.file.path].documents
        if document not in named
    }


class RunRow(NamedTuple):
    run: Document
    result: str
    colour: str


def print_table(rows: Iterable[RunRow]) -> None:
    listed = list(rows)
    cells = columns([(str(r.run), r.result, relative(r.run.file.path)) for r in listed])
    for row, (name, result, path) in zip(listed, cells, strict=True):
        print(f"{name}  {paint(result, row.colour)}  {path}")
