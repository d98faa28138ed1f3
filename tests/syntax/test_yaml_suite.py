"""yaml-test-suite. HUOBAN_YAML_TEST_SUITE names a checkout of its `data` branch."""

import json
import os
import re
from pathlib import Path

import pytest

from tests.node_yaml import comparable, our_reading

SUITE = os.environ.get("HUOBAN_YAML_TEST_SUITE")

pytestmark = pytest.mark.skipif(not SUITE, reason="HUOBAN_YAML_TEST_SUITE is not set")

# A key written twice, which Node rejects too, and keys that are collections too odd to name.
REJECTED = {"2JQS", "4FJ6", "6BFJ", "M2N8/01", "X38W"}
# The `%YAML` directive written twice, which Node accepts too.
ACCEPTED = {"SF5V"}
_ABOUT_DOCUMENTS = re.compile(r"^(?:%|---|\.\.\.)", re.MULTILINE)


def cases():
    root = Path(SUITE)
    # The folders `name` and `tags` hold links to the same cases.
    found = [path.parent for path in root.glob("[0-9A-Z]*/**/in.yaml")]
    assert len(found) > 350
    for case in found:
        yield case.relative_to(root).as_posix(), (case / "in.yaml").read_bytes().decode(), case


def expected(case):
    """The documents, for a case that has a form in JSON."""
    text, documents = (case / "in.json").read_text(encoding="utf-8").strip(), []
    while text:
        document, end = json.JSONDecoder().raw_decode(text)
        documents.append(document)
        text = text[end:].lstrip()
    return documents


def verdicts(*, is_value):
    """The valid cases that we reject, the invalid ones that we accept, and those misread."""
    rejected, accepted, misread = set(), set(), set()
    for name, text, case in cases():
        body = text.removeprefix("---\n") if is_value else text
        if is_value and _ABOUT_DOCUMENTS.search(body):
            continue
        ours = read_as_a_value(body) if is_value else our_reading(body)
        if (case / "error").exists():
            if ours is not None:
                accepted.add(name)
        elif ours is None:
            rejected.add(name)
        elif (case / "in.json").exists() and comparable(ours) != comparable(expected(case)):
            misread.add(name)
    return rejected, accepted, misread


def read_as_a_value(text):
    lines = (line if line == "\n" else "  " + line for line in text.splitlines(keepends=True))
    documents = our_reading("a:\n" + "".join(lines))
    return documents and [documents[0]["a"]]


def test_whole_documents():
    assert verdicts(is_value=False) == (REJECTED, ACCEPTED, set())


def test_as_values():
    assert verdicts(is_value=True) == (REJECTED, set(), set())
