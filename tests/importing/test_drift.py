"""What `check`, Preflight and the fixes make of a source that has changed or gone."""

import hashlib
import os
import re

import pytest

from huoban_lsp.cli.load import load, rewrite
from huoban_lsp.ide.actions import quick_fixes
from huoban_lsp.preflight.walk import preflight
from huoban_lsp.text import Span
from tests.commands import data, edit, findings, read, run, tree, write
from tests.harness import head
from tests.importing.imported import imported, layers, skill_md

SKILL, TRUST, ADAPTER = "skills/a/SKILL.md", "trust/a-trust.yaml", "adapters/a.yaml"
PROFILE = "profiles/agents-profile.yaml"
RULES = "# Ours\n\n## Style\n\nOne.\nTwo.\n\n## Risk\n\nAsk before a push.\n"


@pytest.fixture(autouse=True)
def sources(project):
    write(SKILL, skill_md("a")), write("AGENTS.md", RULES), run("import", ".")
    accept("a")


def accept(subject):
    assert run("review", subject, "--accept", "--reviewer", "Ada").status == 0


def opened(name):
    path = os.path.realpath(name)
    scope = load(["."]).scope_of(path)
    return scope, scope.project.sources[path].documents[-1]


def fixes(name):
    scope, document = opened(name)
    offered = quick_fixes(scope.checker, document, Span(0, len(document.file.text)))
    return {fix.fix.title: fix.changes(scope.project) for fix in offered}


def apply(name, title):
    [changes] = (found for text, found in fixes(name).items() if text.startswith(title))
    rewrite(*changes)


def test_the_stored_hash_is_of_the_bytes_with_crlf_as_lf():
    write(SKILL, b"\xef\xbb\xbfa\r\nb\rc\n"), accept("a")
    expected = "sha256:" + hashlib.sha256(b"\xef\xbb\xbfa\nb\rc\n").hexdigest()
    assert data(TRUST)[0]["metadata"]["annotations"]["huoban-lsp/source-hash"] == expected


def test_other_line_ends_are_no_change():
    for name in SKILL, "AGENTS.md":
        write(name, read(name).replace("\n", "\r\n"))
    assert findings() == []


def test_a_change_warns_and_only_a_person_clears_it():
    edit(SKILL, "work", "deed"), edit("AGENTS.md", "One", "Three")
    before = tree()
    run("check", "--fix")
    assert findings() == [f"{PROFILE} source-changed", f"{TRUST} source-changed"]
    assert tree() == before
    accept("a"), apply(PROFILE, "Refresh the Profile")
    assert findings() == [] and layers("agents-profile")["style"]["content"] == "Three.\nTwo."


def test_a_command_that_goes_moves_no_other_from_its_comment():
    edit("AGENTS.md", "## Risk", "## Test\n\nRun `make test`.\n\n## Risk"), accept("agents-profile")
    own = "- 3.10\n          - 'make deploy' # Ask first."
    edit(PROFILE, "- make test", f"- make test\n          {own}")
    edit("AGENTS.md", "make test", "make all"), accept("agents-profile")
    assert f"commands:\n          {own}\n          - make all\n" in read(PROFILE)


@pytest.mark.parametrize("comma", ["", ","])
def test_a_new_item_takes_no_comment_from_the_last(comma):
    edit(
        ADAPTER, "declared:\n      - readFile", f"declared: [\n      readFile{comma} # Safe.\n    ]"
    )
    edit(SKILL, "work", "`rm -r out`"), accept("a")
    assert "readFile, # Safe.\n      deleteFile" in read(ADAPTER) and findings() == []


def test_preflight_lists_it():
    stages = "spec: {stages: [{id: one, requires: {capability: local/a, role: r}}]}"
    write("flow.yaml", head("Flow", "f") + stages)
    run("print", "flow.yaml", "--profile", "agents-profile", "--out", "run.yaml")
    edit(SKILL, "work", "deed"), edit("AGENTS.md", "One", "Three")
    scope, document = opened("run.yaml")
    noted = {(str(n.owner), n.rule) for n in preflight(scope.checker, document).notes}
    assert noted == {
        ("Trust/a-trust", "source-changed"),
        ("Profile/agents-profile", "source-changed"),
    }
    assert run("preflight", "run.yaml").status == 0


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("text", ["# New\n## Tests\n`a`\nb\n## Style\nc", "plain\n\ntext"])
def test_a_refresh_gives_what_a_new_import_would_and_the_old_approvals(text, newline):
    write(PROFILE, read(PROFILE).replace("\n", newline))
    write("AGENTS.md", text), apply(PROFILE, "Refresh")
    [refreshed] = data(PROFILE)
    approvals = {"requiresApproval": ["publishRemote"], "inferred": True}
    refreshed["spec"]["layers"].remove({"name": "risk", "data": approvals})
    os.remove(PROFILE), imported("AGENTS.md")
    assert [refreshed] == data(PROFILE)


def test_a_refresh_leaves_the_bytes_of_the_users_layer():
    own = (
        "    # Ours.\n    - name: 'domain'   # first\n      data: &d {python: 3.10, mode: 0123}\n"
        "      content: >-\n        Ships\n        and more.\n\n    - {name: again, data: *d}\n"
    )
    edit(PROFILE, "    - name: style\n", own + "    - name: style\n      data: {tab: 2.50}\n")
    edit(PROFILE, "content: |-", "content: |- # copied")
    before = read(PROFILE)
    edit("AGENTS.md", "Two", "Three"), apply(PROFILE, "Refresh")
    hash = re.compile("(sha256|style):\\w+")
    assert hash.sub("", read(PROFILE)) == hash.sub("", before).replace("Two.", "Three.")


def test_a_refresh_drops_no_approval_and_no_command_of_the_users():
    write("AGENTS.md", RULES + "## Tests\n`make a`, `make b`\n"), apply(PROFILE, "Refresh")
    edit(PROFILE, "- publishRemote\n", "- publishRemote\n          - spendMoney # ours\n")
    edit(PROFILE, "- make b\n", "- make b\n          - make ours\n")
    edit("AGENTS.md", "a push", "you delete"), edit("AGENTS.md", "make a", "make c")
    apply(PROFILE, "Refresh")
    found = layers("agents-profile")
    assert found["risk"]["data"]["requiresApproval"] == [
        "publishRemote",
        "spendMoney",
        "deleteFile",
    ]
    assert found["commands"]["data"] == {"commands": ["make b", "make ours", "make c"]}
    assert "- spendMoney # ours\n" in read(PROFILE)


def contents(name):
    return [
        layer["content"] for layer in data(PROFILE)[0]["spec"]["layers"] if layer["name"] == name
    ]


def refresh_titles():
    return [title for title in fixes(PROFILE) if "efresh" in title]


def test_a_users_layer_stays_whatever_it_is_called():
    own = "    - {name: commands, content: Ours.}\n    - {name: style, content: Mine.}\n"
    edit(PROFILE, "  layers:\n", "  layers:\n" + own)
    for more, copied in ("", []), ("## Commands\nMake.", ["Make."]), ("Again.", []):
        write("AGENTS.md", RULES.replace("One", "Three") + more)
        assert refresh_titles() == ["Refresh the Profile from `AGENTS.md`"]
        apply(PROFILE, "Refresh")
        assert own in read(PROFILE) and findings() == []
        assert contents("commands") == ["Ours.", *copied]
        assert contents("style") == ["Mine.", "Three.\nTwo."]


def test_an_edited_layer_stays_while_its_section_is_the_same():
    edit(PROFILE, "One.", "Mine."), edit("AGENTS.md", "Ask", "Pause"), apply(PROFILE, "Refresh")
    assert (contents("style"), contents("risk")) == (["Mine.\nTwo."], ["Pause before a push."])


@pytest.mark.parametrize(("choice", "kept"), [(0, ["Mine.\nTwo."]), (1, [])])
@pytest.mark.parametrize("has_hashes", [True, False])
def test_only_the_second_fix_replaces_an_edited_layer(choice, kept, has_hashes):
    if not has_hashes:
        write(PROFILE, re.sub(".*layer-hashes.*\n", "", read(PROFILE)))
    edit(PROFILE, "One.", "Mine."), edit("AGENTS.md", "Two", "Three")
    edit("AGENTS.md", "a push.", "a push.\nWait.")
    assert all("`style`" in title and "`risk`" not in title for title in refresh_titles())
    apply(PROFILE, refresh_titles()[choice])
    assert contents("style") == [*kept, "One.\nThree."] and findings() == []
    assert contents("risk") == ["Ask before a push.\nWait."]


def test_accepting_a_changed_source_keeps_an_edited_layer_and_says_so():
    edit(PROFILE, "One.", "Mine."), edit("AGENTS.md", "Two", "Three")
    result = run("review", "Profile/agents-profile", "--accept", "--reviewer", "Ada")
    assert contents("style") == ["Mine.\nTwo.", "One.\nThree."]
    assert "keeps a layer" in result.out + result.err


def test_the_title_follows_the_source_until_a_person_edits_it():
    def title_after_refresh(heading):
        write("AGENTS.md", f"# {heading}\n## Style\nOne.\n"), apply(PROFILE, "Refresh")
        return data(PROFILE)[0]["metadata"]["annotations"]["huoban-lsp/title"]

    assert [title_after_refresh(heading) for heading in ("Ours", "Yours")] == ["Ours", "Yours"]
    edit(PROFILE, "title: Yours", "title: 守则")
    assert title_after_refresh("Theirs") == "守则"


def test_a_refresh_keeps_what_the_user_added():
    edit(
        PROFILE,
        "- name: style\n",
        "- name: domain # ours\n      content: Ships.\n    - name: style\n      data: {width: 80}\n",
    )
    edit(PROFILE, "        inferred: true\n", "          - spendMoney\n")
    edit(PROFILE, 'NeedsReview\n      status: "True"', 'NeedsReview\n      status: "False"')
    edit("AGENTS.md", "a push", "a rebase"), apply(PROFILE, "Refresh")
    found = layers("agents-profile")
    assert found["domain"]["content"] == "Ships." and found["style"]["data"] == {"width": 80}
    assert found["risk"]["data"] == {"requiresApproval": ["publishRemote", "spendMoney"]}
    assert "a rebase" in found["risk"]["content"] and "# ours" in read(PROFILE)
    assert '"False"' not in read(PROFILE) and findings() == []


@pytest.mark.parametrize("path", ["../notes.md", "../key", ".env"])
def test_no_fix_copies_a_file_that_is_outside_or_not_markdown(path):
    write(path, "hunter2"), edit(PROFILE, "from: AGENTS.md", f"from: {path}")
    assert "hunter2" not in run("check", "--output-format", "json").out
    assert findings() == ([] if path == "../key" else [f"{PROFILE} source-changed"])


@pytest.mark.parametrize(
    "source",
    [f"{{type: local, path: {SKILL}}}", "{type: local, path: skills/a/}", "{type: unknown}"],
)
def test_a_hand_written_trust_can_record_the_hash(source):
    spec = f"spec: {{subjectRef: {{kind: Adapter, name: a}}, source: {source}, level: reviewed}}\n"
    write(TRUST, head("Trust", "a-trust") + spec)
    accept("a")
    assert findings() == []
    edit(SKILL, "work", "deed")
    assert findings() == [f"{TRUST} source-changed"]


def test_a_missing_source_is_one_warning_with_a_fix():
    os.renames(SKILL, "moved/a/SKILL.md"), write("other/b/SKILL.md", "b")
    assert findings() == [f"{ADAPTER} missing-source"]
    assert next(iter(fixes(ADAPTER))) == "Change to `moved/a/SKILL.md`"
    apply(ADAPTER, "Change to `moved")
    assert findings() == [] and SKILL not in read(ADAPTER)
    edit("moved/a/SKILL.md", "work", "deed")
    assert findings() == [f"{TRUST} source-changed"] and SKILL not in read(TRUST)


@pytest.mark.parametrize("path", [SKILL, "skills/a/"])
def test_a_trust_whose_source_is_gone(path):
    write(TRUST, read(TRUST).replace(SKILL, path))
    os.renames("skills/a", "skills/renamed")
    assert findings() == [f"{ADAPTER} missing-source"]
    write(ADAPTER, read(ADAPTER).replace(SKILL, "skills/renamed/SKILL.md"))
    assert findings() == [f"{TRUST} missing-source"]
    apply(TRUST, "Change to `skills/renamed")
    assert findings() == [] and path.replace("/a/", "/renamed/") in read(TRUST)


@pytest.mark.parametrize("new", ["docs/AGENTS.md", "RULES.md"])
def test_a_profile_whose_source_is_gone(new):
    write("copy.yaml", read(PROFILE).replace("agents-profile", "copy"))
    os.renames("AGENTS.md", new)
    assert findings() == ["copy.yaml missing-source", f"{PROFILE} missing-source"]
    apply(PROFILE, f"Change to `{new}`")
    assert findings() == []


@pytest.mark.parametrize(
    "path", ["../a/SKILL.md", "/no/such/SKILL.md", "~/a/SKILL.md", "vendor/a/SKILL.md"]
)
def test_a_source_that_another_machine_may_have_is_not_missing(path):
    write(".gitignore", "vendor/\n"), write(ADAPTER, read(ADAPTER).replace(SKILL, path))
    assert findings() == []


def test_findings_follow_the_disk():
    workspace = load(["."])

    def rules():
        workspace.refresh()
        [scope] = workspace.scopes.values()
        return [f.rule for path in scope.project.sources for f in scope.checker.findings(path)]

    assert rules() == []
    edit(SKILL, "work", "labour")
    assert rules() == ["source-changed"]
    os.remove(SKILL)
    assert rules() == ["missing-source"]
    write("skills/.gitignore", "a/\n")
    assert rules() == []


@pytest.mark.parametrize(
    "source",
    [
        "{type: mcpTool, command: npx, args: [-y, server], env: {KEY: hunter2}, tool: t}",
        "{type: mcpTool, command: [npx, server]}",
        "{type: stdio, command: npx}",
        "{command: npx, args: []}",
    ],
)
def test_a_stdio_command_is_explained_once(source):
    spec = f"spec:\n  source: {source}\n  capabilities: [a.b/c]\n  sideEffects: {{declared: []}}\n"
    write("stdio.yaml", head("Adapter", "stdio") + spec)
    [finding] = run("check", "--output-format", "json").json
    assert "no stdio transport" in finding["message"] and "hunter2" not in str(finding)
