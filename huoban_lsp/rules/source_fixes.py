"""The fixes that bring a Profile up to date with its source file."""

import re
from collections.abc import Iterator
from typing import Any

from huoban_lsp.findings import Fix
from huoban_lsp.i18n import _
from huoban_lsp.project.document import Document
from huoban_lsp.project.index import Project
from huoban_lsp.protocol.source_files import SourceFile
from huoban_lsp.protocol.source_hash import SOURCE_HASH, TITLE
from huoban_lsp.syntax.edit import Writer
from huoban_lsp.syntax.layout import last_line_end
from huoban_lsp.syntax.literals import with_literals
from huoban_lsp.syntax.tree import BLOCK, Node
from huoban_lsp.text import Edit, column
from huoban_lsp.wording import code, codes


def refreshes(
    project: Project, profile: Document, source: SourceFile, *, is_reviewed: bool = False
) -> Iterator[Fix]:
    """Only Markdown inside the project is copied, since `check` prints its fixes as JSON."""
    from huoban_lsp.protocol.markdown_layers import layered

    text = project.disk.at(project.root_of(profile)).markdown(source.path)
    if not (text and text.strip() and profile.is_well_formed):
        return
    layers, heading = layered(text)
    edits = _new_annotations(profile, source.hash, heading)
    for condition in () if is_reviewed else profile.root["status"]["conditions"]:
        if condition["type"].text == "ImportNeedsReview" and condition["status"].text != "True":
            edits.append(profile.file.writer.respell(condition["status"], "True"))
    # A layer that the file does not fill may have lost its section, or may be the user's own.
    dropped = [layer["name"].text for layer in _unfilled(profile, layers) if "content" in layer]
    title = _("Refresh the Profile from {path}")
    if dropped:
        title = _("Refresh the Profile from {path}, and drop the text of {layers}")
    words = {"path": code(source.path), "layers": codes(dropped)}
    yield Fix(title.format(**words), [*edits, *_layer_edits(profile, layers, drops=True)])
    if dropped:
        title = _("Keep {layers}, and refresh the rest from {path}")
        yield Fix(title.format(**words), [*edits, *_layer_edits(profile, layers, drops=False)])


def _imported_layers(profile: Document) -> dict[str, Node]:
    """The first layer of each name that an import uses. All the others are the user's."""
    from huoban_lsp.protocol.markdown_layers import LAYER_NAMES

    found: dict[str, Node] = {}
    for layer in profile.spec["layers"]:
        if layer["name"].text in LAYER_NAMES:
            found.setdefault(layer["name"].text, layer)
    return found


def _unfilled(profile: Document, fresh: list[dict[str, Any]]) -> list[Node]:
    filled = {layer["name"] for layer in fresh}
    return [layer for name, layer in _imported_layers(profile).items() if name not in filled]


def _layer_edits(profile: Document, fresh: list[dict[str, Any]], *, drops: bool) -> list[Edit]:
    layers, writer = profile.spec["layers"], profile.file.writer
    old = _imported_layers(profile)
    pairs = [(old[layer["name"]], layer) for layer in fresh if layer["name"] in old]
    pairs += [(layer, {}) for layer in _unfilled(profile, fresh)] if drops else []
    edits: list[Edit] = []
    emptied: set[Node] = set()
    for layer, new in pairs:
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


def _new_annotations(profile: Document, hash: str, heading: str) -> list[Edit]:
    metadata, writer = profile.root["metadata"], profile.file.writer
    annotations = metadata["annotations"]
    values = {SOURCE_HASH: hash, **({TITLE: heading} if heading else {})}
    edits = writer.set_fields(metadata, annotations, values)
    if TITLE in annotations and not heading:
        edits.append(writer.remove(annotations, annotations[TITLE]))
    return edits
