// The status bar item: the server's state and its count of objects. Absent until the server starts.

import * as vscode from "vscode";
import { l10n } from "vscode";
import type { Server, State } from "./server";

export function showStatus(server: Server): vscode.Disposable {
  let item: vscode.StatusBarItem | undefined;
  const listener = server.onDidChangeState((state) => {
    const failed = state.state === "failed";
    item ??= vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Right, 90);
    item.name = l10n.t("Huoban Server");
    item.text = label(state);
    item.command = failed ? "huoban.restart" : "huoban.showLog";
    item.tooltip = failed ? l10n.t("Restart the Huoban server") : l10n.t("Show the Huoban log");
    item.backgroundColor = failed
      ? new vscode.ThemeColor("statusBarItem.errorBackground")
      : undefined;
    item.show();
  });
  return vscode.Disposable.from(listener, { dispose: () => item?.dispose() });
}

function label(state: State): string {
  switch (state.state) {
    case "idle":
    case "starting":
      return `$(loading~spin) ${l10n.t("Huoban: starting")}`;
    case "scanning":
      return `$(loading~spin) ${l10n.t("Huoban: scanning")}`;
    case "failed":
      return `$(error) ${l10n.t("Huoban: stopped")}`;
    case "ready":
      return state.objects === 1
        ? l10n.t("Huoban: 1 object")
        : l10n.t("Huoban: {0} objects", state.objects);
  }
}
