"""Git and patch judge `--diff`: what they make of it is what the command itself writes."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.cases import rounds
from tests.commands import run, skill, write
from tests.harness import head
from tests.servers import scripted

WINDOWS = os.name == "nt"
JUDGES = {
    "git": ["-c", "core.autocrlf=false", "apply"],
    # Elsewhere, patch leaves line ends alone without being told.
    "patch": ["-p1", "--batch", "--fuzz=0", *(["--binary"] if WINDOWS else [])],
}
FIXABLE = skill("fixable").replace("readFile", "readfile")
OLD_FLOW = f"""{head("Flow", "old")}spec:
  inputs:
  - {{name: notes, type: file, required: true}}
  stages:
  - id: draft
    requires: {{capability: example.com/drafting, role: writer}}
"""
SOURCE = "---\nname: grill\ndescription: Asks questions.\n---\nAsk.\n"

# Windows allows no quote, backslash or control character in a name.
PIECES = ["a", " ", "  ", "稿", "😀", "'", "%", "#", "-", "\u3000", "\u202e"]
PIECES += [] if WINDOWS else ['"', "\\", "\x1b", "\t", "\n", "\r", "\x9b"]
words = st.lists(st.sampled_from(PIECES), max_size=4).map(lambda pieces: "".join(pieces) + "x")
paths = st.lists(words, min_size=1, max_size=2).map("/".join)
# In UTF-16, 上 has the byte LF and 不 has CR.
comments = st.lists(st.sampled_from(["", "# 上不", "# a\u2028b", "# -- a/x ", "#\t"]), max_size=5)


@st.composite
def spellings(draw):
    """A way to turn a text into a file's bytes."""
    above, below = draw(comments), draw(comments)
    ends = draw(st.sampled_from([["\n"], ["\r\n"], ["\r"], ["\r\n", "\n"]]))
    mark, is_ended = draw(st.sampled_from(["", "\ufeff"])), draw(st.booleans())
    codec = draw(st.sampled_from(["utf-8"] * 3 + ["utf-16-le", "utf-16-be", "utf-32-le"]))

    def spell(text):
        lines = [*above, *text.splitlines(), *below]
        text = "".join(line + ends[n % len(ends)] for n, line in enumerate(lines))
        return (mark + (text if is_ended else text.rstrip("\r\n"))).encode(codec)

    return spell


@pytest.fixture(scope="module", params=JUDGES)
def judge(request):
    if not (program := shutil.which(request.param)):
        pytest.skip(f"{request.param} is not installed")
    version = subprocess.run([program, "--version"], capture_output=True).stdout
    if request.param == "patch" and b"GNU" not in version:
        pytest.skip("only GNU patch reads quoted names")
    return [program, *JUDGES[request.param]]


def contents(root):
    return {path.relative_to(root): path.read_bytes() for path in root.rglob("*") if path.is_file()}


def compare(judge, files, *command):
    with tempfile.TemporaryDirectory() as folder:
        patched, written = (Path(folder, name).resolve() for name in ("patched", "written"))
        for name, content in {"huoban-lsp.toml": "", **files}.items():
            write(patched / name, content)
            write(written / name, content)
        before = contents(patched)
        with contextlib.chdir(patched):
            patch = run(*command, "--diff").raw
        assert contents(patched) == before and b"\x1b" not in patch
        with contextlib.chdir(written):
            run(*command)
        assert contents(written) != before
        done = subprocess.run(judge, cwd=patched, input=patch, capture_output=True, timeout=60)
        assert done.returncode == 0, (done.stdout, done.stderr, patch)
        assert contents(patched) == contents(written)


@pytest.mark.parametrize(
    ("text", "command"),
    [(FIXABLE, ["check", "--fix"]), (OLD_FLOW, ["migrate"])],
    ids=["check", "migrate"],
)
@settings(max_examples=rounds(60, quick=15))
@given(files=st.dictionaries(paths, spellings(), min_size=1, max_size=2))
@example(files={"a b": lambda text: text.encode("utf-8-sig")})
def test_a_patch_of_changes_applies(judge, text, command, files):
    compare(judge, {f"{name}.yaml": spell(text) for name, spell in files.items()}, *command)


@settings(max_examples=rounds(25, quick=10))
@given(folder=paths)
def test_a_patch_of_new_files_applies(judge, folder):
    compare(judge, {"grill/SKILL.md": SOURCE}, "import", "grill", f"--out-dir=./{folder}")


@pytest.mark.skipif(WINDOWS, reason="Windows drops the space at the end of a name")
def test_a_name_may_end_with_a_space(judge):
    compare(judge, {"a b ": FIXABLE}, "check", "--fix", "a b ")


def test_a_patch_of_standard_input(newsroom):
    patch = run("check", "--diff", "--stdin-filename", "new.yaml", stdin=FIXABLE.encode()).out
    assert (
        patch.startswith("--- a/new.yaml\n") and "+  sideEffects: {declared: [readFile]}" in patch
    )


def one_tool(exchange):
    return exchange.method == "tools/list" and exchange.reply(exchange.answer(exchange.page("a")))


def test_a_patch_of_a_servers_tools_applies(judge):
    with scripted(one_tool) as server:
        compare(judge, {}, "import", server.url + "?user=me")


def test_an_address_that_may_hold_a_token_gets_no_patch(newsroom):
    with scripted(one_tool) as server:
        result = run("import", server.url + "/token/sesame", "--diff")
    assert (result.status, result.out) == (2, "") and "--public-url" in result.err
    assert "sesame" not in result.out + result.err
