// Notices the first Huoban file, at a cost that other projects do not feel.

import { existsSync } from "node:fs";
import { open, stat } from "node:fs/promises";
import { basename, join } from "node:path";
import * as vscode from "vscode";
import { isHuoban, isServed } from "./documents";
import { hasClue, looksLikeHuoban, roughText } from "./sniff";
import { wantsSkeletons } from "./typing";

const SETTINGS = "huoban-lsp.toml";
const CANDIDATES = `**/{${SETTINGS},*.yaml,*.yml,*.json}`;
const SKIPPED = "**/{.git,node_modules,.venv,venv}/**";
// The search may give up early: a file that it misses is noticed when it is opened.
const MAX_FILES = 500;
const MAX_BYTES = 4096;
const MAX_MILLISECONDS = 5000;

/** Calls `wake` once, when a Huoban file is found, opened or typed, or skeletons are called for. */
export function whenHuobanAppears(
  log: vscode.LogOutputChannel,
  wake: () => void,
): vscode.Disposable {
  let waiting = true;
  const listeners = vscode.Disposable.from(
    vscode.workspace.onDidOpenTextDocument(inspect),
    vscode.workspace.onDidChangeTextDocument((event) => {
      if (isServed(event.document) && writesClue(event)) inspect(event.document);
    }),
    vscode.workspace.onDidChangeWorkspaceFolders(() => void search()),
  );

  function dispose(): void {
    waiting = false;
    listeners.dispose();
  }

  function found(uri: vscode.Uri): void {
    if (!waiting) return;
    dispose();
    log.info(`Found ${uri.fsPath}`);
    wake();
  }

  function inspect(document: vscode.TextDocument): void {
    if (waiting && (isHuoban(document) || wantsSkeletons(document))) found(document.uri);
  }

  async function search(): Promise<void> {
    if (!waiting) return;
    const started = Date.now();
    const uri = await findHuobanFile();
    if (uri) found(uri);
    else log.info(`No Huoban file found in ${Date.now() - started} ms`);
  }

  vscode.workspace.textDocuments.forEach(inspect);
  void search();
  return new vscode.Disposable(dispose);
}

function writesClue({ document, contentChanges }: vscode.TextDocumentChangeEvent): boolean {
  return contentChanges.some(({ range: { start }, text }) => {
    const around = new vscode.Range(start.line, 0, start.line + 1, 0);
    return hasClue(text) || hasClue(document.getText(around));
  });
}

async function findHuobanFile(): Promise<vscode.Uri | undefined> {
  const folders = vscode.workspace.workspaceFolders ?? [];
  const project = folders.find(({ uri }) => existsSync(join(uri.fsPath, SETTINGS)));
  if (project || folders.length === 0) return project?.uri;

  const limit = new vscode.CancellationTokenSource();
  const timer = setTimeout(() => limit.cancel(), MAX_MILLISECONDS);
  try {
    for (const uri of await vscode.workspace.findFiles(
      CANDIDATES,
      SKIPPED,
      MAX_FILES,
      limit.token,
    )) {
      if (basename(uri.fsPath) === SETTINGS) return uri;
      if (looksLikeHuoban(uri.path, await beginning(uri.fsPath))) return uri;
    }
    return undefined;
  } finally {
    clearTimeout(timer);
    limit.dispose();
  }
}

/** The first bytes of a regular file; nothing for one that cannot be read. */
async function beginning(path: string): Promise<string> {
  try {
    if (!(await stat(path)).isFile()) return "";
    const file = await open(path);
    const read = file.read(Buffer.alloc(MAX_BYTES));
    const { buffer, bytesRead } = await read.finally(() => file.close());
    return roughText(buffer.subarray(0, bytesRead));
  } catch {
    return "";
  }
}
