"""Looks up the protocol's terms: kinds, parts of objects, field paths, events and side effects."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

from huoban_lsp.i18n import _
from huoban_lsp.markdown import paragraphs, tick
from huoban_lsp.patterns import regex
from huoban_lsp.schema import catalog, documentation
from huoban_lsp.schema.shape import ANYTHING, Shape, definition
from huoban_lsp.wording import advice, codes, is_slip, nearest

# Each value of these enumerations is a term.
_ENUMERATIONS = ("Event", "SideEffect")
_INDEX = regex(r"\[[^\]]*\]|\.(?:\d+|\*)(?=\.|$)")
_MOST_SUGGESTED = 5


class Term(NamedTuple):
    """For a value, `shape` is that of its enumeration.

    Some fields, such as a Requirement's `target`, depend on another field's value. `cases` has
    the shape for each such value, under a label such as `type: executable`.
    """

    name: str
    shape: Shape
    is_required: bool = False
    cases: Mapping[str, Shape] = {}

    @property
    def is_value(self) -> bool:
        return self.name in self.shape.get("enum", ())

    def text(self) -> str:
        """What hover shows, as Markdown."""
        if self.name in catalog.kinds():
            return documentation.of_kind(self.name)
        if self.is_value:
            return documentation.of_value(self.name, self.shape)
        title, *facts = documentation.of_field(
            self.name, self.shape, required=self.is_required
        ).split("\n\n")
        entry = _entry(self.shape)
        of_entry = entry.description if entry is not self.shape else ""
        return paragraphs(title, *(self.meanings() or facts), of_entry)

    def meanings(self) -> list[str]:
        """One description for each case, if they differ."""
        if len({shape.description for shape in self.cases.values()}) < 2:
            return []
        return [f"{tick(label)} · {shape.description}" for label, shape in self.cases.items()]

    def fields(self) -> dict[str, "Term"]:
        """For a list or a mapping, those of one entry."""
        entry, found = _entry(self.shape), {}
        for key, field in entry.fields.items():
            cases = {label: case.fields[key] for label, case in _cases(entry).items()}
            cases = {label: case for label, case in cases.items() if case.fields}
            name, is_required = f"{self.name}.{key}", key in entry.required
            found[key] = Term(name, field, is_required, {} if field.fields else cases)
        for key in dict.fromkeys(key for case in self.cases.values() for key in case.fields):
            cases = {label: c.fields[key] for label, c in self.cases.items() if key in c.fields}
            is_required = all(key in case.required for case in self.cases.values())
            found[key] = Term(f"{self.name}.{key}", next(iter(cases.values())), is_required, cases)
        return found

    def record(self) -> dict[str, Any]:
        """Its fields, its values, and what more each case requires."""
        entry = ANYTHING if self.is_value else _entry(self.shape)
        fields = [
            {
                "name": key,
                "type": field.shape.type,
                "required": field.is_required,
                "description": field.meanings() or [field.shape.description],
            }
            for key, field in self.fields().items()
            if not field.shape.superseded
        ]
        values = [
            {"value": value, "description": catalog.description(entry.about(value))}
            for value in entry.values
        ]
        always = _required_paths(entry)
        cases = [
            {"when": label, "requires": more}
            for label, case in _cases(entry).items()
            if (more := [path for path in _required_paths(case) if path not in always])
        ]
        return {"fields": fields, "values": values, "cases": cases}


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
        fields = [key for key, field in outer.fields().items() if not field.shape.superseded]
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
    for field in term.fields().values():
        yield from _with_fields(field)


def _entry(shape: Shape) -> Shape:
    """The shape of one item of a list, or of one value of a mapping whose keys are free."""
    inner = shape.item if shape.item.parts else shape.others
    return inner if inner.parts and not shape.fields else shape


def _is_own_key(shape: Shape, step: str) -> bool:
    is_typo = any(is_slip(step, key) for key in _entry(shape).fields)
    return bool(shape.others.parts) and not is_typo


def _words(shape: Shape) -> list[str]:
    return [value for value in _entry(shape).get("enum", ()) if isinstance(value, str)]


@cache
def _cases(shape: Shape) -> dict[str, Shape]:
    """The shape for each value of a field that selects a branch, such as `type`."""
    keys = (key for branch in shape.branches for key in branch["if"].get("properties", ()))
    return {
        f"{key}: {value}": shape.narrow({key: value})
        for key in dict.fromkeys(keys)
        for value in shape.fields[key].values
    }


def _required_paths(shape: Shape) -> list[str]:
    paths: list[str] = []
    for key in shape.required:
        paths += [f"{key}.{inner}" for inner in _required_paths(shape.fields[key])] or [key]
    return [*paths, "|".join(shape.alternatives)] if shape.alternatives else paths
