// The Preflight view, its buttons, its agreement with the lens, and live Preflight on loopback.

import assert from "node:assert/strict";
import { once } from "node:events";
import * as fs from "node:fs";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { after } from "node:test";
import { editorSuite } from "./harness/suite";
import { EXTENSION, ROOT, write } from "./harness/vscode";
import { eventually } from "./harness/wait";
import type { Window } from "./harness/window";

const { vscode, sharedTest } = editorSuite({
  // Tests read the terminal's text from the page, and type a Chinese path into it.
  // A shell would write its history while the home folder is being removed.
  settings: {
    "terminal.integrated.gpuAcceleration": "off",
    "terminal.integrated.env.linux": { LC_ALL: "C.UTF-8", HISTFILE: "/dev/null" },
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

sharedTest("a Run is mended and locked from its Preflight", monday, async (w) => {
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

sharedTest("Lock is a lens and a command", monday, async (w) => {
  await w.lens(/^Lock this Run/).click();
  await w.lens(/Preflight: ready/).waitFor();
  await w.replace("skillRef: typo-finder", "skillRef: note-writer");
  await w.lens(/Re-lock this Run/).waitFor();
  await w.command("Huoban: Lock Run");
  await w.counts(w.lens(/Re-lock this Run/), 0);

  await w.replace("publish-note", "nothing");
  await w.command("Huoban: Lock Run");
  await w.hasMessages(/does not resolve/);
});

sharedTest(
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

sharedTest(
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

sharedTest(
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

const tuesdayToo = { ...monday, files: { "runs/tuesday.yaml": tuesday } };

sharedTest("another Run's Preflight opens at its top, in the one tab", tuesdayToo, async (w) => {
  const tabs = w.page.locator(".tab", { hasText: "Preflight of" });
  const scrolled = () => w.view.locator("html").evaluate(() => window.scrollY);
  async function show(name: string): Promise<void> {
    await w.command("View: Focus First Editor Group");
    await w.open(`runs/${name}.yaml`);
    await w.lens(/Preflight/).click();
    await w.sees(w.view.locator("h1"), new RegExp(name));
  }

  await w.page.setViewportSize({ width: 1400, height: 500 });
  await show("monday");
  await w.view.locator("tr").last().scrollIntoViewIfNeeded();
  assert.ok((await scrolled()) > 0);
  await show("tuesday");
  await eventually(async () => assert.equal(await scrolled(), 0));

  await tabs.click();
  await w.open("flow.yaml");
  await w.counts(tabs.and(w.page.locator(".active")), 0);
  await w.reload();
  await w.ready();
  await w.counts(tabs, 1);
  await show("monday");
  await w.counts(tabs, 1);
});

const small = { from: `${ROOT}/examples/newsroom`, viewport: { width: 1280, height: 720 } };

sharedTest(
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

const waiting: ServerResponse[] = [];
const peer = createServer((_request, response) => waiting.push(response));
after(() => {
  peer.closeAllConnections();
  peer.close();
});

sharedTest(
  "the hosts are named first, and asking can be cancelled",
  { open: "runs/monday.yaml" },
  async (w) => {
    await once(peer.listen(0, "127.0.0.1"), "listening");
    const host = `127.0.0.1:${(peer.address() as AddressInfo).port}`;
    const skill = "providers/note-writer.yaml";
    const needed = `{id: notes, type: contextSource, target: {url: "http://${host}/"}, freshness: {maxAgeSeconds: 600}}`;
    fs.writeFileSync(w.path(skill), `${source(skill)}  requirements:\n    - ${needed}\n`);

    await w.lens(/Preflight: blocked/).click();
    await w.button("Lock this Run").click();
    await w.lens(/Preflight: unknown/).waitFor();
    const dialog = w.page.locator(".monaco-dialog-box");
    async function ask(): Promise<ServerResponse> {
      const before = waiting.length;
      await w.button("Ask the servers…").click();
      await w.sees(dialog, new RegExp(host));
      assert.equal(waiting.length, before);
      await dialog.getByRole("button", { name: "Ask Them" }).click();
      await eventually(() => assert.equal(waiting.length, before + 1));
      const response = waiting[before];
      assert.ok(response);
      return response;
    }

    const dropped = once(await ask(), "close");
    await w.page.locator(".notification-toast").getByRole("button", { name: "Cancel" }).click();
    await dropped;
    await w.sees(w.view.locator("main"), /is not contacted offline/);

    (await ask()).end();
    await w.sees(w.view.locator("main"), /Preflight: ready.*less than a minute ago/s);
    await w.lens(/Preflight: ready/).waitFor();
  },
);
