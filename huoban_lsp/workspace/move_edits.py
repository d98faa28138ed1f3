"""What must be edited, in every project in view, before files or folders move."""

import os
from functools import partial

from huoban_lsp.edits import proof
from huoban_lsp.edits.moves import Moves, PathUpdates, moved_path, update_paths
from huoban_lsp.edits.proof import Change
from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _
from huoban_lsp.project.document import File
from huoban_lsp.syntax.scalars import quote
from huoban_lsp.text import Edit
from huoban_lsp.workspace.scope import Scope
from huoban_lsp.workspace.settings import FILE_NAME
from huoban_lsp.workspace.workspace import Workspace


def before_moves(workspace: Workspace, moves: Moves) -> PathUpdates:
    updates = PathUpdates([], [])
    for scope in map(workspace.widest_scope, workspace.scopes):
        changes, left = update_paths(scope.project, moves, _new_root(scope, moves))
        updates.changes.extend(c for c in changes if workspace.root_of(c.file.path) == scope.root)
        updates.left.extend(left)
        try:
            updates.changes.extend(_registry_paths(workspace, scope, moves))
        except Refusal as refusal:
            updates.left.append(str(refusal))
    return updates


def _new_root(scope: Scope, moves: Moves) -> str | None:
    """The settings file marks the root, so the root follows it."""
    folder, name = os.path.split(moves.get(scope.settings_path, ""))
    return folder if name == FILE_NAME else None


def _registry_paths(workspace: Workspace, scope: Scope, moves: Moves) -> list[Change]:
    settings = scope.settings
    respell = partial(moved_path, scope.disk, scope.root, moves, _new_root(scope, moves))
    new = {old: respell(old) for old in settings.registry_paths}
    edits = [Edit(*settings.place_of(old), quote(new[old])) for old in new if new[old] != old]
    if not edits:
        return []
    buffer = workspace.files.buffers.get(scope.settings_path)
    if buffer and buffer.file.text != settings.text:
        raise Refusal(_("`huoban-lsp.toml` has unsaved changes, so update its paths yourself."))
    file = File(scope.settings_path, settings.text, is_json=False)
    values = {"registry-paths": [new[old] for old in settings.registry_paths]}
    return [proof.approve_toml(file, edits, values)]
