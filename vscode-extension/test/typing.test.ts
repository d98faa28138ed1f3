// Writing from nothing, key by key, with the editor's default settings and no Ctrl+Space.

import assert from "node:assert/strict";
import { editorSuite } from "./harness/suite";
import { eventually } from "./harness/wait";
import type { Window } from "./harness/window";

const { editorTest } = editorSuite();

const HEAD = "apiVersion: huoban.dev/v1alpha1\n";
/** A fast typist, at whose pace lists open in the middle of words. */
const KEY_BY_KEY = { delay: 60 };

function emptyFile(name: string, from?: null) {
  return { from, files: { [name]: "" }, open: name };
}

/** Waits for a list that holds the label, and goes down to it. */
async function accept(w: Window, label: string, note = ""): Promise<void> {
  const row = w.page.locator(".suggest-widget.visible .monaco-list-row.focused");
  await eventually(async () => {
    const texts = await row.locator(".label-name, .details-label").allInnerTexts();
    if (texts[0] === label && texts.join(" ").includes(note)) return;
    if (texts.length > 0) await w.press("ArrowDown");
    assert.fail(`No ${label} in ${JSON.stringify(await w.suggestions.allInnerTexts())}`);
  });
  await w.press("Enter");
}

/** Types a value out while its list is open, and waits for that list to go. */
async function typeOut(w: Window, value: string): Promise<void> {
  await w.suggestions.first().waitFor();
  await w.type(value);
  await w.counts(w.suggestions, 0);
}

async function offers(w: Window, ...labels: string[]): Promise<void> {
  await eventually(async () => assert.deepEqual(await w.suggestions.allInnerTexts(), labels));
}

async function saves(w: Window, name: string, expected: string): Promise<void> {
  await w.press("ControlOrMeta+s");
  await eventually(() => assert.equal(w.read(name), expected));
}

editorTest("a first Flow is written in an empty folder", { from: null }, async (w) => {
  await w.logs(/No Huoban file found/);
  assert.doesNotMatch(w.log(), /Starting/);
  await w.command("File: New File");
  await w.page.locator(".explorer-item input").fill("flow.yaml");
  await w.press("Enter");

  await accept(w, "Flow");
  await w.hasErrors(4);
  for (const value of ["my-flow", "初稿", "example.com/drafting"]) {
    await w.type(value);
    await w.press("Tab");
  }
  await w.type("writer\n");
  await accept(w, "outputs");
  await accept(w, "name");
  await w.type("article\n");
  await accept(w, "artifactType");
  await accept(w, "markdown");
  await w.press("Enter");
  await accept(w, "- stage");
  await w.type("review");
  await w.press("Tab");
  await w.type("example.com/reviewing");
  await w.press("Tab");
  // A new role that is the start of an old one.
  await w.sees(w.suggestions, /^writer$/);
  await w.type("write");
  await offers(w, "write", "writer");
  await accept(w, "write");
  await accept(w, "inputs", "spec.stages");
  await accept(w, "name");
  await w.type("text\n");
  await accept(w, "from");
  await accept(w, "stageOutput");
  await accept(w, "stage");
  await accept(w, "初稿");
  await w.press("Enter");
  await accept(w, "output");
  await accept(w, "article");
  await w.press("Enter");
  await accept(w, "(blank line)");
  await w.type("ch");
  await accept(w, "checkpoints");
  await accept(w, "type");
  await typeOut(w, "humanApproval");
  await w.press("Enter");
  await accept(w, "required");
  await typeOut(w, "true");

  await saves(
    w,
    "flow.yaml",
    `${HEAD}kind: Flow
metadata:
  name: my-flow
spec:
  stages:
    - id: 初稿
      requires:
        capability: example.com/drafting
        role: writer
      outputs:
        - name: article
          artifactType: markdown
    - id: review
      requires:
        capability: example.com/reviewing
        role: write
      inputs:
        - name: text
          from:
            stageOutput:
              stage: 初稿
              output: article

  checkpoints:
    - type: humanApproval
      required: true`,
  );
  await w.hasErrors(0);
});

editorTest("Enter after a name keeps the name", emptyFile("a.yaml", null), async (w) => {
  await w.type("api");
  await accept(w, "apiVersion");
  await w.press("Enter");
  await accept(w, "kind");
  await accept(w, "Flow");
  await w.press("Enter");
  await accept(w, "metadata");
  await accept(w, "name");
  await w.type("my-flow");
  await w.sees(w.status, /1 object/);
  await w.press("Enter");
  await accept(w, "spec");
  await w.sees(w.suggestions, /^stages$/);
  await w.press("Escape");
  await saves(w, "a.yaml", `${HEAD}kind: Flow\nmetadata:\n  name: my-flow\nspec:\n  `);
});

editorTest("an Adapter's path is chosen once, for both places", emptyFile("a.yaml"), async (w) => {
  await accept(w, "Adapter", "skillMd");
  await w.type("wrapped");
  await w.press("Tab");
  // Tab over a value that is right already moves on, though its list is open.
  await w.sees(w.suggestions, /^claudeSkill$/);
  await w.press("Tab");
  await accept(w, "providers/");
  await accept(w, "providers/note-writer.yaml");
  await w.press("Tab");
  await w.suggestions.first().waitFor();
  await w.type("writ");
  await offers(w, "example.dev/writing");
  await accept(w, "example.dev/writing");
  await w.press("Tab");
  await accept(w, "readFile");
  await w.sees(w.editor, /capabilities:\s+- example.dev\/writing/);
  await w.sees(w.editor, /declared: \[readFile\]/);
  await w.counts(w.editor.locator(".view-line", { hasText: "providers/note-writer.yaml" }), 2);
  await w.hasErrors(0);
});

editorTest("a Run follows its Flow", emptyFile("run.yaml"), async (w) => {
  await accept(w, "Run", "publish-note");
  await w.hasErrors(1);
  await w.type("tuesday");
  await w.press("Tab");
  await typeOut(w, "explain");
  await w.press("Tab");
  await w.sees(w.editor, /mode: explain\s+bindings:.*skillRef: note-writer/s);
  await w.sees(w.statusItem("status.editor.selection"), /Ln 1\d,/);
  await w.hasErrors(0);
});

editorTest("JSON is filled in from one tab stop to the next", emptyFile("t.json"), async (w) => {
  await w.type("Tr");
  await accept(w, "Trust");
  await w.type("notes");
  await w.press("Tab");
  await accept(w, "Skill");
  await w.press("Tab");
  await typeOut(w, "note-writer");
  await w.press("Tab");
  await accept(w, "git");
  await w.press("Tab");
  await accept(w, "reviewed");
  await w.press("End");
  await w.press("Enter");
  await accept(w, "sandbox");
  await accept(w, "network");
  await accept(w, "deny");
  await w.press("ControlOrMeta+s");
  await eventually(() =>
    assert.deepEqual((JSON.parse(w.read("t.json")) as { spec: unknown }).spec, {
      subjectRef: { kind: "Skill", name: "note-writer" },
      source: { type: "git" },
      level: "reviewed",
      sandbox: { network: "deny" },
    }),
  );
  await w.hasErrors(0);
});

editorTest("an object that is typed out stays as typed", emptyFile("a.yaml"), async (w) => {
  await w.ready();
  // Most of these values start another that is offered, or have the letters of one.
  await w.page.keyboard.type(`${HEAD}kind: Flow\nmetadata:\n`, KEY_BY_KEY);
  await w.sees(w.suggestions, /indent/);
  await w.press("Tab");
  await w.page.keyboard.type("name: my-flow\n", KEY_BY_KEY);
  await w.press("Backspace");
  await w.page.keyboard.type(
    "spec:\n  inputs:\n  - name: object\n  type: object\nrequired: true\ndescription: Flow input\nstag",
    KEY_BY_KEY,
  );
  await accept(w, "stages");
  await w.page.keyboard.type(
    "uses: note-writer\n  id: uses\noutputs:\n  - name: out\n  artifactType: report\n# the end",
    KEY_BY_KEY,
  );
  await saves(
    w,
    "a.yaml",
    `${HEAD}kind: Flow
metadata:
  name: my-flow
spec:
  inputs:
    - name: object
      type: object
      required: true
      description: Flow input
  stages:
    - uses: note-writer
      id: uses
      outputs:
        - name: out
          artifactType: report
          # the end`,
  );
});

const unfilled = {
  files: {
    "run.yaml": `${HEAD.trim()}\r\nkind: Run\r\nmetadata: {name: a}\r\nspec:\r\n  flowRef: {name: todo-fill-in}`,
  },
  open: "run.yaml",
};

editorTest("a click on a placeholder opens its list", unfilled, async (w) => {
  await w.counts(w.errors, 1);
  await w.editor.getByText("todo-fill-in").click();
  await accept(w, "publish-note");
  await w.press("End");
  await w.press("Enter");
  await accept(w, "bindings");
  for (const [role, skill] of Object.entries({ writer: "note-writer", reader: "typo-finder" })) {
    for (const label of [role, "skillRef", skill]) await accept(w, label);
    await w.press("Enter");
  }
  await w.hasErrors(0);
});

const foreign = { files: { "ci.yaml": "pipeline: one\n" }, open: "ci.yaml" };

editorTest("another product's file keeps its word suggestions", foreign, async (w) => {
  await w.ready();
  await w.press("ControlOrMeta+End");
  await w.type("p");
  await offers(w, "pipeline");
});
