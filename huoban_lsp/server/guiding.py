"""Completion for a client with the option `guidedTyping`, which the VS Code extension sets.

There, lists open by themselves, and Enter and Tab accept the first entry of one that is open. So a
list must lead on to the next, and must never stand between the author and a finished word.
"""

from lsprotocol import types as lsp

from huoban_lsp.i18n import _
from huoban_lsp.ide.completion import rank
from huoban_lsp.ide.suggestions import Choice, Completions, Item
from huoban_lsp.project.document import File
from huoban_lsp.server.client import Client
from huoban_lsp.syntax.lines import line_at
from huoban_lsp.text import Edit, Span

_NEXT_LIST = lsp.Command("", "editor.action.triggerSuggest")
_MOVE_ON = lsp.Command("", "huoban.moveOn")
# A filter that no word matches.
_NO_WORD = " "
# A longer list is narrowed here at each key, which costs less than comparing all its words.
_FEW = 30


def guide(
    client: Client,
    file: File,
    offset: int,
    found: Completions | None,
    answer: lsp.CompletionList,
    *,
    after_enter: bool,
) -> None:
    """Changes `answer`, which has an entry for each item of `found`."""
    line = line_at(file.text, offset)
    if found and found.items:
        for item, entry in zip(found.items, answer.items, strict=True):
            entry.command = _NEXT_LIST if item.leads_on else None
        if found.choice is not Choice.KEY:
            _guide_values(client, file, offset, found, answer)
        first = found.items[0]
        if after_enter and found.lacking_indent:
            answer.items = [_indent(client, file, offset, found), *answer.items]
        elif after_enter and (first.outdent or not first.is_needed):
            answer.items = [_blank_line(client, file, Span(line.start, offset)), *answer.items]
    if not answer.items and file.text[line.start : offset].strip():
        # With no entry of ours, the editor would offer words from the text. This one never shows.
        hidden = lsp.TextEdit(
            client.range(file, line.first, offset), file.text[line.first : offset]
        )
        answer.items = [lsp.CompletionItem(_NO_WORD, filter_text=_NO_WORD, text_edit=hidden)]


def _guide_values(
    client: Client, file: File, offset: int, found: Completions, answer: lsp.CompletionList
) -> None:
    span, typed = _inside_quotes(client, file, offset, found, answer), found.typed
    words = [item.word for item in found.items]
    is_short = len(words) <= _FEW and not found.is_incomplete
    if found.choice is Choice.LISTED and is_short and not _overlap(words):
        # Short of its last letter, an entry leaves the list at the moment that it is typed out.
        for word, entry in zip(words, answer.items, strict=True):
            if entry.filter_text is None and len(word) > 1:
                entry.filter_text = word[:-1]
    else:
        answer.is_incomplete = True
        entries = dict(zip(words, answer.items, strict=True))
        matching = rank(typed, words)
        if found.choice is Choice.TEXT:
            matching = [word for word in matching if word.lower().startswith(typed.lower())]
        answer.items = [entries[word] for word in matching]
        for place, entry in enumerate(answer.items):
            entry.sort_text = f"{place:03}"
    if typed and offset == span.end and any(_is_finished(item, typed) for item in found.items):
        answer.items = []
    elif found.choice is Choice.NAME and answer.items:
        written = file.text[span.start : span.end]
        keep = lsp.CompletionItem(
            written,
            kind=lsp.CompletionItemKind.Text,
            detail=_("as typed"),
            sort_text="-",
            text_edit=lsp.TextEdit(client.range(file, *span), written),
            command=_MOVE_ON,
        )
        answer.items = [keep, *answer.items]


def _is_finished(item: Item, typed: str) -> bool:
    return item.word == typed and not item.leads_on


def _overlap(words: list[str]) -> bool:
    """Whether one of the words, typed out, would still match a longer one."""
    by_length = sorted((word.lower() for word in words), key=len)
    for index, word in enumerate(by_length):
        for longer in by_length[index + 1 :]:
            letters = iter(longer)
            if len(longer) > len(word) and all(letter in letters for letter in word):
                return True
    return False


def _inside_quotes(
    client: Client, file: File, offset: int, found: Completions, answer: lsp.CompletionList
) -> Span:
    """Edit only the text between quotes, since an edit around a tab stop ends its snippet."""
    start, end = found.span
    quote = file.text[start : start + 1]
    if quote not in ("'", '"') or not start < offset < end or file.text[end - 1] != quote:
        return found.span
    inside = Span(start + 1, end - 1)
    edited = client.range(file, *inside)
    for item, entry in zip(found.items, answer.items, strict=True):
        if item.text[0] == item.text[-1] == quote:
            entry.text_edit = lsp.TextEdit(edited, item.text[1:-1])
            word = (entry.filter_text or "")[1:-1]
            entry.filter_text = word if word != item.word else None
    return inside


def _indent(client: Client, file: File, offset: int, found: Completions) -> lsp.CompletionItem:
    """Keeps Tab after Enter what it is in any other file."""
    spaces = " " * found.lacking_indent
    return lsp.CompletionItem(
        _("(indent)"),
        kind=lsp.CompletionItemKind.Text,
        sort_text="-",
        filter_text=_NO_WORD,
        text_edit=client.text_edit(file, Edit(offset, offset, spaces)),
        insert_text_mode=client.as_is_mode,
        command=_NEXT_LIST if any(item.text.startswith(spaces) for item in found.items) else None,
    )


def _blank_line(client: Client, file: File, indent: Span) -> lsp.CompletionItem:
    """Keeps a second Enter what it is in any other file."""
    text = file.writer.newline + file.text[indent.start : indent.end]
    return lsp.CompletionItem(
        _("(blank line)"),
        kind=lsp.CompletionItemKind.Text,
        sort_text="-",
        filter_text=_NO_WORD,
        text_edit=client.text_edit(file, Edit(indent.end, indent.end, text)),
        insert_text_mode=client.as_is_mode,
        additional_text_edits=[client.text_edit(file, Edit(*indent, ""))]
        if text.strip("\r\n")
        else None,
    )
