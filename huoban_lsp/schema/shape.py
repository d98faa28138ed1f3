"""What the schemas allow at one place of a document."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import Any

import jsonschema_rs

from huoban_lsp.i18n import language
from huoban_lsp.schema import catalog
from huoban_lsp.schema.catalog import Schema
from huoban_lsp.wording import code


def _compile(schema: Schema) -> Callable[[Any], bool]:
    return jsonschema_rs.Draft7Validator(catalog.constraints(schema)).is_valid


def _flatten(schemas: Iterable[Schema]) -> Iterator[Schema]:
    for schema in schemas:
        yield schema
        if "$ref" in schema:
            yield from _flatten([catalog.target(schema["$ref"])])
        yield from _flatten(schema.get("allOf", ()))


class Shape:
    """All the schemas that apply at a place, the most specific first."""

    def __init__(self, schemas: Sequence[Schema]) -> None:
        self._schemas = schemas
        self.parts = list(_flatten(schemas))
        self.branches = [part for part in self.parts if "if" in part]
        self._variants: dict[tuple[bool, ...], Shape] = {}

    def get(self, keyword: str, default: Any = None) -> Any:
        return next((part[keyword] for part in self.parts if keyword in part), default)

    @cached_property
    def accepts(self) -> Callable[[Any], bool]:
        return _compile({"allOf": list(self._schemas) or [{}]})

    @cached_property
    def _conditions(self) -> list[Callable[[Any], bool]]:
        return [_compile(branch["if"]) for branch in self.branches]

    def narrow(self, data: Any) -> Shape:
        """This shape with the branches that `data` selects, such as by its `type`."""
        if not self.branches:
            return self
        choice = tuple([holds(data) for holds in self._conditions])
        if choice not in self._variants:
            chosen = [branch["then"] for branch in self.chosen(data)]
            self._variants[choice] = Shape([*self._schemas, *chosen])
            self._variants[choice].branches = []
        return self._variants[choice]

    def chosen(self, data: Any) -> list[Schema]:
        pairs = zip(self.branches, self._conditions, strict=True)
        return [branch for branch, holds in pairs if holds(data)]

    @cached_property
    def fields(self) -> dict[str, Shape]:
        found: dict[str, list[Schema]] = {}
        for part in self.parts:
            for key, schema in part.get("properties", {}).items():
                found.setdefault(key, []).insert(0, schema)
        return {key: Shape(schemas) for key, schemas in found.items()}

    @cached_property
    def item(self) -> Shape:
        return self._under("items")

    @cached_property
    def keys(self) -> Shape:
        """The shape of the keys of a mapping whose keys the author chooses."""
        return self._under("propertyNames")

    @cached_property
    def others(self) -> Shape:
        return self._under("additionalProperties")

    def _under(self, keyword: str) -> Shape:
        schemas = [part[keyword] for part in self.parts if isinstance(part.get(keyword), dict)]
        return Shape(schemas) if schemas else ANYTHING

    def child(self, key: str | None) -> Shape:
        """The shape of a field, or with None of an item."""
        return self.item if key is None else self.fields.get(key) or self.others

    @cached_property
    def type(self) -> str:
        return str(self.get("type", ""))

    @cached_property
    def required(self) -> list[str]:
        keys = {key for part in self.parts for key in part.get("required", ())}
        return [key for key in self.fields if key in keys]

    @cached_property
    def alternatives(self) -> list[str]:
        """Fields of which one is needed."""
        return [option["required"][0] for option in self.get("oneOf") or self.get("anyOf", ())]

    @cached_property
    def forbidden(self) -> bool:
        return bool(self.get("not") == {})

    @cached_property
    def superseded(self) -> bool:
        return bool(self.get("x-superseded"))

    @cached_property
    def current_fields(self) -> dict[str, Shape]:
        """The fields that a person writes in the latest revision."""
        fields = (entry for entry in self.fields.items() if not entry[1].get("x-generated"))
        return {key: shape for key, shape in fields if not (shape.forbidden or shape.superseded)}

    @cached_property
    def values(self) -> list[Any]:
        """The values of an enumeration that are allowed here, in the latest revision."""
        return [
            value
            for value in self.get("enum", ())
            if self.accepts(value) and not self.about(value).get("x-superseded")
        ]

    def about(self, value: Any) -> Schema:
        found: Schema = self.get("x-values", {}).get(value, {}) if isinstance(value, str) else {}
        return found

    @property
    def description(self) -> str:
        return next(filter(None, map(catalog.description, self.parts)), "")

    @property
    def expected(self) -> str:
        """What the `pattern` means, in words if the schema has them."""
        words = self.get("x-expected")
        return str(words[language()] if words else code(self.get("pattern")))

    @cached_property
    def defines(self) -> str | None:
        """The sort of name that the value here defines."""
        sort: str | None = self.get("x-defines")
        return sort

    @cached_property
    def uses(self) -> str | None:
        sort: str | None = self.get("x-uses")
        return sort

    @cached_property
    def kinds(self) -> list[str]:
        return list(self.get("x-kinds", ()))

    @cached_property
    def branches_have_names(self) -> bool:
        return Shape([branch["then"] for branch in self.branches]).has_names

    @cached_property
    def defined_below(self) -> frozenset[str]:
        """The sorts of name defined here or further in."""
        return frozenset(filter(None, (part.get("x-defines") for part in self._all_below())))

    @cached_property
    def has_names(self) -> bool:
        marks = {"x-defines", "x-uses", "x-path"}
        return any(not marks.isdisjoint(part) for part in self._all_below())

    def _all_below(self) -> Iterator[Schema]:
        pending = list(self.parts)
        while pending:
            part = pending.pop()
            yield part
            inner = [
                part.get(k) for k in ("items", "propertyNames", "additionalProperties", "then")
            ]
            inner += part.get("properties", {}).values()
            pending += _flatten(schema for schema in inner if isinstance(schema, dict))


ANYTHING = Shape([])


@cache
def definition(name: str) -> Shape:
    return Shape([catalog.target(name)])


@cache
def header() -> Shape:
    """The shape of an object whose kind is not known."""
    fields = {"apiVersion": "ApiVersion", "kind": "Kind", "metadata": "Metadata"}
    properties = {key: {"$ref": name} for key, name in fields.items()}
    required = ["apiVersion", "kind"]
    return Shape([{"type": "object", "required": required, "properties": properties}])
