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
from tests.cases import rounds
from tests.commands import edit, findings, read, run, skill, spawn, tree, write
from tests.harness import FLOW, NEWSROOM, RUN, head
from tests.ide.test_fuzz import mangle

ROUNDS = rounds(60, quick=15)
ORIGINALS = {path.relative_to(NEWSROOM).as_posix(): raw for path, raw in tree(NEWSROOM).items()}
NAMES = sorted(ORIGINALS)
SETTINGS = [
    "",
    'registry-paths = ["../library"]',
    'registry-paths = ["../library", "../other"]',
    'exclude = ["skills"]',
    'runner-capabilities = ["example.com/archiving"]',
    *(f'[rules]\n{rule} = "off"' for rule in ("unknown-object", "invalid-value", "syntax-error")),
]
COMMANDS = [
    *[["check", "--output-format", "json"]] * 4,
    ["check", "--locale", "zh-CN"],
    ["check", "runs"],
    ["check", "flows", "records"],
    ["check", "--diff"],
    ["check", RUN, FLOW],
    ["preflight", "runs"],
    ["lock", "--check", "runs"],
    ["graph", RUN],
    ["explain", "Skill/article-writer"],
    ["explain"],
    ["migrate", "--diff"],
]


def cache_files():
    return list(Path(os.environ["XDG_CACHE_HOME"], "huoban-lsp").glob("*"))


def write_unseen(name, content):
    """Its times stay as they were."""
    before = os.stat(name) if os.path.exists(name) else None
    write(name, content)
    if before:
        os.utime(name, ns=(before.st_atime_ns, before.st_mtime_ns))


def restore(root):
    for path in tree(root.parent):
        if path.relative_to(root.parent).as_posix().removeprefix("newsroom/") not in ORIGINALS:
            path.unlink()
    for name, raw in ORIGINALS.items():
        write_unseen(name, raw)


def change_something(rng):
    name = rng.choice([name for name in NAMES if name != "huoban-lsp.toml"])
    text = ORIGINALS[name].decode()
    match rng.randrange(9):
        case 0:
            write_unseen(name, mangle(text, rng))
        case 1:
            Path(name).unlink(missing_ok=True)
        case 2:
            write(f"{rng.choice(['copies', '../library', '../other'])}/{name}", text)
        case 3:
            Path(name).unlink(missing_ok=True)
            write(
                f"../{rng.choice(['library', 'other'])}/{name}",
                rng.choice([text, mangle(text, rng)]),
            )
            write("huoban-lsp.toml", SETTINGS[2])
        case 4:
            write("huoban-lsp.toml", rng.choice(SETTINGS))
        case 5:
            write(".gitignore", rng.choice([name, os.path.dirname(name), "*.md"]))
        case 6:
            example = rng.choice(list(RULES.values())).example
            if example.file in ORIGINALS:
                good = ORIGINALS[example.file].decode()
                write_unseen(example.file, good.replace(example.good, example.bad, 1))
        case _:
            word = rng.choice(list(re.finditer(r"[a-z]+(?=[\],}\n])", text)) or [None])
            if word:
                write_unseen(name, text[: word.start()] + word[0][::-1] + text[word.end() :])


@pytest.mark.parametrize("seed", range(4))
def test_a_cached_run_is_the_same_as_one_without_after_any_edits(newsroom, seed, monkeypatch):
    rng = random.Random(seed)
    for _round in range(ROUNDS):
        if rng.random() < 0.4:
            restore(newsroom)
        change_something(rng)
        command = rng.choice(COMMANDS)
        with monkeypatch.context() as patch:
            # Half of the seeds also hold no tree for longer than they must.
            if seed % 2:
                patch.setattr(trees, "ROOM_FOR_ALL", 0)
                patch.setattr(trees, "ROOM_FOR_SOME", 0)
            cached = run(*command)
        assert cached == run(*command, "--no-cache"), command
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
    assert parsed <= {"registry.yaml"} and not checked

    write("flows/news-brief.yaml", read("flows/news-brief.yaml") + "# A comment.\n")
    run("check")
    assert checked == {"news-brief.yaml", "typhoon-brief.yaml"}


@pytest.mark.parametrize("command", ["preflight", "lock", "graph", "explain"])
def test_a_question_about_one_run_parses_only_what_it_reaches(newsroom, work, command):
    run("check")
    work[0].clear()
    run(command, "runs/typhoon-brief.yaml")
    assert "news-brief.yaml" in work[0]
    assert not work[0] & {"publish-article.yaml", "harbour-feature.yaml", "ferry-timetable.yaml"}


def test_no_cache_neither_reads_nor_writes_one(newsroom, work):
    run("check", "--no-cache")
    assert not cache_files()
    run("check")
    work[1].clear()
    run("check", "--no-cache")
    assert len(work[1]) == 20


@pytest.mark.parametrize("seed", range(12))
def test_a_damaged_cache_costs_only_time(newsroom, seed):
    run("check")
    [file] = cache_files()
    raw, rng = file.read_bytes(), random.Random(seed)
    at = rng.randrange(len(raw))
    other_name = raw.replace(b'"article-writer"', b'"article-wrater"')
    file.write_bytes(
        [raw[:at], raw[:at] + b"7" + raw[at:], other_name, rng.randbytes(99)][seed % 4]
    )
    assert run("check") == run("check", "--no-cache")
    assert run("preflight", "runs") == run("preflight", "runs", "--no-cache")


def test_a_cache_that_cannot_be_written_costs_only_time(newsroom, monkeypatch):
    expected = run("check")
    [file] = cache_files()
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


def test_the_cache_holds_no_private_value(newsroom):
    secret = "https://bob:hunter2@example.com/x"
    write("huoban-lsp.toml", "[rules]\n" + "".join(f'{rule} = "off"\n' for rule in RULES))
    for name in NAMES:
        if name.endswith(".yaml"):
            text = ORIGINALS[name].decode()
            for number, value in enumerate(re.finditer(r"(?m)(?<=: )[^\s{\[|>].*$", text)):
                if number % 3 == 0 or "path: " in text[value.start() - 6 : value.start()]:
                    write(f"{number}/{name}", text[: value.start()] + secret + text[value.end() :])
    run("check")
    [file] = cache_files()
    assert b"article-writer" in file.read_bytes() and b"hunter2" not in file.read_bytes()


def test_the_cache_is_bounded(tmp_path, monkeypatch):
    for number in range(6):
        write(tmp_path / f"{number}/huoban-lsp.toml", "")
        write(tmp_path / f"{number}/a.yaml", skill("a"))
    monkeypatch.setattr(cache, "MOST_PROJECTS", 4)
    run("check", tmp_path)
    assert len(cache_files()) == 4
    monkeypatch.setattr(cache, "MOST_BYTES", cache_files()[0].stat().st_size * 5 // 2)
    write(tmp_path / "0/a.yaml", skill("b"))
    run("check", tmp_path / "0")
    assert len(cache_files()) == 2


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
    def full(_content):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(cache, "_checksum", full)
    assert run("check").status == 0
    assert os.listdir(Path(os.environ["XDG_CACHE_HOME"], "huoban-lsp")) == []
