// Listens to the server across restarts, each of which brings a new client.

import type { Disposable } from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";
import type { Notifications } from "./protocol";
import type { Server } from "./server";

export function onNotification<Method extends keyof Notifications>(
  server: Server,
  method: Method,
  handler: (params: Notifications[Method]) => void,
): Disposable {
  let known: LanguageClient | undefined;
  return server.onDidChangeState(() => {
    if (!server.client || server.client === known) return;
    known = server.client;
    known.onNotification(method, handler);
  });
}
