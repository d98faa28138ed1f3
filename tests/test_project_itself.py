"""The project's own invariants: layers, translations, generated docs."""

import ast
import gc
import importlib
import pkgutil
import re
import string
import subprocess
import sys
import tomllib
from graphlib import CycleError, TopologicalSorter

import pytest
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po

from huoban_lsp.patterns import LazyPattern
from tests.harness import REPOSITORY

PACKAGE = REPOSITORY / "huoban_lsp"
# Each may import only from those before it.
LAYERS = [
    "patterns",
    "i18n",
    "text",
    "findings",
    "wording",
    "markdown",
    "shares",
    "steps",
    "syntax",
]
LAYERS += ["schema", "project", "protocol", "rules", "edits", "workspace", "network", "preflight"]
LAYERS += ["graph", "importing", "review", "ide", "server", "cli"]
HOMES = {"pygls": "server", "lsprotocol": "server", "ruamel": "syntax", "_ruamel_yaml": "syntax"}
HOMES |= {"mcp": "network", "httpx2": "network", "socket": "network", "dulwich": "workspace"}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.split(".")


def run(*arguments):
    command = [sys.executable, *arguments]
    return subprocess.run(
        command, capture_output=True, encoding="utf-8", cwd=REPOSITORY, check=True
    )


def test_imports_point_down():
    for path in PACKAGE.rglob("[!_]*.py"):
        layer = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for top, *rest in imports(path):
            assert HOMES.get(top, layer) == layer, path
            if top == "huoban_lsp" and rest:
                assert LAYERS.index(rest[0]) <= LAYERS.index(layer), path
                assert rest[0] != "ide" or layer in ("ide", "server"), path


def test_every_pattern_compiles():
    for module in pkgutil.walk_packages([str(PACKAGE)], "huoban_lsp."):
        if not module.name.endswith("__main__"):
            importlib.import_module(module.name)
    gc.unfreeze()
    patterns = [each for each in gc.get_objects() if type(each) is LazyPattern]
    gc.freeze()
    assert len([each.pattern for each in patterns]) > 200


def test_no_two_types_share_a_name():
    trees = (ast.parse(path.read_text(encoding="utf-8")) for path in PACKAGE.rglob("*.py"))
    names = [node.name for tree in trees for node in tree.body if isinstance(node, ast.ClassDef)]
    assert {name for name in names if names.count(name) > 1 and name[0] != "_"} == set()


def test_the_editor_features_leave_the_disk_to_the_project():
    for path in (PACKAGE / "ide").glob("*.py"):
        text = path.read_text(encoding="utf-8")
        assert not re.search(
            r"\bopen\(|\bos\.(?!path\.|sep)|\.path\.(l?exists|is(?!abs)|real)", text
        ), path


@pytest.mark.parametrize(
    ("home", "module", "owner", "name"),
    [
        ("syntax/dialect.py", "ruamel.yaml.cyaml", "CParser", "raw_parse"),
    ],
)
def test_a_private_name_of_a_library_exists_and_is_used_in_one_file(home, module, owner, name):
    assert callable(getattr(getattr(__import__(module, fromlist=[owner]), owner), name))
    users = [path for path in PACKAGE.rglob("*.py") if name in path.read_text(encoding="utf-8")]
    assert users == [PACKAGE / home]


def test_every_library_that_is_imported_is_declared():
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    declared = {re.match(r"\w+", entry.replace("-", "_"))[0] for entry in project["dependencies"]}
    declared = {name.removesuffix("_py") for name in declared}
    imported = {top for path in PACKAGE.rglob("*.py") for top, *_rest in imports(path)}
    assert imported - sys.stdlib_module_names - {"huoban_lsp", "_ruamel_yaml"} == declared


def test_the_map_of_the_files_is_current():
    page = (REPOSITORY / "docs" / "files.md").read_text(encoding="utf-8")
    assert page == run("-X", "utf8", "docs/map_files.py").stdout, "run make docs"


def test_a_clean_check_loads_no_slow_library():
    loaded = run("-X", "importtime", "-m", "huoban_lsp", "check", "examples/newsroom").stderr
    modules = {line.rpartition("|")[2].strip() for line in loaded.splitlines()}
    assert "jsonschema_rs" in modules and not modules & {
        "pygls",
        "lsprotocol",
        "jsonschema",
        "mcp",
        "httpx2",
        "markdown_it",
    }


def test_every_message_is_translated_with_its_placeholders():
    def fields(text):
        return {name for _text, name, _spec, _how in string.Formatter().parse(text) if name}

    with (PACKAGE / "locales/zh_CN/LC_MESSAGES/huoban_lsp.po").open("rb") as file:
        catalog = {message.id: message.string for message in read_po(file) if message.id}
    assert catalog.keys() == {found[2] for found in extract_from_dir(PACKAGE)}, "run make catalog"
    for english, chinese in catalog.items():
        if isinstance(english, tuple):
            english, chinese = english[1], chinese[0]
        assert chinese and fields(chinese) == fields(english), english


def test_the_rules_page_is_current():
    page = (REPOSITORY / "docs" / "rules.md").read_text(encoding="utf-8")
    assert page == run("-X", "utf8", "-m", "huoban_lsp", "rule", "--all").stdout, "run make docs"


def import_graph(package):
    """For each module, those that it imports anywhere: in functions and for type checking too."""
    files = {
        ".".join(path.relative_to(package.parent).with_suffix("").parts): path
        for path in package.rglob("*.py")
    }
    files = {name.removesuffix(".__init__"): path for name, path in files.items()}
    graph = {name: set() for name in files}
    for name, path in files.items():
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                graph[name].update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{path} has a relative import"
                named = (f"{node.module}.{alias.name}" for alias in node.names)
                graph[name].update(each if each in files else node.module for each in named)
    return graph


def test_no_modules_import_each_other_in_a_circle():
    TopologicalSorter(import_graph(PACKAGE)).prepare()


def test_a_circle_through_a_function_and_a_type_checking_block_is_found(tmp_path):
    (tmp_path / "p").mkdir()
    (tmp_path / "p/a.py").write_text("def f():\n    from p import b\n")
    (tmp_path / "p/b.py").write_text("if TYPE_CHECKING:\n    from p.c import C\n")
    (tmp_path / "p/c.py").write_text("import p.a\n")
    with pytest.raises(CycleError):
        TopologicalSorter(import_graph(tmp_path / "p")).prepare()
