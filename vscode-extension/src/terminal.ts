// Runs one of our commands in the user's terminal, where their exported variables are.

import { setTimeout } from "node:timers/promises";
import * as vscode from "vscode";
import { l10n } from "vscode";
import { isHuoban } from "./documents";
import { commandLine, shellNamed } from "./shell";

const CONTROL_C = "\x03";
// A shell drops what arrives while it handles Ctrl+C, and does not say when it is done.
const NEW_PROMPT = 200;

export async function runInTerminal(folder: string, words: string[]): Promise<void> {
  const active = vscode.window.activeTerminal;
  // A terminal is named after the program in it. Only a shell is given a command.
  const shell = active && active.exitStatus === undefined ? shellNamed(active.name) : undefined;
  const onWindows = process.platform === "win32";
  const guess = shell ?? shellNamed(vscode.env.shell) ?? (onWindows ? "powershell" : "posix");
  const line = commandLine(folder, words, guess, onWindows);
  if (!line) {
    void vscode.window.showErrorMessage(
      l10n.t(
        "This path or name cannot be typed into a terminal safely. Run huoban-lsp there yourself.",
      ),
    );
    return;
  }
  if (!(await saveFirst())) return;
  const terminal = active && shell ? active : vscode.window.createTerminal({ cwd: folder });
  terminal.show();
  if (terminal === active) {
    // Whatever is half typed at the prompt must not run with our words after it.
    terminal.sendText(CONTROL_C, false);
    await setTimeout(NEW_PROMPT);
  }
  terminal.sendText(line);
}

/** The command line reads files, not the editor's text. False if the user declines. */
async function saveFirst(): Promise<boolean> {
  const unsaved = vscode.workspace.textDocuments.filter(
    (document) => document.isDirty && !document.isUntitled && isHuoban(document),
  );
  if (unsaved.length === 0) return true;
  const choice = await vscode.window.showWarningMessage(
    l10n.t("The terminal reads saved files, and some Huoban files are not saved."),
    { modal: true },
    l10n.t("Save and Run"),
  );
  if (!choice) return false;
  const saved = await Promise.all(unsaved.map(async (document) => document.save()));
  return saved.every(Boolean);
}
