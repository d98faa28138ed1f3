"""YAML 1.2 and JSON into nodes, and recovery from what is neither."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from huoban_lsp.syntax.edit import Writer
from huoban_lsp.syntax.parse import parse, split
from huoban_lsp.text import Lines, Span
from tests.harness import check

json_values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**52), 2**52)
    | st.text(max_size=8)
    | st.text("a :#?-'\"<.1\u3000", max_size=4),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3)
    ),
    max_leaves=12,
)


def tree_of(text, is_json=False):
    return parse(text, Span(0, len(text)), is_json=is_json)


@pytest.mark.parametrize(
    ("text", "data"),
    [
        ("on: no", {"on": "no"}),
        (
            "[2026-07-22T09:00:00Z, 1_000, 0o17, 0x1f, 010, 1e3, ~]",
            ["2026-07-22T09:00:00Z", "1_000", 15, 31, 10, 1000, None],
        ),
        (
            "{url: http://a:80/b?c=d#e, hash: sha256:00}",
            {"url": "http://a:80/b?c=d#e", "hash": "sha256:00"},
        ),
        ("{a: why ? so, b: ::1}", {"a": "why ? so", "b": "::1"}),
        ("[&a.b 1, *a.b, &审 2, *审]", [1, 1, 2, 2]),
        ('a: "\\ud83d\\ude00"', {"a": "😀"}),
        ("a: x\u2028y\x85z\nb: 1", {"a": "x\u2028y\x85z", "b": 1}),
        ("a:\t1\n\t\n\t# note\nb:\n  -\tc", {"a": 1, "b": ["c"]}),
        ("a: |\n  \tx\n  \u3000\u3000b: c\n", {"a": "\tx\n\u3000\u3000b: c\n"}),
        ("%YAML 1.2\n---\na: !!str 1\nb: !!int '2'", {"a": "1", "b": 2}),
        ("1: a\ntrue: b", {"1": "a", "true": "b"}),
        ("- 注意：不要删除", ["注意：不要删除"]),
    ],
)
def test_valid_yaml_1_2(text, data):
    tree = tree_of(text)
    assert (tree.problems, tree.root.data) == ([], data)


@pytest.mark.parametrize("style", "|>")
@pytest.mark.parametrize(
    ("block", "value"),
    [
        ("\n  x", "x\n"),
        ("-\n  x", "x"),
        ("+\n  x", "x\n"),
        ("2- # a+b\n   x", " x"),
        (" # a-b\n  x\n   ", "x\n \n"),
        ("\n  x\n  ", "x\n"),
        ("+\n  ", "\n"),
        ("", ""),
    ],
)
def test_a_block_scalar_needs_no_last_line_break(style, block, value):
    for ending in ("", "\n"):
        assert tree_of(f"a: &b {style}{block}{ending}").root.data == {"a": value}


@given(json_values, st.booleans(), st.sampled_from([None, 2, "\t"]))
def test_json_reads_as_the_standard_library_does(data, escaped, indent):
    tree = tree_of(json.dumps(data, ensure_ascii=escaped, indent=indent), is_json=True)
    assert (tree.problems, tree.root.data) == ([], data)


@given(json_values, st.booleans())
def test_what_is_written_reads_back(data, is_json):
    writer = Writer("", is_json=is_json)
    for text in (writer.document({"a": data}), writer.inline({"a": data})):
        tree = tree_of(text, is_json)
        assert (tree.problems, tree.root.data) == ([], {"a": data})


def test_documents_are_split_at_markers_only():
    text = "# c\n---\na: --- b\n---\nb: |\n  ---\n...\nc: 1\n---\n"
    roots = [parse(text, span, is_json=False).root.data for span in split(text, is_json=False)]
    assert roots == [{"a": "--- b"}, {"b": "---\n"}, {"c": 1}, None]


@given(st.text("a中😀\r\n\x0c\u2028", max_size=12), st.sampled_from(["utf-8", "utf-16", "utf-32"]))
def test_positions_and_offsets_agree(text, encoding):
    lines = Lines(text)
    assert len(lines.starts) == text.replace("\r\n", "\n").replace("\r", "\n").count("\n") + 1
    for offset in range(len(text) + 1):
        if text[max(0, offset - 1) : offset + 1] != "\r\n":
            assert lines.offset(*lines.position(offset, encoding), encoding) == offset


def test_each_bad_line_names_its_cause_and_the_rest_is_checked():
    check(
        r"""
        @Flow f
        spec:
          inputs:
            - name: a
              type: text
              required：true
        #             ^ full-width-punctuation
            - name: b
              type:text
        #         ^ syntax-error: space must follow
              required: true
              description: note: this
        #                  ^^^^^^^^^^ syntax-error: Quote the value
            - name: c
              type: text
              description: "C:\users"
        #                  ^^^^^^^^^^ syntax-error: backslash
          stages:
            - id: one
              requires: {capability: a/b, role: r
        #               ^^^^^^^^^^^^^^^^^^^^^^^^^ syntax-error: closing bracket
            - id: "two
        #         ^^^^ syntax-error: never closed
              outp
        #     ^^^^ syntax-error: needs a colon
          lifecycle:
            - id: h
              delivery: bestEffort
              requires: {capability: a/b, role: r}
              timeoutSeconds: 1
              retry: {maxAttempts: 1}
              on: "stage.finished"
        #         ^^^^^^^^^^^^^^^^ unknown-event
    """,
        {"unprovided-capability": "off"},
    )


def test_prose_above_a_bad_line_is_not_blamed():
    check("""
        @Profile p
        spec:
          layers:
            - name: a
              content: |
                "An open quote, and
                no colon
            - name：b
        #         ^ full-width-punctuation
              data:
                c: d
        ---
        @Run r
        spec:
          flowRef：{name: f}
        #        ^ full-width-punctuation
          bindings:
            writer：{skillRef: s}
        #         ^ full-width-punctuation
    """)


def test_a_broken_or_foreign_document_hides_no_other():
    check("""
        apiVersion: v1
        kind: ConfigMap
        data: {about: huoban.dev/v1alpha1, broken: [
        ---
        @Policy a
        spec:
          rules
        # ^^^^^ wrong-type
        ---
        ---
        @Policy b
        spec: {rules: []}
        #             ^^ invalid-value
        #- foreign.yaml
        items:
          - apiVersion: huoban.dev/v1alpha1
            kind: "
        #- package.json
        {"config": {"apiVersion": "huoban.dev/v1alpha1"},}
    """)


@pytest.mark.parametrize("is_json", [False, True])
@pytest.mark.parametrize(
    ("text", "cause"),
    [("```\n{}\n```", "code fence"), ("<<<<<<< a\n{}\n=======\n{}\n>>>>>>> b", "merge conflict")],
)
def test_marks_left_by_other_tools_are_named_once(text, cause, is_json):
    [problem] = tree_of("\n" + text + "\na: b", is_json).problems
    assert cause in problem.message


@pytest.mark.parametrize("before", ["", "a: &a.b 1\n", "bad\nc: 1\n"])
def test_a_control_character_is_text_and_is_named_where_text_cannot_stand(before):
    assert tree_of(before + "b: \x1b[0m").root["b"].data == "\x1b[0m"
    problem = tree_of(before + "b: 'x'\x1b[0m").problems[-1]
    assert (problem.start, "U+001B" in problem.message) == (len(before) + 6, True)


def test_json_is_held_to_json():
    check("""
        #- a.json
        {"apiVersion": "huoban.dev/v1alpha1", "kind": "Policy", "metadata": {"name": "a"},
         "spec": {"rules": [{"effect": "Deny", "when": {"trustLevels": ["unknown",]}}]}}
        #                              ^^^^^^ invalid-value
        #                                                                        ^ syntax-error
    """)


def test_an_anchor_is_reported_once_and_merges_apply():
    memory = check("""
        @Policy p
        spec:
          rules:
            - &rule {effect: forbid, when: {sideEffects: [readFile]}}
        #                    ^^^^^^ invalid-value
            - *rule
            - &more
              <<: *rule
        #     ^^ merge-key warning
              effect: allow
            - {<<: *more}
        #      ^^ merge-key
    """)
    assert len(memory.findings()[0][1].related) == 2


def test_a_template_gets_one_notice_and_braces_in_text_get_none():
    check("""
        #- template.yaml
        {{- if .Values.enabled }}
        #- run.yaml
        apiVersion: huoban.dev/v1alpha1
        kind: Run
        metadata:
          name: run-{{ .Release.Name }}
        #           ^^^^^^^^^^^^^^^^^^^ template-file
        spec:
          flowRef: {name: nowhere}
        {{- end }}
        #- profile.yaml
        @Profile p
        spec:
          layers:
            - {name: a, content: "Hello {{ name }}"}
            - name: Hello {{ name }}
              content: |
                {% if x %} {{ y }}
    """)
