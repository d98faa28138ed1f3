"""The README's tour. tests/test_docs_commands.py runs its commands, and compares their output."""

import re

import pytest

from tests.commands import read
from tests.harness import REPOSITORY


@pytest.mark.parametrize("page", ["README.md", "README.zh-CN.md"])
def test_it_shows_the_real_flow_and_the_way_to_a_ready_run(page):
    text = read(REPOSITORY / page)
    flow, commands = re.search(
        r"```yaml\n(.*?)```\s+```console\n(.*?)```", text, re.DOTALL
    ).groups()
    assert flow == read(REPOSITORY / "examples/release-notes/flow.yaml")
    names = re.findall(r"^\$ huoban-lsp (\w+)", commands, re.MULTILINE)
    assert names == ["import", "review", "review", "review", "check", "print", "preflight"]
