"""The README's tour. tests/test_docs_commands.py runs its commands, and compares their output."""

import re

import pytest

from tests.commands import read
from tests.harness import REPOSITORY


@pytest.mark.parametrize("page", ["README.md", "README.zh-CN.md"])
def test_it_shows_the_real_flow_and_four_commands(page):
    text = read(REPOSITORY / page)
    flow, commands = re.search(
        r"```yaml\n(.*?)```\s+```console\n(.*?)```", text, re.DOTALL
    ).groups()
    assert flow == read(REPOSITORY / "examples/release-notes/flow.yaml")
    names = re.findall(r"^\$ huoban-lsp (\w+)", commands, re.MULTILINE)
    assert names == ["import", "check", "print", "preflight"]
