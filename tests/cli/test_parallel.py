"""A large project is checked by several processes, with the result of one."""

import json
import os
import subprocess
import sys

import pytest

from huoban_lsp.cli.parallel import sift
from tests.harness import head

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


def test_every_finding_is_reported_in_order(tmp_path):
    bad = [0, 549, 550, 551, 1099]
    for number in range(1100):
        layers = "[]" if number in bad else "[{name: a, content: b}]"
        text = head("Profile", f"p{number}") + f"spec: {{layers: {layers}}}"
        (tmp_path / f"{number:04}.yaml").write_text(text)
    command = [sys.executable, "-m", "huoban_lsp", "check", "--output-format", "json"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
    assert [found["path"] for found in json.loads(result.stdout)] == [f"{n:04}.yaml" for n in bad]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="one process does it all")
def test_only_what_another_process_found_clean_is_left_out(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 3)
    items = range(1500)

    def is_clean(item):
        return item % 100 != 0 if item < 1000 else os._exit(1)

    left = [item for _index, item in sift(items, is_clean)]
    assert left == [*range(500), *range(500, 1000, 100), *range(1000, 1500)]
    assert list(sift([], is_clean)) == []
