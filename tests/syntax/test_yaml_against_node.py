"""Our reading against that of Node's `yaml`. HUOBAN_NODE_YAML names that package's folder."""

import random
import re

import pytest

from tests import yaml_samples as samples
from tests.cases import rounds
from tests.node_yaml import PACKAGE, ask_node, comparable, our_reading, trees_of
from tests.syntax.test_yaml_reading import INVALID, VALID

pytestmark = pytest.mark.skipif(not PACKAGE, reason="HUOBAN_NODE_YAML is not set")

# The rate of disagreement that is allowed can be told only from a large sample.
ROUNDS = rounds(60)
_HALF_A_CHARACTER = re.compile(r"\\ud[89ab]..(?!\\ud[c-f])|(?<!\\ud[89ab]..)\\ud[c-f]")


def readings(texts):
    """Each text, with our reading and Node's, but for those that are meant to differ."""
    for text, documents in zip(texts, ask_node("read", texts), strict=True):
        ours, theirs = comparable(our_reading(text)), comparable(documents)
        if ours == theirs or not (_HALF_A_CHARACTER.search(theirs or "") or has_odd_key(text)):
            yield text, ours, theirs


def has_odd_key(text):
    return any("key must be text" in p.message for tree in trees_of(text) for p in tree.problems)


def emitted(rng):
    values = [{"k": samples.data(rng)} for _ in range(4 * ROUNDS)]
    by_node = ask_node("write", [[value, samples.options_for_node(rng)] for value in values])
    return [*filter(None, by_node), *(samples.emit_with_ruamel(rng, value) for value in values)]


def test_our_own_cases_are_what_node_says():
    texts = [case[0] for case in VALID + INVALID]
    assert [found for found in readings(texts) if found[1] != found[2]] == []


def test_what_emitters_write_reads_the_same():
    assert [found for found in readings(emitted(random.Random(1))) if found[1] != found[2]] == []


def test_odd_and_damaged_text_is_never_misread_and_seldom_judged_otherwise():
    rng = random.Random(2)
    texts = emitted(rng) + [
        samples.by_hand(rng, depth=rng.randrange(3)) for _ in range(20 * ROUNDS)
    ]
    texts += [samples.mutate(rng, text) for text in texts]
    different = [found for found in readings(texts) if found[1] != found[2]]
    assert [found for found in different if None not in found] == []
    # Node lets some invalid text through, and drops it: what follows `? "key"`, for one.
    assert len(different) < len(texts) / 200, different
