"""Upstream's published examples, which nobody here wrote."""

import re
import shutil

import pytest

from tests.commands import data, read, run, write

UNPUBLISHED = [
    ("error", name, "missing-file", "path")
    for name in ("artifact.yaml", "run-preflighted.yaml", "run.yaml")
]


@pytest.fixture
def workspace(published, monkeypatch):
    monkeypatch.chdir(published / "workspace")
    return published


def found(*paths):
    """Errors and warnings, each with the key on its line."""

    def key(finding):
        return re.search(r"\w+", read(finding["path"]).split("\n")[finding["line"] - 1])[0]

    listed = run("check", "--output-format", "json", *paths).json
    return sorted(
        (f["severity"], f["path"], f["rule"], key(f)) for f in listed if f["severity"] != "hint"
    )


def test_workspace(workspace):
    assert found() == [
        *UNPUBLISHED,
        ("warning", "run-preflighted.yaml", "stale-preflight", "snapshotHash"),
        ("warning", "run-preflighted.yaml", "unknown-object", "name"),
    ]


def test_earlier_revision(workspace):
    shutil.copytree(workspace / "revision-2026-07-15", ".", dirs_exist_ok=True)
    assert found()[:3] == UNPUBLISHED
    rest = {(severity, rule) for severity, _path, rule, _key in found()[3:]}
    assert rest == {("warning", "superseded-form"), ("warning", "unknown-object")}


def test_standalone_files_fit_the_schema(published, monkeypatch):
    monkeypatch.chdir(published / "standalone")
    assert "Checked 6 files" in run("check").out
    rules = {rule for _severity, _path, rule, _key in found()}
    assert rules == {"unknown-object", "missing-registry-source"}


def test_run_with_a_wrong_binding_hash(workspace):
    shutil.copy(workspace / "faulty/run-wrong-binding-hash.yaml", "run.yaml")
    assert found("run.yaml") == [
        ("error", "run.yaml", "missing-file", "path"),
        ("error", "run.yaml", "stale-snapshot", "bindingHash"),
        ("warning", "run.yaml", "unbound-role", "bindings"),
    ]


def test_report_without_a_hash(workspace):
    shutil.copy(workspace / "faulty/report-without-hash.yaml", "report.yaml")
    assert found("report.yaml") == [
        ("error", "report.yaml", "invalid-value", "snapshotHash"),
        ("error", "report.yaml", "missing-field", "spec"),
    ]


@pytest.mark.parametrize("revision", ["workspace", "revision-2026-07-15"])
@pytest.mark.parametrize("name", ["run.yaml", "run-preflighted.yaml"])
def test_lock_reproduces_the_digests(workspace, revision, name):
    if revision != "workspace":
        shutil.copytree(workspace / revision, ".", dirs_exist_ok=True)
    original, parsed = read(name), data(name)
    snapshot = re.search(r"  snapshot:\n(    .*\n){5}", original)[0]
    write(name, original.replace(snapshot, re.sub("sha256:.*", "sha256:" + "0" * 64, snapshot)))
    result = run("lock", name)
    assert (result.status, read(name)) == (1, original)
    assert "`idea` cannot be read, and keeps its hash" in result.err
    write(name, original.replace(snapshot, ""))
    run("lock", name)
    assert data(name) == parsed
