// Import from the Explorer, the palette and a quick fix, and moving what was imported.

import assert from "node:assert/strict";
import * as fs from "node:fs";
import { editorSuite } from "./harness/suite";
import { eventually } from "./harness/wait";
import type { Window } from "./harness/window";

const { sharedTest } = editorSuite();

const files = {
  "library/tidy/SKILL.md": "---\nname: tidy\nallowed-tools: Read\n---\nTidy up.\n",
  "library/AGENTS.md": "## Style\n\nBe brief.\n",
};
const MADE = ["adapters/tidy.yaml", "trust/tidy-trust.yaml", "profiles/agents-profile.yaml"];

function inExplorer(w: Window, name: string) {
  return w.page.locator(".explorer-folders-view .label-name", { hasText: name }).first();
}

/** The rows move while new files appear, so a click may select another. */
async function renameInExplorer(w: Window, name: string, newName: string): Promise<void> {
  const input = w.page.locator(".explorer-folders-view input");
  await eventually(async () => {
    await w.press("Escape");
    await inExplorer(w, name).click({ timeout: 3000 });
    await w.press("F2");
    assert.equal(await input.inputValue({ timeout: 3000 }), name);
    await input.fill(newName, { timeout: 3000 });
  });
  await w.press("Enter");
}

async function hasFiles(w: Window, expected: string[]): Promise<void> {
  await eventually(() => {
    const found = MADE.filter((name) => fs.existsSync(w.path(name)));
    assert.deepEqual(found, expected);
  });
}

sharedTest("a folder in the Explorer is imported, and undone", { from: null, files }, async (w) => {
  const item = w.page.getByRole("menuitem", { name: "Import into Huoban" });
  await eventually(async () => {
    await w.press("Escape");
    await inExplorer(w, "library").click({ button: "right" });
    await item.hover({ timeout: 3000 });
  });
  await w.press("Enter");
  await hasFiles(w, MADE);
  await w.sees(w.editor, /kind: Profile/);
  await w.sees(w.status, /3 objects/);

  await w.press("ControlOrMeta+z");
  await hasFiles(w, []);
});

sharedTest("the palette imports a skill, whose paths follow it", { files }, async (w) => {
  await w.command("Import into Huoban");
  await w.pick("library/tidy/SKILL.md");
  await w.sees(w.editor, /path: library\/tidy\/SKILL\.md/);

  await inExplorer(w, "tidy.yaml").waitFor();
  await inExplorer(w, "trust").waitFor();
  await renameInExplorer(w, "library", "shelf");
  await w.page.getByRole("button", { name: "OK" }).click();
  await w.sees(w.editor, /path: shelf\/tidy\/SKILL\.md/);
  await w.open("trust/tidy-trust.yaml");
  await w.sees(w.editor, /kind: Trust.*path: shelf\/tidy\/SKILL\.md/s);
  await w.sees(w.statusItem("status.problems"), /^\s*0\s+0\s*$/);
});

const flow = `apiVersion: huoban.dev/v1alpha1
kind: Flow
metadata: {name: chores}
spec:
  stages:
    - {id: one, requires: {capability: example.com/tidying, role: helper}}
`;

sharedTest(
  "a capability that nothing provides offers an import",
  { from: null, files: { ...files, "flow.yaml": flow }, open: "flow.yaml" },
  async (w) => {
    await w.ready();
    await w.select("tidying");
    await w.codeAction("Import a skill that provides");
    await w.pick("library/tidy/SKILL.md");
    await w.sees(w.editor, /- example\.com\/tidying/);
    await hasFiles(w, MADE.slice(0, 2));
  },
);

sharedTest(
  "a move leaves settings with unsaved changes alone",
  {
    from: null,
    files: { ...files, "huoban-lsp.toml": 'registry-paths = ["library"]\n' },
    open: "huoban-lsp.toml",
  },
  async (w) => {
    await w.ready();
    await w.select("registry-paths");
    await w.press("Home");
    await w.page.keyboard.insertText("# a note\n");
    await renameInExplorer(w, "library", "shelf");
    await w.sees(w.page.locator(".notification-toast"), /unsaved changes/);
    await inExplorer(w, "shelf").waitFor();
    await w.sees(w.editor, /# a note\s*registry-paths = \["library"\]/);
  },
);
