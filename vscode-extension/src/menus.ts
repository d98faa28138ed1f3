// Tells the `when` clauses in package.json which visible files hold a Flow or a Run.

import * as vscode from "vscode";
import { isServed } from "./documents";
import { holdsKind } from "./sniff";

const DELAY = 200;

export function trackMenus(): vscode.Disposable {
  let timer: NodeJS.Timeout | undefined;
  function afterTyping(): void {
    clearTimeout(timer);
    timer = setTimeout(update, DELAY);
  }

  update();
  return vscode.Disposable.from(
    vscode.window.onDidChangeVisibleTextEditors(update),
    // A change of language reopens the document.
    vscode.workspace.onDidOpenTextDocument(afterTyping),
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      if (isServed(document)) afterTyping();
    }),
    { dispose: () => clearTimeout(timer) },
  );
}

function update(): void {
  const drawable: string[] = [];
  const runs: string[] = [];
  for (const { document } of vscode.window.visibleTextEditors) {
    if (!isServed(document)) continue;
    const text = document.getText();
    // `resourcePath` is the first for a local file and the second for a remote one.
    const paths = [document.uri.fsPath, document.uri.path];
    const run = holdsKind(text, "Run");
    if (run) runs.push(...paths);
    if (run || holdsKind(text, "Flow")) drawable.push(...paths);
  }
  void vscode.commands.executeCommand("setContext", "huoban.drawablePaths", drawable);
  void vscode.commands.executeCommand("setContext", "huoban.runPaths", runs);
}
