"""Where everything goes: data on the left, stages down the middle, handlers on the right.

Each column has its own space and each label its own row, so nothing can overlap.
"""

from collections import defaultdict
from dataclasses import dataclass, field

from huoban_lsp.runs.graph.measure import fit, width, wrap
from huoban_lsp.runs.graph.outline import Node, Tone, findings, heading, outline, verdict
from huoban_lsp.runs.graph.picture import Picture

HEADING, TITLE, BODY, SMALL = 18, 13, 12, 11  # font sizes
MARGIN = 28
PAD = 12  # inside a card, and between the cards and their frame
INDENT = 42  # of a card's text, past its icon
HEAD = 36  # the height of a card's title row
LINE = 18  # the height of each row after it
TRUNK = 52  # between the stages and the handlers
_PORT = 20  # between two wires at one stage
_LABEL = 150  # the widest label on a wire
_STEP_GAP, _STACK_GAP = 28, 16


@dataclass(slots=True)
class Box:
    x: int
    y: int
    width: int
    height: int

    @property
    def right(self) -> int:
        return self.x + self.width

    @property
    def bottom(self) -> int:
        return self.y + self.height


@dataclass(slots=True)
class Card(Box):
    node: Node
    title: str
    aside: str
    lines: list[tuple[Tone, str]]
    repeat: bool  # a handler is drawn in full once, and as one line wherever else it is attached
    handlers: list["Card"] = field(default_factory=list)


@dataclass(slots=True, eq=False)
class Wire:
    """One input or output, on its way to all the stages that take it."""

    name: str
    label: str  # the name, cut to fit
    origin: str | None  # the id of the stage whose output it is
    source: int | None = None  # the y of each end
    sinks: list[int] = field(default_factory=list)
    lane: int = 0  # counted outwards from the stages
    x: int = 0


@dataclass(slots=True)
class Layout:
    column: Box  # of inputs and stages
    wires: list[Wire]
    width: int = 0
    height: int = 0
    cards: list[Card] = field(default_factory=list)  # in that column; they hold the handlers' cards
    sequence: list[Card] = field(default_factory=list)  # from start to end
    frame: Box | None = None  # around the stages, when a handler applies to all of them


@dataclass(slots=True)
class _Ports:
    taken: list[Wire] = field(default_factory=list)
    given: list[Wire] = field(default_factory=list)


def lay_out(picture: Picture) -> Layout:
    plan = outline(picture)
    title, subtitle = heading(picture)
    framed = bool(plan.every_stage.handlers)
    loose = [Node("heading", plan.unattached.title), *plan.unplaced] if plan.unplaced else []
    loose += [plan.unattached] if plan.unattached.handlers else []
    nodes = [*plan.inputs, plan.start, *[plan.every_stage] * framed, *plan.steps, plan.end, *loose]
    wires, ports = _wires(picture, plan.inputs, plan.stages)
    gutter = _assign_lanes(wires, [ports[node] for node in nodes])
    handlers = {handler for node in nodes for handler in node.handlers}
    top = MARGIN + (68 if subtitle else 48)
    column = Box(MARGIN + gutter + PAD * framed, top, _column_width(nodes, 240, 420), 0)
    side = Box(column.right + TRUNK, top, _column_width(list(handlers), 200, 380), 0)
    layout = Layout(column, wires)

    y = side_y = top
    drawn: set[Node] = set()
    for node in nodes:
        if node is plan.start and plan.inputs:
            y += _STEP_GAP - _STACK_GAP
        if node is plan.end and layout.frame:
            layout.frame.height = y - _STEP_GAP + PAD - layout.frame.y
            y += PAD
        if node.handlers or node.kind == "heading":
            y = max(y, side_y)
        card = _card(node, column, y)
        _connect(card, ports[node])
        for handler in node.handlers:
            card.handlers.append(_card(handler, side, max(y, side_y), repeat=handler in drawn))
            side_y = card.handlers[-1].bottom + _STACK_GAP
            drawn.add(handler)
        layout.cards.append(card)
        if node is plan.every_stage:
            layout.frame = Box(column.x - PAD, y, column.width + 2 * PAD, 0)
        if node.kind in ("input", "heading") or node in plan.unplaced:
            y = card.bottom + (4 if node.kind == "heading" else _STACK_GAP)
        else:
            layout.sequence.append(card)
            y = card.bottom + _STEP_GAP

    header = max(width(title, HEADING) + badge_width(picture.readiness), width(subtitle, BODY))
    right = side.right if handlers else column.right
    layout.width = max(right, MARGIN + min(header, 720)) + MARGIN
    layout.height = max(layout.cards[-1].bottom, side_y - _STACK_GAP) + MARGIN
    return layout


def badge_width(readiness: str) -> int:
    """Of a readiness icon and its word, with the space before them."""
    return width(verdict(readiness), SMALL) + 32 if readiness else 0


def mark_width(words: str) -> int:
    """Of a count of findings."""
    return width(words, SMALL) + 14


def _column_width(nodes: list[Node], least: int, most: int) -> int:
    for node in nodes:
        aside = width(node.aside, SMALL) + PAD if node.aside else 0
        rows = [width(node.title, TITLE) + aside + badge_width(node.readiness)]
        rows += [width(text, BODY) for _, text in node.lines]
        # The marks keep to the right half, clear of the arrow from above.
        marks = sum(map(mark_width, findings(node.part).values())) + 20
        least = max(least, INDENT + max(rows) + PAD + 2, 2 * marks)
        if least >= most:
            return most
    return least + least % 2


def _card(node: Node, column: Box, y: int, repeat: bool = False) -> Card:
    room = column.width - INDENT - PAD
    lines: list[tuple[Tone, str]] = [
        (tone, row)
        for tone, text in ([] if repeat else node.lines)
        for row in wrap(text, BODY, room, 3 if tone == "prose" else 1)
    ]
    room -= 0 if repeat else badge_width(node.readiness)
    aside = node.event if repeat else node.aside
    aside = aside and fit(aside, SMALL, max(room // 2, room - width(node.title, TITLE) - PAD))
    title = fit(node.title, TITLE, room - (width(aside, SMALL) + PAD if aside else 0))
    height = HEAD + (LINE * len(lines) + 2 if lines else 0)
    card = Card(column.x, y, column.width, height, node, title, aside, lines, repeat)
    if node.kind == "terminal":
        card.width = 2 * (width(title, TITLE) // 2 + 28)
        card.x += (column.width - card.width) // 2
    return card


def _wires(
    picture: Picture, inputs: list[Node], stages: list[Node]
) -> tuple[list[Wire], dict[Node, _Ports]]:
    wires: dict[tuple[Node | int, str], Wire] = {}
    ports: dict[Node, _Ports] = defaultdict(_Ports)

    def wire(source: Node | int, name: str) -> Wire:
        if (source, name) not in wires:
            origin = source.title if isinstance(source, Node) and source.kind == "stage" else None
            wires[source, name] = Wire(name, fit(name, SMALL, _LABEL), origin)
            if isinstance(source, Node):
                ports[source].given.append(wires[source, name])
        return wires[source, name]

    for stage, node in zip(picture.stages, stages, strict=True):
        for output in stage.outputs:
            wire(node, output)
    for index, flow in enumerate(picture.data):
        source: Node | int = index  # data of unknown origin shares a wire with nothing
        if flow.from_stage is not None:
            source = stages[flow.from_stage]
        elif flow.from_input is not None:
            source = inputs[flow.from_input]
        ports[stages[flow.to]].taken.append(wire(source, flow.label))
    return list(wires.values()), ports


def _assign_lanes(wires: list[Wire], rows: list[_Ports]) -> int:
    """Give each wire a lane, the shortest nearest the stages; return the width that they take."""
    spans: dict[Wire, list[int]] = defaultdict(list)
    for position, wire in enumerate(wire for row in rows for wire in row.taken + row.given):
        spans[wire].append(position)
    lanes: list[int] = []  # a bit for each position that a wire in the lane passes
    for wire in sorted(wires, key=lambda wire: spans[wire][-1] - spans[wire][0]):
        span = spans[wire]
        if len(span) > 1:
            bits = (2 << span[-1]) - (1 << span[0])
            wire.lane = next((i for i, used in enumerate(lanes) if not used & bits), len(lanes))
            if wire.lane == len(lanes):
                lanes.append(0)
            lanes[wire.lane] |= bits
    pitch = 12 if len(lanes) <= 12 else 8
    outermost = max(len(lanes) - 1, 0)
    for wire in wires:
        wire.x = MARGIN + (outermost - wire.lane) * pitch
    return outermost * pitch + max((width(wire.label, SMALL) + 32 for wire in wires), default=0)


def _connect(card: Card, ports: _Ports) -> None:
    """Data comes in at the top of a card, and leaves at the bottom."""
    card.height = max(card.height, HEAD + _PORT * (len(ports.taken) + len(ports.given) - 1))
    # In these orders, the wires at one card do not cross each other.
    for row, wire in enumerate(sorted(ports.taken, key=lambda wire: wire.lane)):
        wire.sinks.append(card.y + HEAD // 2 + row * _PORT)
    for row, wire in enumerate(sorted(ports.given, key=lambda wire: wire.lane)):
        wire.source = card.bottom - HEAD // 2 - row * _PORT
