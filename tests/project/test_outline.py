"""A summary and a packed outline give the answers that the tree does, and copy no text."""

import json
import random
import re

import pytest

from huoban_lsp.project import outline, summary
from huoban_lsp.project.document import File
from huoban_lsp.project.source import from_text
from huoban_lsp.schema.catalog import kinds
from tests.cases import rounds
from tests.changing import ORIGINALS
from tests.ide.test_fuzz import mangle

TEXTS = {name: raw.decode() for name, raw in ORIGINALS.items() if name.endswith((".yaml", ".json"))}
FIELDS = outline.SOURCE_PATH, outline.PURPOSE, outline.SUBJECT_KIND, outline.EVENT_ID
OUR_WORDS = {
    *kinds(),
    *["object", "capability", "stage", "output", "input", "role", "handler", "requirement", "path"],
    *[
        "use",
        "first",
        "repeat",
        "followed",
        "given",
        "read",
        "written",
        "lent",
        "source",
        "purpose",
        "subject",
        "id",
        "mode",
    ],
    *["w", "f", "wf", "trusted", "of", "flow", "run", "remote", "lends", "kind"],
}


def answers(document):
    return (
        (document.kind, document.name, summary.entries(document)),
        (outline.is_well_formed(document), outline.is_final(document), outline.mode(document)),
        (outline.mentions(document), outline.mentioned_texts(document)),
        [(node.start, node.end, node.text, use) for node, use in outline.paths(document)],
        [outline.field(document, name) for name in FIELDS],
    )


def restyle(name, text, rng):
    """Some values get quotation marks, an escape, or a line of their own."""

    def written(match):
        value, escaped = match[1], f"\\u{ord(match[1][0]):04x}{match[1][1:]}"
        return ": " + rng.choice(
            [value, f"'{value}'", f'"{value}"', f'"{escaped}"', f"!!str {value}"]
        )

    match rng.randrange(3):
        case 0:
            return name, mangle(text, rng)
        case 1:
            return name, re.sub(r": ([a-z][\w./-]+)$", written, text, flags=re.MULTILINE)
    return "a.json", json.dumps(from_text(name, text).documents[0].root.data, indent=1)


@pytest.mark.parametrize("seed", range(2))
def test_in_any_style(seed):
    rng, kept = random.Random(seed), 0
    for _round in range(rounds(1000, quick=200)):
        name, text = restyle(*rng.choice(sorted(TEXTS.items())), rng)
        source = from_text(name, text)
        expected = list(map(answers, source.documents))
        packed = list(map(outline.pack, source.documents))
        assert list(map(answers, source.documents)) == expected
        if (line := summary.summarise(source)) is None:
            continue
        kept += 1
        assert set(re.findall(r"[^\W\d]+", " ".join([line, *packed]))) <= OUR_WORDS
        file = File(name, text, is_json=source.file.is_json)
        file.parse = lambda _file, source=source: source.file.trees
        documents = summary.from_summary(file, line).documents
        for document, each in zip(documents, packed, strict=True):
            document.outline = each
        assert list(map(answers, documents)) == expected
    assert kept > rounds(1000, quick=200) // 3
