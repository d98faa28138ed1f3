"""Keeps a command that writes a whole file from replacing what a person wrote."""

import os
import re
from collections.abc import Collection

from huoban_lsp.cli.load import as_write, load, overwrite
from huoban_lsp.edits.print_run import revised
from huoban_lsp.findings import NewFile, Refusal
from huoban_lsp.i18n import _
from huoban_lsp.preflight.result import CONDITION_TYPES
from huoban_lsp.project.document import Document
from huoban_lsp.project.source import Source, from_bytes, from_text
from huoban_lsp.text import Edit, apply_edits
from huoban_lsp.wording import code
from huoban_lsp.workspace import disk, settings
from huoban_lsp.workspace.paths import real_path
from huoban_lsp.workspace.saving import Write

_NOT_CONTENT = re.compile(r"#.*|^---|^\.\.\.|\s", re.MULTILINE)


def existing(path: str) -> Source:
    found = disk.typed(path)
    if disk.exists(found) and not disk.is_file(found):
        raise Refusal(_("{path} is not a regular file.").format(path=code(path)))
    return from_bytes(real_path(path), disk.read(found) if disk.exists(found) else b"")


def foreign(source: Source) -> str:
    """What a file holds besides Huoban documents and the comments among them."""
    if not source.documents:
        return source.file.text.strip()
    cuts = (Edit(d.tree.start, d.tree.end, "\n") for d in source.documents)
    return _NOT_CONTENT.sub("", apply_edits(source.file.text, cuts))


def protect(path: str, old: Source, replaceable: Collection[str], own_foreign: str = "") -> None:
    """Refuses a file that holds anything but these objects, since its name may be a typo."""
    if foreign(old) not in ("", own_foreign) or not all(d.kind for d in old.documents):
        message = _("{path} holds other content, which would be lost.")
        raise Refusal(message.format(path=code(path)))
    for document in old.documents:
        if str(document) not in replaceable:
            raise would_be_lost(path, document)


def replacing(old: Source, new: NewFile) -> Write:
    """For a generated object over its earlier self, whose comments and labels stay."""
    [fresh] = from_text(new.path, new.text).documents
    for document in old.documents:
        is_annotated = "#" in old.file.text or list(document.root["metadata"].fields) != ["name"]
        if is_annotated and len(old.documents) > 1:
            raise would_be_lost(new.path, document)
        if is_annotated and not document.tree.damage:
            return as_write(revised(document, fresh.root.data))
    return overwrite(new.path, new.text.encode())


def would_be_lost(path: str, document: Document) -> Refusal:
    message = _("{path} holds {object}, which would be lost.")
    return Refusal(message.format(path=code(path), object=code(document)))


def progress(document: Document) -> dict[str, object]:
    """The status, less what a Preflight writes there."""
    status = document.root["status"]
    found = {key: field.data for key, field in status.fields.items() if key != "preflight"}
    others = (c.data for c in status["conditions"] if c["type"].text not in CONDITION_TYPES)
    found["conditions"] = list(others)
    return {key: value for key, value in found.items() if value}


def is_only_planned(run: Document) -> bool:
    """Whether its status holds no more than printing and Preflight put there."""
    status = run.root["status"]
    types = {condition["type"].text for condition in status["conditions"]}
    return (
        status["phase"].data in (None, "Planned")
        and status.fields.keys() <= {"phase", "conditions", "preflight"}
        and types <= {"RunPlanned", "FlowSnapshotCreated", *CONDITION_TYPES}
    )


def protect_namesake(path: str, old: Source, own_path: str, name: str, spec: object) -> None:
    """Another project may have a Run of this name, with a report. A copy has the same `spec`."""
    folders = map(os.path.dirname, (old.file.path, own_path))
    root, own_root = (settings.marked_root(folder) for folder in folders)
    if not old.documents or root in (None, own_root):
        return
    scope = load([path]).scope_of(old.file.path)
    namesakes = scope.project.objects("Run", name) if scope else []
    if any(other.spec.data != spec for other in namesakes):
        message = _("{path} belongs to the {run} of another project, at {root}.")
        raise Refusal(message.format(path=code(path), run=code(f"Run/{name}"), root=root))
