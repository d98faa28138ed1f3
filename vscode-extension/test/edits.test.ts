// An edit is applied once, to the text that it was made for, however slow the server.

import assert from "node:assert/strict";
import * as fs from "node:fs";
import { editorSuite } from "./harness/suite";
import { eventually } from "./harness/wait";
import type { Window } from "./harness/window";

const { sharedTest } = editorSuite();
const RUN = "runs/monday.yaml";

async function whileTheServerIsBusy(w: Window, act: () => Promise<void>): Promise<void> {
  const server = w.servers().at(-1);
  assert.ok(server);
  process.kill(server, "SIGSTOP");
  try {
    await act();
  } finally {
    process.kill(server, "SIGCONT");
  }
}

async function isLockedOnce(w: Window): Promise<void> {
  await w.lens(/Preflight: ready/).waitFor();
  await w.press("ControlOrMeta+s");
  await eventually(() => assert.equal(w.read(RUN).match(/snapshot:/g)?.length, 1));
  await w.hasErrors(0);
}

sharedTest(
  "quick clicks on a lens, with typing after them, lock once",
  { open: RUN },
  async (w) => {
    const lock = w.lens(/^Lock this Run/);
    await lock.waitFor();
    await whileTheServerIsBusy(w, async () => {
      await lock.click();
      await lock.click();
      await w.select("dryRun");
      await w.press("End");
      await w.type(" # typed meanwhile");
    });
    await isLockedOnce(w);
    assert.match(w.read(RUN), /mode: dryRun # typed meanwhile\n/);
  },
);

sharedTest("a code action is not applied to text that has changed", { open: RUN }, async (w) => {
  await w.lens(/^Lock this Run/).waitFor();
  await w.select("monday");
  const row = w.page.locator(".action-widget .monaco-list-row", { hasText: "Lock" }).first();
  await eventually(async () => {
    await w.press("Escape");
    await w.press("ControlOrMeta+.");
    await row.waitFor({ timeout: 3000 });
  });
  fs.writeFileSync(w.path(RUN), `# Written by another program.\n${w.read(RUN)}`);
  await w.sees(w.editor, /Written by another program/);
  await w.press("Enter");
  await w.sees(w.page.locator(".notification-toast"), /text has changed/);

  await w.select("monday");
  await w.codeAction("Lock");
  await isLockedOnce(w);
});
