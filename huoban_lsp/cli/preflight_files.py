"""Writes a Preflight's report and the Run's new status, over nothing but their earlier selves."""

import os
import re
from collections.abc import Collection
from itertools import count

from huoban_lsp.cli.load import rewrite
from huoban_lsp.i18n import _
from huoban_lsp.model.document import Document
from huoban_lsp.model.lock import Refusal, insist_only
from huoban_lsp.model.project import Project
from huoban_lsp.model.source import Source, from_bytes
from huoban_lsp.runs.evidence import Preflight
from huoban_lsp.syntax.edit import Writer
from huoban_lsp.text import Edit, apply_edits
from huoban_lsp.wording import code
from huoban_lsp.workspace import disk

_NOT_CONTENT = re.compile(r"#.*|^---|^\.\.\.|\s", re.MULTILINE)


def save(project: Project, result: Preflight, report: str, out: str | None) -> None:
    run, file = result.run, result.run.file
    old = _existing(report)
    if run.is_finished and (out or any(_is_about(run, d) for d in old.documents)):
        raise Refusal(_("{run} is finished, and its record stays as it is.").format(run=code(run)))
    if not run.name or (out and not run.is_well_formed):
        message = _("{object} cannot be read whole. Fix its errors first.")
        raise Refusal(message.format(object=code(run)))
    # Outside the project, no Run refers to a report, so any may go.
    is_loose = old.file.path not in project.sources
    reports = [d for d in old.documents if _is_about(run, d) or (d.is_report and is_loose)]
    _protect(report, old, list(map(str, reports)), "")
    name = _report_name(project, run, old)

    if out:
        if os.path.realpath(out) == old.file.path:
            raise Refusal(_("--out and --report must be different files."))
        if out.lower().endswith(".json") and not file.is_json:
            raise Refusal(_("--out keeps the Run's own text, which is not JSON."))
        own = project.sources[file.path]
        _protect(out, _existing(out), list(map(str, own.documents)), _foreign(own))
        edits = result.status_edits(name)
        insist_only(run, edits, [("status", "conditions"), ("status", "preflight")])
    for path in filter(None, (report, out)):
        os.makedirs(os.path.dirname(os.path.realpath(path)), exist_ok=True)
    writer = Writer("", is_json=report.lower().endswith(".json"))
    disk.replace(report, writer.document(result.report(name)).encode())
    if out:
        rewrite(file.path, file.text, apply_edits(file.text, edits), to=out)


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
            message = _("{path} holds {object}, which would be lost.")
            raise Refusal(message.format(path=code(path), object=code(document)))


def _report_name(project: Project, run: Document, old: Source) -> str:
    """That of the report being replaced, or else one that no other Artifact has."""
    usual = f"{run.name}-preflight-report"
    names = [d.name for d in old.documents if _is_about(run, d) and d.name]
    for number in count(1):
        name = names.pop() if names else usual if number == 1 else f"{usual}-{number}"
        if all(other.file.path == old.file.path for other in project.objects("Artifact", name)):
            break
    return name
