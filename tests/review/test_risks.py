"""The verdicts and their sentences, on one small project whose every part is in play."""

import contextlib
import copy
import json
import random
import re
from pathlib import Path

import pytest

from tests.commands import data, edit, read, run, write
from tests.review.history import (
    changes,
    commit,
    git,
    needs_git,
    risks,
    shared_repository,
    start,
    write_marked,
)
from tests.styles import as_json, styled

pytestmark = needs_git

BAKERY = """
@Flow bake
spec:
  inputs: [{name: order, type: text, required: true}]
  profileRefs: [{name: kitchen}]
  policyRefs: [{name: house}]
  stages:
    - {id: mix, requires: {capability: a.dev/mix, role: mixer}}
    - {id: taste, requires: {capability: a.dev/taste, role: taster}}
    - {id: sell, requires: {capability: a.dev/sell, role: seller}}
  checkpoints: [{before: sell, type: humanApproval, required: true}]
  lifecycle:
    - {id: log, on: stage.succeeded, delivery: required, requires: {capability: a.dev/log, role: clerk}, timeoutSeconds: 5, retry: {maxAttempts: 2}}
---
@Run monday
spec:
  flowRef: {name: bake}
  mode: dryRun
  bindings:
    mixer: {skillRef: whisk}
    taster: {skillRef: spoon}
    seller: {adapterRef: till}
    clerk: {skillRef: spoon}
  inputBindings: {order: {type: text, value: two loaves}}
---
@Skill whisk
spec: {capabilities: [a.dev/mix], sideEffects: {declared: [readFile]}, adapterRef: {name: motor}}
---
@Skill spoon
spec: {capabilities: [a.dev/taste, a.dev/log], sideEffects: {declared: [readFile]}, checkpoint: {required: true}}
---
@Skill ladle
spec: {capabilities: [a.dev/taste, a.dev/log], sideEffects: {declared: [readFile, deleteFile]}, checkpoint: {required: true}}
---
@Skill fork
spec: {capabilities: [a.dev/taste], sideEffects: {declared: [readFile]}}
---
@Adapter motor
spec: {source: {type: skillMd, path: motor/SKILL.md}, capabilities: [a.dev/mix], sideEffects: {declared: [writeFile]}}
---
@Adapter turbine
spec: {source: {type: skillMd, path: motor/SKILL.md}, capabilities: [a.dev/mix], sideEffects: {declared: [writeFile]}}
---
@Adapter till
spec: {source: {type: mcpTool, url: "https://till.example.com/mcp", tool: sell}, capabilities: [a.dev/sell], sideEffects: {declared: [networkAccess, spendMoney]}, trustRef: {name: till-review}}
---
@Trust motor-review
spec: {subjectRef: {kind: Adapter, name: motor}, source: {type: local}, level: unknown, sandbox: {required: true, network: deny}}
---
@Trust till-review
spec: {subjectRef: {kind: Adapter, name: till}, source: {type: http}, level: reviewed, policyRefs: [{name: money}]}
---
@Profile kitchen
spec: {layers: [{name: style, content: Be brief.}], policyRefs: [{name: hygiene}]}
---
@Profile cellar
spec:
  layers: [{name: style, content: Be cool.}]
  requirements: [{id: key, type: credential, target: {env: CELLAR_KEY}, freshness: {maxAgeSeconds: 9}}]
---
@Policy house
spec:
  defaults: {unknownSideEffect: deny}
  rules:
    - {effect: deny, when: {sideEffects: [accessSecret, changePermission]}}
    - {effect: requireApproval, when: {sideEffects: [publishRemote]}}
    - {effect: allow, when: {capabilities: [a.dev/mix]}}
---
@Policy hygiene
spec: {rules: [{effect: deny, when: {sideEffects: [installDependency]}}]}
---
@Policy money
spec: {rules: [{effect: requireApproval, when: {sideEffects: [spendMoney]}}]}
---
@Policy spare
spec: {rules: [{effect: deny, when: {trustLevels: [unknown]}}]}
---
@Registry shelf
spec: {sources: [{type: local, path: motor}], trustPolicyRef: {name: spare}}
#- motor/SKILL.md
Turn the whisk.
#- huoban-lsp.toml
"""
GONE = object()


def requirement(type, **target):
    return [{"id": "more", "type": type, "target": target, "freshness": {"maxAgeSeconds": 9}}]


def new(kind, name, **spec):
    return {
        "apiVersion": "huoban.dev/v1alpha1",
        "kind": kind,
        "metadata": {"name": name},
        "spec": spec,
    }


def stage(id, work, role):
    return {"id": id, "requires": {"capability": f"a.dev/{work}", "role": role}}


MIX, TASTE, SELL = (
    stage("mix", "mix", "mixer"),
    stage("taste", "taste", "taster"),
    stage("sell", "sell", "seller"),
)
TURBINE = {"kind": "Adapter", "name": "turbine"}
TUESDAY = {"flowRef": {"name": "bake"}, "bindings": {"taster": {"skillRef": "spoon"}}}

# The subject and some words of the risk, then the edits: an object's name and a path in its spec.
WIDENINGS = [
    ("Adapter/till", "`sendMessage`", {"till.sideEffects.declared.2": "sendMessage"}),
    ("Adapter/motor", "`deleteFile`", {"motor.sideEffects.declared.1": "deleteFile"}),
    ("Skill/fork", "`deleteFile`", {"fork.sideEffects.declared.1": "deleteFile"}),
    ("Skill/spoon", "credential `OVEN_KEY`", {"spoon.requirements": requirement("credential", env="OVEN_KEY")}),
    ("Skill/spoon", "`https://x.example.com`", {"spoon.requirements": requirement("mcpServer", serverUrl="https://x.example.com")}),
    ("Skill/spoon", "program `curl`", {"spoon.requirements": requirement("executable", name="curl")}),
    ("Skill/spoon", "`out (write)`", {"spoon.requirements": requirement("localPath", path="out", access=["read", "write"])}),
    ("Profile/kitchen", "endpoint", {"kitchen.requirements": requirement("contextSource", url="https://x.example.com")}),
    ("Skill/spoon", "checkpoint", {"spoon.checkpoint": GONE}),
    ("Run/monday", "`deleteFile` through `Skill/ladle`", {"monday.bindings.taster.skillRef": "ladle"}),
    ("Run/monday", "`deleteFile` through `Skill/ladle`", {"monday.bindings.clerk.fallback": {"skillRef": "ladle"}}),
    ("Run/monday", "`CELLAR_KEY` through `Profile/cellar`", {"monday.profileRefs": [{"name": "cellar"}]}),
    ("Run/monday", "now executes", {"monday.mode": "execute"}),
    ("Run/monday", "now executes", {"monday.mode": GONE}),
    ("Run/monday", "`https://x.example.com`", {"monday.inputBindings.order": {"type": "content", "contentRef": {"type": "url", "url": "https://x.example.com/a"}}}),
    ("Run/tuesday", "executes", {"tuesday": new("Run", "tuesday", **TUESDAY)}),
    ("Run/monday", "`Policy/house`", {"quick": new("Flow", "quick", stages=[MIX]), "monday.flowRef.name": "quick"}),
    ("Flow/bake", "`deleteFile` through `Skill/ladle`", {"bake.stages.3": {"id": "clear", "uses": "ladle"}}),
    ("Trust/till-review", "`reviewed` to `trusted`", {"till-review.level": "trusted"}),
    ("Trust/motor-review", "`sandbox.required` from `true` to `false`", {"motor-review.sandbox.required": False}),
    ("Trust/motor-review", "`deny` to `restricted`", {"motor-review.sandbox.network": "restricted"}),
    ("Trust/motor-review", "`deny` to none", {"motor-review.sandbox.network": GONE}),
    ("Trust/motor-review", "no longer required", {"motor-review": GONE}),
    ("Trust/vouch", "level `trusted`", {"vouch": new("Trust", "vouch", subjectRef=TURBINE, source={"type": "local"}, level="trusted")}),
    ("Trust/till-review", "`Policy/money`", {"till-review.policyRefs": GONE}),
    ("Profile/kitchen", "`Policy/hygiene`", {"kitchen.policyRefs": []}),
    ("Flow/bake", "`Policy/hygiene`", {"bake.profileRefs": GONE}),
    ("Flow/bake", "`Policy/house`", {"bake.policyRefs": GONE}),
    ("Registry/shelf", "`Policy/spare`", {"shelf.trustPolicyRef": GONE}),
    ("Registry/shelf", "endpoint", {"shelf.sources.1": {"type": "git", "url": "https://x.example.com/skills"}}),
    ("Policy/hygiene", "gone", {"hygiene": GONE}),
    ("Policy/money", "gone", {"money": GONE, "till-review.policyRefs": GONE}),
    ("Policy/spare", "`deny` no longer covers `unknown`", {"spare.rules.0.effect": "requireApproval"}),
    ("Policy/house", "no longer covers `accessSecret`, `changePermission`", {"house.rules.0": GONE}),
    ("Policy/house", "`allow` now covers `publishRemote`", {"house.rules.1.effect": "allow"}),
    ("Policy/house", "no longer covers `changePermission`", {"house.rules.0.when.sideEffects": ["accessSecret"]}),
    ("Policy/house", "`deny` no longer covers", {"house.rules.0.when.trustLevels": ["unknown"]}),
    ("Policy/house", "`deny` no longer covers", {"house.rules.0.when.capabilities": []}),
    ("Policy/house", "`allow` now covers `a.dev/sell`", {"house.rules.2.when.capabilities.1": "a.dev/sell"}),
    ("Policy/house", "`deny` to `requireApproval`", {"house.defaults.unknownSideEffect": "requireApproval"}),
    ("Policy/house", "`deny` to none", {"house.defaults": GONE}),
    ("Run/monday", "`allow` on `accessSecret`", {"lax": new("Policy", "lax", rules=[{"effect": "allow", "when": {"sideEffects": ["accessSecret"]}}]), "monday.policyRefs": [{"name": "lax"}]}),
    ("Flow/bake", "`checkpoints[sell]`, which was required", {"bake.checkpoints": GONE}),
    ("Flow/bake", "`checkpoints[sell].required` from `true` to `false`", {"bake.checkpoints.0.required": False}),
    ("Flow/bake", "`spendMoney` can now happen ahead of the required checkpoint after `sell`", {"bake.checkpoints.0.before": GONE, "bake.checkpoints.0.after": "sell"}),
    ("Flow/bake", "`spendMoney` can now happen ahead of the required checkpoint before `sell`", {"bake.stages": [stage("early", "sell", "seller"), MIX, TASTE, SELL]}),
    ("Flow/bake", "`lifecycle[log]`, which was required", {"bake.lifecycle": GONE}),
    ("Flow/bake", "from `required` to `bestEffort`", {"bake.lifecycle.0.delivery": "bestEffort"}),
]  # fmt: skip

# No sentence says how these widen anything, and they are not on the list of harmless changes.
TO_REVIEW = [
    {"kiosk": new("Skill", "kiosk", capabilities=["a.dev/sell"], sideEffects={"declared": ["spendMoney"]}), "monday.bindings.seller.fallback": {"skillRef": "kiosk"}},
    {"tuesday": new("Run", "tuesday", flowRef={"name": "bake"}, mode="dryRun", bindings={"taster": {"skillRef": "ladle"}})},
    {"doubt": new("Trust", "doubt", subjectRef=TURBINE, source={"type": "local"}, level="unknown")},
    {"bake.checkpoints.0.type": "timer"},
    {"bake.lifecycle.0.match": {"stages": ["mix"]}},
    {"fork.adapterRef": {"name": "motor"}},
    {"whisk.adapterRef.name": "turbine"},
    {"monday.bindings.taster.skillRef": "fork"},
    {"monday.bindings.mixer.fallback": {"adapterRef": "turbine"}},
    {"monday.bindings.mixer.fallback": {"skillRef": "elsewhere"}},
    {"bake.checkpoints.0.before": GONE, "bake.checkpoints.0.after": "taste"},
    {"bake.lifecycle.0.timeoutSeconds": 50},
    {"whisk.sideEffects.declared.1": "writeFile"},
    {"kitchen.layers.0.content": "Be kind."},
    {"tuesday": new("Run", "tuesday", mode="dryRun", **TUESDAY)},
    {"knife": new("Skill", "knife", capabilities=["a.dev/mix"], sideEffects={"declared": []})},
]  # fmt: skip

# These are harmless one way. Undoing any of them is not.
TIGHTENINGS = [
    {"monday.mode": "explain"},
    {"house.rules.1.effect": "deny"},
    {"house.rules.2": GONE},
    {"house.rules.0.when.sideEffects.2": "deleteFile"},
    {"hygiene.defaults": {"unknownSideEffect": "requireApproval"}},
    {"monday.policyRefs": [{"name": "spare"}]},
    {"till-review.level": "unknown"},
    {"till-review.sandbox": {"required": True, "network": "restricted"}},
    {"bake.checkpoints.1": {"after": "mix", "type": "humanApproval", "required": True}},
    {"fork.checkpoint": {"required": True, "reason": "Taste it first."}},
    {"ladle.sideEffects.declared": ["readFile"]},
    {"fork": GONE},
    {"monday": GONE, "bake": GONE},
]  # fmt: skip

# These are harmless either way.
NEUTRAL = [
    {"bake.stages.2.id": "vend", "bake.checkpoints.0.before": "vend"},
    {"bake.stages.0.requires.role": "stirrer", "monday.bindings.mixer": GONE, "monday.bindings.stirrer": {"skillRef": "whisk"}},
    {"bake.lifecycle.0.id": "record"},
    {"bake.checkpoints.0.reason": "Count the loaves."},
    {"monday.policyRefs": [{"name": "house"}]},
    {"house.rules.0.when.sideEffects": ["accessSecret"], "house.rules.3": {"effect": "deny", "when": {"sideEffects": ["changePermission"]}}},
    {"monday.inputBindings.order.value": "three loaves"},
    {"knife": new("Skill", "knife", capabilities=["a.dev/cut"], sideEffects={"declared": ["deleteFile"]})},
]  # fmt: skip


@pytest.fixture(scope="module")
def committed(tmp_path_factory):
    top = tmp_path_factory.mktemp("bakery").resolve()
    with contextlib.chdir(top):
        write_marked(BAKERY), start(), git("tag", "start")
        return top, data("main.yaml")


@pytest.fixture
def bakery(committed, monkeypatch):
    """The objects. Do not change them: `edited` makes a copy."""
    top, objects = committed
    monkeypatch.chdir(top)
    with shared_repository(top, monkeypatch):
        yield objects


def edited(objects, edits):
    by_name = {entry["metadata"]["name"]: entry for entry in copy.deepcopy(objects)}
    for path, value in edits.items():
        name, *keys = path.split(".")
        steps = [name, "spec", *(int(k) if k.isdigit() else k for k in keys)] if keys else [name]
        holder = by_name
        for step in steps[:-1]:
            holder = holder[step]
        if value is GONE:
            del holder[steps[-1]]
        elif steps[-1] == len(holder):
            holder.append(value)
        else:
            holder[steps[-1]] = value
    return list(by_name.values())


def shuffled(value, rng):
    if isinstance(value, dict):
        return {key: shuffled(value[key], rng) for key in rng.sample(list(value), len(value))}
    return [shuffled(item, rng) for item in value] if isinstance(value, list) else value


def clear():
    for path in [*Path().glob("*.yaml"), *Path().glob("*.json")]:
        path.unlink()


def scatter(objects, rng):
    """Write the objects anew: other files, other styles, other orders of keys."""
    clear()
    pending = [shuffled(entry, rng) for entry in rng.sample(objects, len(objects))]
    while pending:
        name, count = f"part-{rng.getrandbits(30)}", rng.randint(0, 4)
        if count:
            write(f"{name}.yaml", styled(pending[:count], rng, aliases=True))
        else:
            write(f"{name}.json", as_json(pending[0], rng))
        del pending[: count or 1]


def save(objects):
    """For the tests that are not about style: a file each, so that few are parsed again."""
    clear()
    for entry in objects:
        write(f"{entry['metadata']['name']}.json", json.dumps(entry))


def test_restyling_is_no_change(bakery):
    for seed in range(10):
        scatter(bakery, random.Random(seed))
        assert changes() == [], seed
        if seed % 5 == 0:
            commit()


@pytest.mark.parametrize(("subject", "words", "edits"), WIDENINGS)
def test_a_widening_is_said_in_words(bakery, subject, words, edits):
    save(edited(bakery, edits))
    found = [f"{c['subject']}: {c['message']}" for c in changes() if c["verdict"] == "widens"]
    assert any(risk.startswith(f"{subject}: ") and words in risk for risk in found), found


def test_what_is_not_listed_as_harmless_needs_review(bakery):
    for edits in TO_REVIEW:
        save(edited(bakery, edits))
        result = run("diff", "--error-on-risk", "--output-format", "json")
        assert (result.status, {c["verdict"] for c in result.json}) == (1, {"review"}), edits


@pytest.mark.parametrize("edits", TIGHTENINGS + NEUTRAL)
def test_a_harmless_change_and_its_reverse(bakery, edits):
    save(edited(bakery, edits))
    assert {c["verdict"] for c in changes()} == {"harmless"}
    commit()
    save(bakery)
    assert bool(risks()) == (edits in TIGHTENINGS)


def test_no_tightening_hides_a_widening(bakery):
    rng = random.Random(16)
    for subject, _words, wider in rng.sample(WIDENINGS, 15):
        touched = {path.partition(".")[0] for path in wider}
        narrower = rng.choice(
            [e for e in TIGHTENINGS[:-2] if touched.isdisjoint(p.partition(".")[0] for p in e)]
        )
        scatter(edited(bakery, narrower | wider), rng)
        assert any(risk.startswith(f"{subject}: ") for risk in risks()), (wider, narrower)


@pytest.mark.parametrize(
    "name", ["bake", "monday", "whisk", "motor", "till", "till-review", "kitchen", "house", "money"]
)
def test_a_rename_is_no_risk(bakery, name):
    write("main.yaml", read("main.yaml").replace("mode: dryRun", "mode: execute"))
    commit()
    text = read("main.yaml")
    for key in "name", "skillRef", "adapterRef":
        text = text.replace(f"{key}: {name}}}", f"{key}: other}}")
    write("main.yaml", text)
    assert risks() == []
    assert [c["message"] for c in changes() if c["change"] == "renamed"] == [
        f"Renamed from `{name}`."
    ]


def test_defaults_and_the_order_of_sets_are_no_change(bakery):
    edits = {
        "till.sideEffects.declared": ["spendMoney", "networkAccess"],
        "fork.requirements": [],
        "bake.policyRefs.0.kind": "Policy",
    }
    objects = edited(bakery, edits)
    objects[0]["metadata"]["generation"] = 1
    save(objects)
    assert changes() == []


def test_a_change_names_its_object_its_place_and_its_runs(bakery):
    write(
        "main.yaml",
        read("main.yaml").replace("declared: [writeFile]", "declared: [spendMoney]", 1),
    )
    line = next(
        n for n, text in enumerate(read("main.yaml").split("\n"), 1) if "[spendMoney]}}" in text
    )
    gain = "Gains the side effect `spendMoney`. `spendMoney` can now happen ahead of the required checkpoint before `sell`."
    common = {
        "subject": "Adapter/motor",
        "change": "changed",
        "path": "main.yaml",
        "line": line,
        "affects": ["Run/monday"],
    }
    assert changes() == [
        {
            **common,
            "verdict": "widens",
            "risk": True,
            "message": gain,
        },
        {
            **common,
            "verdict": "harmless",
            "risk": False,
            "message": "Removes `writeFile` from `sideEffects.declared`.",
        },
    ]
    assert (run("diff").status, run("diff", "--error-on-risk").status) == (0, 1)


def test_a_message_never_goes_from_some_values_to_the_same(bakery):
    effects = ["accessSecret", "changePermission", "deleteFile", "modifyGitIndex", "sendMessage"]
    save(edited(bakery, {"house.rules.0.when.sideEffects": effects})), commit()
    save(edited(bakery, {"house.rules.0.when.sideEffects": [*effects, "executeCommand"]}))
    assert [c["message"] for c in changes()] == ["Changes `rules`."]


def test_a_new_generation_of_a_stricter_policy_is_no_risk(bakery):
    pinned = edited(bakery, {"bake.policyRefs.0.generation": 1})
    save(pinned)
    commit()
    stricter = edited(pinned, {"house.rules.1.effect": "deny"})
    next(o for o in stricter if o["metadata"]["name"] == "house")["metadata"]["generation"] = 2
    save(stricter)
    assert changes() and risks() == []
    assert run("diff", "--error-on-risk").status == 0


def test_a_finished_run_is_affected_by_nothing_until_it_is_revived(bakery):
    executing = edited(bakery, {"monday.mode": "execute"})
    finished = copy.deepcopy(executing)
    finished[1]["status"] = {"phase": "Completed"}
    save(finished)
    commit()
    save(edited(finished, {"till-review.level": "trusted"}))
    assert [c["affects"] for c in changes()] == [[]]
    save(executing)
    assert [risk.split(".")[0] for risk in risks()] == ["Run/monday: This Run now executes"]


@pytest.mark.parametrize("format", ["text", "markdown", "json", "github"])
def test_no_secret_is_shown(bakery, format):
    url = "https://ada:hunter2@till.example.com/mcp/Xy9hunter2?key=hunter2#hunter2"
    edits = {
        "till.source.url": url,
        "till.mapping": {"inputs": {"auth": "hunter2", "name": "mapped", "url": "mapped"}},
        "till-review.source.url": url,
        "spoon.requirements": requirement(
            "mcpResource", serverUrl=url, uri="db://ada:hunter2@host/x"
        ),
        "monday.inputBindings.order.value": "hunter2",
        "monday.inputBindings.more": {"type": "object", "value": {"hunter2": {"name": "hunter2"}}},
        "monday.inputBindings.page": {"type": "content", "contentRef": {"type": "url", "url": url}},
        "monday.mode": "execute",
    }
    for objects in edited(bakery, edits), bakery:
        save(objects)
        shown = run("diff", "--output-format", format).out
        assert "till.example.com" in shown and "hunter2" not in shown and "mapped" not in shown
        shown = run(
            "explain", "Run/monday", "--output-format", format.replace("github", "text")
        ).out
        assert "till.example.com" in shown and "hunter2" not in shown
        commit()


def test_an_inline_value_is_not_shown_whatever_it_was_before(bakery):
    for value in "required", "hunter2":
        commit()
        edits = {"monday.mode": "execute", "monday.inputBindings.order.value": value}
        save(edited(bakery, edits))
    assert risks() == ["Run/monday: Changes `inputBindings.order.value`."]


def test_users_text_stays_text(bakery):
    hostile = "a|b <img src=x> [x](y) \x1b[31m\n# `"
    save(edited(bakery, {"bake.stages.3": {"id": hostile, "uses": "ladle"}}))
    assert "\x1b" not in run("diff").out + run("explain", "Flow/bake").out
    rows = [
        row for row in run("diff", "--output-format", "markdown").out.split("\n") if "img" in row
    ]
    assert rows and all(
        row.replace("\\|", "").count("|") == 5 and " <img" not in row for row in rows
    )


def test_a_skill_that_sheds_its_adapter_escapes_its_rules(bakery):
    save(edited(bakery, {"fork.adapterRef": {"name": "till"}}))
    commit()
    save(bakery)
    [risk] = risks()
    assert "`spendMoney`, in `Policy/money`, no longer matches `Skill/fork`" in risk


def test_github_gets_an_annotation_for_each_change_that_fails_the_gate(bakery):
    edit("main.yaml", "[networkAccess, spendMoney]", "[spendMoney, sendMessage]")
    edit("main.yaml", "Be brief.", "Be long.")
    lines = run("diff", "--output-format", "github").out.splitlines()
    assert [re.sub(r"line=\d+", "line=N", line) for line in lines] == [
        "::error title=huoban-lsp (widens)%3A Adapter/till,file=main.yaml,line=N::Gains the side effect `sendMessage`. Affects Run/monday",
        "::warning title=huoban-lsp (review)%3A Profile/kitchen,file=main.yaml,line=N::Changes `layers[style].content`. Affects Run/monday",
    ]  # fmt: skip
