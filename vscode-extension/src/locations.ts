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

/** Selects a place where its file is already visible, or else opens it in `column`. */
export async function reveal(
  { uri, range }: vscode.Location,
  column: vscode.ViewColumn,
): Promise<void> {
  const visible = vscode.window.visibleTextEditors.find((e) => sameUri(e.document.uri, uri));
  await vscode.window.showTextDocument(uri, {
    viewColumn: visible?.viewColumn ?? column,
    selection: range,
  });
}
