"""Write a picture as a Mermaid flowchart."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, pairwise

from huoban_lsp.graph.picture import Picture, Vertex, dotted, findings, one_line, verdict
from huoban_lsp.patterns import regex

_OPENING = "---\nconfig:\n  flowchart:\n    wrappingWidth: 320\n---\nflowchart TD\n"
_SHAPES = {
    "input": ("[/", "/]"),
    "stage": ("[", "]"),
    "checkpoint": ("{{", "}}"),
    "handler": ("[[", "]]"),
    "terminal": ("([", "])"),
}
_SIGNS = {"True": "✓", "False": "✗"}
# Strokes and translucent fills only, so that the reader's theme, light or dark, shows through.
_STYLES = {
    "input": "fill:#1a9aa822,stroke:#1a9aa8",
    "stage": "fill:#4c82e622,stroke:#4c82e6",
    "checkpoint": "fill:#b9873c22,stroke:#b9873c",
    "handler": "fill:#9070d822,stroke:#9070d8",
    "terminal": "fill:#868f9c22,stroke:#868f9c",
    "heading": "fill:#868f9c11,stroke:#868f9c66",
    "optional": "fill:none,stroke-dasharray:5 4",
    "warnings": "stroke:#d99a0b,stroke-width:3px",
    "errors": "stroke:#e5484d,stroke-width:3px",
}
# What Mermaid, Markdown or HTML would act on, even between quotes.
_SYNTAX = regex(
    r"""
    [!-'*+:-@\[-`{-~]
    | ^- | (?<=^\d)[.)] | (?<=\d\d)[.)](?=\ |$)  # a list
    | (?<=www)\.  # a link
    | (?<=direction)\ # Mermaid finds this statement anywhere in a line
    """,
    re.VERBOSE,
)
# Mermaid 10 and 11 find these after decoding entities: an icon, a formula, a line break, and their
# own stand-ins for the two ends of an entity. Only an invisible character in between stops them.
_SEAM = regex(r"(?<=:)(?=fa-)|(?<=\$)(?=\$)|(?<=\\)(?=n)|(?<=ﬂ)(?=°)|(?<=¶)(?=ß)")


def render(picture: Picture) -> str:
    start = Vertex("terminal", picture.title, picture.subtitle, readiness=picture.readiness)
    start.handlers = picture.start.handlers
    anchors = [start, *picture.steps, picture.end]
    attached = _with_handlers([*picture.inputs, *anchors])
    taken = set(attached)
    loose = [node for node in _with_handlers(picture.unplaced) if node not in taken]
    # A box around the stages, as in the SVG, would make Mermaid route edges through nodes.
    groups = {
        picture.every_stage: picture.every_stage.handlers,
        picture.unattached: loose + picture.unattached.handlers,
    }
    groups = {group: members for group, members in groups.items() if members}
    # Users' names never become ids, so none can be a keyword such as `end`.
    ids = _ids([*attached, *groups, *chain(*groups.values())])

    lines = [_node(node, ids) for node in attached]
    for group, members in groups.items():
        lines.append(f'subgraph {ids[group]}["{_escape(group.title)}"]')
        lines += [*(f"  {_node(node, ids)}" for node in members), "end"]
    lines += (f"{ids[a]} ==> {ids[b]}" for a, b in pairwise(anchors))
    lines += _data(picture, ids)
    for anchor in anchors + picture.unplaced:
        for handler in anchor.handlers:
            lines.append(f"{ids[anchor]} {'-.-' if handler.optional else '---'} {ids[handler]}")
    lines += _classes(ids)
    return _OPENING + "".join(f"  {line}\n" for line in lines)


def _with_handlers(nodes: list[Vertex]) -> list[Vertex]:
    return [*nodes, *dict.fromkeys(handler for node in nodes for handler in node.handlers)]


def _ids(nodes: list[Vertex]) -> dict[Vertex, str]:
    counts: dict[str, int] = defaultdict(int)
    ids = {}
    for node in nodes:
        counts[node.kind] += 1
        ids[node] = f"{node.kind}{counts[node.kind]}"
    return ids


def _node(node: Vertex, ids: dict[Vertex, str]) -> str:
    rows = [node.aside, *(text for _, text in node.lines)]
    if node.readiness:
        rows.append(f"{_SIGNS.get(node.readiness, '?')} {verdict(node.readiness)}")
    if counts := findings(node):
        rows.append(f"⚠ {dotted(*counts.values())}")
    label = "<br>".join([f"<b>{_escape(node.title)}</b>", *filter(None, map(_escape, rows))])
    opening, closing = _SHAPES[node.kind]
    return f'{ids[node]}{opening}"{label}"{closing}'


def _data(picture: Picture, ids: dict[Vertex, str]) -> Iterator[str]:
    """One arrow for all the data between two parts."""
    labels: dict[tuple[Vertex, Vertex], list[str]] = defaultdict(list)
    for flow in picture.data:
        if flow.source:
            labels[flow.source, flow.to].append(flow.label)
    for (source, stage), names in labels.items():
        label = "<br>".join(filter(None, map(_escape, dict.fromkeys(names))))
        arrow = f'-->|"{label}"|' if label else "-->"
        yield f"{ids[source]} {arrow} {ids[stage]}"


def _classes(ids: dict[Vertex, str]) -> Iterator[str]:
    members: dict[str, list[str]] = defaultdict(list)
    for node, name in ids.items():
        for style in (node.kind, *["optional"] * node.optional, *list(findings(node))[:1]):
            members[style].append(name)
    for style, declarations in _STYLES.items():
        if style in members:
            yield f"classDef {style} {declarations}"
            yield f"class {','.join(members[style])} {style}"


def _escape(text: str) -> str:
    text = _SEAM.sub("\u2060", one_line(text))
    return _SYNTAX.sub(lambda match: f"#{ord(match[0])};", text)
