// The Huoban view in the Explorer. The server gives its rows, a level at a time.

import { setTimeout as pause } from "node:timers/promises";
import * as vscode from "vscode";
import { l10n } from "vscode";
import { firstFlow } from "./create";
import { showingErrors } from "./errors";
import { lookAgain } from "./freshness";
import { asLocation, reveal, textColumn } from "./locations";
import type { Location } from "./protocol";
import type { Server } from "./server";

const VIEW = "huoban.explorer";
const OPEN = "huoban.explorer.open";
export const SHOW_REVIEW = "huoban.explorer.showReview";
const OLD_FILES = "huoban-head";
const DELAY = 400;
const BATCH_DELAY = 50;

const ICONS: Record<string, [id: string, colour?: string] | undefined> = {
  flow: ["type-hierarchy-sub"],
  ready: ["pass", "testing.iconPassed"],
  blocked: ["error", "testing.iconFailed"],
  unknown: ["question", "testing.iconQueued"],
  finished: ["history"],
  capability: ["symbol-interface"],
  provider: ["plug"],
  object: ["symbol-object"],
  risk: ["warning", "problemsWarningIcon.foreground"],
  change: ["diff-modified"],
  problem: ["error", "problemsErrorIcon.foreground"],
  notice: ["info"],
  review: ["eye", "problemsWarningIcon.foreground"],
  unreviewed: ["eye", "problemsWarningIcon.foreground"],
  newFlow: ["add"],
  newRun: ["add"],
};

interface Row {
  label: string;
  look: string;
  description: string;
  tooltip: string;
  /** The rows under this one are its `children`, or else are asked for by its `key`. */
  children?: Row[];
  key?: string[];
  isOpen?: boolean;
  location?: Location;
  /** The file of `location` as it is in HEAD, for an object that has been removed. */
  oldText?: string;
}

/** In each of `headLogs`, Git writes `HEAD`, or with reftable `tables.list`, when HEAD moves. */
type Level = { rows: Row[]; headLogs: string[] } | { retryIn: number };

export class Explorer implements vscode.TreeDataProvider<Row>, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly oldTextChanged = new vscode.EventEmitter<vscode.Uri>();
  private readonly oldTexts = new Map<string, string>();
  private readonly watched = new Set<string>();
  private readonly view = vscode.window.createTreeView(VIEW, { treeDataProvider: this });
  private readonly disposables: vscode.Disposable[];
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly server: Server) {
    const refresh = () => this.refresh();
    this.disposables = [
      this.view,
      vscode.commands.registerCommand(OPEN, (row: Row) => showingErrors(() => this.open(row))),
      vscode.commands.registerCommand(SHOW_REVIEW, () => this.showReview()),
      vscode.commands.registerCommand("huoban.refreshExplorer", () => this.changed.fire(undefined)),
      vscode.workspace.registerTextDocumentContentProvider(OLD_FILES, {
        onDidChange: this.oldTextChanged.event,
        provideTextDocumentContent: (uri) => this.oldTexts.get(uri.path),
      }),
      server.onDidChangeState(({ state }) => {
        void vscode.commands.executeCommand("setContext", "huoban.serverState", state);
        this.view.message = state === "failed" ? l10n.t("Huoban: stopped") : "";
      }),
      server.onDidChangeProject(refresh),
      // A wrapped source is no file of the server's, so it hears nothing of this save.
      vscode.workspace.onDidSaveTextDocument(refresh),
    ];
  }

  dispose(): void {
    clearTimeout(this.timer);
    vscode.Disposable.from(...this.disposables).dispose();
  }

  async getChildren(parent?: Row): Promise<Row[]> {
    // VS Code asks for sibling rows in a batch. If one answer comes while it is still sending the
    // batch, it shows the rows of the next batch under the wrong parents.
    if (parent) await pause(BATCH_DELAY);
    if (parent?.children) return parent.children;
    for (let client = this.server.client; client; client = this.server.client) {
      let level: Level;
      try {
        level = await client.sendRequest("huoban/explorer", { key: parent?.key ?? [] });
      } catch (error) {
        // A restart cuts requests short, and refreshes the view when it is done.
        if (client === this.server.client) throw error;
        break;
      }
      if ("rows" in level) {
        level.headLogs.forEach((folder) => this.watchHead(folder));
        if (!parent) this.setEmpty(level.rows.length === 0);
        return level.rows;
      }
      await pause(level.retryIn);
    }
    this.setEmpty(false);
    return [];
  }

  /** Only top rows are revealed. */
  getParent(): undefined {
    return undefined;
  }

  getTreeItem(row: Row): vscode.TreeItem {
    const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
    const item = new vscode.TreeItem(
      row.label,
      !(row.key ?? row.children) ? None : row.isOpen ? Expanded : Collapsed,
    );
    item.description = row.description;
    item.tooltip = row.tooltip;
    const [icon, colour] = ICONS[row.look] ?? [];
    if (icon) {
      item.iconPath = new vscode.ThemeIcon(
        icon,
        colour ? new vscode.ThemeColor(colour) : undefined,
      );
    }
    if (row.location) item.command = { command: OPEN, title: row.label, arguments: [row] };
    return item;
  }

  /** VS Code puts the refresh of a hidden view off until it is shown. */
  refresh(): void {
    if (this.server.state.state === "idle") return;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.changed.fire(undefined), DELAY);
  }

  /** Opens the list of what awaits review, and its first object. */
  private async showReview(): Promise<void> {
    // The server may not have heard of files that were created a moment ago.
    await lookAgain(this.server);
    await vscode.commands.executeCommand(`${VIEW}.focus`);
    const group = (await this.getChildren()).find(({ look }) => look === "toReview");
    if (!group) return;
    const [first] = await this.getChildren(group);
    if (first) await this.open(first);
    await this.view.reveal(group, { expand: true, focus: true });
  }

  private setEmpty(isEmpty: boolean): void {
    void vscode.commands.executeCommand("setContext", "huoban.hasNoObjects", isEmpty);
  }

  private watchHead(folder: string): void {
    if (this.watched.has(folder)) return;
    this.watched.add(folder);
    const pattern = new vscode.RelativePattern(vscode.Uri.parse(folder), "{HEAD,tables.list}");
    const watcher = vscode.workspace.createFileSystemWatcher(pattern);
    watcher.onDidCreate(() => this.refresh());
    watcher.onDidChange(() => this.refresh());
    this.disposables.push(watcher);
  }

  private async open({ look, location, oldText }: Row): Promise<void> {
    if (!location) return;
    if (look === "newFlow") return firstFlow(this.server, location.uri);
    if (look === "newRun") {
      return vscode.commands.executeCommand("huoban.createRun", location.uri, location.range.start);
    }
    const place = asLocation(location);
    if (oldText !== undefined) {
      place.uri = vscode.Uri.from({ scheme: OLD_FILES, path: place.uri.path });
      this.oldTexts.set(place.uri.path, oldText);
      this.oldTextChanged.fire(place.uri);
    }
    await reveal(place, textColumn());
    if (look === "unreviewed") {
      await vscode.commands.executeCommand("huoban.review", location.uri, location.range.start);
    }
  }
}
