"""Asks jsonschema where a document breaks its schema. Imported only once one does."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from jsonschema import Draft7Validator, ValidationError
from jsonschema.validators import extend

from huoban_lsp.schema.shape import Shape, definition

_MOST = 2000


def _reference(validator: Any, ref: str, instance: Any, _schema: Any) -> Iterator[ValidationError]:
    """Skip every subtree that the fast validator accepts."""
    shape = definition(ref)
    if not shape.accepts(instance):
        yield from validator.descend(instance, shape.parts[0])


def _pattern(_validator: Any, regex: str, instance: Any, _schema: Any) -> Iterator[ValidationError]:
    """In JSON Schema, unlike in Python, `$` does not match before a final line break."""
    if isinstance(instance, str) and not re.search(regex.replace("$", r"\Z"), instance):
        yield ValidationError("pattern")


_Validator = extend(Draft7Validator, {"$ref": _reference, "pattern": _pattern})  # type: ignore[no-untyped-call]

Path = tuple[str | int, ...]


def violations(shape: Shape, data: Any) -> dict[Path, set[str]]:
    """The keywords that fail at each place."""
    found: dict[Path, set[str]] = {}
    for error in islice(_Validator(shape.parts[0]).iter_errors(data), _MOST):
        found.setdefault(tuple(error.absolute_path), set()).add(error.validator)
    return found
