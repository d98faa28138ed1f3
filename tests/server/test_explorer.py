"""The rows of the Huoban view, over the wire."""

import asyncio
import os

from tests.commands import read, skill, write
from tests.lsp import editor, path_of
from tests.review.history import commit, needs_git, start
from tests.server.test_views import plain

CHAT = "adapters/desk-chat.yaml"


async def rows(e, *labels):
    """Those under the row that these labels lead to."""
    parent = {"key": []}
    if labels:
        parent = next(row for row in await rows(e, *labels[:-1]) if row["label"] == labels[-1])
    if "children" in parent:
        return parent["children"]
    key = parent["key"]
    async with asyncio.timeout(60):
        while True:
            level = plain(
                await e.client.protocol.send_request_async("huoban/explorer", {"key": key})
            )
            if "rows" in level:
                return level["rows"]


def line(row):
    location = row["location"]
    return read(path_of(location["uri"])).split("\n")[location["range"]["start"]["line"]].strip()


async def test_flows_have_their_runs_and_capabilities_their_providers(newsroom):
    async with editor(newsroom) as e:
        runs = await rows(e, "Flows", "publish-article")
        assert [(row["label"], row["look"], line(row)) for row in runs] == [
            ("ferry-timetable", "finished", "name: ferry-timetable"),
            ("harbour-feature", "unknown", "name: harbour-feature"),
        ]
        providers = await rows(e, "Capabilities", "example.com/translation")
        assert [row["description"] for row in providers] == [
            "Adapter · Trust: reviewed",
            "Skill · no Trust record",
        ]
        e.replace("adapters/cms-publisher.yaml", "example.com/publishing", "example.com/chat")
        [unprovided] = [row for row in await rows(e, "Capabilities") if row["look"] == "problem"]
        assert line(unprovided) == "capability: example.com/publishing"
        assert [row["look"] for row in await rows(e, "Flows", "publish-article")] == [
            "finished",
            "blocked",
        ]


@needs_git
async def test_changes_follow_the_buffer_the_disk_and_head(newsroom):
    async def changes():
        found = await rows(e, "Changes since HEAD")
        return [(row["look"], row["description"].partition(" · ")[0]) for row in found]

    start()
    async with editor(newsroom) as e:
        e.open(CHAT)
        assert await changes() == [("notice", "")]
        assert (await rows(e))[-1]["label"] == "Changes since HEAD"
        e.replace(CHAT, "sendMessage", "spendMoney")
        assert await changes() == [("risk", "Adapter/desk-chat"), ("change", "Adapter/desk-chat")]
        first = (await rows(e))[0]
        assert (first["label"], first["description"]) == ("Changes since HEAD", "1 to check")
        labels = [row["label"] for row in await rows(e, "Changes since HEAD")]
        assert labels == ["+ spendMoney", "- sendMessage"]
        e.replace(CHAT, "spendMoney]", "spendMoney")
        [broken] = await rows(e, "Changes since HEAD")
        assert broken["look"] == "problem" and path_of(broken["location"]["uri"]) == newsroom / CHAT
        e.close(CHAT)

        text = read("profiles/harbour-beat.yaml")
        os.remove("profiles/harbour-beat.yaml")
        e.changed_on_disk("profiles/harbour-beat.yaml")
        assert [row["oldText"] for row in await rows(e, "Changes since HEAD")] == [text]
        commit()
        assert [row["label"] for row in await rows(e, "Changes since HEAD")] == ["No change"]


@needs_git
async def test_a_deleted_file_that_was_broken_opens_as_it_is_in_head(newsroom):
    text = read(CHAT).replace("sendMessage]", "sendMessage")
    write(CHAT, text)
    start()
    os.remove(CHAT)
    async with editor(newsroom) as e:
        found = await rows(e, "Changes since HEAD")
        gone = [row for row in found if not path_of(row["location"]["uri"]).exists()]
        assert gone and all(row["oldText"] == text for row in gone)


async def test_no_objects_give_no_rows_and_several_projects_one_each(tmp_path):
    root = tmp_path.resolve()
    async with editor(root) as e:
        assert await rows(e) == []
        names = [
            f"{project}/{name}" for project in "ab" for name in ("huoban-lsp.toml", "skill.yaml")
        ]
        for name in names:
            write(root / name, skill("writer") if name.endswith(".yaml") else "")
        e.changed_on_disk(*names)
        assert [row["label"] for row in await rows(e)] == ["a", "b", "Changes since HEAD"]
        assert [row["label"] for row in await rows(e, "b", "Capabilities")] == [
            "example.com/drafting"
        ]
