// Takes the user to places that the server names.

import * as vscode from "vscode";
import { sameUri } from "./documents";
import type { Location, Position } from "./protocol";

function asPosition({ line, character }: Position): vscode.Position {
  return new vscode.Position(line, character);
}

export function asLocation({ uri, range }: Location): vscode.Location {
  const span = new vscode.Range(asPosition(range.start), asPosition(range.end));
  return new vscode.Location(vscode.Uri.parse(uri), span);
}

export async function showLocations(uri: string, at: Position, found: Location[]): Promise<void> {
  await vscode.commands.executeCommand(
    "editor.action.showReferences",
    vscode.Uri.parse(uri),
    asPosition(at),
    found.map(asLocation),
  );
}

/** Where to open a file so that it does not cover a view. */
export function textColumn(): vscode.ViewColumn {
  const editors = [vscode.window.activeTextEditor, ...vscode.window.visibleTextEditors];
  return editors.find((editor) => editor?.viewColumn)?.viewColumn ?? vscode.ViewColumn.One;
}

/** Selects a place where its file is already visible, or else opens it in `column`. */
export async function reveal(
  { uri, range }: { uri: vscode.Uri; range?: vscode.Range },
  column: vscode.ViewColumn,
): Promise<void> {
  const visible = vscode.window.visibleTextEditors.find((e) => sameUri(e.document.uri, uri));
  await open(uri, {
    viewColumn: visible?.viewColumn ?? column,
    ...(range ? { selection: range } : {}),
  });
}

/** Opens a new file in a tab that the next one does not replace. */
export async function openNewFile(uri: vscode.Uri): Promise<void> {
  await open(uri, { viewColumn: textColumn(), preview: false });
}

/** After `showTextDocument`, the server would not hear for minutes that the tab was closed. */
async function open(uri: vscode.Uri, options: vscode.TextDocumentShowOptions): Promise<void> {
  await vscode.commands.executeCommand("vscode.open", uri, options);
}

/** `file:///run.yaml#L12` is line 12 of that file. */
export function linkTarget(link: string): vscode.Location {
  const uri = vscode.Uri.parse(link);
  const line = Number(/^L([1-9]\d*)/.exec(uri.fragment)?.[1] ?? 1);
  return new vscode.Location(uri.with({ fragment: "" }), new vscode.Position(line - 1, 0));
}
