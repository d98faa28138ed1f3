"""Text to insert, with places for the cursor: as a snippet, or plain for a client without them."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from typing import Any

from huoban_lsp.schema import catalog
from huoban_lsp.schema.shape import Shape, definition
from huoban_lsp.schema.skeleton import Slot, skeleton
from huoban_lsp.syntax.edit import Raw, Writer

# Noncharacters, which no name that is offered contains.
OPEN, CLOSE = "\ufdd0", "\ufdd1"
STOP = OPEN + CLOSE

_ITEMS = {"Stage": "stage", "LifecycleHandler": "handler"}


def as_plain(text: str) -> str:
    return text.replace(OPEN, "").replace(CLOSE, "")


def as_snippet(text: str) -> str:
    numbers = count(1)
    text = re.sub(r"[\\$}]", r"\\\g<0>", text)
    return re.sub(
        f"{OPEN}(.*?){CLOSE}",
        lambda m: f"${{{next(numbers)}:{m[1]}}}" if m[1] else f"${{{next(numbers)}}}",
        text,
    )


def slots(writer: Writer) -> Slot:
    def slot(_shape: Shape, value: Any) -> Raw:
        text = writer.inline(value)
        if text[0] in '"[':
            return Raw(text[0] + OPEN + text[1:-1] + CLOSE + text[-1], value)
        return Raw(OPEN + text + CLOSE, value)

    return slot


def objects(writer: Writer) -> Iterator[tuple[str, str]]:
    """A new document of each kind."""
    for kind in catalog.kinds():
        yield kind, writer.document(skeleton(definition(kind), slot=slots(writer))).rstrip()


def items(shape: Shape, writer: Writer) -> Iterator[tuple[str, Callable[[], Any]]]:
    """A new stage, handler or Requirement, if that is what has this shape."""
    title = shape.get("$ref", "").rpartition("/")[2]
    if title in _ITEMS:
        yield _ITEMS[title], lambda: skeleton(definition(title), slot=slots(writer))
    elif title == "Requirement":
        base = definition(title)
        for kind in base.fields["type"].values:
            yield (
                f"Requirement: {kind}",
                partial(skeleton, base, slot=slots(writer), given={"type": kind}),
            )
