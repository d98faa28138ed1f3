// Packs the extension and a frozen server for this platform into dist/.
// Usage: node scripts/package.mjs PYTHON, where PYTHON has the project and PyInstaller.
// Without PYTHON, the package holds no server and stays in build/vsix/.

import { execFileSync } from "node:child_process";
import console from "node:console";
import * as fs from "node:fs";
import * as path from "node:path";
import process from "node:process";
import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";

const MAX_BYTES = 40_000_000;
const SHIPPED = [
  ...["package.json", "package.nls.json", "package.nls.zh-cn.json", "README.md"],
  ...["l10n", "media/icon.png", "media/view.css"],
];
// Optional imports of our dependencies, which the development environment happens to satisfy.
const EXCLUDED = ["babel", "hypothesis", "mypy", "pygments", "pytest", "setuptools", "tkinter"];

const extension = path.dirname(import.meta.dirname);
const root = path.dirname(extension);
const work = path.join(root, "build", "vsix");
const stage = path.join(work, "extension");
const manifest = JSON.parse(fs.readFileSync(path.join(extension, "package.json"), "utf8"));

async function bundle() {
  const common = { absWorkingDir: extension, outdir: path.join(stage, "out"), bundle: true };
  await build({ ...common, entryPoints: ["src/webview/preview.ts", "src/webview/preflight.ts"] });
  const { metafile } = await build({
    ...common,
    entryPoints: ["src/extension.ts"],
    platform: "node",
    target: "node20",
    external: ["vscode"],
    minify: true,
    metafile: true,
  });
  copyLicences(Object.keys(metafile.inputs));
}

function copyLicences(inputs) {
  const folders = inputs.flatMap(
    (input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? [],
  );
  const notices = [...new Set(folders)].sort().flatMap((folder) =>
    fs
      .readdirSync(path.join(extension, folder))
      .filter((name) => /^licen[cs]e/i.test(name))
      .map((name) => `${folder}\n\n${fs.readFileSync(path.join(extension, folder, name), "utf8")}`),
  );
  fs.writeFileSync(path.join(stage, "THIRD-PARTY.txt"), notices.join("\n\n"));
}

/** A one-folder build: a one-file build would unpack itself at every start. */
function freeze(python) {
  const source = path.join(root, "huoban_lsp");
  const catalogues = fs
    .readdirSync(source, { recursive: true })
    .filter((file) => file.endsWith(".mo"));
  const data = [
    [path.join(root, "schemas"), "huoban_lsp/schemas"],
    [path.join(source, "guide"), "huoban_lsp/guide"],
    ...catalogues.map((file) => [
      path.join(source, file),
      path.join("huoban_lsp", path.dirname(file)),
    ]),
  ];
  const options = [
    ...["--name", "huoban-lsp", "--onedir", "--noconfirm", "--noupx", "--log-level", "WARN"],
    ...["--distpath", "frozen", "--workpath", "pyinstaller", "--paths", root],
    // Debugging symbols would take the package over its limit. On macOS, stripping voids signatures.
    ...(process.platform === "linux" ? ["--strip"] : []),
    // The metadata holds the libraries' licences.
    ...["--recursive-copy-metadata", "huoban-lsp", "--hidden-import", "_ruamel_yaml"],
    ...["huoban_lsp", "attrs", "ruamel.yaml"].flatMap((name) => ["--collect-submodules", name]),
    ...["--collect-all", "anyascii"],
    ...EXCLUDED.flatMap((name) => ["--exclude-module", name]),
    ...data.flatMap(([from, to]) => ["--add-data", `${from}${path.delimiter}${to}`]),
  ];
  execFileSync(python, ["-m", "PyInstaller", ...options, path.join(source, "__main__.py")], {
    cwd: work,
    stdio: "inherit",
  });
  copyTree(path.join(work, "frozen", "huoban-lsp"), path.join(stage, "server"));
}

/** Copies what links point to, since a .vsix cannot hold them. */
function copyTree(from, to) {
  // pip's note of where the project was installed from.
  if (path.basename(from) === "direct_url.json") return;
  if (fs.statSync(from).isDirectory()) {
    for (const name of fs.readdirSync(from)) copyTree(path.join(from, name), path.join(to, name));
  } else {
    fs.mkdirSync(path.dirname(to), { recursive: true });
    fs.copyFileSync(from, to);
  }
}

/** Runs the server as it will be shipped, with no PATH, so that a lost file fails the build. */
function tryServer() {
  const program = path.join(stage, "server", "huoban-lsp");
  const env = { SystemRoot: process.env.SystemRoot, PATH: "" };
  const run = (...args) => execFileSync(program, args, { cwd: root, env, encoding: "utf8" });
  const version = run("--version").trim();
  if (!version.endsWith(manifest.version)) {
    throw new Error(`package.json says ${manifest.version}, but the server is ${version}`);
  }
  run("check", "--locale", "zh", "examples/newsroom");
  run("guide", "--locale", "zh");
  run("completion", "bash");
}

async function pack() {
  for (const name of SHIPPED) {
    copyTree(path.join(extension, name), path.join(stage, name));
  }
  fs.writeFileSync(path.join(stage, ".vscodeignore"), "");
  const target = `${process.platform}-${process.arch}`;
  const name = `${manifest.name}-${manifest.version}-${target}.vsix`;
  const packed = path.join(work, name);
  await createVSIX({
    cwd: stage,
    packagePath: packed,
    target,
    dependencies: false,
    allowMissingRepository: true,
    skipLicense: true,
  });
  const { size } = fs.statSync(packed);
  if (size > MAX_BYTES) throw new Error(`${name} has ${size} bytes; the limit is ${MAX_BYTES}`);
  return packed;
}

function publish(packed) {
  const name = path.basename(packed);
  copyTree(packed, path.join(root, "dist", name));
  console.log(`dist/${name}: ${(fs.statSync(packed).size / 1e6).toFixed(1)} MB`);
}

fs.rmSync(work, { recursive: true, force: true });
await bundle();
const python = process.argv[2];
if (python) {
  freeze(path.resolve(python));
  tryServer();
  publish(await pack());
} else {
  await pack();
}
