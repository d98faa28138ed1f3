"""A large project is parsed and checked by several processes, with the result of one."""

import os

import pytest

from benchmarks import projects
from tests.commands import spawn, write
from tests.harness import head

COUNT = 700
BAD = [0, 232, 233, 349, 350, 466, 699]
THREE_CORES = "import os\nos.cpu_count = lambda: 3\nfirst = os.getpid()\n"
# Has the other processes do this, each time that they come to a method.
IN_OTHERS = """
from huoban_lsp.{module} import {owner} as owner
original = owner.{method}
def patched(*arguments, **options):
    if os.getpid() != first:
        {action}
    return original(*arguments, **options)
owner.{method} = patched
"""
forks = pytest.mark.skipif(not hasattr(os, "fork"), reason="Windows has no fork")


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Each Profile but the bad ones names a Policy at the other end of the project."""
    root = tmp_path_factory.mktemp("project")
    for number in range(COUNT):
        policy = "none" if number in BAD else f"p{COUNT - 1 - number}"
        spec = f"spec: {{layers: [{{name: a, content: b}}], policyRefs: [{{name: {policy}}}]}}\n"
        rules = "spec: {rules: [{effect: deny, when: {sideEffects: [spendMoney]}}]}\n"
        text = head("Profile", f"p{number}") + spec + "---\n" + head("Policy", f"p{number}") + rules
        write(root / f"{number:04}.yaml", text)
    return root


@pytest.fixture(autouse=True)
def in_the_project(project, monkeypatch):
    monkeypatch.chdir(project)


def assert_right(before, *arguments):
    result = spawn("check", "--output-format", "json", *arguments, before=THREE_CORES + before)
    assert [found["path"] for found in result.json] == [f"{n:04}.yaml" for n in BAD]
    assert (result.status, result.err) == (1, "")


def in_others(place, action):
    module, owner, method = place.rsplit(".", 2)
    return IN_OTHERS.format(module=module, owner=owner, method=method, action=action)


def test_every_finding_is_reported_in_order():
    assert_right("", "--no-cache")
    assert_right("", *(f"{number:04}.yaml" for number in range(COUNT)))
    assert_right("")


@forks
def test_it_works_when_started_with_sigchld_ignored():
    assert_right("import signal\nsignal.signal(signal.SIGCHLD, signal.SIG_IGN)")


@forks
def test_the_others_check_their_shares(project):
    note = "open(f'{os.getpid()}.log', 'a').write('.')"
    assert_right(in_others("workspace.results.Results.findings", note))
    counts = [len(log.read_bytes()) for log in project.glob("*.log")]
    assert counts == pytest.approx([COUNT / 3] * 2, abs=3)


@forks
@pytest.mark.parametrize("action", ["os._exit(1)", "raise ValueError", "return []"])
@pytest.mark.parametrize(
    "place",
    [
        "workspace.files.Files.source",
        "cli.parallel.ProcessPool.exchange",
        "cli.load.Loader.describe",
    ],
)
def test_a_process_that_dies_or_falls_out_of_step_changes_nothing(place, action):
    assert_right(in_others(place, action))


def test_the_preflight_of_many_runs_is_that_of_one_process(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    project = projects.popular_flow(tmp_path / "desk", 420)
    spoilt = list(project.live_runs)[-1]
    write(spoilt, spoilt.read_bytes().replace(b"sha256:", b"sha256:0"))
    words = ["preflight", "desk", "--at", "2026-08-01", "--output-format", "json"]
    results = []
    for action in ("pass", "os._exit(1)"):
        before = THREE_CORES + in_others("cli.load.Loader.for_each", action)
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / f"cache-{len(results)}"))
        results.append(spawn(*words, before=before))
    alone = spawn(*words, before="import os\nos.cpu_count = lambda: 1")
    assert results == [alone, alone]
    assert alone.status == 1 and len(alone.json) == len(project.live_runs) + len(project.drafts)


def test_review_finds_a_changed_skill_in_every_share(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = [f"s{number:03}" for number in range(400)]
    for name in names:
        write(f"skills/{name}/SKILL.md", f"---\nname: {name}\n---\nTidy up the {name} notes.\n")
    assert spawn("import", "skills").status == 0
    assert spawn("review", "skills", "--accept", "--reviewer", "Ada").status == 0
    changed = names[::49]
    for name in changed:
        write(f"skills/{name}/push.sh", "git push --force\n")
    for action in ("pass", "os._exit(1)"):
        before = THREE_CORES + in_others("cli.load.Loader.for_each", action)
        found = spawn("review", "--output-format", "json", before=before).json
        states = [(each["subject"], each["state"]) for each in found]
        assert states == [(f"Adapter/{name}", "changed") for name in changed]
