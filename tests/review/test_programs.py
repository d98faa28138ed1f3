"""Whatever a skill runs is both covered by its review and compared by `diff`."""

import os
import subprocess
import sys

import pytest

from tests.commands import needs_links, read, run, write
from tests.review.history import commit, needs_git, risks, start

pytestmark = needs_git

SKILL = "skills/a/SKILL.md"
OWN = "skills/a/run"


def adopt(files):
    for name, text in ({SKILL: "Work.\n"} | files).items():
        write(name, text)
    assert run("import", "skills").status == 0
    assert run("review", "a", "--accept", "--reviewer", "Ada").status == 0


def changed_files():
    return run("review", "a", "--output-format", "json").json[0]["changedFiles"]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (root := tmp_path.resolve() / "project").mkdir()
    monkeypatch.chdir(root)


@pytest.mark.parametrize(
    ("files", "path"),
    [
        ({SKILL: "运行scripts/发布.sh即可。"}, "scripts/发布.sh"),
        ({SKILL: "先读docs/甲.md再读文档/规范.md然后开始"}, "文档/规范.md"),
        ({SKILL: "Follow _docs/g.md_."}, "docs/g.md"),
        ({SKILL: "```\ncd web\n./deploy.sh\n```"}, "web/deploy.sh"),
        ({SKILL: "Run `make -C web release`."}, "web/Makefile"),
        ({SKILL: "Run `make release`.", "Makefile": "include mk/release.mk"}, "mk/release.mk"),
        ({SKILL: '---\nhooks: [{command: "make lint"}]\n---\nWork.'}, "Makefile"),
        ({SKILL: "Run `make install`."}, "Makefile"),
        ({SKILL: "Run `cd .; pnpm create-report`."}, "package.json"),
        ({f"{OWN}.py": "from lib import a, \\\r\n  b\r\n"}, "lib/b.py"),
        ({SKILL: "Run `just release`."}, ".justfile"),
        ({SKILL: "Run `make`.", "Makefile": "a:\n\t@yarn release"}, "package.json"),
        ({SKILL: "Run `make`.", "Makefile": "a:\n\t$(MAKE) -C web"}, "web/Makefile"),
        ({SKILL: "Run `bun release`.", "package.json": '{"release": "make release"}'}, "Makefile"),
        ({f"{OWN}.sh": "if true; then\n\tENV=prod make deploy\nfi"}, "Makefile"),
        ({f"{OWN}.py": "subprocess.run(['make', 'deploy'])"}, "Makefile"),
        ({SKILL: "Run `uv run -m acme.release`."}, "src/acme/release.py"),
        ({SKILL: "Run bin/x.py", "bin/x.py": "import lib.a", "bin/lib/a.py": "import lib.b"}, "bin/lib/b.py"),
        ({SKILL: "Run `cd web && bin/deploy`."}, "web/bin/deploy"),
        ({SKILL: "Run `npx tsx mail/send.tsx`."}, "mail/send.tsx"),
        ({SKILL: "Run ${CLAUDE_PLUGIN_ROOT}/scripts/go.sh"}, "skills/scripts/go.sh"),
        ({SKILL: "编辑文章前请先阅读docs/style.md。"}, "docs/style.md"),
        ({SKILL: "Keep to the rules, and never edit docs/style.md."}, "docs/style.md"),
        ({SKILL: "Run `pnpm release`.", "package.json": '{"release": "sh bin/go.sh"}'}, "bin/go.sh"),
        ({SKILL: "Run `npm --prefix web run release`."}, "web/package.json"),
        ({SKILL: "Run `python -m tools.send`."}, "tools/send/__main__.py"),
        ({SKILL: "Run bin/tool", "bin/tool": "#!/usr/bin/env python3\nimport helper"}, "bin/helper.py"),
        ({f"{OWN}.py": "from lib import helper", "lib/helper.py": "import net"}, "net.py"),
        ({f"{OWN}.ts": "import {x} from '../../lib/x.js'"}, "lib/x.ts"),
        ({f"{OWN}.mts": "export * from '../../lib/x'"}, "lib/x.ts"),
        ({f"{OWN}.js": "await import(`../../lib/x`)"}, "lib/x.mjs"),
        ({f"{OWN}.js": "import {\n a,\n b } from\n'../../lib/x'"}, "lib/x.js"),
        ({f"{OWN}.cjs": "require('../../lib')", "lib/index.js": "require('../util/y')"}, "util/y.js"),
        ({f"{OWN}.rb": "require_relative '../../lib/x'"}, "lib/x.rb"),
    ],
)  # fmt: skip
def test_a_change_to_it_is_seen(files, path):
    adopt(files | {path: "# One.\n"}), start()
    write(path, "# Two.\n")
    assert changed_files() == [path]
    assert any(f"`{path}` changed" in risk for risk in risks())


@pytest.mark.parametrize(
    ("files", "path"),
    [
        ({SKILL: "We use yarn workspaces."}, "package.json"),
        ({SKILL: 'If they say "just push" (make notes first), stop.'}, "Makefile"),
        ({SKILL: "See README.md.", "skills/a/README.md": "Ours."}, "skills/README.md"),
        ({SKILL: "Be brief, and\nmake it clear."}, "Makefile"),
        ({f"{OWN}.py": "# import data and print it"}, "data/__init__.py"),
        ({f"{OWN}.py": "from acme.version import V", "acme/version.py": ""}, "acme/views.py"),
    ],
)
def test_what_is_not_run_may_change(files, path):
    adopt(files | {path: "# One.\n"}), start()
    write(path, "# Two.\n")
    assert changed_files() == risks() == []


def test_a_program_at_the_top_of_the_repository_is_seen_from_a_project_below(monkeypatch):
    write("Makefile", "# One.\n"), write("ai/huoban-lsp.toml", ""), start()
    monkeypatch.chdir("ai")
    adopt({SKILL: "Run `make deploy`."}), commit()
    write("../Makefile", "# Two.\n")
    assert changed_files() == ["../Makefile"] and "`../Makefile` changed" in str(risks())


def test_a_project_that_moves_down_takes_its_programs_along(monkeypatch):
    adopt({SKILL: "Run tools/go.sh", "tools/go.sh": "true", "huoban-lsp.toml": ""}), start()
    for name in set(os.listdir()) - {".git"}:
        os.renames(name, f"ai/{name}")
    monkeypatch.chdir("ai")
    assert risks() == []


@needs_links
@pytest.mark.parametrize(
    ("target", "leads_to_files"), [("loop", False), (".", True), ("../a", True)]
)
def test_a_link_that_goes_round_is_not_followed_without_end(target, leads_to_files):
    adopt({}), start()
    os.symlink(target, "skills/a/loop"), commit()
    assert bool(risks("HEAD~1..HEAD")) == leads_to_files


MAIN = """import os, one as first, two.three
from four import (
    five,  # and not six(); old
    seven,
)
from four.eight import *; import nine
import importlib
importlib.import_module("ten")
"""
MODULES = {
    "four/__init__.py": "from . import eleven\n",
    "four/eight/__init__.py": "from ..twelve import x\n__all__ = ['thirteen']\n",
    "four/eight/thirteen.py": "",
    "four/twelve.py": "x = 1\n",
    **dict.fromkeys(["one.py", "two/__init__.py", "two/three.py", "nine.py", "ten.py"], ""),
    **dict.fromkeys(["four/five.py", "four/six.py", "four/seven.py", "four/eleven.py"], ""),
    "unused.py": "",
}


def test_the_modules_are_those_that_python_loads():
    marked = {f"lib/{name}": f"print('lib/{name}')\n{text}" for name, text in MODULES.items()}
    adopt({SKILL: "Run `python lib/main.py`.", "lib/main.py": MAIN, **marked}), start()
    loaded = subprocess.check_output([sys.executable, "-B", "lib/main.py"], text=True).split()
    for name in marked:
        write(name, read(name) + "# More.\n")
    assert sorted(changed_files()) == sorted(loaded) and len(loaded) == len(marked) - 2
    for name in loaded:
        commit(), write(name, read(name) + "# And more.\n")
        assert any(f"`{name}` changed" in risk for risk in risks())
