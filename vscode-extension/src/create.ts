// The commands that make a new object and a new Run.

import * as vscode from "vscode";
import { l10n } from "vscode";
import { request } from "./protocol";
import type { Server } from "./server";

export async function newObject(server: Server): Promise<void> {
  const client = await server.ready();
  if (!client) return;
  const skeletons = await request(client, "huoban/skeletons", {});
  const choice = await vscode.window.showQuickPick(
    skeletons.map(({ kind, detail, snippet }) => ({ label: kind, description: detail, snippet })),
    { placeHolder: l10n.t("Which kind of object?"), matchOnDescription: true },
  );
  if (!choice) return;
  const editor = await emptyYamlEditor();
  await editor.insertSnippet(new vscode.SnippetString(choice.snippet));
}

async function emptyYamlEditor(): Promise<vscode.TextEditor> {
  const active = vscode.window.activeTextEditor;
  if (active?.document.languageId === "yaml" && !active.document.getText().trim()) return active;
  const document = await vscode.workspace.openTextDocument({ language: "yaml" });
  return vscode.window.showTextDocument(document);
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
  await vscode.commands.executeCommand("huoban.createRun", choice.flow.uri, choice.flow.position);
}
