// The Huoban view in the Explorer.

import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import * as path from "node:path";
import { explorerHeader, explorerRows, openExplorer } from "./harness/explorer";
import { commitAll } from "./harness/git";
import { editorSuite } from "./harness/suite";
import { ROOT } from "./harness/vscode";

const { vscode, editorTest, sharedTest } = editorSuite();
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
  await w.sees(rows, /^\+ spendMoney\s*Adapter\/desk-chat/);
  await w.counts(rows.locator(".codicon-warning"), 1);
  await w.sees(rows.first(), /^Changes since HEAD\s*\d+ to check/);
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
  await w.giveName("tidy");
  await w.sees(w.editor, /kind: Skill/);
});

const skills = {
  from: null,
  files: {
    "AGENTS.md": "## Style\n\nBe brief.\n",
    "skills/draft/SKILL.md": "---\nname: draft\n---\nWrite a first version.\n",
    "skills/check-facts/SKILL.md": "---\nname: check-facts\n---\nCheck every claim.\n",
  },
};

editorTest("buttons alone lead from a folder of skills to a ready Run", skills, async (w) => {
  const rows = explorerRows(w);
  const row = (text: string) => rows.filter({ hasText: text }).first();
  await explorerHeader(w).locator(".title").click();
  const importButton = w.page.locator(".welcome-view-content .monaco-button", {
    hasText: "Import",
  });
  await importButton.waitFor();
  await w.hasMessages();
  assert.doesNotMatch(w.log(), /Starting/);

  await importButton.click();
  await w.pick("All 3 skills and rule files");
  await w.sees(w.page.locator(".notification-list-item-message"), /^Made 2 Adapters[^`]*$/);
  await w.notificationButton("Create a First Flow").waitFor();
  await w.notificationButton("Review").click();
  await w.sees(rows.first(), /^To review\s*3/);
  await w.sees(w.editor, /kind: Adapter.*name: check-facts/s);
  await w.view.getByRole("link", { name: "skills/check-facts/SKILL.md", exact: true }).click();
  await w.sees(w.editor, /Check every claim/);
  await w.view.getByRole("button", { name: "Accept", exact: true }).click();
  await w.giveReviewer("Ada");
  await w.sees(rows.first(), /^To review\s*2/);
  await w.button("Review the next: draft").click();
  await w.sees(w.view.locator("main"), /Adapter\/draft · not reviewed/);
  await w.closeEverything();

  await row("To review").click();
  await row("Create a first Flow").click();
  await w.pick("local/draft");
  await w.pick("local/checkFacts");
  await w.page.locator(".quick-input-widget").getByRole("button", { name: "OK" }).click();
  await w.sees(w.editor, /id: draft.*id: checkFacts/s);
  await w.lens(/0 Runs/).waitFor();

  await row("Create a Run").click();
  await w.sees(w.editor, /kind: Run.*adapterRef: draft/s);
  await w.lens(/Preflight: blocked/).click();
  await w.button("Lock this Run").click();
  await w.sees(w.view.locator("main"), /Preflight: ready/);
  await w.sees(rows, /first-flow-001\s*Preflight: ready/);
  await w.counts(w.page.locator(".tab.dirty"), 0);
  assert.match(vscode.run(w, "check"), /no problems/);
  assert.match(vscode.run(w, "preflight", "flows/first-flow-001.yaml"), /Preflight: ready/);
});

const foreign = { from: null, files: { "a.yaml": "kind: Pod\n" }, open: "a.yaml" };

editorTest("a workspace without Huoban has no such view", foreign, async (w) => {
  await w.logs(/No Huoban file found/);
  await w.sees(w.page.locator(".pane-header"), /outline/i);
  assert.equal(await w.page.locator(".pane-header", { hasText: "Huoban" }).count(), 0);
  assert.doesNotMatch(w.log(), /Starting/);
});
