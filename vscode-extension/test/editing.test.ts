// The language features, from the keyboard to the frozen server and back.

import assert from "node:assert/strict";
import * as fs from "node:fs";
import { editorSuite } from "./harness/suite";
import { eventually } from "./harness/wait";

const { editorTest } = editorSuite();

editorTest(
  "a mistake is underlined as it is typed, and fixed",
  { open: "flow.yaml" },
  async (w) => {
    await w.sees(w.status, /Huoban: 4 objects/);
    await w.replace("stage.succeeded", "stage.succeded");
    await w.counts(w.errors, 1);
    await w.hover("stage.succeded", /stage\.succeeded.*unknown-event/s);

    const fix = w.page.locator(".action-widget .monaco-list-row", { hasText: "stage.succeeded" });
    await eventually(async () => {
      await w.press("Escape");
      await w.press("ControlOrMeta+.");
      await fix.first().waitFor({ timeout: 3000 });
    });
    await w.press("Enter");
    await w.sees(w.editor, /on: stage\.succeeded/);
    await w.counts(w.errors, 0);
  },
);

editorTest("hover explains a kind", { open: "flow.yaml" }, async (w) => {
  await w.ready();
  await w.hover("Flow", /版式/);
});

editorTest(
  "a binding completes to the providers that fit",
  { open: "runs/monday.yaml" },
  async (w) => {
    await w.ready();
    await w.replace("typo-finder", "");
    assert.deepEqual(await w.suggest(), ["typo-finder"]);
    await w.press("Enter");
    await w.sees(w.editor, /skillRef: typo-finder/);
    await w.hasErrors(0);
  },
);

editorTest("a rename reaches other files", { open: "providers/note-writer.yaml" }, async (w) => {
  await w.ready();
  await w.select("note-writer");
  await w.press("F2");
  await w.page.locator(".rename-box input").fill("memo-writer");
  await w.press("Enter");
  await w.sees(w.editor, /name: memo-writer/);
  await eventually(() => assert.match(w.read("runs/monday.yaml"), /skillRef: memo-writer/));
  await w.hasErrors(0);
});

editorTest(
  "a provider's lens lists its uses",
  { open: "providers/note-writer.yaml" },
  async (w) => {
    await w.lens(/1/).click();
    await w.sees(w.page.locator(".peekview-widget"), /monday\.yaml/);
  },
);

editorTest("a folder is renamed, deleted and restored", { open: "runs/monday.yaml" }, async (w) => {
  await w.sees(w.status, /4 objects/);
  // VS Code does not say when its watcher is up, so write until a change is seen.
  const extra = w.read("providers/note-writer.yaml").replace("note-writer", "spare");
  await eventually(async () => {
    fs.writeFileSync(w.path("spare.yaml"), extra);
    await w.status.filter({ hasText: "5 objects" }).waitFor({ timeout: 3000 });
  });

  // Moving a folder out of the workspace gives one event, for the folder alone.
  fs.renameSync(w.path("providers"), w.path("../providers"));
  await w.sees(w.status, /3 objects/);
  await w.counts(w.errors, 2);
  fs.renameSync(w.path("../providers"), w.path("skills"));
  await w.sees(w.status, /5 objects/);
  await w.counts(w.errors, 0);
  fs.rmSync(w.path("skills"), { recursive: true });
  await w.counts(w.errors, 2);
});

editorTest("New Run lays out a Run of the chosen Flow", {}, async (w) => {
  await w.command("Huoban: New Run");
  await w.pick("publish-note");
  await w.sees(w.editor, /kind: Run/);
  await w.sees(w.editor, /skillRef: note-writer/);
  await w.sees(w.status, /5 objects/);
});

editorTest("quick restarts log no error", {}, async (w) => {
  await w.ready();
  await w.command("Huoban: Restart Server");
  for (let count = 0; count < 4; count++) {
    await w.press("F1");
    await w.pick("Huoban: Restart Server");
  }
  await w.ready();
  assert.ok(w.servers().length > 2);
  assert.doesNotMatch(w.log(), /\[error\]|^\s+at /m);
});
