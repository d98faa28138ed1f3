"""What handlers read of each request, so that a client's mistake is answered as one.

A shape is a type, a list of one shape, or a dict of shapes, where a key that ends in `?` may be
absent or null. Whatever a shape does not name may be anything.
"""

from collections.abc import Iterator
from typing import Any

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcInvalidParams

_POSITION = {"line": int, "character": int}
_RANGE = {"start": _POSITION, "end": _POSITION}
_FILE = {"textDocument": {"uri": str}}
_PLACE = {**_FILE, "position": _POSITION}
_OBJECT = {**_FILE, "position?": _POSITION}
_VIEW = {**_OBJECT, "bookmark?": {"kind": str, "names": list, "place": int}}

REQUESTS: dict[str, Any] = {
    lsp.INITIALIZE: {"locale?": str, "rootUri?": str, "workspaceFolders?": [{"uri": str}]},
    lsp.TEXT_DOCUMENT_CODE_ACTION: {**_FILE, "range": _RANGE, "context?": {"only?": [str]}},
    lsp.TEXT_DOCUMENT_CODE_LENS: _FILE,
    lsp.TEXT_DOCUMENT_COMPLETION: {**_PLACE, "context?": dict},
    lsp.TEXT_DOCUMENT_DEFINITION: _PLACE,
    lsp.TEXT_DOCUMENT_DOCUMENT_HIGHLIGHT: _PLACE,
    lsp.TEXT_DOCUMENT_DOCUMENT_LINK: _FILE,
    lsp.TEXT_DOCUMENT_DOCUMENT_SYMBOL: _FILE,
    lsp.TEXT_DOCUMENT_HOVER: _PLACE,
    lsp.TEXT_DOCUMENT_INLAY_HINT: {**_FILE, "range": _RANGE},
    lsp.TEXT_DOCUMENT_PREPARE_RENAME: _PLACE,
    lsp.TEXT_DOCUMENT_REFERENCES: {**_PLACE, "context?": dict},
    lsp.TEXT_DOCUMENT_RENAME: {**_PLACE, "newName": str},
    lsp.WORKSPACE_EXECUTE_COMMAND: {"command": str, "arguments?": list},
    lsp.WORKSPACE_SYMBOL: {"query?": str},
    lsp.WORKSPACE_WILL_RENAME_FILES: {"files": [{"oldUri": str, "newUri": str}]},
    "huoban/askLive": {**_OBJECT, "name": str, "hosts": [str]},
    "huoban/explorer": {"key?": list},
    "huoban/graph": _VIEW,
    "huoban/import": {"near": str, "sources": [str], "capability?": str},
    "huoban/importable": {"near": str},
    "huoban/newFile": {**_FILE, "kind": str},
    "huoban/preflight": _VIEW,
}

# The arguments of commands, by their names in the functions that carry them out.
ARGUMENTS = {
    "position?": _POSITION,
    "name?": str,
    "capability?": str,
    "span?": _RANGE,
    "locations?": [{"uri": str, "range": _RANGE}],
}


def require(value: Any, shape: Any, name: str) -> None:
    for place in _misfits(value, shape, name):
        raise JsonRpcInvalidParams(f"{place} is missing, or of the wrong type")


def _misfits(value: Any, shape: Any, place: str) -> Iterator[str]:
    expected: Any = shape if isinstance(shape, type) else type(shape)
    if not isinstance(value, expected):
        yield place
    elif isinstance(shape, list):
        for index, item in enumerate(value):
            yield from _misfits(item, shape[0], f"{place}[{index}]")
    elif isinstance(shape, dict):
        for key, inner in shape.items():
            name = key.removesuffix("?")
            if name == key or value.get(name) is not None:
                yield from _misfits(value.get(name), inner, f"{place}.{name}")
