"""Completion requests, fitted to what the client does with snippets, indentation and Enter."""

from lsprotocol import types as lsp

from huoban_lsp.i18n import _
from huoban_lsp.ide import enter_key, snippets
from huoban_lsp.ide.completion import complete
from huoban_lsp.ide.suggestions import Completions, Item, Trigger
from huoban_lsp.project.document import File
from huoban_lsp.project.source import Source
from huoban_lsp.schema.skeleton import MARKS, is_placeholder
from huoban_lsp.server.client import Client
from huoban_lsp.server.routes import route
from huoban_lsp.server.session import Session
from huoban_lsp.syntax.lines import line_at
from huoban_lsp.text import Edit

TRIGGERS = [" ", '"', "/"]

# The VS Code extension sets this option. It sends `Invoked` only for a list that was asked for,
# and leaves Enter alone while the items' data says `keepsEnter`. With `isNewName` it also keeps
# the list away from the Tab that leaves a tab stop.
_GUARDS_ENTER = "guardEnter"
_NEXT_LIST = lsp.Command("", "editor.action.triggerSuggest")
_ITEM = "text_document.completion.completion_item"
_KINDS = {
    "key": lsp.CompletionItemKind.Property,
    "item": lsp.CompletionItemKind.Property,
    "empty": lsp.CompletionItemKind.Property,
    "constant": lsp.CompletionItemKind.Value,
    "object": lsp.CompletionItemKind.Class,
    "capability": lsp.CompletionItemKind.Interface,
    "name": lsp.CompletionItemKind.Variable,
    "file": lsp.CompletionItemKind.File,
    "folder": lsp.CompletionItemKind.Folder,
    "skeleton": lsp.CompletionItemKind.Snippet,
}


@route(lsp.TEXT_DOCUMENT_COMPLETION, options=lsp.CompletionOptions(trigger_characters=TRIGGERS))
def on_completion(session: Session, params: lsp.CompletionParams) -> lsp.CompletionList | None:
    """None if the file is not Huoban's, so that the editor goes on to its own suggestions."""
    client, workspace = session.client, session.workspace
    here = session.here(params.text_document.uri, params.position)
    path = client.path(params.text_document.uri) or ""
    source = here.source if here else workspace.files.buffers.get(path)
    if source is None:
        return None
    file, offset = source.file, client.offset(source.file, params.position)
    trigger = _trigger(client, params.context, source, offset)
    scope = workspace.scope_of(path)
    project, as_is = scope.project if scope else None, bool(client.as_is_mode)
    found = complete(project, source, offset, trigger, new_lines=as_is, outward=as_is)
    if found is None:
        return lsp.CompletionList(is_incomplete=False, items=[]) if source.documents else None
    if client.has_option(_GUARDS_ENTER):
        return _guarded_list(client, file, offset, found, trigger)
    entries = _entries(client, file, offset, found, [(item, item.word) for item in found.items])
    # A list of values is asked for again at each key, so that it ends once the value is typed out.
    return lsp.CompletionList(is_incomplete=found.is_incomplete or bool(found.value), items=entries)


@route("huoban/placeholderMarks")
def on_placeholder_marks(_session: Session, _params: object) -> list[str]:
    return list(MARKS)


def _trigger(
    client: Client, context: lsp.CompletionContext | None, source: Source, offset: int
) -> Trigger:
    kind = context.trigger_kind if context else lsp.CompletionTriggerKind.Invoked
    if kind == lsp.CompletionTriggerKind.TriggerCharacter:
        return Trigger.TYPING
    if kind == lsp.CompletionTriggerKind.TriggerForIncompleteCompletions:
        return Trigger.NARROWING
    if source.file.text[offset - 1 : offset].isalnum() and not client.has_option(_GUARDS_ENTER):
        # LSP says `Invoked` both for Ctrl+Space and for a typed letter.
        return Trigger.NARROWING if source.documents else Trigger.TYPING
    return Trigger.ASKED


def _guarded_list(
    client: Client, file: File, offset: int, found: Completions, trigger: Trigger
) -> lsp.CompletionList:
    keeps_enter = enter_key.keeps_enter(found, trigger)
    filters = enter_key.filters(found, keeps_enter)
    # An empty filter would count as none. No typed text matches a line break.
    items = [(item, found.typed + rest or "\n") for item, rest in filters]
    entries = _entries(client, file, offset, found, items)
    is_new_name = bool(found.value and found.value.defines)
    for (item, _filter), entry in zip(items, entries, strict=True):
        entry.command = _NEXT_LIST if item.leads_on else None
        if keeps_enter:
            entry.data = {"keepsEnter": True, "isNewName": is_new_name}
            entry.detail = " · ".join(filter(None, (_("Tab accepts"), entry.detail)))
    # While VS Code asks again for an incomplete list, a key would accept from the old one.
    return lsp.CompletionList(is_incomplete=False, items=entries)


def _kind(client: Client, category: str) -> lsp.CompletionItemKind:
    """Folder is the only one of ours that the protocol's first version lacks."""
    known = client.can("text_document.completion.completion_item_kind.value_set") or ()
    is_unknown = category == "folder" and _KINDS[category] not in known
    return _KINDS["file" if is_unknown else category]


def _documentation(client: Client, text: str) -> lsp.MarkupContent | str:
    capability = f"{_ITEM}.documentation_format"
    content = client.markup(capability, text)
    return content if client.can(capability) else content.value


def _entries(
    client: Client, file: File, offset: int, found: Completions, items: list[tuple[Item, str]]
) -> list[lsp.CompletionItem]:
    """Each item comes with the text that the client filters it by."""
    line = line_at(file.text, offset)
    has_snippets, as_is = bool(client.can(f"{_ITEM}.snippet_support")), client.as_is_mode
    has_notes = bool(client.can(f"{_ITEM}.label_details_support"))
    always_adjusts = client.can("text_document.completion.insert_text_mode") == 2
    start, end = found.span
    written = file.text[start:end]
    quote = written[0] if written.startswith(("'", '"')) else ""
    is_between_quotes = quote and start < offset < end and written.endswith(quote)
    closing_quote = quote if offset == end and written[1:].endswith(quote) else ""
    whole = client.range(file, start, end)
    inside = client.range(file, start + 1, end - 1) if is_between_quotes else None
    entries = []
    for rank, (item, word) in enumerate(items):
        # Everything may take the place of a placeholder, so everything must match it.
        word = written.strip("\"'") if is_placeholder(written.strip("\"'")) else word
        span, text, filter_text = whole, item.text, quote + word + closing_quote
        if inside and text[0] == text[-1] == quote and quote not in text[1:-1]:
            # An edit that reaches around a tab stop would end its snippet.
            span, text, filter_text = inside, text[1:-1], word
        is_snippet = has_snippets and snippets.OPEN in text
        text = snippets.as_snippet(text) if is_snippet else snippets.as_plain(text)
        if (is_snippet or always_adjusts) and not as_is:
            # Such a client puts the cursor's indentation before each further line.
            text = text.replace("\n" + " " * min(line.indent, offset - line.start), "\n")
        extra = Edit(line.start, line.start + item.outdent, "") if item.outdent else found.extra
        detail = item.detail if has_notes else " · ".join(filter(None, (item.note, item.detail)))
        entries.append(
            lsp.CompletionItem(
                label=item.label,
                label_details=lsp.CompletionItemLabelDetails(description=item.note)
                if has_notes and item.note
                else None,
                kind=_kind(client, item.category),
                detail=detail or None,
                documentation=_documentation(client, item.documentation)
                if item.documentation
                else None,
                sort_text=f"{rank:03}",
                filter_text=filter_text if filter_text != item.label else None,
                text_edit=lsp.TextEdit(span, text),
                insert_text_format=lsp.InsertTextFormat.Snippet if is_snippet else None,
                insert_text_mode=as_is if "\n" in text or text.startswith("  ") else None,
                additional_text_edits=[client.text_edit(file, extra)] if extra else None,
            )
        )
    return entries
