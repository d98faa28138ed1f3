// The commands that make a new object, a first Flow and a new Run.

import { posix } from "node:path";
import * as vscode from "vscode";
import { l10n } from "vscode";
import type { Drafts } from "./drafts";
import { openNewFile } from "./locations";
import { type NewFile, request } from "./protocol";
import type { Server } from "./server";

export async function newObject(server: Server, drafts: Drafts): Promise<void> {
  const inUse = await activeFile();
  const client = inUse !== null && (await server.ready());
  if (!client) return;
  const near = inUse?.toString();
  const skeletons = await request(client, "huoban/skeletons", { near });
  const choice = await vscode.window.showQuickPick(
    skeletons.map((skeleton) => ({
      label: skeleton.kind,
      description: [skeleton.variant, skeleton.detail].filter(Boolean).join(" · "),
      skeleton,
    })),
    { placeHolder: l10n.t("Which kind of object?"), matchOnDescription: true },
  );
  if (!choice) return;
  const empty = emptyYamlFile();
  const wanted = { near, ...choice.skeleton };
  const name = await vscode.window.showInputBox({
    prompt: l10n.t("The name of the new {0}", choice.label),
    value: empty ? posix.parse(empty.document.uri.path).name : "",
    validateInput: (name) => request(client, "huoban/nameProblem", { ...wanted, name }),
  });
  if (!name) return;
  const { uri, snippet } = await request(client, "huoban/newObject", { ...wanted, name });
  const editor = empty ?? (await newEditor(drafts, uri));
  await editor.insertSnippet(new vscode.SnippetString(snippet));
}

/** The active editor, if the user has just made its file for the object. */
function emptyYamlFile(): vscode.TextEditor | undefined {
  const editor = vscode.window.activeTextEditor;
  if (editor?.document.languageId !== "yaml" || editor.document.isUntitled) return undefined;
  return editor.document.getText().trim() ? undefined : editor;
}

async function newEditor(drafts: Drafts, file: string | null): Promise<vscode.TextEditor> {
  if (!file) {
    const document = await vscode.workspace.openTextDocument({ language: "yaml" });
    return vscode.window.showTextDocument(document);
  }
  const uri = vscode.Uri.parse(file);
  await createFiles([{ uri: file, text: "" }]);
  drafts.add(uri);
  return vscode.window.showTextDocument(uri);
}

/** Writes the files and shows the first. It is one edit, so one Undo there removes them all. */
export async function createFiles(files: NewFile[]): Promise<void> {
  const [first] = files;
  if (!first) return;
  const edit = new vscode.WorkspaceEdit();
  for (const { uri, text } of files) {
    edit.createFile(vscode.Uri.parse(uri), { contents: Buffer.from(text) });
  }
  if (!(await vscode.workspace.applyEdit(edit))) {
    throw new Error(l10n.t("The files could not be created."));
  }
  await openNewFile(vscode.Uri.parse(first.uri));
}

/** A Flow with a stage for each capability that the user ticks. */
export async function firstFlow(server: Server, near: string | undefined): Promise<void> {
  const client = await server.ready();
  if (!client) return;
  const provided = await request(client, "huoban/capabilities", { near });
  if (provided.length === 0) {
    await vscode.commands.executeCommand("huoban.newObject");
    return;
  }
  const capabilities = await pickInOrder(
    provided.map(({ name, providers }) => ({ label: name, description: providers })),
    l10n.t("Tick what the Flow does, in order. Each becomes a stage."),
  );
  if (capabilities.length === 0) return;
  await createFiles([await request(client, "huoban/firstFlow", { near, capabilities })]);
}

/** The labels, in the order in which they were ticked. With no tick, the highlighted one. */
function pickInOrder(items: vscode.QuickPickItem[], placeholder: string): Promise<string[]> {
  const list = vscode.window.createQuickPick();
  Object.assign(list, { items, placeholder, canSelectMany: true, matchOnDescription: true });
  let ticked: vscode.QuickPickItem[] = [];
  list.onDidChangeSelection((now) => {
    ticked = [...new Set([...ticked.filter((item) => now.includes(item)), ...now])];
  });
  list.show();
  return new Promise<string[]>((resolve) => {
    list.onDidAccept(() => {
      const chosen = ticked.length > 0 ? ticked : list.activeItems;
      if (chosen.length > 0) resolve(chosen.map(({ label }) => label));
    });
    list.onDidHide(() => resolve([]));
  }).finally(() => list.dispose());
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
    const message = l10n.t("A Run needs a Flow, and this workspace has none.");
    if (await vscode.window.showInformationMessage(message, l10n.t("Create a First Flow"))) {
      const near = await activeFile();
      if (near !== null) await firstFlow(server, near?.toString());
    }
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
