// Has the server look at the machine again, and passes on its word that the views are behind.

import * as vscode from "vscode";
import { onNotification } from "./notifications";
import { REFRESH } from "./protocol";
import type { Server } from "./server";
import type { View } from "./view";

/** The server then has the lenses renewed. The views ask again after any notification. */
export async function lookAgain(server: Server): Promise<void> {
  await server.client?.sendNotification(REFRESH);
}

export function keepFresh(server: Server, views: Pick<View, "refresh">[]): vscode.Disposable {
  let wasFocused = vscode.window.state.focused;
  return vscode.Disposable.from(
    // While away, the user may have installed a program or changed files that nothing watches.
    vscode.window.onDidChangeWindowState(({ focused }) => {
      if (focused && !wasFocused) void lookAgain(server);
      wasFocused = focused;
    }),
    onNotification(server, "huoban/viewsStale", () => views.forEach((view) => view.refresh())),
  );
}
