// Beside Red Hat's YAML extension, played by a stand-in for its API.

import assert from "node:assert/strict";
import { editorSuite } from "./harness/suite";

const { editorTest } = editorSuite({ beside: "redhat-stand-in" });

const workspace = { files: { "other/flow.yaml": "tasks: []\n" }, open: "flow.yaml" };

editorTest("only other products' files get their schemas", workspace, async (w) => {
  const verdict = w.statusItem("redhat.vscode-yaml.checked");
  await w.ready();
  await w.sees(verdict, /^\s*flow\.yaml: none/);
  await w.hasErrors(0);

  await w.replace("bestEffort", "best");
  assert.deepEqual(await w.suggest(), ["bestEffort"]);
  await w.press("Enter");

  await w.open("other/flow.yaml");
  await w.sees(verdict, /other\/flow\.yaml: foreign/);
  await w.hasErrors(1);
});
