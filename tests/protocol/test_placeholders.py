"""A placeholder is one finding until it is filled in, and then its skeleton has no error."""

import re

import pytest

from huoban_lsp.edits.new_run import create_run
from huoban_lsp.ide import snippets
from huoban_lsp.protocol.placeholders import placeholders, unfilled
from huoban_lsp.schema import catalog
from huoban_lsp.schema.shape import Shape
from huoban_lsp.schema.skeleton import is_placeholder
from tests.harness import FLOW, RUN, Memory, check, head, newsroom_files
from tests.lsp import editor
from tests.typist import VS_CODE, Typist

RULE = "unfilled-placeholder"
EVERY_INPUT = head("Flow", "every-input") + (
    "spec:\n"
    "  inputs:\n"
    "    - {name: 题目, type: text, required: true}\n"
    "    - {name: '$1 }', type: object, required: true}\n"
    "    - {name: c, type: content, required: true, mediaTypes: [text/csv, text/plain]}\n"
    "    - {name: d, type: objectRef, required: true, objectKinds: [Profile]}\n"
    "    - {name: e, type: objectRef, required: true, objectKinds: [Policy]}\n"
    "  stages:\n"
    "    - {id: a, requires: {capability: example.com/translation, role: 译者}}\n"
)


def errors(memory, name):
    return [f for n, f in memory.findings() if n == name and f.severity != "hint"]


def assert_one_finding_each(memory, name):
    marks = re.finditer("todo-fill-in|TODO_FILL_IN|(f111){10,}", memory.files[name])
    spans, found = [mark.start() for mark in marks], errors(memory, name)
    assert spans and [f.rule for f in found] == [RULE] * len(spans), memory.files[name]
    assert all(f.start <= at < f.end for f, at in zip(found, spans, strict=True))


@pytest.mark.parametrize("name", ["new.yaml", "new.json"])
@pytest.mark.parametrize("project", [newsroom_files(), {}])
def test_each_placeholder_of_a_skeleton_is_one_finding(name, project):
    memory = Memory(project)
    memory.write("every.yaml", EVERY_INPUT)
    for item in memory.complete(name, "$0").items:
        if item.category == "skeleton":
            memory.write(name, snippets.as_plain(item.text))
            assert_one_finding_each(memory, name)


def test_two_stages_that_are_both_unfilled_are_not_duplicates():
    check("""
        @Flow f
        spec:
          stages:
            - {id: todo-fill-in, uses: todo-fill-in}
        #          ^^^^^^^^^^^^ unfilled-placeholder
        #                              ^^^^^^^^^^^^ unfilled-placeholder
            - {id: todo-fill-in, requires: {capability: todo-fill-in/capability, role: a}}
        #          ^^^^^^^^^^^^ unfilled-placeholder
        #                                               ^^^^^^^^^^^^^^^^^^^^^^^ unfilled-placeholder
    """)


def test_a_new_run_waits_for_its_author_but_not_for_its_hashes():
    memory = Memory(newsroom_files())
    memory.write("every.yaml", EVERY_INPUT)
    fix = create_run(memory.project, memory.document("every.yaml"), in_new_file=True)
    memory.apply_fix("every.yaml", fix)
    name = fix.create.path.replace("\\", "/").removeprefix("/project/")
    assert_one_finding_each(memory, name)
    run = memory.document(name)
    assert set(placeholders(run)) - set(unfilled(run)) == {run.spec["inputBindings"]["d"]["hash"]}


@pytest.mark.parametrize(
    ("file", "old", "new", "title", "written"),
    [
        (FLOW, "    - id: draft\n      requires:", "    - requires:", "Add `id`", FLOW),
        (RUN, "    angle:\n      type: text\n      value: How", "    # ", "Bind the input `angle`", RUN),
        (FLOW, "      requires:\n        capability: example.com/drafting\n        role: writer", "      uses: poet", "Create the Skill `poet`", "skills/poet.yaml"),
    ],
)  # fmt: skip
def test_what_a_fix_cannot_know_is_a_placeholder(file, old, new, title, written):
    memory = Memory(newsroom_files()).edit(file, old, new)
    fixes = (fix for f in errors(memory, file) if f.fixes for fix in f.fixes())
    memory.apply_fix(file, next(fix for fix in fixes if fix.title == title))
    assert [f.rule for f in errors(memory, written)].count(RULE) == 1
    assert len(unfilled(memory.document(written))) == 1


@pytest.mark.parametrize(
    "value",
    [
        '""',
        "https://example.com",
        "TODO",
        "name",
        "<name>",
        "0" * 40 + "a",
        "todo-fill-in means this",
    ],
)
def test_what_people_write_on_purpose_is_no_placeholder(value):
    memory = Memory(newsroom_files()).edit(
        RUN, "value: How shore", f"value: {value} # todo-fill-in"
    )
    assert memory.rules() == ["stale-snapshot"]


def test_every_placeholder_of_the_schemas_fits_and_is_recognised():
    pending, count = list(catalog.definitions().values()), 0
    while pending:
        part = pending.pop()
        inner = part.values() if isinstance(part, dict) else part
        pending += (value for value in inner if isinstance(value, dict | list))
        if "x-placeholder" in part:
            count += 1
            assert is_placeholder(part["x-placeholder"])
            assert Shape([part]).accepts(part["x-placeholder"])
    assert count > 4


def free_text(placeholder):
    if placeholder.startswith("https://"):
        return "https://mcp.example.com"
    return "example.com/mine" if "/" in placeholder else "mine"


@pytest.mark.parametrize("name", ["new.yaml", "new.json"])
async def test_every_skeleton_is_free_of_errors_once_it_is_filled_in(newsroom, name):
    (newsroom / "every.yaml").write_text(EVERY_INPUT, encoding="utf-8")
    files_now = {**newsroom_files(), "every.yaml": EVERY_INPUT}
    async with editor(newsroom, **VS_CODE) as e:
        await e.shows({"every.yaml": ["unused-input"] * 5})
        typist = Typist(e, name)
        await typist.open_list()
        starters = [(i.label, i.label_details) for i in typist.shown if i.label != "apiVersion"]
        assert len(starters) == 13
        for label, details in starters:
            e.close(name)
            typist = Typist(e, name)
            await typist.open_list()
            await typist.accept(label, details and details.description)
            while typist.stops:
                if files := [label for label in typist.labels if not label.endswith("/")]:
                    await typist.accept(typist.selected if typist.selected in files else files[0])
                elif is_placeholder(typist.selected):
                    await typist.type(free_text(typist.selected))
                typist.escape()
                await typist.tab()
            memory = Memory({**files_now, name: typist.text})
            assert errors(memory, name) == [], typist.text
