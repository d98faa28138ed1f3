"""Writes a Preflight's report and the Run's new status, together or not at all."""

from itertools import count

from huoban_lsp.cli import output_files
from huoban_lsp.cli.load import as_write
from huoban_lsp.edits import proof
from huoban_lsp.edits.evidence import has_current_evidence
from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _
from huoban_lsp.preflight.result import Preflight
from huoban_lsp.project.document import Document
from huoban_lsp.project.index import Project
from huoban_lsp.project.resolve import is_record
from huoban_lsp.project.source import Source
from huoban_lsp.wording import code, codes
from huoban_lsp.workspace import saving
from huoban_lsp.workspace.paths import real_path


def save(project: Project, result: Preflight, report: str, out: str | None) -> None:
    run, file = result.run, result.run.file
    old = output_files.existing(report)
    if run.as_run.is_finished and (out or any(_is_about(run, d) for d in old.documents)):
        raise Refusal(_("{run} is finished, and its record stays as it is.").format(run=code(run)))
    if not run.name or (out and not run.is_well_formed):
        message = _("{object} cannot be read whole. Fix its errors first.")
        raise Refusal(message.format(object=code(run)))
    output_files.protect(report, old, [str(d) for d in old.documents if _is_about(run, d)])
    output_files.protect_namesake(report, old, file.path, run.name, run.spec.data)
    name = _report_name(project, run, old)

    if out:
        if real_path(out) == old.file.path:
            raise Refusal(_("--out and --report must be different files."))
        if out.lower().endswith(".json") and not file.is_json:
            raise Refusal(_("--out keeps the Run's own text, which is not JSON."))
        own = project.sources[file.path]
        copy = output_files.existing(out)
        output_files.protect(
            out, copy, list(map(str, own.documents)), output_files.other_content(own)
        )
        if copy.file.path != file.path:
            _protect_records(out, copy, own, project)
            output_files.protect_namesake(out, copy, file.path, run.name, run.spec.data)
    change = result.status_change(name) if out else None
    new = proof.new_file(report, data := result.report(name))
    for earlier in old.documents:
        # What someone said of the earlier result must neither be lost nor pass to the new one.
        added = [key for key in earlier.root.fields if key not in data]
        added += (f"spec.{key}" for key in earlier.spec.fields if key not in data["spec"])
        if added:
            message = _(
                "{path} has {fields}, which would be lost. Give the new report another file."
            )
            raise Refusal(message.format(path=code(report), fields=codes(added)))
    writes = [output_files.replacing(old, new.text.encode())]
    if out and change:
        new_run = as_write(change)
        is_copy = copy.file.path != file.path
        writes.append(output_files.replacing(copy, new_run.content) if is_copy else new_run)
    saving.save(writes)


def _is_about(run: Document, document: Document) -> bool:
    return document.is_report and document.spec["runRef"]["name"].text == run.name


def _protect_records(path: str, copy: Source, own: Source, project: Project) -> None:
    """Refuses a copy that a person has edited, or that has a status of its own from a runner."""
    originals = {str(document): document for document in own.documents}
    for document in copy.documents:
        original = originals[str(document)]
        if document.tree.damage:
            raise output_files.would_be_lost(path, document)
        if document.root.data == original.root.data:
            continue
        if is_record(project, document) or output_files.progress(document) not in (
            {},
            output_files.progress(original),
        ):
            message = _(
                "{path} records more of {object} than its original does, and stays as it is."
            )
            raise Refusal(message.format(path=code(path), object=code(document)))
        flows = {run.spec["flowRef"]["name"].text for run in (document, original)}
        is_earlier_copy = len(flows) == 1 and has_current_evidence(document)
        if document.spec.data != original.spec.data and not is_earlier_copy:
            raise output_files.would_be_lost(path, document)


def _report_name(project: Project, run: Document, old: Source) -> str:
    """The name of the report that is replaced, or else one that no other Artifact has."""
    usual = f"{run.name}-preflight-report"
    names = [d.name for d in old.documents if _is_about(run, d) and d.name]
    for number in count(1):
        name = names.pop() if names else usual if number == 1 else f"{usual}-{number}"
        if all(other.file.path == old.file.path for other in project.objects("Artifact", name)):
            break
    return name
