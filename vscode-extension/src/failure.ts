// The one message for a server that cannot run, with what to do about it.

import * as vscode from "vscode";
import { l10n } from "vscode";
import type { Program } from "./program";

export async function reportFailedStart(program: Program): Promise<void> {
  await report(advice(program), l10n.t("Open Settings"), () =>
    vscode.commands.executeCommand("workbench.action.openSettings", "huoban.server.path"),
  );
}

export async function reportCrashes(): Promise<void> {
  const message = l10n.t("The Huoban server keeps stopping. Read the log, then restart it.");
  await report(message, l10n.t("Restart"), () => vscode.commands.executeCommand("huoban.restart"));
}

function advice({ origin, path }: Program): string {
  if (origin === "setting") {
    return l10n.t(
      "The Huoban server could not start from {0}. Correct the huoban.server.path setting, or clear it to use the bundled server.",
      path ?? vscode.workspace.getConfiguration("huoban").get("server.path", ""),
    );
  }
  if (origin === "bundle") {
    return l10n.t(
      "The bundled Huoban server could not start. Install the extension's package for {0}, or install huoban-lsp and name it in the huoban.server.path setting.",
      `${process.platform}-${process.arch}`,
    );
  }
  return l10n.t(
    "No working huoban-lsp was found on PATH. Install it, or name it in the huoban.server.path setting.",
  );
}

async function report(message: string, remedy: string, apply: () => unknown): Promise<void> {
  const showLog = l10n.t("Show Log");
  const choice = await vscode.window.showErrorMessage(message, remedy, showLog);
  if (choice === remedy) await apply();
  if (choice === showLog) await vscode.commands.executeCommand("huoban.showLog");
}
