"""Realistic mistakes, each made in the correct example project: one finding, on one token."""

import random
import re

import pytest

from huoban_lsp.ide.actions import quick_fixes
from huoban_lsp.text import Span
from tests.cases import share
from tests.harness import FLOW, RUN, newsroom

CMS = "adapters/cms-publisher.yaml"
PLAIN = "adapters/plain-translator.yaml"
CHECKER = "skills/fact-checker.yaml"
TRUST = "trust/reviews.yaml"
SIGN_OFF = "records/harbour-sign-off.yaml"
CLAIMS = "records/harbour-claims.yaml"
EVENT = "records/harbour-fact-check.lifecycle-event.json"
FINISHED = "runs/ferry-timetable.yaml"

# file, old text, new text with the finding's token in «», rule and severity, words of the message
MISTAKES = [
    (FLOW, "on: stage.succeeded", "on: «afterStage»", "unknown-event error", "`stage.succeeded`"),
    (FLOW, "on: run.failed", "on: «run.canceled»", "unknown-event error", "`run.cancelled`"),
    (FLOW, "on: run.failed", "«event»: run.failed", "unknown-field error", "`on`"),
    (FLOW, "[fact-check, publish]", "[«fact-check，publish»]", "unknown-stage error", "comma"),
    (FLOW, "[fact-check, publish]", "«[]»", "invalid-value error", "empty"),
    (FLOW, "[fact-check, publish]", "«publish»", "wrong-type error", "a list"),
    (FLOW, "timeoutSeconds: 60", 'timeoutSeconds: «"60"»', "wrong-type error", "whole number"),
    (FLOW, "timeoutSeconds: 60", "timeoutSeconds: «0»", "invalid-value error", "at least 1"),
    (FLOW, "  maxAttempts: 2", "«maxAttempts»: 2", "unknown-field error", "inside `retry`"),
    (FLOW, "        role: writer", "      «role»: writer", "unknown-field error", "inside `requires`"),
    (FLOW, "retry: {maxAttempts: 1}", "«retry»:", "wrong-type error", "`maxAttempts`"),
    (FLOW, "- id: draft", "- «name»: draft", "earlier-spelling error", "`id`"),
    (FLOW, "- id: draft", "- id: draft\n      «fallback»: x", "earlier-spelling error", "bindings"),
    (FLOW, "- id: draft", "- id: draft\n      «checkpoint»: {}", "earlier-spelling error", "spec.checkpoints"),
    (FLOW, "- id: translate", "- id: «draft»", "duplicate-id error", "`draft`"),
    (FLOW, "- name: angle\n      type", "- name: «notes»\n      type", "duplicate-id error", ""),
    (FLOW, "- name: house-style", "- «house-style»", "earlier-spelling error", "name: house-style"),
    (FLOW, "- name: editorial-rules", "- name: «house-style»", "wrong-kind error", "Profile"),
    (FLOW, "stage: draft", "stage: «drafts»", "unknown-stage error", "`draft`"),
    (FLOW, "stage: draft\n              output: article", "stage: «fact-check»\n              output: findings", "stage-order error", "own output"),
    (FLOW, "from:\n            stageOutput: {stage: translate, output: translation}", "from: «stages.translate.outputs.translation»", "earlier-spelling error", "stageOutput"),
    (FLOW, "required: false", "required: «no»", "wrong-type error", "`true` or `false`"),
    (FLOW, "capability: example.com/drafting", "capability: «drafting»", "invalid-value error", ""),
    (FLOW, "kind: Flow", "kind: «flow»", "unknown-kind error", "`Flow`"),
    (FLOW, "kind: Flow", "kind: «LifecycleHandler»", "earlier-spelling error", "lifecycle"),
    (FLOW, "name: publish-article", "name: «Publish_Article»", "invalid-value error", ""),
    (FLOW, "generation: 2", "generation: 2\n  «namespace»: x", "unknown-field error", ""),
    (FLOW, "apiVersion:", "«apiversion»:", "unknown-field error", "`apiVersion`"),
    (FLOW, "v1alpha1", "v1", "invalid-value error", "`huoban.dev/v1alpha1`"),
    (RUN, "name: publish-article", "name: «publish-articel»", "unknown-object error", "`publish-article`"),
    (RUN, "generation: 2", "generation: 2\n    kind: «Skill»", "wrong-kind error", "`Flow`"),
    (RUN, "flowRef:\n    name: publish-article\n    generation: 2", "flowRef: «publish-article»", "wrong-type error", "`name`"),
    (RUN, "adapterRef: plain-translator", "adapterRef: «desk-chat»", "missing-capability error", "translation"),
    (RUN, "adapterRef: plain-translator", "adapterRef: «house-translator»", "wrong-kind error", "`skillRef`"),
    (RUN, "adapterRef: desk-chat", "adapterRef: «desk-chats»", "unknown-object error", ""),
    (RUN, "adapterRef: desk-chat", "adapterRef: «{name: desk-chat}»", "wrong-type error", "text"),
    (RUN, "      skillRef: fact-checker", "    «skillRef»: fact-checker", "unknown-field error", "inside `checker`"),
    (RUN, "archivist:", "«keeper»:", "unknown-role error", "`archivist`"),
    (RUN, "    angle:", "    «angel»:", "unknown-input error", "`angle`"),
    (RUN, "type: content", "type: «text»", "invalid-value error", "`type: content`"),
    (RUN, "type: text\n      value: How", "type: «object»\n      value: {}\n#", "input-mismatch error", "`text`"),
    (RUN, "path: inputs/harbour-interview.md", "path: «harbour.md»", "missing-file error", ""),
    (RUN, "profileRefHash:", "«profileSpecHash»:", "earlier-spelling error", "`profileRefHash`"),
    (RUN, "bindingHash: sha256:c", "bindingHash: sha256:d", "stale-snapshot error", "`bindings`"),
    (RUN, "    - name: harbour-beat", "    - name: house-style", "stale-snapshot error", "`profileRefs`"),
    (RUN, "currentStage: fact-check", "currentStage: «check»", "unknown-stage warning", ""),
    (RUN, "- name: harbour-claims", "- name: «claims»", "unknown-object warning", ""),
    (RUN, "reason: AllRolesBound", "«reasn»: AllRolesBound", "unknown-field error", "`reason`"),
    (RUN, "eventType: stage.succeeded", "eventType: «stage.failed»", "invocation-mismatch warning", ""),
    (RUN, "      stage: fact-check", "      stage: «draft»", "invocation-mismatch warning", "match"),
    (RUN, "attempts: 1", "attempts: «0»", "invalid-value error", "`phase: Succeeded`"),
    (CMS, "generation: 3", "generation: 4", "stale-generation error", "not 3"),
    (CMS, "- publishRemote", "- «publish»", "invalid-value error", "`publishRemote`"),
    (CMS, "name: cms-publisher-review", "name: «cms-review»", "unknown-object error", ""),
    (CMS, "      type: mcpTool\n      target", "      type: mcpTool\n      optional: true\n      target", "missing-source-requirement error", ""),
    (CMS, "      freshness:\n        maxAgeSeconds: 300\n", "", "missing-field error", "`freshness`"),
    (PLAIN, "access: [read]", "access: [write]", "missing-source-requirement error", "read"),
    (PLAIN, "type: localPath", "type: localPath\n      origin: inferred", "missing-field error", "`reviewStatus`"),
    (CHECKER, "id: clippings-token", "id: «public-records»", "duplicate-id error", ""),
    (CHECKER, "capabilities:", "«capability»:", "unknown-field error", "`capabilities`"),
    ("skills/house-translator.yaml", "kind: Profile", "kind: Policy", "wrong-kind error", "Profile"),
    (TRUST, "level: trusted", "level: «untrusted»", "earlier-spelling error", "`unknown`"),
    (TRUST, "name: plain-translator}", "name: «translator»}", "unknown-object error", ""),
    (SIGN_OFF, "requestChanges", "«revise»", "earlier-spelling error", "`requestChanges`"),
    (SIGN_OFF, "stage: fact-check", "stage: «review»", "unknown-stage warning", ""),
    (SIGN_OFF, "name: harbour-feature", "name: «harbor-feature»", "unknown-object warning", ""),
    (CLAIMS, "type: file", "type: file\n    «url»: ftp://a", "superseded-form warning", ""),
    (CLAIMS, "sha256:d", "sha256:e", "hash-mismatch error", "harbour-claims.md"),
    (EVENT, '"fact-check"', '«"check"»', "unknown-stage warning", ""),
    (EVENT, '"stage.succeeded"', '"run.started"', "field-not-allowed error", "`type: run.started`"),
    (FINISHED, "skillRef: article-writer", "skillRef: gone", "stale-snapshot error", "`bindings`"),
]  # fmt: skip


def make(file, old, new):
    return newsroom().edit(file, old, new.replace("«", "").replace("»", ""))


@pytest.mark.parametrize(("file", "old", "new", "expected", "words"), MISTAKES)
def test_one_mistake_is_one_finding(file, old, new, expected, words):
    memory = make(file, old, new)
    [(name, finding)] = memory.findings()
    assert f"{finding.rule} {finding.severity}" == expected
    assert words in finding.message
    if "«" in new:
        start = newsroom().files[file].index(old) + new.index("«")
        assert (name, finding.start) == (file, start)
        assert memory.files[name][start : finding.end] == new[new.index("«") + 1 : new.index("»")]


@pytest.mark.parametrize(("file", "old", "new"), [mistake[:3] for mistake in MISTAKES])
def test_every_fix_removes_the_finding(file, old, new):
    memory = make(file, old, new)
    [(name, finding)] = memory.findings()
    text, document = memory.files[name], memory.source(name).document_at(finding.start)
    for offered in quick_fixes(memory.checker, document, Span(finding.start, finding.end)):
        fixed = make(file, old, new) if offered.fix.create else memory
        fixed.apply_offer(offered)
        after = [f for _name, f in fixed.findings()]
        assert finding.message not in [f.message for f in after], offered.fix.title
        assert not fixed.document(name).tree.damage, offered.fix.title
        fixed.write(name, text)


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        (RUN, "value: How shore power changed the night shift at the harbour.", "value: [sesame]"),
        (RUN, "type: text\n      value: How", "type: text\n      value:\n        sesame: How"),
        (RUN, "value: How", "value: sesame: How"),
        (RUN, "angle:\n      type: text\n      value: How", "angle: sesame"),
        (CHECKER, "env: NEWSROOM_CLIPPINGS_TOKEN", "env: sk-sesame"),
        (CHECKER, "url: https://records", "url: ftp://me:sesame@records"),
    ],
)
def test_no_message_repeats_a_private_value(file, old, new):
    [(_name, finding)] = make(file, old, new).findings()
    assert "sesame" not in finding.message


SLIPS = [
    (r": ", "："),
    (r": ", ":"),
    (r"^  ", "\t"),
    (r"^  ", "\u3000"),
    (r"^.*", ""),
    (r"^.*", r"\g<0>\n\g<0>"),
    (r"(\w)(\w):", r"\2\1:"),
    (r"(\w)(\w)$", r"\2\1"),
    (r": (\S+)$", r": [\1]"),
    (r": \S+$", ": 5"),
    (r": \S+$", ":"),
]


@pytest.mark.parametrize("seed", share(range(8), one_in=4))
def test_after_any_slip_every_fix_removes_its_finding_and_breaks_no_syntax(seed):
    rng, memory, tried = random.Random(seed), newsroom(), 0
    names = [name for name in memory.files if name.endswith((".yaml", ".json"))]

    def broken():
        return sum(len(document.tree.damage) for document in memory.project.documents())

    for _slip in range(150):
        name = rng.choice([*names, *[FLOW, RUN] * 5])
        clean, lines = memory.files[name], memory.files[name].split("\n")
        at = rng.randrange(len(lines))
        lines[at] = re.sub(*rng.choice(SLIPS), lines[at], count=1)
        memory.write(name, rng.choice(["\n", "\r\n"]).join(lines))
        damage, found = broken(), memory.findings()
        for file, finding in found:
            text, same = memory.files[file], [f.message for _n, f in found].count(finding.message)
            for fix in [f for f in finding.fixes() if not f.create] if finding.fixes else ():
                memory.apply(file, fix.edits)
                left = [f.message for _n, f in memory.findings()].count(finding.message)
                assert left < same and broken() <= damage, (lines[at], fix.title)
                memory.write(file, text)
                tried += 1
        memory.write(name, clean)
    assert tried > 50
