// Problems equals a fresh check after Git has changed the files under the editor.

import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { editorSuite } from "./harness/suite";
import { eventually } from "./harness/wait";

const { editorTest } = editorSuite();
const SKILL = "providers/typo-finder.yaml";

editorTest(
  "an open tab defines nothing once git switch deletes its file",
  { open: SKILL },
  async (w) => {
    const env = { PATH: process.env.PATH, HOME: w.folder };
    const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
    const git = (...words: string[]) =>
      execFileSync("git", [...identity, ...words], { cwd: w.folder, env, stdio: "pipe" });

    await w.sees(w.status, /4 objects/);
    // VS Code does not say when its watcher is up, so write until a change is seen.
    await eventually(async () => {
      fs.writeFileSync(w.path("spare.yaml"), w.read(SKILL).replace("typo-finder", "spare"));
      await w.status.filter({ hasText: "5 objects" }).waitFor({ timeout: 3000 });
    });
    git("init", "--initial-branch=whole");
    git("add", ".");
    git("commit", "--message=Whole");
    const tab = w.page.locator(".tab", { hasText: "typo-finder.yaml" });

    git("switch", "--create", "moved");
    git("mv", SKILL, "providers/proofreader.yaml");
    git("rm", "spare.yaml");
    git("commit", "--message=Moved");
    await w.sees(w.status, /4 objects/);
    await w.hasErrors(0);

    git("switch", "--create", "lost");
    git("rm", "providers/proofreader.yaml");
    git("commit", "--message=Lost");
    await w.hasErrors(1);

    git("switch", "whole");
    await w.sees(w.status, /5 objects/);
    await w.hasErrors(0);

    git("switch", "lost");
    await w.sees(w.status, /3 objects/);
    await w.hasErrors(1);
    await w.counts(tab, 1);
  },
);
