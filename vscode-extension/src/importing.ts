// The command that imports skills and rule files. The server decides what they become.

import * as vscode from "vscode";
import { l10n } from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";
import { activeFile, createFiles, firstFlow } from "./create";
import { showingErrors } from "./errors";
import { SHOW_REVIEW } from "./explorer";
import { type ImportPlan, type ImportTarget, request } from "./protocol";
import type { Server } from "./server";

/** With no sources, the user is asked for some. */
export async function importSources(
  server: Server,
  given: vscode.Uri[],
  chosenTarget?: ImportTarget,
): Promise<void> {
  const target = chosenTarget ?? (await targetOf(given));
  const client = target && (await server.ready());
  if (!target || !client) return;
  const sources = given.length > 0 ? given : await askForSources(client, target);
  if (sources.length === 0) return;
  const plan = await request(client, "huoban/import", { ...target, sources: sources.map(String) });
  await createFiles(plan.files);
  void showingErrors(() => report(server, target.near, plan));
}

async function targetOf([source]: vscode.Uri[]): Promise<ImportTarget | undefined> {
  const inUse = source ?? (await activeFile());
  if (inUse === null) return undefined;
  const near = inUse ?? vscode.workspace.workspaceFolders?.[0]?.uri;
  if (!near) void vscode.window.showInformationMessage(l10n.t("Open a folder to import into."));
  return near && { near: near.toString() };
}

async function askForSources(client: LanguageClient, target: ImportTarget): Promise<vscode.Uri[]> {
  const found = await request(client, "huoban/importable", target);
  const uris = found.map((text) => vscode.Uri.parse(text));
  const files = uris.map((uri) => ({ label: vscode.workspace.asRelativePath(uri), uris: [uri] }));
  const { capability } = target;
  if (uris.length > 1 && !capability) {
    files.unshift({ label: l10n.t("All {0} skills and rule files", uris.length), uris });
  }
  // Windows and Linux have no dialog that takes both files and folders.
  const dialogs = [
    { label: l10n.t("A folder…"), isFolder: true, alwaysShow: true },
    { label: l10n.t("Another file…"), isFolder: false, alwaysShow: true },
  ];
  const choice = await vscode.window.showQuickPick([...files, ...dialogs], {
    placeHolder: capability
      ? l10n.t("Which skill provides {0}?", capability)
      : l10n.t("Import what?"),
  });
  if (!choice) return [];
  if ("uris" in choice) return choice.uris;
  const picked = await vscode.window.showOpenDialog({
    canSelectFolders: choice.isFolder,
    canSelectFiles: !choice.isFolder,
    canSelectMany: true,
    openLabel: l10n.t("Import"),
  });
  return picked ?? [];
}

/** Says what was made, with a button for each next step. */
async function report(server: Server, near: string, plan: ImportPlan): Promise<void> {
  const steps = new Map<string, () => unknown>();
  if (plan.files.length > 0) {
    steps.set(l10n.t("Review"), () => vscode.commands.executeCommand(SHOW_REVIEW));
    if (!plan.hasFlow) steps.set(l10n.t("Create a First Flow"), () => firstFlow(server, near));
  }
  if (plan.notes.length > 0) steps.set(l10n.t("Show details"), () => showNotes(plan.notes));
  const { showWarningMessage, showInformationMessage } = vscode.window;
  const show = plan.notes.length > 0 ? showWarningMessage : showInformationMessage;
  const choice = await show(plan.summary, ...steps.keys());
  if (choice) await steps.get(choice)?.();
}

/** The notes hold file names, which a message would turn into links. */
async function showNotes(notes: string[]): Promise<void> {
  const content = notes.join("\n");
  const document = await vscode.workspace.openTextDocument({ language: "plaintext", content });
  await vscode.window.showTextDocument(document);
}
