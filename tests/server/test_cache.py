"""A server that starts from the cache shows what one without it does."""

import random

import pytest
from lsprotocol import types as lsp

from tests.cases import rounds
from tests.changing import cache_files, change_something, restore, unlock
from tests.commands import edit, run, tree
from tests.harness import FLOW, RUN
from tests.lsp import editor

# Has the server note the name of each file whose rules it runs, or that it parses.
NOTE_WORK = """
import os
from huoban_lsp.project import source
from huoban_lsp.rules.checker import Checker
from huoban_lsp.server import session
from huoban_lsp.workspace import trees
session._SCAN_WAIT = session._FIRST_SCAN_WAIT = 10
def noting(function, position):
    def noted(*arguments):
        with open({log!r}, "a") as log:
            print(os.path.basename(arguments[position]), file=log)
        return function(*arguments)
    return noted
Checker.findings, source.from_text = noting(Checker.findings, 1), noting(source.from_text, 0)
trees.from_text = source.from_text
"""


def shown(e):
    return {uri: list(found) for uri, found in e.client.diagnostics.items() if found}


def checked():
    """The rules that `check` reports, by file."""
    found = {}
    for finding in run("check", "--no-cache", "--output-format", "json").json:
        found.setdefault(finding["path"], []).append(finding["rule"])
    return {path: sorted(rules) for path, rules in found.items()}


async def assert_alike(cached, plain):
    await plain.shows(checked())
    await cached.until(lambda: shown(cached) == shown(plain), True)
    query = lsp.WorkspaceSymbolParams("a")
    found = [await e.client.workspace_symbol_async(query) for e in (cached, plain)]
    assert sorted(map(str, found[0])) == sorted(map(str, found[1]))


@pytest.mark.parametrize("locale", ["en", "zh-CN"])
async def test_after_any_edits_before_its_start_and_after(newsroom, locale):
    rng = random.Random(locale)
    for _round in range(rounds(25, quick=5)):
        if rng.random() < 0.4:
            restore(newsroom)
        change_something(rng)
        if rng.random() < 0.3:
            run("check", "--locale", rng.choice(["en", "zh-CN"]))
        async with (
            editor(newsroom, locale=locale) as cached,
            editor(newsroom, locale=locale, flags=["--no-cache"]) as plain,
        ):
            await assert_alike(cached, plain)
            before = tree(newsroom.parent)
            change_something(rng)
            after = tree(newsroom.parent)
            changed = [path for path in before | after if before.get(path) != after.get(path)]
            for e in cached, plain:
                e.changed_on_disk(*changed)
            await assert_alike(cached, plain)
    assert cache_files()


@pytest.mark.parametrize("first", ["server", "check"])
async def test_the_second_start_neither_parses_nor_checks(newsroom, tmp_path, first):
    unlock(RUN)
    edit("skills/fact-checker.yaml", "readFile", "readfile")
    expected = checked()
    assert len(expected) == 2
    if first == "check":
        run("check")
    else:
        async with editor(newsroom) as e:
            await e.shows(expected)
            # It writes the cache once it has checked the files with no finding too.
            await e.until(lambda: bool(cache_files()), True)
    log = tmp_path / "work"
    async with editor(newsroom, before=NOTE_WORK.format(log=str(log))) as e:
        await e.shows(expected)
        assert await e.client.workspace_symbol_async(lsp.WorkspaceSymbolParams("fact-check"))
        assert not log.exists()
        e.replace(FLOW, "timeoutSeconds: 60", "timeoutSeconds: 90")
        await e.until(log.exists, True)


async def test_an_unsaved_edit_reaches_a_file_whose_result_came_from_the_cache(newsroom):
    run("check")
    async with editor(newsroom) as e:
        await e.shows({})
        e.replace(FLOW, "timeoutSeconds: 60", "timeoutSeconds: 90")
        await e.until(lambda: e.codes().get(RUN), ["stale-snapshot"])
    assert run("check").out == "Checked 20 files: no problems.\n"


async def test_no_cache_writes_none(newsroom):
    unlock(RUN)
    async with editor(newsroom, flags=["--no-cache"]) as e:
        await e.shows({RUN: ["missing-snapshot"]})
    assert not cache_files()
