"""Opening a project contacts no host that its files name. `hosts` stops any call that would."""

import json
import os
import time

import pytest
from lsprotocol import types as lsp

from huoban_lsp import shares
from huoban_lsp.workspace import disk
from tests.cases import share
from tests.commands import edit, findings, not_on_windows, read, run, skill, tree, windows, write
from tests.harness import RUN
from tests.lsp import editor
from tests.real_git import needs_any_git, needs_git
from tests.review.history import commit, git, start
from tests.server.test_explorer import rows

HOST = "//host.invalid/share"
REMOTE = [
    f"{HOST}/a.md",
    r"\\host.invalid\share\a.md",
    r"/\host.invalid/share",
    "//host.invalid",
    r"\\?\UNC\host.invalid\share\a.md",
    r"\??\UNC\host.invalid\share\a.md",
    r"\\.\UNC\host.invalid\share\a.md",
    r"\\?\GLOBALROOT\Device\Mup\host.invalid\share",
    r"\\.\pipe\name",
    pytest.param("inputs/COM1", marks=windows),
]
READY = "runs/typhoon-brief.yaml"
WRITER = "skills/article-writer.yaml"
SOURCE = "adapters/plain-translator/SKILL.md"
NOT_OPENED = "leads to another machine or to a device"
links = not_on_windows("Windows would contact the host to make the link")


@pytest.fixture(autouse=True)
def nothing_is_reached(newsroom, hosts):
    yield
    assert hosts.reached == []


def name_everywhere(path):
    """In each place where a document or a setting takes a path."""
    quoted = json.dumps(path)
    for name, old in [
        (RUN, "inputs/harbour-interview.md"),
        ("records/harbour-claims.yaml", "records/harbour-claims.md"),
        ("skills/source-archiver.yaml", "inputs"),
        ("registry.yaml", "skills"),
        ("adapters/plain-translator.yaml", SOURCE),
        ("trust/reviews.yaml", SOURCE),
    ]:
        write(name, read(name).replace(f"path: {old}", f"path: {quoted}"))
    marks = f"\n  annotations: {{huoban-lsp/source-hash: 'sha256:{'0' * 64}'}}"
    edit(
        "trust/reviews.yaml",
        "name: plain-translator-review",
        f"name: plain-translator-review{marks}",
    )
    write(
        "profiles/far.yaml",
        "apiVersion: huoban.dev/v1alpha1\nkind: Profile\nmetadata:\n  name: far\n"
        f"  labels: {{huoban.dev/imported-from: {quoted}}}{marks}\n"
        "spec: {layers: [{name: a, content: b}]}\n",
    )
    requirements = [
        f"{{id: folder, type: localPath, target: {{path: {quoted}, access: [read]}}}}",
        f"{{id: context, type: contextSource, target: {{path: {quoted}}}}}",
        f"{{id: program, type: executable, target: {{name: {json.dumps(path + '/COM1')}}}}}",
    ]
    more = f"  requirements: [{', '.join(requirements)}]\n"
    write(WRITER, skill("article-writer", more=more))
    write("huoban-lsp.toml", f"registry-paths = [{quoted}]")


def run_every_command():
    write("../notes.md", "Some notes.")
    for arguments in [
        ["check", "--output-format", "json"],
        ["preflight", "runs"],
        ["lock", "--check", "runs"],
        ["graph", RUN],
        ["explain"],
        ["explain", "Adapter/plain-translator"],
        ["migrate", "--diff"],
        ["import", "--diff", ".", "../notes.md"],
        ["diff"],
    ]:
        assert "Traceback" not in run(*arguments).err


def test_the_guard_of_these_tests_sees_a_contact(hosts):
    assert not os.path.exists(HOST) and len(hosts.reached) == 1
    os.remove(hosts.log)


@needs_any_git
@pytest.mark.parametrize("path", share(REMOTE, one_in=2))
def test_no_command_looks_at_a_path_on_a_host(path):
    start(), name_everywhere(path), run_every_command()
    commit(), run_every_command()


@pytest.mark.parametrize("path", REMOTE[:2])
def test_the_cause_is_named_and_nothing_is_called_missing(path):
    name_everywhere(path)
    found = run("check", "--output-format", "json").json
    remote = {each["path"] for each in found if NOT_OPENED in each["message"]}
    assert remote == {"huoban-lsp.toml", "registry.yaml"}
    assert not {"missing-file", "missing-source"} & {each["rule"] for each in found}
    checks = run("preflight", RUN, "--output-format", "json").json["checks"]
    readiness = {check["id"]: check["readiness"] for check in checks}
    for ending in (".folder.0", ".context.1", ".program.2", "input.notes"):
        answer = next(readiness[id] for id in readiness if id.endswith(ending))
        assert (answer["status"], answer["reason"]) == ("Unknown", "RemotePathNotOpened")
    assert "drive letter" in " ".join(run("preflight", READY).out.split())


async def use_every_feature(e, root):
    for path in [path for path in tree() if path.suffix == ".yaml"]:
        e.open(path)
        await e.client.text_document_document_link_async(lsp.DocumentLinkParams(e.id(path)))
        await e.client.text_document_code_lens_async(lsp.CodeLensParams(e.id(path)))
        for number, line in enumerate(e.text(path).split("\n")):
            if "path: " in line:
                at = lsp.Position(number, len(line) - 1)
                await e.complete(path, at)
                await e.client.text_document_hover_async(lsp.HoverParams(e.id(path), at))
                await e.client.text_document_definition_async(lsp.DefinitionParams(e.id(path), at))
    move = lsp.FileRename(e.uri("inputs"), e.uri("notes"))
    await e.client.workspace_will_rename_files_async(lsp.RenameFilesParams([move]))
    await e.client.protocol.send_request_async("huoban/importable", {"near": root.as_uri()})
    await rows(e, "Changes since HEAD")
    assert "host.invalid" not in str([p for _m, p in e.requests])


@needs_any_git
@pytest.mark.parametrize("path", [REMOTE[0], REMOTE[4]])
async def test_nor_does_the_server(newsroom, hosts, path):
    start(), name_everywhere(path)
    async with editor(newsroom, before=hosts.in_another_process) as e:
        await use_every_feature(e, newsroom)
        await e.until(lambda: e.codes().get("huoban-lsp.toml"), ["missing-registry-source"])


@links
@needs_any_git
@pytest.mark.parametrize(
    "place",
    [
        *("inputs", "inputs/harbour-interview.md", SOURCE, "adapters/plain-translator", "skills"),
        *(WRITER, "huoban-lsp.toml", ".gitignore", "flows/.gitignore", "flows/huoban-lsp.toml"),
        *("flows/pyvenv.cfg", "flows/.git", "adapters/plain-translator/run.sh", "profiles"),
        *(".git", ".git/HEAD", ".git/config", ".git/index", ".git/info", ".git/objects/pack"),
    ],
)
def test_no_link_is_followed_to_a_host(hosts, place):
    start()
    if os.path.lexists(place):
        os.rename(place, "../away")
    hosts.link("../further", HOST), hosts.link(place, os.path.abspath("../further"))
    run_every_command()
    if ".git" not in place:
        commit(), run_every_command()


@links
def test_a_link_to_a_host_is_named(hosts):
    hosts.link("far.yaml", f"{HOST}/far.yaml")
    result = run("check")
    assert result.status == 2 and "far.yaml" in result.err and "another machine" in result.err
    write("huoban-lsp.toml", 'exclude = ["far.yaml"]')
    assert findings() == []


@links
def test_other_links_are_followed_as_ever():
    os.rename("inputs", "notes"), os.symlink("notes", "inputs"), os.symlink("loop", "loop")
    assert findings() == [] and not disk.is_remote(os.getcwd(), "loop/a")


@links
@needs_any_git
async def test_a_checkout_that_turns_files_into_links(newsroom, hosts):
    start()
    places = ["skills", "inputs", "flows/news-brief.yaml"]
    hosts.links += map(os.path.abspath, places)
    async with editor(newsroom, before=hosts.in_another_process) as e:
        e.open(WRITER), e.open("flows/news-brief.yaml")
        await e.shows({})
        for number, place in enumerate(places):
            os.rename(place, f"../{number}")
        # The server trusts its last look at a folder for a moment.
        time.sleep(0.2)
        for place in places:
            os.symlink(HOST, place)
        e.changed_on_disk(WRITER, "skills/fact-checker.yaml", *places)
        await e.until(lambda: e.codes().get("flows/news-brief.yaml"), [""])
        await rows(e, "Changes since HEAD")


GIT_FILES = {
    "excludes": (".git/config", f"[core]\nexcludesFile = {HOST}/ignore\n", 0),
    "include": (".git/config", f"[include]\npath = {HOST}/config\n", 2),
    "nested include": (".git/more", f"[include]\npath = {HOST}/config\n", 2),
    "conditional": (".git/config", f'[includeIf "gitdir:**"]\npath = {HOST}/config\n', 2),
    "attributes": (".git/config", f"[core]\nattributesFile = {HOST}/attributes\n", 2),
    "commondir": (".git/commondir", f"{HOST}\n", 2),
    "alternates": (".git/objects/info/alternates", f"{HOST}/objects\n", 2),
    "gitdir": (".git", f"gitdir: {HOST}\n", 2),
}


@needs_git
@pytest.mark.parametrize("way", GIT_FILES)
def test_gits_files_lead_to_no_host(way):
    name, text, status = GIT_FILES[way]
    start(), git("config", "include.path", "more")
    if name == ".git":
        os.rename(".git", "../old.git")
    write(name, (read(name) if os.path.exists(name) else "") + text)
    assert findings() == []
    result = run("diff")
    assert result.status == status and (NOT_OPENED in result.err) == bool(status)


@needs_any_git
def test_a_local_include_counts():
    start(), git("config", "include.path", "more"), write("bad.yaml", skill("Bad Name"))
    write(".git/more", "[core]\nexcludesFile = ../ignore\n"), write("../ignore", "bad.yaml")
    assert findings() == []


@windows
@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (r"inputs\a.md", r"\\nas.invalid\team\project\inputs\a.md"),
        (r"..\..\..\other\a.md", r"\\nas.invalid\team\other\a.md"),
        ("//NAS.invalid/Team/a.md", r"\\NAS.invalid\Team\a.md"),
        (r"\\?\UNC\nas.invalid\team\..\..\host\share", r"\\nas.invalid\team\host\share"),
        (r"\\?\C:\a.md", r"C:\a.md"),
        ("//nas.invalid/private/a.md", shares.NOWHERE),
        ("//nas.invalid/team2", shares.NOWHERE),
        ("//nas.invalid@80/team", shares.NOWHERE),
    ],
)
def test_only_the_projects_own_share_is_near(hosts, written, expected):
    assert shares.locate(r"\\nas.invalid\team\project", written) == expected
    assert all("nas.invalid\\\\team" in call.lower() for call in hosts.reached)
    os.remove(hosts.log)
