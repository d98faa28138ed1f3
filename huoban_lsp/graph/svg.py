"""Draw a picture as a standalone SVG, in light and dark."""

from collections import defaultdict
from collections.abc import Iterator
from html import escape
from itertools import pairwise

from huoban_lsp.graph.layout import (
    BODY,
    HEAD,
    HEADING,
    INDENT,
    LINE,
    NEST,
    PAD,
    SMALL,
    TITLE,
    TRUNK,
    Box,
    Card,
    Layout,
    Wire,
    badge_width,
    lay_out,
    mark_width,
)
from huoban_lsp.graph.measure import fit, width
from huoban_lsp.graph.picture import Picture, Vertex, dotted, findings, one_line, verdict

_COLOURS = {  # light, dark
    "page": ("#fbfbfa", "#15181d"),
    "card": ("#ffffff", "#20252d"),
    "frame": ("#f1f2f4", "#1a1e24"),
    "border": ("#c8cdd5", "#414a58"),
    "line": ("#868f9c", "#768192"),
    "ink": ("#1d232b", "#e7ebf0"),
    "muted": ("#5b6573", "#9fa9b7"),
    "stage": ("#2b5fc7", "#82aefc"),
    "input": ("#0c7682", "#56c5d0"),
    "input-tint": ("#edf8f8", "#16282d"),
    "checkpoint": ("#8a5a1c", "#dcb377"),
    "checkpoint-tint": ("#fcf5e8", "#2a251d"),
    "handler": ("#7049bd", "#b9a0f5"),
    "handler-tint": ("#f5f1fd", "#242137"),
    "good": ("#19773b", "#5bc982"),
    "bad": ("#c92a35", "#ff8585"),
    "warning": ("#e9a712", "#edb73f"),
    "on-warning": ("#2b2000", "#15181d"),
    "wire-0": ("#2b5fc7", "#82aefc"),
    "wire-1": ("#0c7682", "#56c5d0"),
    "wire-2": ("#a8438b", "#e595cd"),
    "wire-3": ("#66701c", "#b4c16a"),
}
_LIGHT, _DARK = (";".join(f"--{k}:{pair[i]}" for k, pair in _COLOURS.items()) for i in (0, 1))
_FONTS = (
    "ui-monospace,SFMono-Regular,Menlo,Consolas,'DejaVu Sans Mono','Liberation Mono',"
    "'PingFang SC','Microsoft YaHei','Noto Sans CJK SC',monospace"
)
# `&` is the root. A part's `--accent` and `--tint` colour all that is in it.
_CSS = f"""
&{{{_LIGHT};font-family:{_FONTS};font-size:{BODY}px;font-variant-ligatures:none}}
@media (prefers-color-scheme:dark){{&:not(.light){{{_DARK}}}}}
&.dark{{{_DARK}}}
& text{{fill:var(--muted)}}
& path{{fill:none;stroke-width:1.5;stroke-linecap:round;stroke-linejoin:round}}
& .page{{fill:var(--page)}}
& .frame{{fill:var(--frame);stroke:var(--border);stroke-opacity:.6}}
& .heading{{font-size:{HEADING}px;font-weight:700;fill:var(--ink)}}
& .name{{font-size:{TITLE}px;font-weight:700;fill:var(--ink)}}
& .small{{font-size:{SMALL}px}}
& .prose{{fill:var(--ink)}}
& .provider{{fill:var(--accent)}}
& .link{{outline:none}}
& .link:hover text,& .link:focus text{{text-decoration:underline}}
& .middle{{text-anchor:middle}}
& .end{{text-anchor:end}}
& .order{{--accent:var(--line)}}
& .stage{{--accent:var(--stage);--tint:var(--card)}}
& .input{{--accent:var(--input);--tint:var(--input-tint)}}
& .checkpoint{{--accent:var(--checkpoint);--tint:var(--checkpoint-tint)}}
& .handler,& .hooks{{--accent:var(--handler);--tint:var(--handler-tint)}}
& .terminal rect{{fill:var(--ink)}}
& .terminal .name{{fill:var(--page)}}
& .stroke{{stroke:var(--accent)}}
& .solid{{fill:var(--accent)}}
& .icon{{fill:var(--accent);stroke:var(--accent);stroke-width:1.25}}
& .inverse{{fill:var(--page);font-weight:700}}
& .box{{fill:var(--tint);stroke:var(--accent);stroke-opacity:.7;stroke-width:1.25}}
& .stage .box{{stroke:var(--border);stroke-opacity:1}}
& .optional .box{{fill:var(--page);stroke-dasharray:5 4}}
& .optional .icon{{fill:none}}
& .dashed{{stroke-dasharray:3 4}}
& .has-warnings .box{{stroke:var(--warning);stroke-opacity:1;stroke-width:2}}
& .has-errors .box{{stroke:var(--bad);stroke-opacity:1;stroke-width:2}}
& .part{{outline:none}}
& .part:hover .box,& .part:focus .box{{stroke:var(--ink);stroke-opacity:1;stroke-width:2}}
& .ready{{--accent:var(--good)}}
& .not-ready,& .errors{{--accent:var(--bad)}}
& .unknown,& .dangling{{--accent:var(--muted)}}
& .warnings{{--accent:var(--warning)}}
& .warnings text{{fill:var(--on-warning)}}
& .readiness text,& .wire text{{fill:var(--accent)}}
& .sign{{stroke:var(--page)}}
& .wire .stroke{{stroke-width:1.25;stroke-opacity:.75}}
& .wire:hover .stroke{{stroke-width:3;stroke-opacity:1}}
{"".join(f"& .hue-{i}{{--accent:var(--wire-{i})}}" for i in range(4))}
""".replace("&", ".huoban-graph")

# Paths relative to their centres.
_ICONS = {
    "input": "m-6-5h8l5 5-5 5h-8z",
    "checkpoint": "m0-7 7 7-7 7-7-7z",
    "handler": "m2-8-7.5 9.5h5l-1.5 6.5 7.5-9.5h-5z",
}
_SIGNS = {
    "True": ("ready", "m-3 0 2 2.5 4-5"),
    "False": ("not-ready", "m-2.5-2.5 5 5m0-5-5 5"),
    "Unknown": ("unknown", "m-2-2a2 2 0 1 1 3 1.7q-1 .5-1 1.2m0 2.6v.1"),
}


def render(picture: Picture, room: int | None = None) -> str:
    """`room` is the width to keep within, in pixels."""
    layout = lay_out(picture, room)
    size = f'width="{layout.width}" height="{layout.height}"'
    cards: dict[Vertex, list[Card]] = defaultdict(list)
    for anchor in layout.cards:
        for card in (anchor, *anchor.handlers):
            cards[card.node].append(card)
    elements = [
        f'<svg xmlns="http://www.w3.org/2000/svg" class="huoban-graph" {size}'
        f' viewBox="0 0 {layout.width} {layout.height}" role="group"'
        f' aria-label="{escape(one_line(picture.title))}">',
        f"<style>{_CSS}</style>",
        f'<rect class="page" {size}/>',
        *_header(picture, layout),
        *([_rect("frame", layout.frame, 14)] if layout.frame else []),
        _order(layout),
        *(_node(node, places, layout) for node, places in cards.items()),
        *(_hooks(card, layout) for card in layout.cards if card.handlers),
        *(_wire(wire, layout.column.x) for wire in layout.wires),
        "</svg>\n",
    ]
    return "\n".join(elements)


def _header(picture: Picture, layout: Layout) -> Iterator[str]:
    title, subtitle = picture.title, picture.subtitle
    margin, room = layout.margin, layout.width - 2 * layout.margin
    shown = fit(title, HEADING, room - badge_width(picture.readiness))
    yield f"<g>{_tooltip(title, subtitle)}"
    yield _text("heading", margin, margin + 16, shown)
    yield _text("detail", margin, margin + 38, fit(subtitle, BODY, room))
    yield _readiness(picture.readiness, margin + width(shown, HEADING), margin + 10)
    yield "</g>"


def _order(layout: Layout) -> str:
    x = layout.spine
    steps = list(pairwise(layout.sequence))
    lines = "".join(f"M{x} {above.bottom}V{below.y - 7}" for above, below in steps)
    heads = "".join(f"M{x} {below.y - 1}l-4.5-8h9z" for _, below in steps)
    return f'<g class="order">{_path("stroke", lines)}{_path("solid", heads)}</g>'


def _hooks(anchor: Card, layout: Layout) -> str:
    shapes = _chain(anchor) if layout.is_narrow else _tree(anchor, layout.column)
    return f'<g class="hooks">{"".join(shapes)}</g>'


def _chain(anchor: Card) -> Iterator[str]:
    """Joins a card to the handlers under it. A heading stands right above them already."""
    x = anchor.handlers[0].x + INDENT // 2 + 1
    if anchor.node.kind != "heading":
        yield _dot(x, anchor.bottom, 3.5)
    for above, card in pairwise([anchor, *anchor.handlers]):
        if above.bottom < card.y:
            style = "stroke dashed" if card.node.optional else "stroke"
            yield _path(style, f"M{x} {above.bottom}V{card.y}")


def _tree(anchor: Card, column: Box) -> list[str]:
    """Joins a card to the handlers beside it."""
    x, y = anchor.right + PAD * (anchor.node.kind == "heading"), anchor.y + HEAD // 2
    trunk = column.right + TRUNK - 22
    # The trunk is solid as far as the last required handler.
    solid = max((card.y for card in anchor.handlers if not card.node.optional), default=-1)
    lines: dict[str, list[str]] = {"stroke": [], "stroke dashed": []}
    start = f"M{x} {y}H{trunk}"
    for card in anchor.handlers:
        row = card.y + HEAD // 2
        fork = max(y, row - 8)
        stem_style = "stroke" if card.y <= solid else "stroke dashed"
        branch_style = "stroke dashed" if card.node.optional else "stroke"
        lines[stem_style].append(f"{start}V{fork}")
        start = f"M{trunk} {fork}"
        # An unbroken path keeps its dashes even.
        lines[branch_style].append("" if branch_style == stem_style else start)
        lines[branch_style].append(f"Q{trunk} {row} {trunk + 8} {row}H{card.x}")
    return [_dot(x, y, 3.5), *(_path(style, "".join(line)) for style, line in lines.items())]


def _node(node: Vertex, cards: list[Card], layout: Layout) -> str:
    card = cards[0]
    if node.kind == "heading" and layout.is_narrow:
        return _text("small", card.x + NEST, card.y + 20, card.title)
    if node.kind == "heading":
        return _text("small end", card.right, card.y + 22, card.title)
    if node.target is None:
        name = _text("name middle", card.x + card.width // 2, card.y + 23, card.title)
        return f'<g class="terminal">{_rect("pill", card, HEAD // 2)}{name}</g>'
    counts = findings(node)
    classes = ["part", node.kind, *["optional"] * node.optional, *(f"has-{s}" for s in counts)]
    tooltip = _tooltip(
        dotted(node.title, node.aside),
        *(text for _, text in node.lines),
        dotted(verdict(node.readiness), *counts.values()),
    )
    return (
        f'<g class="{" ".join(classes)}" data-target="{node.target}" tabindex="0">{tooltip}'
        f"{''.join(shape for each in cards for shape in _card(each))}"
        f"{''.join(_marks(card, counts))}</g>"
    )


def _card(card: Card) -> Iterator[str]:
    node, x, y = card.node, card.x + INDENT // 2 + 1, card.y + HEAD // 2
    yield _rect("box", card, 8)
    if node.kind == "stage":
        half = 10 if node.number < 100 else 14
        yield _rect("solid", Box(x - half, y - 10, 2 * half, 20), 6)
        yield _text("small middle inverse", x, y + 4, str(node.number))
    else:
        yield _path("icon", f"M{x} {y}{_ICONS[node.kind]}")
    yield _text("name", card.x + INDENT, y + 5, card.title)
    readiness = "" if card.repeat else node.readiness
    right = card.right - PAD - (0 if card.badge_row else badge_width(readiness))
    yield _text("small end", right, y + 4, card.aside)
    if card.badge_row:
        yield _readiness(readiness, card.x + INDENT - 13, y + 4 + card.badge_row * LINE)
    else:
        yield _readiness(readiness, right, y)
    for row, (tone, text) in enumerate(card.lines, 1):
        shape = _text(tone, card.x + INDENT, y + 6 + row * LINE, text)
        if (target := node.links.get(tone)) is not None:
            shape = f'<g class="link" data-target="{target}" tabindex="0">{shape}</g>'
        yield shape


def _marks(card: Card, counts: dict[str, str]) -> Iterator[str]:
    """The counts of findings, astride the card's top edge."""
    right = card.right - 8
    for severity, words in reversed(counts.items()):
        box = Box(right - mark_width(words), card.y - 10, mark_width(words), 16)
        text = _text("small middle inverse", box.x + box.width // 2, card.y + 2, words)
        yield f'<g class="{severity}">{_rect("solid", box, 8)}{text}</g>'
        right = box.x - 4


def _readiness(readiness: str, x: int, y: int) -> str:
    if not readiness:
        return ""
    name, sign = _SIGNS.get(readiness, _SIGNS["Unknown"])
    return (
        f'<g class="readiness {name}">{_dot(x + 20, y, 7)}{_path("sign", f"M{x + 20} {y}{sign}")}'
        f"{_text('small', x + 32, y + 4, verdict(readiness))}</g>"
    )


def _wire(wire: Wire, edge: int) -> str:
    """A wire leaves its source at a dot, and enters each stage at an arrow."""
    source = [] if wire.source is None else [wire.source]
    ends = sorted(source + wire.sinks)
    if len(ends) == 1 or wire.is_cut:
        line = "".join(f"M{edge} {y}h-{width(wire.label, SMALL) + 18}" for y in ends)
    else:
        first, *between, last = ends
        line = f"M{edge} {first}H{wire.x + 8}q-8 0-8 8V{last - 8}q0 8 8 8H{edge}"
        line += "".join(f"M{wire.x} {y - 8}q0 8 8 8H{edge}" for y in between)
    tooltip = _tooltip(dotted(wire.origin or "", wire.name))
    shapes = [tooltip, _path("stroke", line), *(_dot(edge, y, 3) for y in source)]
    shapes.append(_path("solid", "".join(f"M{edge} {y}l-8-4v8z" for y in wire.sinks)))
    labelled = wire.sinks if wire.origin is None else ends  # an input's card says its name
    shapes += (_text("small end", edge - 18, y - 5, wire.label) for y in labelled)
    hue = f"hue-{wire.lane % 4}" if len(ends) > 1 else "dangling"
    return f'<g class="wire {hue}">{"".join(shapes)}</g>'


def _tooltip(*lines: str) -> str:
    text = "\n".join(one_line(line) for line in lines if line)
    return f"<title>{escape(text, quote=False)}</title>"


def _text(classes: str, x: int, y: int, text: str) -> str:
    return text and f'<text class="{classes}" x="{x}" y="{y}">{escape(text, quote=False)}</text>'


def _rect(classes: str, box: Box, radius: int) -> str:
    return (
        f'<rect class="{classes}" x="{box.x}" y="{box.y}" width="{box.width}"'
        f' height="{box.height}" rx="{radius}"/>'
    )


def _path(classes: str, path: str) -> str:
    return path and f'<path class="{classes}" d="{path}"/>'


def _dot(x: int, y: int, radius: float) -> str:
    return f'<circle class="solid" cx="{x}" cy="{y}" r="{radius}"/>'
