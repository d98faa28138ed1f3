// The files that our commands create. An edit creates a file empty and leaves its text unsaved,
// so one that is closed without saving is removed again.

import * as vscode from "vscode";
import { sameUri } from "./documents";
import { openNewFile } from "./locations";

const KEY = "huoban.drafts";

export class Drafts implements vscode.Disposable {
  private readonly uris: Set<string>;
  private latest: vscode.Uri | undefined;
  private readonly listeners = vscode.Disposable.from(
    vscode.workspace.onDidCreateFiles(({ files }) => (this.latest = files[0])),
    vscode.workspace.onDidSaveTextDocument(({ uri }) => this.forget(uri)),
    vscode.window.tabGroups.onDidChangeTabs(({ closed }) => {
      for (const uri of closed.flatMap(fileOf)) void this.removeIfDiscarded(uri);
    }),
  );

  /** The list is stored, because unsaved text outlives the window. */
  constructor(private readonly store: vscode.Memento) {
    this.uris = new Set(store.get<string[]>(KEY, []));
  }

  /** Shows a file that an edit of ours has just created. */
  async show(uri: vscode.Uri): Promise<void> {
    this.add(uri);
    await openNewFile(uri);
  }

  /** For a code action, whose command follows its edit at once. */
  async showLatest(): Promise<void> {
    const uri = this.latest;
    this.latest = undefined;
    if (uri) await this.show(uri);
  }

  /** A locked Run and its Flow must not be left as empty files, which `check` cannot use. */
  async saveAll(): Promise<void> {
    const open = vscode.workspace.textDocuments.filter(({ uri }) => this.uris.has(uri.toString()));
    await Promise.all(open.map(async (document) => document.save()));
  }

  dispose(): void {
    this.listeners.dispose();
  }

  add(uri: vscode.Uri): void {
    this.uris.add(uri.toString());
    void this.store.update(KEY, [...this.uris]);
  }

  private forget(uri: vscode.Uri): void {
    if (this.uris.delete(uri.toString())) void this.store.update(KEY, [...this.uris]);
  }

  private async removeIfDiscarded(uri: vscode.Uri): Promise<void> {
    if (!this.uris.has(uri.toString())) return;
    const { size } = await Promise.resolve(vscode.workspace.fs.stat(uri)).catch(() => ({
      size: -1,
    }));
    // Moving a tab to another group closes it too.
    const open = vscode.window.tabGroups.all.flatMap((group) => group.tabs).flatMap(fileOf);
    if (open.some((other) => sameUri(other, uri))) return;
    this.forget(uri);
    if (size === 0) await vscode.workspace.fs.delete(uri);
  }
}

function fileOf({ input }: vscode.Tab): vscode.Uri[] {
  return input instanceof vscode.TabInputText ? [input.uri] : [];
}
