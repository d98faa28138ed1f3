"""The plan of a Flow or a Run: its order, its providers and its data."""

import json
import random

import pytest

from huoban_lsp.graph.build import build
from huoban_lsp.project.views import Need
from huoban_lsp.protocol.events import EVENTS, Ending
from huoban_lsp.protocol.plan import Plan
from huoban_lsp.protocol.steps import Firing, Pause
from tests.harness import FLOW, RUN, Memory, head, newsroom


def plan_of(memory, name):
    return Plan(memory.project, memory.document(name))


def flow(**spec):
    return Memory({"f.yaml": head("Flow", "f") + f"spec: {json.dumps(spec)}\n"})


def random_flow(seed):
    """It may name stages and events that do not exist."""
    rng = random.Random(seed)
    ids = [f"s{number}" for number in range(rng.randrange(5))]
    named = [*ids, "gone"]
    events = [*EVENTS, "stage.unheard", "unheard"]
    handlers = [{"id": f"h{number}", "on": rng.choice(events)} for number in range(8)]
    for handler in handlers:
        if rng.random() < 0.5:
            handler["match"] = {"stages": rng.sample(named, rng.randint(1, len(named)))}
    checkpoints = [
        {"type": f"c{number}"}
        | {side: rng.choice(named) for side in ("before", "after") if rng.random() < 0.5}
        for number in range(rng.randrange(4))
    ]
    return flow(stages=[{"id": id} for id in ids], lifecycle=handlers, checkpoints=checkpoints)


def flat(moments):
    return [each for m in moments for each in (m.handlers if isinstance(m, Firing) else [m])]


@pytest.mark.parametrize("seed", range(60))
def test_no_step_is_left_out_and_the_picture_has_the_same_order(seed):
    memory = random_flow(seed)
    steps = plan_of(memory, "f.yaml").steps
    paths = [*map(steps.path_to, Ending), steps.unplaced, steps.checkpoint_firings]
    told = {moment.node for path in paths for moment in flat(path)}
    spec = memory.document("f.yaml").spec
    assert told == {*spec["stages"], *spec["lifecycle"], *spec["checkpoints"]}

    # The picture draws a checkpoint that has two places once, after its stage.
    after = {pause.node for pause in steps.pauses if pause.side == "after"}
    expected = [
        moment.id if isinstance(moment, Need) else moment.node["type"].text
        for moment in steps.path_to(Ending.SUCCESS)
        if isinstance(moment, Need)
        or (isinstance(moment, Pause) and (moment.side == "after" or moment.node not in after))
    ]
    drawn = build(memory.checker, memory.document("f.yaml"))[0]
    assert [vertex.title for vertex in drawn.steps] == expected


@pytest.mark.parametrize("seed", range(60))
def test_work_is_positioned_after_a_checkpoint_only_if_it_cannot_come_before(seed):
    steps = plan_of(random_flow(seed), "f.yaml").steps
    success = flat(steps.path_to(Ending.SUCCESS))
    at_any_time = flat([*steps.path_to(Ending.CANCELLATION), *steps.checkpoint_firings])
    for pause in steps.pauses:
        before = success[: success.index(pause)] if pause.stage else success
        for need in steps.stages + steps.handlers:
            waits = steps.position(need) > steps.position(pause)
            if (
                need in before
                or need in at_any_time
                or (need.is_handler and need.event not in EVENTS)
            ):
                assert not waits
            elif need in success:
                assert waits


def test_data_reaches_a_step_through_the_stages_between():
    def stage(id, source):
        return {"id": id, "inputs": [{"from": source}], "outputs": [{"name": "out"}]}

    stages = [
        stage("a", {"flowInput": "secret"}),
        stage("b", {"flowInput": "public"}),
        stage("c", {"stageOutput": {"stage": "a", "output": "out"}}),
    ]
    handlers = [
        {"id": "first", "on": "run.started"},
        {"id": "before-b", "on": "stage.started", "match": {"stages": ["b"]}},
        {"id": "last", "on": "run.failed"},
    ]
    steps = plan_of(flow(stages=stages, lifecycle=handlers), "f.yaml").steps
    needs = steps.stages + steps.handlers
    assert {need.id: sorted(map(str, steps.data_reaching([need]))) for need in needs} == {
        "a": ["secret"],
        "b": ["public"],
        "c": ["a.out", "secret"],
        "first": [],
        "before-b": ["a.out", "secret"],
        "last": ["a.out", "b.out", "c.out", "public", "secret"],
    }


def test_a_run_has_its_bound_providers_and_a_flow_has_all_that_could_be_bound():
    memory = newsroom()
    memory.write("copy.yaml", memory.files["skills/article-writer.yaml"])
    memory.edit("copy.yaml", "name: article-writer", "name: second-writer")
    found = {}
    for name in FLOW, RUN:
        plan = plan_of(memory, name)
        found[name] = [provider.name for provider in plan.providers_of(plan.steps.stage("draft"))]
    assert found == {FLOW: ["article-writer", "second-writer"], RUN: ["article-writer"]}


@pytest.mark.parametrize(
    "stages",
    [
        "stages: [&a {id: a}, *a, {id: b}]",
        "other: &a {id: a}\n  stages: [*a, {<<: *a, id: b}]",
        "other: &all [{id: a}, {id: b}]\n  stages: *all",
        "other: &id a\n  stages: [{id: *id}, {id: b}]",
    ],
)
def test_a_stage_that_is_written_with_an_alias_is_found_by_its_id(stages):
    text = head("Flow", "f") + f"spec:\n  {stages}\n  checkpoints: [{{after: a}}, {{before: b}}]\n"
    steps = plan_of(Memory({"f.yaml": text}), "f.yaml").steps
    assert [steps.numbers[pause.stage] for pause in steps.pauses] == [0, len(steps.stages) - 1]


def test_a_checkpoint_with_no_stage_is_not_placed_at_a_stage_with_an_empty_id():
    steps = plan_of(flow(stages=[{"id": ""}], checkpoints=[{"type": "a"}]), "f.yaml").steps
    assert [pause.stage for pause in steps.pauses] == [None]
