"""Loads the projects of the paths on a command line, and saves the files that it changes."""

import os
from collections.abc import Collection, Sequence

from huoban_lsp.cli.loading import Checked, Loader
from huoban_lsp.cli.object_names import defined_twice, find_objects, is_object_name
from huoban_lsp.cli.terminal import complain, relative
from huoban_lsp.edits.proof import Change
from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _, sentences
from huoban_lsp.project.document import Document
from huoban_lsp.text import decode, encode_like
from huoban_lsp.wording import code, codes
from huoban_lsp.workspace import disk
from huoban_lsp.workspace.paths import real_path
from huoban_lsp.workspace.saving import Write, save
from huoban_lsp.workspace.scope import Scope
from huoban_lsp.workspace.workspace import Workspace


def load(paths: Sequence[str], *, cached: bool = False) -> Workspace:
    with Loader(paths, cached=cached) as loader:
        loader.read()
    return loader.workspace


def insist_complete(workspace: Workspace) -> None:
    """A result that rests on part of a project, or of the rules, must not pass for the whole."""
    gaps = [f"{relative(path)}: {why}" for path, why in sorted(workspace.gaps().items())]
    if gaps:
        raise Refusal(*gaps)


def insist_found(workspace: Workspace, paths: Sequence[str], checked: Checked) -> None:
    """A folder with nothing to check is likely the wrong folder."""
    for folder in (path for path in paths if disk.is_dir(disk.typed(path))):
        real = real_path(folder)
        if not any(disk.contains(real, source.file.path) for _scope, source in checked):
            insist_complete(workspace)
            raise Refusal(_("There is no Huoban document in {path}.").format(path=code(folder)))


def load_object(
    argument: str, kinds: Collection[str], name: str | None, *, cached: bool
) -> tuple[Scope, Document]:
    """For a command that only reads the object, which may therefore be a borrowed one."""
    workspace = load([os.curdir if is_object_name(argument) else argument], cached=cached)
    return one_object(workspace, argument, kinds, name)


def one_object(
    workspace: Workspace, argument: str, kinds: Collection[str], name: str | None
) -> tuple[Scope, Document]:
    """The object that `Kind/name` names, or the only one of these kinds in a file."""
    insist_complete(workspace)
    wanted = " / ".join(kinds) + (f" {code(name)}" if name else "")
    if is_object_name(argument):
        home, (document, *others) = find_objects(workspace, argument)
        if others:
            raise defined_twice([document, *others])
        if document.kind not in kinds or name not in (None, document.name):
            message = _("This command takes a {wanted}, not {object}.")
            raise Refusal(message.format(wanted=wanted, object=code(document)))
        return home, document
    real = real_path(argument)
    scope = workspace.scope_of(real)
    source = scope and scope.project.sources.get(real)
    documents = source.documents if source else []
    found = [d for d in documents if d.kind in kinds and name in (None, d.name)]
    if scope and found:
        return scope, _only(argument, found)
    message = _("{path} holds no {object}.").format(path=code(argument), object=wanted)
    unknown = [d for d in documents if not d.kind]
    causes = [f.message for d in unknown for f in d.tree.problems or d.verdict.findings]
    raise Refusal(sentences(message, *causes[:1]))


def _only(path: str, found: list[Document]) -> Document:
    if len(found) > 1:
        message = _("{path} holds {objects}. Choose one with --name.")
        if len({document.name for document in found}) == 1:
            # A Run may share the name of its Flow, and its picture shows both.
            if len(runs := [document for document in found if document.kind == "Run"]) == 1:
                return runs[0]
            message = _("{path} holds {objects}. Give each a name of its own.")
        raise Refusal(message.format(path=code(path), objects=codes(found)))
    return found[0]


def as_write(change: Change) -> Write:
    """A file's new text in the encoding that it has. Refuses if the file has changed meanwhile."""
    path = change.file.path
    raw = disk.read(path)
    if decode(raw, "replace") != change.file.text:
        raise Refusal(
            _("{path} changed while it was being read.").format(path=code(relative(path)))
        )
    return Write(path, encode_like(change.text, raw), raw)


def rewrite(*changes: Change) -> None:
    """Saves all of these files, or none."""
    save([as_write(change) for change in changes])


def try_rewrite(*changes: Change) -> bool:
    """The same, but a failure is reported, so that the command can go on with other files."""
    try:
        rewrite(*changes)
    except (OSError, Refusal) as error:
        complain(error)
        return False
    return True


def overwrite(path: str, content: bytes) -> Write:
    """For a file that may be there already. `overwriting.py` says when that is allowed."""
    found = disk.typed(path)
    return Write(path, content, disk.read(found) if disk.exists(found) else None)
