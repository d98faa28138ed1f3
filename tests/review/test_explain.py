"""`explain`: the inventory, one object, one capability, and the story of a Flow or a Run."""

import pytest

from huoban_lsp.ide.hover import hover
from tests.commands import edit, run, write
from tests.harness import RUN
from tests.harness import newsroom as in_memory
from tests.review.history import write_marked

HANDLER = "{{id: {}, on: {}, delivery: {}, requires: {{capability: a.dev/log, role: clerk}}, timeoutSeconds: 7, retry: {{maxAttempts: 3}}{}}}"
KILN = f"""
@Flow fire
spec:
  policyRefs: [{{name: rules}}]
  stages:
    - {{id: dry, requires: {{capability: a.dev/heat, role: oven}}}}
    - {{id: glaze, requires: {{capability: a.dev/heat, role: oven}}}}
  checkpoints:
    - {{before: glaze, type: humanApproval, required: true}}
    - {{type: audit, required: false}}
  lifecycle:
    - {HANDLER.format("zulu", "run.started", "required", "")}
    - {HANDLER.format("alpha", "run.started", "bestEffort", "")}
    - {HANDLER.format("warm", "stage.started", "bestEffort", ", match: {stages: [glaze]}")}
    - {HANDLER.format("ask", "checkpoint.requested", "bestEffort", "")}
    - {HANDLER.format("crack", "stage.failed", "required", ", match: {stages: [dry]}")}
    - {HANDLER.format("sweep", "run.finalizing", "required", "")}
    - {HANDLER.format("stop", "run.cancelled", "bestEffort", "")}
---
@Run batch
spec:
  flowRef: {{name: fire}}
  bindings:
    oven: {{skillRef: kiln, fallback: {{skillRef: lost}}}}
---
@Skill kiln
spec: {{capabilities: [a.dev/heat], sideEffects: {{declared: [readFile]}}, adapterRef: {{name: gas}}}}
---
@Adapter gas
spec: {{source: {{type: harness}}, capabilities: [a.dev/heat], sideEffects: {{declared: [spendMoney]}}}}
---
@Policy rules
spec: {{rules: [{{effect: deny, when: {{trustLevels: [unknown], sideEffects: [spendMoney]}}}}]}}
"""


@pytest.fixture
def kiln(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_marked(KILN)


def explained(*subject):
    result = run("explain", *subject, "--output-format", "json")
    assert result.status == 0, result.err
    return result.json


def steps(path):
    return [step.get("event") or step.get("id") or step["type"] for step in path]


def test_the_story_is_in_order_with_its_other_endings(kiln):
    [story] = explained("Run/batch")
    assert steps(story["success"]) == [
        "run.started",
        "dry",
        "humanApproval",
        "stage.started",
        "glaze",
        "run.finalizing",
    ]
    assert steps(story["success"][2]["events"]) == ["checkpoint.requested"]
    assert [(step["event"], step["stage"]) for step in story["failure"]] == [
        ("stage.failed", "dry"),
        ("run.finalizing", None),
    ]
    assert steps(story["cancellation"]) == ["run.finalizing", "run.cancelled"]
    assert steps(story["unplaced"]) == ["audit"]


def test_handlers_of_one_event_have_no_order_and_only_required_ones_hold_the_run(kiln):
    handlers = explained("Run/batch")[0]["success"][0]["handlers"]
    assert [(h["id"], h["longestHoldSeconds"]) for h in handlers] == [("alpha", None), ("zulu", 21)]
    text = run("explain", "Run/batch").out
    assert "On `run.started`, in no set order" in text and "for 21 s (7 s × 3)" in text


def test_a_stage_has_its_provider_with_all_that_comes_with_it(kiln):
    bound, fallback = explained("Run/batch")[0]["success"][1]["providers"]
    assert (bound["through"], bound["sideEffects"], bound["trustLevels"]) == (
        ["Adapter/gas"],
        ["readFile", "spendMoney"],
        ["unknown"],
    )
    assert bound["policyMatches"] == [
        {"policy": "Policy/rules", "effect": "deny", "values": ["unknown", "spendMoney"]}
    ]
    assert fallback == {"provider": "Skill/lost", "as": "fallback", "resolved": False}
    text = run("explain", "Run/batch").out
    assert "Provider: not bound" in text and "not a verdict" in text


def test_a_flow_has_the_providers_that_could_be_bound(kiln):
    providers = explained("Flow/fire")[0]["success"][1]["providers"]
    assert [(p["provider"], p["as"]) for p in providers] == [
        ("Adapter/gas", "candidate"),
        ("Skill/kiln", "candidate"),
    ]


def test_the_story_and_preflight_agree(newsroom):
    [story] = explained(RUN)
    needs = [
        need
        for path in ("success", "failure")
        for step in story[path]
        for need in step.get("handlers", [step])
    ]
    providers = [(need["role"], p) for need in needs for p in need.get("providers", ())]
    checked = run("preflight", RUN, "--output-format", "json").json
    assert {(role, p["provider"], e) for role, p in providers for e in p["sideEffects"]} == {
        (e["role"], e["provider"], e["effect"]) for e in checked["sideEffects"]
    }
    assert {(p["provider"], m["effect"]) for _role, p in providers for m in p["policyMatches"]} == {
        (m["provider"], m["effect"]) for m in checked["policyMatches"]
    }


def test_the_inventory_and_a_capability(kiln):
    [project] = explained()
    assert project["objects"] == {
        "Skill": ["kiln"],
        "Flow": ["fire"],
        "Run": ["batch"],
        "Policy": ["rules"],
        "Adapter": ["gas"],
    }
    assert project["flows"][0]["runs"] == [
        {"run": "Run/batch", "mode": "execute", "finished": False}
    ]
    [unprovided] = explained("a.dev/log")
    assert (unprovided["providers"], unprovided["neededBy"]) == ([], ["Flow/fire"])
    assert "Provided by: `Adapter/gas`, `Skill/kiln`" in run("explain", "a.dev/heat").out


def test_an_object_is_explained_by_its_hover(newsroom):
    memory = in_memory()
    text, _node = hover(
        memory.project, *memory.at("adapters/cms-publisher.yaml", "name: cms-publisher-re$0view")
    )
    assert (
        run("explain", "Trust/cms-publisher-review", "--output-format", "markdown").out
        == f"## {text}\n"
    )
    assert "subjectRef: `Adapter/cms-publisher`" in run("explain", "cms-publisher-review").out
    assert [entry["subject"] for entry in explained("trust/reviews.yaml")] == [
        "Trust/cms-publisher-review",
        "Trust/plain-translator-review",
        "Trust/chat-review",
    ]


def test_an_unknown_subject_gets_the_nearest(newsroom):
    result = run("explain", "Run/harbor-feature")
    assert result.status == 2 and "Did you mean `Run/harbour-feature`?" in result.err
    write("other.yaml", "kind: Pod\n")
    assert run("explain", "other.yaml").status == 2


@pytest.mark.parametrize("old", ["declared: [networkAccess, sendMessage]", "name: desk-chat"])
def test_what_cannot_be_read_does_not_pass_for_harmless(newsroom, old):
    edit("adapters/desk-chat.yaml", old, old.replace(": ", ": [", 1))
    result = run("explain", RUN)
    assert result.status == 2 and "adapters/desk-chat.yaml:" in result.err
    assert run("explain", "Run/typhoon-brief").status == 0


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("adapters/plain-translator.yaml", "path: adapters/plain-translator/SKILL.md", "path: other/SKILL.md"),
        ("adapters/cms-publisher.yaml", "body_en: english", "body_en: user.prompt"),
        ("skills/source-archiver.yaml", "path: inputs", "path: /home"),
        ("profiles/house-style.yaml", "path: profiles/style-guide.md", "path: secrets.md"),
        ("profiles/harbour-beat.yaml", "- name: risk", "- name: history"),
        ("trust/reviews.yaml", "- name: editorial-rules", "- name: lax-rules"),
        ("trust/reviews.yaml", "url: https://cms.example.com/mcp", "url: https://other.example.com"),
        ("policies/editorial-rules.yaml", "[spendMoney, deleteFile]", "[changePermission]"),
        ("flows/publish-article.yaml", "{stage: translate, output: translation}", "{stage: draft, output: article}"),
        (RUN, "path: inputs/harbour-interview.md", "path: .env"),
        ("adapters/cms-publisher.yaml", "maxAgeSeconds: 300", "maxAgeSeconds: 86400"),
        ("profiles/house-style.yaml", "id: style-guide", "id: manual-of-style"),
    ],
)  # fmt: skip
def test_the_story_shows_what_diff_compares(newsroom, name, old, new):
    shown = new.rpartition(" ")[2].strip("[]{}")
    before = run("explain", RUN).out.count(shown)
    edit(name, old, new)
    assert run("explain", RUN).out.count(shown) > before
    assert shown in run("explain", RUN, "--output-format", "json").out


def test_the_story_says_how_strict_a_requirement_is(newsroom):
    program = "{id: zip, type: executable, optional: true, target: {name: tar, version: '1.34'}}"
    edit("skills/source-archiver.yaml", "  requirements:\n", f"  requirements:\n    - {program}\n")
    assert "`zip` (`executable`, optional, version `1.34`)" in run("explain", RUN).out


def test_the_story_shows_no_secret_of_a_mapping_or_an_input(newsroom):
    token = "Zx8Kq2_mP4vLr9-Tb7YwE3nHc"
    mapped = f"body_en: {token}\n      password: swordfish"
    edit("adapters/cms-publisher.yaml", "body_en: english", mapped)
    edit(
        RUN, "type: file\n        path: inputs/harbour-interview.md", "type: url\n        url: URL"
    )
    edit(RUN, "URL", f"https://me:swordfish@example.com/notes?key={token}")
    for format in "text", "json":
        out = run("explain", RUN, "--output-format", format).out
        assert "https://example.com/notes" in out and "body_en" in out
        assert not any(secret in out for secret in (token, "swordfish", "shore power changed"))
