"""Updates the paths that name a file or a folder that is about to move."""

import os
from collections.abc import Mapping
from typing import NamedTuple

from huoban_lsp.edits import proof
from huoban_lsp.edits.carry_digests import carry_digests
from huoban_lsp.edits.proof import Change
from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _
from huoban_lsp.project import names
from huoban_lsp.project.document import Document
from huoban_lsp.project.index import Disk, Project
from huoban_lsp.project.names import Name
from huoban_lsp.project.resolve import is_local_path, is_record
from huoban_lsp.project.summary import mentions
from huoban_lsp.protocol.digests import Draft
from huoban_lsp.wording import code

# From each full path to the one that it gets.
Moves = Mapping[str, str]


class PathUpdates(NamedTuple):
    """A move cannot be refused, so `left` says what could not be updated."""

    changes: list[Change]
    left: list[str]


def update_paths(project: Project, moves: Moves) -> PathUpdates:
    message = _("{path} cannot be read, so its paths are not updated.")
    left = [message.format(path=code(os.path.basename(path))) for path in project.gaps]
    draft = Draft()
    for document in project.documents():
        if project.is_borrowed(document) or not _may_be_affected(project, document, moves):
            continue
        if is_record(project, document):
            continue
        if any(document.tree.damage_mentions(os.path.basename(old)) for old in moves):
            left.append(message.format(path=code(os.path.basename(document.file.path))))
        try:
            for name, text in _new_paths(project, document, moves):
                draft.change(document, name.node, text, name)
        except Refusal as refusal:
            left.append(str(refusal))
    carry_digests(project, draft)
    changes = []
    for document in draft.changes:
        try:
            changes.append(proof.approve([document], draft.edits(document)))
        except Refusal as refusal:
            left.append(str(refusal))
    return PathUpdates(proof.combine(changes), left)


def _may_be_affected(project: Project, document: Document, moves: Moves) -> bool:
    """This spares most documents a parse."""
    root = project.root_of(document)
    paths = (mention.text for mention in mentions(document) if mention.sort == names.PATH)
    disk = project.disk.at(root)
    return document.is_damaged or any(moved_path(disk, root, p, moves) != p for p in paths)


def _new_paths(project: Project, document: Document, moves: Moves) -> list[tuple[Name, str]]:
    """They are proved alone first, so that no digest is carried for an edit that fails."""
    root = project.root_of(document)
    found = [
        (name, text)
        for name in document.names
        if name.sort == names.PATH and "x-evidence" not in name.marks
        if is_local_path(document, name.parent)
        if (text := moved_path(project.disk.at(root), root, name.text, moves)) != name.text
    ]
    if found:
        trial = Draft()
        for name, text in found:
            trial.change(document, name.node, text, name)
        proof.approve([document], trial.edits(document))
    return found


def moved_path(disk: Disk, root: str, written: str, moves: Moves) -> str:
    """`written` after the moves, in its own style. The root may be among what moves."""
    if not (written and root):
        return written
    old = os.path.normpath(os.path.join(root, written))
    new, new_root = _moved(old, moves), _moved(root, moves)
    if new == old:
        new = _moved_behind_link(disk, old, moves)
    if new == os.path.normpath(os.path.join(new_root, written)):
        return written
    is_on_same_drive = os.path.splitdrive(new)[0] == os.path.splitdrive(new_root)[0]
    if is_on_same_drive and not os.path.isabs(written):
        new = os.path.relpath(new, new_root)
    lead = "./" if written.startswith("./") and not new.startswith(("..", "/")) else ""
    return lead + new.replace(os.sep, "/") + ("/" if written.endswith("/") else "")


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
