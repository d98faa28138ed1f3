"""Completion requests, fitted to what the client does with snippets and indentation."""

from lsprotocol import types as lsp

from huoban_lsp.ide import snippets
from huoban_lsp.ide.completion import complete
from huoban_lsp.schema.catalog import description, target
from huoban_lsp.server.routes import route
from huoban_lsp.server.session import Session
from huoban_lsp.server.wire import Json
from huoban_lsp.syntax.edit import Writer
from huoban_lsp.syntax.lines import line_at

TRIGGERS = [" ", ":", '"', "/", "{", "[", ","]

_ITEM = "textDocument.completion.completionItem"
_KINDS = {
    "key": lsp.CompletionItemKind.Property,
    "constant": lsp.CompletionItemKind.Value,
    "object": lsp.CompletionItemKind.Class,
    "capability": lsp.CompletionItemKind.Interface,
    "name": lsp.CompletionItemKind.Variable,
    "file": lsp.CompletionItemKind.File,
    "folder": lsp.CompletionItemKind.Folder,
    "skeleton": lsp.CompletionItemKind.Snippet,
}


@route(lsp.TEXT_DOCUMENT_COMPLETION)
def on_completion(session: Session, params: Json) -> lsp.CompletionList | None:
    here, client = session.here(params), session.client
    path = client.path(params["textDocument"]["uri"]) or ""
    source = here.source if here else session.workspace.files.buffers.get(path)
    if source is None:
        return None
    file, offset = source.file, client.offset(source.file, params["position"])
    line = line_at(file.text, offset)
    # A space triggers after `key:` and `-`, not while indenting.
    trigger = (params.get("context") or {}).get("triggerCharacter")
    if trigger and (not here or (trigger == " " and line.is_blank)):
        return lsp.CompletionList(is_incomplete=False, items=[])

    has_snippets = bool(client.can(f"{_ITEM}.snippetSupport"))
    as_is = lsp.InsertTextMode.AsIs in (client.can(f"{_ITEM}.insertTextModeSupport.valueSet") or ())
    found = complete(here and here.project, source, offset, new_lines=as_is)
    if found is None:
        return lsp.CompletionList(is_incomplete=False, items=[])

    span = client.range(file, *found.span)
    extra = found.extra and [client.text_edit(file, found.extra)]
    opening = file.text[found.span.start : found.span.end][:1]
    items = []
    for rank, item in enumerate(found.items):
        is_snippet = has_snippets and snippets.OPEN in item.text
        text = snippets.as_snippet(item.text) if is_snippet else snippets.as_plain(item.text)
        adjusts = is_snippet or client.can("textDocument.completion.insertTextMode") == 2
        if adjusts and not as_is:
            # Such a client puts the cursor's indentation before each further line.
            text = text.replace("\n" + " " * min(line.indent, offset - line.start), "\n")
        items.append(
            lsp.CompletionItem(
                label=item.label,
                kind=_KINDS[item.category],
                detail=item.detail or None,
                documentation=client.markup(f"{_ITEM}.documentationFormat", item.documentation)
                if item.documentation
                else None,
                sort_text=f"{rank:03}",
                filter_text=opening + item.label + opening if opening in ("'", '"') else None,
                text_edit=lsp.TextEdit(span, text),
                insert_text_format=lsp.InsertTextFormat.Snippet if is_snippet else None,
                insert_text_mode=lsp.InsertTextMode.AsIs if as_is and "\n" in text else None,
                additional_text_edits=extra,
            )
        )
    return lsp.CompletionList(is_incomplete=found.is_incomplete, items=items)


@route("huoban/skeletons")
def on_skeletons(_session: Session, _params: Json) -> list[Json]:
    about = target("Kind")["x-values"]
    return [
        {
            "kind": kind,
            "detail": description(about[kind]),
            "snippet": snippets.as_snippet(text) + "\n",
        }
        for kind, text in snippets.objects(Writer("", is_json=False))
    ]
