"""What VS Code alone is sent, so that Enter and Tab do what the author means."""

import pytest

from tests.harness import head
from tests.lsp import editor
from tests.typist import GUIDED, Typist

FLOW = head("Flow", "f") + "spec:\n  stages:\n    - id: a\n"
STAGE = FLOW + "      requires:\n        capability: a/b\n        role: writer"
INPUT = head("Flow", "f") + "spec:\n  inputs:\n    - "
JSON_RUN = '{"apiVersion": "huoban.dev/v1alpha1", "kind": "Run", "spec": {"mode": "$0"}}'


async def test_a_finished_word_leaves_no_list_and_no_room_for_the_editors_own(newsroom):
    cases = [
        ("a.yaml", "apiVersion: huoban.dev/v1alpha1\nkind: Flow\nmetadata:\n  name: $0", "my-flow"),
        ("b.yaml", INPUT + "type: $0", "object"),
        ("c.yaml", INPUT + "required: $0", "true"),
        ("d.yaml", INPUT + "{type: $0}", "text"),
        ("e.yaml", INPUT + "description: |\n        $0", "The Flow"),
        ("f.yaml", INPUT + "name: a # $0", "flow"),
        ("g.yaml", FLOW + "      outputs:\n        - artifactType: $0", "report"),
        ("h.yaml", FLOW + "      uses: $0", "fact-checker"),
        ("i.json", JSON_RUN, "explain"),
    ]
    async with editor(newsroom, **GUIDED) as e:
        for name, marked, word in cases:
            typist = Typist(e, name, marked)
            await typist.type(word)
            assert typist.sent and not typist.shown, marked
        foreign = Typist(e, "ci.yaml", "name: $0")
        await foreign.type("ci")
        assert foreign.sent == []


async def test_a_new_name_comes_before_the_old_one_that_it_starts(newsroom):
    async with editor(newsroom, **GUIDED) as e:
        typist = Typist(e, "f.yaml", STAGE + "\n    - requires: {role: $0}")
        await typist.type("write")
        assert typist.labels == ["write", "writer"]
        typist = Typist(e, "g.yaml", FLOW + "      requires: {capability: $0}")
        await typist.type("draft")
        assert typist.labels == ["example.com/drafting"]


@pytest.mark.parametrize(
    ("below", "labels"),
    [
        ("", ["inputs", "outputs", "- id", "- stage", "inputs", "profileRefs"]),
        ("\n    - id: b", ["inputs", "outputs", "- id", "- stage"]),
        ("\n      inputs: []", ["outputs"]),
    ],
)
async def test_enter_offers_each_level_that_can_go_on_here(newsroom, below, labels):
    async with editor(newsroom, **GUIDED) as e:
        typist = Typist(e, "f.yaml", STAGE + "$0" + below)
        await typist.enter()
        assert typist.labels[:7] == ["(blank line)", *labels]
        await typist.accept("outputs")
        assert typist.text == STAGE + "\n      outputs:\n        - " + below


async def test_enter_after_a_key_in_an_items_first_line_offers_its_children(newsroom):
    start = head("Flow", "f") + "spec:\n  stages:\n    - requires:"
    async with editor(newsroom, **GUIDED) as e:
        typist = Typist(e, "f.yaml", start + "$0")
        await typist.enter()
        await typist.accept("capability")
        assert typist.text == start + "\n        capability: "


@pytest.mark.parametrize(
    ("start", "indent", "next_label"),
    [
        (INPUT + "name: a", 6, ["type"]),
        (FLOW + "      requires:", 8, ["capability"]),
        ("apiVersion: huoban.dev/v1alpha1\nkind: Flow\nmetadata:\n  labels:", 4, []),
    ],
)
async def test_tab_after_enter_still_indents(newsroom, start, indent, next_label):
    async with editor(newsroom, **GUIDED) as e:
        typist = Typist(e, "f.yaml", start + "$0")
        await typist.enter()
        await typist.accept(typist.labels[0])
        assert (typist.text, typist.labels[:1]) == (start + "\n" + " " * indent, next_label)


async def test_a_second_enter_leaves_a_blank_line(newsroom):
    async with editor(newsroom, **GUIDED) as e:
        typist = Typist(e, "f.yaml", STAGE + "$0")
        await typist.enter()
        await typist.accept(typist.labels[0])
        assert typist.text == STAGE + "\n\n        "


@pytest.mark.parametrize("profile", ["neovim", None])
async def test_other_editors_get_no_command_and_no_hidden_entry(newsroom, profile):
    async with editor(newsroom, profile) as e:
        typist = Typist(e, "f.yaml", INPUT + "name: $0")
        await typist.type("a")
        assert typist.sent == []
        await typist.enter()
        assert typist.sent == []
        await typist.open_list()
        assert not any(item.command or item.additional_text_edits for item in typist.sent)
        await typist.accept("type")
        await typist.type("text")
        assert typist.labels == ["text"]
        assert typist.text == INPUT + "name: a\n      type: text"
