"""Picks the Runs that `preflight` and `lock` are asked about, and lists what became of them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from huoban_lsp.cli.load import candidates, insist_complete, only
from huoban_lsp.cli.terminal import columns, complain, paint, relative
from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _
from huoban_lsp.project.document import Document
from huoban_lsp.wording import code, codes
from huoban_lsp.workspace import disk
from huoban_lsp.workspace.scope import Scope
from huoban_lsp.workspace.workspace import Workspace


class Chosen(NamedTuple):
    """`is_whole` is False if a document that may be a Run could not be read."""

    runs: list[tuple[Scope, Document]]
    is_single: bool
    is_whole: bool = True


def choose(workspace: Workspace, paths: Sequence[str], name: str | None) -> Chosen:
    """One file stands for one Run. A folder, or several files, stand for all the Runs in them."""
    if len(paths) == 1 and not disk.is_dir(disk.typed(paths[0])):
        scope, found = candidates(workspace, paths[0], ["Run"], name)
        return Chosen([(scope, only(paths[0], found))], is_single=True)
    insist_complete(workspace)
    documents = [
        (scope, d) for scope, source in workspace.checked_files() for d in source.documents
    ]
    unreadable = [document for _scope, document in documents if not document.kind]
    for document in unreadable:
        message = _("{path} holds a document that cannot be read, and may be a Run.")
        complain(Refusal(message.format(path=code(relative(document.file.path)))))
    runs = [(s, d) for s, d in documents if d.kind == "Run" and name in (None, d.name)]
    if not runs:
        wanted = "Run" + (f" {code(name)}" if name else "")
        raise Refusal(_("{path} holds no {object}.").format(path=codes(paths), object=wanted))
    return Chosen(runs, is_single=False, is_whole=not unreadable)


class RunRow(NamedTuple):
    run: Document
    result: str
    colour: str


def print_table(rows: Iterable[RunRow]) -> None:
    listed = list(rows)
    cells = columns([(str(r.run), r.result, relative(r.run.file.path)) for r in listed])
    for row, (name, result, path) in zip(listed, cells, strict=True):
        print(f"{name}  {paint(result, row.colour)}  {path}")
