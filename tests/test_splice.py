"""Reusing nodes across edits gives exactly what a fresh parse gives."""

import random

import pytest

from huoban_lsp.model.source import from_text
from tests.harness import FLOW, newsroom_files
from tests.test_fuzz import ROUNDS, mangle

FILES = newsroom_files()


def dump(node):
    key = node.key and dump(node.key)
    return node.start, node.end, node.style, repr(node.data), key, [*map(dump, node.children)]


def state(source):
    trees = [document.tree for document in source.documents]
    return [(dump(t.root), t.size, t.problems, t.damage, t.is_misaligned) for t in trees]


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
