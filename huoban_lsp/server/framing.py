"""Reads LSP's messages from a stream of bytes.

pygls's reader knows one spelling of `Content-Length`, and says nothing of what it cannot read.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, BinaryIO, NoReturn

# Not only at the start of a line: after a bad header, a body is still in front of the next one.
_LENGTH = re.compile(rb"(?<![\w-])content-length:[ \t]*(\d{1,9})\s*$", re.IGNORECASE)
_CHARSET = re.compile(rb'content-type:.*charset="?([\w-]+)', re.IGNORECASE)


def messages(reader: BinaryIO) -> Iterator[Any]:
    """The JSON of each message, or a ValueError in the place of one that cannot be read."""
    length, charset, has_header = None, b"utf-8", False
    while line := reader.readline():
        if line.strip():
            has_header = True
            if found := _LENGTH.search(line):
                length = int(found[1])
            elif found := _CHARSET.match(line):
                charset = found[1].lower()
        elif has_header:
            if length is None:
                yield ValueError("The header has no valid Content-Length")
            else:
                yield _decode(reader.read(length), charset)
            length, charset, has_header = None, b"utf-8", False


def _decode(body: bytes, charset: bytes) -> Any:
    if charset not in (b"utf-8", b"utf8"):
        return ValueError("The only charset is utf-8")
    try:
        return json.loads(body.decode("utf-8-sig", "surrogatepass"), parse_constant=_reject)
    except (ValueError, RecursionError) as error:
        return ValueError(f"The content is not JSON: {error}")


def _reject(constant: str) -> NoReturn:
    raise ValueError(constant)
