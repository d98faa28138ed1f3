"""Writes a Profile as an `AGENTS.md`."""

from typing import Any

from markdown_it import MarkdownIt

from huoban_lsp.edits import proof
from huoban_lsp.edits.derive_policy import require_well_formed
from huoban_lsp.findings import NewFile, Refusal
from huoban_lsp.i18n import _
from huoban_lsp.markdown import escape, fenced, paragraphs, tick
from huoban_lsp.patterns import regex
from huoban_lsp.project.document import Document
from huoban_lsp.protocol.front_matter import unify_line_ends
from huoban_lsp.syntax.edit import Raw, Writer
from huoban_lsp.syntax.literals import with_literals
from huoban_lsp.syntax.tree import Node
from huoban_lsp.wording import code

_PLAIN_WORDS = regex(r"[^\W_]+(?:[ -][^\W_]+)*")
_PARSER = MarkdownIt("commonmark")


def exported(profile: Document, path: str) -> NewFile:
    """A layer's `content` is Markdown already, and is copied. All other text is escaped."""
    require_well_formed(profile)
    notice = _("Exported by huoban-lsp. Review this file before an agent uses it.")
    source = _("Source: {profile}").format(profile=tick(profile))
    sections = [paragraphs("# " + _("Agent instructions"), f"<!-- {notice} -->", source)]
    for layer in profile.spec["layers"]:
        name = layer["name"].text
        heading = name if _PLAIN_WORDS.fullmatch(name) else tick(name)
        data = _data_block(profile, layer["data"]) if layer["data"].data else ""
        sections.append(paragraphs(f"## {heading}", data, _prose(layer["content"].text)))
    if conditions := list(map(_condition, profile.root["status"]["conditions"])):
        sections.append(paragraphs("## " + _("Conditions"), "\n".join(conditions)))
    if not all(map(_is_closed, sections)):
        message = _("{path} would not read back as it was meant, so it is not written.")
        raise Refusal(message.format(path=code(path)))
    return NewFile(path, paragraphs(*sections) + "\n", None)


def _data_block(profile: Document, data: Node) -> str:
    text = Writer("", is_json=False).document(_as_written(profile.file.text, data))
    proof.approve_new_file(NewFile(str(profile), text, data.data))
    return fenced(text.rstrip("\n"), "yaml")


def _as_written(text: str, node: Node) -> Any:
    """Numbers keep their spelling, so that `3.10` does not become `3.1`."""
    if node.fields:
        return {key: _as_written(text, field) for key, field in node.fields.items()}
    if node.items:
        return [_as_written(text, item) for item in node.items]
    if type(node.data) in (int, float) and not node.origin.style:
        return Raw(text[node.origin.start : node.origin.end], node.data)
    return with_literals(node.data, None)


def _prose(content: str) -> str:
    """Text that leaves a code block or a comment open would hide the layers after it."""
    text = unify_line_ends(content).strip("\n")
    return text if _is_closed(text) else fenced(text, "markdown")


def _is_closed(markdown: str) -> bool:
    """Whether a heading that follows it is read as one."""
    return _PARSER.parse(markdown + "\n\n# x")[-1].type == "heading_close"


def _condition(condition: Node) -> str:
    state = tick(f"{condition['type'].text}={condition['status'].text}")
    line = f"- {state} ({tick(condition['reason'].text)}) {escape(condition['message'].text)}"
    return line.rstrip()
