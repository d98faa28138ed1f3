// Starting the server, choosing its program, and what happens when it fails.

import assert from "node:assert/strict";
import * as fs from "node:fs";
import { test } from "node:test";
import { editorSuite } from "./harness/suite";
import { write } from "./harness/vscode";
import { eventually } from "./harness/wait";

const { vscode, editorTest } = editorSuite();

function naming(program: string): Record<string, string> {
  return { ".vscode/settings.json": JSON.stringify({ "huoban.server.path": program }) };
}

editorTest("the bundle starts with no Python, and Restart replaces it", {}, async (w) => {
  await w.sees(w.status, /Huoban: 4 objects/);
  assert.match(w.log(), /Starting the server from the bundle/);
  if (process.platform === "linux") {
    const variables = fs.readFileSync(`/proc/${w.servers().join()}/environ`, "utf8").split("\0");
    const folders =
      variables
        .find((v) => v.startsWith("PATH="))
        ?.slice(5)
        .split(":") ?? [];
    assert.ok(folders.includes(vscode.bin));
    assert.ok(!folders.some((folder) => fs.existsSync(`${folder}/python3`)));
  }

  await w.command("Huoban: Restart Server");
  await w.logs(/The server ended with 0/);
  await eventually(() => assert.equal(w.servers().length, 2));
  await w.ready();
  await w.hasMessages();

  await w.status.click();
  await w.sees(w.page.locator(".output-view"), /Starting the server/);
});

editorTest("a killed server comes back, until it keeps dying", { open: "flow.yaml" }, async (w) => {
  async function kill(nth: number): Promise<void> {
    const pid = await eventually(() => w.servers()[nth] ?? assert.fail("No new server"));
    await w.logs(new RegExp(`process ${pid}\\b.*Ready`, "s"));
    process.kill(pid, "SIGKILL");
  }

  await w.replace("stage.succeeded", "stage.succeded");
  await w.hasErrors(1);
  await kill(0);
  await eventually(() => assert.equal(w.servers().length, 2));
  await w.ready();
  // The new server has the unsaved text, and the old one's finding is gone.
  await w.replace("role: writer", "roll: writer");
  await w.counts(w.errors, 2);
  await w.hasErrors(2);
  await w.hasMessages();

  for (const nth of [1, 2, 3, 4]) await kill(nth);
  await w.sees(w.status, /stopped/);
  await w.hasMessages(/keeps stopping/);
  await w.command("Huoban: Restart Server");
  await w.ready();
  await w.hasErrors(2);
});

for (const [fault, files] of Object.entries({
  "is missing": naming("./no-such-program"),
  "ends at once": { ...naming("./broken"), broken: "#!/bin/sh\necho 'No pygls' >&2\nexit 1\n" },
})) {
  editorTest(`a program that ${fault} gives one message`, { files }, async (w) => {
    await w.sees(w.status, /stopped/);
    if ("broken" in files) await w.logs(/No pygls/);
    await w.hasMessages(/could not start from .*huoban\.server\.path/);

    await w.command("Preferences: Open Workspace Settings (JSON)");
    await w.sees(w.editor, /huoban\.server\.path/);
    await w.press("ControlOrMeta+a");
    await w.type("{}");
    await w.press("ControlOrMeta+s");
    await w.ready();
  });
}

test("the setting wins over the bundle", async () => {
  const files = { ...naming("tools/lsp"), "tools/lsp": wrapper(vscode.bundle) };
  await vscode.inWindow({ files }, async (w) => {
    await w.ready();
    assert.match(w.log(), /from the setting: .*tools\/lsp/);
  });
});

test("without a bundle, the server comes from PATH", async (t) => {
  const moved = `${vscode.home}/moved`;
  fs.renameSync(vscode.bundle, moved);
  t.after(() => fs.renameSync(moved, vscode.bundle));
  await vscode.inWindow({}, async (w) => {
    await w.hasMessages(/No working huoban-lsp was found on PATH/);
    write(`${vscode.bin}/huoban-lsp`, wrapper(moved));
    await w.status.click();
    await w.ready();
    assert.match(w.log(), /from the PATH/);
  });
});

function wrapper(folder: string): string {
  return `#!/bin/sh\nexec '${folder}/huoban-lsp' "$@"\n`;
}
