"""Someone at the keyboard of VS Code with its default settings, as the server sees them."""

import re

from lsprotocol import types as lsp

from huoban_lsp.server.completion import TRIGGERS

VS_CODE = {"initialization_options": {"guardEnter": True}}

_SNIPPET_PART = re.compile(r"\$\{(\d+):?((?:\\.|[^\\}])*)\}|\\(.)|(.)", re.DOTALL)


def expand(snippet):
    """The text, and for each tab stop in turn the spans that it selects."""
    text, stops = "", {}
    for number, content, escaped, plain in _SNIPPET_PART.findall(snippet):
        part = re.sub(r"\\(.)", r"\1", content) + escaped + plain
        if number:
            stops.setdefault(int(number), []).append([len(text), len(text) + len(part)])
        text += part
    return text, [stops[number] for number in sorted(stops)]


def _matches(typed, word):
    letters = iter(word.lower())
    return all(letter in letters for letter in typed.lower())


class Typist:
    """`shown` is the list that is open. `cursors` and `stops` hold spans, which edits move."""

    def __init__(self, editor, name, marked="$0", newline="\n"):
        self.editor, self.name, self.newline = editor, name, newline
        marked = marked.replace("\n", newline)
        editor.open(name, marked.replace("$0", ""), "json" if name.endswith(".json") else "yaml")
        self.cursors = [[marked.index("$0")] * 2]
        self.stops = []
        self.sent = []
        self.shown = []

    @property
    def text(self):
        return self.editor.text(self.name)

    @property
    def selected(self):
        return self.text[slice(*self.cursors[0])]

    @property
    def labels(self):
        return [item.label for item in self.shown]

    @property
    def enter_accepts(self):
        return bool(self.shown) and not self.shown[0].data

    async def open_list(self, typed=None):
        """Ctrl+Space, unless a key was `typed`. A selected value counts as nothing typed."""
        at = self.cursors[0][0]
        kind = lsp.CompletionTriggerKind(2 if typed else 1)
        params = lsp.CompletionParams(
            self.editor.id(self.name),
            self.editor.position(self.name, at),
            context=lsp.CompletionContext(kind, typed),
        )
        answer = await self.editor.client.text_document_completion_async(params)
        self.sent = answer and list(answer.items)
        self.shown = [
            item
            for item in sorted(self.sent or (), key=lambda item: item.sort_text or "")
            if _matches(
                self.text[self._span(item.text_edit)[0] : at], item.filter_text or item.label
            )
        ]

    async def type(self, text):
        self._write(text)
        self.shown = []
        if text[-1] in TRIGGERS or text[-1].isalnum():
            await self.open_list(text[-1])

    async def enter(self):
        """The new line keeps the indent of this one, even after a colon or a dash."""
        assert not self.enter_accepts, "Enter would accept the first of these"
        line = self.text[: self.cursors[0][0]].rpartition("\n")[2]
        indent = len(line) - len(line.lstrip())
        self._write(self.newline + " " * indent)
        self.shown = []

    async def tab(self):
        assert not self.shown, "Tab would accept the first of these"
        self.cursors = self.stops.pop(0)
        if self.selected:
            await self.open_list()

    def escape(self):
        self.shown = []

    async def accept(self, label, note=None):
        """The first entry with this label, and with this note if it has one."""
        found = [i for i in self.shown if i.label == label and _note(i) in (None, note or _note(i))]
        assert found, (label, note, self.labels, self.text)
        item, self.shown = found[0], []
        start, end = self._span(item.text_edit)
        before, after = self.cursors[0][0] - start, end - self.cursors[0][1]
        self.cursors = [[first - before, last + after] for first, last in self.cursors]
        for edit in item.additional_text_edits or ():
            self._replace(*self._span(edit), edit.new_text)
        text, stops = item.text_edit.new_text, []
        if item.insert_text_format == lsp.InsertTextFormat.Snippet:
            text, stops = expand(text)
        start = self.cursors[0][0]
        self._write(text)
        if stops:
            stops = [[[start + a, start + b] for a, b in spans] for spans in stops]
            self.cursors, *self.stops = [*stops, self.cursors, *self.stops]
        if item.command and item.command.command == "editor.action.triggerSuggest":
            await self.open_list()

    def _span(self, edit):
        return [self.editor.offset(self.name, at) for at in (edit.range.start, edit.range.end)]

    def _write(self, text):
        for cursor in self.cursors:
            start = cursor[0]
            self._replace(*cursor, text)
            cursor[:] = [start + len(text)] * 2

    def _replace(self, start, end, text):
        self.editor.splice(self.name, start, end, text)
        growth = len(text) - (end - start)
        for span in (span for spans in [self.cursors, *self.stops] for span in spans):
            span[:] = [at + growth if at >= end else at for at in span]


def _note(item):
    return item.label_details and item.label_details.description
