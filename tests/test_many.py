"""Results where there are more of a thing than are ever gone through one by one."""

import difflib
from random import Random

import pytest

from huoban_lsp.edits import proof
from huoban_lsp.project.source import MAX_BYTES, from_text
from huoban_lsp.text import Lines, apply_edits, differences, line_end, line_start, unified_hunks
from tests.commands import read, run, write
from tests.harness import Memory, head


def skill(name, capability="a.com/bake"):
    spec = f"spec: {{capabilities: [{capability}], sideEffects: {{declared: []}}}}\n"
    return head("Skill", name) + spec


def flow(stages):
    return head("Flow", "loaf") + "spec:\n  stages:\n" + "".join(stages)


def profile(data, name="notes"):
    return head("Profile", name) + f"spec:\n  layers:\n  - name: style\n    data:\n{data}"


def messages(memory, name):
    return [finding.message for finding in memory.checker.findings(memory.source(name).file.path)]


def problems(text):
    return [p for d in from_text("a.yaml", text).documents for p in d.tree.problems]


def aliased(character, uses, alias="*a"):
    """Each use adds a little more than a hundredth of the limit."""
    value = character * (MAX_BYTES // 100 // len(character.encode()))
    return profile(f"      a: &a {{b: {value}}}\n      c: [{', '.join([alias] * uses)}]\n")


@pytest.mark.parametrize("character", ["x", "活"])
@pytest.mark.parametrize("alias", ["*a", "{<<: *a}"])
def test_the_limit_on_bytes_counts_aliases_written_out(character, alias):
    assert "limit-exceeded" not in [p.rule for p in problems(aliased(character, 98, alias))]
    text = aliased(character, 500, alias)
    [problem] = problems(text)
    assert problem.rule == "limit-exceeded"
    assert problem.message == "With aliases expanded, this file is larger than the limit of 10 MB."
    assert text[: problem.end].count("*") == 99


def test_aliases_inside_an_anchor_count_each_time():
    levels = [f"      l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 10)}]\n" for n in range(1, 5)]
    first = f"      l0: &l0 {'x' * 1000}\n"
    assert not problems(profile(first + "".join(levels[:3])))
    assert [p.rule for p in problems(profile(first + "".join(levels)))] == ["limit-exceeded"]


def test_the_documents_of_a_file_share_the_limit():
    assert [p.rule for p in problems("---\n".join([aliased("x", 60)] * 2))] == ["limit-exceeded"]


@pytest.mark.parametrize("order", [1, -1])
def test_among_many_broken_skills_each_excuses_its_own_name_only(order):
    files = {f"a{n}.yaml": skill(f"Rye_Baker_{n}") for n in range(200)}
    files |= {f"b{n}.yaml": skill(f"x{n}") + skill(f"lost-{n}") for n in range(200)}
    used = "rye-baker-7", "rye-baker-199", "lost-7", "lost-199", "plumber"
    files["flow.yaml"] = flow(f"  - {{id: {name}, uses: {name}}}\n" for name in used)
    [message] = messages(Memory(dict(list(files.items())[::order])), "flow.yaml")
    assert "`plumber`" in message


def test_a_name_in_a_long_stretch_of_damage_is_excused():
    lost = "".join(f"    - {{name: input-{n}, type: text, required: true}}\n" for n in range(1000))
    reads = "  - {{id: {0}, uses: baker, inputs: [{{name: a, from: {{flowInput: {0}}}}}]}}\n"
    text = flow([reads.format("input-999")]) + f"  inputs: []\n  inputs:\n{lost}"
    tree = from_text("a.yaml", text).documents[0].tree
    assert tree.damage_mentions("input-999")
    assert not tree.damage_mentions("input-1000")


def test_a_suggested_stage_is_an_earlier_one_however_far_up():
    stages = [
        f"  - {{id: {name}, uses: baker}}\n" for name in ["knead", *(f"s{n}" for n in range(300))]
    ]
    source = "{stageOutput: {stage: kneads, output: a}}"
    stages.append(f"  - {{id: z, uses: baker, inputs: [{{name: a, from: {source}}}]}}\n")
    stages.append("  - {id: kneadss, uses: baker}\n")
    [message] = messages(Memory({"flow.yaml": flow(stages), "s.yaml": skill("baker")}), "flow.yaml")
    assert message.endswith("Did you mean `knead`?")


def test_a_rule_is_found_among_many_policies():
    rule = "spec: {{rules: [{{effect: deny, when: {{capabilities: [a.com/task{0}]}}}}]}}\n"
    files = {f"p{n}.yaml": head("Policy", f"p{n}") + rule.format(n) for n in range(30)}
    files["skill.yaml"] = skill("baker", "a.com/task17")
    stage = "  - {id: a, requires: {capability: a.com/task17, role: cook}}\n"
    cited = ", ".join(f"{{name: p{n}}}" for n in range(30))
    files["flow.yaml"] = flow([stage]) + f"  policyRefs: [{cited}]\n"
    spec = "spec: {flowRef: {name: loaf}, bindings: {cook: {skillRef: baker}}}\n"
    files["run.yaml"] = head("Run", "monday") + spec
    assert [text for text in messages(Memory(files), "run.yaml") if "deny" in text] == [
        "`Skill/baker` matches a `deny` rule of `Policy/p17`, on `a.com/task17`."
    ]


def test_comments_in_a_row_are_all_about_the_node_below():
    comments = ["  # huoban-lsp: ignore[unknown-object]\n"] * 3
    stages = [*comments, "  - {id: a, uses: x}\n", "  - {id: b, uses: y}\n", *comments]
    assert Memory({"flow.yaml": flow(stages)}).rules() == [
        "unknown-object",
        *["unused-suppression"] * 3,
    ]


def test_fix_takes_more_colons_than_are_reported_and_leaves_prose(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    layer = "  - name: n\n    data：\n      k: 1\n    content: |\n      name：照旧\n"
    text = head("Profile", "notes") + "spec:\n  layers:\n" + layer * 200
    write("a.yaml", text)
    assert run("check", "--fix").status == 0
    assert read("a.yaml") == text.replace("data：", "data:")


def test_fix_repairs_every_document_of_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = "---\n".join(skill(f"s{n}") for n in range(3))
    write("a.yaml", text.replace("kind: ", "kind："))
    assert run("check", "--fix").status == 0
    assert read("a.yaml") == text


def test_fix_takes_every_last_comma_of_json_and_none_in_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    layers = ", ".join(['{"name": "n", "content": "a \\" ,}"§}'] * 300)
    text = '{"apiVersion": "huoban.dev/v1alpha1", "kind": "Profile", "metadata": {"name": "p"}, '
    text += f'"spec": {{"layers": [{layers}]}}}}'
    write("a.json", text.replace("§", ","))
    assert run("check", "--fix").status == 0
    assert read("a.json") == text.replace("§", "")


def test_many_fixes_that_are_refused_do_not_hold_up_the_others(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shared = "  - {{effect: &e{0} Deny, when: {{trustLevels: [*e{0}]}}}}\n"
    plain = "  - {effect: Allow, when: {trustLevels: [trusted]}}\n"
    rules = "".join(shared.format(n) + plain for n in range(100))
    text = head("Policy", "rules") + f"spec:\n  rules:\n{rules}"
    write("a.yaml", text)
    run("check", "--fix")
    assert read("a.yaml") == text.replace("Allow", "allow")


def test_the_allowance_for_fixes_is_spent_on_parses_only(monkeypatch):
    monkeypatch.setattr(proof, "_LEAST_ALLOWANCE", 0)

    def offered(rule):
        memory = Memory({"a.yaml": head("Policy", "rules") + "spec:\n  rules:\n" + rule * 20})
        document = memory.document("a.yaml")
        allowance = proof.Allowance(document.file)
        return [any(allowance.passing_fixes(document, f)) for f in memory.checker.shown(document)]

    assert offered("  - {effect: Deny, when: {trustLevels: [trusted]}}\n") == [True] * 20
    removals = offered("  - {effect: deny, zz: 1, when: {trustLevels: [trusted]}}\n")
    assert removals == [True] * 3 + [False] * 17


def pinning_runs(targets):
    declared = "  inputs: [{name: a, type: objectRef, required: false}]\n"
    write("flow.yaml", flow(["  - {id: a, uses: baker}\n"]) + declared + "---\n" + skill("baker"))
    runs = []
    for number, target in enumerate(targets):
        text = head("Run", f"r{number}") + "spec:\n  flowRef: {name: loaf}\n  mode: dryRun\n"
        pin = f"objectRef: {{kind: Run, name: r{target}}}, hash: sha256:{'0' * 64}"
        runs.append(text + f"  inputBindings:\n    a: {{type: objectRef, {pin}}}\n" * (target >= 0))
    write("runs.yaml", "---\n".join(runs))


def test_lock_follows_a_long_chain_of_pins_in_one_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pinning_runs([*range(1, 15), -1])
    assert run("lock", ".").status == 0
    assert run("lock", "--check", ".").status == 0


def test_a_circle_of_pins_fails_alone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pinning_runs([1, 0, 3, -1])
    result = run("lock", ".")
    assert (result.status, result.err.count("in a circle"), result.out.count(" locked ")) == (
        1,
        2,
        4,
    )
    assert result.out.count("not locked") == 2


@pytest.mark.parametrize("seed", range(30))
def test_differences_of_long_texts_apply_and_are_those_of_difflib(seed):
    random = Random(seed)
    before = [f"line {n}\n" for n in range(random.choice([0, 5, 300, 1500]))]
    after = before[:]
    for number in range(random.choice([1, 3, 40])):
        at = random.randint(0, len(after))
        after[at : at + random.randint(0, 3)] = [f"new {number}\n"] * random.randint(0, 3)
    old, new = "".join(before), "".join(after)
    assert apply_edits(old, differences(old, new)) == new
    assert list(unified_hunks(before, after)) == list(difflib.unified_diff(before, after))[2:]


@pytest.mark.parametrize("ending", ["\n", "\r", "\r\n"])
def test_places_in_a_very_long_line(ending):
    line = "a活😀" * 3000
    text = ending.join(["é", line, "b"])
    start, lines = 1 + len(ending), Lines(text)
    for column in 0, 499, 500, 501, 1000, 1001, 4001, len(line):
        offset = start + column
        assert (line_start(text, offset), line_end(text, offset)) == (start, start + len(line))
        assert lines.position(offset, "utf-8") == (1, len(line[:column].encode()))
        assert lines.position(offset, "utf-16") == (1, len(line[:column].encode("utf-16-le")) // 2)
