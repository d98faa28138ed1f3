// The Flow preview: the server's picture of a Flow or a Run.

import { type ExtensionContext, l10n } from "vscode";
import { asLocation } from "./locations";
import { request } from "./protocol";
import type { Server } from "./server";
import { View } from "./view";

export function previewView(context: ExtensionContext, server: Server): View {
  return new View(context, server, {
    name: "preview",
    title: l10n.t("Flow Preview"),
    absent: l10n.t("There is no Flow or Run to draw here."),
    controls: `<nav>
      ${button("zoom-out", "−", l10n.t("Zoom out"))}
      ${button("zoom-in", "+", l10n.t("Zoom in"))}
      ${button("fit", l10n.t("Fit"), l10n.t("Fit the whole picture"))}
    </nav>`,
    async load(client, place, width) {
      const graph = await request(client, "huoban/graph", { ...place, width });
      if (!graph) return null;
      const { title, svg, targets, notice, bookmark } = graph;
      return {
        title,
        html: svg,
        targets: targets.map(asLocation),
        ...(notice ? { notice: { ...notice, location: asLocation(notice.location) } } : {}),
        bookmark,
      };
    },
  });
}

function button(id: string, text: string, meaning: string): string {
  return `<button id="${id}" title="${meaning}" aria-label="${meaning}">${text}</button>`;
}
