"""Object names and capabilities, from names in any script."""

import re
import unicodedata

from huoban_lsp.patterns import regex
from huoban_lsp.schema.skeleton import is_placeholder

_LONGEST = 60
_NAMESPACE = "local"
_WORD_START = regex(r"(?<=[a-z0-9])(?=[A-Z][a-z])")


def slug(text: str) -> str:
    """A valid object name, or "". Chinese is spelt in pinyin."""
    if not text.isascii():
        from anyascii import anyascii

        text = re.sub(r"[\u3400-\u9fff]", r" \g<0> ", unicodedata.normalize("NFKC", text))
        text = anyascii("".join(c if c.isalnum() or c.isascii() else " " for c in text))
    words = re.findall("[a-z0-9]+", _WORD_START.sub(" ", text).lower())
    name = "-".join(words)[:_LONGEST].rstrip("-")
    return "" if is_placeholder(name) else name


def capability_of(name: str) -> str:
    """`local/grillMe` for `grill-me`. The part after the slash must start with a letter."""
    first, *rest = name.split("-") if name[0].isalpha() else ["use", *name.split("-")]
    return f"{_NAMESPACE}/{first}{''.join(word.capitalize() for word in rest)}"
