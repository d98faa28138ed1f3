// The Preflight view, its buttons, and its agreement with the lens.

import assert from "node:assert/strict";
import * as fs from "node:fs";
import { editorSuite } from "./harness/suite";
import { EXTENSION, ROOT, write } from "./harness/vscode";
import { eventually } from "./harness/wait";
import type { Window } from "./harness/window";

const { vscode, editorTest } = editorSuite({
  // Tests read the terminal's text from the page, and type a Chinese path into it.
  settings: {
    "terminal.integrated.gpuAcceleration": "off",
    "terminal.integrated.env.linux": { LC_ALL: "C.UTF-8" },
  },
});
const monday = { open: "runs/monday.yaml" };

function source(name: string): string {
  return fs.readFileSync(`${EXTENSION}/test/project/${name}`, "utf8");
}

function requiring(requirement: string): Record<string, string> {
  const name = "providers/note-writer.yaml";
  const entry = `{id: needed, freshness: {maxAgeSeconds: 60}, ${requirement}}`;
  return { [name]: `${source(name)}  requirements:\n    - ${entry}\n` };
}

async function bothSay(w: Window, verdict: RegExp): Promise<void> {
  await w.sees(w.view.locator("main:not(.stale) strong"), verdict);
  await w.lens(verdict).waitFor();
}

editorTest("a Run is mended and locked from its Preflight", monday, async (w) => {
  await w.lens(/Preflight: blocked/).click();
  await w.button("Lock this Run").click();
  await bothSay(w, /ready/);

  await w.replace("typo-finder", "typo-findr");
  await w.press("Escape");
  await w.press("ControlOrMeta+Home");
  await bothSay(w, /blocked \(2\)/);
  await w.sees(w.view.locator("main"), /fails, on 2 checks.*bindings changed/s);
  await w.view.getByRole("link", { name: "monday.yaml:14" }).click();
  await w.cursorIsAt("monday.yaml", 14);
  await w.button("Change to typo-finder").click();
  await w.sees(w.editor, /skillRef: typo-finder/);
  await w.press("ControlOrMeta+Home");
  await bothSay(w, /ready/);

  await w.press("ControlOrMeta+s");
  await eventually(() => assert.match(w.read("runs/monday.yaml"), /snapshot/));
  await w.reload();
  await bothSay(w, /ready/);
});

editorTest("Lock is a lens and a command", monday, async (w) => {
  await w.lens(/^Lock this Run/).click();
  await w.lens(/Preflight: ready/).waitFor();
  await w.replace("skillRef: typo-finder", "skillRef: note-writer");
  await w.lens(/Re-lock this Run/).waitFor();
  await w.command("Huoban: Lock Run");
  await w.counts(w.lens(/Re-lock this Run/), 0);

  await w.replace("publish-note", "nothing");
  await w.command("Huoban: Lock Run");
  await w.sees(w.page.locator(".notification-list-item, .monaco-dialog-box"), /does not resolve/);
});

editorTest(
  "the machine is looked at again on focus",
  { ...monday, files: requiring("type: localPath, target: {path: ../outside, access: [read]}") },
  async (w) => {
    await w.lens(/^Lock this Run/).click();
    await w.lens(/Preflight/).click();
    await bothSay(w, /blocked \(1\)/);
    await w.whileAway(() => fs.mkdirSync(w.path("../outside")));
    await bothSay(w, /ready/);
    await w.whileAway(() => fs.rmdirSync(w.path("../outside")));
    await bothSay(w, /blocked \(1\)/);
  },
);

editorTest(
  "a program that was just installed is found on request",
  { ...monday, files: requiring("type: executable, target: {name: typesetter}") },
  async (w) => {
    await w.lens(/^Lock this Run/).click();
    await w.lens(/Preflight/).click();
    await bothSay(w, /blocked \(1\)/);
    write(`${vscode.bin}/typesetter`, "#!/bin/sh\n");
    // The button is gone already if a refresh was still under way.
    await w.button("Check again").or(w.view.getByText("Preflight: ready")).click();
    await bothSay(w, /ready/);
  },
);

const odd = "it's $(echo a) `b` & c!.yaml";
const credential = requiring("type: credential, target: {env: DESK_TOKEN}");
const tuesday = source("runs/monday.yaml").replace("monday", "tuesday");

editorTest(
  "a variable that the editor lacks is found in the terminal",
  { files: { ...credential, [odd]: tuesday }, open: odd },
  async (w) => {
    await w.lens(/^Lock this Run/).click();
    await w.lens(/Preflight/).click();
    await w.sees(w.view.locator("main"), /DESK_TOKEN is not set.*editor's environment/s);

    const terminal = w.page.locator(".terminal-wrapper.active .xterm-rows");
    await w.command("Terminal: Create New Terminal");
    await w.sees(terminal, /[$#] /);
    await w.type("export DESK_TOKEN=x; cd providers; echo $DESK_TOKEN-set\n");
    await w.sees(terminal, /x-set/);
    await w.type("echo > half-typed");
    await w.sees(terminal, /half-typed/);
    await w.button("Run Preflight in the terminal").click();
    await w.page.getByRole("button", { name: "Save and Run" }).click();
    await w.page.locator(".panel .codicon-panel-maximize").click();
    await w.sees(terminal, /Run\/tuesday +Preflight: ready/);
    assert.deepEqual(fs.readdirSync(w.path("providers")), ["note-writer.yaml", "typo-finder.yaml"]);
  },
);

const small = { from: `${ROOT}/examples/newsroom`, viewport: { width: 1280, height: 720 } };

editorTest(
  "in half a small window, no word of a table is broken",
  { ...small, open: "runs/harbour-feature.yaml" },
  async (w) => {
    await w.lens(/Preflight/).click();
    await w.sees(w.view.locator("table"), /networkAccess/);
    const found = await w.view.locator("html").evaluate((page) => {
      const broken: string[] = [];
      const texts = document.createTreeWalker(page, NodeFilter.SHOW_TEXT);
      while (texts.nextNode()) {
        for (const { 0: word, index } of (texts.currentNode.textContent ?? "").matchAll(/\w+/g)) {
          const range = document.createRange();
          range.setStart(texts.currentNode, index);
          range.setEnd(texts.currentNode, index + word.length);
          if (range.getClientRects().length > 1) broken.push(word);
        }
      }
      return { broken, overflow: page.scrollWidth - page.clientWidth };
    });
    assert.deepEqual(found, { broken: [], overflow: 0 });

    await w.command("View: Focus First Editor Group");
    await w.open("runs/ferry-timetable.yaml");
    await w.titleButton("Open Preflight").click();
    await w.sees(w.view.locator("main"), /ferry-timetable.*Finished: kept as a record/s);
    await w.counts(w.view.locator("h2"), 0);
  },
);
