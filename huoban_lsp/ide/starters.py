"""Skeletons of whole objects and of list items, which have no error once they are filled in."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from heapq import nsmallest
from typing import Any, NamedTuple

from huoban_lsp.edits.new_object import ADAPTER_SOURCES, adapter_spec, new_object
from huoban_lsp.edits.new_run import run_spec
from huoban_lsp.ide import snippets
from huoban_lsp.project.index import Project
from huoban_lsp.schema import catalog
from huoban_lsp.schema.shape import Shape, definition
from huoban_lsp.schema.skeleton import is_placeholder, skeleton
from huoban_lsp.syntax.edit import Writer

_MOST_FLOWS = 20
_ITEMS = {"Stage": "stage", "LifecycleHandler": "handler"}


class Starter(NamedTuple):
    """`variant` tells apart those of one kind: a Run's Flow, or an Adapter's source."""

    kind: str
    variant: str
    data: Any


def objects(writer: Writer, projects: Sequence[Project]) -> Iterator[Starter]:
    slot, linked = snippets.slots(writer), snippets.slots(writer, linked=True)
    for kind in catalog.kinds():
        specs: dict[str, Any] = {"": None}
        if kind == "Adapter":
            specs = {source: adapter_spec(source, slot, linked) for source in ADAPTER_SOURCES}
        elif kind == "Run":
            specs = _runs(writer, projects)
        for variant, spec in specs.items():
            yield Starter(kind, variant, new_object(kind, spec, slot))


def _runs(writer: Writer, projects: Sequence[Project]) -> dict[str, Any]:
    """A Run's spec for each Flow, and a blank one if there are no Flows or too many to list."""
    homes = {
        name: project
        for project in projects
        for name in project.names("Flow")
        if name.isprintable() and not is_placeholder(name)
    }
    specs = {
        name: run_spec(homes[name], homes[name].objects("Flow", name)[0], snippets.slots(writer))
        for name in nsmallest(_MOST_FLOWS, homes)
    }
    return specs if 0 < len(homes) <= _MOST_FLOWS else {"": None, **specs}


def items(shape: Shape, writer: Writer) -> Iterator[tuple[str, Callable[[], Any]]]:
    """Skeletons of a list item, if the shape is that of a stage, a handler or a Requirement."""
    title, slot = shape.get("$ref", "").rpartition("/")[2], snippets.slots(writer)
    if title in _ITEMS:
        yield _ITEMS[title], partial(skeleton, definition(title), slot=slot)
    elif title == "Requirement":
        base = definition(title)
        for kind in base.fields["type"].values:
            yield f"Requirement: {kind}", partial(skeleton, base, slot=slot, given={"type": kind})
