"""Preflight's text fits a screen, and ends with what a person must know."""

import pytest

from huoban_lsp.cli.terminal import width
from tests.commands import run, write
from tests.harness import head

EFFECTS = ["readFile", "writeFile", "deleteFile", "executeCommand", "networkAccess"]
EFFECTS += ["publishRemote", "spendMoney"]
MARK = 'status: {conditions: [{type: ImportNeedsReview, status: "True", reason: Guessed}]}\n'
INFERRED = "type: executable, target: {name: jq}, optional: true, origin: inferred, reviewStatus: needsReview"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def printed(count, effect, *, is_imported=False):
    """A Run of `count` providers, and one rule with this effect for each side effect."""
    rules = ", ".join(f"{{effect: {effect}, when: {{sideEffects: [{e}]}}}}" for e in EFFECTS)
    stages = [
        f"{{id: s{n}, requires: {{capability: a.dev/x{n}, role: r{n}}}}}" for n in range(count)
    ]
    documents = [
        f"{head('Policy', 'p')}spec: {{rules: [{rules}]}}\n",
        f"{head('Flow', 'f')}spec: {{policyRefs: [{{name: p}}], stages: [{', '.join(stages)}]}}\n",
    ]
    for n in range(count):
        spec = f"capabilities: [a.dev/x{n}], sideEffects: {{declared: [{EFFECTS[n % 7]}]}}"
        if is_imported:
            spec += f", source: {{type: harness}}, requirements: [{{id: jq, {INFERRED}}}]"
        kind, status = ("Adapter", MARK) if is_imported else ("Skill", "")
        documents.append(f"{head(kind, f'p{n}')}spec: {{{spec}}}\n{status}")
    write("all.yaml", "---\n".join(documents))
    return run("print", "Flow/f", "--mode", "execute", "--out", "run.yaml")


def text(*more):
    result = run("preflight", "run.yaml", *more)
    assert result.status == 0
    return result.out.splitlines()


@pytest.mark.parametrize(
    ("effect", "is_imported", "counts"),
    [
        ("deny", False, "7 `deny` rules match; 0 open reviews"),
        ("allow", True, "0 `deny` rules match; 7 open reviews"),
    ],
)
def test_the_last_line_has_the_verdict_and_the_counts(effect, is_imported, counts):
    printed(7, effect, is_imported=is_imported)
    assert text()[-1] == text("--all")[-1] == f"Preflight: ready; execute passes; {counts}"
    assert ("`deny`" in text()[0]) == (effect == "deny")
    for lines in text(), text("--locale", "zh"):
        assert len(lines) <= 24 and max(map(width, lines)) <= 100


def test_a_large_run_still_fits_and_hides_no_side_effect():
    printed(60, "requireApproval", is_imported=True)
    lines = text()
    assert len(lines) <= 40 and "50 more, which --all shows" in "".join(lines)
    assert all(effect in "".join(lines) for effect in EFFECTS)
    assert all(f"Adapter/p{n} " in "".join(text("--all")) for n in (0, 59))


def test_print_warns_once_of_open_reviews():
    [warning] = printed(7, "allow", is_imported=True).err.splitlines()
    assert "7 imported objects" in warning and "`huoban-lsp review`" in warning
