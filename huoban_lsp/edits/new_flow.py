"""Lays out a Flow that has one stage for each of some capabilities."""

from collections import Counter
from typing import Any

from huoban_lsp.schema.shape import definition
from huoban_lsp.schema.skeleton import skeleton


def flow_of_capabilities(name: str, capabilities: list[str]) -> Any:
    """A stage and its role are named after the capability, with no namespace unless two clash."""
    short = {capability: capability.rpartition("/")[2] for capability in capabilities}
    counts = Counter(short.values())
    stages = []
    for capability, word in short.items():
        label = word if counts[word] == 1 else capability.replace("/", "-")
        stages.append({"id": label, "requires": {"capability": capability, "role": label}})
    given = {"metadata": {"name": name}, "spec": {"stages": stages}}
    return skeleton(definition("Flow"), given=given)
