"""The SVG and Mermaid drawings of a picture: complete, legible, and safe with any text."""

import random
import re
from itertools import combinations, count
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from wcwidth import wcswidth

from huoban_lsp.graph import layout, measure, mermaid, outline, svg
from huoban_lsp.graph.picture import Checkpoint, DataFlow, Handler, Input, Picture, Stage

SVG = "{http://www.w3.org/2000/svg}"
EVENTS = [
    *("run.ready", "run.started", "run.finalizing", "run.succeeded", "run.failed", "run.cancelled"),
    *("stage.started", "stage.succeeded", "stage.failed"),
    *("checkpoint.requested", "checkpoint.resolved", "stage.exploded"),
]
WORDS = [
    "draft",
    "translate",
    "审校",
    "术语表与风格指南",
    "publish-to-the-web-" * 5,
    "很长的名字" * 12,
]
HOSTILE = [
    *('"', "'", "<b>", "</text>", "<script>", "&amp;", "]]>", '"]', "}}", "|", "`a`", "**a**"),
    *("#35;", "%%", "%%{init: {}}%%", "end", "\n", "\r", "\x00", "\x1b", "\ud800", "\uffff"),
    *("direction LR", "fa:fa-car", "$$x$$", "ﬂ°°60¶ß", "\\n", "{name}", "1. a", "- a", "www.a.b"),
]
texts = st.lists(st.sampled_from(HOSTILE) | st.text(max_size=4), max_size=4).map("".join)
examples = settings(derandomize=True, deadline=None, max_examples=60, database=None)


def sample(size, words=WORDS, seed=0):
    """A Run of `size` stages, with long-range data and every kind of checkpoint and handler."""
    rng, targets = random.Random(seed), count()

    def word():
        return rng.choice(words)

    def part():
        errors, warnings = rng.choices([0, 1, 12], [10, 1, 1], k=2)
        return {"target": next(targets), "errors": errors, "warnings": warnings}

    def work():
        names = {key: word() for key in ("id", "capability", "role", "provider", "fallback")}
        return part() | names | {"readiness": rng.choice(["True", "False", "Unknown"])}

    def some(most):
        return rng.sample(range(size), rng.randint(0, min(size, most)))

    picture = Picture(flow=word(), run=word(), mode=word(), readiness="False")
    picture.inputs = [Input(**part(), name=word(), type=word(), required=r) for r in (True, False)]
    for to in range(size):
        picture.stages.append(Stage(**work(), outputs=[word()]))
        picture.data += [
            DataFlow(to=to, label=picture.stages[source].outputs[0], from_stage=source)
            for source in rng.sample(range(to), min(to, 2))
        ]
    for index, flow_input in enumerate(picture.inputs):
        picture.data += [DataFlow(to=to, label=flow_input.name, from_input=index) for to in some(4)]
    for required in (True, False) * 3:
        where = dict(zip(rng.sample(["after", "before"], 2), some(2), strict=False))
        checkpoint = Checkpoint(**part(), type=word(), reason=word(), required=required, **where)
        picture.checkpoints.append(checkpoint)
    for event in EVENTS:
        for stages in (None, some(5)) if event.startswith("stage.") else (None,):
            required = rng.random() < 0.5
            picture.handlers.append(
                Handler(**work(), event=event, required=required, stages=stages)
            )
    return picture


def parts(picture):
    return [*picture.inputs, *picture.stages, *picture.checkpoints, *picture.handlers]


def draw(picture, room=None):
    return ElementTree.fromstring(svg.render(picture, room).encode())


def groups(root):
    return [g for g in root.iter(f"{SVG}g") if "part" in g.get("class", "").split()]


def shown(element):
    return [text.text for text in element.iter(f"{SVG}text")]


def rect_box(rect):
    return layout.Box(*(int(rect.get(key)) for key in ("x", "y", "width", "height")))


def text_box(text):
    classes = text.get("class").split()
    sizes = {"heading": layout.HEADING, "name": layout.TITLE, "small": layout.SMALL}
    size = sizes.get(classes[0], layout.BODY)
    width = wcswidth(text.text) * size * 0.6
    shift = width if "end" in classes else width / 2 if "middle" in classes else 0
    return layout.Box(int(text.get("x")) - shift, int(text.get("y")) - size * 0.8, width, size)


def overlap(a, b):
    return a.x < b.right and b.x < a.right and a.y < b.bottom and b.y < a.bottom


def inside(a, b):
    return b.x <= a.x and a.right <= b.right and b.y <= a.y and a.bottom <= b.bottom


@pytest.mark.parametrize("room", [None, layout.NARROWEST, 316, 466, 520, 900])
@pytest.mark.parametrize("size", [0, 1, 2, 40])
def test_nothing_overlaps_or_leaves_the_page(size, room):
    root = draw(sample(size), room)
    page = layout.Box(0, 0, int(root.get("width")), int(root.get("height")))
    assert page.width <= (room or page.width)
    assert root.get("viewBox") == f"0 0 {page.width} {page.height}"
    cards = [rect_box(r) for r in root.iter(f"{SVG}rect") if r.get("class") in ("box", "pill")]
    labels = [text_box(text) for text in root.iter(f"{SVG}text")]
    for boxes in (cards, labels):
        assert all(inside(box, page) for box in boxes)
        assert not [pair for pair in combinations(boxes, 2) if overlap(*pair)]
    for group in groups(root):
        own = [rect_box(rect) for rect in group.iter(f"{SVG}rect")]
        for text in group.iter(f"{SVG}text"):
            assert any(inside(text_box(text), box) for box in own), text.text


def test_a_picture_is_narrowed_only_when_it_must_be():
    picture = sample(2)
    wide = layout.lay_out(picture).width
    assert svg.render(picture, wide) == svg.render(picture)
    assert layout.lay_out(picture, wide - 1).width < wide
    assert layout.lay_out(picture, 10).width == layout.NARROWEST


def test_a_narrow_card_wraps_what_a_wide_one_has_on_a_line():
    work = {"capability": "example.com/a-long-capability", "role": "checker", "readiness": "False"}
    stage = Stage(target=0, id="check-every-single-fact", **work)
    [group] = groups(draw(Picture(flow="f", stages=[stage]), layout.NARROWEST))
    assert {stage.id, stage.capability, "role checker", "not ready"} <= set(shown(group))


def test_wires_that_find_no_lane_keep_their_ends_on_the_page():
    placed = layout.lay_out(sample(800), 520)
    assert placed.width <= 520
    assert {wire.is_cut for wire in placed.wires} == {True, False}
    assert all(wire.is_cut or 0 < wire.x < placed.column.x for wire in placed.wires)


@pytest.mark.parametrize("room", [None, 520])
def test_wires_reach_their_stages_and_never_share_a_line(room):
    picture = sample(40)
    placed = layout.lay_out(picture, room)

    def part_at(y):
        return next(card.node.part.target for card in placed.cards if card.y < y < card.bottom)

    def source(flow):
        if flow.from_stage is None:
            return picture.inputs[flow.from_input]
        return picture.stages[flow.from_stage]

    assert sorted(
        (part_at(w.source), w.name, part_at(y)) for w in placed.wires for y in w.sinks
    ) == (sorted((source(f).target, f.label, picture.stages[f.to].target) for f in picture.data))
    for a, b in combinations([wire for wire in placed.wires if wire.sinks], 2):
        assert a.x != b.x or max(a.sinks) < b.source or max(b.sinks) < a.source


@pytest.mark.parametrize("size", [0, 1, 40, 800])
def test_every_part_is_drawn_once_with_its_findings(size):
    picture = sample(size)
    drawn = groups(draw(picture))
    by_target = {int(group.get("data-target")): group for group in drawn}
    assert len(drawn) == len(by_target) == len(parts(picture))
    for part in parts(picture):
        group = by_target[part.target]
        classes = group.get("class").split()
        assert group.get("tabindex") == "0"
        assert ("stage" in classes) == isinstance(part, Stage)
        assert ("optional" in classes) != getattr(part, "required", True)
        for severity, number in (("error", part.errors), ("warning", part.warnings)):
            assert (f"has-{severity}s" in classes) == bool(number)
            assert any(t.startswith(f"{number} {severity}") for t in shown(group)) == bool(number)


@pytest.mark.parametrize(
    ("event", "stages", "anchors"),
    [
        ("run.ready", None, ["Start"]),
        ("run.started", None, ["Start"]),
        ("run.finalizing", None, ["End"]),
        ("run.cancelled", None, ["End"]),
        ("stage.failed", None, ["Every stage"]),
        ("stage.started", [2, 0, 2], ["a", "c"]),
        ("stage.started", [], ["Not attached"]),
        ("checkpoint.resolved", None, ["first", "second"]),
        ("stage.exploded", None, ["Not attached"]),
    ],
)
def test_a_handler_is_attached_at_its_event(event, stages, anchors):
    picture = Picture(
        flow="f",
        stages=[Stage(target=0, id=name) for name in "abc"],
        checkpoints=[
            Checkpoint(target=0, type="second", reason="", required=True, before=1),
            Checkpoint(target=0, type="first", reason="", required=True, after=0),
        ],
        handlers=[Handler(target=0, id="h", event=event, required=True, stages=stages)],
    )
    placed = layout.lay_out(picture)
    order = ["Start", "a", "first", "second", "b", "c", "End"]
    assert [card.title for card in placed.sequence] == order
    assert [card.title for card in placed.cards if card.handlers] == anchors
    chart = mermaid.render(picture)
    boxed = re.findall(r'subgraph \w+\["(.*)"\]\s+handler1', chart)
    assert boxed == anchors or chart.count("--- handler1") == len(anchors)


@pytest.mark.parametrize(
    ("readiness", "word"), [("True", "ready"), ("False", "not ready"), ("Unknown", "unknown")]
)
def test_a_run_shows_bindings_and_readiness_in_words(readiness, word):
    stage = Stage(target=0, id="s", provider="Skill/a", fallback="Adapter/b", readiness=readiness)
    picture = Picture(flow="f", run="r", stages=[stage])
    assert {"Skill/a", "fallback Adapter/b", word} <= set(shown(draw(picture)))
    assert re.search(f'Skill/a<br>fallback Adapter/b<br>\\S+ {word}"', mermaid.render(picture))


def test_a_long_label_is_cut_but_whole_in_its_tooltip():
    name = "很长的名字" * 40
    [group] = groups(draw(Picture(flow="f", stages=[Stage(target=0, id=name)])))
    assert group.find(f"{SVG}title").text == name
    assert re.fullmatch("[很长的名字]+…", shown(group)[-1])


def test_prose_breaks_between_words_and_never_before_punctuation():
    assert measure.wrap("one two three four five", 10, 62, 2) == ["one two", "three fou…"]
    assert measure.wrap("请核对术语，然后发布", 10, 62, 3) == ["请核对术", "语，然后发", "布"]


def test_data_that_is_dangling_or_runs_backwards_is_still_drawn():
    stages = [Stage(target=0, id="a", outputs=["unused"]), Stage(target=1, id="b")]
    data = [DataFlow(to=0, label="late", from_stage=1), DataFlow(to=1, label="orphan")]
    labels = shown(draw(Picture(flow="f", stages=stages, data=data)))
    assert [labels.count(name) for name in ("unused", "late", "orphan")] == [1, 2, 1]


def test_the_one_style_sheet_is_scoped_to_the_root():
    root = draw(sample(2))
    [style] = root.iter(f"{SVG}style")
    assert root.get("class") == "huoban-graph"
    assert not re.search(r"url\(|@import", style.text)
    for rule in re.findall(r"([^{}]+)\{", style.text):
        for selector in rule.split(","):
            assert re.match(r"\s*(\.huoban-graph(?![\w-])|@media)", selector)


@examples
@given(st.lists(texts, min_size=1, max_size=6), st.integers(0, 3))
def test_any_text_gives_well_formed_inert_svg(words, size):
    picture = sample(size, words)
    root = draw(picture)
    tags = {"svg", "style", "g", "title", "text", "rect", "path", "circle"}
    for element in root.iter():
        assert element.tag.removeprefix(SVG) in tags
        assert not [name for name in element.attrib if re.match("style|on|.*href", name)]
    titles = {int(g.get("data-target")): g.findtext(f"{SVG}title") for g in groups(root)}
    for work in picture.stages + picture.handlers:
        for text in (work.id, work.capability, work.role, work.provider, work.fallback):
            assert outline.one_line(text) in titles[work.target]


@examples
@given(st.lists(texts, min_size=1, max_size=6), st.integers(0, 3))
def test_any_text_stays_text_in_mermaid(words, size):
    picture, plain = sample(size, words), sample(size, ["a"] * len(words))
    chart = mermaid.render(picture)
    chart.encode()

    def skeleton(chart):
        return re.sub(r'\|"[^"\n]*"\||"[^"\n]*"', "", chart)

    assert skeleton(chart) == skeleton(mermaid.render(plain))
    for label in re.findall('"([^"]*)"', chart):
        bare = re.sub(r"#\d+;|</?b>|<br>", "\0", label)
        assert not re.search(r"[<>&#%`*_$:\\]|direction\s", bare)
        assert not re.search(r"#58;fa-|#36;#36;|#92;n|ﬂ°|¶ß", label)
    titles = re.findall(r'stage\d+\["<b>(.*?)</b>', chart)
    decoded = [re.sub(r"#(\d+);", lambda match: chr(int(match[1])), title) for title in titles]
    for title, stage in zip(decoded, picture.stages, strict=True):
        assert title.replace("\u2060", "") == outline.one_line(stage.id).replace("\u2060", "")


@pytest.mark.parametrize("size", [0, 1, 40])
def test_mermaid_declares_every_part_and_all_that_it_links(size):
    picture = sample(size)
    chart = mermaid.render(picture)
    declared = re.findall(r'^ +(?:subgraph )?(\w+)[\[({/]+"', chart, re.MULTILINE)
    assert len(declared) == len(set(declared))
    assert sum(not name.startswith(("terminal", "heading")) for name in declared) == len(
        parts(picture)
    )
    links = re.findall(r"^ +(\w+) [-=].* (\w+)$", chart, re.MULTILINE)
    assert links
    assert {name for link in links for name in link} <= set(declared)


def test_fixed_words_are_translated_when_drawn(monkeypatch):
    monkeypatch.setattr(outline, "_", lambda message: f"〈{message}〉")
    picture = Picture(flow="f")
    assert shown(draw(picture)) == ["〈Flow f〉", "〈Start〉", "〈End〉"]
    assert "〈End〉" in mermaid.render(picture)
