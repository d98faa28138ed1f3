// Guards the edit that goes with a moved file.

import { l10n, window, workspace, WorkspaceEdit } from "vscode";

/** The server reads `huoban-lsp.toml` from the disk, so its edit does not fit an unsaved one. */
export function withoutUnsavedSettings(
  edit: WorkspaceEdit | null | undefined,
): WorkspaceEdit | null {
  if (!edit) return null;
  const unsaved = workspace.textDocuments
    .filter(({ isDirty, uri }) => isDirty && uri.path.endsWith(".toml") && edit.has(uri))
    .map(({ uri }) => uri.toString());
  if (unsaved.length === 0) return edit;

  void window.showWarningMessage(
    l10n.t("huoban-lsp.toml has unsaved changes, so update its registry-paths yourself."),
  );
  const rest = new WorkspaceEdit();
  for (const [uri, edits] of edit.entries()) {
    if (!unsaved.includes(uri.toString())) rest.set(uri, edits);
  }
  return rest;
}
