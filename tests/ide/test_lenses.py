"""The titles of code lenses."""

from huoban_lsp.ide import annotations
from tests.harness import Memory, head

ADAPTER = """spec:
  source: {type: skillMd, path: SKILL.md}
  capabilities: [local/tidy]
  sideEffects: {declared: []}
"""
TRUST = "spec: {subjectRef: {kind: Adapter, name: tidy}, source: {type: local}, level: unknown}\n"


def test_a_trust_is_no_use_of_its_subject():
    files = {"a.yaml": head("Adapter", "tidy") + ADAPTER, "t.yaml": head("Trust", "of") + TRUST}
    memory = Memory(files)
    assert memory.project.trusts_of(memory.document("a.yaml"))
    assert annotations.lens(memory.checker, memory.document("a.yaml")).title == "0 uses"
    memory.write("f.yaml", head("Flow", "chores") + "spec: {stages: [{id: one, uses: tidy}]}\n")
    assert annotations.lens(memory.checker, memory.document("a.yaml")).title == "1 use"
