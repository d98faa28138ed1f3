"""All that a repository keeps for agents is imported, or named with what to do."""

import json
import os
import re
import shutil

import pytest

from huoban_lsp.cli.load import load
from huoban_lsp.importing.destination import Destination
from huoban_lsp.importing.discovery import source_at
from huoban_lsp.importing.importer import Importer
from tests.commands import read, run, tree, write
from tests.harness import REPOSITORY
from tests.importing.imported import effects, imported, layers, objects, skill_md


def sources(kind):
    return {
        each["metadata"]["labels"]["huoban.dev/imported-from"] for each in objects(kind).values()
    }


def import_all():
    """The editor offers just the files that the command then imports."""
    [scope] = load(["."]).scopes.values()
    offered = Importer(scope.project, Destination(scope)).not_imported(skills_only=False)
    before, result = sources("Adapter") | sources("Profile"), imported(".")
    made = (sources("Adapter") | sources("Profile")) - before
    assert {os.path.relpath(path).replace(os.sep, "/") for path in offered} == made
    return result


def test_rule_files_give_profiles_and_subagents_and_commands_give_adapters():
    rules = ["GEMINI.md", "AGENTS.override.md", ".claude/rules/go/a.md", ".windsurfrules"]
    rules += [".github/copilot-instructions.md", ".github/instructions/b.instructions.md"]
    prompts = [".claude/agents/c.md", ".claude/commands/git/ship.md", ".github/prompts/d.prompt.md"]
    prompts += ["plugin/commands/e.md"]
    for path in [*rules, *prompts, "docs/commands/f.md", ".claude/agents/README.md"]:
        write(path, "Run `git push`.")
    write("plugin/.claude-plugin/plugin.json", "{}"), write(".claude/commands/git/x.sh", "rm a")
    import_all()
    assert sources("Profile") == set(rules) and sources("Adapter") == set(prompts)
    assert set(objects("Adapter")) == {"c", "ship", "d", "e"}
    assert objects("Adapter")["ship"]["spec"]["source"]["type"] == "local"
    assert "publishRemote" in effects("ship") and "deleteFile" not in effects("ship")


def test_the_extension_looks_for_files_that_the_server_takes():
    code = read(REPOSITORY / "vscode-extension/src/sources.ts")
    names, folders = (re.search(f"{n} = `([^`]*)", code)[1].split() for n in ("NAMES", "FOLDERS"))
    assert all(source_at(f"/{path}") for path in names + [f"{f}/a.md" for f in folders])


@pytest.mark.parametrize("text", ["@AGENTS.md", "\ufeff# Claude\r\n\r\nSee @./AGENTS.md.\r\n"])
def test_a_file_that_only_includes_another_gets_no_profile(text):
    write("CLAUDE.md", text), write("AGENTS.md", "Be brief.")
    assert "only includes" in imported("CLAUDE.md").err and sources("Profile") == {"AGENTS.md"}
    assert "only includes" in import_all().err


def test_included_files_are_followed():
    write("CLAUDE.md", "Be brief，参见@docs/a.md里的规则。 `@code.md` me@mail.md @package.json")
    write("docs/a.md", "Be kind. @b.md"), write("docs/b.md", "Be calm. @../CLAUDE.md")
    write("code.md", "a"), write("mail.md", "a"), write("package.json", "{}")
    assert "package.json: A rule file includes it" in imported("CLAUDE.md").err
    assert sources("Profile") == {"CLAUDE.md", "docs/a.md", "docs/b.md"}


@pytest.mark.parametrize("named", [".", "CLAUDE.md"])
@pytest.mark.parametrize("target", ["mine.md", "../out.md", "~/home.md", ".git/a.md"])
def test_an_included_file_that_may_be_private_is_left(named, target, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path)), monkeypatch.setenv("USERPROFILE", str(tmp_path))
    write(os.path.expanduser(target), "Private."), write(".gitignore", "mine.md\n")
    write("CLAUDE.md", f"Be brief. @{target}")
    assert "Name it to import it" in imported(named).err and sources("Profile") == {"CLAUDE.md"}


def test_a_missing_include_is_named_and_one_in_a_comment_is_not_followed():
    write("CLAUDE.md", "@AGENTS.md\n"), write("GEMINI.md", "Be brief. <!-- @old.md -->")
    write("old.md", "Be long.")
    said = import_all().err
    assert "AGENTS.md: A rule file includes it, but there is no such file" in said
    assert sources("Profile") == {"GEMINI.md"}


def test_a_plugins_manifest_and_a_file_that_is_cut_short_are_named():
    servers = {"s": {"url": "https://example.com/mcp"}}
    manifest = {"commands": ["./more/a.md"], "hooks": {"Stop": []}, "mcpServers": servers}
    write(".claude-plugin/plugin.json", json.dumps(manifest))
    write(".mcp.json", '{"mcpServers": {"a": ')
    said = import_all().err
    assert all(
        part in said for part in ("server `s`", "Its hooks", "that it lists", "cannot be read")
    )


def test_a_source_that_was_moved_and_edited_is_known_by_its_name():
    write("a/SKILL.md", skill_md("a")), write("api/AGENTS.md", "Be brief."), imported(".")
    os.rename("a", "b"), write("b/SKILL.md", skill_md("a") + "More.")
    os.rename("api", "server"), write("server/AGENTS.md", "Be very brief.")
    before, said = tree(), import_all().err
    assert tree() == before and said.count("moved source of") == 2


def test_servers_and_hooks_are_named_with_what_to_do():
    servers = {
        "wiki": {"url": "https://example.com/mcp", "headers": {"Authorization": "hunter2"}},
        "mail": {"url": "https://example.com/mail?key=hunter2"},
        "local": {"command": "serve", "args": ["hunter2"]},
    }
    write(".mcp.json", json.dumps({"mcpServers": servers}))
    write(".vscode/mcp.json", '{\n// ours\n"servers": {"a": {"url": "http://example.com/a"},},\n}')
    write(".codex/config.toml", '[mcp_servers.b]\nurl = "http://example.com/b"\n')
    write(".claude/settings.json", '{"hooks": {"Stop": [{"command": "hunter2"}]}}')
    write(".gemini/commands/c.toml", 'prompt = "a"'), write(".cursor/mcp.json", "[")
    said = import_all().err
    for url in ("https://example.com/mcp", "http://example.com/a", "http://example.com/b"):
        assert f"`huoban-lsp import {url}`" in said
    parts = ["its full URL", "`local` is a local", "Its hooks", "c.toml: Only", "cannot be read"]
    assert all(part in said for part in parts) and "hunter2" not in said
    assert "`wiki`" in imported(".mcp.json").err


def test_exclude_declines_a_source_unless_it_is_named():
    write("huoban-lsp.toml", 'exclude = ["old/", "GEMINI.md", ".mcp.json"]')
    write("old/a/SKILL.md", "a"), write("GEMINI.md", "a"), write(".mcp.json", "[")
    result = import_all()
    assert (
        "3 sources are left out" in result.out and not result.err and "Made nothing" in result.out
    )
    imported("old", "GEMINI.md")
    assert objects("Adapter") and objects("Profile")


def test_the_parts_and_the_copies_of_a_skill_give_no_objects():
    write("skills/a/SKILL.md", skill_md("a")), write("skills/a/AGENTS.md", "Be brief.")
    for agent in (".claude", ".codex"):
        shutil.copytree("skills/a", f"{agent}/skills/a")
    write(".codex/skills/a/go.sh", "git push")
    said = import_all().err
    assert sources("Adapter") == {"skills/a/SKILL.md", ".codex/skills/a/SKILL.md"}
    assert "a copy of `skills/a/SKILL.md`" in said and "a part of a skill" in said
    imported(".claude/skills/a")
    assert len(objects("Adapter")) == 3 and not objects("Profile")


@pytest.mark.parametrize(("folder", "added"), [("b", ""), ("new/a", "More.")])
def test_a_moved_source_is_not_imported_again(folder, added):
    write("a/SKILL.md", "Text."), write("AGENTS.md", "Be brief."), imported(".")
    os.renames("a", folder), write(f"{folder}/SKILL.md", f"Text.{added}")
    os.renames("AGENTS.md", "docs/AGENTS.md")
    before, said = tree(), import_all().err
    assert tree() == before and "moved source of `Adapter/a`" in said and "`Profile/agents" in said


def test_out_is_refused_for_a_source_that_has_a_profile():
    write("AGENTS.md", "Be brief."), imported("AGENTS.md", "--out", "a.yaml")
    result = run("import", "AGENTS.md", "--out", "b.yaml")
    assert result.status == 2 and "`a.yaml`" in result.err and not os.path.exists("b.yaml")


@pytest.mark.parametrize("space", [" ", "\xa0"])
@pytest.mark.parametrize(
    "text",
    [
        "- Use tabs.\n- Never force push.\n- Push notifications are blue.\n- 删除文件前先确认。",
        "# Rules\n\nUse tabs.\n\nNever:\n\n- force push\n- delete a file",
        "## Style\nUse tabs.\n## Safety\nAsk before a force\npush, or deleting a file.",
    ],
)
def test_risks_are_found_with_no_heading_and_with_any_space(text, space):
    write("AGENTS.md", text.replace(" ", space)), imported(".")
    risk = layers("agents-profile")["risk"]
    assert risk["data"]["requiresApproval"] == ["publishRemote", "modifyGitHistory", "deleteFile"]
    assert "tabs" not in risk["content"] and "blue" not in risk["content"]
