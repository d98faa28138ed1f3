// Takes the pictures in docs/images from the packed extension, working on the examples.

import * as path from "node:path";
import { ROOT, VSCode } from "./harness/vscode";
import type { Window } from "./harness/window";

const vscode = new VSCode({
  settings: {
    "breadcrumbs.enabled": false,
    "editor.cursorBlinking": "solid",
    "editor.occurrencesHighlight": "off",
    "editor.selectionHighlight": false,
    "window.commandCenter": false,
    "window.title": "${activeEditorShort} — ${rootName}",
    "workbench.activityBar.location": "hidden",
    "workbench.colorTheme": "Default Dark Modern",
    "workbench.layoutControl.enabled": false,
  },
});

async function shoot(name: string, open: string, height: number, pose: (w: Window) => unknown) {
  const from = path.join(ROOT, "examples/newsroom");
  const viewport = { width: 1280, height };
  await vscode.inWindow({ from, open, viewport, deviceScaleFactor: 1.5 }, async (w) => {
    await w.ready();
    await w.command("View: Toggle Primary Side Bar Visibility");
    await pose(w);
    const file = path.join(ROOT, "docs/images", `${name}.png`);
    await w.page.screenshot({ path: file, animations: "disabled", caret: "initial" });
    console.log(file);
  });
}

async function main(): Promise<void> {
  await vscode.start();

  await shoot("editor", "flows/publish-article.yaml", 620, async (w) => {
    await w.replace("run.finalizing\n", "run.succeeded\n");
  });

  await shoot("preview", "flows/publish-article.yaml", 860, async (w) => {
    await w.titleButton("Open Flow Preview").click();
    await w.view.locator(".part.stage", { hasText: "fact-check" }).first().click();
    await w.sees(w.statusItem("status.editor.selection"), /selected/);
    await w.page.mouse.move(0, 0);
  });

  await shoot("preflight", "runs/harbour-feature.yaml", 860, async (w) => {
    await w.lens(/Preflight/).click();
    await w.view.locator("table").first().waitFor();
    await w.page.mouse.move(0, 0);
  });
}

void main().finally(() => vscode.stop());
