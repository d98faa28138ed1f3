"""Lays out a new Run for a Flow."""

import os
from itertools import count, islice
from typing import Any

from huoban_lsp.findings import Fix, NewFile
from huoban_lsp.i18n import _
from huoban_lsp.project.document import PROVIDER_KEYS, Document
from huoban_lsp.project.index import Project
from huoban_lsp.project.resolve import binding_to, capable
from huoban_lsp.protocol.inputs import binding_for
from huoban_lsp.schema.shape import definition
from huoban_lsp.schema.skeleton import Slot, skeleton
from huoban_lsp.syntax.edit import Writer
from huoban_lsp.wording import code


def create_run(project: Project, flow: Document, *, in_new_file: bool) -> Fix | None:
    """A Run of the Flow under a free name, beside the project's other Runs."""
    if not flow.name or (flow.file.is_json and not in_new_file):
        return None
    others = (
        run.file.path
        for run in project.runs_of(flow) or project.of_kind("Run")
        if project.is_own(run)
    )
    folder = os.path.dirname(next(others, flow.file.path if project.is_own(flow) else ""))
    for number in count(1):
        name = f"{flow.name}-{number:03}"
        path = os.path.join(folder or project.root, f"{os.path.basename(name)}.yaml")
        is_taken = (
            project.disk.exists(path) or path in project.sources or path in project.open_paths
        )
        if not (is_taken or project.objects("Run", name)):
            break
    given = {"metadata": {"name": name}, "spec": run_spec(project, flow)}
    run = skeleton(definition("Run"), given=given)
    title = _("Create a Run for {flow}").format(flow=code(flow))
    if in_new_file and project.root:
        writer = Writer(flow.file.text if not flow.file.is_json else "", is_json=False)
        return Fix(title, create=NewFile(path, writer.document(run), run))
    return Fix(title, [flow.file.writer.append_document(run)])


def run_spec(project: Project, flow: Document, slot: Slot | None = None) -> Any:
    """Every role and every required input of the Flow, laid out."""
    given: dict[str, Any] = {"flowRef": {"name": flow.name}}
    if "generation" in flow.root["metadata"] and flow.generation:
        given["flowRef"]["generation"] = flow.generation
    if flow.as_flow.roles:
        given["bindings"] = {
            role: _binding(project, flow, role, slot) for role in flow.as_flow.roles
        }
    for name, declared in flow.as_flow.inputs.items():
        if declared.is_required and flow.is_sound(declared.node["type"]):
            given.setdefault("inputBindings", {})[name] = binding_for(project, declared.node, slot)
    return skeleton(definition("Run").fields["spec"], slot=slot, given=given)


def _binding(project: Project, flow: Document, role: str, slot: Slot | None) -> dict[str, Any]:
    """The sole provider, or a placeholder."""
    providers = list(
        islice(capable(project, flow.as_flow.capabilities_of(role), PROVIDER_KEYS.values()), 2)
    )
    if len(providers) == 1:
        return binding_to(providers[0])
    [key] = binding_to(providers[0]) if providers else ["skillRef"]
    return {key: skeleton(definition("Binding").fields[key], key, slot)}
