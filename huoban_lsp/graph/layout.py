"""Where everything goes: data on the left, stages down the middle, handlers on the right.

Where there is no room for that, each handler goes under the card that it is attached to.
Each column has its own space and each label its own row, so nothing can overlap.
"""

from bisect import bisect
from collections import defaultdict
from dataclasses import dataclass, field

from huoban_lsp.graph.measure import fit, width, wrap
from huoban_lsp.graph.picture import DOT, Picture, Tone, Vertex, findings, verdict

HEADING, TITLE, BODY, SMALL = 18, 13, 12, 11  # font sizes
MARGIN = 28
PAD = 12  # inside a card, and between the cards and their frame
INDENT = 42  # of a card's text, past its icon
HEAD = 36  # the height of a card's title row
LINE = 18  # the height of each row after it
TRUNK = 52  # between the stages and the handlers
_MOST_SHARED_LANES = 100  # further out, each wire has a lane of its own
_PORT = 20  # between two wires at one stage
_LABEL = 150  # the widest label on a wire
_LABEL_SPACE = 32  # beside a label, for the wire's corner and its arrowhead
_STEP_GAP, _STACK_GAP = 28, 16

# The narrow layout.
NARROWEST = 300
NEST = 34  # how far a handler is set in, to clear the arrow between two stages
_NARROW_MARGIN = 12
_NARROWEST_COLUMN = 190
_NARROWEST_PITCH = 4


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
    node: Vertex
    title: str
    aside: str
    lines: list[tuple[Tone, str]]
    badge_row: int  # the row that shows its readiness; the title's is 0
    repeat: bool  # a handler is drawn in full once, and as one line wherever else it is attached
    handlers: list["Card"] = field(default_factory=list)


@dataclass(slots=True, eq=False)
class Wire:
    """One input or output, on its way to all the stages that take it."""

    name: str
    origin: str | None  # the id of the stage whose output it is
    label: str = ""  # the name, cut to fit
    source: int | None = None  # the y of each end
    sinks: list[int] = field(default_factory=list)
    lane: int = 0  # counted outwards from the stages
    x: int = 0
    is_cut: bool = False  # with no lane left for it, only its labelled ends are drawn


@dataclass(slots=True)
class Layout:
    column: Box  # of inputs and stages
    wires: list[Wire]
    is_narrow: bool
    width: int = 0
    height: int = 0
    cards: list[Card] = field(default_factory=list)  # in that column; they hold the handlers' cards
    sequence: list[Card] = field(default_factory=list)  # from start to end
    frame: Box | None = None  # around the stages, when a handler applies to all of them

    @property
    def margin(self) -> int:
        return _NARROW_MARGIN if self.is_narrow else MARGIN

    @property
    def spine(self) -> int:
        """The x of the arrows from one step to the next."""
        return self.column.x + (INDENT // 2 + 1 if self.is_narrow else self.column.width // 2)


@dataclass(slots=True)
class _Ports:
    taken: list[Wire] = field(default_factory=list)
    given: list[Wire] = field(default_factory=list)


def lay_out(picture: Picture, room: int | None = None) -> Layout:
    """No wider than `room`, unless that is less than NARROWEST. Text keeps its size."""
    layout = _lay_out(picture, None)
    if room is None or layout.width <= room:
        return layout
    return _lay_out(picture, max(room, NARROWEST))


def _lay_out(picture: Picture, room: int | None) -> Layout:
    title, subtitle = picture.title, picture.subtitle
    framed = bool(picture.every_stage.handlers)
    loose = (
        [Vertex("heading", picture.unattached.title), *picture.unplaced] if picture.unplaced else []
    )
    loose += [picture.unattached] if picture.unattached.handlers else []
    nodes = [
        *picture.inputs,
        picture.start,
        *[picture.every_stage] * framed,
        *picture.steps,
        picture.end,
        *loose,
    ]
    wires, ports = _wires(picture)
    lanes = _assign_lanes(wires, [ports[node] for node in nodes])
    handlers = list({handler for node in nodes for handler in node.handlers})

    layout = Layout(Box(0, 0, 0, 0), wires, is_narrow=room is not None)
    column, margin = layout.column, layout.margin
    column.y = margin + (68 if subtitle else 48)
    if room is None:
        column.x = margin + _place_wires(wires, lanes, margin, None) + PAD * framed
        column.width = _column_width(nodes, 240, 420)
        side = Box(column.right + TRUNK, 0, _column_width(handlers, 200, 380), 0)
    else:
        inside = room - 2 * (margin + PAD * framed)
        most = min(inside * 2 // 5, inside - _NARROWEST_COLUMN)
        gutter = _place_wires(wires, lanes, margin, most)
        column.x, column.width = margin + gutter + PAD * framed, min(inside - gutter, 460)
        side = Box(column.x + NEST, 0, column.width - NEST, 0)
    bottom = _stack(layout, picture, nodes, ports, side)

    header = max(width(title, HEADING) + badge_width(picture.readiness), width(subtitle, BODY))
    right = max(side.right if handlers else 0, column.right + PAD * (framed and layout.is_narrow))
    longest_header = 720 if room is None else room - 2 * margin
    layout.width = max(right, margin + min(header, longest_header)) + margin
    layout.height = bottom + margin
    return layout


def _stack(
    layout: Layout, picture: Picture, nodes: list[Vertex], ports: dict[Vertex, _Ports], side: Box
) -> int:
    """Place the cards from the top down, the handlers' in `side`. Returns the lowest edge."""
    column, narrow = layout.column, layout.is_narrow
    y = side_y = column.y
    drawn: set[Vertex] = set()
    unplaced = set(picture.unplaced)
    for node in nodes:
        if node is picture.start and picture.inputs:
            y += _STEP_GAP - _STACK_GAP
        if node is picture.end and layout.frame:
            layout.frame.height = y - _STEP_GAP + PAD - layout.frame.y
            y += PAD
        if node.handlers or node.kind == "heading":
            y = max(y, side_y)
        card = _card(node, column, y, narrow=narrow)
        _connect(card, ports[node])
        if narrow:
            side_y = card.bottom + (0 if node.kind == "heading" else _STACK_GAP)
        for handler in node.handlers:
            attached = _card(handler, side, max(y, side_y), narrow=narrow, repeat=handler in drawn)
            card.handlers.append(attached)
            side_y = attached.bottom + _STACK_GAP
            drawn.add(handler)
        layout.cards.append(card)
        if node is picture.every_stage:
            layout.frame = Box(column.x - PAD, y, column.width + 2 * PAD, 0)
        last = card.handlers[-1] if narrow and card.handlers else card
        if node.kind in ("input", "heading") or node in unplaced:
            y = last.bottom + (4 if last.node.kind == "heading" else _STACK_GAP)
        else:
            layout.sequence.append(card)
            y = last.bottom + _STEP_GAP
    return max(layout.cards[-1].bottom, side_y - _STACK_GAP)


def badge_width(readiness: str) -> int:
    """Of a readiness icon and its word, with the space before them."""
    return width(verdict(readiness), SMALL) + 32 if readiness else 0


def mark_width(words: str) -> int:
    """Of a count of findings."""
    return width(words, SMALL) + 14


def _column_width(nodes: list[Vertex], least: int, most: int) -> int:
    for node in nodes:
        aside = width(node.aside, SMALL) + PAD if node.aside else 0
        rows = [width(node.title, TITLE) + aside + badge_width(node.readiness)]
        rows += [width(text, BODY) for _, text in node.lines]
        # The marks keep to the right half, clear of the arrow from above.
        marks = sum(map(mark_width, findings(node).values())) + 20
        least = max(least, INDENT + max(rows) + PAD + 2, 2 * marks)
        if least >= most:
            return most
    return least + least % 2


def _card(node: Vertex, column: Box, y: int, *, narrow: bool, repeat: bool = False) -> Card:
    whole = column.width - INDENT - PAD
    texts = [] if repeat else node.lines
    aside = node.event if repeat else node.aside
    badge = 0 if repeat else badge_width(node.readiness)
    # A narrow card gives the name the first row, and moves down what does not fit beside it.
    spare = whole - width(node.title, TITLE)
    is_badge_below = narrow and badge > max(spare, 0)
    room = whole if is_badge_below else whole - badge
    if narrow and aside and width(node.title, TITLE) + PAD + width(aside, SMALL) > room:
        texts, aside = [("detail", aside), *texts], ""
    lines = [(tone, row) for tone, text in texts for row in _rows(tone, text, whole, narrow)]
    aside = aside and fit(aside, SMALL, max(room // 2, room - width(node.title, TITLE) - PAD))
    title = fit(node.title, TITLE, room - (width(aside, SMALL) + PAD if aside else 0))
    rows = len(lines) + is_badge_below
    height = HEAD + (LINE * rows + 2 if rows else 0) + 4 * is_badge_below
    badge_row = rows if is_badge_below else 0
    card = Card(column.x, y, column.width, height, node, title, aside, lines, badge_row, repeat)
    if node.kind == "terminal":
        card.width = 2 * (width(title, TITLE) // 2 + 28)
        card.x += 0 if narrow else (column.width - card.width) // 2
    return card


def _rows(tone: Tone, text: str, room: int, narrow: bool) -> list[str]:
    if tone == "prose":
        return wrap(text, BODY, room, 5 if narrow else 3)
    if not narrow or width(text, BODY) <= room:
        return [fit(text, BODY, room)]
    return [row for phrase in text.split(DOT, 1) for row in wrap(phrase, BODY, room, 2)]


def _wires(picture: Picture) -> tuple[list[Wire], dict[Vertex, _Ports]]:
    wires: dict[tuple[Vertex | int, str], Wire] = {}
    ports: dict[Vertex, _Ports] = defaultdict(_Ports)

    def wire(source: Vertex | int, name: str) -> Wire:
        if (source, name) not in wires:
            origin = source.title if isinstance(source, Vertex) and source.kind == "stage" else None
            wires[source, name] = Wire(name, origin)
            if isinstance(source, Vertex):
                ports[source].given.append(wires[source, name])
        return wires[source, name]

    for stage in picture.stages:
        for output in stage.outputs:
            wire(stage, output)
    for index, flow in enumerate(picture.data):
        # Data of unknown origin shares a wire with nothing.
        ports[flow.to].taken.append(wire(flow.source or index, flow.label))
    return list(wires.values()), ports


def _assign_lanes(wires: list[Wire], rows: list[_Ports]) -> int:
    """Give each wire a lane, the shortest nearest the stages; return the number of lanes."""
    spans: dict[Wire, list[int]] = defaultdict(list)
    for position, wire in enumerate(wire for row in rows for wire in row.taken + row.given):
        spans[wire].append(position)
    count = 0
    shared: list[list[int]] = []  # for each lane, the positions at which its wires start and end
    for wire in sorted(wires, key=lambda wire: spans[wire][-1] - spans[wire][0]):
        first, last = spans[wire][0], spans[wire][-1]
        if first == last:
            continue
        # No wire that is already in a lane is long enough to reach past both ends of this one.
        free = (n for n, ends in enumerate(shared) if bisect(ends, first) == bisect(ends, last))
        wire.lane = next(free, count)
        count = max(count, wire.lane + 1)
        if wire.lane == len(shared) < _MOST_SHARED_LANES:
            shared.append([])
        if wire.lane < len(shared):
            at = bisect(shared[wire.lane], first)
            shared[wire.lane][at:at] = first, last
    return count


def _place_wires(wires: list[Wire], lanes: int, left: int, most: int | None) -> int:
    """Set the lanes side by side and cut the labels to fit; return the width that both take."""
    pitch, longest = 12 if lanes <= 12 else 8, _LABEL
    if most is not None:
        # The lanes may take half of the room that the labels' own spacing leaves.
        for_lanes = (most - _LABEL_SPACE) // 2
        pitch = max(_NARROWEST_PITCH, min(pitch, for_lanes // max(lanes, 1)))
        lanes = min(lanes, for_lanes // pitch + 1)
        longest = min(longest, most - _LABEL_SPACE - max(lanes - 1, 0) * pitch)
    outermost = max(lanes - 1, 0)
    for wire in wires:
        wire.label = fit(wire.name, SMALL, longest)
        wire.is_cut = wire.lane > outermost
        wire.x = left + (outermost - wire.lane) * pitch
    labels = max((width(wire.label, SMALL) + _LABEL_SPACE for wire in wires), default=0)
    return outermost * pitch + labels


def _connect(card: Card, ports: _Ports) -> None:
    """Data comes in at the top of a card, and leaves at the bottom."""
    card.height = max(card.height, HEAD + _PORT * (len(ports.taken) + len(ports.given) - 1))
    # In these orders, the wires at one card do not cross each other.
    for row, wire in enumerate(sorted(ports.taken, key=lambda wire: wire.lane)):
        wire.sinks.append(card.y + HEAD // 2 + row * _PORT)
    for row, wire in enumerate(sorted(ports.given, key=lambda wire: wire.lane)):
        wire.source = card.bottom - HEAD // 2 - row * _PORT
