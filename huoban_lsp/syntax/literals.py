"""Writes prose into YAML so that it stays readable, and reads back exactly."""

import json
from typing import Any

from huoban_lsp.patterns import regex
from huoban_lsp.syntax.intent import Raw

# What YAML cannot hold unescaped, and what reorders the text around it on a screen.
_NEEDS_ESCAPE = regex("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufeff\ufffe\uffff]")


def with_literals(value: Any, indent: int | None, newline: str = "\n") -> Any:
    """`value` with each text of several lines as a literal block in column `indent`.

    With None, as flow style and JSON need, those texts are quoted.
    """
    if isinstance(value, dict):
        return {key: with_literals(item, indent, newline) for key, item in value.items()}
    if isinstance(value, list):
        return [with_literals(item, indent, newline) for item in value]
    if not isinstance(value, str) or value.isprintable():
        return value
    has_plain_ends = not (value[0].isspace() or value.endswith("\n"))
    if indent is None or not has_plain_ends or _NEEDS_ESCAPE.search(value):
        quoted = json.dumps(value, ensure_ascii=False)
        return Raw(_NEEDS_ESCAPE.sub(lambda match: f"\\u{ord(match[0]):04x}", quoted), value)
    lines = (" " * indent + line if line else "" for line in value.split("\n"))
    return Raw(newline.join(["|-", *lines]), value)
