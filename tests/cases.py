"""How many cases the seeded and the exhaustive tests run.

`make test` runs a fixed share of them. HUOBAN_ALL_CASES=1, which `make test-all` sets, runs all.
"""

import math
import os
import random

ALL_CASES = os.environ.get("HUOBAN_ALL_CASES") == "1"


def rounds(full, quick=None):
    """The length of a seeded test. FUZZ_ROUNDS replaces it, for a longer search or under Wine."""
    usual = full if ALL_CASES or quick is None else quick
    return int(os.environ.get("FUZZ_ROUNDS", usual))


def share(cases, one_in, seed=0):
    """All the cases, or one in `one_in` of them: the same ones each time, in their order."""
    cases = list(cases)
    if ALL_CASES:
        return cases
    chosen = random.Random(seed).sample(range(len(cases)), math.ceil(len(cases) / one_in))
    return [cases[index] for index in sorted(chosen)]
