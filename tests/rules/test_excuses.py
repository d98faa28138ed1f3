"""Only an error that is reported may excuse another, and shared registries are checked against."""

import os

import pytest

from tests.commands import edit, findings, read, run, skill, write
from tests.harness import head

SETTINGS = "huoban-lsp.toml"
FLOW = (
    head("Flow", "f")
    + "spec:\n  stages:\n  - id: one\n    requires: {capability: a.b/c, role: r}\n"
)
RUN = head("Run", "r") + "spec:\n  flowRef: {name: f}\n  bindings:\n    r: {skillRef: s}\n"
SKILL = skill("s", "a.b/c")
ADAPTER = head("Adapter", "s") + (
    "spec:\n  source: {type: skillMd, path: hello/SKILL.md}\n  capabilities: [a.b/c]\n"
    "  sideEffects: {declared: [writeFile]}\n"
    "  requirements: [{id: a, type: localPath, target: {path: hello/SKILL.md, access: [read]}}]\n"
)


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / "app").mkdir()
    monkeypatch.chdir(tmp_path / "app")
    write(SETTINGS, ""), write("flow.yaml", FLOW), write("skill.yaml", SKILL)
    write("runs/r.yaml", RUN), run("lock", "runs/r.yaml")
    assert findings() == []


def is_ready():
    return run("preflight", "runs/r.yaml").status == 0


@pytest.mark.parametrize(
    ("name", "old", "new", "rule"),
    [
        ("skill.yaml", "{name: s}", "{}", "unknown-object"),
        ("skill.yaml", "[a.b/c]", "[a.b/c", "broken-object"),
        ("skill.yaml", "apiVersion", SKILL + "---\napiVersion", "duplicate-object"),
        ("flow.yaml", "role: r}", "role: [x]}", "broken-object"),
        ("flow.yaml", "id: one", "id: one\n    zzz: 1", "stale-snapshot"),
    ],
)
def test_an_error_outside_the_named_paths(name, old, new, rule):
    edit(name, old, new)
    assert [found.split()[0] for found in findings()] == [name]
    assert f"runs/r.yaml {rule}" in findings("runs") and not is_ready()


def test_an_error_that_is_turned_off():
    edit("skill.yaml", "{name: s}", "{}"), write(SETTINGS, 'rules.missing-field = "off"')
    assert findings() == ["runs/r.yaml unknown-object"]


def test_an_error_that_the_run_does_not_reach():
    write("other.yaml", skill("other").replace("readFile]", "x"))
    assert findings("runs") == []


def borrow_adapter(folder, source):
    os.remove("skill.yaml"), write(f"{folder}/adapters/s.yaml", ADAPTER)
    edit("runs/r.yaml", "skillRef", "adapterRef"), write(".gitignore", "vendor")
    if source.startswith("{"):
        write("registry.yaml", f"{head('Registry', 'g')}spec: {{sources: [{source}]}}")
    else:
        write(SETTINGS, f'registry-paths = ["{source}"]')
    assert run("lock", "runs/r.yaml").status == 0 and findings() == []


@pytest.mark.parametrize(
    ("folder", "source", "marked"),
    [
        ("../shared", "../shared", False),
        ("../shared", "../shared/adapters", True),
        ("../shared", "../shared/adapters/s.yaml", True),
        ("../shared", "{type: local, path: ../shared}", False),
        ("vendor/x", "{type: git, url: 'https://example.com/x.git', path: vendor/x}", False),
    ],
)
def test_a_borrowed_objects_paths_start_at_its_own_root(folder, source, marked):
    borrow_adapter(folder, source)
    if marked:
        write(f"{folder}/{SETTINGS}", "")
    write("hello/SKILL.md", "the wrong file")
    assert not is_ready()
    os.renames("hello/SKILL.md", f"{folder}/hello/SKILL.md")
    assert is_ready()


def test_a_remote_source_without_a_copy_is_no_mistake():
    sources = "[{type: git, url: 'https://example.com/x', path: x}, {type: http, path: /}]"
    write("registry.yaml", f"{head('Registry', 'g')}spec: {{sources: {sources}}}")
    assert findings() == []


def test_sources_that_disagree():
    os.remove("skill.yaml"), write(SETTINGS, 'registry-paths = ["../one", "../two"]')
    write("../one/s.yaml", SKILL), write("../two/s.yaml", "# A copy.\n" + SKILL)
    assert findings() == [] and is_ready()
    edit("../two/s.yaml", "readFile", "spendMoney")
    assert findings() == ["runs/r.yaml ambiguous-object"] and not is_ready()
    write("skill.yaml", SKILL)
    assert findings() == [] and is_ready()


def test_a_broken_borrowed_object():
    os.remove("skill.yaml"), write(SETTINGS, 'registry-paths = ["../one"]')
    write("../one/s.yaml", SKILL.replace("readFile", "x"))
    [found] = run("check", "--output-format", "json").json
    assert (found["rule"], found["related"][0]["path"]) == ("broken-object", "../one/s.yaml")


def test_a_registry_path_that_leads_nowhere():
    write(SETTINGS, '# "../gone"\nregistry-paths = [\n  ".",\n  "../gone",\n]')
    result = run("check", "--output-format", "concise")
    assert result.status == 0 and f"{SETTINGS}:4:3: warning[missing-registry-source]" in result.out


def test_an_adapter_with_no_trust_is_unknown():
    write("hello/SKILL.md", "Say hello."), borrow_adapter(".", ".")
    rules = "[{effect: deny, when: {trustLevels: [unknown]}}]"
    write("policy.yaml", f"{head('Policy', 'p')}spec: {{rules: {rules}}}")
    edit("runs/r.yaml", "  bindings:", "  policyRefs: [{name: p}]\n  bindings:")
    run("lock", "runs/r.yaml")
    assert findings() == ["runs/r.yaml deny-rule-matches"]
    spec = "{subjectRef: {kind: Adapter, name: s}, source: {type: local}, level: reviewed}"
    write("trust.yaml", f"{head('Trust', 't')}spec: {spec}")
    assert findings() == []


@pytest.mark.parametrize(("value", "status"), [("x", 0), ("", 1), (" ", 1)])
def test_an_empty_credential_is_missing(monkeypatch, value, status):
    needs = "[{id: a, type: credential, target: {env: KEY}, freshness: {maxAgeSeconds: 1}}]"
    write("skill.yaml", f"{SKILL}  requirements: {needs}"), monkeypatch.setenv("KEY", value)
    assert run("preflight", "runs/r.yaml").status == status


def test_a_file_binding_is_held_to_the_media_types():
    edit(
        "flow.yaml",
        "  stages:",
        "  inputs: [{name: a, type: content, required: true, mediaTypes: [text/csv]}]\n  stages:",
    )
    binding = "{a: {type: file, contentRef: {type: file, path: a.pdf}}}"
    (
        write("a.pdf", ""),
        edit("runs/r.yaml", "  bindings:", f"  inputBindings: {binding}\n  bindings:"),
    )
    run("lock", "runs/r.yaml")
    assert "runs/r.yaml input-mismatch" in findings() and not is_ready()


def test_conditions_of_another_snapshot_go():
    save = ["preflight", "runs/r.yaml", "--report", "report.yaml", "--out", "runs/r.yaml"]
    run(*save)
    assert "type: PreflightReady" in read("runs/r.yaml")
    edit("runs/r.yaml", "  bindings:", "  mode: dryRun\n  bindings:")
    run(*save, "--stage", "one")
    assert "type: Preflight" not in read("runs/r.yaml") and findings() == []
