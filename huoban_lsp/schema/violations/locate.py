"""Asks jsonschema where a document breaks its schema. Imported only once one does."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from jsonschema import Draft7Validator, ValidationError
from jsonschema.validators import extend

from huoban_lsp.schema.shape import Shape, definition

_ARE_DISTINCT = Shape([{"uniqueItems": True}])


def _reference(validator: Any, ref: str, instance: Any, _schema: Any) -> Iterator[ValidationError]:
    """Skip every subtree that the fast validator accepts."""
    shape = definition(ref)
    if not shape.accepts(instance):
        yield from validator.descend(instance, shape.parts[0])


def _items(validator: Any, items: Any, instance: Any, _schema: Any) -> Iterator[ValidationError]:
    """Validates only the items that the fast validator rejects: jsonschema is ten times slower."""
    shape = definition(items["$ref"]) if "$ref" in items else None
    for index, item in enumerate(instance if isinstance(instance, list) else ()):
        if not (shape and shape.accepts(item)):
            yield from validator.descend(item, items, path=index)


def _pattern(_validator: Any, regex: str, instance: Any, _schema: Any) -> Iterator[ValidationError]:
    """In JSON Schema, unlike in Python, `$` does not match before a final line break."""
    if isinstance(instance, str) and not re.search(regex.replace("$", r"\Z"), instance):
        yield ValidationError("pattern")


def _unique(_validator: Any, _flag: bool, instance: Any, _schema: Any) -> Iterator[ValidationError]:
    """Finds repeated items, without jsonschema's comparison of every pair."""
    if not _ARE_DISTINCT.accepts(instance):
        yield ValidationError("uniqueItems")


_KEYWORDS = {"$ref": _reference, "items": _items, "pattern": _pattern, "uniqueItems": _unique}
_Validator = extend(Draft7Validator, _KEYWORDS)  # type: ignore[no-untyped-call]

Path = tuple[str | int, ...]


def violations(shape: Shape, data: Any, most: int | None = None) -> dict[Path, set[str]]:
    """The keywords that fail at each place."""
    found: dict[Path, set[str]] = {}
    for error in islice(_Validator(shape.parts[0]).iter_errors(data), most):
        found.setdefault(tuple(error.absolute_path), set()).add(error.validator)
    return found
