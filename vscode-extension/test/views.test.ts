// The Flow preview.

import assert from "node:assert/strict";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { editorSuite } from "./harness/suite";
import { EXTENSION, ROOT } from "./harness/vscode";
import { eventually } from "./harness/wait";
import type { Window } from "./harness/window";

const { sharedTest } = editorSuite();

async function openPreview(w: Window) {
  await w.titleButton("Open Flow Preview").click();
  const picture = w.view.locator("svg.huoban-graph");
  await picture.waitFor();
  return picture;
}

async function showsFlow(w: Window, name: string) {
  await w.view.locator(`main:not(.stale) svg[aria-label="Flow ${name}"]`).waitFor();
}

function stage(w: Window, id: string) {
  return w.view.locator(".part.stage", { hasText: id }).first();
}

sharedTest(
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

sharedTest("the preview pans, zooms and follows the theme", { open: "flow.yaml" }, async (w) => {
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
const named = (id: string) => flow.replace("publish-note", id).replace("draft", id);
const three = ["first", "second", "third"].map(named).join("---\n");

sharedTest(
  "the preview follows its object through edits, renames, restarts and reloads",
  { files: { "three.yaml": three }, open: "three.yaml" },
  async (w) => {
    await w.select("name: second");
    await openPreview(w);
    await stage(w, "second").waitFor();

    await w.select("kind: Flow");
    await w.press("ControlOrMeta+Home");
    for (let lines = named("first").split("\n").length; lines > 0; lines--)
      await w.press("Shift+ArrowDown");
    await w.press("Delete");
    await w.replace("name: second", "name: renamed");
    await showsFlow(w, "renamed");
    await w.press("ControlOrMeta+s");
    await eventually(() => assert.match(w.read("three.yaml"), /renamed/));

    await w.command("Huoban: Restart Server");
    await w.reload();
    await showsFlow(w, "renamed");

    await w.command("View: Focus First Editor Group");
    await w.command("View: Close Editor");
    await eventually(async () => {
      const text = w.read(existsSync(w.path("moved.yaml")) ? "moved.yaml" : "three.yaml");
      rmSync(w.path("three.yaml"), { force: true });
      writeFileSync(w.path("moved.yaml"), text.replace("id: second", "id: moved"));
      await stage(w, "moved").waitFor({ timeout: 3000 });
    });
  },
);

sharedTest("the preview of an untitled Flow goes on after its first save", {}, async (w) => {
  await w.command("File: New Untitled Text File");
  await w.command("Change Language Mode");
  await w.page.locator(".quick-input-widget input").first().fill("yaml");
  await w.pick("YAML");
  const stages = "[{id: one, uses: note-writer}]";
  await w.page.keyboard.insertText(
    `apiVersion: huoban.dev/v1alpha1\nkind: Flow\nmetadata: {name: fresh}\nspec: {stages: ${stages}}`,
  );
  await w.press("Escape");
  await openPreview(w);
  await showsFlow(w, "fresh");

  await w.press("ControlOrMeta+s");
  await w.page.locator(".quick-input-title", { hasText: "Save As" }).waitFor();
  const input = w.page.locator(".quick-input-widget input").first();
  await eventually(async () => assert.match(await input.inputValue(), /\.yaml$/));
  await w.press("Enter");
  await w.counts(w.page.locator(".tab.dirty"), 0);
  await w.replace("fresh", "saved");
  await showsFlow(w, "saved");
});

sharedTest(
  "a Run's preview leads to its bindings, and says what it cannot draw",
  { open: "runs/monday.yaml" },
  async (w) => {
    await openPreview(w);
    await stage(w, "proofread").getByText("Skill/typo-finder").last().click();
    await w.cursorIsAt("monday.yaml", 14);

    const notice = w.view.locator("#notice");
    await w.replace("publish-note", "publish-nose");
    await w.sees(notice, /Did you mean publish-note/);
    await w.replace("publish-nose", "publish-note");
    await stage(w, "draft").click();
    await w.cursorIsAt("flow.yaml", 8);
    await w.replace("stages:", "stagse:");
    await w.sees(notice, /may lack parts.*stagse/);
    const [above, title] = await Promise.all(
      [notice, w.view.locator("text.heading")].map((part) => part.boundingBox()),
    );
    assert.ok(above && title && above.y + above.height <= title.y, "The notice covers the title");
    await w.press("ControlOrMeta+Home");
    await notice.click();
    await w.cursorIsAt("flow.yaml", 7);
  },
);

const small = { from: `${ROOT}/examples/newsroom`, viewport: { width: 1280, height: 720 } };

sharedTest(
  "in half a small window, the preview has text of 11 px and fits across",
  { ...small, open: "runs/harbour-feature.yaml" },
  async (w) => {
    const picture = await openPreview(w);
    const measure = () =>
      picture.evaluate((svg: SVGSVGElement) => {
        const { left, right, width } = svg.getBoundingClientRect();
        const texts = [...svg.querySelectorAll("text")];
        const sizes = texts.map((text) => parseFloat(getComputedStyle(text).fontSize));
        const smallest = (Math.min(...sizes) * width) / svg.width.baseVal.value;
        return { smallest, fits: left >= 0 && right <= innerWidth, panel: innerWidth };
      });
    for (const [width, panel] of [
      [1280, 466],
      [1388, 520],
      [1100, 376],
      [980, 316],
    ] as const) {
      await w.page.setViewportSize({ width, height: 720 });
      await eventually(async () =>
        assert.deepEqual(await measure(), { smallest: 11, fits: true, panel }),
      );
    }
  },
);
