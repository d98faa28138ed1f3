"""What a tag such as `!!int` means. Huoban's data is JSON, so only core schema tags have effect."""

from typing import NamedTuple
from urllib.parse import unquote

from huoban_lsp.findings import Finding
from huoban_lsp.i18n import _
from huoban_lsp.patterns import regex
from huoban_lsp.syntax.repairs import with_repair
from huoban_lsp.syntax.scalars import quote, resolve
from huoban_lsp.text import Edit

CORE = "tag:yaml.org,2002:"
DEFAULT_HANDLES = {"!": "!", "!!": CORE}
TYPED = frozenset(CORE + name for name in ("int", "float", "bool", "null"))

_INTEGER = regex(r"[-+]?[0-9]+|0[ox].+")


class Tag(NamedTuple):
    name: str
    start: int
    end: int

    def fits_scalar(self, text: str) -> bool:
        """Node reads a scalar as text when its tag does not fit it, as in `!!float 1`."""
        return self.name in ("!", CORE + "str", CORE + _type_of(text))

    def fits_collection(self, *, is_mapping: bool) -> bool:
        return self.name in ("!", CORE + ("map" if is_mapping else "seq"))


def _type_of(text: str) -> str:
    value = resolve(text)
    if text == "<<":
        return "merge"
    if value is None:
        return "null"
    if isinstance(value, bool | str):
        return type(value).__name__
    return "int" if _INTEGER.fullmatch(text) else "float"


def expand(source: str, handles: dict[str, str]) -> str | None:
    """The full name of a tag, or None if it is malformed or its handle is not declared."""
    if source == "!":
        return source
    if source.startswith("!<"):
        return None if source in ("!<!>", "!<!!>") else source[2:-1]
    handle, mark, suffix = source.rpartition("!")
    prefix = handles.get(handle + mark)
    return prefix + unquote(suffix) if prefix and suffix else None


def unknown(tag: Tag, quoting: Edit | None = None) -> Finding:
    """The finding for an unknown tag. It does not quote the tag, which may start a secret."""
    if tag.name in TYPED or tag.name in (CORE + "str", CORE + "map", CORE + "seq"):
        message = _("This tag does not fit its value, so it has no effect.")
    elif tag.name.startswith(CORE):
        message = _("This tag is not in YAML's core schema. Other tools may read other data.")
    else:
        message = _("A word that starts with `!` is a tag, and is left out of the value.")
    problem = Finding("unknown-tag", tag.start, tag.end, message)
    if quoting is None or not tag.name.startswith("!"):
        return problem
    repair = [quoting._replace(text=quote(quoting.text))]
    return with_repair(problem, _("Quote the value"), repair)
