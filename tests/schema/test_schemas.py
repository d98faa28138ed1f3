"""The schemas themselves, and the export that other validators load."""

import copy
import json

import jsonschema
import jsonschema_rs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from referencing import Registry, Resource

from huoban_lsp.schema import catalog
from huoban_lsp.schema.shape import definition
from huoban_lsp.schema.violations.locate import violations
from tests.harness import REPOSITORY, Memory, newsroom

FILES = {
    path.name: json.loads(path.read_text(encoding="utf-8"))
    for path in (REPOSITORY / "schemas" / "v1alpha1").iterdir()
}
DOCUMENTS = [(document.kind, document.root.data) for document in newsroom().project.documents()]
EXPORT = catalog.export()
VALIDATORS = [jsonschema.Draft7Validator(EXPORT), jsonschema_rs.Draft7Validator(EXPORT)]


def test_the_files_are_standard_and_refer_to_each_other():
    registry = Registry().with_resources((n, Resource.from_contents(s)) for n, s in FILES.items())
    for schema in [*FILES.values(), EXPORT]:
        jsonschema.Draft7Validator.check_schema(schema)
    assert {kind for kind, _data in DOCUMENTS} == {*catalog.kinds(), catalog.ENVELOPE}
    for kind, data in DOCUMENTS:
        [schema] = [schema for schema in FILES.values() if schema["title"] == kind]
        validator = jsonschema.Draft7Validator(schema, registry=registry)
        assert validator.is_valid(data) and not validator.is_valid({**data, "other": 1})
        assert all(exported.is_valid(data) for exported in VALIDATORS)
    assert '"x-' not in json.dumps(EXPORT)


@pytest.mark.parametrize("name", catalog.definitions())
def test_every_field_and_value_is_described_in_both_languages(name):
    def visit(shape, path):
        assert shape.get("description") and shape.get("x-description-zh"), path
        assert ("x-expected" in shape.parts[-1]) == ("pattern" in shape.parts[-1]), path
        for value in shape.get("enum", ()):
            assert {"description", "x-description-zh"} <= shape.about(value).keys(), (path, value)
        for key, field in (shape.fields | shape.item.fields).items():
            visit(field, [*path, key])

    visit(definition(name), [name])


def places(data):
    for key in list(data) if isinstance(data, dict) else range(len(data)):
        yield data, key
        if isinstance(data[key], dict | list):
            yield from places(data[key])


@settings(max_examples=600)
@given(st.sampled_from(DOCUMENTS), st.randoms(use_true_random=False))
def test_both_validators_agree_and_every_violation_is_explained(document, random):
    kind, data = document[0], copy.deepcopy(document[1])
    others = [holder[key] for holder, key in places(random.choice(DOCUMENTS)[1])]
    for _change in range(random.randint(1, 2)):
        holder, key = random.choice([p for p in places(data) if p[1] not in ("apiVersion", "kind")])
        value = random.choice([random.choice(others), None, 0, 1.5, True, "", "a\n", [], {}])
        if random.random() < 0.3:
            del holder[key]
        else:
            holder[key] = copy.deepcopy(value)
    valid = definition(kind).accepts(data)
    assert valid == (not violations(definition(kind), data)) == VALIDATORS[1].is_valid(data)
    name = "a.lifecycle-event.json"
    assert Memory({name: json.dumps(data)}).document(name).is_well_formed == valid


@pytest.mark.parametrize("name", FILES)
def test_the_chinese_keeps_to_upstreams_terms(name):
    text = json.dumps(FILES[name], ensure_ascii=False)
    others = ["摘要", "审核", "审阅", "信任级别", "挡住", "阻止", "实现", "提供者", "提供方"]
    assert [word for word in others if word in text] == []
