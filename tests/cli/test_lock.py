"""`huoban-lsp lock`."""

import hashlib
import json
import os
import re

import pytest

from huoban_lsp.protocol.digests import SNAPSHOT_KEYS
from tests.commands import data, edit, findings, read, run, tree, write
from tests.harness import FLOW, RUN, head

BRIEF_RUN = "runs/typhoon-brief.yaml"
ZERO = "sha256:" + "0" * 64


def snapshot(name, index=0):
    return data(name)[index]["spec"]["snapshot"]


def test_a_locked_run_is_not_written(newsroom):
    before = os.stat(RUN)
    assert run("lock", RUN) == (0, f"{RUN}: `Run/harbour-feature` is up to date.\n".encode(), "")
    assert os.stat(RUN).st_ino == before.st_ino


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_only_the_digests_change(newsroom, codec, newline):
    text = re.sub("bindingHash: (.*)", r'bindingHash: "\1" # 绑定', read(RUN)).replace(
        "\n", newline
    )
    write(RUN, text.encode(codec))
    before = tree()
    write(RUN, re.sub("sha256:[0-9a-f]{64}", ZERO, text).encode(codec))
    assert run("lock", RUN)[:2] == (0, f"{RUN}: Locked `Run/harbour-feature`.\n".encode())
    assert tree() == before


def test_a_changed_flow_and_input(newsroom):
    edit(FLOW, "timeoutSeconds: 60", "timeoutSeconds: 90")
    write("inputs/harbour-interview.md", "new\r\n")
    old = snapshot(RUN)
    assert run("lock", RUN, BRIEF_RUN).status == 0 and findings() == []
    moved = [key for key in old if old[key] != snapshot(RUN)[key]]
    assert moved == ["flowSpecHash", "inputBindingHash"]
    assert hashlib.sha256(b"new\r\n").hexdigest() in read(RUN)


@pytest.mark.parametrize(
    "written",
    [
        "",
        "  snapshot:\n",
        "  snapshot: {}\n",
        "  snapshot: todo # kept\n",
        "  snapshot:\n    # kept\n    bindingHash: x\n    skillBindingHash: y\n",
        "  snapshot: {inputBindingHash: a, flowSpecHash: b} # kept\n",
        "  snapshot:\n" + "".join(f"    {key}:\n" for key in SNAPSHOT_KEYS),
    ],
    ids=range(7),
)
def test_any_snapshot_becomes_the_five_hashes_in_order(newsroom, written):
    expected, before = snapshot(BRIEF_RUN), read(BRIEF_RUN).partition("  snapshot:")[0]
    write(BRIEF_RUN, before + written)
    assert run("lock", BRIEF_RUN).status == 0 and findings() == []
    assert list(snapshot(BRIEF_RUN).items()) == list(expected.items())
    assert read(BRIEF_RUN).startswith(before)
    assert ("# kept" in read(BRIEF_RUN)) == ("# kept" in written)


@pytest.mark.parametrize("indent", [None, 2, "\t"])
def test_json(newsroom, indent):
    [expected], [draft] = data(RUN), data(RUN)
    del draft["spec"]["snapshot"], draft["spec"]["inputBindings"]["notes"]["hash"]
    os.remove(RUN), write("run.json", json.dumps(draft, indent=indent))
    assert run("lock", "run.json").status == 0
    assert read("run.json") == json.dumps(expected, indent=indent)


def test_an_unreadable_input_keeps_its_hash(newsroom):
    os.remove("inputs/harbour-interview.md")
    edit(RUN, "How shore power", "Why shore power")
    result = run("lock", RUN)
    assert (result.status, result.err) == (
        1,
        f"{RUN}: The input `notes` cannot be read, and keeps its hash.\n",
    )
    assert "sha256:ab8a220a" in read(RUN) and findings() == [f"{RUN} missing-file"]


@pytest.mark.parametrize(
    ("name", "old", "new", "reason"),
    [
        (RUN, "name: publish-article", "name: nothing", "does not resolve"),
        (FLOW, "generation: 2", "generation: 3", "at generation 3, not 2"),
        (FLOW, "role: writer", "role writer", "cannot be read whole"),
        (FLOW, "role: writer", "role: todo-fill-in", "not filled in, on line 31."),
    ],
)
def test_a_refusal_spares_the_other_runs(newsroom, name, old, new, reason):
    edit(name, old, new), edit(RUN, "How shore power", "Why shore power")
    before = tree()
    edit(BRIEF_RUN, "bindingHash: sha256:7", "bindingHash: sha256:0")
    result = run("lock", RUN, BRIEF_RUN)
    assert result.status == 1 and reason in result.err and tree() == before


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("phase: WaitingForCheckpoint", "phase: Cancelled"),
        ("type: CheckpointRequired", "type: RunFailed"),
    ],
)
def test_a_finished_run_is_refused_alone_and_passed_over_among_others(newsroom, old, new):
    edit(RUN, old, new), edit(RUN, "How shore power", "Why shore power")
    before, alone = tree(), run("lock", RUN)
    assert alone.status == 1 and "is finished" in alone.err
    assert run("lock", RUN, BRIEF_RUN).status == 0 and tree() == before


def test_choosing_among_several(newsroom):
    draft = read(BRIEF_RUN).partition("  snapshot:")[0]
    write("two.yaml", "---\n".join(draft.replace("typhoon-brief", name) for name in "ab"))
    assert "Choose one with --name" in run("lock", "two.yaml").err
    assert run("lock", "two.yaml", "--name", "c").status == run("lock", FLOW).status == 2
    assert run("lock", "two.yaml", "--name", "a").status == 0
    assert ["snapshot" in document["spec"] for document in data("two.yaml")] == [True, False]


def pinning(name, target):
    binding = f"{{type: objectRef, objectRef: {{kind: Run, name: {target}}}, hash: '{ZERO}'}}"
    spec = f"  flowRef: {{name: news-brief}}\n  inputBindings:\n    earlier: {binding}\n"
    write(f"{name}.yaml", f"{head('Run', name)}spec:\n{spec}")
    return f"{name}.yaml"


def test_runs_that_pin_each_other(newsroom):
    chain = [*"abcdefgh", "typhoon-brief"]
    names = list(map(pinning, chain[:-1], chain[1:]))
    assert run("lock", *names).status == 0
    assert run("lock", *names).out.count("up to date") == 8
    circle = run("lock", pinning("x", "y"), pinning("y", "x"))
    assert circle.status == 1 and "circle" in circle.err
    assert run("lock", pinning("z", "z")).status == 1


def test_aliases(newsroom):
    edit(RUN, "    notes:\n", "    glossary: &notes\n")
    edit(RUN, "    angle:\n", "    notes: *notes\n    angle:\n")
    write("inputs/harbour-interview.md", "new")
    assert run("lock", RUN).status == 0 and "up to date" in run("lock", RUN).out

    edit(RUN, "bindingHash: sha256:c", "bindingHash: &locked sha256:0")
    edit(RUN, "status:\n", "status:\n  lockedAs: *locked\n")
    before, result = tree(), run("lock", RUN)
    assert result.status == 1 and "aliases" in result.err and tree() == before


# From Node.js: SHA-256 of `JSON.stringify`, with keys sorted, of {glossary: {type, value}}.
JAVASCRIPT = {
    '{"n": 1.0}': "95d2c8c29267f5c888453e00ba7560c4",
    '{"n": 1e-7}': "c98f840ae395d6b401941cca56db4325",
    '{"n": [1e21, 100000000000000000000, -0.0, 0.000001]}': "8fbf5cee24c3d3a35e7ea057ade0b27c",
    '{"n": 9007199254740993}': "7f654de3555e98f6439d5faf1764e920",
    '{"😀": 1, "～": 2, "10": 3, "9": 4}': "0f2b51b0b1f02a303a79bcd8f3449057",
    '{"\\ud83d\\ude00": 1, "～": 2, 10: 3, 9: 4}': "0f2b51b0b1f02a303a79bcd8f3449057",
    '{"s": "\\u2028\\u007f\\u0001\\n/"}': "2007d6b2dba8e33d5a4c904233fe2ed9",
}


@pytest.mark.parametrize("value", JAVASCRIPT)
def test_digests_agree_with_javascript(newsroom, value):
    inputs = f"inputBindings: {{glossary: {{type: object, value: {value}}}}}"
    write("x.yaml", f"{head('Run', 'x')}spec:\n  flowRef: {{name: publish-article}}\n  {inputs}\n")
    assert run("lock", "x.yaml").status == 0
    assert f"inputBindingHash: sha256:{JAVASCRIPT[value]}" in read("x.yaml")
