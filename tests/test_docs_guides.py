"""Each guide works from top to bottom, as one terminal session."""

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


def add_a_readme():
    write("README.md", "Hello.\n")


def break_the_flow():
    edit("flow.yaml", "role: reader", "rol: reader")


def change_a_skill():
    edit("skills/proofread/SKILL.md", "List each", "Correct each")


def add_an_unlocked_run():
    write("run.yaml", run("print", "flow.yaml").out.partition("  snapshot:")[0])


def declare_another_effect():
    edit("adapters/proofread.yaml", "- readFile", "- spendMoney")


@needs_git
@pytest.mark.parametrize(
    ("change", "failing", "summary"),
    [
        (add_a_readme, [], "Huoban"),
        (break_the_flow, ["check", "review", "diff"], "could not be compared"),
        (change_a_skill, ["review", "diff"], "skills/proofread/SKILL.md"),
        (add_an_unlocked_run, ["lock", "diff"], "Run/release-notes-dry-run"),
        (declare_another_effect, ["diff"], "| Gains the side effect `spendMoney`. |"),
    ],
)
def test_the_job_on_a_shallow_clone_of_a_merge(monkeypatch, change, failing, summary):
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
    assert summary in read("../summary.md")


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
