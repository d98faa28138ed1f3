// Live Preflight from the Preflight view, against a server on loopback.

import assert from "node:assert/strict";
import { once } from "node:events";
import * as fs from "node:fs";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { after } from "node:test";
import { editorSuite } from "./harness/suite";
import { EXTENSION } from "./harness/vscode";
import { eventually } from "./harness/wait";

const { editorTest } = editorSuite({});
const waiting: ServerResponse[] = [];
const peer = createServer((_request, response) => waiting.push(response));
after(() => {
  peer.closeAllConnections();
  peer.close();
});

editorTest(
  "the hosts are named first, and asking can be cancelled",
  { open: "runs/monday.yaml" },
  async (w) => {
    await once(peer.listen(0, "127.0.0.1"), "listening");
    const host = `127.0.0.1:${(peer.address() as AddressInfo).port}`;
    const skill = "providers/note-writer.yaml";
    const needed = `{id: notes, type: contextSource, target: {url: "http://${host}/"}, freshness: {maxAgeSeconds: 600}}`;
    const text = fs.readFileSync(`${EXTENSION}/test/project/${skill}`, "utf8");
    fs.writeFileSync(w.path(skill), `${text}  requirements:\n    - ${needed}\n`);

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
