// Notices the skills and rule files that Import could take. It reads no file and starts no server.

import * as vscode from "vscode";

// The same files as in the server's `importing/discovery.py`, less the settings.
const NAMES = `SKILL.md skill.md AGENTS.md AGENTS.override.md CLAUDE.md GEMINI.md QWEN.md *.mdc
  .cursorrules .windsurfrules .clinerules .github/copilot-instructions.md`;
const FOLDERS = `.claude/agents .claude/commands .claude/rules .clinerules .codex/prompts
  .cursor/agents .cursor/commands .cursor/rules .gemini/agents .github/agents .github/chatmodes
  .github/instructions .github/prompts .kiro/steering .opencode/agent .opencode/agents
  .opencode/command .opencode/commands .roo/rules .trae/rules .windsurf/rules .windsurf/workflows`;
const PATTERNS = [...NAMES.split(/\s+/), ...FOLDERS.split(/\s+/).map((f) => `${f}/**/*.md`)];
const SOURCES = `{${PATTERNS.map((pattern) => `**/${pattern}`).join(",")}}`;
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
