"""`print`, `migrate`, and `lock` and `preflight` over a whole project."""

import json
import os
import shutil
from pathlib import Path

import jsonschema
import pytest

from huoban_lsp.protocol.digests import digest
from tests.commands import data, edit, findings, read, run, skill, tree, write
from tests.harness import head

FLOW = head("Flow", "f").replace("{name: f}", "{name: f, generation: 1}") + """\
spec:
  profileRefs: [{name: house}]
  inputs:
  - {name: notes, type: content, required: true, mediaTypes: [text/markdown]}
  - {name: 角度, type: text, required: false}
  - {name: facts, type: object, required: false}
  - {name: style, type: objectRef, required: false, objectKinds: [Profile]}
  stages:
  - id: one
    requires: {capability: a.b/write, role: 记者}
    inputs:
    - {name: a, from: {flowInput: notes}}
    - {name: b, from: {flowInput: 角度}}
    - {name: c, from: {flowInput: facts}}
    - {name: d, from: {flowInput: style}}
  - {id: two, requires: {capability: a.b/check, role: checker}}
"""  # fmt: skip
NOTES = ["--input", "notes=file:in/notes.md", "--input-media-type", "notes=text/markdown"]
PRINT = ["print", "flow.yaml", "--bind", "checker=skill:quick", *NOTES]


def profile(name):
    return head("Profile", name) + "spec: {layers: [{name: style, content: Short.}]}\n"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    skills = [skill("writer", "a.b/write"), skill("quick", "a.b/check"), skill("slow", "a.b/check")]
    write("objects.yaml", "---\n".join([*skills, profile("house"), profile("beat")]))
    write("huoban-lsp.toml", ""), write("flow.yaml", FLOW), write("in/notes.md", "Notes.")


def test_print_makes_a_ready_run():
    more = ["--fallback", "checker=skill:slow", "--profile", "beat", "--mode", "execute"]
    more += ["--input", "角度=text:a=b: #c\n", "--input", 'facts=object:{"n": 1.0, "on": ["no"]}']
    more += ["--input", "style=objectRef:Profile/beat@1", "--run-name", "monday"]
    for name in ("runs/a.json", "runs/a.yaml"):
        shutil.rmtree("runs", ignore_errors=True)
        assert run(*PRINT, *more, "--out", name).status == 0
        assert findings() == [] and run("preflight", name).status == 0
        spec = data(name)[0]["spec"]
        assert spec["profileRefs"] == [{"name": "house"}, {"name": "beat"}]
        assert spec["bindings"]["记者"] == {"skillRef": "writer"}
        assert spec["bindings"]["checker"] == {
            "skillRef": "quick",
            "fallback": {"skillRef": "slow"},
        }
        assert spec["inputBindings"]["角度"]["value"] == "a=b: #c\n"
        assert spec["inputBindings"]["facts"]["value"] == {"n": 1, "on": ["no"]}
    assert run(*PRINT, *more).out == read("runs/a.yaml")


def test_print_takes_upstreams_flag_and_a_path_from_the_current_folder(monkeypatch):
    expected = run(*PRINT).out
    assert "name: f-dry-run" in expected and "mode: dryRun" in expected
    monkeypatch.chdir("in")
    flags = [flag.replace("in/", "") for flag in PRINT[2:]]
    assert run("print", "--dry-run", "../flow.yaml", *flags).out == expected


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (NOTES, "`checker=skill:quick`, `checker=skill:slow`"),
        (PRINT[2:4], "`notes=file:PATH`, `notes=url:URL`"),
        (PRINT[2:6], "`notes=text/markdown`"),
        ([*PRINT[2:6], "--input-media-type", "notes=text/html"], "Expected `text/markdown`"),
        ([*PRINT[2:], "--bind", "记者=skill:quick"], "`记者=skill:writer`"),
        ([*PRINT[2:], "--bind", "checker=skill:slow"], "twice"),
        ([*PRINT[2:], "--bind", "cheker=skill:slow"], "Did you mean `checker`?"),
        ([*PRINT[2:], "--fallback", "checker=adapter:slow"], "--fallback one of"),
        ([*PRINT[2:], "--profile", "baet"], "Did you mean `beat`?"),
        ([*PRINT[2:], "--input", "角度=Secret4711"], "not in a known form"),
        ([*PRINT[2:], "--input", "text:Secret4711=b"], "takes a name"),
        ([*PRINT[2:], "--input", "facts=text:Secret4711"], "Expected `object`"),
        ([*PRINT[2:], "--input", "facts=object:[Secret4711"], "not a JSON object"),
        ([*PRINT[2:], "--input", 'facts=object:{"Secret":[1234567890123456789]}'], "in quotes"),
        ([*PRINT[2:], "--input", 'facts=object:{"Secret":-1e999}'], "in quotes"),
        ([*PRINT[2:], "--input", "style=objectRef:Skill/slow"], "Expected `Profile`"),
        ([*PRINT[2:], "--input", "style=objectRef:Profile/beat@2"], "generation 1, not 2"),
        ([*PRINT[2:], "--input", "style=objectRef:Profile/beat#sha256:0"], "not the hash"),
        ([*PRINT[2:4], *NOTES[2:], "--input", "notes=file:../x"], "not a readable file"),
        ([*PRINT[2:], "--run-name", "Bad Name"], "not a valid `name`"),
    ],
)
def test_print_refuses_with_the_choices(flags, words):
    before, result = tree(), run("print", "flow.yaml", *flags, "--out", "runs/a.yaml")
    assert (result.status, result.out) == (2, "") and words in result.err, result.err
    assert tree() == before and not os.path.exists("runs") and "Secret" not in result.err


def test_print_replaces_only_its_own_earlier_print():
    assert run(*PRINT, "--out", "a.yaml").status == run(*PRINT, "--out", "a.yaml").status == 0
    write("other.yaml", "a: b")
    before = tree()
    for flags in (
        ["flow.yaml"],
        ["other.yaml"],
        ["in/notes.md"],
        ["b.yaml"],
        ["a.yaml", "--run-name", "b"],
    ):
        assert run(*PRINT, "--out", *flags).status == 2 and tree() == before
    edit("a.yaml", "phase: Planned", "phase: Running")
    assert run(*PRINT, "--out", "a.yaml").status == 2 and "Running" in read("a.yaml")


@pytest.mark.parametrize(
    ("flags", "part"),
    [
        (["--profile", "other"], "profileRefs.other"),
        (["--fallback", "checker=skill:slow"], "bindings.checker.fallback"),
        (["--input", "角度=text:sesame"], "inputBindings.角度"),
    ],
)
def test_printing_again_drops_nothing_that_was_added(flags, part):
    write("other.yaml", profile("other"))
    assert run(*PRINT, *flags, "--out", "a.yaml").status == 0
    before = tree()
    result = run(*PRINT, "--out", "a.yaml")
    assert (result.status, tree()) == (2, before)
    assert f"`{part}`" in result.err and "sesame" not in result.err
    assert run(*PRINT, *flags, "--out", "a.yaml").status == 0


def test_printing_again_keeps_comments_labels_and_the_encoding():
    def annotated(text):
        text = text.replace("metadata:\n", "# Ours.\nmetadata:\n  labels: {desk: 'city'}\n")
        return text.replace("  mode:", "  # Why.\n  mode:").replace("\n", "\r\n").encode("utf-16")

    write("a.yaml", annotated(run(*PRINT).out))
    other = [flag.replace("quick", "slow") for flag in PRINT]
    assert run(*other, "--out", "a.yaml").status == 0
    assert tree()[Path("a.yaml")] == annotated(run(*other).out) and findings() == []


def test_printing_again_keeps_the_encoding_of_a_file_with_no_comment():
    write("a.yaml", saved := run(*PRINT).out.replace("\n", "\r\n").encode("utf-8-sig"))
    assert run(*PRINT, "--out", "a.yaml").status == 0 and tree()[Path("a.yaml")] == saved


def test_printing_again_drops_no_pin():
    command = *PRINT, "--profile", "beat", "--out", "a.yaml"
    run(*command), edit("a.yaml", "- name: beat", "- {name: beat, generation: 1}")
    before = tree()
    assert "`profileRefs.beat.generation`" in run(*command).err and tree() == before


def test_a_report_that_someone_reviewed_is_not_replaced():
    command = "preflight", "a.yaml", "--report", "r.yaml"
    run(*PRINT, "--out", "a.yaml"), run(*command)
    edit("r.yaml", "  summary:", "  review: {status: approved}\n  summary:")
    before = tree()
    assert "`spec.review`, which would be lost" in run(*command).err and tree() == before


def test_a_copy_follows_its_original_unless_someone_edited_it():
    command = "preflight", "a.yaml", "--report", "../r.yaml", "--out", "../copy.yaml"
    run(*PRINT, "--out", "a.yaml"), run(*command)
    edit("a.yaml", "mode: dryRun", "mode: explain")
    assert run(*command).status == 0 and "mode: explain" in read("../copy.yaml")
    edit("../copy.yaml", "mode: explain", "mode: execute")
    assert "would be lost" in run(*command).err and "mode: execute" in read("../copy.yaml")


@pytest.mark.parametrize("layout", ["# Ours.\n---\n{}", "{}---\n# Ours.\n", "{}...\n# Ours.\n"])
def test_printing_again_keeps_a_comment_outside_the_run(layout):
    write("a.yaml", layout.format(run(*PRINT).out))
    other = [flag.replace("quick", "slow") for flag in PRINT]
    assert run(*other, "--out", "a.yaml").status == 0
    assert read("a.yaml") == layout.format(run(*other).out)


@pytest.mark.parametrize(
    ("number", "is_rounded"),
    [
        ("1234567890123456789", True),
        ("-9007199254740993", True),
        ("0x1000000000000001", True),
        ("9" * 5000, True),
        ("1234567890123456789.0", True),
        ("9007199254740992", False),
        ("100000000000000000000", False),
        ("6.02e23", False),
        ("3.14159265358979323846", False),
        (".inf", False),
    ],
    ids=range(10),
)
def test_check_warns_of_a_number_that_is_read_as_another(number, is_rounded):
    run(*PRINT, "--input", 'facts=object:{"ids": [1]}', "--out", "a.yaml")
    edit("a.yaml", "- 1\n", f"- {number}\n"), run("lock", "a.yaml")
    found = run("check", "--output-format", "json").json
    assert [finding["rule"] for finding in found] == ["rounded-number"] * is_rounded
    assert number not in str([finding["message"] for finding in found])


def test_conditions_go_with_their_evidence():
    def save(*flags):
        assert (
            run("preflight", "a.yaml", "--report", "r.yaml", "--out", "a.yaml", *flags).status == 0
        )
        assert findings() == []
        return [condition["type"] for condition in data("a.yaml")[0]["status"]["conditions"]][2:]

    run(*PRINT, "--out", "a.yaml")
    assert save() == ["PreflightResolved", "PreflightReady"]
    write("r.yaml", "# Ours.\n" + read("r.yaml"))
    assert save("--stage", "one") == ["StagePreflightResolved", "StagePreflightReady"]
    assert save() == ["PreflightResolved", "PreflightReady"] and "# Ours." in read("r.yaml")


def print_runs():
    for name in "abc":
        pin = ["--input", "style=objectRef:Profile/beat@1"]
        assert run(*PRINT, *pin, "--run-name", name, "--out", f"runs/{name}.yaml").status == 0
    edit("runs/c.yaml", "phase: Planned", "phase: Completed")


def table(result):
    rows = (line.split("  ") for line in result.out.splitlines() if line.endswith(".yaml"))
    return {row[0]: row[1].strip() for row in rows if row[0].startswith("Run/")}


def test_lock_checks_and_locks_a_folder():
    print_runs()
    assert run("lock", "--check", "runs").status == 0
    (
        write("in/notes.md", "Changed."),
        edit("runs/b.yaml", "notes.md", "kept.md"),
        write("in/kept.md", "Notes."),
    )
    before, result = tree(), run("lock", "--check", ".")
    assert result.status == 1 and tree() == before and "`inputBindings.notes.hash`" in result.out
    assert table(result) == {"Run/a": "stale", "Run/b": "stale", "Run/c": "finished, passed over"}
    result = run("lock", "runs/a.yaml", "runs/c.yaml", "flow.yaml")
    assert result.status == 0 and table(result) == {
        "Run/a": "locked",
        "Run/c": "finished, passed over",
    }
    assert run("lock", "runs").status == 0 and findings() == []
    assert run("lock", "in").status == 2


def test_a_bare_lock_check_passes_in_a_project_with_no_run(monkeypatch):
    result = run("lock", "--check")
    assert (result.status, result.out) == (0, "There is no Run to check.\n")
    assert run("lock").status == run("lock", "--check", "--name", "a").status == 2
    write("run.yaml", "apiVersion: huoban.dev/v1alpha1\n")
    assert run("lock", "--check").status == 1
    monkeypatch.chdir("in")
    assert run("lock", "--check").status == 2


def test_lock_update_moves_generations_and_says_what_is_left():
    print_runs()
    finished = read("runs/c.yaml")
    edit("objects.yaml", "{name: beat}", "{name: beat, generation: 4}")
    result = run("lock", "runs/a.yaml")
    assert result.status == 1 and "`Profile/beat` is at generation 4, not 1" in result.err
    (
        edit("flow.yaml", "generation: 1", "generation: 2"),
        edit("flow.yaml", "role: checker", "role: editor"),
    )
    before, result = tree(), run("lock", "runs")
    assert (
        result.status == 1 and result.err.count("at generation 2, not 1") == 2 and tree() == before
    )
    assert run("lock", "runs", "--update", "--check").status == 1 and tree() == before
    result = run("lock", "runs", "--update")
    assert result.status == 0 and read("runs/c.yaml") == finished
    for words in (
        "`Flow/f`: generation 1 to 2",
        "`Profile/beat`: generation 1 to 4",
        "`editor` is not bound",
    ):
        assert result.out.count(words) == 2
    assert findings() == ["runs/a.yaml unknown-role", "runs/b.yaml unknown-role"]


def test_preflight_of_a_folder():
    print_runs()
    assert run("preflight", "runs").status == 0
    edit("runs/b.yaml", "skillRef: quick", "skillRef: slow")
    result = run("preflight", ".")
    assert result.status == 1 and "bindingHash" in result.out
    assert [text.rpartition(" ")[2] for text in table(result).values()] == [
        "passes",
        "fails",
        "over",
    ]
    records = run("preflight", "runs", "--output-format", "json").json
    assert [(r["name"], r["path"]) for r in records] == [("a", "runs/a.yaml"), ("b", "runs/b.yaml")]
    assert {effect["provider"] for effect in records[1]["sideEffects"]} == {
        "Skill/writer",
        "Skill/slow",
    }
    assert run("preflight", "runs", "--report", "r.yaml").status == 2
    edit("runs/b.yaml", "kind: Run", "kind: Rnu")
    result = run("preflight", "runs")
    assert result.status == 1 and "runs/b.yaml" in result.err


def test_the_settings_declare_runner_capabilities():
    needs = (
        "[{id: a, type: runnerCapability, target: {name: a.b/gpu}, freshness: {maxAgeSeconds: 9}}]"
    )
    edit("objects.yaml", "[readFile]}\n", f"[readFile]}}\n  requirements: {needs}\n")
    run(*PRINT, "--mode", "execute", "--out", "a.yaml")
    assert run("preflight", "a.yaml").status == 1
    write("huoban-lsp.toml", 'runner-capabilities = ["a.b/gpu"]')
    assert run("preflight", "a.yaml").status == 0


OLD_FLOW = head("Flow", "old") + """\
spec:
  policyRefs: []
  inputs:
  - {name: notes, type: file, required: true} # kept
  - name: clip
    type: artifactRef
    required: true
  - {name: plan, type: objectRef, required: false, objectKinds: [Flow, Run]}
  stages:
  - id: one
    requires: {capability: a.b/write, role: r}
    inputs: [{name: a, from: {flowInput: notes}}, {name: b, from: {flowInput: clip}}, {name: c, from: {flowInput: plan}}]
"""  # fmt: skip


def old_run(name, plan):
    return head("Run", name) + f"""\
spec:
  flowRef: {{name: old}}
  bindings: {{r: {{skillRef: writer}}}}
  inputBindings:
    notes:
      type: file
      sourcePath: notes.md
      contentRef: {{type: file, path: in/notes.md}}
    clip: {{type: artifactRef, artifactRef: {{name: clip}}}}
    plan: {{type: objectRef, objectRef: {plan}}}
"""  # fmt: skip


def old_project():
    content = "{type: url, url: 'https://example.com/a'}"
    (
        write("old.yaml", OLD_FLOW),
        write(
            "clip.yaml",
            f"{head('Artifact', 'clip')}spec: {{type: a, contentRef: {content}, hash: {digest(1)}}}",
        ),
    )
    plans = {"a": "{kind: Run, name: b}", "b": "{kind: Flow, name: old}"}
    for name in "abcd":
        write(f"runs/{name}.yaml", old_run(name, plans.get(name, plans["b"])))
    assert run("lock", "runs").status == 0
    assert {found.split()[1] for found in findings()} == {"superseded-form"}


def test_migrate_carries_the_digests_that_were_right():
    old_project()
    write("runs/c.yaml", read("runs/c.yaml") + "status: {phase: Completed}\n")
    edit(
        "runs/d.yaml",
        "bindings: {r: {skillRef: writer}}",
        "bindings: {r: {skillRef: writer, fallback: {skillRef: writer}}}",
    )
    before, patch = tree(), run("migrate", "--diff")
    assert (
        patch.status == 1 and tree() == before and "+  - {name: notes, type: content" in patch.out
    )
    assert run("migrate").status == 0 and findings() == ["runs/d.yaml stale-snapshot"]
    assert "# kept" in read("old.yaml") and read("runs/c.yaml").count("artifactRef") == 2
    before, result = tree(), run("migrate")
    assert (result.status, result.out) == (0, "Nothing to migrate.\n") and tree() == before


def test_migrating_one_file_keeps_the_digests_of_the_others_right():
    old_project()
    assert run("migrate", "old.yaml").status == 0
    assert {found.split()[1] for found in findings()} == {"superseded-form"}
    assert "type: file, required" not in read("old.yaml") and "sourcePath" in read("runs/a.yaml")


def test_migrate_lists_what_needs_a_person():
    edit("flow.yaml", "[{name: house}]", "[house]"), edit("flow.yaml", "- id: one", "- name: one")
    (
        edit("flow.yaml", "{flowInput: notes}", "user.notes"),
        edit("flow.yaml", "{flowInput: facts}", "user.other"),
    )
    artifact = (
        "spec: {type: a, contentRef: {type: url, url: 'https://example.com', data: {kept: 1}}}"
    )
    write("a.yaml", head("Artifact", "a") + artifact)
    result = run("migrate")
    assert result.status == 1 and read("flow.yaml") == FLOW.replace(
        "{flowInput: facts}", "user.other"
    )
    assert [line.split(":")[0] for line in result.out.splitlines()[-2:]] == ["a.yaml", "flow.yaml"]
    assert "kept" in read("a.yaml")


def test_migrate_drops_no_second_location():
    old_project()
    edit("clip.yaml", "type: url,", "type: url, path: a,")
    edit("runs/d.yaml", "path: in/notes.md", "path: in/notes.md, url: 'https://example.com/b'")
    assert run("lock", "runs").status == 0
    result = run("migrate")
    assert result.status == 1 and "clip.yaml:" in result.out and "runs/d.yaml:" in result.out
    assert "path: a" in read("clip.yaml") and "example.com/b" in read("runs/d.yaml")
    assert {found.split()[1] for found in findings()} == {"superseded-form"}


def apply_json_edits(edits):
    for change in sorted(edits, key=lambda e: (e["line"], e["column"]), reverse=True):
        lines = ("" if change.get("create") else read(change["path"])).splitlines(keepends=True)
        start, end = (
            len("".join(lines[: change[line] - 1])) + change[column] - 1
            for line, column in (("line", "column"), ("endLine", "endColumn"))
        )
        text = "".join(lines)
        write(change["path"], text[:start] + change["text"] + text[end:])


def test_a_script_can_fix_from_the_json():
    print_runs()
    (
        edit("flow.yaml", "flowInput: 角度", "flowInput: 角"),
        edit("runs/a.yaml", "in/notes.md", "notes.md"),
    )
    (
        edit("objects.yaml", "name: writer", "name: other"),
        edit("objects.yaml", "a.b/write", "a.b/other"),
    )
    for _round in range(6):
        found = [
            f for f in run("check", "--output-format", "json").json if f["severity"] == "error"
        ]
        if found:
            apply_json_edits(found[0]["fixes"][0]["edits"])
    assert findings() == [] and os.path.exists("writer.yaml")


def test_no_fix_in_the_json_repeats_a_private_value():
    run(*PRINT, "--input", "角度=text:Secret", "--out", "a.yaml")
    edit("a.yaml", "value: Secret", "value: Dear Secret4711: hello")
    result = run("check", "--output-format", "json")
    assert result.status == 1 and "Secret" not in result.out


def test_schema_prints_one_kind():
    schema = run("schema", "flow").json
    jsonschema.validate(data("flow.yaml")[0], schema)
    assert not jsonschema.Draft7Validator(schema).is_valid(data("objects.yaml")[0])
    assert (
        "InputBinding" not in json.dumps(schema)
        and "Did you mean `Flow`" in run("schema", "Flwo").err
    )
