"""YAML reads as it does in Node. Each expected value here is what its `yaml` package gives."""

import time

import pytest

from huoban_lsp.syntax.repairs import repair_of
from huoban_lsp.text import apply_edits
from tests.harness import check
from tests.node_yaml import comparable, our_reading
from tests.syntax.test_syntax import tree_of

VALID = [
    ("a: {shore\n  power: mains}", {"shore power": "mains"}),
    ('a: {"k"\n  : v, k2\n  : w}', {"k": "v", "k2": "w"}),
    ("a: {rye:, wheat: 1, oat:}", {"rye": None, "wheat": 1, "oat": None}),
    ("a: [?help, :x, -y, ? k : v, k: v, : e]", ["?help", ":x", "-y", *[{"k": "v"}] * 2, {"": "e"}]),
    ("a: {\n  b:\n  {c:}}", {"b": {"c": None}}),
    ("a: [&tin:1 rye, *tin:1]", ["rye", "rye"]),
    ("a: [\n  1,\n# 2,\n  3\n]", [1, 3]),
    ("a: {007: a, 1.0: b, 0x10: c, True: d}", {"7": "a", "1": "b", "16": "c", "true": "d"}),
    (
        "a: {~: a, 1e21: b, 1.5e-7: c, .inf: d}",
        {"": "a", "1e+21": "b", "1.5e-7": "c", "Infinity": "d"},
    ),
    ("a: {1: a, '1': b, &k 02: *k}", {"1": "b", "2": 2}),
    ("a: {[b, 1]: c, {d: e}: f}", {"[ b, 1 ]": "c", "{ d: e }": "f"}),
    ("a: {<<: 1}", {"<<": 1}),
    ("a: [!!str 1, !!int '2', ! 3, !!null , !<tag:yaml.org,2002:str> 4]", ["1", 2, "3", None, "4"]),
    ("%TAG !e! tag:yaml.org,2002:\n---\na: !e!str 1", "1"),
    ("%YAML 1.1\n---\na: [on, 010, 1:30, 1_0, 0o7, 'no']", [True, 8, 90, 10, "0o7", "no"]),
    ("%YAML 1.1\n---\na: 2001-02-03 04:05:06.7 -5", "2001-02-03T09:05:06.700Z"),
    ('a: "x\\\n\n  y"', "x y"),
    ("a: |2\n     \n", ""),
    ("a: >\n  x\n  y\n\n   z\n  \t\n  w\n", "x y\n\n z\n\t\nw\n"),
    ("a: |\r\n  \tx\r\n  y", "\tx\ny\n"),
    ("a:\n \tx\n\t\n\t# note\n", "x"),
    ("a: x\ry\n", "x\ry"),
    ('a: "\\U00100000\x85"', "\U00100000\x85"),
]
INVALID = [
    ('a: "x"# note', "space must come before", 'a: "x" # note'),
    ("a: [x,# note\n  y]", "space must come before", "a: [x, # note\n  y]"),
    ("a: |# note\n  x", "space must come before", "a: | # note\n  x"),
    ('a: "x\ny\nz"', "continues a value", 'a: "x\n  y\n  z"'),
    ("- a: [\n  x\n  ]", "continues a value", "- a: [\n    x\n  ]"),
    ("a: [{\n  x: 1\n}]", "continues a value", "a: [{\n  x: 1\n  }]"),
    ("a: [\n\tx]", "continues a value", "a: [\n  x]"),
    ("a: |\n    \n  x", "blank line", "a: |\n\n  x"),
    ("a:\n\t\nb: 1", "blank line", "a:\n\nb: 1"),
    ("a: ![b](c)", "must be quoted", 'a: "![b](c)"'),
    ("a: & more", "must be quoted", 'a: "& more"'),
    ('- a: "x\n- a: 9"', "never closed", None),
    ('a: "it\\\'s"', "backslash", None),
    ("a: [-]", "comma or a closing bracket", None),
    ("a: &k x\nb:\n  *k: 1", "part of the alias", None),
    ("a: 1\n... b: 2", "Three dots", None),
    ("a: 1\rb: 2\n", "CR alone", None),
    ("7: a\n007: b", "already in this mapping", None),
]


@pytest.mark.parametrize(("text", "value"), VALID)
def test_valid(text, value):
    assert comparable(our_reading(text)) == comparable([{"a": value}])


@pytest.mark.parametrize(("text", "cause", "fixed"), INVALID)
def test_invalid(text, cause, fixed):
    [problem] = tree_of(text).problems
    assert cause in problem.message
    assert (apply_edits(text, repair_of(problem)) if repair_of(problem) else None) == fixed
    assert not (fixed and tree_of(fixed).problems)


@pytest.mark.parametrize(
    ("value", "meant"),
    [
        ("!secret use rye", "!secret use rye"),
        ("!secret", "!secret"),
        ("&b !secret use\n  rye\x85 # note", "!secret use rye\x85"),
        ("!secret 'rye'", None),
        ("!secret\n  b: 1", None),
        ("!!binary c2VjcmV0", None),
        ("!!int secret", None),
    ],
)
def test_an_unknown_tag_is_not_named_and_text_can_be_quoted(value, meant):
    text = f"a: {value}\n"
    [problem] = tree_of(text).problems
    assert (problem.rule, "secret" in problem.message) == ("unknown-tag", False)
    if meant:
        fixed = tree_of(apply_edits(text, repair_of(problem)))
        assert (fixed.problems, fixed.root.data) == ([], {"a": meant})
    else:
        assert not repair_of(problem)


def test_mistakes_are_found_beside_what_only_yaml_1_2_allows():
    check("""
        @Profile p
        spec:
          layers:
            - name: a
              data: {shore
                power: mains}
            - name：b
        #         ^ full-width-punctuation
              content: x
            - name: c
              content: !important use rye
        #              ^^^^^^^^^^ unknown-tag warning
            - name: d
              content: note: this
        #              ^^^^^^^^^^ syntax-error: Quote the value
    """)


@pytest.mark.parametrize(
    ("start", "piece", "end"),
    [
        ("a: ", "{", ""),
        ("a: &a.b 1\nb:\n", "- c: d\n", ""),
        ("a: !!str 'x", " ", "y\n z'"),
        ("a: [?x, ", "[a]: 1, ", "]"),
        ("a:\n", "- [a,\nb]\n", ""),
        ("a: &a.b |\n", "\n", " x"),
        ("a: 1\n", "\t\n", "b: 1"),
    ],
)
def test_ten_times_the_text_is_not_a_hundred_times_the_work(start, piece, end):
    def seconds(count):
        began = time.process_time()
        tree_of(start + piece * count + end)
        return time.process_time() - began

    assert seconds(10_000) < 30 * seconds(1000) + 0.2
