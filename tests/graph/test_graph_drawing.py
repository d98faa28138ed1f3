"""The SVG and Mermaid drawings of a picture: complete, legible, and safe with any text."""

import json
import random
import re
from itertools import combinations
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from wcwidth import wcswidth

from huoban_lsp.graph import build, layout, measure, mermaid, svg
from huoban_lsp.graph.picture import DataFlow, one_line
from tests.harness import Memory, head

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


def picture_of(bindings=None, **spec):
    """Of a Flow or, with `bindings`, of a finished Run of it, which needs no Preflight."""
    files = {"f.yaml": head("Flow", "f") + f"spec: {json.dumps(spec)}\n"}
    if bindings is not None:
        run = json.dumps({"flowRef": {"name": "f"}, "bindings": bindings})
        files["r.yaml"] = head("Run", "r") + f"spec: {run}\nstatus: {{phase: Completed}}\n"
    memory = Memory(files)
    return build.build(memory.checker, memory.document(max(files)))[0]


def sample(size, words=WORDS, seed=0):
    """A Run of `size` stages, with long-range data and every kind of checkpoint and handler."""
    rng, bindings = random.Random(seed), {}

    def word():
        return rng.choice(words)

    def work():
        number = len(bindings)
        role = f"{word()}-{number}"
        bindings[role] = {"skillRef": word(), "fallback": {"adapterRef": word()}}
        return {"id": f"{word()}-{number}", "requires": {"capability": word(), "role": role}}

    def some(most):
        return rng.sample(stages, rng.randint(0, min(size, most)))

    inputs = [{"name": f"{word()}-{r}", "type": word(), "required": r} for r in (True, False)]
    stages, checkpoints, handlers = [], [], []
    for to in range(size):
        makers = rng.sample(stages, min(to, 2))
        sources = [{"stage": s["id"], "output": s["outputs"][0]["name"]} for s in makers]
        reads = [{"from": {"stageOutput": source}} for source in sources]
        stages.append(work() | {"inputs": reads, "outputs": [{"name": word()}]})
    for entry in inputs:
        for stage in some(4):
            stage["inputs"].append({"from": {"flowInput": entry["name"]}})
    for required in (True, False) * 3:
        where = zip(rng.sample(["after", "before"], 2), some(2), strict=False)
        checkpoint = {"type": word(), "reason": word(), "required": required}
        checkpoints.append(checkpoint | {side: stage["id"] for side, stage in where})
    for event in EVENTS:
        match = {"match": {"stages": ["gone", *(stage["id"] for stage in some(5))]}}
        for selection in ({}, match) if event.startswith("stage.") else ({},):
            delivery = rng.choice(["required", "bestEffort"])
            handlers.append(work() | {"on": event, "delivery": delivery} | selection)

    lists = {"inputs": inputs, "stages": stages, "checkpoints": checkpoints, "lifecycle": handlers}
    picture = picture_of(bindings, **lists)
    assert len(parts(picture)) == sum(map(len, lists.values()))
    assert len(picture.data) == sum(len(stage["inputs"]) for stage in stages)
    optional = [e for e in inputs + checkpoints if not e["required"]]
    optional += (handler for handler in handlers if handler["delivery"] != "required")
    assert sum(part.optional for part in parts(picture)) == len(optional)
    picture.title, picture.subtitle, picture.readiness = word(), word(), "False"
    for part in parts(picture):
        part.errors, part.warnings = rng.choices([0, 1, 12], [10, 1, 1], k=2)
        if part.kind in ("stage", "handler"):
            part.readiness = rng.choice(["True", "False", "Unknown"])
    return picture


def parts(picture):
    placed = [*picture.inputs, *picture.steps, *picture.unplaced]
    anchors = [*placed, picture.start, picture.end, picture.every_stage, picture.unattached]
    return [*placed, *dict.fromkeys(handler for box in anchors for handler in box.handlers)]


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
    name, capability = "check-every-single-fact", "example.com/a-long-capability"
    requires = {"capability": capability, "role": "checker"}
    picture = picture_of(stages=[{"id": name, "requires": requires}])
    picture.stages[0].readiness = "False"
    [group] = groups(draw(picture, layout.NARROWEST))
    assert {name, capability, "role checker", "not ready"} <= set(shown(group))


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
        return next(card.node.target for card in placed.cards if card.y < y < card.bottom)

    assert sorted(
        (part_at(w.source), w.name, part_at(y)) for w in placed.wires for y in w.sinks
    ) == (sorted((f.source.target, f.label, f.to.target) for f in picture.data))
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
        assert ("stage" in classes) == (part in picture.stages)
        assert ("optional" in classes) == part.optional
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
        ("stage.started", ["c", "a", "c"], ["a", "c"]),
        ("stage.started", ["gone"], ["Not attached"]),
        ("checkpoint.resolved", None, ["first", "second"]),
        ("stage.exploded", None, ["Not attached"]),
    ],
)
def test_a_handler_is_attached_at_its_event(event, stages, anchors):
    picture = picture_of(
        stages=[{"id": name} for name in "abc"],
        checkpoints=[{"type": "second", "before": "b"}, {"type": "first", "after": "a"}],
        lifecycle=[
            {"id": "h", "on": event, "delivery": "required"}
            | ({"match": {"stages": stages}} if stages else {})
        ],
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
    bindings = {"r": {"skillRef": "a", "fallback": {"adapterRef": "b"}}}
    picture = picture_of(bindings, stages=[{"id": "s", "requires": {"role": "r"}}])
    picture.stages[0].readiness, picture.stages[0].errors = readiness, 0
    assert {"Skill/a", "fallback Adapter/b", word} <= set(shown(draw(picture)))
    assert re.search(f'Skill/a<br>fallback Adapter/b<br>\\S+ {word}"', mermaid.render(picture))


def test_a_long_label_is_cut_but_whole_in_its_tooltip():
    name = "很长的名字" * 40
    picture = picture_of(stages=[{"id": name}])
    picture.stages[0].errors = 0
    [group] = groups(draw(picture))
    assert group.find(f"{SVG}title").text == name
    assert re.fullmatch("[很长的名字]+…", shown(group)[-1])


def test_prose_breaks_between_words_and_never_before_punctuation():
    assert measure.wrap("one two three four five", 10, 62, 2) == ["one two", "three fou…"]
    assert measure.wrap("请核对术语，然后发布", 10, 62, 3) == ["请核对术", "语，然后发", "布"]


def test_data_that_is_dangling_or_runs_backwards_is_still_drawn():
    picture = picture_of(stages=[{"id": "a", "outputs": [{"name": "unused"}]}, {"id": "b"}])
    a, b = picture.stages
    picture.data = [DataFlow(b, a, "late"), DataFlow(None, b, "orphan")]
    labels = shown(draw(picture))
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
    for part in parts(picture):
        for text in (part.title, *(line for _tone, line in part.lines)):
            assert one_line(text) in titles[part.target]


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
        assert title.replace("\u2060", "") == one_line(stage.title).replace("\u2060", "")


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
    monkeypatch.setattr(build, "_", lambda message: f"〈{message}〉")
    picture = picture_of()
    assert shown(draw(picture)) == ["〈Flow f〉", "〈Start〉", "〈End〉"]
    assert "〈End〉" in mermaid.render(picture)
