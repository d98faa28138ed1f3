// Wires the parts together. The rules of Huoban all live in the server.

import * as vscode from "vscode";
import { newObject, newRun } from "./create";
import { whenHuobanAppears } from "./discovery";
import { Drafts } from "./drafts";
import { showingErrors } from "./errors";
import { Explorer } from "./explorer";
import { keepFresh } from "./freshness";
import { importSources } from "./importing";
import { asLocation, reveal, showLocations, textColumn } from "./locations";
import { lockRun } from "./lock";
import { trackMenus } from "./menus";
import { onNotification } from "./notifications";
import { preflightView } from "./preflight";
import { previewView } from "./preview";
import type { Location, Position } from "./protocol";
import { claimHuobanFiles } from "./redhat";
import { Reviews } from "./review";
import { Server } from "./server";
import { trackSources } from "./sources";
import { showStatus } from "./status";

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("Huoban", { log: true });
  const server = (running = new Server(context.extensionPath, log));
  const drafts = new Drafts(context.workspaceState);
  const preview = previewView(context, server);
  const preflight = preflightView(context, server);
  const reviews = new Reviews(context, server);
  const explorer = new Explorer(server);

  server.intercept("huoban.showPreflight", (uri: string, { line, character }: Position) =>
    preflight.open(vscode.Uri.parse(uri), new vscode.Position(line, character)),
  );
  server.intercept("huoban.review", (uri: string, at: Position) => reviews.open(uri, at));
  server.intercept("huoban.showLocations", (uri: string, at: Position, found: Location[]) =>
    showLocations(uri, at, found),
  );
  server.intercept("huoban.importProvider", (uri: string, _at: Position, capability: string) =>
    importSources(server, [], { near: uri, capability }),
  );

  const command = (name: string, run: (...args: never[]) => unknown) =>
    vscode.commands.registerCommand(name, (...args: never[]) => showingErrors(() => run(...args)));
  context.subscriptions.push(
    log,
    drafts,
    preview,
    preflight,
    reviews,
    explorer,
    command("huoban.openPreview", (uri?: vscode.Uri) => preview.open(uri)),
    command("huoban.openPreflight", (uri?: vscode.Uri) => preflight.open(uri)),
    command("huoban.lock", () => lockRun(server)),
    command("huoban.import", (clicked?: unknown, selected?: unknown[]) => {
      // The button in the Huoban view's title is given that view's selected row.
      const uris = (selected ?? [clicked]).filter((each) => each instanceof vscode.Uri);
      return importSources(server, uris);
    }),
    command("huoban.newObject", () => newObject(server, drafts)),
    command("huoban.newRun", () => newRun(server)),
    command("huoban.showNewFile", () => drafts.showLatest()),
    command("huoban.restart", () => server.restart()),
    command("huoban.showLog", () => log.show(true)),
    vscode.workspace.onDidChangeConfiguration((event) => {
      if (event.affectsConfiguration("huoban.server.path")) server.reconsiderProgram();
    }),
    // Trust may choose another program, and lets the server run Git.
    vscode.workspace.onDidGrantWorkspaceTrust(() => {
      if (server.state.state !== "idle") void server.restart();
    }),
    onNotification(server, "huoban/edited", ({ uri, range }) => {
      if (range) void reveal(asLocation({ uri, range }), textColumn());
      else void drafts.show(vscode.Uri.parse(uri));
    }),
    onNotification(server, "huoban/locked", () => void drafts.saveAll()),
    showStatus(server),
    trackSources(),
    keepFresh(server, [preview, preflight, reviews, explorer]),
    claimHuobanFiles(server, log),
    whenHuobanAppears(log, () => {
      context.subscriptions.push(trackMenus());
      server.start();
    }),
  );
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}
