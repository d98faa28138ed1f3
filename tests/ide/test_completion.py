"""What is offered where, and that accepting it puts the right thing in the right place."""

import pytest

from huoban_lsp.ide import snippets
from huoban_lsp.schema import catalog
from huoban_lsp.text import Edit, apply_edits
from tests.harness import FLOW, RUN, Memory, head, newsroom

EVENT = "records/harbour-fact-check.lifecycle-event.json"
CHECKER = "skills/fact-checker.yaml"


def offered(file, old, new):
    memory = newsroom()
    assert old in memory.files[file]
    found = memory.complete(file, memory.files[file].replace(old, new, 1))
    return [item.label for item in found.items] if found else []


def accept(memory, name, found, item):
    edits = [Edit(*found.span, snippets.as_plain(item.text)), *filter(None, [found.extra])]
    return apply_edits(memory.files[name], edits)


def accepted(marked, label, name="main.yaml"):
    memory = Memory({})
    found = memory.complete(name, marked)
    return accept(memory, name, found, next(item for item in found.items if item.label == label))


@pytest.mark.parametrize(
    ("file", "old", "new", "labels"),
    [
        (RUN, "    checker:\n      skillRef: fact-checker\n", "    $0\n", ["checker"]),
        (RUN, "    notifier:\n      adapterRef: desk-chat\n    archivist:\n      skillRef: source-archiver", "    a$0", ["archivist", "notifier"]),
        (RUN, "skillRef: house-translator", "skillRef: $0", ["house-translator"]),
        (RUN, "adapterRef: plain-translator", "adapterRef: p$0", ["plain-translator"]),
        (RUN, "adapterRef: plain-translator", "{adapterRef: $0}", ["plain-translator"]),
        (RUN, "skillRef: fact-checker", "adapterRef: $0", []),
        (RUN, "skillRef: fact-checker", "skillRef: fact-checker\n      $0", ["fallback"]),
        (RUN, "    angle:\n", "    $0\n    angle:\n", ["glossary"]),
        (RUN, "type: text", "type: $0", ["text"]),
        (RUN, "mediaType: text/markdown", "mediaType: $0", ["text/markdown"]),
        (RUN, "      mediaType: text/markdown\n", "      $0\n", ["mediaType"]),
        (RUN, "path: inputs/harbour-interview.md", "path: inputs/$0", ["inputs/ferry-interview.md", "inputs/harbour-interview.md"]),
        (RUN, "name: publish-article", "name: $0", ["news-brief", "publish-article"]),
        (RUN, "      adapterRef: desk-chat\n", "      $0\n", ["adapterRef", "skillRef", "fallback"]),
        (RUN, "generation: 2", "generation: $0", ["2"]),
        (RUN, "handlerId: report-progress", "handlerId: r$0", ["report-progress", "archive-sources", "report-failure"]),
        (RUN, "mode: dryRun", "mode: dryRun # $0", []),
        (FLOW, "on: run.failed\n      delivery: bestEffort", "on: run.failed\n      delivery: $0", ["bestEffort"]),
        (FLOW, "delivery: required", "delivery: $0", ["bestEffort", "required"]),
        (FLOW, "      delivery: required\n", "      $0\n", ["delivery"]),
        (FLOW, "[fact-check, publish]", "[fact-check, $0", ["draft", "translate", "publish"]),
        (FLOW, "{stage: fact-check, output: checked-article}", "{stage: $0}", ["draft", "fact-check"]),
        (FLOW, "{stage: fact-check, output: checked-article}", "{output: $0, stage: fact-check}", ["checked-article", "findings"]),
        (FLOW, "flowInput: angle", "flowInput: $0", ["notes", "angle", "glossary"]),
        (FLOW, "type: object", "type: $0", ["text", "object", "content", "objectRef"]),
        (FLOW, "    - name: house-style\n", "    - name: house-style\n    - name: $0\n", ["harbour-beat"]),
        (FLOW, "  checkpoints:", "    - $0\n  checkpoints:", ["id", "requires", "uses", "inputs", "outputs", "stage"]),
        ("adapters/cms-publisher.yaml", "name: cms-publisher-review", "name: $0", ["cms-publisher-review"]),
        (CHECKER, "env: NEWSROOM_CLIPPINGS_TOKEN", "$0", ["env"]),
        (CHECKER, "url: https://records.example.com/catalogue", "u$0", ["path", "url"]),
        ("profiles/house-style.yaml", "Write short", "Write$0 short", []),
        (EVENT, '"fact-check"', '"$0"', ["draft", "fact-check", "translate", "publish"]),
        (EVENT, '"stage": "fact-check",', '"st$0"', ["stage"]),
        (EVENT, '"harbour-claims"', "$0", ["harbour-claims"]),
    ],
)  # fmt: skip
def test_only_what_is_valid_here(file, old, new, labels):
    assert offered(file, old, new) == labels


def test_capabilities_name_their_providers_and_replace_the_whole_word():
    memory = newsroom()
    text = memory.files[FLOW].replace("example.com/drafting", "example.c$0om/draft-ing")
    found = memory.complete(FLOW, text)
    assert memory.files[FLOW][slice(*found.span)] == "example.com/draft-ing"
    details = {item.label: item.detail for item in found.items}
    assert details["example.com/translation"] == "Adapter/plain-translator, Skill/house-translator"


def test_insertions_follow_the_files_indentation_line_ends_and_style():
    wide = head("Flow", "f").replace("\n", "\r\n") + "spec:\r\n    inputs:\r\n    - name: a\r\n    "
    assert accepted(wide + "st$0", "stages").endswith("    stages:\r\n    - ")
    assert accepted(wide + "stages:\r\n    - $0", "requires").endswith("- requires:\r\n" + " " * 10)
    flow = head("Policy", "p") + "spec: {rules: [{effect: deny, w$0"
    assert accepted(flow, "when").endswith("{effect: deny, when: {}}]}")
    json = '{"apiVersion": "huoban.dev/v1alpha1",\n "kind": "Run"\n "$0"\n}'
    assert accepted(json, "spec", "a.json").endswith('"Run",\n "spec": {}\n}')


@pytest.mark.parametrize("name", ["main.yaml", "main.json"])
def test_each_skeleton_fits_its_schema(name):
    memory = Memory({})
    found = memory.complete(name, "$0")
    kinds = [item for item in found.items if item.category == "skeleton"]
    assert {item.label for item in kinds} == set(catalog.kinds())
    for item in kinds:
        document = Memory({name: accept(memory, name, found, item)}).document(name)
        assert (document.kind, document.is_well_formed) == (item.label, True)


@pytest.mark.parametrize(
    ("file", "before", "count"),
    [
        (FLOW, "  checkpoints:", 1),
        (FLOW, "    - id: report-failure", 1),
        (CHECKER, "  sideEffects:", 9),
    ],
)
def test_item_skeletons_fit_their_schema(file, before, count):
    memory = newsroom()
    found = memory.complete(file, memory.files[file].replace(before, f"    - $0\n{before}"))
    skeletons = [item for item in found.items if item.category == "skeleton"]
    assert len(skeletons) == count
    for item in skeletons:
        assert Memory({file: accept(memory, file, found, item)}).document(file).is_well_formed


@pytest.mark.parametrize("text", ["name: ci\n$0", "name: ci\n---\n$0", '{"a": 1, "$0"}'])
def test_nothing_is_offered_in_other_peoples_files(text):
    assert Memory({}).complete("a.yaml", text) is None


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.yaml", "\ufeffFl$0"),
        ("a.yaml", "{$0}"),
        ("a.json", '{"F$0"}'),
        ("a.json", "{\r\n    $0\r\n}"),
        ("a.yaml", head("Run", "r") + "---\n$0"),
    ],
)
def test_an_empty_document_takes_a_skeleton(name, text):
    document = Memory({name: accepted(text, "Flow", name)}).source(name).documents[-1]
    assert (document.kind, document.is_well_formed) == ("Flow", True)


@pytest.mark.parametrize("comment", ["# then:", "# a, b", "# it's: # so:", "# {a: ["])
@pytest.mark.parametrize("before", ["flowRef: {name: f},", "flowRef: {name: f}"])
@pytest.mark.parametrize("gap", [" ", "\n  ", "\r\n  "])
def test_a_comment_between_brackets_says_nothing(comment, before, gap):
    start = head("Run", "r") + "spec: {\n  " + before + gap + comment + "\n  "
    spec = Memory({"r.yaml": accepted(start + "$0\n}", "bindings")}).document("r.yaml").spec
    assert spec.data == {"flowRef": {"name": "f"}, "bindings": {}}
    marked = head("Run", "r") + "spec: {mode:" + gap + comment + "\n  $0}"
    assert accepted(marked, "explain").endswith("\n  explain}")


@pytest.mark.parametrize("indent", ["  ", "    ", "      "])
@pytest.mark.parametrize("typed", ["", "t"])
def test_a_key_joins_the_item_above_that_lacks_it(indent, typed):
    start = head("Flow", "f") + f"spec:\n  inputs:\n{indent}- name: 文章\n{indent}"
    assert accepted(start + typed + "$0", "type") == start + "  type: "
    assert accepted(start + typed + "$0", "- name") == start + "- name: "
    labels = [item.label for item in Memory({}).complete("f.yaml", start + "$0").items]
    assert labels[:2] == ["type", "required"] and "- type" not in labels


def test_an_item_that_goes_on_below_is_not_split():
    marked = head("Flow", "f") + "spec:\n  inputs:\n    - name: a\n    $0\n      type: text\n"
    labels = [item.label for item in Memory({}).complete("f.yaml", marked).items]
    assert labels == ["required", "description"]


def test_a_long_list_is_ranked_capped_and_incomplete():
    skill = "spec: {capabilities: [a/b], sideEffects: {declared: []}}\n"
    names = [f"s-{number}" for number in range(300)] + ["x-29"]
    memory = Memory({"skills.yaml": "---\n".join(head("Skill", name) + skill for name in names)})
    flow = head("Flow", "f") + "spec:\n  stages:\n    - uses: "
    found = memory.complete("f.yaml", flow + "$0")
    assert (len(found.items), found.is_incomplete) == (100, True)
    labels = [item.label for item in memory.complete("f.yaml", flow + "s-29$0").items]
    assert labels[:2] == ["s-29", "s-290"] and "s-129" in labels and "x-29" not in labels


def test_users_text_stays_text_in_a_snippet():
    assert snippets.as_snippet(f'"$HOME}}\\": {snippets.STOP}') == '"\\$HOME\\}\\\\": ${1}'
