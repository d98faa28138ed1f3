// The status bar item: the server's state and its count of objects. Absent until the server starts.

import * as vscode from "vscode";
import { l10n } from "vscode";
import type { Server, State } from "./server";

export function showStatus(server: Server): vscode.Disposable {
  let item: vscode.StatusBarItem | undefined;
  const listener = server.onDidChangeState((state) => {
    const { command, tooltip, background } = behaviour(state);
    item ??= vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Right, 90);
    item.name = l10n.t("Huoban Server");
    item.text = label(state);
    item.command = command;
    item.tooltip = tooltip;
    item.backgroundColor = background ? new vscode.ThemeColor(background) : undefined;
    item.show();
  });
  return vscode.Disposable.from(listener, { dispose: () => item?.dispose() });
}

function behaviour(state: State): { command: string; tooltip: string; background?: string } {
  switch (state.state) {
    case "failed":
      return {
        command: "huoban.restart",
        tooltip: l10n.t("Restart the Huoban server"),
        background: "statusBarItem.errorBackground",
      };
    case "incomplete":
      return {
        command: "workbench.action.problems.focus",
        tooltip: l10n.t("Some files could not be read or checked. Problems names them."),
        background: "statusBarItem.warningBackground",
      };
    default:
      return { command: "huoban.showLog", tooltip: l10n.t("Show the Huoban log") };
  }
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
    case "incomplete":
      return `$(warning) ${l10n.t("Huoban: not all checked")}`;
    case "ready":
      return state.objects === 1
        ? l10n.t("Huoban: 1 object")
        : l10n.t("Huoban: {0} objects", state.objects);
  }
}
