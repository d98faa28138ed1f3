"""What `--diff` prints: a patch from which `git apply` and `patch -p1` make the very same bytes."""

import os
from io import BytesIO

from huoban_lsp.cli.terminal import emit, relative
from huoban_lsp.edits.proof import Change
from huoban_lsp.project.document import File
from huoban_lsp.text import decode, encode_like, unified_hunks
from huoban_lsp.workspace import disk


def write_changes(changes: list[Change]) -> None:
    for change in changes:
        old = _content(change.file)
        write(change.file.path, old, encode_like(change.text, old))


def write(path: str, old: bytes | None, new: bytes) -> None:
    """Prints one file's patch. `old` is None for a new file. Only the byte LF ends a line."""
    # Latin-1 has a character for each byte.
    before, after = ([line.decode("latin-1") for line in BytesIO(raw)] for raw in (old or b"", new))
    hunks = "".join(
        line if line.endswith("\n") else line + "\n\\ No newline at end of file\n"
        for line in unified_hunks(before, after)
    ).encode("latin-1")
    if hunks:
        name = relative(path)
        source = "/dev/null" if old is None else _label(f"a/{name}")
        emit(f"--- {source}\n+++ {_label(f'b/{name}')}\n".encode() + hunks)


def _content(file: File) -> bytes:
    """The file's bytes on disk, with their encoding. For standard input, the text as UTF-8."""
    raw = disk.read(file.path) if disk.is_file(file.path) else b""
    return raw if decode(raw, "replace") == file.text else file.text.encode(errors="surrogatepass")


def _label(name: str) -> str:
    """A file name as Git writes it: quoted as in C if need be, or ended by a tab."""
    escaped = "".join(map(_escape, name))
    if escaped != name or name.endswith(" "):
        return f'"{escaped}"'
    return name + "\t" if " " in name else name


def _escape(character: str) -> str:
    if not character.isprintable():
        return "".join(f"\\{byte:03o}" for byte in os.fsencode(character))
    return "\\" + character if character in '"\\' else character
