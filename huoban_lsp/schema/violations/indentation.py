"""Recognises entries that are valid YAML but are written in the wrong mapping."""

from collections.abc import Iterator
from typing import NamedTuple

from huoban_lsp.findings import Fix, Fixes
from huoban_lsp.i18n import _
from huoban_lsp.schema.violations.explainer import Explainer
from huoban_lsp.schema.walk import ShapedNode
from huoban_lsp.syntax.tree import MapNode, Node
from huoban_lsp.wording import code, codes

# A mapping, with a field whose absence from it has been explained.
Accounted = set[tuple[Node, str]]


class Home(NamedTuple):
    """Where an entry belongs: under `key` of the mapping at `place`."""

    place: ShapedNode
    key: str
    message: str


def _takes(place: ShapedNode, field: Node) -> bool:
    if not (isinstance(place.node, MapNode) or place.node.data is None):
        return False
    if place.shape.keys.uses:
        return field.label.text not in place.node and place.shape.others.accepts(field.data)
    return field.label.text in place.absent_fields


def homes(place: ShapedNode, field: Node) -> Iterator[Home]:
    """The mappings near `place` that accept its `field`, the likeliest first."""
    key = field.label.text

    def home(other: ShapedNode, under: str, message: str, name: str) -> Home:
        return Home(other, under, message.format(field=code(key), other=code(name)))

    start = field.label.start
    above = [other for other in place.node.fields.values() if other.start <= start]
    for inner in map(place.child, reversed(above[-20:])):
        if _takes(inner, field):
            yield home(
                inner, key, _("{field} belongs inside {other}. Indent it further."), inner.key
            )
    outer = [other for other in place.outwards[1:3] if isinstance(other.node, MapNode)]
    for other in outer:
        if _takes(other, field):
            message = _("{field} belongs beside {other}, not inside it. Indent it less.")
            yield home(other, key, message, place.key)
    for other in (place, *outer[:1]):
        for name in other.absent_fields:
            shape = other.shape.fields[name]
            if key in shape.fields and (other is not place or name in other.shape.required):
                yield home(
                    other, name, _("{field} belongs inside {other}, which is missing."), name
                )
    if holder := holder_of(place, field):
        message = _("{field} belongs inside {other}. Move it there.")
        if holder in place.node:
            yield home(place.child(place.node[holder]), key, message, holder)
        else:
            yield home(place, holder, message, holder)


def holder_of(place: ShapedNode, field: Node) -> str | None:
    """The one field of the mapping at `place`, written or not, that has room for `field`.

    Every reference has room for a `name`, so references are left out.
    """
    key = field.label.text
    holders = [
        name
        for name in place.shape.current_fields
        if key in (shape := place.shape.fields[name]).fields
        and not shape.uses
        and shape.fields[key].accepts(field.data)
        and (name not in place.node or _takes(place.child(place.node[name]), field))
    ]
    return holders[0] if len(holders) == 1 else None


def moving(explainer: Explainer, place: ShapedNode, field: Node) -> Fixes | None:
    """A fix that moves a field under its holder, with the other unknown fields that go there."""
    node, writer, holder = place.node, explainer.writer, holder_of(place, field)
    if holder is None:
        return None

    def move() -> list[Fix]:
        unknown = (each for key, each in node.fields.items() if key not in place.shape.fields)
        moved = [each for each in unknown if holder_of(place, each) == holder]
        values = {each.label.text: each.data for each in moved}
        if holder in node:
            edits = writer.set_fields(node, node[holder], values)
            edits += writer.revise(place.parent, node, moved, None)
        else:
            edits = writer.revise(place.parent, node, moved, {holder: values})
        title = _("Move {fields} under {other}").format(fields=codes(values), other=code(holder))
        return [Fix(title, edits)]

    return move


def account(explainer: Explainer, place: ShapedNode, home: Home, accounted: Accounted) -> None:
    accounted.add((home.place.node, home.key))
    explainer.doubt(place.node, [])
    explainer.doubt(home.place.node, [home.place.shape.child(home.key)])


def explain_stray(explainer: Explainer, place: ShapedNode, accounted: Accounted) -> bool:
    """Reports a field that was outdented into the roles or inputs, where any key is valid."""
    outer = place.outer
    if not (outer and outer.shape.keys.uses and place.key in place.base.fields):
        return False
    if home := next(homes(outer, place.node), None):
        if outer.node not in explainer.verdict.faulty:
            explainer.report("unknown-field", place.node.label, home.message)
        account(explainer, outer, home, accounted)
    return home is not None
