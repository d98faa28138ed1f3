"""Mangled files: no exception, and no range outside the text, from any feature at any position."""

import contextlib
import random
import re

import pytest

from huoban_lsp.edits import new_run
from huoban_lsp.edits.autofix import Autofix
from huoban_lsp.edits.rename import rename
from huoban_lsp.findings import Refusal
from huoban_lsp.graph import build, mermaid, svg
from huoban_lsp.ide import actions, annotations, navigation, symbols
from huoban_lsp.ide.completion import complete
from huoban_lsp.ide.hover import hover
from huoban_lsp.ide.preflight_page import page
from huoban_lsp.preflight.walk import preflight
from huoban_lsp.project.source import SUFFIXES
from huoban_lsp.text import Span
from tests.cases import rounds
from tests.harness import FLOW, RUN, Memory, newsroom

ROUNDS = rounds(60, quick=12)
SCRAPS = [
    *"{}[]:,-#&*!|>'\"%@`?\\\t\r\n ：\u3000\u2028\ufeff\0😀",
    *(
        "\n---\n",
        "\n...\n",
        ": ",
        "- ",
        "&a ",
        "*a",
        "<<: *a",
        "!!str ",
        "{{ x }}",
        "null",
        "1e999",
    ),
    *("[]", "{}", "[a]", "{a: b}", "|\n", '"\\ud800"', "? ", " # huoban-lsp: ignore[wrong-type]"),
]


def mangle(text, rng):
    at, lines = rng.randrange(len(text) + 1), text.split("\n")
    line = rng.randrange(len(lines))
    match rng.randrange(6):
        case 0:
            return text[:at] + rng.choice(SCRAPS) + text[at:]
        case 1:
            return text[:at] + text[at + rng.randint(1, 30) :]
        case 2:
            lines.insert(line, rng.choice(lines))
        case 3:
            lines[line] = " " * rng.randrange(10) + lines[line].lstrip()
        case _:
            lines[line] = re.sub(r"(: |- ).*", r"\1", lines[line]) + rng.choice(SCRAPS)
    return "\n".join(lines)


def spans_of_whole_files(memory, names):
    """Of each feature that takes no position: the file, and a span in it."""
    project, checker = memory.project, memory.checker
    for name, finding in memory.findings():
        file = memory.source(name).file
        yield file, Span(finding.start, finding.end)
        yield from ((project.sources[r.path].file, r[1:3]) for r in finding.related)
        document = memory.source(name).document_at(finding.start) or memory.document(name)
        for offered in actions.quick_fixes(checker, document, Span(finding.start, finding.end)):
            yield from ((file, edit[:2]) for edit in offered.fix.edits)
    symbols.search([project], "a")
    for source in map(memory.source, names):
        yield from ((source.file, edit[:2]) for edit in Autofix(checker, source).change.edits)
        for document in source.documents:
            annotations.lens(checker, document)
            list(navigation.links(project, document))
            yield from (
                (source.file, (at, at)) for at, _ in annotations.role_hints(project, document)
            )
            entry = symbols.outline(document)
            for part in [entry, *entry.children] if entry else ():
                assert part.span.start <= part.focus.start <= part.focus.end <= part.span.end
                yield source.file, part.span
            if document.kind == "Run":
                page(preflight(checker, document), str)
                actions.relock(project, [document])
            if document.kind == "Flow":
                new_run.create_run(project, document, in_new_file=True)
            if document.kind in ("Flow", "Run"):
                with contextlib.suppress(Refusal):
                    picture = build.build(checker, document)[0]
                    assert svg.render(picture) and mermaid.render(picture)


def spans_at(memory, source, offset):
    project, file = memory.project, source.file
    if found := complete(project, source, offset):
        assert found.span.start <= offset <= found.span.end
        assert not {"\r", "\n"} & set(file.text[slice(*found.span)])
        yield file, found.span
    if document := source.document_at(offset):
        if shown := hover(project, document, offset):
            yield file, (shown[1].start, shown[1].end)
        places = navigation.definitions(project, document, offset)
        places += navigation.references(project, document, offset, with_definitions=True)
        yield from ((d.file, (node.start, node.end)) for d, node in places)
        navigation.highlights(project, source, offset)
        with contextlib.suppress(Refusal):
            changes = rename(project, document, offset, "other") if offset % 7 == 0 else []
            yield from ((change.file, edit[:2]) for change in changes for edit in change.edits)


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_mangled_files(seed):
    rng, memory = random.Random(seed), newsroom()
    names = [name for name in memory.files if name.endswith(SUFFIXES)]
    memory.findings()
    name = rng.choice([*names, *[FLOW, RUN] * 4])
    for _change in range(rng.randint(1, 5)):
        memory.write(name, mangle(memory.files[name], rng))
        spans = list(spans_of_whole_files(memory, {name, FLOW, RUN}))
        assert all(0 <= start <= end <= len(file.text) for file, (start, end) in spans)
    source = memory.source(name)
    spans = [s for at in range(len(source.file.text) + 1) for s in spans_at(memory, source, at)]
    assert all(0 <= start <= end <= len(file.text) for file, (start, end) in spans)

    def plain(findings):
        return [(name, *finding[:6]) for name, finding in findings]

    assert plain(memory.findings()) == plain(Memory(memory.files).findings())
