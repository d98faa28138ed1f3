// The commands that make a new object and a new Run.

import * as vscode from "vscode";
import { l10n } from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";
import type { Drafts } from "./drafts";
import { request } from "./protocol";
import type { Server } from "./server";

export async function newObject(server: Server, drafts: Drafts): Promise<void> {
  const client = await server.ready();
  if (!client) return;
  const skeletons = await request(client, "huoban/skeletons", {});
  const choice = await vscode.window.showQuickPick(
    skeletons.map(({ kind, detail, snippet }) => ({ label: kind, description: detail, snippet })),
    { placeHolder: l10n.t("Which kind of object?"), matchOnDescription: true },
  );
  if (!choice) return;
  const editor = await emptyYamlEditor(client, drafts, choice.label);
  await editor?.insertSnippet(new vscode.SnippetString(choice.snippet));
}

/** An editor in the project that the user is working in. Nothing if they decline to choose one. */
async function emptyYamlEditor(
  client: LanguageClient,
  drafts: Drafts,
  kind: string,
): Promise<vscode.TextEditor | undefined> {
  const active = vscode.window.activeTextEditor;
  if (active?.document.languageId === "yaml" && !active.document.getText().trim()) return active;
  const near = await activeFile();
  if (near === null) return undefined;
  const textDocument = near && { uri: near.toString() };
  const free = textDocument && (await request(client, "huoban/newFile", { textDocument, kind }));
  if (!free) {
    const document = await vscode.workspace.openTextDocument({ language: "yaml" });
    return vscode.window.showTextDocument(document);
  }
  const uri = vscode.Uri.parse(free);
  const edit = new vscode.WorkspaceEdit();
  edit.createFile(uri);
  if (await vscode.workspace.applyEdit(edit)) return drafts.show(uri);
  throw new Error(l10n.t("{0} could not be created.", uri.fsPath));
}

/** A file of the folder in use, which the user picks if none shows it. Null if they decline. */
export async function activeFile(): Promise<vscode.Uri | null | undefined> {
  const editors = [vscode.window.activeTextEditor, ...vscode.window.visibleTextEditors];
  const uris = editors.map((editor) => editor?.document.uri);
  const inside = uris.find((uri) => uri && vscode.workspace.getWorkspaceFolder(uri));
  if (inside || (vscode.workspace.workspaceFolders?.length ?? 0) < 2) return inside;
  const folder = await vscode.window.showWorkspaceFolderPick();
  return folder ? vscode.Uri.joinPath(folder.uri, "huoban-lsp.toml") : null;
}

export async function newRun(server: Server): Promise<void> {
  const client = await server.ready();
  if (!client) return;
  const flows = await request(client, "huoban/flows", {});
  if (flows.length === 0) {
    void vscode.window.showInformationMessage(
      l10n.t("A Run needs a Flow, and this workspace has none. Create one with “New Object”."),
    );
    return;
  }
  const choice = await vscode.window.showQuickPick(
    flows.map((flow) => ({
      label: flow.name,
      description: vscode.workspace.asRelativePath(vscode.Uri.parse(flow.uri)),
      flow,
    })),
    { placeHolder: l10n.t("A Run of which Flow?"), matchOnDescription: true },
  );
  if (!choice) return;
  const { uri, position, name } = choice.flow;
  await vscode.commands.executeCommand("huoban.createRun", uri, position, name);
}
