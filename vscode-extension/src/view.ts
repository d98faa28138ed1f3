// A panel beside the text that shows the server's answer about one object, and keeps it fresh.

import { randomBytes } from "node:crypto";
import * as vscode from "vscode";
import { l10n } from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";
import { sameUri } from "./documents";
import { reveal } from "./locations";
import type { Place } from "./protocol";
import type { Server } from "./server";
import type { FromPage, ToPage } from "./webview/messages";

export interface Content {
  title: string;
  /** Its clickable parts carry `data-target`, an index into `targets`. */
  html: string;
  targets: vscode.Location[];
}

export interface Subject {
  /** Names the page's script and style sheet. */
  name: "preview" | "preflight";
  title: string;
  /** Shown when the server has no answer for the place. */
  absent: string;
  /** Markup beside the content. */
  controls?: string;
  load(client: LanguageClient, place: Place): Promise<Content | null>;
}

// Gathers a keystroke and the diagnostics that follow it into one request.
const DELAY = 50;

export class View implements vscode.Disposable {
  private panel: vscode.WebviewPanel | undefined;
  private source: { uri: vscode.Uri; line: number; column: vscode.ViewColumn } | undefined;
  private content: Content | undefined;
  private pending = false;
  private stale = false;

  constructor(
    private readonly root: vscode.Uri,
    private readonly server: Server,
    private readonly subject: Subject,
  ) {}

  /** Shows the object at `position`; by default, the one at the cursor of the active editor. */
  async open(uri = vscode.window.activeTextEditor?.document.uri, position?: vscode.Position) {
    if (!uri) {
      void vscode.window.showInformationMessage(this.subject.absent);
      return;
    }
    const editors = [vscode.window.activeTextEditor, ...vscode.window.visibleTextEditors];
    const editor = editors.find((e) => e && sameUri(e.document.uri, uri));
    const line = (position ?? editor?.selection.active)?.line ?? 0;
    this.source = { uri, line, column: editor?.viewColumn ?? vscode.ViewColumn.One };
    this.content = undefined;
    if (this.panel) this.panel.reveal(undefined, true);
    else this.panel = this.createPanel();
    await this.server.ready();
    this.refresh();
  }

  dispose(): void {
    this.panel?.dispose();
  }

  private createPanel(): vscode.WebviewPanel {
    const media = vscode.Uri.joinPath(this.root, "media");
    const panel = vscode.window.createWebviewPanel(
      `huoban.${this.subject.name}`,
      this.subject.title,
      { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true },
      {
        enableScripts: true,
        enableForms: false,
        enableFindWidget: this.subject.name === "preflight",
        localResourceRoots: [media, vscode.Uri.joinPath(this.root, "out")],
      },
    );
    const listeners = vscode.Disposable.from(
      panel.webview.onDidReceiveMessage((message: FromPage) => this.receive(message)),
      panel.onDidChangeViewState(() => this.refresh()),
      this.server.onDidChangeProject(() => this.refresh()),
      // Readiness also depends on what the user installs while away from the editor.
      vscode.window.onDidChangeWindowState(() => this.refresh()),
      vscode.workspace.onDidChangeTextDocument((event) => this.followEdit(event)),
      vscode.workspace.onDidRenameFiles((event) => this.followRename(event)),
    );
    panel.onDidDispose(() => {
      listeners.dispose();
      this.panel = undefined;
    });
    panel.iconPath = vscode.Uri.joinPath(media, "icon.png");
    panel.webview.html = this.page(panel.webview);
    return panel;
  }

  private page(webview: vscode.Webview): string {
    const nonce = randomBytes(16).toString("hex");
    const { name, controls = "" } = this.subject;
    const url = (path: string) => webview.asWebviewUri(vscode.Uri.joinPath(this.root, path));
    const policy = `default-src 'none'; style-src 'nonce-${nonce}'; script-src 'nonce-${nonce}'`;
    return `<!DOCTYPE html>
      <html lang="${vscode.env.language}">
      <head>
        <meta charset="utf-8">
        <meta http-equiv="Content-Security-Policy" content="${policy}; base-uri 'none'">
        <link rel="stylesheet" nonce="${nonce}" href="${url("media/view.css").toString()}">
      </head>
      <body class="${name}">
        <p id="notice" role="status" hidden></p>
        <main id="content"></main>
        ${controls}
        <script nonce="${nonce}" src="${url(`out/${name}.js`).toString()}"></script>
      </body>
      </html>`;
  }

  private async receive(message: FromPage): Promise<void> {
    if (message.type === "loaded") {
      this.refresh();
      return;
    }
    const target = this.content?.targets[message.target];
    if (target && this.source) await reveal(target, this.source.column);
  }

  /** Keeps to the same object of a multi-document file as lines come and go above it. */
  private followEdit({ document, contentChanges }: vscode.TextDocumentChangeEvent): void {
    const source = this.source;
    if (!source || !sameUri(source.uri, document.uri)) return;
    for (const { range, text } of contentChanges) {
      if (!range.end.isBeforeOrEqual(new vscode.Position(source.line, 0))) continue;
      source.line += text.split("\n").length - 1 - (range.end.line - range.start.line);
    }
    source.line = Math.min(source.line, document.lineCount - 1);
  }

  private followRename({ files }: vscode.FileRenameEvent): void {
    const source = this.source;
    if (!source) return;
    for (const { oldUri, newUri } of files) {
      if (!`${source.uri.toString()}/`.startsWith(`${oldUri.toString()}/`)) continue;
      source.uri = newUri.with({ path: newUri.path + source.uri.path.slice(oldUri.path.length) });
    }
  }

  /** Asks again soon, with never more than one request under way. */
  private refresh(): void {
    this.stale = true;
    if (this.pending || !this.panel?.visible) return;
    this.pending = true;
    setTimeout(() => {
      this.stale = false;
      void this.update().finally(() => {
        this.pending = false;
        if (this.stale) this.refresh();
      });
    }, DELAY);
  }

  private async update(): Promise<void> {
    const source = this.source;
    if (!source) return;
    const answer = await this.ask(source.uri, source.line);
    if (source !== this.source || !this.panel) return;
    // Without an answer the last one stays, dimmed: a half-typed line should not blank the view.
    if (typeof answer !== "string") this.content = answer;
    this.panel.title = this.content?.title ?? this.subject.title;
    const message: ToPage = {
      title: this.panel.title,
      html: this.content?.html ?? "",
      notice: typeof answer === "string" ? answer : "",
    };
    void this.panel.webview.postMessage(message);
  }

  /** The content, or the reason why there is none. */
  private async ask(uri: vscode.Uri, line: number): Promise<Content | string> {
    const client = this.server.client;
    if (!client) {
      return this.server.state.state === "failed"
        ? l10n.t("The Huoban server is not running.")
        : l10n.t("Waiting for the Huoban server…");
    }
    try {
      const place = { textDocument: { uri: uri.toString() }, position: { line, character: 0 } };
      return (await this.subject.load(client, place)) ?? this.subject.absent;
    } catch (error) {
      client.error(`Could not update the ${this.subject.name}`, error);
      return l10n.t("The Huoban server could not answer. The log says why.");
    }
  }
}
