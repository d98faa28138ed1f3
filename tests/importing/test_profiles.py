"""Markdown files become Profiles."""

import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from huoban_lsp.edits import proof
from huoban_lsp.findings import NewFile
from huoban_lsp.protocol.markdown_layers import LAYER_NAMES, layered
from huoban_lsp.syntax.edit import Writer
from huoban_lsp.syntax.literals import with_literals
from tests.commands import data, read, run, write
from tests.importing.imported import imported, layers, objects

RULES = """\
# House rules

## Style

Write short functions.

### Python

Use type hints.

## Commands

Run `make test`, then `make lint`.

```sh
# Risk
make all
```

## Risk

Ask before you delete a file or push.

### Commands

Never run `drop-all`.
"""


def test_upstreams_golden_pair(published):
    write("examples/import/AGENTS.md", read(published / "sources/AGENTS.md"))
    imported("examples/import/AGENTS.md", "--as", "Profile", "--out", "out/profile.yaml")
    [ours], [golden] = data("out/profile.yaml"), data(published / "workspace/profile-imported.yaml")
    del golden["spec"]["layers"][0]["data"], ours["metadata"]["annotations"]
    for condition in ours["status"]["conditions"] + golden["status"]["conditions"]:
        del condition["message"]
    assert ours == golden


@pytest.mark.parametrize(
    "content", [RULES, "\ufeff" + RULES.replace("\n", "\r\n"), RULES.encode("utf-16")]
)
def test_headings_decide(content):
    write("AGENTS.md", content), imported("AGENTS.md")
    style, commands, risk = layers("agents-profile").values()
    assert style == {
        "name": "style",
        "content": "Write short functions.\n\n### Python\n\nUse type hints.",
    }
    assert commands["data"] == {"commands": ["make test", "make lint"]}
    assert "# Risk" in commands["content"] and "drop-all" in risk["content"]
    assert risk["data"] == {"requiresApproval": ["publishRemote", "deleteFile"], "inferred": True}
    assert "House rules" in read("profiles/agents-profile.yaml")


def test_chinese_headings():
    text = (
        "简介\n## 代码风格\n甲\n## 常用命令\n`make`\n## Git安全\n推送或读取密钥前先问\n## 架构\n乙"
    )
    write("团队规范.md", text), imported("团队规范.md")
    found = layers("tuan-dui-gui-fan-profile")
    assert list(found) == list(LAYER_NAMES) and found["source"]["content"] == "简介\n\n## 架构\n乙"
    assert found["risk"]["data"]["requiresApproval"] == ["publishRemote", "accessSecret"]


def test_traditional_chinese_is_sorted_alike_and_copied_as_it_is():
    found = layered(risk := "## 風險\n傳送訊息、變更權限或讀取金鑰前先詢問").layers
    approvals = ["accessSecret", "changePermission", "sendMessage"]
    assert [(f["name"], f["data"]["requiresApproval"], f["content"]) for f in found] == [
        ("risk", approvals, risk)
    ]


def test_a_word_inside_another_is_no_keyword():
    assert [layer["name"] for layer in layered("## Latest digital preview\na").layers] == ["source"]


def test_a_folder_gives_only_the_files_that_agents_read():
    front_matter = "---\nglobs: *.py\nalwaysApply: true\n---"
    for name in ("AGENTS.md", "api/AGENTS.md", "CLAUDE.md", "README.md", ".cursorrules"):
        write(name, "text")
    write(".cursor/rules/python.mdc", f"{front_matter}\ntext"), write(".cursor/rules/go.md", "text")
    imported(".")
    names = ["agents", "api-agents", "claude", "cursorrules", "go", "python"]
    assert list(objects("Profile")) == [f"{name}-profile" for name in names]
    assert layers("python-profile")["source"]["content"] == f"{front_matter}\n\ntext"


@pytest.mark.parametrize(
    "text",
    [
        "a\n---\napiVersion: huoban.dev/v1alpha1\nkind: Skill\n...\nb",
        "a\n# huoban-lsp: ignore[unknown-field]\nb: {{ .Values.x | y }}\n{% if a %}",
        "    indented\n\ttab \n   \nend ",
        "bell \a, escape \x1b[2J, \x85, \u2028, \u202e and 🙂\n中文",
        "# Only a title",
        "todo-fill-in later",
    ],
)
def test_text_stays_text(text):
    write("a.md", text), imported("a.md")
    written = layers("a-profile")["source"]["content"]
    assert [line for line in written.split("\n") if line] == text.split("\n")
    assert "\x1b" not in read("profiles/a-profile.yaml")


def test_a_token_is_not_copied_and_an_example_of_one_is():
    token, example = "ghp_Zx8Kq2mP4vLr9Tb7YwE3nHc5aJdUf01GhQ2x", "ghp_" + "X" * 36
    write("AGENTS.md", f"# Commands\nRun `GH_TOKEN={token} gh pr list`, not {example}.\n")
    result = run("import", "AGENTS.md")
    written = read("profiles/agents-profile.yaml")
    assert "looks like a token" in result.err and token not in written
    assert "GH_TOKEN=… gh pr list" in written and example in written


def test_another_encoding_is_named():
    write("a.md", "中文".encode("gbk"))
    assert "a.md: This file is not valid UTF-8" in imported("a.md", status=2).err


def test_out_never_overwrites():
    write("a.md", "text"), write("mine.yaml", "kind: Other\n")
    assert "is there already" in imported("a.md", "--out", "mine.yaml", status=2).err


def test_a_changed_source_is_pointed_out_and_not_copied_again():
    write("a.md", "one"), imported("a.md"), write("a.md", "two")
    assert "has changed" in run("import", "a.md").err and len(os.listdir("profiles")) == 1


PIECES = ["# Style", "## Risk", "### x", "## 测试", "---", "===", "```", "a: b", "- c", "> # d", ""]
LINES = st.sampled_from(PIECES) | st.text(st.characters(exclude_characters="\r\n", codec="utf-8"))


@settings(max_examples=150)
@given(st.lists(LINES, max_size=12))
def test_no_line_is_lost(lines):
    found, title = layered("\n".join(lines))
    kept = [line for layer in found for line in layer["content"].split("\n")]
    names = [layer["name"] for layer in found]
    for line in filter(str.strip, lines):
        words = line.strip("# \t").replace("\0", "\ufffd")
        assert (
            line in kept
            or words.lower() in names
            or (title and words.strip() in title)
            or set(words) <= set("=-")
        )
    profile = {"spec": {"layers": found}}
    text = Writer("", is_json=False).document(with_literals(profile, 8))
    proof.approve_new_file(NewFile("a.yaml", text, profile))
