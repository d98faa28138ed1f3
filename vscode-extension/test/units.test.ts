// The parts that need no editor, and the manifest's agreement with the translations and the manual.

import assert from "node:assert/strict";
import * as fs from "node:fs";
import { homedir } from "node:os";
import * as path from "node:path";
import { test } from "node:test";
import bundle from "../l10n/bundle.l10n.zh-cn.json";
import manifest from "../package.json";
import english from "../package.nls.json";
import chinese from "../package.nls.zh-cn.json";
import { render } from "../src/markdown";
import { chooseProgram, type Surroundings } from "../src/program";
import { holdsKind, looksLikeHuoban, roughText } from "../src/sniff";
import { EXTENSION, ROOT } from "./harness/vscode";

function captures(text: string, pattern: RegExp): string[] {
  return [...new Set([...text.matchAll(pattern)].map((match) => match[1] ?? ""))].sort();
}

test("Huoban files are told from others", () => {
  for (const text of [
    "apiVersion: huoban.dev/v1alpha1",
    "apiVersion: &v 'huoban.dev/v1alpha1'",
    "apiVersion：huoban.dev/v1alpha1",
    '{"apiVersion":"huoban.dev/v1alpha1"}',
    '{"occurredAt": "", "runRef": {}}',
    roughText(Buffer.from("\ufeffapiVersion: huoban.dev/v1alpha1", "utf16le")),
  ]) {
    assert.ok(looksLikeHuoban("/a.yaml", text), text);
  }
  assert.ok(looksLikeHuoban("/a.lifecycle-event.json", "{}"));
  for (const text of ["apiVersion: v1\nsee: https://huoban.dev/", "occurredAt: now"]) {
    assert.ok(!looksLikeHuoban("/a.yaml", text), text);
  }
  assert.ok(holdsKind('{"apiVersion": "huoban.dev/v1alpha1", "kind": "Run"}', "Run"));
  assert.ok(!holdsKind("apiVersion: other.example/v1\nkind: Flow", "Flow"));
});

test("the setting may be absolute, in the home folder, or in a trusted workspace", () => {
  const choose = (around: Partial<Surroundings>) =>
    chooseProgram({
      setting: "",
      extensionPath: "/none",
      trustedFolder: undefined,
      searchPath: "",
      ...around,
    }).path;
  assert.equal(choose({ setting: "/opt/lsp" }), "/opt/lsp");
  assert.equal(choose({ setting: "~/lsp" }), `${homedir()}/lsp`);
  for (const setting of ["bin/lsp", "./bin/lsp", "${workspaceFolder}/bin/lsp"]) {
    assert.equal(choose({ setting, trustedFolder: "/w" }), "/w/bin/lsp");
    assert.equal(choose({ setting }), undefined);
  }
  assert.equal(choose({ setting: "editors.mk", searchPath: EXTENSION }), `${EXTENSION}/editors.mk`);
  const relative = path.relative(".", EXTENSION) || ".";
  assert.equal(choose({ setting: "editors.mk", searchPath: relative }), undefined);
});

test("Markdown can link to documents and do nothing else", () => {
  const { html, links } = render(
    "[a](file:///a%20b.yaml#L3) [b](command:x) [c](https://a.example) ![d](e.png) <script>",
  );
  assert.deepEqual(links, ["file:///a%20b.yaml#L3"]);
  assert.doesNotMatch(html, /href|<img|<script/);
});

test("a status in a table gets its colour", () => {
  assert.match(render("| a |\n|--:|\n| ✗ False |").html, /<td class="false">/);
});

test("every title and setting has English and Chinese", () => {
  const keys = captures(JSON.stringify(manifest), /"%([\w.]+)%"/g);
  assert.deepEqual(Object.keys(english).sort(), keys);
  assert.deepEqual(Object.keys(chinese).sort(), keys);
  for (const { title } of manifest.contributes.commands) assert.match(title, /^%/);
});

test("every message has Chinese with the same placeholders", () => {
  const folder = path.join(EXTENSION, "src");
  const files = fs.readdirSync(folder).filter((name) => name.endsWith(".ts"));
  const source = files.map((name) => fs.readFileSync(path.join(folder, name), "utf8")).join("");
  assert.deepEqual(Object.keys(bundle).sort(), captures(source, /l10n\.t\(\s*"([^"]+)"/g));
  for (const [message, translation] of Object.entries(bundle)) {
    assert.match(translation, /\p{Script=Han}/u);
    assert.deepEqual(captures(translation, /\{(\d)\}/g), captures(message, /\{(\d)\}/g));
  }
});

test("the manual lists exactly the commands and settings", () => {
  const manual = fs.readFileSync(path.join(ROOT, "docs/editors.md"), "utf8");
  const titles = Object.entries(english).filter(([key]) => key.startsWith("command."));
  assert.deepEqual(captures(manual, /^\| Huoban: (.+?) \|/gm), titles.map(([, t]) => t).sort());
  const settings = Object.keys(manifest.contributes.configuration.properties).sort();
  assert.deepEqual(captures(manual, /^\| `(huoban\.[\w.]+)` \|/gm), settings);
});
