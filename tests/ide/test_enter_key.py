"""No list that opens while a valid document is typed can take its Enter or its Tab.

The editor may go on showing an old list, so each is judged against the finished line, by a filter
that forgives more than VS Code's. vscode-extension/test/typing.test.ts has the real editor.
"""

import re
from collections import Counter
from random import Random

import pytest

from huoban_lsp.ide import enter_key
from huoban_lsp.ide.completion import complete
from huoban_lsp.ide.suggestions import Trigger
from huoban_lsp.project import names
from huoban_lsp.project.source import SUFFIXES, from_text
from huoban_lsp.schema import catalog
from huoban_lsp.schema.shape import definition
from tests.cases import rounds
from tests.harness import Memory, head, newsroom
from tests.styles import as_json, styled

ROUNDS = rounds(12, quick=1)
LINES = 25
CLOSERS = {"{": "}", "[": "]", '"': '"', "'": "'"}


def nearby(data, shape, rng):
    """Other valid data: keys in any order, and values that begin, end or extend the known ones.

    Names stay, so that they still resolve. Other tests have names that begin one another.
    """
    shape = shape.narrow(data)
    if {shape.uses, shape.defines} & {names.OBJECT, *names.FLOW_SORTS}:
        return data
    if isinstance(data, dict):
        keys = rng.sample(list(data), len(data))
        keys.sort(key=lambda key: key != "apiVersion")
        return {key: nearby(data[key], shape.child(key), rng) for key in keys}
    if isinstance(data, list):
        return [nearby(item, shape.item, rng) for item in data]
    if not isinstance(data, str) or "\n" in data or data in catalog.kinds():
        return data
    cut = rng.randint(1, max(1, len(data)))
    others = [data, data[:cut], data[-cut:], f"{data[:cut]}-2", data + "2", *shape.get("enum", ())]
    return rng.choice([other for other in others if shape.accepts(other)])


def pending_closers(text):
    """What an editor has put after the cursor, for the brackets and quotes that are open."""
    closers = ""
    for mark in re.findall(r"""[][{}"']""", re.sub(r"\\.|#.*|(?<=\w)'(?=\w)", "", text)):
        if closers.startswith(mark):
            closers = closers[1:]
        elif not closers.startswith(("'", '"')):
            closers = CLOSERS.get(mark, "") + closers
    return closers


def check_line(memory, name, above, line, below):
    """Types the line between the other two texts, and returns how many lists opened."""
    opened = 0
    for length in range(len(line) + 1):
        typed = above + line[:length]
        memory.write(name, typed + below(typed))
        source = memory.source(name)
        found = complete(memory.project, source, len(typed), Trigger.TYPING, outward=True)
        if not (found and found.items):
            continue
        assert typed.rpartition("\n")[2].strip(), f"Tab would accept from a list below {above}"
        opened += 1
        if enter_key.keeps_enter(found, Trigger.TYPING):
            continue
        so_far, whole = typed[found.span.start :], (above + line)[found.span.start :]
        for item, rest in enter_key.filters(found, False):
            assert re.fullmatch(r"\w*", rest), "VS Code does not filter at once after punctuation"
            stays = Counter(whole.lower()) <= Counter((so_far + rest).lower())
            assert not stays, f"Enter would accept {item.label} at the end of {above + line}"
    return opened


def check_text(memory, name, text, lines, rng):
    """Each line is typed as the last of the file, or into the finished file."""
    opened = 0
    for line in lines:
        rest = text[line.end() :]
        below = rng.choice([pending_closers, lambda _typed: "", lambda _typed, rest=rest: rest])
        opened += check_line(memory, name, text[: line.start()], line[0], below)
    return opened


@pytest.mark.parametrize("seed", range(ROUNDS))
@pytest.mark.parametrize("kind", catalog.kinds())
def test_documents_of_every_kind_in_every_style(kind, seed):
    rng, memory = Random(f"{kind} {seed}"), newsroom()
    sources = [memory.source(name) for name in sorted(memory.files) if name.endswith(SUFFIXES)]
    original = rng.choice([d for source in sources for d in source.documents if d.kind == kind])
    data = nearby(original.root.data, definition(kind), rng)
    name = "new.json" if seed % 3 == 2 else "new.yaml"
    text = as_json(data, rng) if name == "new.json" else styled([data], rng)
    assert from_text(name, text).documents[0].root.data == data
    lines = [line for line in re.finditer(r"[^\r\n]+", text) if len(line[0]) < 120]
    check_text(memory, name, text, rng.sample(lines, min(LINES, len(lines))), rng)


def scalars(shape, path=()):
    """The path of keys to every scalar, and its shape."""
    if shape.type == "array":
        yield from scalars(shape.item, (*path, None))
    elif shape.fields:
        for key, field in shape.fields.items():
            yield from scalars(field, (*path, key))
    elif shape.type != "object":
        yield path, shape


def test_every_value_of_every_enumeration():
    memory, seen, opened = newsroom(), set(), 0
    for kind in catalog.kinds():
        for path, shape in scalars(definition(kind).fields["spec"], ("spec",)):
            values = ["true", "false", "True"] if shape.type == "boolean" else shape.get("enum", ())
            if tuple(values) in seen:
                continue
            seen.add(tuple(values))
            steps = ["  " * depth + (f"{key}:" if key else "-") for depth, key in enumerate(path)]
            above = f"apiVersion: {catalog.API_VERSION}\nkind: {kind}\n" + "\n".join(steps)
            for value in values:
                opened += check_line(memory, "new.yaml", above, f" {value}", lambda _typed: "")
    assert opened > 500


@pytest.mark.parametrize(
    "text",
    [
        "spec:\n  inputs:\n    - description: Any of the\n        type\n        or\n        name",
        "spec:\n  inputs:\n    - description:\n        name\n      type:\n        object",
        "spec:\n  stages:\n    -\n      uses:  fact\n      inputs:\n        []\n...\n---\n# kind",
        "spec:\n  stages:\n  - uses: fact\n  - uses: f\n  - uses: fact-2\n  - uses: checker",
        "spec:\n  stages:\n  - requires:\n      capability: example.com/d\n      role: w",
        "spec: {\n  stages: [\n    {uses: fact, \n     id: uses},\n  ],\n}",
        "spec:\n  stages:\n  - uses: &a fact\n  - uses: *a\n  - uses: >-\n      fact",
    ],
)
def test_lines_that_end_where_a_list_could_open(text):
    text = f"apiVersion: {catalog.API_VERSION}\nkind: Flow\n{text}"
    lines = list(re.finditer(".+", text))
    memory = newsroom()
    memory.write("skills.yaml", skills("fact", "f", "fact-2", "checker"))
    assert check_text(memory, "new.yaml", text, lines, Random(0)) > 10


def skills(*called, capability="a.b/write"):
    spec = f"spec: {{capabilities: [{capability}], sideEffects: {{declared: []}}}}\n"
    return "---\n".join(head("Skill", name) + spec for name in called)


ALIKE = ["writer", "writer2", "writer-2", "writer-12", "ghost-writer", "write", "wirter"]
LOCAL = ["draft", "draft2", "dr", "raft", "初稿", "初稿二", "稿"]
STAGES = "".join(
    f"    - {{id: {id}, requires: {{capability: a.b/write, role: w}}}}\n" for id in LOCAL
)
FLOW = head("Flow", "f") + "spec:\n  stages:\n" + STAGES
BINDING = head("Run", "r") + "spec:\n  flowRef: {name: f}\n  bindings:\n    w:\n      skillRef:"
READER = "      inputs:\n        - from:\n            stageOutput:\n              "
OUTPUTS = "    - id: o\n      outputs: [" + ", ".join(f"{{name: {name}}}" for name in LOCAL) + "]\n"
INPUTS = "  inputs: [" + ", ".join(f"{{name: {name}}}" for name in LOCAL) + "]\n"
SECOND = FLOW.replace("name: f", "name: g")
MANY = [f"writer-{number}" for number in range(300)]


@pytest.mark.parametrize(
    ("others", "above", "valid", "below"),
    [
        (skills(*ALIKE), BINDING, ALIKE, ""),
        (
            skills(*MANY, "writ", "zwriter"),
            BINDING,
            ["writer-1", "writer-299", "writ", "zwriter"],
            "",
        ),
        # These lack the role's capability, so they are not offered.
        (
            skills("writer2") + "---\n" + skills("writer", "wr", capability="a.b/c"),
            BINDING,
            ["writer", "wr"],
            "",
        ),
        (skills("writer2"), BINDING, ["writer", "rite"], "\n---\n" + skills("writer", "rite")),
        (skills(*ALIKE), head("Trust", "t") + "spec:\n  subjectRef:\n    name:", ALIKE, ""),
        ("", SECOND + "    - id: z\n" + READER + "stage:", LOCAL, ""),
        (
            "",
            head("Flow", "g")
            + "spec:\n  stages:\n    - id: draft22\n    - id: z\n"
            + READER
            + "stage:",
            LOCAL,
            "\n" + STAGES,
        ),
        (
            "",
            SECOND + OUTPUTS + "    - id: z\n" + READER + "stage: o\n              output:",
            LOCAL,
            "",
        ),
        (
            "",
            SECOND + "    - inputs:\n        - from:\n            flowInput:",
            LOCAL,
            "\n" + INPUTS,
        ),
    ],
    ids=["alike", "many", "unlisted", "below", "reference", "stage", "later", "output", "input"],
)
def test_a_name_that_resolves_is_never_replaced(others, above, valid, below):
    memory = Memory({"flow.yaml": FLOW, "others.yaml": others})
    for name in valid:
        assert check_line(memory, "new.yaml", above, f" {name}", lambda _typed: below)


def test_a_folder_that_is_typed_out_ends_its_list():
    memory, above = newsroom(), head("Adapter", "a") + "spec:\n  source:\n    path: "

    def listed(typed):
        memory.write("new.yaml", above + typed)
        return complete(
            memory.project, memory.source("new.yaml"), len(above + typed), Trigger.TYPING
        )

    [(item, rest)] = enter_key.filters(listed("skil"), enter_is_kept=True)
    assert (item.label, rest) == ("skills/", "l")
    assert listed("skills") is None
    assert listed("skills/").items


@pytest.mark.parametrize(
    ("above", "typed", "accepted"),
    [
        (BINDING, "gho", "ghost-writer"),
        (BINDING, "writ", "write"),
        (BINDING, "writer-", None),
        (head("Run", "r") + "spec:\n  flowRef:\n    name:", "se", "second"),
        (SECOND + "    - id: z\n" + READER + "stage:", "初", "初稿"),
        (SECOND + "    - id: z\n" + READER + "stage:", "dra", None),
    ],
)
def test_enter_accepts_until_a_name_that_resolves_has_been_typed(above, typed, accepted):
    text = f"{above} {typed}"
    flows = FLOW + "---\n" + FLOW.replace("name: f", "name: second")
    memory = Memory({"flows.yaml": flows, "skills.yaml": skills(*ALIKE), "new.yaml": text})
    found = complete(memory.project, memory.source("new.yaml"), len(text), Trigger.TYPING)
    is_kept = enter_key.keeps_enter(found, Trigger.TYPING)
    first, _rest = enter_key.filters(found, is_kept)[0]
    assert (None if is_kept else first.label) == accepted
