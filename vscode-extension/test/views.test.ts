// The Flow preview and the Preflight view.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { editorSuite } from "./harness/suite";
import { EXTENSION } from "./harness/vscode";
import { eventually } from "./harness/wait";
import type { Window } from "./harness/window";

const { editorTest } = editorSuite();

async function openPreview(w: Window) {
  await w.titleButton("Open Flow Preview").click();
  const picture = w.view.locator("svg.huoban-graph");
  await picture.waitFor();
  return picture;
}

function stage(w: Window, id: string) {
  return w.view.locator(".part.stage", { hasText: id }).first();
}

editorTest(
  "the preview follows edits and leads to the source",
  { open: "flow.yaml" },
  async (w) => {
    const violations: string[] = [];
    w.page.on("console", (message) => {
      if (message.text().includes("style-src 'nonce-")) violations.push(message.text());
    });
    const picture = await openPreview(w);
    const styled = await picture
      .locator("style")
      .evaluate((s: SVGStyleElement) => Boolean(s.sheet));
    assert.ok(styled, "The content policy must admit the picture's style sheet");

    await w.replace("draft", "compose");
    await stage(w, "compose").click();
    await w.cursorIsAt("flow.yaml", 8);

    await w.replace("role: writer", "roll: writer");
    await w.counts(w.view.locator(".part.stage.has-errors"), 1);
    await stage(w, "proofread").press("Enter");
    await w.cursorIsAt("flow.yaml", 12);

    await w.replace("kind: Flow", "kind: Skill");
    await w.sees(w.view.locator("#notice"), /no Flow or Run/);
    await w.counts(w.titleButton("Open Flow Preview"), 0);
    assert.deepEqual(violations, []);
  },
);

editorTest("the preview pans, zooms and follows the theme", { open: "flow.yaml" }, async (w) => {
  const picture = await openPreview(w);
  const box = async () => (await stage(w, "draft").boundingBox()) ?? assert.fail("No stage");
  const first = await box();

  await w.view.getByLabel("Zoom in").click();
  await eventually(async () => assert.ok((await box()).width > first.width * 1.2));
  await w.view.getByLabel("Fit").click();
  await eventually(async () =>
    assert.equal(Math.round((await box()).width), Math.round(first.width)),
  );

  const { x, y } = await box();
  await w.page.mouse.move(x + 20, y + 20);
  await w.page.mouse.down();
  await w.page.mouse.move(x + 30, y + 120, { steps: 5 });
  await w.page.mouse.up();
  await eventually(async () => assert.equal(Math.round((await box()).y - y), 100));

  await w.counts(picture.and(w.view.locator(".light")), 1);
  await w.editor.click({ trial: true });
  await w.command("Preferences: Toggle between Light/Dark Themes");
  await w.counts(picture.and(w.view.locator(".dark")), 1);

  await w.command("View: Focus First Editor Group");
  // The drag began on a stage, and must not have counted as a click.
  await w.cursorIsAt("flow.yaml", 1);
});

const flow = readFileSync(`${EXTENSION}/test/project/flow.yaml`, "utf8");
const two = ["first", "second"].map((id) => flow.replace("publish-note", id).replace("draft", id));
const twoFlows = { files: { "two.yaml": two.join("---\n") }, open: "two.yaml" };

editorTest("the preview keeps to the object that it was opened on", twoFlows, async (w) => {
  await w.select("name: second");
  await openPreview(w);
  await stage(w, "second").waitFor();
  await w.select("apiVersion");
  await w.press("Home");
  await w.page.keyboard.insertText("# More lines\n".repeat(10));
  await w.replace("id: second", "id: still-second");
  await stage(w, "still-second").waitFor();
});

editorTest(
  "a Run's lens opens its Preflight, kept fresh",
  { open: "runs/monday.yaml" },
  async (w) => {
    await w.lens(/Preflight: blocked/).click();
    await w.sees(w.view.locator("table"), /snapshot/i);

    await w.replace("typo-finder", "nobody");
    const row = w.view.locator("tr", { hasText: "nobody" }).first();
    await w.press("ControlOrMeta+Home");
    await row.getByRole("link").first().click();
    await w.cursorIsAt("monday.yaml", 14);
  },
);
