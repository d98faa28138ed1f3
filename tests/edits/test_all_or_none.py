"""Files that depend on each other change together, wherever a write fails or a signal arrives."""

import errno
import os
import signal
from itertools import count
from pathlib import Path

import pytest

from huoban_lsp.workspace import saving
from tests.commands import edit, findings, not_on_windows, read, run, skill, spawn, tree, write
from tests.harness import head

FLOW = head("Flow", "f") + (
    "spec:\n  inputs: [{name: a, type: file, required: false},"
    " {name: b, type: objectRef, required: false, objectKinds: [Run]}]\n  stages:\n"
    "  - id: one\n    requires: {capability: a.b/c, role: r}\n"
    "    inputs: [{name: a, from: {flowInput: a}}, {name: b, from: {flowInput: b}}]\n"
)
COMMANDS = {
    "migrate": ["migrate"],
    "lock": ["lock", "."],
    "evidence": ["preflight", "b.yaml", "--report", "new/report.yaml", "--out", "b.yaml"],
    "import": ["import", "skills"],
}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """The Run `a` pins `b`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "fsync", lambda _file: None)
    spec = "spec:\n  flowRef: {name: f}\n  bindings: {r: {skillRef: s}}\n"
    pin = "  inputBindings: {b: {type: objectRef, objectRef: {kind: Run, name: b}}}\n"
    write("flow.yaml", FLOW), write("skill.yaml", skill("s", "a.b/c"))
    write("a.yaml", head("Run", "a") + spec + pin), write("b.yaml", head("Run", "b") + spec)
    write("skills/x/SKILL.md", "Work.")
    assert run("lock", ".").status == 0


@pytest.fixture(autouse=True)
def ctrl_c_is_heard():
    """A shell starts a background job with SIGINT ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def prepare(command):
    if command == "lock":
        edit("flow.yaml", "id: one", "id: two")
    return COMMANDS[command]


def state():
    return tree(), set(Path().rglob("*"))


def fail():
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def press_ctrl_c():
    signal.raise_signal(signal.SIGINT)


@pytest.mark.parametrize("function", ["_write_beside", "replace"])
@pytest.mark.parametrize("mishap", [fail, press_ctrl_c])
@pytest.mark.parametrize("command", COMMANDS)
def test_a_mishap_at_any_step_changes_every_file_or_none(command, mishap, function):
    module = os if function == "replace" else saving
    arguments, before, real = prepare(command), state(), getattr(module, function)
    for step in count():
        calls = count()

        def unlucky(*given, calls=calls, step=step, **options):
            if next(calls) == step:
                mishap()
            return real(*given, **options)

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(module, function, unlucky)
            try:
                status = run(*arguments, "--no-cache").status
            except KeyboardInterrupt:
                status = 130
        if state() != before:
            break
        assert status == (2 if mishap is fail else 130)
    # Once the first file is being replaced, Ctrl-C waits for the last.
    waits = (mishap, function) == (press_ctrl_c, "replace")
    assert (status, step > 1) == ((130, False) if waits else (0, True))
    changed = dict(tree().items() - before[0].items())
    assert len(changed) == (3 if command == "migrate" else 2), changed
    assert findings() == ([] if command == "migrate" else ["flow.yaml superseded-form"])


@not_on_windows("SIGTERM cannot be caught on Windows")
def test_sigterm_waits_for_the_last_file():
    script = (
        "import os, signal; real = os.replace\n"
        "os.replace = lambda *given: (real(*given), signal.raise_signal(signal.SIGTERM))"
    )
    before = tree()
    assert spawn("migrate", "--no-cache", before=script).status == -signal.SIGTERM
    assert findings() == [] and tree().keys() == before.keys()


def test_a_file_that_cannot_be_put_back_keeps_its_old_text_beside_it(monkeypatch):
    before, calls, real = tree(), count(), os.replace
    monkeypatch.setattr(os, "replace", lambda *given: fail() if next(calls) else real(*given))
    result = run("migrate", "--no-cache")
    [kept] = tree().keys() - before.keys()
    assert result.status == 2 and kept.name in result.err and "nothing" not in result.err
    assert tree()[kept] in before.values()


CONFLICT = "<<<<<<< HEAD\n  mode: dryRun\n=======\n  mode: explain\n>>>>>>> topic\n"
DAMAGE = {
    "conflict": lambda text: text.replace("spec:\n", "spec:\n" + CONFLICT),
    "conflict of the whole": lambda text: f"<<<<<<< HEAD\n{text}=======\n{text}>>>>>>> topic\n",
    "encoding": lambda text: (text + "# 注释\n").encode("gbk"),
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("command", ["migrate", "lock"])
def test_nothing_is_changed_while_a_run_that_holds_its_digest_cannot_be_read(command, damage):
    arguments = prepare(command)
    write("a.yaml", DAMAGE[damage](read("a.yaml")))
    before, result = tree(), run(*arguments)
    assert result.status and "`a.yaml` cannot be read" in result.err and tree() == before


@pytest.mark.parametrize(
    ("right", "slip"),
    [
        ("kind: Run\n", "kind: run\n"),
        ("flowRef", "flowref"),
        ("{name: f}", "{name: ff}"),
        ("snapshot", "Snapshot"),
    ],
)
def test_migrate_waits_for_a_run_whose_digests_a_slip_hides(right, slip):
    edit("b.yaml", right, slip)
    before, result = tree(), run("migrate")
    assert result.status == 2 and "`b.yaml`" in result.err and tree() == before
    edit("b.yaml", slip, right)
    assert run("migrate").status == 0 and findings() == []


@pytest.mark.parametrize(
    ("right", "slip"),
    [
        ("objectRef: {", "objectref: {"),
        ("inputBindings", "inputbindings"),
        ("Run, name: b}", "Run, name: bb}"),
        (" hash:", " Hash:"),
    ],
)
def test_migrate_waits_for_a_run_whose_pin_a_slip_hides(right, slip):
    edit("a.yaml", right, slip)
    before, result = tree(), run("migrate")
    assert result.status == 2 and "`a.yaml`" in result.err and tree() == before


def test_migrate_waits_while_a_locked_flow_is_defined_twice():
    write("copy.yaml", FLOW)
    before = tree()
    assert run("migrate").status == 2 and tree() == before


def test_no_quick_fix_locks_a_run_that_an_unreadable_run_pins():
    def titles():
        found = run("check", "b.yaml", "--output-format", "json").json
        return [fix["title"] for finding in found for fix in finding["fixes"]]

    prepare("lock")
    assert titles() == ["Re-lock this Run"]
    write("a.yaml", DAMAGE["conflict"](read("a.yaml")))
    assert titles() == []


def test_the_fix_of_a_moved_source_in_json_edits_every_file_and_carries_the_digests():
    run("import", "skills"), edit("flow.yaml", "[Run]", "[Run, Adapter]")
    edit("a.yaml", "kind: Run, name: b", "kind: Adapter, name: x")
    run("lock", "."), run("migrate"), os.rename("skills", "moved")
    [finding] = run("check", "--output-format", "json").json
    edits = finding["fixes"][0]["edits"]
    for change in sorted(edits, key=lambda e: (e["line"], e["column"]), reverse=True):
        lines, at = read(change["path"]).split("\n"), change["line"] - 1
        kept = lines[at][: change["column"] - 1], lines[at][change["endColumn"] - 1 :]
        lines[at] = change["text"].join(kept)
        write(change["path"], "\n".join(lines))
    assert len({change["path"] for change in edits}) == 3 and findings() == []


def test_migrate_does_not_pass_a_file_that_may_hide_an_earlier_form():
    assert run("migrate").status == 0
    edit("skill.yaml", "spec:\n", "spec:\n" + CONFLICT)
    result = run("migrate")
    assert result.status == 1 and "skill.yaml:" in result.out


def test_lock_names_the_runs_that_it_leaves_stale():
    edit("flow.yaml", "id: one", "id: two")
    pinning, result = read("a.yaml"), run("lock", "b.yaml")
    assert result.status == 0 and "a.yaml: `Run/a` pins `Run/b`" in result.err
    assert read("a.yaml") == pinning


def test_digests_follow_into_a_project_that_borrows():
    for name in ("flow.yaml", "skill.yaml", "b.yaml"):
        os.renames(name, f"shared/{name}")
    os.renames("a.yaml", "desk/a.yaml")
    write("shared/huoban-lsp.toml", "")
    write("desk/huoban-lsp.toml", 'registry-paths = ["../shared"]')
    edit("shared/flow.yaml", "id: one", "id: two")
    assert run("lock", ".").status == 0 and findings() == ["shared/flow.yaml superseded-form"]
    assert run("migrate").status == 0 and findings() == []
