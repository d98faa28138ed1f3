"""Runs the command line, in this process for speed or in its own, and sets up files for it."""

import contextlib
import io
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import pytest
from ruamel.yaml import YAML

from huoban_lsp.cli.main import main
from tests.harness import head

COMMAND = [sys.executable, "-m", "huoban_lsp"]
windows = pytest.mark.skipif(os.name != "nt", reason="needs Windows")


def not_on_windows(reason):
    return pytest.mark.skipif(os.name == "nt", reason=reason)


needs_links = not_on_windows("links need a privilege on Windows, and Wine has none")


class Result(NamedTuple):
    status: int
    raw: bytes
    err: str

    @property
    def out(self):
        return self.raw.decode()

    @property
    def json(self):
        return json.loads(self.raw)


def run(*arguments, stdin=b"", encoding="utf-8"):
    out, err = io.TextIOWrapper(io.BytesIO(), encoding, newline="\n"), io.StringIO()
    with mock.patch.multiple(
        sys, stdin=io.TextIOWrapper(io.BytesIO(stdin)), stdout=out, stderr=err
    ):
        try:
            status = main(list(map(str, arguments)))
        except SystemExit as stop:
            status = stop.code
    out.flush()
    return Result(status, out.buffer.getvalue(), err.getvalue())


def spawn(*arguments, env=None, before=None):
    """In a process of its own. `before` is Python code for that process to run first."""
    script = f"{before}\nfrom huoban_lsp.cli.main import run\nrun()"
    command = [sys.executable, "-B", "-c", script] if before else COMMAND
    done = subprocess.run(
        [*command, *arguments], capture_output=True, env=os.environ | (env or {}), timeout=120
    )
    err = done.stderr.decode(errors="replace").replace(os.linesep, "\n")
    return Result(done.returncode, done.stdout, err)


def findings(*paths):
    """Each finding of `check` as "path rule"."""
    result = run("check", "--output-format", "json", *paths)
    assert result.status in (0, 1), result.err
    return [f"{found['path']} {found['rule']}" for found in result.json]


def read(name):
    return Path(name).read_bytes().decode()


def write(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def edit(name, old, new):
    assert old in read(name)
    write(name, read(name).replace(old, new, 1))


def data(name):
    """A file's documents, as another program would read them."""
    yaml = YAML(typ="safe", pure=True)
    yaml.constructor.add_constructor("tag:yaml.org,2002:timestamp", lambda _self, node: node.value)
    return list(yaml.load_all(Path(name).read_bytes()))


def tree(root="."):
    return {path: path.read_bytes() for path in Path(root).rglob("*") if path.is_file()}


def skill(name, capability="example.com/drafting", more=""):
    spec = f"capabilities: [{capability}]\n  sideEffects: {{declared: [readFile]}}\n"
    return f"{head('Skill', name)}spec:\n  {spec}{more}"


@contextlib.contextmanager
def faulty_rule(kind):
    """The first check of one kind of object raises."""
    from huoban_lsp.rules.declaration import checks_for

    checks = checks_for(kind, late=False)
    checks.insert(0, lambda _context: 1 / 0)
    try:
        yield
    finally:
        del checks[0]
