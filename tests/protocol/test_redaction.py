"""No inline value and no secret part of a URL reaches a message or a report, however broken."""

import json
import random
import re

import pytest

from huoban_lsp.cli.formats import Report, render
from huoban_lsp.ide.preflight_page import page
from huoban_lsp.preflight.walk import preflight
from tests.cases import rounds
from tests.harness import Memory, head
from tests.readers import ruamel
from tests.styles import styled

ROUNDS = rounds(30, quick=8)
MARKER = "Zq47x"
URLS = [
    f"https://{MARKER}:{MARKER}@example.com/mcp?token={MARKER}&b={MARKER},{MARKER}#{MARKER}",
    f"https://bob:a/{MARKER},{MARKER}@example.com/mcp",
    f"https://example.com/mcp/token={MARKER}",
    f"https://example.com/services/{MARKER}/{MARKER}",
]
FLOW = head("Flow", "f") + """\
spec:
  inputs:
  - {name: letter, type: text, required: true}
  - {name: facts, type: object, required: true}
  - {name: page, type: content, required: true}
  stages: [{id: one, requires: {capability: a.b/c, role: r}}]
"""  # fmt: skip


def run_text(url):
    return head("Run", "r") + f"""\
spec:
  flowRef: {{name: f}}
  inputBindings:
    letter:
      type: text
      value: |
        Dear {MARKER}, the code is {MARKER}
        {MARKER}: `{MARKER}` {MARKER}
    page:
      type: content
      contentRef: {{type: url, url: "{url}"}}
    facts:
      type: object
      value: {{{MARKER}: [{MARKER}], b{MARKER}: {{c: {MARKER} {MARKER}}}}}
  bindings:
    r: {{skillRef: s}}
"""  # fmt: skip


def skill_text(url):
    return head("Skill", "s") + f"""\
spec:
  capabilities: [a.b/c]
  sideEffects: {{declared: []}}
  requirements:
  - {{id: a, type: mcpServer, target: {{serverUrl: "{url}"}}, freshness: {{maxAgeSeconds: 1}}}}
  - id: b
    type: localPath
    target:
      path: {url}
      access: [read]
"""  # fmt: skip


def broken(text, rng):
    lines = text.split("\n")
    number = rng.randrange(len(lines))
    marks = [match.start() for match in re.finditer(r"[:,{}\[\]\"'|\n-]", text)]
    at = rng.choice(marks or [0])
    match rng.randrange(7):
        case 0:
            return text[:at] + text[at + 1 :]
        case 1:
            return text[:at] + rng.choice([*":,{}[]\"'#&*!\n\t：", ": ", "\n  ", "- "]) + text[at:]
        case 2:
            del lines[number]
        case 3:
            lines[number] = " " * rng.randrange(10) + lines[number].lstrip()
        case 4:
            lines[number] = re.sub("[\"']", "", lines[number])
        case 5:
            lines[number] = re.sub(r"[a-z](?=\w*:)", "", lines[number], count=1)
        case _:
            lines[number : number + 2] = lines[number : number + 2][::-1]
    return "\n".join(lines)


def everything_said(memory):
    said = [finding.message for _name, finding in memory.findings()]
    for name, finding in memory.findings():
        said.append(render("full", Report(memory.project, memory.source(name).file, finding)))
    for document in memory.project.documents():
        if document.kind == "Run":
            result = preflight(memory.checker, document)
            said += json.dumps(result.report("report"), ensure_ascii=False).split('", "')
            said += page(result, str).splitlines()
    return said


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_a_marker_is_never_repeated(seed):
    rng = random.Random(seed)
    for _round in range(20):
        url = rng.choice(URLS)
        files = {"flow.yaml": FLOW, "run.yaml": run_text(url), "skill.yaml": skill_text(url)}
        name = rng.choice(["run.yaml", "run.yaml", "skill.yaml"])
        if rng.random() < 0.6:
            files[name] = styled(ruamel(files[name]), rng)
        for _break in range(rng.randint(0, 3)):
            files[name] = broken(files[name], rng)
        leaks = [text for text in everything_said(Memory(files)) if MARKER.lower() in text.lower()]
        assert not leaks, files[name]


def test_the_line_under_a_finding_keeps_its_columns_and_what_is_no_secret():
    url = f"htps://example.com/mcp?token={MARKER}"
    memory = Memory({"skill.yaml": skill_text("x").replace('"x"', url)})
    [shown] = [text for text in everything_said(memory) if "-->" in text]
    assert f"{{serverUrl: htps://example.com/mcp{'*' * 12}}}, freshness:" in shown


@pytest.mark.parametrize(
    "written",
    [
        f'&a !!str "https//bob:a/{MARKER},{MARKER}@example.com"',
        f'&a "https//example.com/{MARKER}"',
        f'\n    "https//bob:a/{MARKER},{MARKER}@example.com"',
    ],
)
def test_a_mistyped_address_is_masked_apart_from_its_key_too(written):
    said = everything_said(Memory({"skill.yaml": skill_text("x").replace('"x"', written)}))
    assert any("-->" in text for text in said) and MARKER not in str(said)


def test_a_broken_line_keeps_its_key_and_its_punctuation():
    memory = Memory(
        {"run.yaml": run_text("x").replace("  bindings:", "  mode：execute\n  bindings:")}
    )
    assert any("|   mode：execute" in text for text in everything_said(memory))


def test_a_comma_in_a_letter_makes_no_key_worth_quoting():
    binding = "  inputBindings:\n    letter: {type: text, value: Dear Bob, the code is 4711}\n"
    memory = Memory(
        {
            "flow.yaml": FLOW,
            "run.yaml": f"{head('Run', 'r')}spec:\n  flowRef: {{name: f}}\n{binding}",
        }
    )
    assert "unknown-field" in memory.rules() and "4711" not in str(everything_said(memory))


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("type: text", "type: txet", "`txet`"),
        ("      value: |", "      valeu: |", "`valeu`"),
        ("    letter:", "    leter:", "`leter`"),
        ("    letter:", "    surplus:", "`surplus`"),
        ("skillRef: s", "skillRef: nobody", "`nobody`"),
        ('{type: url, url: "a"}', "{type: file, path: 访谈 记录.md}", "`访谈 记录.md`"),
    ],
)
def test_an_ordinary_mistake_beside_a_value_is_still_quoted(old, new, words):
    memory = Memory({"flow.yaml": FLOW, "run.yaml": run_text("a")}).edit("run.yaml", old, new)
    assert any(words in finding.message for _name, finding in memory.findings())
