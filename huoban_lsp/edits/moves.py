"""Updates the paths that name a file or a folder that is about to move."""

import os
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import PurePath
from typing import NamedTuple

from huoban_lsp.edits import proof
from huoban_lsp.edits.carry_digests import carry_digests, obstacles
from huoban_lsp.edits.evidence import left_stale
from huoban_lsp.edits.proof import Change
from huoban_lsp.findings import Fix, Refusal
from huoban_lsp.i18n import _
from huoban_lsp.project import names
from huoban_lsp.project.document import Document
from huoban_lsp.project.index import Disk, Project
from huoban_lsp.project.names import Name
from huoban_lsp.project.outline import mentions
from huoban_lsp.project.path_uses import is_local_path
from huoban_lsp.project.resolve import is_record
from huoban_lsp.protocol.digests import Draft
from huoban_lsp.wording import code

# From each full path to the one that it gets.
Moves = Mapping[str, str]


class PathUpdates(NamedTuple):
    """An editor moves the files whatever we answer, so `left` says what needs a person."""

    changes: list[Change]
    left: list[str]


def update_paths(project: Project, moves: Moves, new_root: str | None = None) -> PathUpdates:
    """`new_root` is where the project's settings file goes, if it moves without its folder."""
    message = _("{path} cannot be read, so its paths are not updated.")
    left = [message.format(path=code(os.path.basename(path))) for path in project.gaps]
    draft, changes = _edit_paths(project, project.documents(), moves, new_root, left)
    message = _("{path} cannot be read, so digests that depend on it are not updated.")
    for path in obstacles(project, draft.changes):
        left += [] if path in project.gaps else [message.format(path=code(os.path.basename(path)))]
    return PathUpdates(changes, [*left, *left_stale(project, changes)])


def changes_of_fix(project: Project, fix: Fix, own: Change) -> list[Change]:
    """`own` is of the finding's file. A fix for something that has moved edits every path to it."""
    if not fix.moved:
        return [own]
    naming = project.derived(_documents_by_path, partial(_documents_by_path, project))
    _draft, others = _edit_paths(project, naming.get(fix.moved[0], ()), dict([fix.moved]), None, [])
    return list({change.file: change for change in (own, *others)}.values())


def _documents_by_path(project: Project) -> dict[str, dict[Document, None]]:
    """For each full path, the documents that name it or something in it."""
    table: dict[str, dict[Document, None]] = {}
    for document in project.documents():
        for written in _paths_in(document):
            path = PurePath(os.path.normpath(os.path.join(project.root_of(document), written)))
            for place in (path, *path.parents):
                table.setdefault(str(place), {})[document] = None
    return table


def _edit_paths(
    project: Project,
    documents: Iterable[Document],
    moves: Moves,
    new_root: str | None,
    left: list[str],
) -> tuple[Draft, list[Change]]:
    """Adds to `left` what cannot be edited."""
    message = _("{path} cannot be read, so its paths are not updated.")
    draft = Draft()
    for document in documents:
        if project.is_borrowed(document):
            continue
        root = project.root_of(document)
        goes_along = new_root and _is_inside(new_root, _moved(document.file.path, moves))
        after = new_root if goes_along and root == project.root else None
        respell = partial(moved_path, project.disk.at(root), root, moves, after)
        if not _may_be_affected(document, respell) or is_record(project, document):
            continue
        if any(document.tree.damage_mentions(os.path.basename(old)) for old in moves):
            left.append(message.format(path=code(os.path.basename(document.file.path))))
        try:
            for name, text in _new_paths(document, respell):
                draft.change(document, name.node, text, name)
        except Refusal as refusal:
            left.append(str(refusal))
    carry_digests(project, draft)
    approved = []
    for document in draft.changes:
        try:
            approved.append(proof.approve([document], draft.edits(document)))
        except Refusal as refusal:
            left.append(str(refusal))
    return draft, proof.combine(approved)


def _paths_in(document: Document) -> list[str]:
    return [mention.text for mention in mentions(document) if mention.sort == names.PATH]


def _may_be_affected(document: Document, respell: Callable[[str], str]) -> bool:
    """A test on the summary, so that most documents are never parsed."""
    return document.is_damaged or any(respell(path) != path for path in _paths_in(document))


def _new_paths(document: Document, respell: Callable[[str], str]) -> list[tuple[Name, str]]:
    """They are proved alone first, so that no digest is carried for an edit that fails."""
    found = [
        (name, text)
        for name in document.names
        if name.sort == names.PATH and "x-evidence" not in name.marks
        if is_local_path(document, name.parent)
        if (text := respell(name.text)) != name.text
    ]
    if found:
        trial = Draft()
        for name, text in found:
            trial.change(document, name.node, text, name)
        proof.approve([document], trial.edits(document))
    return found


def moved_path(disk: Disk, root: str, moves: Moves, new_root: str | None, written: str) -> str:
    """`written` after the moves, in its own style. The root may be among what moves."""
    if not (written and root):
        return written
    old = os.path.normpath(os.path.join(root, written))
    new, new_root = _moved(old, moves), new_root or _moved(root, moves)
    if new == old:
        new = _moved_behind_link(disk, old, moves)
    if new == old and _is_inside(root, old) and not _is_inside(new_root, old):
        # The root itself, and a path with nothing at it yet, are in no list of what moves.
        if not os.path.isabs(written) and (old == root or not disk.exists(written)):
            return written
    if new == os.path.normpath(os.path.join(new_root, written)):
        return written
    is_on_same_drive = os.path.splitdrive(new)[0] == os.path.splitdrive(new_root)[0]
    if is_on_same_drive and not os.path.isabs(written):
        new = os.path.relpath(new, new_root)
    lead = "./" if written.startswith("./") and not new.startswith(("..", "/")) else ""
    return lead + new.replace(os.sep, "/") + ("/" if written.endswith("/") else "")


def _is_inside(folder: str, path: str) -> bool:
    return os.path.join(path, "").startswith(os.path.join(folder, ""))


def _moved(path: str, moves: Moves) -> str:
    folder = path
    while folder not in moves:
        if not os.path.basename(folder):
            return path
        folder = os.path.dirname(folder)
    return moves[folder] + path[len(folder) :]


def _moved_behind_link(disk: Disk, path: str, moves: Moves) -> str:
    """A path that goes through a link to a folder keeps doing so, for as far as it can."""
    folder, name = os.path.split(path)
    real = os.path.join(disk.real_folder(folder), name)
    new = _moved(real, moves)
    if new == real:
        return path
    while os.path.basename(folder):
        behind = disk.real_folder(folder) + os.sep
        if new.startswith(behind):
            return os.path.join(folder, new[len(behind) :])
        folder = os.path.dirname(folder)
    return new
