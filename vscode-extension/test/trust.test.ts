// An untrusted workspace cannot choose the program.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { editorSuite } from "./harness/suite";

// The user's own relative path must not reach into the workspace either.
const settings = { "huoban.server.path": "./by-user" };
const { editorTest } = editorSuite({ untrusted: true, settings });

const script = '#!/bin/sh\n: > "$0.ran"\n';
const files = {
  ".vscode/settings.json": JSON.stringify({ "huoban.server.path": "by-workspace/lsp" }),
  "by-workspace/lsp": script,
  "by-user": script,
};

editorTest("the workspace's program runs only once it is trusted", { files }, async (w) => {
  await w.ready();
  assert.match(w.log(), /from the bundle/);
  assert.doesNotMatch(w.log(), /from the setting/);

  await w.command("Workspaces: Manage Workspace Trust");
  await w.page
    .getByRole("button", { name: /^Trust(,|$)/ })
    .first()
    .click();
  await w.logs(/from the setting: .*by-workspace/);
  await w.sees(w.status, /stopped/);
  assert.ok(existsSync(w.path("by-workspace/lsp.ran")));
  assert.ok(!existsSync(w.path("by-user.ran")));
});
