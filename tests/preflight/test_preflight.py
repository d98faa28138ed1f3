"""`huoban-lsp preflight` and `huoban-lsp graph`."""

import json
import os
import re
import socket
import subprocess
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import pytest

from huoban_lsp.cli.terminal import width
from huoban_lsp.rules.declaration import RULES
from tests.commands import data, edit, findings, read, run, skill, tree, write
from tests.harness import FLOW, RUN, head

READY = "runs/typhoon-brief.yaml"
BRIEF = "flows/news-brief.yaml"
WRITER = "skills/article-writer.yaml"
AT = "2026-07-23T09:00:00.000Z"
FRESH = "freshness: {maxAgeSeconds: 60}"
SECRET = "hunter2"
ZERO = "sha256:" + "0" * 64


@pytest.fixture(autouse=True)
def offline(newsroom, monkeypatch):
    """Nothing is contacted or executed."""
    monkeypatch.setattr(socket, "socket", None), monkeypatch.setattr(subprocess, "Popen", None)
    monkeypatch.setenv("PRESENT", SECRET)
    for name in ("ABSENT", "NEWSROOM_CLIPPINGS_TOKEN"):
        monkeypatch.delenv(name, raising=False)


class Preflight:
    def __init__(self, name=READY, *more):
        result = run("preflight", name, "--output-format", "json", "--at", AT, *more)
        assert result.status in (0, 1) and list(result.json) == [
            "conditions",
            "checks",
            "sideEffects",
            "policyMatches",
            "notes",
        ], result
        self.passes = result.status == 0
        self.conditions = {c["type"]: c["status"] for c in result.json["conditions"]}
        self.checks = {check["id"]: check for check in result.json["checks"]}
        assert len(self.checks) == len(result.json["checks"])

    def statuses(self, ending):
        [check] = [check for id, check in self.checks.items() if id.endswith(ending)]
        return f"{check['resolution']['status']} {check['readiness']['status']}"

    @property
    def failures(self):
        failed = (c for c in self.checks.values() if c["readiness"]["status"] == "False")
        return {c["id"]: c["readiness"]["reason"] for c in failed if not c["optional"]}


def require(requirement, name=WRITER):
    write(name, read(name) + f"  requirements:\n    - {{id: it, {requirement}}}\n")


def bind(declared, binding):
    edit(BRIEF, "  inputs:\n", f"  inputs:\n    - {{name: it, required: true, {declared}}}\n")
    edit(READY, "  inputBindings:\n", f"  inputBindings:\n    it: {{{binding}}}\n")
    run("lock", READY)


def test_a_ready_run():
    result = Preflight()
    assert result.passes
    assert result.conditions == {"PreflightResolved": "True", "PreflightReady": "True"}
    assert result.checks["stage.翻译.skill.house-translator.house-style.0"] == {
        "id": "stage.翻译.skill.house-translator.house-style.0",
        "ownerRef": {"kind": "Skill", "name": "house-translator"},
        "requirementType": "objectRef",
        "optional": False,
        "stage": "翻译",
        "resolution": {"status": "True", "reason": "Resolved"},
        "readiness": {"status": "True", "reason": "ObjectFound"},
        "checkedAt": AT,
    }


SERVER = "serverUrl: 'https://example.com/mcp'"
REQUIREMENTS = {
    "objectRef, target: {kind: Policy, name: editorial-rules}": "True True",
    "objectRef, target: {kind: Policy, name: editorial-rules, generation: 2}": "False False",
    "objectRef, target: {kind: Profile, name: editorial-rules}": "False False",
    "localPath, target: {path: inputs, access: [read, write]}": "True True",
    "localPath, target: {path: nowhere, access: [read]}": "True False",
    "localPath, target: {path: registry.yaml, access: [execute]}": "True False",
    "executable, target: {name: tool}": "True True",
    "executable, target: {name: bin/tool}": "True True",
    "executable, target: {name: tool, version: '>=2'}": "True Unknown",
    "executable, target: {name: other, version: '>=2'}": "True False",
    f"mcpServer, target: {{{SERVER}}}, {FRESH}": "True Unknown",
    f"mcpTool, target: {{{SERVER}, name: t}}, {FRESH}": "True Unknown",
    f"mcpResource, target: {{{SERVER}, uri: 'r://1'}}, {FRESH}": "True Unknown",
    f"credential, target: {{env: PRESENT}}, {FRESH}": "True True",
    f"credential, target: {{env: ABSENT}}, {FRESH}": "True False",
    f"runnerCapability, target: {{name: example.com/gpu}}, {FRESH}": "True Unknown",
    "contextSource, target: {path: profiles/style-guide.md}": "True True",
    "contextSource, target: {path: nowhere}": "True False",
    f"contextSource, target: {{url: 'https://example.com'}}, {FRESH}": "True Unknown",
    "executable, target: {name: tool}, origin: inferred, reviewStatus: accepted": "True True",
    "executable, target: {name: tool}, origin: inferred, reviewStatus: needsReview": (
        "Unknown Unknown"
    ),
    "objectRef, target: {kind: Policy, name: no}, origin: inferred, reviewStatus: needsReview": (
        "Unknown Unknown"
    ),
}


@pytest.mark.parametrize("requirement", REQUIREMENTS)
def test_requirements_and_gates(newsroom, monkeypatch, requirement):
    tool = "bin/tool.CMD" if os.name == "nt" else "bin/tool"
    write(tool, ""), os.chmod(tool, 0o755)
    monkeypatch.setenv("PATH", str(newsroom / "bin"))
    require(f"type: {requirement}")
    resolution, readiness = REQUIREMENTS[requirement].split()
    monkeypatch.chdir("runs")
    result = Preflight("typhoon-brief.yaml")
    monkeypatch.chdir(newsroom)
    assert result.statuses("writer.it.0") == REQUIREMENTS[requirement]
    assert result.conditions == {"PreflightResolved": resolution, "PreflightReady": readiness}

    for mode in ("", "mode: execute", "mode: dryRun", "mode: explain"):
        write("x.yaml", read(READY).replace("mode: execute", mode).replace("typhoon-brief", "x"))
        tolerant = mode.endswith(("dryRun", "explain"))
        assert Preflight("x.yaml").passes == {"True": True, "Unknown": tolerant}.get(
            readiness, False
        )

    edit(WRITER, "id: it,", "id: it, optional: true,")
    result = Preflight()
    assert result.passes and result.conditions["PreflightReady"] == "True"
    assert ("OptionalDependencyUnavailable" in result.conditions) == (readiness != "True")


def test_runner_capabilities():
    require(f"type: runnerCapability, target: {{name: example.com/gpu}}, {FRESH}")
    flag = "--runner-capability"
    assert Preflight(READY, flag, "example.com/cpu").statuses("writer.it.0") == "True False"
    assert Preflight(READY, flag, "example.com/gpu", flag, "example.com/cpu").passes


@pytest.mark.parametrize(
    ("declared", "binding", "statuses"),
    [
        ("content", "content, contentRef: {type: url, url: 'https://example.com'}", "True Unknown"),
        (
            "content",
            f"content, contentRef: {{type: gitBlob, repository: r, objectId: {'a' * 40}}}",
            "True Unknown",
        ),
        ("content", "content, contentRef: {type: file, path: registry.yaml}", "True True"),
        ("content", f"content, contentRef: {{type: file, path: no}}, hash: {ZERO}", "True False"),
        ("file", "file, contentRef: {type: file, path: registry.yaml}", "True True"),
        ("artifactRef", "artifactRef, artifactRef: {name: harbour-claims}", "True True"),
        ("object", "text, value: a", "False False"),
    ],
)
def test_inputs(declared, binding, statuses):
    bind(f"type: {declared}", f"type: {binding}")
    assert Preflight().statuses("input.it") == statuses


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("records/harbour-claims.md", "#", "##"),
        ("records/harbour-claims.yaml", "type: ", "type: x"),
        ("records/harbour-claims.yaml", "kind: Artifact", "kind: Artifact\nnote: 1"),
    ],
)
def test_a_pinned_artifact(name, old, new):
    reference = "objectRef: {kind: Artifact, name: harbour-claims}"
    bind("type: objectRef, objectKinds: [Artifact]", f"type: objectRef, {reference}")
    assert Preflight().passes
    edit(name, old, new)
    assert list(Preflight().failures) == ["input.it"]


def test_an_object_that_is_only_pointed_at_must_be_readable():
    bind(
        "type: objectRef, objectKinds: [Profile]",
        "type: objectRef, objectRef: {kind: Profile, name: harbour-beat}",
    )
    require("type: objectRef, target: {kind: Profile, name: harbour-beat}")
    edit("profiles/harbour-beat.yaml", "spec:", "note: 1\nspec:")
    assert list(Preflight().failures) == ["input.it", "stage.撰稿.skill.article-writer.it.0"]


def test_snapshot():
    edit(BRIEF, "一两句话", "两三句话")
    assert Preflight().failures == {"snapshot.flowSpecHash": "SnapshotMismatch"}
    write(READY, read(READY).partition("  snapshot:")[0])
    assert Preflight().failures == {"snapshot": "SnapshotMissing"}


def test_uses_passes_except_in_execute_mode():
    edit(BRIEF, "requires: {capability: example.com/drafting, role: 记者}", "uses: article-writer")
    run("lock", READY)
    assert Preflight().failures == {"stage.撰稿.binding": "LegacyUseNotLocked"}
    edit(READY, "mode: execute", "mode: dryRun")
    assert Preflight().passes


FALLBACK = "adapters/plain-translator.yaml"
MISTAKES = [
    (RUN, "name: publish-article", "name: nothing", "UnknownObject"),
    (RUN, "generation: 2", "generation: 1", "StaleGeneration"),
    (RUN, "name: harbour-beat", "name: nothing", "UnknownObject"),
    (RUN, "    writer:", "    writre:", "BindingMissing"),
    (RUN, "skillRef: source-archiver", "skillRef: fact-checker", "MissingCapability"),
    (RUN, "adapterRef: plain-translator", "adapterRef: desk-chat", "MissingCapability"),
    (RUN, "    angle:", "    angel:", "InputBindingMissing"),
    (RUN, "mediaType: text/markdown", "mediaType: text/html", "InputMismatch"),
    (RUN, "attempts: 1", "attempts: one", "WrongType"),
    (FLOW, "flowInput: angle", "flowInput: nothing", "UnknownInput"),
    (FLOW, "flowInput: angle", "stageOutput: {stage: draft, output: article}", "StageOrder"),
    (FLOW, "id: report-failure", "id: report-progress", "DuplicateId"),
    (FLOW, "        role: writer\n", "", "BindingMissing"),
    (FLOW, "- id: draft\n", "- id: draft\n      uses: article-writer\n", "AmbiguousStageBinding"),
    (FLOW, "on: run.finalizing", "on: stage.failed\n      match: {stages: [x]}", "UnknownStage"),
    (FLOW, "timeoutSeconds: 60", "timeoutSeconds 60", "SyntaxError"),
    ("profiles/house-style.yaml", "name: editorial-rules", "name: nothing", "UnknownObject"),
    ("policies/editorial-rules.yaml", "effect: allow", "effect: permit", "InvalidValue"),
    ("policies/editorial-rules.yaml", "name: editorial-rules", "name: {{ name }}", ""),
    (WRITER, "spec:\n", "spec:\n  adapterRef: {name: nothing}\n", "UnknownObject"),
    (WRITER, "apiVersion", skill("article-writer") + "---\napiVersion", "ObjectUnresolved"),
    (FALLBACK, "access: [read]", "access: [write]", "SourceRequirementMissing"),
    (FALLBACK, "name: plain-translator-review", "name: cms-publisher-review", "TrustSubject"),
    # Even the provider of a best-effort handler must be valid, and defined once.
    ("adapters/desk-chat.yaml", "sendMessage", "shout", "InvalidValue"),
    ("adapters/desk-chat.yaml", "name: desk-chat", "nam: desk-chat", "ObjectUnresolved"),
    ("trust/reviews.yaml", "generation: 3", "generation: 2", ""),
    ("trust/reviews.yaml", "name: editorial-rules", "name: nothing", "UnknownObject"),
    ("trust/reviews.yaml", "level: reviewed", "level: untrusted", "EarlierSpelling"),
]


@pytest.mark.parametrize(("name", "old", "new", "reason"), MISTAKES, ids=range(len(MISTAKES)))
def test_a_mistake_in_reach_blocks_whatever_hides_it(name, old, new, reason):
    edit(name, old, new), run("lock", RUN)
    write("huoban-lsp.toml", "[rules]\n" + "".join(f'{rule} = "off"\n' for rule in RULES))
    write(name, re.sub(r"(?m)^(?=\w)", f"# huoban-lsp: ignore[{', '.join(RULES)}]\n", read(name)))
    result = Preflight(RUN)
    assert findings() == [] and not result.passes
    failures = [why for id, why in result.failures.items() if not id.startswith("snapshot")]
    assert any(why.startswith(reason) for why in failures), failures


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        (RUN, "    notifier:\n      adapterRef: desk-chat\n", ""),
        (RUN, "adapterRef: desk-chat", "adapterRef: nothing"),
        (RUN, "adapterRef: desk-chat", "adapterRef: cms-publisher"),
        (FLOW, "[fact-check, publish]", "[nothing]"),
        ("adapters/desk-chat.yaml", "tool: post_message", "tool: other"),
        # What the Run does not reach, or upstream does not check.
        (BRIEF, "role: 记者", "role"),
        (FLOW, "after: fact-check", "after: nothing"),
        (RUN, "currentStage: fact-check", "currentStage: nothing"),
        (RUN, "  bindings:\n", "  bindings:\n    spare: {skillRef: nothing}\n"),
    ],
    ids=range(9),
)
def test_best_effort_handlers_and_the_unreached_never_block(name, old, new):
    edit(name, old, new), run("lock", RUN)
    write("huoban-lsp.toml", "[rules]\n" + "".join(f'{rule} = "error"\n' for rule in RULES))
    assert findings() and Preflight(RUN).passes


def test_the_runs_reference_replaces_the_flows():
    edit(BRIEF, "name: house-style", "{name: house-style, generation: 9}"), run("lock", READY)
    assert not Preflight().passes
    edit(READY, "  mode:", "  profileRefs: [{name: house-style}]\n  mode:"), run("lock", READY)
    assert Preflight().passes


def test_stage_scope():
    def parts(result):
        return {check.get("stage", check.get("handlerId")) for check in result.checks.values()}

    edit(RUN, "mode: dryRun", "mode: execute")
    edit(RUN, "skillRef: source-archiver", "skillRef: nothing"), run("lock", RUN)
    draft, publish = (Preflight(RUN, "--stage", stage) for stage in ("draft", "publish"))
    assert "for the stage `draft` alone" in run("preflight", RUN, "--stage", "draft").out
    assert draft.passes and parts(draft) == {None, "draft"}
    assert not publish.passes and parts(publish) == {None, "publish", "report-progress"}
    assert publish.conditions == {
        "StagePreflightResolved": "True",
        "StagePreflightReady": "Unknown",
    }
    assert run("preflight", RUN, "--stage", "darft")[::2] == (
        2,
        "huoban-lsp: `Flow/publish-article` has no stage `darft`. Did you mean `draft`?\n",
    )
    run("preflight", RUN, "--stage", "draft", "--report", "r.yaml", "--out", RUN)
    status = data(RUN)[0]["status"]
    assert [condition["type"] for condition in status["conditions"][2:]] == list(draft.conditions)
    assert status["preflight"]["scope"] == {"type": "stage", "stage": "draft"}
    edit(FLOW, "flowInput: glossary", "flowInput: nothing"), run("lock", RUN)
    assert not Preflight(RUN, "--stage", "draft").passes


def test_valid_until_is_the_earliest_of_the_required_and_known():
    credential = "type: credential, target: {env: PRESENT}, freshness: {maxAgeSeconds: %d}"
    require(credential % 7200), require(credential % 10**30, "profiles/harbour-beat.yaml")
    run("preflight", RUN, "--at", "2026-07-23T17:00:00+08:00", "--report", "r.yaml")
    report = data("r.yaml")[0]["spec"]["contentRef"]["data"]
    assert (report["checkedAt"], report["validUntil"]) == (AT, "2026-07-23T11:00:00.000Z")
    expiries = [check["validUntil"][:16] for check in report["checks"] if "validUntil" in check]
    assert expiries[1:] == ["2026-07-23T11:00", "2026-07-23T09:10"]
    assert run("preflight", RUN, "--at", "9999-12-31T23:59:59").status == 0
    assert run("preflight", RUN, "--at", "tomorrow").status == 2


def test_text():
    edit(RUN, "skillRef: source-archiver", "skillRef: nothing"), run("lock", RUN)
    edit(WRITER, "spec:\n", "spec:\n  adapterRef: {name: desk-chat}\n")
    result = run("preflight", RUN)
    lines = [" ".join(line.split()) for line in result.out.split("\n")]
    assert result.status == 1 and lines[:6] == [
        "Run/harbour-feature Preflight: blocked (1)",
        "The gate of mode `dryRun` fails, on 1 check.",
        "",
        "Blockers Resolved Ready Where",
        "handler archive-sources",
        f"binding ✗ False ✗ False {RUN}:27",
    ]
    assert lines[6].startswith("No Skill named `nothing`")
    assert {
        "Optional. The variable `NEWSROOM_CLIPPINGS_TOKEN` is not set.",
        "translator Adapter/plain-translator (fallback) readFile, writeFile",
        "writer Skill/article-writer → Adapter/desk-chat networkAccess, sendMessage",
        "Policy/editorial-rules",
        "requireApproval policies/editorial-rules.yaml:10 Adapter/cms-publisher: publishRemote",
    } <= set(lines)
    assert "Passed" not in result.out and " allow " not in result.out
    everything = run("preflight", RUN, "--all").out
    assert len(re.findall(r"[✓✗?] \w+ +[✓✗?] \w+", everything)) == len(Preflight(RUN).checks)
    for out in (result.out, everything, run("preflight", RUN, "--locale", "zh").out):
        assert max(map(width, out.split("\n"))) <= 100


def flow_style(text):
    [document] = data(RUN)
    return json.dumps(document, ensure_ascii=False).replace('"kind"', "kind") + " # the end"


def as_json(text):
    return json.dumps(data(RUN)[0], indent=4)


STYLES = {
    "block": str,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "no status": lambda text: text.partition("\nstatus:")[0],
    "empty status": lambda text: text.partition("\nstatus:")[0] + "\nstatus: {} # soon\n",
    "no conditions": lambda text: re.sub(r"(?s)conditions:.*Editor", "conditions: []", text),
    "level lists": lambda text: re.sub(
        r"(?s)(?<=conditions:).*Editor", lambda m: m[0].replace("\n  ", "\n"), text
    ),
    "several": lambda text: f"a: 1\n---\n{text}# the end\n---\n{skill('x')}...\n",
    "flow": flow_style,
    "json": as_json,
}


@pytest.mark.parametrize("style", STYLES)
def test_out_changes_only_the_status(monkeypatch, style):
    name, report = ("run.json", "new/r.json") if style == "json" else ("run.yaml", "new/r.yaml")
    original = STYLES[style](read(RUN))
    os.remove(RUN), write(name, original)
    before = data(name)

    def preflight(at):
        assert run("preflight", name, "--at", at, "--report", report, "--out", name).status == 0
        assert findings() == []
        return read(name)

    first = preflight(AT)
    letters = iter(first)
    assert all(letter in letters for letter in re.sub(r"\[\]|\{\}| ", "", original))
    assert ("\n" in first.replace("\r\n", "")) == (style != "crlf" and style != "flow")
    after = data(name)
    [status] = [document.pop("status") for document in after if "status" in document]
    old = [document.pop("status") for document in before if "status" in document]
    conditions = (old or [{}])[0].get("conditions", [])
    assert after == before and status["conditions"][:-3] == conditions
    [artifact] = data(report)
    summary = artifact["spec"]["contentRef"]["data"]
    assert len(summary.pop("checks")) == 42
    reference = {"kind": "Artifact", "name": artifact["metadata"]["name"]}
    assert status["preflight"] == {**summary, "reportRef": reference}

    assert preflight(AT) == first
    assert preflight("2026-08-01T00:00:00Z").count("PreflightReady") == 1
    assert preflight(AT) == first


@pytest.mark.parametrize("style", ["block", "flow"])
def test_a_condition_that_no_longer_holds_goes(monkeypatch, style):
    if style == "flow":
        write(READY, read(READY) + "status: {conditions: [{type: A, status: Unknown, reason: B}]}")
    require(f"type: credential, target: {{env: ABSENT}}, optional: true, {FRESH}")
    arguments = ["preflight", READY, "--report", "r.yaml", "--out", READY]
    assert run(*arguments).status == 0 and "OptionalDependency" in read(READY)
    monkeypatch.setenv("ABSENT", "now set")
    assert run(*arguments).status == 0 and "OptionalDependency" not in read(READY)
    assert findings() == []


def test_out_keeps_the_encoding_and_may_be_another_file():
    write(READY, read(READY).encode("utf-16"))
    before = tree()
    for _time in range(2):
        assert run("preflight", READY, "--report", "../r.yaml", "--out", "../o.yaml").status == 0
    assert tree() == before and Path("../o.yaml").read_bytes().startswith(before[Path(READY)])


def test_reports_of_one_run_get_names_of_their_own():
    for _time in range(2):
        run("preflight", RUN, "--stage", "draft", "--report", "a.yaml", "--out", RUN)
        run("preflight", RUN, "--report", "b.yaml", "--out", RUN)
        assert findings() == []
    names = [data(name)[0]["metadata"]["name"] for name in ("a.yaml", "b.yaml")]
    assert names == ["harbour-feature-preflight-report", "harbour-feature-preflight-report-2"]


def test_the_report_of_a_blocked_run_fits_the_schema():
    (
        edit(RUN, "skillRef: source-archiver", 'skillRef: "a: #b\\n"'),
        edit(FLOW, "id: draft", "id: ''"),
    )
    assert run("preflight", RUN, "--report", "r.yaml", "--out", RUN).status == 1
    assert findings("r.yaml") == [] and "NotReady" in read(RUN)


@pytest.mark.parametrize(
    "flags",
    [
        f"--out {RUN}",
        f"--report {RUN}",
        f"--report {FLOW}",
        "--report inputs",
        "--report inputs/harbour-interview.md",
        "--report huoban-lsp.toml",
        "--report values.yaml",
        "--report mixed.yaml",
        "--report other-report.yaml",
        "--report r.yaml --out r.yaml",
        "--report r.yaml --out o.json",
        "--report r.yaml --out values.yaml",
        f"--report r.yaml --out {READY}",
    ],
)
def test_no_other_file_is_overwritten(flags):
    run("preflight", READY, "--report", "other-report.yaml")
    run("preflight", RUN, "--report", "mixed.yaml")
    write("values.yaml", "a: 1\n"), write("mixed.yaml", read("mixed.yaml") + "---\na: 1\n")
    before = tree()
    assert run("preflight", RUN, *flags.split())[:2] == (2, b"") and tree() == before


def test_a_finished_run_and_its_report_stay_as_they_are():
    run("preflight", RUN, "--report", "r.yaml", "--out", RUN)
    edit(RUN, "phase: WaitingForCheckpoint", "phase: Completed")
    before = tree()
    for flags in (["r.yaml"], ["new.yaml", "--out", RUN]):
        assert "is finished" in run("preflight", RUN, "--report", *flags).err
    assert Preflight(RUN).passes and tree() == before


def test_out_does_not_write_through_an_alias():
    edit(RUN, "conditions:", "conditions: &now"), write(RUN, read(RUN) + "  earlier: *now\n")
    before, result = tree(), run("preflight", RUN, "--report", "r.yaml", "--out", RUN)
    assert result.status == 2 and "aliases" in result.err and tree() == before


def everything_shown():
    results = [
        run("preflight", READY, "--all", "--report", "../r.yaml"),
        run("preflight", READY, "--output-format", "json"),
        run("graph", READY),
        run("graph", READY, "--output-format", "svg"),
    ]
    assert all(result.raw for result in results)
    return "".join(result.out + result.err for result in results) + read("../r.yaml")


@pytest.mark.parametrize(
    "url",
    [
        "https://me:{}@example.com/mcp",
        "https://{}@example.com/mcp",
        "https://example.com/mcp?token={}",
        "https://example.com/mcp#{}",
        "https://me:a/{}?#@example.com/mcp",
        "https://example.com/mcp?to=a@{}",
        "wss://me:{}@example.com/mcp",
        "wss://me:a`{}@example.com/mcp",
        "wss://me:{}" + "x" * 100 + "@example.com/mcp",
        "me:{}@example.com/mcp",
        "example.com/mcp?token={}",
    ],
)
def test_urls_lose_what_may_be_secret(url):
    url = url.format(SECRET)
    require(f"type: mcpServer, target: {{serverUrl: '{url}'}}, {FRESH}")
    bind("type: content", f"type: content, contentRef: {{type: url, url: '{url}'}}")
    edit("adapters/desk-chat.yaml", "https://chat.example.com/mcp", f"'{url}'")
    edit("skills/house-translator.yaml", "spec:\n", "spec:\n  adapterRef: {name: desk-chat}\n")
    assert SECRET not in everything_shown()


@pytest.mark.parametrize(
    "binding",
    ["text, value: {}", "object, value: {}", "text, value: {{a: {}}}", "object, value: [{}]"],
)
@pytest.mark.parametrize("target", ["{env: PRESENT}", f"{{env: {SECRET}}}", SECRET])
def test_no_credential_or_inline_value_is_shown(binding, target):
    require(f"type: credential, target: {target}, {FRESH}")
    bind("type: text", "type: " + binding.format(SECRET))
    assert SECRET not in everything_shown()


def test_graph_of_a_flow_and_of_a_run():
    flow, bound = run("graph", FLOW).out, run("graph", RUN).out
    assert "flowchart TD" in flow and "Skill/" not in flow and "ready" not in flow
    assert re.findall(r'stage\d\["<b>(.*?)<', flow) == [
        "draft",
        "fact-check",
        "translate",
        "publish",
    ]
    assert "fallback Adapter/plain-translator<br>✓ ready" in bound
    assert "ready" not in run("graph", "runs/ferry-timetable.yaml").out
    picture = ElementTree.fromstring(run("graph", READY, "--output-format", "svg").raw)
    assert {"撰稿", "线索", "Skill/article-writer", "ready"} <= set(picture.itertext())


def test_graph_chooses_or_refuses():
    assert run("graph", WRITER).err.endswith("holds no Flow / Run.\n")
    write(BRIEF, read(BRIEF) + "---\n" + read(READY)), os.remove(READY)
    assert "--name" in run("graph", BRIEF).err
    assert "Skill/" not in run("graph", BRIEF, "--name", "news-brief").out
    edit(BRIEF, "typhoon-brief", "news-brief")
    assert "Skill/" in run("graph", BRIEF).out
    write("x.yaml", head("Run", "x") + "spec: {flowRef: {name: nothing}}")
    assert run("graph", "x.yaml")[:2] == (2, b"")
