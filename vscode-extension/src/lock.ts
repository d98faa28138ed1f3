// The command that locks the Run at the cursor.

import * as vscode from "vscode";
import { l10n } from "vscode";
import type { Server } from "./server";

export async function lockRun(server: Server): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  if (!editor) {
    void vscode.window.showInformationMessage(l10n.t("There is no Run to lock here."));
    return;
  }
  if (!(await server.ready())) return;
  const { line, character } = editor.selection.active;
  const uri = editor.document.uri.toString();
  await vscode.commands.executeCommand("huoban.lockRun", uri, { line, character });
}
