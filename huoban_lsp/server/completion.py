"""Completion requests, fitted to what the client does with snippets and indentation."""

from lsprotocol import types as lsp

from huoban_lsp.ide import snippets
from huoban_lsp.ide.completion import complete
from huoban_lsp.ide.suggestions import Completions
from huoban_lsp.project.document import File
from huoban_lsp.schema.skeleton import is_placeholder
from huoban_lsp.server import guiding
from huoban_lsp.server.client import Client
from huoban_lsp.server.routes import route
from huoban_lsp.server.session import Session
from huoban_lsp.syntax.lines import line_at
from huoban_lsp.text import Edit

TRIGGERS = [" ", ":", '"', "/", "{", "[", ",", "\n"]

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
def on_completion(session: Session, params: lsp.CompletionParams) -> lsp.CompletionList:
    nothing = lsp.CompletionList(is_incomplete=False, items=[])
    client, workspace = session.client, session.workspace
    here = session.here(params.text_document.uri, params.position)
    path = client.path(params.text_document.uri) or ""
    source = here.source if here else workspace.files.buffers.get(path)
    if source is None:
        return nothing
    file, offset = source.file, client.offset(source.file, params.position)
    is_guided = client.has_option("guidedTyping")
    trigger = params.context.trigger_character if params.context else None
    if trigger and not (here and _is_wanted(trigger, file, offset, is_guided)):
        return nothing

    scope = workspace.scope_of(path)
    project, as_is = scope.project if scope else None, bool(client.as_is_mode)
    found = complete(project, source, offset, new_lines=as_is, outward=as_is)
    answer = _fit(client, file, offset, found) if found else nothing
    if is_guided and (found or source.document_at(offset)):
        guiding.guide(client, file, offset, found, answer, after_enter=trigger == "\n")
    return answer


def _is_wanted(trigger: str, file: File, offset: int, is_guided: bool) -> bool:
    """A space triggers after `key:` and `-`, not while indenting. Enter needs an empty line."""
    line = line_at(file.text, offset)
    if trigger == "\n":
        return is_guided and not (line.content or line.is_item)
    return trigger != " " or not line.is_blank


def _kind(client: Client, category: str) -> lsp.CompletionItemKind:
    """Folder is the only one of ours that the protocol's first version lacks."""
    known = client.can("text_document.completion.completion_item_kind.value_set") or ()
    is_unknown = category == "folder" and _KINDS[category] not in known
    return _KINDS["file" if is_unknown else category]


def _documentation(client: Client, text: str) -> lsp.MarkupContent | str:
    capability = f"{_ITEM}.documentation_format"
    content = client.markup(capability, text)
    return content if client.can(capability) else content.value


def _fit(client: Client, file: File, offset: int, found: Completions) -> lsp.CompletionList:
    line = line_at(file.text, offset)
    has_snippets, as_is = bool(client.can(f"{_ITEM}.snippet_support")), client.as_is_mode
    has_notes = bool(client.can(f"{_ITEM}.label_details_support"))
    always_adjusts = client.can("text_document.completion.insert_text_mode") == 2
    span = client.range(file, *found.span)
    written = file.text[found.span.start : found.span.end]
    quote = written[0] if written.startswith(("'", '"')) else ""
    # Everything may take the place of a placeholder, so everything must match it.
    unfilled = written if is_placeholder(written.strip("\"'")) else ""
    items = []
    for rank, item in enumerate(found.items):
        is_snippet = has_snippets and snippets.OPEN in item.text
        text = snippets.as_snippet(item.text) if is_snippet else snippets.as_plain(item.text)
        if (is_snippet or always_adjusts) and not as_is:
            # Such a client puts the cursor's indentation before each further line.
            text = text.replace("\n" + " " * min(line.indent, offset - line.start), "\n")
        extra = Edit(line.start, line.start + item.outdent, "") if item.outdent else found.extra
        filter_text = unfilled or quote + item.word + quote
        detail = item.detail if has_notes else " · ".join(filter(None, (item.note, item.detail)))
        items.append(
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
    return lsp.CompletionList(is_incomplete=found.is_incomplete, items=items)
