"""Each rule's documented example is run, and so is every fix that it offers."""

import pytest

from huoban_lsp.ide.actions import quick_fixes
from huoban_lsp.rules.declaration import RULES
from huoban_lsp.text import Span
from tests.harness import BORROWED, newsroom

# What an example cannot help causing as well.
SIDE_EFFECTS = {
    "duplicate-object": ["duplicate-object", "unknown-object"],
    "uses-in-execute": ["stale-snapshot", "unknown-role"],
    "ambiguous-uses": ["uses-in-execute"],
    "unused-input": ["stale-snapshot"],
    "unprovided-capability": ["missing-capability", "stale-snapshot"],
    "stale-preflight": ["not-a-report"],
    "rounded-number": ["stale-snapshot"],
    "superseded-form": ["stale-snapshot"],
    "missing-snapshot": ["unbound-input", "unbound-role", "unbound-role"],
}


def broken(rule):
    example = RULES[rule].example
    memory = newsroom().edit(example.file, example.good, example.bad)
    for number, text in enumerate(example.borrowed):
        memory.write(f"library/{number}.yaml", text, BORROWED)
    return memory


def test_the_good_examples_give_no_finding():
    assert newsroom().rules() == []


@pytest.mark.parametrize("rule", RULES)
def test_the_bad_example_gives_that_rule(rule):
    memory = broken(rule)
    assert memory.rules() == sorted([rule, *SIDE_EFFECTS.get(rule, [])])
    assert {f.severity for _name, f in memory.findings() if f.rule == rule} == {
        "error" if rule == "unknown-role" else RULES[rule].severity
    }


@pytest.mark.parametrize("rule", RULES)
def test_every_fix_removes_its_finding(rule):
    memory = broken(rule)
    before = memory.rules().count(rule)
    name, finding = next(pair for pair in memory.findings() if pair[1].rule == rule)
    document = memory.source(name).document_at(finding.start)
    for offered in quick_fixes(memory.checker, document, Span(finding.start, finding.end)):
        if offered.finding.rule == rule:
            fixed = broken(rule)
            fixed.apply_offer(offered)
            assert fixed.rules().count(rule) < before, offered.fix.title
            assert "syntax-error" not in fixed.rules(), offered.fix.title
