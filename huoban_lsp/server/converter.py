"""lsprotocol's converter between JSON and typed messages, made to accept what real editors send."""

from enum import EnumType
from typing import Any, get_args

import cattrs
from lsprotocol import converters, validators
from lsprotocol import types as lsp

# Without detailed errors, cattrs generates its functions in two thirds of the time.
CONVERTER = converters.get_converter(cattrs.Converter(detailed_validation=False))


def _enum(value: Any, enum: EnumType) -> Any:
    """A value that is newer than lsprotocol stays as it came."""
    try:
        return enum(value)
    except ValueError:
        return value


def _position(value: Any, _type: type) -> lsp.Position:
    """Editor plugins mark the end of a line with numbers that are out of LSP's range."""
    numbers = (value["line"], value["character"])
    return lsp.Position(*(min(max(0, n), validators.UINTEGER_MAX_VALUE) for n in numbers))


def _is_capability(annotation: Any) -> bool:
    """Whether it is `SomeClientCapabilities | None`."""
    return any(
        getattr(cls, "__name__", "").endswith("Capabilities") for cls in get_args(annotation)
    )


def _capability(value: Any, annotation: Any) -> Any:
    """One that cannot be read counts as absent. Neovim's users turn them off with `false`."""
    try:
        return CONVERTER.structure(value, get_args(annotation)[0])
    except (KeyError, TypeError, ValueError):
        return None


for _type in lsp.ALL_TYPES_MAP.values():
    if isinstance(_type, EnumType):
        CONVERTER.register_structure_hook(_type, _enum)
CONVERTER.register_structure_hook(lsp.Position, _position)
CONVERTER.register_structure_hook_func(_is_capability, _capability)
# A request for code actions carries other tools' diagnostics too. We read none of them.
CONVERTER.register_structure_hook(lsp.Diagnostic, lambda value, _type: value)
