// Takes the pictures in docs/images from the packed extension, working on the examples.

import * as path from "node:path";
import { openExplorer, widenSideBar } from "./harness/explorer";
import { commitAll } from "./harness/git";
import { ROOT, VSCode } from "./harness/vscode";
import type { Window } from "./harness/window";

const [WIDTH, HEIGHT] = [1280, 720];

const vscode = new VSCode({
  settings: {
    "breadcrumbs.enabled": false,
    "editor.cursorBlinking": "solid",
    "editor.hover.above": false,
    "editor.lightbulb.enabled": "off",
    "editor.minimap.enabled": false,
    "editor.stickyScroll.enabled": false,
    "editor.scrollbar.horizontal": "hidden",
    "editor.occurrencesHighlight": "off",
    "editor.selectionHighlight": false,
    "window.commandCenter": false,
    "workbench.activityBar.location": "hidden",
    "workbench.colorTheme": "Default Dark Modern",
    "workbench.layoutControl.enabled": false,
  },
});

async function shoot(name: string, open: string, pose: (w: Window) => unknown) {
  const from = path.join(ROOT, "examples/newsroom");
  const viewport = { width: WIDTH, height: HEIGHT };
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

  // Left: the providers that fit a role. Right: a lifecycle mistake and its message.
  await shoot("editor", "runs/harbour-feature.yaml", async (w) => {
    await w.command("View: New Editor Group to the Right");
    await w.open("flows/publish-article.yaml");
    await w.command("View: Move Editor Group Left");
    await w.replace("on: run.finalizing", "on: run.succeeded");
    await w.command("View: Move Editor Group Right");
    await w.replace("article-writer", "");
    await w.lens(/Re-lock/).waitFor();
    await w.suggest();
    await w.hover("y: required", /run\.finalizing/, w.editors.last());
  });

  await shoot("preview", "flows/publish-article.yaml", async (w) => {
    await w.titleButton("Open Flow Preview").click();
    const stage = w.view.locator(".part.stage", { hasText: "fact-check" }).first();
    await stage.waitFor();
    await stage.click();
    await w.sees(w.statusItem("status.editor.selection"), /selected/);
    await w.page.mouse.move(WIDTH - 200, 15);
  });

  await shoot("explorer", "adapters/desk-chat.yaml", async (w) => {
    commitAll(w.folder);
    await w.command("View: Toggle Primary Side Bar Visibility");
    const rows = await openExplorer(w);
    await widenSideBar(w, 620);
    await rows.filter({ hasText: "example.com/translation" }).locator(".monaco-tl-twistie").click();
    await w.sees(rows, /house-translator/);
    await w.replace("sendMessage", "sendMessage, accessSecret");
    await w.press("Escape");
    await w.sees(rows, /\+ accessSecret/);
    await w.sees(rows, /house-translator/);
    await w.lens(/2 uses/).waitFor();
    await w.page.mouse.move(WIDTH - 200, 15);
  });

  await shoot("preflight", "runs/harbour-feature.yaml", async (w) => {
    await w.replace("house-translator", "article-writer");
    await w.press("Escape");
    await w.press("ControlOrMeta+Home");
    await w.lens(/Preflight: blocked \(2\)/).click();
    await w.button("Re-lock this Run").waitFor();
    await w.page.mouse.move(WIDTH - 200, 15);
  });
}

void main().finally(() => vscode.stop());
