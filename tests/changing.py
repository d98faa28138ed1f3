"""Changes the example project at random, for the tests of the cache."""

import os
import re
from pathlib import Path

from huoban_lsp.rules.declaration import RULES
from tests.commands import tree, write
from tests.harness import NEWSROOM
from tests.ide.test_fuzz import mangle

ORIGINALS = {path.relative_to(NEWSROOM).as_posix(): raw for path, raw in tree(NEWSROOM).items()}
NAMES = sorted(ORIGINALS)
SETTINGS = [
    "",
    'registry-paths = ["../library"]',
    'registry-paths = ["../library", "../other"]',
    'exclude = ["skills"]',
    'runner-capabilities = ["example.com/archiving"]',
    *(f'[rules]\n{rule} = "off"' for rule in ("unknown-object", "invalid-value", "syntax-error")),
]


def cache_files():
    return sorted(Path(os.environ["XDG_CACHE_HOME"], "huoban-lsp").glob("*"))


def write_unseen(name, content):
    """Its times stay as they were."""
    before = os.stat(name) if os.path.exists(name) else None
    write(name, content)
    if before:
        os.utime(name, ns=(before.st_atime_ns, before.st_mtime_ns))


def restore(root):
    for path in tree(root.parent):
        name = path.relative_to(root.parent).as_posix().removeprefix("newsroom/")
        if name not in ORIGINALS and not name.startswith(".git/"):
            path.unlink()
    for name, raw in ORIGINALS.items():
        write_unseen(name, raw)


def unlock(name):
    write_unseen(name, re.sub(r"  snapshot:\n(    .*\n)+", "", ORIGINALS[name].decode()))


def change_something(rng):
    name = rng.choice([name for name in NAMES if name != "huoban-lsp.toml"])
    text = ORIGINALS[name].decode()
    match rng.randrange(11):
        case 0:
            write_unseen(name, mangle(text, rng))
        case 1:
            Path(name).unlink(missing_ok=True)
        case 2:
            write(f"{rng.choice(['copies', '../library', '../other'])}/{name}", text)
        case 3:
            Path(name).unlink(missing_ok=True)
            write(
                f"../{rng.choice(['library', 'other'])}/{name}",
                rng.choice([text, mangle(text, rng)]),
            )
            write("huoban-lsp.toml", SETTINGS[2])
        case 4:
            write("huoban-lsp.toml", rng.choice(SETTINGS))
        case 5:
            write(".gitignore", rng.choice([name, os.path.dirname(name), "*.md"]))
        case 6:
            example = rng.choice(list(RULES.values())).example
            if example.file in ORIGINALS:
                good = ORIGINALS[example.file].decode()
                bad = good.replace(example.good, example.bad, 1)
                write_unseen(example.file, bad.encode(errors="surrogateescape"))
        case 7:
            unlock(rng.choice([name for name in NAMES if name.startswith("runs/")]))
        case 8:
            # Every place in the file moves, and with it those that other files' findings point to.
            write_unseen(name, "\n" + text)
        case _:
            word = rng.choice(list(re.finditer(r"[a-z]+(?=[\],}\n])", text)) or [None])
            if word:
                write_unseen(name, text[: word.start()] + word[0][::-1] + text[word.end() :])
