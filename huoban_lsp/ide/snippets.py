"""Text to insert, with places for the cursor: as a snippet, or plain for a client without them."""

import re
from typing import Any

from huoban_lsp.schema.shape import Shape
from huoban_lsp.schema.skeleton import Slot
from huoban_lsp.syntax.edit import Raw, Writer

# Noncharacters, which no name that is offered contains.
OPEN, CLOSE, _LINKED = "\ufdd0", "\ufdd1", "\ufdd2"
STOP = OPEN + CLOSE


def as_plain(text: str) -> str:
    return text.replace(OPEN, "").replace(CLOSE, "").replace(_LINKED, "")


def as_snippet(text: str) -> str:
    numbers: dict[str | int, int] = {}

    def stop(match: re.Match[str]) -> str:
        is_linked, content = match.groups()
        number = numbers.setdefault(content if is_linked else match.start(), len(numbers) + 1)
        return f"${{{number}:{content}}}" if content else f"${{{number}}}"

    return re.sub(f"{OPEN}({_LINKED}?)(.*?){CLOSE}", stop, re.sub(r"[\\$}]", r"\\\g<0>", text))


def slots(writer: Writer, *, linked: bool = False) -> Slot:
    """Linked places with the same text are filled in together."""
    opening = OPEN + _LINKED * linked

    def slot(_shape: Shape, value: Any) -> Raw:
        text = writer.inline(value)
        if text[0] in '"[':
            return Raw(text[0] + opening + text[1:-1] + CLOSE + text[-1], value)
        return Raw(opening + text + CLOSE, value)

    return slot
