"""The least data that a shape requires, for skeletons and for adding missing fields."""

from collections.abc import Callable, Mapping
from typing import Any

from huoban_lsp.schema.shape import Shape

Slot = Callable[[Shape, Any], Any]


def skeleton(
    shape: Shape, key: str = "name", slot: Slot | None = None, given: Mapping[str, Any] = {}
) -> Any:
    """`slot` wraps each scalar that the author will want to change. `given` fields are kept."""
    if shape.type == "array":
        return [skeleton(shape.item, key, slot)] if shape.get("minItems") else []
    if shape.type != "object":
        value = _placeholder(shape, key)
        return slot(shape, value) if slot and len(shape.values) != 1 else value
    data = dict(given)
    # A field chosen for one branch may call for more fields.
    while absent := [name for name in _wanted(shape.narrow(data), data) if name not in data]:
        data[absent[0]] = skeleton(shape.narrow(data).fields[absent[0]], absent[0])
    fields = shape.narrow(data).fields
    return {
        name: given[name] if name in given else skeleton(field, name, slot)
        for name, field in fields.items()
        if name in data
    }


def _wanted(shape: Shape, data: Mapping[str, Any]) -> list[str]:
    wanted = [*shape.required, *shape.get("x-expects", ())]
    if not any(name in data for name in shape.alternatives):
        wanted += shape.alternatives[:1]
    return wanted or list(shape.fields)[: shape.get("minProperties", 0)]


def _placeholder(shape: Shape, key: str) -> Any:
    if (value := shape.get("x-placeholder")) is not None:
        return value
    if shape.type == "boolean":
        return True
    if shape.type == "integer":
        return shape.get("maximum", shape.get("minimum", 1))
    return (shape.values or shape.get("examples") or [key])[0]
