"""What a finding suggests is what was meant, and never a looser rule."""

import pytest

from tests.commands import edit, run
from tests.harness import FLOW, Memory, head, newsroom

POLICY, TRUST = "policies/editorial-rules.yaml", "trust/reviews.yaml"


def only_finding(memory, name):
    [finding] = [finding for where, finding in memory.findings() if where == name]
    return finding.message, list(finding.fixes()) if finding.fixes else []


def titles(fixes):
    return [fix.title.removeprefix("Change to ").strip("`") for fix in fixes]


def beside_providers(text):
    offered = "[local/deploy, local/executingPlans, local/openPR, local/getFile]"
    skill = f"{head('Skill', 's')}spec: {{capabilities: {offered}, sideEffects: {{declared: []}}}}"
    return Memory({"skill.yaml": skill, "main.yaml": text})


def policy(capabilities, effect="deny"):
    rule = f"{{effect: {effect}, when: {{capabilities: [{capabilities}]}}}}"
    return beside_providers(f"{head('Policy', 'p')}spec: {{rules: [{rule}]}}")


@pytest.mark.parametrize("typed", ["local/depoly", "local/Deploy", "locl/deploy", "local/deplo"])
def test_a_slip_in_a_policys_capability_is_a_warning_with_the_near_name(typed):
    for effect in "deny", "requireApproval", "allow":
        message, fixes = only_finding(policy(typed, effect), "main.yaml")
        assert message.endswith("Did you mean `local/deploy`?")
        assert titles(fixes) == ([] if effect == "allow" else ["local/deploy"])


@pytest.mark.parametrize(
    "listed",
    ["local/deploy", "local/destroy", "local/deploy2", "local/setFile", "other/deploy", "local/deploy, local/deploys"],
)  # fmt: skip
def test_a_policy_may_name_a_capability_that_nothing_provides(listed):
    assert policy(listed).rules() == []


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("local/executing-plans", "local/executingPlans"), ("Local/executing_plans", "local/executingPlans"), ("executing-plans", "local/executingPlans"), ("local/open-pr", "local/openPR"), ("local/brand-new", "local/brandNew")],
)  # fmt: skip
def test_a_malformed_capability_gets_the_one_that_was_meant(typed, meant):
    stages = f"[{{id: a, requires: {{capability: {typed}, role: r}}}}]"
    for memory in policy(typed), beside_providers(f"{head('Flow', 'f')}spec: {{stages: {stages}}}"):
        message, fixes = only_finding(memory, "main.yaml")
        assert titles(fixes) == [meant]
        assert (f"Did you mean `{meant}`?" in message) == (meant != "local/brandNew")


@pytest.mark.parametrize(
    ("name", "old", "typed", "offered"),
    [
        (POLICY, "effect: deny", "ask", ["requireApproval"]),
        (POLICY, "effect: deny", "disallow", ["deny"]),
        (POLICY, "effect: deny", "notAllow", ["deny", "requireApproval"]),
        (POLICY, "effect: deny", "", ["deny", "requireApproval"]),
        (POLICY, "effect: deny", "alow", ["allow"]),
        (POLICY, "effect: deny", "allowed", ["allow"]),
        (POLICY, "unknownSideEffect: deny", "warn", ["deny", "requireApproval"]),
        (TRUST, "level: trusted", "distrusted", ["unknown"]),
        (TRUST, "level: trusted", "not-reviewed", ["unknown"]),
        (TRUST, "network: deny", "false", ["deny", "restricted"]),
    ],
)
def test_no_guess_loosens_a_rule(name, old, typed, offered):
    memory = newsroom().edit(name, old, f"{old.partition(':')[0]}: {typed}")
    assert titles(only_finding(memory, name)[1]) == offered


NEEDS = "      requires:\n        capability: example.com/drafting\n        role: writer\n"
CAPABILITY, ROLE = "capability: example.com/drafting", "role: writer"


@pytest.mark.parametrize(
    ("name", "old", "new", "holder"),
    [
        (FLOW, NEEDS, f"      {CAPABILITY}\n      {ROLE}\n", "requires"),
        (FLOW, NEEDS, f"      {CAPABILITY} # why\n      requires: {{{ROLE}}}\n", "requires"),
        (FLOW, NEEDS, f"      requires:\n        {ROLE}\n      {CAPABILITY}\n", "requires"),
        (FLOW, "      match:\n        stages:", "      stages:", "match"),
        (POLICY, "  defaults:\n    unknownSideEffect", "  unknownSideEffect", "defaults"),
    ],
)
def test_a_field_outside_its_mapping_is_moved_there(name, old, new, holder):
    memory = newsroom()
    before = memory.document(name).root.data
    message, [fix] = only_finding(memory.edit(name, old, new), name)
    assert f"belongs inside `{holder}`" in message
    memory.apply_fix(name, fix)
    assert memory.document(name).root.data == before
    assert ("# why" in memory.files[name]) == ("# why" in new)


def test_print_and_preflight_point_to_migrate(newsroom):
    edit("flows/news-brief.yaml", "type: text", "type: file")
    choices = (
        "--bind",
        "译者=skill:house-translator",
        "--input",
        "线索=file:inputs/ferry-interview.md",
    )
    printed = run("print", "flows/news-brief.yaml", *choices, "--out", "run.yaml")
    assert printed.status == 0 and printed.err.count("`huoban-lsp migrate`") == 1
    checked = run("preflight", "run.yaml")
    assert checked.status == 0 and "`huoban-lsp migrate`" in " ".join(checked.out.split())
