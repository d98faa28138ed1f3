"""Reads `on`, `010` and `12:30` as Node does under the directive `%YAML 1.1`."""

import json
import re
from datetime import datetime, timedelta

from huoban_lsp.patterns import regex
from huoban_lsp.syntax.scalars import WORDS, resolve

_BOOLEANS = {
    spelling: meaning
    for meaning, words in (("true", "y yes on"), ("false", "n no off"))
    for word in words.split()
    for spelling in (word, word.title(), word.upper())
}
_INTEGERS = (
    (regex(r"[-+]?0b[01_]{1,1000}"), 2),
    (regex(r"[-+]?0[0-7_]{1,300}"), 8),
    (regex(r"[-+]?0x[0-9a-fA-F_]{1,250}"), 16),
)
_DECIMAL = regex(r"[-+]?(?:[0-9][0-9_]*+)?(?:\.[0-9_]*+)?(?:[eE][-+]?[0-9]++)?")
_BASE_60 = regex(r"[-+]?[0-9][0-9_]*+(?::[0-5]?[0-9]){1,100}(?:\.[0-9_]*+)?")
_TIMESTAMP = regex(
    r"(\d{4})-(\d\d?)-(\d\d?)(?:(?:[tT]|[ \t]++)(\d\d?):(\d\d?):(\d\d?)(?:\.(\d++))?"
    r"(?:[ \t]*+(?:Z|([-+][012]?\d)(?::(\d\d))?))?)?",
    re.ASCII,
)


def respell(text: str) -> str | None:
    """The plain scalar of YAML 1.2 that means the same, or None if this one is a string."""
    if text in _BOOLEANS or text in WORDS:
        return _BOOLEANS.get(text, text)
    digits = text.replace("_", "")
    for pattern, base in _INTEGERS:
        if pattern.fullmatch(text):
            return ".nan" if digits.lstrip("+-") in ("0b", "0x", "0") else str(int(digits, base))
    if _DECIMAL.fullmatch(text) and text not in ("+", "-"):
        return ".nan" if isinstance(resolve(digits), str) else digits
    if _BASE_60.fullmatch(text):
        number = 0.0
        for part in digits.lstrip("+-").split(":"):
            number = number * 60 + float(part)
        return json.dumps(-number if text[0] == "-" else number).replace("Infinity", ".inf")
    timestamp = _TIMESTAMP.fullmatch(text)
    return _as_in_json(timestamp) if timestamp else None


def _as_in_json(timestamp: re.Match[str]) -> str | None:
    """A JavaScript Date is written in UTC, to the millisecond."""
    *fields, fraction, zone_hours, zone_minutes = timestamp.groups("0")
    year, month, day, hour, minute, second = map(int, fields)
    zone = timedelta(hours=abs(int(zone_hours)), minutes=int(zone_minutes))
    try:
        # A day or an hour that is too large runs over into the next month or day.
        moment = datetime(year, month, 1)
        moment += timedelta(days=day - 1, hours=hour, minutes=minute, seconds=second)
        moment += zone if zone_hours[0] == "-" else -zone
    except (ValueError, OverflowError):
        return None
    return f"{moment.isoformat()}.{fraction[:3]:0<3}Z"
