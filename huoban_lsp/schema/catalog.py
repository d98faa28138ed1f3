"""Loads the schema files as one table of definitions, and exports them for other tools."""

import json
import os
import re
from collections.abc import Collection
from functools import cache
from typing import Any

from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _, language, sentences
from huoban_lsp.patterns import regex
from huoban_lsp.wording import advice, code, nearest

Schema = dict[str, Any]

API_VERSION = "huoban.dev/v1alpha1"
ENVELOPE = "EventEnvelope"

_DRAFT = "http://json-schema.org/draft-07/schema#"
_POINTER = "#/definitions/"
_FILE_REF = regex(r'"([a-z-]+)\.schema\.json(?:#/definitions/(\w+))?"')
_MAPS_OF_SCHEMAS = ("properties", "definitions")
_PROSE = ("description", "title", "examples")


@cache
def folder() -> str:
    """The schemas' folder: inside the package in a wheel, and beside it in a checkout."""
    package = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    inside = os.path.join(package, "schemas", "v1alpha1")
    beside = os.path.join(os.path.dirname(package), "schemas", "v1alpha1")
    return inside if os.path.isdir(inside) else beside


@cache
def definitions() -> dict[str, Schema]:
    """Every file, under its title, and every definition. All `$ref`s point into this table."""

    def local(match: re.Match[str]) -> str:
        return f'"{_POINTER}{match[2] or match[1].title().replace("-", "")}"'

    table: dict[str, Schema] = {}
    for name in sorted(os.listdir(folder())):
        with open(os.path.join(folder(), name), encoding="utf-8") as file:
            schema = json.loads(_FILE_REF.sub(local, file.read()))
        del schema["$schema"]
        table.update(schema.pop("definitions", {}))
        if "type" in schema:
            table[schema["title"]] = schema
    return table


def target(reference: str) -> Schema:
    return definitions()[reference.removeprefix(_POINTER)]


@cache
def kinds() -> tuple[str, ...]:
    return tuple(definitions()["Kind"]["enum"])


def kind_named(word: str) -> str | None:
    """The kind that a word spells, in any letter case."""
    return next((kind for kind in kinds() if kind.lower() == word.lower()), None)


def unknown_kind(word: str, known: Collection[str]) -> Refusal:
    message = _("Unknown kind {value}.").format(value=code(word))
    return Refusal(sentences(message, advice(nearest(word, known), known)))


@cache
def vocabulary() -> set[str]:
    """Every key and enumerated value of the schemas, and the words of our own advice."""
    words = {"true", "false", "True", "False", "sha256", "huoban-lsp migrate"}
    pending: list[object] = [definitions()]
    for schema in pending:
        if isinstance(schema, list):
            pending += schema
        elif isinstance(schema, dict):
            words.update(schema.get("properties", ()))
            words.update(value for value in schema.get("enum", ()) if isinstance(value, str))
            pending += schema.values()
    return words


def description(schema: Schema) -> str:
    return str(schema.get("x-description-zh" if language() == "zh" else "description", ""))


def constraints(schema: Any) -> Any:
    """A schema with its references written out and all annotations gone: quick to compile."""
    if isinstance(schema, list):
        return [constraints(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    if "$ref" in schema:
        return _constraints_of(schema["$ref"])
    return {
        keyword: {key: constraints(part) for key, part in value.items()}
        if keyword in _MAPS_OF_SCHEMAS
        else constraints(value)
        for keyword, value in schema.items()
        if not keyword.startswith("x-") and keyword not in _PROSE
    }


@cache
def _constraints_of(reference: str) -> Any:
    return constraints(target(reference))


def export() -> Schema:
    """One draft-07 schema for any Huoban document, in standard keywords and one language."""

    def when(condition: Schema, name: str) -> Schema:
        return {"if": {"type": "object", **condition}, "then": {"$ref": _POINTER + name}}

    header = [{"required": ["apiVersion"]}, {"required": ["kind"]}]
    schema = {
        "$schema": _DRAFT,
        "title": f"Huoban {API_VERSION}",
        "type": "object",
        "if": {"anyOf": header},
        "then": {
            "required": ["apiVersion", "kind"],
            "properties": {
                "apiVersion": {"$ref": _POINTER + "ApiVersion"},
                "kind": {"$ref": _POINTER + "Kind"},
            },
            "allOf": [
                when({"required": ["kind"], "properties": {"kind": {"const": kind}}}, kind)
                for kind in kinds()
            ],
        },
        "else": {"$ref": _POINTER + ENVELOPE},
        "definitions": definitions(),
    }
    exported: Schema = _standard(schema)
    return exported


def export_one(name: str) -> Schema:
    """The same for one kind, or for the event envelope, with only the definitions that it needs."""
    names = [name]
    for used in names:
        pointers = re.findall(f'"{_POINTER}(\\w+)"', json.dumps(definitions()[used]))
        names += (other for other in dict.fromkeys(pointers) if other not in names)
    schema = {
        "$schema": _DRAFT,
        **definitions()[name],
        "definitions": {other: definitions()[other] for other in names[1:]},
    }
    exported: Schema = _standard(schema)
    return exported


def _standard(schema: Any) -> Any:
    if isinstance(schema, list):
        return [_standard(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    result = {
        keyword: {key: _standard(part) for key, part in value.items()}
        if keyword in _MAPS_OF_SCHEMAS
        else _standard(value)
        for keyword, value in schema.items()
        if not keyword.startswith("x-")
    }
    if "description" in schema:
        values = schema.get("x-values", {})
        listed = "".join(f"\n- `{value}`: {description(text)}" for value, text in values.items())
        result["description"] = description(schema) + ("\n" + listed if listed else "")
    return result
