"""Finds the object that `Kind/name` stands for, where a command takes a file."""

import os

from huoban_lsp.cli.terminal import relative
from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _, sentences
from huoban_lsp.project.document import Document
from huoban_lsp.schema.catalog import kind_named, kinds
from huoban_lsp.wording import advice, code, codes, nearest
from huoban_lsp.workspace import disk
from huoban_lsp.workspace.paths import real_path
from huoban_lsp.workspace.scope import Scope
from huoban_lsp.workspace.workspace import Workspace


def is_object_name(argument: str) -> bool:
    """A file or folder of that name comes first."""
    kind, _slash, name = argument.partition("/")
    is_name = bool(name) and not set(name) & set("./\\")
    return is_name and kind_named(kind) is not None and not disk.exists(disk.typed(argument))


def find_objects(workspace: Workspace, argument: str) -> tuple[Scope, list[Document]]:
    """Looks in the current folder's project, and then in the projects below that folder.

    There is more than one document only if the project defines the object twice.
    """
    written_kind, _slash, name = argument.partition("/")
    kind, here = kind_named(written_kind) or "", real_path(os.getcwd())
    root = workspace.root_of(os.path.join(here, ""))
    scopes = [s for s in workspace.scopes.values() if s.root == root or disk.contains(here, s.root)]
    homes = [scope for scope in scopes if scope.project.objects(kind, name)]
    homes = [scope for scope in homes if scope.root == root] or homes
    if len(homes) == 1:
        return homes[0], homes[0].project.objects(kind, name)
    if homes:
        raise defined_twice([d for scope in homes for d in scope.project.objects(kind, name)])
    known = {f"{k}/{n}" for scope in scopes for k in kinds() for n in scope.project.names(k)}
    message = _("There is no file or object {subject} here.").format(subject=code(argument))
    unread = [f"{relative(path)}: {why}" for path, why in sorted(workspace.gaps().items())]
    for broken in (d for scope in scopes for d in scope.project.hiding([kind], name)):
        hint = _("It may be in {path}, which has a mistake.")
        unread.append(hint.format(path=code(relative(broken.file.path))))
    raise Refusal(sentences(message, advice(nearest(argument, known), ())), *unread)


def defined_twice(documents: list[Document]) -> Refusal:
    paths = sorted({relative(document.file.path) for document in documents})
    message = _("{object} is defined more than once, in {paths}.")
    return Refusal(message.format(object=code(documents[0]), paths=codes(paths)))
