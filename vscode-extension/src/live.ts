// Live Preflight: asks a Run's servers, once the user has seen which hosts those are.

import { l10n, ProgressLocation, window, workspace } from "vscode";
import type { Disposable } from "vscode-languageclient/node";
import { CANCEL_LIVE, LIVE_PROGRESS, type LiveProgress, type Position, request } from "./protocol";
import type { Server } from "./server";

export async function askLive(
  server: Server,
  uri: string,
  position: Position,
  name: string,
  hosts: string[],
): Promise<void> {
  if (!workspace.isTrusted) {
    void window.showWarningMessage(
      l10n.t("Live Preflight contacts hosts that the files name, so it needs a trusted workspace."),
    );
    return;
  }
  const agreed = await window.showInformationMessage(
    l10n.t("Contact these hosts? No tool is called, and no credential is sent."),
    { modal: true, detail: hosts.join("\n") },
    l10n.t("Ask Them"),
  );
  const client = server.client;
  if (!agreed || !client) return;

  const options = {
    location: ProgressLocation.Notification,
    title: l10n.t("Live Preflight"),
    cancellable: true,
  };
  await window.withProgress(options, async (progress, token) => {
    const listeners: Disposable[] = [];
    try {
      await new Promise<void>((resolve, reject) => {
        const hear = ({ done, total, finished, failed }: LiveProgress) => {
          if (failed) reject(new Error(l10n.t("Live Preflight failed. The Huoban log says why.")));
          else if (finished) resolve();
          else progress.report({ message: l10n.t("{0} of {1} have answered", done, total) });
        };
        listeners.push(
          client.onNotification(LIVE_PROGRESS, hear),
          // A server that has stopped will not say that it has finished.
          client.onDidChangeState(() => resolve()),
          token.onCancellationRequested(() => void client.sendNotification(CANCEL_LIVE)),
        );
        const params = { textDocument: { uri }, position, name, hosts };
        request(client, "huoban/askLive", params).catch(reject);
      });
    } finally {
      for (const listener of listeners) listener.dispose();
    }
  });
}
