"""Looks up the protocol's terms: kinds, parts of objects, field paths, events and side effects."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from huoban_lsp.i18n import _
from huoban_lsp.markdown import paragraphs
from huoban_lsp.schema import catalog, documentation
from huoban_lsp.schema.shape import Shape, definition
from huoban_lsp.wording import advice, codes, is_slip, nearest

# Each value of these enumerations is a term.
_ENUMERATIONS = ("Event", "SideEffect")
_INDEX = re.compile(r"\[[^\]]*\]|\.(?:\d+|\*)(?=\.|$)")
_MOST_SUGGESTED = 5


class Term(NamedTuple):
    """For a value, `shape` is that of its enumeration."""

    name: str
    shape: Shape
    is_required: bool = False

    @property
    def is_value(self) -> bool:
        return self.name in self.shape.get("enum", ())

    def text(self) -> str:
        """What hover shows, as Markdown."""
        if self.name in catalog.kinds():
            return documentation.of_kind(self.name)
        if self.is_value:
            return documentation.of_value(self.name, self.shape)
        text = documentation.of_field(self.name, self.shape, required=self.is_required)
        entry = _entry(self.shape)
        return paragraphs(text, entry.description if entry is not self.shape else "")

    def record(self) -> dict[str, Any]:
        """Its fields or values. For a list or a mapping, those of one entry."""
        entry = Shape([]) if self.is_value else _entry(self.shape)
        fields = [
            {
                "name": key,
                "type": field.type,
                "required": key in entry.required,
                "description": field.description,
            }
            for key, field in entry.fields.items()
            if not field.superseded
        ]
        values = [
            {"value": value, "description": catalog.description(entry.about(value))}
            for value in entry.values
        ]
        return {"fields": fields, "values": values, "variants": list(_variants(entry))}


def look_up(word: str) -> Term | None:
    """In any letter case. A path may hold list indexes, and keys of the author's such as a role."""
    table = _table()
    path, *steps = _INDEX.sub("", word).lower().split(".")
    for step in steps:
        outer = table.get(path)
        if f"{path}.{step}" in table or not (outer and _is_own_key(outer.shape, step)):
            path += f".{step}"
    return table.get(path)


def has_root(word: str) -> bool:
    """Whether it starts as a field's path does, with a kind or a part and a dot."""
    root, dot, _rest = word.partition(".")
    return bool(dot) and root in catalog.definitions()


def suggestion(word: str) -> str:
    """A sentence with the terms that may have been meant, or "" if none is near."""
    names = [term.name for term in _table().values()]
    if slip := next((name for name in names if is_slip(word, name)), None):
        return advice(slip, ())
    if holders := _holders(word):
        return _("See {terms}.").format(terms=codes(holders))
    parent, _dot, last = word.rpartition(".")
    if events := [name for name in definition("Event").values if name.startswith(f"{parent}.")]:
        return advice(nearest(word, events, cutoff=0.8), events)
    if outer := look_up(parent):
        fields = _entry(outer.shape).current_fields
        near = nearest(last, fields)
        return advice(near and f"{outer.name}.{near}", fields)
    return advice(nearest(word, names, cutoff=0.75), ())


def _holders(word: str) -> list[str]:
    """The shortest paths to a field or a value that was given with no path, or a wrong one."""
    root, *steps = _INDEX.sub("", word).lower().split(".")
    last = steps[-1] if steps else root
    roots = (f"{root}.",) if steps else tuple(f"{kind.lower()}." for kind in catalog.kinds())
    found = [
        term.name
        for path, term in _table().items()
        if path.startswith(roots) and not term.is_value
        if path.endswith(f".{last}") or last in map(str.lower, _words(term.shape))
    ]
    return sorted(found, key=lambda name: name.count("."))[:_MOST_SUGGESTED]


@cache
def _table() -> dict[str, Term]:
    """Every term, under its name in lower case."""
    found: list[Term] = []
    for name in (*catalog.kinds(), *catalog.definitions()):
        found += _with_fields(Term(name, definition(name)))
    for shape in map(definition, _ENUMERATIONS):
        found += (Term(value, shape) for value in shape.get("enum"))
    return {term.name.lower(): term for term in found}


def _with_fields(term: Term) -> Iterator[Term]:
    yield term
    entry = _entry(term.shape)
    for key, field in entry.fields.items():
        yield from _with_fields(Term(f"{term.name}.{key}", field, key in entry.required))


def _entry(shape: Shape) -> Shape:
    """The shape of one item of a list, or of one value of a mapping whose keys are free."""
    inner = shape.item if shape.item.parts else shape.others
    return inner if inner.parts and not shape.fields else shape


def _is_own_key(shape: Shape, step: str) -> bool:
    is_typo = any(is_slip(step, key) for key in _entry(shape).fields)
    return bool(shape.others.parts) and not is_typo


def _words(shape: Shape) -> list[str]:
    return [value for value in _entry(shape).get("enum", ()) if isinstance(value, str)]


def _variants(shape: Shape) -> Iterator[dict[str, Any]]:
    """The further fields that each value of a field such as `type` requires."""
    always = _required_paths(shape)
    keys = (key for branch in shape.branches for key in branch["if"].get("properties", ()))
    for key in dict.fromkeys(keys):
        for value in shape.fields[key].values:
            paths = _required_paths(shape.narrow({key: value}))
            if more := [path for path in paths if path not in always]:
                yield {"field": key, "value": value, "requires": more}


def _required_paths(shape: Shape) -> list[str]:
    paths: list[str] = []
    for key in shape.required:
        paths += [f"{key}.{inner}" for inner in _required_paths(shape.fields[key])] or [key]
    return [*paths, "|".join(shape.alternatives)] if shape.alternatives else paths
