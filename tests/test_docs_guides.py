"""Each guide works from top to bottom, as one terminal session."""

import re
import shutil

import pytest

from tests.commands import data, edit, read, run, write
from tests.harness import REPOSITORY
from tests.review.history import commit, git, needs_git, start
from tests.terminal_session import blocks, execute, replay, shows


@pytest.fixture(autouse=True)
def clone(tmp_path, monkeypatch):
    shutil.copytree(REPOSITORY / "examples", tmp_path / "clone/examples")
    monkeypatch.chdir(tmp_path / "clone")
    monkeypatch.delenv("MAIL_TOKEN", raising=False)


def follow(page, monkeypatch):
    for block in blocks(page):
        if block.file:
            write(block.file, block.text)
        elif block.language == "console":
            replay(block.text, monkeypatch)


def test_the_first_flow_and_its_picture(monkeypatch):
    follow("docs/first-flow.md", monkeypatch)
    # The picture is of the Flow alone, before it has Skills.
    assert read("flow.svg") == read(REPOSITORY / "docs/images/first-flow.svg")


@needs_git
@pytest.mark.parametrize("page", ["docs/adopting-skills.md", "docs/ci.md"])
def test_the_guides_that_use_git(page, monkeypatch):
    follow(page, monkeypatch)


SKILL = "skills/proofread/SKILL.md"
PULL_REQUESTS = [
    (lambda: write("README.md", "Hello.\n"), []),
    (lambda: edit("flow.yaml", "role: reader", "rol: reader"), ["check", "review", "diff"]),
    (lambda: edit(SKILL, "List each", "Correct each"), ["review", "diff"]),
    (lambda: write("run.yaml", re.split("  snapshot:", run("print", "flow.yaml").out)[0]),
     ["lock", "diff"]),
    (lambda: edit("adapters/proofread.yaml", "- readFile", "- spendMoney"), ["diff"]),
]  # fmt: skip


@needs_git
@pytest.mark.parametrize(("change", "failing"), PULL_REQUESTS)
def test_the_job_on_a_shallow_clone_of_a_merge(monkeypatch, change, failing):
    monkeypatch.chdir("examples/release-notes")
    run("import", ".")
    run("review", "adapters", "--accept", "--reviewer", "Mei")
    start()
    git("switch", "--quiet", "--create", "topic")
    change()
    commit()
    git("switch", "--quiet", "main")
    git("merge", "--quiet", "--no-ff", "--message", "Merge", "topic")
    git("clone", "--quiet", "--depth", "2", "--no-local", ".", "../runner")
    monkeypatch.chdir("../runner")

    (workflow,) = (block for block in blocks("docs/ci.md") if block.file)
    write("../workflow.yml", workflow.text)
    steps = [step.get("run", "") for step in data("../workflow.yml")[0]["jobs"]["huoban"]["steps"]]
    write("../summary.md", "")
    statuses = {
        step.split()[1]: execute(step.replace("$GITHUB_STEP_SUMMARY", "../summary.md"), monkeypatch)
        for step in steps
        if step.startswith("huoban-lsp ")
    }
    assert list(statuses) == ["check", "lock", "review", "diff"]
    assert [name for name, (status, _output) in statuses.items() if status] == failing
    assert "Huoban" in read("../summary.md")


@pytest.mark.parametrize(
    ("shown", "is_right"),
    [
        ("a\nb c\nd\n", True),
        ("…\nb …\n…\n", True),
        ("a\nd\n", False),
        ("a\nb c\n", False),
        ("…\nd\n…\na\n", False),
        ("a\nb\n…\n", False),
        ("a…d\n", False),
        ("", False),
    ],
)
def test_only_an_ellipsis_stands_for_other_output(shown, is_right):
    assert shows(shown, "a\nb c\nd\n") == is_right


@pytest.mark.parametrize(
    "session",
    [
        "$ huoban-lsp check examples/newsroom\nChecked 0 files: no problems.\n",
        "$ huoban-lsp check examples/newsroom # exits with 1\n…\n",
        "$ huoban-lsp check examples/broken\n…\n",
        "$ make\n",
    ],
)
def test_a_wrong_session_fails(session, monkeypatch):
    with pytest.raises(AssertionError):
        replay(session, monkeypatch)
