"""What is plainly meant as Huoban's gets a finding. Another product's document gets none."""

import json

import pytest

from huoban_lsp.ide.actions import quick_fixes
from huoban_lsp.project.source import MAX_BYTES
from huoban_lsp.text import Span
from tests.commands import findings, run, skill, write
from tests.harness import Memory, check, head, newsroom
from tests.readers import ruamel

VERSION = "apiVersion: huoban.dev/v1alpha1\n"
BROKEN_RUN = head("Run", "r") + "spec:\n  flowRef: {name: nothing}\n  mode: never\n"
SLIPS = [
    *("houban.dev/v1alpha1", "Huoban.dev/v1alpha1", "HUOBAN.DEV/V1ALPHA1", "huoban.dev", "huoban"),
    *("huoban/v1alpha1", "huoban.dev／v1alpha1", "“huoban.dev/v1alpha1”", "‘huoban.dev/v1alpha1’"),
    *(
        "huoban.io/v1alpha1",
        "huoban。dev/v1alpha1",
        "ｈｕｏｂａｎ.dev/v1alpha1",
        "huoban.dev.v1alpha1",
    ),
    *("https://huoban.dev/v1alpha1", "huoban.dev\\v1alpha1", "api.huoban.dev/v1", "hoban.dev/v1"),
    *("v1alpha1", "v1", "", "1", "活板/v1alpha1", None),
]


def assert_one_error_with_a_fix(text, name="a.yaml"):
    memory = Memory({name: text})
    [(_name, finding)] = memory.findings()
    assert (finding.rule, finding.severity) == ("unknown-api-version", "error")
    fix = quick_fixes(memory.checker, memory.document(name), Span(finding.start, finding.end))[0]
    return ruamel(fix.change.text)


@pytest.mark.parametrize("version", SLIPS)
def test_a_mistyped_or_missing_version(version):
    line = "" if version is None else f"apiVersion: {version}\n"
    assert assert_one_error_with_a_fix(BROKEN_RUN.replace(VERSION, line)) == ruamel(BROKEN_RUN)


def test_every_kind_is_known_without_its_version():
    kinds = set()
    for document in newsroom().project.documents():
        data = dict(document.root.data)
        if data.pop("apiVersion", None) and not document.as_run.is_finished:
            fixed = assert_one_error_with_a_fix(json.dumps(data, indent=2), "a.json")
            assert fixed == [document.root.data]
            kinds.add(document.kind)
    assert len(kinds) == 10


def test_an_object_with_a_mistyped_version_still_has_its_name():
    memory = newsroom().edit("skills/fact-checker.yaml", "huoban.dev", "houban.dev")
    assert memory.rules() == ["unknown-api-version"]


@pytest.mark.parametrize(
    "around", ["<<<<<<< HEAD\n§\n=======\n§\n>>>>>>> topic\n", "```json\n§\n```\n", "// Ours.\n§"]
)
@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("name", ["a.json", "a.yaml"])
def test_json_with_something_before_its_brace(around, indent, name):
    text = around.replace("§", json.dumps(ruamel(BROKEN_RUN)[0], indent=indent))
    assert "syntax-error" in Memory({name: text}).rules()
    assert Memory({name: text.replace("huoban.dev", "tekton.dev")}).rules() == []


STRANGERS = [
    ("kyverno.io/v1", "Policy", "{rules: [{name: a, match: {any: []}, validate: {message: b}}]}"),
    ("policy.open-cluster-management.io/v1", "Policy", "{disabled: false, policy-templates: []}"),
    ("audit.k8s.io/v1", "Policy", "{rules: [{level: Metadata}]}"),
    ("tekton.dev/v1alpha1", "Run", "{ref: {kind: Example}, params: []}"),
    ("logging.banzaicloud.io/v1beta1", "Flow", "{filters: [], localOutputRefs: [a]}"),
    ("kubeflow.org/v1", "Profile", "{owner: {kind: User, name: a}}"),
    ("hnc.x-k8s.io/v1alpha2", "Registry", "{sources: [{url: a, auth: b, mirror: c}]}"),
    ("huoban.com/v1", "Flow", "{tables: [a]}"),
    ("douban.com/v1", "Profile", "{nickname: a}"),
    ("hub.dev/v1", "Adapter", "{image: a}"),
]


@pytest.mark.parametrize(("version", "kind", "spec"), STRANGERS)
@pytest.mark.parametrize("breakage", ["", "no version", "bad line"])
def test_a_look_alike_gets_nothing(version, kind, spec, breakage):
    text = f"kind: {kind}\nmetadata:\n  name: a\n  labels: {{huoban.dev/seen: b}}\nspec: {spec}\n"
    text = text if breakage == "no version" else f"apiVersion: {version}\n{text}"
    assert Memory({"a.yaml": text + "a b: [\n" * (breakage == "bad line")}).rules() == []


def test_our_fields_in_another_group_are_not_ours():
    assert Memory({"a.yaml": BROKEN_RUN.replace("huoban.dev", "example.com")}).rules() == []


def test_objects_in_a_list():
    check("""
        apiVersion: v1
        kind: List
        items:
        - {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
        - {apiVersion: huoban.dev/v1alpha1, kind: Skill, metadata: {name: a}}
        #  ^^^^^^^^^^ object-list error: one object in each document
        - {apiVersion: huoban.dev/v1alpha1, kind: Skill, metadata: {name: b}}
        #- array.json
        [{"apiVersion": "huoban.dev/v1alpha1", "kind": "Skill", "spec": {}}]
        # ^^^^^^^^^^^^ object-list
        #- references.yaml
        - {apiVersion: huoban.dev/v1alpha1, kind: Skill, name: a}
    """)


@pytest.mark.parametrize(
    ("line", "rules"),
    [
        ("value: Dear {{name}}: ferries stop", {"syntax-error", "invalid-value"}),
        ("value: {{name}} is late", {"syntax-error", "invalid-value"}),
        ("value: Dear {{ .Name }}", {"invalid-value"}),
        ("value: a\n      hash: x-{{date}}", {"field-not-allowed", "invalid-value"}),
        ("value: a\n      hash: {{ digest }}", {"template-file"}),
        ("value: a\n      {% if b %}", {"template-file"}),
        ("value: a\n{{- end }}", {"template-file"}),
    ],
)
def test_braces_in_text_are_no_template(line, rules):
    text = f"{BROKEN_RUN}  inputBindings:\n    a:\n      type: text\n      {line}\n"
    found = Memory({"a.yaml": text}).findings()
    assert {f.rule for _name, f in found} - {"unknown-object", "missing-snapshot"} == rules
    assert all(f.severity == "error" for _name, f in found if f.rule in rules)


def test_a_named_file_that_is_not_ours_is_said_to_be_skipped(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("other.yaml", "a: b")
    result = run("check", "other.yaml")
    assert result.status == 0 and "Skipped `other.yaml`: no document" in result.out
    result = run("check", "other.yaml", "--output-format", "json")
    assert result.json == [] and "Skipped" in result.err


def test_an_object_past_the_size_limit_is_not_overlooked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("big.yaml", f"a: {'b' * MAX_BYTES}\n---\n{skill('a')}")
    assert findings() == ["big.yaml limit-exceeded"]
