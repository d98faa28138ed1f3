// The Preflight view: the server's account of a Run, with links to the source and buttons.

import { commands, type ExtensionContext, l10n, type Position } from "vscode";
import type { Command } from "vscode-languageclient/node";
import { lookAgain } from "./freshness";
import { askLive } from "./live";
import { linkTarget } from "./locations";
import { request } from "./protocol";
import type { Server } from "./server";
import { runInTerminal } from "./terminal";
import { View } from "./view";

export function preflightView(context: ExtensionContext, server: Server): View {
  /** A button can do these things and no other, whatever the answer names. */
  async function press(action: Command, showSource: () => Promise<void>): Promise<void> {
    const values: unknown[] = action.arguments ?? [];
    switch (action.command) {
      case "huoban.lookAgain":
        return lookAgain(server);
      case "huoban.askLive":
        return askLive(server, ...(values as [string, Position, string, string[]]));
      case "huoban.runInTerminal":
        return runInTerminal(...(values as [string, string[]]));
      case "huoban.lockRun":
        await showSource();
        return commands.executeCommand(action.command, ...values);
      case "huoban.mendRun":
        return commands.executeCommand(action.command, ...values);
    }
  }

  return new View(context, server, {
    name: "preflight",
    title: l10n.t("Preflight"),
    absent: l10n.t("There is no Run to check here."),
    async load(client, place) {
      const preflight = await request(client, "huoban/preflight", place);
      if (!preflight) return null;
      // Loaded late, so that activation does not pay for it.
      const { render } = await import("./markdown");
      const { html, links } = render(preflight.markdown, preflight.statuses);
      return {
        // A tab outlives a reload unasked, so a verdict in its title could be an old one.
        title: l10n.t("Preflight of {0}", preflight.bookmark.name),
        html,
        targets: links.map(linkTarget),
        actions: preflight.actions.map((action) => (showSource) => press(action, showSource)),
        bookmark: preflight.bookmark,
      };
    },
  });
}
