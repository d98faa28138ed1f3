"""The skeleton of a new object, for `huoban-lsp new` and for the editor."""

from typing import Any

from huoban_lsp.i18n import _
from huoban_lsp.project.index import Project
from huoban_lsp.schema.shape import definition
from huoban_lsp.schema.skeleton import Slot, no_slot, skeleton
from huoban_lsp.wording import code

ADAPTER_SOURCES = ("skillMd", "mcpTool")


def new_object(kind: str, spec: Any = None, slot: Slot = no_slot) -> Any:
    return skeleton(definition(kind), slot=slot, given={"spec": spec} if spec else {})


def adapter_spec(source_type: str, slot: Slot = no_slot, linked: Slot = no_slot) -> Any:
    """A Requirement must repeat the source, so `linked` wraps the values that are written twice."""
    shape = definition("Adapter").fields["spec"]
    source = skeleton(shape.fields["source"], slot=linked, given={"type": source_type})
    if source_type == "mcpTool":
        needs = {"type": "mcpTool", "target": {"serverUrl": source["url"], "name": source["tool"]}}
    else:
        source["type"] = slot(shape, source_type)
        needs = {"type": "localPath", "target": {"path": source["path"], "access": ["read"]}}
    requirement = skeleton(definition("Requirement"), slot=slot, given={"id": "source", **needs})
    return skeleton(shape, slot=slot, given={"source": source, "requirements": [requirement]})


def name_problem(project: Project | None, kind: str, name: str) -> str:
    """Why a new object cannot have this name. Empty if it can."""
    shape = definition("Name")
    if not shape.accepts(name):
        return _("Expected {value}.").format(value=shape.expected)
    if project and project.objects(kind, name):
        return _("{object} is there already.").format(object=code(f"{kind}/{name}"))
    return ""
