"""The least data that a shape requires, for skeletons and for adding missing fields.

A value that only the author can know is a placeholder: it fits the schema, and nobody writes it on
purpose. A choice, a number or a boolean starts at a real value.
"""

from collections.abc import Callable, Mapping
from typing import Any

from huoban_lsp.patterns import regex
from huoban_lsp.schema.shape import ANYTHING, Shape

FILL_IN = "todo-fill-in"
# Every placeholder holds one of these. The last is for a digest or a Git object id.
MARKS = (FILL_IN, "TODO_FILL_IN", "f111" * 10)

_PLACEHOLDER = regex(rf"(?:https://|sha256:)?(?:{'|'.join(MARKS)})\S*")

Slot = Callable[[Shape, Any], Any]


def is_placeholder(text: str) -> bool:
    return bool(_PLACEHOLDER.fullmatch(text))


def no_slot(_shape: Shape, value: Any) -> Any:
    return value


def skeleton(
    shape: Shape, key: str = "name", slot: Slot | None = None, given: Mapping[str, Any] = {}
) -> Any:
    """`slot` wraps each value that the author will want to change. `given` fields are kept."""
    slot = slot or no_slot
    if shape.type == "array":
        if initial := shape.get("x-initial"):
            return [slot(shape.item, value) for value in initial]
        return [skeleton(shape.item, key, slot)] if shape.get("minItems") else slot(shape, [])
    if shape.type != "object":
        value = _first_value(shape)
        return slot(shape, value) if len(shape.values) != 1 else value
    if not shape.fields:
        return {slot(ANYTHING, FILL_IN): skeleton(shape.others, key, slot)}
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


def _first_value(shape: Shape) -> Any:
    if (value := shape.get("x-initial", shape.get("x-placeholder"))) is not None:
        return value
    if shape.type == "boolean":
        return True
    if shape.type in ("integer", "number") and not shape.values:
        return shape.get("maximum", shape.get("minimum", 1))
    return (shape.values or shape.get("examples") or [FILL_IN])[0]
