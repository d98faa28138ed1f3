"""Recognises entries that are valid YAML but are indented into the wrong mapping."""

from collections.abc import Iterator
from typing import NamedTuple

from huoban_lsp.i18n import _
from huoban_lsp.schema.site import Explainer, Site
from huoban_lsp.syntax.tree import MapNode, Node
from huoban_lsp.wording import code

# A mapping, with a field whose absence from it has been explained.
Accounted = set[tuple[Node, str]]


class Home(NamedTuple):
    """Where an entry belongs: under `key` of the mapping at `site`."""

    site: Site
    key: str
    message: str


def _takes(site: Site, field: Node) -> bool:
    if not (isinstance(site.node, MapNode) or site.node.data is None):
        return False
    if site.shape.keys.uses:
        return field.label.text not in site.node and site.shape.others.accepts(field.data)
    return field.label.text in site.absent_fields


def homes(site: Site, field: Node) -> Iterator[Home]:
    """The mappings near `site`, the likeliest first, where its `field` would be welcome."""
    key = field.label.text

    def home(other: Site, under: str, message: str, name: str) -> Home:
        return Home(other, under, message.format(field=code(key), other=code(name)))

    above = [other for other in site.node.fields.values() if other.start <= field.label.start]
    for inner in map(site.child, reversed(above[-20:])):
        if _takes(inner, field):
            yield home(
                inner, key, _("{field} belongs inside {other}. Indent it further."), inner.key
            )
    outer = [other for other in site.outwards[1:3] if isinstance(other.node, MapNode)]
    for other in outer:
        if _takes(other, field):
            message = _("{field} belongs beside {other}, not inside it. Indent it less.")
            yield home(other, key, message, site.key)
    for other in (site, *outer[:1]):
        for name in other.absent_fields:
            shape = other.shape.fields[name]
            if key in shape.fields and (other is not site or name in other.shape.required):
                yield home(
                    other, name, _("{field} belongs inside {other}, which is missing."), name
                )


def account(explainer: Explainer, site: Site, home: Home, accounted: Accounted) -> None:
    accounted.add((home.site.node, home.key))
    explainer.doubt(site.node, [])
    explainer.doubt(home.site.node, [home.site.shape.child(home.key)])


def explain_stray(explainer: Explainer, site: Site, accounted: Accounted) -> bool:
    """Among roles or inputs any key is allowed, even a field of the entry above it."""
    outer = site.outer
    if not (outer and outer.shape.keys.uses and site.key in site.base.fields):
        return False
    if home := next(homes(outer, site.node), None):
        if outer.node not in explainer.verdict.faulty:
            explainer.report("unknown-field", site.node.label, home.message)
        account(explainer, outer, home, accounted)
    return home is not None
