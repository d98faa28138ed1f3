// Notices the skills and rule files that Import could take. It reads no file and starts no server.

import * as vscode from "vscode";

const SOURCES = "**/{SKILL.md,skill.md,AGENTS.md,CLAUDE.md,.cursorrules,*.mdc}";
const SKIPPED = "**/{.git,node_modules,.venv,venv}/**";
const MAX_MILLISECONDS = 5000;

/** Sets `huoban.hasSources`, which shows the Huoban view with its welcome. */
export function trackSources(): vscode.Disposable {
  async function search(): Promise<void> {
    const limit = new vscode.CancellationTokenSource();
    const timer = setTimeout(() => limit.cancel(), MAX_MILLISECONDS);
    const found = await vscode.workspace.findFiles(SOURCES, SKIPPED, 1, limit.token);
    clearTimeout(timer);
    await vscode.commands.executeCommand("setContext", "huoban.hasSources", found.length > 0);
  }

  void search();
  const watcher = vscode.workspace.createFileSystemWatcher(SOURCES, false, true, true);
  let pending: NodeJS.Timeout | undefined;
  watcher.onDidCreate(() => {
    // An install or a checkout may create hundreds at once.
    clearTimeout(pending);
    pending = setTimeout(() => void search(), 500);
  });
  return vscode.Disposable.from(
    watcher,
    vscode.workspace.onDidChangeWorkspaceFolders(() => void search()),
  );
}
