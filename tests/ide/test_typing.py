"""Every prefix of every line of the examples, as if it were being typed."""

import pytest

from huoban_lsp.ide import snippets
from huoban_lsp.ide.completion import complete
from huoban_lsp.project.source import SUFFIXES, from_text
from huoban_lsp.text import Edit, apply_edits
from tests.cases import share
from tests.harness import newsroom, newsroom_files

NAMES = [name for name in newsroom_files() if name.endswith(SUFFIXES)]


def half_typed(text):
    """Each text with one line cut short, and the cursor. Past 50 columns lies only prose or hex."""
    start = 0
    for line in text.split("\n"):
        indent = len(line) - len(line.lstrip())
        if not line.lstrip().startswith(("#", "---")):
            for length in range(indent + 1, min(len(line), indent + 50)):
                yield text[: start + length] + text[start + len(line) :], start + length
        start += len(line) + 1


def route(document, offset):
    return [node.key.text if node.key else None for node in document.tree.trail(offset)[1:]]


@pytest.mark.parametrize("name", NAMES)
def test_a_half_typed_line_costs_one_finding_and_completes_in_place(name):
    memory = newsroom()
    whole = memory.source(name)
    for text, cursor in share(half_typed(memory.files[name]), one_in=10, seed=name):
        typed = text[:cursor].rpartition("\n")[2]
        memory.write(name, text)
        source = memory.source(name)
        if not all(document.is_well_formed for document in source.documents):
            assert len(memory.findings()) == 1, typed
        found = complete(memory.project, source, cursor)
        for item in found.items if found else ():
            inserted = snippets.as_plain(item.text)
            edits = [Edit(*found.span, inserted), *filter(None, [found.extra])]
            after = from_text(name, apply_edits(text, edits))
            at = found.span.start + len(inserted) - len(inserted.lstrip(" -,")) + bool(found.extra)
            document = after.document_at(at)
            assert document.tree.problems == [], (typed, inserted)
            if item.category in ("skeleton", "item", "empty"):
                continue
            node, original = document.tree.trail(at)[-1], whole.document_at(cursor)
            # It is in the same collection as the word that the finished line has there.
            word = original.file.text[found.span.start :].lstrip(" ,")
            expected = route(original, len(original.file.text) - len(word))
            if item.category == "key" or node.label.start == at != node.start:
                assert node.label.text == item.label, (typed, inserted)
                assert route(document, at)[:-1] in (expected[:-1], expected), typed
            else:
                assert str(node.data).lower() == item.label.lower(), (typed, inserted)
                assert route(document, at) == expected, typed
