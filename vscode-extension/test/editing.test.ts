// The language features, from the keyboard to the frozen server and back.

import assert from "node:assert/strict";
import * as fs from "node:fs";
import { runGit } from "./harness/git";
import { editorSuite } from "./harness/suite";
import { eventually } from "./harness/wait";

const { sharedTest } = editorSuite();

sharedTest(
  "hover explains a kind, and a mistake is underlined as it is typed, and fixed",
  { open: "flow.yaml" },
  async (w) => {
    await w.sees(w.status, /Huoban: 4 objects/);
    await w.hover("Flow", /版式/);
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

sharedTest(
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

sharedTest("a rename reaches other files", { open: "providers/note-writer.yaml" }, async (w) => {
  await w.ready();
  await w.select("note-writer");
  await w.press("F2");
  await w.page.locator(".rename-box input").fill("memo-writer");
  await w.press("Enter");
  await w.sees(w.editor, /name: memo-writer/);
  await eventually(() => assert.match(w.read("runs/monday.yaml"), /skillRef: memo-writer/));
  await w.hasErrors(0);
});

sharedTest(
  "a provider's lens lists its uses",
  { open: "providers/note-writer.yaml" },
  async (w) => {
    await w.lens(/1/).click();
    await w.sees(w.page.locator(".peekview-widget"), /monday\.yaml/);
  },
);

sharedTest("a folder is renamed, deleted and restored", { open: "runs/monday.yaml" }, async (w) => {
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

sharedTest("New Run lays out a Run of the chosen Flow", {}, async (w) => {
  await w.command("Huoban: New Run");
  await w.pick("publish-note");
  await w.sees(w.editor, /kind: Run/);
  await w.sees(w.editor, /skillRef: note-writer/);
  await w.sees(w.status, /5 objects/);
});

sharedTest("quick restarts log no error", {}, async (w) => {
  const [logged, started] = [w.log().length, w.servers().length];
  await w.command("Huoban: Restart Server");
  for (let count = 0; count < 4; count++) {
    await w.press("F1");
    await w.pick("Huoban: Restart Server");
  }
  await w.ready();
  assert.ok(w.servers().length > started + 1);
  assert.doesNotMatch(w.log().slice(logged), /\[error\]|^\s+at /m);
});

const SKILL = "providers/typo-finder.yaml";

sharedTest(
  "an open tab defines nothing once git switch deletes its file",
  { open: SKILL },
  async (w) => {
    const git = (...words: string[]) => {
      runGit(w.folder, ...words);
    };

    await w.sees(w.status, /4 objects/);
    // VS Code does not say when its watcher is up, so write until a change is seen.
    await eventually(async () => {
      fs.writeFileSync(w.path("spare.yaml"), w.read(SKILL).replace("typo-finder", "spare"));
      await w.status.filter({ hasText: "5 objects" }).waitFor({ timeout: 3000 });
    });
    git("init", "--initial-branch=whole");
    git("add", ".");
    git("commit", "--message=Whole");
    const tab = w.page.locator(".tab", { hasText: "typo-finder.yaml" });

    git("switch", "--create", "moved");
    git("mv", SKILL, "providers/proofreader.yaml");
    git("rm", "spare.yaml");
    git("commit", "--message=Moved");
    await w.sees(w.status, /4 objects/);
    await w.hasErrors(0);

    git("switch", "--create", "lost");
    git("rm", "providers/proofreader.yaml");
    git("commit", "--message=Lost");
    await w.hasErrors(1);

    git("switch", "whole");
    await w.sees(w.status, /5 objects/);
    await w.hasErrors(0);

    git("switch", "lost");
    await w.sees(w.status, /3 objects/);
    await w.hasErrors(1);
    await w.counts(tab, 1);
  },
);
