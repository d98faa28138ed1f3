"""Which file a Trust or a Profile stands for, and the edits that bring it up to that file."""

from typing import Any, NamedTuple

from huoban_lsp.findings import Fix
from huoban_lsp.i18n import _
from huoban_lsp.project.document import Document
from huoban_lsp.project.index import Project
from huoban_lsp.project.resolve import follow, is_local_path
from huoban_lsp.protocol.source_hash import IMPORTED_FROM, SOURCE_HASH, TITLE
from huoban_lsp.syntax.literals import with_literals
from huoban_lsp.syntax.tree import BLOCK, Node
from huoban_lsp.text import Edit, column, line_end
from huoban_lsp.wording import code


class SourceFile(NamedTuple):
    """`path` is as it is written, and `hash` is the file's today."""

    path: str
    hash: str


def recorded_hash(document: Document) -> Node:
    return document.root["metadata"]["annotations"][SOURCE_HASH]


def source_file(project: Project, document: Document) -> SourceFile | None:
    """Of a Trust that names no local file itself, it is that of the Adapter that it is about."""
    places = [(document, document.root["metadata"]["labels"][IMPORTED_FROM])]
    if document.kind == "Trust":
        source = document.spec["source"]
        places = [(document, source["path"])] if is_local_path(document, source) else []
        if subject := follow(project, document.spec["subjectRef"], "Adapter", any_generation=True):
            places.append((subject, subject.spec["source"]["path"]))
    for owner, node in places:
        if node.text and owner.is_sound(node):
            # A skill may be named by its folder.
            for path in (node.text, f"{node.text.rstrip('/')}/SKILL.md"):
                if hash := project.source_hash(owner, path):
                    return SourceFile(path, hash)
    return None


def record_hash(project: Project, trust: Document) -> Fix | None:
    """For a Trust that has none yet."""
    found = None if recorded_hash(trust) else source_file(project, trust)
    if not (found and trust.is_well_formed):
        return None
    title = _("Record the hash of {path}, to be warned when it changes")
    metadata, writer = trust.root["metadata"], trust.file.writer
    entry = {SOURCE_HASH: found.hash}
    edits = (
        writer.set_fields(metadata, metadata["annotations"], entry)
        if "annotations" in metadata
        else writer.set_fields(trust.root, metadata, {"annotations": entry})
    )
    return Fix(title.format(path=code(found.path)), edits)


def renew_review(trust: Document, source: SourceFile) -> Fix:
    title = _("Renew the review: I have read the present {path}").format(path=code(source.path))
    return Fix(title, [trust.file.writer.respell(recorded_hash(trust), source.hash)])


def refresh_profile(project: Project, profile: Document, source: SourceFile) -> Fix | None:
    """Only Markdown inside the project is copied, since `check` prints its fixes as JSON."""
    from huoban_lsp.protocol.markdown_layers import layered

    text = project.disk.at(project.root_of(profile)).markdown(source.path)
    if not (text and text.strip() and profile.is_well_formed):
        return None
    layers, heading = layered(text)
    edits = [_new_layers(profile, layers), *_new_annotations(profile, source.hash, heading)]
    for condition in profile.root["status"]["conditions"]:
        if condition["type"].text == "ImportNeedsReview" and condition["status"].text != "True":
            edits.append(profile.file.writer.respell(condition["status"], "True"))
    return Fix(_("Refresh the Profile from {path}").format(path=code(source.path)), edits)


def _new_layers(profile: Document, fresh: list[dict[str, Any]]) -> Edit:
    """The layers that an import never makes are the user's, and so is data that it never infers."""
    from huoban_lsp.protocol.markdown_layers import INFERRED_KEYS, LAYER_NAMES

    node, writer = profile.spec["layers"], profile.file.writer
    pending: dict[str, dict[str, Any]] = {name: {"name": name} for name in LAYER_NAMES}
    pending |= {layer["name"]: layer for layer in fresh}
    layers = []
    for old in node.data:
        if (new := pending.pop(old["name"], None)) is None:
            layers.append(old)
            continue
        data = old.get("data", {})
        is_reviewed = "requiresApproval" in data and data.get("inferred") is not True
        if not is_reviewed:
            data = {k: v for k, v in data.items() if k not in INFERRED_KEYS} | new.get("data", {})
        layers.append({"name": old["name"]} | ({"data": data} if data else {}))
        layers[-1] |= {"content": new["content"]} if "content" in new else {}
    layers = [layer for layer in (*layers, *pending.values()) if len(layer) > 1]
    # A comment after the last value would become part of a literal block.
    is_block = node.style == BLOCK and not writer.text[node.end : line_end(writer.text, node.end)]
    indent = column(writer.text, node.start) + 4 if is_block else None
    spelt = [
        {k: with_literals(v, indent if k == "content" else None, writer.newline) for k, v in each}
        for each in map(dict.items, layers)
    ]
    return writer.replace(profile.spec, node, spelt)


def _new_annotations(profile: Document, hash: str, heading: str) -> list[Edit]:
    metadata, writer = profile.root["metadata"], profile.file.writer
    annotations = metadata["annotations"]
    values = {SOURCE_HASH: hash, **({TITLE: heading} if heading else {})}
    edits = writer.set_fields(metadata, annotations, values)
    if TITLE in annotations and not heading:
        edits.append(writer.remove(annotations, annotations[TITLE]))
    return edits
