// One VS Code for a file of tests, and a window for each test.

import { after, before, test } from "node:test";
import { type Setup, VSCode, type Workspace } from "./vscode";
import type { Window } from "./window";

export function editorSuite(setup?: Setup) {
  const vscode = new VSCode(setup);
  before(() => vscode.start());
  after(() => vscode.stop());
  function editorTest(name: string, workspace: Workspace, use: (w: Window) => Promise<void>): void {
    test(name, () => vscode.inWindow(workspace, use));
  }
  return { vscode, editorTest };
}
