"""Checks the file that a command writes whole, so that nothing a person wrote is replaced."""

import os
import re
from collections import Counter
from collections.abc import Collection
from itertools import starmap

from huoban_lsp.cli.load import as_write, load
from huoban_lsp.cli.terminal import relative
from huoban_lsp.edits import proof
from huoban_lsp.edits.print_run import revised
from huoban_lsp.edits.proof import Change
from huoban_lsp.edits.untouched import comments_of
from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _
from huoban_lsp.patterns import regex
from huoban_lsp.preflight.result import CONDITION_TYPES
from huoban_lsp.project.document import Document
from huoban_lsp.project.recognition import SUFFIXES
from huoban_lsp.project.source import Source, from_bytes
from huoban_lsp.text import Edit, apply_edits, encode_like, newline
from huoban_lsp.wording import code, codes
from huoban_lsp.workspace import disk, settings
from huoban_lsp.workspace.paths import real_path
from huoban_lsp.workspace.saving import Write

_NOT_CONTENT = regex(r"#.*|^---|^\.\.\.|\s", re.MULTILINE)


def existing(path: str) -> Source:
    found = disk.typed(path)
    if disk.exists(found) and not disk.is_file(found):
        raise Refusal(_("{path} is not a regular file.").format(path=code(path)))
    return from_bytes(real_path(path), disk.read(found) if disk.exists(found) else b"")


def other_content(source: Source) -> str:
    """What a file holds besides Huoban documents and the comments among them."""
    if not source.documents:
        return source.file.text.strip()
    return _NOT_CONTENT.sub("", _between_documents(source))


def _between_documents(source: Source) -> str:
    cuts = (Edit(d.tree.start, d.tree.end, "\n") for d in source.documents)
    return apply_edits(source.file.text, cuts)


def protect(path: str, old: Source, replaceable: Collection[str], own_content: str = "") -> None:
    """Refuses a file that holds anything but these objects, since its name may be a typo."""
    if other_content(old) not in ("", own_content) or not all(d.kind for d in old.documents):
        message = _("{path} holds other content, which would be lost.")
        raise Refusal(message.format(path=code(path)))
    for document in old.documents:
        if str(document) not in replaceable:
            raise would_be_lost(path, document)


def replacing(old: Source, content: bytes) -> Write:
    """Writes generated objects over an earlier version of them.

    Where the old file has comments or labels of its own, it is edited, so that they stay. Its
    encoding and its line ends always do.
    """
    path = old.file.path
    new = from_bytes(path, content)
    pairs = list(zip(old.documents, new.documents, strict=False))
    if not (_comments(old) - _comments(new) or any(starmap(_has_more_metadata, pairs))):
        write = overwrite(path, content)
        if not (old.documents and write.old):
            return write
        text = new.file.text.replace(newline(new.file.text), newline(old.file.text))
        return write._replace(content=encode_like(text, write.old))
    if [d.kind for d in old.documents] != [d.kind for d in new.documents]:
        message = _("{path} holds other content, which would be lost.")
        raise Refusal(message.format(path=code(relative(path))))
    changes = proof.combine(revised(document, fresh.root.data) for document, fresh in pairs)
    return as_write(changes[0] if changes else Change(old.file, []))


def _comments(source: Source) -> Counter[str]:
    found = Counter(re.findall("#.*", _between_documents(source)))
    for document in source.documents:
        found.update(comments_of(document.tree))
    return found


def _has_more_metadata(old: Document, new: Document) -> bool:
    before, after = old.root["metadata"], new.root["metadata"]
    mappings = [(before, after), *((before[key], after[key]) for key in ("labels", "annotations"))]
    return any(one.fields.keys() - other.fields.keys() for one, other in mappings)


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


def overwrite(path: str, content: bytes) -> Write:
    """For a file that may be there already. Ask `protect` first."""
    found = disk.typed(path)
    return Write(path, content, disk.read(found) if disk.exists(found) else None)


def require_checked_suffix(path: str) -> None:
    if not path.lower().endswith(SUFFIXES):
        message = _("{path} would never be checked. End its name with one of {values}.")
        raise Refusal(message.format(path=code(path), values=codes(SUFFIXES)))
