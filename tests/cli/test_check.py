"""`check`, `rule` and `schema` as a user or a CI job meets them."""

import json
import os
import shutil
import stat
import subprocess
from pathlib import Path

import jsonschema
import pytest

from huoban_lsp.rules.declaration import RULES
from tests.commands import (
    COMMAND,
    data,
    edit,
    faulty_rule,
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
WRITER = "skills/article-writer.yaml"
SETTINGS = "huoban-lsp.toml"
BAD = skill("bad").replace("readFile", "readFiles")
FIXABLE = skill("fixable").replace("readFile", "readfile") + "# 注释\n"
WITHOUT_WRITER = [f"{RUN} unknown-object", "runs/typhoon-brief.yaml unknown-object"]


@pytest.fixture
def broken(monkeypatch):
    monkeypatch.chdir(REPOSITORY / "examples" / "broken")


def errors(*paths):
    return [found for found in findings(*paths) if "unprovided-capability" not in found]


def test_a_correct_project(newsroom):
    assert run("check") == (0, b"Checked 20 files: no problems.\n", "")
    assert run("check", "--output-format", "json").json == []
    assert run("check", "--output-format", "github").out == ""


def test_full_format_puts_carets_under_chinese(broken):
    result = run("check")
    assert result.status == 1 and result.out.endswith("Checked 3 files: 6 errors, 1 hint.\n")
    assert (
        "  --> flow.yaml:32:22\n"
        "   |\n"
        "32 |         stages: [撰稿, fact-chek]\n"
        "   |                        ^^^^^^^^^\n"
    ) in result.out
    assert "   = Defined here: providers.yaml:22:9\n" in result.out


def test_a_long_line_is_cut_around_the_finding(newsroom):
    write("x.json", json.dumps({**data(WRITER)[0], "status": {"a": "宽" * 500}, "知道": 1}))
    edit("x.json", "article-writer", "x")
    write("x.json", json.dumps(json.loads(read("x.json")), ensure_ascii=False))
    line, carets = run("check").out.split("\n")[3:5]
    assert line.startswith("1 | …") and len(line) < 130
    before = line[: line.index('"知道"')]
    assert carets == "  |" + " " * (len(before) + before.count("宽") - 3) + "^" * 6


def test_concise_format_and_locale(broken):
    assert run("check", "--output-format", "concise").out.startswith(
        "flow.yaml:17:11: error[unknown-event] Unknown event `stage.succeded`."
    )
    assert run("check", "--locale", "zh-CN").out != run("check", "--locale", "fr").out


def test_json_format(broken, monkeypatch):
    monkeypatch.chdir("..")
    place = {"path": "broken/providers.yaml", "line": 22, "column": 9, "endLine": 22}
    key = {"path": "broken/run.yaml", "line": 15, "column": 7, "endLine": 15, "endColumn": 15}
    assert run("check", "broken/run.yaml", "--output-format", "json").json[-1] == {
        "path": "broken/run.yaml",
        "line": 15,
        "column": 17,
        "endLine": 15,
        "endColumn": 26,
        "severity": "error",
        "rule": "wrong-kind",
        "message": "`desk-chat` is of kind Adapter, not Skill. Write `adapterRef`.",
        "related": [{**place, "endColumn": 18, "message": "Defined here"}],
        "fixable": False,
        "fixes": [{"title": "Change to `adapterRef`", "edits": [{**key, "text": "adapterRef"}]}],
    }


@not_on_windows("Windows allows no control character in a name")
def test_github_format_escapes(newsroom):
    write("a,b:c%d\ne 稿.yaml", skill("bad").replace("readFile", "50%"))
    [line] = run("check", "--output-format", "github").out.splitlines()
    assert line.startswith(
        "::error title=huoban-lsp (invalid-value),file=a%2Cb%3Ac%25d%0Ae 稿.yaml,"
        "line=6,col=28,endLine=6,endColumn=31::"
    )
    assert "`50%25`" in line


@not_on_windows("Windows has no pseudo-terminal files")
@pytest.mark.parametrize(("env", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_on_a_terminal(broken, env, coloured):
    ours, theirs = os.openpty()
    env = os.environ | {"TERM": "xterm"} | env
    subprocess.run([*COMMAND, "check", "run.yaml"], stdout=theirs, env=env)
    shown = os.read(ours, 4096)
    os.close(ours), os.close(theirs)
    assert b"hint[missing-snapshot]" in shown and (b"\x1b[" in shown) == coloured


@not_on_windows("Windows allows no control character in a name")
@pytest.mark.parametrize("format", ["full", "concise", "github", "json", "sarif"])
def test_a_file_cannot_steer_the_terminal(newsroom, format):
    write("\x1b[2J.yaml", skill("x") + 'status: {"\\e[2J": 1, "\\e[2J": 2}\n')
    out = run("check", "--output-format", format).out
    assert "duplicate-key" in out and "\x1b" not in out


def test_exit_statuses(newsroom):
    write("other/values.yaml", "a: [")
    assert run("check", "other/values.yaml", "inputs/ferry-interview.md").status == 0
    assert run("check", "other")[::2] == (
        2,
        "huoban-lsp: There is no Huoban document in `other`.\n",
    )
    assert run("check", "nowhere.yaml")[:2] == (2, b"")
    assert run("check", "--output-format", "xml").status == run("check", "--fi").status == 2
    edit("registry.yaml", "path: skills", "path: nowhere")
    assert (run("check").status, run("check", "--error-on-warning").status) == (0, 1)
    write("bad.yaml", BAD)
    assert (spawn("check").status, run("check", "flows").status) == (1, 0)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a full device")
def test_output_that_cannot_be_written(broken):
    with open("/dev/full", "wb") as full:
        done = subprocess.run([*COMMAND, "check"], stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr.strip()) == (2, b"huoban-lsp: No space left on device")


@pytest.mark.parametrize("arguments", [["check"], ["check", "--diff"], ["preflight", RUN]])
def test_a_rule_that_raises_fails_the_command(newsroom, arguments):
    with faulty_rule("Skill"):
        result = run(*arguments)
    assert result.status == 2 and "ZeroDivisionError" in result.err


def test_a_file_that_breaks_the_reader_costs_only_itself(newsroom, monkeypatch):
    from huoban_lsp.project.source import from_bytes

    def reader(path, raw):
        return 1 / 0 if path.endswith("registry.yaml") else from_bytes(path, raw)

    monkeypatch.setattr("huoban_lsp.project.source.from_bytes", reader)
    write("zz.yaml", BAD)
    result = run("check")
    assert result.status == 2 and "zz.yaml:6" in result.out and "registry.yaml" in result.err


def test_standard_input(newsroom):
    text = read(RUN).replace("skillRef: fact-checker", "skillRef: fact-checkr")
    for raw in (text.encode(), text.encode("utf-16")):
        result = run("check", "-", "--stdin-filename", RUN, "--output-format", "json", stdin=raw)
        assert [(f["path"], f["rule"]) for f in result.json] == [(RUN, "unknown-object")]
    assert run("check", "-", stdin=read(RUN).encode()).status == 0
    assert run("check", "-", stdin=b"a: [").status == 0
    assert run("check", RUN, "--stdin-filename", RUN).status == 2


def test_fix_on_standard_input_prints_the_file(newsroom):
    before = tree()
    for given, expected, status in [
        (FIXABLE, FIXABLE.replace("readfile", "readFile"), 0),
        (BAD, BAD, 1),
        ("a：b\r\n", "a：b\r\n", 0),
    ]:
        result = run("check", "--fix", "-", "--stdin-filename", "new.yaml", stdin=given.encode())
        assert (result.status, result.out) == (status, expected)
    assert run("check", "--fix", "-", RUN).status == 2 and tree() == before


def test_fix_converges(newsroom):
    before = tree()
    edit(RUN, "mode: dryRun", "mode：dryrun")
    edit(RUN, 'status: "True"', "status: True")
    edit(FLOW, "delivery: bestEffort", "delivery: besteffort")
    assert "--fix can fix" in run("check").out
    assert run("check", "--fix") == (0, b"Checked 20 files: no problems.\n", "Fixed 2 files.\n")
    assert tree() == before and run("check", "--fix").err == ""


def test_fix_leaves_guesses_snapshots_records_and_other_paths(newsroom):
    edit(BRIEF, "一两句话", "两三句话")
    edit("inputs/harbour-interview.md", "#", "##")
    edit("runs/ferry-timetable.yaml", "mode: execute", "mode: Execute")
    edit("records/harbour-sign-off.yaml", "stage: fact-check", "stage: fact-chek")
    write("skills/fixable.yaml", FIXABLE)
    before = tree()
    result = run("check", "--fix", "runs", "records", "flows", "--output-format", "json")
    assert tree() == before and result.status == 1
    assert {f["rule"] for f in result.json} == {
        "stale-snapshot",
        "hash-mismatch",
        "invalid-value",
        "unknown-stage",
    }


@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_fix_keeps_line_ends_and_encoding(newsroom, codec, mark):
    text = mark + FIXABLE.replace("\n", "\r\n")
    write("x.yaml", text.encode(codec))
    assert run("check", "--fix", "x.yaml").status == 0
    assert Path("x.yaml").read_bytes() == text.replace("readfile", "readFile").encode(codec)


@needs_links
def test_fix_keeps_mode_and_links(newsroom):
    write("real.yaml", FIXABLE)
    os.chmod("real.yaml", 0o640)
    os.symlink("real.yaml", "link.yaml")
    assert run("check", "--fix", "link.yaml").status == 0
    assert Path("real.yaml").read_bytes() == FIXABLE.replace("readfile", "readFile").encode()
    assert stat.S_IMODE(os.stat("real.yaml").st_mode) == 0o640 and os.path.islink("link.yaml")


def test_diff(newsroom):
    assert run("check", "--diff")[:2] == (0, b"")
    write("x.yaml", FIXABLE.rstrip())
    before, result = tree(), run("check", "--diff", "--fix")
    assert result.status == 1 and tree() == before
    assert result.out.startswith("--- a/x.yaml\n+++ b/x.yaml\n@@ -3,5 +3,5 @@\n")
    assert result.out.endswith(
        "-  sideEffects: {declared: [readfile]}\n+  sideEffects: {declared: [readFile]}\n"
        " # 注释\n\\ No newline at end of file\n"
    )


def test_paths_are_reported_and_the_whole_project_resolves(newsroom, monkeypatch):
    edit(BRIEF, "一两句话", "两三句话")
    assert findings(BRIEF, RUN) == []
    monkeypatch.chdir("flows")
    assert findings() == []
    assert findings("../runs") == ["../runs/typhoon-brief.yaml stale-snapshot"]


def test_the_root_without_a_settings_file(newsroom, monkeypatch):
    os.remove(SETTINGS)
    assert findings(RUN) == findings("runs") == []
    monkeypatch.chdir("runs")
    assert f"looked up in the project at {newsroom / 'runs'}." in run("check").out
    (newsroom.parent / "elsewhere").mkdir()
    monkeypatch.chdir(newsroom.parent / "elsewhere")
    assert findings(newsroom) == []
    assert f"../newsroom/{RUN} unknown-object" in findings(newsroom / RUN)


def test_sibling_and_nested_projects_keep_their_names_apart(newsroom, monkeypatch):
    shutil.copytree(newsroom, "../sibling")
    shutil.copytree("../sibling", "nested")
    monkeypatch.chdir("..")
    assert run("check").out == "Checked 60 files: no problems.\n"
    os.remove(f"newsroom/nested/{WRITER}")
    assert errors() == [f"newsroom/nested/{found}" for found in WITHOUT_WRITER]


def test_settings_of_the_first_release_still_open(newsroom):
    """This text is frozen: later releases must read it as this one does."""
    write(
        SETTINGS,
        'exclude = ["drafts/", "*.generated.yaml", "!keep.generated.yaml"]\n'
        'registry-paths = ["../library"]\n'
        "\n"
        "[rules]\n"
        'invalid-value = "warning"\n'
        'missing-registry-source = "error"\n'
        'unknown-field = "hint"\n'
        'missing-snapshot = "off"\n',
    )
    write("drafts/a.yaml", BAD), write("b.generated.yaml", BAD), write("keep.generated.yaml", BAD)
    write("../library/writer.yaml", read(WRITER)), os.remove(WRITER)
    write("x.yaml", skill("x") + "note: 1\n")
    edit("registry.yaml", "path: skills", "path: nowhere")
    write(RUN, read(RUN).partition("  snapshot:")[0])
    found = run("check", "--output-format", "json").json
    assert [(f["path"], f["severity"]) for f in found] == [
        ("keep.generated.yaml", "warning"),
        ("registry.yaml", "error"),
        ("x.yaml", "hint"),
    ]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("# excludes\nexcludes = []", "2: Unknown setting `excludes`. Did you mean `exclude`?"),
        ('[rules]\nunused-inptu = "off"', "2: There is no rule `unused-inptu`. Did you mean"),
        ('[rules]\nmerge-key = "warn"', "2: `warn` is not a level. Did you mean `warning`?"),
        ("[rules]\nmerge-key = []", "2: `[]` is not a level."),
        ("[rules]\nexclude = []", "2: `exclude` must come before `[rules]`."),
        ("rules = 1", "1: `rules` must be a table."),
        ('exclude = "drafts"', "1: `exclude` must be a list of strings."),
        ("\n\nexclude ＝ []\n\n", "3: It cannot be read as TOML"),
        ("exclude = " + "[" * 5000, "1: It cannot be read as TOML"),
        ("# 设置".encode("gbk"), "1: This file is not valid UTF-8"),
    ],
    ids=range(10),
)
def test_bad_settings(newsroom, text, complaint):
    write(SETTINGS, text)
    result = run("check")
    assert result[:2] == (2, b"") and result.err.startswith(f"huoban-lsp: {SETTINGS}:{complaint}")


def test_borrowed_objects_are_for_look_up_only(newsroom):
    write(SETTINGS, 'registry-paths = ["../library"]')
    write("../library/all.yaml", skill("article-writer", "example.com/other") + "---\n" + FIXABLE)
    before = tree("..")
    assert run("check", "--fix").status == 0 and tree("..") == before
    os.remove(WRITER)
    assert errors() == [
        found.replace("unknown-object", "missing-capability") for found in WITHOUT_WRITER
    ]


def test_registry_sources_honour_include_kinds(newsroom):
    write("../library/writer.yaml", read(WRITER)), os.remove(WRITER)
    edit("registry.yaml", "path: skills", "path: ../library")
    assert findings() == []
    edit("registry.yaml", "[Skill, Adapter]", "[Adapter]")
    assert errors() == WITHOUT_WRITER


def test_what_a_scan_passes_over_is_checked_when_named(newsroom):
    os.mkdir("../.git"), write("../.gitignore", "above.yaml\n"), write("env/pyvenv.cfg", "")
    write(".gitignore", "/build/\r\n*.tmp.yaml\r\n\\\r\n"), write("a/.gitignore", "!*.tmp.yaml")
    write(SETTINGS, 'exclude = ["drafts"]')
    folders = ["build", "drafts", "env", "node_modules", ".git"]
    for name in ["above.yaml", "x.tmp.yaml", "x.txt", *(f"{f}/x.yaml" for f in folders[:4])]:
        write(name, BAD)
        assert findings() == [] and findings(name) == [f"{name} invalid-value"]
    assert findings("build") == ["build/x.yaml invalid-value"]
    write("a/x.tmp.yaml", BAD)
    assert findings() == ["a/x.tmp.yaml invalid-value"]


def test_suppression(newsroom):
    write("x.yaml", BAD.replace("]}", "]} # huoban-lsp: ignore[invalid-value, merge-key]"))
    assert findings() == ["x.yaml unused-suppression"]


def test_rule():
    listing = run("rule").out.splitlines()
    assert [line.split()[0] for line in listing if line[0] != " "] == sorted(RULES)
    assert max(map(len, listing)) <= 100
    page = run("rule", "stale-snapshot").out
    assert RULES["stale-snapshot"].why in page and "timeoutSeconds: 90" in page
    assert run("rule", "stale-snapshots")[::2] == (
        2,
        "huoban-lsp: There is no rule `stale-snapshots`. Did you mean `stale-snapshot`?\n",
    )


def test_schema_is_self_contained(newsroom):
    schema = run("schema").json
    validator = jsonschema.validators.validator_for(schema)
    validator.check_schema(schema)
    assert all(ref.startswith("#") for ref in json.dumps(schema).split('"$ref": "')[1:])
    for path in [*Path().rglob("*.yaml"), *Path().rglob("*.json")]:
        for document in data(path):
            validator(schema).validate(document)
    write("x.yaml", f"{BAD}---\n{head('Flow', 'x')}")
    assert not any(map(validator(schema).is_valid, data("x.yaml")))


def test_the_pre_commit_hook_checks_the_whole_project(newsroom):
    [[hook]] = data(REPOSITORY / ".pre-commit-hooks.yaml")
    assert hook["always_run"] and not hook["pass_filenames"]
    assert hook["stages"] == ["pre-commit", "pre-merge-commit", "manual"]
    edit(FLOW, "timeoutSeconds: 60", "timeoutSeconds: 90")
    result = run(*hook["entry"].split()[1:])
    assert result.status == 1 and RUN in result.out
