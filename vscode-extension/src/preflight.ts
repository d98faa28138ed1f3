// The Preflight view: the server's account of a Run, with links to the source.

import { l10n, Location, Position, Uri } from "vscode";
import { request } from "./protocol";
import type { Server } from "./server";
import { View } from "./view";

export function preflightView(root: Uri, server: Server): View {
  return new View(root, server, {
    name: "preflight",
    title: l10n.t("Preflight"),
    absent: l10n.t("There is no Run to check here."),
    async load(client, place) {
      const preflight = await request(client, "huoban/preflight", place);
      if (!preflight) return null;
      // Loaded late, so that activation does not pay for it.
      const { render } = await import("./markdown");
      const { html, links } = render(preflight.markdown);
      return { title: preflight.title, html, targets: links.map(linkTarget) };
    },
  });
}

/** `file:///run.yaml#L12` is line 12 of that file. */
function linkTarget(link: string): Location {
  const uri = Uri.parse(link);
  const line = Number(/^L([1-9]\d*)/.exec(uri.fragment)?.[1] ?? 1);
  return new Location(uri.with({ fragment: "" }), new Position(line - 1, 0));
}
