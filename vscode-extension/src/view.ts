// A panel beside the text that shows the server's answer about one object, and keeps it fresh.

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { l10n } from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";
import { sameUri } from "./documents";
import { showingErrors } from "./errors";
import { dress } from "./frame";
import { reveal } from "./locations";
import type { Bookmark, Place } from "./protocol";
import type { Server } from "./server";
import type { FromPage, ToPage } from "./webview/messages";

export interface Content {
  title: string;
  /** Its `data-target` attributes index `targets`, and its `data-action` ones `actions`. */
  html: string;
  targets: vscode.Location[];
  /** Each is given a way to bring the object's text to the front. */
  actions?: ((showSource: () => Promise<void>) => unknown)[];
  notice?: { message: string; location: vscode.Location };
  bookmark: Bookmark;
}

export interface Topic {
  name: "preview" | "preflight" | "review";
  title: string;
  /** Shown when the server has no answer for the place. */
  absent: string;
  /** Markup beside the content. */
  controls?: string;
  load(client: LanguageClient, place: Place, width: number): Promise<Content | null>;
}

/** What a view is about. It is stored, so that the view comes back with the window. */
interface Subject {
  id: string;
  place: Place;
  column: vscode.ViewColumn;
}

// Gathers a keystroke and the diagnostics that follow it into one request.
const DELAY = 50;

export class View implements vscode.Disposable {
  private readonly type: string;
  private readonly listeners: vscode.Disposable;
  private panel: vscode.WebviewPanel | undefined;
  private subject: Subject | undefined;
  private content: Content | undefined;
  private version = 0;
  /** Of the page, once it has loaded. */
  private width: number | undefined;
  private pending = false;
  private stale = false;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly server: Server,
    private readonly topic: Topic,
  ) {
    this.type = `huoban.${topic.name}`;
    this.subject = context.workspaceState.get(this.type);
    this.listeners = vscode.Disposable.from(
      vscode.window.registerWebviewPanelSerializer(this.type, {
        deserializeWebviewPanel: (panel) => {
          this.adopt(panel);
          server.start();
          return Promise.resolve();
        },
      }),
      server.onDidChangeProject(() => this.refresh()),
      vscode.workspace.onDidRenameFiles((event) => this.followRename(event)),
    );
  }

  /** Shows the object at `position`; by default, the one at the cursor of the active editor. */
  async open(uri = vscode.window.activeTextEditor?.document.uri, position?: vscode.Position) {
    if (!uri) {
      void vscode.window.showInformationMessage(this.topic.absent);
      return;
    }
    const editors = [vscode.window.activeTextEditor, ...vscode.window.visibleTextEditors];
    const editor = editors.find((e) => e && sameUri(e.document.uri, uri));
    const line = (position ?? editor?.selection.active)?.line ?? 0;
    this.remember({
      id: randomUUID(),
      place: { textDocument: { uri: uri.toString() }, position: { line, character: 0 } },
      column: editor?.viewColumn ?? vscode.ViewColumn.One,
    });
    this.content = undefined;
    if (this.panel) this.panel.reveal(undefined, true);
    else await this.replaceSleepingTabs();
    await this.server.ready();
    this.refresh();
  }

  /** Asks again soon, with never more than one request under way. */
  refresh(): void {
    this.stale = true;
    if (this.pending || !this.panel) return;
    this.pending = true;
    setTimeout(() => {
      this.stale = false;
      void this.update().finally(() => {
        this.pending = false;
        if (this.stale) this.refresh();
      });
    }, DELAY);
  }

  /** The panel stays, for the editor to bring back. */
  dispose(): void {
    this.listeners.dispose();
  }

  /** Creates the panel. After a reload, a hidden tab of ours has none, and cannot be revealed. */
  private async replaceSleepingTabs(): Promise<void> {
    const sleeping = vscode.window.tabGroups.all
      .flatMap((group) => group.tabs)
      .filter(
        ({ input }) =>
          input instanceof vscode.TabInputWebview && input.viewType.endsWith(this.type),
      );
    const closed = vscode.window.tabGroups.close(sleeping, true);
    this.adopt(
      vscode.window.createWebviewPanel(
        this.type,
        this.topic.title,
        { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true },
        { enableFindWidget: this.topic.name !== "preview" },
      ),
    );
    await closed;
  }

  private adopt(panel: vscode.WebviewPanel): void {
    // A tab may be brought back while its replacement is being created.
    this.panel?.dispose();
    this.panel = panel;
    this.width = undefined;
    const listener = panel.webview.onDidReceiveMessage((message: FromPage) => this.hear(message));
    panel.onDidDispose(() => {
      listener.dispose();
      if (this.panel === panel) this.panel = undefined;
    });
    // A review is Markdown with buttons, as a Preflight is, and has the same script and style.
    const page = this.topic.name === "preview" ? "preview" : "preflight";
    dress(panel, this.context.extensionUri, page, this.topic.controls ?? "");
  }

  private remember(subject: Subject): void {
    if (JSON.stringify(subject) === JSON.stringify(this.subject)) return;
    this.subject = subject;
    void this.context.workspaceState.update(this.type, subject);
  }

  private async hear(message: FromPage): Promise<void> {
    if (message.type === "sized") {
      this.width = message.width;
      this.refresh();
      return;
    }
    const { content, subject } = this;
    if (!content || !subject || message.version !== this.version) return;
    await showingErrors(async () => {
      if (message.type === "action") {
        const uri = vscode.Uri.parse(subject.place.textDocument.uri);
        await content.actions?.[message.index]?.(() => reveal({ uri }, subject.column));
      } else {
        const target = [...content.targets, content.notice?.location][message.index];
        if (target) await reveal(target, subject.column);
      }
    });
  }

  private followRename({ files }: vscode.FileRenameEvent): void {
    const subject = this.subject;
    if (!subject) return;
    const uri = vscode.Uri.parse(subject.place.textDocument.uri);
    for (const { oldUri, newUri } of files) {
      if (!`${uri.toString()}/`.startsWith(`${oldUri.toString()}/`)) continue;
      const moved = newUri.with({ path: newUri.path + uri.path.slice(oldUri.path.length) });
      const textDocument = { uri: moved.toString() };
      this.remember({ ...subject, place: { ...subject.place, textDocument } });
      this.refresh();
    }
  }

  /** A hidden view asks too, or it would lose track of its object. */
  private async update(): Promise<void> {
    const { subject, width } = this;
    if (!subject || width === undefined) return;
    const answer = await this.ask(subject.place, width);
    if (subject !== this.subject || !this.panel) return;
    // Without an answer the last one stays, dimmed: a half-typed line should not blank the view.
    const isStale = typeof answer === "string";
    if (!isStale) {
      if (answer.html !== this.content?.html) this.version++;
      this.content = answer;
      const { bookmark } = answer;
      this.remember({ ...subject, place: { textDocument: { uri: bookmark.uri }, bookmark } });
    }
    this.panel.title = this.content?.title ?? this.topic.title;
    const message: ToPage = {
      subject: subject.id,
      version: this.version,
      html: this.content?.html ?? "",
      notice: isStale ? answer : (answer.notice?.message ?? ""),
      ...(!isStale && answer.notice ? { noticeTarget: answer.targets.length } : {}),
      isStale,
    };
    void this.panel.webview.postMessage(message);
  }

  /** The content, or the reason why there is none. */
  private async ask(place: Place, width: number): Promise<Content | string> {
    const client = this.server.client;
    if (!client) {
      return this.server.state.state === "failed"
        ? l10n.t("The Huoban server is not running.")
        : l10n.t("Waiting for the Huoban server…");
    }
    try {
      return (await this.topic.load(client, place, width)) ?? this.topic.absent;
    } catch (error) {
      // A restart ends the requests under way, and asks again when it is done.
      if (client !== this.server.client) return l10n.t("Waiting for the Huoban server…");
      client.error(`Could not update the ${this.topic.name}`, error);
      return l10n.t("The Huoban server could not answer. The log says why.");
    }
  }
}
