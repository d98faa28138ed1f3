"""`huoban-lsp new`, `derive` and `export`: each prints one new file, or saves it."""

import os
import sys
from argparse import Namespace
from typing import Any

from huoban_lsp.cli.load import load, load_object
from huoban_lsp.cli.output_files import require_checked_suffix
from huoban_lsp.cli.terminal import emit
from huoban_lsp.edits import proof
from huoban_lsp.edits.derive_policy import derived_policy
from huoban_lsp.edits.new_object import ADAPTER_SOURCES, adapter_spec, name_problem, new_object
from huoban_lsp.edits.new_run import run_spec
from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _, sentences
from huoban_lsp.project.index import Project
from huoban_lsp.schema import catalog
from huoban_lsp.wording import advice, code, codes, nearest
from huoban_lsp.workspace import disk
from huoban_lsp.workspace.paths import real_path
from huoban_lsp.workspace.saving import Write, save
from huoban_lsp.workspace.settings import marked_root


def new(options: Namespace) -> int:
    kind = catalog.kind_named(options.kind)
    if kind is None:
        raise catalog.unknown_kind(options.kind, catalog.kinds())
    if (options.flow and kind != "Run") or (options.source and kind != "Adapter"):
        raise Refusal(_("--flow is for a Run, and --source for an Adapter."))
    if problem := name_problem(None, kind, options.name):
        message = _("{value} is not a valid name.").format(value=code(options.name))
        raise Refusal(sentences(message, problem))
    spec = None
    if kind == "Adapter":
        spec = adapter_spec(options.source or ADAPTER_SOURCES[0])
    elif kind == "Run":
        home = options.out and _project_of(options.out, cached=options.cache)
        spec = _run_spec(home or _project_at(os.curdir, cached=options.cache), options.flow)
    data = new_object(kind, spec)
    data["metadata"]["name"] = options.name
    _output_object(data, options)
    return 0


def _run_spec(project: Project, flow: str | None) -> Any:
    """For the Flow that was named, or else the only one. None if there is no such Flow."""
    known = project.names("Flow")
    if flow is None and len(known) != 1:
        if known:
            message = _("With --flow, the Run gets the roles and inputs of one of {flows}.")
            print(message.format(flows=codes(known)), file=sys.stderr)
        return None
    name = next(iter(known)) if flow is None else flow.removeprefix("Flow/")
    if name not in known:
        message = _("No {kind} named {name} is in the local registry.")
        message = message.format(kind="Flow", name=code(name))
        raise Refusal(sentences(message, advice(nearest(name, known), known)))
    return run_spec(project, project.objects("Flow", name)[0])


def derive(options: Namespace) -> int:
    _scope, profile = load_object(options.profile, ["Profile"], options.name, cached=options.cache)
    _output_object(derived_policy(profile), options)
    if options.out:
        print(_("Review it. It applies only once a `policyRefs` list names it."))
    return 0


def export(options: Namespace) -> int:
    # This brings in markdown-it, which is slow to import.
    from huoban_lsp.edits.export_profile import exported

    _scope, profile = load_object(options.profile, ["Profile"], options.name, cached=options.cache)
    _insist_free(options.out)
    _output(exported(profile, options.out or options.to).text, str(profile), options.out)
    return 0


def _project_of(out: str, *, cached: bool) -> Project | None:
    """The project that a new file will be in. None for a folder such as the temporary one."""
    folder, here = os.path.dirname(real_path(out)), real_path(os.getcwd())
    root = marked_root(folder) or (here if disk.contains(here, folder) else None)
    return _project_at(root, cached=cached) if root else None


def _project_at(folder: str, *, cached: bool) -> Project:
    workspace = load([folder], cached=cached)
    return workspace.scopes[workspace.root_of(os.path.join(real_path(folder), ""))].project


def _output_object(data: Any, options: Namespace) -> None:
    kind, name, out = data["kind"], data["metadata"]["name"], options.out
    _insist_free(out)
    if out:
        require_checked_suffix(out)
    if out and (problem := name_problem(_project_of(out, cached=options.cache), kind, name)):
        raise Refusal(problem)
    _output(proof.new_file(out or "-", data).text, f"{kind}/{name}", out)


def _insist_free(out: str | None) -> None:
    if out and (disk.is_listed(os.path.abspath(out)) or disk.exists(disk.typed(out))):
        raise Refusal(_("{path} is there already.").format(path=code(out)))


def _output(text: str, subject: str, out: str | None) -> None:
    if out:
        save([Write(out, text.encode())])
        print(_("Wrote {run} to {path}.").format(run=code(subject), path=code(out)))
    else:
        emit(text)
