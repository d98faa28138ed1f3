"""When a list opens by itself, and what Enter does in it, for VS Code and for other clients."""

import pytest

from tests.harness import head
from tests.lsp import editor
from tests.typist import VS_CODE, Typist

FLOW = head("Flow", "f") + "spec:\n  stages:\n    - id: a\n"
STAGE = FLOW + "      requires:\n        capability: a/b\n        role: writer"
INPUT = head("Flow", "f") + "spec:\n  inputs:\n    - "
RUN = head("Run", "r") + "spec:\n  flowRef: {name: publish-article}\n  "
REGISTRY = head("Registry", "r") + "spec:\n  sources:\n    - "
JSON_RUN = '{"apiVersion": "huoban.dev/v1alpha1", "kind": "Run", "spec": {"mode": "$0"}}'


async def test_no_list_opens_for_a_finished_value_free_text_or_a_new_line(newsroom):
    cases = [
        ("a.yaml", "apiVersion: huoban.dev/v1alpha1\nkind: Flow\nmetadata:\n  name: $0", "my-flow"),
        ("b.yaml", INPUT + "type: $0", "object"),
        ("c.yaml", INPUT + "required: $0", "true"),
        ("d.yaml", INPUT + "{type: $0}", "text"),
        ("e.yaml", INPUT + "description: |\n        $0", "The Flow"),
        ("f.yaml", INPUT + "name: a # $0", "flow"),
        ("g.yaml", FLOW + "      outputs:\n        - artifactType: $0", "test"),
        ("h.yaml", FLOW + "      uses: $0", "fact-checker"),
        ("i.json", JSON_RUN, "explain"),
        ("j.yaml", STAGE + "\n    - requires: {role: $0}", "write"),
        ("k.yaml", STAGE + "\n$0", "  "),
        ("l.yaml", INPUT[:-1] + "$0", " "),
        ("m.yaml", INPUT + "description: The Flow's\n        $0", "type"),
    ]
    async with editor(newsroom, **VS_CODE) as e:
        for name, marked, word in cases:
            typist = Typist(e, name, marked)
            await typist.type(word)
            assert typist.sent == [], marked


async def test_ctrl_space_offers_what_does_not_open_by_itself(newsroom):
    cases = [
        ("a.yaml", STAGE + "\n    - requires: {role: wri$0}", "writer"),
        ("b.yaml", FLOW + "      outputs:\n        - artifactType: $0", "test-report"),
        ("c.yaml", STAGE + "\n        $0", "outputs"),
        ("d.yaml", "$0", "Flow"),
    ]
    async with editor(newsroom, **VS_CODE) as e:
        for name, marked, label in cases:
            typist = Typist(e, name, marked)
            await typist.open_list()
            assert label in typist.labels and typist.enter_accepts, marked


async def test_enter_accepts_unless_the_line_is_valid_as_it_stands(newsroom):
    needs, writer = FLOW + "      requires: ", RUN + "bindings:\n    writer:\n      "
    cases = [
        (RUN + "mode:$0", " ", "explain", True),
        (RUN + "mode: $0", "dr", "dryRun", True),
        (RUN + "$0", "b", "bindings", True),
        (INPUT + "type: $0", "objectR", "objectRef", True),
        (needs + "{capability: $0}", "draft", "example.com/drafting", True),
        (needs + "{capability: $0}", "example.com/draft", "example.com/drafting", False),
        (writer + "skillRef: $0", "art", "article-writer", True),
        (writer + "skillRef: $0", "writer", "article-writer", True),
        (writer + 'skillRef: "$0"', "writer", "article-writer", True),
        (REGISTRY + "path: $0", "skill", "skills/", False),
    ]
    async with editor(newsroom, **VS_CODE) as e:
        for number, (marked, word, first, enter_accepts) in enumerate(cases):
            typist = Typist(e, f"{number}.yaml", marked)
            await typist.type(word)
            assert (typist.labels[:1], typist.enter_accepts) == ([first], enter_accepts), marked


@pytest.mark.parametrize("options", [VS_CODE, {}])
async def test_a_file_gets_no_answer_until_it_says_huoban(newsroom, options):
    cases = ["$0", "api$0", "apiVersion: $0", "Flow$0", "name: ci$0", '{\n  "r$0"\n}', "hu$0"]
    async with editor(newsroom, **options) as e:
        for number, marked in enumerate(cases):
            typist = Typist(e, f"{number}.{'json' if '{' in marked else 'yaml'}", marked)
            await typist.open_list(" ")
            assert typist.sent is None, marked
        await typist.type("obanFl")
        await typist.accept("Flow")
        assert typist.text.startswith("apiVersion: huoban.dev/v1alpha1\nkind: Flow\n")


@pytest.mark.parametrize(
    ("below", "labels"),
    [
        ("", ["inputs", "outputs", "- id", "- stage", "inputs", "profileRefs"]),
        ("\n    - id: b", ["inputs", "outputs", "- id", "- stage"]),
        ("\n      inputs: []", ["outputs"]),
    ],
)
async def test_a_new_line_offers_each_level_that_can_go_on_here(newsroom, below, labels):
    async with editor(newsroom, **VS_CODE) as e:
        typist = Typist(e, "f.yaml", STAGE + "$0" + below)
        await typist.enter()
        await typist.open_list()
        assert typist.labels[:6] == labels
        await typist.accept("outputs")
        assert typist.text == STAGE + "\n      outputs:\n        - " + below


async def test_a_line_below_a_key_in_an_items_first_line_offers_its_children(newsroom):
    start = head("Flow", "f") + "spec:\n  stages:\n    - requires:"
    async with editor(newsroom, **VS_CODE) as e:
        typist = Typist(e, "f.yaml", start + "$0")
        await typist.enter()
        await typist.type("c")
        await typist.accept("capability")
        assert typist.text == start + "\n        capability: "


@pytest.mark.parametrize("profile", ["neovim", None])
async def test_other_editors_get_plain_lsp(newsroom, profile):
    async with editor(newsroom, profile) as e:
        typist = Typist(e, "f.yaml", INPUT + "name: a$0")
        await typist.enter()
        await typist.open_list()
        assert not any(i.command or i.data or i.additional_text_edits for i in typist.sent)
        await typist.accept("type")
        await typist.type("obj")
        assert typist.labels == ["object", "objectRef"]
        await typist.type("ect")
        # Many of them say `Invoked` for a typed letter.
        await typist.open_list()
        assert typist.sent == []
        assert typist.text == INPUT + "name: a\n      type: object"
        empty = Typist(e, "new.yaml", "api$0")
        await empty.open_list()
        assert empty.sent is None
