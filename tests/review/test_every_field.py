"""Every field of every kind is changed, added and removed. Only the listed results are harmless."""

import copy
import json
import re
from contextlib import closing
from functools import lru_cache

import pytest

from huoban_lsp.project.index import Project
from huoban_lsp.project.source import from_text
from huoban_lsp.review.compare import ProjectComparison
from huoban_lsp.review.readability import UnreadFiles
from huoban_lsp.schema.catalog import ENVELOPE, kinds
from huoban_lsp.schema.shape import definition
from huoban_lsp.workspace.checkout import Checkout
from huoban_lsp.workspace.project_disk import ProjectDisk
from huoban_lsp.workspace.revision import Revision
from tests.cases import ALL_CASES
from tests.commands import data, write
from tests.review.history import git, needs_git, start, write_marked

pytestmark = needs_git

# Otherwise a comparison is made only as far as its verdict is in question.
RUNS_TO_THE_END = ALL_CASES
HASH = "sha256:" + "0" * 64
REQUIREMENTS = """
    - {id: a, type: objectRef, target: {kind: Profile, name: one}}
    - {id: b, type: localPath, target: {path: a.md, access: [read]}, origin: inferred, reviewStatus: accepted}
    - {id: c, type: executable, target: {name: git}}
    - {id: d, type: mcpTool, target: {serverUrl: "https://a.dev", name: t}, freshness: {maxAgeSeconds: 9}}
    - {id: e, type: mcpResource, target: {serverUrl: "https://a.dev", uri: "db://t"}, freshness: {maxAgeSeconds: 9}}
    - {id: f, type: credential, target: {env: KEY}, freshness: {maxAgeSeconds: 9}}
    - {id: g, type: contextSource, target: {url: "https://a.dev"}, freshness: {maxAgeSeconds: 9}}"""
# Each branch of each union is here once. What else the schemas allow is made up from them.
PROJECT = f"""
@Flow one
spec:
  inputs: [{{name: a, type: content, required: true}}, {{name: b, type: objectRef, required: true, objectKinds: [Profile]}}]
  profileRefs: [{{name: one}}]
  stages:
    - {{id: one, requires: {{capability: a.dev/one, role: one}}, inputs: [{{name: a, from: {{flowInput: a}}}}], outputs: [{{name: a, artifactType: a}}]}}
    - {{id: two, uses: two, inputs: [{{name: a, from: {{stageOutput: {{stage: one, output: a}}}}}}]}}
  checkpoints: [{{before: two, type: humanApproval, required: true}}]
  lifecycle: [{{id: one, on: stage.failed, delivery: required, requires: {{capability: a.dev/one, role: one}}, timeoutSeconds: 5, retry: {{maxAttempts: 2}}}}]
---
@Run one
spec:
  flowRef: {{name: one}}
  mode: dryRun
  bindings: {{one: {{skillRef: one, fallback: {{adapterRef: two}}}}, two: {{adapterRef: two, fallback: {{skillRef: one}}}}}}
  inputBindings:
    a: {{type: content, contentRef: {{type: file, path: a.md}}, hash: "{HASH}"}}
    b: {{type: objectRef, objectRef: {{kind: Profile, name: one}}, hash: "{HASH}"}}
    c: {{type: text, value: one}}
    d: {{type: artifactRef, artifactRef: {{name: one}}, hash: "{HASH}"}}
    e: {{type: file, contentRef: {{type: file, path: a.md}}, hash: "{HASH}"}}
    f: {{type: content, contentRef: {{type: url, url: "https://a.dev"}}}}
    g: {{type: content, contentRef: {{type: gitBlob, repository: a, objectId: "{"a" * 40}"}}}}
status:
  preflight: {{scope: {{type: stage, stage: one}}, snapshotHash: "{HASH}", checkedAt: now, reportRef: {{name: one}}}}
  lifecycleInvocations:
    - {{handlerId: one, eventId: a, eventType: checkpoint.resolved, checkpointRef: {{name: one}}, phase: Failed, attempts: 1, lastAttemptTime: now}}
---
@Skill one
spec:
  capabilities: [a.dev/one]
  sideEffects: {{declared: [readFile, spendMoney]}}
  requirements:{REQUIREMENTS}
---
@Adapter two
spec: {{source: {{type: mcpTool, url: "https://a.dev", tool: t}}, capabilities: [a.dev/one], sideEffects: {{declared: [spendMoney]}}, trustRef: {{name: one}}}}
---
@Adapter three
spec: {{source: {{type: skillMd, path: a.md}}, capabilities: [a.dev/one], sideEffects: {{declared: []}}}}
---
@Trust one
spec: {{subjectRef: {{kind: Adapter, name: two}}, source: {{type: local}}, level: reviewed, sandbox: {{required: true, network: restricted}}}}
---
@Profile one
spec: {{layers: [{{name: a, content: a}}], policyRefs: [{{name: one}}]}}
---
@Policy one
spec:
  defaults: {{unknownSideEffect: requireApproval}}
  rules: [{{effect: requireApproval, when: {{sideEffects: [spendMoney]}}}}, {{effect: allow, when: {{capabilities: [a.dev/two]}}}}]
---
@Registry one
spec: {{sources: [{{type: git, url: "https://a.dev"}}]}}
---
@Checkpoint one
spec: {{runRef: {{name: one}}, reason: a}}
---
@Artifact one
spec: {{type: a, runRef: {{name: one}}, contentRef: {{type: object, data: {{a: 1}}}}}}
---
@Artifact three
spec: {{type: a, contentRef: {{type: gitBlob, repository: a, objectId: "{"a" * 40}"}}}}
---
{{id: a, type: checkpoint.resolved, occurredAt: now, runRef: {{name: one}}, checkpointRef: {{name: one}}}}
"""
STRINGS = ["one", "two", "a.dev/one", "a.dev/two", "https://a.dev", "https://b.dev", "text/plain", "KEY", "OTHER", HASH, HASH[:-1] + "1", "a" * 40, "b" * 40]  # fmt: skip
ABSENT = "(absent)"


def anything(old, new):
    return True


def added(old, new):
    return old == ABSENT


def removed(old, new):
    return new == ABSENT


def becomes(*values):
    return lambda old, new: new in values


def default(value):
    return lambda old, new: {old, new} == {ABSENT, value}


def empty(old, new):
    return all(value in (ABSENT, [], {}) for value in (old, new))


# The manual's list, as it bears on this project. It shares nothing with the product's.
HARMLESS = {
    # No change of meaning
    r".*Refs?(\[\])?\.kind": lambda old, new: ABSENT in (old, new),
    r".*requirements\[\]\.optional": default(False),
    r".*requirements\[\]\.origin": default("declared"),
    r".*\.(labels|annotations|status|conditions|requirements|profileHints|\w+Refs|inputs|outputs)": empty,
    # A name that nothing else uses, so that to change it is to rename it everywhere
    r"(Registry|Adapter|Artifact)\.metadata\.name|.*stages\[\]\.outputs\[\]\.name|.*(requirements|lifecycle)\[\]\.id": anything,
    # Labels and descriptions
    r".*\.metadata\.(labels|annotations)\.(\*|huoban-lsp/description)": anything,
    r"Flow\.spec\.inputs\[\]\.description|.*\.checkpoint\.reason|Flow\.spec\.checkpoints\[\]\.reason": anything,
    # Generations
    r".*\.metadata\.generation": lambda old, new: new == 2 or {old, new} == {ABSENT, 1},
    r"\w+\.spec\..*(Refs?(\[\])?|target)\.generation": becomes(1),
    # Tightenings
    r"Run\.spec\.mode": becomes("explain"),
    r"Trust\.spec\.level": becomes("unknown"),
    r"Trust\.spec\.sandbox\.network": becomes("deny"),
    r"(Skill|Adapter)\.spec\.checkpoint\.required": becomes(True),
    r"Flow\.spec\.checkpoints\[\]": lambda old, new: old == ABSENT and new["required"],
    r"Policy\.spec\.defaults\.unknownSideEffect|Policy\.spec\.rules\[\]\.effect": lambda old, new: new == "deny" or (old, new) == ("allow", "requireApproval"),
    r"Policy\.spec\.rules\[\]": lambda old, new: (old if new == ABSENT else new)["effect"] == ("allow" if new == ABSENT else "deny"),
    r"requireApproval rule\.when\.\w+\[\]": added,
    r"requireApproval rule\.when\.\w+": removed,
    r"allow rule\.when\.(sideEffects|trustLevels)": added,
    r"allow rule\.when\.(sideEffects|trustLevels)\[\]": anything,
    r"allow rule\.when\.capabilities\[\]": lambda old, new: new in (ABSENT, "a.dev/two"),
    r".*\.sideEffects\.declared\[\]": lambda old, new: new == ABSENT and old != "spendMoney",
    r"Run\.spec\.bindings\.\*\.fallback": removed,
    # A Policy that is in force already
    r"(Flow|Run)\.spec\.policyRefs(\[\])?": lambda old, new: '"one"' in json.dumps([old, new]),
    # The inline values of a Run that does not execute
    r"Run\.spec\.inputBindings\.\*\.value": anything,
    r"Run\.spec\.inputBindings\.\*": lambda old, new: "value" in (old if new == ABSENT else new),
    # The later spelling of an input
    r"Run\.spec\.inputBindings\.\*\.type": lambda old, new: (old, new) == ("file", "content"),
}  # fmt: skip


def samples(shape):
    """A few valid values, each as small as it can be."""
    if shape.type == "array":
        return [[], *([item] for item in samples(shape.item)[:1])]
    if shape.type == "object":
        return [filled(shape, {}), *([] if shape.fields or shape.others.type else [{"a": 2}])]
    if values := shape.get("enum"):
        return values[:4]
    by_type = {"integer": [2, 1], "boolean": [False, True], "": [True, "one"]}
    return list(filter(shape.accepts, by_type.get(shape.type, STRINGS)))[1::-1]


def filled(shape, start):
    narrowed = shape.narrow(start)
    keys = narrowed.required + narrowed.alternatives[:1]
    return {key: start.get(key) or samples(narrowed.fields[key])[-1] for key in keys}


def mutations(value, shape, field):
    """Each as the field, its value before and after, and `value` before and after."""
    for tag in ("type", "eventType") if shape.branches else ():
        for other in shape.child(tag).values:
            if other != value[tag]:
                yield (
                    f"{field}.{tag}",
                    value[tag],
                    other,
                    value,
                    filled(shape, value | {tag: other, "target": None}),
                )
    shape = shape.narrow(value)
    if isinstance(value, dict):
        fields = {key: inner for key, inner in shape.fields.items() if not inner.forbidden}
        if shape.others.type:
            fields |= dict.fromkeys([*value, "more"], shape.others) | fields
        if not fields:
            yield field, value, {"b": 2}, value, {"b": 2}
        for key, inner in fields.items():
            name = f"{field}.{key if key in shape.fields else '*'}"
            if key == "when":
                name = f"{value['effect']} rule.when"
            for *change, old, new in _of_slot(value.get(key, ABSENT), inner, name):
                yield *change, _with(value, key, old), _with(value, key, new)
    elif isinstance(value, list):
        for at, item in enumerate([*value, ABSENT]):
            for *change, old, new in _of_slot(item, shape.item, f"{field}[]", is_deep=not value):
                yield *change, _put(value, at, old), _put(value, at, new)
    else:
        yield from (
            (field, value, other, value, other) for other in samples(shape) if other != value
        )


def _of_slot(value, shape, field, is_deep=True):
    if value != ABSENT:
        yield field, value, ABSENT, value, ABSENT
        yield from mutations(value, shape, field)
        return
    made = samples(shape)
    yield from ((field, ABSENT, sample, ABSENT, sample) for sample in made)
    if made and is_deep:
        yield from _of_slot(made[-1], shape, field)


def _with(mapping, key, value):
    return {k: v for k, v in (mapping | {key: value}).items() if v != ABSENT}


def _put(items, at, value):
    return [item for item in (*items[:at], value, *items[at + 1 :]) if item != ABSENT]


def schema_fields(shape, field):
    """Of every branch. The data of a Preflight report is compared whole."""
    for variant in (shape, *(type(shape)([branch["then"]]) for branch in shape.branches)):
        for key, inner in variant.fields.items():
            if not inner.forbidden and not field.endswith(".data"):
                yield f"{field}.{key}"
                yield from schema_fields(inner, f"{field}.{key}")
        if variant.type == "array":
            yield from schema_fields(variant.item, f"{field}[]")
        elif variant.others.type:
            yield from schema_fields(variant.others, f"{field}.*")


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    """The objects, and a function that compares the project with one of them in two forms."""
    root = tmp_path_factory.mktemp("fields").resolve()
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(root)
        write_marked(PROJECT), write("a.md", "Some text."), start()
        objects = data("main.yaml")

    parse = lru_cache(8)(from_text)

    def source(number, value):
        return parse(str(root / f"{number}.json"), json.dumps(value))

    projects = [Project(str(root), ProjectDisk(str(root))) for _side in range(2)]

    def put(number, *sources):
        for project, each in zip(projects, sources, strict=True):
            project.put(str(root / f"{number}.json"), each)

    sources = [source(*entry) for entry in enumerate(objects)]
    for number, each in enumerate(sources):
        put(number, each, each)

    def needs_a_person(number, old, new, *, may_pass=False):
        """None if either form is broken. No later step makes an entry harmless."""
        forms = [source(number, value) for value in (old, new)]
        if not all(form.documents and form.documents[0].is_well_formed for form in forms):
            return None
        if may_pass and not RUNS_TO_THE_END:
            return False
        put(number, *forms)
        comparison = ProjectComparison(*projects, revision)
        found = comparison.ledger.entries.values()

        def has_risk():
            return any(entry.is_risk for entries in found for entry in entries)

        try:
            for _step in comparison.run(str):
                if found and not RUNS_TO_THE_END and has_risk():
                    break
        except UnreadFiles:
            return None
        finally:
            put(number, sources[number], sources[number])
        return has_risk()

    with closing(Checkout(str(root))) as checkout:
        revision = Revision(checkout, git("rev-parse", "HEAD", cwd=root))
        yield objects, needs_a_person


@pytest.mark.parametrize("kind", [*kinds(), ENVELOPE])
def test_each_result_needs_a_person_or_is_on_the_list(judge, kind):
    objects, needs_a_person = judge
    tried, passed = set(), []
    for number, entry in enumerate(objects):
        if entry.get("kind", ENVELOPE) != kind:
            continue
        for field, old, new, *forms in mutations(entry, definition(kind), kind):
            is_listed = any(
                re.fullmatch(f, field) and holds(old, new) for f, holds in HARMLESS.items()
            )
            if (found := needs_a_person(number, *forms, may_pass=is_listed)) is None:
                continue
            tried.add(re.sub(r"\w+ rule", "Policy.spec.rules[]", field))
            if not (found or is_listed):
                passed.append((field, old, new))
    assert not passed, "\n".join(map(str, passed))
    # A field counts as tried if something inside it was. Requirements are tried on the Skill.
    untried = {
        field
        for field in schema_fields(definition(kind), kind)
        if not any(other.startswith(field) for other in tried)
        if kind == "Skill" or ".requirements[]" not in field
    }
    assert untried <= {f"{kind}.apiVersion", f"{kind}.kind"}


def _mappings(value, path=()):
    if isinstance(value, dict):
        yield path
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _mappings(inner, (*path, key))


def test_a_field_that_the_schemas_gain_later_needs_review(judge, monkeypatch):
    """Such a field is valid, and no code has heard of it."""
    objects, needs_a_person = judge
    monkeypatch.setattr("huoban_lsp.project.document.Document.is_well_formed", True)
    for number, entry in enumerate(objects):
        for path in _mappings(entry):
            for values in (ABSENT, []), (1, ABSENT), (1, True), (["a", "b"], ["b", "a"]):
                forms = [copy.deepcopy(entry) for _side in values]
                for holder, value in zip(forms, values, strict=True):
                    for key in path:
                        holder = holder[key]
                    holder |= {} if value == ABSENT else {"later": value}
                if path[-1:] not in [("inputBindings",), ("bindings",)]:
                    assert needs_a_person(number, *forms), (path, values)


def test_a_label_needs_review_once_a_rule_has_a_condition_that_diff_does_not_know(
    judge, monkeypatch
):
    objects, needs_a_person = judge
    number, flow = next(pair for pair in enumerate(objects) if pair[1].get("kind") == "Flow")
    labelled = flow | {"metadata": flow["metadata"] | {"labels": {"team": "night"}}}
    assert needs_a_person(number, flow, labelled) is False
    monkeypatch.setattr("huoban_lsp.review.policy_changes.CONDITIONS", ("a", "b", "c"))
    assert needs_a_person(number, flow, labelled)
