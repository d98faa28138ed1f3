// The Flow preview: the server's picture of a Flow or a Run.

import { l10n, type Uri } from "vscode";
import { asLocation } from "./locations";
import { request } from "./protocol";
import type { Server } from "./server";
import { View } from "./view";

export function previewView(root: Uri, server: Server): View {
  return new View(root, server, {
    name: "preview",
    title: l10n.t("Flow Preview"),
    absent: l10n.t("There is no Flow or Run to draw here."),
    controls: `<nav>
      ${button("zoom-out", "−", l10n.t("Zoom out"))}
      ${button("zoom-in", "+", l10n.t("Zoom in"))}
      ${button("fit", l10n.t("Fit"), l10n.t("Fit the whole picture"))}
    </nav>`,
    async load(client, place) {
      const graph = await request(client, "huoban/graph", place);
      if (!graph) return null;
      return { title: graph.title, html: graph.svg, targets: graph.targets.map(asLocation) };
    },
  });
}

function button(id: string, text: string, meaning: string): string {
  return `<button id="${id}" title="${meaning}" aria-label="${meaning}">${text}</button>`;
}
