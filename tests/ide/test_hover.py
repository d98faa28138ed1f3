"""Hover and go-to-definition."""

import pytest

from huoban_lsp.i18n import set_locale
from huoban_lsp.ide import navigation
from huoban_lsp.ide.hover import hover
from huoban_lsp.markdown import escape, message, tick
from tests.harness import FLOW, RUN, newsroom


def text_at(memory, file, marked):
    return hover(memory.project, *memory.at(file, marked))[0]


@pytest.mark.parametrize(
    ("file", "marked", "words"),
    [
        (FLOW, "kind: Fl$0ow", ["版式", "not", "`spec.stages`", "https://huoban.dev/spec-flow"]),
        (FLOW, "on: stage.suc$0", ["carries:** `id`, `type`, `occurredAt`, `runRef`, `stage`", "`required`"]),
        (FLOW, "on: run.fai$0led", ["allowed:** `bestEffort`"]),
        (FLOW, "deli$0very", ["required", "`bestEffort`, `required`"]),
        (RUN, "adapterRef: cms$0", ["example.com/publishing", "publishRemote", "publish-tool", "trusted"]),
        (FLOW, "example.com/transl$0", ["Skill/house-translator", "Adapter/plain-translator", "Flow/news-brief"]),
        (RUN, "transl$0ator:", ["example.com/translation", "Run/ferry-timetable", "`Adapter/plain-translator` (fallback)"]),
        (RUN, "currentStage: fact$0", ["`draft.article`", "`findings`", "humanApproval", "report-progress"]),
        (RUN, "ang$0le:", ["What the story is about"]),
    ],
)  # fmt: skip
def test_hover(file, marked, words):
    text = text_at(newsroom(), file, marked)
    assert [word for word in words if word not in text] == []


@pytest.mark.parametrize("locale", ["en", "zh-CN"])
def test_every_schema_field_in_the_examples_has_a_hover_and_no_inline_value_does(locale):
    set_locale(locale)
    memory = newsroom()

    def visit(document, node, shape):
        shape = shape.narrow(node.data)
        for child in node.children:
            key = child.key.text if child.key else None
            if key in shape.fields and key != "kind":
                assert (
                    shape.fields[key].description
                    in hover(memory.project, document, child.key.start)[0]
                )
            visit(document, child, shape.child(key))

    for document in memory.project.documents():
        visit(document, document.root, document.shape)
    assert "shore" not in text_at(memory, RUN, "value: How$0")


def test_users_text_stays_text():
    assert escape("<img src=x> [a](command:b)") == "\\<img src=x\\> \\[a\\]\\(command\\:b\\)"
    assert tick("a` <b>\n") == "`` a` <b>\\n ``"
    assert message("`a|b` and `c`") == "a\\|b and `c`"


@pytest.mark.parametrize(
    ("file", "marked", "targets"),
    [
        (FLOW, "example.com/transl$0", ["Adapter/plain-translator", "Skill/house-translator"]),
        (RUN, "noti$0fier:", ["Flow/publish-article"] * 2),
        ("records/harbour-sign-off.yaml", "stage: fa$0", ["Flow/publish-article"]),
        ("trust/reviews.yaml", "name: plain-translator$0}", ["Adapter/plain-translator"]),
        (RUN, "mo$0de", []),
    ],
)
def test_definitions(file, marked, targets):
    memory = newsroom()
    places = navigation.definitions(memory.project, *memory.at(file, marked))
    assert [str(place.document) for place in places] == targets
