"""Keeps an open list from taking the Enter that ends a valid line.

The author may type on and press Enter before the editor has asked again, so a list has to be safe
for all that could follow the text that it was made for. There are two ways. Once the value is
valid, the editor leaves Enter alone. Until then Enter accepts, and each item has a filter that no
valid value matches, so the editor closes the list by itself in time.
"""

import re
from collections import Counter

from huoban_lsp.ide.candidates import is_free_text
from huoban_lsp.ide.suggestions import Completions, Item, Trigger
from huoban_lsp.schema.shape import Shape

# After other punctuation VS Code filters late, or not at all. So no filter lets a list get there.
_PUNCTUATION = re.compile(r"\W")
_WORD_START = "(?:(?<![A-Za-z])|(?<=[a-z])(?![a-z]))"
_LONGEST = 100


def keeps_enter(found: Completions, trigger: Trigger) -> bool:
    """Whether Enter starts a new line though the list is open. Not if the author called for it."""
    if found.value is None or is_free_text(found.value):
        return False
    follows_accepted_folder = trigger is Trigger.ASKED and found.typed.endswith("/")
    return is_valid(found) and not follows_accepted_folder


def is_valid(found: Completions) -> bool:
    """Whether the line could end here.

    A name counts from its first valid letter on, so that a list that has left Enter alone does not
    take it back at `writer-`, on the way to `writer-2`.
    """
    shape, typed = found.value, found.typed
    if shape is None or not typed:
        return False
    if choices := _choices(shape):
        return typed in choices
    starts = (typed[:length] for length in range(1, len(typed) + 1))
    return shape.type != "string" or len(typed) > _LONGEST or any(map(shape.accepts, starts))


def filters(found: Completions) -> list[tuple[Item, str]]:
    """The items that match, best first, each with the letters that may still be typed into it."""
    typed = found.typed[:_LONGEST]
    letters = "".join(f"[^{c}]*+{c}" for c in map(re.escape, typed[1:]))
    pattern = re.compile(f"{_WORD_START}(?i:{re.escape(typed[:1])}{letters})")
    matching = []
    for item in found.items:
        if match := pattern.search(item.word):
            rest = _PUNCTUATION.sub("_", item.word[match.end() :])
            matching.append((item, _short_of_a_value(found, rest)))
    return sorted(matching, key=lambda pair: not pair[0].word.lower().startswith(typed.lower()))


def _short_of_a_value(found: Completions, rest: str) -> str:
    """As much of `rest` as cannot complete a valid value."""
    shape, typed = found.value, found.typed
    if found.is_incomplete:
        return ""
    if shape is None:
        return rest
    choices = _choices(shape)
    if not choices and (shape.type != "string" or shape.accepts(typed + "a")):
        return ""
    values = choices or [item.word for item in found.items]
    # Editors forgive swapped letters, so their order does not count.
    endings = [Counter(value[len(typed) :].lower()) for value in values if value.startswith(typed)]
    while rest and any(ending <= Counter(rest.lower()) for ending in endings):
        rest = rest[:-1]
    return rest


def _choices(shape: Shape) -> list[str]:
    """Every way to write the value, with those that are not offered. Empty if there is no end."""
    if shape.type == "boolean":
        return ["true", "True", "TRUE", "false", "False", "FALSE"]
    return [str(value) for part in shape.parts for value in part.get("enum", ())]
