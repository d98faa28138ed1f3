// A project without Huoban files must not notice the extension.

import assert from "node:assert/strict";
import { editorSuite } from "./harness/suite";

const { editorTest } = editorSuite();

const foreign = {
  from: null,
  files: {
    "flow.yaml": "apiVersion: apps/v1\nkind: Flow\nspec: [half typed\n",
    "package.json": '{"homepage": "https://huoban.dev/"}\n',
    "empty.yaml": "",
  },
  open: "flow.yaml",
};

editorTest("nothing starts or shows until a Huoban file is typed", foreign, async (w) => {
  await w.logs(/No Huoban file found/);
  await w.open("empty.yaml");
  await w.open("flow.yaml");
  await w.replace("half typed", "still not ours");
  await w.sees(w.editor, /still not ours/);
  assert.doesNotMatch(w.log(), /Starting/);
  await w.hasMessages();
  for (const ours of [w.status, w.errors, w.titleButton("Open Flow Preview")]) {
    assert.equal(await ours.count(), 0);
  }

  await w.replace("apps/v1", "huoban.dev/v1alpha1");
  await w.ready();
  await w.errors.first().waitFor();
});

editorTest("New Object starts the server and fills a new file", { from: null }, async (w) => {
  await w.logs(/No Huoban file found/);
  await w.command("Huoban: New Run");
  await w.hasMessages(/A Run needs a Flow/);
  await w.newObject("Skill", "baker");
  await w.sees(w.editor, /kind: Skill/);
  await w.hover("Skill", /活字/);
});
