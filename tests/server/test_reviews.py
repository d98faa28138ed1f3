"""The review of a skill in an editor: its lens, its page, and Accept."""

import re

import pytest
from lsprotocol import types as lsp

from tests.commands import data, edit, findings, run, write
from tests.lsp import editor, path_of
from tests.review.history import needs_git, start
from tests.server.test_views import ask, execute, sent

ADAPTER, SCRIPT = "adapters/ship.yaml", "skills/ship/run.sh"


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("skills/ship/SKILL.md", "Run run.sh.\n"), write(SCRIPT, "echo one\n"), run("import", ".")
    return tmp_path.resolve()


async def page(e, **more):
    return await ask(e, "review", ADAPTER, **more)


def buttons(found):
    return {action["title"]: action for action in found["actions"]}


async def accept(e, action):
    count = len(sent(e, lsp.WORKSPACE_APPLY_EDIT))
    await execute(e, action["command"], *action["arguments"], "trusted", None, "Ada")
    await e.until(lambda: len(sent(e, lsp.WORKSPACE_APPLY_EDIT)), count + 1)
    e.apply(sent(e, lsp.WORKSPACE_APPLY_EDIT)[-1].edit)
    for uri, text in e.texts.items():
        write(path_of(uri), text)


async def test_only_the_version_that_was_shown_is_accepted(root):
    async with editor(root) as e:
        first = await page(e)
        edit(SCRIPT, "one", "two")
        with pytest.raises(Exception, match="changed since it was shown"):
            await accept(e, buttons(first)["Accept"])
        assert list(buttons(await page(e, seen=first["version"]))) == ["Review the new version"]
        await accept(e, buttons(await page(e))["Accept"])
        assert (await page(e))["version"] is None
    assert data("trust/ship-trust.yaml")[0]["spec"]["level"] == "trusted"
    assert findings() == [] and run("review", "--output-format", "json").json == []


@needs_git
async def test_a_changed_script_warns_and_its_page_has_both_versions(root):
    run("review", "ship", "--accept", "--reviewer", "Ada"), start()
    async with editor(root) as e:
        await e.shows({})
        write(SCRIPT, "echo one\ngit push --force\n"), e.changed_on_disk(SCRIPT)
        await e.shows({"trust/ship-trust.yaml": ["source-changed"]})
        found = await page(e)
        assert buttons(found)["Compare"]["arguments"] == [e.uri(SCRIPT), "echo one\n", None]
        assert re.search(r"publishRemote.*\n.*run\.sh#L2>", found["markdown"])
