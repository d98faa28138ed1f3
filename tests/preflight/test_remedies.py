"""Every blocker says what to do, and its buttons do it."""

import re

import pytest

from huoban_lsp.edits.lock import lock
from huoban_lsp.ide.command_ids import CommandId
from huoban_lsp.ide.preflight_buttons import help_by_check
from huoban_lsp.ide.preflight_page import page
from huoban_lsp.preflight import presentation
from huoban_lsp.preflight.remedies import remedy
from huoban_lsp.preflight.walk import preflight
from tests import commands
from tests.harness import FLOW, NEWSROOM, ROOT, RUN, Memory, newsroom_files

WRITER = "skills/article-writer.yaml"
CHAT = "adapters/desk-chat.yaml"


def requiring(requirement):
    entry = f"{{id: needed, freshness: {{maxAgeSeconds: 60}}, {requirement}}}"
    return "spec:\n", f"spec:\n  requirements:\n    - {entry}\n"


def project():
    """The example in memory, with the paths that its Requirements name on disk."""
    named = re.compile(r"path: (?=inputs,|profiles/|adapters/)")
    on_disk = f"path: {NEWSROOM.as_posix()}/"
    return Memory({name: named.sub(on_disk, text) for name, text in newsroom_files().items()})


def look(memory):
    result = preflight(memory.checker, memory.document(RUN))
    return result, [failure for failure in presentation.failures(result) if failure.blocks]


def press(memory, button):
    if button.command is CommandId.LOCK_RUN:
        memory.apply(RUN, lock(memory.project, memory.document(RUN)).change.edits)
    else:
        memory.apply_fix(button.document.file.path.removeprefix(f"{ROOT}/"), button.fix)


MENDABLE = {
    "flow": (FLOW, "timeoutSeconds: 60", "timeoutSeconds: 90", "`Flow/publish-article` changed"),
    "inputs": (RUN, "value: How", "value: Why", "`inputBindings` changed"),
    "profiles": (RUN, "- name: harbour-beat", "- name: house-style", "`profileRefs` changed"),
    "file": ("inputs/harbour-interview.md", "#", "More.\n#", "update the hash"),
    "provider": (RUN, "fact-checker", "fact-cheker", "Correct the name"),
    "flow name": (RUN, "name: publish-article", "name: publish-artcle", "Correct the name"),
    "generation": (RUN, "generation: 2", "generation: 1", "its new `generation`"),
    "unbound": (RUN, "    checker:\n      skillRef: fact-checker\n", "", "Bind the role"),
    "misspelt role": (RUN, "checker:\n", "cheker:\n", "Bind the role"),
    "capability": (RUN, "skillRef: fact-checker", "skillRef: article-writer", "Bind a provider"),
    "other file": (WRITER, "writeFile", "writFile", "`huoban-lsp rule invalid-value`"),
}


@pytest.mark.parametrize("mistake", MENDABLE)
def test_the_buttons_clear_the_blockers(mistake):
    *edit, words = MENDABLE[mistake]
    memory = project().edit(*edit)
    result, blockers = look(memory)
    assert any(words in remedy(result.run, blocker.check, blocks=True) for blocker in blockers)
    for _press in range(2):
        if blockers:
            press(memory, help_by_check(memory.checker, result)[blockers[-1].check.id].buttons[0])
            result, blockers = look(memory)
    assert result.passes


@pytest.mark.parametrize(
    ("requirement", "words", "actions"),
    [
        (
            "type: credential, target: {env: NOT_SET}",
            "editor's environment",
            [CommandId.RUN_IN_TERMINAL],
        ),
        (
            "type: executable, target: {name: not-installed}",
            "editor's PATH",
            [CommandId.RUN_IN_TERMINAL, CommandId.LOOK_AGAIN],
        ),
        (
            "type: localPath, target: {path: no, access: [read]}",
            "Create it",
            [CommandId.LOOK_AGAIN],
        ),
        ("type: runnerCapability, target: {name: example.com/gpu}", "`runner-capabilities`", []),
        ("type: contextSource, target: {url: 'https://example.com/a'}", "live Preflight", []),
        ("type: mcpServer, target: {serverUrl: 'https://example.com/a'}", "live Preflight", []),
        (
            "type: credential, target: {env: A}, origin: inferred, reviewStatus: needsReview",
            "Review it",
            [CommandId.MEND_RUN],
        ),
    ],
)
def test_what_the_machine_lacks(requirement, words, actions):
    memory = project().edit(RUN, "mode: dryRun", "mode: execute")
    result, blockers = look(memory.edit(WRITER, *requiring(requirement)))
    [check] = [blocker.check for blocker in blockers if blocker.check.id.endswith(".needed")]
    assert words in remedy(result.run, check, blocks=True, in_editor=True)
    assert "editor" not in remedy(result.run, check, blocks=True)
    assert [b.command for b in help_by_check(memory.checker, result)[check.id].buttons] == actions


def test_whatever_line_is_lost_every_blocker_has_a_remedy_and_the_counts_agree():
    memory = project().edit(RUN, "mode: dryRun", "mode: execute")
    blocked = 0
    for name in (RUN, FLOW, CHAT):
        lines = memory.files[name].splitlines(keepends=True)
        for index in range(3, len(lines)):
            memory.write(name, "".join(lines[:index] + lines[index + 1 :]))
            result, blockers = look(memory)
            assert all(remedy(result.run, blocker.check, blocks=True) for blocker in blockers)
            text = page(result, str, help_by_check(memory.checker, result))
            listed = text.partition("## Blockers")[2].partition("\n## ")[0].count("\n### ")
            counts = re.findall(r"(?:blocked \(|fails, on )(\d+)", text)
            assert set(counts) == {str(listed)}
            blocked += len(counts) == 2
        memory.write(name, "".join(lines))
    assert blocked > 100


def test_a_stale_snapshot_links_to_what_changed():
    memory = project().edit(FLOW, "timeoutSeconds: 60", "timeoutSeconds: 90")
    result, [blocker] = look(memory)
    [place] = help_by_check(memory.checker, result)[blocker.check.id].places
    assert place.document is memory.document(FLOW)
    assert memory.files[FLOW].startswith("spec:", place.offset)


def test_a_run_that_cannot_be_locked_says_why_and_has_no_button():
    memory = project().edit(RUN, "name: publish-article", "name: nothing-like-it")
    memory.write(RUN, memory.files[RUN].partition("  snapshot:")[0])
    offer = help_by_check(memory.checker, look(memory)[0])["snapshot"]
    assert not offer.buttons and "does not resolve" in offer.obstacle


def test_a_broken_provider_is_mended_from_the_run_that_names_it():
    memory = project().edit(WRITER, "kind: Skill", "kind: Skil")
    result, [blocker] = look(memory)
    offer = help_by_check(memory.checker, result)[blocker.check.id]
    assert [place.document for place in offer.places] == [memory.document(WRITER)]
    press(memory, offer.buttons[0])
    assert look(memory)[0].passes


def test_users_text_makes_no_link_or_button():
    name = "`[a](action:0)` [b](action:0) <b>|`"
    memory = project().edit(RUN, "skillRef: fact-checker", f"skillRef: '{name}'")
    memory.edit(FLOW, "id: publish\n", f"id: '{name}'\n")
    text = page(look(memory)[0], str)
    outside_code = re.sub(r"\\.|(`+)(?!`).*?(?<!`)\1(?!`)", "", text)
    assert "action" in text and "](action:" not in outside_code and "<b>" not in outside_code


def test_the_command_line_shows_a_shared_blocker_once_with_its_remedy(newsroom):
    commands.edit(WRITER, *requiring("type: credential, target: {env: NOT_SET}"))
    commands.edit(FLOW, "example.com/factCheck", "example.com/drafting")
    commands.edit(RUN, "skillRef: fact-checker", "skillRef: article-writer")
    commands.run("lock", RUN)
    out = commands.run("preflight", RUN).out
    assert "blocked (1)" in out and "fails, on 1 check." in out and out.count("`NOT_SET`") == 1
    assert "It also blocks stage fact-check." in out and "To do: Export the variable" in out
    assert commands.run("preflight", RUN, "--all").out.count("`NOT_SET`") == 2
    assert "Export" not in commands.run("preflight", RUN, "--output-format", "json").out


def test_the_command_line_does_not_advise_editing_a_finished_run(newsroom):
    commands.edit(FLOW, "timeoutSeconds: 60", "timeoutSeconds: 90")
    out = commands.run("preflight", "runs/ferry-timetable.yaml").out
    assert "create a new Run" in out and "To do" not in out


def test_the_command_line_warns_of_a_picture_that_lacks_parts(newsroom):
    assert commands.run("graph", FLOW).err == ""
    commands.edit(FLOW, "  stages:\n", "  stagse:\n")
    result = commands.run("graph", FLOW)
    assert result.status == 0 and result.out.startswith("---")
    assert re.match(f"{FLOW}:27: .* may lack parts.*`stages`", result.err)


INTERVIEW = "inputs/harbour-interview.md"


def titles(memory):
    result, blockers = look(memory)
    found = help_by_check(memory.checker, result)
    return [button.title for blocker in blockers for button in found[blocker.check.id].buttons]


def test_another_file_is_named_and_comes_after_creating_a_lost_input():
    memory = project()
    del memory.files[INTERVIEW]
    memory.edit(RUN, "kind: Run", "kind:  Run")
    create, other, *_rest = titles(memory)
    assert create == f"Create the file `{INTERVIEW}`"
    assert re.fullmatch(r"Change to `inputs/[\w-]+\.md`", other)


def test_an_input_that_only_moved_is_offered_first():
    memory = project()
    memory.files["inputs/talk.md"] = memory.files.pop(INTERVIEW)
    memory.edit(RUN, "kind: Run", "kind:  Run")
    assert titles(memory)[:2] == ["Change to `inputs/talk.md`", f"Create the file `{INTERVIEW}`"]


def test_an_unfilled_role_lists_its_providers_and_has_a_button_for_each():
    memory = project().edit(RUN, "skillRef: house-translator", "skillRef: todo-fill-in")
    result, blockers = look(memory)
    found = help_by_check(memory.checker, result)
    [blocker] = [
        blocker for blocker in blockers if "placeholder" in blocker.check.readiness.message
    ]
    providers = list(memory.project.providers("example.com/translation"))
    buttons = found[blocker.check.id].buttons
    assert len(buttons) == len(providers) == 2
    for provider in providers:
        assert sum(button.title.endswith(f"`{provider}`") for button in buttons) == 1
    headings = re.findall("^### .*", page(result, str, found), re.MULTILINE)
    assert "placeholder" in headings[0] and len(blockers) > 1
    press(memory, buttons[0])
    assert "unfilled-placeholder" not in memory.rules()


@pytest.mark.parametrize(("name", "old"), [(RUN, "fact-checker"), (FLOW, "example.com/factCheck")])
def test_a_lock_that_a_placeholder_prevents_links_to_it(name, old):
    memory = project().edit(name, old, "todo-fill-in")
    memory.write(RUN, memory.files[RUN].partition("  snapshot:")[0])
    [place] = help_by_check(memory.checker, look(memory)[0])["snapshot"].places
    assert place.document is memory.document(name)
    assert memory.files[name].startswith("todo-fill-in", place.offset)
