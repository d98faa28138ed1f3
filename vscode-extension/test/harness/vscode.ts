// A real VS Code (code-server, seen through Chromium) with the packed .vsix and only Git on PATH.

import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import * as path from "node:path";
import { createVSIX } from "@vscode/vsce";
import { buildSync } from "esbuild";
import { type Browser, chromium } from "playwright-core";
import manifest from "../../package.json";
import { eventually, TIMEOUT } from "./wait";
import { KEYBINDINGS, Window } from "./window";

/** The tests run from their bundles in out/. */
export const EXTENSION = path.dirname(__dirname);
export const ROOT = path.dirname(EXTENSION);

/** A program to run in place of the frozen server, which `make try-editors` does not build. */
const SERVER = process.env.SERVER;

// No `editor.*` setting belongs here: tests must meet the pop-ups that users meet.
const SETTINGS = {
  "chat.disableAIFeatures": true,
  "extensions.autoCheckUpdates": false,
  "extensions.ignoreRecommendations": true,
  "files.autoSave": "off",
  "git.enabled": false,
  "json.schemaDownload.enable": false,
  "security.workspace.trust.startupPrompt": "never",
  "telemetry.telemetryLevel": "off",
  "update.mode": "none",
  "workbench.colorTheme": "Default Light Modern",
  "workbench.enableExperiments": false,
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
};

const VIEWPORT = { width: 1400, height: 900 };

const BROWSER_FLAGS = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-gpu",
  "--disable-quic",
  "--disable-sync",
  "--no-first-run",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

export interface Setup {
  /** The folder under test/ of another extension to install. */
  beside?: string;
  untrusted?: boolean;
  locale?: string;
  settings?: Record<string, unknown>;
}

export interface Workspace {
  /** A folder to copy: test/project unless told. With null, the folder starts empty. */
  from?: string | null;
  /** Files to add. Those that start with `#!` are executable. */
  files?: Record<string, string>;
  /** The file to open. */
  open?: string;
  viewport?: { width: number; height: number };
  deviceScaleFactor?: number;
}

export class VSCode {
  // Short, because VS Code puts sockets under it.
  readonly home = fs.realpathSync(fs.mkdtempSync(path.join(tmpdir(), "hb")));
  /** The only folder on PATH. */
  readonly bin = path.join(this.home, "bin");
  private readonly data = path.join(this.home, "data");
  private readonly extensions = path.join(this.home, "extensions");
  private server: ChildProcess | undefined;
  private browser: Browser | undefined;
  private address = "";
  private shared: Window | undefined;

  constructor(private readonly setup: Setup = {}) {}

  /** Where the installed extension keeps its frozen server. */
  get bundle(): string {
    const folder = fs.readdirSync(this.extensions).find((name) => name.startsWith("huoban-lsp."));
    return path.join(this.extensions, folder ?? "", "server");
  }

  async start(): Promise<void> {
    const { beside, untrusted, locale, settings } = this.setup;
    fs.mkdirSync(this.bin);
    const git = execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trim();
    fs.symlinkSync(git, path.join(this.bin, "git"));
    if (SERVER) fs.symlinkSync(SERVER, path.join(this.bin, "huoban-lsp"));
    write(path.join(this.data, "User/settings.json"), JSON.stringify({ ...SETTINGS, ...settings }));
    write(path.join(this.data, "User/keybindings.json"), JSON.stringify(KEYBINDINGS));

    const prefix = required("CODE_SERVER");
    const node = path.join(prefix, "bin/node");
    const common = [
      path.join(prefix, "share/code-server/out/node/entry.js"),
      ...["--user-data-dir", this.data, "--extensions-dir", this.extensions],
      ...["--disable-telemetry", "--disable-update-check"],
    ];
    // VSCODE_CLI stops VS Code from taking PATH from a login shell.
    const env = { HOME: this.home, PATH: this.bin, EXTENSIONS_GALLERY: "{}", VSCODE_CLI: "1" };

    const name = `${manifest.name}-${manifest.version}-${process.platform}-${process.arch}.vsix`;
    const packages = [path.join(ROOT, SERVER ? "build/vsix" : "dist", name)];
    if (beside) packages.push(await this.pack(beside));
    const installs = packages.flatMap((file) => ["--install-extension", file]);
    execFileSync(node, [...common, ...installs], { env, timeout: TIMEOUT });
    if (locale) this.addLanguage(locale);

    const options = [
      ...["--bind-addr", "127.0.0.1:0", "--auth", "none", "--disable-proxy"],
      ...(untrusted ? [] : ["--disable-workspace-trust"]),
      ...(locale ? ["--locale", locale] : []),
    ];
    const server = spawn(node, [...common, ...options], { env, detached: true });
    this.server = server;
    // A detached group would survive an interrupted test run.
    process.once("exit", () => this.kill());
    process.once("SIGINT", () => process.exit(130));
    let output = "";
    for (const stream of [server.stdout, server.stderr]) {
      stream.on("data", (data: Buffer) => (output += data.toString()));
    }
    this.address = await eventually(() => {
      const address = /listening on http:\/\/(127\.0\.0\.1:\d+)/.exec(output)?.[1];
      if (!address) throw new Error(`code-server is not listening:\n${output}`);
      return address;
    });
    const executablePath = required("CHROMIUM");
    this.browser = await chromium.launch({ executablePath, args: BROWSER_FLAGS });
  }

  async stop(): Promise<void> {
    await this.closeShared();
    await this.browser?.close();
    const exited = this.server?.exitCode === null ? once(this.server, "exit") : undefined;
    this.kill();
    await exited;
    fs.rmSync(this.home, { recursive: true, force: true, maxRetries: 10, retryDelay: 300 });
  }

  /** The output of the server's command line in a window's folder. It throws unless the status is 0. */
  run({ folder }: Window, ...words: string[]): string {
    const program = SERVER ?? path.join(this.bundle, "huoban-lsp");
    return execFileSync(program, words, {
      cwd: folder,
      env: { HOME: this.home },
      encoding: "utf8",
    });
  }

  /** Runs `use` in a new window on a new folder. */
  async inWindow(workspace: Workspace, use: (window: Window) => Promise<void>): Promise<void> {
    await this.closeShared();
    const window = await this.openWindow(workspace);
    try {
      await withPictureOfFailure(window, use);
    } finally {
      await window.close();
    }
  }

  /**
   * Runs `use` in the window of the test before, which saves most of a test's time. Its editors are
   * closed, its files replaced and its server restarted. The layout of the side bar stays.
   */
  async inSharedWindow(workspace: Workspace, use: (w: Window) => Promise<void>): Promise<void> {
    const window = (this.shared ??= await this.openWindow({ files: { "huoban-lsp.toml": "" } }));
    try {
      await withPictureOfFailure(window, async (w) => {
        await w.ready();
        await w.closeEverything();
        fill(w.folder, workspace);
        await w.page.setViewportSize(workspace.viewport ?? VIEWPORT);
        await w.restartServer();
        if (workspace.open) await w.open(workspace.open);
        await use(w);
      });
    } catch (error) {
      await this.closeShared();
      throw error;
    }
  }

  private async closeShared(): Promise<void> {
    await this.shared?.close();
    this.shared = undefined;
  }

  private async openWindow(workspace: Workspace): Promise<Window> {
    if (!this.browser) throw new Error("VS Code has not started");
    const { from, open, viewport = VIEWPORT, deviceScaleFactor = 1 } = workspace;
    const parent = fs.mkdtempSync(path.join(this.home, "w"));
    // A space and Chinese in the path, which every URI has to survive.
    const folder = path.join(parent, from ? path.basename(from) : "活板 notes");
    fs.mkdirSync(folder);
    fill(folder, workspace);

    const page = await this.browser.newPage({ viewport, deviceScaleFactor });
    page.setDefaultTimeout(TIMEOUT);
    const earlier = this.logs();
    const uri = `vscode-remote://${this.address}${encodeURI(path.join(folder, open ?? ""))}`;
    const payload = encodeURIComponent(JSON.stringify(open ? [["openFile", uri]] : []));
    await page.goto(
      `http://${this.address}/?folder=${encodeURIComponent(folder)}&payload=${payload}`,
    );
    await page
      .locator(open ? ".monaco-editor .view-line" : ".statusbar")
      .first()
      .waitFor();
    return new Window(page, folder, () => {
      const own = this.logs().filter((file) => !earlier.includes(file));
      return own.map((file) => fs.readFileSync(file, "utf8")).join("");
    });
  }

  private logs(): string[] {
    const folder = path.join(this.data, "logs");
    if (!fs.existsSync(folder)) return [];
    const files = fs.readdirSync(folder, { recursive: true, encoding: "utf8" });
    return files.filter((file) => file.endsWith("Huoban.log")).map((f) => path.join(folder, f));
  }

  /** VS Code takes a language only with a pack for it. This one leaves its own text in English. */
  private addLanguage(locale: string): void {
    const vscode = path.join(this.home, "main.i18n.json");
    write(vscode, JSON.stringify({ contents: {} }));
    const extensions = [{ extensionIdentifier: { id: "stand-in.language" }, version: "0.0.0" }];
    const pack = { hash: "0", extensions, translations: { vscode } };
    write(path.join(this.data, "languagepacks.json"), JSON.stringify({ [locale]: pack }));
  }

  private async pack(folder: string): Promise<string> {
    const cwd = path.join(this.home, folder);
    fs.cpSync(path.join(EXTENSION, "test", folder), cwd, { recursive: true });
    buildSync({ entryPoints: [path.join(cwd, "extension.ts")], format: "cjs", outdir: cwd });
    write(path.join(cwd, ".vscodeignore"), "*.ts");
    const packagePath = `${cwd}.vsix`;
    const lenient = { allowMissingRepository: true, skipLicense: true };
    await createVSIX({ cwd, packagePath, dependencies: false, ...lenient });
    return packagePath;
  }

  private kill(): void {
    const { pid, exitCode } = this.server ?? {};
    this.server = undefined;
    if (pid && exitCode === null) process.kill(-pid, "SIGKILL");
  }
}

/** Makes the folder hold the workspace's files and no others. */
function fill(folder: string, workspace: Workspace): void {
  const { from = path.join(EXTENSION, "test/project"), files = {} } = workspace;
  for (const name of fs.readdirSync(folder))
    fs.rmSync(path.join(folder, name), { recursive: true });
  if (from) fs.cpSync(from, folder, { recursive: true });
  for (const [name, text] of Object.entries(files)) write(path.join(folder, name), text);
}

async function withPictureOfFailure(w: Window, use: (w: Window) => Promise<void>): Promise<void> {
  try {
    await use(w);
  } catch (error) {
    const name = path.basename(path.dirname(w.folder));
    const picture = path.join(ROOT, "build/editor-failures", `${name}.png`);
    await w.page.screenshot({ path: picture });
    console.error(`See ${picture}. The end of the extension's log:\n${w.log().slice(-3000)}`);
    throw error;
  }
}

export function write(file: string, text: string): void {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, text, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
}

function required(variable: string): string {
  const value = process.env[variable];
  if (!value) throw new Error(`${variable} is not set: run this through make`);
  return value;
}
