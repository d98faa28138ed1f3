"""What only Windows has: drives, backslashes, held files, junctions, its console and language."""

import contextlib
import ctypes
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from lsprotocol import types as lsp

from huoban_lsp import i18n
from tests.commands import data, edit, findings, read, run, skill, tree, windows, write
from tests.harness import FLOW, NEWSROOM, RUN
from tests.lsp import editor
from tests.preflight.test_preflight import Preflight, require
from tests.real_git import IS_WINE

pytestmark = [windows, pytest.mark.usefixtures("newsroom")]

NOTES = "inputs/harbour-interview.md"
BAD = skill("bad").replace("readFile", "readFiles")
FIXABLE = skill("fixable").replace("readFile", "readfile")
INVALID = ["invalid-value"]


@pytest.mark.parametrize("drive", ["c:", "C:", "c%3A", "C%3a"])
async def test_any_spelling_of_a_drive_is_answered_in_kind(newsroom, drive):
    def spelt(path, drive=drive):
        drive = drive.translate(str.maketrans("cC", letter.lower() + letter))
        return f"file:///{drive}{path.as_uri()[len('file:///C:') :]}"

    letter = newsroom.drive[0].upper()
    write("稿 件/bad.yaml", BAD.replace("\n", "\r\n"))
    bad, tab = spelt(newsroom / "稿 件/bad.yaml"), spelt(newsroom / RUN, "c%3A")
    async with editor(newsroom, folders=[spelt(newsroom)]) as e:
        e.open(tab)
        await e.until(lambda: [uri for uri, d in e.client.diagnostics.items() if d], [bad])
        params = lsp.DefinitionParams(e.id(tab), e.at(tab, "name: publish-$0article"))
        assert spelt(newsroom / FLOW) in str(await e.client.text_document_definition_async(params))
        os.remove("稿 件/bad.yaml"), e.changed_on_disk(spelt(newsroom / "稿 件/bad.yaml", "C:"))
        await e.shows({})


def test_backslashes_and_drives_on_the_command_line(newsroom, monkeypatch):
    write("稿 件/bad.yaml", BAD)
    full = str(newsroom / "稿 件" / "bad.yaml")
    for path in ("稿 件\\bad.yaml", ".\\稿 件\\", full[0].lower() + full[1:], "\\\\?\\" + full):
        assert findings(path, ".") == ["稿 件/bad.yaml invalid-value"]
    monkeypatch.chdir(str(newsroom).swapcase())
    assert findings() == ["稿 件/bad.yaml invalid-value"]


def test_backslashes_in_documents_and_settings():
    edit(RUN, NOTES, NOTES.replace("/", "\\"))
    os.renames("skills/article-writer.yaml", "../library/skills/writer.yaml")
    write("huoban-lsp.toml", r"registry-paths = ['..\library\skills']")
    assert run("lock", RUN).status == 0 and findings() == []
    write(NOTES, "Other notes.")
    assert findings() == [f"{RUN} hash-mismatch"]


def test_what_we_write_has_forward_slashes():
    write("技能/grill/SKILL.md", "---\nname: grill\n---\nAsk.\n")
    assert run("import", "技能\\grill", "--out-dir", "made\\here").status == 0
    assert data("made/here/grill.yaml")[0]["spec"]["source"]["path"] == "技能/grill/SKILL.md"
    chosen = ["--bind", "translator=skill:house-translator", "--input", "angle=text:Ferries"]
    chosen += ["--input-media-type", "notes=text/markdown"]
    printed = run("print", FLOW, *chosen, "--input", "notes=file:" + NOTES.replace("/", "\\"))
    assert f"path: {NOTES}" in printed.out, printed.err


async def test_a_path_with_backslashes_is_linked_and_moved(newsroom):
    edit(RUN, NOTES, NOTES.replace("/", "\\"))
    async with editor(newsroom) as e:
        e.open(RUN)
        [link] = await e.client.text_document_document_link_async(lsp.DocumentLinkParams(e.id(RUN)))
        assert link.target == e.uri(NOTES)
        move = lsp.FileRename(e.uri("inputs"), e.uri("notes"))
        e.apply(await e.client.workspace_will_rename_files_async(lsp.RenameFilesParams([move])))
        assert "path: notes/harbour-interview.md" in e.text(RUN)


@contextlib.contextmanager
def held_alone(path):
    """As a program that lets no other read the file."""
    import _winapi

    handle = _winapi.CreateFile(path, _winapi.GENERIC_READ, 0, 0, _winapi.OPEN_EXISTING, 0, 0)
    try:
        yield
    finally:
        _winapi.CloseHandle(handle)


def test_a_file_that_is_held_open_is_named_and_the_others_are_fixed():
    write("a.yaml", FIXABLE), write("b.yaml", FIXABLE.replace("fixable", "other"))
    before = tree().keys()
    with open("a.yaml", "rb"):
        result = run("check", "--fix")
    assert result.status == 2 and "a.yaml: Another program has it open" in result.err
    assert read("a.yaml") == FIXABLE and "readFile" in read("b.yaml") and tree().keys() == before
    with held_alone("b.yaml"):
        result = run("check")
    assert result.status == 2 and "b.yaml" in result.err


async def test_the_server_reads_a_file_once_it_is_let_go(newsroom):
    write("bad.yaml", BAD), write(NOTES, "Other notes.")
    with contextlib.ExitStack() as held:
        held.enter_context(held_alone("bad.yaml")), held.enter_context(held_alone(NOTES))
        async with editor(newsroom) as e:
            await e.shows({"bad.yaml": [""]})
            held.close()
            await e.shows({"bad.yaml": INVALID, RUN: ["hash-mismatch"]})


@pytest.mark.parametrize(
    ("requirement", "ready"),
    [
        ("localPath, target: {path: bin/tool.Bat, access: [execute]}", True),
        ("localPath, target: {path: bin, access: [execute]}", True),
        ("localPath, target: {path: bin/script, access: [execute]}", False),
        ("executable, target: {name: tool}", True),
        ("executable, target: {name: TOOL.bat}", True),
        (r"executable, target: {name: bin\tool}", True),
        ("executable, target: {name: script}", False),
        ("executable, target: {name: here}", False),
    ],
)
def test_a_program_is_known_by_its_suffix(newsroom, monkeypatch, requirement, ready):
    write("bin/tool.Bat", ""), write("bin/script", ""), write("here.exe", "")
    monkeypatch.setenv("PATH", str(newsroom / "bin"))
    require(f"type: {requirement}")
    assert Preflight().statuses("writer.it.0") == f"True {ready}"


@pytest.mark.skipif(IS_WINE, reason="Wine has no junctions")
def test_a_junction_is_a_link_to_a_folder(newsroom):
    import _winapi

    _winapi.CreateJunction(str(newsroom / "skills"), "again")
    _winapi.CreateJunction(str(newsroom), "flows\\up")
    assert findings() == findings("again") == []


@pytest.mark.skipif("HUOBAN_TEST_SHARE" not in os.environ, reason="HUOBAN_TEST_SHARE is not set")
async def test_a_project_on_a_share():
    top = Path(os.environ["HUOBAN_TEST_SHARE"], os.urandom(6).hex())
    root = Path(shutil.copytree(NEWSROOM, top / "newsroom"))
    os.renames(root / "skills/article-writer.yaml", top / "library/writer.yaml")
    write(root / "huoban-lsp.toml", f"registry-paths = ['{top / 'library'}']")
    assert findings(root) == [] and run("preflight", root / "runs/typhoon-brief.yaml").status == 0
    write(root / NOTES, "Other notes.")
    async with editor(root) as e:
        await e.shows({RUN: ["hash-mismatch"]})
    shutil.rmtree(top)


@pytest.mark.parametrize(("code", "language"), [(0x0804, "zh"), (0x0404, "zh"), (0x040C, "en")])
def test_the_language_of_the_system(monkeypatch, code, language):
    for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(ctypes.windll.kernel32, "GetUserDefaultUILanguage", lambda: code)
    i18n.set_locale()
    assert i18n.language() == language


def test_a_console_is_asked_to_show_colours_and_nul_is_no_console():
    script = (
        "import ctypes, msvcrt, os\n"
        "from huoban_lsp.cli.streams import takes_escapes\n"
        "console, mode = open(os.open('CONOUT$', os.O_RDWR), 'w'), ctypes.c_ulong()\n"
        "answers = takes_escapes(console), takes_escapes(open('NUL', 'w'))\n"
        "handle = ctypes.c_void_p(msvcrt.get_osfhandle(console.fileno()))\n"
        "ctypes.windll.kernel32.GetConsoleMode(handle, ctypes.byref(mode))\n"
        "print(*answers, mode.value & 4)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script],
        capture_output=True,
        creationflags=subprocess.CREATE_NO_WINDOW,
    )
    assert done.stdout.split() == [b"True", b"False", b"4"], done.stderr
