"""Timed edits to a stage, given its `artifactType` line, each with a check of the answer."""

import json
import re
from collections.abc import Callable, Sequence
from statistics import median

from benchmarks.client import Buffer, now
from benchmarks.report import verify

KEY = "artifactType"
OTHER_VALUE = "decision-notes"

Keystroke = Callable[[Buffer, int], float]

_WARM_UP_ROUNDS = 2


def with_mistake(flow: str) -> str:
    """One capability is malformed, which the schema alone shows."""
    return flow.replace("example.com/", "example.com//", 1)


def retype(buffer: Buffer, line: int, text: str) -> float:
    """Replace all but the indentation. Returns when the edit was sent."""
    indent = re.split(r"\S", buffer.lines[line])[0]
    sent = now()
    buffer.edit(line, indent + text)
    return sent


def verify_flagged(buffer: Buffer, line: int, what: str) -> None:
    """We must flag that line, once. The peer may flag the next, and more besides."""
    found, is_ours = buffer.diagnostics(), buffer.client.is_ours
    lines = [diagnostic["range"]["start"]["line"] for diagnostic in found]
    is_right = lines == [line] if is_ours else {line, line + 1} & set(lines)
    verify(is_right, what, found, is_ours=is_ours)


def wrong_value(buffer: Buffer, line: int) -> float:
    """Any string is an artifact type, so this spoils the stage's capability."""
    while "capability:" not in buffer.lines[line]:
        line -= 1
    # A new value each time, so that no cache has the answer.
    sent = retype(buffer, line, f"capability: drafting{buffer.version}")
    verify_flagged(buffer, line, "diagnostics for a wrong value")
    return buffer.client.arrived - sent


def half_typed(buffer: Buffer, line: int) -> float:
    sent = retype(buffer, line, KEY[: 3 + buffer.version % 7])
    verify_flagged(buffer, line, "diagnostics for a half-typed line")
    return buffer.client.arrived - sent


def completion(buffer: Buffer, line: int) -> float:
    client, sent = buffer.client, retype(buffer, line, KEY[: 3 + buffer.version % 7])
    found = client.request("textDocument/completion", buffer.at(line, len(buffer.lines[line])))
    labels = [item["label"] for item in found["items"]] if found else []
    verify(KEY in labels, "completion", labels, is_ours=client.is_ours)
    return client.arrived - sent


def hover(buffer: Buffer, line: int) -> float:
    client, sent = buffer.client, retype(buffer, line, f"{KEY}: {OTHER_VALUE} # {buffer.version}")
    found = client.request("textDocument/hover", buffer.at(line, buffer.lines[line].index(KEY) + 2))
    verify(
        "The type of Artifact produced" in json.dumps(found), "hover", found, is_ours=client.is_ours
    )
    return client.arrived - sent


def restore(buffer: Buffer) -> None:
    # The next edit cancels the peer's delayed validation, so there is nothing to wait for.
    if buffer.undo() and buffer.client.is_ours:
        found = buffer.diagnostics()
        verify(not found, "diagnostics after an undo", found)


def medians(
    buffers: Sequence[Buffer], keystrokes: Sequence[Keystroke], rounds: int
) -> dict[Keystroke, list[float]]:
    """The servers take turns, each while the others rest. The rounds move down the file."""
    for buffer in buffers:
        found = buffer.diagnostics()
        verify(not found, "diagnostics for a correct file", found, is_ours=buffer.client.is_ours)
        buffer.client.settle()
    times: dict[Keystroke, list[list[float]]] = {k: [[] for _ in buffers] for k in keystrokes}
    for turn in range(-_WARM_UP_ROUNDS, rounds):
        for keystroke in keystrokes:
            for buffer, samples in zip(buffers, times[keystroke], strict=True):
                lines = buffer.find(KEY)
                restore(buffer)
                buffer.client.settle()
                samples.append(keystroke(buffer, lines[turn * (len(lines) - 1) // (rounds - 1)]))
                buffer.diagnostics()
                buffer.client.settle()
    return {k: [median(samples[_WARM_UP_ROUNDS:]) for samples in times[k]] for k in keystrokes}
