"""The phrases that messages share: a quoted value, a short list, the nearest valid word."""

from bisect import bisect
from collections.abc import Collection, Iterable

from huoban_lsp.i18n import _, join

LONGEST_QUOTATION = 80

_SHORT_LIST = 13
_NEIGHBOURS = 4


def printable(text: str) -> str:
    """One line that cannot steer a terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c == "\u3000" else ascii(c)[1:-1] for c in text)


def code(value: object) -> str:
    """Users' text in a message. It holds no backtick, so where it ends is never in doubt."""
    text = str(value).replace("`", "\\x60")
    if len(text) > LONGEST_QUOTATION:
        text = text[: LONGEST_QUOTATION - 1] + "…"
    return f"`{printable(text)}`" if text else '""'


def codes(values: Iterable[object]) -> str:
    listed = list(values)
    more = ["…"] if len(listed) > _SHORT_LIST else []
    return join([*map(code, listed[:_SHORT_LIST]), *more])


def nearest(word: str, candidates: Collection[str], cutoff: float = 0.7) -> str | None:
    """The candidate that `word` most looks like, in any letter case, or that it begins."""
    from difflib import SequenceMatcher

    if len(candidates) > 6 * _NEIGHBOURS:
        # A slip leaves the start or the end of a word as it was.
        backwards = _neighbours(word[::-1], [candidate[::-1] for candidate in candidates])
        candidates = [*_neighbours(word.lower(), candidates), *(text[::-1] for text in backwards)]
    folded = word[:100].lower()
    matcher = SequenceMatcher(b=folded)

    def likeness(candidate: str) -> float:
        other = candidate[:100].lower()
        matcher.set_seq1(other)
        ratio = matcher.ratio()
        related = (len(folded) > 1 and other.startswith(folded)) or sorted(other) == sorted(folded)
        return max(ratio, 0.7 + ratio / 10) if related else ratio

    scores = {candidate: likeness(candidate) for candidate in sorted(candidates)}
    best = max(scores, key=scores.__getitem__, default=None)
    return best if best is not None and scores[best] >= cutoff else None


def is_slip(typed: str, meant: str) -> bool:
    """Whether they differ only in case, or by one letter wrong, lost, added or swapped.

    A digit tells two names apart on purpose.
    """
    typed, meant = typed.lower(), meant.lower()
    while typed and meant and typed[0] == meant[0]:
        typed, meant = typed[1:], meant[1:]
    while typed and meant and typed[-1] == meant[-1]:
        typed, meant = typed[:-1], meant[:-1]
    is_small = max(len(typed), len(meant)) <= 1 or (len(typed) == 2 and typed == meant[::-1])
    return is_small and not any(map(str.isdigit, typed + meant))


def _neighbours(word: str, candidates: Iterable[str]) -> list[str]:
    ordered = sorted(candidates)
    at = bisect(ordered, word)
    return ordered[max(0, at - _NEIGHBOURS) : at + _NEIGHBOURS]


def advice(near: str | None, candidates: Collection[str]) -> str:
    if near is not None:
        return _("Did you mean {value}?").format(value=code(near))
    if len(candidates) == 1:
        return _("Expected {value}.").format(value=codes(candidates))
    if 0 < len(candidates) <= _SHORT_LIST:
        return _("Expected one of {values}.").format(values=codes(candidates))
    return ""


def change_to(value: object) -> str:
    return _("Change to {value}").format(value=code(value))
