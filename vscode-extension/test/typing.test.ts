// Typing with the editor's default settings: straight through, and by accepting suggestions.
// TYPING_SEEDS=20 types twenty sets of documents in place of one.

import assert from "node:assert/strict";
import { asYaml, NAMED, objects } from "./harness/documents";
import { editorSuite } from "./harness/suite";
import { Dice, Typist } from "./harness/typist";
import type { Workspace } from "./harness/vscode";
import { eventually } from "./harness/wait";
import type { Window } from "./harness/window";

const suite = editorSuite();

const HEAD = "apiVersion: huoban.dev/v1alpha1\n";
const SEEDS = Number(process.env.TYPING_SEEDS ?? 1);

/** A tab shows before its editor takes the keys. */
async function hasFocus(w: Window, name: string): Promise<void> {
  await w.page.locator(`.monaco-editor.focused[data-uri$="/${name}"]`).waitFor();
}

async function open(w: Window, name: string): Promise<void> {
  await w.open(name);
  await hasFocus(w, name);
}

function sharedTest(name: string, workspace: Workspace, use: (w: Window) => Promise<void>): void {
  suite.sharedTest(name, workspace, async (w) => {
    await hasFocus(w, workspace.open ?? "");
    await use(w);
  });
}

function emptyFiles(...names: string[]) {
  return { files: Object.fromEntries(names.map((name) => [name, ""])), open: names[0] };
}

async function skeleton(w: Window, kind: string, note = ""): Promise<void> {
  await w.type(`huoban${kind}`);
  await accept(w, kind, note);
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

/** Types over a tab stop whose list is open, and presses Tab at once. */
async function typeOver(w: Window, value: string): Promise<void> {
  await w.suggestions.first().waitFor();
  await whileServerSleeps(w, async () => {
    await w.type(value);
    await w.press("Tab");
  });
}

/** No answer comes until all the keys are pressed. */
async function whileServerSleeps(w: Window, press: () => Promise<void>): Promise<void> {
  const server = w.servers().at(-1);
  assert.ok(server);
  process.kill(server, "SIGSTOP");
  try {
    await press();
  } finally {
    process.kill(server, "SIGCONT");
  }
}

async function offers(w: Window, ...labels: string[]): Promise<void> {
  await eventually(async () => assert.deepEqual(await w.suggestions.allInnerTexts(), labels));
}

async function saves(w: Window, name: string, expected: string): Promise<void> {
  await w.press("ControlOrMeta+s");
  await eventually(() => assert.equal(w.read(name), expected));
}

for (let seed = 0; seed < SEEDS; seed++) {
  const empty = { files: { "a.yaml": "", "b.json": "", "named.yaml": NAMED }, open: "a.yaml" };
  sharedTest(`objects of every kind are saved as typed, seed ${seed}`, empty, async (w) => {
    const dice = new Dice(seed);
    const typist = new Typist(w, dice);
    const all = objects(dice);
    const yaml = all.map((data) => asYaml(data, dice)).join("\n---\n") + "\n# end";
    await typist.write(yaml, 2);
    await saves(w, "a.yaml", yaml);

    // These have no lists of mappings, from which VS Code's own JSON suggestions would be drawn.
    const kind = dice.pick("Run", "Trust", "Adapter");
    const json = JSON.stringify(
      all.find((data) => data.kind === kind),
      null,
      4,
    );
    await open(w, "b.json");
    await typist.write(json, 4);
    await saves(w, "b.json", json);
  });
}

const FOREIGN = {
  "ci.yaml": "\n\napiVersion: v1\nkind: Flow\n\nspec:\n  mode: dry\n  steps:\n    - uses: note\n#",
  "package.json": '{\n    "r": 1,\n    "spec": {\n        "mode": "dry"\n    }\n}',
};
const foreign = emptyFiles("api.yaml", "r.json", ...Object.keys(FOREIGN));

sharedTest("other products' files and empty files get nothing of ours", foreign, async (w) => {
  const slowly = { delay: 150 };
  await w.page.keyboard.type("\napi", slowly);
  await w.press("Tab");
  await w.page.keyboard.type("pipeline\n", slowly);
  await w.type("p");
  await offers(w, "pipeline");
  await saves(w, "api.yaml", "\napi pipeline\np");
  await open(w, "r.json");
  await w.page.keyboard.type('{\n"r\n', slowly);
  await w.press("ControlOrMeta+s");
  await eventually(() => assert.match(w.read("r.json"), /^\{\s+"r\n[\s"}]*$/));
  for (const [name, text] of Object.entries(FOREIGN)) {
    await open(w, name);
    await new Typist(w, new Dice(0)).write(text, name.endsWith(".json") ? 4 : 2);
    await saves(w, name, text);
  }
});

const BINDINGS = `${HEAD}kind: Run\nspec:\n  flowRef: {name: publish-note}\n  bindings:\n    writer:`;
const REGISTRY = `---\n${HEAD}kind: Registry\nspec:\n  sources:\n  - path: providers/`;
const bindings = { files: { "run.yaml": `${BINDINGS}\n      ` }, open: "run.yaml" };

sharedTest(
  "Enter accepts, but after a valid value only once one has moved",
  bindings,
  async (w) => {
    await w.press("ControlOrMeta+End");
    await w.type("skillRef: writer");
    await offers(w, "note-writer");
    await w.type("\n\nfallback:\n  skillRef: note");
    await offers(w, "note-writer");
    await w.press("Tab");
    await w.press("Enter");
    await w.press("ArrowUp");
    await w.press("ArrowUp");
    await w.cursorIsAt("run.yaml", 8);
    await w.press("ControlOrMeta+End");
    for (let level = 0; level < 3; level++) await w.press("Shift+Tab");
    await w.type("mode: dr");
    await accept(w, "dryRun");
    await w.type("\n");
    await w.press("Shift+Tab");
    await w.type(REGISTRY.replace("  - ", "- "));
    await offers(w, "providers/note-writer.yaml", "providers/typo-finder.yaml");
    await w.press("ArrowDown");
    await w.press("Enter");
    const fallback = "fallback:\n        skillRef: note-writer";
    const run = `${BINDINGS}\n      skillRef: note-writer\n      ${fallback}\n  mode: dryRun\n`;
    await saves(w, "run.yaml", `${run}${REGISTRY}typo-finder.yaml`);
  },
);

const STAGES = `${HEAD}kind: Flow\nspec:\n  stages:\n    - uses: `;
const late = { files: { "late.yaml": STAGES, "named.yaml": NAMED }, open: "late.yaml" };

sharedTest("a name that resolves stays, however late the answer", late, async (w) => {
  await w.press("ControlOrMeta+End");
  // What is typed before the list shows, how many letters are taken back, and the rest.
  const cases = [
    ["w", 0, "riter"],
    ["writer-", 0, "2"],
    ["writer-", 1, ""],
    ["writr", 1, "er"],
    ["nw", 1, "ote"],
  ] as const;
  let expected = STAGES;
  for (const [start, slips, rest] of cases) {
    await w.type(start);
    await w.suggestions.first().waitFor();
    await whileServerSleeps(w, async () => {
      for (let slip = 0; slip < slips; slip++) await w.press("Backspace");
      await w.type(`${rest}\n`);
      await w.type("- uses: ");
    });
    expected += `${start.slice(0, start.length - slips)}${rest}\n    - uses: `;
    await saves(w, "late.yaml", expected);
  }
});

suite.editorTest("a first Flow is written in an empty folder", { from: null }, async (w) => {
  await w.logs(/No Huoban file found/);
  await w.command("File: New File");
  await w.page.locator(".explorer-item input").fill("flow.yaml");
  await w.press("Enter");
  await hasFocus(w, "flow.yaml");
  await w.type("huoba");
  assert.doesNotMatch(w.log(), /Starting/);
  await w.type("n");
  await accept(w, "Flow");
  await w.hasErrors(4);
  for (const value of ["my-flow", "初稿", "example.com/drafting"]) {
    await w.type(value);
    await w.press("Tab");
  }
  await w.type("writer\no");
  await accept(w, "outputs");
  await accept(w, "name");
  await w.type("article\na");
  await accept(w, "artifactType");
  await w.suggest();
  await w.type("markd");
  await offers(w, "markdown");
  await accept(w, "markdown");
  await w.type("\nst");
  await accept(w, "- stage");
  await w.type("review");
  await w.press("Tab");
  await w.type("example.com/reviewing");
  await w.press("Tab");
  // A new role that is the start of an old one.
  await w.sees(w.suggestions, /^writer$/);
  await whileServerSleeps(w, () => w.type("write\n"));
  await w.type("i");
  await accept(w, "inputs", "spec.stages");
  await accept(w, "name");
  await w.type("text\nf");
  await accept(w, "from");
  await accept(w, "stageOutput");
  await accept(w, "stage");
  await accept(w, "初稿");
  await w.type("\no");
  await accept(w, "output");
  await accept(w, "article");
  await w.type("\n\nch");
  await accept(w, "checkpoints");
  await accept(w, "type");
  await w.type("humanApproval");
  await w.type("\nr");
  await accept(w, "required");
  await w.type("true");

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

sharedTest("an Adapter's path is chosen once, for both places", emptyFiles("a.yaml"), async (w) => {
  await skeleton(w, "Adapter", "skillMd");
  await w.type("wrapped");
  await w.press("Tab");
  // Tab over a value that is right already moves on, though its list is open.
  await w.sees(w.suggestions, /^claudeSkill$/);
  await w.press("Tab");
  await accept(w, "providers/");
  await accept(w, "providers/note-writer.yaml");
  await w.press("Tab");
  await w.counts(w.suggestions, 2);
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

sharedTest("Tab leaves a new capability as it is", emptyFiles("s.yaml"), async (w) => {
  await skeleton(w, "Skill");
  await w.type("s");
  await w.press("Tab");
  await w.sees(w.suggestions, /^example.dev\/writing$/);
  await w.page.keyboard.type("example.dev/writ", { delay: 100 });
  await w.press("Tab");
  await accept(w, "readFile");
  await w.sees(w.editor, /- example.dev\/writ\s+sideEffects:\s+declared: \[readFile\]/);
});

sharedTest("Find keeps the keyboard in a skeleton", emptyFiles("f.yaml"), async (w) => {
  await skeleton(w, "Flow");
  await w.hasErrors(4);
  await w.press("ControlOrMeta+f");
  const count = w.editor.locator(".find-widget .matchesCount");
  await w.editor.locator(".find-widget.visible .find-part textarea").fill("todo-fill-in");
  for (const number of [1, 2, 3, 4, 1, 2, 3, 4]) {
    await w.sees(count, new RegExp(`^${number} of 4`));
    await w.page.keyboard.press("Enter", { delay: 200 });
  }
  await w.sees(count, /^1 of 4/);
  await w.counts(w.suggestions, 0);
});

sharedTest("a Run follows its Flow", emptyFiles("run.yaml"), async (w) => {
  await w.suggest();
  await accept(w, "Run", "publish-note");
  await w.hasErrors(1);
  await w.type("tuesday");
  await w.press("Tab");
  await typeOver(w, "explain");
  await w.sees(w.editor, /mode: explain\s+bindings:.*skillRef: note-writer/s);
  await w.sees(w.statusItem("status.editor.selection"), /Ln 1\d,/);
  await w.hasErrors(0);
});

sharedTest("JSON is filled in from one tab stop to the next", emptyFiles("t.json"), async (w) => {
  await skeleton(w, "Trust");
  await w.type("notes");
  await w.press("Tab");
  await accept(w, "Skill");
  await w.press("Tab");
  await typeOver(w, "note-writer");
  await accept(w, "git");
  await w.press("Tab");
  await accept(w, "reviewed");
  await w.press("End");
  await w.type("\ns");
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

const unfilled = {
  files: {
    "run.yaml": `${HEAD.trim()}\r\nkind: Run\r\nmetadata: {name: a}\r\nspec:\r\n  flowRef: {name: todo-fill-in}`,
  },
  open: "run.yaml",
};

sharedTest("a click on a placeholder opens its list", unfilled, async (w) => {
  await w.counts(w.errors, 1);
  await w.editor.locator(".view-lines").getByText("todo-fill-in").click();
  await accept(w, "publish-note");
  await w.press("End");
  await w.type("\nb");
  await accept(w, "bindings");
  for (const [role, skill] of Object.entries({ writer: "note-writer", reader: "typo-finder" })) {
    for (const label of [role, "skillRef", skill]) await accept(w, label);
    if (role === "writer") await w.type("\nr");
  }
  await w.hasErrors(0);
});
