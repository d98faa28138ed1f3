// The parts that need no editor, and the manifest's agreement with the translations and the manual.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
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
import { commandLine, shellNamed } from "../src/shell";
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

test("a link to an action is a button, and a status gets its colour", () => {
  const { html, links } = render(
    "### ✗ Maybe\n\n## Group\n\n### No\n\n[Lock](action:2) [x](action:workbench.quit)",
    ["Unknown", "False"],
  );
  assert.match(html, /<h3 class="unknown">.*<h2>.*<h3 class="false">/s);
  assert.deepEqual(captures(html, /data-action="(.*?)"/g), ["2"]);
  assert.deepEqual(links, []);
});

test("any word reaches a program as it is, through a real shell", () => {
  const words = [
    "a b",
    "o'clock",
    "$(echo x)",
    "`echo x`",
    "a;b|c&d",
    "\\",
    "\\'",
    "!!",
    "‘’",
    "活 *",
  ];
  const print = [process.execPath, "-p", "JSON.stringify([process.cwd(), process.argv.slice(1)])"];
  const line = commandLine(EXTENSION, [...print, ...words], "posix", false) ?? "";
  const output = execFileSync("sh", ["-c", line], { encoding: "utf8" });
  assert.deepEqual(JSON.parse(output), [fs.realpathSync(EXTENSION), words]);
});

test("a word that a terminal or a Windows shell would act on is not typed", () => {
  for (const word of ["a\nb", "a\x03", "a\tb"]) {
    assert.equal(commandLine("/w", [word], "posix", false), undefined);
  }
  for (const word of ["%PATH%", "$x", 'a"b', "a`b", "a”b"]) {
    assert.equal(commandLine("C:\\w", [word], "cmd", true), undefined);
  }
  assert.deepEqual(
    commandLine("C:\\a&b\\", ["C:\\lsp.exe", "preflight"], "powershell", true),
    'Set-Location -LiteralPath "C:/a&b/"; if ($?) { & "C:/lsp.exe" preflight }',
  );
  assert.deepEqual(["/bin/zsh", "Git Bash", "C:\\pwsh.EXE", "cmd", "vim", "ssh"].map(shellNamed), [
    ...["posix", "posix", "powershell", "cmd"],
    ...[undefined, undefined],
  ]);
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
