// The commands and actions that create a file.

import assert from "node:assert/strict";
import * as fs from "node:fs";
import { editorSuite } from "./harness/suite";
import { EXTENSION } from "./harness/vscode";
import { eventually } from "./harness/wait";
import type { Window } from "./harness/window";

const { vscode, sharedTest } = editorSuite();
const RUN = "runs/publish-note-001.yaml";
const flow = fs.readFileSync(`${EXTENSION}/test/project/flow.yaml`, "utf8");

async function shows(w: Window, tab: RegExp, text: RegExp): Promise<void> {
  await w.sees(w.page.locator(".tab.active"), tab);
  await w.sees(w.editor, text);
}

async function discard(w: Window, name: string): Promise<void> {
  assert.ok(fs.existsSync(w.path(name)));
  await w.command("View: Close Editor");
  await w.page.getByRole("button", { name: "Don't Save" }).click();
  await eventually(() => assert.ok(!fs.existsSync(w.path(name))));
}

sharedTest("a new Run opens, and stays only if it is saved", { open: "flow.yaml" }, async (w) => {
  await w.command("Huoban: New Run");
  await w.pick("publish-note");
  await shows(w, /publish-note-001/, /kind: Run/);
  await discard(w, RUN);

  await w.command("Huoban: New Run");
  await w.pick("publish-note");
  await shows(w, /publish-note-001/, /kind: Run/);
  await w.press("ControlOrMeta+s");
  await w.counts(w.page.locator(".tab.dirty"), 0);
  await w.command("View: Close Editor");
  await w.lens(/2 Runs/).waitFor();
  assert.match(w.read(RUN), /kind: Run/);

  for (const tab of [/publish-note-002/, /publish-note-003/]) {
    await w.open("flow.yaml");
    await w.select("Flow");
    await w.codeAction("Create a Run");
    await w.hasMessages();
    await shows(w, tab, /kind: Run/);
  }
});

sharedTest(
  "the lens of a Flow without Runs creates one",
  { from: null, files: { "flow.yaml": flow }, open: "flow.yaml" },
  async (w) => {
    await w.lens(/0 Runs/).click();
    await shows(w, /publish-note-001/, /kind: Run/);
    await discard(w, "publish-note-001.yaml");
  },
);

const other = {
  "other/huoban-lsp.toml": "",
  "other/own.yaml": flow.replace("publish-note", "own"),
};

sharedTest(
  "a new object belongs to the project of the active file",
  { files: other, open: "other/own.yaml" },
  async (w) => {
    await w.command("Huoban: New Object");
    const list = w.page.locator(".quick-input-widget");
    await list.locator("input").first().fill("Run");
    await w.sees(list, /own ·/);
    assert.doesNotMatch(await list.innerText(), /publish-note/);

    await w.newObject("Skill", "tidy");
    await shows(w, /tidy\.yaml/, /kind: Skill/);
    await w.press("Escape");
    await discard(w, "other/skills/tidy.yaml");
  },
);

sharedTest("a new Flow is a file, and is saved when its Run is locked", {}, async (w) => {
  await w.command("Huoban: New Object");
  await w.pick("Flow");
  const box = w.page.locator(".quick-input-widget");
  await box.getByText("The name of the new Flow").waitFor();
  await box.locator("input").first().fill("publish-note");
  await w.sees(box, /“Flow\/publish-note” is there already/);
  await box.locator("input").first().fill("memo");
  await box.getByText("The name of the new Flow").waitFor();
  await w.giveName("memo");
  await w.press("Escape");

  await w.lens(/0 Runs/).click();
  await shows(w, /memo-001/, /kind: Run/);
  await w.command("Huoban: Lock Run");
  await w.notificationButton("Go to the placeholder").click();
  await w.cursorIsAt("memo-001.yaml", 10);
  await w.counts(w.page.locator(".monaco-dialog-box"), 0);
  await discard(w, "runs/memo-001.yaml");

  for (const [old, text] of [
    ["todo-fill-in/capability", "example.dev/writing"],
    ["todo-fill-in", "write"],
    ["todo-fill-in", "author"],
  ] as const) {
    await w.select(old);
    await w.page.keyboard.insertText(text);
  }
  await w.press("Escape");
  await w.lens(/0 Runs/).click();
  await w.lens(/^Lock this Run/).click();
  await w.lens(/Preflight: ready/).waitFor();
  await w.counts(w.page.locator(".tab.dirty"), 0);
  assert.match(vscode.run(w, "preflight", "runs/memo-001.yaml"), /Preflight: ready/);
});
