// Chooses the server program: the setting, then the bundle, then PATH.

import { statSync } from "node:fs";
import { homedir } from "node:os";
import * as path from "node:path";

export interface Program {
  origin: "setting" | "bundle" | "PATH";
  /** Always absolute, so that the current folder never takes part. Absent when not found. */
  path: string | undefined;
}

export interface Surroundings {
  setting: string;
  extensionPath: string;
  /** The first workspace folder, only if the workspace is trusted. */
  trustedFolder: string | undefined;
  searchPath: string;
}

const NAME = "huoban-lsp";
const SUFFIX = process.platform === "win32" ? ".exe" : "";

export function chooseProgram(around: Surroundings): Program {
  const setting = around.setting
    .trim()
    .replace(/^~(?=[/\\])/, () => homedir())
    .replace(/^\$\{workspaceFolder\}/, ".");

  if (path.isAbsolute(setting)) return { origin: "setting", path: setting };
  if (setting && path.basename(setting) === setting) {
    return { origin: "setting", path: onPath(setting, around.searchPath) };
  }
  // Even in the user's own settings, a relative path lets the workspace supply the program.
  if (setting && around.trustedFolder !== undefined) {
    return { origin: "setting", path: path.resolve(around.trustedFolder, setting) };
  }

  const bundled = path.join(around.extensionPath, "server", NAME + SUFFIX);
  if (isFile(bundled)) return { origin: "bundle", path: bundled };
  return { origin: "PATH", path: onPath(NAME, around.searchPath) };
}

function onPath(name: string, searchPath: string): string | undefined {
  const file = name.toLowerCase().endsWith(SUFFIX) ? name : name + SUFFIX;
  return searchPath
    .split(path.delimiter)
    .filter((folder) => path.isAbsolute(folder))
    .map((folder) => path.join(folder, file))
    .find(isFile);
}

function isFile(file: string): boolean {
  try {
    return statSync(file).isFile();
  } catch {
    return false;
  }
}
