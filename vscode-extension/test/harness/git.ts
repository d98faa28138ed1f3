// Runs Git in a test's folder, without the user's settings.

import { execFileSync } from "node:child_process";
import { devNull } from "node:os";

const SETTINGS = ["user.name=Ada", "user.email=ada@example.com", "maintenance.auto=false"];

export function runGit(cwd: string, ...words: string[]): void {
  const env = { ...process.env, GIT_CONFIG_GLOBAL: devNull };
  const options = SETTINGS.flatMap((setting) => ["-c", setting]);
  execFileSync("git", [...options, ...words], { cwd, env, stdio: "pipe" });
}

export function commitAll(cwd: string): void {
  runGit(cwd, "init");
  runGit(cwd, "add", "--all");
  runGit(cwd, "commit", "--message", "A step");
}
