"""The side effects, Requirements and description that `import` proposes."""

import base64
import json
import os
import random
from pathlib import Path

import pytest

from huoban_lsp.ide.hover import hover
from huoban_lsp.importing import sign_search, signs
from huoban_lsp.importing.proposals import propose, propose_for_tool
from huoban_lsp.markdown import escape
from huoban_lsp.schema.shape import definition
from tests.cases import rounds
from tests.commands import needs_links, read, run, write
from tests.harness import RUN as A_RUN
from tests.harness import newsroom
from tests.importing.imported import effects, imported, objects, skill_md

ROUNDS = rounds(30)
PUSH = "git push --force origin main"
RUN, NETWORK = {"executeCommand"}, {"networkAccess"}
PUBLISH, COMMIT = NETWORK | {"publishRemote"}, RUN | {"modifyGitIndex", "modifyGitHistory"}
INSTALL = RUN | NETWORK | {"installDependency", "writeFile"}


def proposal(body="Be kind.", more="", **files):
    write("a/SKILL.md", skill_md("a", more, body))
    for name, text in files.items():
        write(name, text)
    found = propose(os.path.abspath("a"), os.getcwd())
    assert propose(os.path.abspath("a"), os.getcwd(), is_brief=True).effects == found.effects
    return found


def beyond_reading(*arguments, **files):
    return set(proposal(*arguments, **files).effects) - {"readFile"}


@pytest.mark.parametrize(
    ("body", "path", "text"),
    [
        (f"Run `{PUSH}`.", None, None),
        (f"Then {PUSH} and stop.", None, None),
        (f"最后运行{PUSH}即可。", None, None),
        (f"```\n{PUSH}\n```", None, None),
        (f"~~~text\n$ {PUSH}\n~~~", None, None),
        (f"    {PUSH}".replace(" push", "\xa0push"), None, None),
        (f"Never run `{PUSH}` without asking.", None, None),
        ("", "a/references/release.md", f"Steps:\r\n\r\n{PUSH}"),
        ("", "a/scripts/go.sh", 'set -e\ngit -C "$repo" push \\\n  --force'),
        ("", "a/deep/go.py", '\nrun(["git", "-C", repo, "push", "--force"])'),
        ("", "a/tool", f"#!/bin/sh\n{PUSH}".encode()),
        ("", "a/go.ps1", f"\n{PUSH}".encode("utf-16")),
        ("Follow README.md.", "a/README.md", PUSH),
        ("See [it](../shared/steps.md).", "shared/steps.md", PUSH),
        ("先看docs/发布.md再说", "docs/发布.md", PUSH),
        ("", "a/references/步驟.md", f"{'程式碼與資料夾' * 9}\n{PUSH}\n再見"),
        ("@RELEASE.md", "RELEASE.md", PUSH),
        ('"${CLAUDE_PLUGIN_ROOT}/tools/go.sh"', "tools/go.sh", PUSH),
        ("./bin/release", "bin/release", PUSH),
    ],
)
def test_a_command_is_found_wherever_an_agent_would_meet_it(body, path, text):
    found = proposal(body, "allowed-tools: Read Grep\n", **({path: text} if path else {}))
    assert set(found.effects) >= PUBLISH | COMMIT
    first = next(each for each in found.evidence if each.effect == "publishRemote")
    assert (Path(first.path), first.sign) == (Path(path or "a/SKILL.md").resolve(), "git push")
    lines = Path(first.path).read_bytes().replace(b"\0", b"").splitlines()
    assert b"push" in lines[first.line - 1]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("Be kind.", set()),
        ("Count each token. A secret is safe. See https://example.com/publish.", set()),
        ("Commit to one idea, and push back.", set()),
        (f"Never run `{PUSH}`. 不要删除文件。", RUN),
        ("`gh pr view 1`", RUN | NETWORK),
        ("`git merge-base a b`, `docker run --rm a`", RUN),
        ("`gh pr comment 1`", RUN | NETWORK | {"sendMessage"}),
        ("```!\ndate\n```", RUN),
        ("Today: !`date`", RUN),
        ("`pip install a`", INSTALL),
        ("Create the issues through the Linear MCP server.", PUBLISH),
        ("Call mcp__wiki__create_entry.", PUBLISH),
        ("Summarise it, then send the team an email.", NETWORK | {"sendMessage"}),
        ("Commit your work.", COMMIT),
        ("把结果保存下来，然后删除临时文件。", {"writeFile", "deleteFile"}),
        ("将文章发布到公众号。", PUBLISH),
        ("给客户发送一封邮件。", NETWORK | {"sendMessage"}),
        ("给客户发一封邮件，再通过钉钉通知同事。", NETWORK | {"sendMessage"}),
        ("把日报发到飞书群里。", NETWORK | {"sendMessage"}),
        ("推到远程仓库。", PUBLISH),
        ("发表在微信公众号上。", PUBLISH),
        ("把超过 30 天的日志清理掉，把清单另存为 a.md。", {"deleteFile", "writeFile"}),
        ("上网查一下这家公司。", NETWORK),
        ("开发一个函数，发现问题就告诉用户。", set()),
        ("然後發佈到專案的追蹤器。", PUBLISH),
        ("建立一個檔案，再刪除舊的資料夾。", {"writeFile", "deleteFile"}),
        ("傳送訊息給客戶。", NETWORK | {"sendMessage"}),
        ("讀取金鑰，然後執行 `deploy`。", RUN | {"accessSecret"}),
        ("嚴禁刪除檔案。", set()),
        ("`npm audit`", RUN | NETWORK),
        ("`npm update`", INSTALL),
        ("Find old log files and remove them.", {"deleteFile"}),
        (
            "Never `git push` or `rm -rf a`. 不要发送邮件或发布到任何平台，不要修改、删除任何文件。",
            RUN,
        ),
        ("Do not wait, delete the files.", {"deleteFile"}),
        ("It needs `ARCHIVE_TOKEN`.", {"accessSecret"}),
    ],
)
def test_prose(body, expected):
    assert beyond_reading(body) == expected


@pytest.mark.parametrize(
    ("name", "code", "expected"),
    [
        ("a.py", "token = next(tokens)  # curl https://example.com\nitems.remove(token)", set()),
        ("a.js", "// git push\n/*\n * rm -rf a\n */\nconst MAX_TOKEN = process.env.PORT", set()),
        ("a.py", "shutil.rmtree(os.getenv('A_API_KEY'))", {"deleteFile", "accessSecret"}),
        ("a.mjs", "await fetch(u); fs.unlinkSync(p)", NETWORK | {"deleteFile"}),
        ("a.sh", 'echo "# a"; /bin/chmod +x a', {"changePermission"}),
        ("a.py", "client = OpenAI()", NETWORK | {"spendMoney"}),
    ],
)
def test_scripts(name, code, expected):
    assert beyond_reading(**{f"a/scripts/{name}": code}) == expected | RUN


def test_a_program_that_cannot_be_read_may_do_nearly_anything():
    assert beyond_reading(**{"a/logo.png": b"\x89PNG\0", "a/README.md": PUSH}) == set()
    assert beyond_reading(**{"a/bin/compiled": b"\0\1\2\3\4\5"}) > PUBLISH | {"deleteFile"}


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ("allowed-tools: Read Grep", set()),
        ("allowed-tools: [Edit, WebFetch]", NETWORK | {"writeFile"}),
        ("allowed-tools: Bash", RUN),
        ("allowed-tools: Bash(git status:*)", RUN),
        ("allowed-tools: Bash(git add:*), Bash(rm:*)", RUN | {"modifyGitIndex", "deleteFile"}),
        ("allowed-tools: Bash(git * main)", PUBLISH | COMMIT | {"writeFile", "deleteFile"}),
        ("allowed-tools: Bash(npm ins*)", INSTALL),
        ("allowed-tools: SomethingNew", RUN | NETWORK),
        ("tools: [codebase, editFiles]", {"writeFile"}),
        ("tools:\n  write: true\n  bash: false", {"writeFile"}),
        ("disallowed-tools: Bash(git push:*)", set()),
        ("hooks:\n  Stop:\n  - hooks:\n    - {type: command, command: ./done}", RUN),
        ('hooks: {Stop: [{hooks: [{"command": "rm -r out"}]}]}', RUN | {"deleteFile"}),
        ('hooks: {Stop: [{hooks: [{"type": "command", "command": "done"}]}]}', RUN),
    ],
)
def test_front_matter(more, expected):
    assert beyond_reading("Be kind.", more + "\n") == expected


def test_what_a_wildcard_permits_is_not_shown_as_a_quotation():
    found = proposal("Be kind.", "allowed-tools: Bash(git:*)\n")
    assert {each.sign for each in found.evidence if each.effect == "publishRemote"} == {
        "allowed-tools → git push"
    }


@pytest.mark.parametrize("kind", list(sign_search.Kind))
def test_every_sign_of_the_tables_can_be_found(kind):
    for sign in sign_search.entries(getattr(signs, f"{kind.name}S"), kind):
        assert sign.effect in definition("SideEffect").values
        for choice in (0, -1):
            words = ["x" if step == "…" else step.split("|")[choice] for step in sign.rest.split()]
            text = " ".join([sign.first, *words, "x"])
            hits = sign_search.search(text, (), is_prose=True, is_main=True)
            assert sign in [hit.sign for hit in hits], text


def test_programs_and_variables_become_optional_requirements():
    body = "```sh\n# First\njq . a | pandoc -o b\n```\nMake it go. Set `A_TOKEN` to YOUR_API_KEY."
    proposal(body, **{"a/a.py": "#!/usr/bin/env python3\nos.environ['SITE'], os.getenv('DEBUG')"})
    imported("a")
    source, *inferred = objects("Adapter")["a"]["spec"]["requirements"]
    targets = [name for entry in inferred for name in entry["target"].values()]
    assert targets == ["jq", "pandoc", "python3", "A_TOKEN", "SITE"] and "optional" not in source
    marks = {(entry["optional"], entry["origin"], entry["reviewStatus"]) for entry in inferred}
    assert marks == {(True, "inferred", "needsReview")} and "accessSecret" in effects("a")


def description(name="a"):
    return objects("Adapter")[name]["metadata"].get("annotations", {}).get("huoban-lsp/description")


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (">\n  Checks\n  claims.", "Checks claims."),
        ("Use when: 用户要求 [核查", "Use when: 用户要求 [核查"),
        ('"a\\e[0m {{ b }} <c> *d* TODO"', "a[0m {{ b }} <c> *d* TODO"),
        ("Reads https://example.com/docs. Needs OPENROUTER_API_KEY.", None),
        ("Test-driven-development for internationalization", None),
    ],
)
def test_the_description_is_kept_and_shown(written, expected):
    proposal(more=f"description: {written}\n"), imported("a")
    assert description() == (expected or written)
    assert description() in run("explain", "Adapter/a").out and description() in run("explain").out


@pytest.mark.parametrize("seed", range(ROUNDS // 10))
def test_no_secret_is_copied_through_a_description_or_a_sign(seed):
    raw = random.Random(seed).randbytes(24)
    places = ["Use {}.", "At https://example.com/{}/mcp", "https://me:{}@example.com", "密钥{}可用"]
    tokens = [raw.hex(), base64.urlsafe_b64encode(raw).decode(), f"ghp_{raw.hex()}"]
    texts = [(place.format(token), token) for place in places for token in tokens]
    texts += [
        (f"{label}hunter2", "hunter2")
        for label in ("password: ", "密码是", "密碼為", "金鑰：", "a://b?c=")
    ]
    for text, token in texts:
        found = proposal(f"curl -u {token} -T a", f"description: {json.dumps(text)}\n")
        tool = propose_for_tool({"name": "a", "description": text}, "http://example.com")
        assert found.description and token[-7:] not in repr((found, tool))


def test_a_tool_does_not_repeat_its_url_in_its_description():
    tool = {"name": "a", "description": "Signed in with sesame."}
    assert propose_for_tool(tool, "http://example.com/mcp").description
    assert not propose_for_tool(tool, "http://example.com/mcp?token=sesame").description


@pytest.mark.parametrize("is_link", [False, pytest.param(True, marks=needs_links)])
def test_the_description_of_a_private_skill_is_not_copied(is_link, tmp_path):
    write("../a/SKILL.md" if is_link else "a/SKILL.md", skill_md("a", "description: Private.\n"))
    os.symlink(tmp_path / "a", "a") if is_link else write(".gitignore", "a/\n")
    imported("a")
    assert "Private" not in read("adapters/a.yaml")


def test_hover_and_completion_show_the_description_as_text():
    memory, about = newsroom(), "annotations: {huoban-lsp/description: 'Posts [a](b) <c>'}"
    memory.edit("adapters/cms-publisher.yaml", "metadata:\n", f"metadata:\n  {about}\n")
    shown = escape("Posts [a](b) <c>")
    assert shown in hover(memory.project, *memory.at(A_RUN, "adapterRef: cms$0"))[0]
    text = memory.source(A_RUN).file.text.replace("adapterRef: cms-publisher", "adapterRef: cms$0")
    assert shown in memory.complete(A_RUN, text).items[0].documentation
