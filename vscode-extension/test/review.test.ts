// The review of a skill that has changed: the lens, the evidence, the diff editor and Accept.

import assert from "node:assert/strict";
import { appendFileSync } from "node:fs";
import { commitAll } from "./harness/git";
import { editorSuite } from "./harness/suite";
import { eventually } from "./harness/wait";

const { vscode, editorTest } = editorSuite();

const SCRIPT = "skills/ship/run.sh";
const files = {
  "skills/ship/SKILL.md": "---\nname: ship\ndescription: Ships <b>it</b>.\n---\nRun run.sh.\n",
  [SCRIPT]: "#!/bin/sh\necho one\n",
};

editorTest("a changed script is compared and accepted", { from: null, files }, async (w) => {
  vscode.run(w, "import", "skills");
  vscode.run(w, "review", "ship", "--accept", "--reviewer", "Ada");
  commitAll(w.folder);
  await w.open("adapters/ship.yaml");
  await w.sees(w.status, /2 objects/);
  appendFileSync(w.path(SCRIPT), "git push --force origin main\n");
  await w.lens(/Changed: review it again/).click();

  const page = w.view.locator("main");
  await w.sees(page, /Ships <b>it<\/b>.*publishRemote is not declared/s);
  await page.getByRole("link", { name: "run.sh:3" }).first().click();
  await w.cursorIsAt("run.sh", 3);
  await w.button("Compare").click();
  await w.page.locator(".monaco-diff-editor .line-insert").first().waitFor();

  appendFileSync(w.path(SCRIPT), "echo two\n");
  await w.sees(page, /changed since you opened this review/);
  await w.counts(w.button("Accept"), 0);
  await w.button("Review the new version").click();
  await w.button("Accept with options").click();
  await w.pick("spendMoney");
  await w.page.locator(".quick-input-widget").getByRole("button", { name: "OK" }).click();
  await w.pick("trusted");
  await w.giveReviewer("Bo");
  await w.sees(page, /· reviewed/);
  await eventually(() => {
    assert.match(w.read("adapters/ship.yaml"), /publishRemote.*spendMoney/s);
    assert.match(w.read("trust/ship-trust.yaml"), /level: trusted.*reviewer: Bo/s);
  });
  assert.match(vscode.run(w, "review"), /Nothing awaits review/);
});
