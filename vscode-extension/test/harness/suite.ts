// One VS Code for a file of tests.

import { after, before, test } from "node:test";
import { type Setup, VSCode, type Workspace } from "./vscode";
import type { Window } from "./window";

type Use = (w: Window) => Promise<void>;

export function editorSuite(setup?: Setup) {
  const vscode = new VSCode(setup);
  before(() => vscode.start());
  after(() => vscode.stop());
  return {
    vscode,
    /** In a new window: for a test of what happens as a folder is opened. */
    editorTest: (name: string, workspace: Workspace, use: Use) => {
      test(name, () => vscode.inWindow(workspace, use));
    },
    /** In a window that is open already, with the server running. */
    sharedTest: (name: string, workspace: Workspace, use: Use) => {
      test(name, () => vscode.inSharedWindow(workspace, use));
    },
  };
}
