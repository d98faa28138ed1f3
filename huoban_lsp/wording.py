"""The phrases that messages share: a quoted value, a short list, the nearest valid word."""

import re
from bisect import bisect, bisect_left
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice, takewhile

from huoban_lsp.i18n import _, join

LONGEST_QUOTATION = 80

_SHORT_LIST = 13
_NEIGHBOURS = 4


def printable(text: str) -> str:
    """The text on one line, with its control characters escaped."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c == "\u3000" else ascii(c)[1:-1] for c in text)


def code(value: object) -> str:
    """Quotes users' text for a message, shortened and with its backticks escaped."""
    text = str(value).replace("`", "\\x60")
    if len(text) > LONGEST_QUOTATION:
        text = text[: LONGEST_QUOTATION - 1] + "…"
    return f"`{printable(text)}`" if text else '""'


def plain(message: str) -> str:
    """For an editor's pop-ups, which show backticks as they are, but follow Markdown links."""
    return re.sub("`([^`]*)`", r"“\1”", message).replace("](", "] (")


def codes(values: Iterable[object]) -> str:
    listed = list(islice(values, _SHORT_LIST + 1))
    more = ["…"] if len(listed) > _SHORT_LIST else []
    return join([*map(code, listed[:_SHORT_LIST]), *more])


def with_label(label: str, value: str) -> str:
    return _("{label}: {value}").format(label=label, value=value)


def first_few(parts: Sequence[str], most: int = 10) -> list[str]:
    """The first `most`, and then how many more there are."""
    more = len(parts) - most
    return [*parts[:most], *([_("{count} more").format(count=more)] if more > 0 else [])]


class Words(Collection[str]):
    """Candidates for `nearest` that are sorted once, for a caller that asks about many words."""

    def __init__(self, words: Iterable[str]) -> None:
        self._words = dict.fromkeys(words)
        self._forwards = sorted(self._words)
        self._backwards = sorted(word[::-1] for word in self._words)

    def __len__(self) -> int:
        return len(self._words)

    def __iter__(self) -> Iterator[str]:
        return iter(self._words)

    def __contains__(self, word: object) -> bool:
        return word in self._words

    def around(self, word: str) -> list[str]:
        """The candidates that start or end most like `word`. A typo leaves one end intact."""
        if len(self) <= 6 * _NEIGHBOURS:
            return list(self)
        backwards = _neighbours(word[::-1], self._backwards)
        return [*_neighbours(word.lower(), self._forwards), *(text[::-1] for text in backwards)]

    def remove(self, word: str) -> None:
        del self._words[word]
        del self._forwards[bisect_left(self._forwards, word)]
        del self._backwards[bisect_left(self._backwards, word[::-1])]

    def without(self, words: Iterable[str]) -> "Words":
        """A copy, which is quicker to make than to sort again."""
        rest = Words(())
        rest._words = self._words.copy()
        rest._forwards, rest._backwards = self._forwards.copy(), self._backwards.copy()
        for word in filter(rest.__contains__, words):
            rest.remove(word)
        return rest


def nearest(word: str, candidates: Collection[str], cutoff: float = 0.7) -> str | None:
    """The candidate that `word` most looks like, in any letter case, or that it begins."""
    words = candidates if isinstance(candidates, Words) else Words(candidates)
    return _most_alike(word[:100].lower(), frozenset(words.around(word)), cutoff)


@lru_cache(maxsize=256)
def _most_alike(folded: str, candidates: frozenset[str], cutoff: float) -> str | None:
    """Cached, because one mistake is often repeated."""
    from difflib import SequenceMatcher

    matcher = SequenceMatcher(b=folded)

    def likeness(candidate: str) -> float:
        other = candidate[:100].lower()
        matcher.set_seq1(other)
        related = (len(folded) > 1 and other.startswith(folded)) or sorted(other) == sorted(folded)
        if not related and matcher.quick_ratio() < cutoff:
            return 0
        ratio = matcher.ratio()
        return max(ratio, 0.7 + ratio / 10) if related else ratio

    scores = {candidate: likeness(candidate) for candidate in sorted(candidates)}
    best = max(scores, key=scores.__getitem__, default=None)
    return best if best is not None and scores[best] >= cutoff else None


def letters(text: str) -> str:
    """Its letters and digits in lower case, for comparing names however they are punctuated."""
    return re.sub(r"[\W_]+", "", text.lower())


def is_slip(typed: str, meant: str) -> bool:
    """Whether they differ only in case, or by one letter wrong, lost, added or swapped.

    A digit tells two names apart on purpose.
    """
    typed, meant = typed.lower(), meant.lower()
    for _end in range(2):
        same = sum(1 for _pair in takewhile(bool, map(str.__eq__, typed, meant)))
        typed, meant = typed[same:][::-1], meant[same:][::-1]
    is_small = max(len(typed), len(meant)) <= 1 or (len(typed) == 2 and typed == meant[::-1])
    return is_small and not any(map(str.isdigit, typed + meant))


def _neighbours(word: str, ordered: list[str]) -> list[str]:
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


def why_not_opened(written: str) -> str:
    message = _("{path} leads to another machine or to a device, so it is not opened.")
    return message.format(path=code(written))
