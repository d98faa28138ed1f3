// Tells the server why a list is wanted, and keeps lists out of the way of someone typing.
// huoban_lsp/ide/enter_key.py explains how Enter stays safe however late an answer comes.

import * as vscode from "vscode";
import type { LanguageClient, Middleware } from "vscode-languageclient/node";
import { isServed } from "./documents";

const { Invoke, TriggerCharacter, TriggerForIncompleteCompletions } = vscode.CompletionTriggerKind;

/**
 * What the keybindings in package.json know of the open list. They act at once, where we would be
 * late. VS Code goes on showing a list while it asks again, as it does when the cursor moves left.
 * So Backspace and Left close ours first, and Enter and Tab ignore one whose selection is gone.
 */
type ListState = "none" | "plain" | "keepsEnter" | "forSelection";

/** One character of a key or a value. */
const LETTER = /^[^\s,:\]}"']$/u;

/** The last answer. Its list is good while the text from `start` begins one of the filters. */
interface Answer {
  document: vscode.TextDocument;
  start: vscode.Position;
  filters: string[];
  isAskedFor: boolean;
  selected: string | undefined;
}

export class Typing {
  private marks: string[] = [];
  /** The document whose skeleton is being filled in with Tab. */
  private filling: vscode.TextDocument | undefined;
  /** Where its last selected tab stop starts. */
  private tabStop: vscode.Position | undefined;
  private answer: Answer | undefined;
  /** The line of the last edit, until VS Code has asked about it. */
  private editedLine: number | undefined;
  /** Where the last edit ended, if it typed one letter. */
  private letterEnd: vscode.Position | undefined;
  /** How many of our own calls for a list are under way. */
  private suggesting = 0;
  private listeners: vscode.Disposable | undefined;

  /** Call this once the server can answer. */
  start(client: LanguageClient): void {
    this.listeners = vscode.Disposable.from(
      vscode.window.onDidChangeActiveTextEditor(() => setListState("none")),
      vscode.commands.registerCommand("huoban.suggestAgain", () => this.suggest()),
      vscode.commands.registerCommand("huoban.suggestAtSlot", () => this.suggestAtSlot()),
      vscode.window.onDidChangeTextEditorSelection((event) => this.moved(event)),
      vscode.workspace.onDidChangeTextDocument((event) => this.changed(event)),
    );
    client.sendRequest<string[]>("huoban/placeholderMarks", {}).then(
      (marks) => (this.marks = marks),
      (error: unknown) => client.error("No placeholder marks", error),
    );
    const document = vscode.window.activeTextEditor?.document;
    if (document?.isDirty && wantsSkeletons(document)) void this.suggest();
  }

  stop(): void {
    this.listeners?.dispose();
    this.fill(undefined);
    void setListState("none");
  }

  readonly middleware: Middleware = {
    provideCompletionItem: async (document, position, context, token, next) => {
      const { version } = document;
      const slot = context.triggerKind === Invoke ? this.slotAt(document, position) : undefined;
      const triggerKind = slot ? Invoke : this.reason(document, position, context.triggerKind);
      const selected = slot && document.getText(slot);
      // A selected value is about to be replaced, so none of it counts as typed.
      const list = await next(
        document,
        slot?.start ?? position,
        { ...context, triggerKind },
        token,
      );
      if (token.isCancellationRequested) return list;
      let items = list instanceof vscode.CompletionList ? list.items : undefined;
      // The next Tab is meant to leave the tab stop, and must not replace the name.
      if (triggerKind === TriggerCharacter && this.isNewNameAtTabStop(document, items?.[0]))
        items = [];
      const [first] = items ?? [];
      if (selected) items?.forEach((item) => replaceSelection(item, selected));

      const keepsEnter = !first || dataOf(first)?.keepsEnter;
      const state = selected ? "forSelection" : keepsEnter ? "keepsEnter" : "plain";
      await setListState(items ? state : "none");
      const isLate = document.version !== version;
      this.answer = undefined;
      if (items && (first || isLate)) {
        this.answer = {
          document,
          start: first?.range instanceof vscode.Range ? first.range.start : position,
          filters: selected ? [] : items.map(filterOf),
          isAskedFor: !slot && triggerKind !== TriggerCharacter,
          selected,
        };
      }
      if (isLate) this.askAgainIfOutgrown();
      return items && !first ? [noWordSuggestions(position)] : list;
    },
  };

  /** VS Code says `Invoke` for Ctrl+Space, but also for a typed letter and for our own calls. */
  private reason(
    document: vscode.TextDocument,
    position: vscode.Position,
    given: vscode.CompletionTriggerKind,
  ): vscode.CompletionTriggerKind {
    const before = document.lineAt(position).text.slice(0, position.character);
    const isInWord = document.getWordRangeAtPosition(position)?.start.isBefore(position);
    const followsLetter = this.editedLine === position.line && Boolean(isInWord);
    if (this.suggesting === 0) this.editedLine = undefined;
    if (given !== Invoke || !(followsLetter || this.suggesting > 0)) return given;
    const { answer } = this;
    const isSameLine = answer?.document === document && answer.start.line === position.line;
    const goesOn = isSameLine && /^[^\s:,]+$/.test(before.slice(answer.start.character));
    return goesOn && answer.isAskedFor ? TriggerForIncompleteCompletions : TriggerCharacter;
  }

  private changed({ document, contentChanges, reason }: vscode.TextDocumentChangeEvent): void {
    const editor = vscode.window.activeTextEditor;
    // With linked tab stops there is a change for each, and the first cursor's comes last.
    const change = contentChanges.at(-1);
    if (!change || document !== editor?.document || !isServed(document)) return;
    const { start } = change.range;
    this.editedLine = start.line;
    const isLetter = !reason && LETTER.test(change.text);
    this.letterEnd = isLetter ? start.translate(0, change.text.length) : undefined;
    const isSkeleton = !reason && this.isPlaceholder(change.text);
    if (isSkeleton) this.fill(document);
    // Either edit ends by selecting a tab stop, which we know of once VS Code has answered us.
    if (isSkeleton || (!reason && change.text && change.text === this.answer?.selected))
      void vscode.commands.executeCommand("noop").then(() => this.suggestAtSlot());
    if (isLetter && this.answer?.document !== document && wantsSkeletons(document))
      void this.suggest();
    else this.askAgainIfOutgrown();
  }

  /** VS Code would not, if the list came late or was asked for, or the letter is punctuation. */
  private askAgainIfOutgrown(): void {
    const { answer, letterEnd } = this;
    if (!answer || answer.start.line !== letterEnd?.line) return;
    if (answer.document !== vscode.window.activeTextEditor?.document) return;
    const typed = answer.document.getText(new vscode.Range(answer.start, letterEnd)).toLowerCase();
    if (answer.filters.some((filter) => filter.startsWith(typed))) return;
    void this.suggest();
  }

  /**
   * Only a click opens a list from here. Find and the Problems view select text just as a tab stop
   * does, and a list would take the keyboard from them. So Tab's keybinding asks for its own list.
   */
  private moved({ textEditor, selections, kind }: vscode.TextEditorSelectionChangeEvent): void {
    const { document } = textEditor;
    const [selection] = selections;
    if (!selection || !isServed(document)) return;
    const { Mouse, Command } = vscode.TextEditorSelectionChangeKind;
    if (kind === Mouse) {
      this.fill(undefined);
      if (selection.isEmpty) this.suggestAtSlot();
    } else if (kind === Command && document === this.filling && !selection.isEmpty) {
      this.tabStop = selection.start;
      const isOurs =
        isTabStop(document, selection) || this.isPlaceholder(document.getText(selection));
      if (!isOurs) this.fill(undefined);
    }
  }

  private fill(document: vscode.TextDocument | undefined): void {
    if (document === this.filling) return;
    this.filling = document;
    void vscode.commands.executeCommand("setContext", "huoban.filling", Boolean(document));
  }

  private suggestAtSlot(): void {
    const editor = vscode.window.activeTextEditor;
    if (!editor || !isServed(editor.document)) return;
    if (this.slotAt(editor.document, editor.selection.end)) void this.suggest();
  }

  /** The selection, if it is a skeleton's tab stop or a cursor in a placeholder. */
  private slotAt(document: vscode.TextDocument, at: vscode.Position): vscode.Range | undefined {
    const editor = vscode.window.activeTextEditor;
    if (editor?.document !== document || !editor.selection.end.isEqual(at)) return undefined;
    const { selection } = editor;
    const mayBeStop = document === this.filling || !selection.isEmpty;
    if (mayBeStop && isTabStop(document, selection)) return selection;
    const word = selection.isEmpty && document.getWordRangeAtPosition(at, /[^\s,"'[\]{}]+/);
    return word && this.isPlaceholder(document.getText(word)) ? selection : undefined;
  }

  private isNewNameAtTabStop(document: vscode.TextDocument, item?: vscode.CompletionItem): boolean {
    if (document !== this.filling || !(item?.range instanceof vscode.Range)) return false;
    return Boolean(dataOf(item)?.isNewName && this.tabStop?.isEqual(item.range.start));
  }

  private isPlaceholder(text: string): boolean {
    return this.marks.some((mark) => text.includes(mark));
  }

  /** The request reaches the middleware before the command ends, wherever the cursor is by then. */
  private async suggest(): Promise<void> {
    this.suggesting++;
    try {
      void vscode.commands.executeCommand("hideSuggestWidget");
      // With `auto`, an empty answer shows nothing, not "No suggestions."
      await vscode.commands.executeCommand("editor.action.triggerSuggest", { auto: true });
    } finally {
      this.suggesting--;
    }
  }
}

/** Whether all that a file holds is the word that lists the skeletons. */
export function wantsSkeletons(document: vscode.TextDocument): boolean {
  if (!isServed(document) || document.lineCount > 10) return false;
  return /^[\s{"]*huoban[a-z]*[\s}"]*$/i.test(document.getText());
}

function setListState(state: ListState): Thenable<unknown> {
  return vscode.commands.executeCommand("setContext", "huoban.list", state);
}

function dataOf(item: object): { keepsEnter?: boolean; isNewName?: boolean } | undefined {
  return "data" in item ? (item.data ?? undefined) : undefined;
}

function filterOf({ filterText, label }: vscode.CompletionItem): string {
  return (filterText ?? (typeof label === "string" ? label : label.label)).toLowerCase();
}

/** With no entry of ours, VS Code offers the file's words. It never shows one that spans lines. */
function noWordSuggestions({ line }: vscode.Position): vscode.CompletionItem {
  const item = new vscode.CompletionItem(" ");
  item.range = new vscode.Range(line, 0, line + 1, 0);
  return item;
}

/** Whether the selection is a whole value, or the inside of empty brackets. */
function isTabStop(document: vscode.TextDocument, selection: vscode.Range): boolean {
  const { start, end } = selection;
  const { text } = document.lineAt(start);
  const [before, after] = [text.slice(0, start.character), text.slice(end.character)];
  if (selection.isEmpty) return before.endsWith("[") && after.startsWith("]");
  return selection.isSingleLine && /(: |- |["[])$/.test(before) && /^($|[",\]}])/.test(after);
}

/** Every entry stays in the list. The selected value comes first, and leads to the next tab stop. */
function replaceSelection(item: vscode.CompletionItem, selected: string): void {
  item.filterText = selected;
  if (item.insertText !== selected) return;
  item.preselect = true;
  item.command = { title: "", command: "jumpToNextSnippetPlaceholder" };
}
