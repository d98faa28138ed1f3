"""Seeded YAML for differential tests: data to emit, odd but plausible text, and slips in it."""

import io

from ruamel.yaml import YAML

WORDS = [
    *("rye", "last ferry", "shore power supply", "it's", 'a "tin"', "渡船", "😀", "a\\b", "x"),
    *("http://a:80/b?c=d#e", "sha256:00", "a: b", "a #b", "- a", "?help", ":a", "a:", "why ? so"),
    *("007", "1.0", "1e21", "0x1F", "0o17", "1_000", "12:30", "true", "on", "~", "null", "-", ""),
    *("!important", "&a", "*a", "[a]", "{a}", "a, b", "|", ">", "%", "@", "---", "...", "#", "="),
    *("\n", "\n\n", "\n ", " ", "  ", "\t", "\n\t", "\r\n", "\x85", "\u2028", "\x1b", "\ufeff"),
]
SCALARS = [
    *(
        "a",
        "b",
        "c d",
        "e",
        "007",
        "1.0",
        "7",
        "'7'",
        "1e-7",
        "True",
        "~",
        ".inf",
        "-x",
        "?x",
        ":x",
    ),
    *("x:y", "x?", "x ? y", "x#y", "it's", '"q"', "'q'", '"\\ud83d\\ude00\\x41\\/"', "''", "渡船"),
]
PROPERTIES = ["&a", "&b", "&a.b", "&a:1", "&审", "!!str", "!!int", "!!float", "!", "!x", "!!map &a"]
SCRAPS = [
    *"{}[]:,-#&*!|>'\"%?\\\t\n +1a",
    *("\n ", "\n  ", "\n\n", "\n\t", ": ", "- ", "? ", " #", "&a ", "*a", "!!str ", "|\n", "\\\n"),
]


def data(rng, depth=3):
    kind = rng.random()
    if depth == 0 or kind < 0.3:
        return rng.choice([None, True, 7, -1.5, 1e22]) if rng.random() < 0.15 else _text(rng)
    if kind < 0.6:
        return [data(rng, depth - 1) for _ in range(rng.randrange(4))]
    return {data(rng, 0): data(rng, depth - 1) for _ in range(rng.randrange(4))}


def _text(rng):
    return rng.choice(["", " "]).join(rng.choices(WORDS, k=rng.choice([1, 1, 2, 3, 9])))


def emit_with_ruamel(rng, value):
    yaml, stream = YAML(typ=rng.choice(["rt", "safe"]), pure=True), io.StringIO()
    yaml.width = rng.choice([10, 30, 80])
    yaml.default_flow_style = rng.choice([None, False, True])
    yaml.default_style = rng.choice([None, None, None, '"', "'", "|", ">"])
    yaml.sort_base_mapping_type_on_output = False
    yaml.dump(value, stream)
    return stream.getvalue()


def options_for_node(rng):
    return {
        "lineWidth": rng.choice([0, 20, 80]),
        "minContentWidth": 5,
        "indent": rng.choice([1, 2, 4]),
        "indentSeq": rng.random() < 0.5,
        "collectionStyle": rng.choice(["any", "block", "flow"]),
        "doubleQuotedMinMultiLineLength": rng.choice([1, 40]),
        "defaultStringType": rng.choice(
            ["PLAIN", "PLAIN", "QUOTE_DOUBLE", "QUOTE_SINGLE", "BLOCK_LITERAL", "BLOCK_FOLDED"]
        ),
    }


def by_hand(rng, indent=0, depth=3):
    """A block collection, in forms that no emitter uses."""
    is_list, lines = indent > 0 and rng.random() < 0.4, []
    for _ in range(rng.randint(1, 3)):
        key = _properties(rng) + rng.choice(SCALARS)
        lead = "-" if is_list else rng.choice([f"{key}:"] * 6 + [f"? {key}\n{' ' * indent}:"])
        lines.append(" " * indent + lead + _value(rng, indent, depth, is_compact=is_list))
        lines.append(rng.choice([""] * 9 + ["\n", "# note\n", "   # note\n", "  \n", "\t\n"]))
    return "".join(lines)


def _value(rng, indent, depth, *, is_compact):
    kind, deeper = rng.random(), indent + rng.randint(1, 3)
    if depth and kind < 0.3:
        nested = by_hand(rng, deeper, depth - 1)
        if is_compact and deeper > indent + 1 and rng.random() < 0.7:
            return nested[indent + 1 :]
        return f" {_properties(rng)}\n{nested}"
    start = rng.choice([" "] * 8 + ["\t", "\n" + " " * deeper]) + _properties(rng)
    if kind < 0.5:
        header = rng.choice("|>") + rng.choice(["", "", "-", "+", "1", "2+", "-1", " # note"])
        texts = rng.choices(["x", "y z", " x", "\tx", "# x", "", " ", None], k=rng.randrange(5))
        lines = ("\n" if text is None else f"{' ' * deeper}{text}\n" for text in texts)
        return f"{start}{header}\n{''.join(lines)}"
    text = _flow(rng, 2 if kind < 0.75 else 0)
    breaks = [" "] * 9 + ["\n" + " " * deeper, "\n\n" + " " * deeper]
    return start + "".join(rng.choice(breaks) if char == " " else char for char in text) + "\n"


def _flow(rng, depth):
    if depth == 0 or rng.random() < 0.2:
        return rng.choice([*SCALARS, "a b c", '"a b\\ c "', "' a b'", "*a", ""])
    brackets = rng.choice(["[{}]", "{{{}}}", "[ {} ]", "{{ {}, }}"])
    entries = [
        (_flow(rng, 0) + rng.choice([": ", ": ", " : ", ":"]) if rng.random() < 0.5 else "")
        + _properties(rng)
        + _flow(rng, depth - 1)
        for _ in range(rng.randint(1, 3))
    ]
    return brackets.format(rng.choice([", ", ","]).join(entries))


def _properties(rng):
    return rng.choice(PROPERTIES) + " " if rng.random() < 0.08 else ""


def mutate(rng, text):
    at = rng.randrange(len(text) + 1)
    match rng.randrange(8):
        case 0 | 1 | 2:
            return text[:at] + rng.choice(SCRAPS) + text[at:]
        case 3 | 4:
            return text[:at] + text[at + rng.randint(1, 2) :]
        case 5:
            return text[:at] + text[at:].replace("\n ", "\n", 1)
        case 6:
            return text.removesuffix("\n")
        case _:
            return text.replace("\n", "\r\n")
