// Shows why a command failed. Left to VS Code, the reason would come in a modal dialog.

import { window } from "vscode";

export async function showingErrors(work: () => unknown): Promise<unknown> {
  try {
    return await work();
  } catch (error) {
    void window.showErrorMessage(messageOf(error));
    return undefined;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
