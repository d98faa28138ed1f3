// Which of the editor's documents we serve.

import * as vscode from "vscode";
import { looksLikeHuoban } from "./sniff";

// Other schemes, such as the `git:` side of a diff, would make every object look duplicated.
export const SELECTOR = ["file", "untitled"].flatMap((scheme) =>
  ["yaml", "json"].map((language) => ({ scheme, language })),
);

export function isServed(document: vscode.TextDocument): boolean {
  return vscode.languages.match(SELECTOR, document) > 0;
}

export function isHuoban(document: vscode.TextDocument): boolean {
  return isServed(document) && looksLikeHuoban(document.uri.path, document.getText());
}

export function sameUri(a: vscode.Uri, b: vscode.Uri): boolean {
  return a.toString() === b.toString();
}
