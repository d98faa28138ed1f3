"""The guide for coding agents is a valid skill, and its examples and commands are real."""

import os
import re

import pytest

from huoban_lsp.cli.commands import COMMANDS
from huoban_lsp.schema.catalog import kinds
from tests.commands import data, edit, run, skill, write
from tests.harness import head


@pytest.fixture(params=["en", "zh"])
def guide(request, tmp_path, monkeypatch):
    """Its text. The current folder holds its project."""
    monkeypatch.chdir(tmp_path)
    text = run("guide", "--locale", request.param).out
    assert text.isascii() == (request.param == "en")
    for block in re.finditer(r"```yaml\n(# (\S+)\n.*?)```", text, re.DOTALL):
        write(block[2], block[1])
    return text


def problems():
    return [found["rule"] for found in run("check", "--output-format", "json").json]


def test_it_is_a_short_skill_that_lists_every_kind(guide):
    write("front.txt", guide.split("---\n")[1])
    [front] = data("front.txt")
    assert guide.startswith("---\n") and front["name"] == "huoban"
    assert 0 < len(front["description"]) <= 1024 and guide.count("\n") < 160
    assert all(f"\n| {kind} | " in guide for kind in kinds())
    write("skills/huoban/SKILL.md", guide)
    assert "Adapter/huoban " in run("import", "skills").out


def test_its_project_is_right_and_ready(guide):
    assert run("check", "--error-on-warning").status == 0
    assert run("lock").status == 0 and problems() == []
    assert run("preflight", "Run/announce-launch").status == 0


def test_its_file_input_is_right(guide):
    declared, bound = re.findall(r"`([^`]*type: content[^`]*)`", guide)
    edit("flow.yaml", "  policyRefs:", f"    - {declared}\n  policyRefs:")
    edit("flow.yaml", "flowInput: topic}}", "flowInput: topic}}\n        - {name: n, from: {flowInput: notes}}")  # fmt: skip
    edit("run.yaml", "  inputBindings:\n", f"  inputBindings:\n    {bound}\n")
    write("notes.md", "Notes.")
    assert run("lock").status == 0 and problems() == []


def test_its_fallback_profile_and_registry_are_right(guide):
    fallback, layers, paths = re.findall(r"`((?:writer:|layers:|registry-paths) [^`]*)`", guide)
    for name in "skills.yaml", "policy.yaml", "flow.yaml", "run.yaml":
        os.renames(name, f"project/{name}")
    write("shared/spare.yaml", skill("spare", "local/drafting"))
    os.chdir("project")
    write("huoban-lsp.toml", paths)
    write("profile.yaml", f"{head('Profile', 'house')}spec:\n  {layers}\n")
    edit("run.yaml", "writer: {skillRef: drafter}", fallback)
    edit("flow.yaml", "  policyRefs:", "  profileRefs: [{name: house}]\n  policyRefs:")
    assert run("lock").status == 0 and problems() == []


def test_a_denial_fails_the_step_that_it_says(guide):
    edit("policy.yaml", "effect: requireApproval", "effect: deny")
    assert run("lock").status == run("preflight").status == 0
    assert run("check", "--error-on-warning").status == 1


def test_its_commands_and_options_exist(guide):
    commands = re.findall(r"`huoban-lsp (\w+)([^`]*)`", guide)
    assert len(commands) > 8
    for name, rest in commands:
        assert name in COMMANDS
        assert all(flag in run(name, "--help").out for flag in re.findall(r"--[\w-]+", rest))
        if name == "explain":
            assert run(name, *rest.split()).status == 0
