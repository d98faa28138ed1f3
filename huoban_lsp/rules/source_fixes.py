"""The fixes that bring a Profile up to date with its source file."""

import re
from collections.abc import Iterator
from typing import Any

from huoban_lsp.findings import Fix
from huoban_lsp.i18n import _
from huoban_lsp.project.document import Document
from huoban_lsp.project.index import Project
from huoban_lsp.protocol.review_state import MARK
from huoban_lsp.protocol.source_files import SourceFile
from huoban_lsp.protocol.source_hash import (
    LAYER_HASHES,
    SOURCE_HASH,
    TITLE,
    layer_hash,
    recopied_text,
)
from huoban_lsp.syntax.edit import Writer
from huoban_lsp.syntax.layout import last_line_end
from huoban_lsp.syntax.literals import with_literals
from huoban_lsp.syntax.tree import BLOCK, Node
from huoban_lsp.text import Edit, column
from huoban_lsp.wording import code, codes


def refreshes(
    project: Project, profile: Document, source: SourceFile, *, is_reviewed: bool = False
) -> Iterator[Fix]:
    """The first fix loses nothing that a person wrote. A second may replace such text.

    Only Markdown inside the project is copied, since `check` prints its fixes as JSON.
    """
    from huoban_lsp.protocol.markdown_layers import layered

    text = project.disk.at(project.root_of(profile)).markdown(source.path)
    if not (text and text.strip() and profile.is_well_formed):
        return
    layers, heading = layered(text)
    hashes = {SOURCE_HASH: source.hash, LAYER_HASHES: " ".join(map(layer_hash, layers))}
    edits = _new_annotations(profile, hashes, heading)
    for condition in () if is_reviewed else profile.root["status"]["conditions"]:
        if condition["type"].text == MARK and condition["status"].text != "True":
            edits.append(profile.file.writer.respell(condition["status"], "True"))
    recorded = profile.root["metadata"]["annotations"][LAYER_HASHES].text.split()
    copied, edited = _imported_layers(profile, recorded, layers)
    # A section that has not changed is not copied again, so its layer may be edited or deleted.
    fresh = [new for new in layers if new["name"] in copied or layer_hash(new) not in recorded]
    title = _("Refresh the Profile from {path}")
    if edited:
        title = _("Keep {layers}, and refresh the rest from {path}")
    words = {"path": code(source.path), "layers": codes(edited)}
    yield Fix(title.format(**words), [*edits, *_layer_edits(profile, copied, fresh)])
    if edited:
        title = _("Refresh the Profile from {path}, and drop the text of {layers}")
        yield Fix(title.format(**words), [*edits, *_layer_edits(profile, copied | edited, fresh)])


def _imported_layers(
    profile: Document, recorded: list[str], fresh: list[dict[str, Any]]
) -> tuple[dict[str, Node], dict[str, Node]]:
    """By name, the layers whose text is only a copy, and those of a changed section that are not.

    With no `recorded` hashes, a layer is known to be a copy only if the file has all its lines.
    """
    from huoban_lsp.protocol.markdown_layers import LAYER_NAMES

    hashes = list(map(layer_hash, fresh))
    lines = {line for new in fresh for line in new["content"].splitlines()}
    changed = [entry.partition(":")[0] for entry in recorded if entry not in hashes]
    copied: dict[str, Node] = {}
    edited: dict[str, Node] = {}
    for layer in sorted(profile.spec["layers"], key=lambda layer: "content" not in layer):
        name, own_lines = layer["name"].text, layer["content"].text.splitlines()
        is_in_file = lines.issuperset(own_lines) and not (recorded and own_lines)
        if name in LAYER_NAMES and (is_in_file or layer_hash(layer.data) in (*recorded, *hashes)):
            copied.setdefault(name, layer)
        elif name in (changed if recorded else LAYER_NAMES):
            edited.setdefault(name, layer)
    return copied, {name: layer for name, layer in edited.items() if name not in copied}


def _layer_edits(
    profile: Document, old: dict[str, Node], fresh: list[dict[str, Any]]
) -> list[Edit]:
    """Each of `old` gets the text of its fresh namesake, or none. Other fresh layers are added."""
    layers, writer = profile.spec["layers"], profile.file.writer
    by_name = {layer["name"]: layer for layer in fresh}
    edits: list[Edit] = []
    emptied: set[Node] = set()
    for name, layer in old.items():
        new = by_name.get(name, {})
        value = {key: item for key, item in layer.data.items() if key not in ("data", "content")}
        if data := _new_data(layer, new.get("data", {})):
            value["data"] = data
        if "content" in new:
            value["content"] = _as_literal(writer, layer, new["content"])
        if len(value) > 1 or value == layer.data:
            edits += writer.update(layers, layer, value)
        else:
            emptied.add(layer)
    added = [
        layer | {"content": _as_literal(writer, layers, layer["content"])}
        for layer in fresh
        if layer["name"] not in old
    ]
    return edits + writer.revise(profile.spec, layers, emptied, added)


def _new_data(layer: Node, inferred: dict[str, Any]) -> dict[str, Any]:
    """No approval goes. A command goes only if it came from the text, and is no longer in it."""
    data = dict(layer["data"].data or {})
    if layer["name"].text == "commands" and isinstance(old := data.get("commands", []), list):
        text, now = " ".join(layer["content"].text.split()), inferred.get("commands", [])
        kept = [c for c in old if c in now or not re.search(f"` ?{re.escape(str(c))} ?`", text)]
        data["commands"] = kept + [command for command in now if command not in kept]
        if not data["commands"]:
            del data["commands"]
    # Without `inferred`, a person has settled the list.
    is_open = "requiresApproval" not in data or data.get("inferred") is True
    approvals = data.get("requiresApproval", [])
    if is_open and "requiresApproval" in inferred and isinstance(approvals, list):
        more = [effect for effect in inferred["requiresApproval"] if effect not in approvals]
        data |= {"requiresApproval": approvals + more, "inferred": True}
    return data


def _as_literal(writer: Writer, holder: Node, content: str) -> Any:
    """For a layer, or for a new item of the list of layers. Flow style needs quotes."""
    if holder.style != BLOCK or holder.anchor:
        return with_literals(content, None)
    indent = column(writer.text, holder.start) + (4 if holder.items else 2)
    # A comment or a blank line below, if it is indented as far, would join a literal block.
    below = re.compile(rf"\s*?[\r\n] {{{indent}}}[ #]")
    end = last_line_end(writer.text, holder["content"] or holder)
    return with_literals(content, None if below.match(writer.text, end) else indent, writer.newline)


def _new_annotations(profile: Document, hashes: dict[str, str], heading: str) -> list[Edit]:
    metadata, writer = profile.root["metadata"], profile.file.writer
    annotations = metadata["annotations"]
    title = recopied_text(annotations.data or {}, TITLE, heading)
    if heading:
        return writer.set_fields(metadata, annotations, hashes | title)
    removal = writer.revise(metadata, annotations, [annotations[key] for key in title], None)
    return writer.set_fields(metadata, annotations, hashes) + removal
