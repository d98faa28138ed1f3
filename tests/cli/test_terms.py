"""`explain` of the protocol's own terms."""

import re

import pytest

from huoban_lsp.i18n import set_locale
from huoban_lsp.ide.hover import hover
from huoban_lsp.markdown import plain
from huoban_lsp.schema import catalog, terms
from tests.commands import run, skill, write
from tests.harness import FLOW, newsroom


@pytest.fixture(autouse=True)
def no_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def record(term, *more):
    [found] = run("explain", term, "--output-format", "json", *more).json
    return found


def paths_in(data, path):
    yield path
    if isinstance(data, list):
        for index, item in enumerate(data):
            yield from paths_in(item, f"{path}[{index}]")
    elif isinstance(data, dict) and not path.endswith((".data", ".value", ".labels", ".merge")):
        for key, value in data.items():
            yield from paths_in(value, f"{path}.{key}")


@pytest.mark.parametrize("locale", ["en", "zh"])
def test_every_path_of_the_example_project_is_explained(locale):
    set_locale(locale)
    paths = {p for d in newsroom().project.documents() for p in paths_in(d.root.data, d.kind)}
    assert len(paths) > 200
    for path in paths:
        assert terms.look_up(path), path
        description = terms.look_up(path).text().split("\n\n")[1]
        assert bool(re.search("[一-鿿]", description)) == (locale == "zh"), path


def test_every_event_and_side_effect_is_explained():
    for schema in map(catalog.target, ("Event", "SideEffect")):
        for value in schema["enum"]:
            assert record(value)["description"][1] == schema["x-values"][value]["description"]


@pytest.mark.parametrize("locale", ["en", "zh"])
@pytest.mark.parametrize(
    ("term", "marked"),
    [
        ("Flow", "kind: Fl$0ow"),
        ("run.failed", "on: run.fai$0led"),
        ("Flow.spec.lifecycle.delivery", "deli$0very"),
    ],
)
def test_it_says_what_hover_says(term, marked, locale):
    said, memory = record(term, "--locale", locale)["description"], newsroom()
    assert said[1:] == plain(hover(memory.project, *memory.at(FLOW, marked))[0]).split("\n\n")[1:]


def test_a_list_shows_the_fields_of_an_item_and_what_each_type_requires():
    text = run("explain", "Skill.spec.requirements").out
    assert "  `id` · string · required\n" in text and "  `optional` · boolean\n" in text
    assert "`type: credential`: `target.env`, `freshness.maxAgeSeconds`" in text
    cases = [line.split(" · ")[0] for line in record("Requirement.target.name")["description"]]
    assert {"`type: executable`", "`type: mcpTool`"} < set(cases)


@pytest.mark.parametrize(
    ("typo", "advice"),
    [
        ("Flwo", "Did you mean `Flow`?"),
        ("Flow.spec.lifecyle", "Did you mean `Flow.spec.lifecycle`?"),
        ("Flow.lifecycle", "See `Flow.spec.lifecycle`."),
        ("bestEffort", "See `Flow.spec.lifecycle.delivery`."),
        ("Flow.spec.zzz", "Expected one of `inputs`,"),
        ("Run.spec.bindings.skilRef", "Did you mean `Run.spec.bindings.skillRef`?"),
        ("stage.succeded", "Did you mean `stage.succeeded`?"),
        ("run.completed", "`run.succeeded`"),
        ("spendmony", "Did you mean `spendMoney`?"),
    ],
)
def test_a_typo_gets_near_names(typo, advice):
    result = run("explain", typo)
    assert result.status == 2 and advice in result.err


def test_a_term_needs_no_sound_project():
    write("huoban-lsp.toml", "broken = ")
    assert run("explain", "Flow.spec").status == 0


def test_a_path_or_an_object_of_the_same_name_comes_first():
    assert record("policy")["subject"] == "Policy"
    write("Run/a.yaml", skill("policy"))
    assert record("policy")["subject"] == "Skill/policy"
    assert "fields" not in record("Run")
