"""Keeps an open list from taking the Enter that ends a valid line.

The author may type on and press Enter before the editor has asked again, so a list has to be safe
for all that could follow the text that it was made for. Each item has a filter that no known value
matches, so the editor closes the list by itself as the value's last letter is typed. If a list
opens on a value that is valid already, the editor leaves Enter alone.
"""

import re

from huoban_lsp.ide.candidates import is_free_text
from huoban_lsp.ide.suggestions import MOST, Completions, Item, Trigger
from huoban_lsp.patterns import regex

# After other punctuation VS Code filters late, or not at all. So no filter lets a list get there.
_PUNCTUATION = regex(r"\W")
_WORD_START = "(?:(?<![A-Za-z])|(?<=[a-z])(?![a-z]))"
_LONGEST = 100


def keeps_enter(found: Completions, trigger: Trigger) -> bool:
    """Whether Enter starts a new line though the list is open. Not if the author called for it.

    A name counts from its first valid letter on, so that Enter is still left alone at `writer-`,
    on the way from `writer` to `writer-2`.
    """
    shape, typed = found.value, found.typed
    follows_accepted_folder = trigger is Trigger.ASKED and typed.endswith("/")
    if shape is None or not typed or is_free_text(shape) or follows_accepted_folder:
        return False
    if found.choices:
        return typed in found.choices if shape.values else typed.startswith(tuple(found.choices))
    starts = (typed[:length] for length in range(1, len(typed) + 1))
    return shape.type != "string" or len(typed) > _LONGEST or any(map(shape.accepts, starts))


def filters(found: Completions, enter_is_kept: bool) -> list[tuple[Item, str]]:
    """The items that match, best first, each with the letters that may still be typed into it."""
    typed = found.typed[:_LONGEST]
    letters = "".join(f"[^{c}]*+{c}" for c in map(re.escape, typed[1:]))
    pattern = re.compile(f"{_WORD_START}(?i:{re.escape(typed[:1])}{letters})")
    lasts = len(found.items) < MOST and (enter_is_kept or not _any_letter_may_end(found))
    longer = (value for value in found.known_values if lasts and value.startswith(typed))
    endings = [value[len(typed) :].lower() for value in longer if value != typed]
    matching = []
    for item in found.items:
        if match := pattern.search(item.word):
            rest = _PUNCTUATION.sub("_", item.word[match.end() :]) if lasts else ""
            matching.append((item, _short_of(endings, rest)))
    return sorted(matching, key=lambda pair: not pair[0].word.lower().startswith(typed.lower()))


def _any_letter_may_end(found: Completions) -> bool:
    """Whether one more letter can make a valid value that nobody could list."""
    shape = found.value
    if shape is None or found.choices:
        return False
    return shape.type != "string" or shape.accepts(found.typed + "a")


def _short_of(endings: list[str], rest: str) -> str:
    """`rest`, cut shorter than each ending that its letters spell. Editors forgive their order."""
    letters = set(rest.lower())
    lengths = (len(ending) - 1 for ending in endings if letters.issuperset(ending))
    return rest[: min(lengths, default=None)]
