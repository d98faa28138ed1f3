// The review of a skill: the server's page, with links to the evidence, the diff editor and Accept.

import * as path from "node:path";
import * as vscode from "vscode";
import { l10n } from "vscode";
import type { Command } from "vscode-languageclient/node";
import { sameUri } from "./documents";
import { linkTarget, textColumn } from "./locations";
import { onNotification } from "./notifications";
import { type Position, request, type Review } from "./protocol";
import type { Server } from "./server";
import { runInTerminal } from "./terminal";
import { View } from "./view";

const TEXTS = "huoban-reviewed";
// The page that was clicked may take the focus back, and the reviewer may look at a file again.
const STAYS = { ignoreFocusOut: true };

/** The arguments of Accept. `version` is that of the page which has the button. */
type Shown = [uri: string, at: Position, name: string, version: string];

export class Reviews implements vscode.Disposable {
  private readonly view: View;
  private readonly texts: string[] = [];
  private readonly listeners: vscode.Disposable;
  /** The version that was first shown. The server offers Accept for no other. */
  private opened: { seen?: string | undefined } = {};

  constructor(
    context: vscode.ExtensionContext,
    private readonly server: Server,
  ) {
    this.view = new View(context, server, {
      name: "review",
      title: l10n.t("Review"),
      absent: l10n.t("There is nothing to review here."),
      load: async (client, place) => {
        const { opened } = this;
        const review = await request(client, "huoban/review", { ...place, ...opened });
        if (!review) return null;
        opened.seen ??= review.version ?? undefined;
        const { render } = await import("./markdown");
        const { html, links } = render(review.markdown);
        return {
          title: l10n.t("Review of {0}", review.bookmark.name),
          // A click counts only for the page that has the same markup, and so the same version.
          html: `${html}<!-- ${review.version ?? ""} -->`,
          targets: links.map(linkTarget),
          actions: review.actions.map((action) => () => this.press(action, review)),
          bookmark: review.bookmark,
        };
      },
    });
    this.listeners = vscode.Disposable.from(
      this.view,
      vscode.workspace.registerTextDocumentContentProvider(TEXTS, {
        provideTextDocumentContent: ({ query }) => this.texts[Number(query)],
      }),
      vscode.workspace.onDidSaveTextDocument(() => this.refresh()),
      onNotification(server, "huoban/accepted", ({ uris }) => void saveAll(uris)),
    );
  }

  async open(uri: string, { line, character }: Position): Promise<void> {
    this.opened = {};
    await this.view.open(vscode.Uri.parse(uri), new vscode.Position(line, character));
  }

  refresh(): void {
    this.view.refresh();
  }

  dispose(): void {
    this.listeners.dispose();
  }

  /** A button can do these things and no other, whatever the answer names. */
  private async press(action: Command, review: Review): Promise<void> {
    const values: unknown[] = action.arguments ?? [];
    switch (action.command) {
      case "huoban.review":
        return this.open(...(values as [string, Position]));
      case "huoban.compare":
        return this.compare(...(values as [string, string, string | null]));
      case "huoban.runInTerminal":
        return runInTerminal(...(values as [string, string[]]));
      case "huoban.acceptReview":
        return this.accept(values as Shown, review, null, null);
      case "huoban.acceptAs":
        return this.acceptAs(values as Shown, review);
    }
  }

  /** Without `now`, the file itself is on the right. */
  private async compare(uri: string, reviewed: string, now: string | null): Promise<void> {
    const file = vscode.Uri.parse(uri);
    const fixed = (text: string) =>
      vscode.Uri.from({ scheme: TEXTS, path: file.path, query: String(this.texts.push(text) - 1) });
    const title = l10n.t("{0} (reviewed ↔ now)", path.basename(file.fsPath));
    const sides = [fixed(reviewed), now === null ? file : fixed(now)];
    const options = { viewColumn: textColumn() };
    await vscode.commands.executeCommand("vscode.diff", ...sides, title, options);
  }

  private async acceptAs(shown: Shown, review: Review): Promise<void> {
    const effects = await vscode.window.showQuickPick(
      review.allEffects.map((label) => ({ label, picked: review.effects.includes(label) })),
      {
        ...STAYS,
        canPickMany: true,
        placeHolder: l10n.t("Tick the side effects that it can have."),
      },
    );
    const level =
      effects &&
      (await vscode.window.showQuickPick(["reviewed", "trusted"], {
        ...STAYS,
        placeHolder: l10n.t("Which level should its Trust have?"),
      }));
    if (!effects || !level) return;
    const ticked = effects.map(({ label }) => label);
    await this.accept(shown, review, level, ticked);
  }

  private async accept(
    shown: Shown,
    review: Review,
    level: string | null,
    effects: string[] | null,
  ): Promise<void> {
    // The hashes are of the files on disk, and an editor shows its unsaved text in their place.
    const unsaved = vscode.workspace.textDocuments.find(
      ({ isDirty, uri }) =>
        isDirty && review.files.some((file) => sameUri(vscode.Uri.parse(file), uri)),
    );
    if (unsaved) {
      const name = path.basename(unsaved.fileName);
      throw new Error(l10n.t("{0} has unsaved changes. Save or revert it, and then accept.", name));
    }
    const client = await this.server.ready();
    if (!client) return;
    const known = await request(client, "huoban/reviewer", { textDocument: { uri: shown[0] } });
    const reviewer =
      known ||
      (await vscode.window.showInputBox({ ...STAYS, prompt: l10n.t("The reviewer's name") }));
    if (!reviewer) return;
    await vscode.commands.executeCommand("huoban.acceptReview", ...shown, level, effects, reviewer);
  }
}

/** A review is spread over several files, which must not be left half saved. */
async function saveAll(uris: string[]): Promise<void> {
  const opening = uris.map(async (uri) => vscode.workspace.openTextDocument(vscode.Uri.parse(uri)));
  await Promise.all((await Promise.all(opening)).map(async (document) => document.save()));
}
