"""Reusing nodes across edits gives exactly what a fresh parse gives."""

import random

import pytest
from ruamel.yaml.error import MarkedYAMLError

from huoban_lsp.project.source import from_text
from huoban_lsp.syntax.c_parser_limits import Doubt
from huoban_lsp.syntax.compose import compose
from huoban_lsp.syntax.dialect import Dialect
from huoban_lsp.syntax.parse import parse
from huoban_lsp.syntax.repairs import repair_of
from huoban_lsp.syntax.tree import MAX_NODES, Tree, Unreadable
from huoban_lsp.text import Span
from tests import yaml_samples as samples
from tests.cases import rounds
from tests.harness import FLOW, newsroom_files
from tests.ide.test_fuzz import mangle

ROUNDS = rounds(60, quick=12)
FILES = newsroom_files()


def dump(node):
    key = node.key and dump(node.key)
    return node.start, node.end, node.style, repr(node.data), key, [*map(dump, node.children)]


def state(source):
    return [state_of_tree(document.tree) for document in source.documents]


def state_of_tree(tree):
    problems = [(*problem[:4], repair_of(problem)) for problem in tree.problems]
    return dump(tree.root), tree.size, problems, tree.damage, tree.is_misaligned


def test_an_edit_in_one_stage_reuses_the_others():
    old = from_text(FLOW, FILES[FLOW])
    last = old.documents[0].spec["stages"].items[-1]
    new = from_text(
        FLOW, FILES[FLOW].replace("role: writer", "role: writer\n        ro"), previous=old
    )
    assert new.documents[0].spec["stages"].items[-1] is last


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_any_edits(seed):
    rng = random.Random(seed)
    names = [FLOW, FLOW, "flows/news-brief.yaml", "profiles/house-style.yaml", "trust/reviews.yaml"]
    clean = "---\n".join(FILES[name] for name in rng.sample(names, rng.randint(1, 2)))
    text = clean = clean.replace("\n", rng.choice(["\n", "\r\n"]))
    source = None
    for _edit in range(25):
        text = clean if rng.random() < 0.4 else mangle(text, rng)
        source = from_text(FLOW, text, previous=source)
        assert state(source) == state(from_text(FLOW, text))


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_edits_among_unusual_forms(seed):
    rng = random.Random(seed)
    items = []
    while len(items) < 6:
        item = "  -" + samples.by_hand(rng, indent=4, depth=1)[3:]
        if parse(item, Span(0, len(item)), is_json=False).parsed_text:
            items.append(item)
    text = clean = "a:\n" + "".join(items) + "b: 1\n"
    tree = None
    for _edit in range(25):
        text = clean if rng.random() < 0.5 else samples.mutate(rng, text)
        tree = parse(text, Span(0, len(text)), is_json=False, previous=tree)
        assert state_of_tree(tree) == state_of_tree(parse(text, Span(0, len(text)), is_json=False))


def test_both_parsers_give_the_same_nodes():
    """Splicing mixes the nodes of the two."""
    rng, compared = random.Random(0), 0
    for _round in range(30 * ROUNDS):
        text = samples.mutate(rng, samples.by_hand(rng, depth=rng.randrange(3)))
        fast, exact, dialect = Tree(text, 0, len(text)), Tree(text, 0, len(text)), Dialect(text)
        try:
            compose(fast, dialect, MAX_NODES)
        except (MarkedYAMLError, Doubt, Unreadable):
            continue
        dialect.become_exact()
        compose(exact, dialect, MAX_NODES)
        assert state_of_tree(fast) == state_of_tree(exact), text
        compared += 1
    assert compared > ROUNDS
