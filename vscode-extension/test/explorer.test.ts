// The Huoban view in the Explorer.

import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import * as path from "node:path";
import { commitAll, openExplorer } from "./harness/explorer";
import { editorSuite } from "./harness/suite";
import { ROOT } from "./harness/vscode";

const { editorTest, sharedTest } = editorSuite();
const newsroom = {
  from: path.join(ROOT, "examples/newsroom"),
  open: "adapters/desk-chat.yaml",
  viewport: { width: 1400, height: 1200 },
};

sharedTest("the view lists the registry, and its rows lead to the source", newsroom, async (w) => {
  const rows = await openExplorer(w);
  await w.sees(rows, /typhoon-brief\s*Preflight: ready/);
  await w.sees(rows, /not in a Git repository/);
  await rows.filter({ hasText: "harbour-feature" }).click();
  await w.cursorIsAt("harbour-feature.yaml", 5);
  await rows.filter({ hasText: "example.com/publishing" }).locator(".monaco-tl-twistie").click();
  await w.sees(rows, /cms-publisher\s*Adapter · Trust: trusted/);
  await rows.filter({ hasText: "cms-publisher" }).click();
  await w.cursorIsAt("cms-publisher.yaml", 4);
});

sharedTest("changes follow typing, deleting and committing", newsroom, async (w) => {
  commitAll(w.folder);
  const rows = await openExplorer(w);
  await w.sees(rows, /No change/);
  await w.replace("sendMessage", "spendMoney");
  await w.press("Escape");
  await w.sees(rows, /spendMoney.*\s*Adapter\/desk-chat/);
  await w.counts(rows.locator(".codicon-warning"), 1);
  await w.press("ControlOrMeta+s");

  rmSync(w.path("policies/editorial-rules.yaml"));
  await rows.filter({ hasText: "This Policy is gone" }).click();
  await w.sees(w.editor, /unknownSideEffect: deny/);
  await w.sees(rows, /typhoon-brief\s*Preflight: blocked/);

  commitAll(w.folder);
  await w.sees(rows, /No change/);
  await w.hasMessages();
});

const empty = { from: null, files: { "huoban-lsp.toml": "" } };

sharedTest("with no objects, the view offers Import and New Object", empty, async (w) => {
  await openExplorer(w);
  const buttons = w.page.locator(".welcome-view-content .monaco-button");
  await w.sees(buttons, /Import/);
  await buttons.filter({ hasText: "New Object" }).click();
  await w.pick("Skill");
  await w.sees(w.editor, /kind: Skill/);
});

const foreign = { from: null, files: { "a.yaml": "kind: Pod\n" }, open: "a.yaml" };

editorTest("a workspace without Huoban has no such view", foreign, async (w) => {
  await w.logs(/No Huoban file found/);
  await w.sees(w.page.locator(".pane-header"), /outline/i);
  assert.equal(await w.page.locator(".pane-header", { hasText: "Huoban" }).count(), 0);
  assert.doesNotMatch(w.log(), /Starting/);
});
