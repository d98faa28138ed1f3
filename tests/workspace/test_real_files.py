"""Files as people and Windows save them, hostile files, and a machine that fails."""

import hashlib
import os
import shutil
import sys
from pathlib import Path

import pytest

from huoban_lsp.project.source import SUFFIXES
from huoban_lsp.server.client import Client
from huoban_lsp.workspace import disk
from tests.commands import (
    edit,
    findings,
    needs_links,
    not_on_windows,
    read,
    run,
    skill,
    spawn,
    tree,
    write,
)
from tests.harness import FLOW, REPOSITORY, RUN, head

BRIEF = "flows/news-brief.yaml"
BAD = skill("bad").replace("readFile", "readFiles")
SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "powershell": lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode("utf-16-le"),
    "utf-16-be": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "no-last-newline": lambda text: text.rstrip().encode(),
    "trailing-marker": lambda text: (text + "---\n" * (text[0] != "{")).encode(),
    "tab-after-colon": lambda text: text.replace("kind: ", "kind:\t").encode(),
}


@pytest.mark.parametrize("form", SAVED)
def test_gives_the_clean_files_result(newsroom, form):
    shutil.copytree(REPOSITORY / "examples" / "broken", "broken")
    expected = run("check", "--output-format", "json")
    for path in tree():
        if path.suffix in SUFFIXES:
            write(path, SAVED[form](read(path)))
    # A fix writes the file's own line ends.
    now = run("check", "--output-format", "json").out.replace("\\r\\n", "\\n").replace("\\r", "\\n")
    assert now == expected.out and len(expected.json) == 7
    assert run("preflight", "runs/typhoon-brief.yaml").status == 0


@pytest.mark.parametrize(
    ("old", "new", "rule", "cause"),
    [
        ("type: text", "type：text", "full-width-punctuation", "full-width"),
        ("apiVersion: ", "apiVersion：", "full-width-punctuation", "full-width"),
        ("drafting, role", "drafting，role", "full-width-punctuation", "full-width"),
        ("      required", "\u3000\u3000\u3000required", "full-width-punctuation", "full-width"),
        ("      required", "\trequired", "syntax-error", "tab"),
        ("apiVersion: ", "apiVersion:\xa0", None, "space"),
    ],
)
def test_one_finding_names_the_cause(newsroom, old, new, rule, cause):
    edit(BRIEF, old, new)
    [found] = run("check", "--output-format", "json").json
    assert found["path"] == BRIEF and rule in (None, found["rule"])
    assert cause in found["message"].lower()


def test_gbk(newsroom):
    write(BRIEF, read(BRIEF).encode("gbk"))
    write("other.yaml", "名字: 别人的".encode("gbk"))
    before = tree()
    [found] = run("check", "--fix", "--output-format", "json").json
    assert (found["path"], found["rule"], tree()) == (BRIEF, "invalid-encoding", before)
    assert "Save it as UTF-8" in run("graph", BRIEF).err


def test_chinese_names_and_spaces(newsroom, monkeypatch):
    monkeypatch.chdir("..")
    os.rename(newsroom, "编辑 部")
    monkeypatch.chdir("编辑 部")
    os.rename("inputs/harbour-interview.md", "inputs/码头 采访.md")
    os.renames(RUN, "运行 记录/专稿 (1).YML")
    edit("运行 记录/专稿 (1).YML", "harbour-interview", "码头 采访")
    assert findings() == ["运行 记录/专稿 (1).YML stale-snapshot"]
    assert run("lock", "运行 记录/专稿 (1).YML").status == 0 and findings() == []


@pytest.mark.skipif(sys.platform != "linux", reason="other systems insist on Unicode names")
def test_a_file_name_in_a_legacy_encoding(newsroom):
    name = os.fsdecode("稿件.yaml".encode("gbk"))
    write(name, BAD)
    for format in ("full", "json", "sarif", "github"):
        assert run("check", "--output-format", format).status == 1
    assert findings() == [f"{name} invalid-value"]
    assert Client().uri(str(newsroom / name)).endswith("/%B8%E5%BC%FE.yaml")


@pytest.mark.parametrize("console", ["gbk", "cp1252"])
def test_a_console_that_is_not_utf_8(newsroom, console):
    env = {"PYTHONIOENCODING": console, "NO_COLOR": "1"}
    terminal = "import sys; sys.stdout.isatty = lambda: True"
    shown = spawn("preflight", "runs/typhoon-brief.yaml", "--all", env=env, before=terminal)
    assert shown.status == 0 and b"True" in shown.raw and b"\\u2713" not in shown.raw
    as_json = run(
        "preflight", "runs/typhoon-brief.yaml", "--output-format", "json", encoding=console
    )
    assert as_json.raw.isascii() and "撰稿" in str(as_json.json)
    assert "撰稿" in run("graph", BRIEF, encoding=console).out
    edit(BRIEF, "flowInput: 线索", "flowInput: 线😀")
    result = spawn("check", "--locale", "zh", env=env, before=terminal)
    assert (result.status, result.err) == (1, "") and "unknown-input" in result.raw.decode(console)
    assert "线😀" in run("check", "--output-format", "json", encoding=console).json[0]["message"]


@pytest.mark.parametrize(
    "spellings",
    [
        ["file:///c%3A/My%20Work/%E7%A8%BF.yaml", "file:///C:/My Work/稿.yaml"],
        ["file://wsl%24/Ubuntu/home/a.yaml", "file://wsl$/Ubuntu/home/a.yaml"],
        ["file:///home/a%2Bb.yaml", "file://localhost/home/x/../a+b.yaml", "file:/home/a+b.yaml"],
    ],
)
@pytest.mark.usefixtures("hosts")
def test_every_spelling_of_a_uri_is_one_file(spellings):
    [path] = set(map(Client().path, spellings))
    assert path.endswith(".yaml") and "%" not in path


def profile(name, layer):
    return f"{head('Profile', name)}spec:\n  layers:\n    - name: a\n      data:\n{layer}\n"


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on address space")
def test_each_limit_is_one_finding_and_the_rest_is_checked(newsroom):
    laughs = "".join(f"        l{n + 1}: &l{n + 1} [{f'*l{n}, ' * 9}*l{n}]\n" for n in range(12))
    hostile = {
        "aliases": ("        l0: &l0 [ha]\n" + laughs, "1,000,000"),
        "cycle": ("        a: &a [*a]", "alias"),
        "deep": ("        a: " + "[" * 200_000 + "]" * 200_000, "100"),
        "deep-block": ("        a:\n        " + "- " * 50_000 + "x", "100"),
        "large": ("        a: " + "x" * 10 * 2**20, "10 MB"),
    }
    for name, (layer, _limit) in hostile.items():
        write(f"limits/{name}.yaml", profile(name, layer))
        write(f"foreign/{name}.yaml", "huoban.dev:\n" + layer)
    write("limits/sparse.yaml", profile("sparse", "        a: 1"))
    os.truncate("limits/sparse.yaml", 3 * 2**30)
    hostile["sparse"] = hostile["large"]
    write("z.yaml", BAD)
    cap = "import resource; resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))"
    result = spawn("check", "--output-format", "json", before=cap)
    os.remove("limits/sparse.yaml")
    *refused, other = result.json
    assert (result.status, result.err, other["path"]) == (1, "", "z.yaml")
    assert sorted(Path(found["path"]).stem for found in refused) == sorted(hostile)
    for found in refused:
        assert found["rule"] == "limit-exceeded"
        assert hostile[Path(found["path"]).stem][1] in found["message"]


def test_the_limit_on_candidates(newsroom, monkeypatch):
    monkeypatch.setattr("huoban_lsp.workspace.scope.MAX_CANDIDATES", 5)
    before = tree()
    for arguments in (
        ["check"],
        ["check", "--fix"],
        ["check", "flows"],
        ["lock", RUN],
        ["graph", RUN],
    ):
        result = run(*arguments)
        assert result.status == 2 and "The scan stopped" in result.err
    assert tree() == before


def test_thousands_of_ordinary_aliases(newsroom):
    write("x.yaml", profile("x", "        a: &a {b: 1}\n        c:\n" + "        - *a\n" * 5000))
    assert findings() == []


@not_on_windows("Windows has no named pipes among its files")
def test_links_and_pipes(newsroom):
    for link, target in {
        "flows/up": "..",
        "a.yaml": "b.yaml",
        "b.yaml": "a.yaml",
        "again.yaml": FLOW,
        "dangling.yaml": "nowhere",
        "to-pipe.yaml": "pipe.yaml",
        "skills/article-writer.yaml": "../../writer.yaml",
    }.items():
        if os.path.exists(link):
            os.rename(link, "../writer.yaml")
        os.symlink(target, link)
    for name in ("pipe.yaml", ".gitignore", "flows/huoban-lsp.toml"):
        os.mkfifo(name)
    os.mkdir("folder.yaml")
    assert spawn("check")[:2] == (0, b"Checked 19 files: no problems.\n")
    assert run("check", "pipe.yaml").status == run("check", "a.yaml").status == 2
    assert run("preflight", RUN, "--report", "pipe.yaml").status == 2
    os.remove("inputs/harbour-interview.md"), os.mkfifo("inputs/harbour-interview.md")
    assert findings() == [f"{RUN} missing-file"]


def test_unreadable_files_and_folders(newsroom, monkeypatch):
    def refusing(function):
        def call(path, *more, **options):
            if os.path.basename(path) in ("locked", "locked.yaml", "harbour-interview.md"):
                raise PermissionError(13, "Permission denied", path)
            return function(path, *more, **options)

        return call

    write("locked/x.yaml", BAD), write("locked.yaml", BAD), write("z.yaml", BAD)
    # Modes would not stop root, who runs the tests in most containers.
    monkeypatch.setattr(disk, "open", refusing(open), raising=False)
    monkeypatch.setattr(os, "open", refusing(os.open))
    monkeypatch.setattr(os, "scandir", refusing(os.scandir))
    result = run("check", "--output-format", "json")
    assert result.status == 2 and [found["path"] for found in result.json] == ["z.yaml"]
    assert [line.split(": ")[1] for line in result.err.splitlines()] == ["locked", "locked.yaml"]
    assert "2 paths not checked" in run("check").out and run("preflight", RUN).status == 2
    write("huoban-lsp.toml", 'exclude = ["locked*"]')
    assert findings() == ["z.yaml invalid-value"]
    assert "cannot be read, and keeps its hash" in run("lock", RUN).err


@pytest.mark.parametrize(
    "path", ['"a\\0b"', "x" * 5000, '""', '"a\\ud83d"', f"{FLOW}/x"], ids=range(5)
)
def test_paths_that_no_file_can_have(newsroom, path):
    edit(RUN, "inputs/harbour-interview.md", path)
    edit("registry.yaml", "path: skills", f"path: {path}")
    edit("skills/source-archiver.yaml", "path: inputs", f"path: {path}")
    assert run("check").status == run("preflight", RUN).status == run("lock", RUN).status == 1


@needs_links
@pytest.mark.parametrize("way", ["relative", "absolute", "link", "folder link", "prefix"])
def test_no_digest_of_an_outside_file_is_shown(newsroom, way):
    write("../newsroom-private/key", "secret")
    os.symlink("../newsroom-private/key", "link"), os.symlink("../newsroom-private", "folder")
    path = {
        "relative": "inputs/../../newsroom-private/key",
        "absolute": os.path.abspath("../newsroom-private/key"),
        "link": "link",
        "folder link": "folder/key",
        "prefix": f"{newsroom}-private/key",
    }[way]
    edit(RUN, "inputs/harbour-interview.md", path)
    edit("records/harbour-claims.yaml", "records/harbour-claims.md", path)
    results = [run("lock", RUN), run("check", "--fix"), run("preflight", RUN, "--report", "r.yaml")]
    assert [result.status for result in results] == [1, 0, 0]
    assert "outside the project" in " ".join(results[2].out.split())
    assert hashlib.sha256(b"secret").hexdigest() not in str([results, tree()])


FAILURES = {
    "killed": "import os; os.fsync = lambda _file: os.kill(os.getpid(), 9)",
    "full": "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))",
}


@not_on_windows("Windows has no SIGKILL, and no limit on the size of files")
@pytest.mark.parametrize("failure", FAILURES)
@pytest.mark.parametrize("arguments", [["check", "--fix"], ["lock", RUN]], ids=["fix", "lock"])
def test_a_failed_write_leaves_each_file_whole(newsroom, failure, arguments):
    (
        edit(RUN, "mode: dryRun", "mode: dryrun"),
        edit(RUN, "bindingHash: sha256:c", "bindingHash: sha256:0"),
    )
    before, result = tree(), spawn(*arguments, before=FAILURES[failure])
    assert before.items() <= tree().items()
    if failure == "full":
        assert (result.status, tree()) == (2, before) and "harbour-feature.yaml: " in result.err
    else:
        assert result.status == -9
    run("check", "--fix"), run("lock", RUN)
    assert findings() == []
