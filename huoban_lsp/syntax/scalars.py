"""What a scalar means under the YAML 1.2 core schema, and how to write one that means a string."""

import json
import math
from typing import Any

from huoban_lsp.patterns import regex

WORDS: dict[str, Any] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
    **dict.fromkeys((".nan", ".NaN", ".NAN"), math.nan),
    **{sign + word: math.inf for sign in ("", "+") for word in (".inf", ".Inf", ".INF")},
    **dict.fromkeys(("-.inf", "-.Inf", "-.INF"), -math.inf),
}
_NUMBER = regex(
    r"(?P<radix>0o[0-7]++|0x[0-9a-fA-F]++)"
    r"|[-+]?(?:\.[0-9]+|[0-9]++(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?"
)
# What keeps a string from standing bare, as a key or a value, in block or flow style.
_NOT_BARE = regex(r"""^(?:[\s?:#&*!|>'"%@`-]|<<$|\.\.\.)|[,\[\]{}]|: | #|[\s:]$""")

# A plain scalar is a string unless it is one of WORDS, or starts with one of these.
NUMBER_STARTS = frozenset(".+-0123456789")


def resolve(text: str) -> Any:
    """The value of a plain scalar. Numbers are JavaScript's, since digests are defined in it."""
    if text in WORDS:
        return WORDS[text]
    match = _NUMBER.fullmatch(text)
    if not match:
        return text
    try:
        number = float(int(text, 0) if match["radix"] else text)
    except OverflowError:
        return math.inf
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def is_rounded(text: str) -> bool:
    """Whether a number is so large that it is read as another, or is read as infinity."""
    from decimal import Decimal

    number, match = resolve(text), _NUMBER.fullmatch(text)
    if not match or math.isinf(number):
        return bool(match)
    if match["radix"]:
        return Decimal(repr(number)) != int(text, 0)
    return abs(number) >= 2**53 and Decimal(repr(number)) != Decimal(text)


def join_surrogates(text: str) -> str:
    """Escapes such as `\\ud83d\\ude00` spell one character. Half of one cannot be written out."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def needs_quotes(text: str) -> bool:
    return bool(_NOT_BARE.search(text)) or not (text.isprintable() and resolve(text) == text)


def quote(text: str, style: str = '"') -> str:
    if style == "'" and text.isprintable():
        return "'" + text.replace("'", "''") + "'"
    return json.dumps(text, ensure_ascii=not text.isprintable())


def spell(value: Any, *, is_json: bool = False) -> str:
    """A scalar as it is written in block style, flow style or JSON."""
    if not isinstance(value, str):
        return json.dumps(value)
    return quote(value) if is_json or needs_quotes(value) else value
