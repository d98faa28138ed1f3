"""The cache saves time, and never changes an answer."""

import errno
import os
import random
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from huoban_lsp.project import source as sources
from huoban_lsp.rules.checker import Checker
from huoban_lsp.rules.declaration import RULES
from huoban_lsp.workspace import cache, trees
from tests.cases import rounds, share
from tests.changing import (
    NAMES,
    ORIGINALS,
    SETTINGS,
    cache_files,
    change_something,
    restore,
    unlock,
    write_unseen,
)
from tests.commands import edit, findings, read, run, skill, spawn, tree, write
from tests.harness import FLOW, NEWSROOM, RUN, head
from tests.review import history

ROUNDS = rounds(80, quick=20)
CHECKS = [
    *[["check", "--output-format", "json"]] * 3,
    ["check"],
    ["check", "--output-format", "sarif"],
    ["check", "runs"],
    ["check", "flows", "records"],
    ["check", "--diff"],
    ["check", RUN, FLOW],
]
COMMANDS = [
    *CHECKS,
    *[["diff"], ["diff", "--output-format", "json"], ["explain"]] * 2,
    ["explain", "--output-format", "json"],
    ["explain", "Skill/article-writer"],
    ["explain", "example.com/drafting"],
    ["preflight", "runs"],
    ["lock", "--check", "runs"],
    ["graph", RUN],
    ["migrate", "--diff"],
    ["review", "--all"],
    ["review", "Adapter/plain-translator"],
    ["derive", "policy", "Profile/harbour-beat"],
    ["export", "Profile/harbour-beat"],
    ["new", "Run", "next", "--flow", "news-brief"],
]


@pytest.mark.parametrize("seed", range(4))
def test_a_cached_run_is_the_same_as_one_without_after_any_edits(newsroom, seed, monkeypatch):
    rng = random.Random(seed)
    if shutil.which("git"):
        history.start()
    for _round in range(ROUNDS):
        if rng.random() < 0.4:
            restore(newsroom)
        change_something(rng)
        command = [*rng.choice(COMMANDS), "--locale", rng.choice(["en", "zh-CN"])]
        with monkeypatch.context() as patch:
            # Half of the seeds also hold no tree for longer than they must.
            if seed % 2:
                patch.setattr(trees, "ROOM_FOR_ALL", 0)
                patch.setattr(trees, "ROOM_FOR_SOME", 0)
            # The first run finds what earlier commands left, and the second its own answers.
            cached = [run(*command), run(*command)]
        assert cached == [run(*command, "--no-cache")] * 2, command
    assert cache_files()


@pytest.mark.parametrize(
    "change",
    [
        lambda: write_unseen("inputs/harbour-interview.md", "Another text."),
        lambda: os.remove("adapters/plain-translator/SKILL.md"),
        lambda: os.remove("skills/source-archiver.yaml"),
        lambda: shutil.copy(FLOW, "again.yaml"),
    ],
)
def test_a_clean_file_is_checked_again_when_what_it_read_changes(newsroom, change):
    assert "no problems" in run("check").out
    change()
    result = run("check")
    assert "no problems" not in result.out and result == run("check", "--no-cache")


def test_a_setting_that_hid_a_finding_no_longer_does(newsroom):
    write("huoban-lsp.toml", SETTINGS[6])
    write("a.yaml", skill("a").replace("readFile", "readFiles"))
    assert findings() == []
    write("huoban-lsp.toml", "")
    assert findings() == ["a.yaml invalid-value"]


def test_a_broken_flow_excuses_a_run_only_where_it_is_reported(newsroom):
    write("flows/news-brief.yaml", head("Flow", "news-brief") + "spec: {stages: [}")
    assert findings() == ["flows/news-brief.yaml syntax-error"]
    assert "runs/typhoon-brief.yaml broken-object" in findings("runs")


def test_a_file_that_was_only_named_becomes_a_duplicate_when_it_is_found(newsroom):
    write(".gitignore", "a.yaml")
    write("a.yaml", skill("x"))
    write("b.yaml", skill("x"))
    assert findings("a.yaml", "b.yaml") == []
    write(".gitignore", "")
    assert findings() == ["a.yaml duplicate-object", "b.yaml duplicate-object"]


@pytest.fixture
def work(monkeypatch):
    """The names of the files that are parsed, and of those whose rules are run."""
    parsed, checked = set(), set()
    from_text, original = sources.from_text, Checker.findings

    def parse(path, text):
        parsed.add(os.path.basename(path))
        return from_text(path, text)

    def check(checker, path):
        checked.add(os.path.basename(path))
        return original(checker, path)

    monkeypatch.setattr(sources, "from_text", parse)
    monkeypatch.setattr(trees, "from_text", parse)
    monkeypatch.setattr(Checker, "findings", check)
    return parsed, checked


def test_only_a_changed_file_and_its_readers_are_checked_again(newsroom, work):
    parsed, checked = work
    run("check")
    assert len(checked) == 20
    parsed.clear(), checked.clear()
    assert run("check").out == "Checked 20 files: no problems.\n"
    assert not parsed and not checked

    write("flows/news-brief.yaml", read("flows/news-brief.yaml") + "# A comment.\n")
    run("check")
    assert checked == {"news-brief.yaml", "typhoon-brief.yaml"}


@pytest.mark.parametrize("locale", ["en", "zh-CN"])
@pytest.mark.parametrize("format", ["full", "json"])
def test_a_file_with_findings_is_not_checked_again(newsroom, work, format, locale):
    unlock(RUN)
    edit("skills/fact-checker.yaml", "readFile", "readfile")
    words = "check", "--output-format", format, "--locale", locale
    first = run(*words)
    assert "missing-snapshot" in first.out and "invalid-value" in first.out
    work[0].clear(), work[1].clear()
    assert run(*words) == first
    assert not work[0] and not work[1]


def test_a_fix_that_looked_through_the_folders_is_worked_out_again(newsroom):
    for old, new in ("records", "inputs"), ("inputs", "profiles"):
        os.rename(f"{old}/harbour-claims.md", f"{new}/harbour-claims.md")
        assert f"{new}/harbour-claims.md" in run("check", "--output-format", "json").out


@history.needs_git
def test_diff_parses_only_what_changed_and_what_that_bears_on(newsroom, work):
    history.start()
    run("check")
    edit("flows/news-brief.yaml", "example.com/translation", "example.com/drafting")
    work[0].clear()
    assert "Flow/news-brief" in run("diff").out
    assert "news-brief.yaml" in work[0]
    assert not work[0] & {"publish-article.yaml", "harbour-feature.yaml", "harbour-claims.yaml"}


def test_the_second_explain_of_a_project_parses_nothing(newsroom, work):
    first = run("explain")
    work[0].clear()
    assert run("explain") == first
    assert not work[0]


@pytest.mark.parametrize("command", ["preflight", "lock", "graph", "explain"])
def test_a_question_about_one_run_parses_only_what_it_reaches(newsroom, work, command):
    run("check")
    work[0].clear()
    run(command, "runs/typhoon-brief.yaml")
    assert "news-brief.yaml" in work[0]
    assert not work[0] & {"publish-article.yaml", "harbour-feature.yaml", "ferry-timetable.yaml"}


def test_no_cache_neither_reads_nor_writes_one(newsroom, work):
    run("check", "--no-cache"), run("--no-cache", "check")
    assert not cache_files()
    run("check")
    work[1].clear()
    run("check", "--no-cache")
    assert len(work[1]) == 20


@pytest.mark.parametrize("seed", range(12))
def test_a_damaged_cache_costs_only_time(newsroom, seed):
    run("check")
    file, other = cache_files()[seed % 3], cache_files()[seed % 3 - 1]
    raw, rng = file.read_bytes(), random.Random(seed)
    at = rng.randrange(len(raw))
    damaged = raw[:at], raw[:at] + b"7" + raw[at:], other.read_bytes(), rng.randbytes(99)
    file.write_bytes(damaged[seed % 4])
    assert run("explain") == run("explain", "--no-cache")
    assert run("check") == run("check", "--no-cache")
    assert run("preflight", "runs") == run("preflight", "runs", "--no-cache")


def test_a_cache_that_cannot_be_written_costs_only_time(newsroom, monkeypatch):
    expected = run("check")
    for file in cache_files():
        file.unlink()
        file.mkdir()
    assert run("check") == expected
    write("../a-file", "")
    monkeypatch.setenv("XDG_CACHE_HOME", str(newsroom.parent / "a-file"))
    assert run("check") == expected


def test_another_build_starts_afresh(newsroom, work, monkeypatch, tmp_path):
    run("check")
    work[1].clear()
    (tmp_path / "libraries" / "ruamel_yaml-9.0.dist-info").mkdir(parents=True)
    monkeypatch.syspath_prepend(tmp_path / "libraries")
    monkeypatch.setattr(cache, "_build", cache._build.__wrapped__)
    run("check")
    assert len(work[1]) == 20


@pytest.mark.parametrize("folder", ["newsroom/.cache", ".cache"])
def test_no_cache_is_kept_in_a_project_or_its_repository(newsroom, monkeypatch, folder):
    (newsroom.parent / ".git").mkdir()
    before = tree(newsroom.parent)
    monkeypatch.setenv("XDG_CACHE_HOME", str(newsroom.parent / folder))
    assert run("check").status == run("check", RUN).status == 0
    assert tree(newsroom.parent) == before


def fill_the_cache():
    for words in ["check", "--output-format", "json"], ["explain"], ["check", "--locale", "zh-CN"]:
        run(*words)
    return b"".join(file.read_bytes() for file in cache_files())


@pytest.mark.parametrize("silenced", [False, True])
@pytest.mark.parametrize(
    ("secret", "telltale"),
    [
        ("https://bob:hunter2@example.com/x", b"hunter2"),
        ("ghp_Zq8xK2mW9vTb4LcY7nRd", b"Zq8xK2"),
        # This one is a valid name, and the next a valid capability.
        ("9f3c7a1e5b2d48c6a0e7f4b1", b"9f3c7a1e"),
        ("a7xq2kz9/Jv4Qw8Zp1Xk", b"Jv4Qw8"),
    ],
)
def test_the_cache_holds_no_secret_from_any_field(
    tmp_path, monkeypatch, secret, telltale, silenced
):
    """Each copy is an object of its own, in which one value is the secret."""
    monkeypatch.chdir(shutil.copytree(NEWSROOM, tmp_path / "project"))
    write("huoban-lsp.toml", "[rules]\n" + silenced * "".join(f'{r} = "off"\n' for r in RULES))
    for name in (name for name in NAMES if name.endswith(".yaml")):
        text = ORIGINALS[name].decode()
        values = list(re.finditer(r"(?m)(?<=: )[^\s{\[|>].*$", text))
        for number, value in share(enumerate(values), one_in=3):
            # What an object is called, and what it provides, is public.
            if not re.search(r"metadata:\s+name: $", text[: value.start()]):
                copy = text[: value.start()] + secret + text[value.end() :]
                copy = re.sub(r"(metadata:\s+name: )", rf"\1n{number}-", copy)
                write(f"{number}/{name}", copy)
    kept = fill_the_cache()
    assert b"article-writer" in kept and telltale not in kept


@pytest.mark.parametrize(
    "binding",
    [
        "{type: content, value: correct-horse}",
        "{type: content, valeu: correct-horse}",
        "{type: correct-horse, value: x}",
        "{type: content, value: x, correct-horse: y}",
        "{type: content, value: [correct-horse]}",
        "correct-horse",
    ],
)
def test_the_cache_holds_no_inline_input_though_it_is_made_of_words(newsroom, binding):
    spec = f"spec:\n  flowRef: {{name: news-brief}}\n  inputBindings:\n    topic: {binding}\n"
    write("runs/draft.yaml", head("Run", "draft") + spec)
    kept = fill_the_cache()
    assert b"unbound-role" in kept and b"horse" not in kept


def test_the_cache_is_bounded(tmp_path, monkeypatch):
    for number in range(6):
        write(tmp_path / f"{number}/huoban-lsp.toml", "")
        write(tmp_path / f"{number}/a.yaml", skill("a"))
    monkeypatch.setattr(cache, "MOST_PROJECTS", 4)
    run("check", tmp_path)
    assert len({file.name.partition(".")[0] for file in cache_files()}) == 4
    limit = sum(file.stat().st_size for file in cache_files()) // 2
    monkeypatch.setattr(cache, "MOST_BYTES", limit)
    write(tmp_path / "0/a.yaml", skill("b"))
    run("check", tmp_path / "0")
    assert limit // 2 < sum(file.stat().st_size for file in cache_files()) <= limit


def test_runs_at_once_share_a_cache(newsroom):
    edit(RUN, "skillRef: article-writer", "skillRef: nobody")
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(spawn, ["check"] * 6))
    assert set(results) == {spawn("check", "--no-cache")} and results[0].status == 1


def test_migrate_finds_an_earlier_form_that_check_is_told_to_pass_over(newsroom):
    example = RULES["superseded-form"].example
    edit(example.file, example.good, example.bad)
    write("huoban-lsp.toml", "[rules]\n" + "".join(f'{rule} = "off"\n' for rule in RULES))
    assert findings() == []
    assert f"+++ b/{example.file}" in run("migrate", "--diff").out


def test_a_write_that_fails_leaves_no_file(newsroom, monkeypatch):
    def full(_path, _line):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(cache, "_checksum", full)
    assert run("check").status == 0
    assert os.listdir(Path(os.environ["XDG_CACHE_HOME"], "huoban-lsp")) == []


@history.needs_git
def test_the_revision_takes_over_no_file_that_it_lacks(newsroom):
    """Its project starts as a copy of the present one, which has the inner repository's file."""
    history.start()
    write("inner/a.yaml", skill("a"))
    history.git("init", "--quiet", cwd="inner")
    assert [(c["subject"], c["change"]) for c in history.changes()] == [("Skill/a", "added")]
