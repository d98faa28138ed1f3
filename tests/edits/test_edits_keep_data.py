"""Every kind of edit, in every style, judged by a parser that is not ours.

An edit must change only the places that it is about. It must change a styled project exactly as it
changes the same data in plain JSON. Every comment stays, and every value that stays is spelled as
it was. Only an alias excuses a refusal.
"""

import contextlib
import copy
import json
import os
import random
import re
from datetime import UTC, datetime

import pytest

from huoban_lsp.edits import proof
from huoban_lsp.edits.autofix import Autofix
from huoban_lsp.edits.lock import lock
from huoban_lsp.edits.migration import migrate
from huoban_lsp.edits.moves import update_paths
from huoban_lsp.edits.new_run import create_run
from huoban_lsp.edits.print_run import revised
from huoban_lsp.edits.rename import rename
from huoban_lsp.findings import Refusal
from huoban_lsp.ide.actions import quick_fixes
from huoban_lsp.preflight.walk import preflight
from huoban_lsp.protocol.source_hash import IMPORTED_FROM, SOURCE_HASH
from huoban_lsp.review.accept import SignOff, accept
from huoban_lsp.review.source_review import SourceReview
from huoban_lsp.text import Span
from huoban_lsp.workspace.old_versions import OldVersions
from tests import readers
from tests.cases import rounds
from tests.harness import ROOT, Memory
from tests.styles import as_json, styled

ROUNDS = rounds(12, quick=3)
PROSE = [
    "注意：不要超过三句。\n",
    "rye\n\n\n",
    "a: b\n\n# no comment\n- c",
    "one two",
    "end \n  \n",
    "baker",
]
RECIPE = "## Style\n\nRye.\nNo wheat.\n\n## Risk\n\nAsk before you pay.\n\n## Tests\n\n`taste`\n"
NUMBERS = {"python": 3.1, "mode": 123}
NOON = datetime(2026, 8, 1, 12, tzinfo=UTC)


class Judge:
    """npm `yaml` where it is installed. ruamel.yaml can judge only the data."""

    def __init__(self, node):
        self.node = node

    def __call__(self, name, text):
        return [json.loads(text)] if name.endswith(".json") else (self.node or readers.ruamel)(text)

    def compare_texts(self, before, after):
        notes = [re.findall(r"# note \d+", text) for text in (before, after)]
        assert sorted(notes[0]) == sorted(notes[1]), (before, after)
        if self.node and before != after:
            old, now = (" ".join(self.node(text, "comments")) for text in (before, after))
            assert set(re.findall(r"\d+", old)) == set(re.findall(r"\d+", now)), (before, after)
            old, now = (self.node(text, "scalars") for text in (before, after))
            for path in old.keys() & now.keys():
                (value, was), (new_value, written) = old[path], now[path]
                # A snapshot in the wrong order is written anew.
                is_moved = "/snapshot/" in path and was.startswith(("|", ">"))
                if json.dumps(value) == json.dumps(new_value) and not is_moved:
                    assert was.rstrip() == written.rstrip(), (path, before, after)


@pytest.fixture(scope="module")
def read():
    has_node = os.environ.get("HUOBAN_NODE_YAML")
    with readers.node() if has_node else contextlib.nullcontext() as node:
        yield Judge(node)


def new(kind, name, spec, **more):
    head = {"apiVersion": "huoban.dev/v1alpha1", "kind": kind, "metadata": {"name": name}}
    return {**head, "spec": spec, **more}


def bakery(rng):
    """Objects by name. Prose ends most mappings, where an edit is likeliest to hurt it."""

    def prose():
        return rng.choice(PROSE)

    def skill(name):
        return new("Skill", name, {"capabilities": ["a.b/bake"], "sideEffects": {"declared": []}})

    def stage(id, source):
        requires = {"capability": "a.b/bake", "role": "师傅"}
        outputs = [{"name": "loaf", "artifactType": "bread"}]
        return {"id": id, "requires": requires, "inputs": [{"name": "in", "from": source}], "outputs": outputs}  # fmt: skip

    flow = {
        "inputs": [
            {"name": "order", "type": "text", "required": True, "description": prose()},
            {"name": "oven", "type": "object", "required": False},
            {"name": "recipe", "type": "content", "required": False, "description": prose()},
        ],
        "stages": [
            stage("mix", {"flowInput": "order"}),
            stage("烘烤", {"stageOutput": {"stage": "mix", "output": "loaf"}}),
            stage("pack", {"flowInput": "recipe"}),
            stage("cool", {"flowInput": "oven"}),
        ],
        "checkpoints": [
            {"after": "mix", "type": "humanApproval", "required": True, "reason": prose()}
        ],
    }
    run = {
        "flowRef": {"name": "bread", "generation": 1},
        "mode": "dryRun",
        "policyRefs": [{"name": "strict"}],
        "bindings": {"师傅": {"skillRef": "baker", "fallback": {"skillRef": "helper"}}},
        "inputBindings": {
            "recipe": {"type": "content", "contentRef": {"type": "file", "path": "recipe.md"}, "hash": "sha256:" + "0" * 64},
            "oven": {"type": "object", "value": dict(NUMBERS)},
            "order": {"type": "text", "value": prose()},
        },
    }  # fmt: skip
    rules = [{"effect": "allow", "when": {"sideEffects": ["readFile"]}}]
    objects = [skill("baker"), skill("helper"), new("Policy", "strict", {"rules": rules})]
    objects += new("Flow", "bread", flow), new("Run", "monday", run)
    return {data["metadata"]["name"]: data for data in objects}


def plain(objects):
    return Memory({"recipe.md": RECIPE} | {f"{n}.json": json.dumps(d) for n, d in objects.items()})


def restyled(objects, rng, aliases):
    files, pending = {"recipe.md": RECIPE}, list(objects.values())
    rng.shuffle(pending)
    while pending:
        name = f"f{len(pending)}"
        if rng.random() < 0.1:
            files[f"{name}.json"] = as_json(pending.pop(), rng)
        else:
            count = rng.randint(1, 2)
            files[f"{name}.yaml"] = styled(
                pending[:count], rng, aliases=aliases, commented=not aliases
            )
            del pending[:count]
    return Memory(files)


def contents(memory, read):
    found = (
        d for name, text in memory.files.items() if name != "recipe.md" for d in read(name, text)
    )
    return {data["metadata"]["name"]: data for data in found}


def find(memory, name):
    return next(d for d in memory.project.documents() if d.name == name)


def locked(objects, read):
    memory = plain(objects)
    memory.apply_changes(lock(memory.project, find(memory, "monday")).change)
    return contents(memory, read)


def differences(old, new, path=""):
    """The path of each value that differs."""
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        old, new = dict(enumerate(old)), dict(enumerate(new))
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old.keys() | new.keys():
            yield from differences(old.get(key, ...), new.get(key, ...), f"{path}/{key}")
    elif old != new or type(old) is not type(new):
        yield path


def verify(objects, edit, scope, rng, read):
    """`edit` changes a project in memory, and `scope` matches the paths that it may change."""
    expected = plain(objects)
    edit(expected)
    expected = contents(expected, read)
    changed = list(differences(objects, expected))
    assert all(re.match(scope, path) for path in changed), changed
    for aliases in (False, True):
        memory = restyled(objects, rng, aliases)
        before = dict(memory.files)
        assert not list(differences(contents(memory, read), objects)), before
        try:
            edit(memory)
        except Refusal:
            assert aliases and memory.files == before, before
            continue
        assert not list(differences(contents(memory, read), expected)), (before, memory.files)
        for name, text in before.items():
            if name.endswith(".yaml"):
                read.compare_texts(text, memory.files[name])
            assert ("\r\n" in text) == ("\r\n" in memory.files[name]) or "\n" not in text
            assert "\r" not in text or "\n" not in memory.files[name].replace("\r\n", "")
    return changed


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_lock(read, seed):
    def edit(memory):
        memory.apply_changes(lock(memory.project, find(memory, "monday")).change)

    rng, scope = random.Random(seed), "/monday/spec/(snapshot|inputBindings/recipe/hash)"
    for snapshot in (..., None, {}, {"bindingHash": "x", "old": "a # b"}, "right", "reversed"):
        objects = bakery(rng)
        spec = objects["monday"]["spec"]
        if isinstance(snapshot, str):
            hashes = list(locked(objects, read)["monday"]["spec"]["snapshot"].items())
            snapshot = dict(hashes if snapshot == "right" else hashes[::-1])
        if snapshot is not ...:
            spec["snapshot"] = snapshot
        assert verify(objects, edit, scope, rng, read)


STAGE_FIRST = ["StagePreflightResolved", "StagePreflightReady", "RunPlanned", "PreflightReady", "StagePreflightReady"]  # fmt: skip


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_evidence(read, seed):
    def edit(memory):
        result = preflight(memory.checker, find(memory, "monday"), at=NOON)
        memory.apply_changes(result.status_change("report"))

    def condition(type):
        return {"type": type, "status": "True", "reason": "Old", "message": rng.choice(PROSE)}

    rng = random.Random(seed)
    for types in (None, [], ["RunPlanned"], ["PreflightReady", "RunPlanned"], STAGE_FIRST):
        objects = locked(bakery(rng), read)
        if types is None:
            spec = objects["monday"]["spec"]
            spec["inputBindings"] = spec.pop("inputBindings")
        else:
            objects["monday"]["status"] = {"conditions": list(map(condition, types))}
        assert verify(objects, edit, "/monday/status", rng, read)


RENAMES = [
    ("baker", "baker", "cook", "/(baker|cook)$|/monday/spec/(bindings/师傅/skillRef|snapshot/bindingHash)"),
    ("strict", "strict", "123", "/(strict|123)$|/monday/spec/(policyRefs/0/name|snapshot/policyRefHash)"),
    ("bread", "mix", "和面: 一", "/bread/spec/.*/(id|stage|after)$|/monday/spec/snapshot/flowSpecHash"),
    ("bread", "师傅", "chef", "/bread/.*/role$|/monday/spec/(bindings/(师傅|chef)$|snapshot/)"),
    ("bread", "order", "[true]", "/bread/.*/(name|flowInput)$|/monday/spec/(inputBindings/[^/]*$|snapshot/)"),
    ("baker", "a.b/bake", "a.b/roast", ".*/capabilit|/monday/spec/snapshot/flowSpecHash"),
]  # fmt: skip


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_rename(read, seed):
    rng = random.Random(seed)
    for owner, old, text, scope in RENAMES:

        def edit(memory, owner=owner, old=old, text=text):
            document = find(memory, owner)
            name = next(name for name in document.names if name.text == old)
            memory.apply_changes(*rename(memory.project, document, name.node.start, text))
            assert memory.rules() == []

        assert verify(locked(bakery(rng), read), edit, scope, rng, read)


def with_sources(objects, rng):
    """A Profile and a Trust that recorded another text of the recipe."""
    mine = {"name": "domain", "data": dict(NUMBERS), "content": rng.choice(PROSE)}
    risk = {"requiresApproval": ["publishRemote"], "inferred": True, **NUMBERS}
    layers = [
        mine,
        {"name": "source", "content": rng.choice(PROSE)},
        {"name": "style", "data": dict(NUMBERS), "content": rng.choice(PROSE)},
        {"name": "risk", "content": rng.choice(PROSE), "data": risk},
    ]
    rng.shuffle(layers)
    source = {"type": "local", "path": "recipe.md"}
    subject = {"kind": "Adapter", "name": "tidy", "generation": 1}
    inferred = {"optional": True, "origin": "inferred", "reviewStatus": "needsReview"}
    requirements = [
        {"id": "a", "type": "localPath", "target": {"path": "recipe.md", "access": ["read"]}},
        {"id": "b", "type": "localPath", "target": {"path": "b", "access": ["read"]}, **inferred},
    ]
    spec = {"source": dict(source), "capabilities": ["a.b/tidy"], "requirements": requirements}
    spec["sideEffects"] = {"declared": ["readFile", "writeFile", "deleteFile"]}
    mark = {"type": "ImportNeedsReview", "status": "True", "reason": "A", "message": rng.choice(PROSE)}  # fmt: skip
    objects["tidy"] = new("Adapter", "tidy", spec, status={"conditions": [mark]})
    objects["tidy"]["metadata"]["generation"] = 1
    objects["house"] = new("Profile", "house", {"layers": layers})
    objects["seal"] = new("Trust", "seal", {"subjectRef": subject, "source": source, "level": "reviewed"})  # fmt: skip
    for name in ("house", "seal"):
        objects[name]["metadata"]["annotations"] = {SOURCE_HASH: "sha256:" + "0" * 64}
    objects["house"]["metadata"]["labels"] = {IMPORTED_FROM: "recipe.md"}
    return objects


def choose(name, title):
    """The edit that applies a quick fix of an object."""

    def edit(memory):
        document = find(memory, name)
        span = Span(document.tree.start, document.tree.end)
        for offer in quick_fixes(memory.checker, document, span):
            if offer.fix.title.startswith(title):
                return memory.apply_offer(offer)
        raise Refusal

    return edit


def accepting(name, effects=None):
    def edit(memory):
        review = SourceReview(memory.project, find(memory, name), OldVersions())
        review.files += [review.files[0]._replace(name="脚本/a: b #c.sh")] * (name == "tidy")
        memory.apply_changes(
            *accept([review], SignOff("阿达: x", NOON, None, effects), pytest.fail).changes
        )

    return edit


def update(memory):
    memory.apply_changes(lock(memory.project, find(memory, "monday"), update=True).change)


def move(memory):
    moves = {os.path.normpath(f"{ROOT}/recipe.md"): os.path.normpath(f"{ROOT}/食谱: 一.md")}
    changes, left = update_paths(memory.project, moves)
    if left:
        raise Refusal
    memory.apply_changes(*changes)


def migrate_all(memory):
    result = migrate(memory.checker, list(memory.project.sources))
    if result.left:
        raise Refusal
    memory.apply_changes(*result.changes)


def print_again(memory):
    run = find(memory, "monday")
    spec = copy.deepcopy(run.spec.data) | {"mode": "explain", "bindings": {"师傅": {"skillRef": "helper"}}}  # fmt: skip
    del spec["policyRefs"], spec["inputBindings"]["recipe"]
    spec["inputBindings"]["oven"]["value"]["steam"] = True
    memory.apply_changes(revised(run, new("Run", "monday", spec, status={"phase": "Planned"})))


def add_run(memory):
    flow = find(memory, "bread")
    if fix := create_run(memory.project, flow, in_new_file=flow.file.is_json):
        memory.apply_changes(proof.approve_fix([flow], fix))
        if fix.create:
            memory.write("new.yaml", fix.create.text)


ACCEPTED = (
    "/(seal|tidy)/metadata/(annotations|generation)|/seal/spec/(review|subjectRef/generation)"
    "|/tidy/(status/conditions|spec/(sideEffects|requirements/1/reviewStatus))"
)
# An edit, the values that are set before the Run is locked and after, and what may change.
WRITERS = {
    "refresh": (choose("house", "Refresh"), {}, {}, "/house/(spec/layers|metadata/annotations)"),
    "refresh and keep": (choose("house", "Keep"), {}, {}, "/house/(spec/layers|metadata/annotations)"),
    "accept": (accepting("tidy", ["spendMoney", "writeFile"]), {}, {}, ACCEPTED),
    "accept, first hashes": (accepting("tidy"), {}, {"seal/metadata/annotations": ...}, ACCEPTED),
    "accept a Profile": (accepting("house"), {}, {}, "/house/(spec/layers|metadata/annotations)"),
    "update": (update, {}, {"bread/metadata/generation": 2}, "/monday/spec/flowRef/generation"),
    "move": (move, {}, {}, ".*/(path|imported-from|inputBindingHash)$"),
    "migrate": (
        migrate_all,
        {"bread/spec/inputs/2/type": "file", "monday/spec/inputBindings/recipe/type": "file", "monday/spec/inputBindings/recipe/sourcePath": "a"},
        {},
        ".*/(type|sourcePath|flowSpecHash|inputBindingHash)$",
    ),
    "print": (print_again, {}, {}, "/monday/(spec|status)"),
    "new Run": (add_run, {}, {}, "/bread-001$"),
}  # fmt: skip


@pytest.mark.parametrize("seed", range(ROUNDS // 3))
@pytest.mark.parametrize("writer", WRITERS)
def test_other_writers(read, writer, seed):
    edit, before, after, scope = WRITERS[writer]
    rng = random.Random(f"{writer} {seed}")
    objects = locked(with_values(with_sources(bakery(rng), rng), before), read)
    assert verify(with_values(objects, after), edit, scope, rng, read)


def with_values(objects, values):
    """By path. The value ... takes one out."""
    objects = copy.deepcopy(objects)
    for path, value in values.items():
        *steps, last = (int(step) if step.isdigit() else step for step in path.split("/"))
        holder = objects
        for step in steps:
            holder = holder[step]
        if value is ...:
            del holder[last]
        else:
            holder[last] = value
    return objects


# A path, the wrong value to put there (... takes it out), and what the fixes may change.
MISTAKES = [
    ("monday/spec/mode", "DryRun", ""),
    ("monday/spec/mode", None, ""),
    ("monday/spec/flowRef/generation", "1", ""),
    ("monday/spec/flowRef/generation", 2, ""),
    ("monday/spec/flowRef", "bread", ""),
    ("monday/spec/policyRefs/0", "strict", ""),
    ("monday/spec/bindings", ..., ""),
    ("monday/spec/bindings/师傅/skillRef", {"name": "baker"}, ""),
    ("monday/spec/bindings/师傅/skillRef", "bakr", "|/bakr"),
    ("monday/spec/bindings/师傅/adapterRef", "x", "|/monday/spec/bindings/师傅/skillRef"),
    ("monday/spec/inputBindings/order", ..., ""),
    ("monday/spec/inputBindings/order/zzz", "x", ""),
    ("bread/spec/inputs/0/required", ..., ""),
    ("bread/spec/inputs/0/required", "yes", ""),
    ("bread/spec/inputs/2/type", "file", ""),
    ("bread/spec/stages/0/uses", "baker", ""),
    ("bread/spec/stages/1/inputs/0/from", "stages.mix.outputs.loaf", ""),
    ("bread/spec/stages/2/requires/role", ..., ""),
    ("bread/spec/checkpoints/0/required", ..., ""),
    ("bread/spec/checkpoints/0/zzz", "x\n\n", ""),
    ("baker/spec/capabilities", "a.b/bake", ""),
    ("baker/spec/sideEffects/declared", ["readFile", "readFile"], ""),
    ("strict/spec/rules/0/effect", "Allow", ""),
]


def with_mistake(objects, path, value):
    objects = with_values(objects, {path: value})
    if isinstance(value, str):
        # Text that an alias may share with the mistake, and that no fix may change.
        objects[path.partition("/")[0]]["status"] = {"note": value}
    return objects


def offers(memory):
    """The fixes of the one error or warning. An ignore comment is not for JSON."""
    [(name, finding)] = [pair for pair in memory.findings() if pair[1].severity != "hint"]
    document = memory.source(name).document_at(finding.start)
    found = quick_fixes(memory.checker, document, Span(finding.start, finding.end))
    return [offer for offer in found if offer.finding[:3] == finding[:3]]


def fix_all(memory):
    changes = [Autofix(memory.checker, source).change for source in memory.project.sources.values()]
    if not any(change.edits for change in changes):
        raise Refusal
    memory.apply_changes(*changes)


@pytest.mark.parametrize("seed", range(ROUNDS // 2))
def test_fixes(read, seed):
    rng = random.Random(seed)
    for path, value, more in MISTAKES:
        objects = bakery(rng)
        del objects["monday"]["spec"]["inputBindings"]["recipe"]
        objects, scope = with_mistake(objects, path, value), f"/{path}{more}"
        found = offers(plain(objects))
        assert found, path
        for index in range(len(found)):

            def edit(memory, index=index, expected=found):
                fixes = [o for o in offers(memory) if not o.fix.title.startswith("Ignore")]
                if len(fixes) < len(expected):
                    raise Refusal
                memory.apply_offer(fixes[index])

            assert verify(objects, edit, scope, rng, read)
        if found[0].finding.safe:
            assert verify(objects, fix_all, scope, rng, read)

        memory = restyled(objects, rng, aliases=True)
        for offer in offers(memory):
            if offer.fix.title.startswith("Ignore"):
                memory.apply_offer(offer)
                assert not list(differences(contents(memory, read), objects))


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_a_swap_of_words_needs_no_parse(read, seed):
    """The proof's short way passes only what the long way would."""
    rng, swaps = random.Random(seed), 0
    words = [
        "x",
        "名字",
        "a.b/c",
        "a:b",
        "name",
        "spec",
        "1",
        "1e3",
        "null",
        "0x1f",
        "a-",
        "1_000x",
    ]
    memory = restyled(bakery(rng), rng, aliases=False)
    for document in memory.project.documents():
        nodes = [document.root]
        for node in nodes:
            nodes += node.children
        for node in [*nodes, *(node.key for node in nodes if node.key)]:
            word = rng.choice(words)
            edit = document.file.writer.respell(node, word)._replace(
                text=node.style + word + node.style
            )
            if proof._swaps_words(document.tree, [edit]):
                swaps += 1
                with pytest.MonkeyPatch.context() as patch:
                    patch.setattr(proof, "_swaps_words", lambda *_arguments: False)
                    proof.approve([document], [edit])
    assert swaps > 20
