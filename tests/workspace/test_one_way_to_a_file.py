"""Only `workspace/disk.py` and its helpers open, list or look at a project's paths."""

import ast
import re

import pytest

from tests.harness import REPOSITORY

PACKAGE = REPOSITORY / "huoban_lsp"
GUARD = {"shares.py", "workspace/disk.py", "workspace/paths.py"}
# Every other use, and why it is safe.
EXCEPTIONS = {
    "workspace/saving.py": "writes the real paths that a command was asked to write",
    "workspace/cache.py": "the user's cache folder, and our own code",
    "schema/catalog.py": "our own schemas",
    "cli/reference.py": "our own guide",
    "cli/main.py: os.open": "the null device",
    "cli/parallel.py: os.open": "the null device",
    "server/command_handlers.py: open": "a temporary file of our own",
    "preflight/readiness.py: shutil.which": "not on Windows, which alone has shares",
}
ACCESS = re.compile(
    r"""open | (io|codecs|os|mmap)\.(open|FileIO|mmap) | huoban_lsp\.shares.* | shutil\.\w+ | glob\.i?glob
    | os\.(l?stat|scandir|listdir|f?walk|access|readlink|chdir)
    | os\.path\.(l?exists|is(file|dir|link|mount|junction)|realpath|samefile|get(size|.time))
    | .*\.(read_text|read_bytes|iterdir|rglob) | pathlib\.Path\(\)\.(?!as_uri|as_posix|parts)\w+""",
    re.VERBOSE,
)


def accesses(source):
    """The functions that reach the disk, whether they are called or only passed on."""
    nodes, imported = list(ast.walk(ast.parse(source))), {}
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            module = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            imported |= {alias.asname or alias.name: module + alias.name for alias in node.names}

    def name(node):
        if isinstance(node, ast.Attribute):
            return f"{name(node.value)}.{node.attr}"
        if isinstance(node, ast.Call):
            return f"{name(node.func)}()"
        return imported.get(node.id, node.id) if isinstance(node, ast.Name) else ""

    return set(filter(ACCESS.fullmatch, map(name, nodes)))


@pytest.mark.parametrize(
    "source",
    [
        "open(path)",
        "import os; filter(os.path.isdir, paths)",
        "from os.path import exists as there; there(path)",
        "from pathlib import Path; Path(path).is_file()",
        "path.read_text()",
        "from huoban_lsp import shares; shares.local(path)",
    ],
)
def test_the_search_sees_each_way_to_write_it(source):
    assert accesses(source)


def test_nothing_goes_around_the_guard():
    found = set()
    for path in PACKAGE.rglob("*.py"):
        name = path.relative_to(PACKAGE).as_posix()
        uses = accesses(path.read_text(encoding="utf-8")) if name not in GUARD else ()
        found |= {name if name in EXCEPTIONS else f"{name}: {use}" for use in uses}
    assert found == EXCEPTIONS.keys(), "use the functions of workspace/disk.py"
