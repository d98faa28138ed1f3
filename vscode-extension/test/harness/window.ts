// What a user can do and see in one window of VS Code.

import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import type { FrameLocator, Locator, Page } from "playwright-core";
import { eventually } from "./wait";

/** How long one try lasts inside `eventually`. */
const BRIEFLY = { timeout: 3000 };

const CLOSE_KEY = "F7";
/** One key for each editor that `closeEverything` has to close. */
export const KEYBINDINGS = [
  {
    key: CLOSE_KEY,
    command: "runCommands",
    args: {
      commands: [
        "notifications.clearAll",
        "workbench.action.closePanel",
        "workbench.action.revertAndCloseActiveEditor",
      ],
    },
  },
];

export class Window {
  readonly editors: Locator;
  /** The leftmost one. */
  readonly editor: Locator;
  readonly errors: Locator;
  readonly status: Locator;
  readonly suggestions: Locator;
  readonly view: FrameLocator;

  constructor(
    readonly page: Page,
    readonly folder: string,
    /** The extension's log so far. */
    readonly log: () => string,
  ) {
    this.editors = page.locator(".editor-group-container .editor-instance > .monaco-editor");
    this.editor = this.editors.first();
    this.errors = this.editor.locator(".squiggly-error");
    this.status = this.statusItem("huoban-lsp.huoban.status");
    this.suggestions = page.locator(".suggest-widget.visible .monaco-list-row .label-name");
    this.view = page.frameLocator("iframe.webview.ready").frameLocator("#active-frame");
  }

  statusItem(id: string): Locator {
    return this.page.locator(`.statusbar-item[id="${id}"]`);
  }

  path(name: string): string {
    return path.join(this.folder, name);
  }

  read(name: string): string {
    return fs.readFileSync(this.path(name), "utf8");
  }

  /** Waits until one of the matches has this text. */
  async sees(place: Locator, expected: RegExp): Promise<void> {
    await eventually(async () => {
      const texts = (await place.allInnerTexts()).map((text) => text.replaceAll("\u00a0", " "));
      assert.ok(
        texts.some((text) => expected.test(text)),
        `Expected ${String(expected)} in ${JSON.stringify(texts)}`,
      );
    });
  }

  async counts(place: Locator, expected: number): Promise<void> {
    await eventually(async () => assert.equal(await place.count(), expected));
  }

  async logs(expected: RegExp): Promise<void> {
    await eventually(() => assert.match(this.log(), expected));
  }

  /** Waits until these are the only messages, including those whose pop-ups have gone. */
  async hasMessages(...expected: RegExp[]): Promise<void> {
    const centre = this.page.locator(".notifications-center.visible");
    const messages = centre.locator(".notification-list-item-message");
    await this.statusItem("status.notifications").click();
    await centre.waitFor();
    for (const message of expected) await this.sees(messages, message);
    await this.counts(messages, expected.length);
    await this.statusItem("status.notifications").click();
  }

  async ready(): Promise<void> {
    await this.sees(this.status, /Huoban\W+\d+/);
  }

  /** The process ids of this window's servers, oldest first. */
  servers(): number[] {
    return [...this.log().matchAll(/The server is process (\d+)/g)].map((m) => Number(m[1]));
  }

  async press(key: string): Promise<void> {
    await this.page.keyboard.press(key);
  }

  async type(text: string): Promise<void> {
    await this.page.keyboard.type(text);
  }

  /** Chooses an entry of the list that is open at the top of the window. */
  async pick(label: string, options?: { timeout: number }): Promise<void> {
    const labels = this.page.locator(".quick-input-list .monaco-list-row .label-name");
    await labels.filter({ hasText: label }).first().click(options);
  }

  async command(title: string): Promise<void> {
    await this.quickOpen(`>${title}`, title);
  }

  async newObject(kind: string, name: string): Promise<void> {
    await this.command("Huoban: New Object");
    await this.pick(kind);
    await this.giveName(name);
  }

  /** The editor has no Git user, so Accept asks for a name. */
  async giveReviewer(name: string): Promise<void> {
    const box = this.page.locator(".quick-input-widget");
    await box.getByText("The reviewer's name").waitFor();
    await box.locator("input[type=text]").first().fill(name);
    await this.press("Enter");
  }

  /** Answers the question of New Object, and waits for the skeleton. */
  async giveName(name: string): Promise<void> {
    const box = this.page.locator(".quick-input-widget");
    await box.getByText("The name of the new").waitFor();
    await box.locator("input").first().fill(name);
    await this.press("Enter");
    await this.sees(this.editors, new RegExp(`name: ${name}`));
  }

  async open(name: string): Promise<void> {
    await this.quickOpen(name, path.basename(name));
    await this.page
      .locator(".tab.active", { hasText: path.basename(name) })
      .first()
      .waitFor();
  }

  private async quickOpen(query: string, label: string): Promise<void> {
    // The list is built when it opens, and may not hold a new command or file yet.
    await eventually(async () => {
      await this.press("Escape");
      await this.press("F1");
      await this.page.locator(".quick-input-widget input").first().fill(query, BRIEFLY);
      await this.pick(label, BRIEFLY);
    });
  }

  /** The middle of the first visible occurrence of `text` in the editor. */
  private async pointAt(text: string, editor: Locator): Promise<{ x: number; y: number }> {
    const line = editor.locator(".view-line").filter({ hasText: text }).first();
    return line.evaluate((element, wanted) => {
      let offset = element.textContent.replaceAll("\u00a0", " ").indexOf(wanted);
      offset += Math.floor(wanted.length / 2);
      const nodes = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
      while (nodes.nextNode() && offset >= (nodes.currentNode as Text).length) {
        offset -= (nodes.currentNode as Text).length;
      }
      const range = document.createRange();
      range.setStart(nodes.currentNode, offset);
      range.setEnd(nodes.currentNode, offset + 1);
      const { x, y, width, height } = range.getBoundingClientRect();
      return { x: x + width / 2, y: y + height / 2 };
    }, text);
  }

  /** Selects the first occurrence of `text` through Find, wherever lenses have moved it. */
  async select(text: string): Promise<void> {
    await this.command("View: Focus First Editor Group");
    await this.press("ControlOrMeta+Home");
    await this.press("ControlOrMeta+f");
    const input = this.editor.locator(".find-widget.visible .find-part textarea");
    await input.clear();
    await input.fill(text);
    const count = this.editor.locator(".find-widget .matchesCount");
    await this.sees(count, /^\d+ of/);
    // A list of suggestions may have taken the key that goes to the top.
    await eventually(async () => {
      if ((await count.innerText()).startsWith("1 of")) return;
      await this.press("Enter");
      assert.fail(`Find is not at the first ${text}`);
    });
    await this.press("Escape");
    await this.sees(
      this.statusItem("status.editor.selection"),
      new RegExp(`\\(${text.length} sel`),
    );
  }

  async replace(text: string, replacement: string): Promise<void> {
    await this.select(text);
    await this.press("Delete");
    await this.type(replacement);
  }

  /** Rests the mouse on `text` until the hover says what is expected. */
  async hover(text: string, expected: RegExp, editor = this.editor): Promise<void> {
    const hover = this.page.locator(".monaco-hover:not(.hidden)").filter({ hasText: expected });
    await eventually(async () => {
      const { x, y } = await this.pointAt(text, editor);
      await this.page.mouse.move(0, 0);
      await this.page.mouse.move(x, y, { steps: 5 });
      await hover.first().waitFor(BRIEFLY);
    });
  }

  async suggest(): Promise<string[]> {
    return eventually(async () => {
      await this.press("Escape");
      await this.press("Control+Space");
      await this.suggestions.first().waitFor(BRIEFLY);
      return this.suggestions.allInnerTexts();
    });
  }

  async reload(): Promise<void> {
    // Told to open a file, VS Code would bring back no other editor.
    await this.page.evaluate(() => {
      history.replaceState(null, "", location.href.replace(/&payload=.*/, ""));
    });
    const loaded = this.page.waitForEvent("load");
    await this.command("Developer: Reload Window");
    await loaded;
  }

  async close(): Promise<void> {
    // Leaving the page tells VS Code to end this window's extension host.
    this.page.on("dialog", (dialog) => void dialog.accept());
    await this.page.goto("about:blank");
    await this.page.close();
  }

  /** Closes the messages, the panel and all editors, and drops unsaved text. */
  async closeEverything(): Promise<void> {
    await eventually(async () => {
      // A terminal or a webview would keep the key for itself.
      await this.page.locator(".part.statusbar").focus();
      await this.press(CLOSE_KEY);
      assert.equal(await this.page.locator(".tab").count(), 0);
    });
  }

  async restartServer(): Promise<void> {
    const before = this.log().length;
    await this.command("Huoban: Restart Server");
    await eventually(() => assert.match(this.log().slice(before), /Starting.*Ready/s));
  }

  /** A headless page always has the focus, so this tells VS Code that it went and came back. */
  async whileAway(act: () => void): Promise<void> {
    const setFocus = (has: boolean) =>
      this.page.evaluate((focused) => {
        document.hasFocus = () => focused;
        window.dispatchEvent(new Event(focused ? "focus" : "blur"));
      }, has);
    await setFocus(false);
    await this.page.locator(".titlebar.inactive").waitFor();
    act();
    await setFocus(true);
  }

  /** Chooses from the light bulb's list. */
  async codeAction(title: string): Promise<void> {
    const row = this.page.locator(".action-widget .monaco-list-row", { hasText: title });
    await eventually(async () => {
      await this.press("Escape");
      await this.press("ControlOrMeta+.");
      await row.first().waitFor(BRIEFLY);
    });
    await eventually(async () => {
      if (await row.and(this.page.locator(".focused")).count()) return;
      await this.press("ArrowDown");
      assert.fail(`${title} is not selected`);
    });
    await this.press("Enter");
  }

  button(title: string): Locator {
    return this.view.getByRole("button", { name: title }).first();
  }

  notificationButton(title: string): Locator {
    return this.page.locator(".notification-toast").getByRole("button", { name: title });
  }

  lens(title: RegExp): Locator {
    return this.editor.locator(".codelens-decoration a").filter({ hasText: title }).first();
  }

  titleButton(label: string): Locator {
    return this.page.locator(`.editor-actions [aria-label^="${label}"]`);
  }

  /** The count of errors in the whole workspace. */
  async hasErrors(count: number): Promise<void> {
    await this.sees(this.statusItem("status.problems"), new RegExp(`^\\s*${count}\\s`));
  }

  async cursorIsAt(file: string, line: number): Promise<void> {
    await this.sees(this.page.locator(".editor-group-container.active .tab.active"), RegExp(file));
    await this.sees(this.statusItem("status.editor.selection"), new RegExp(`Ln ${line},`));
  }
}
