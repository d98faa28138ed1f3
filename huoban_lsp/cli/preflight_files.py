"""Writes a Preflight's report and the Run's new status, over nothing but their earlier selves."""

import os
import re
from collections.abc import Collection
from itertools import count

from huoban_lsp.cli.load import load, rewrite
from huoban_lsp.findings import NewFile, Refusal
from huoban_lsp.i18n import _
from huoban_lsp.model import gate
from huoban_lsp.model.document import Document
from huoban_lsp.model.project import Project
from huoban_lsp.model.resolve import is_record
from huoban_lsp.model.source import Source, from_bytes
from huoban_lsp.runs.evidence import CONDITION_TYPES, Preflight
from huoban_lsp.syntax.edit import Writer
from huoban_lsp.text import Edit, apply_edits
from huoban_lsp.wording import code
from huoban_lsp.workspace import disk, settings

_NOT_CONTENT = re.compile(r"#.*|^---|^\.\.\.|\s", re.MULTILINE)


def save(project: Project, result: Preflight, report: str, out: str | None) -> None:
    run, file = result.run, result.run.file
    old = _existing(report)
    if run.is_finished and (out or any(_is_about(run, d) for d in old.documents)):
        raise Refusal(_("{run} is finished, and its record stays as it is.").format(run=code(run)))
    if not run.name or (out and not run.is_well_formed):
        message = _("{object} cannot be read whole. Fix its errors first.")
        raise Refusal(message.format(object=code(run)))
    _protect(report, old, [str(d) for d in old.documents if _is_about(run, d)], "")
    _protect_namesake(report, old, run)
    name = _report_name(project, run, old)

    if out:
        if os.path.realpath(out) == old.file.path:
            raise Refusal(_("--out and --report must be different files."))
        if out.lower().endswith(".json") and not file.is_json:
            raise Refusal(_("--out keeps the Run's own text, which is not JSON."))
        own = project.sources[file.path]
        copy = _existing(out)
        _protect(out, copy, list(map(str, own.documents)), _foreign(own))
        if copy.file.path != file.path:
            _protect_records(out, copy, own, project)
            _protect_namesake(out, copy, run)
    change = result.status_change(name) if out else None
    artifact = result.report(name)
    text = Writer("", is_json=report.lower().endswith(".json")).document(artifact)
    new = gate.approve_new_file(NewFile(report, text, artifact))
    for path in filter(None, (report, out)):
        os.makedirs(os.path.dirname(os.path.realpath(path)), exist_ok=True)
    disk.replace(report, new.text.encode())
    if change:
        rewrite(change, to=out)


def _existing(path: str) -> Source:
    if os.path.exists(path) and not os.path.isfile(path):
        raise Refusal(_("{path} is not a regular file.").format(path=code(path)))
    return from_bytes(os.path.realpath(path), disk.read(path) if os.path.exists(path) else b"")


def _is_about(run: Document, document: Document) -> bool:
    return document.is_report and document.spec["runRef"]["name"].text == run.name


def _foreign(source: Source) -> str:
    """What a file holds besides Huoban documents and the comments among them."""
    if not source.documents:
        return source.file.text.strip()
    cuts = (Edit(d.tree.start, d.tree.end, "\n") for d in source.documents)
    return _NOT_CONTENT.sub("", apply_edits(source.file.text, cuts))


def _protect(path: str, old: Source, replaceable: Collection[str], foreign: str) -> None:
    """A slip in a file name must cost the user nothing."""
    if _foreign(old) not in ("", foreign) or not all(d.kind for d in old.documents):
        message = _("{path} holds other content, which would be lost.")
        raise Refusal(message.format(path=code(path)))
    for document in old.documents:
        if str(document) not in replaceable:
            raise _would_be_lost(path, document)


def _would_be_lost(path: str, document: Document) -> Refusal:
    message = _("{path} holds {object}, which would be lost.")
    return Refusal(message.format(path=code(path), object=code(document)))


def _protect_records(path: str, copy: Source, own: Source, project: Project) -> None:
    """A copy that a runner has worked on is no longer only a copy."""
    originals = {str(document): document for document in own.documents}
    for document in copy.documents:
        original = originals[str(document)]
        if document.tree.damage:
            raise _would_be_lost(path, document)
        if document.root.data == original.root.data:
            continue
        if is_record(project, document) or _progress(document) not in ({}, _progress(original)):
            message = _(
                "{path} records more of {object} than its original does, and stays as it is."
            )
            raise Refusal(message.format(path=code(path), object=code(document)))
        if document.spec["flowRef"]["name"].data != original.spec["flowRef"]["name"].data:
            raise _would_be_lost(path, document)


def _progress(document: Document) -> dict[str, object]:
    """The status, less what a Preflight writes there."""
    status = document.root["status"]
    found = {key: field.data for key, field in status.fields.items() if key != "preflight"}
    others = (c.data for c in status["conditions"] if c["type"].text not in CONDITION_TYPES)
    found["conditions"] = list(others)
    return {key: value for key, value in found.items() if value}


def _protect_namesake(path: str, old: Source, run: Document) -> None:
    """Another project may have a Run of this name, with a report of its own."""
    folders = (os.path.dirname(file.path) for file in (old.file, run.file))
    root, own_root = (settings.marked_root(folder, disk.Watch()) for folder in folders)
    if not old.documents or root in (None, own_root):
        return
    scope = load([path]).scope_of(old.file.path)
    namesakes = scope.project.objects("Run", run.name) if scope else []
    if any(other.spec.data != run.spec.data for other in namesakes):
        message = _("{path} belongs to the {run} of another project, at {root}.")
        raise Refusal(message.format(path=code(path), run=code(run), root=root))


def _report_name(project: Project, run: Document, old: Source) -> str:
    """That of the report being replaced, or else one that no other Artifact has."""
    usual = f"{run.name}-preflight-report"
    names = [d.name for d in old.documents if _is_about(run, d) and d.name]
    for number in count(1):
        name = names.pop() if names else usual if number == 1 else f"{usual}-{number}"
        if all(other.file.path == old.file.path for other in project.objects("Artifact", name)):
            break
    return name
