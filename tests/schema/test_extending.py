"""The schemas drive the product: each test edits a copy of it, and runs that copy."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from huoban_lsp.schema import catalog
from tests.commands import read, write
from tests.harness import REPOSITORY, head

TEXTS = {"description": "A field.", "x-description-zh": "字段。"}
FLOW = (
    head("Flow", "f") + "spec:\n  stages:\n  - {id: one, requires: {capability: a.b/c, role: r}}\n"
)
SKILL = head("Skill", "s") + "spec:\n  capabilities: [a.b/c]\n  sideEffects: {declared: []}\n"
UNSUPPORTED = ("Unknown", "TypeNotSupported")
RUN = head("Run", "r") + "spec:\n  flowRef: {name: f}\n  bindings: {r: {skillRef: s}}\n"


@pytest.fixture(autouse=True)
def copy(tmp_path, monkeypatch):
    for folder in ("huoban_lsp", "schemas"):
        shutil.copytree(REPOSITORY / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    write("p/huoban-lsp.toml", ""), write("p/flow.yaml", FLOW), write("p/skill.yaml", SKILL)


def product(*arguments):
    environment = os.environ | {"PYTHONPATH": os.getcwd(), "PYTHONUTF8": "1"}
    command = [sys.executable, "-m", "huoban_lsp", *arguments]
    done = subprocess.run(command, cwd="p", env=environment, capture_output=True, encoding="utf-8")
    assert done.returncode in (0, 1) and "Traceback" not in done.stderr, done.stderr
    return done.stdout


def said():
    return [
        f"{f['rule']}: {f['message']}"
        for f in json.loads(product("check", "--output-format", "json"))
    ]


def change(path, pointer, edit):
    schema = holder = json.loads(read(path))
    for key in pointer.split("."):
        holder = holder[int(key) if key.isdigit() else key]
    edit(holder)
    write(path, json.dumps(schema))


def add_fields(file, pointer, **fields):
    described = {key: TEXTS | field for key, field in fields.items()}
    change(f"schemas/v1alpha1/{file}.schema.json", pointer, lambda holder: holder.update(described))


def test_types_and_limits():
    cases = {
        "a": ({"type": "number"}, "x", "`a` must be a number, not `x`."),
        "b": (
            {"type": "integer", "enum": [1, 2]},
            "3",
            "`3` is not a valid `b`. Expected one of `1`, `2`.",
        ),
        "c": ({"type": "integer", "enum": [1, 2]}, "x", "`c` must be a whole number, not `x`."),
        "d": ({"type": "string", "maxLength": 2}, "xyz", "`d` must have at most 2 characters."),
        "e": ({"type": "string", "minLength": 2}, "x", "`e` must have at least 2 characters."),
        "f": ({"type": "array", "maxItems": 1}, "[a, b]", "`f` must have at most 1 items."),
        "g": ({"type": "array", "minItems": 2}, "[a]", "`g` must have at least 2 items."),
        "h": (
            {"type": "number", "maximum": 0.5},
            "0.75",
            "`h` is `0.75`, but must be at most 0.5.",
        ),
        "i": ({"type": "string", "pattern": "^a$"}, "b", "`b` is not a valid `i`. Expected `^a$`."),
        "j": (
            {"type": "integer", "enum": [1, 2]},
            "",
            "`j` has no value. Expected one of `1`, `2`.",
        ),
    }
    add_fields(
        "skill", "properties.spec.properties", **{key: case[0] for key, case in cases.items()}
    )
    write("p/skill.yaml", SKILL + "".join(f"  {key}: {case[1]}\n" for key, case in cases.items()))
    assert [text.partition(": ")[2] for text in said()] == [case[2] for case in cases.values()]


def test_a_required_number_is_added_as_one():
    add_fields("skill", "properties.spec.properties", cost={"type": "number"})
    change(
        "schemas/v1alpha1/skill.schema.json",
        "properties.spec.required",
        lambda keys: keys.append("cost"),
    )
    [found] = json.loads(product("check", "--output-format", "json"))
    assert found["fixes"][0]["edits"][0]["text"].strip() == "cost: 1"


def test_a_role_or_an_input_that_a_run_uses():
    fields = {sort: {"type": "string", "x-uses": sort} for sort in ("role", "input", "stage")}
    add_fields("run", "properties.spec.properties", **fields)
    write("p/run.yaml", RUN + "  role: x\n  input: x\n  stage: one\n")
    assert [text.partition(":")[0] for text in said()] == [
        "missing-snapshot",
        "unknown-role",
        "unknown-input",
    ]


def test_the_order_of_properties_means_nothing():
    def reverse(schema):
        if isinstance(schema, dict):
            return {key: reverse(schema[key]) for key in reversed(schema)}
        return list(map(reverse, schema)) if isinstance(schema, list) else schema

    source = "{stageOutput: {stage: %s, output: %s}}"
    inputs = [source % pair for pair in (("one", "a"), ("one", "b"), ("two", "a"))]
    listed = ", ".join(f"{{name: a, from: {entry}}}" for entry in inputs)
    stage = "  - {id: %s, uses: s, outputs: [{name: a, artifactType: a}], inputs: [%s]}\n"
    write(
        "p/flow.yaml",
        head("Flow", "f") + "spec:\n  stages:\n" + stage % ("one", "") + stage % ("two", listed),
    )
    before = said()
    assert [text.partition(":")[0] for text in before] == ["unknown-output", "stage-order"]
    path = "schemas/v1alpha1/flow.schema.json"
    write(path, json.dumps(reverse(json.loads(read(path)))))
    assert said() == before


def test_preflight_follows_a_new_reference_of_a_stage():
    reference = {
        "$ref": "common.schema.json#/definitions/LocalRef",
        "x-uses": "object",
        "x-kinds": ["Skill"],
    }
    add_fields("flow", "definitions.Stage.properties", reviewerRef=reference)
    (
        write("p/flow.yaml", FLOW.replace("id: one", "id: one, reviewerRef: {name: t}")),
        write("p/run.yaml", RUN),
    )
    needs = "  requirements: [{id: a, type: localPath, target: {path: gone, access: [read]}}]\n"
    write("p/t.yaml", SKILL.replace("name: s", "name: t") + needs), product("lock", "run.yaml")
    assert "PathMissing" in product("preflight", "run.yaml", "--output-format", "json")


KEYWORDS = {
    *("$ref", "title", "description", "examples", "type", "enum", "pattern", "minimum", "maximum"),
    *("minLength", "maxLength", "items", "minItems", "maxItems", "uniqueItems", "properties"),
    *("required", "additionalProperties", "propertyNames", "minProperties", "allOf", "oneOf"),
    *("anyOf", "if", "then", "not"),
}
TYPES = ("object", "array", "string", "integer", "number", "boolean")
SORTS = ("object", "capability", "stage", "output", "input", "role", "handler")


def schemas_in(schema):
    """A condition is only ever tested, and never explained, so it may use any keyword."""
    yield schema
    inner = [
        schema.get(key) for key in ("items", "additionalProperties", "propertyNames", "then", "not")
    ]
    inner += [*schema.get("properties", {}).values()]
    inner += [part for key in ("allOf", "oneOf", "anyOf") for part in schema.get(key, ())]
    for part in inner:
        yield from schemas_in(part) if isinstance(part, dict) else ()


def unsupported(definition):
    """What the product would pass over, or could not explain."""
    annotations = set(re.findall(r"`(x-[a-z-]+)`", read(REPOSITORY / "docs/architecture.md")))
    for schema in schemas_in(definition):
        yield from schema.keys() - KEYWORDS - annotations
        if schema.get("type", "object") not in TYPES:
            yield "type"
        if schema.get("x-uses", "object") not in SORTS:
            yield "x-uses"
        if schema.get("x-defines", "object") not in (*SORTS, "requirement"):
            yield "x-defines"
        if not set(schema.get("x-kinds", ())) <= set(catalog.kinds()):
            yield "x-kinds"
        # The one `not` with content has a message of its own.
        if schema.get("not") and schema.get("x-rule") != "required-on-terminal-event":
            yield "not"
        if schema.get("minProperties", 1) != 1:
            yield "minProperties"
        if schema.get("uniqueItems") and "items" not in schema:
            yield "uniqueItems"
        for key in ("oneOf", "anyOf"):
            if any(len(option.get("required", ())) != 1 for option in schema.get(key, ())):
                yield key


def test_the_schemas_use_only_what_the_product_honours():
    assert [word for schema in catalog.definitions().values() for word in unsupported(schema)] == []
    for field in (
        {"const": 1},
        {"format": "uri"},
        {"type": ["string", "null"]},
        {"x-usez": "role"},
    ):
        assert list(unsupported({"properties": {"a": field}}))
    assert list(unsupported({"items": {"x-uses": "colour"}})) and list(unsupported({"oneOf": [{}]}))


RECIPES = re.findall(
    r"^## (Adding .*?)\n(.*?)(?=^## |\Z)", read(REPOSITORY / "docs/extending.md"), re.M | re.S
)
STEP = re.compile(
    r"(?:`(?P<path>[\w/.-]+)`(?:, under `(?P<pointer>[\w.-]+)`)?[^`]*?:\n\n)?```(?P<language>\w+)\n(?P<text>.*?)```",
    re.S,
)


def test_the_recipes_are_found():
    assert [title.split()[-1] for title, _text in RECIPES] == [
        "field",
        "reference",
        "event",
        "type",
        "rule",
        "kind",
        "command",
    ]


def follow(recipe, *, leave_out=""):
    """A block goes into the file named before it, and the last block is what then happens."""
    shutil.rmtree("p"), write("p/huoban-lsp.toml", "")
    *steps, shown = STEP.finditer(recipe)
    for path, pointer, language, text in (step.groups() for step in steps):
        if language == leave_out:
            continue
        if pointer:
            change(path, pointer, lambda holder, text=text: add_to(holder, text))
        elif language == "yaml":
            write(f"p/{path}", text)
        else:
            write(path, (read(path) + "\n\n" if os.path.exists(path) else "") + text)
    assert shown["language"] == "console"
    return shown["text"]


@pytest.mark.parametrize(("title", "recipe"), RECIPES, ids=[title for title, _text in RECIPES])
def test_a_recipe_works_as_written(title, recipe):
    for command in follow(recipe).split("$ huoban-lsp ")[1:]:
        arguments, *expected = command.splitlines()
        output = product(*shlex.split(arguments))
        assert all(line in output.splitlines() for line in expected if line != "…"), output


def test_a_requirement_type_that_only_the_schemas_have_is_unknown():
    follow(dict(RECIPES)["Adding a Requirement type"], leave_out="python")
    product("lock", "all.yaml")
    result = json.loads(product("preflight", "all.yaml", "--output-format", "json"))
    [check] = (check for check in result["checks"] if check["requirementType"] == "dataset")
    assert (check["readiness"]["status"], check["readiness"]["reason"]) == UNSUPPORTED
    assert [condition["status"] for condition in result["conditions"]] == ["Unknown", "Unknown"]


def test_a_content_type_that_only_the_schemas_have_is_unknown():
    for file in ("content-ref", "run"):
        path = f"schemas/v1alpha1/{file}.schema.json"
        write(path, read(path).replace('"gitBlob"', '"bucket"'))
    content = f"{{type: bucket, repository: r, objectId: {'a' * 40}}}"
    write("p/flow.yaml", FLOW + "  inputs: [{name: a, type: content, required: true}]\n")
    write("p/run.yaml", RUN + f"  inputBindings: {{a: {{type: content, contentRef: {content}}}}}\n")
    result = json.loads(product("preflight", "run.yaml", "--output-format", "json"))
    [check] = (check for check in result["checks"] if check["id"] == "input.a")
    assert (check["readiness"]["status"], check["readiness"]["reason"]) == UNSUPPORTED


def test_the_handler_of_an_event_that_only_the_schemas_have_is_shown():
    follow(dict(RECIPES)["Adding an event"], leave_out="python")
    assert "At no fixed point\n  On `stage.retried`\n    Handler `ring`" in product(
        "explain", "flow.yaml"
    )
    assert re.search(r'"Not attached"]\n.*<b>ring</b>', product("graph", "flow.yaml"))


def add_to(holder, text):
    if isinstance(holder, list):
        holder.append(json.loads(text))
    else:
        holder.update(json.loads(f"{{{text}}}"))
