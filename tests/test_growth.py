"""The benchmark's shapes get their answers, with work that grows no faster than the input."""

import shutil
import sys

import pytest

from benchmarks.shapes import SHAPES
from tests.commands import run

# Past the point at which recovery gives up, and at which a suggestion looks at neighbours only.
SMALL = 60


def calls_to_answer(shape, n, folder, monkeypatch):
    """Counts the calls of functions and the steps of generators."""
    shape.write(folder, n)
    monkeypatch.chdir(folder)
    monkeypatch.setenv("COLUMNS", "200")
    calls = 0

    def count(_frame, _event, _argument):
        nonlocal calls
        calls += 1

    before = sys.gettrace()
    sys.settrace(count)
    try:
        result = run(*shape.command.split(), "--no-cache")
    finally:
        sys.settrace(before)
    assert shape.is_answered(n, result.status, result.out + result.err), result.out[-2000:]
    return calls


@pytest.mark.parametrize("shape", SHAPES, ids=lambda shape: shape.label)
def test_three_times_the_input_is_no_more_than_four_times_the_work(shape, tmp_path, monkeypatch):
    if shape.committed and not shutil.which("git"):
        pytest.skip("git is not installed")
    # The first run also imports modules and compiles schemas.
    _first, small, large = (
        calls_to_answer(shape, n, tmp_path / str(n), monkeypatch)
        for n in (SMALL - 1, SMALL, 3 * SMALL)
    )
    assert large < 4 * small
