"""Rename: everywhere, reversibly, with digests carried along, or not at all."""

import pytest

from huoban_lsp.edits.lock import lock
from huoban_lsp.edits.rename import rename
from huoban_lsp.findings import Refusal
from huoban_lsp.preflight.walk import preflight
from huoban_lsp.project.index import Membership, Standing
from huoban_lsp.project.resolve import is_record
from huoban_lsp.project.source import SUFFIXES
from tests.cases import share
from tests.harness import FLOW, ROOT, RUN, Memory, head, newsroom, newsroom_files

FINISHED = "runs/ferry-timetable.yaml"
NEW_NAMES = {
    "object": ["other-name", "123"],
    "handler": ["true"],
    "requirement": ["1e3"],
    "capability": ["a.b/other"],
}


def rename_at(memory, name, marked, new):
    memory.apply_changes(*rename(memory.project, *memory.at(name, marked), new))


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_any_name_and_back_stays_clean_and_restores_the_bytes(ending):
    files = newsroom_files()
    files = {n: t.replace("\n", ending) if n.endswith(SUFFIXES) else t for n, t in files.items()}
    memory, cases = Memory(files), []
    for file in filter(lambda name: name.endswith(SUFFIXES), files):
        for index, document in enumerate(memory.source(file).documents):
            names = [] if is_record(memory.project, document) else document.names
            for place, name in enumerate(names):
                news = NEW_NAMES.get(name.sort, ["新名字", "it's: {a}, #b"])
                if name.sort != "path":
                    cases += [(file, index, place, name.text, new) for new in news]
    assert len(cases) > 150
    for file, index, place, old, new in share(cases, one_in=5, seed=ending):
        for text in (new, old):
            current = memory.document(file, index)
            offset = current.names[place].node.start
            memory.apply_changes(*rename(memory.project, current, offset, text))
            assert memory.document(file, index).names[place].text == text
            assert memory.rules() == [], (file, old, new)
            assert memory.files[FINISHED] == files[FINISHED]
        assert memory.files == files, (file, old, new)


@pytest.mark.parametrize("new", ["first draft", "初稿（一）", "a:b?", "it's"])
def test_a_name_that_needs_no_quotes_gets_none(new):
    memory = newsroom()
    rename_at(memory, FLOW, "id: fact$0-check", new)
    assert f"{{stage: {new}, " in memory.files[FLOW] and memory.rules() == []


def test_a_digest_that_was_wrong_stays_wrong():
    memory = newsroom().edit(FLOW, "timeoutSeconds: 60", "timeoutSeconds: 90")
    rename_at(memory, FLOW, "role: wri$0ter", "author")
    [(_name, finding)] = memory.findings()
    assert "Flow/publish-article" in finding.message


def test_pinned_objects_follow_and_preflight_evidence_turns_stale():
    memory = newsroom().edit(
        RUN,
        "    angle:",
        "    glossary: {type: objectRef, objectRef: {kind: Flow, name: news-brief}}\n    angle:",
    )
    memory.edit(FLOW, "type: object", "type: objectRef\n      objectKinds: [Flow]")
    memory.apply_changes(lock(memory.project, memory.document(RUN)).change)
    assert memory.rules() == []
    rename_at(memory, "flows/news-brief.yaml", "id: 撰$0稿", "写稿")
    assert memory.rules() == []

    memory.apply_changes(preflight(memory.checker, memory.document(RUN)).status_change("report"))
    before = memory.rules()
    rename_at(memory, RUN, "wri$0ter:", "author")
    assert memory.rules() == sorted([*before, "stale-preflight"])


def test_digests_are_carried_along_a_long_chain_of_pinned_runs():
    flow = head("Flow", "f") + (
        "spec:\n  inputs: [{name: a, type: objectRef, required: true, objectKinds: [Flow, Run]}]\n"
        "  stages: [{id: one, uses: s, inputs: [{name: a, from: {flowInput: a}}]}]\n"
    )
    skill = head("Skill", "s") + "spec: {capabilities: [a/b], sideEffects: {declared: []}}"
    # Each Run is listed before the one that it pins, so a round carries one link only.
    files = {"f.yaml": flow, "s.yaml": skill}
    for number in range(15):
        target = f"Run, name: r{number + 1}" if number < 14 else "Flow, name: f"
        files[f"r{number}.yaml"] = head("Run", f"r{number}") + (
            "spec:\n  flowRef: {name: f}\n  mode: dryRun\n"
            f"  inputBindings: {{a: {{type: objectRef, objectRef: {{kind: {target}}}}}}}\n"
        )
    memory = Memory(files)
    for number in reversed(range(15)):
        name = f"r{number}.yaml"
        memory.apply_changes(lock(memory.project, memory.document(name)).change)
    assert memory.rules() == []
    memory = Memory(memory.files)
    rename_at(memory, "f.yaml", "id: o$0ne", "two")
    assert memory.rules() == []


@pytest.mark.parametrize(
    ("file", "marked", "new", "reason"),
    [
        (FLOW, "name: publish$0-article", "Bad_Name", "not a valid name"),
        (FLOW, "example.com/dra$0fting", "drafting", "not a valid name"),
        (FLOW, "id: dra$0ft", "", "not a valid name"),
        (FLOW, "name: publish$0-article", "news-brief", "is taken"),
        (RUN, "wri$0ter:", "checker", "is taken"),
        (FINISHED, "name: ferry$0", "boat", "finished Run"),
        (FLOW, "ki$0nd", "x", "no name here"),
    ],
)
def test_refusals(file, marked, new, reason):
    with pytest.raises(Refusal, match=reason):
        rename_at(newsroom(), file, marked, new)


def test_refuses_what_it_could_not_change_everywhere():
    memory = newsroom()
    skill = "skills/fact-checker.yaml"
    memory.project.put(f"{ROOT}/{skill}", memory.source(skill), Membership(Standing.BORROWED))
    with pytest.raises(Refusal, match="outside the project"):
        rename_at(memory, RUN, "skillRef: fact$0-checker", "verifier")
    memory.edit(RUN, "currentStage: fact-check", "currentStage：fact-check")
    with pytest.raises(Refusal, match="cannot be read"):
        rename_at(memory, FLOW, "id: fact$0-check", "verify")


def test_an_alias_is_renamed_at_its_anchor_unless_it_is_two_names():
    flow = (
        head("Flow", "f") + "spec:\n  stages: [{id: &a one, uses: s}]\n  checkpoints: [{after: *a}]"
    )
    memory = Memory({"f.yaml": flow})
    rename_at(memory, "f.yaml", "*$0a", "two")
    assert memory.files["f.yaml"] == flow.replace("one", "two")
    with pytest.raises(Refusal, match="alias"):
        rename_at(memory.edit("f.yaml", "uses: s", "uses: *a"), "f.yaml", "t$0wo", "three")
