"""Each contradiction is found once, and nothing is said where there may be none."""

import pytest

from huoban_lsp.preflight.walk import preflight
from tests.commands import edit, findings, run
from tests.harness import BORROWED, RUN, check, newsroom

BRIEF, WRITER = "runs/typhoon-brief.yaml", "skills/article-writer.yaml"
TRANSLATOR = "adapters/plain-translator.yaml"
EFFECTS = "declared: [readFile, writeFile]"
ONLINE = "declared: [networkAccess]"
STAGE = "  currentStage: fact-check"


def condition(type, status):
    return f'  conditions: [{{type: {type}, status: "{status}", reason: Seen}}]\n'


def test_a_harness_needs_a_requirement_and_a_skill_one_capability_of_its_adapter():
    check("""
        @Adapter bare
        spec:
          source: {type: harness}
        #                ^^^^^^^ harness-without-requirement warning
          capabilities: [a.dev/x]
          sideEffects: {declared: []}
          requirements: []
        ---
        @Adapter stated
        spec:
          source: {type: harness}
          capabilities: [a.dev/x]
          sideEffects: {declared: []}
          requirements: [{id: tool, type: executable, target: {name: tool}}]
        ---
        @Skill partly
        spec: {capabilities: [a.dev/x, a.dev/y], sideEffects: {declared: []}, adapterRef: {name: stated}}
        ---
        @Skill apart
        spec:
          adapterRef: {name: stated}
        #                    ^^^^^^ adapter-capability-mismatch warning
          capabilities: [a.dev/y]
          sideEffects: {declared: []}
    """)


def test_a_denied_network_is_reported_once_along_a_chain():
    skill = "skills/house-translator.yaml"
    memory = newsroom().edit(skill, EFFECTS, f"{ONLINE}\n  adapterRef: {{name: plain-translator}}")
    assert [name for name, _finding in memory.findings()] == [skill]
    memory.edit(TRANSLATOR, EFFECTS, ONLINE)
    assert [name for name, _finding in memory.findings()] == [TRANSLATOR]
    memory.write(TRANSLATOR, memory.files[TRANSLATOR], BORROWED)
    assert [name for name, _finding in memory.findings()] == ["trust/reviews.yaml"]
    assert memory.edit("trust/reviews.yaml", "network: deny", "network: restricted").rules() == []


@pytest.mark.parametrize(
    ("mode", "phase", "ready", "count"),
    [("  mode: execute\n", "Running", "Unknown", 1), ("", "Running", "False", 1), ("", "Running", "True", 0), ("", "Planned", "False", 0), ("  mode: dryRun\n", "Running", "False", 0)],
)  # fmt: skip
def test_running_though_not_ready(mode, phase, ready, count):
    memory = newsroom().edit(BRIEF, "  mode: execute\n", mode)
    memory.write(
        BRIEF,
        f"{memory.files[BRIEF]}status:\n  phase: {phase}\n{condition('PreflightReady', ready)}",
    )
    assert memory.rules() == ["running-not-ready"] * count


def test_an_observed_effect_is_excused_by_any_provider_a_condition_or_a_doubt():
    def observed():
        return newsroom().edit(
            RUN,
            STAGE,
            f"{STAGE}\n  observedSideEffects: [{{type: executeCommand}}, {{type: executeCommand}}]",
        )

    assert observed().rules() == ["undeclared-side-effect"]
    assert observed().edit(TRANSLATOR, EFFECTS, "declared: [executeCommand]").rules() == []
    assert observed().edit(RUN, "RunPlanned", "UndeclaredSideEffectObserved").rules() == []
    assert observed().edit(RUN, "WaitingForCheckpoint", "Completed").rules() == []
    assert (
        "undeclared-side-effect" not in observed().edit(WRITER, "article-writer", "other").rules()
    )
    assert "undeclared-side-effect" not in observed().edit(WRITER, "declared", "declard").rules()


def test_readiness_is_held_to_the_report_that_preflight_wrote(newsroom):
    assert run("preflight", RUN, "--out", RUN, "--report", "report.yaml").status == 0
    assert findings() == []
    edit(
        RUN,
        "type: PreflightReady\n      status: Unknown",
        'type: PreflightReady\n      status: "True"',
    )
    assert findings() == [f"{RUN} ready-against-report"]


def test_an_unreviewed_import_is_a_hint_and_a_note_only_for_a_run_that_executes():
    memory = newsroom()
    for name in WRITER, "profiles/house-style.yaml", TRANSLATOR:
        memory.write(name, f"{memory.files[name]}status:\n{condition('ImportNeedsReview', True)}")
    text = memory.files[BRIEF]
    assert [(name, text[f.start : f.end], f.severity) for name, f in memory.findings()] == [
        (BRIEF, "news-brief", "hint"),
        (BRIEF, "article-writer", "hint"),
    ]
    result = preflight(memory.checker, memory.document(BRIEF))
    assert [note.rule for note in result.notes] == ["import-needs-review"] * 2
    assert len(memory.edit(WRITER, '"True"', '"False"').findings()) == 1
