"""Guesses which value of an enumeration was meant, without loosening a rule."""

from collections.abc import Sequence
from typing import Any

from huoban_lsp.wording import is_slip, nearest

# Each lets more happen than the other values of its field.
_PERMISSIVE = ("allow", "trusted", "reviewed", "execute", "accepted", "approved", "bestEffort")
# Other tools' words for ours.
_SYNONYMS = {
    "requireApproval": ("ask", "confirm", "prompt"),
    "deny": ("block", "disallow", "forbid", "reject"),
    "unknown": ("untrusted", "unreviewed"),
    "bestEffort": ("optional",),
}


def cautious(values: Sequence[Any]) -> list[Any]:
    """The values that a fix may offer when nothing shows which was meant."""
    return [value for value in values if value not in _PERMISSIVE]


def meant_value(typed: str, values: Sequence[Any]) -> str | None:
    """A permissive value must be misspelt or cut short: `disallow` only looks like `allow`."""
    word = typed.lower()
    for value, synonyms in _SYNONYMS.items():
        if value in values and word in synonyms:
            return value

    def may_be_meant(value: str) -> bool:
        folded, letters = value.lower(), "".join(filter(str.isalnum, word))
        is_same_word = is_slip(letters, folded) or letters in (folded + "ed", folded + "s")
        return value not in _PERMISSIVE or is_same_word or folded.startswith(word)

    return nearest(typed, [v for v in values if isinstance(v, str) and may_be_meant(v)])
