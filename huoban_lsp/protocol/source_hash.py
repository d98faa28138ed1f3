"""The annotations that record which text was reviewed or copied, and the hashes in them."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping

SOURCE_HASH = "huoban-lsp/source-hash"
LAYER_HASHES = "huoban-lsp/layer-hashes"
REVIEWED_FILES = "huoban-lsp/reviewed-files"
ADDRESS_HASH = "huoban-lsp/address-hash"
TOOL_HASH = "huoban-lsp/tool-hash"
TITLE = "huoban-lsp/title"
IMPORTED_FROM = "huoban.dev/imported-from"

# The modes of a reviewed file. The last is written where a checkout does not show the others.
PLAIN, EXECUTABLE, LINK, ANY_MODE = "-", "x", "l", "?"

_MARKDOWN = (".md", ".mdc", ".mdx", ".markdown", ".cursorrules", ".windsurfrules", ".clinerules")


def source_hash(lines: Iterable[bytes]) -> str:
    """Git may check a file out with either line end. No CRLF may be split between two `lines`."""
    hashing = hashlib.sha256()
    for line in lines:
        hashing.update(line.replace(b"\r\n", b"\n"))
    return "sha256:" + hashing.hexdigest()


def is_binary(content: bytes) -> bool:
    """As Git decides it."""
    return b"\0" in content[:8000]


def file_hash(content: bytes) -> str:
    """Git never changes the line ends of a binary file, so there a change to them counts."""
    is_exact = is_binary(content)
    return "sha256:" + hashlib.sha256(content).hexdigest() if is_exact else source_hash([content])


def data_hash(data: object) -> str:
    """Of JSON data, whatever the order of its keys. Unlike a digest, it takes any string."""
    return source_hash([json.dumps(data, sort_keys=True, separators=(",", ":")).encode()])


def layer_hash(layer: Mapping[str, object]) -> str:
    """Such as `style:5f1c0a7e`. Space around the content is no change."""
    return f"{layer['name']}:{_short_hash(str(layer.get('content', '')))}"


def copied_text(key: str, text: str) -> dict[str, str]:
    """The annotations for a text from the source. Its hash shows whether a person edits it."""
    return {key: text, f"{key}-hash": _short_hash(text)} if text else {}


def recopied_text(annotations: Mapping[str, object], key: str, text: str) -> dict[str, str]:
    """The annotations to set for the source's present text. There are none if a person wrote it."""
    stored = str(annotations.get(key, ""))
    if not stored:
        return copied_text(key, text)
    if annotations.get(f"{key}-hash") != _short_hash(stored):
        return {}
    return copied_text(key, text) or {key: "", f"{key}-hash": ""}


def _short_hash(text: str) -> str:
    return hashlib.sha256(text.strip().encode(errors="replace")).hexdigest()[:8]


def is_markdown(path: str) -> bool:
    return path.lower().endswith(_MARKDOWN)


def is_skill(path: str) -> bool:
    return os.path.basename(path).lower() == "skill.md"
