"""The record of which text a Trust reviewed, or a Profile was copied from."""

import hashlib
from collections.abc import Iterable

SOURCE_HASH = "huoban-lsp/source-hash"
DESCRIPTION = "huoban-lsp/description"
TITLE = "huoban-lsp/title"
IMPORTED_FROM = "huoban.dev/imported-from"

_MARKDOWN = (".md", ".mdc", ".mdx", ".markdown", ".cursorrules")


def source_hash(lines: Iterable[bytes]) -> str:
    """Git may check a file out with either line end. No CRLF may be split between two `lines`."""
    hashing = hashlib.sha256()
    for line in lines:
        hashing.update(line.replace(b"\r\n", b"\n"))
    return "sha256:" + hashing.hexdigest()


def is_markdown(path: str) -> bool:
    return path.lower().endswith(_MARKDOWN)
