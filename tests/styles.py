"""Writes data as YAML or JSON in a style drawn at random, as many hands and tools would."""

import json
import re
from collections import Counter

_BARE = re.compile(r"[^\W\d_][\w./-]*(:\w+)?")
# Spellings that a writer would lose by reading a number and writing it again.
_NUMBERS = {"3.1": "3.10", "123": "0123"}
_WORDS = ("true", "false", "null")


def styled(documents, rng, *, aliases=False, commented=False):
    """The text of a YAML file. Every comment in it is `# note N`, with a number of its own.

    With `commented`, every line that can take a comment has one.
    """
    writer = _Writer(rng, aliases)
    if commented:
        writer.rates["comment"] = 1
    text = "---\n".join(writer.document(data) for data in documents)
    if rng.random() < 0.4 and not text.endswith("\n\n"):
        text = text[:-1]
    return text.replace("\n", "\r\n") if rng.random() < 0.3 else text


def as_json(data, rng):
    return json.dumps(data, ensure_ascii=rng.random() < 0.3, indent=rng.choice([None, 2, 4, "\t"]))


def _values(data):
    yield json.dumps(data)
    for child in (
        data.values() if isinstance(data, dict) else data if isinstance(data, list) else ()
    ):
        yield from _values(child)


class _Writer:
    def __init__(self, rng, aliases):
        self.rng, self.aliases = rng, aliases
        self.step = rng.choice([1, 2, 2, 4])
        self.list_step = rng.choice([0, self.step])
        self.rates = {
            feature: rng.choice([0, 0.1, 0.5])
            for feature in ("flow", "quote", "block", "tag", "anchor", "comment", "blank", "spread")
        }
        self.count = 0

    def has(self, feature):
        return self.rng.random() < self.rates[feature]

    def number(self):
        self.count += 1
        return self.count

    def comment(self):
        return f" # note {self.number()}" if self.has("comment") else ""

    def document(self, data):
        self.anchors, self.uses = {}, Counter(_values(data))
        return self.flow_body(data, 1) + "\n" if self.has("flow") else self.entries(data, 0)

    def alias(self, data):
        return self.anchors.get(json.dumps(data))

    def properties(self, data):
        text, key = "", json.dumps(data)
        is_shared = self.aliases and self.uses[key] > 1 and self.rng.random() < 0.5
        if is_shared or self.has("anchor"):
            text = f"&a{self.number()} "
            if is_shared:
                self.anchors[key] = f"*a{self.count}"
        if self.has("tag"):
            tags = {str: "str", int: "int", float: "float", bool: "bool", dict: "map", list: "seq"}
            text += f"!!{tags[type(data)]} " if data is not None else ""
        return text

    def scalar(self, data):
        if not isinstance(data, str):
            return _NUMBERS.get(json.dumps(data), json.dumps(data))
        if _BARE.fullmatch(data) and data.lower() not in _WORDS and not self.has("quote"):
            return data
        if data.isprintable() and self.rng.random() < 0.5:
            return "'" + data.replace("'", "''") + "'"
        return json.dumps(data, ensure_ascii=False)

    def flow(self, data, at):
        if alias := self.alias(data):
            return alias + " "
        return self.properties(data) + self.flow_body(data, at)

    def flow_body(self, data, at):
        if isinstance(data, dict):
            parts = [f"{self.scalar(k)}: {self.flow(v, at + 1)}" for k, v in data.items()]
        elif isinstance(data, list):
            parts = [self.flow(item, at + 1) for item in data]
        else:
            return self.scalar(data)
        opener, closer = "{}" if isinstance(data, dict) else "[]"
        if not (parts and self.has("spread")):
            return opener + ", ".join(parts) + closer
        lines = "".join(f"{' ' * (at + 1)}{part},{self.comment()}\n" for part in parts)
        return f"{opener}{self.comment()}\n{lines}{' ' * at}{closer}"

    def entries(self, data, at):
        lines = []
        for key, value in data.items() if isinstance(data, dict) else enumerate(data):
            if lines and self.has("comment"):
                lines.append(f"{' ' * at}# note {self.number()}\n")
            lead = f"{self.scalar(key)}:" if isinstance(data, dict) else "-"
            lines.append(" " * at + lead + self.value(value, at, is_item=lead == "-"))
        return "".join(lines)

    def value(self, data, at, *, is_item):
        """What follows a colon or a dash in column `at`, with its last line break."""
        gap = "\n" * self.has("blank")
        if alias := self.alias(data):
            return f" {alias}{self.comment()}\n{gap}"
        properties = self.properties(data)
        if data is None and self.rng.random() < 0.7:
            return f" {properties}".rstrip() + f"{self.comment()}\n{gap}"
        if isinstance(data, str) and data.strip() and ("\n" in data or self.has("block")):
            return f" {properties}{self.block_scalar(data, at, gap)}"
        if not (data and isinstance(data, dict | list)) or self.has("flow"):
            return f" {properties}{self.flow_body(data, at + 1)}{self.comment()}\n{gap}"
        if is_item and not properties:
            return " " + self.entries(data, at + 2)[at + 2 :]
        step = self.list_step if isinstance(data, list) and not is_item else self.step
        return f" {properties}".rstrip() + self.comment() + "\n" + self.entries(data, at + step)

    def block_scalar(self, text, at, gap):
        body = text.rstrip("\n")
        breaks = len(text) - len(body)
        chomping = "-" if not breaks else "+" if breaks > 1 else self.rng.choice(["", "+"])
        style = self.rng.choice("|>") if "\n" not in body else "|"
        marks = [chomping, self.rng.choice(["", "2"])]
        self.rng.shuffle(marks)
        lines = "".join(" " * (at + 2) * bool(line) + line + "\n" for line in body.split("\n"))
        ending = "\n" * (breaks - 1) if chomping == "+" else gap
        return f"{style}{''.join(marks)}{self.comment()}\n{lines}{ending}"
