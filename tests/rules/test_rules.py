"""How rules act together: severities, records, revisions, suppressions."""

import hashlib

import rfc8785
from hypothesis import given
from hypothesis import strategies as st

from huoban_lsp.project.index import Membership, Standing
from huoban_lsp.project.source import from_text
from huoban_lsp.protocol.digests import digest
from tests.harness import FLOW, RUN, check, head, newsroom

QUIET = {"missing-snapshot": "off"}
PROJECT = """
        #- project.yaml
        @Skill writer
        spec: {capabilities: [a/write, a/report], sideEffects: {declared: [writeFile]}}
        ---
        @Flow f
        spec:
          stages:
            - {id: one, requires: {capability: a/write, role: author}}
          lifecycle:
            - {id: h, on: run.failed, delivery: bestEffort, timeoutSeconds: 1,
               retry: {maxAttempts: 1}, requires: {capability: a/report, role: reporter}}
"""


def fix(memory, rule, title):
    name, finding = next(pair for pair in memory.findings() if pair[1].rule == rule)
    memory.apply_fix(name, next(f for f in finding.fixes() if title in f.title))
    return memory.files[name]


def test_unbound_roles_take_their_severity_from_their_users():
    memory = check(
        """
        @Run r
        spec:
          flowRef: {name: f}
        #                 ^ unbound-role error: `author`
        #                 ^ unbound-role warning: `reporter`"""
        + PROJECT,
        QUIET,
    )
    assert fix(memory, "unbound-role", "Bind all").endswith(
        "  bindings:\n    author:\n      skillRef: writer\n    reporter:\n      skillRef: writer\n"
    )
    assert memory.rules() == []


def test_a_stray_binding_is_a_warning_and_a_stale_generation_silences_the_flow():
    check(
        """
        @Run a
        spec:
          flowRef: {name: f, generation: 1}
          bindings: {author: {skillRef: writer}, reporter: {skillRef: writer}, x: {skillRef: writer}}
        #                                                                      ^ unknown-role warning
        ---
        @Run b
        spec:
          flowRef: {name: f, generation: 2}
        #                                ^ stale-generation
          bindings: {x: {skillRef: writer}}
        status: {currentStage: gone}"""
        + PROJECT,
        QUIET,
    )


def test_a_missing_skill_is_created_with_what_its_role_needs():
    memory = newsroom().edit(RUN, "skillRef: fact-checker", "skillRef: verifier")
    fix(memory, "unknown-object", "Create")
    assert "example.com/factCheck" in memory.files["skills/verifier.yaml"]
    assert memory.rules() == ["stale-snapshot"]
    fix(memory, "stale-snapshot", "Re-lock")
    assert memory.rules() == []


def test_duplicates_are_on_the_later_in_a_file_and_once_in_each_file():
    check("""
        #- a.yaml
        @Profile p
        spec: &spec {layers: [{name: a, content: b}]}
        ---
        apiVersion: huoban.dev/v1alpha1
        kind: Profile
        metadata: {name: p}
        #                ^ duplicate-object
        spec: {layers: [{name: a, content: b}]}
    """)
    memory = newsroom()
    memory.write("copy.yaml", memory.files[FLOW])
    assert [(n, f.rule) for n, f in memory.findings()] == [
        (FLOW, "duplicate-object"),
        ("copy.yaml", "duplicate-object"),
    ]


def test_a_finished_run_and_its_records_are_not_held_to_today():
    memory = newsroom().edit(RUN, "phase: WaitingForCheckpoint", "phase: Cancelled")
    memory.edit(FLOW, "generation: 2", "generation: 3").edit(FLOW, "id: report-progress", "id: x")
    memory.edit("records/harbour-sign-off.yaml", "name: harbour-claims", "name: gone")
    memory.write("inputs/harbour-interview.md", "changed")
    assert memory.rules() == []
    [(_name, finding)] = memory.edit(RUN, "mode: dryRun", "mode: DryRun").findings()
    assert (finding.rule, finding.fixes, finding.safe) == ("invalid-value", None, False)


def test_a_checkpoint_position_is_a_warning_that_leaves_digests_compared():
    memory = newsroom().edit(FLOW, "after: fact-check", "after: check")
    assert [f"{f.rule} {f.severity}" for _name, f in memory.findings()] == [
        "unknown-stage warning",
        "stale-snapshot error",
    ]


def test_object_inputs_are_held_to_kind_and_hash():
    spec = {"capabilities": ["a/b"], "sideEffects": {"declared": []}}
    check(
        f"""
        @Skill s
        spec: {{capabilities: [a/b], sideEffects: {{declared: []}}}}
        ---
        @Flow f
        spec:
          inputs:
            - {{name: a, type: objectRef, required: true, objectKinds: [Skill]}}
            - {{name: b, type: objectRef, required: true, objectKinds: [Skill]}}
            - {{name: c, type: objectRef, required: true, objectKinds: [Policy]}}
          stages: [{{id: one, uses: s}}]
        ---
        @Run r
        spec:
          flowRef: {{name: f}}
          mode: explain
          inputBindings:
            a: {{type: objectRef, objectRef: {{kind: Skill, name: s}}, hash: {digest(spec)}}}
            b:
              type: objectRef
              objectRef: {{kind: Skill, name: s}}
              hash: {digest({})}
        #           {"^" * 71} hash-mismatch
            c: {{type: objectRef, objectRef: {{kind: Skill, name: s}}, hash: {digest({})}}}
        #                                          ^^^^^ input-mismatch
        """.rstrip(),
        {**QUIET, "unused-input": "off"},
    )


def test_the_forms_of_15_july_are_warned_of_checked_and_rewritten():
    content = "sha256:" + "0" * 64
    memory = check(
        f"""
        @Artifact a
        spec: {{type: x, contentRef: {{type: gitBlob}}, hash: {content}}}
        #                                  ^^^^^^^ superseded-form
        ---
        @Flow f
        spec:
          inputs:
            - {{name: a, type: artifactRef, required: true}}
        #                     ^^^^^^^^^^^ superseded-form
            - {{name: b, type: content, required: true}}
          stages: [{{id: one, uses: writer}}]
        ---
        @Run r
        spec:
          flowRef: {{name: f}}
          mode: dryRun
          inputBindings:
            a: {{type: artifactRef, artifactRef: {{name: a}}, hash: {content}}}
        #             ^^^^^^^^^^^ superseded-form
            b:
              type: file
        #           ^^^^ superseded-form
              sourcePath: gone.md
        #     ^^^^^^^^^^ superseded-form
              contentRef: {{type: file, path: gone.md}}
        #                                    ^^^^^^^ missing-file
              hash: {content}
        ---
        @Skill writer
        spec: {{capabilities: [a/b], sideEffects: {{declared: []}}}}""",
        {**QUIET, "unused-input": "off"},
    )
    while fixes := [x for _n, f in memory.findings() if f.fixes for x in f.fixes() if not x.create]:
        memory.apply_fix("main.yaml", fixes[0])
    assert memory.rules() == ["missing-file", "superseded-form"]


def test_a_deny_rule_matches_only_on_every_condition():
    memory = newsroom()
    policy, old = "policies/editorial-rules.yaml", "sideEffects: [spendMoney, deleteFile]"
    both = "sideEffects: [writeFile]\n        trustLevels: [trusted]"
    assert memory.edit(policy, old, both).rules() == []
    [(name, finding)] = memory.edit(policy, "[trusted]", "[reviewed]").findings()
    assert memory.files[name][finding.start : finding.end] == "plain-translator"


def test_suppressions():
    check("""
        @Policy p
        spec:
          rules:
            - effect: forbid # huoban-lsp: ignore[invalid-value, wrong-type]
        #                                                        ^^^^^^^^^^ unused-suppression
              # huoban-lsp: ignore[invalid-value]
              when:
                sideEffects: [fly]
            - effect: forbid
        #             ^^^^^^ invalid-value
              when: {trustLevels: ["x # huoban-lsp: ignore[wrong-type]"]}
        #                          ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ unknown-trust-level
        ---
        @Profile q
        spec: {layers: [{name: a, content: b}]} # huoban-lsp: ignore[wrong-typo]
        #                                                            ^^^^^^^^^^ unused-suppression
    """)


def test_what_shows_no_error_hides_none():
    memory = newsroom().edit(FLOW, "name: findings", "name: checked-article")
    memory.edit(FLOW, "output: article", "output: gone")
    assert memory.rules() == ["duplicate-id", "unknown-output"]

    memory = newsroom().edit(RUN, "skillRef: fact-checker", "skillRef: gone")
    nameless = from_text("/elsewhere/a.yaml", head("Skill", ""))
    memory.project.put(nameless.file.path, nameless, Membership(Standing.BORROWED))
    assert memory.rules() == ["unknown-object"]


def test_an_unresolved_requirement_is_an_error_unless_it_is_optional():
    def severity(fields):
        skill = "skills/house-translator.yaml"
        memory = newsroom().edit(
            skill, "        name: house-style", f"        name: gone\n{fields}"
        )
        return [f.severity for _name, f in memory.findings() if f.rule == "unknown-object"]

    assert severity("      optional: true") == ["warning"]
    assert severity("      origin: inferred\n      reviewStatus: needsReview") == ["warning"]


def test_a_silenced_error_does_not_hide_a_stale_digest():
    memory = newsroom().edit(FLOW, "publish]", "gone] # huoban-lsp: ignore[unknown-stage]")
    assert memory.rules() == ["stale-snapshot"]


@given(
    st.recursive(
        st.none()
        | st.integers(-(2**52), 2**52)
        | st.floats(allow_nan=False, allow_infinity=False)
        | st.text('a\x7f\n"\uffff😀:1.', max_size=4),
        lambda inner: st.lists(inner) | st.dictionaries(st.text("a\uffff😀", max_size=2), inner),
        max_leaves=6,
    )
)
def test_a_digest_is_always_that_of_rfc_8785(data):
    assert digest(data) == "sha256:" + hashlib.sha256(rfc8785.dumps(data)).hexdigest()
