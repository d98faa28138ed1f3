// The command that imports skills and rule files. The server decides what they become.

import * as vscode from "vscode";
import { l10n } from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";
import { activeFile } from "./create";
import { textColumn } from "./locations";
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
  await create(plan.files);
  void report(plan);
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
  const files = found.map((text) => {
    const uri = vscode.Uri.parse(text);
    return { label: vscode.workspace.asRelativePath(uri), uri };
  });
  // Windows and Linux have no dialog that takes both files and folders.
  const dialogs = [
    { label: l10n.t("A folder…"), isFolder: true, alwaysShow: true },
    { label: l10n.t("Another file…"), isFolder: false, alwaysShow: true },
  ];
  const { capability } = target;
  const choice = await vscode.window.showQuickPick(
    capability ? [...files, ...dialogs] : [...dialogs, ...files],
    {
      placeHolder: capability
        ? l10n.t("Which skill provides {0}?", capability)
        : l10n.t("Import what?"),
    },
  );
  if (!choice) return [];
  if ("uri" in choice) return [choice.uri];
  const picked = await vscode.window.showOpenDialog({
    canSelectFolders: choice.isFolder,
    canSelectFiles: !choice.isFolder,
    canSelectMany: true,
    openLabel: l10n.t("Import"),
  });
  return picked ?? [];
}

/** One edit, so that one Undo in the file that is shown removes them all. */
async function create(files: ImportPlan["files"]): Promise<void> {
  const [first] = files;
  if (!first) return;
  const edit = new vscode.WorkspaceEdit();
  for (const { uri, text } of files) {
    edit.createFile(vscode.Uri.parse(uri), { contents: Buffer.from(text) });
  }
  if (!(await vscode.workspace.applyEdit(edit))) {
    throw new Error(l10n.t("The files could not be created."));
  }
  const options = { viewColumn: textColumn(), preview: false };
  await vscode.window.showTextDocument(vscode.Uri.parse(first.uri), options);
}

/** The notes hold file names, which a message would turn into links. */
async function report({ summary, notes }: ImportPlan): Promise<void> {
  if (notes.length === 0) {
    await vscode.window.showInformationMessage(summary);
  } else if (await vscode.window.showWarningMessage(summary, l10n.t("Show details"))) {
    const content = notes.join("\n");
    const document = await vscode.workspace.openTextDocument({ language: "plaintext", content });
    await vscode.window.showTextDocument(document);
  }
}
