// Opens the list of suggestions where VS Code would wait for Ctrl+Space. The server fills it.

import * as vscode from "vscode";
import type { Middleware } from "vscode-languageclient/node";
import { isUnwritten } from "./discovery";
import { isServed } from "./documents";

const PLACEHOLDER = /todo-fill-in|TODO_FILL_IN|(f111){10}/;
/** The filter of an entry that no typed word may match. */
const NO_WORD = " ";
const NEXT_STOP = "jumpToNextSnippetPlaceholder";

export class Typing {
  /** The document whose skeleton is being filled in with Tab. */
  private filling: vscode.TextDocument | undefined;
  /** The line whose list holds only for the text that it was made for. */
  private narrowing: { document: vscode.TextDocument; line: number } | undefined;
  /** The lines of the last edit, if it added one letter to a word. */
  private typedOn: number[] = [];
  private listeners: vscode.Disposable | undefined;

  /** Call this once the server can answer. */
  start(): void {
    this.listeners = vscode.Disposable.from(
      vscode.commands.registerCommand("huoban.moveOn", moveOn),
      vscode.window.onDidChangeActiveTextEditor(offerSkeletons),
      vscode.window.onDidChangeTextEditorSelection((event) => this.moved(event)),
      vscode.workspace.onDidChangeTextDocument((event) => this.changed(event)),
    );
    offerSkeletons(vscode.window.activeTextEditor);
  }

  stop(): void {
    this.listeners?.dispose();
  }

  readonly middleware: Middleware = {
    provideCompletionItem: async (document, position, context, token, next) => {
      const { version } = document;
      const before = document.lineAt(position).text.slice(0, position.character);
      const selected = selectionEndingAt(document, position);
      // A selected value is about to be replaced, so none of it counts as typed.
      const list = await next(document, selected?.start ?? position, context, token);
      if (!list || Array.isArray(list)) return list;
      if (selected) skipUnchanged(list.items, before.slice(selected.start.character));
      this.narrowing =
        selected || list.isIncomplete ? { document, line: position.line } : undefined;
      if (!this.narrowing) return list;

      // While it asks again for an incomplete list, VS Code lets Enter accept from the old one.
      // So these entries match the present text alone, and we ask again ourselves.
      if (document.version !== version && !token.isCancellationRequested) this.askAgain();
      for (const item of list.items) {
        if (item.range instanceof vscode.Range && item.filterText !== NO_WORD) {
          item.filterText = before.slice(item.range.start.character) || NO_WORD;
        }
      }
      return list.items;
    },
  };

  private changed({ document, contentChanges, reason }: vscode.TextDocumentChangeEvent): void {
    const [change] = contentChanges;
    if (!change || reason || document !== vscode.window.activeTextEditor?.document) return;
    if (isServed(document) && PLACEHOLDER.test(change.text)) this.filling = document;
    const isLetter = /^[^\s,:\]}"']$/u.test(change.text);
    this.typedOn = isLetter ? contentChanges.map(({ range }) => range.start.line) : [];
    this.askAgain();
  }

  private askAgain(): void {
    if (!this.narrowing || !this.typedOn.includes(this.narrowing.line)) return;
    if (this.narrowing.document !== vscode.window.activeTextEditor?.document) return;
    void vscode.commands.executeCommand("hideSuggestWidget");
    suggest();
  }

  private moved({ textEditor, selections, kind }: vscode.TextEditorSelectionChangeEvent): void {
    const { document } = textEditor;
    const [selection] = selections;
    if (!selection?.isSingleLine || !isServed(document)) return;
    if (kind === vscode.TextEditorSelectionChangeKind.Mouse) {
      this.filling = undefined;
      const word = document.getWordRangeAtPosition(selection.active, /[^\s,"'[\]{}]+/);
      if (selection.isEmpty && word && PLACEHOLDER.test(document.getText(word))) suggest();
    } else if (kind === vscode.TextEditorSelectionChangeKind.Command) {
      if (document !== this.filling) return;
      if (isTabStop(document, selection)) suggest();
      // Find selects text too, and must keep the keyboard.
      else if (!selection.isEmpty && !PLACEHOLDER.test(document.getText(selection))) {
        this.filling = undefined;
      }
    }
  }
}

function suggest(): void {
  // With `auto`, an empty answer shows nothing, not "No suggestions."
  void vscode.commands.executeCommand("editor.action.triggerSuggest", { auto: true });
}

/** JSON waits for a first letter: few empty JSON files are meant for Huoban. */
function offerSkeletons(editor: vscode.TextEditor | undefined): void {
  if (!editor || !isUnwritten(editor.document)) return;
  if (editor.document.languageId === "yaml" || editor.document.getText().trim()) suggest();
}

/** Whether the selection is a whole value, or the inside of empty brackets. */
function isTabStop(document: vscode.TextDocument, { start, end, isEmpty }: vscode.Range): boolean {
  const { text } = document.lineAt(start);
  const [before, after] = [text.slice(0, start.character), text.slice(end.character)];
  if (isEmpty) return before.endsWith("[") && after.startsWith("]");
  return /(: |- |["[])$/.test(before) && /^($|[",\]}])/.test(after);
}

function selectionEndingAt(
  document: vscode.TextDocument,
  position: vscode.Position,
): vscode.Range | undefined {
  const editor = vscode.window.activeTextEditor;
  if (editor?.document !== document) return undefined;
  const { selection } = editor;
  const isValue = selection.isSingleLine && !selection.isEmpty && isTabStop(document, selection);
  return isValue && selection.end.isEqual(position) ? selection : undefined;
}

/** The value that is there already comes first, and accepting it goes to the next tab stop. */
function skipUnchanged(items: vscode.CompletionItem[], value: string): void {
  const same = items.find((item) => item.insertText === value);
  if (!same) return;
  same.preselect = true;
  same.command = { title: "", command: NEXT_STOP };
}

/** Does what Tab or Enter would have done, had no list been open. */
async function moveOn(): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  if (!editor) return;
  const { selection } = editor;
  await vscode.commands.executeCommand(NEXT_STOP);
  const endOfLine = editor.document.lineAt(selection.end).range.end;
  if (editor.selection.isEqual(selection) && selection.end.isEqual(endOfLine)) {
    await vscode.commands.executeCommand("type", { text: "\n" });
  }
}
