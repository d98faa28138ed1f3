// Keeps the server's edits from reaching text that they were not made for.
//
// The language client compares versions for a command's edit and for a rename, but not for a code
// action or a moved file. And the server reads a file from the disk unless it is YAML or JSON.

import * as path from "node:path";
import * as vscode from "vscode";
import { l10n } from "vscode";
import type { Middleware } from "vscode-languageclient/node";
import { isServed, sameUri } from "./documents";
import { withoutUnsavedSettings } from "./moves";

type Versions = Map<vscode.TextDocument, number>;

// VS Code may show an old list of code actions while it holds newer ones.
const LISTS_KEPT = 20;
const lists: vscode.Disposable[][] = [];
let actionCount = 0;
let lastEdit: Promise<unknown> = Promise.resolve();

export const editGuards: Middleware = {
  async provideCodeActions(document, range, context, token, next) {
    const versions = currentVersions();
    const actions = (await next(document, range, context, token)) ?? [];
    const editing = actions.filter((action) => action instanceof vscode.CodeAction);
    await guardActions(editing, versions);
    return actions;
  },

  async provideRenameEdits(document, position, name, token, next) {
    const edit = await next(document, position, name, token);
    const problem = edit && unsavedProblem(filesOf(edit));
    if (problem) throw new Error(problem);
    return edit;
  },

  workspace: {
    handleApplyEdit: (params, next) =>
      inTurn(async () => {
        // The server gives no version for a file that it read from the disk.
        const fromDisk = (params.edit.documentChanges ?? [])
          .flatMap((step) => ("textDocument" in step ? [step.textDocument] : []))
          .filter(({ version }) => version === null)
          .map(({ uri }) => vscode.Uri.parse(uri));
        if (warn(unsavedProblem(fromDisk)) || fromDisk.some(isDirty)) return { applied: false };
        return next(params, new vscode.CancellationTokenSource().token);
      }),

    async willRenameFiles(event, next) {
      for (;;) {
        const versions = currentVersions();
        const edit = withoutUnsavedSettings(await next(event));
        if (!edit || warn(unsavedProblem(filesOf(edit)))) return null;
        if (!filesOf(edit).some((uri) => wasEdited(uri, versions))) return edit;
      }
    },
  },
};

/** Replaces the edit of each action with a command that applies it only to the same text. */
async function guardActions(actions: vscode.CodeAction[], versions: Versions): Promise<void> {
  const commands: vscode.Disposable[] = [];
  for (const action of actions) {
    const { edit, command: followUp } = action;
    if (!edit) continue;
    const files = filesOf(edit);
    const closed = files.filter((uri) => !openDocument(uri));
    const onDisk = await diskState(closed);

    const apply = async () => {
      if ((await diskState(closed)) !== onDisk || files.some((uri) => wasEdited(uri, versions))) {
        warn(l10n.t("The text has changed since this action was offered. Choose it again."));
      } else if (!warn(unsavedProblem(files))) {
        const isApplied = await vscode.workspace.applyEdit(edit, { isRefactoring: true });
        if (isApplied && followUp) await vscode.commands.executeCommand(followUp.command);
      }
    };
    // Each action has its own command, since VS Code drops arguments when it has a newer list.
    const command = `huoban.codeAction.${++actionCount}`;
    commands.push(vscode.commands.registerCommand(command, () => inTurn(apply)));
    action.command = { title: action.title, command };
    delete action.edit;
  }
  if (commands.length > 0) lists.push(commands);
  if (lists.length > LISTS_KEPT) for (const old of lists.shift() ?? []) old.dispose();
}

/** A document's version changes only once an edit is done, so each waits for the one before. */
function inTurn<T>(edit: () => Promise<T>): Promise<T> {
  const result = lastEdit.then(edit);
  lastEdit = result.catch(() => undefined);
  return result;
}

function currentVersions(): Versions {
  return new Map(vscode.workspace.textDocuments.map((document) => [document, document.version]));
}

function wasEdited(uri: vscode.Uri, versions: Versions): boolean {
  for (const [document, version] of versions) {
    if (sameUri(document.uri, uri)) return document.isClosed || document.version !== version;
  }
  return isDirty(uri);
}

function isDirty(uri: vscode.Uri): boolean {
  return openDocument(uri)?.isDirty ?? false;
}

async function diskState(files: vscode.Uri[]): Promise<string> {
  const stats = files.map((uri) =>
    Promise.resolve(vscode.workspace.fs.stat(uri)).catch(() => null),
  );
  return JSON.stringify(await Promise.all(stats));
}

/** A file in another language mode has unsaved text that the server has never seen. */
function unsavedProblem(files: vscode.Uri[]): string | undefined {
  const unseen = files
    .map(openDocument)
    .find((document) => document?.isDirty && !isServed(document));
  return (
    unseen &&
    l10n.t(
      "{0} has unsaved changes, so it was not edited. Save it first.",
      path.basename(unseen.fileName),
    )
  );
}

function warn(problem: string | undefined): boolean {
  if (problem) void vscode.window.showWarningMessage(problem);
  return problem !== undefined;
}

function openDocument(uri: vscode.Uri): vscode.TextDocument | undefined {
  return vscode.workspace.textDocuments.find((document) => sameUri(document.uri, uri));
}

function filesOf(edit: vscode.WorkspaceEdit): vscode.Uri[] {
  return edit.entries().map(([uri]) => uri);
}
