"""Scraps at the edges of documents: every finding lies in its text, and nothing raises."""

import random

from huoban_lsp.project.source import from_text
from tests.cases import rounds
from tests.harness import ROOT, Memory, head
from tests.ide.test_fuzz import SCRAPS

ROUNDS = 20 * rounds(30)
SKILL = head("Skill", "a") + "spec:\n  capabilities: [a.b/c]\n  sideEffects: {declared: []}\n"
JSON = '{"apiVersion": "huoban.dev/v1alpha1", "kind": "Skill", "metadata": {"name": "a"}}'
FILES = [("a.yaml", SKILL), ("a.yaml", f"{SKILL}---\n{SKILL}"), ("a.yaml", JSON), ("a.json", JSON)]
PIECES = [*SCRAPS, "a", "\n", "\n", ": ", ":\n", "?\n", "-\n", "\r\n", "\ud800", "\udc00"]


def findings_of_buffer(name, text):
    memory, path = Memory({}), f"{ROOT}/{name}"
    memory.project.put(path, from_text(path, text))
    found = memory.checker.findings(path)
    assert not memory.checker.crashed, text
    return found


def test_every_finding_lies_in_its_text():
    rng = random.Random(0)
    for _round in range(ROUNDS):
        name, text = rng.choice(FILES)
        edges = [0, 0, len(text), text.rfind("apiVersion"), rng.randrange(len(text))]
        for at in sorted(rng.sample(edges, rng.randint(1, 2)), reverse=True):
            text = text[:at] + "".join(rng.choices(PIECES, k=rng.randint(1, 3))) + text[at:]
        text = text[: rng.randrange(30, len(text))] if rng.random() < 0.1 else text
        for finding in findings_of_buffer(name, text):
            edits = [edit for fix in (finding.fixes or list)() for edit in fix.edits]
            for place in (finding, *finding.related, *edits):
                assert 0 <= place.start <= place.end <= len(text), (text, finding)


def test_an_empty_key_is_marked_at_its_colon():
    for before in ("", "\ufeff", "# a\n", "---\n"):
        for entry in (": \n", ": x\n", ":\n  a: b\n"):
            [finding] = findings_of_buffer("a.yaml", before + entry + SKILL)
            assert (finding.start, finding.end) == (len(before), len(before) + 1)


def test_half_a_surrogate_pair_in_a_buffer_reads_as_it_will_be_saved():
    for old in ("a.b/c", "capabilities", "name: a"):
        half, saved = (SKILL.replace(old, old + character) for character in "\ud83d\ufffd")
        found = [[f[:4] for f in findings_of_buffer("a.yaml", text)] for text in (half, saved)]
        assert found[0] == found[1] != []
