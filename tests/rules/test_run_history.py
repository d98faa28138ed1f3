"""A Run's status is held to its own Flow, mode and Policies, and never to later ones."""

import json

import pytest

from huoban_lsp.edits.lock import lock
from tests.commands import edit, findings, run, write
from tests.harness import FLOW, RUN, Memory, head, newsroom_files

FERRY, BRIEF = "runs/ferry-timetable.yaml", "runs/typhoon-brief.yaml"
POLICY = "policies/editorial-rules.yaml"
READY = [{"type": "PreflightReady", "status": "True", "reason": "Seen"}]
LATE, REJECTED, DENIED = "undelivered-handler", "continued-after-rejection", "denied-side-effect"


def recorded(*flow_edits, mode="execute", phase="Completed", **status):
    """The ferry Run, locked to the Flow after these edits, with this status."""
    files = newsroom_files().items()
    memory = Memory({n: text for n, text in files if n != RUN and not n.startswith("records/")})
    for old, new in flow_edits:
        memory.edit(FLOW, old, new)
    memory.write(FERRY, memory.files[FERRY].partition("status:")[0].replace("execute", mode))
    if flow_edits:
        memory.apply_changes(lock(memory.project, memory.document(FERRY)).change)
    status = {"phase": phase, "conditions": READY} | status
    memory.write(FERRY, f"{memory.files[FERRY]}status: {json.dumps(status)}\n")
    return memory


def call(handler, event, phase="Succeeded", **more):
    attempt = {"attempts": 0} if phase == "Pending" else {"attempts": 1, "lastAttemptTime": "t"}
    return {"handlerId": handler, "eventId": "e", "eventType": event, "phase": phase} | attempt | more  # fmt: skip


def archive(phase="Succeeded"):
    return call("archive-sources", "run.finalizing", phase)


def report(stage, phase="Succeeded"):
    return call("report-progress", "stage.succeeded", phase, stage=stage)


def checkpoint(phase, stage="fact-check", name="first", run="{name: ferry-timetable}"):
    where = f", stage: {stage}" if stage else ""
    spec = f"spec: {{runRef: {run}, reason: Asked{where}}}\nstatus: {{phase: {phase}}}\n"
    return head("Checkpoint", name) + spec


def decided(memory, *checkpoints):
    memory.write("decisions.yaml", "---\n".join(checkpoints))
    return memory.rules()


def seen(effect, stage=None, **more):
    return {"observedSideEffects": [{"type": effect} | ({"stage": stage} if stage else {}) | more]}


MUST_REPORT = ("delivery: bestEffort", "delivery: required")
BEFORE_PUBLISH = ("after: fact-check", "before: publish")


@pytest.mark.parametrize(
    ("listed", "count"),
    [
        ([archive("Failed")], 1),
        ([archive("Pending")], 1),
        ([archive("Failed"), archive("Failed")], 1),
        ([report("publish")], 1),
        ([archive("Failed"), archive()], 0),
        ([archive(), report("publish", "Failed")], 0),
        ([], 0),
    ],
)
def test_a_completed_run_delivered_its_required_handlers(listed, count):
    assert recorded(lifecycleInvocations=listed).rules() == [LATE] * count
    assert recorded(phase="Failed", lifecycleInvocations=listed).rules() == []


def test_a_required_stage_handler_is_due_at_each_stage_that_it_matches():
    listed = [archive(), report("fact-check")]
    [(_name, finding)] = recorded(MUST_REPORT, lifecycleInvocations=listed).findings()
    assert finding.message.endswith("`report-progress` for `publish`.")
    assert recorded(MUST_REPORT, lifecycleInvocations=[*listed, report("publish")]).rules() == []
    assert recorded(MUST_REPORT, mode="dryRun", lifecycleInvocations=listed).rules() == []


@pytest.mark.parametrize("phase", ["Running", "Failed"])
@pytest.mark.parametrize(("stage", "count"), [("fact-check", 0), ("translate", 1)])
def test_a_failed_delivery_holds_a_run_at_its_stage(phase, stage, count):
    failed = [report("fact-check", "Failed")]
    memory = recorded(MUST_REPORT, phase=phase, currentStage=stage, lifecycleInvocations=failed)
    assert memory.rules() == [LATE] * count


@pytest.mark.parametrize(
    ("status", "count"),
    [
        ({}, 1),
        ({"phase": "Running", "currentStage": "translate"}, 1),
        ({"phase": "Failed", **seen("publishRemote", "publish")}, 1),
        ({"phase": "Cancelled", "lifecycleInvocations": [report("publish")]}, 1),
        ({"phase": "Failed", "currentStage": "fact-check", **seen("readFile", "fact-check")}, 0),
        ({"phase": "Running", "currentStage": "draft"}, 0),
        ({"conditions": [{"type": "RunFailed", "status": "True", "reason": "No"}]}, 0),
    ],
)
def test_a_rejection_stops_a_run(status, count):
    assert decided(recorded(**status), checkpoint("Rejected")) == [REJECTED] * count


def test_a_rejection_stands_until_an_approval_replaces_it():
    no = checkpoint("Rejected")
    assert decided(recorded(), no, checkpoint("Approved", name="again")) == []
    assert decided(recorded(), no, checkpoint("Approved", "draft", "other")) == [REJECTED]
    assert decided(recorded(), checkpoint("Rejected", None)) == [REJECTED]
    assert decided(recorded(), checkpoint("Pending")) == []
    earlier = "{name: ferry-timetable, generation: 7}"
    assert decided(recorded(), checkpoint("Rejected", run=earlier)) == []
    optional = ("required: true\n      reason", "required: false\n      reason")
    assert decided(recorded(optional), no) == []
    summary = [{"type": "CheckpointRejected", "status": "True", "reason": "No"}]
    assert recorded(conditions=summary).rules() == [REJECTED]


def test_a_rejection_with_no_stage_stands_while_an_approval_is_lacking():
    one_more = (
        "  checkpoints:\n",
        "  checkpoints:\n    - {after: draft, type: timer, required: true}\n",
    )
    decisions = checkpoint("Rejected", None), checkpoint("Approved", name="yes")
    assert decided(recorded(), *decisions) == []
    assert decided(recorded(one_more), *decisions) == [REJECTED]


def test_a_rejection_before_a_stage_stops_that_stage():
    no, at = checkpoint("Rejected", "publish"), {"phase": "Failed", "currentStage": "publish"}
    assert decided(recorded(BEFORE_PUBLISH, **at), no) == []
    failed = [call("report-progress", "stage.failed", stage="publish")]
    ended = at | seen("sendMessage", "publish") | {"lifecycleInvocations": failed}
    assert decided(recorded(BEFORE_PUBLISH, **ended), no) == []
    published = seen("publishRemote", "publish")
    assert decided(recorded(BEFORE_PUBLISH, **at, **published), no) == [REJECTED]


@pytest.mark.parametrize("phase", ["Planned", "Completed"])
@pytest.mark.parametrize("mode", ["dryRun", "explain"])
def test_a_dry_run_may_read_and_write_its_own_plan(mode, phase):
    def rules(effect, **more):
        return recorded(mode=mode, phase=phase, **seen(effect, **more)).rules()

    assert rules("publishRemote") == rules("spendMoney") == ["side-effect-in-dry-run"]
    assert rules("writeFile", path="article.md") == ["side-effect-in-dry-run"]
    assert rules("readFile") == rules("networkAccess") == rules("writeFile", path=FERRY) == []


@pytest.mark.parametrize(("type", "count"), [("dry-run-plan", 0), ("markdown", 1)])
def test_a_dry_run_may_write_the_content_of_its_plan(type, count):
    memory = recorded(mode="dryRun", **seen("writeFile", path="out/plan.md"))
    content = "contentRef: {type: file, path: out/plan.md}"
    spec = f"spec: {{type: {type}, runRef: {{name: ferry-timetable}}, {content}}}"
    assert decided(memory, head("Artifact", "plan") + spec).count("side-effect-in-dry-run") == count


def test_a_running_run_needs_a_preflight_of_the_whole_run(newsroom):
    def started():
        edit(BRIEF, "status:\n", "status:\n  phase: Running\n")
        return findings()

    run("preflight", BRIEF, "--stage", "撰稿", "--out", BRIEF, "--report", "stage.yaml")
    assert started() == [f"{BRIEF} running-not-ready"]
    assert run("preflight", BRIEF, "--report", "whole.yaml").status == 0
    assert findings() == []


@pytest.mark.parametrize(
    ("phase", "stage", "count"),
    [("Running", "draft", 1), ("WaitingForCheckpoint", "translate", 1), ("WaitingForCheckpoint", "draft", 0), ("Planned", "draft", 0), ("Completed", "publish", 0)],
)  # fmt: skip
def test_only_a_run_that_has_started_lacks_its_preflight(phase, stage, count):
    memory = recorded(phase=phase, currentStage=stage, conditions=[])
    assert memory.rules() == ["running-not-ready"] * count


def with_rules(memory, *rules):
    memory.write(POLICY, memory.files[POLICY] + "".join(f"    - {rule}\n" for rule in rules))
    return memory.rules()


@pytest.mark.parametrize("phase", ["Running", "Completed"])
@pytest.mark.parametrize("stage", [None, "draft", "publish"])
def test_a_denied_effect_has_one_finding_unless_a_rule_makes_an_exception(phase, stage):
    memory = recorded(phase=phase, **seen("spendMoney", stage))
    assert memory.rules() == [DENIED]
    assert DENIED not in with_rules(memory, "{effect: allow, when: {sideEffects: [spendMoney]}}")


def test_only_a_narrower_rule_is_an_exception():
    def count(*rules):
        memory = recorded(phase="Running", **seen("accessSecret", "fact-check"))
        return with_rules(memory, *rules).count(DENIED)

    broad = "{effect: %s, when: {sideEffects: [accessSecret]}}"
    narrow = broad.replace("{side", "{capabilities: [example.com/factCheck], side")
    assert count(broad % "deny", broad % "requireApproval") == 1
    assert count(narrow % "deny", broad % "allow") == 1
    assert count(broad % "deny", narrow % "allow") == 0
    assert count(broad % "deny", narrow % "requireApproval") == 0


@pytest.mark.parametrize(("stage", "count"), [("fact-check", 1), ("publish", 0), (None, 0)])
def test_a_rule_must_cover_every_provider_that_could_be_the_cause(stage, count):
    rule = "{effect: deny, when: {capabilities: [example.com/factCheck], sideEffects: [readFile]}}"
    memory = recorded(phase="Running", **seen("readFile", stage))
    assert with_rules(memory, rule).count(DENIED) == count


def test_a_finished_run_is_not_held_to_a_policy_that_changed_since():
    tightened = "effect: requireApproval", "effect: deny"
    assert recorded(**seen("publishRemote")).edit(POLICY, *tightened).rules() == []
    running = recorded(phase="Running", **seen("publishRemote"))
    assert DENIED in running.edit(POLICY, *tightened).rules()
    second = "name: editorial-rules", "name: editorial-rules\n  generation: 2"
    assert recorded(**seen("spendMoney")).edit(POLICY, *second).rules() == []
    pin = "- name: editorial-rules", "- {name: editorial-rules, generation: 1}"
    pinned = recorded(pin, **seen("publishRemote")).edit(POLICY, *tightened)
    assert pinned.rules() == [DENIED]
    assert DENIED not in pinned.edit(POLICY, *second).rules()


@pytest.mark.parametrize("mode", ["execute", "dryRun"])
def test_a_finished_run_is_judged_only_while_its_snapshot_matches_the_flow(mode):
    def faulty():
        memory = recorded(mode=mode, lifecycleInvocations=[archive("Failed")], **seen("spendMoney"))
        assert len(decided(memory, checkpoint("Rejected"))) == 3
        assert not any(finding.fixes for _name, finding in memory.findings())
        return memory

    assert faulty().edit(FLOW, "timeoutSeconds: 60", "timeoutSeconds: 61").rules() == []
    unlocked = faulty()
    before, _key, after = unlocked.files[FERRY].partition("  snapshot:")
    unlocked.write(FERRY, before + after[after.index("status:") :])
    assert unlocked.rules() == []


def test_the_cache_notices_a_new_checkpoint_and_a_changed_policy(newsroom):
    assert findings() == findings() == []
    write("records/no.yaml", checkpoint("Pending"))
    assert findings() == findings() == []
    edit("records/no.yaml", "Pending", "Rejected")
    assert findings() == [f"{FERRY} {REJECTED}"]
    edit("records/no.yaml", "Rejected", "Approved")
    edit(FERRY, "type: publishRemote", "type: changePermission")
    assert findings() == findings() == []
    edit(POLICY, "spendMoney", "changePermission")
    assert findings() == [f"{FERRY} {DENIED}"]
